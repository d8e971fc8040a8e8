package expr

import (
	"slices"
	"sync"
	"sync/atomic"

	"github.com/mle/mle/internal/calculus"
	"github.com/mle/mle/internal/vec"
)

// maxHessianTerms is the size past which a symbolic Hessian would take longer
// to build than differences of the gradient take to run.
const maxHessianTerms = 200_000

// A plan is a likelihood's programs for one kind of data. They differentiate
// in variables: first the parameters that occur outside predictors, then each
// predictor's coefficients.
type plan struct {
	*algebra
	params     int
	row, total Expr // one row's term, and the weighted sum of all
	exact      calculus.Order
	scores     bool // perRow stores derivatives in place of terms

	direct     []int // the parameters that are variables
	predictors []predictor
	first      []int // the variable of each predictor's intercept
	variables  int

	// stats are the sums of data alone, the number of rows first. They and the
	// stored columns are computed once for a set of rows, by the passes in setup.
	stats    []Expr
	stored   map[Expr]int
	setup    []setupPass
	extremes []extreme
	edges    []edge
	// passes says that an evaluation visits the rows, and not only the stats.
	passes bool

	// The programs are compiled on first use, always in this order, so that
	// they do not depend on which was asked for first.
	programs [calculus.Hessian - perRow + 1]atomic.Pointer[program]
	mu       sync.Mutex // guards the graph and the rest
	deriver  *deriver
	grad     []partial
}

// perRow is the program that stores each row's term.
const perRow = calculus.Value - 1

// An extreme is a stat that is a column's least or greatest value.
type extreme struct {
	stat, column int
	greatest     bool
}

// A setupPass has one output for each of the stats that it lists.
type setupPass struct {
	*program
	stats []int
}

// A cell is a derivative that a program leaves in a slot, and a panel is a
// rectangle of them among its sums. Both are placed by their variables, with i
// as gradientRow for a first derivative.
type (
	cell struct {
		i, j int
		slot int32
	}
	panel struct {
		i, j, rows, columns int
		sum                 int32
		diagonal            bool // it is square, and the sums hold only its diagonal
	}
)

const gradientRow = -1

// newPlan plans the sum of root. Weights, if any, follow the signed columns.
func newPlan(src *Graph, root Expr, params int, signs []Sign, weighted, careful bool) *plan {
	p := &plan{algebra: newAlgebra(newGraph(256)), params: params, exact: src.exactOrder(root)}
	p.careful = careful
	p.row, p.predictors = simplify(p.algebra, src, root, signs)
	weight := one
	if weighted {
		weight = p.column(len(signs), positive)
	}
	p.total, p.edges = hoist(p.algebra, weight, p.row)

	p.stats = []Expr{p.sum(one)}
	for i, uses := range p.uses(p.total) {
		switch e, n := Expr(i), &p.nodes[i]; {
		case uses > 0 && n.op == opParam:
			p.direct = append(p.direct, p.index(e))
		case uses > 0 && n.op == opSum && n.dep == 0 && e != p.stats[0], uses > 0 && (n.op == opLeast || n.op == opGreatest):
			p.stats = append(p.stats, e)
			if n.op != opSum {
				p.extremes = append(p.extremes, extreme{len(p.stats) - 1, p.index(e), n.op == opGreatest})
			}
		case uses > 0 && n.op == opSum && n.dep != 0:
			p.passes = true
		}
	}
	slices.Sort(p.direct)
	p.variables = len(p.direct)
	for i := range p.predictors {
		p.first = append(p.first, p.variables)
		p.variables += p.predictors[i].width()
	}
	if p.hessianSize(p.total, len(p.direct)+len(p.predictors)) > maxHessianTerms {
		p.exact = min(p.exact, calculus.Gradient)
	}
	p.planSetup(len(signs))
	return p
}

// planSetup compiles the passes that run once for a set of rows. A sum about a
// mean needs a second one.
func (p *plan) planSetup(columns int) {
	level, cost := p.levelsAndCosts()
	c := p.newCompiler(nil)
	p.stored = map[Expr]int{}
	for _, e := range p.rowData() {
		// Storing no more columns than there are at most doubles the memory.
		if _, ok := p.stored[e]; !ok && cost[e] == worthStoring && level[e] == 0 && len(p.stored) < columns && !p.careful {
			c.consume("store", store, e).s = int32(len(p.stored))
			p.stored[e] = columns + 1 + len(p.stored)
		}
	}
	for i, pr := range p.predictors {
		for j, t := range pr.slopes {
			if t.column < 0 {
				c.consume("observe", observe, t.data).s = int32(p.first[i] + 1 + j)
			}
		}
	}
	for pass := 1; ; pass++ {
		var stats []int
		for i, e := range p.stats {
			if level[e] == pass {
				stats, c.outputs = append(stats, i), append(c.outputs, c.addSum(e))
			}
		}
		if len(c.steps) == 0 {
			return
		}
		p.setup = append(p.setup, setupPass{c.finish(), stats})
		c = p.newCompiler(p.stored)
	}
}

