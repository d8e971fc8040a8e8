package search_test

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/mle/mle"
	"github.com/mle/mle/model"
	"github.com/mle/mle/search"
	"github.com/mle/mle/solver"
)

// A large fit takes one Hessian on all rows, a little short of the top. It must
// agree with plain Newton steps on all rows, also where few rows hold a parameter.
func TestShortCutsOnManyRowsChangeNothing(t *testing.T) {
	const n = 120_000
	rng := rand.New(rand.NewPCG(3, 4))
	x := column("x", n, func(int) float64 { return rng.NormFloat64() })
	for _, share := range []float64{0.3, 0.01, 0.001} {
		g := column("g", n, func(int) float64 { return flag(rng.Float64() < share) })
		y := column("y", n, func(i int) float64 { return flag(rng.NormFloat64() < x.Numbers[i]/2+g.Numbers[i]-1.5) })
		const source = "param a, b, c\neta = a + b*x + c*g" + logisticY
		data := model.Table(x, g, y)
		want := must(mle.Fit(context.Background(), must(model.Parse(source)), data, &mle.Settings{Solver: solver.Newton, Effort: search.Bare}))
		bothWays(t, source, data, nil, func(t *testing.T, fit *mle.Result) { agree(t, fit, want) })
	}
}

// With many parameters, the Hessian is factored and directions are checked in groups.
func TestManyParameters(t *testing.T) {
	const n, k = 600, 30
	rng := rand.New(rand.NewPCG(5, 6))
	var columns []model.Column
	var names, terms []string
	for j := range k {
		columns = append(columns, column(fmt.Sprint("x", j), n, func(i int) float64 { return flag(i%k == j) }))
		names, terms = append(names, fmt.Sprint("b", j)), append(terms, fmt.Sprintf("b%d*x%[1]d", j))
	}
	m := must(model.Parse("param " + strings.Join(names, ", ") + "\neta = " + strings.Join(terms, " + ") + "\nloglik = y*eta - exp(eta)"))
	y := column("y", n, func(int) float64 { return float64(rng.IntN(9)) })
	want := &mle.Result{Estimates: make([]float64, k), StdErrs: make([]float64, k)}
	for j := range k {
		sum := 0.0
		for i := j; i < n; i += k {
			sum += y.Numbers[i]
		}
		want.Estimates[j], want.StdErrs[j] = math.Log(sum*k/n), 1/math.Sqrt(sum)
		want.LogLik += sum * (want.Estimates[j] - 1)
	}
	data := model.Table(append(columns, y)...)
	agree(t, must(mle.Fit(context.Background(), m, data, nil)), want)

	for i := 17; i < n; i += k {
		y.Numbers[i] = 0
	}
	if fit, _ := mle.Fit(context.Background(), m, data, nil); fit.Status != mle.NoMaximum || !strings.Contains(fit.Message, "as b17 goes to -infinity,") {
		t.Errorf("with no events in one group: %v: %s", fit.Status, fit.Message)
	}
}

func agree(t *testing.T, got, want *mle.Result) {
	t.Helper()
	for j, se := range want.StdErrs {
		if !(math.Abs(got.Estimates[j]-want.Estimates[j]) < 1e-4*se && math.Abs(got.StdErrs[j]/se-1) < 2e-4) {
			t.Errorf("parameter %d is %v ± %v, want %v ± %v", j, got.Estimates[j], got.StdErrs[j], want.Estimates[j], se)
		}
	}
	if math.Abs(got.LogLik-want.LogLik) > 1e-7 {
		t.Errorf("the log-likelihood is %v, want %v", got.LogLik, want.LogLik)
	}
}
