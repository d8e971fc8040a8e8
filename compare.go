package mle

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/mle/mle/internal/problem"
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
	// Nested, if the caller sets it, is shown as the test of the model called Smaller against this one.
	Nested  *NestedTest
	Smaller string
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

// mismatch says why two fits cannot be compared, or is empty.
func mismatch(a, b *Result) string {
	if (a.loaded || b.loaded) && a.Rows > 0 && b.Rows > 0 {
		return "one was loaded, so its rows cannot be checked; fit it again, with Settings.From"
	}
	return problem.Mismatch(a.problem, b.problem)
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
