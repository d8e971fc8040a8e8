package infer

import (
	"context"
	"maps"
	"math"
	"slices"

	"github.com/mle/mle/constraint"
	"github.com/mle/mle/inference"
	"github.com/mle/mle/internal/panics"
	"github.com/mle/mle/model"
	"github.com/mle/mle/objective"
	"github.com/mle/mle/search"
)

// An Inner is the maximum of a smaller model, which a top's model is said to contain.
type Inner struct {
	Names []string
	Fixed []bool
	Found *search.Result
}

// SameFit is how far the log-likelihoods of one fit may differ when two models state it. It
// allows for integrals, and for a limit that is only approached.
const SameFit = 1e-3

// shared returns the values that the inner model has for the top's parameters, by name, and
// the free parameters that it lacks or fixes.
func (t *Top) shared(inner Inner) (x []float64, extra []int) {
	places := map[string]int{}
	for j, name := range inner.Names {
		places[name] = j
	}
	x = slices.Clone(t.found.X)
	for i, name := range t.problem.Names {
		if _, fixed := t.plan.Fixed[i]; fixed {
			continue
		}
		j, known := places[name]
		if known && t.problem.Space.Domains[i].Contains(inner.Found.X[j]) {
			x[i] = inner.Found.X[j]
		}
		if !known || inner.Fixed[j] {
			extra = append(extra, i)
		}
	}
	return x, extra
}

// specialValues returns those at which a parameter is likely to leave a simpler model. They
// include the open ends of a bounded range.
func (t *Top) specialValues(inner Inner, i int) (values []float64) {
	d := t.problem.Space.Domains[i]
	if j := slices.Index(inner.Names, t.problem.Names[i]); j >= 0 && inner.Fixed[j] {
		values = append(values, inner.Found.X[j])
	}
	values = slices.DeleteFunc(append(values, 0, 1), func(v float64) bool { return !d.Contains(v) })
	if d == constraint.Real {
		return values
	}
	low, _ := d.Lower()
	high, _ := d.Upper()
	for _, end := range []float64{low, high} {
		if !slices.Contains(values, end) {
			values = append(values, end)
		}
	}
	return values
}

// nearLimit, as a share of the way from the estimate, leaves float64 the digits for a log-likelihood.
const nearLimit = 1e-7

// approaching returns a value for parameter i: v, or a value very near it if that is an open end.
func (t *Top) approaching(i int, v, nearness float64) float64 {
	switch estimate := t.found.X[i]; {
	case t.problem.Space.Domains[i].Contains(v):
		return v
	case math.IsInf(v, 0):
		return math.Copysign(1+math.Abs(estimate), v) / nearness
	default:
		return v + nearness*(estimate-v)
	}
}

// IsLimit reports whether a null has a value at an open end of its range.
func (t *Top) IsLimit(null Null) bool {
	for i, v := range null {
		if !t.problem.Space.Domains[i].Contains(v) {
			return true
		}
	}
	return false
}

// Embed returns a null under which the top's model fits as the inner one does, or nil if it finds none.
// The null leaves out the parameters that have no part in the model under it.
func (t *Top) Embed(ctx context.Context, inner Inner) (_ Null, err error) {
	defer panics.Catch[*model.PanicError](&err)
	x, extra := t.shared(inner)
	df := t.found.Free - inner.Found.Free
	if len(extra) == df {
		if null, err := t.embedByName(inner, x, extra); null != nil || err != nil {
			return null, err
		}
	}
	return t.embedByOne(ctx, inner, extra, df)
}

// embedByName tries special values for the extra parameters, with the others as in x.
func (t *Top) embedByName(inner Inner, x []float64, extra []int) (Null, error) {
	const mostTried, few = 256, 3
	nulls := []Null{{}}
	for _, i := range extra {
		values := t.specialValues(inner, i)
		if len(extra) > few && t.problem.Space.Domains[i] == constraint.Real {
			values = values[:1]
		}
		for n, null := range nulls {
			for _, v := range values[1:] {
				if len(nulls) < mostTried {
					nulls = append(nulls, maps.Clone(null))
					nulls[len(nulls)-1][i] = v
				}
			}
			nulls[n][i] = values[0]
		}
	}
	for _, null := range nulls {
		for i, v := range null {
			x[i] = t.approaching(i, v, nearLimit)
		}
		f, err := t.values(x)
		if err != nil {
			return nil, err
		}
		if math.Abs(f[0]-inner.Found.F) < SameFit {
			return t.withoutIdle(x, null)
		}
	}
	return nil, nil
}

// values returns the objective at some points, and +Inf at one outside the space.
func (t *Top) values(points ...[]float64) (fs []float64, err error) {
	for _, x := range points {
		jet := objective.Jet{F: math.Inf(1)}
		if t.problem.Space.Contains(x) && err == nil {
			err = t.nll.Eval(&jet, x, nil, objective.Value)
		}
		fs = append(fs, jet.F)
	}
	return fs, err
}

