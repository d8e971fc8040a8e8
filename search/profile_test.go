package search_test

import (
	"context"
	"math"
	"testing"

	"github.com/mle/mle/model"
	"github.com/mle/mle/objective"
	"github.com/mle/mle/search"
)

// root returns the zero of a monotone function between two places.
func root(f func(float64) float64, a, b float64) float64 {
	for range 200 {
		if m := (a + b) / 2; f(m) > 0 == (f(a) > 0) {
			a = m
		} else {
			b = m
		}
	}
	return a
}

func TestProfileEnds(t *testing.T) {
	const (
		z    = 1.959963984540054
		drop = z * z / 2
		n    = 8.0
	)
	inf := math.Inf(1)
	xs := []float64{3, 5, 6, 8, 9, 12, 14, 23} // mean 10, sum of squares 284
	t7 := math.Sqrt(284 / n * math.Expm1(z*z/n))
	scale := func(r float64) float64 { return n*(math.Log(r)+1/r-1) - drop }
	low, high := root(scale, 0.01, 1), root(scale, 1, 100)
	reached := func(v float64) search.End { return search.End{Value: v} }
	of := func(f func(x []float64) float64) search.Quantity { return search.Quantity{Func: f} }
	const normal = "param m\nparam s > 0\nloglik = -log(s) - ((x - m)/s)^2/2"
	share := func(p float64) float64 { return 2*math.Log(0.25/p) + 6*math.Log(0.75/(1-p)) - drop }
	for name, tc := range map[string]struct {
		source string
		q      search.Quantity
		want   [2]search.End
	}{
		"mean":            {normal, search.Quantity{}, [2]search.End{reached(10 - t7), reached(10 + t7)}},
		"cube of it":      {normal, of(func(x []float64) float64 { return math.Pow(x[0], 3) }), [2]search.End{reached(math.Pow(10-t7, 3)), reached(math.Pow(10+t7, 3))}},
		"scale":           {"param s > 0\nloglik = -log(s) - x/s", search.Quantity{}, [2]search.End{reached(10 * low), reached(10 * high)}},
		"rate of it":      {"param s > 0\nloglik = -log(s) - x/s", of(func(x []float64) float64 { return 1 / x[0] }), [2]search.End{reached(0.1 / high), reached(0.1 / low)}},
		"from a bound":    {"param p in [0, 1]\nloglik = if(x < 0, log(p), log(1 - p))", search.Quantity{}, [2]search.End{{Value: 0, Kind: search.OnBound}, reached(-math.Expm1(-drop / n))}},
		"odds from it":    {"param p in [0, 1]\nloglik = if(x < 0, log(p), log(1 - p))", of(func(x []float64) float64 { return x[0] / (1 - x[0]) }), [2]search.End{{Value: 0, Kind: search.OnBound}, reached(math.Expm1(drop / n))}},
		"up to a bound":   {"param m <= 11\nparam s > 0\nloglik = -log(s) - ((x - m)/s)^2/2", search.Quantity{}, [2]search.End{reached(10 - t7), {Value: 11, Kind: search.OnBound}}},
		"to a constraint": {normal + "\nconstraint 2*m <= 22", search.Quantity{}, [2]search.End{reached(10 - t7), {Value: 11, Kind: search.OnBound}}},
		"on an equality":  {"param p, q in [0, 1]\nloglik = if(x < 6, log(p), log(q))\nconstraint p + q == 1", search.Quantity{}, [2]search.End{reached(root(share, 1e-9, 0.25)), reached(root(share, 0.25, 0.999))}},
		"at an edge":      {"param top > 0\nloglik = if(x <= top, -log(top), -inf)", search.Quantity{}, [2]search.End{{Value: 23, Kind: search.OnBound}, reached(23 * math.Exp(drop/n))}},
		"beside an edge":  {"param s > 0\nparam m\nloglik = if(x >= m, -log(s) - (x - m)/s, -inf)", search.Quantity{}, [2]search.End{reached(7 * low), reached(7 * high)}},
		"at a kink": {"param m\nparam s > 0\nloglik = -log(s) - abs(x - m)/s", search.Quantity{},
			[2]search.End{reached(5 - (36*math.Exp(drop/n)-44)/6), reached(12 + (36*math.Exp(drop/n)-42)/4)}},
		"never":       {"param k > 0\nloglik = -(1/k - 0.1)^2*10 + 0*x", search.Quantity{}, [2]search.End{reached(1 / (0.1 + math.Sqrt(drop/80))), {Value: inf, Kind: search.Unreached}}},
		"never, real": {"param k\nloglik = -(exp(-k) - 0.1)^2*10 + 0*x", search.Quantity{}, [2]search.End{reached(-math.Log(0.1 + math.Sqrt(drop/80))), {Value: inf, Kind: search.Unreached}}},
		"to a limit": {"param k > 0\nloglik = -(1/k - 0.1)^2*10 + 0*x", of(func(x []float64) float64 { return 5 + 1/x[0] }),
			[2]search.End{{Value: 5, Kind: search.Unreached}, reached(5.1 + math.Sqrt(drop/80))}},
	} {
		formula, err := model.Parse(tc.source)
		if err != nil {
			t.Fatal(name, err)
		}
		for way, m := range map[string]model.Model{"exact": formula, "numeric": formula.Opaque()} {
			t.Run(name+"/"+way, func(t *testing.T) {
				ctx := context.Background()
				bound := must(m.Bind(model.Values(xs)))
				nll := must(objective.New(ctx, bound, 1))
				top := must(search.Minimize(ctx, nll, bound.Space, &search.Settings{Samples: [][]float64{xs}}))
				profile := must(search.NewProfile(ctx, nll, bound.Space, nil, top.X, top.Rough))
				defer profile.Close()
				for side, want := range tc.want {
					path := profile.Path(tc.q, side == 1)
					got := must(path.End(z))
					near := got.Value == want.Value || math.Abs(got.Value-want.Value) < 3e-4*math.Abs(want.Value)+1e-9
					if got.Kind != want.Kind || !near || path.Higher() != nil {
						t.Errorf("end %d is %v, want %v (higher point %v)", side, got, want, path.Higher())
					}
				}
			})
		}
	}
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}
