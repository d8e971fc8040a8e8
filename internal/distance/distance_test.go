package distance

import (
	"context"
	"errors"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/mle/mle/model"
)

func bindTo(t *testing.T, source string, x, c []float64) *model.Bound {
	t.Helper()
	f, err := model.Parse(source)
	if err != nil {
		t.Fatal(err)
	}
	data := model.Values(x)
	if c != nil {
		data.Columns = append(data.Columns, model.Numbers("c", c))
	}
	b, err := f.Bind(data)
	if err != nil {
		t.Fatal(err)
	}
	return b
}

func near(got, want, tolerance float64) bool {
	return got == want || math.IsNaN(got) && math.IsNaN(want) || math.Abs(got/want-1) <= tolerance
}

func TestMeasure(t *testing.T) {
	// From SciPy: kstest, and the textbook sum of logcdf and logsf for AD. For
	// counts, AD is its defining integral by integrate.quad.
	type floats = []float64
	gamma, poisson := Distances{0.26329070718395675, 1.366267118867853}, Distances{0.3197494474855799, 1.5074663571093883}
	counts := floats{0, 1, 1, 2, 5, 5, 9}
	for _, tc := range []struct {
		line string
		a    float64
		x, c floats
		want Distances
	}{
		{"x ~ gamma(a, 1.5)", 2, floats{.3, 1.1, 1.1, 1.1, 2.5, .7, 4.2, 4.2}, nil, gamma},
		{"x ~ gamma(a, 1.5)\nweight by c", 2, floats{.3, 1.1, 2.5, .7, 4.2, 9}, floats{1, 3, 1, 1, 2, 0}, gamma},
		{"x ~ gamma(a, 1.5*c/abs(c))\nweight by c", 2, floats{.3, 1.1, 2.5, .7, 4.2}, floats{1, 3, 1, 1, 2}, gamma},
		{"x ~ normal(0, a)", 1, floats{-50, -.5, .2, 1, 45}, nil, Distances{0.24134474606854295, 453.3917752686775}},
		{"x ~ normal(a*c, 2)", 0.5, floats{.1, 3, -1, 2.5, 6}, floats{1, 2, 3, 4, 5}, Distances{0.24134474606854295, 0.4239432652077486}},
		{"x ~ poisson(a)", 2.5, counts, nil, poisson},
		{"x ~ poisson(a*c)", 2.5, counts, floats{1, 1, 1, 1, 1, 1, 1}, poisson},
		{"x ~ poisson(a*c)", 0.8, counts, floats{1, 2, 3, 4, 5, 1, 2}, Distances{0.284302975568399, 3.1485276621431724}},
		{"x ~ uniform(0, a)", 4, floats{1, 4}, nil, Distances{0.5, math.Inf(1)}},
		{"x ~ exponential(a) censored right if c == 1", 1, floats{1, 2}, floats{0, 1}, None()},
	} {
		b := bindTo(t, "param a > 0\n"+tc.line, tc.x, tc.c)
		got, err := Measure(t.Context(), b.Outcomes[0], floats{tc.a}, b.Rows)
		if err != nil || !near(got.KS, tc.want.KS, 1e-10) || !near(got.AD, tc.want.AD, 1e-10) {
			t.Errorf("%s: got %v, %v, want %v", tc.line, got, err, tc.want)
		}
	}
}

// TestLargeSample compares the interpolated CDF with the textbook sums.
func TestLargeSample(t *testing.T) {
	const n = 50_000
	for _, law := range []string{"gamma(a/5, 1)", "laplace(1e6, a)", "student_t(0, 1, a)", "mixture(0.99, normal(0, a), 0.01, normal(0.5, 0.001))"} {
		source, theta := "param a > 0\nx ~ "+law, []float64{1}
		d, err := bindTo(t, source, []float64{1, 2}, nil).Outcomes[0].At(theta, nil)
		if err != nil {
			t.Fatal(err)
		}
		d.Src = rand.NewPCG(1, 2)
		xs := make([]float64, n)
		for i := range xs {
			xs[i] = d.Rand()
		}
		b := bindTo(t, source, xs, nil)
		got, err := Measure(t.Context(), b.Outcomes[0], theta, b.Rows)
		var want Distances
		for i, x := range slices.Sorted(slices.Values(xs)) {
			h := (float64(i) + 0.5) / n
			want.KS = max(want.KS, math.Abs(d.CDF(x)-h)+0.5/n)
			want.AD -= 1 + 2*h*d.LogCDF(x) + 2*(1-h)*d.LogSurvival(x)
		}
		if err != nil || !near(got.KS, want.KS, 1e-7) || !near(got.AD, want.AD, 1e-7) {
			t.Errorf("%s: got %v, %v, want %v", law, got, err, want)
		}
	}
}

func TestCancel(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	for _, law := range []string{"normal(a, 1)", "normal(a*c, 1)"} {
		b := bindTo(t, "param a\nx ~ "+law, []float64{1, 2}, []float64{1, 2})
		if _, err := Measure(ctx, b.Outcomes[0], []float64{1}, b.Rows); !errors.Is(err, context.Canceled) {
			t.Errorf("%s: got the error %v", law, err)
		}
	}
}
