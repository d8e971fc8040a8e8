package bind

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"sort"
	"strconv"

	"github.com/mle/mle/internal/calculus"
	"github.com/mle/mle/internal/expr"
	"github.com/mle/mle/internal/frame"
	"github.com/mle/mle/internal/syntax"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/interp"
)

// maxSplineSize bounds a spline's coefficients, each of which is a column as long as the data.
const maxSplineSize = 100

// A spline is a term spline(x, k) of linear. Its knots come from the data, as levels do.
type spline struct {
	name string // in a Coding, such as "b[spline(age)]"
	of   string // x, as it was written
	at   syntax.Pos
	size int
	// basis is one of its curves at x. Value gives x, or NaN in a row that does not read the term.
	x, basis expr.Expr
	value    *expr.Reader
}

// splineTerm adds the coefficients of spline(x, k) to the block called owner. Each is
// the curve's height at a knot, above its height at the first.
func (b *builder) splineTerm(k *block, owner string, t *syntax.Node) (label string, part expr.Expr) {
	if len(t.Parts) != 2 {
		t.At.Failf("want spline(x, k), with k the number of coefficients")
	}
	x := b.dataExpression(t.Parts[0], "the x of spline(x, k)")
	if !b.g.UsesRows(x) {
		t.Parts[0].Begins().Failf("the x of spline(x, k) is the same in every row")
	}
	size, ok := b.g.Constant(b.expression(t.Parts[1]))
	if !ok || size != math.Floor(size) || size < 1 || size > maxSplineSize {
		t.Parts[1].Begins().Failf("want the spline's number of coefficients, a whole number from 1 to %d", maxSplineSize)
	}
	label = "spline(" + t.Parts[0].Label + ")"
	s := spline{name: owner + "[" + label + "]", of: t.Parts[0].Label, at: t.At, size: int(size), x: x, value: expr.NewReader(b.g, x)}
	b.needsLevels = b.needsLevels || b.levelsUnknown

	knots := frame.KnotsOf(b.coding, s.name)
	if len(knots) != s.size+1 { // these stand for the knots to come
		knots = floats.Span(make([]float64, s.size+1), 0, 1)
	}
	part = b.g.Const(0)
	for j := 1; j <= s.size; j++ {
		curve, err := cardinalSpline(knots, j)
		if err != nil {
			t.At.Failf("the knots of the spline are too unevenly spaced, from %v to %v; transform %s, as by a log", knots[0], knots[s.size], s.of)
		}
		s.basis = b.g.Call(curve, x)
		part = b.plus(part, b.g.Apply(expr.Mul, b.grow(k, label+strconv.Itoa(j)), s.basis))
	}
	b.splines = append(b.splines, s)
	return label, part
}

// restrictSplines has each spline take its knots only from the rows in which the roots read it.
func (b *builder) restrictSplines(roots []expr.Term) {
	if b.splines == nil {
		return
	}
	read := b.g.WhereRead(roots, b.guards, b.ofCells)
	for i, s := range b.splines {
		if where := read[s.basis]; !b.isFalse(where) && b.ofCells(where) {
			b.splines[i].value = expr.NewReader(b.g, b.choose(where, s.x, b.g.Const(math.NaN())))
		}
	}
}

// cardinalSpline returns the natural cubic spline that is 1 at knot j and 0 at the
// others, and straight beyond the ends. It is for data, so it has no derivatives.
func cardinalSpline(knots []float64, j int) (*expr.Routine, error) {
	origin, width := knots[0], knots[len(knots)-1]-knots[0]
	places, heights := make([]float64, len(knots)), make([]float64, len(knots))
	for i, knot := range knots {
		places[i] = (knot - origin) / width
		if i > 0 && !(places[i] > places[i-1]) {
			return nil, fmt.Errorf("knots %d and %d meet", i, i+1)
		}
	}
	heights[j] = 1
	var cubic interp.NaturalCubic
	if err := cubic.Fit(places, heights); err != nil {
		return nil, err
	}
	curve := func(c *expr.Call) {
		switch u := (c.Args[0] - origin) / width; {
		case math.IsNaN(u):
			c.Value = u
		case u < 0 || u > 1:
			end := min(max(u, 0), 1)
			c.Value = cubic.Predict(end) + (u-end)*cubic.PredictDerivative(end)
		default:
			c.Value = cubic.Predict(u)
		}
	}
	return &expr.Routine{Name: "spline", Exact: calculus.Value, New: func([]float64) func(*expr.Call) { return curve }}, nil
}

