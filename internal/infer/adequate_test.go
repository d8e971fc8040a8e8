package infer

import (
	"fmt"
	"math"
	"math/rand/v2"
	"testing"

	"github.com/mle/mle/inference"
	"github.com/mle/mle/model"
)

func topOf(t *testing.T, source string, data *model.Data) *Top {
	t.Helper()
	m, err := model.Parse(source)
	if err != nil {
		t.Fatal(err)
	}
	return searched(t, m, data, true)
}

// wantAutoNearProfile checks the intervals of every parameter and function, and
// returns the methods that Auto chose.
func wantAutoNearProfile(t *testing.T, name string, top *Top, c Confidence, functions ...func([]float64) float64) (chosen []inference.Method) {
	t.Helper()
	var qs []Quantity
	for i := range top.found.X {
		qs = append(qs, top.Parameter(i))
	}
	for _, f := range functions {
		qs = append(qs, Quantity{Func: f})
	}
	auto, _, err := top.Intervals(t.Context(), qs, c, inference.Auto, nil)
	if err != nil {
		t.Fatal(err)
	}
	for i, got := range auto {
		if chosen = append(chosen, got.Method); got.Method != inference.Wald {
			continue
		}
		profiled, _, err := top.Intervals(t.Context(), qs[i:i+1], c, inference.Profile, nil)
		if err != nil {
			t.Fatal(err)
		}
		want := profiled[0].Ends
		for side, end := range got.Ends {
			if off := math.Abs(end.Value-want[side].Value) / (want[1].Value - want[0].Value); !(off <= 0.02) {
				t.Errorf("%s, quantity %d: Wald's %v is %.3f of the width from the profile's %v", name, i, got.Ends, off, want)
			}
		}
	}
	return chosen
}

func TestAutoIsNearTheProfile(t *testing.T) {
	product := func(x []float64) float64 { return x[0] * x[1] }
	counts := map[inference.Method]int{}
	for _, problem := range []struct {
		source string
		draw   func(rng *rand.Rand, x float64) float64
	}{
		{"param m\nparam s > 0\ny ~ normal(m, s)", func(r *rand.Rand, _ float64) float64 { return 1 + r.NormFloat64() }},
		{"param k, r > 0\ny ~ gamma(k, r)", func(r *rand.Rand, _ float64) float64 { return r.ExpFloat64() + r.ExpFloat64() }},
		{"param m\nparam s > 0\ny ~ cauchy(m, s)", func(r *rand.Rand, _ float64) float64 { return r.NormFloat64() / r.NormFloat64() }},
		{"param a, b\nparam s > 0\ny ~ normal(a*exp(b*x), s)", func(r *rand.Rand, x float64) float64 { return 2*math.Exp(x/2) + r.NormFloat64() }},
		{"param a, b\nparam s > 0\ny ~ normal(a + b*x, s)\nconstraint a^2 + b^2 == 1", func(r *rand.Rand, x float64) float64 { return 0.5 + 0.7*x + r.NormFloat64() }},
	} {
		for seed, n := range []int{8, 15, 30, 60, 100, 150, 250, 500, 1000, 4000} {
			rng, x, y := rand.New(rand.NewPCG(7, uint64(seed))), make([]float64, n), make([]float64, n)
			for i := range x {
				x[i] = rng.NormFloat64()
				y[i] = problem.draw(rng, x[i])
			}
			top := topOf(t, problem.source, model.Table(model.Numbers("x", x), model.Numbers("y", y)))
			// Its slope at the top gives no sign of how far it rises to the side.
			trough := func(x []float64) float64 {
				return x[0]/top.found.StdErrs[0] + math.Pow((x[1]-top.found.X[1])/top.found.StdErrs[1], 2)
			}
			for _, level := range []float64{0.68, 0.95, 0.999} {
				for _, method := range wantAutoNearProfile(t, fmt.Sprintf("%q, n = %d, level %v", problem.source, n, level), top, Confidence{level, inference.Both}, product, trough) {
					counts[method]++
				}
			}
		}
	}
	if counts[inference.Wald] < 100 || counts[inference.Profile] < 100 {
		t.Errorf("chose %v, want many of each", counts)
	}
}

func TestAutoScreenSeesARareEvent(t *testing.T) {
	const n, k = 4 * manyRows, 2 * hessianProbes
	rng := rand.New(rand.NewPCG(3, 4))
	y, rare := make([]float64, n), make([]float64, n)
	data := model.Table(model.Numbers("y", y), model.Numbers("rare", rare))
	params, predictor := "param r, b0", "r*rare + b0"
	for j := 1; j < k; j++ {
		x := make([]float64, n)
		for i := range x {
			x[i] = rng.NormFloat64()
		}
		data.Columns = append(data.Columns, model.Numbers(fmt.Sprint("x", j), x))
		params, predictor = fmt.Sprintf("%s, b%d", params, j), fmt.Sprintf("%s + b%d*x%d", predictor, j, j)
	}
	for i := range y {
		if y[i] = float64(rng.IntN(2)); i < 40 { // 3 events in the 40 rows of a rare kind
			rare[i], y[i] = 1, float64(i/37)
		}
	}
	top := topOf(t, params+"\ny ~ bernoulli(logistic("+predictor+"))", data)
	for i, method := range wantAutoNearProfile(t, "logistic", top, Confidence{0.95, inference.Both}) {
		if (method == inference.Profile) != (i == 0) {
			t.Errorf("parameter %d has the method %s", i, method)
		}
	}
}
