package search_test

import (
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/mle/mle"
	"github.com/mle/mle/model"
	"github.com/mle/mle/search"
	"gonum.org/v1/gonum/stat"
)

func TestAChangePointIsTheBestOfEverySplit(t *testing.T) {
	const n = 150
	rng := rand.New(rand.NewPCG(3, 1))
	year := column("t", n, func(i int) float64 { return 1e9 + 3600*float64(i) })
	y := column("y", n, func(i int) float64 { return 1e12 + 1e6*(0.7*flag(i > 110)+rng.NormFloat64()) })
	least := math.Inf(1)
	for i := 1; i < n; i++ {
		least = min(least, float64(i)*stat.PopVariance(y.Numbers[:i], nil)+float64(n-i)*stat.PopVariance(y.Numbers[i:], nil))
	}
	want := -n / 2 * (math.Log(2*math.Pi*least/n) + 1)
	data := &model.Data{Columns: []model.Column{year, y}}
	bothWays(t, "param a, b, tau\nparam s > 0\ny ~ normal(if(t > tau, a, b), s)", data, nil, func(t *testing.T, fit *mle.Result) {
		if fit.Status != search.Converged || math.Abs(fit.LogLik-want) > 1e-5 {
			t.Errorf("%v at %v, want converged at %v", fit.Status, fit.LogLik, want)
		}
	})
}

// The amplitudes wind round the frequency a thousand times within its error.
func TestAPeriodAtTimesFarFromZero(t *testing.T) {
	const n, period = 120, 86400.0
	rng := rand.New(rand.NewPCG(4, 1))
	at := column("t", n, func(int) float64 { return 1.7e9 + 20*period*rng.Float64() })
	y := column("y", n, func(i int) float64 { return math.Sin(2*math.Pi*at.Numbers[i]/period) + 0.7*rng.NormFloat64() })
	const source = "param m, a, b\nparam p > 30000\nparam s > 0\ny ~ normal(m + a*cos(2*pi*t/p) + b*sin(2*pi*t/p), s)"
	bothWays(t, source, &model.Data{Columns: []model.Column{at, y}}, nil, func(t *testing.T, fit *mle.Result) {
		// A sinusoid's frequency has the error sqrt(24/n)·sd/(amplitude·span).
		se := math.Sqrt(24.0/n) * 0.7 / 20 * period / (2 * math.Pi)
		if fit.Status != search.Converged || math.Abs(fit.Estimates[3]-period) > 4*se || math.Abs(math.Log(fit.StdErrs[3]/se)) > 0.4 {
			t.Errorf("%v: %s\nthe period is %v ± %v, want about %v ± %v", fit.Status, fit.Message, fit.Estimates[3], fit.StdErrs, period, se)
		}
	})
}

func TestAFarComponentAmongManyRows(t *testing.T) {
	const n, rare = 60_000, 20
	rng := rand.New(rand.NewPCG(5, 1))
	x := column("x", n, func(i int) float64 {
		if i%(n/rare) == 7 {
			return 8 + 0.3*rng.NormFloat64()
		}
		return rng.NormFloat64()
	})
	formula, _ := model.Parse("param w in (0, 1)\nparam a, b\nparam s, r > 0\nx ~ mixture(w, normal(a, s), 1 - w, normal(b, r))")
	fit, err := mle.Fit(t.Context(), formula, &model.Data{Columns: []model.Column{x}}, nil)
	if err != nil {
		t.Fatal(err)
	}
	if rows := n * min(fit.Estimates[0], 1-fit.Estimates[0]); math.Abs(rows-rare) > 0.1 {
		t.Errorf("the lighter component holds %v rows, want %v", rows, rare)
	}
}

func TestTooManyCyclesAreNotConverged(t *testing.T) {
	const n = 2000
	rng := rand.New(rand.NewPCG(6, 1))
	at := column("t", n, func(int) float64 { return rng.Float64() })
	y := column("y", n, func(int) float64 { return rng.NormFloat64() })
	formula, _ := model.Parse("param w in (0, 1e9)\ny ~ normal(0.1*sin(w*t), 1)")
	fit, _ := mle.Fit(t.Context(), formula, &model.Data{Columns: []model.Column{at, y}}, nil)
	if fit.Status != search.NotConverged || !strings.Contains(fit.Message, "too many maxima in w") {
		t.Errorf("%v: %s", fit.Status, fit.Message)
	}
}
