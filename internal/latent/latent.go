// Package latent integrates and sums latent variables out of a likelihood, so that they
// never reach the solver.
//
// With one factor, or nested ones, a group's likelihood is a sum over nodes: the values of
// a discrete variable, or a quadrature rule about the mode of continuous ones. The rule is
// raised until it is accurate. With the nodes held, the gradient is the posterior mean of a
// node's gradient, and the Hessian is the mean of its Hessian plus the variance of its
// gradient (Louis, 1982). Crossed factors take Laplace's approximation.
//
//	latent.go      the model, its plan, and the choice of method
//	worker.go      takes units a batch at a time; memory.go has what batches have learnt
//	merge.go       takes equal units once
//	rows.go        a row's term and its derivatives, with the variables at given values
//	factors.go     how the variables' groups lie in one another
//	rules.go       nodes and weights
//	mode.go        the mode and the curvature of nested variables
//	cliff.go       a better centre for an integrand that falls steeply
//	quadrature.go  the sum over nodes; accuracy.go raises its rule until the error is small
//	louis.go       its derivatives
//	summit.go      the joint mode of crossed variables; bordered.go has its algebra
//	laplace.go     Laplace's approximation about it
//	peak.go        the likelihood at it, where the variables are a factor's many parameters
//	survey.go      their covariance, and their own likelihoods
//	posterior.go   after a fit: the integral's error, and the variables given the data
package latent

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"sync"

	"github.com/mle/mle/internal/calculus"
	"github.com/mle/mle/internal/expr"
	"github.com/mle/mle/internal/frame"
	"github.com/mle/mle/internal/span"
)

// A Variable has one value for each group. A continuous one ranges over all real numbers,
// and is about 1 in size.
type Variable struct {
	// Column is the input that stands for it. Key has the codes of its groups, or is -1 if
	// each row has its own.
	Column, Key int
	// Prior is the log of its density or probability, given the variables before it.
	Prior expr.Expr
	// A Discrete one takes the whole numbers from Low to High, which may be infinite.
	Discrete  bool
	Low, High float64
	// Levels, unless nil, makes it a parameter for each group, which is maximised over. It then
	// has no prior, and all the other variables must be like it.
	Levels *Levels
}

// A Model is the log-likelihood of a row, given some variables.
type Model struct {
	Graph           *expr.Graph
	Params, Columns int
	Terms           []expr.Term
	Variables       []Variable
}

// A Plan is a compiled model. It is safe for concurrent use.
type Plan struct {
	variables []Variable
	// continuous lists those variables, and so gives each its axis.
	continuous []int
	// The model's columns are followed by the weights, and then by one for each variable that
	// marks the first row of each group. That row's term holds the prior.
	columns int
	params  int

	mu    sync.Mutex
	graph *expr.Graph
	terms []expr.Term
	// versions has one for each set of terms that some data has needed.
	versions map[string]*version
}

// A version is a plan without the terms that are for no row.
type version struct {
	// normal says that the integrand is a Normal density, whatever the parameters.
	normal  bool
	read    []int // the columns of data
	quick   *programs
	careful func() *programs
}

// programs compute a row's term and its derivatives.
type programs struct {
	*expr.Rowwise
	// fixed gives the parts that depend on no variable, which follow the plan's columns.
	fixed *expr.RowProgram
	// inAxes gives the term, its slope along each axis, and the lower half of its curvature.
	value, inAxes *expr.RowProgram
	// slopes and bends are in the parameters and predictors. first gives the slopes, and then
	// those along each axis. second gives the slopes and the bends.
	slopes, bends []expr.Derivative
	first, second *expr.RowProgram
	// whole gives every derivative, those along the axes too. Only levels need it.
	every []expr.Derivative
	whole *expr.RowProgram
}

// NewPlan returns the plan of a model.
func NewPlan(m Model) *Plan {
	p := &Plan{variables: slices.Clone(m.Variables), columns: m.Columns, params: m.Params, terms: slices.Clone(m.Terms), versions: map[string]*version{}}
	var es []*expr.Expr
	for i := range p.terms {
		es = append(es, &p.terms[i].Where, &p.terms[i].Value)
	}
	for i := range p.variables {
		es = append(es, &p.variables[i].Prior)
		if !p.variables[i].Discrete {
			p.continuous = append(p.continuous, i)
		}
	}
	p.graph = m.Graph.Copy(es...)
	return p
}