// withKnots returns the program whose splines have their knots from the rows.
func (d *draft) withKnots(prog *program, rows *frame.Rows) (*program, error) {
	if len(prog.splines) == 0 {
		return prog, nil
	}
	rows, _, err := prog.arrange(rows) // a spline's x may come from other rows
	if err != nil {
		return nil, err
	}
	coding := frame.CloneCoding(prog.coding)
	for _, s := range prog.splines {
		knots, err := s.knots(rows)
		if err != nil {
			return nil, err
		}
		coding = append(coding, frame.Factor{Column: s.name, Knots: knots})
	}
	return d.program(coding)
}

// checkKnots returns an error unless the coding of an earlier fit has each spline's knots.
func (prog *program) checkKnots() error {
	for _, s := range prog.splines {
		if n := len(frame.KnotsOf(prog.coding, s.name)); n != s.size+1 {
			return fmt.Errorf("%s has %d knots, want %d", s.name, n, s.size+1)
		}
	}
	return nil
}

// knots returns the extremes of x and its quantiles at even steps.
func (s spline) knots(rows *frame.Rows) ([]float64, error) {
	xs := make([]float64, 0, rows.Len)
	s.value.Read(rows.Columns, rows.Len, func(_ int, v [][]float64) { xs = append(xs, v[0]...) })
	if row := slices.IndexFunc(xs, func(x float64) bool { return math.IsInf(x, 0) }); row >= 0 {
		return nil, fmt.Errorf("%s: %s is %v, want a finite number for a spline", rows.Where(row), s.of, xs[row])
	}
	values, counts := cumulativeCounts(xs, rows)
	if len(values) <= s.size {
		return nil, s.at.Errorf("a spline with %d coefficients needs %d different values of %s, and there are %d", s.size, s.size+1, s.of, len(values))
	}
	last := len(values) - 1
	// Fractional weights may add up to fewer observations than there are values.
	unit := min(1, counts[last]/float64(len(values)))
	ranked := func(rank float64) float64 {
		return values[sort.Search(last, func(i int) bool { return counts[i] > rank*unit })]
	}
	knots := make([]float64, s.size+1)
	knots[0], knots[s.size] = values[0], values[last]
	for i := 1; i <= s.size; i++ {
		if i < s.size {
			rank, share := math.Modf((counts[last]/unit - 1) * float64(i) / float64(s.size))
			knots[i] = ranked(rank) + share*(ranked(rank+1)-ranked(rank))
		}
		if !(knots[i] > knots[i-1]) {
			return nil, s.at.Errorf("%s is %v so often that two knots of the spline fall there; ask for fewer than %d coefficients", s.of, knots[i], s.size)
		}
	}
	return knots, nil
}

// cumulativeCounts returns the different numbers among xs, which has one for each row,
// in order, and how many observations are at or below each.
func cumulativeCounts(xs []float64, rows *frame.Rows) (values, counts []float64) {
	points := make([][2]float64, 0, len(xs))
	for row, x := range xs {
		count := 1.0
		if !rows.Sampling {
			count = rows.Weight(row)
		}
		if !math.IsNaN(x) {
			points = append(points, [2]float64{x, count})
		}
	}
	slices.SortFunc(points, func(a, b [2]float64) int { return cmp.Compare(a[0], b[0]) })
	total := 0.0
	for i, p := range points {
		total += p[1]
		if i+1 == len(points) || points[i+1][0] != p[0] {
			values, counts = append(values, p[0]), append(counts, total)
		}
	}
	return values, counts
}
