package expr

import (
	"errors"
	"math"
	"slices"

	"github.com/mle/mle/internal/calculus"
	"github.com/mle/mle/internal/numeric"
	"github.com/mle/mle/internal/vec"
)

// An integrand is the logarithm of a function of a variable and of arguments.
// In its own graph, the arguments are the first parameters, and the variable is
// the last.
type integrand struct {
	discrete bool
	// divides says that the whole integral is the constant of a density.
	divides bool
	args    int
	value   *Scalar
	// jet has the first derivatives in the arguments, then the second ones.
	jet     *Scalar
	entries []entry
	// places gives so many landmarks; see landmarks.go.
	places     *Scalar
	placeCount int
}

// surveyedHints is the number of the data's values that every integral starts from.
const surveyedHints = 17

// An integral's routine takes the whole range, the part of it, then the
// integrand's arguments.
const integralEnds = 4

// LogIntegral returns a function that builds the log of the integral of
// exp(logf) over the variable u, from a to b, which lie in the range from lo to
// hi. If discrete is set it is the sum over the whole numbers above a, up to b.
// The result is NaN where the integral is infinite or cannot be found. But if it divides
// a density, a whole integral that cannot be found is -Inf. The likelihood then overflows,
// which tells a search that float64 ends there, and not the model.
//
// Its derivatives are means under the integrand. That misses what a moving
// end, jump or kink adds, so those are left to differences.
func (g *Graph) LogIntegral(u, logf Expr, discrete, divides bool) func(lo, hi, a, b Expr) Expr {
	exact := g.exactOrder(logf)
	uses := g.uses(max(logf, u))
	if logf < u {
		clear(uses)
	}
	// The arguments are the largest parts that are free of u.
	var args []Expr
	free := func(e Expr) {
		if g.nodes[e].op != opConst && !slices.Contains(args, e) {
			args = append(args, e)
		}
	}
	varies := make([]bool, len(uses))
	varies[u] = true
	for e := u + 1; e <= logf; e++ {
		n := &g.nodes[e]
		if uses[e] == 0 || !slices.ContainsFunc(n.operands(), func(a Expr) bool { return varies[a] }) {
			continue
		}
		varies[e] = true
		for _, a := range n.operands() {
			if !varies[a] {
				free(a)
			}
		}
		switch {
		case !g.UsesParams(e) || discrete:
		case g.isComparison(e):
			exact = calculus.Value
		case n.op == opAbs || n.op == opMin || n.op == opMax:
			exact = min(exact, calculus.Gradient)
		}
	}
	if !varies[logf] {
		free(logf)
	}
	f := newIntegrand(g, u, logf, args, exact)
	f.discrete, f.divides = discrete, divides
	routines := map[integralKind]*Routine{}
	return func(lo, hi, a, b Expr) Expr {
		all := append([]Expr{lo, hi, a, b}, args...)
		kind := integralKind{
			moving: slices.ContainsFunc(all[:integralEnds], g.UsesParams),
			shared: !g.UsesRows(lo) && !g.UsesRows(hi) && !slices.ContainsFunc(args, g.UsesRows),
		}
		if routines[kind] == nil {
			routines[kind] = f.routine(kind, exact)
		}
		return g.Call(routines[kind], all...)
	}
}

// An integralKind says how an integral is used.
type integralKind struct {
	// moving: an end depends on the parameters.
	moving bool
	// shared: all rows have the same whole integral, so it is cheap to check against them.
	shared bool
}

func (f *integrand) routine(kind integralKind, exact calculus.Order) *Routine {
	r := &Routine{Name: "integral", Exact: calculus.Value}
	if !kind.moving {
		r.Exact, r.passive = exact, 1<<integralEnds-1
	}
	r.New = func(hints []float64) func(*Call) { return f.newIntegrator(hints, kind.shared).call }
	return r
}

func newIntegrand(src *Graph, u, logf Expr, args []Expr, exact calculus.Order) *integrand {
	k, a := len(args), newAlgebra(NewGraph())
	a.careful = true
	copies := map[Expr]Expr{u: a.Param(k, src.nodes[u].sign)}
	for i, arg := range args {
		copies[arg] = a.Param(i, src.nodes[arg].sign)
	}
	root := a.adopt(src, logf, copies)
	f := &integrand{args: k, value: NewScalar(a.Graph, k+1, root)}
	places := a.landmarks(copies[u], root)
	f.places, f.placeCount = NewScalar(a.Graph, k+1, places...), len(places)
	if exact == calculus.Value {
		return f
	}
	d, outputs := newDeriver(a, root, k+1), make([]Expr, k)
	for _, p := range d.gradient() {
		if int(p.variable) < k {
			outputs[p.variable] = p.e
		}
	}
	if exact == calculus.Hessian {
		for _, h := range d.hessian() {
			if int(h.j) < k {
				f.entries, outputs = append(f.entries, h), append(outputs, h.e)
			}
		}
	}
	f.jet = NewScalar(a.Graph, k+1, outputs...)
	return f
}

