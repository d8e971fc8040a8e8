package bind

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/mle/mle/internal/expr"
	"github.com/mle/mle/internal/frame"
	"github.com/mle/mle/internal/syntax"
)

// A crossing is the factors of one term of linear. A cell is a level of each. Its key is the number
// whose digits are the levels' codes, the first factor's being the least. Like levels, the cells
// that have rows come from the data.
type crossing struct {
	name string // in a Coding, such as "b[wool*tension]"
	at   syntax.Pos
	axes []axis
	size int // of all cells, empty ones too
	// cells has the rising keys of those with rows, or is nil until the data are seen.
	cells []int
	// key is the row's, and code chooses its coefficient. Keys gives the key, or NaN in a row
	// that does not read the term.
	key, code expr.Expr
	keys      *expr.Reader
}

// An axis is one factor of a crossing.
type axis struct {
	column            string
	levels            []string
	reference, stride int
}

func (a axis) code(key int) int { return key / a.stride % len(a.levels) }

// mostCells can have keys that float64 holds exactly.
const mostCells = 1 << 53

// factorTerm adds a coefficient for each cell that the other terms do not fit already,
// and returns the row's own times the term's number.
func (b *builder) factorTerm(p *predictor, t *product) expr.Expr {
	c := b.cross(p, t)
	if c.cells == nil || b.levelsUnknown { // one coefficient stands for those to come
		b.needsLevels, p.open = true, true
		c.code = b.g.LookUp(c.key, nil, 0)
		b.crossings = append(b.crossings, c)
		return b.g.Apply(expr.Mul, b.grow(p.block, c.label(0)+t.suffix()), b.g.Apply(expr.Mul, c.code, t.number))
	}
	baseline := c.baseline(p.fittedBefore(t))
	if len(baseline) == len(c.cells) {
		t.Begins().Failf("in these data the term adds nothing to the others, so it has no effect to estimate; leave it out")
	}
	first, skip, codes := b.size, min(1, len(baseline)), map[int]float64{}
	for _, key := range c.cells {
		label := c.label(key) + t.suffix()
		if baseline[key] {
			p.omit(label, c.whyZero(key))
			continue
		}
		if len(c.axes) > 1 || c.axes[0].reference > 0 {
			codes[key] = float64(skip + b.size - first)
		}
		b.grow(p.block, label)
	}
	c.code = c.key
	if len(codes) > 0 {
		c.code = b.g.LookUp(c.key, codes, 0)
	}
	b.levelParams += b.size - first
	part := b.g.Apply(expr.Mul, b.g.Pick(c.code, first, skip+b.size-first, skip, 0), t.number)
	if len(c.cells) == c.size {
		return part
	}
	// Whatever asks about an empty cell without a check must get no number.
	zeros := map[int]float64{}
	for _, key := range c.cells {
		zeros[key] = 0
	}
	b.crossings = append(b.crossings, c)
	return b.plus(part, b.g.LookUp(c.key, zeros, math.NaN()))
}

// cross returns the crossing of a term's factors.
func (b *builder) cross(p *predictor, t *product) *crossing {
	c := &crossing{at: t.Begins(), size: 1, key: b.g.Const(0)}
	var columns []string
	for _, column := range t.factors {
		codes, levels := b.levels(column.Text, column.At)
		if len(levels) == 1 {
			column.At.Failf("%s is %q in every row, so it has no effect to estimate; leave the term out", syntax.Spell(column.Text), levels[0])
		}
		if c.size > mostCells/len(levels) {
			c.at.Failf("these factors have too many combinations of levels")
		}
		c.axes = append(c.axes, axis{column.Text, levels, b.reference(p, column.Text, levels), c.size})
		c.key = b.plus(c.key, b.g.Apply(expr.Mul, b.g.Const(float64(c.size)), codes))
		c.size, columns = c.size*len(levels), append(columns, column.Text)
	}
	c.name, c.keys = p.name+"["+strings.Join(columns, "*")+t.suffix()+"]", expr.NewReader(b.g, c.key)
	if len(c.axes) > 1 {
		c.cells = frame.CellsOf(b.coding, c.name)
	}
	for key := 0; len(c.axes) == 1 && key < c.size; key++ {
		c.cells = append(c.cells, key)
	}
	if len(c.cells) > 0 && c.cells[len(c.cells)-1] >= c.size {
		c.at.Failf("the cells of %s do not match its levels", c.name)
	}
	return c
}

// label names a cell, as in wool=B*tension=M.
func (c *crossing) label(key int) string {
	parts := make([]string, len(c.axes))
	for i, a := range c.axes {
		parts[i] = a.column + "=" + a.levels[a.code(key)]
	}
	return strings.Join(parts, "*")
}

func (c *crossing) whyZero(key int) string {
	switch {
	case len(c.axes) > 1:
		return "the other terms fit that cell, so its coefficient is 0"
	case key == 0:
		return "the first level is the reference, whose coefficient is 0"
	}
	return "that level is the reference, whose coefficient is 0"
}

