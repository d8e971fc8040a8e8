package span_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/mle/mle/internal/bind"
	"github.com/mle/mle/internal/reftest"
	"github.com/mle/mle/internal/span"
	"github.com/mle/mle/model"
	"github.com/mle/mle/objective"
	"gonum.org/v1/gonum/diff/fd"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

// rows is more than a block, and ends within a group and within a series.
const rows = 301

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func forEach(t *testing.T, twins []twin, test func(t *testing.T, m twin, f *model.Formula)) {
	for _, m := range twins {
		t.Run(m.name, func(t *testing.T) {
			f, err := model.Parse(m.source)
			if err != nil {
				t.Fatal(err)
			}
			test(t, m, f)
		})
	}
}

func newObjective(t *testing.T, m model.Model, data *model.Data, threads int) objective.Objective {
	t.Helper()
	b, err := m.Bind(data)
	if err != nil {
		t.Fatal(err)
	}
	return must(objective.New(t.Context(), b, threads))
}

func eval(nll objective.Objective, theta []float64, basis *mat.Dense, order objective.Order) *objective.Jet {
	jet := new(objective.Jet)
	must(0, nll.Eval(jet, theta, basis, order))
	return jet
}

// checkClose compares values by their error relative to the largest that is wanted.
func checkClose(t *testing.T, what string, got, want []float64, tolerance float64) {
	t.Helper()
	for i := range want {
		if !(reftest.Error(got[i], want[i], floats.Norm(want, math.Inf(1))) <= tolerance) || math.IsNaN(got[i]) {
			t.Errorf("%s: entry %d is %v, want %v", what, i, got[i], want[i])
			return
		}
	}
}

func entries(m mat.Matrix) []float64 { return mat.DenseCopyOf(m).RawMatrix().Data }

func checkSameJet(t *testing.T, what string, got, want *objective.Jet, tolerance float64) {
	t.Helper()
	checkClose(t, what+", value", []float64{got.F}, []float64{want.F}, tolerance)
	checkClose(t, what+", gradient", got.Grad, want.Grad, tolerance)
	checkClose(t, what+", Hessian", entries(got.Hess), entries(want.Hess), tolerance)
}

func TestValuesAreThoseOfPlainLoops(t *testing.T) {
	forEach(t, twins, func(t *testing.T, m twin, f *model.Formula) {
		for _, d := range []*table{newTable(rows), newTable(20)} {
			want := []float64{-floats.Sum(m.terms(d, m.theta))}
			checkClose(t, "formula", []float64{eval(newObjective(t, f, d.data(), 1), m.theta, nil, objective.Value).F}, want, 1e-12)
			checkClose(t, "function", []float64{eval(newObjective(t, f.Opaque(), d.data(), 1), m.theta, nil, objective.Value).F}, want, 1e-12)
		}
	})
}

// jacobian returns the central differences of a function with so many values.
func jacobian(values int, f func(dst, theta []float64), theta []float64) *mat.Dense {
	j := mat.NewDense(values, len(theta), nil)
	fd.Jacobian(j, f, theta, &fd.JacobianSettings{Formula: fd.Central, Step: 1e-6})
	return j
}

