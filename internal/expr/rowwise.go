package expr

import (
	"math"
	"slices"

	"github.com/mle/mle/internal/calculus"
	"github.com/mle/mle/internal/vec"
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

// If returns a where c is not 0, and otherwise b.
func (g *Graph) If(c, a, b Expr) Expr { return g.Apply(opIf, c, a, b) }

// Holds reports whether a condition on data is 1 in some of so many rows, and in all.
func (g *Graph) Holds(where Expr, columns [][]float64, rows int) (some, all bool) {
	r := NewRowwise(g, 1, len(columns), true, &where)
	program, count := r.Compile(where), 0.0
	run := r.Runner(Data{})
	run.Set([]float64{0}, nil, 0)
	for lo := 0; lo < rows; lo += blockRows {
		count += vec.Sum(run.Block(program, columns, lo, min(rows, lo+blockRows))[0])
	}
	return count != 0, count == float64(rows)
}

// Copy returns a new graph with copies of some expressions, and replaces each by its copy.
func (g *Graph) Copy(es ...*Expr) *Graph {
	to, copies := NewGraph(), map[Expr]Expr{}
	for _, e := range es {
		*e = to.adopt(g, *e, copies)
	}
	return to
}

// Degree returns that of e as a polynomial in some columns, or +Inf if it is none.
func (g *Graph) Degree(e Expr, columns []int) float64 {
	return g.degreeIn(e, func(leaf Expr) bool { return g.nodes[leaf].op == opColumn && slices.Contains(columns, g.index(leaf)) })
}

// IsAffineInParams reports whether e is affine in all the parameters.
func (g *Graph) IsAffineInParams(e Expr) bool {
	return g.degreeIn(e, func(leaf Expr) bool { return g.nodes[leaf].op == opParam }) == 1
}

func (g *Graph) degreeIn(e Expr, isVariable func(leaf Expr) bool) float64 {
	degree := make([]float64, e+1)
	for i := range e + 1 {
		n, most, sum := &g.nodes[i], 0.0, 0.0
		for _, a := range n.operands() {
			most, sum = max(most, degree[a]), sum+degree[a]
		}
		switch {
		case isVariable(i):
			degree[i] = 1
		case most == 0:
		case n.op == Add, n.op == Sub, n.op == Neg, n.op == Div && degree[n.args[1]] == 0, n.op == opIf && degree[n.args[0]] == 0:
			degree[i] = most
		case n.op == Mul, n.op == opTimes:
			degree[i] = sum
		case n.op == opSquare:
			degree[i] = 2 * most
		default:
			degree[i] = math.Inf(1)
		}
	}
	return degree[e]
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
	// projections has that of Xᵀr, for each predictor that has no factor.
	projections []*RowProgram
	programs    int
	kept        map[Expr]int // the columns that Keep has given to expressions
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
	r.projections = make([]*RowProgram, len(p.predictors))
	for e := range Expr(p.Len()) {
		if p.nodes[e].op == opPredictor && !p.predictors[p.index(e)].input {
			r.predictors[p.index(e)] = r.Compile(e)
			r.projections[p.index(e)] = r.compileProjection(p.index(e))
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

// Keep returns the program for the parts of some expressions that depend on no input. Programs
// that are compiled later read those from the columns from first on, so that they can be run
// at many values of the inputs for little.
func (r *Rowwise) Keep(first int, es ...Expr) *RowProgram {
	var parts []Expr
	moves, seen := make([]bool, r.Len()), make([]bool, r.Len())
	for e := range Expr(r.Len()) {
		n := &r.nodes[e]
		moves[e] = n.op == opPredictor && r.plan.predictors[r.index(e)].input || slices.ContainsFunc(n.operands(), func(a Expr) bool { return moves[a] })
	}
	for es = slices.Clone(es); len(es) > 0; {
		e := es[len(es)-1]
		es = es[:len(es)-1]
		switch {
		case seen[e] || !r.UsesRows(e) || r.nodes[e].op == opColumn:
		case moves[e]:
			es = append(es, r.nodes[e].operands()...)
		default:
			parts = append(parts, e)
		}
		seen[e] = true
	}
	program := r.Compile(parts...)
	r.kept = map[Expr]int{}
	for i, e := range parts {
		r.kept[e] = first + i
	}
	return program
}

// Compile returns the program for some expressions.
func (r *Rowwise) Compile(es ...Expr) *RowProgram {
	c := r.plan.newCompiler(r.kept)
	for i, e := range es {
		if register := c.register(e); c.views[register] == 0 {
			c.views[register] = storedColumn - i + 2 // so it is computed in place
		} else {
			c.consume("store", store, e).s = int32(i)
		}
	}
	r.programs++
	return &RowProgram{c.finish(), r.programs - 1, len(es)}
}

// compileProjection returns the program that sums a predictor's columns times its first
// stored one, or nil if the predictor has factors.
func (r *Rowwise) compileProjection(predictor int) *RowProgram {
	if len(r.plan.predictors[predictor].factors) > 0 {
		return nil
	}
	c := r.plan.newCompiler(nil)
	d := c.design(predictor)
	s := c.consume("project", project)
	s.by, s.in[0], s.s = d, c.view(storedColumn), int32(d.first)
	r.programs++
	return &RowProgram{c.finish(), r.programs - 1, 0}
}

// CompileDerivatives returns the program for some expressions, and then for some derivatives.
func (r *Rowwise) CompileDerivatives(es []Expr, ds ...[]Derivative) *RowProgram {
	for _, d := range slices.Concat(ds...) {
		es = append(slices.Clip(es), d.E)
	}
	return r.Compile(es...)
}