// worthStoring is the cost at which a column is quicker to fetch than to compute again.
const worthStoring = 2

// levelsAndCosts returns, for each node, how many passes it waits for, and its cost up to worthStoring.
func (p *plan) levelsAndCosts() (level, cost []int) {
	level, cost = make([]int, p.Len()), make([]int, p.Len())
	for e := range p.nodes {
		n := &p.nodes[e]
		switch {
		case vec.Assembly() && (n.op == opLog || n.op == opExp):
			cost[e] = 1 // as quick to compute again as to fetch from memory
		case ops[n.op].costly:
			cost[e] = worthStoring
		}
		for _, a := range n.operands() {
			level[e], cost[e] = max(level[e], level[a]), min(worthStoring, cost[e]+cost[a])
		}
		if n.op == opSum && n.args[0] != one {
			level[e]++
		}
	}

	return level, cost
}

// rowData lists the largest expressions of data alone that every pass needs.
func (p *plan) rowData() []Expr {
	var data []Expr
	for e, uses := range p.uses(p.total) {
		for _, a := range p.nodes[e].operands() {
			if uses > 0 && p.isMixed(Expr(e)) && p.isData(a) {
				data = append(data, a)
			}
		}
	}
	for _, pr := range p.predictors {
		for _, t := range slices.Concat(pr.slopes, pr.factors) {
			data = append(data, t.data)
		}
	}
	return data
}

// program returns the program for an order, or for perRow.
func (p *plan) program(order calculus.Order) *program {
	if prog := p.programs[order-perRow].Load(); prog != nil {
		return prog
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	for o := perRow; o <= order; o++ {
		if p.programs[o-perRow].Load() == nil {
			p.programs[o-perRow].Store(p.compile(o))
		}
	}
	return p.programs[order-perRow].Load()
}

// compile returns a program whose outputs are the total and its magnitude.
func (p *plan) compile(order calculus.Order) *program {
	if p.scores {
		d := newDeriver(p.algebra, p.row, p.params)
		d.byRow = true
		grad := d.gradient()
		c := p.newCompiler(p.stored)
		c.addScores(grad)
		return c.finish()
	}
	var hess []entry
	switch order {
	case calculus.Gradient:
		p.deriver = newDeriver(p.algebra, p.total, p.params)
		p.grad = p.deriver.gradient()
	case calculus.Hessian:
		hess = p.deriver.hessian()
	}
	c := p.newCompiler(p.stored)
	if order == perRow {
		c.consume("store", store, p.row)
		return c.finish()
	}
	c.outputs = []int32{c.slot(p.total), c.slot(p.magnitude(p.total, new(table[Expr])))}
	for _, a := range c.program.arrivals {
		c.sumOf = append(c.sumOf, c.addSum(a.e))
	}
	c.checked = c.width
	if order >= calculus.Gradient {
		c.addDerivatives(p.grad, hess)
		c.addSumsInFours()
	}
	return c.finish()
}

// place returns the first variable and the number of them that a deriver's
// variable stands for, and its design if it is a predictor.
func (c *compiler) place(v int32) (first, count int, d *design) {
	if v == gradientRow {
		return gradientRow, 1, nil
	}
	if int(v) < c.plan.params {
		first, _ = slices.BinarySearch(c.plan.direct, int(v))
		return first, 1, nil
	}
	d = c.design(int(v) - c.plan.params)
	return d.first, len(d.registers), d
}

func (c *compiler) addDerivatives(grad []partial, hess []entry) {
	var entries []entry
	withGram := map[int32]Expr{} // a predictor's gradient is summed by the kernel of its Gram matrix
	for _, h := range hess {
		if h.i == h.j && int(h.i) >= c.plan.params {
			withGram[h.i] = zero
		}
	}
	for _, g := range grad {
		if _, ok := withGram[g.variable]; ok {
			withGram[g.variable] = g.e
		} else {
			entries = append(entries, entry{gradientRow, g.variable, g.e})
		}
	}
	for _, h := range append(entries, hess...) {
		i, rows, left := c.place(h.i)
		j, columns, right := c.place(h.j)
		if right == nil {
			c.cells = append(c.cells, cell{i, j, c.slot(h.e)})
			continue
		}
		var s *step
		switch left {
		case nil:
			s = c.consume("project", project, h.e)
		case right:
			s = c.consume("gram", gram, h.e, withGram[h.i])
			s.t = c.reserve(columns)
			c.panels = append(c.panels, panel{i: gradientRow, j: j, rows: 1, columns: columns, sum: s.t})
		default:
			s = c.consume("cross", cross, h.e)
			s.with, s.scratch = left, true
			c.produce(s)
		}
		s.by, s.s = right, c.reserve(rows*columns)
		c.panels = append(c.panels, panel{i: i, j: j, rows: rows, columns: columns, sum: s.s})
		if left == right {
			c.addLevelSums(withGram[h.i], gradientRow, nil, right)
		}
		c.addLevelSums(h.e, i, left, right)
	}
}