// An integrator integrates for one goroutine. It keeps the integral over the
// whole range, which all the parts of it are cut from.
type integrator struct {
	*integrand
	value, jet *sweep
	places     *Frame
	hints      []float64
	surveyed   []float64 // some of the hints
	witnesses  []float64 // all of them, if the integral is to be checked
	point      []float64 // the arguments, then the variable

	lo, hi  float64
	known   bool
	whole   *numeric.Integral // nil if there is none
	failure error             // why not

	nodes, weights, slopes []float64
}

func (f *integrand) newIntegrator(hints []float64, shared bool) *integrator {
	n := &integrator{integrand: f, value: newSweep(f.value, hints), hints: hints, point: make([]float64, f.args+1)}
	n.places = f.places.Frame(hints)
	count := min(len(hints), surveyedHints)
	for i := range count {
		n.surveyed = append(n.surveyed, hints[i*(len(hints)-1)/max(count-1, 1)])
	}
	if shared && count < len(hints) {
		n.witnesses = hints
	}
	return n
}

func (n *integrator) logf(dst, u []float64) {
	n.value.run(n.point, u, func(first, count int) { copy(dst[first:], n.value.output(0)[:count]) })
}

func (n *integrator) call(c *Call) {
	lo, hi, a, b, args := c.Args[0], c.Args[1], c.Args[2], c.Args[3], c.Args[integralEnds:]
	if lo != n.lo || hi != n.hi || !slices.Equal(args, n.point[:n.args]) {
		n.lo, n.hi, n.known = lo, hi, false
		copy(n.point, args)
	}
	n.nodes, n.weights = n.nodes[:0], n.weights[:0]
	var part interface {
		Rule(nodes, weights []float64) (_, _ []float64)
	}
	c.Value = math.NaN()
	if n.discrete {
		if sum, err := numeric.Sum(n.logf, a+1, b, n.hints); err == nil {
			c.Value, part = sum.Log, sum
		}
	} else if integral := n.between(a, b); integral != nil {
		c.Value, part = integral.Log, integral
	} else if n.divides && a <= lo && b >= hi && errors.Is(n.failure, numeric.ErrInaccurate) {
		c.Value = math.Inf(-1)
	}
	if c.order > calculus.Value {
		clear(c.grad)
		clear(c.hess)
		if numeric.Finite(c.Value) {
			n.nodes, n.weights = part.Rule(n.nodes, n.weights)
			n.differentiate(c)
		}
	}
}

func (n *integrator) between(a, b float64) *numeric.Integral {
	if !n.known {
		n.whole, n.failure = numeric.IntegrateWitnessed(n.logf, n.lo, n.hi, n.likelyPeaks(), n.witnesses)
		n.known = true
	}
	if n.whole == nil || a <= n.lo && b >= n.hi {
		return n.whole
	}
	part, _ := n.whole.Between(a, b)
	return part
}

// likelyPeaks returns where a narrow peak may be: at the data, at an argument, or where the
// formula shows one.
func (n *integrator) likelyPeaks() []float64 {
	peaks := slices.Concat(n.surveyed, n.point[:n.args])
	n.places.Set(n.point)
	for i := range n.placeCount {
		peaks = append(peaks, n.places.Output(i))
	}
	return peaks
}

// differentiate takes the gradient as the mean of the integrand's, and the
// Hessian as the mean of its Hessian plus the covariance of its gradient.
func (n *integrator) differentiate(c *Call) {
	if n.jet == nil {
		n.jet = newSweep(n.integrand.jet, n.hints)
	}
	k, width := n.args, len(c.Args)
	grad, hess := c.grad[integralEnds:], c.hess[min(len(c.hess), integralEnds*(width+1)):]
	n.slopes = n.slopes[:0]
	n.jet.run(n.point, n.nodes, func(first, count int) {
		weights := n.weights[first:][:count]
		for at, w := range weights {
			for i := range k {
				slope := n.jet.output(i)[at]
				n.slopes, grad[i] = append(n.slopes, slope), grad[i]+w*slope
			}
		}
		for i, h := range n.entries {
			hess[int(h.i)*width+int(h.j)] += vec.Dot(weights, n.jet.output(k + i)[:count])
		}
	})
	for at, w := range n.weights {
		slopes := n.slopes[at*k:][:k]
		for i, s := range slopes {
			for j := i; j < k; j++ {
				hess[i*width+j] += w * (s - grad[i]) * (slopes[j] - grad[j])
			}
		}
	}
}
