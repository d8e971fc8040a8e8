package objective

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/mle/mle/internal/calculus"
	"github.com/mle/mle/internal/numeric"
	"github.com/mle/mle/internal/vec"
	"github.com/mle/mle/model"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

// ErrNoRows is the error for asking a [model.Sample] for the scores of its rows.
var ErrNoRows = errors.New("the likelihood is one function of the whole sample, not a sum over rows")

const (
	// scoreStep, in standard errors, differences a row's term to about 7 digits.
	scoreStep = 1e-3
	// scoreRows rows' scores are held at a time. A span's last cluster usually fits.
	scoreRows = chunkStep + chunkStep/4
)

// A Variation says how the score varies between independent units: the clusters,
// or else the observations.
type Variation struct {
	// Products is Σ ssᵀ over the units, for the weighted score s of each.
	Products *mat.SymDense
	// Unclustered is what its trace would be if every row were a unit.
	Unclustered float64
	// Units counts them.
	Units float64
	// Calls is what it cost. Each is on one block of rows.
	Calls Calls
}

// ScoreVariation returns the variation of a model's score at theta, along the
// columns of basis. Those should be about a standard error long, since they set the
// steps where there are no exact derivatives. A penalty and terms counted once belong to no
// unit, and are left out. Threads is as for [New], and does not change the bits of the result.
func ScoreVariation(ctx context.Context, b *model.Bound, threads int, theta []float64, basis *mat.Dense) (*Variation, error) {
	nll, err := New(ctx, b, threads)
	if err != nil {
		return nil, err
	}
	if basis == nil {
		return nil, errors.New("objective: the scores need a basis")
	}
	if s, ok := nll.(*unitSum); ok {
		if _, err := s.directions(theta, basis); err != nil {
			return nil, err
		}
		return s.variation(theta, basis)
	}
	s, ok := nll.(*rowSum)
	if !ok {
		return nil, ErrNoRows
	}
	k, err := s.directions(theta, basis)
	if err != nil {
		return nil, err
	}
	threads = s.threads
	if len(s.turns) > 0 {
		threads = 1
	}
	p := newPass(ctx, s.rows.Len, chunkStep, chunkStep, threads)
	j := &variationJob{rowSum: s, theta: theta, basis: basis, workers: make([]scoreWorker, p.workers())}
	v := &Variation{Units: s.rows.N}
	if s.rows.Clusters != nil {
		j.order, v.Units = byCluster(s.rows)
	}
	j.steps = firstSteps(s.rows, theta, basis)
	sums := make([]float64, 1+k*k)
	if err := p.run(sums, j, false); err != nil {
		return nil, err
	}
	if !numeric.Finite(floats.Sum(sums)) {
		return nil, errors.New("the squares of the scores overflow")
	}
	v.Unclustered, v.Products = sums[0], mat.NewSymDense(k, sums[1:])
	v.Calls = s.Calls()
	return v, nil
}

// byCluster returns the rows in the order of their clusters, and counts those.
func byCluster(rows *model.Rows) (order []int, count float64) {
	next := make([]int, rows.ClusterCount+1)
	for _, c := range rows.Clusters {
		next[c+1]++
		if next[c+1] == 1 {
			count++
		}
	}
	for c := range rows.ClusterCount {
		next[c+1] += next[c]
	}
	order = make([]int, rows.Len)
	for row, c := range rows.Clusters {
		order[next[c]] = row
		next[c]++
	}
	return order, count
}

// A variationJob sums the products of scores. Its places count rows in order.
type variationJob struct {
	*rowSum
	theta   []float64
	basis   *mat.Dense
	steps   []float64 // along each column
	order   []int     // nil without clusters
	workers []scoreWorker
}

type scoreWorker struct {
	memory []float64
	gram   vec.Gram
}

// firstSteps returns the steps for differences.
func firstSteps(rows *model.Rows, theta []float64, basis *mat.Dense) []float64 {
	_, k := basis.Dims()
	step := scoreStep
	if rows.Sampling { // their size shrinks the basis, but adds no information
		step *= math.Sqrt(vec.Sum(rows.Weights) / rows.N)
	}
	steps := slices.Repeat([]float64{step}, k)
	for i, x := range theta {
		moves := basis.RawRowView(i)
		size := floats.Norm(moves, 2)
		for c, move := range moves {
			if move != 0 { // an error may be only a few ulps of its estimate
				steps[c] = max(steps[c], min(300*step, 1e-9*math.Abs(x)/size))
			}
		}
	}
	return steps
}

