package expr

import (
	"math"
	"slices"

	"github.com/mle/mle/internal/numeric"
	"github.com/mle/mle/special"
)

// Snapshot returns the graph as it stands, for reading while g goes on growing.
func (g *Graph) Snapshot() *Graph { return &Graph{nodes: slices.Clip(g.nodes)} }

// Local returns a new variable of the given sign, to be substituted or
// integrated over.
func (g *Graph) Local(s Sign) Expr { return g.column(-g.Len(), s) }

// Known reports whether e is known to have a sign.
func (g *Graph) Known(e Expr, s Sign) bool { return g.is(e, s) }

// ParamIndex returns the index of the parameter that e is, if it is one.
func (g *Graph) ParamIndex(e Expr) (int, bool) { return g.index(e), g.nodes[e].op == opParam }

// ColumnIndex returns the index of the column that e is, if it is one.
func (g *Graph) ColumnIndex(e Expr) (int, bool) { return g.index(e), g.nodes[e].op == opColumn }

// Columns lists the columns that the expressions read, in ascending order.
func (g *Graph) Columns(es ...Expr) []int {
	var columns []int
	for _, root := range es {
		for e, uses := range g.uses(root) {
			if uses > 0 && g.nodes[e].op == opColumn {
				columns = append(columns, g.index(Expr(e)))
			}
		}
	}
	slices.Sort(columns)
	return slices.Compact(columns)
}

// Substitute returns e with to in place of from.
func (g *Graph) Substitute(e, from, to Expr) Expr {
	return g.adopt(g, e, map[Expr]Expr{from: to})
}

// adopt copies e from src, given the copies of some of its parts.
func (g *Graph) adopt(src *Graph, e Expr, copies map[Expr]Expr) Expr {
	if c, ok := copies[e]; ok {
		return c
	}
	n := src.nodes[e]
	var args []Expr
	for _, a := range n.operands() {
		args = append(args, g.adopt(src, a, copies))
	}
	switch {
	case n.op == opCall:
		copies[e] = g.call(n.output.Routine, args, n.output.by)
	case n.op == opPick:
		copies[e] = g.pick(n.levels(), args[0], n.sign)
	case args == nil:
		copies[e] = g.intern(n)
	default:
		copies[e] = g.Apply(n.op, args...)
	}
	return copies[e]
}

// Aim sets those parameters in theta that are still NaN so that e is about
// target, as far as the form of e shows how: the slopes of a linear predictor
// get 0, and its intercept what the link needs.
//
// An entry that a discrete random variable chooses is that of the given state.
func (g *Graph) Aim(e Expr, target float64, theta []float64, state int) {
	budget := 10 * (len(theta) + 10) // shared parts could be met very many times
	g.aim(e, target, theta, state, &budget)
}

func (g *Graph) aim(e Expr, target float64, theta []float64, state int, budget *int) {
	n := g.nodes[e]
	*budget--
	if n.dep&onParams == 0 || !numeric.Finite(target) || *budget < 0 {
		return
	}
	aim := func(e Expr, target float64) { g.aim(e, target, theta, state, budget) }
	value := func(e Expr) float64 {
		if i, ok := g.ParamIndex(e); ok {
			return theta[i]
		} else if v, ok := g.Constant(e); ok {
			return v
		}
		return math.NaN()
	}
	x, y := n.args[0], n.args[1]
	switch vx, vy := value(x), value(y); n.op {
	case opParam:
		if i := g.index(e); math.IsNaN(theta[i]) {
			theta[i] = target
		}
	case opPick:
		l := n.levels()
		for i := l.first; i < l.first+l.count-l.skip; i++ {
			if math.IsNaN(theta[i]) {
				theta[i] = target
			}
		}
	case opIf:
		if a, b, ok := g.match(x, Equal); ok && (g.nodes[a].op == opColumn && g.isMixed(a) || g.nodes[b].op == opColumn && g.isMixed(b)) {
			if value(a) != float64(state) && value(b) != float64(state) {
				y = n.args[2]
			}
			aim(y, target)
		}
	case opExp:
		aim(x, math.Log(target))
	case opLogistic:
		aim(x, math.Log(target/(1-target)))
	case opNormCDF:
		aim(x, special.NormQuantileLog(math.Log(target)))
	case opSqrt:
		aim(x, target*target)
	case opRecip:
		aim(x, 1/target)
	case Neg:
		aim(x, -target)
	case Add, Sub:
		sign := ops[n.op].scalar(0, 1, 0)
		switch {
		case !math.IsNaN(vx):
			aim(y, sign*(target-vx))
		case !math.IsNaN(vy):
			aim(x, target-sign*vy)
		case g.hasIntercept(x):
			aim(x, target)
			aim(y, 0)
		case g.hasIntercept(y):
			aim(y, sign*target)
			aim(x, 0)
		case target == 0:
			aim(x, 0)
			aim(y, 0)
		}
	case Mul, Div:
		if n.op == Mul && (!math.IsNaN(vx) || g.isData(x) || g.nodes[x].op == opExp) {
			x, y, vx, vy = y, x, vy, vx
		}
		switch {
		case !math.IsNaN(vy):
			aim(x, target/ops[n.op].scalar(1, vy, 0))
		case !math.IsNaN(vx):
			aim(y, vx/target)
		case g.isData(y) && target == 0:
			aim(x, 0)
		case g.nodes[y].op == opExp:
			aim(x, target)
			aim(y, 1)
		}
	}
}

// hasIntercept reports whether a sum has a parameter as a term. It follows one
// branch, as far as a sum written from left to right needs.
func (g *Graph) hasIntercept(e Expr) bool {
	for {
		n := &g.nodes[e]
		if n.op != Add && n.op != Sub {
			return n.isIntercept()
		}
		e = n.args[0]
		if other := &g.nodes[n.args[1]]; !g.nodes[e].isIntercept() && (other.isIntercept() || other.op == Add || other.op == Sub) {
			e = n.args[1]
		}
	}
}