// versionFor compiles the terms that some rows need.
func (p *Plan) versionFor(u *frame.Units) *version {
	p.mu.Lock()
	defer p.mu.Unlock()
	g := p.graph
	term, key := g.Const(0), ""
	for _, t := range p.terms {
		some, all := g.Holds(t.Where, u.Columns[:p.columns], u.Len)
		if all {
			term = g.Apply(expr.Add, term, t.Value)
		} else if some {
			term = g.Apply(expr.Add, term, g.If(t.Where, t.Value, g.Const(0)))
		}
		key += fmt.Sprint(some, all)
	}
	if p.versions[key] != nil {
		return p.versions[key]
	}
	term = g.Apply(expr.Mul, g.Column(p.columns), term)
	var inputs []int
	for i, v := range p.variables {
		term, inputs = g.Apply(expr.Add, term, g.Times(g.Column(p.columns+1+i), v.Prior)), append(inputs, v.Column)
	}
	g = g.Copy(&term)
	v := &version{normal: len(p.continuous) == len(inputs) && g.Degree(term, inputs) <= 2, quick: p.compile(g, term, false)}
	v.read = slices.DeleteFunc(g.Columns(term), func(c int) bool { return c < 0 || c >= p.columns || slices.Contains(inputs, c) })
	v.careful = sync.OnceValue(func() *programs { return p.compile(g, term, true) })
	p.versions[key] = v
	return v
}

func (p *Plan) maximized() bool { return p.variables[0].Levels != nil }

func (p *Plan) width() int { return p.columns + 1 + len(p.variables) }

func (p *Plan) compile(g *expr.Graph, term expr.Expr, careful bool) *programs {
	r := &programs{Rowwise: expr.NewRowwise(g, p.params, p.width(), careful, &term)}
	if r.Exact() < calculus.Hessian {
		r.fixed = r.Keep(p.width(), term)
		r.value = r.Compile(term)
		return r
	}
	axes := len(p.continuous)
	axisOf := func(variable int) int {
		return slices.IndexFunc(p.continuous, func(i int) bool { return p.variables[i].Column == r.InputOf(variable) })
	}
	inAxes := append([]expr.Expr{term}, slices.Repeat([]expr.Expr{r.Const(0)}, axes+triangle(axes))...)
	first, second := r.Derive(term, calculus.Hessian)
	for _, d := range first {
		if a := axisOf(d.J); a >= 0 {
			inAxes[1+a] = d.E
		} else if r.InputOf(d.J) < 0 {
			r.slopes = append(r.slopes, d)
		}
	}
	for _, d := range second {
		if a, b := axisOf(d.I), axisOf(d.J); a >= 0 && b >= 0 {
			inAxes[1+axes+cell(a, b)] = d.E
		} else if r.InputOf(d.I) < 0 && r.InputOf(d.J) < 0 {
			r.bends = append(r.bends, d)
		}
	}
	all := slices.Clone(inAxes)
	r.every = slices.Concat(r.slopes, r.bends)
	if p.maximized() {
		r.every = slices.Concat(first, second)
	}
	for _, d := range r.every {
		all = append(all, d.E)
	}
	r.fixed = r.Keep(p.width(), all...)
	r.value = r.Compile(term)
	r.inAxes, r.second = r.Compile(inAxes...), r.CompileDerivatives(nil, r.slopes, r.bends)
	r.first = r.CompileDerivatives(inAxes[1:1+axes], r.slopes)
	if p.maximized() {
		r.whole = r.CompileDerivatives(nil, r.every)
	}
	return r
}

// triangle returns the size of the lower half of an n×n matrix, and cell the place of an entry in it.
func triangle(n int) int { return n * (n + 1) / 2 }

func cell(i, j int) int { return triangle(max(i, j)) + min(i, j) }

// A Method is a way to integrate.
type Method string

// The methods.
const (
	Exact      Method = "exact"
	Quadrature Method = "quadrature"
	Laplace    Method = "laplace"
)

// Options say how to evaluate a plan.
type Options struct {
	// Laplace asks for that approximation, even where quadrature is possible.
	Laplace bool
	// Opaque takes no exact derivative.
	Opaque bool
	// Hints are typical values of the data, for a term's own integrals.
	Hints []float64
	// Kept lists the levels, by their parameters, that take the values they are given.
	Kept []int
}

