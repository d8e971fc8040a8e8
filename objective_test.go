package mle_test

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log"
	"math"
	"strings"
	"testing"

	"github.com/mle/mle"
	"github.com/mle/mle/constraint"
	"github.com/mle/mle/inference"
	"github.com/mle/mle/model"
	"github.com/mle/mle/objective"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

// decays is the negative log-likelihood of a rate, from a count and the time watched.
type decays struct{ count, hours float64 }

func (decays) Exact() objective.Order { return objective.Value }

func (d decays) Eval(dst *objective.Jet, theta []float64, _ *mat.Dense, _ objective.Order) error {
	dst.F = theta[0]*d.hours - d.count*math.Log(theta[0])
	return nil
}

func ExampleFromObjective() {
	ctx := context.Background()
	m := mle.FromObjective(decays{count: 9, hours: 4}, []model.Param{{Name: "rate", Domain: constraint.Positive}})
	fit, err := mle.Fit(ctx, m, nil, nil)
	if err != nil {
		log.Fatal(err)
	}
	fit, err = fit.Intervals(ctx, nil, nil)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%.2f ± %.2f, from %.2f to %.2f\n", fit.Estimates[0], fit.StdErrs[0], fit.Lower[0], fit.Upper[0])
	// Output: 2.25 ± 0.75, from 1.08 to 4.06
}

// waits is the exponential likelihood of a rate, with a unit for each time. Like
// many a user's objective, it is not safe for concurrent use.
type waits struct {
	times, weights []float64
	exact          objective.Order
	calls          int
	// spoil, if set, may change an evaluation or fail it.
	spoil func(dst *objective.Jet) error
}

func (w *waits) Exact() objective.Order  { return w.exact }
func (w *waits) Units() int              { return len(w.times) }
func (w *waits) Weight(unit int) float64 { return w.weights[unit] }

func (w *waits) Eval(dst *objective.Jet, theta []float64, basis *mat.Dense, order objective.Order) error {
	w.calls++
	rate, n, total := theta[0], floats.Sum(w.weights), floats.Dot(w.weights, w.times)
	if rate <= 0 || order > w.exact {
		return fmt.Errorf("asked for order %d at %v", order, rate)
	}
	along := []float64{1}
	if basis != nil {
		along = basis.RawRowView(0)
	}
	dst.F = rate*total - n*math.Log(rate)
	if order >= objective.Gradient {
		floats.ScaleTo(dst.Grad, total-n/rate, along)
	}
	if order >= objective.Hessian {
		dst.Hess.SymOuterK(n/rate/rate, mat.NewVecDense(len(along), along))
	}
	if w.spoil != nil {
		return w.spoil(dst)
	}
	return nil
}

func (w *waits) Terms(dst, theta []float64) error {
	w.calls++
	for i, x := range w.times {
		dst[i] = theta[0]*x - math.Log(theta[0])
	}
	return nil
}

func (w *waits) Select(units []int, factors []float64, _ float64) objective.ByUnit {
	s := &waits{exact: w.exact, spoil: w.spoil}
	for _, unit := range units {
		s.times, s.weights = append(s.times, w.times[unit]), append(s.weights, w.weights[unit])
	}
	if factors != nil {
		floats.Mul(s.weights, factors)
	}
	return s
}

var rateParams = []model.Param{{Name: "rate", Domain: constraint.Positive}}

func someWaits(exact objective.Order) *waits {
	return &waits{times: []float64{0.2, 0.5, 0.9, 1.4, 2.2, 3.1, 7.5}, weights: []float64{3, 2, 2, 1, 2, 1, 1}, exact: exact}
}

