package bind

import (
	"math"
	"math/rand/v2"
	"slices"

	"github.com/mle/mle/special"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/integrate/quad"
	"gonum.org/v1/gonum/mat"
)

// An averager takes means over the random effects of one row. Those of a known group follow
// their distribution given its rows, and the others that of the population. Either way, each
// continuous variable is a function of standard Normal scores.
type averager struct {
	variables []variable
	given     *givenGroups // nil for the population
	// row has the model's columns, into which the variables' values are put.
	row []float64
	// priors has nil for a variable that is its own score.
	priors []*prior
	known  knownRow
	scores []float64

	// f is being averaged. With inLogs, its values and their mean are logs.
	f      func() float64
	inLogs bool
}

// newAverager returns one for a row that has room for a [Distribution]'s two arguments.
func (prog *program) newAverager(given *givenGroups, theta, row []float64) *averager {
	n := len(prog.variables)
	a := &averager{variables: prog.variables, given: given, row: row, priors: make([]*prior, n), scores: make([]float64, n), known: newKnownRow(n)}
	for i, v := range a.variables {
		if v.effect.law != nil && !v.effect.byScore {
			a.priors[i] = prog.newPrior(v.effect.law, theta, row)
		}
	}
	return a
}

// average returns the mean of f, which reads the row. With inLogs it returns the log of the
// mean of exp(f), and takes NaN for an impossible value.
func (a *averager) average(f func() float64, inLogs bool) float64 {
	a.f, a.inLogs = f, inLogs
	sum := a.zero()
	for i := range a.known.find(a.given, a.row) {
		logWeight := math.Log(a.known.choose(i))
		clear(a.scores)
		sum = a.add(sum, logWeight, a.overScores(a.directions()))
	}
	return sum
}

// zero returns the sum of no terms.
func (a *averager) zero() float64 {
	if a.inLogs {
		return math.Inf(-1)
	}
	return 0
}

// add returns a sum with one more weighted term.
func (a *averager) add(sum, logWeight, x float64) float64 {
	const negligible = -20 // the log of a weight with which a value need not exist
	switch {
	case math.IsNaN(x) && (a.inLogs || logWeight < negligible), x == a.zero(), math.IsInf(logWeight, -1):
		return sum
	case a.inLogs:
		return special.LogAddExp(sum, logWeight+x)
	}
	return sum + math.Exp(logWeight)*x
}

// agree reports whether two sums differ by no more than a share of their size, or of the given one.
func (a *averager) agree(x, y, share, size float64) bool {
	if a.inLogs {
		return x == y || math.Abs(x-y) <= share
	}
	return x == y || math.IsNaN(x) || math.Abs(x-y) <= share*max(size, math.Abs(x))
}

// atScores sets the variables from one on, and returns f with the discrete ones summed out.
func (a *averager) atScores(from int) float64 {
	for i := from; i < len(a.variables); i++ {
		if a.variables[i].Discrete && !a.known.has[i] {
			return a.overValues(i)
		}
		a.place(i)
	}
	return a.f()
}

// place sets a variable from the scores.
func (a *averager) place(i int) {
	switch column := a.variables[i].Column; {
	case a.known.has[i]:
		a.row[column] = a.known.value(i, a.scores)
	case a.priors[i] == nil:
		a.row[column] = a.scores[i]
	default:
		a.row[column] = a.priors[i].at(a.scores[i])
	}
}

// centre sets each variable to a middling value.
func (a *averager) centre() {
	a.known.find(a.given, a.row)
	a.known.chooseAt(0.5)
	clear(a.scores)
	for i := range a.variables {
		a.place(i)
	}
}

// draw sets all the variables at random.
func (a *averager) draw(rng *rand.Rand) {
	a.known.find(a.given, a.row)
	a.known.chooseAt(rng.Float64())
	for i := range a.variables {
		a.drawOne(i, rng)
	}
}

func (a *averager) drawOne(i int, rng *rand.Rand) {
	switch v := a.variables[i]; {
	case a.given.isTypical() && !v.Discrete:
		a.scores[i] = 0
	case a.priors[i] != nil && !a.known.has[i]:
		a.row[v.Column] = a.priors[i].draw(rng)
		return
	default:
		a.scores[i] = rng.NormFloat64()
	}
	a.place(i)
}

