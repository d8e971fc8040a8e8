package mle

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/mle/mle/inference"
	"github.com/mle/mle/internal/infer"
	"github.com/mle/mle/model"
)

// A NestedTest is the likelihood-ratio test of a model against a larger one that contains it.
type NestedTest struct {
	// Test has a P of NaN, with a Reason, where no right one is to be had.
	inference.Test
	// Null has the values that make the larger model the smaller, if such were found. One may
	// be a limit, as an infinite size makes a negative binomial a Poisson.
	Null map[string]float64
}

// TestNested tests a smaller model against this one, which the caller knows to contain it.
// The data must be those that this one was fitted to, and the settings may be nil.
//
// If holding some parameters gives the smaller model, the test is that of [Result.TestNull], which
// allows for bounds. Otherwise it is a chi-square, unless a bound or a second maximum may spoil that.
// There is no test if this fit is the lower one. The error is a [*MismatchError] for fits to different rows.
func (r *Result) TestNested(ctx context.Context, data *model.Data, smaller *Result, settings *TestSettings) (*NestedTest, error) {
	if smaller == nil {
		return nil, errors.New("the smaller fit is nil")
	}
	if reason := mismatch(smaller, r); reason != "" {
		return nil, &MismatchError{0, 1, reason}
	}
	if reason := whyNotNested(smaller, r); reason != "" {
		return &NestedTest{Test: infer.NoTest(reason)}, nil
	}
	top, err := r.top(ctx, data, cmp.Or(settings, new(TestSettings)).Threads)
	if err != nil {
		return nil, err
	}
	inner := infer.Inner{Names: smaller.Names, Found: smaller.found, Fixed: smaller.Fixed}
	null, err := top.Embed(ctx, inner)
	if err != nil {
		return nil, err
	}
	t := new(NestedTest)
	if null != nil {
		t.Null = map[string]float64{}
	}
	for i, v := range null {
		t.Null[r.Names[i]] = v
	}
	if null == nil || top.IsLimit(null) {
		t.Test = top.NestedTest(inner, null)
		return t, nil
	}
	test, err := r.TestNull(ctx, data, t.Null, settings)
	if err != nil {
		return nil, err
	}
	t.Test = test.Test
	if test.Higher != nil || test.LogLik > smaller.LogLik+infer.SameFit {
		t.Test = infer.NoTest("a higher maximum turned up on the way, so one of the fits is only a local one")
	}
	return t, nil
}

// whyNotNested says why two fits of the same rows allow no test, or is empty.
func whyNotNested(smaller, larger *Result) string {
	fits := []*Result{smaller, larger}
	switch {
	case slices.ContainsFunc(fits, func(fit *Result) bool { return fit.Status != Converged }):
		return "both fits must be verified maxima"
	case smaller.NoCriteria != "" || larger.NoCriteria != "":
		return cmp.Or(smaller.NoCriteria, larger.NoCriteria)
	case larger.Free <= smaller.Free:
		return fmt.Sprintf("a larger model must have more free parameters, and these have %d and %d", smaller.Free, larger.Free)
	case larger.LogLik < smaller.LogLik-infer.SameFit:
		return fmt.Sprintf("the larger model's log-likelihood is lower by %.3g, so it does not contain the smaller", smaller.LogLik-larger.LogLik)
	}
	return ""
}
