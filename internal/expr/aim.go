package expr

import (
	"math"

	"github.com/mle/mle/internal/numeric"
	"github.com/mle/mle/special"
)

// Aim sets those parameters in theta that are still NaN so that e is about
// target, as far as the form of e shows how: the slopes of a linear predictor
// get 0, and its intercept what the link needs.
//
// An entry that a discrete random variable chooses is that of the given state.
func (g *Graph) Aim(e Expr, target float64, theta []float64, state int) {
	budget := 10 * (len(theta) + 10) // shared parts could be met very many times
	(&aimer{g, theta, float64(state), budget}).aim(e, target)
}

// An aimer holds the arguments of one call of [Graph.Aim], and the nodes that it may yet visit.
type aimer struct {
	*Graph
	theta  []float64
	state  float64
	budget int
}

// known returns the value of a constant or of a parameter that is set, and otherwise NaN.
func (a *aimer) known(e Expr) float64 {
	if i, ok := a.ParamIndex(e); ok {
		return a.theta[i]
	}
	if v, ok := a.Constant(e); ok {
		return v
	}
	return math.NaN()
}

func (a *aimer) set(param int, target float64) {
	if math.IsNaN(a.theta[param]) {
		a.theta[param] = target
	}
}

func (a *aimer) aim(e Expr, target float64) {
	n := a.nodes[e]
	a.budget--
	if n.dep&onParams == 0 || !numeric.Finite(target) || a.budget < 0 {
		return
	}
	switch x, y := n.args[0], n.args[1]; n.op {
	case opParam:
		a.set(a.index(e), target)
	case opPick:
		l := n.levels()
		for i := range l.count - l.skip {
			a.set(l.first+i, target)
		}
	case opIf:
		a.aimChoice(x, y, n.args[2], target)
	case opExp:
		a.aim(x, math.Log(target))
	case opLogistic:
		a.aim(x, math.Log(target/(1-target)))
	case opNormCDF:
		a.aim(x, special.NormQuantileLog(math.Log(target)))
	case opSqrt:
		a.aim(x, target*target)
	case opRecip:
		a.aim(x, 1/target)
	case Neg:
		a.aim(x, -target)
	case Add, Sub:
		a.aimSum(n.op, x, y, target)
	case Mul, Div:
		a.aimProduct(n.op, x, y, target)
	}
}

// aimChoice follows the state's branch, if the condition tests a discrete random variable.
func (a *aimer) aimChoice(condition, then, otherwise Expr, target float64) {
	isVariable := func(e Expr) bool { return a.nodes[e].op == opColumn && a.isMixed(e) }
	switch x, y, ok := a.match(condition, Equal); {
	case !ok || !isVariable(x) && !isVariable(y):
	case a.known(x) == a.state || a.known(y) == a.state:
		a.aim(then, target)
	default:
		a.aim(otherwise, target)
	}
}

func (a *aimer) aimSum(op Op, x, y Expr, target float64) {
	sign := ops[op].scalar(0, 1, 0)
	switch vx, vy := a.known(x), a.known(y); {
	case !math.IsNaN(vx):
		a.aim(y, sign*(target-vx))
	case !math.IsNaN(vy):
		a.aim(x, target-sign*vy)
	case a.hasIntercept(x):
		a.aim(x, target)
		a.aim(y, 0)
	case a.hasIntercept(y):
		a.aim(y, sign*target)
		a.aim(x, 0)
	case target == 0:
		a.aim(x, 0)
		a.aim(y, 0)
	}
}

func (a *aimer) aimProduct(op Op, x, y Expr, target float64) {
	if op == Mul && (!math.IsNaN(a.known(x)) || a.isData(x) || a.nodes[x].op == opExp) {
		x, y = y, x
	}
	switch vx, vy := a.known(x), a.known(y); {
	case !math.IsNaN(vy):
		a.aim(x, target/ops[op].scalar(1, vy, 0))
	case !math.IsNaN(vx):
		a.aim(y, vx/target)
	case a.isData(y) && target == 0:
		a.aim(x, 0)
	case a.nodes[y].op == opExp:
		a.aim(x, target)
		a.aim(y, 1)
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
