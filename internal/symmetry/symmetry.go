// Package symmetry relates points that a likelihood may be unable to tell apart: by a swap
// of parameters, a change of sign, a turn of an angle, or a relabelling of a model's parts.
//
// It evaluates nothing. It proposes moves (moves.go), and says of two equally high points
// how they differ and which is to be preferred.
package symmetry

import (
	"math"
	"slices"

	"github.com/mle/mle/constraint"
)

const (
	// sameErrors standard errors are more than a coarse run stops short by.
	sameErrors = 0.05
	// sameDigits stands in, as a share of the value, for an error that does not exist.
	sameDigits = 1e-6
)

// A Point is a maximum with its standard errors, which are 0 where there are none.
type Point struct {
	Domains    []constraint.Domain
	X, StdErrs []float64
}

// NewPoint returns the point x. A standard error that is NaN counts as 0.
func NewPoint(domains []constraint.Domain, x, stdErrs []float64) Point {
	p := Point{Domains: domains, X: x, StdErrs: make([]float64, len(x))}
	for j, se := range stdErrs {
		if se > 0 {
			p.StdErrs[j] = se
		}
	}
	return p
}

func (p Point) tolerance(j int) float64 {
	return max(sameErrors*p.StdErrs[j], sameDigits*math.Abs(p.X[j]))
}

// is reports whether v cannot be told from the value of parameter j.
func (p Point) is(j int, v float64) bool { return math.Abs(v-p.X[j]) <= p.tolerance(j) }

// Changed returns the parameters in which y differs.
func (p Point) Changed(y []float64) (changed []int) {
	for j, v := range y {
		if !p.is(j, v) {
			changed = append(changed, j)
		}
	}
	return changed
}

// source returns the other parameter whose value y[j] has taken, or else j.
func (p Point) source(y []float64, j int) int {
	from, least := j, math.Abs(y[j]-p.X[j])
	for k, v := range p.X {
		if gap := math.Abs(y[j] - v); gap < least && p.is(k, y[j]) && y[k] != v {
			from, least = k, gap
		}
	}
	return from
}

// At returns the point at y, which is p's image under some symmetry.
func (p Point) At(y []float64) Point {
	q := Point{p.Domains, y, make([]float64, len(y))}
	for j := range y {
		q.StdErrs[j] = p.StdErrs[p.source(y, j)]
	}
	return q
}

// Relabels reports whether y only exchanges parts of the model that play the same role,
// as the components of a mixture or the terms of a sum do. A part is known by having
// several parameters that move together, or one and a proportion. A lone swap, as of two
// rates, may well change what each means, so it is not taken for a relabelling.
func (p Point) Relabels(y []float64) bool {
	const twoPairs = 4
	moved, weights, others := 0, 0, 0
	for _, j := range p.Changed(y) {
		switch {
		case p.source(y, j) != j:
			moved++
		case isProportion(p.Domains[j]) && (p.is(j, 1-y[j]) || p.is(j, remainder(p.Domains, y))):
			weights++
		default:
			others++
		}
	}
	// The others may be weights in another form, such as logits.
	return moved >= twoPairs && 2*others <= moved || moved >= 2 && weights > 0 && others == 0
}

// separation returns how many standard errors part y from p in parameter j.
func (p Point) separation(y []float64, j int) float64 {
	variance := 0.0
	for _, k := range []int{j, p.source(y, j)} {
		slope, _ := p.Domains[k].Slope(p.X[k])
		err := p.tolerance(k) / sameErrors / slope
		if p.StdErrs[k] == 0 { // it is on a bound or a kink, and says little
			err = math.Abs(p.Domains[j].ToFree(y[j]) - p.Domains[j].ToFree(p.X[j]))
		}
		variance += err * err
	}
	return math.Abs(p.Domains[j].ToFree(y[j])-p.Domains[j].ToFree(p.X[j])) / math.Sqrt(variance)
}

// Swapped returns the parameters in which y has another's value, and those others.
func (p Point) Swapped(y []float64) (params, sources []int) {
	for _, j := range p.Changed(y) {
		if from := p.source(y, j); from != j {
			params, sources = append(params, j), append(sources, from)
		}
	}
	return params, sources
}

