package expr

import (
	"slices"

	"github.com/mle/mle/internal/calculus"
)

// Input returns a column whose values depend on the parameters, because they come from
// other rows or from a latent variable. Only a [Rowwise] differentiates in one.
func (g *Graph) Input(column int, s Sign) Expr {
	return g.intern(node{op: opColumn, dep: onBoth, value: float64(column), sign: s})
}

func (g *Graph) hasInput(e Expr) bool {
	for i, uses := range g.uses(e) {
		if uses > 0 && g.nodes[i].op == opColumn && g.nodes[i].dep == onBoth {
			return true
		}
	}
	return false
}

// Times returns a·b, which is 0 where a is 0 whatever b is.
func (g *Graph) Times(a, b Expr) Expr { return g.Apply(opTimes, a, b) }

// Copy returns a new graph with copies of some expressions, and replaces each by its copy.
func (g *Graph) Copy(es ...*Expr) *Graph {
	to, copies := NewGraph(), map[Expr]Expr{}
	for _, e := range es {
		*e = to.adopt(g, *e, copies)
	}
	return to
}

// IsAffine reports whether e is affine in some columns, all taken together.
func (g *Graph) IsAffine(e Expr, columns []int) bool {
	depends, affine := make([]bool, e+1), make([]bool, e+1)
	for i := range e + 1 {
		n := &g.nodes[i]
		count, all := 0, true
		for _, a := range n.operands() {
			count, all = count+int(truth(depends[a])), all && affine[a]
		}
		depends[i] = count > 0 || n.op == opColumn && slices.Contains(columns, g.index(i))
		linear := n.op == Add || n.op == Sub || n.op == Neg || n.op == Mul && count == 1 ||
			n.op == Div && !depends[n.args[1]] || n.op == opIf && !depends[n.args[0]]
		affine[i] = count == 0 || all && linear
	}
	return affine[e]
}

// A Rowwise gives expressions, and their derivatives, on each row, with nothing summed. It
// is for likelihoods whose rows belong together, which join those by their own rules.
//
// Its variables are the parameters, and after them the linear predictors and the inputs.
// Once its programs are compiled, it is safe for concurrent use.
type Rowwise struct {
	*Graph
	plan *plan
	// predictors has the program of each, or nil for an input.
	predictors []*RowProgram
	programs   int
}

// NewRowwise copies expressions in so many parameters and columns, and replaces each by its copy.
// If careful, its derivatives hold at every point, at a cost in speed. Otherwise they may be NaN
// beside a branch that is not taken, or an underflow.
func NewRowwise(src *Graph, params, columns int, careful bool, es ...*Expr) *Rowwise {
	own := src.Copy(es...)
	// A root that is linear in nothing makes every sum of parameters times data a predictor.
	root := own.Param(0, 0)
	for _, e := range es {
		root = own.node(opChain, [3]Expr{root, *e})
	}
	p := &plan{algebra: newAlgebra(newGraph(256)), params: params, exact: own.exactOrder(root)}
	p.careful = careful
	s := &simplifier{algebra: p.algebra, src: own, signs: make([]Sign, columns), uses: own.uses(root), done: make([]Expr, root+1)}
	s.role = own.roles(root, s.uses)
	for _, e := range es {
		*e = s.rebuild(*e)
	}
	p.predictors = s.predictors
	for i := range p.predictors {
		p.first = append(p.first, p.variables)
		p.variables += p.predictors[i].width()
	}
	r := &Rowwise{Graph: p.Graph, plan: p, predictors: make([]*RowProgram, len(p.predictors))}
	for e := range Expr(p.Len()) {
		if p.nodes[e].op == opPredictor && !p.predictors[p.index(e)].input {
			r.predictors[p.index(e)] = r.Compile(e)
		}
	}
	return r
}

// Exact returns the highest order of derivative that the expressions have.
func (r *Rowwise) Exact() calculus.Order { return r.plan.exact }

// Params returns their number.
func (r *Rowwise) Params() int { return r.plan.params }

// Variables returns their number.
func (r *Rowwise) Variables() int { return r.plan.params + len(r.predictors) }

// InputOf returns the column of a variable that is an input, or else -1.
func (r *Rowwise) InputOf(variable int) int {
	if i := variable - r.plan.params; i >= 0 && r.plan.predictors[i].input {
		return r.plan.predictors[i].column
	}
	return -1
}

// A Derivative is in the variables I ≤ J, or in J alone if I is -1.
type Derivative struct {
	I, J int
	E    Expr
}

// Derive returns the derivatives of e that are not 0: the first, and at that order the second.
func (r *Rowwise) Derive(e Expr, order calculus.Order) (first, second []Derivative) {
	d := newDeriver(r.plan.algebra, e, r.plan.params)
	d.byRow = true
	for _, p := range d.gradient() {
		first = append(first, Derivative{-1, int(p.variable), p.e})
	}
	if order == calculus.Hessian {
		for _, h := range d.hessian() {
			second = append(second, Derivative{int(h.i), int(h.j), h.e})
		}
	}
	return first, second
}

// A RowProgram computes some expressions on each row.
type RowProgram struct {
	*program
	id, Outputs int
}

// Compile returns the program for some expressions.
func (r *Rowwise) Compile(es ...Expr) *RowProgram {
	c := r.plan.newCompiler(nil)
	for i, e := range es {
		c.consume("store", store, e).s = int32(i)
	}
	r.programs++
	return &RowProgram{c.finish(), r.programs - 1, len(es)}
}

// CompileDerivatives returns the program for some expressions, and then for some derivatives.
func (r *Rowwise) CompileDerivatives(es []Expr, ds ...[]Derivative) *RowProgram {
	for _, d := range slices.Concat(ds...) {
		es = append(slices.Clip(es), d.E)
	}
	return r.Compile(es...)
}
