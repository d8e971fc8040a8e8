package report

import (
	"bytes"
	"encoding/xml"
	"errors"
	"image/png"
	"math"
	"slices"
	"testing"

	"github.com/mle/mle"
	"github.com/mle/mle/model"
	"gonum.org/v1/gonum/floats"
)

var inf = math.Inf(1)

func near(t *testing.T, what string, got, want []float64, tolerance float64) {
	t.Helper()
	if !floats.EqualApprox(got, want, tolerance) {
		t.Errorf("%s: got %v, want %v", what, got, want)
	}
}

// The values are those of R's survfit(Surv(entry, time, died) ~ 1, weights = w).
func TestEstimatesMatchR(t *testing.T) {
	var seen []model.Observation
	rows := [][4]float64{{0, 2, 2, 1}, {0, 3, inf, 2}, {1, 3, 3, 1}, {2, 5, 5, 3}, {2, 3, 3, 1}, {4, 7, inf, 1}, {3, 6, 6, 2}, {0, 8, 8, 1}}
	for _, r := range rows {
		seen = append(seen, model.Observation{Entry: r[0], Low: r[1], High: r[2], Exit: inf})
	}
	weight := func(i int) float64 { return rows[i][3] }
	for _, e := range []*empirical{kaplanMeier(seen, weight), turnbull(seen, weight)} {
		near(t, e.name, []float64{e.at(2), e.at(3), e.at(5), e.at(6), e.at(8)}, []float64{0.2, 0.4, 0.65714285714286, 0.82857142857143, 1}, 1e-6)
	}
}

// For one inspection each, the estimate is the isotonic regression of the shares.
func TestTurnbullPoolsInspections(t *testing.T) {
	var seen []model.Observation
	for _, x := range []float64{1, 2, 3} {
		seen = append(seen, model.Observation{Low: -inf, High: x, Entry: -inf, Exit: inf}, model.Observation{Low: x, High: inf, Entry: -inf, Exit: inf})
	}
	e := newEmpirical(seen, func(i int) float64 { return []float64{4, 6, 2, 8, 9, 1}[i] })
	near(t, "shares", e.p, []float64{0.3, 0.3, 0.9}, 1e-6)
}

func drawn(t *testing.T, source string, x []float64) (*mle.Result, *Figure) {
	t.Helper()
	m, err := model.Parse(source)
	if err != nil {
		t.Fatal(err)
	}
	data := model.Values(x)
	fit, err := mle.Fit(t.Context(), m, data, nil)
	if err != nil {
		t.Fatal(err)
	}
	f, err := Fit(t.Context(), fit, data, nil)
	if err != nil {
		t.Fatal(err)
	}
	return fit, f
}

const normal = "param mu\nparam s > 0\nx ~ normal(mu, s)\nreport twice = 2*mu\n"

func TestNormalAtAnyScale(t *testing.T) {
	for _, c := range [][2]float64{{0, 1}, {0, 1e-12}, {0, 1e12}, {1.8e9, 1}} {
		x := []float64{-1.3, -0.8, -0.4, -0.1, 0, 0.2, 0.5, 0.9, 1.2, 2.1}
		floats.Scale(c[1], x)
		floats.AddConst(c[0], x)
		fit, f := drawn(t, normal, x)
		mu, s := fit.Estimates[0], fit.Estimates[1]
		bars, area := f.Panels[0].Series[0], 0.0
		for i, y := range bars.Y {
			area += y * (bars.X[i+1] - bars.X[i])
		}
		near(t, "area of the histogram", []float64{area}, []float64{1}, 1e-9)
		near(t, "first quantile", []float64{(f.Panels[2].Series[1].X[0] - mu) / s}, []float64{-1.6448536269514722}, 1e-5)
		for panel, factor := range map[int]float64{3: 1, 5: 2} {
			curve := f.Panels[panel].Series[2]
			for i, v := range curve.X {
				near(t, "profile", curve.Y[i:i+1], []float64{-5 * math.Log1p(math.Pow((v/factor-mu)/s, 2))}, 0.01)
			}
			if max(curve.Y[0], curve.Y[len(curve.Y)-1]) > -3 {
				t.Errorf("%v: a profile stops short: %v", c, curve.Y)
			}
		}
		ticks, _ := f.Panels[0].X.ticks()
		if len(ticks) < 2 || ticks[0].Label == ticks[1].Label {
			t.Errorf("%v: the ticks are %v", c, ticks)
		}
	}
}