func TestOwnObjectiveAgainstClosedForms(t *testing.T) {
	for _, exact := range []objective.Order{objective.Value, objective.Gradient, objective.Hessian} {
		t.Run(fmt.Sprint("order ", exact), func(t *testing.T) {
			ctx, w := t.Context(), someWaits(exact)
			check := func(what string, got, want float64) {
				t.Helper()
				if !(math.Abs(got/want-1) < 1e-4) {
					t.Errorf("%s is %v, want %v", what, got, want)
				}
			}
			must := func(fit *mle.Result, err error) *mle.Result {
				t.Helper()
				if err != nil {
					t.Fatal(err)
				}
				return fit
			}
			const n = 12
			rate := n / floats.Dot(w.weights, w.times)
			deviance := func(r float64) float64 { return 2 * n * (r/rate - 1 - math.Log(r/rate)) }
			m := mle.FromObjective(w, rateParams)

			fit := must(mle.Fit(ctx, m, nil, &mle.Settings{Covariance: mle.Sandwich}))
			squares := 0.0
			for i, x := range w.times {
				squares += w.weights[i] * (x - 1/rate) * (x - 1/rate)
			}
			check("the sandwich", fit.StdErrs[0], math.Sqrt(squares)*rate*rate/n)
			check("the count of evaluations", float64(fit.Evaluations.Total()), float64(w.calls))

			fit = must(mle.Fit(ctx, m, nil, nil))
			check("the rate", fit.Estimates[0], rate)
			check("its error", fit.StdErrs[0], rate/math.Sqrt(n))
			check("BIC", fit.BIC, math.Log(n)-2*n*(math.Log(rate)-1))

			fit = must(mle.Load(bytes.NewReader(marshalled(t, fit)), m))
			profiled := must(fit.Intervals(ctx, nil, &mle.IntervalSettings{Method: inference.Profile}))
			const chiSquare95 = 3.841458820694124
			check("the deviance at the lower end", deviance(profiled.Lower[0]), chiSquare95)
			check("the deviance at the upper end", deviance(profiled.Upper[0]), chiSquare95)
			curves, err := fit.Profiles(ctx, nil, []string{"rate"}, nil)
			if err != nil {
				t.Fatal(err)
			}
			check("the profile's first drop", 2*curves[0].Drops[0], deviance(curves[0].Values[0]))
			test, err := fit.TestNull(ctx, nil, map[string]float64{"rate": 1}, nil)
			if err != nil {
				t.Fatal(err)
			}
			check("the p-value", test.P, math.Erfc(math.Sqrt(deviance(1)/2)))

			// The same seed resamples the same rows for the catalogue's family.
			data := model.Table(model.Numbers("x", w.times), model.Numbers("w", w.weights))
			family := must(mle.Fit(ctx, model.Observed{Law: model.Exponential(), Weight: "w"}, data, nil))
			bootstrap := &mle.IntervalSettings{Method: inference.Bootstrap, Replicates: 99, Threads: 3}
			got, want := must(fit.Intervals(ctx, nil, bootstrap)), must(family.Intervals(ctx, data, bootstrap))
			check("the bootstrap's lower end", got.Lower[0], want.Lower[0])
			check("the bootstrap's upper end", got.Upper[0], want.Upper[0])

			capped := constraint.LessEqual("cap", func(theta []float64) float64 { return theta[0] - 0.5 })
			fit = must(mle.Fit(ctx, mle.FromObjective(w, rateParams, capped), nil, nil))
			both, err := mle.Compare(family, fit)
			if err != nil || !both.Unchecked {
				t.Fatal(both, err)
			}
			check("the loss in AIC under a constraint", both.Models[1].AIC.Delta, deviance(0.5))
		})
	}
}

func marshalled(t *testing.T, fit *mle.Result) []byte {
	text, err := json.Marshal(fit)
	if err != nil {
		t.Fatal(err)
	}
	return text
}

func TestOwnObjectiveSaysWhatIsWrong(t *testing.T) {
	ctx := t.Context()
	ended, cancel := context.WithCancel(ctx)
	cancel()
	whole, err := mle.Fit(ctx, mle.FromObjective(decays{9, 4}, rateParams), nil, nil)
	if err != nil {
		t.Fatal(err)
	}
	failure := func(_ any, err error) error { return err }
	fit := func(nll objective.Objective) error {
		return failure(mle.Fit(ctx, mle.FromObjective(nll, rateParams), nil, nil))
	}
	spoiled := func(spoil func(*objective.Jet) error) error {
		w := someWaits(objective.Hessian)
		w.spoil = spoil
		return fit(w)
	}
	for want, err := range map[string]error{
		"there is no objective":   fit(nil),
		"0 units":                 fit(new(waits)),
		"unit 1: the weight is 0": fit(&waits{times: []float64{1, 2}, weights: []float64{1, 0}}),
		"the disk is gone":        spoiled(func(*objective.Jet) error { return errors.New("the disk is gone") }),
		"panicked at rate":        spoiled(func(*objective.Jet) error { panic("oops") }),
		"not finite at any point": spoiled(func(dst *objective.Jet) error { dst.F = math.NaN(); return nil }),
		"score is wrong in rate":  spoiled(func(dst *objective.Jet) error { floats.Scale(2, dst.Grad); return nil }),
		"or else the Hessian is": spoiled(func(dst *objective.Jet) error {
			if dst.Hess != nil {
				dst.Hess.ScaleSym(1.1, dst.Hess)
			}
			return nil
		}),
		"the data must be nil":          failure(mle.Fit(ctx, whole.Model(), model.Values([]float64{1}), nil)),
		"context canceled":              failure(mle.Fit(ended, whole.Model(), nil, nil)),
		"not a sum over rows":           failure(mle.Fit(ctx, whole.Model(), nil, &mle.Settings{Covariance: mle.Sandwich})),
		"no rows to resample":           failure(whole.Intervals(ctx, nil, &mle.IntervalSettings{Method: inference.Bootstrap})),
		model.ErrNoDistribution.Error(): failure(whole.Intervals(ctx, nil, &mle.IntervalSettings{Method: inference.Bootstrap, Parametric: true})),
	} {
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