// withoutIdle drops from a null the parameters whose values do not matter at x, as a component's
// do not when its weight is 0.
func (t *Top) withoutIdle(x []float64, null Null) (Null, error) {
	kept := maps.Clone(null)
	for _, i := range slices.Sorted(maps.Keys(null)) {
		if len(kept) == 1 || t.IsLimit(Null{i: null[i]}) {
			continue
		}
		matters, err := t.matters(i, x, null)
		if err != nil {
			return nil, err
		}
		if !matters {
			delete(kept, i)
		}
	}
	return kept, nil
}

// matters reports whether parameter i has an effect at x, and one that does not fade nearer to the null's limits.
func (t *Top) matters(i int, x []float64, null Null) (bool, error) {
	const nearer, fading = 0.1, 100 * SameFit
	// Where the estimate is near the null, only a move past it shows an effect.
	d, estimate := t.problem.Space.Domains[i], t.found.X[i]
	for _, v := range []float64{estimate, d.Clamp(d.Step(estimate, 3*t.stepOf(i)))} {
		y := slices.Clone(x)
		y[i] = v
		z := slices.Clone(y)
		for j, limit := range null {
			if j != i {
				z[j] = t.approaching(j, limit, nearer*nearLimit)
			}
		}
		f, err := t.values(x, y, z)
		if err != nil || math.Abs(f[1]-f[0]) > SameFit && !(math.Abs(f[2]-f[1]) > fading) {
			return true, err
		}
	}
	return false, nil
}

// stepOf returns a parameter's standard error in its free coordinate, or 1 if it has none.
func (t *Top) stepOf(i int) float64 {
	slope, _ := t.problem.Space.Domains[i].Slope(t.found.X[i])
	if step := t.found.StdErrs[i] / slope; step > 0 {
		return step
	}
	return 1
}

// embedByOne fits the model with each extra parameter in turn at each of its special values. That finds
// an inner model whose parameters have other names, or other meanings.
func (t *Top) embedByOne(ctx context.Context, inner Inner, extra []int, df int) (Null, error) {
	const mostFits = 24
	fits := 0
	for _, i := range extra {
		d := t.problem.Space.Domains[i]
		for _, v := range t.specialValues(inner, i) {
			// One value takes away several parameters only at an end of its range.
			if fits == mostFits || df > 1 && d.Contains(v) && !d.OnBound(v) {
				continue
			}
			fits++
			under, err := t.Under(ctx, Null{i: t.approaching(i, v, nearLimit)})
			switch {
			case foundNoPoint(err):
			case err != nil:
				return nil, err
			case math.Abs(under.found.F-inner.Found.F) < SameFit:
				return Null{i: v}, nil
			}
		}
	}
	return nil, nil
}

// NestedTest returns the likelihood-ratio test of an inner model that is a limit of the top's, or
// whose null is not known. Neither can be fitted or simulated as a part of the top's model.
func (t *Top) NestedTest(inner Inner, null Null) inference.Test {
	test := inference.Test{Statistic: ratio(inner.Found, t.found), P: math.NaN(), DF: t.found.Free - inner.Found.Free}
	_, extra := t.shared(inner)
	isEnd := func(i int) bool {
		v, tested := null[i]
		return tested && (!t.problem.Space.Domains[i].Contains(v) || t.problem.Space.Domains[i].OnBound(v))
	}
	hasBound := func(i int) bool {
		_, below := t.problem.Space.Domains[i].Lower()
		_, above := t.problem.Space.Domains[i].Upper()
		return below || above
	}
	const advice = "; state the smaller model as values of the larger's parameters, within closed bounds, and test those"
	switch ends := slices.DeleteFunc(slices.Clone(extra), func(i int) bool { return !isEnd(i) }); {
	case slices.Contains(slices.Concat(t.found.AtBound, t.found.Rough, inner.Found.AtBound, inner.Found.Rough), true):
		test.Reason = "a parameter is on a bound, a kink or an edge" + advice
	case null == nil && (t.found.Rugged || slices.ContainsFunc(extra, hasBound) || t.hasInequality()):
		test.Reason = "the smaller model may be on a bound of the larger, or leave a part of it unidentified" + advice
	case null == nil:
		test.Reference, test.P = inference.ChiSquare, chiSquareTail(test.DF, test.Statistic)
	case len(ends) > 1:
		test.Reason = "the smaller model is on several bounds of the larger" + advice
	case len(t.Completed(null)) < test.DF:
		test.Reason = "the smaller model leaves a parameter of the larger unidentified" + advice
	default:
		test.Reference, test.Reason = inference.ChiBarSquare, "the smaller model is a limit of the larger"
		test.P = chiBarSquareTail(test.DF, test.Statistic)
	}
	return test
}

func (t *Top) hasInequality() bool {
	return slices.ContainsFunc(t.problem.Space.Constraints, func(c constraint.Constraint) bool { return !c.Equality })
}