// negated returns the parameters in which y has only the other sign.
func (p Point) negated(y []float64) []int {
	return slices.DeleteFunc(p.Changed(y), func(j int) bool { return !p.is(j, -y[j]) })
}

// Nearer returns how much nearer y is to a target than p is: above 0 if it is nearer,
// and 0 if the target does not tell them apart. A target may be nil, or have NaN in places.
func (p Point) Nearer(y, target []float64) float64 {
	if target == nil {
		return 0
	}
	// A wave keeps the sign of its amplitude, wherever its phase may be.
	if swapped, _ := p.Swapped(y); len(swapped) == 0 {
		if gain := p.vote(p.negated(y), y, target); gain != 0 {
			return gain
		}
	}
	return p.vote(p.Changed(y), y, target)
}

// vote is Nearer by some parameters alone. Each weighs as the square of its separation.
func (p Point) vote(params []int, y, target []float64) float64 {
	const tie = 1e-3 // of the votes
	gain, votes := 0.0, 0.0
	for _, j := range params {
		d := p.Domains[j]
		if !d.Contains(target[j]) {
			continue
		}
		from, to := d.ToFree(p.X[j]), d.ToFree(y[j])
		// A target that is far beyond both counts as being at the nearer one.
		lean := min(1, max(-1, (2*d.ToFree(target[j])-from-to)/(to-from)))
		if k := p.source(y, j); k != j && d.Contains(target[k]) { // only the pair's difference counts
			lean = (d.ToFree(target[j]) - d.ToFree(target[k])) / (to - from)
		}
		apart := p.separation(y, j)
		gain += lean * apart * apart
		votes += apart * apart
	}
	if !(math.Abs(gain) > tie*votes) {
		return 0
	}
	return gain
}

// Cycles maps each parameter that sets a cycle's length to whether it is a period, and
// not a frequency.
type Cycles map[int]bool

// Plainer reports whether y comes before p in an order that does not depend on the starts,
// and little on the data. Signs are to be positive and swapped values ascending; where these
// conflict, the clearest difference decides. Then cycles are to be slow, and magnitudes small.
func (p Point) Plainer(y []float64, cycles Cycles) bool {
	plainer, widest := false, 0.0
	for _, j := range p.negated(y) {
		if apart := p.separation(y, j); apart > widest {
			plainer, widest = y[j] > 0, apart
		}
	}
	swapped, sources := p.Swapped(y)
	for i, j := range swapped {
		if apart := p.separation(y, j); sources[i] > j && apart > widest {
			plainer, widest = y[j] < p.X[j], apart
		}
	}
	changed := p.Changed(y)
	for _, j := range changed {
		if isPeriod, ok := cycles[j]; ok && len(swapped) == 0 && !p.is(j, -y[j]) {
			return math.Abs(y[j]) > math.Abs(p.X[j]) == isPeriod
		}
	}
	if widest > 0 || len(changed) == 0 {
		return plainer
	}
	return math.Abs(y[changed[0]]) < math.Abs(p.X[changed[0]])
}

// Repeats reports whether y differs from p only in one parameter, and there by a multiple
// of the step from one given point to another.
func (p Point) Repeats(y []float64, from, to Point) bool {
	const tolerance = 0.01
	changed := p.Changed(y)
	if len(changed) != 1 || !slices.Equal(changed, from.Changed(to.X)) {
		return false
	}
	j := changed[0]
	isSign := from.is(j, -to.X[j])
	return !isSign && math.Abs(math.Remainder((y[j]-p.X[j])/(to.X[j]-from.X[j]), 1)) < tolerance
}

func isProportion(d constraint.Domain) bool {
	lo, _ := d.Lower()
	hi, _ := d.Upper()
	return lo == 0 && hi == 1
}

// remainder returns what the proportions in x leave of 1.
func remainder(domains []constraint.Domain, x []float64) float64 {
	rest := 1.0
	for j, d := range domains {
		if isProportion(d) {
			rest -= x[j]
		}
	}
	return rest
}
