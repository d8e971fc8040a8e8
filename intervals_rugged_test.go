package mle_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/mle/mle"
	"github.com/mle/mle/inference"
	"github.com/mle/mle/model"
	"github.com/mle/mle/search"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/optimize"
	"gonum.org/v1/gonum/stat"
)

// eachWay runs a test on a formula's intervals, and on those of the same model as a Go function.
func eachWay(t *testing.T, name, source string, data *model.Data, test func(t *testing.T, fit *mle.Result)) {
	t.Helper()
	formula, err := model.Parse(source)
	if err != nil {
		t.Fatal(err)
	}
	for way, m := range map[string]model.Model{"formula": formula, "function": formula.Opaque()} {
		t.Run(name+"/"+way, func(t *testing.T) {
			fit, err := mustFit(t, m, data, nil).Intervals(t.Context(), data, nil)
			if err != nil {
				t.Fatal(err)
			}
			test(t, fit)
			if t.Failed() {
				t.Log(fit)
			}
		})
	}
}

// A curveKind is y = a + b·shape(x, k) with normal errors, which is least squares at each k.
type curveKind struct {
	formula, domain string
	shape           func(x, k float64) float64
	low, high       float64 // of k
	k, b            float64 // the truth
	seeds           []uint64
}

// bruteForce returns the ranges of a, b and k over the confidence set, from a grid of k.
func (c curveKind) bruteForce(xs, ys []float64) (lower, upper [3]float64) {
	const steps = 6000
	type fit struct{ k, a, b, squares, mean, spread float64 }
	n, least, us := float64(len(xs)), math.Inf(1), make([]float64, len(xs))
	var fits []fit
	for _, k := range floats.Span(make([]float64, steps), c.low, c.high) {
		for i, x := range xs {
			us[i] = c.shape(x, k)
		}
		a, b := stat.LinearRegression(us, ys, nil, false)
		mean, variance := stat.MeanVariance(us, nil)
		if squares := (n - 1) * (stat.Variance(ys, nil) - b*b*variance); variance > 0 {
			fits, least = append(fits, fit{k, a, b, squares, mean, (n - 1) * variance}), min(least, squares)
		}
	}
	inf := math.Inf(1)
	lower, upper = [3]float64{inf, inf, inf}, [3]float64{-inf, -inf, -inf}
	for _, f := range fits {
		spare := least*math.Exp(z95*z95/n) - f.squares
		if spare < 0 {
			continue
		}
		halves := [3]float64{math.Sqrt(spare * (1/n + f.mean*f.mean/f.spread)), math.Sqrt(spare / f.spread), 0}
		for j, centre := range [3]float64{f.a, f.b, f.k} {
			lower[j], upper[j] = min(lower[j], centre-halves[j]), max(upper[j], centre+halves[j])
		}
	}
	return lower, upper
}

var curveKinds = map[string]curveKind{
	"step":  {"if(x > k, 1, 0)", "[2, 28]", func(x, k float64) float64 { return max(0, math.Copysign(1, x-k)) }, 2, 28, 12, 1.3, []uint64{0, 1, 2}},
	"hinge": {"max(x - k, 0)", "[2, 27]", func(x, k float64) float64 { return max(x-k, 0) }, 2, 27, 15, 0.15, []uint64{4}},
	"vee":   {"abs(x - k)", "[2, 28]", func(x, k float64) float64 { return math.Abs(x - k) }, 2, 28, 15, 0.12, []uint64{2}},
	"wave":  {"sin(k*x)", "[0.2, 3]", func(x, k float64) float64 { return math.Sin(k * x) }, 0.2, 3, 1.3, 0.6, []uint64{7}},
	"peak":  {"exp(-(x - k)^2)", "[2, 28]", func(x, k float64) float64 { return math.Exp(-(x - k) * (x - k)) }, 2, 28, 12, 1.8, []uint64{4}},
}