// references counts the factors that are at their reference level in a cell.
func (c *crossing) references(key int) (n int) {
	for _, a := range c.axes {
		if a.code(key) == a.reference {
			n++
		}
	}
	return n
}

// baseline returns the cells that get no coefficient: as many as effects of the margins can fit exactly.
// Those with the most reference levels come first, which in a full table gives treatment contrasts.
// Where cells are empty, the last of the others make up the number, as in R.
func (c *crossing) baseline(margins [][]int) map[int]bool {
	if margins == nil {
		return nil
	}
	if len(c.axes) == 1 {
		return map[int]bool{c.axes[0].reference: true}
	}
	order := slices.Clone(c.cells)
	slices.SortFunc(order, func(a, b int) int { return cmp.Or(c.references(b)-c.references(a), b-a) })
	baseline, effects, rows := map[int]bool{}, map[[2]int]int{}, echelon{}
	for _, key := range order {
		row := map[int]float64{}
		for m, margin := range margins {
			effect := [2]int{m, 0}
			for _, place := range margin {
				effect[1] += c.axes[place].code(key) * c.axes[place].stride
			}
			if _, ok := effects[effect]; !ok {
				effects[effect] = len(effects)
			}
			row[effects[effect]] = 1
		}
		if rows.add(row) {
			baseline[key] = true
		}
	}
	return baseline
}

// An echelon has independent sparse rows, each under the last of its columns.
type echelon map[int]map[int]float64

// add reduces a row by the others, and keeps it if anything is left.
func (e echelon) add(row map[int]float64) (independent bool) {
	const rounding = 1e-9 // the entries are ratios of small whole numbers
	for len(row) > 0 {
		last := -1
		for column := range row {
			last = max(last, column)
		}
		pivot := e[last]
		if pivot == nil {
			e[last] = row
			return true
		}
		times := row[last] / pivot[last]
		for column, v := range pivot {
			row[column] -= times * v
			if math.Abs(row[column]) < rounding {
				delete(row, column)
			}
		}
	}
	return false
}

// restrictCrossings has each crossing look only at the rows in which the roots read it.
func (b *builder) restrictCrossings(roots []expr.Term) {
	if b.crossings == nil {
		return
	}
	read := b.g.WhereRead(roots, b.guards, b.ofCells)
	for _, c := range b.crossings {
		if where := read[c.code]; !b.isFalse(where) && b.ofCells(where) {
			c.keys = expr.NewReader(b.g, b.choose(where, c.key, b.g.Const(math.NaN())))
		}
	}
}

// visit calls f with the key of each row that reads the term.
func (c *crossing) visit(rows *frame.Rows, f func(row, key int)) {
	c.keys.Read(rows.Columns, rows.Len, func(first int, keys [][]float64) {
		for i, key := range keys[0] {
			if !math.IsNaN(key) {
				f(first+i, int(key))
			}
		}
	})
}

// withCells returns the program whose crossings have their cells from the rows.
func (d *draft) withCells(prog *program, rows *frame.Rows) (*program, error) {
	if len(prog.crossings) == 0 {
		return prog, nil
	}
	coding := frame.CloneCoding(prog.coding)
	for _, c := range prog.crossings {
		met := map[int]bool{}
		c.visit(rows, func(_, key int) { met[key] = true })
		switch {
		case len(met) == 0:
			return nil, c.at.Errorf("no row uses this term")
		case len(met) > frame.MaxLevels:
			return nil, c.at.Errorf("these factors have more than the limit of %d combinations of levels", frame.MaxLevels)
		}
		coding = append(coding, frame.Factor{Column: c.name, Cells: slices.Sorted(maps.Keys(met))})
	}
	return d.program(coding)
}

// checkCells returns an error for a row in a cell that the fit had no row in. Columns that are absent say nothing.
func (in *inputs) checkCells(rows *frame.Rows, absent []string) (err error) {
	for _, c := range in.crossings {
		if slices.ContainsFunc(c.axes, func(a axis) bool { return slices.Contains(absent, a.column) }) {
			continue
		}
		c.visit(rows, func(row, key int) {
			if err == nil && c.isEmpty(key) {
				err = fmt.Errorf("%s: %s", rows.Where(row), c.noEstimate(key))
			}
		})
	}
	return err
}

func (c *crossing) isEmpty(key int) bool {
	_, found := slices.BinarySearch(c.cells, key)
	return !found
}

func (c *crossing) noEstimate(key int) string {
	return fmt.Sprintf("no fitted row has %s, so the interaction %s has no estimate there", c.label(key), c.name)
}

// checkCellsAt fails if a report's e needs a cell that the fit has no row in.
func (r *reporter) checkCellsAt(e expr.Expr, at syntax.Pos) {
	for _, c := range r.crossings {
		if r.needsLevels || r.g.Substitute(e, c.code, r.g.Const(0)) == e {
			continue
		}
		key := c.key
		for _, column := range r.g.Columns(key) {
			key = r.g.Substitute(key, r.g.Column(column), r.g.Const(r.valueOf(column)))
		}
		if v, _ := r.g.Constant(key); c.isEmpty(int(v)) {
			at.Failf("%s", c.noEstimate(int(v)))
		}
	}
}
