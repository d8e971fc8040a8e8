package latent

import (
	"math"
	"slices"

	"github.com/mle/mle/constraint"
	"github.com/mle/mle/internal/calculus"
	"github.com/mle/mle/internal/numeric"
	"github.com/mle/mle/internal/vec"
	"gonum.org/v1/gonum/floats"
)

// A summit finds the joint mode of a batch's variables, whose factors may be crossed, by Newton's method.
type summit struct {
	*rows
	bordered
	// laidOut is the batch, plus 1, that places and slots are for. By axis in the engine's order,
	// they give each row's place in a vector and, in the border, among those that its block meets.
	laidOut       int
	places, slots [][]int32
	entries       [][]int32 // by pair of axes, each row's place in the array that holds that pair
	factorized    bool
	// thrifty says that the matrix need not be that of the mode itself.
	thrifty bool

	// Unless it is nil, domains has each place's. On the rows in held, an axis does not move.
	domains []constraint.Domain
	held    [][]int32

	mode, step, trial, gradient, floors, logs []float64
	// Each block has a value at the mode and at the trial point, and a factor for its next step.
	heights, tried, stretch []float64
}

// layOut finds the shape of the batch's matrix.
func (l *summit) layOut(batch int) {
	if l.laidOut == batch+1 {
		return
	}
	l.laidOut, l.places, l.slots, l.entries, l.factorized = batch+1, nil, nil, nil, false
	last, next := len(l.factors)-1, 0
	for n, f := range l.factors {
		l.border = next
		for a := range f.axes {
			places := make([]int32, l.count)
			for row, g := range l.groupings[n].of {
				places[row] = int32(next+a) + g*int32(len(f.axes))
			}
			l.places = append(l.places, places)
		}
		next += len(f.axes) * l.groupings[n].size()
	}
	largest := &l.groupings[last]
	l.bordered.width, l.blocks = len(l.factors[last].axes), largest.size()
	outer := l.places[:len(l.places)-l.bordered.width]
	l.findMeets(outer, largest)
	for a := range l.order {
		for b := range a + 1 {
			l.entries = append(l.entries, l.entriesOf(a, b))
		}
	}
}

// findMeets lists where each block meets the border, and gives each row its slots there.
func (l *summit) findMeets(outer [][]int32, largest *grouping) {
	l.meets, l.from = l.meets[:0], append(l.from[:0], make([]int32, l.blocks+1)...)
	if len(outer) == 0 {
		return
	}
	for range outer {
		l.slots = append(l.slots, make([]int32, l.count))
	}
	rows, starts := largest.members()
	slot := slices.Repeat([]int32{-1}, l.border)
	for g := range l.blocks {
		own := rows[starts[g]:starts[g+1]]
		for _, places := range outer {
			for _, row := range own {
				if at := places[row]; slot[at] < 0 {
					slot[at], l.meets = 0, append(l.meets, at)
				}
			}
		}
		met := l.meets[l.from[g]:]
		slices.Sort(met)
		for i, at := range met {
			slot[at] = int32(i)
		}
		for a, places := range outer {
			for _, row := range own {
				l.slots[a][row] = slot[places[row]]
			}
		}
		for _, at := range met {
			slot[at] = -1
		}
		l.from[g+1] = int32(len(l.meets))
	}
}

// put puts a vector in the axes' columns.
func (l *summit) put(z []float64) {
	for a, axis := range l.order {
		spread(l.axes[axis], z, l.places[a])
	}
}

// entriesOf returns each row's place, for a pair of axes a ≥ b, in the array that holds that pair.
func (l *summit) entriesOf(a, b int) []int32 {
	outer, w, entries := len(l.slots), int32(l.bordered.width), make([]int32, l.count)
	for row, g := range l.groupings[len(l.factors)-1].of {
		switch {
		case b >= outer:
			entries[row] = (g*w+int32(a-outer))*w + int32(b-outer)
		case a >= outer:
			entries[row] = w*l.from[g] + int32(a-outer)*(l.from[g+1]-l.from[g]) + l.slots[b][row]
		default:
			entries[row] = l.places[b][row]*int32(l.border) + l.places[a][row]
		}
	}
	return entries
}