// overValues sums over a discrete variable, until the bulk is past and terms add nothing.
func (a *averager) overValues(i int) float64 {
	const mostValues, bulk, underflow = 100_000, 0.999, -700
	v, sum, mass := a.variables[i], a.zero(), 0.0
	for x := v.Low; x <= min(v.High, v.Low+mostValues); x++ {
		before, logWeight := sum, a.priors[i].value(densityProgram, x)
		if logWeight > underflow {
			a.row[v.Column] = x
			sum, mass = a.add(sum, logWeight, a.atScores(i+1)), mass+math.Exp(logWeight)
		}
		spent := logWeight <= underflow || sum == before && sum != a.zero() && 1-mass < 1e-9
		if mass > bulk && spent && math.IsInf(v.High, 1) {
			break
		}
	}
	return sum
}

// directions returns orthonormal directions of the scores along which f changes, the steepest
// first. In most models there is only one, since f depends on a sum of the effects.
func (a *averager) directions() (found [][]float64) {
	n := len(a.variables)
	var axes []int
	for i, v := range a.variables {
		if !v.Discrete && !a.given.isTypical() {
			axes = append(axes, i)
		}
	}
	vectors := mat.NewDense(1, 1, []float64{1})
	if len(axes) > 1 {
		vectors = a.principalAxes(axes)
	}
	for j := range slices.Backward(axes) {
		direction := make([]float64, n)
		for k, axis := range axes {
			direction[axis] = vectors.At(k, j)
		}
		if found == nil || a.changesAlong(direction, found[0]) {
			found = append(found, direction)
		}
	}
	return found
}

// probe is a score at which f is looked at. It is no round number, at which a model may be special.
const probe = 1.31

// principalAxes returns the eigenvectors of the outer products of f's unit gradients at a few
// points, the one of the greatest eigenvalue last.
func (a *averager) principalAxes(axes []int) *mat.Dense {
	const step = 1e-5
	products, gradient := mat.NewSymDense(len(axes), nil), make([]float64, len(axes))
	for k := range 2 * len(axes) {
		for j, axis := range axes {
			clear(a.scores)
			a.scores[axes[k/2]] = probe * float64(1-2*(k%2))
			a.scores[axis] += step
			above := a.atScores(0)
			a.scores[axis] -= 2 * step
			gradient[j] = above - a.atScores(0)
		}
		if size := floats.Norm(gradient, 2); 1e-150 < size && size < 1e150 {
			products.SymRankOne(products, 1/(size*size), mat.NewVecDense(len(axes), gradient))
		}
	}
	clear(a.scores)
	var eigen mat.EigenSym
	var vectors mat.Dense
	eigen.Factorize(products, true) // which is finite and small
	eigen.VectorsTo(&vectors)
	return &vectors
}

// changesAlong reports whether f changes along a direction, at any of a few points on the steepest.
func (a *averager) changesAlong(direction, steepest []float64) bool {
	const rounding = 1e-5 // what a direction that was found by differences may show
	defer clear(a.scores)
	size := 0.0
	for _, t := range []float64{probe, -probe, 0} {
		floats.ScaleTo(a.scores, t, steepest)
		here := a.atScores(0)
		if a.inLogs {
			size = max(1, math.Abs(here))
		} else {
			size = max(size, math.Abs(here))
		}
		for _, move := range []float64{2 * probe, -4 * probe} {
			floats.AddScaled(a.scores, move, direction)
			if there := a.atScores(0); there != here && !(math.Abs(there-here) < rounding*size) {
				return true
			}
		}
	}
	return false
}

