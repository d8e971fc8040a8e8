package expr

import (
	"math"
	"slices"
)

// An Expr is a node of a [Graph]. Equal expressions are the same Expr, and an
// Expr is greater than its arguments.
type Expr int32

// The constants that every graph starts with.
const (
	zero Expr = iota
	one
	minusOne

	none Expr = -1
)

// dependence says what the value of a node varies with.
type dependence uint8

const (
	onParams dependence = 1 << iota
	onRows
	onBoth = onParams | onRows
)

type node struct {
	op   Op
	dep  dependence
	sign Sign
	// exact marks a node that may decide the edge of a support, so that it
	// must be rounded as written.
	exact bool
	args  [3]Expr
	value float64 // of a constant; of any other leaf, its index
	// output is set for opCall, and holds its arguments.
	output *output
}

func (n *node) operands() []Expr {
	if n.output != nil {
		return n.output.args
	}
	return n.args[:ops[n.op].arity]
}

// A Graph holds expressions. It is safe for concurrent use once no more are
// added.
type Graph struct {
	nodes []node
	table []Expr // open addressing; holds each Expr plus 1
	// careful asks derivative rules for forms that hold at every point, at a
	// cost in speed.
	careful bool

	// antilogs has, for a result of LogOf, the earlier expression that it is the log of.
	antilogs table[Expr]

	sites   map[siteKey]*site
	outputs map[output]Expr
}

// NewGraph returns an empty graph.
func NewGraph() *Graph { return newGraph(64) }

// newGraph returns a graph with room for size nodes, a power of two.
func newGraph(size int) *Graph {
	g := &Graph{nodes: make([]node, 0, size), table: make([]Expr, 2*size)}
	g.Const(0)
	g.Const(1)
	g.Const(-1)
	return g
}

// Len returns the number of distinct expressions.
func (g *Graph) Len() int { return len(g.nodes) }

// Const returns the constant v.
func (g *Graph) Const(v float64) Expr {
	return g.intern(node{op: opConst, value: v, sign: SignOf(v, v)})
}

// Param returns parameter i, which is known to have the given sign.
func (g *Graph) Param(i int, s Sign) Expr {
	return g.intern(node{op: opParam, dep: onParams, value: float64(i), sign: s})
}

// Column returns the row's value in column i.
func (g *Graph) Column(i int) Expr { return g.column(i, 0) }

func (g *Graph) column(i int, s Sign) Expr {
	return g.intern(node{op: opColumn, dep: onRows, value: float64(i), sign: s})
}

// Constant returns the value of e, if that is a constant.
func (g *Graph) Constant(e Expr) (v float64, ok bool) {
	return g.nodes[e].value, g.nodes[e].op == opConst
}

// UsesParams reports whether e depends on a parameter.
func (g *Graph) UsesParams(e Expr) bool { return g.nodes[e].dep&onParams != 0 }

// UsesRows reports whether e differs from row to row.
func (g *Graph) UsesRows(e Expr) bool { return g.nodes[e].dep&onRows != 0 }

func (g *Graph) isData(e Expr) bool  { return g.nodes[e].dep == onRows }
func (g *Graph) isMixed(e Expr) bool { return g.nodes[e].dep == onBoth }
func (g *Graph) index(e Expr) int    { return int(g.nodes[e].value) }

// match returns the first two arguments of e, if its operation is op.
func (g *Graph) match(e Expr, op Op) (a, b Expr, ok bool) {
	n := &g.nodes[e]
	return n.args[0], n.args[1], n.op == op
}

// node returns op applied to args, with constants folded but no identity used.
func (g *Graph) node(op Op, args [3]Expr) Expr {
	info := &ops[op]
	if info.commutes && args[0] > args[1] {
		args[0], args[1] = args[1], args[0]
	}
	n := node{op: op, args: args}
	constant := info.scalar != nil
	for _, a := range args[:info.arity] {
		n.dep |= g.nodes[a].dep
		constant = constant && g.nodes[a].op == opConst
	}
	if constant {
		return g.Const(info.scalar(g.nodes[args[0]].value, g.nodes[args[1]].value, g.nodes[args[2]].value))
	}
	if op == opSum {
		n.dep &^= onRows
	}
	n.sign = g.inferSign(&n)
	return g.intern(n)
}

func (g *Graph) intern(n node) Expr {
	if 2*len(g.nodes) >= len(g.table) {
		g.table = make([]Expr, 2*len(g.table))
		g.nodes = slices.Grow(g.nodes, len(g.nodes))
		for e := range g.nodes {
			*g.find(&g.nodes[e]) = Expr(e) + 1
		}
	}
	cell := g.find(&n)
	if *cell == 0 {
		g.nodes = append(g.nodes, n)
		*cell = Expr(len(g.nodes))
	}
	return *cell - 1
}

// find returns the cell of the table that holds n, or the empty one that would.
func (g *Graph) find(n *node) *Expr {
	const odd = 0x9e3779b97f4a7c15
	bits := math.Float64bits(n.value)
	h := (bits ^ bits>>32 ^ uint64(n.op)) * odd
	for _, a := range n.args {
		h = (h ^ h>>32 ^ uint64(a)) * odd
	}
	for i := int(h >> 33); ; i++ {
		cell := &g.table[i&(len(g.table)-1)]
		if *cell == 0 {
			return cell
		}
		if m := &g.nodes[*cell-1]; m.op == n.op && m.args == n.args && math.Float64bits(m.value) == bits {
			return cell
		}
	}
}

// uses counts the references to each node up to root from the nodes that root
// is made of. The count for root itself is 1.
func (g *Graph) uses(root Expr) []int32 {
	count := make([]int32, root+1)
	count[root] = 1
	for e := root; e >= 0; e-- {
		if count[e] > 0 {
			for _, a := range g.nodes[e].operands() {
				count[a]++
			}
		}
	}
	return count
}

// A table maps expressions to values. It grows with its graph, and holds the
// zero value until set.
type table[T any] []T

func (t table[T]) get(e Expr) (v T) {
	if int(e) < len(t) {
		v = t[e]
	}
	return v
}

func (t *table[T]) set(e Expr, v T) {
	if int(e) >= len(*t) {
		*t = append(*t, make([]T, 2*int(e)+16-len(*t))...)
	}
	(*t)[e] = v
}
