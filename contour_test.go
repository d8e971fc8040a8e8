package mle_test

import (
	"errors"
	"flag"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/mle/mle"
	"github.com/mle/mle/constraint"
	"github.com/mle/mle/inference"
	"github.com/mle/mle/model"
	"github.com/mle/mle/search"
	"gonum.org/v1/gonum/stat"
)

const chiSquare2 = 5.991464547107979 // its 95 % point

// oneOfEach is a row that measures two things.
func oneOfEach(x, y float64) *model.Data {
	return model.Table(model.Numbers("x", []float64{x}), model.Numbers("y", []float64{y}))
}

// wantRegion checks a contour against twice the drop in log-likelihood: on its points, and on
// a grid that is a fifth wider than it on each side.
func wantRegion(t *testing.T, c *mle.Contour, deviance func(x, y float64) float64) {
	t.Helper()
	points := slices.Concat(c.Loops...)
	for _, p := range points {
		if d := deviance(p.X, p.Y); p.Kind == search.Reached && !(math.Abs(d-chiSquare2) < 0.02) || d > chiSquare2+0.02 {
			t.Fatalf("%s, %s: twice the drop at %v is %v", c.X.Name, c.Y.Name, p, d)
		}
	}
	const steps = 100
	at := func(r mle.Report, i int) float64 { return r.Lower + (r.Upper-r.Lower)*(1.4*(float64(i)+0.3)/steps-0.2) }
	for i := 0; i < steps*steps && !c.Open; i++ {
		x, y := at(c.X, i/steps), at(c.Y, i%steps)
		if d := deviance(x, y); math.Abs(d-chiSquare2) > 0.15 && c.Contains(x, y) != (d < chiSquare2) {
			t.Fatalf("%s, %s: twice the drop at %v, %v is %v, and Contains gives %v", c.X.Name, c.Y.Name, x, y, d, c.Contains(x, y))
		}
	}
}

func TestContourOfANormalMatchesTheClosedForm(t *testing.T) {
	data, n := model.Values(betweenFailures), float64(len(betweenFailures))
	mean, variance := stat.PopMeanVariance(betweenFailures, nil)
	deviance := func(m, s float64) float64 {
		if s <= 0 {
			return math.Inf(1)
		}
		return n * (math.Log(s*s/variance) + (variance+(m-mean)*(m-mean))/(s*s) - 1)
	}
	function := model.New(func(theta, row []float64) float64 {
		return -math.Log(theta[1]) - math.Pow((row[0]-theta[0])/theta[1], 2)/2
	}, model.Param{Name: "m"}, model.Param{Name: "s", Domain: constraint.Positive})
	settings := &mle.IntervalSettings{Reports: []model.Report{{Name: "high", Func: func(theta []float64) float64 { return theta[0] + 2*theta[1] }}}}
	for _, m := range []model.Model{orPanic(model.Parse(normalSource)), function} {
		fit := orPanic(mle.Fit(t.Context(), m, data, nil))
		wantRegion(t, orPanic(fit.Contour(t.Context(), data, "m", "s", nil)), deviance)
		wantRegion(t, orPanic(fit.Contour(t.Context(), data, "high", "m", settings)), func(high, m float64) float64 { return deviance(m, (high-m)/2) })
	}
}

func TestContourFollowsABanana(t *testing.T) {
	data := oneOfEach(0.2, 0)
	fit := fitSource(t, "param a, b\nx ~ normal(a, 1)\ny ~ normal(b - a^2, 0.3)\nreport u = a + b\nreport v = a - b", data, nil)
	deviance := func(a, b float64) float64 { return math.Pow(a-0.2, 2) + math.Pow((b-a*a)/0.3, 2) }
	wantRegion(t, orPanic(fit.Contour(t.Context(), data, "a", "b", nil)), deviance)
	wantRegion(t, orPanic(fit.Contour(t.Context(), data, "b", "a", nil)), func(b, a float64) float64 { return deviance(a, b) })
	wantRegion(t, orPanic(fit.Contour(t.Context(), data, "u", "v", nil)), func(u, v float64) float64 { return deviance((u+v)/2, (u-v)/2) })
}

func TestContourStopsAtABound(t *testing.T) {
	data := oneOfEach(-0.5, 1)
	c := orPanic(fitSource(t, "param a >= 0\nparam b\nx ~ normal(a, 1)\ny ~ normal(a + b, 1)", data, nil).Contour(t.Context(), data, "b", "a", nil))
	wantRegion(t, c, func(b, a float64) float64 {
		if a < 0 {
			return math.Inf(1)
		}
		return math.Pow(a+0.5, 2) + math.Pow(a+b-1, 2) - 0.25
	})
	if c.Open || c.Y.Ends.Lower != search.OnBound || !c.Contains(1, 0) {
		t.Errorf("want a closed region that lies on the bound of a, got\n%v", c)
	}
}