// overScores integrates along some directions. Once the steepest is integrated out the rest
// is smooth, and takes Gauss and Hermite's rule.
func (a *averager) overScores(directions [][]float64) float64 {
	const budget, fewest, most = 400, 2, 20 // nodes: of all the rest, and of each
	if len(directions) == 0 {
		return a.atScores(0)
	} else if len(directions) == 1 {
		return a.along(directions[0])
	}
	n := min(most, max(fewest, int(math.Pow(budget, 1/float64(len(directions)-1)))))
	nodes, weights := make([]float64, n), make([]float64, n)
	quad.Hermite{}.FixedLocations(nodes, weights, math.Inf(-1), math.Inf(1))
	var over func(k int) float64
	over = func(k int) float64 {
		if k == 0 {
			return a.along(directions[0])
		}
		sum, origin := a.zero(), slices.Clone(a.scores)
		for i, x := range nodes {
			floats.AddScaledTo(a.scores, origin, math.Sqrt2*x, directions[k])
			sum = a.add(sum, math.Log(weights[i]/math.SqrtPi), over(k-1))
		}
		return sum
	}
	return over(len(directions) - 1)
}

// along integrates along one direction by the trapezoid rule, which it halves until that
// stands still. Each halving at least squares the error of a smooth integrand.
func (a *averager) along(direction []float64) float64 {
	const (
		near, far          = 7, 37 // scores that are always reached, and never passed
		outside, tolerance = 1e-11, 1e-6
		mostHalvings       = 12
		emptyHalvings      = 4 // that look for a value where there has been none
		cancelled          = 1e-13
	)
	origin, size := slices.Clone(a.scores), 0.0
	add := func(sum, t, step float64) float64 {
		floats.AddScaledTo(a.scores, origin, t, direction)
		sum = a.add(sum, math.Log(step/math.Sqrt(2*math.Pi))-t*t/2, a.atScores(0))
		size = max(size, math.Abs(sum))
		return sum
	}
	sum, ends := add(a.zero(), 0, 1), [2]float64{}
	for side, sign := range []float64{-1, 1} {
		for t, done := 1.0, false; t <= far && !done; t++ {
			before := sum
			sum, ends[side] = add(sum, sign*t, 1), sign*t
			done = t >= near && a.agree(sum, before, outside, size) && (!a.inLogs || sum != a.zero())
		}
	}
	for halving, step := 1, 0.5; halving <= mostHalvings; halving, step = halving+1, step/2 {
		before := sum
		sum = a.add(a.zero(), -math.Ln2, sum)
		for t := ends[0] + step; t < ends[1]; t += 2 * step {
			sum = add(sum, t, step)
		}
		if a.agree(sum, before, tolerance, size) && (sum != a.zero() || halving >= emptyHalvings) {
			break
		}
	}
	if !a.inLogs && math.Abs(sum) < cancelled*size {
		return 0
	}
	return sum
}

// A prior is the distribution in the population of a variable that is not Normal.
type prior struct {
	*instance
	// quantiles has those that were found, by score, unless they depend on the row.
	quantiles map[float64]float64
}

func (prog *program) newPrior(l *law, theta, row []float64) *prior {
	d := &Distribution{outcome: &Outcome{program: prog, names: prog.paramNames}, theta: theta, row: row}
	d.top = d.instance(l)
	p := &prior{instance: d.top}
	if len(prog.programsOf(l).covariates) == 0 {
		p.quantiles = map[float64]float64{}
	}
	return p
}

// at returns the variable at the quantile of a Normal score.
func (p *prior) at(score float64) float64 {
	const mostKept = 1 << 14
	z, found := p.quantiles[score]
	if found {
		return z
	}
	p.d.moves++
	z = p.standardised(p.quantile(special.LogNormCDF(score), special.LogNormCDF(-score)))
	if p.quantiles != nil && len(p.quantiles) < mostKept {
		p.quantiles[score] = z
	}
	return z
}

func (p *prior) draw(rng *rand.Rand) float64 {
	p.d.moves++
	return p.standardised(p.instance.draw(rng))
}

// standardised is the reverse of the map of [builder.transformedEffect].
func (p *prior) standardised(x float64) float64 {
	ends := p.run(rangeProgram, 0, 0)
	low, high := ends.Output(0), ends.Output(1)
	switch below, above := !math.IsInf(low, -1), !math.IsInf(high, 1); {
	case p.law.discrete:
	case below && above:
		return math.Log(x-low) - math.Log(high-x)
	case below:
		return math.Log(x - low)
	case above:
		return math.Log(high - x)
	}
	return x
}
