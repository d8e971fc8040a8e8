package bind

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/mle/mle/internal/expr"
	"github.com/mle/mle/internal/numeric"
	"github.com/mle/mle/special"
)

func (n *instance) run(program int, x, y float64) *expr.Frame {
	d, f := n.d, n.frames[program]
	if d.outcome.program.callsGo {
		defer explainPanic("the distribution", d.outcome.names, d.theta)
	}
	if f == nil {
		f = d.outcome.program.programsOf(n.law).scalars[program]().Frame(d.outcome.hints)
		f.Set(d.theta)
		n.frames[program] = f
	}
	d.row[len(d.row)-2], d.row[len(d.row)-1] = x, y
	f.At(d.row)
	return f
}

func (n *instance) value(program int, x float64) float64 {
	if math.IsNaN(x) {
		return x
	}
	if n.effects != nil {
		return n.effects.average(func() float64 { return n.parts[0].value(program, x) }, true)
	}
	return n.run(program, x, 0).Output(0)
}

// quantile takes the logs of p and of 1 - p.
func (n *instance) quantile(lp, lq float64) float64 {
	switch {
	case math.IsNaN(lp) || math.IsNaN(lq):
		return math.NaN()
	case n.effects != nil:
		n.effects.centre() // where the search starts
		n.d.moves++
	case n.law.quantile != nil:
		return n.run(quantileProgram, lp, lq).Output(0)
	case n.law.transform != nil:
		return n.transformedQuantile(lp, lq)
	case n.law.locationScale != nil:
		if x, ok := n.rescaledQuantile(lp, lq); ok {
			return x
		}
	}
	lo, hi := n.ends()
	if n.law.circular {
		lo, hi = -math.Pi, math.Pi
	} else if n.law.discrete {
		lo++
	}
	if x, ok := n.massAt(lp, lq); ok {
		return x
	}
	switch {
	case math.IsInf(lp, -1):
		return lo
	case math.IsInf(lq, -1):
		return hi
	}
	excess := func(x float64) float64 { return n.value(cdfProgram, x) - lp }
	if lq < lp {
		excess = func(x float64) float64 { return lq - n.value(survivalProgram, x) }
	}
	start, step := n.guess(math.Exp(lp))
	start = min(max(start, lo), hi)
	if n.law.discrete {
		return firstWhole(excess, 1e-13*max(lp, lq)+1e-14*min(lp, lq), math.Floor(start), lo, hi)
	}
	x, err := numeric.RootFrom(excess, start, cmp.Or(math.Abs(step), 1), lo, hi, 0)
	switch {
	case err == nil:
		return x
	case excess(min(hi, math.MaxFloat64)) < 0: // beyond the last float64
		return hi
	case excess(max(lo, -math.MaxFloat64)) > 0:
		return lo
	}
	return math.NaN()
}

// ends returns those of the law's range. One that moves with random effects is infinite.
func (n *instance) ends() (lo, hi float64) {
	ends, prog := n.run(rangeProgram, 0, 0), n.d.outcome.program
	lo, hi = ends.Output(0), ends.Output(1)
	if n.effects != nil && prog.readsEffects(n.law.low) {
		lo = math.Inf(-1)
	}
	if n.effects != nil && prog.readsEffects(n.law.high) {
		hi = math.Inf(1)
	}
	return lo, hi
}

// guess returns where the search for the quantile at p starts, and its first step.
func (n *instance) guess(p float64) (start, step float64) {
	for len(n.parts) > 0 && (n.law.transform == nil || n.effects != nil) {
		n = n.parts[max(0, slices.IndexFunc(n.parts, func(part *instance) bool { return !part.law.isPoint }))]
	}
	hints, samples := n.d.outcome.hints, n.law.draw != nil || n.law.quantile != nil || n.law.transform != nil
	switch {
	case len(hints) > 1 && (!samples || n.d.top.law.hasIntegral()):
		return hints[int(p*float64(len(hints)-1)+0.5)], (hints[len(hints)-1] - hints[0]) / float64(len(hints))
	case !samples:
		return 0, 1
	}
	// A few draws from a fixed seed place the mass, and a saved fit needs no hints for that.
	if n.guessedAt != n.d.moves || n.draws == nil {
		rng := rand.New(rand.NewPCG(1, 1))
		n.draws, n.guessedAt = []float64{n.draw(rng), n.draw(rng), n.draw(rng)}, n.d.moves
		slices.Sort(n.draws)
	}
	start, step = n.draws[int(2*p+0.5)], n.draws[2]-n.draws[0]
	if !numeric.Finite(step) {
		return 0, 1
	}
	return start, step
}

// firstWhole returns the least whole number from lo to hi at which the rising
// function excess reaches goal.
func firstWhole(excess func(float64) float64, goal, start, lo, hi float64) float64 {
	below, above := lo-1, hi // it does not at the first, and does at the second
	for x, step := start, 1.0; below < x && x < above || x == hi && step == 1; step *= 2 {
		switch e := excess(x); {
		case math.IsNaN(e):
			return e
		case e >= goal:
			above, x = x, x-max(step, 0x1p-52*x)
		default:
			below, x = x, x+max(step, 0x1p-52*x)
		}
		if x <= below || x >= above {
			x = math.Floor(below/2 + above/2)
		}
	}
	return above
}

// leastAccepted is the share of draws that makes rejection quicker than a root.
const leastAccepted = 0.02

// mostRejected bounds the tries for one draw.
const mostRejected = 2000

// loadArgs computes the law's args, unless it has done so for this row.
func (n *instance) loadArgs() {
	if len(n.law.args) == 0 || len(n.args) > 0 && n.loadedAt == n.d.moves {
		return
	}
	f := n.run(argsProgram, 0, 0)
	n.args, n.loadedAt = n.args[:0], n.d.moves
	for i := range n.law.args {
		n.args = append(n.args, f.Output(i))
	}
}

func (n *instance) draw(rng *rand.Rand) float64 {
	if n.effects != nil {
		n.effects.draw(rng)
		n.d.moves++
		return n.parts[0].draw(rng)
	}
	l := n.law
	n.loadArgs()
	switch {
	case l.draw != nil:
		if n.d.outcome.program.callsGo {
			defer explainPanic("a random draw", n.d.outcome.names, n.d.theta)
		}
		return l.draw(rng, n.args)
	case l.transform != nil:
		return n.drawTransformed(rng)
	case l.components != nil:
		best, least := 0, math.Inf(1)
		for i, w := range n.args { // a race of exponential clocks
			if t := rng.ExpFloat64() / w; t < least {
				best, least = i, t
			}
		}
		return n.parts[best].draw(rng)
	case l.base != nil && !l.base.circular && n.args[0] > math.Log(leastAccepted):
		ends := n.run(rangeProgram, 0, 0)
		for range mostRejected {
			if x := n.parts[0].draw(rng); ends.Output(0) < x && x <= ends.Output(1) {
				return x
			}
		}
	}
	lq := -rng.ExpFloat64()
	return n.quantile(special.Log1mExp(lq), lq)
}
