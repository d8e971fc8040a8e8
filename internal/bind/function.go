package bind

import (
	"math"
	"math/rand/v2"
	"slices"
	"strconv"

	"github.com/mle/mle/constraint"
	"github.com/mle/mle/internal/calculus"
	"github.com/mle/mle/internal/expr"
	"github.com/mle/mle/internal/family"
	"github.com/mle/mle/internal/syntax"
)

// A Function is a Go function of one row, as model.Func states it, or of several, as model.Grouped does.
type Function struct {
	Declarations
	LogDensity func(theta, row []float64) float64
	LogProb    func(theta []float64) func(row []float64) float64
	Score      func(theta []float64) func(dst, row []float64)
	// Terms, in place of those, gets the rows that agree in GroupBy, or else a series.
	Terms   func(dst, theta []float64, columns [][]float64)
	GroupBy []*syntax.Node

	// The row is Columns, of which Factors hold codes, then a value for each of Predictors.
	// That is a vector's declaration by a column, or a named call of linear.
	Columns, Factors []string
	Predictors       []*syntax.Statement
	// Random declares latent variables, whose values end the row.
	Random []*syntax.Statement
	// Response, if set, makes it the density of Columns[ResponseAt]. That is otherwise -1.
	Response   *Response
	ResponseAt int

	// Suffix follows the names of its parameters and reports. Nested says that it is
	// only one part of a distribution.
	Suffix string
	Nested bool
}

// A Response is model.Response, field for field.
type Response struct {
	Column                 string
	Range                  constraint.Domain
	Discrete, Unnormalized bool
	LogCDF, LogSurvival    func(theta []float64) func(row []float64) float64
	Rand                   func(theta []float64) func(row []float64, rng *rand.Rand) float64
}

// A goCall is a function with its arguments: size parameters, then the row, in which
// any response is left open.
type goCall struct {
	*Function
	args []expr.Expr
	size int
}

// addFunction adds all of the next Go function but its density.
func (b *builder) addFunction() {
	f, first := b.spec.Functions[len(b.calls)], b.size
	c := &goCall{Function: f}
	b.calls, b.callsGo = append(b.calls, c), true
	for _, turn := range f.Turns {
		if !slices.Contains(b.turns, turn) {
			b.turns = append(b.turns, turn)
		}
	}
	for _, p := range f.Params {
		_, space, err := p.entries()
		if err != nil {
			b.start.Failf("parameter %s: %v", p.Name, err)
		}
		for _, d := range space.Domains {
			c.args = append(c.args, b.nextParam(d))
		}
		p.Name += f.Suffix
		b.addParam(p)
	}
	c.size = len(c.args)
	var predictors []expr.Expr
	for _, s := range f.Predictors {
		if s.Kind == syntax.ParamStatement {
			k := b.addVector(s.Names[0], stated{domain: b.domain(s.Clauses)})
			for _, column := range s.Names[0].Parts {
				predictors = append(predictors, k.own[column.Text])
			}
		} else {
			predictors = append(predictors, b.expression(s.Value))
		}
	}
	latents := b.addLatents(c)
	b.addDeclarations(f, first, b.size-first)
	for i, name := range f.Columns {
		var value expr.Expr
		if slices.Contains(f.Factors, name) {
			value, _ = b.levels(name, b.start)
		} else if i != f.ResponseAt {
			value = b.column(name, b.start)
		}
		c.args = append(c.args, value)
	}
	c.args = slices.Concat(c.args, predictors, latents)
	if f.Terms != nil {
		b.groupRows(f)
	}
}

// callOf returns the function that a node calls.
func (b *builder) callOf(x *syntax.Node) *goCall {
	i, _ := strconv.Atoi(x.Text)
	return b.calls[i]
}

// addDeclarations adds the constraints, the penalty and the reports of a function
// that has size parameters from first on.
func (b *builder) addDeclarations(f *Function, first, size int) {
	for _, k := range f.Constraints {
		k.Func, k.Grad = shifted(k.Func, k.Grad, first, size)
		b.program.constraints = append(b.program.constraints, k)
	}
	b.penalties = append(b.penalties, penalty{f.Penalty, f.PenaltyGrad, first, size})
	b.once.functions = append(b.once.functions, penalty{f.Once, f.OnceGrad, first, size})
	for _, report := range f.Reports {
		if report.query != nil && f.Nested {
			b.start.Failf("report %s is of one part of the distribution; put it in the Reports of an Observed, for the whole", report.Name)
		}
		report.Name += f.Suffix
		report.Func, report.Grad = shifted(report.Func, report.Grad, first, size)
		b.reports = append(b.reports, report)
	}
}