// holder returns the one of a matrix's arrays that holds a pair of axes a ≥ b.
func (l *summit) holder(a, b int, diagonal, edge, corner []float64) []float64 {
	switch outer := len(l.slots); {
	case b >= outer:
		return diagonal
	case a >= outer:
		return edge
	}
	return corner
}

// slope makes the gradient from the rows' derivatives.
func (l *summit) slope(out [][]float64) {
	l.gradient = calculus.Zeros(l.gradient, l.size())
	for a, axis := range l.order {
		addInto(l.gradient, out[1+axis], l.places[a])
	}
}

// measure returns the rows' terms and derivatives at z, with none along an axis that is held.
func (l *summit) measure(z []float64) [][]float64 {
	l.put(z)
	out, d := l.alongAxes(), len(l.order)
	for a, rows := range l.held {
		axis := l.order[a]
		for _, row := range rows {
			out[1+axis][row] = 0
			for other := range d {
				out[1+d+cell(axis, other)][row] = 0
			}
			out[1+d+cell(axis, axis)][row] = -1
		}
	}
	return out
}

// assemble makes the factorised matrix from them, and reports whether it needed no damping.
func (l *summit) assemble(out [][]float64) (definite bool) {
	d, w := len(l.order), l.bordered.width
	l.clear()
	for a, axis := range l.order {
		for b, other := range l.order[:a+1] {
			bends := out[1+d+cell(axis, other)]
			vec.Neg(bends, bends)
			if a == b && l.domains != nil {
				l.bendToFree(bends, a)
			}
			addInto(l.holder(a, b, l.diagonal, l.edge, l.cornerData()), bends, l.entries[cell(a, b)])
		}
	}
	for g := 0; g < l.blocks && w > 1; g++ {
		for i, block := 0, l.block(g); i < w*w; i++ {
			block[i] = block[max(i/w, i%w)*w+min(i/w, i%w)]
		}
	}
	// Where there is no curvature, a step promises to gain about 1.
	l.floors = calculus.Zeros(l.floors, l.size())
	vec.Square(l.floors, l.gradient)
	return l.factorize(l.floors)
}

// bendToFree adds the curvature that a step in an axis's free coordinate has. It vanishes at the mode.
func (l *summit) bendToFree(bends []float64, a int) {
	for _, row := range l.groupingOf(l.order[a]).heads {
		at := l.places[a][row]
		slope, bend := l.domains[at].Slope(l.mode[at])
		bends[row] += math.Abs(l.gradient[at] * bend / slope)
	}
}

// climb goes from mode up to the true one, until the square of the step that is left is under
// enough, in standard deviations. It returns that square, which is NaN if there is no mode, and
// leaves each unit's value in logs. If stale, the first steps use the last matrix.
func (l *summit) climb(enough float64, stale bool) (left float64) {
	const near, slow, staleSlow, rounding = 1e-8, 0.01, 3e-3, 1e-13
	short := float64(l.size()) / 10 // a step so short changes the matrix little
	l.step, l.trial = calculus.Zeros(l.step, l.size()), append(l.trial[:0], l.mode...)
	l.heights, l.tried, l.stretch = calculus.Zeros(l.heights, l.blocks), calculus.Zeros(l.tried, l.blocks), calculus.Zeros(l.stretch, l.blocks)
	height, rejections := math.Inf(-1), 0
	left = math.NaN()
	for climb := range mostClimbs {
		out := l.measure(l.trial)
		l.groupings[len(l.factors)-1].sum(l.tried, out[0])
		if sum := vec.Sum(l.tried); !numeric.Finite(sum) || sum < height-rounding*(1+math.Abs(sum)) {
			rejections++
			if climb == 0 || !l.shorten(rejections) {
				return math.NaN()
			}
			stale = false
			continue
		}
		l.noteGains(climb > 0 && rejections == 0)
		height, rejections = vec.Sum(l.tried), 0
		copy(l.mode, l.trial)
		l.slope(out)
		before := left
		if stale {
			left = l.newton()
			if left < enough && l.thrifty {
				return l.arrive(out, left)
			}
			stale = left > enough && left < short && !(left > staleSlow*before)
			if stale {
				l.aim()
				continue
			}
			before = math.NaN()
		}
		l.factorized = l.assemble(out)
		left = l.newton()
		if !numeric.Finite(left) {
			return math.NaN()
		}
		if left < enough || left < near && left > slow*before {
			return l.arrive(out, left)
		}
		stale = l.factorized && left < short && l.border > 0
		l.stretchSteps()
		l.aim()
	}
	return math.NaN()
}

