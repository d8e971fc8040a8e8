package infer

import (
	"cmp"
	"math"
	"slices"

	"github.com/mle/mle/inference"
	"github.com/mle/mle/internal/bind"
	"github.com/mle/mle/internal/problem"
	"github.com/mle/mle/model"
	"gonum.org/v1/gonum/integrate/quad"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat/distuv"
)

const (
	// leastExpected is the customary size below which cells are pooled.
	leastExpected = 5
	// mostCells keeps the test of widely spread counts from losing its power.
	mostCells = 50

	differentRows = "the rows have different distributions, so they share no cells"
	tooFewCells   = "too few cells are left once each expects 5 observations"
)

func pearson(cells []inference.Cell) (sum float64) {
	for _, c := range cells {
		if c.Observed != c.Expected {
			sum += (c.Observed - c.Expected) * (c.Observed - c.Expected) / c.Expected
		}
	}
	return sum
}

// countEdges returns the rising counts at which cells end, but for the last.
func countEdges(d *model.Distribution, n float64) (edges []float64) {
	for least := leastExpected / n; ; least *= 2 {
		edges = edges[:0]
		for below := 0.0; below+2*least <= 1 && len(edges) < mostCells; {
			edge := d.Quantile(below + least)
			if next := d.CDF(edge); next > below && d.Survival(edge) >= least {
				edges, below = append(edges, edge), next
			} else {
				break
			}
		}
		if len(edges) < mostCells {
			return edges
		}
	}
}

// chances returns the probability of each cell that the edges part.
func chances(d *model.Distribution, edges []float64) []float64 {
	all, below, above := make([]float64, len(edges)+1), 0.0, 1.0
	for i, edge := range edges {
		lower, upper := d.CDF(edge), d.Survival(edge)
		all[i] = lower - below
		if lower > 0.5 { // the nearer tail has the digits
			all[i] = above - upper
		}
		below, above = lower, upper
	}
	all[len(edges)] = above
	return all
}

// tally returns the cells that the edges part, for n observations.
// No observation may straddle an edge.
func tally(d *model.Distribution, edges []float64, o problem.Response, n float64) []inference.Cell {
	ends := slices.Concat([]float64{math.Inf(-1)}, edges, []float64{math.Inf(1)})
	var cells []inference.Cell
	for i, p := range chances(d, edges) {
		cells = append(cells, inference.Cell{Low: ends[i], High: ends[i+1], Expected: n * p})
	}
	for row, x := range o.Seen() {
		i, _ := slices.BinarySearch(edges, x.High)
		cells[i].Observed += o.Weight(row)
	}
	return cells
}

// binEdges returns the rising finite ends of the bins, if no two of them overlap.
// A count that was seen exactly is a bin of its own.
func binEdges(o problem.Response) (edges []float64, ok bool) {
	seen := o.Seen()
	for i, x := range seen {
		switch {
		case x.Exact() && !o.Discrete():
			return nil, false
		case x.Exact():
			seen[i].Low--
		case o.Discrete():
			seen[i].Low, seen[i].High = math.Floor(x.Low), math.Floor(x.High)
		}
	}
	slices.SortFunc(seen, func(a, b model.Observation) int {
		return cmp.Or(cmp.Compare(a.Low, b.Low), cmp.Compare(a.High, b.High))
	})
	for _, x := range slices.Compact(seen) {
		if len(edges) > 0 {
			// Ends such as 0.1 + 0.05 and 0.2 − 0.05 meet only to rounding.
			switch last := edges[len(edges)-1]; {
			case math.Abs(x.Low-last) <= 1e-14*math.Abs(last) && last < x.High:
				x.Low = last
			case x.Low < last:
				return nil, false
			}
		}
		edges = append(edges, x.Low, x.High)
	}
	return slices.DeleteFunc(slices.Compact(edges), func(x float64) bool { return math.IsInf(x, 0) }), true
}

