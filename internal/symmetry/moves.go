package symmetry

import (
	"math"
	"slices"

	"github.com/mle/mle/constraint"
)

// A Move returns a point that may be as high as x. Where there are endlessly many, it is
// the nearest other one to the target, which may be nil or have NaN in places.
type Move func(x, target []float64) []float64

// Simple lists the kinds of move that change one or two parameters, the likeliest first.
var Simple = []func([]constraint.Domain) []Move{Signs, Swaps, Turns, Joint}

// Signs returns a change of sign for each parameter that may have either.
func Signs(domains []constraint.Domain) (moves []Move) {
	for _, j := range Signed(domains) {
		moves = append(moves, replace(j, func(x []float64) float64 { return -x[j] }))
	}
	return moves
}

// Turns returns a whole turn for each parameter that may be an angle.
func Turns(domains []constraint.Domain) (moves []Move) {
	for j, d := range domains {
		if width(d) > 2*math.Pi {
			moves = append(moves, shift(j, 2*math.Pi))
		}
	}
	return moves
}

// Swaps returns a swap for each pair of parameters with the same domain.
func Swaps(domains []constraint.Domain) (moves []Move) {
	for k := range domains {
		for j := range k {
			if alike(domains, j, k) {
				moves = append(moves, swap([]int{j}, k-j))
			}
		}
	}
	return moves
}

// Joint returns the changes of sign that go with another change: of a second sign, as in a
// product, or by half a turn, as of a wave's amplitude and phase.
func Joint(domains []constraint.Domain) (moves []Move) {
	params := Signed(domains)
	for i, sign := range Signs(domains) {
		for _, k := range params {
			if k > params[i] {
				moves = append(moves, both(sign, replace(k, func(x []float64) float64 { return -x[k] })))
			}
			if k != params[i] {
				moves = append(moves, both(sign, shift(k, math.Pi)))
			}
		}
	}
	return moves
}

// Relabellings returns exchanges of two parts of a model, the simplest first. Parts are
// declared in the same order, so each of one's parameters lies the same way from the other's.
func Relabellings(domains []constraint.Domain) (moves []Move) {
	const mostPairs, most = 4, 3000
	type exchange struct {
		firsts []int
		lag    int
	}
	var queue []exchange
	for lag := 1; lag < len(domains); lag++ {
		queue = append(queue, exchange{nil, lag})
	}
	weights := reweighings(domains)
	for ; len(queue) > 0 && len(moves) < most; queue = queue[1:] {
		e, next := queue[0], 0
		if n := len(e.firsts); n > 0 {
			next = e.firsts[n-1] + 1
			for _, weight := range weights {
				moves = append(moves, both(swap(e.firsts, e.lag), weight))
			}
		}
		if len(e.firsts) > 1 {
			moves = append(moves, swap(e.firsts, e.lag))
		}
		for j := next; j+e.lag < len(domains) && len(e.firsts) < mostPairs; j++ {
			if alike(domains, j, j+e.lag) && !slices.Contains(e.firsts, j-e.lag) {
				queue = append(queue, exchange{append(slices.Clip(e.firsts), j), e.lag})
			}
		}
	}
	return moves
}

// reweighings returns the moves that give a proportion the weight that has no parameter.
func reweighings(domains []constraint.Domain) (moves []Move) {
	for j, d := range domains {
		if !isProportion(d) {
			continue
		}
		moves = append(moves, replace(j, func(x []float64) float64 { return 1 - x[j] }))
		if slices.ContainsFunc(slices.Concat(domains[:j], domains[j+1:]), isProportion) {
			moves = append(moves, replace(j, func(x []float64) float64 { return remainder(domains, x) }))
		}
	}
	return moves
}

// Learn returns the move that takes p to y, or nil if it is of no known form.
func (p Point) Learn(y []float64) Move {
	changed := p.Changed(y)
	if len(changed) == 1 && !p.is(changed[0], -y[changed[0]]) {
		return shift(changed[0], math.Abs(y[changed[0]]-p.X[changed[0]]))
	}
	values := make([]func(x []float64) float64, len(changed))
	for i, j := range changed {
		switch from := p.source(y, j); {
		case from != j:
			values[i] = func(x []float64) float64 { return x[from] }
		case p.is(j, -y[j]):
			values[i] = func(x []float64) float64 { return -x[j] }
		case p.is(j, 1-y[j]):
			values[i] = func(x []float64) float64 { return 1 - x[j] }
		case isProportion(p.Domains[j]):
			values[i] = func(x []float64) float64 { return remainder(p.Domains, x) }
		default:
			return nil
		}
	}
	return func(x, _ []float64) []float64 {
		moved := slices.Clone(x)
		for i, j := range changed {
			moved[j] = values[i](x)
		}
		return moved
	}
}

func replace(j int, value func(x []float64) float64) Move {
	return func(x, _ []float64) []float64 {
		y := slices.Clone(x)
		y[j] = value(x)
		return y
	}
}

// swap exchanges each of the first parameters with the one that is lag places on.
func swap(firsts []int, lag int) Move {
	return func(x, _ []float64) []float64 {
		y := slices.Clone(x)
		for _, j := range firsts {
			y[j], y[j+lag] = x[j+lag], x[j]
		}
		return y
	}
}

// shift moves parameter j by one or more periods toward its target, or else toward 0.
func shift(j int, period float64) Move {
	return func(x, target []float64) []float64 {
		way := -x[j]
		if target != nil && !math.IsNaN(target[j]) {
			way += target[j]
		}
		y := slices.Clone(x)
		y[j] += math.Copysign(max(1, math.Round(math.Abs(way)/period))*period, way)
		return y
	}
}

func both(first, second Move) Move {
	return func(x, target []float64) []float64 { return second(first(x, target), target) }
}

// Signed returns the parameters that may have either sign.
func Signed(domains []constraint.Domain) (params []int) {
	for j, d := range domains {
		lo, _ := d.Lower()
		if hi, _ := d.Upper(); lo < 0 && hi > 0 {
			params = append(params, j)
		}
	}
	return params
}

func alike(domains []constraint.Domain, j, k int) bool {
	return domains[j] == domains[k] && width(domains[j]) > 0
}

func width(d constraint.Domain) float64 {
	lo, _ := d.Lower()
	hi, _ := d.Upper()
	return hi - lo
}
