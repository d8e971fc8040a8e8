package model

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/mle/mle/constraint"
	"github.com/mle/mle/internal/calculus"
	"github.com/mle/mle/internal/expr"
)

// A Response declares that a [Func] is the density of one of its columns, given
// the others. That makes it a [Law], which can be censored, truncated and mixed,
// and whose fit has quantiles and random draws.
type Response struct {
	// Column is by default the Func's only column, or else x. It is the whole row if
	// the Func names no columns.
	Column string
	// Range holds its values. The zero value is the real line.
	Range constraint.Domain
	// Discrete says that they are whole numbers. The range needs a lower end then.
	Discrete bool
	// Unnormalized says that the function lacks its normalising constant, which
	// is then found by quadrature or by summing.
	Unnormalized bool

	// The rest is optional, and computed from the density where it is missing.
	// Each is staged as Func.LogProb is, and is of the normalised distribution.
	// Rand must ignore the row's response.
	LogCDF, LogSurvival func(theta []float64) func(row []float64) float64
	Rand                func(theta []float64) func(row []float64, rng *rand.Rand) float64
}

// Density returns the law of the column x whose density is proportional to
// exp(logf) from low to high. Either end may be infinite. A theta at which that
// has no finite integral is impossible.
func Density(logf func(theta []float64, x float64) float64, low, high float64, params ...Param) *Func {
	f := New(func(theta, row []float64) float64 { return logf(theta, row[0]) }, params...)
	f.Response = &Response{Range: constraint.Closed(low, high), Unnormalized: true}
	return f
}

// rowNames returns the columns of a Func that has a response, and its place in them.
func (f *Func) rowNames() (names []string, response int) {
	if f.Response.Column == "" && len(f.Columns) == 1 {
		return f.Columns, 0
	}
	name := cmp.Or(f.Response.Column, "x")
	if f.Columns == nil {
		return []string{name}, 0
	}
	return f.Columns, slices.Index(f.Columns, name)
}

// bindLaw binds a Func that has a response.
func (f *Func) bindLaw(data *Data) (*Bound, error) {
	names, _ := f.rowNames()
	formula, err := Observed{Law: f}.compile(names)
	if err != nil {
		return nil, err
	}
	b, err := formula.Bind(data)
	if err == nil && !f.Response.Unnormalized && len(b.Rows.Columns) == len(names) {
		b.Form = f // which is quicker, and may have a score
	}
	return b, err
}

func (f *Func) compose(c *composer, suffix string) *law {
	g, r := c.g, f.Response
	if r == nil {
		c.failf(0, "a Go function is a distribution only if it declares its Response")
	}
	names, response := f.rowNames()
	lo, _ := r.Range.Lower()
	switch err := cmp.Or(f.check(), r.Range.Check()); {
	case err != nil:
		c.failf(0, "%v", err)
	case response < 0:
		c.failf(0, "the response %s is not among the function's Columns", cmp.Or(r.Column, "x"))
	case r.Discrete && math.IsInf(lo, 0):
		c.failf(0, "a discrete response needs a Range with a lower end")
	}
	if err := f.checkWrapped(); err != nil {
		c.failf(0, "%v", err)
	}
	c.response = cmp.Or(c.response, names[response])
	args, size := f.arguments(c, suffix, names, response)
	call := func(stage func([]float64) func([]float64) float64) func(x expr.Expr) expr.Expr {
		routine := f.routine(stage, size)
		return func(x expr.Expr) expr.Expr {
			args[size+response] = x
			return g.Call(routine, args...)
		}
	}

	l, logf := c.newLaw("the function", support{Domain: r.Range, discrete: r.Discrete}), call(f.staged())
	l.logProb = func(x expr.Expr, _ bool) expr.Expr { return logf(x) }
	u := g.Local(0)
	c.addIntegrals(l, u, logf(u), l.low, l.high, r.Unnormalized)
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
	if sum := l.logBetween; tails[0] == nil && tails[1] == nil && r.Discrete && !r.Unnormalized && l.high == c.infinity() {
		tails[0] = func(x expr.Expr) expr.Expr { return sum(l.low, x, false) }
		// The endless sum might never settle, so it is tried only where the
		// complement is losing its digits.
		tails[1] = func(x expr.Expr) expr.Expr {
			far := c.below(g.Const(-1e-5), tails[0](x))
			rest := sum(x, c.choose(far, l.high, x), false)
			return c.choose(c.and(far, c.below(rest, g.Const(0))), rest, complement(tails[0](x)))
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
		c.addDifferences(l)
	}
	if r.Rand != nil {
		l.args, l.draw = slices.Clone(args), func(rng *rand.Rand, args []float64) float64 {
			if !f.Concurrent {
				f.turn.staged = nil
			}
			return r.Rand(args[:size:size])(args[size:], rng)
		}
		l.args[size+response] = g.Const(math.NaN())
	}
	return l
}

// staged returns the log-density in two stages, whichever form it was given in.
func (f *Func) staged() func(theta []float64) func(row []float64) float64 {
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

// routine returns a staged function of f as one of size parameters, then a row.
func (f *Func) routine(stage func([]float64) func([]float64) float64, size int) *expr.Routine {
	return &expr.Routine{Name: "go", Exact: calculus.Value, New: func([]float64) func(*expr.Call) {
		var theta, row []float64
		var inner func([]float64) float64
		return func(c *expr.Call) {
			// Stages that share scratch space hold only until another theta is staged.
			if now := c.Args[:size]; inner == nil || !slices.Equal(theta, now) || !f.Concurrent && !slices.Equal(f.turn.staged, now) {
				theta = slices.Clone(now)
				if inner = stage(slices.Clone(now)); !f.Concurrent {
					f.turn.staged = theta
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
