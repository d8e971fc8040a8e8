// Package symmetry relates points that a likelihood may be unable to tell apart: by a swap
// of parameters, a change of sign, a turn of an angle, or a relabelling of a model's parts.
//
// It evaluates nothing. It proposes moves (moves.go), and says of two equally high points
// how they differ and which is to be preferred.
package symmetry

import (
	"math"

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

// Nearer returns how much nearer y is to a target than p is: above 0 if it is nearer,
// and 0 if the target does not tell them apart. A target may be nil, or have NaN in places.
func (p Point) Nearer(y, target []float64) float64 {
	const tie = 0.01 // of the votes
	gain, votes := 0.0, 0.0
	for _, j := range p.Changed(y) {
		d := p.Domains[j]
		if target == nil || !d.Contains(target[j]) {
			continue
		}
		// A target that is far beyond both counts as being at the nearer one.
		from := d.ToFree(p.X[j])
		along := min(1, max(0, (d.ToFree(target[j])-from)/(d.ToFree(y[j])-from)))
		apart := p.separation(y, j)
		gain += (2*along - 1) * apart * apart
		votes += apart * apart
	}
	if !(math.Abs(gain) > tie*votes) {
		return 0
	}
	return gain
}

// Plainer reports whether y comes before p in an order that does not depend on the starts,
// and little on the data. Positive signs come first; then ascending values, in the swapped
// pair that is furthest apart; then smaller magnitudes, but for periods, which are to be long.
func (p Point) Plainer(y []float64, isPeriod func(param int) bool) bool {
	changed := p.Changed(y)
	swapped, widest := -1, 0.0
	for _, j := range changed {
		from := p.source(y, j)
		if from > j && p.separation(y, j) > widest {
			swapped, widest = j, p.separation(y, j)
		}
	}
	for _, j := range changed {
		if p.is(j, -y[j]) && p.source(y, j) == j && !p.Relabels(y) {
			return y[j] > 0
		}
	}
	if swapped >= 0 {
		return y[swapped] < p.X[swapped]
	}
	for _, j := range changed {
		if isPeriod(j) {
			return math.Abs(y[j]) > math.Abs(p.X[j])
		}
	}
	return len(changed) > 0 && math.Abs(y[changed[0]]) < math.Abs(p.X[changed[0]])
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