func TestIntervalsSpanTheConfidenceSet(t *testing.T) {
	const n = 40
	for name, kind := range curveKinds {
		for _, seed := range kind.seeds {
			rng, xs, ys := rand.New(rand.NewPCG(seed, 14)), make([]float64, n), make([]float64, n)
			for i := range xs {
				xs[i] = 0.75 * (float64(i) + rng.Float64())
				ys[i] = 1 + kind.b*kind.shape(xs[i], kind.k) + rng.NormFloat64()
			}
			lower, upper := kind.bruteForce(xs, ys)
			source := fmt.Sprintf("param a, b\nparam k in %s\nparam s > 0\ny ~ normal(a + b*%s, s)\nreport cube = b^3 + b", kind.domain, kind.formula)
			eachWay(t, fmt.Sprint(name, seed), source, model.Table(model.Numbers("x", xs), model.Numbers("y", ys)), func(t *testing.T, fit *mle.Result) {
				for j := range lower {
					wantEnds(t, fit, j, lower[j], upper[j], 0.02)
				}
				cube := func(b float64) float64 { return b*b*b + b }
				wantReport(t, fit.Reports[0], cube(lower[1]), cube(upper[1]), 0.03*(cube(upper[1])-cube(lower[1])))
			})
		}
	}
}

func wantReport(t *testing.T, r mle.Report, lower, upper, tolerance float64) {
	t.Helper()
	wantClose(t, "the lower end of "+r.Name, r.Lower, lower, tolerance)
	wantClose(t, "the upper end of "+r.Name, r.Upper, upper, tolerance)
}

func TestIntervalHoldsARivalMaximum(t *testing.T) {
	xs := []float64{-5.1, -4.6, -4.4, 4.2, 5, 5.9}
	logLik := func(m float64) (sum float64) {
		for _, x := range xs {
			sum -= math.Log(math.Pi * (1 + (x-m)*(x-m)))
		}
		return sum
	}
	data := model.Values(xs)
	eachWay(t, "cauchy", "param m\nx ~ cauchy(m, 1)", data, func(t *testing.T, fit *mle.Result) {
		wantClose(t, "the drop at the lower end", fit.LogLik-logLik(fit.Lower[0]), z95*z95/2, 2e-3)
		wantClose(t, "the drop at the upper end", fit.LogLik-logLik(fit.Upper[0]), z95*z95/2, 2e-3)
		if fit.Lower[0] > -5 || fit.Upper[0] < 5 || !fit.Ends[0].Gap || !strings.Contains(fit.String(), "with a gap") {
			t.Error("want an interval that spans both maxima, with a gap")
		}
		curves, err := fit.Profiles(t.Context(), data, []string{"m"}, nil)
		if err != nil {
			t.Fatal(err)
		}
		curve := curves[0]
		if curve.Values[0] > fit.Lower[0] || slices.Max(curve.Values) < fit.Upper[0] || !slices.IsSorted(curve.Values) {
			t.Errorf("the curve does not rise over the interval: %v", curve.Values)
		}
		for i, m := range curve.Values {
			wantClose(t, fmt.Sprint("the curve at ", m), curve.Drops[i], fit.LogLik-logLik(m), 0.1)
		}

		saved, err := json.Marshal(fit)
		if err != nil {
			t.Fatal(err)
		}
		loaded, err := mle.Load(bytes.NewReader(saved), fit.Model())
		if err != nil || !loaded.Ends[0].Gap {
			t.Fatalf("the saved fit has lost its gap: %v", err)
		}
		if loaded, err = loaded.Intervals(t.Context(), data, nil); err != nil {
			t.Fatal(err)
		}
		wantEnds(t, loaded, 0, fit.Lower[0], fit.Upper[0], 1e-3)
	})
}

func TestChangePointEndsAreDataValues(t *testing.T) {
	// Only the rows at 3.3 and 4.1 could be on either side.
	xs, ys := []float64{0.7, 1.3, 2.9, 3.3, 4.1, 5.3, 6.1, 7.7}, []float64{0, 0, 0, 2.4, 2.6, 5, 5, 5}
	source := "param tau\ny ~ normal(if(x <= tau, 0, 5), 1)\nreport rest = 10 - tau"
	data := model.Table(model.Numbers("x", xs), model.Numbers("y", ys))
	eachWay(t, "step", source, data, func(t *testing.T, fit *mle.Result) {
		wantEnds(t, fit, 0, 2.9, 5.3, 0)
		curves, err := fit.Profiles(t.Context(), data, []string{"tau"}, nil)
		if err != nil {
			t.Fatal(err)
		}
		for i, tau := range curves[0].Values {
			if drop := curves[0].Drops[i]; (drop < z95*z95/2) != (tau >= 2.9 && tau < 5.3) {
				t.Errorf("the curve has dropped by %v at %v", drop, tau)
			}
		}
		wantReport(t, fit.Reports[0], 4.7, 7.1, 1e-12)
		if fit.Ends[0].Gap || fit.Reports[0].Ends.Gap {
			t.Error("want no gap")
		}
	})
}