func TestDerivativesAreThoseOfDifferences(t *testing.T) {
	d := newTable(rows)
	forEach(t, twins, func(t *testing.T, m twin, f *model.Formula) {
		nll, n := newObjective(t, f, d.data(), 1), len(m.theta)
		if nll.Exact() != objective.Hessian {
			t.Fatalf("the exact order is %d", nll.Exact())
		}
		jet := eval(nll, m.theta, nil, objective.Hessian)
		grad := jacobian(1, func(dst, p []float64) { dst[0] = -floats.Sum(m.terms(d, p)) }, m.theta)
		var got, want mat.Dense
		got.Mul(mat.NewDense(1, n, jet.Grad), m.directions())
		want.Mul(grad, m.directions())
		checkClose(t, "gradient", entries(&got), entries(&want), 1e-7)
		checkClose(t, "gradient alone", eval(nll, m.theta, nil, objective.Gradient).Grad, jet.Grad, 1e-12)
		hess := jacobian(n, func(dst, p []float64) { copy(dst, eval(nll, p, nil, objective.Gradient).Grad) }, m.theta)
		checkClose(t, "Hessian", entries(jet.Hess), entries(hess), 1e-7)

		rng, basis := rand.New(rand.NewPCG(1, 2)), mat.NewDense(n, 2, nil)
		basis.Apply(func(int, int, float64) float64 { return rng.NormFloat64() }, basis)
		var slopes, curvature mat.Dense
		slopes.Mul(mat.NewDense(1, n, jet.Grad), basis)
		curvature.Product(basis.T(), jet.Hess, basis)
		along := eval(nll, m.theta, basis, objective.Hessian)
		checkClose(t, "gradient along a basis", along.Grad, entries(&slopes), 1e-11)
		checkClose(t, "Hessian along a basis", entries(along.Hess), entries(&curvature), 1e-11)
	})
}

func TestThreadsChangeNoBit(t *testing.T) {
	d := newTable(9000) // three chunks
	data := d.data()
	forEach(t, twins, func(t *testing.T, m twin, f *model.Formula) {
		want := eval(newObjective(t, f, data, 1), m.theta, nil, objective.Hessian)
		checkClose(t, "value", []float64{want.F}, []float64{-floats.Sum(m.terms(d, m.theta))}, 1e-12)
		checkSameJet(t, "on 3 threads", eval(newObjective(t, f, data, 3), m.theta, nil, objective.Hessian), want, 0)
	})
}

func TestSelectedUnitsAddUp(t *testing.T) {
	data := newTable(rows).data()
	forEach(t, twins, func(t *testing.T, m twin, f *model.Formula) {
		whole := newObjective(t, f, data, 1).(objective.ByUnit)
		n := whole.Units()
		terms := make([]float64, n)
		must(0, whole.Terms(terms, m.theta))
		var all []int
		var factors, others []float64
		want := 0.0
		for unit := n - 1; unit >= 0; unit-- {
			factor := float64(1+unit%3) / 4
			all, factors, others = append(all, unit), append(factors, factor), append(others, 1-factor)
			want += factor * whole.Weight(unit) * terms[unit]
		}
		part := eval(whole.Select(all, factors, 1), m.theta, nil, objective.Hessian)
		checkClose(t, "value", []float64{part.F}, []float64{want}, 1e-12)
		rest := eval(whole.Select(all, others, 1), m.theta, nil, objective.Hessian)
		floats.Add(part.Grad, rest.Grad)
		part.Hess.AddSym(part.Hess, rest.Hess)
		part.F += rest.F
		checkSameJet(t, "two parts", part, eval(whole, m.theta, nil, objective.Hessian), 1e-11)
	})
}

func rowsWhere(d *table, keep func(row int) bool) (kept []int) {
	for row := range d.x {
		if keep(row) {
			kept = append(kept, row)
		}
	}
	return kept
}

func TestASelectedSeriesIsThatSeriesAlone(t *testing.T) {
	d := newTable(rows)
	forEach(t, []twin{recursions[1], chains[0]}, func(t *testing.T, m twin, f *model.Formula) {
		whole := newObjective(t, f, d.data(), 1).(objective.ByUnit)
		// Units are numbered as they first appear.
		alone := newObjective(t, f, d.data().Select(rowsWhere(d, func(row int) bool { return d.id[row] == d.id[0] })), 1)
		twice := whole.Select([]int{0, 0}, []float64{0.25, 0.75}, 1)
		checkSameJet(t, "one series", eval(twice, m.theta, nil, objective.Hessian), eval(alone, m.theta, nil, objective.Hessian), 1e-12)
	})
}

