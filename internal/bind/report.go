package bind

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/mle/mle/constraint"
	"github.com/mle/mle/internal/expr"
)

// Report is documented in package model.
type Report struct {
	Name   string
	Func   func(theta []float64) float64
	Grad   func(dst, theta []float64)
	Domain constraint.Domain

	// query stands for Func until there is a distribution to ask.
	query *query
}

// Ask returns the report that puts a question to the model's distribution.
func Ask(name string, q Question, argument float64, at Covariates) Report {
	return Report{Name: name, query: &query{q, argument, maps.Clone(at)}}
}

// A Question is something to ask of a distribution, by its name in a formula.
type Question string

// The questions.
const (
	AskQuantile Question = "quantile"
	AskCDF      Question = "cdf"
	AskSurvival Question = "survival"
)

func (q Question) known() bool { return q == AskQuantile || q == AskCDF || q == AskSurvival }

type query struct {
	Question
	argument float64
	at       Covariates
}

// check returns an error unless the law has an answer at x that changes smoothly.
func (q Question) check(l *law, x float64) error {
	switch {
	case q == AskQuantile && l.discrete:
		return errors.New("the quantile of a count moves in steps, so it has no standard error or profile; report the cdf or survival at a count")
	case q == AskQuantile && !(0 < x && x < 1):
		return fmt.Errorf("the quantile's probability is %v, want a number between 0 and 1", x)
	case math.IsNaN(x):
		return fmt.Errorf("the argument of %s is NaN, want a number", q)
	}
	return nil
}

// domain returns the range of the answers of a law.
func (q Question) domain(g *expr.Graph, l *law) constraint.Domain {
	if q != AskQuantile {
		return constraint.Open(0, 1)
	}
	for l.base != nil && (g.UsesRows(l.low) || g.UsesRows(l.high)) {
		l = l.base
	}
	end := func(e expr.Expr, side int) float64 {
		if v, ok := g.Constant(e); ok {
			return v
		}
		return math.Inf(side)
	}
	low, high := end(l.low, -1), end(l.high, 1)
	if l.masses != nil && l.masses[0] == math.Nextafter(low, high) {
		low = l.masses[0]
	}
	return constraint.Interval(low, high, slices.Contains(l.masses, low), slices.Contains(l.masses, high) && !math.IsInf(high, 1))
}

// answer is NaN where theta and the row describe no distribution.
func (o *Outcome) answer(q Question, x float64, theta, row []float64) float64 {
	d, err := o.newDistribution(theta)
	if err != nil {
		return math.NaN()
	}
	copy(d.row, row)
	if d.check() != nil {
		return math.NaN()
	}
	switch q {
	case AskCDF:
		return d.CDF(x)
	case AskSurvival:
		return d.Survival(x)
	}
	return d.Quantile(x)
}

// Resolve returns a report that [Quantile], [CDF] or [Survival] made with its
// Func and Domain filled in, for this model. Any other comes back as it is.
func (f *Fitted) Resolve(r Report) (Report, error) { return f.resolve(r) }

func (b *Bound) resolve(r Report) (Report, error) {
	q := r.query
	if q == nil {
		return r, nil
	}
	o, err := Only(b.Outcomes)
	if err != nil {
		return Report{}, fmt.Errorf("report %s: %w", r.Name, err)
	}
	row, err := o.rowAt(q.at)
	if err = cmp.Or(err, q.check(o.line.law, q.argument)); err != nil {
		return Report{}, fmt.Errorf("report %s: %w", r.Name, err)
	}
	return Report{
		Name: r.Name, Domain: q.domain(o.program.graph, o.line.law),
		Func: func(theta []float64) float64 { return o.answer(q.Question, q.argument, theta, row) },
	}, nil
}

// addReports checks the reports of a Go model, and makes them safe to call.
func (b *Bound) addReports(reports []Report) error {
	for _, r := range reports {
		var err error
		switch {
		case strings.TrimSpace(r.Name) == "":
			return errors.New("a report has no name")
		case slices.Contains(b.Names, r.Name):
			return fmt.Errorf("report %s has the name of a parameter", r.Name)
		case slices.ContainsFunc(b.Reports, func(other Report) bool { return other.Name == r.Name }):
			return fmt.Errorf("two reports are called %s", r.Name)
		case r.query != nil:
			if r, err = b.resolve(r); err != nil {
				return err
			}
		case r.Func == nil:
			return fmt.Errorf("report %s has no Func", r.Name)
		default:
			if err := r.Domain.Check(); err != nil {
				return fmt.Errorf("report %s: %w", r.Name, err)
			}
			r.Func, r.Grad = b.guarded("report "+r.Name, r.Func, r.Grad)
		}
		b.Reports = append(b.Reports, r)
	}
	return nil
}