func TestProbabilityIsFollowedIntoItsTail(t *testing.T) {
	data := model.Values(betweenFailures)
	eachWay(t, "exponential", exponentialMean+"\nreport alive = survival(20000)", data, func(t *testing.T, fit *mle.Result) {
		profiled, err := fit.Intervals(t.Context(), data, &mle.IntervalSettings{Method: inference.Profile})
		if err != nil {
			t.Fatal(err)
		}
		alive := profiled.Reports[0]
		wantClose(t, "the log of the lower end", math.Log(alive.Lower), -20000/profiled.Lower[0], 0.1)
		wantClose(t, "the log of the upper end", math.Log(alive.Upper), -20000/profiled.Upper[0], 0.1)
	})
}

func TestOverflowIsNoBound(t *testing.T) {
	// The chance tends to 0.8, which 8 of 12 do not rule out.
	ys := []float64{1, 1, 1, 1, 1, 1, 1, 1, 0, 0, 0, 0}
	eachWay(t, "logistic", "param b\nx ~ bernoulli(0.1 + 0.7*exp(b)/(1 + exp(b)))", model.Values(ys), func(t *testing.T, fit *mle.Result) {
		if !math.IsInf(fit.Upper[0], 1) || fit.Ends[0].Upper != search.Unreached {
			t.Error("want an upper end that is never reached")
		}
	})
}

// Fieller (1954): if the denominator may be 0 and the numerator may not, a ratio is
// anywhere outside some interval.
func TestUnboundedRatio(t *testing.T) {
	data := model.Table(model.Numbers("x", []float64{4, 4}), model.Numbers("y", []float64{3, 3.6}))
	source := "param a, b\nloglik = -(x - a)^2/2 - (y - b)^2/2\nreport ratio = a/(a - b)"
	eachWay(t, "ratio", source, data, func(t *testing.T, fit *mle.Result) {
		if r := fit.Reports[0]; !math.IsInf(r.Lower, -1) || !math.IsInf(r.Upper, 1) || !r.Ends.Gap {
			t.Error("want the whole line, with a gap")
		}
	})
}

func TestThreeParameterWeibullStopsShortOfItsSingularity(t *testing.T) {
	const n = 30
	xs := make([]float64, n)
	for i := range xs {
		xs[i] = 100 + 10*math.Pow(-math.Log((float64(i)+0.5)/n), 1/2.0)
	}
	// With the shape held, the scale has a closed form.
	profile := func(shape float64) float64 {
		best, err := optimize.Minimize(optimize.Problem{Func: func(u []float64) float64 {
			var powers, logs float64
			for _, x := range xs {
				above := x - xs[n-1] + math.Exp(u[0])
				powers, logs = powers+math.Pow(above, shape), logs+math.Log(above)
			}
			return n - n*math.Log(shape*n/powers) - (shape-1)*logs
		}}, []float64{0}, nil, nil)
		if err != nil {
			t.Fatal(err)
		}
		return -best.F
	}
	source := "param loc\nparam shape, scale > 0\nz = (x - loc)/scale\nloglik = log(shape/scale) + (shape - 1)*log(z) - z^shape"
	eachWay(t, "weibull", source, model.Values(xs), func(t *testing.T, fit *mle.Result) {
		wantClose(t, "the drop at the shape's lower end", fit.LogLik-profile(fit.Lower[1]), z95*z95/2, 5e-3)
	})
}

