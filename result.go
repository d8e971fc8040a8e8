package mle

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/mle/mle/inference"
	"github.com/mle/mle/internal/bind"
	"github.com/mle/mle/internal/infer"
	"github.com/mle/mle/internal/numeric"
	"github.com/mle/mle/internal/panics"
	"github.com/mle/mle/internal/problem"
	"github.com/mle/mle/model"
	"github.com/mle/mle/objective"
	"github.com/mle/mle/search"
	"github.com/mle/mle/solver"
)

// Status is the verdict on a fit.
type Status = search.Status

// The verdicts.
const (
	// Converged is a verified maximum. It may sit on a closed bound, a
	// constraint or the edge of the support.
	Converged = search.Converged
	// NoMaximum means that the likelihood keeps rising toward an open bound or
	// infinity.
	NoMaximum = search.NoMaximum
	// NotIdentified means that the top is reached, but is a ridge.
	NotIdentified = search.NotIdentified
	// NotConverged means that nothing else could be shown.
	NotConverged = search.NotConverged
)

// The errors that [Fit] wraps for each status but Converged.
var (
	ErrNoMaximum     = errors.New("no maximum")
	ErrNotIdentified = errors.New("not identified")
	ErrNotConverged  = errors.New("not converged")
)

// A Result is a fitted model. Nothing changes it once it is returned, and it
// shares no storage with the model, the data or the settings.
//
// Slices have one entry for each parameter, in the order declared. A number
// that does not exist is NaN.
type Result struct {
	Status  Status
	Message string // one sentence for a person

	// N is the number of observations: the rows, or the sum of their frequency
	// weights. It is NaN for a model that holds its own data.
	N float64
	// Rows counts the rows used, and Skipped those left out for a weight of 0.
	Rows, Skipped int
	Omitted
	// Durations names the columns of a file that held lengths of time, which were read in days.
	Durations []string
	// Weighted reports whether the rows have frequency weights, and
	// SamplingWeighted whether they have sampling weights.
	Weighted, SamplingWeighted bool
	// Clusters counts the clusters, or is 0 if all rows are independent.
	Clusters int
	// Groups counts the groups of rows that belong together, and Series the series. Groups that
	// share a row count as one, and a model with series has no count of groups.
	Groups, Series int
	// Random has the factors of any random effects, each with its number of groups.
	Random []RandomFactor
	// Censored counts the observations that were censored or binned.
	Censored float64
	// OpenEnded counts the rows in which a missing end of an interval was taken as open.
	OpenEnded int

	// LogLik includes the penalty, if the model is Penalized.
	LogLik    float64
	Penalized bool
	// Integration says how random effects were taken out of LogLik, or is nil if there are none.
	Integration *Integration
	// Raised is how much higher LogLik is than at the maximum first found, if a
	// profile led to this one. PassedHigher says that a profile passed a higher
	// point from which no regular maximum was found, as beside a degenerate edge.
	Raised       float64
	PassedHigher bool
	// Free counts the parameters less the fixed ones and the independent
	// equalities. It is the k of AIC = 2k − 2·LogLik and BIC = k·ln N − 2·LogLik,
	// which exist only at a verified maximum.
	Free     int
	AIC, BIC float64
	// NoCriteria, unless empty, says why this model can have no AIC or BIC.
	NoCriteria string

	Names     []string
	Estimates []float64
	// StdErrs come from the observed information, or from the Sandwich, with
	// active bounds and constraints held. There is none for a parameter that is
	// fixed, on its bound, or at a kink, an edge of the support or a flat top.
	StdErrs  []float64
	Sandwich bool
	// Lower and Upper are the ends of the intervals, and Ends says how each was
	// found. [Fit] gives Wald's at 95 %, and [Result.Intervals] better ones.
	Lower, Upper []float64
	Ends         []Ends
	// Interval, Level and Sides are what was asked for.
	Interval inference.Method
	Level    float64
	Sides    inference.Sides
	// Bootstrap is nil unless that was the method.
	Bootstrap *Bootstrap
	// Reports has the derived quantities, in the order stated.
	Reports []Report
	// AtBound marks the estimates that sit on their own declared bound, and
	// Fixed those that the settings held.
	AtBound, Fixed []bool
	// Active lists the constraints that hold with equality.
	Active []ActiveConstraint

	// Distance is how far the estimates are from the top, in standard errors.
	Distance float64
	// Starts were tried, and Agreed of them ended at this maximum or its equal.
	Starts, Agreed int
	// Others are verified maxima: a few that are as high as this one, unless they only
	// relabel the model's parts, and then lower ones that came close, best first.
	Others []Maximum
	// Solver names the solver, and Iterations counts its steps to this point.
	Solver     string
	Iterations int
	// Evaluations counts every pass of the log-likelihood, and of its gradient.
	Evaluations Evaluations

	problem  *problem.Problem // without its data
	fitted   *bind.Fitted
	showsZ   bool        // in its summary, table and JSON
	loaded   bool        // from JSON, so that there is no fingerprint
	absent   *bind.Saved // what the file had of a model that was not supplied
	outcomes []*model.Outcome
	plan     *search.Settings
	found    *search.Result
	// spread has the covariance in use, and none of the data.
	spread *infer.Top
}