// An Engine is a plan with the factors of some data. It is a [span.Engine].
type Engine struct {
	*Plan
	*version
	Options
	// rough stops at the rule of one node.
	rough   bool
	crossed bool
	factors []factor
	// order gives each axis its place among the factors' own, the coarsest first.
	order []int
}

// On returns the engine for some units, and for any selection of them.
func (p *Plan) On(u *frame.Units, o Options) (*Engine, error) {
	e := &Engine{Plan: p, version: p.versionFor(u), Options: o, factors: p.factorsOf(u)}
	e.Opaque = e.Opaque || e.quick.Exact() < calculus.Hessian
	if e.Opaque && e.normal { // a Go function would not show it, and one node needs an exact curvature
		e.version = new(*e.version)
		e.normal = false
	}
	for _, f := range e.factors {
		e.order = append(e.order, f.axes...)
	}
	discrete := len(p.continuous) < len(p.variables)
	crossed, nodes := !nested(u, e.factors), e.nodesAt(leastRung, 0)
	switch {
	case p.maximized():
		e.crossed, e.Laplace = len(e.factors) > 1, true
		return e, e.checkBorder(u)
	case discrete && crossed:
		return nil, errors.New("a discrete random variable cannot be summed out where factors are crossed")
	case discrete && o.Laplace:
		return nil, errors.New("a discrete random variable is summed out exactly, and has no Laplace approximation")
	case discrete && nodes > mostNodes:
		return nil, fmt.Errorf("a group's random variables need %.3g terms together, past the limit of %d", nodes, mostNodes)
	}
	e.crossed, e.Laplace = crossed, o.Laplace || crossed || nodes > mostNodes
	if err := e.checkWeights(u); err != nil {
		return nil, err
	}
	if e.Laplace {
		return e, e.checkBorder(u)
	}
	return e, e.checkDiscrete()
}

// nodesAt counts the nodes of one group, with the rules of a rung and of a span.
func (e *Engine) nodesAt(rung, span int) float64 {
	nodes := math.Pow(float64(len(ladder()[rung].nodes)), float64(len(e.continuous)))
	for _, v := range e.variables {
		if v.Discrete {
			nodes *= float64(v.count(span))
		}
	}
	return nodes
}

// eachRow reports whether the only groups are the rows, each of which then stands for as
// many as it weighs.
func (e *Engine) eachRow() bool { return len(e.factors) == 1 && e.factors[0].eachRow }

func (e *Engine) checkWeights(u *frame.Units) error {
	switch {
	case u.Weights == nil || e.eachRow():
		return nil
	case u.Sampling:
		return errors.New("sampling weights have no agreed meaning within a group's integral; use frequency weights, or none")
	case e.factors[len(e.factors)-1].eachRow:
		return errors.New("a random variable for each row cannot be joined with both weights and groups; give each observation a row of its own")
	}
	return nil
}

// Exact implements [span.Engine].
func (e *Engine) Exact() calculus.Order {
	switch {
	case e.Opaque:
		return calculus.Value
	case e.Laplace && !e.maximized():
		return calculus.Gradient
	}
	return calculus.Hessian
}

// NeedsInterior reports whether derivatives on a closed bound must be taken from inside. A
// value whose probability is 0 there has no weight, and yet has a slope.
func (e *Engine) NeedsInterior() bool { return len(e.continuous) < len(e.variables) }

// Rough returns an engine whose values cost far less, and serve to compare starts. It is nil
// if this one's cost no more.
func (e *Engine) Rough() *Engine {
	if e.Laplace || e.normal || len(e.continuous) == 0 {
		return nil
	}
	rough := *e
	rough.rough = true
	return &rough
}

// Workers implements [span.Engine].
func (e *Engine) Workers(u *frame.Units, n int) (workers []span.Worker) {
	shared := newMemory(u)
	for i := range n {
		w := e.newWorker(u, shared)
		w.leads, workers = i == 0, append(workers, w)
	}
	return workers
}

func (e *Engine) newWorker(u *frame.Units, shared *memory) *worker {
	w := &worker{rows: e.newRows(u), memory: shared}
	switch {
	case e.maximized():
		w.method = newPeak(w.rows, shared)
	case e.Laplace:
		w.method = &laplace{summit: summit{rows: w.rows}, memory: shared}
	default:
		w.method = newQuadrature(w.rows, shared)
	}
	return w
}
