package mle

import (
	"fmt"
	"math"
	"slices"

	"github.com/mle/mle/constraint"
	"github.com/mle/mle/inference"
	"github.com/mle/mle/internal/infer"
	"github.com/mle/mle/internal/numeric"
	"github.com/mle/mle/model"
	"github.com/mle/mle/search"
	"gonum.org/v1/gonum/mat"
)

// A Report is a quantity derived from the parameters. Its standard error is the
// delta method's.
type Report struct {
	Name             string
	Estimate, StdErr float64
	Lower, Upper     float64
	Ends             Ends
}

// Ends says how an interval was found, and what kind of end each is. One that
// the likelihood never reaches has the value of the open bound or infinity, and
// one that was lost is NaN.
type Ends struct {
	// Method is Profile, Wald or Bootstrap, or None if there is no interval.
	Method       inference.Method
	Lower, Upper EndKind
	// Gap says that the likelihood rules out some values between the ends, as it may
	// between two maxima.
	Gap bool

	domain constraint.Domain
}

func endsOf(q infer.Quantity, in infer.Interval) Ends {
	return Ends{in.Method, in.Ends[0].Kind, in.Ends[1].Kind, in.Gap, q.Domain}
}

func quantityOf(report model.Report) infer.Quantity {
	return infer.Quantity{Func: report.Func, Grad: report.Grad, Domain: report.Domain}
}

var defaultConfidence = infer.Confidence{Level: 0.95, Sides: inference.Both}

// quantities returns the parameters and then the reports.
func (r *Result) quantities(reports []model.Report) []infer.Quantity {
	qs := make([]infer.Quantity, 0, len(r.Names)+len(reports))
	for i := range r.Names {
		qs = append(qs, r.spread.Parameter(i))
	}
	for _, report := range reports {
		qs = append(qs, quantityOf(report))
	}
	return qs
}

// setEstimates sets the reports, and clears every interval. It returns the
// quantities that can have one, with their places for [Result.setInterval].
func (r *Result) setEstimates(reports []model.Report) (qs []infer.Quantity, places []int) {
	p, nan := len(r.Names), math.NaN()
	r.Lower, r.Upper, r.Ends, r.Reports = make([]float64, p), make([]float64, p), make([]Ends, p), nil
	for i, q := range r.quantities(reports) {
		x := q.At(r.found.X)
		if i >= p {
			report := Report{Name: reports[i-p].Name, Estimate: x, StdErr: nan}
			if r.Status == Converged && numeric.Finite(x) {
				report.StdErr = r.spread.StdErr(q)
			}
			r.Reports = append(r.Reports, report)
		}
		lost := search.End{Value: nan, Kind: search.Lost}
		r.setInterval(i, q, infer.Interval{Ends: [2]search.End{lost, lost}, Method: inference.None})
		if r.Status == Converged && numeric.Finite(x) && (i >= p || !r.Fixed[i]) {
			qs, places = append(qs, q), append(places, i)
		}
	}
	return qs, places
}

func (r *Result) setInterval(place int, q infer.Quantity, in infer.Interval) {
	lower, upper, ends := in.Ends[0], in.Ends[1], endsOf(q, in)
	if p := len(r.Names); place >= p {
		report := &r.Reports[place-p]
		report.Lower, report.Upper, report.Ends = lower.Value, upper.Value, ends
		return
	}
	r.Lower[place], r.Upper[place], r.Ends[place] = lower.Value, upper.Value, ends
}

// parameter returns a parameter's numbers in the form of a report's.
func (r *Result) parameter(i int) Report {
	return Report{r.Names[i], r.Estimates[i], r.StdErrs[i], r.Lower[i], r.Upper[i], r.Ends[i]}
}

// isRough reports whether a parameter is at a kink, an edge of the support or a flat top.
func (r *Result) isRough(i int) bool { return i < len(r.found.Rough) && r.found.Rough[i] }

// Covariance returns a new matrix that holds the estimates' covariance. A
// parameter that has no standard error has NaN in its row and column. Past
// 10,000 parameters it is nil; [Result.CovarianceOf] takes any few of them.
func (r *Result) Covariance() *mat.SymDense { return r.covariance(r.all(), false) }

// CovarianceOf is [Result.Covariance] for the named parameters.
func (r *Result) CovarianceOf(names ...string) (*mat.SymDense, error) {
	var params []int
	for _, name := range names {
		i := slices.Index(r.Names, name)
		if i < 0 {
			return nil, fmt.Errorf("%w: there is no parameter %s", ErrSettings, name)
		}
		params = append(params, i)
	}
	return r.covariance(params, false), nil
}

func (r *Result) all() (params []int) {
	const mostInMatrix = 10_000
	for i := 0; i < len(r.Names) && len(r.Names) <= mostInMatrix; i++ {
		params = append(params, i)
	}
	return params
}

// Correlation is like [Result.Covariance], for the estimates' correlations.
func (r *Result) Correlation() *mat.SymDense { return r.covariance(r.all(), true) }

// covariance returns that of some parameters, or their correlations if scaled.
func (r *Result) covariance(params []int, scaled bool) *mat.SymDense {
	if len(params) == 0 {
		return nil
	}
	// The root is scaled first, since a variance may be out of float64's range.
	units := slices.Repeat([]float64{1}, len(params))
	for a := 0; a < len(params) && scaled; a++ {
		units[a] = r.StdErrs[params[a]]
	}
	m := r.spread.Covariance(params, units)
	for a, i := range params {
		for b, j := range params[:a+1] {
			switch se := r.StdErrs[i]; {
			case math.IsNaN(se) || math.IsNaN(r.StdErrs[j]):
				m.SetSym(a, b, math.NaN())
			case scaled && i == j && se > 0:
				m.SetSym(a, b, 1)
			case scaled:
				m.SetSym(a, b, max(-1, min(1, m.At(a, b))))
			}
		}
	}
	return m
}

// clone returns a copy that shares no exported storage, but for what
// [Result.setEstimates] replaces.
func (r *Result) clone() *Result {
	c := *r
	c.Names, c.Estimates, c.StdErrs = slices.Clone(r.Names), slices.Clone(r.Estimates), slices.Clone(r.StdErrs)
	c.AtBound, c.Fixed, c.Active, c.Others = slices.Clone(r.AtBound), slices.Clone(r.Fixed), slices.Clone(r.Active), slices.Clone(r.Others)
	for i, other := range c.Others {
		c.Others[i].Estimates, c.Others[i].Reports = slices.Clone(other.Estimates), slices.Clone(other.Reports)
	}
	return &c
}