// functionLaw returns the law of a Go function that has a response.
func (b *builder) functionLaw(f *goCall) *law {
	g, r, args, size := b.g, f.Response, f.args, f.size
	call := func(stage func([]float64) func([]float64) float64) func(x expr.Expr) expr.Expr {
		routine := f.routine(stage)
		return func(x expr.Expr) expr.Expr {
			args[size+f.ResponseAt] = x
			return g.Call(routine, args...)
		}
	}

	l, logf := b.newLaw("the function", family.Support{Domain: r.Range, Discrete: r.Discrete}), call(f.Staged())
	l.callsGo, l.logProb = true, func(x expr.Expr, _ bool) expr.Expr { return logf(x) }
	u := g.Local(0)
	b.addIntegrals(l, u, logf(u), l.low, l.high, r.Unnormalized)
	var tails [2]func(expr.Expr) expr.Expr
	for i, stage := range []func([]float64) func([]float64) float64{r.LogCDF, r.LogSurvival} {
		if stage != nil {
			tails[i] = call(stage)
		}
	}
	if !r.Unnormalized && (tails[0] != nil || tails[1] != nil) {
		l.integrates = false
	}
	complement := func(tail expr.Expr) expr.Expr { return g.Builtin("log1mexp", g.Builtin("min", tail, g.Const(0))) }
	if sum := l.logBetween; tails[0] == nil && tails[1] == nil && r.Discrete && !r.Unnormalized && l.high == b.plusInf() {
		tails[0] = func(x expr.Expr) expr.Expr { return sum(l.low, x, false) }
		// The endless sum might never settle, so it is tried only where the
		// complement is losing its digits.
		tails[1] = func(x expr.Expr) expr.Expr {
			far := b.below(g.Const(-1e-5), tails[0](x))
			rest := sum(x, b.choose(far, l.high, x), false)
			return b.choose(b.and(far, b.below(rest, g.Const(0))), rest, complement(tails[0](x)))
		}
	}
	if tails[0] != nil || tails[1] != nil {
		l.logTail = func(x expr.Expr, upper bool) expr.Expr {
			own, other := tails[0], tails[1]
			if upper {
				own, other = other, own
			}
			if own != nil {
				return own(x)
			}
			return complement(other(x))
		}
		b.addDifferences(l)
	}
	if r.Rand != nil {
		l.args, l.draw = slices.Clone(args), func(rng *rand.Rand, args []float64) float64 {
			for _, turn := range f.Turns {
				turn.staged = nil
			}
			return r.Rand(args[:size:size])(args[size:], rng)
		}
		l.args[size+f.ResponseAt] = g.Const(math.NaN())
	}
	return l
}

// Staged returns the log-density in two stages, whichever form it was given in.
func (f *Function) Staged() func(theta []float64) func(row []float64) float64 {
	if f.LogProb != nil {
		return f.LogProb
	}
	return func(theta []float64) func([]float64) float64 {
		own := make([]float64, len(theta))
		return func(row []float64) float64 {
			copy(own, theta)
			return f.LogDensity(own, row)
		}
	}
}

// routine returns a staged function as one of the call's arguments.
func (f *goCall) routine(stage func([]float64) func([]float64) float64) *expr.Routine {
	size, shared := f.size, len(f.Turns) > 0
	return &expr.Routine{Name: "go", Exact: calculus.Value, New: func([]float64) func(*expr.Call) {
		var theta, row []float64
		var inner func([]float64) float64
		return func(c *expr.Call) {
			// Stages that share scratch space hold only until another theta is staged.
			if now := c.Args[:size]; inner == nil || !slices.Equal(theta, now) || shared && !slices.Equal(f.Turns[0].staged, now) {
				theta = slices.Clone(now)
				inner = stage(slices.Clone(now))
				if shared {
					f.Turns[0].staged = theta
				}
			}
			row = append(row[:0], c.Args[size:]...)
			c.Value = inner(row)
		}
	}}
}

// shifted returns a function of size parameters, and its gradient, as those of all
// parameters, of which its own begin at first. Either may be nil.
func shifted(f func([]float64) float64, grad func(dst, theta []float64), first, size int) (all func([]float64) float64, allGrad func(dst, theta []float64)) {
	if f != nil {
		all = func(theta []float64) float64 { return f(theta[first:][:size]) }
	}
	if grad != nil {
		allGrad = func(dst, theta []float64) {
			clear(dst)
			grad(dst[first:][:size], theta[first:][:size])
		}
	}
	return all, allGrad
}
