package span_test

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/mle/mle/internal/bind"
	"github.com/mle/mle/internal/span"
	"github.com/mle/mle/model"
	"github.com/mle/mle/objective"
)

// longSeries returns one series of several pieces, between two short ones.
func longSeries() *model.Data {
	const n = 13_000
	rng := rand.New(rand.NewPCG(3, 4))
	y, id, shock := make([]float64, n), make([]float64, n), make([]float64, n)
	for i := range y {
		y[i], id[i] = rng.NormFloat64()+float64(i/20%3), truth(i >= 4000)+truth(i >= n-300)
	}
	shock[8192-600] = 1e80
	return model.Table(model.Numbers("y", y), model.Numbers("id", id), model.Numbers("shock", shock))
}

func TestALongSeriesInPiecesIsTheWholeSeries(t *testing.T) {
	const (
		garch = "param mu, omega, alpha, beta\nh = previous(omega + alpha*(y - mu)^2 + beta*h, 1)\ny ~ normal(mu, sqrt(h))"
		two   = "param p, q\nparam m[2]\nrandom s ~ markov([[1 - p, p], [q, 1 - q]], [1, 1])\ny ~ normal(m[s], 1)"
		level = "param a, s\nz = previous(a*z + shock + y, 0)\ny ~ normal(log(1 + z^2)/50, s)"
		wells = "param a, b\nz = previous(tanh(a*z + b*y), y - 1)\ny ~ normal(z, 1)"
	)
	data := longSeries()
	for _, tc := range []struct {
		name, source string
		theta        []float64
		cut          bool
	}{
		{"a variance", garch, []float64{1, 0.1, 0.1, 0.85}, true},
		{"a variance with no memory", garch, []float64{1, 1, 0.1, 0}, true},
		{"a variance with a long memory", garch, []float64{1, 0.01, 0.001, 0.999}, false},
		{"a recursion that feeds another", "param a, b, c\ne = y - previous(a*y + b*e, 0)\nh = previous(0.1 + c*e^2 + 0.8*h, 1)\nloglik = -log(h)/2 - e^2/(2*h)",
			[]float64{0.7, -0.5, 0.1}, true},
		{"a shock that outlasts the lead", level, []float64{0.85, 1}, false},
		{"a recursion that bends", wells, []float64{0.7, 0.3}, true},
		{"one with two resting places", wells, []float64{3, 0.01}, false},
		{"two states", two, []float64{0.1, 0.05, 0, 2}, true},
		{"a state that is never left", two, []float64{1e-4, 0, 0.95, 1}, false},
		{"three states", "param T[3] in transitions\nparam m[3], sd\nrandom s ~ markov(T)\ny ~ normal(m[s], sd)",
			[]float64{0.9, 0.1, 0, 0.05, 0.85, 0.1, 0.1, 0.02, 0.88, 0, 1, 2, 1}, true},
		{"four states", "param a, b\nrandom s ~ markov([[1, a, 0, 0], [0, 1, a, 0], [0, 0, 1, a], [a, a, 0, 1]])\ny ~ normal(b*(s - 1), 1)", []float64{0.2, 0.7}, true},
	} {
		t.Run(tc.name, func(t *testing.T) {
			f := must(model.Parse("series by id\n" + tc.source))
			together, k := bind.TermsOf(must(f.Bind(data))).Rows.(bind.Together), len(tc.theta)
			workers, rows := together.Engine.Workers(together.Units, 1), together.Units.Len
			whole := make(span.Sums, span.SumsLen(k, objective.Hessian))
			workers[0].Set(tc.theta, nil, k)
			must(0, workers[0].Sum(whole, 0, rows, objective.Hessian))
			grad, hess := whole.Derivatives(k)
			want := new(objective.Jet)
			want.Reset(k, objective.Hessian)
			want.F = -whole[0]
			for i := range k {
				want.Grad[i] = -grad[i]
				for j := i; j < k; j++ {
					want.Hess.SetSym(i, j, -hess[i*k+j])
				}
			}
			if math.IsInf(want.F, 0) {
				t.Fatal("the point is impossible")
			}
			got := eval(newObjective(t, f, data, 1), tc.theta, nil, objective.Hessian)
			checkSameJet(t, "in pieces", got, want, 1e-11)
			nll := newObjective(t, f, data, 3)
			checkSameJet(t, "on 3 threads", eval(nll, tc.theta, nil, objective.Hessian), got, 0)
			checkClose(t, "the value alone", []float64{eval(nll, tc.theta, nil, objective.Value).F}, []float64{got.F}, 0)

			cut := true
			for _, piece := range [][2]int{{0, 8192}, {8192, rows}} {
				cut = cut && workers[0].Terms(make([]float64, piece[1]-piece[0]), piece[0], piece[1]) == nil
			}
			if cut = cut && span.Seamless(workers); cut != tc.cut {
				t.Errorf("the pieces stand: %v, want %v", cut, tc.cut)
			}
		})
	}
}
