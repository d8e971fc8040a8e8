package bind

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/mle/mle/constraint"
	"github.com/mle/mle/internal/expr"
	"github.com/mle/mle/internal/family"
	"github.com/mle/mle/internal/syntax"
	"gonum.org/v1/gonum/stat"
)

func jointFamilies() []jointFamily {
	return []jointFamily{
		{"multinormal", []string{"means", "sds", "correlation"}, (*builder).multinormal},
		{"multi_t", []string{"locations", "scales", "correlation", "df"}, (*builder).multiT},
		{"multinomial", []string{"weights"}, (*builder).multinomial},
		{"dirichlet", []string{"shapes"}, (*builder).dirichlet},
	}
}

// oneForEach returns a list with an entry for each of n values, and requires each to lie in d.
func (b *builder) oneForEach(j *joint, x *syntax.Node, n int, noun string, d constraint.Domain) []expr.Expr {
	entries := b.list(x)
	if len(entries) != n && !b.needsLevels {
		x.Begins().Failf("%s wants a %s for each of its %d values, not %d", j.whole.name, noun, n, len(entries))
	}
	entries = slices.Repeat(entries, n)[:n:n] // in a draft, a vector by levels lacks its true length
	for i, e := range entries {
		b.requireIn(&j.whole, x.Begins(), e, d, fmt.Sprintf("%s %d of %s", noun, i+1, j.whole.name))
	}
	return entries
}

func (b *builder) addUp(es []expr.Expr) expr.Expr {
	total := b.g.Const(0)
	for _, e := range es {
		total = b.plus(total, e)
	}
	return total
}

// An ellipse is the centre and the spread of a multivariate normal or t.
type ellipse struct {
	centres, scales []expr.Expr
	correlations    [][]expr.Expr
	lower           [][]expr.Expr // the Cholesky factor
	logVolume       expr.Expr     // the log of its determinant
}

// ellipse reads the first three arguments of a call, and gives j their requirements and their values to draw with.
func (b *builder) ellipse(j *joint, call *syntax.Node, n int, centre, scale string) *ellipse {
	g, at := b.g, call.Parts[2].Begins()
	e := &ellipse{
		centres:      b.oneForEach(j, call.Parts[0], n, centre, constraint.Real),
		scales:       b.oneForEach(j, call.Parts[1], n, scale, constraint.Positive),
		correlations: b.correlations(call.Parts[2], n),
		logVolume:    g.Const(0),
	}
	var pivots []expr.Expr
	e.lower, pivots = b.cholesky(e.scales, e.correlations)
	for i, pivot := range pivots {
		for _, rho := range e.correlations[i][:i] {
			b.requireIn(&j.whole, at, rho, constraint.Open(-1, 1), "a correlation of "+j.whole.name)
		}
		if i > 1 {
			what := fmt.Sprintf("the share of variance that the correlations of %s leave to value %d", j.whole.name, i+1)
			b.require(&j.whole, at, b.below(g.Const(0), pivot), pivot, what, "a number > 0, as in a positive definite matrix")
		}
		e.logVolume = b.plus(e.logVolume, b.plus(g.Builtin("log", e.scales[i]), g.Apply(expr.Div, g.Builtin("log", pivot), g.Const(2))))
	}
	j.args = slices.Concat(e.centres, slices.Concat(e.lower...))
	return e
}

// squaredDistance returns the square of Mahalanobis's distance of xs from the centre.
func (b *builder) squaredDistance(e *ellipse, xs []expr.Expr) expr.Expr {
	g := b.g
	var zs, squares []expr.Expr
	for i, x := range xs {
		rest := b.minus(x, e.centres[i])
		for k, z := range zs {
			rest = b.minus(rest, g.Apply(expr.Mul, e.lower[i][k], z))
		}
		zs = append(zs, g.Apply(expr.Div, rest, e.lower[i][i]))
		squares = append(squares, g.Apply(expr.Pow, zs[i], g.Const(2)))
	}
	return b.addUp(squares)
}

// startShrinkage draws a start's correlations toward 0, and so well inside their space.
const startShrinkage = 0.95

// proposeCorrelations has l propose the correlations of the values too.
func (e *ellipse) proposeCorrelations(g *expr.Graph, l *law, xs []expr.Expr) {
	own, reader := l.propose, expr.NewReader(g, xs...)
	l.propose = func(p *proposal, s *family.Sample) {
		own(p, s)
		columns := make([][]float64, len(xs))
		reader.Read(p.rows.Columns, p.rows.Len, func(_ int, v [][]float64) {
			for i := range columns {
				columns[i] = append(columns[i], v[i]...)
			}
		})
		for i := range columns {
			for k := range i {
				p.aim(e.correlations[i][k], startShrinkage*stat.Correlation(columns[i], columns[k], p.rows.Weights))
			}
		}
	}
}

func (b *builder) multinormal(j *joint, call *syntax.Node, xs []expr.Expr) {
	g, n := b.g, len(xs)
	e := b.ellipse(j, call, n, "mean", "sd")
	for i := range n {
		b.addMargin(j, "normal", call.At, e.centres[i], e.scales[i])
	}
	e.proposeCorrelations(g, j.margins[0], xs)
	j.logProb = func(xs []expr.Expr) expr.Expr {
		peak := b.minus(g.Const(-float64(n)/2*math.Log(2*math.Pi)), e.logVolume)
		return b.minus(peak, g.Apply(expr.Div, b.squaredDistance(e, xs), g.Const(2)))
	}
	j.draw = func(rng *rand.Rand, args, xs []float64) { family.DrawMultinormal(rng, xs, args[:n], args[n:]) }
}

