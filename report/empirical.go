package report

import (
	"cmp"
	"math"
	"slices"
	"sort"

	"github.com/mle/mle/internal/numeric"
	"github.com/mle/mle/model"
)

// An empirical is an estimate of a distribution function that assumes no family.
type empirical struct {
	name string
	// x rises, and p is the chance of a value at or below it.
	x, p []float64
	// steps says that it is level between the x. Otherwise it is unknown there.
	steps bool
	// last is how far the data say anything.
	last float64
}

func newEmpirical(seen []model.Observation, weight func(int) float64) *empirical {
	if slices.ContainsFunc(seen, func(o model.Observation) bool {
		return !o.Exact() && numeric.Finite(o.High) || numeric.Finite(o.Exit) && o.Exit != seen[0].Exit
	}) {
		return turnbull(seen, weight)
	}
	return kaplanMeier(seen, weight)
}

// at returns the estimate at x.
func (e *empirical) at(x float64) float64 {
	i := sort.Search(len(e.x), func(i int) bool { return e.x[i] > x })
	switch {
	case i == 0:
		return 0
	case e.steps || i == len(e.x):
		return e.p[i-1]
	}
	return e.p[i-1] + (e.p[i]-e.p[i-1])*(x-e.x[i-1])/(e.x[i]-e.x[i-1])
}

// below returns the estimate just short of x.
func (e *empirical) below(x float64) float64 { return e.at(math.Nextafter(x, math.Inf(-1))) }

// plotted returns the probability at which value i is drawn: the middle of any step.
func (e *empirical) plotted(i int) float64 {
	if e.steps {
		return (e.p[i] + e.below(e.x[i])) / 2
	}
	return e.p[i]
}

// quantile returns the first x with the given share of all that the estimate rises.
func (e *empirical) quantile(share float64) float64 {
	return e.x[sort.SearchFloat64s(e.p, share*e.p[len(e.p)-1])]
}

// kaplanMeier returns the product-limit estimate, with delayed entry. Without
// censoring or entry, that is the empirical distribution function.
func kaplanMeier(seen []model.Observation, weight func(int) float64) *empirical {
	type change struct{ x, died, risk float64 }
	e, changes := &empirical{name: "data", steps: true}, make([]change, 0, len(seen))
	for i, o := range seen {
		c := change{o.Low, weight(i), weight(i)}
		if !o.Exact() {
			c.died, e.name = 0, "Kaplan-Meier"
		}
		if o.Entry != seen[0].Entry {
			e.name = "Kaplan-Meier"
		}
		if numeric.Finite(c.x) {
			changes = append(changes, c)
			if numeric.Finite(o.Entry) {
				changes = append(changes, change{min(o.Entry, math.Nextafter(o.Low, math.Inf(-1))), 0, -c.risk})
			}
		}
	}
	// From the top down, the small risk sets of the tail keep their digits.
	slices.SortFunc(changes, func(a, b change) int { return cmp.Compare(b.x, a.x) })
	var risk, died float64
	for i, c := range changes {
		risk, died, e.last = risk+c.risk, died+c.died, changes[0].x
		if died > 0 && (i+1 == len(changes) || changes[i+1].x != c.x) {
			e.x, e.p, died = append(e.x, c.x), append(e.p, min(1, died/risk)), 0
		}
	}
	slices.Reverse(e.x)
	slices.Reverse(e.p)
	alive := 1.0
	for i, hazard := range e.p {
		alive *= 1 - hazard
		e.p[i] = 1 - alive
	}
	return e
}

// Turnbull's estimate widens intervals to about mostEnds ends, to stay quick.
const mostEnds, mostSweeps = 400, 3000

// turnbull returns the self-consistent estimate for censored and truncated values
// (Turnbull, 1976).
func turnbull(seen []model.Observation, weight func(int) float64) *empirical {
	var ends []float64
	above := func(o model.Observation) float64 { return min(o.Low, math.Nextafter(o.High, math.Inf(-1))) }
	for _, o := range seen {
		ends = append(ends, o.High)
		if numeric.Finite(o.High) || numeric.Finite(o.Low) {
			ends = append(ends, o.Entry, o.Exit, above(o))
		}
	}
	ends = slices.DeleteFunc(ends, func(x float64) bool { return !numeric.Finite(x) })
	slices.Sort(ends)
	ends = thin(slices.Compact(ends), mostEnds)
	// Cell i is the values above ends[i-1] and up to ends[i]. A run is some cells.
	type run struct{ from, to int }
	cells := func(low, high float64) run {
		return run{sort.Search(len(ends), func(i int) bool { return ends[i] > low }), sort.SearchFloat64s(ends, high) + 1}
	}
	n := len(ends) + 1
	var values, windows []run
	var valueWeights, windowWeights []float64
	tally := func(places map[run]int, runs *[]run, weights *[]float64, r run, w float64) {
		if _, ok := places[r]; !ok {
			places[r], *runs, *weights = len(*runs), append(*runs, r), append(*weights, 0)
		}
		(*weights)[places[r]] += w
	}
	valuePlaces, windowPlaces := map[run]int{}, map[run]int{}
	for i, o := range seen {
		tally(valuePlaces, &values, &valueWeights, cells(max(above(o), min(o.Entry, math.Nextafter(o.High, math.Inf(-1)))), min(o.High, o.Exit)), weight(i))
		tally(windowPlaces, &windows, &windowWeights, cells(min(o.Entry, math.Nextafter(o.High, math.Inf(-1))), o.Exit), weight(i))
	}
	mass, below := slices.Repeat([]float64{1 / float64(n)}, n), make([]float64, n+1)
	// pull returns, for each cell, the sum of weight over probability of the runs that hold it.
	pull := func(runs []run, weights []float64) []float64 {
		sums := make([]float64, n+1)
		for i, r := range runs {
			if p := below[r.to] - below[r.from]; p > 0 {
				sums[r.from] += weights[i] / p
				sums[r.to] -= weights[i] / p
			}
		}
		for i := range n {
			sums[i+1] += sums[i]
		}
		return sums
	}
	for sweep, moved := 0, 1.0; ; sweep++ {
		for i, m := range mass {
			below[i+1] = below[i] + m
		}
		if sweep == mostSweeps || moved < 1e-9 {
			break
		}
		up, down := pull(values, valueWeights), pull(windows, windowWeights)
		moved = 0
		for i, m := range mass {
			mass[i] = 0
			if up[i] > 0 && down[i] > 0 {
				mass[i] = m * up[i] / down[i]
			}
			moved += math.Abs(mass[i] - m)
		}
	}
	e := &empirical{name: "Turnbull", x: ends}
	for i, x := range ends {
		e.p, e.last = append(e.p, below[i+1]/below[n]), x
	}
	return e
}

// thin returns at most n of the values, evenly, with the first and the last.
func thin[T any](all []T, n int) []T {
	if len(all) <= n {
		return all
	}
	some := make([]T, n)
	for i := range some {
		some[i] = all[i*(len(all)-1)/(n-1)]
	}
	return some
}

// ranks returns a few hundred places among n at most, with all those near either end.
func ranks(n int) (places []int) {
	for i := 0; i < n; i += 1 + min(min(i, n-1-i)/20, n/300) {
		places = append(places, i)
	}
	return places
}

// binned reports whether no value is exact and no two different intervals overlap.
func binned(seen []model.Observation, ends []float64) bool {
	return !slices.ContainsFunc(seen, func(o model.Observation) bool {
		from := sort.Search(len(ends), func(i int) bool { return ends[i] > o.Low })
		return o.Exact() || from != sort.SearchFloat64s(ends, o.High)
	})
}