func TestTwinsAndLabelsDoNotWidenIntervals(t *testing.T) {
	xs := normalSample(60, 0, 1)
	for i := range 22 {
		xs[i] += 3.5
	}
	source := "param w in (0, 1)\nparam m1, m2\nparam s > 0\nloglik = log(w*exp(-((x - m1)/s)^2/2) + (1 - w)*exp(-((x - m2)/s)^2/2)) - log(s)"
	narrow := func(t *testing.T, fit *mle.Result) {
		for j, name := range fit.Names {
			if !(fit.Upper[j]-fit.Lower[j] < 6*fit.StdErrs[j]) || fit.Ends[j].Gap {
				t.Errorf("the interval of %s has left its maximum", name)
			}
		}
	}
	eachWay(t, "mixture", source, model.Values(xs), narrow)
	eachWay(t, "sign", "param m, s\nloglik = -log(s^2)/2 - ((x - m)/s)^2/2", model.Values(xs[:6]), narrow)
}

func TestSandwichSaysNothingWhereEveryScoreIsZero(t *testing.T) {
	// Each row's score in the yield is 1/yield - 1/12.
	source := "param u, rate > 0\nyield = u*rate\nloglik = log(yield) - yield/12 + log(rate) - rate*x\nreport total = yield\nsampling weight by w"
	weights := floats.Span(make([]float64, len(betweenFailures)), 0.5, 1.5)
	data := model.Table(model.Numbers("x", betweenFailures), model.Numbers("w", weights))
	eachWay(t, "report", source, data, func(t *testing.T, fit *mle.Result) {
		if !math.IsNaN(fit.Reports[0].StdErr) || !(fit.StdErrs[0] > 0) {
			t.Error("want an error for u, and none for the total")
		}
	})
	eachWay(t, "parameter", strings.Replace(source, "u*rate", "u", 1), data, func(t *testing.T, fit *mle.Result) {
		if !math.IsNaN(fit.StdErrs[0]) || !(fit.StdErrs[1] > 0) {
			t.Error("want an error for the rate, and none for u")
		}
	})
}

func TestReportInACornerOfTheSupport(t *testing.T) {
	xs := []float64{2, 2.4, 3.1, 3.3, 4.2, 5}
	half := 3 * math.Expm1(z95*z95/2/6) / 2 // one end stays, and the other moves out
	eachWay(t, "uniform", "param a, b\nx ~ uniform(a, b)\nreport middle = (a + b)/2", model.Values(xs), func(t *testing.T, fit *mle.Result) {
		wantReport(t, fit.Reports[0], 3.5-half, 3.5+half, 1e-3)
	})
}

func TestRatioThatIsInfiniteOnOnePlateau(t *testing.T) {
	xs, ys := floats.Span(make([]float64, 24), 1, 24), []float64{0, 0, 0, 0, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 1, 1, 0, 1, 1, 0, 1, 1, 0, 1}
	source := "param p, q in [0, 1]\nparam tau in [2, 22]\ny ~ bernoulli(if(x <= tau, p, q))\nreport ratio = q/p"
	eachWay(t, "step", source, model.Table(model.Numbers("x", xs), model.Numbers("y", ys)), func(t *testing.T, fit *mle.Result) {
		if r := fit.Reports[0]; !(r.Lower > 0 && r.Lower < r.Estimate) || !math.IsInf(r.Upper, 1) {
			t.Error("want a lower end, and no upper one")
		}
	})
}

// The well-known square gives a = ±√2, and the measurement of a prefers one sign by only √2/2.
func TestARivalAtTheOtherSign(t *testing.T) {
	data := model.Table(model.Numbers("x", []float64{2}), model.Numbers("y", []float64{0}))
	for _, sd := range []string{"0.01", "0.0001"} {
		source := "param a, b, c\nx ~ normal(a^2, " + sd + ")\ny ~ normal(b - a/2, 1)\n1 ~ normal(a, 2) once\n0 ~ normal(c - a/2, 1) once"
		eachWay(t, sd, source, data, func(t *testing.T, fit *mle.Result) {
			if !fit.Ends[0].Gap {
				t.Error("the interval of a has no gap")
			}
			wantWithin(t, "the lower end of a", fit.Lower[0], -math.Sqrt2, 0.01)
			wantWithin(t, "the lower end of b", fit.Lower[1], -math.Sqrt2/2-math.Sqrt(3.841459-math.Sqrt2), 2e-3)
		})
	}
}
