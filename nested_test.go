package mle_test

import (
	"errors"
	"math"
	"strings"
	"testing"

	"github.com/mle/mle"
	"github.com/mle/mle/inference"
	"gonum.org/v1/gonum/stat/distuv"
)

func TestNestedFindsItsReference(t *testing.T) {
	const wide = "param size > 0\nbreaks ~ negative_binomial(exp(linear(b, wool)), size)"
	data := loomsWithout()
	for _, c := range []struct {
		smaller, larger string
		df              int
		reference       inference.Reference
		reason          string
	}{
		{loomsModel("wool"), loomsModel("wool, tension"), 2, inference.ChiSquare, ""},
		{loomsModel(`factor(wool, "B")`), loomsModel("0, wool*tension"), 4, inference.ChiSquare, ""},
		{loomsModel("wool"), wide, 1, inference.ChiBarSquare, "a limit"},
		{loomsModel("wool"), "param tau >= 0\nrandom u by place ~ normal(0, tau)\nbreaks ~ poisson(exp(u + linear(b, wool)))", 1, inference.ChiBarSquare, "on a bound"},
		{"param m > 0\nbreaks ~ poisson(m)", "param w in (0, 1)\nparam m > 0\nparam k > 0\nbreaks ~ mixture(w, poisson(m), 1 - w, poisson(k))", 2, "", "unidentified"},
		{loomsModel("tension"), loomsModel("wool, place, wool*place"), 0, "", "is lower"},
		{loomsModel("wool"), loomsModel("place"), 0, "", "more free parameters"},
	} {
		smaller, larger := fitSource(t, c.smaller, data, nil), fitSource(t, c.larger, data, nil)
		test := orPanic(larger.TestNested(t.Context(), data, smaller, nil))
		if test.DF != c.df || test.Reference != c.reference || !strings.Contains(test.Reason, c.reason) || math.IsNaN(test.P) != (c.reference == "") {
			t.Errorf("%s\nwithin %s\ngives %+v", c.smaller, c.larger, test)
		}
		if c.reference != "" {
			want := distuv.ChiSquared{K: float64(c.df)}.Survival(2 * (larger.LogLik - smaller.LogLik))
			if c.reference == inference.ChiBarSquare {
				want /= 2
			}
			wantClose(t, "p", test.P, want, 1e-4*want)
		}
	}
	other := fitSource(t, loomsModel("wool"), loomsWithout("AM"), nil)
	_, err := fitSource(t, wide, data, nil).TestNested(t.Context(), data, other, nil)
	if _, ok := errors.AsType[*mle.MismatchError](err); !ok {
		t.Errorf("other rows give the error %v", err)
	}
}

// The values are those of summary(glm(breaks ~ wool + tension, poisson)) in R.
func TestZTests(t *testing.T) {
	fit := fitSource(t, loomsModel("wool, tension")+"report ratio = exp(b[wool=B])", loomsWithout(), nil)
	tests := fit.ZTests()
	wantClose(t, "z", tests[1].Z, -3.994, 1e-3)
	wantClose(t, "p", tests[1].P, 6.49e-05, 1e-7)
	if ratio := tests[4]; !math.IsNaN(ratio.P) {
		t.Errorf("a ratio, which cannot be 0, has the test %v", ratio)
	}
	wantShown(t, fit.WithZTests(), "-3.99", "6.49e-05", `"p_value":`)
	if strings.Contains(fit.String(), "-3.99") || orPanic(fit.WithZTests().Table().Column("z")).Numbers[1] != tests[1].Z {
		t.Error("want z on request, and only then")
	}

	// The interval at the level 1 − p ends at 0.
	fit = fitSource(t, loomsModel("wool, tension")+"cluster by place", loomsWithout(), nil)
	fit = orPanic(fit.Intervals(t.Context(), nil, &mle.IntervalSettings{Level: 1 - fit.ZTests()[1].P}))
	wantClose(t, "the upper end, with clusters", fit.Upper[1], 0, 1e-7)
}
