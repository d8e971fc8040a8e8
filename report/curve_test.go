package report

import (
	"bytes"
	"encoding/xml"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/mle/mle"
	"github.com/mle/mle/internal/numeric"
	"github.com/mle/mle/model"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

// trial has doses in equal ratios and a control, two arms, an exposure, and a response that draw gives.
func trial(n int, draw func(dose, arm, years float64, rng *rand.Rand) float64) *model.Data {
	rng := rand.New(rand.NewPCG(5, 6))
	dose, years, y, arm, site := make([]float64, n), make([]float64, n), make([]float64, n), make([]string, n), make([]string, n)
	for i := range n {
		dose[i], years[i] = []float64{0, 0.01, 0.1, 1, 10}[i%5], 1+50*rng.Float64()
		arm[i], site[i] = []string{"<a> & $b$", "c"}[i%2], []string{"north", "south"}[2*i/n]
		y[i] = draw(dose[i], float64(i%2), years[i], rng)
	}
	return model.Table(model.Numbers("dose", dose), model.Text("arm", arm), model.Text("site", site), model.Numbers("years", years), model.Numbers("y", y))
}

func figureOf(t *testing.T, source string, data *model.Data, s *Settings) (*mle.Result, *Figure) {
	fit := must(mle.Fit(t.Context(), must(model.Parse(source)), data, nil))
	return fit, must(Fit(t.Context(), fit, data, s))
}

func marked(p Panel, mark Mark) []Series {
	return slices.DeleteFunc(slices.Clone(p.Series), func(s Series) bool { return s.Mark != mark })
}

func TestCurveOfCounts(t *testing.T) {
	data := trial(60, func(dose, arm, years float64, rng *rand.Rand) float64 {
		return numeric.Poisson(years*math.Exp(0.1*dose+0.5*arm), rng)
	})
	const source = "y ~ poisson(years*exp(linear(b, dose, arm)))"
	fit, f := figureOf(t, source, data, nil)
	p, years, y := f.Panels[0], must(data.Column("years")).Numbers, must(data.Column("y")).Numbers
	held := must(must(fit.Grid(mle.Grid{})).Column("years")).Numbers[0]
	if p.X.Label != "dose" || !p.X.Log || !p.X.takes(0) || !strings.Contains(p.Note, "years = ") {
		t.Fatalf("the axis is %+v, and the note %q", p.X, p.Note)
	}
	line, band, b := marked(p, Line)[1], marked(p, Band)[1], fit.Estimates
	near(t, "ends of the curve", []float64{line.Y[0], line.Y[curveSteps]}, []float64{held * math.Exp(b[0]+b[2]), held * math.Exp(b[0]+10*b[1]+b[2])}, 1e-9)
	near(t, "band at the control", marked(p, Band)[0].Y[:1], []float64{held * math.Exp(b[0]-1.959964*fit.StdErrs[0])}, 1e-6)
	near(t, "first dot", marked(p, Points)[1].Y[:1], []float64{y[1] * held / years[1]}, 1e-9)
	if line.Name != "arm = c" || band.Colour != line.Colour {
		t.Errorf("the second curve is %q in colour %d, and its band in %d", line.Name, line.Colour, band.Colour)
	}

	var out bytes.Buffer
	var svg struct {
		Texts []string `xml:"g>text"`
	}
	if err := f.Write(&out, SVG); err != nil || xml.Unmarshal(out.Bytes(), &svg) != nil || !slices.Contains(svg.Texts, "arm = <a> & $b$") {
		t.Errorf("the SVG has the texts %q (error %v)", svg.Texts, err)
	}

	if _, f = figureOf(t, source, data, &Settings{Against: "arm", Colour: "years"}); len(f.Panels[0].X.Names) != 2 || len(marked(f.Panels[0], Range)) != 6 {
		t.Errorf("two arms by thirds of years give %+v", f.Panels[0])
	}
	if _, err := Fit(t.Context(), fit, data, &Settings{Against: "dos"}); err == nil || !strings.Contains(err.Error(), `"dose"`) {
		t.Errorf("for a misspelt column, the error is %v", err)
	}
}

func TestYesOrNoIsPooled(t *testing.T) {
	data := model.Table(model.Numbers("x", []float64{1, 1, 2, 2, 3, 3}), model.Numbers("y", []float64{0, 1, 0, 1, 0, 1}), model.Numbers("n", []float64{3, 1, 2, 2, 1, 4}))
	_, f := figureOf(t, "y ~ bernoulli(logistic(linear(b, x)))\nweight by n", data, nil)
	near(t, "shares", marked(f.Panels[0], Points)[0].Y, []float64{0.25, 0.5, 0.8}, 1e-12)
}

func TestSurvivalByArm(t *testing.T) {
	data := trial(80, func(_, arm, _ float64, rng *rand.Rand) float64 { return min(3, math.Exp(arm)*rng.ExpFloat64()) })
	fit, f := figureOf(t, "param k > 0\nparam scale[arm] > 0\ny ~ weibull(k, scale[arm]) censored right if y >= 3", data, nil)
	survival, plot, k, scale := f.Panels[1], f.Panels[2], fit.Estimates[0], fit.Estimates[2]
	curve, straight, steps := marked(survival, Line)[1], marked(plot, Line)[1], marked(survival, Trace)[1]
	for i, time := range curve.X[1:] {
		near(t, "survival", curve.Y[i+1:i+2], []float64{math.Exp(-math.Pow(time/scale, k))}, 1e-9)
		near(t, "Weibull line", straight.Y[i+1:i+2], []float64{k * math.Log(time/scale)}, 1e-6)
	}
	alive := 0.0
	for row, y := range must(data.Column("y")).Numbers {
		if row%2 == 1 && y == 3 {
			alive++
		}
	}
	near(t, "the last step", steps.Y[len(steps.Y)-1:], []float64{alive / 40}, 1e-12)
}

func TestEachGroupHasItsCurve(t *testing.T) {
	data := trial(40, func(dose, arm, _ float64, rng *rand.Rand) float64 { return dose + arm + rng.NormFloat64() })
	gs := must(mle.FitBy(t.Context(), must(model.Parse("param s > 0\ny ~ normal(linear(b, dose, arm), s)")), data, &mle.GroupSettings{By: []string{"site"}}))
	f := must(FitBy(t.Context(), gs, data, nil))
	north, south := f.Panels[0], f.Panels[1]
	if len(f.Panels) != 6 || south.Title != "site = south" || north.Y.Max != south.Y.Max {
		t.Errorf("there are %d panels; the second is %q, with the axis %+v beside %+v", len(f.Panels), south.Title, south.Y, north.Y)
	}
	near(t, "intercept", marked(south, Line)[0].Y[:1], gs.Groups[1].Fit.Estimates[1:2], 1e-9)
}

func TestCompetingRisksHaveTheirOwnCurves(t *testing.T) {
	data := trial(80, func(_, _, _ float64, rng *rand.Rand) float64 { return rng.ExpFloat64() })
	fit, f := figureOf(t, "param a, b > 0\ny ~ exponential(a) censored right if years < 10\ny ~ exponential(b) censored right if years >= 10", data, nil)
	for i, rate := range fit.Estimates {
		curve := marked(f.Panels[2*i], Line)[0]
		near(t, "survival", curve.Y[60:61], []float64{math.Exp(-rate * curve.X[60])}, 1e-9)
	}
}