// An Integration has the Method by which random effects were taken out of a likelihood:
// "exact", "quadrature" or "laplace". Its Error estimates how far the log-likelihood is from the
// true marginal one. Its method Approximate reports Laplace's approximation, or an Error above 1e-4.
type Integration = bind.Integration

// A RandomFactor has the Names of some random variables, the columns that they are declared By,
// and the number of Groups. By is empty for variables of each row.
type RandomFactor = bind.RandomFactor

// Omitted counts the rows of a file that its reader left out.
type Omitted struct {
	// Dropped rows had a missing value, and Excluded ones did not meet a condition.
	Dropped  int `json:"dropped"`
	Excluded int `json:"excluded"`
}

func omitted(source *model.Source) Omitted {
	if source == nil {
		return Omitted{}
	}
	return Omitted{source.Dropped, source.Excluded}
}

// An ActiveConstraint is a constraint that holds with equality at the estimates.
type ActiveConstraint struct {
	Name string
	// Multiplier is how fast the log-likelihood would rise if the constraint
	// Func = 0 or Func ≤ 0 had a larger number in place of 0.
	Multiplier float64
}

// A Maximum is a local maximum of the likelihood.
type Maximum struct {
	LogLik    float64
	Estimates []float64
	// Reports has the values of the model's own reports, in the order stated.
	Reports []float64
	// Twin says that it gives every row the same likelihood as the result does, so that
	// the data cannot choose between them.
	Twin bool
}

func newResult(ctx context.Context, top *infer.Top, plan *search.Settings, sandwich bool) (_ *Result, err error) {
	p, found, data := top.Problem().WithoutData(), top.Found(), top.Problem().Data
	multipliers := top.Multipliers()
	if sandwich && found.Status == Converged {
		if top, err = top.Sandwich(ctx); err != nil {
			return nil, err
		}
		if data.Groups > 0 {
			p.Data.UnitsAsClusters()
		}
	}
	r := &Result{
		Status: found.Status, Message: found.Message,
		N: data.N, Rows: data.Rows, Skipped: data.Skipped, Censored: data.Censored, OpenEnded: data.OpenEnded, Omitted: omitted(data.Source),
		Weighted: data.Weighted, SamplingWeighted: data.Sampling, Clusters: data.Clusters, Groups: data.Groups, Series: data.Series, Penalized: p.Penalized, Sandwich: sandwich,
		LogLik: 0 - found.F, Free: found.Free, AIC: math.NaN(), BIC: math.NaN(), // 0 - 0 is not -0
		Names: slices.Clone(p.Names), Estimates: slices.Clone(found.X), StdErrs: slices.Clone(top.Found().StdErrs),
		AtBound: slices.Clone(found.AtBound), Fixed: make([]bool, len(p.Names)),
		Distance: found.Distance, Starts: found.Starts, Agreed: found.Agreed,
		Random: data.Random,
		Solver: solverName(plan.Solver), Iterations: found.Iterations, Evaluations: top.Evaluations(),
		problem: p, fitted: p.Fitted, outcomes: p.Fitted.Outcomes, plan: plan, found: found, spread: infer.Detached(p, plan, top.Found(), found),
	}
	if ctx.Err() == nil || found.Status != NotConverged { // these may pass over the rows
		r.Integration, r.fitted = top.Problem().IntegrationAt(found.X), top.Problem().FittedAt(found.X)
	}
	if data.Source != nil {
		r.Durations = slices.Clone(data.Source.Durations)
	}
	if r.Rows == 0 {
		r.N = math.NaN()
	}
	switch k := float64(r.Free); {
	case r.Penalized:
		r.NoCriteria = "with a penalty, the number of parameters does not measure a model's freedom"
	case r.SamplingWeighted:
		r.NoCriteria = "with sampling weights, the log-likelihood depends on their scale"
	case r.Clusters > 0:
		r.NoCriteria = "with clusters, the log-likelihood counts dependent rows as independent"
	case r.Status == Converged:
		r.AIC, r.BIC = 2*k-2*r.LogLik, k*math.Log(r.N)-2*r.LogLik
	}
	for i, v := range plan.Fixed {
		r.Fixed[i], r.Estimates[i] = true, v
	}
	for i, active := range found.Active {
		if active {
			r.Active = append(r.Active, ActiveConstraint{p.Space.Constraints[i].Name, multipliers[i]})
		}
	}
	for _, other := range found.Others {
		m := Maximum{LogLik: -other.F, Estimates: slices.Clone(other.X), Twin: other.Twin}
		for _, report := range p.Fitted.Reports {
			m.Reports = append(m.Reports, report.Func(other.X))
		}
		r.Others = append(r.Others, m)
	}
	r.setWald(&IntervalSettings{Method: inference.Wald, Level: defaultConfidence.Level, Sides: defaultConfidence.Sides})
	return r, nil
}