func TestContourKeepsToConstraints(t *testing.T) {
	data := oneOfEach(-2, 0)
	c := orPanic(fitSource(t, "param a, b\nx ~ normal(a, 1)\ny ~ normal(b, 1)\nconstraint a^2 + b^2 <= 1", data, nil).Contour(t.Context(), data, "a", "b", nil))
	for _, p := range c.Loops[0] {
		if radius := math.Hypot(p.X, p.Y); radius > 1.001 || p.Kind == search.OnBound && radius < 0.999 {
			t.Errorf("%v is at a radius of %v", p, radius)
		}
	}
	if len(c.Loops) != 1 || c.Doubt != "" || !c.Contains(-0.7, 0.7) || !c.Contains(0.6, 0) || c.Contains(0.7, 0) {
		t.Errorf("want most of the unit disc, got\n%v", c)
	}

	// The third share is 0, so at the top the other two determine each other.
	data = model.Values([]float64{1, 1, 1, 2, 2})
	c = orPanic(fitSource(t, "param w[3] in simplex\nx ~ categorical(w)", data, nil).Contour(t.Context(), data, "w[1]", "w[2]", nil))
	wantRegion(t, c, func(a, b float64) float64 {
		if a <= 0 || b <= 0 || a+b > 1+1e-6 {
			return math.Inf(1)
		}
		return 2 * (3*math.Log(0.6/a) + 2*math.Log(0.4/b))
	})
}

func TestContourSaysThatItIsOpen(t *testing.T) {
	data := oneOfEach(1, 0)
	c := orPanic(fitSource(t, "param a > 0\nparam b\nx ~ normal(1/a, 1)\ny ~ normal(b, 1)", data, nil).Contour(t.Context(), data, "a", "b", nil))
	wantRegion(t, c, func(a, b float64) float64 { return math.Pow(1/a-1, 2) + b*b })
	cut := slices.ContainsFunc(c.Loops[0], func(p mle.ContourPoint) bool { return p.Kind == search.Unreached })
	if !c.Open || !cut || !math.IsInf(c.X.Upper, 1) || !strings.Contains(c.String(), "is open") {
		t.Errorf("want a region that is open above in a, got\n%v", c)
	}
}

// Two maxima in a give islands. Once a is profiled out, they give parts that overlap.
func TestContourHasAPartForEachMaximum(t *testing.T) {
	data := oneOfEach(2, 0)
	fit := fitSource(t, "param a, b, c\nx ~ normal(a^2, 0.1)\ny ~ normal(b - a/2, 1)\n1 ~ normal(a, 2) once\n0 ~ normal(c - a/2, 1) once", data, nil)
	least := math.Pow((math.Sqrt2-1)/2, 2)
	ofA := func(a float64) float64 { return math.Pow((a*a-2)/0.1, 2) + math.Pow((a-1)/2, 2) - least }
	c := orPanic(fit.Contour(t.Context(), data, "a", "b", nil))
	wantRegion(t, c, func(a, b float64) float64 { return ofA(a) + math.Pow(b-a/2, 2) })
	if len(c.Loops) != 2 || !c.Contains(-math.Sqrt2, 0) {
		t.Errorf("want two islands, got\n%v", c)
	}
	c = orPanic(fit.Contour(t.Context(), data, "b", "c", nil))
	if !c.Contains(-2, -2) || !c.Contains(2.3, 2.3) || c.Contains(-2.4, -2.4) {
		t.Errorf("want the parts round both maxima, got\n%v", c)
	}
}

func TestWaldContourAndRefusals(t *testing.T) {
	data := oneOfEach(1, 3)
	fit := fitSource(t, "param a, b\nx ~ normal(a, 1)\ny ~ normal(a + b, 1)\nreport twice = 2*a", data, nil)
	c := orPanic(fit.Contour(t.Context(), nil, "a", "b", &mle.IntervalSettings{Method: inference.Wald}))
	wantRegion(t, c, func(a, b float64) float64 { return math.Pow(a-1, 2) + math.Pow(a+b-3, 2) })
	for _, other := range []string{"a", "c"} {
		if _, err := fit.Contour(t.Context(), data, "a", other, nil); !errors.Is(err, mle.ErrSettings) {
			t.Errorf("a against %s gives the error %v", other, err)
		}
	}
	if _, err := fit.Contour(t.Context(), data, "a", "twice", nil); err == nil || !strings.Contains(err.Error(), "is a line") {
		t.Errorf("a against its double gives the error %v", err)
	}
}

var contourSamples = flag.Int("contours", 40, "the samples of TestContourCoverage")

func TestContourCoverage(t *testing.T) {
	rng := rand.New(rand.NewPCG(5, 6))
	for _, c := range []struct {
		source string
		a, b   float64
		draw   func(x float64) float64
	}{
		{"param a > 0\nparam b > 0\ny ~ weibull(a, b)", 2, 3, func(float64) float64 { return 3 * math.Sqrt(rng.ExpFloat64()) }},
		{"param a > 0\nparam b > 0\nparam s > 0\ny ~ normal(a*x/(b + x), s)", 10, 4, func(x float64) float64 { return 10*x/(4+x) + rng.NormFloat64()/2 }},
	} {
		m, held := orPanic(model.Parse(c.source)), 0
		for range *contourSamples {
			x, y := make([]float64, 60), make([]float64, 60)
			for i := range x {
				x[i] = float64(i+1) / 12
				y[i] = c.draw(x[i])
			}
			data := model.Table(model.Numbers("x", x), model.Numbers("y", y))
			if orPanic(orPanic(mle.Fit(t.Context(), m, data, nil)).Contour(t.Context(), data, "a", "b", nil)).Contains(c.a, c.b) {
				held++
			}
		}
		n := float64(*contourSamples)
		t.Logf("%q: %d of %v regions hold the truth", c.source, held, n)
		wantClose(t, "the coverage", float64(held)/n, 0.95, 3*math.Sqrt(0.95*0.05/n))
	}
}
