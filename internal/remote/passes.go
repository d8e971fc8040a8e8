package remote

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/mle/mle/internal/calculus"
	"github.com/mle/mle/internal/expr"
	"github.com/mle/mle/internal/numeric"
	"github.com/mle/mle/internal/sqltext"
	"github.com/mle/mle/objective"
	"gonum.org/v1/gonum/mat"
)

// A scan has the log-likelihood of all rows at a point, with its derivatives.
type scan struct {
	theta []float64
	// f is the negative of that, or +Inf, and noise its rounding error.
	f, noise float64
	sums     *expr.Sums
	// height is f with the terms that are for no row.
	height float64
}

// leastCurvature is the share of its terms below which a scan's rounding spoils a curvature's third digit.
func (m *Model) leastCurvature() float64 { return 1e3 * calculus.Roundoff * math.Sqrt(float64(m.Rows)) }

// scanAt sums all rows at theta. Guess is near the result, which spares the sums many digits.
func (m *Model) scanAt(ctx context.Context, theta []float64, guess float64) (*scan, error) {
	offset := -guess / m.Weight
	sums, err := m.withCare(func(form *expr.Pushed) (*expr.Sums, error) {
		r, row, _ := m.row()
		return m.run(ctx, "summing the likelihood", r, form, form.Hessian(r.Builder, row.Columns, row.Weight, theta, offset), row.Weight)
	})
	s := &scan{theta: slices.Clone(theta), f: math.Inf(1)}
	switch {
	case outOfRange(err): // even with care, so it has overflowed
	case err != nil:
		return nil, err
	case numeric.Finite(sums.Value):
		s.f, s.sums = guess-sums.Value, sums
		s.noise = calculus.Roundoff * (4*math.Abs(guess) + math.Sqrt(float64(m.Rows))*math.Abs(sums.Value))
	}
	return s, nil
}

// withImpossibleRows returns the model on a sample that has some of the rows which are impossible at theta.
func (m *Model) withImpossibleRows(ctx context.Context, theta []float64) (*Model, error) {
	const most = 1000
	r, row, _ := m.row()
	term := m.forms[1].Hessian(r.Builder, row.Columns, row.Weight, theta, 0).Summands[0]
	impossible := r.Of(r.Constants("$0 > 0 AND NOT abs($1) < INF"), row.Weight, term)
	var rows []string
	statement := r.Write(sqltext.Select{Outputs: []sqltext.Value{r.wholeRow()}, Where: []sqltext.Value{impossible}, Limit: most})
	err := m.Table.each(ctx, "finding the rows outside the support", statement, func(r record) { rows = append(rows, r.text(0)) })
	if err != nil && !outOfRange(err) {
		return nil, err
	}
	m.Table.mu.Lock()
	err = m.Table.addWitnesses(rows)
	m.Table.mu.Unlock()
	if err != nil {
		return nil, err
	}
	return m.rebound(ctx)
}

// withCare takes sums in the quick form or, once that has failed for the model, in the careful one.
func (m *Model) withCare(take func(*expr.Pushed) (*expr.Sums, error)) (*expr.Sums, error) {
	if !m.history.careful.Load() {
		sums, err := take(m.forms[0])
		if !outOfRange(err) && (err != nil || sums.Finite() || !numeric.Finite(sums.Value)) {
			return sums, err
		}
		m.history.careful.Store(true)
	}
	return take(m.forms[1])
}