func (l *summit) arrive(out [][]float64, left float64) float64 {
	l.logs = calculus.Zeros(l.logs, l.unitCount)
	if l.unitCount == 1 {
		l.logs[0] = vec.Sum(out[0])
	} else {
		addInto(l.logs, out[0], l.unitOf)
	}
	return left
}

// newton finds the step, and returns its square in standard deviations.
func (l *summit) newton() float64 {
	l.solve(l.step, l.gradient)
	return floats.Dot(l.step, l.gradient)
}

// aim sets the trial point, a step from the mode.
func (l *summit) aim() {
	const mostLogStep = 3
	floats.AddTo(l.trial, l.mode, l.step)
	for i, d := range l.domains {
		if d.Transformed() {
			slope, _ := d.Slope(l.mode[i])
			du := max(-mostLogStep, min(mostLogStep, l.step[i]/slope))
			l.step[i], l.trial[i] = du*slope, d.Step(l.mode[i], du)
		}
	}
}

func (l *summit) ofBlock(v []float64, g int) []float64 {
	return v[l.border+g*l.bordered.width:][:l.bordered.width]
}

// shorten cuts the steps of the blocks that have lost, and after a few tries all steps. It
// reports whether that is worth trying.
func (l *summit) shorten(rejections int) bool {
	const ownTries, mostTries = 3, 16
	factor := math.Pow(4, -float64(1+rejections*rejections/8))
	if rejections%ownTries == 0 && l.border > 0 {
		floats.Scale(factor, l.step)
	}
	for g, tried := range l.tried {
		if !(tried >= l.heights[g]) || math.IsInf(tried, 1) {
			floats.Scale(factor, l.ofBlock(l.step, g))
		}
	}
	l.aim()
	return rejections < mostTries
}

// noteGains keeps the trial point's values. A step up a parabola gains half of its square. One
// down the side of an exponential gains more, and moves its exponent by only 1, so if the whole
// step was taken the next is longer.
func (l *summit) noteGains(whole bool) {
	const steep, more = 100, 0.6
	for g, tried := range l.tried {
		factor := 1.0
		if gain := tried - l.heights[g]; whole && gain > steep {
			if promised := floats.Dot(l.ofBlock(l.step, g), l.ofBlock(l.gradient, g)) / l.stretch[g]; promised > steep && gain > more*promised {
				factor = 2 * l.stretch[g]
			}
		}
		l.heights[g], l.stretch[g] = tried, factor
	}
}

// stretchSteps lengthens those steps, and cuts any that promise more than a block is likely to have left to gain.
func (l *summit) stretchSteps() {
	const leastRoom = 100
	for g, factor := range l.stretch {
		step := l.ofBlock(l.step, g)
		if room, promised := leastRoom+2*math.Abs(l.heights[g]), floats.Dot(step, l.ofBlock(l.gradient, g)); promised > room {
			factor, l.stretch[g] = room/promised, 1
		}
		if factor != 1 {
			floats.Scale(factor, step)
		}
	}
}