// design is [design] of the rows that were fitted.
func (r *Result) design() string { return design(r.Clusters > 0, r.SamplingWeighted) }

// design names what keeps the rows from being a plain random sample, if anything.
func design(clustered, samplingWeighted bool) string {
	switch {
	case clustered:
		return "clusters"
	case samplingWeighted:
		return "sampling weights"
	}
	return ""
}

func solverName(s solver.Solver) string {
	if s == nil {
		s = solver.Auto
	}
	if named, ok := s.(fmt.Stringer); ok {
		return named.String()
	}
	return fmt.Sprintf("%T", s)
}

// Err returns the error that [Fit] returned with the result: nil for a verified
// maximum, and otherwise the status and its message.
func (r *Result) Err() error {
	cause := ErrNotConverged
	switch r.Status {
	case Converged:
		return nil
	case NoMaximum:
		cause = ErrNoMaximum
	case NotIdentified:
		cause = ErrNotIdentified
	}
	return fmt.Errorf("%w: %s", cause, r.Message)
}

// Model returns the model that was fitted.
func (r *Result) Model() model.Model { return r.problem.Model }

// ErrOtherData is wrapped by the error for data that a result was not fitted to.
var ErrOtherData = errors.New("these are not the data that were fitted")

// integralSlack is how far two values of an integral over random effects may differ. Its rules and its
// modes depend on the points before.
const integralSlack = 1e-3

// top joins a verified maximum to its data again, and checks that they still
// give the same log-likelihood. Its covariance is the observed one.
func (r *Result) top(ctx context.Context, data *model.Data, threads int) (_ *infer.Top, err error) {
	if err := r.Err(); err != nil {
		return nil, err
	}
	if err := checkThreads(threads); err != nil {
		return nil, err
	}
	defer panics.Catch[*model.PanicError](&err)
	p, err := problem.New(ctx, r.Model(), data, threads)
	if err != nil {
		return nil, err
	}
	if !slices.Equal(p.Names, r.Names) {
		return nil, fmt.Errorf("%w: they give other parameters", ErrOtherData)
	}
	if p.Data.Rows != r.Rows {
		return nil, fmt.Errorf("%w: they have %d rows, not %d", ErrOtherData, p.Data.Rows, r.Rows)
	}
	nll, err := p.Objective(ctx, threads)
	if err != nil {
		return nil, err
	}
	var jet objective.Jet
	if err := nll.Eval(&jet, r.found.X, nil, objective.Value); err != nil {
		return nil, err
	}
	slack := 1e-9 + 1e-12*math.Abs(r.found.F) + 10*jet.Noise
	if r.Integration != nil {
		slack += integralSlack
	}
	if !(math.Abs(jet.F-r.found.F) <= slack) || !numeric.Finite(jet.F) {
		return nil, fmt.Errorf("%w: their log-likelihood is %v, not %v", ErrOtherData, -jet.F, r.LogLik)
	}
	plan := r.plan
	if r.loaded { // a file has none of the hints
		if plan, err = (&Settings{Seed: r.plan.Seed}).forSearch(p); err != nil {
			return nil, err
		}
		plan.Fixed = r.plan.Fixed
	}
	return infer.NewTop(p, plan, r.found, nll, threads), nil
}