// run has the database take a pass's sums, over the rows whose weight is not 0.
func (m *Model) run(ctx context.Context, purpose string, r relation, form *expr.Pushed, pass *expr.Pass, weight sqltext.Value) (*expr.Sums, error) {
	if err := pass.Err(); err != nil {
		return nil, &Refusal{err}
	}
	if n := len(pass.Summands); n > mostSums {
		return nil, &Refusal{fmt.Errorf("its derivatives take %d sums, past the limit of %d", n, mostSums)}
	}
	s := sqltext.Select{Outputs: m.sumsOf(r, pass.Summands, weight)}
	s.Outputs = append(s.Outputs, pass.Keys...)
	for _, set := range pass.Sets {
		var keys []sqltext.Value
		for _, key := range set {
			keys = append(keys, pass.Keys[key])
		}
		s.Groups = append(s.Groups, keys)
	}
	sums, numbers := form.NewSums(), make([]float64, len(s.Outputs))
	err := m.Table.sum(ctx, purpose, r, s, func(row record) bool {
		var present []int // a key is NULL outside its sets
		for i := range numbers {
			numbers[i] = row.number(i)
			if key := i - len(pass.Summands); key >= 0 && row[i] != nil {
				present = append(present, key)
			}
		}
		set := slices.IndexFunc(pass.Sets, func(set []int) bool { return slices.Equal(set, present) })
		sums.Add(pass, set, numbers[len(pass.Summands):], numbers)
		return set == 0
	})
	return sums, err
}

func (m *Model) sumsOf(r relation, summands []sqltext.Value, weight sqltext.Value) (sums []sqltext.Value) {
	for _, v := range summands {
		if m.Skipped > 0 { // such a row may hold anything
			v = r.Of("CASE WHEN $0 > 0 THEN $1 ELSE 0 END", weight, v)
		}
		sums = append(sums, r.Of("sum($0)", v))
	}
	return sums
}

// ScoreVariation is [objective.ScoreVariation] on all rows, in one scan.
func (m *Model) ScoreVariation(ctx context.Context, theta []float64, basis *mat.Dense) (*objective.Variation, error) {
	sums, err := m.withCare(func(form *expr.Pushed) (*expr.Sums, error) {
		r, row, _ := m.row()
		if row.Cluster != "" {
			return m.clusterProducts(ctx, r, form, row.Cluster, m.sumsOf(r, form.Scores(r.Builder, row.Columns, row.Weight, theta), row.Weight))
		}
		weight := row.Weight
		if m.Sample.Rows.Sampling {
			weight = r.Of("$0 * $0", weight)
		}
		return m.run(ctx, sandwichScan, r, form, form.ScoreProducts(r.Builder, row.Columns, weight, theta), row.Weight)
	})
	if outOfRange(err) || err == nil && !sums.Finite() {
		return nil, errors.New("the squares of the scores are not finite")
	} else if err != nil {
		return nil, err
	}
	var jet objective.Jet
	sums.Along(&jet, basis)
	// Along the root of a covariance, right and independent rows give the identity times their mean weight.
	v := &objective.Variation{Products: jet.Hess, Unclustered: float64(len(jet.Grad)), Units: cmp.Or(float64(m.Clusters), m.Observations())}
	v.Unclustered *= m.Weight / m.Observations()
	return v, nil
}

const sandwichScan = "summing the scores"

// Observations returns their number.
func (m *Model) Observations() float64 {
	if m.Sample.Rows.Sampling {
		return float64(m.Rows)
	}
	return m.Weight
}

// clusterProducts sums the products of each cluster's scores.
func (m *Model) clusterProducts(ctx context.Context, r relation, form *expr.Pushed, cluster string, scores []sqltext.Value) (*expr.Sums, error) {
	var pairs [][2]int
	for j := range scores {
		for i := range j + 1 {
			pairs = append(pairs, [2]int{i, j})
		}
	}
	if len(pairs) > mostSums {
		return nil, &Refusal{fmt.Errorf("its clusters' scores take %d sums, past the limit of %d", len(pairs), mostSums)}
	}
	statement := r.byCluster(cluster, scores, func(b *sqltext.Builder) (products []sqltext.Value) {
		for _, pair := range pairs {
			products = append(products, b.Of("sum($0 * $1)", b.Output(pair[0]), b.Output(pair[1])))
		}
		return products
	})
	sums := form.NewSums()
	return sums, m.Table.tallied(ctx, sandwichScan, statement, func(row record) bool {
		for n, pair := range pairs {
			sums.AddProduct(pair[0], pair[1], row.number(n))
		}
		return true
	})
}