// testBins returns Pearson's test of rows that fall into one set of bins. A stretch
// that no row names is a bin that stayed empty.
func (t *Top) testBins(o problem.Response) (inference.Test, []inference.Cell, error) {
	if !o.Shared() {
		return NoTest(differentRows), nil, nil
	}
	if slices.ContainsFunc(t.problem.Data.Random, func(f bind.RandomFactor) bool { return len(f.By) > 0 }) {
		return NoTest("the rows of a group share random effects, and so are not independent"), nil, nil
	}
	fine, ok := binEdges(o)
	if !ok {
		return NoTest("the censored rows do not fall into one set of bins"), nil, nil
	}
	d, err := o.At(t.found.X, nil)
	if err != nil {
		return inference.Test{}, nil, err
	}
	var edges []float64
	below := 0.0
	for _, edge := range fine {
		if p := d.CDF(edge); min(p-below, d.Survival(edge))*o.N() >= leastExpected {
			edges, below = append(edges, edge), p
		}
	}
	cells := tally(d, edges, o, o.N())
	test := inference.Test{Statistic: pearson(cells), P: math.NaN(), DF: max(0, len(edges)-t.found.Free)}
	switch {
	case test.DF == 0:
		test.Reason = tooFewCells
	case t.problem.CountsOnce:
		test.Reason = "terms counted once share in the estimates, so the degrees of freedom are not known"
	case t.problem.Penalized:
		test.Reason = t.NoRatio()
	case t.isRough() || t.geometryAt(t.found, nil).nuisance != "":
		test.Reason = "an estimate is on a bound, a kink or an edge of the support"
	}
	if test.Reason != "" {
		return test, cells, nil
	}
	lost, ok := t.lostShares(o, fine, edges)
	if !ok {
		test.Reason = "the bins' information could not be computed"
		return test, cells, nil
	}
	test.P, test.Reference = pooledTail(test.DF, lost, test.Statistic)
	return test, cells, nil
}

// lostShares returns, for each principal direction of the parameters, the share of
// the fine bins' information that the pooled cells lack.
func (t *Top) lostShares(o problem.Response, fine, pooled []float64) (lost []float64, ok bool) {
	if t.found.Root == nil {
		return nil, true
	}
	_, k := t.found.Root.Dims()
	// The information is 4·Σ ∇√p·∇√pᵀ; its factor cancels below.
	information := func(edges []float64) *mat.Dense {
		slopes := mat.NewDense(len(edges)+1, k, nil)
		for j := range k {
			for _, side := range []float64{1, -1} {
				theta := mat.NewVecDense(len(t.found.X), slices.Clone(t.found.X))
				theta.AddScaledVec(theta, side*deltaStep, t.found.Root.ColView(j))
				d, err := o.At(theta.RawVector().Data, nil)
				if err != nil {
					ok = false
					continue
				}
				for i, p := range chances(d, edges) {
					slopes.Set(i, j, slopes.At(i, j)+side*math.Sqrt(max(0, p)))
				}
			}
		}
		var square mat.Dense
		square.Mul(slopes.T(), slopes)
		return &square
	}
	ok = true
	var kept mat.Dense
	var eigen mat.Eigen
	if kept.Solve(information(fine), information(pooled)) != nil || !ok || math.IsNaN(mat.Sum(&kept)) || !eigen.Factorize(&kept, mat.EigenNone) {
		return nil, false
	}
	for _, share := range eigen.Values(nil) {
		lost = append(lost, min(1, max(0, 1-real(share))))
	}
	return lost, true
}

// pooledTail returns the probability that χ²(df) + Σ lost[i]·χ²(1) is x or more.
// The sum is taken as the gamma with its mean and variance, which is exact for one
// parameter.
func pooledTail(df int, lost []float64, x float64) (float64, inference.Reference) {
	var mean, variance float64
	for _, share := range lost {
		mean, variance = mean+share, variance+2*share*share
	}
	if mean < 1e-6 {
		return chiSquareTail(df, x), inference.ChiSquare
	}
	extra := distuv.Gamma{Alpha: mean * mean / variance, Beta: mean / variance}
	if x <= 0 {
		return 1, inference.ChernoffLehmann
	}
	// Past this the extra term has no mass left that could matter.
	end := min(x, 1500/extra.Beta)
	// In r = end·sin²(u) the integrand is smooth at both ends.
	within := quad.Fixed(func(u float64) float64 {
		r := end * math.Sin(u) * math.Sin(u)
		return extra.Prob(r) * chiSquareTail(df, x-r) * end * math.Sin(2*u)
	}, 0, math.Pi/2, 400, nil, 0)
	return min(1, within+extra.Survival(x)), inference.ChernoffLehmann
}