func TestAHeadIsTheFirstRowsOfEachSeries(t *testing.T) {
	d := newTable(rows)
	length := d.sumBy(d.id, one)
	first := d.data().Select(rowsWhere(d, func(row int) bool { return d.day[row] < length[row]/2 }))
	forEach(t, []twin{recursions[1], chains[0]}, func(t *testing.T, m twin, f *model.Formula) {
		head := newObjective(t, f, d.data(), 1).(objective.Grouped).Head(0.5)
		checkSameJet(t, "half", eval(head, m.theta, nil, objective.Hessian), eval(newObjective(t, f, first, 1), m.theta, nil, objective.Hessian), 1e-12)
	})
}

func TestScoresVaryAsByHand(t *testing.T) {
	d := newTable(rows)
	tested := slices.DeleteFunc(slices.Clone(twins), func(m twin) bool { return m.independent == nil })
	forEach(t, tested, func(t *testing.T, m twin, f *model.Formula) {
		n := len(m.theta)
		const stdErr = 0.01
		basis := m.directions()
		basis.Scale(stdErr, basis)
		scores, sets := jacobian(rows, func(dst, p []float64) { copy(dst, m.terms(d, p)) }, m.theta), mat.NewDense(rows, n, nil)
		scores.Mul(scores, basis)
		for row, set := range m.independent(d) {
			floats.Add(sets.RawRowView(int(set)), scores.RawRowView(row))
		}
		var want mat.Dense
		want.Mul(sets.T(), sets)
		for _, form := range []model.Model{f, f.Opaque()} {
			got := must(objective.ScoreVariation(t.Context(), must(form.Bind(d.data())), 1, m.theta, basis))
			checkClose(t, "products", entries(got.Products), entries(&want), 1e-6)
		}
	})
}

// paths returns the probability of each state on each of a series' rows, given the first seen
// of them. It adds up every path of states.
func (c chain) paths(rows []int, seen int) [][]float64 {
	k := len(c.step(rows[0]))
	given := make([][]float64, len(rows))
	for t := range given {
		given[t] = make([]float64, k)
	}
	states := make([]int, len(rows))
	for path := range int(math.Pow(float64(k), float64(len(rows)))) {
		p, before := 1.0, -1
		for t, row := range rows {
			states[t], path = path%k, path/k
			if t == 0 {
				p *= c.start(row)[states[t]]
			} else {
				p *= c.step(row)[states[t-1]][states[t]]
			}
			if t < seen {
				p *= math.Exp(c.emit(row, before, states[t]))
			}
			before = row
		}
		for t, state := range states {
			given[t][state] += p
		}
	}
	for _, p := range given {
		floats.Scale(1/floats.Sum(p), p)
	}
	return given
}

func TestStateProbabilitiesAreSumsOverAllPaths(t *testing.T) {
	d := newTable(14) // series of 1, 3, 5 and 5 rows
	for _, tc := range []struct {
		source string
		theta  []float64
		chain
	}{
		{switching, switchingTheta, switchingChain(d, switchingTheta)},
		{threeRates, threeRatesTheta, threeRatesChain(d, threeRatesTheta)},
	} {
		together := bind.TermsOf(must(must(model.Parse(severalSeries + tc.source)).Bind(d.data()))).Rows.(bind.Together)
		_, predicted, smoothed := together.Engine.(*span.Plan).Fill(together.Units, tc.theta)
		onRow := func(states [][]float64, row int) (p []float64) {
			for _, column := range states {
				p = append(p, together.Units.Unarranged(column)[row])
			}
			return p
		}
		for _, rows := range d.series(true) {
			for i, row := range rows {
				checkClose(t, "predicted", onRow(predicted, row), tc.paths(rows, i)[i], 1e-12)
				checkClose(t, "smoothed", onRow(smoothed, row), tc.paths(rows, len(rows))[i], 1e-12)
			}
		}
	}
}
