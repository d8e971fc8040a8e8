package mle_test

import (
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"sync"
	"testing"

	"github.com/mle/mle"
	"github.com/mle/mle/constraint"
	"github.com/mle/mle/inference"
	"github.com/mle/mle/model"
	"github.com/mle/mle/objective"
	"github.com/mle/mle/solver"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

// A watchedSpace is a block, with a test of its points that does not use the space's own.
type watchedSpace struct {
	name  string
	space *constraint.Space
	holds func(x []float64) bool
	// centre is where the rows lie, and top is the point of the space that is nearest to it.
	centre, top []float64
}

func watchedSpaces() []watchedSpace {
	weights := func(x []float64) bool { return floats.Min(x) >= 0 && math.Abs(floats.Sum(x)-1) < 1e-10 }
	inUnit := func(x []float64) bool { return slices.IsSorted(x) && x[0] >= 0 && x[len(x)-1] <= 1 }
	definite := func(m *mat.SymDense) bool { return new(mat.Cholesky).Factorize(m) }
	return []watchedSpace{
		{"tied", constraint.Ordered(4, constraint.Real), slices.IsSorted[[]float64], []float64{-1, 0.9, 0.5, 0.1}, []float64{-1, 0.5, 0.5, 0.5}},
		{"nearly tied", constraint.Ordered(3, constraint.Positive), func(x []float64) bool { return slices.IsSorted(x) && x[0] > 0 }, []float64{1, 1.00001, 2}, nil},
		{"tied on bounds", constraint.Ordered(4, constraint.Unit), inUnit, []float64{-0.3, 0.6, 0.4, 1.2}, []float64{0, 0.5, 0.5, 1}},
		{"simplex", constraint.Simplex(3), weights, []float64{0.3, 0.4, 0.6}, []float64{0.2, 0.3, 0.5}},
		{"empty weight", constraint.Simplex(3), weights, []float64{0.4, 0.6, -0.3}, []float64{0.4, 0.6, 0}},
		{"transitions", constraint.Transitions(2), func(x []float64) bool { return weights(x[:2]) && weights(x[2:]) }, []float64{0.9, 0.1, 0.3, 0.7}, nil},
		{"covariance", constraint.Covariance(2), func(x []float64) bool { return definite(constraint.Matrix(x)) }, []float64{1, 0.95, 1}, nil},
		{"correlation", constraint.Correlation(3), func(x []float64) bool { return definite(constraint.CorrelationMatrix(x)) }, []float64{0.7, 0.7, 0.1}, nil},
	}
}

// valueOnly is an objective of one function.
type valueOnly func(theta []float64) float64

func (valueOnly) Exact() objective.Order { return objective.Value }

func (f valueOnly) Eval(dst *objective.Jet, theta []float64, _ *mat.Dense, _ objective.Order) error {
	dst.F = f(theta)
	return nil
}

// Rows are Normal about the block's entries, so the top is the projection of their means.
func TestNoFunctionIsCalledOutsideItsBlock(t *testing.T) {
	const perEntry, sd = 6, 0.25
	for _, w := range watchedSpaces() {
		k, rng := len(w.centre), rand.New(rand.NewPCG(3, 3))
		var ys, entries, groups []float64
		for j, c := range w.centre {
			for g := range perEntry / 2 {
				e := sd * rng.NormFloat64()
				ys, entries, groups = append(ys, c+e, c-e), append(entries, float64(j), float64(j)), append(groups, float64(g), float64(g+3))
			}
		}
		table := model.Table(model.Numbers("y", ys), model.Numbers("entry", entries), model.Numbers("g", groups))
		var mu sync.Mutex
		outside := map[string][]float64{}
		watch := func(where string, theta []float64) []float64 {
			if !w.holds(theta[:k]) {
				mu.Lock()
				defer mu.Unlock()
				outside[where] = slices.Clone(theta)
			}
			return theta
		}
		normal := func(theta []float64, y, entry float64) float64 {
			z := (y - theta[int(entry)]) / sd
			return -z*z/2 - math.Log(sd*math.Sqrt(2*math.Pi))
		}
		total := func(theta []float64) (sum float64) {
			for i, y := range ys {
				sum += normal(watch("total", theta), y, entries[i])
			}
			return sum
		}
		params, columns := []model.Param{{Name: "p", Block: w.space}}, []string{"y", "entry"}
		density := func(theta, row []float64) float64 { return normal(watch("density", theta), row[0], row[1]) }
		reports := []model.Report{{Name: "first", Func: func(theta []float64) float64 { return watch("report", theta)[0] }}}
		nothing := func(theta []float64) float64 { return 0 * watch("penalty", theta)[0] }
		loose := []constraint.Constraint{constraint.LessEqual("loose", func(theta []float64) float64 { return watch("constraint", theta)[0] - 5 })}
		plain := &model.Func{Params: params, Columns: columns, LogDensity: density, Reports: reports}
		grouped := &model.Grouped{Params: params, Columns: columns, GroupBy: []string{"g"}, Terms: func(dst, theta []float64, c [][]float64) {
			for i := range dst {
				dst[i] = density(theta, []float64{c[0][i], c[1][i]})
			}
		}}
		for _, form := range []struct {
			name     string
			m        model.Model
			data     *model.Data
			settings mle.Settings
		}{
			{"rows", plain, table, mle.Settings{}},
			{"sandwich", plain, table, mle.Settings{Covariance: mle.Sandwich}},
			{"L-BFGS", plain, table, mle.Settings{Solver: solver.LBFGS}},
			{"Nelder-Mead", plain, table, mle.Settings{Solver: solver.NelderMead, Effort: mle.OneStart}},
			{"penalty", &model.Func{Params: params, Columns: columns, LogDensity: density, Penalty: nothing, Constraints: loose}, table, mle.Settings{}},
			{"score", &model.Func{Params: params, Columns: columns, LogDensity: density, Score: func(theta []float64) func(dst, row []float64) {
				watch("score", theta)
				return func(dst, row []float64) { dst[int(row[1])] = (row[0] - theta[int(row[1])]) / sd / sd }
			}}, table, mle.Settings{}},
			{"law", &model.Func{Params: params, Columns: columns, LogDensity: density, Response: &model.Response{Column: "y"}}, table, mle.Settings{}},
			{"random", &model.Func{Params: params, Columns: columns, Random: []string{"u by g ~ bernoulli(0.5)"}, LogDensity: density}, table, mle.Settings{}},
			{"grouped", grouped, table, mle.Settings{}},
			{"grouped sandwich", grouped, table, mle.Settings{Covariance: mle.Sandwich}},
			{"joint", mle.Joint(mle.Part{Model: plain, Data: table}), nil, mle.Settings{}},
			{"sample", &model.Sample{Params: params, LogLik: func(theta []float64, _ [][]float64) float64 { return total(theta) }}, nil, mle.Settings{}},
			{"objective", mle.FromObjective(valueOnly(func(theta []float64) float64 { return -total(theta) }), params), nil, mle.Settings{}},
		} {
			clear(outside)
			name := w.name + ", " + form.name
			fit, err := mle.Fit(t.Context(), form.m, form.data, &form.settings)
			if err != nil {
				t.Errorf("%s: %v", name, err)
				continue
			}
			if form.settings.Solver == nil && form.settings.Covariance == "" {
				_, err = fit.Intervals(t.Context(), form.data, &mle.IntervalSettings{Method: inference.Profile})
			}
			if form.name == "law" {
				_, predictErr := fit.Predict(t.Context(), table)
				err = errors.Join(err, predictErr)
			}
			if err != nil || len(outside) > 0 {
				t.Errorf("%s: %v; called at %v", name, err, outside)
			}
			if fault := w.faultOf(fit, sd/math.Sqrt(perEntry), form.settings.Covariance == ""); fault != "" {
				t.Errorf("%s: %s\n%v", name, fault, fit)
			}
		}
	}
}

// faultOf compares a fit with the known top, and with the known errors, given that of one entry's mean.
func (w watchedSpace) faultOf(fit *mle.Result, se float64, observed bool) string {
	top := w.top
	if top == nil {
		top = w.centre
	}
	if !floats.EqualApprox(fit.Estimates, top, 1e-3*se) {
		return fmt.Sprintf("the estimates are %v, want %v", fit.Estimates, top)
	}
	if want := 0.1 / se / se; w.name == "simplex" && !(math.Abs(fit.Active[0].Multiplier/want-1) < 1e-3) {
		return fmt.Sprintf("the multiplier is %v, want %v", fit.Active[0].Multiplier, want)
	}
	shrink := map[string]float64{"tied": 1. / 3, "tied on bounds": 0.5, "simplex": 2. / 3, "empty weight": 0.5, "transitions": 0.5, "covariance": 1, "correlation": 1}[w.name]
	if want := se * math.Sqrt(shrink); observed && shrink > 0 && !(math.Abs(fit.StdErrs[1]/want-1) < 1e-4) {
		return fmt.Sprintf("the second error is %v, want %v", fit.StdErrs[1], want)
	}
	return ""
}

// A mean whose weight is 0 has no effect between its neighbours, whatever the extension does past them.
func TestAnIdleOrderedValueIsNotIdentified(t *testing.T) {
	rng, xs := rand.New(rand.NewPCG(3, 2)), make([]float64, 100)
	for i := range xs {
		rng.Uint64() // the start below suits the draws that follow these
		xs[i] = rng.NormFloat64()
	}
	var ps model.Params
	w := ps.AddBlock("w", constraint.Simplex(3), 0.984276, 0, 0.015724)
	mu := ps.AddBlock("mu", constraint.Ordered(3, constraint.Real), -0.041737, 0.474, 1.25896)
	m := model.New(func(theta, row []float64) float64 {
		sum := 0.0
		for k, mean := range mu.Of(theta) {
			sum += w.Of(theta)[k] * math.Exp(-(row[0]-mean)*(row[0]-mean)/2)
		}
		return math.Log(sum)
	}, ps...)
	for _, start := range []float64{0.1, 0.474, 1} {
		fit, err := mle.Fit(t.Context(), m, model.Values(xs), &mle.Settings{Effort: mle.OneStart, Start: map[string]float64{"mu[2]": start}})
		if !errors.Is(err, mle.ErrNotIdentified) {
			t.Errorf("from %v: %v\n%v", start, err, fit)
		}
	}
}
