package model

import (
	"fmt"
	"math"
	"reflect"
	"slices"

	"github.com/mle/mle/constraint"
	"github.com/mle/mle/internal/bind"
	"github.com/mle/mle/internal/numeric"
	"gonum.org/v1/gonum/stat/distuv"
)

// Gonum returns the law of the column x that a type of gonum's distuv gives, on
// the range of its values. For counts, set Response.Discrete in the result.
//
// Some types have a wrong LogProb, such as distuv.Logistic, whose parameters it
// ignores. So a model is refused if LogProb disagrees with the type's CDF or, without
// one, does not add up to 1.
func Gonum[D distuv.LogProber](at func(theta []float64) D, values constraint.Domain, params ...Param) *Func {
	f := &Func{Params: params, Response: &Response{Range: values}, wrapped: &wrapped{name: reflect.TypeFor[D]().String()}}
	f.LogProb = func(theta []float64) func([]float64) float64 {
		d := at(theta)
		return func(row []float64) float64 { return d.LogProb(row[0]) }
	}
	type withCDF interface{ CDF(float64) float64 }
	if _, ok := any(*new(D)).(withCDF); !ok {
		return f
	}
	f.wrapped.cdf = func(theta []float64) func(float64) float64 { return any(at(theta)).(withCDF).CDF }
	tail := func(upper bool) func([]float64) func([]float64) float64 {
		return func(theta []float64) func([]float64) float64 {
			d := at(theta)
			cdf := any(d).(withCDF).CDF
			return func(row []float64) float64 {
				p := cdf(row[0])
				if upper {
					p = 1 - p
				}
				if p <= 1e-4 { // where gonum's tails lose their digits
					if l, ok := f.Response.farTail(d.LogProb, row[0], upper); ok {
						return l
					}
				}
				return math.Log(max(p, 0))
			}
		}
	}
	f.Response.LogCDF, f.Response.LogSurvival = tail(false), tail(true)
	return f
}

// farTail integrates or sums a density beyond x.
func (r *Response) farTail(logProb func(float64) float64, x float64, upper bool) (log float64, ok bool) {
	from, _ := r.Range.Lower()
	to := x
	if upper {
		from = x
		to, _ = r.Range.Upper()
	}
	if r.Discrete {
		from = math.Ceil(from)
		if upper || !r.Range.Contains(from) {
			from++
		}
	}
	return r.logMass(logProb, from, to)
}

// logMass integrates or sums a density from one value to another, both included.
func (r *Response) logMass(logProb func(float64) float64, from, to float64) (log float64, ok bool) {
	logf := func(dst, u []float64) {
		for i := range u {
			dst[i] = logProb(u[i])
		}
	}
	if r.Discrete {
		if sum, err := numeric.Sum(logf, from, to, nil); err == nil {
			return sum.Log, true
		}
	} else if integral, err := numeric.Integrate(logf, from, to, nil); err == nil {
		return integral.Log, true
	}
	return 0, false
}

// A wrapped is what is needed to check the density of another library's type.
type wrapped struct {
	name string
	cdf  func(theta []float64) func(x float64) float64 // nil if it has none
}

// massTolerance is far above the errors of quadrature and of gonum's CDFs, and far
// below that of a wrong formula.
const massTolerance = 1e-4

// checkWrapped returns an error if a wrapped type's density has the wrong mass. It
// tries parameters that are not round, since a wrong formula is often right at 0 and
// 1. A type may not accept them all, so one that passes clears it.
func (f *Func) checkWrapped() (err error) {
	if f.wrapped == nil || f.Response.Unnormalized {
		return nil
	}
	b, layoutErr := bind.Declare(f.Params, nil)
	if layoutErr != nil {
		return nil // Bind reports it
	}
	turns := f.turn.Unless(f.Concurrent)
	turns.Lock()
	defer turns.Unlock()
	for _, trial := range []struct{ first, step float64 }{{0.37, 0.43}, {1.21, -0.29}, {-0.61, 0.17}} {
		theta := make([]float64, len(b.Names))
		for i, d := range b.Space.Domains {
			lo, _ := d.Lower()
			hi, _ := d.Upper()
			theta[i] = constraint.Open(lo, hi).FromFree(trial.first + trial.step*float64(i))
		}
		got, want, ok := f.masses(b.Space, theta)
		switch {
		case !ok:
		case math.Abs(got-want) <= massTolerance:
			return nil
		case err == nil:
			err = f.wrongMass(bind.Describe(b.Names, theta), got, want)
		}
	}
	return err
}

func (f *Func) wrongMass(point string, got, want float64) error {
	finding := fmt.Sprintf("has the mass %.4g on %v, want 1", got, f.Response.Range)
	if f.wrapped.cdf != nil {
		finding = fmt.Sprintf("has the mass %.4g where its CDF has %.4g", got, want)
	}
	return fmt.Errorf("at %s, the LogProb of %s %s: check the Response's Range and Discrete, or use a family or a density of your own", point, f.wrapped.name, finding)
}

// masses returns the density's mass on a range, and what that should be. It reports
// false if theta does not suit the model, or the mass cannot be found.
func (f *Func) masses(space *constraint.Space, theta []float64) (got, want float64, ok bool) {
	defer func() {
		if recover() != nil { // as gonum's types refuse their parameters
			ok = false
		}
	}()
	broken := func(c constraint.Constraint) bool { return c.Equality || !(c.Func(slices.Clone(theta)) <= 0) }
	if !space.Contains(theta) || slices.ContainsFunc(slices.Concat(space.Constraints, f.Constraints), broken) {
		return 0, 0, false
	}
	r := f.Response
	from, _ := r.Range.Lower()
	to, _ := r.Range.Upper()
	want = 1
	if f.wrapped.cdf != nil {
		cdf := f.wrapped.cdf(slices.Clone(theta))
		from, to = crossing(cdf, 0.2), crossing(cdf, 0.7)
		below := from
		if r.Discrete {
			from, to = math.Round(from), math.Round(to)
			below = from - 1
		}
		want = cdf(to) - cdf(below)
	} else if r.Discrete {
		from = math.Ceil(from)
		if !r.Range.Contains(from) {
			from++
		}
	}
	if !(want > 0) {
		return 0, 0, false
	}
	logProb := f.function().Staged()(slices.Clone(theta))
	log, found := r.logMass(func(x float64) float64 { return logProb([]float64{x}) }, from, to)
	// Finding no mass on a whole range may only mean that a narrow peak was missed.
	return math.Exp(log), want, found && !math.IsNaN(log) && (f.wrapped.cdf != nil || log > math.Log(massTolerance))
}

// crossing returns about where a CDF reaches p, or NaN.
func crossing(cdf func(float64) float64, p float64) float64 {
	const farthest = 1e15
	lo, hi := -1.0, 1.0
	for !(cdf(lo) < p && p <= cdf(hi)) {
		lo, hi = 4*lo, 4*hi
		if hi > farthest {
			return math.NaN()
		}
	}
	_, hi = numeric.Bisect(lo, hi, func(x float64) bool { return cdf(x) < p })
	return hi
}