func TestResidualsOfARegression(t *testing.T) {
	m, err := model.Parse("param b\ny ~ normal(b*x, 1)")
	if err != nil {
		t.Fatal(err)
	}
	data := model.Table(model.Numbers("x", []float64{1, 2, 3}), model.Numbers("y", []float64{12, 5, 2}))
	fit, err := mle.Fit(t.Context(), m, data, nil)
	if err != nil {
		t.Fatal(err)
	}
	f, err := Fit(t.Context(), fit, data, nil)
	if err != nil {
		t.Fatal(err)
	}
	near(t, "ordered residuals", f.Panels[1].Series[1].Y, []float64{-4, 1, 10}, 1e-4)
	near(t, "centres", f.Panels[2].Series[1].X, []float64{2, 4, 6}, 1e-4)
}

// Twenty rows that say next to nothing must not look like outliers.
func TestCensoredResidualsAreMarkedAndEven(t *testing.T) {
	m, err := model.Parse("param b\ny ~ normal(b*x, 1) censored right if y < 0")
	if err != nil {
		t.Fatal(err)
	}
	x := append([]float64{1, 2}, slices.Repeat([]float64{1}, 20)...)
	y := append([]float64{1, 2}, slices.Repeat([]float64{-9}, 20)...)
	data := model.Table(model.Numbers("x", x), model.Numbers("y", y))
	fit, err := mle.Fit(t.Context(), m, data, nil)
	if err != nil {
		t.Fatal(err)
	}
	f, err := Fit(t.Context(), fit, data, nil)
	if err != nil {
		t.Fatal(err)
	}
	for _, p := range f.Panels[1:3] {
		censored, exact := p.Series[1], p.Series[2]
		if censored.Colour == exact.Colour || len(censored.Y) != 20 {
			t.Errorf("%s: the censored rows are not set apart: %+v", p.Title, censored)
		}
		near(t, "extremes", []float64{slices.Min(censored.Y), slices.Max(censored.Y)}, []float64{-1.959964, 1.959964}, 1e-4)
		near(t, "exact rows", exact.Y, []float64{0, 0}, 1e-4)
	}
}

func TestCountsAndBareLikelihood(t *testing.T) {
	_, f := drawn(t, "param m > 0\nx ~ poisson(m)", []float64{0, 0, 1, 3})
	near(t, "bars", f.Panels[0].Series[0].Y, []float64{0.5, 0.25, 0, 0.25}, 1e-12)
	near(t, "points", f.Panels[0].Series[1].Y, []float64{1 / math.E, 1 / math.E, 0.5 / math.E, 1 / (6 * math.E)}, 1e-4)
	if _, f = drawn(t, "param m\nloglik = -(x - m)^2", []float64{1, 2}); len(f.Panels) != 1 {
		t.Errorf("a bare log-likelihood has %d panels, want its one profile", len(f.Panels))
	}
	if _, err := Fit(t.Context(), &mle.Result{Status: mle.NoMaximum}, nil, nil); !errors.Is(err, mle.ErrNoMaximum) {
		t.Errorf("without a maximum, the error is %v", err)
	}
}

func TestFilesAreWellFormed(t *testing.T) {
	fit, _ := drawn(t, normal, []float64{1, 2, 4})
	f, err := Groups([]string{"<b>&\x00\x1b\xff", "東京", "é"}, []*mle.Result{fit, fit, nil})
	if err != nil {
		t.Fatal(err)
	}
	near(t, "interval", f.Panels[0].Series[0].X, []float64{fit.Lower[0], fit.Upper[0]}, 0)
	write := func(format Format) []byte {
		var b bytes.Buffer
		if err := f.Write(&b, format); err != nil {
			t.Fatal(err)
		}
		return b.Bytes()
	}
	var svg struct {
		Texts []string `xml:"g>text"`
	}
	if err := xml.Unmarshal(write(SVG), &svg); err != nil || !slices.Contains(svg.Texts, "<b>&  \uFFFD") || !slices.Contains(svg.Texts, "東京") {
		t.Errorf("the SVG has the texts %q (error %v)", svg.Texts, err)
	}
	if _, err := png.Decode(bytes.NewReader(write(PNG))); err != nil {
		t.Error(err)
	}
	if pdf := write(PDF); !bytes.HasPrefix(pdf, []byte("%PDF-")) || !bytes.HasSuffix(pdf, []byte("%%EOF\n")) {
		t.Error("the PDF is not whole")
	}
	if !bytes.Equal(write(SVG), write(SVG)) || !bytes.Equal(write(PNG), write(PNG)) {
		t.Error("one figure gave two files")
	}
}
