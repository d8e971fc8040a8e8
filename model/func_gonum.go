package model

import (
	"math"
	"reflect"

	"github.com/mle/mle/constraint"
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
