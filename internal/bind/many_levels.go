package bind

import (
	"slices"
	"sync"

	"github.com/mle/mle/constraint"
	"github.com/mle/mle/internal/expr"
	"github.com/mle/mle/internal/frame"
	"github.com/mle/mle/internal/latent"
)

// Once a factor has more than manyLevels, the parameters of those with more than someLevels are
// maximised over at each step of a search, which then sees only the rest.
const manyLevels, someLevels = 100, 20

// ManyLevels are the factors of a model that can be treated so.
type ManyLevels struct {
	Factors []expr.Factor
	codes   []func(*frame.Rows) []float64 // of each
	plan    func() *latent.Plan
	options latent.Options
}

// with returns them for a bound model.
func (m *ManyLevels) with(hints []float64, opaque bool) *ManyLevels {
	if m == nil {
		return nil
	}
	return &ManyLevels{m.Factors, m.codes, m.plan, latent.Options{Hints: hints, Opaque: opaque}}
}

// findManyLevels returns them, or nil. They must be free of constraints, penalties and closed bounds.
func (b *builder) findManyLevels(terms []expr.Term) *ManyLevels {
	if b.size < manyLevels || b.penalties != nil || b.once.functions != nil || len(b.program.constraints) > len(b.constraints) {
		return nil
	}
	var in []expr.Expr
	notIn := slices.Clone(b.penaltyTerms)
	for _, t := range terms {
		in = append(in, t.Value)
	}
	for _, t := range b.once.terms {
		notIn = append(notIn, t.Value)
	}
	for _, c := range b.constraints {
		notIn = append(notIn, c.e)
	}
	factors := slices.DeleteFunc(b.g.Factors(in, notIn), func(f expr.Factor) bool {
		d := b.domains[f.First]
		lo, _ := d.Lower()
		hi, _ := d.Upper()
		return f.Count <= someLevels || d.Contains(lo) || d.Contains(hi) || !slices.ContainsFunc(b.blocks, func(k *block) bool { return b.isPlainBlockOf(k, f) })
	})
	if !slices.ContainsFunc(factors, func(f expr.Factor) bool { return f.Count > manyLevels }) {
		return nil
	}
	source, columns, params, domains := b.g.Snapshot(), len(b.columns), b.size, b.domains
	var codes []func(*frame.Rows) []float64
	for _, f := range factors {
		codes = append(codes, b.codesReader(f.Code))
	}
	return &ManyLevels{Factors: factors, codes: codes, plan: sync.OnceValue(func() *latent.Plan { return levelsPlan(source, terms, factors, columns, params, domains) })}
}

// codesReader returns a function that gives each row's code. An interaction's is in no column.
func (b *builder) codesReader(code expr.Expr) func(*frame.Rows) []float64 {
	if column, ok := b.g.ColumnIndex(code); ok {
		return func(rows *frame.Rows) []float64 { return rows.Columns[column] }
	}
	reader := expr.NewReader(b.g, code)
	return func(rows *frame.Rows) []float64 {
		codes := make([]float64, 0, rows.Len)
		reader.Read(rows.Columns, rows.Len, func(_ int, v [][]float64) { codes = append(codes, v[0]...) })
		return codes
	}
}

// isPlainBlockOf reports whether a block holds a factor, and ties none of its entries together.
func (b *builder) isPlainBlockOf(k *block, f expr.Factor) bool {
	first, _ := b.g.ParamIndex(k.entries[0])
	return k.shape == "" && first <= f.First && f.First < first+len(k.entries)
}

// levelsPlan makes each factor a variable. The columns are followed by its key, its value and its code.
func levelsPlan(source *expr.Graph, terms []expr.Term, factors []expr.Factor, columns, params int, domains []constraint.Domain) *latent.Plan {
	m := latent.Model{Params: params, Columns: columns + 3*len(factors), Terms: slices.Clone(terms)}
	factors = slices.Clone(factors)
	var es []*expr.Expr
	for i := range m.Terms {
		es = append(es, &m.Terms[i].Where, &m.Terms[i].Value)
	}
	for i := range factors {
		es = append(es, &factors[i].Pick)
	}
	m.Graph = source.Copy(es...)
	for i, f := range factors {
		v := latent.Variable{Key: columns + 3*i, Column: columns + 3*i + 1, Prior: m.Graph.Const(0)}
		v.Levels = &latent.Levels{Code: columns + 3*i + 2, First: f.First, Skip: f.Skip, Domain: domains[f.First]}
		for j, t := range m.Terms {
			m.Terms[j].Value = m.Graph.Substitute(t.Value, f.Pick, m.Graph.Input(v.Column, signOf(v.Levels.Domain)))
		}
		m.Variables = append(m.Variables, v)
	}
	return latent.NewPlan(m)
}

// On returns the likelihood of some rows, maximised over all the levels but those that are kept.
func (m *ManyLevels) On(rows *frame.Rows, kept []int) (Together, error) {
	rows = frame.Unshared(rows)
	var g frame.Grouping
	for _, read := range m.codes {
		codes := read(rows)
		g.Groups = append(g.Groups, len(rows.Columns))
		rows.Columns = append(rows.Columns, codes, codes, codes)
	}
	u := frame.Arrange(rows, g)
	options := m.options
	options.Kept = kept
	engine, err := m.plan().On(u, options)
	if err != nil {
		return Together{}, frame.Errorf(frame.TableOf(rows), "%w", err)
	}
	return Together{engine, u}, nil
}

// checkSize refuses a model that leaves a search too many parameters.
func (b *builder) checkSize() {
	left := b.size
	for i := 0; b.manyLevels != nil && i < len(b.manyLevels.Factors); i++ {
		left -= b.manyLevels.Factors[i].Count - b.manyLevels.Factors[i].Skip
	}
	if left > maxParams {
		b.start.Failf("the model has %d parameters, past the limit of %d. A factor may have more levels only if rows are independent, "+
			"each takes its own level's parameter, and no constraint, penalty or closed bound holds those", b.size, maxParams)
	}
}
