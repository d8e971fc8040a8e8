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
	"github.com/mle/mle/special"
	"gonum.org/v1/gonum/floats"
)

// categoryLaw returns a law with only its support, which is 1 to count.
func (b *builder) categoryLaw(name string, count int) *law {
	l := b.newLaw(name, family.Support{Domain: constraint.Closed(1, float64(count)), Discrete: true})
	l.categories = &categories{count: count}
	return l
}

// entryAt returns the entry that a whole number from 1 up chooses. One past either
// end chooses that end.
func (b *builder) entryAt(entries []expr.Expr, x expr.Expr) expr.Expr {
	chosen := entries[0]
	for i, e := range entries[1:] {
		chosen = b.choose(b.atMost(b.g.Const(float64(i+2)), x), e, chosen)
	}
	return chosen
}

// logOf returns the log of e in the way of a user's text, so that no part of e overflows.
func (b *builder) logOf(e expr.Expr) expr.Expr {
	log, _, _, _ := expr.Function("log")
	return b.userCall(log, []expr.Expr{e})
}

// categorical returns the law of categorical(weights).
func (b *builder) categorical(x *syntax.Node) *law {
	if len(x.Parts) != 1 {
		x.At.Failf("want categorical(weights), with the weights in one list such as [a, b, c], not %d arguments", len(x.Parts))
	}
	g, weights := b.g, b.list(x.Parts[0])
	l, sum := b.categoryLaw(x.Text, len(weights)), g.Const(0)
	l.categories.namedBy = b.labelledBlock(x.Parts[0])
	for _, w := range weights {
		b.requireIn(l, x.At, w, constraint.NonNegative, "a weight of categorical")
		sum = b.plus(sum, w)
	}
	b.requireIn(l, x.At, sum, constraint.Positive, "the sum of the weights of categorical")
	logSum := b.logOf(sum)
	l.logProb = func(x expr.Expr, _ bool) expr.Expr { return b.minus(b.logOf(b.entryAt(weights, x)), logSum) }
	l.logBetween = func(from, to expr.Expr, _ bool) expr.Expr {
		part := g.Const(0)
		for i, w := range weights {
			value := g.Const(float64(i + 1))
			part = b.plus(part, b.choose(b.and(b.below(from, value), b.atMost(value, to)), w, g.Const(0)))
		}
		return b.minus(b.logOf(part), logSum)
	}
	l.logTail = func(x expr.Expr, upper bool) expr.Expr {
		if upper {
			return l.logBetween(x, l.high, false)
		}
		return l.logBetween(l.low, x, false)
	}
	for _, w := range weights {
		l.args = append(l.args, b.minus(b.logOf(w), logSum))
	}
	l.draw = drawCategory
	l.propose = func(p *proposal, s *family.Sample) { p.aimWeights(weights, sharesOf(s, len(weights))) }
	return l
}

// drawCategory takes the logs of the probabilities, and runs a race of exponential clocks.
func drawCategory(rng *rand.Rand, logs []float64) float64 {
	winner, least := math.NaN(), math.Inf(1)
	for i, logp := range logs {
		if t := rng.ExpFloat64() * math.Exp(-logp); t < least {
			winner, least = float64(i+1), t
		}
	}
	return winner
}

// sharesOf returns the share of each value from 1 to count in a sample, kept off 0.
func sharesOf(s *family.Sample, count int) []float64 {
	halfRow := floats.Sum(s.Weights) / (2 * family.SampleRows)
	shares := slices.Repeat([]float64{halfRow}, count)
	for i, v := range s.Values {
		shares[int(min(max(v, 1), float64(count)))-1] += s.Weights[i]
	}
	floats.Scale(1/floats.Sum(shares), shares)
	return shares
}

// aimWeights makes weights proportional to shares. One that is already known sets the scale.
func (p *proposal) aimWeights(weights []expr.Expr, shares []float64) {
	scale := 1.0
	for i, w := range weights {
		if known := p.mean(w); known > 0 {
			scale = known / shares[i]
			break
		}
	}
	for i, w := range weights {
		p.aim(w, scale*shares[i])
	}
}

// A link is the distribution, symmetric about 0, of the noise behind an ordered value.
type link struct {
	logCDF   func(b *builder, z expr.Expr) expr.Expr
	logMass  func(b *builder, s cell) expr.Expr
	quantile func(p float64) float64
	draw     func(rng *rand.Rand) float64
}

// A cell is the noise above low - eta and at most high - eta. Where hasLow or hasHigh
// is 0, that end is open and its value is any finite one. No cell is open at both.
type cell struct{ eta, low, high, hasLow, hasHigh expr.Expr }

// links has the link of each ordered family.
var links = map[string]*link{
	"ordered_logit": {
		logCDF: (*builder).logLogistic, logMass: (*builder).logisticMass,
		quantile: func(p float64) float64 { return math.Log(p / (1 - p)) },
		draw:     func(rng *rand.Rand) float64 { return math.Log(rng.ExpFloat64() / rng.ExpFloat64()) },
	},
	"ordered_probit": {
		logCDF: (*builder).logNormal, logMass: (*builder).normalMass,
		quantile: func(p float64) float64 { return special.NormQuantileLog(math.Log(p)) },
		draw:     (*rand.Rand).NormFloat64,
	},
}

func (b *builder) logLogistic(z expr.Expr) expr.Expr {
	return b.g.Apply(expr.Neg, b.g.Builtin("softplus", b.g.Apply(expr.Neg, z)))
}

