package trials

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/mle/mle"
	"github.com/mle/mle/model"
)

// A unit restates a standard value as origin + size·value.
type unit struct{ origin, size float64 }

// pure is for numbers that have no unit.
var pure = unit{0, 1}

func (u unit) of(standard float64) float64 { return u.origin + u.size*standard }

// span is the unit of a difference, and per that of a slope.
func (u unit) span() unit      { return unit{0, u.size} }
func (u unit) per(v unit) unit { return unit{0, u.size / v.size} }

// An unknown is a parameter with its open bounds, in standard units.
type unknown struct {
	name   string
	unit   unit
	lo, hi float64
}

// A reference is a rugged draw's likelihood, written again in plain Go and in
// standard units, with a way to its top that shares nothing with package search.
type reference struct {
	unknowns []unknown
	truth    []float64
	logLik   func(theta []float64) float64
	// jacobian is what the response's unit adds to logLik.
	jacobian float64
	// explore returns points among which is the top.
	explore func() []point

	// spike, if set, reports a component that holds under spikeRows rows.
	spike func(theta []float64) bool
	// limit, if set, reports a point on a ridge or on the way to infinity.
	limit func(theta []float64) bool
	// noise bounds what the model's formula adds to logLik.
	noise float64
	// twin says that the top has an equal, which the fit must list.
	twin bool
}

// A point is parameters in standard units, with their log-likelihood.
type point struct {
	theta  []float64
	logLik float64
}

// at is −∞ where theta is impossible.
func (r *reference) at(theta []float64) point {
	for i, u := range r.unknowns {
		if !(u.lo < theta[i] && theta[i] < u.hi) {
			return point{theta, math.Inf(-1)}
		}
	}
	if logLik := r.logLik(theta); !math.IsNaN(logLik) {
		return point{theta, logLik}
	}
	return point{theta, math.Inf(-1)}
}

func highestFirst(a, b point) int { return cmp.Compare(b.logLik, a.logLik) }

func (r *reference) isSpike(theta []float64) bool { return r.spike != nil && r.spike(theta) }

// confidenceSet returns the regular points explored that the likelihood-ratio
// test accepts. The first is the top.
func (r *reference) confidenceSet() []point {
	points := slices.DeleteFunc(r.explore(), func(p point) bool { return r.isSpike(p.theta) })
	if len(points) == 0 {
		return []point{r.at(r.truth)}
	}
	slices.SortFunc(points, highestFirst)
	top := points[0].logLik
	return slices.DeleteFunc(points, func(p point) bool { return p.logLik < top-acceptedDrop })
}

// atLimit reports whether a top at theta is no isolated maximum.
func (r *reference) atLimit(theta []float64) bool {
	const near = 1e-4
	for i, u := range r.unknowns {
		if min(theta[i]-u.lo, u.hi-theta[i]) < near*min(r.truth[i]-u.lo, u.hi-r.truth[i]) {
			return true
		}
	}
	return r.limit != nil && r.limit(theta)
}

// restate returns theta by name, in the draw's units.
func (r *reference) restate(theta []float64) map[string]float64 {
	values := map[string]float64{}
	for i, u := range r.unknowns {
		values[u.name] = u.unit.of(theta[i])
	}
	return values
}

// standard returns a fit's estimates in standard units.
func (r *reference) standard(fit *mle.Result) []float64 {
	theta := make([]float64, len(r.unknowns))
	for i, u := range r.unknowns {
		theta[i] = (fit.Estimates[slices.Index(fit.Names, u.name)] - u.unit.origin) / u.unit.size
	}
	return theta
}