// continues reports whether the row at a place is in the cluster of the one before.
func (j *variationJob) continues(place int) bool {
	return 0 < place && place < len(j.order) && j.rows.Clusters[j.order[place]] == j.rows.Clusters[j.order[place-1]]
}

// sum implements job, for the units that begin from lo up to hi.
func (j *variationJob) sum(worker, lo, hi int, dst []float64) error {
	for lo < hi && j.continues(lo) {
		lo++
	}
	for lo < hi && j.continues(hi) {
		hi++
	}
	w, k := &j.workers[worker], len(j.steps)
	scores, open, centres := make([][]float64, k), make([]float64, k), make([]float64, k)
	for ; lo < hi; lo += scoreRows {
		if err := j.ctx.Err(); err != nil {
			return err
		}
		rows := j.block(lo, min(hi, lo+scoreRows))
		n := rows.Len
		w.memory = calculus.Zeros(w.memory, (k+1)*n)
		for c := range scores {
			scores[c] = w.memory[(c+1)*n:][:n]
		}
		if err := j.scores(scores, rows); err != nil {
			return err
		}
		counts := w.memory[:n]
		vec.Fill(counts, 1)
		if rows.Weights != nil && j.order == nil && !rows.Sampling {
			counts = rows.Weights
		}
		for c, s := range scores {
			if rows.Weights != nil && (j.order != nil || rows.Sampling) {
				vec.Mul(s, s, rows.Weights)
			}
			dst[0] += vec.Dot3(s, s, counts)
			if j.order != nil {
				scores[c], open[c] = joinClusters(s, rows.Clusters, open[c], j.continues(lo+n))
			}
		}
		w.gram.Add(dst[1:], nil, scores, centres, counts[:len(scores[0])], nil)
	}
	return nil
}

// block returns the rows at the places from lo up to hi.
func (j *variationJob) block(lo, hi int) *model.Rows {
	if j.order != nil {
		return j.rows.Select(j.order[lo:hi], nil)
	}
	places := make([]int, hi-lo)
	for i := range places {
		places[i] = lo + i
	}
	return j.rows.Select(places, nil)
}

// joinClusters overwrites values with their sums over runs of one cluster, the
// first of which begins at open. With more, the last run goes on, and is left open.
func joinClusters(values []float64, clusters []int32, open float64, more bool) ([]float64, float64) {
	sums, last := values[:0], len(values)-1
	for i, v := range values {
		open += v
		if i == last && !more || i < last && clusters[i] != clusters[i+1] {
			sums, open = append(sums, open), 0
		}
	}
	return sums, open
}

// scores stores in dst[c] each row's unweighted score along column c. On a closed
// bound a term may exist only as a limit, of which exact derivatives know nothing.
func (j *variationJob) scores(dst [][]float64, rows *model.Rows) error {
	if j.Exact() >= Gradient && !j.onBound(j.theta) {
		ok, err := j.byRow.scores(dst, rows, j.theta, j.basis)
		if ok {
			j.gradients.Add(1)
		}
		if err != nil || ok && !slices.ContainsFunc(dst, func(s []float64) bool { return !numeric.Finite(vec.Sum(s)) }) {
			return err
		}
	}
	// Only its terms are taken, so it needs no total, nor equal rows merged for one.
	block := &rowSum{likelihood: likelihood{env: j.env}, rows: rows, byRow: j.byRow.on(rows)}
	terms := func(dst, theta []float64) error {
		err := block.Terms(dst, theta)
		vec.Neg(dst, dst)
		return err
	}
	below := make([]float64, rows.Len)
	for c, s := range dst {
		if err := differenceTerms(s, below, j.theta, mat.Col(nil, c, j.basis), j.steps[c], terms, rows); err != nil {
			return err
		}
	}
	return nil
}

// differenceTerms stores in dst the slope of each row's term along a direction, by differences
// over the first step for which both sides are possible. below is scratch space.
func differenceTerms(dst, below, theta, direction []float64, first float64, terms func(dst, theta []float64) error, rows *model.Rows) error {
	x := make([]float64, len(theta))
	for step := first; ; step /= 16 {
		if err := terms(dst, floats.AddScaledTo(x, theta, step, direction)); err != nil {
			return err
		}
		if err := terms(below, floats.AddScaledTo(x, theta, -step, direction)); err != nil {
			return err
		}
		vec.Sub(dst, dst, below)
		vec.DivScalar(dst, dst, 2*step)
		row := slices.IndexFunc(dst, func(v float64) bool { return !numeric.Finite(v) })
		if row < 0 {
			return nil
		}
		if step < 1e-5*first {
			return fmt.Errorf("%s: the row has no score, for it is on the edge of what the estimates allow", rows.Where(row))
		}
	}
}
