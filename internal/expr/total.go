package expr

import (
	"slices"

	"github.com/mle/mle/internal/vec"
)

// A Term adds Value to the log-likelihood of the rows in which Where, an
// expression of data alone, is 1. It is 0 in the others.
type Term struct{ Where, Value Expr }

// Always is the Where of a term that is for every row.
const Always = one

// A Total is a log-likelihood made of terms. Each is computed on its own rows
// alone, so a costly tail costs nothing on the rows that were seen exactly, and
// those can still collapse to a few sums. It is safe for concurrent use.
type Total struct {
	terms []*totalTerm
	// conditions has the Where of each.
	conditions []Expr
	where      *Reader // nil if there is one term, on all rows
	tests      *Scalar
	hints      []float64
}

type totalTerm struct {
	*Likelihood
	columns []int
}

// NewTotal returns the sum of terms in a given number of parameters.
func NewTotal(g *Graph, params int, terms ...Term) *Total {
	var where, values []Expr
	for _, term := range terms {
		if i := slices.Index(where, term.Where); i >= 0 {
			values[i] = g.add(values[i], term.Value)
		} else {
			where, values = append(where, term.Where), append(values, term.Value)
		}
	}
	t, g := &Total{conditions: where}, g.Snapshot()
	for _, e := range values {
		t.terms = append(t.terms, &totalTerm{NewLikelihood(g, e, params), g.Columns(e)})
	}
	if !slices.Equal(where, []Expr{one}) {
		t.where, t.tests = NewReader(g, where...), NewScalar(g, 0, where...)
	}
	return t
}

// WithHints returns the total with typical values of the data, which tell its
// integrals where to look.
func (t *Total) WithHints(hints []float64) *Total {
	with := *t
	with.hints = hints
	return &with
}

// A Part is one term of a total with its rows.
type Part struct {
	*Likelihood
	Data
	// AddTo adds a value for each of the part's rows to its place among all rows.
	AddTo func(all, own []float64)
}

// Split returns the terms that apply to some of the rows.
func (t *Total) Split(d Data) []Part {
	d.Hints = t.hints
	counts := []int{d.Rows}
	if t.where != nil {
		counts = make([]int, len(t.terms))
		t.where.Read(d.Columns, d.Rows, func(_ int, where [][]float64) {
			for i := range counts {
				counts[i] += int(vec.Sum(where[i]))
			}
		})
	}
	var parts []Part
	copies := make([][][2][]float64, len(counts)) // for each term, from and to
	for i, term := range t.terms {
		if counts[i] == d.Rows {
			parts = append(parts, Part{term.Likelihood, d, func(all, own []float64) { vec.Add(all, all, own) }})
		} else if counts[i] > 0 {
			own := Data{Rows: counts[i], Columns: make([][]float64, len(d.Columns)), Hints: d.Hints}
			own.Range = func(column int) (least, greatest float64) {
				least, greatest, _ = vec.Range(own.Columns[column])
				return least, greatest
			}
			share := func(from []float64) []float64 {
				to := make([]float64, own.Rows+1) // compact writes one past the last
				copies[i] = append(copies[i], [2][]float64{from, to})
				return to[:own.Rows]
			}
			for _, c := range term.columns {
				own.Columns[c] = share(d.Columns[c])
			}
			if d.Weights != nil {
				own.Weights = share(d.Weights)
			}
			parts = append(parts, Part{term.Likelihood, own, func(all, own []float64) { t.scatter(i, d, all, own) }})
		}
	}
	if slices.ContainsFunc(copies, func(c [][2][]float64) bool { return c != nil }) {
		t.where.Read(d.Columns, d.Rows, func(first int, where [][]float64) {
			for i := range copies {
				for j, c := range copies[i] {
					copies[i][j][1] = c[1][compact(c[1], c[0][first:], where[i]):]
				}
			}
		})
	}
	return parts
}

// compact copies the values whose mark is 1, and counts them. It has no branch to
// mispredict.
func compact(dst, values, marks []float64) (n int) {
	values = values[:len(marks)]
	for i, mark := range marks {
		dst[n] = values[i]
		n += int(mark)
	}
	return n
}

func (t *Total) scatter(term int, d Data, all, own []float64) {
	t.where.Read(d.Columns, d.Rows, func(first int, where [][]float64) {
		for i, mark := range where[term] {
			if mark != 0 {
				all[first+i] += own[0]
				own = own[1:]
			}
		}
	})
}

// Values returns the total of each row at theta, on the caller's goroutine.
func (t *Total) Values(d Data, theta []float64) ([]float64, error) {
	all, own := make([]float64, d.Rows), make([]float64, d.Rows)
	for _, p := range t.Split(d) {
		if err := p.Bind(p.Data, alone(p.Rows)).Terms(own[:p.Rows], theta); err != nil {
			return nil, err
		}
		vec.Neg(own, own)
		p.AddTo(all, own[:p.Rows])
	}
	return all, nil
}

// Stage does the work that depends on theta alone, and returns the
// log-likelihood of a row, for use by one goroutine at a time.
func (t *Total) Stage(theta []float64) func(row []float64) float64 {
	stage := func(i int) *Frame {
		f := t.terms[i].Scalar().Frame(t.hints)
		f.Set(theta)
		return f
	}
	if t.where == nil {
		return stage(0).At
	}
	tests, frames := t.tests.Frame(nil), make([]*Frame, len(t.terms))
	tests.Set(nil)
	return func(row []float64) (sum float64) {
		tests.At(row)
		for i := range frames {
			if tests.Output(i) != 0 {
				if frames[i] == nil {
					frames[i] = stage(i)
				}
				sum += frames[i].At(row)
			}
		}
		return sum
	}
}