func (b *builder) multiT(j *joint, call *syntax.Node, xs []expr.Expr) {
	g, n := b.g, len(xs)
	e, df := b.ellipse(j, call, n, "location", "scale"), b.expression(call.Parts[3])
	b.requireIn(&j.whole, call.Parts[3].Begins(), df, constraint.Positive, "the df of multi_t")
	for i := range n {
		b.addMargin(j, "student_t", call.At, e.centres[i], e.scales[i], df)
	}
	e.proposeCorrelations(g, j.margins[0], xs)
	j.logProb = func(xs []expr.Expr) expr.Expr {
		halfDF, halfN := g.Apply(expr.Div, df, g.Const(2)), g.Const(float64(n)/2)
		spread := g.Apply(expr.Mul, halfN, g.Builtin("log", g.Apply(expr.Mul, df, g.Const(math.Pi))))
		peak := b.minus(b.minus(g.Builtin("lgammadiff", halfDF, halfN), spread), e.logVolume)
		fall := g.Builtin("log1p", g.Apply(expr.Div, b.squaredDistance(e, xs), df))
		return b.minus(peak, g.Apply(expr.Mul, b.plus(halfDF, halfN), fall))
	}
	j.args = append([]expr.Expr{df}, j.args...)
	j.draw = func(rng *rand.Rand, args, xs []float64) { family.DrawMultiT(rng, xs, args[1:n+1], args[n+1:], args[0]) }
}

// writtenCall applies a function of the language as a user's text would, so that a log of exponentials cannot overflow.
func (b *builder) writtenCall(name string, args ...expr.Expr) expr.Expr {
	op, _, _, _ := expr.Function(name)
	return b.userCall(op, args)
}

func (b *builder) multinomial(j *joint, call *syntax.Node, xs []expr.Expr) {
	g, weights := b.g, b.oneForEach(j, call.Parts[0], len(xs), "weight", constraint.AtLeast(0))
	sum, trials := b.addUp(weights), b.addUp(xs)
	b.requireIn(&j.whole, call.At, sum, constraint.Positive, "the sum of the weights of multinomial")
	for _, w := range weights {
		l := b.addMargin(j, "binomial", call.At, trials, g.Apply(expr.Div, w, sum))
		l.propose = func(*proposal, *family.Sample) {}
	}
	j.margins[0].propose = func(p *proposal, _ *family.Sample) { p.aimAtCounts(weights, xs) }
	j.faults = func(xs []expr.Expr) (faults []fault) { // one bad count would spoil the trials of all
		for i, x := range xs {
			faults = append(faults, fault{b.not(b.holds(family.Counts, x)), []expr.Expr{x}, func(v []any) string {
				return fmt.Sprintf("count %d of multinomial is %v, want %v", i+1, v[0], family.Counts)
			}})
		}
		return faults
	}
	j.logProb = func(xs []expr.Expr) expr.Expr {
		logFactorial := func(x expr.Expr) expr.Expr { return g.Builtin("lgamma", b.plus(x, g.Const(1))) }
		total := b.addUp(xs)
		orders, chance := logFactorial(total), g.Apply(expr.Neg, g.Apply(expr.Mul, total, b.writtenCall("log", sum)))
		for i, x := range xs {
			orders, chance = b.minus(orders, logFactorial(x)), b.plus(chance, b.writtenCall("xlogy", x, weights[i]))
		}
		return b.plus(orders, chance)
	}
	j.args, j.givenTotal = append([]expr.Expr{trials}, weights...), true
	j.draw = func(rng *rand.Rand, args, xs []float64) { family.DrawMultinomial(rng, xs, args[0], args[1:]) }
}

// aimAtCounts makes weights proportional to the mean counts. One that is a number
// sets their scale, and without one they sum to 1.
func (p *proposal) aimAtCounts(weights, counts []expr.Expr) {
	means, total := make([]float64, len(counts)), 0.0
	for i, x := range counts {
		means[i] = max(p.mean(x), 0.5/family.SampleRows)
		total += means[i]
	}
	for i, w := range weights {
		if v, ok := p.g.Constant(w); ok && v > 0 {
			total = means[i] / v
		}
	}
	for i, w := range weights {
		p.aim(w, means[i]/total)
	}
}

// shareTolerance is how far from 1 shares may sum: as far as six decimals can leave them.
const shareTolerance = 1e-5

func (b *builder) dirichlet(j *joint, call *syntax.Node, xs []expr.Expr) {
	g, shapes := b.g, b.oneForEach(j, call.Parts[0], len(xs), "shape", constraint.Positive)
	beta, _ := family.Named("beta")
	for i, shape := range shapes {
		l := b.addMargin(j, beta.Name, call.At, shape, b.addUp(slices.Concat(shapes[:i], shapes[i+1:])))
		l.propose = func(p *proposal, s *family.Sample) { p.aim(shape, beta.Start(s)[0]) }
	}
	j.faults = func(xs []expr.Expr) []fault {
		total := b.addUp(xs)
		off := b.not(b.atMost(g.Builtin("abs", b.minus(total, g.Const(1))), g.Const(shareTolerance)))
		return []fault{{off, []expr.Expr{total}, func(v []any) string {
			return fmt.Sprintf("the shares of dirichlet sum to %v, want 1; divide each by their total", v[0])
		}}}
	}
	j.logProb = func(xs []expr.Expr) expr.Expr {
		density := g.Builtin("lgamma", b.addUp(shapes))
		for i, x := range xs {
			power := g.Apply(expr.Mul, b.minus(shapes[i], g.Const(1)), g.Builtin("log", x))
			density = b.plus(density, b.minus(power, g.Builtin("lgamma", shapes[i])))
		}
		return density
	}
	j.args, j.givenTotal = shapes, true
	j.draw = func(rng *rand.Rand, args, xs []float64) { family.DrawDirichlet(rng, xs, args) }
}