func (b *builder) logNormal(z expr.Expr) expr.Expr { return b.g.Builtin("lognormcdf", z) }

// logisticMass uses F(v) - F(u) = F(v)·F(-u)·(1 - exp(u - v)), in which nothing cancels.
func (b *builder) logisticMass(s cell) expr.Expr {
	none := b.g.Const(0)
	below := b.choose(s.hasHigh, b.logLogistic(b.minus(s.high, s.eta)), none)
	above := b.choose(s.hasLow, b.logLogistic(b.minus(s.eta, s.low)), none)
	return b.plus(b.plus(below, above), b.logRest(b.and(s.hasLow, s.hasHigh), b.minus(s.low, s.high)))
}

// normalMass mirrors a cell that lies above 0, so that it subtracts the smaller tails.
func (b *builder) normalMass(s cell) expr.Expr {
	g, u, v := b.g, b.minus(s.low, s.eta), b.minus(s.high, s.eta)
	mirrored := b.or(b.not(s.hasHigh), b.and(s.hasLow, b.below(g.Apply(expr.Neg, u), v)))
	larger := b.logNormal(b.choose(mirrored, g.Apply(expr.Neg, u), v))
	smaller := b.logNormal(b.choose(mirrored, g.Apply(expr.Neg, v), u))
	return b.plus(larger, b.logRest(b.and(s.hasLow, s.hasHigh), b.minus(smaller, larger)))
}

// logRest returns log(1 - exp(gap)) where closed is 1, and else 0. A gap above 0 counts
// as 0, since cut points that tie may cross by a rounding.
func (b *builder) logRest(closed, gap expr.Expr) expr.Expr {
	g := b.g
	return b.choose(closed, g.Builtin("log1mexp", b.choose(closed, g.Builtin("min", gap, g.Const(0)), g.Const(-1))), g.Const(0))
}

// ordered returns the law of ordered_logit(eta, cuts) or of its like.
func (b *builder) ordered(x *syntax.Node) *law {
	if len(x.Parts) != 2 {
		x.At.Failf("want %s(eta, cuts), with the cut points in one list or vector, not %d arguments", x.Text, len(x.Parts))
	}
	g, noise, eta, cuts := b.g, links[x.Text], b.expression(x.Parts[0]), b.list(x.Parts[1])
	l := b.categoryLaw(x.Text, len(cuts)+1)
	if k := b.blockOf(x.Parts[1]); k == nil || k.shape != "increasing" {
		b.keepInOrder(l, cuts, x.At)
	}
	l.logBetween = func(from, to expr.Expr, _ bool) expr.Expr {
		return noise.logMass(b, cell{eta, b.entryAt(cuts, from), b.entryAt(cuts, to), b.below(l.low, from), b.below(to, l.high)})
	}
	l.logProb = func(x expr.Expr, _ bool) expr.Expr { return l.logBetween(b.minus(x, g.Const(1)), x, false) }
	l.logTail = func(x expr.Expr, upper bool) expr.Expr {
		if upper {
			return noise.logCDF(b, b.minus(eta, b.entryAt(cuts, x)))
		}
		return noise.logCDF(b, b.minus(b.entryAt(cuts, x), eta))
	}
	for _, cut := range cuts {
		l.args = append(l.args, b.minus(cut, eta))
	}
	l.draw = func(rng *rand.Rand, cuts []float64) float64 {
		if floats.HasNaN(cuts) {
			return math.NaN()
		}
		passed, _ := slices.BinarySearch(cuts, noise.draw(rng))
		return float64(passed + 1)
	}
	l.propose = func(p *proposal, s *family.Sample) { p.aimCuts(noise, eta, cuts, sharesOf(s, len(cuts)+1)) }
	return l
}

// keepInOrder keeps cut points from falling. Two of them meet where a value is never seen, so a
// step that no bound can keep, and that all rows share, gets a constraint for a fit to rest on.
func (b *builder) keepInOrder(l *law, cuts []expr.Expr, at syntax.Pos) {
	g := b.g
	for i := range cuts[1:] {
		step, fall := b.minus(cuts[i+1], cuts[i]), b.minus(cuts[i], cuts[i+1])
		bounded, _ := g.Confines(step, constraint.NonNegative)
		switch {
		case len(bounded) > 0 || g.UsesRows(step) || !g.UsesParams(step) || g.Known(step, signOf(constraint.NonNegative)):
			b.requireIn(l, at, step, constraint.NonNegative, fmt.Sprintf("the step from cut point %d of %s to the next", i+1, l.name))
		case !slices.ContainsFunc(b.constraints, func(r relation) bool { return r.e == fall }):
			b.constraints = append(b.constraints, relation{text: fmt.Sprintf("cut point %d <= cut point %d", i+1, i+2), e: fall})
		}
	}
}

// aimCuts places the cut points so that the mean row has the given shares. A cut point that
// is already known says where eta belongs, and an eta that is known says where they do.
func (p *proposal) aimCuts(noise *link, eta expr.Expr, cuts []expr.Expr, shares []float64) {
	places := floats.CumSum(make([]float64, len(cuts)), shares[:len(cuts)])
	for i, share := range places {
		places[i] = noise.quantile(share)
	}
	centre := 0.0
	for i, cut := range cuts {
		if known := p.mean(cut); !math.IsNaN(known) {
			centre = known - places[i]
			break
		}
	}
	p.aim(eta, centre)
	if known := p.mean(eta); !math.IsNaN(known) {
		centre = known
	}
	for i, cut := range cuts {
		p.aim(cut, centre+places[i])
	}
}
