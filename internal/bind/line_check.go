package bind

import (
	"fmt"
	"math"
	"slices"

	"github.com/mle/mle/internal/expr"
	"github.com/mle/mle/internal/frame"
	"github.com/mle/mle/internal/vec"
)

// A fault is a way for a row to be bad data.
type fault struct {
	where  expr.Expr
	values []expr.Expr
	words  func(values []any) string
}

// addChecks compiles a line's faults, of which the first besideValue are not about its value.
func (b *builder) addChecks(n *line, seen measurement, exact expr.Expr, besideValue int) {
	g, x, hashed := b.g, seen.low, b.toHash(n, seen, exact)
	n.exact, n.allChecks = exact, b.checker(n.faults, exact, hashed)
	column, ok := g.ColumnIndex(x)
	if !ok || seen.high != x {
		return
	}
	if b.isTrue(exact) {
		n.column = column
	}
	low, fixedLow := g.Constant(n.low)
	high, fixedHigh := g.Constant(n.high)
	if !fixedLow || !fixedHigh || n.gaps {
		return
	}
	rest := slices.Clip(n.faults[:besideValue])
	if n.discrete {
		low = math.Nextafter(low+1, low)
		rest = append(rest, fault{where: b.and(exact, g.Apply(expr.NotEqual, x, b.floor(x)))})
	}
	n.recorded, n.inside = column, [2]float64{low, high}
	if len(rest) > 0 || !b.isTrue(exact) {
		n.fewChecks = b.checker(rest, exact, hashed)
	}
}

// toHash sets a line's anchorColumn, and returns what its checks must give for hashing.
func (b *builder) toHash(n *line, seen measurement, exact expr.Expr) []expr.Expr {
	g := b.g
	anchor, extent := seen.low, b.choose(seen.right, b.plusInf(), b.choose(seen.left, b.minusInf(), g.Const(0)))
	if seen.low != seen.high {
		openBelow := g.Apply(expr.Equal, n.ends[0], b.minusInf())
		anchor = b.choose(openBelow, n.ends[1], n.ends[0])
		extent = b.choose(exact, g.Const(0), b.choose(openBelow, b.minusInf(), b.minus(n.ends[1], n.ends[0])))
	}
	column, ok := g.ColumnIndex(anchor)
	if !ok {
		n.anchorColumn = -1
		return []expr.Expr{extent, anchor}
	}
	n.anchorColumn = column
	if b.isTrue(exact) {
		return nil
	}
	return []expr.Expr{extent}
}

func (b *builder) checker(faults []fault, exact expr.Expr, hashed []expr.Expr) *expr.Reader {
	bad := b.g.Const(0)
	for _, f := range faults {
		bad = b.or(bad, f.where)
	}
	return expr.NewReader(b.g, append([]expr.Expr{bad, b.not(exact)}, hashed...)...)
}

func outsideRange(name string, l *law, v []any) string {
	bracket := "["
	if l.discrete {
		bracket = "("
	}
	return fmt.Sprintf("%s is %v, outside the truncated range %s%v, %v]", name, v[0], bracket, v[1], v[2])
}

// check returns an error for the first row that is bad data, and else the
// number of observations that are not exact, and a hash of all observations.
func (n *line) check(g *expr.Graph, rows *frame.Rows) (censored float64, hash uint64, err error) {
	var hashes [2]uint64 // of the extents and of the anchors
	if n.anchorColumn >= 0 {
		hashes[1] = rows.Hash(n.anchorColumn)
	}
	checks, bad := n.allChecks, -1
	if n.recorded >= 0 {
		if least, greatest := rows.Range(n.recorded); n.inside[0] < least && greatest < n.inside[1] {
			checks = n.fewChecks
		}
	}
	if checks == nil {
		return 0, hashes[1], nil
	}
	checks.Read(rows.Columns, rows.Len, func(first int, v [][]float64) {
		if bad < 0 && vec.Sum(v[0]) > 0 {
			bad = first + slices.Index(v[0], 1)
		}
		for i, values := range v[2:] {
			hashes[i] += frame.Hash(values, first)
		}
		if rows.Weights == nil || rows.Sampling {
			censored += vec.Sum(v[1])
		} else if n.column < 0 {
			censored += vec.Dot(v[1], rows.Weights[first:])
		}
	})
	if bad < 0 && censored == 0 { // as if the line could have no extents
		return 0, hashes[1], nil
	}
	if bad < 0 {
		return censored, 3*hashes[0] + hashes[1], nil
	}
	row := frame.Load(rows, make([]float64, len(rows.Columns)), bad)
	value := func(e expr.Expr) float64 { return expr.NewScalar(g, 0, e).Stage(nil)(row) }
	i := slices.IndexFunc(n.faults, func(f fault) bool { return value(f.where) != 0 })
	if i < 0 { // kernels may round otherwise
		return math.NaN(), 0, fmt.Errorf("%s: %s is too close to the end of its range", rows.Where(bad), n.response)
	}
	refusal := &frame.ValueError{Where: rows.Where(bad), Words: n.faults[i].words}
	for _, e := range n.faults[i].values {
		refusal.Values = append(refusal.Values, value(e))
	}
	return math.NaN(), 0, refusal
}

// censoredInAny counts the observations that one or more of some lines did not see exactly.
func censoredInAny(lines []*line, rows *frame.Rows) float64 {
	marks := make([]float64, rows.Len)
	for _, n := range lines {
		var places []int
		if n.only != nil {
			places = n.places(rows)
		}
		own := n.own(rows)
		n.allChecks.Read(own.Columns, own.Len, func(first int, v [][]float64) {
			for i, censored := range v[1] {
				row := first + i
				if places != nil {
					row = places[row]
				}
				marks[row] = max(marks[row], censored)
			}
		})
	}
	if rows.Weights == nil || rows.Sampling {
		return vec.Sum(marks)
	}
	return vec.Dot(marks, rows.Weights)
}