// judge classes a default fit by the reference's top, and says why.
func (r *reference) judge(f fit, top point) (Outcome, string) {
	slack := tolerance + 2*r.noise
	gap := f.LogLik - r.jacobian - top.logLik
	detail := fmt.Sprintf("%v at %+.4f", f.Status, gap)
	switch {
	case f.Status == mle.NotConverged && (r.noise == 0 || gap < -slack):
		return Unsure, detail
	case f.unbounded():
		return Wrong, detail + ", without limit"
	case f.Status == mle.Converged && f.spike && gap >= -slack:
		return Spike, detail
	case f.Status == mle.Converged && gap < -slack:
		return Lower, detail
	case gap < -slack:
		return Wrong, detail
	case gap > slack:
		outcome, why := r.judgeHigher(f, slack)
		return outcome, detail + why
	}
	outcome, why := r.judgeLevel(f, top)
	return outcome, detail + why
}

// judgeHigher classes a fit that claims to be above the reference's top.
func (r *reference) judgeHigher(f fit, slack float64) (Outcome, string) {
	excess := f.LogLik - r.jacobian - r.at(r.standard(f.Result)).logLik
	switch {
	case excess > slack:
		return Wrong, fmt.Sprintf(", which is %.4g above the likelihood there", excess)
	case f.Status == mle.Converged:
		return Higher, ""
	case f.Status == mle.NoMaximum:
		return HigherLimit, ""
	}
	return Wrong, ""
}

// judgeLevel classes a fit that is as high as the reference's top.
func (r *reference) judgeLevel(f fit, top point) (Outcome, string) {
	equal := func(m mle.Maximum) bool { return math.Abs(m.LogLik-f.LogLik) <= tolerance }
	switch {
	case r.atLimit(top.theta) || f.Status == mle.NotConverged:
		return Right, ""
	case f.Status != mle.Converged:
		return Wrong, ""
	case r.twin && !slices.ContainsFunc(f.Others, equal):
		return Wrong, ", with no word of its twin"
	}
	return Right, ""
}

// unit returns a unit with an origin, and size one without.
func (d *draw) unit() unit {
	origin, size := d.frame()
	return unit{origin, size}
}

func (d *draw) size() unit { return unit{0, d.scale()} }

// rugged starts a draw that has a reference, and from lo to hi rows.
func (d *draw) rugged(lo, hi float64) *reference {
	d.n, d.reference = int(d.logUniform(lo, hi)), &reference{}
	return d.reference
}

// between declares the reference's next parameter. The numbers are standard.
func (d *draw) between(name string, truth float64, u unit, lo, hi float64) {
	declaration := name
	if !math.IsInf(hi, 1) {
		declaration = fmt.Sprintf("%s in (%v, %v)", name, u.of(lo), u.of(hi))
	} else if !math.IsInf(lo, -1) {
		declaration = fmt.Sprintf("%s > %v", name, u.of(lo))
	}
	d.param(declaration, u.of(truth))
	d.reference.unknowns = append(d.reference.unknowns, unknown{name, u, lo, hi})
	d.reference.truth = append(d.reference.truth, truth)
}

func (d *draw) free(name string, truth float64, u unit) {
	d.between(name, truth, u, math.Inf(-1), math.Inf(1))
}

func (d *draw) positive(name string, truth float64, u unit) {
	d.between(name, truth, u, 0, math.Inf(1))
}

// each returns a value for each row.
func (d *draw) each(value func(row int) float64) []float64 {
	values := make([]float64, d.n)
	for i := range values {
		values[i] = value(i)
	}
	return values
}

// given adds a column that restates standard values, and returns those.
func (d *draw) given(name string, u unit, standard []float64) []float64 {
	d.columns = append(d.columns, model.Numbers(name, d.each(func(i int) float64 { return u.of(standard[i]) })))
	return standard
}

// measured is given for a continuous response, whose density depends on its unit.
func (d *draw) measured(name string, u unit, standard []float64) []float64 {
	d.reference.jacobian = -float64(d.n) * math.Log(u.size)
	return d.given(name, u, standard)
}

// sum adds up a term for each row.
func (d *draw) sum(term func(row int) float64) (total float64) {
	for i := range d.n {
		total += term(i)
	}
	return total
}
