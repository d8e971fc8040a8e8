package mle

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/mle/mle/internal/problem"
	"github.com/mle/mle/internal/render"
	"github.com/mle/mle/model"
)

// A Comparison holds the information criteria of several fits to the same rows.
type Comparison struct {
	// N is the number of observations.
	N float64
	// Models are in the order given.
	Models []Compared
	// Unchecked says that some model is a bare log-likelihood. The comparison then
	// holds only if that is of the same response, and leaves out no constant.
	Unchecked bool
}

// A Compared is one fit in a [Comparison].
type Compared struct {
	// Name is "model 1" and so on, unless the caller changes it.
	Name string
	Fit  *Result
	// AICc is AIC + 2k(k + 1)/(N − k − 1), with k the free parameters.
	AIC, AICc, BIC Criterion
	// Reason says why the fit has no criteria, or is empty.
	Reason string
}

// A Criterion is one fit's standing by one measure. It is NaN where there is none.
type Criterion struct {
	// Value is better the less it is, and Delta is its excess over the least.
	Value, Delta float64
	// Weight is exp(−Delta/2) as a share of the sum: for AIC, the Akaike weight.
	Weight float64
}

// A MismatchError says that two fits cannot be compared.
type MismatchError struct {
	A, B   int // their places in the list, from 0
	Reason string
}

func (e *MismatchError) Error() string {
	return fmt.Sprintf("models %d and %d cannot be compared: %s", e.A+1, e.B+1, e.Reason)
}

// Compare returns AIC, AICc and BIC for two or more fits. A fit that is no verified
// maximum, or for which they have no meaning, is listed with the reason.
//
// The error is a [*MismatchError] for fits to different rows, weights or responses,
// and for a probability against a density.
func Compare(fits ...*Result) (*Comparison, error) {
	if len(fits) < 2 || slices.Contains(fits, nil) {
		return nil, errors.New("a comparison needs two or more fits, and none may be nil")
	}
	c := &Comparison{N: fits[0].N}
	for i, fit := range fits {
		for j, earlier := range fits[:i] {
			if reason := mismatch(earlier, fit); reason != "" {
				return nil, &MismatchError{j, i, reason}
			}
		}
		c.Unchecked = c.Unchecked || len(fit.outcomes) == 0
		c.Models = append(c.Models, compared(fmt.Sprint("model ", i+1), fit))
	}
	c.weigh(func(m *Compared) *Criterion { return &m.AIC })
	c.weigh(func(m *Compared) *Criterion { return &m.AICc })
	c.weigh(func(m *Compared) *Criterion { return &m.BIC })
	return c, nil
}

func compared(name string, fit *Result) Compared {
	none := Criterion{math.NaN(), math.NaN(), math.NaN()}
	m := Compared{Name: name, Fit: fit, AIC: none, AICc: none, BIC: none, Reason: fit.NoCriteria}
	if fit.Status != Converged {
		m.Reason = fmt.Sprintf("%v: %s", fit.Status, fit.Message)
	}
	if m.Reason != "" {
		return m
	}
	m.AIC.Value, m.BIC.Value = fit.AIC, fit.BIC
	if k := float64(fit.Free); fit.N > k+1 {
		m.AICc.Value = fit.AIC + 2*k*(k+1)/(fit.N-k-1)
	}
	return m
}

// weigh completes one criterion from its values.
func (c *Comparison) weigh(of func(*Compared) *Criterion) {
	var all []*Criterion
	least, sum := math.Inf(1), 0.0
	for i := range c.Models {
		if x := of(&c.Models[i]); !math.IsNaN(x.Value) {
			all, least = append(all, x), min(least, x.Value)
		}
	}
	for _, x := range all {
		x.Delta = x.Value - least
		sum += math.Exp(-x.Delta / 2)
	}
	for _, x := range all {
		x.Weight = math.Exp(-x.Delta/2) / sum
	}
}

func (r *Result) fingerprint() *problem.Fingerprint { return r.problem.Data.Fingerprint }

// mismatch says why two fits' likelihoods are not of the same thing, or is empty.
func mismatch(a, b *Result) string {
	p, q := a.fingerprint(), b.fingerprint()
	switch {
	case a.Rows == 0 || b.Rows == 0: // a function that holds its own data
		return ""
	case a.loaded || b.loaded:
		return "one was loaded, so its rows cannot be checked; fit it again, with Settings.From"
	case p == nil || q == nil: // an objective, whose units need not be rows
		return ""
	case a.Rows != b.Rows:
		return fmt.Sprintf("one has %s and the other %d", render.Count(a.Rows, "row"), b.Rows)
	case a.N != b.N || p.Weights != q.Weights:
		return "their rows have different weights"
	}
	for _, name := range p.Names {
		if p.DiffersIn(name, q) {
			return "the column " + name + " has other values, or another order"
		}
	}
	if len(a.outcomes) > 0 && len(b.outcomes) > 0 {
		return responseMismatch(a, b)
	}
	return columnMismatch(a, b)
}

// columnMismatch is [mismatch] where a model is a bare log-likelihood, of which only
// the columns are known.
func columnMismatch(a, b *Result) string {
	for _, pair := range [][2]*Result{{a, b}, {b, a}} {
		for _, o := range pair[0].outcomes {
			if column, plain := pair[0].fingerprint().Column(o); plain && !slices.Contains(pair[1].fingerprint().Columns, column) {
				return "one is of " + o.Name() + ", which the other does not read"
			}
		}
	}
	p, q := a.fingerprint().Columns, b.fingerprint().Columns
	if len(p) > 0 && len(q) > 0 && !slices.ContainsFunc(p, func(c uint64) bool { return slices.Contains(q, c) }) {
		return "they have no column in common"
	}
	return ""
}

// responseMismatch is [mismatch] for two models that state their distributions.
func responseMismatch(a, b *Result) string {
	if a.Censored != b.Censored {
		return fmt.Sprintf("one has %s and the other %.12g", render.Count(a.Censored, "censored or binned observation"), b.Censored)
	}
	// An expression is not its column, even where it changes no row, as min(x, 100) may not.
	same := func(x, y *model.Outcome) bool {
		p, plainX := a.fingerprint().Column(x)
		q, plainY := b.fingerprint().Column(y)
		return plainX == plainY && p == q
	}
	const other = "they are of different responses, or one transforms it (in place of log(x) ~ normal, write x ~ lognormal)"
	if !slices.Equal(a.fingerprint().Responses, b.fingerprint().Responses) {
		return other
	}
	for _, x := range a.outcomes {
		if !slices.ContainsFunc(b.outcomes, func(y *model.Outcome) bool { return same(x, y) }) {
			return other
		}
		// A bin has a probability under either kind of law.
		binned := a.Censored == a.N*float64(len(a.outcomes))
		if !binned && !slices.ContainsFunc(b.outcomes, func(y *model.Outcome) bool { return same(x, y) && x.Discrete() == y.Discrete() }) {
			return "one gives probabilities of counts and the other a density"
		}
	}
	return ""
}
