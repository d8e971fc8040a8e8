package latent

import (
	"math"
	"slices"

	"github.com/mle/mle/constraint"
	"github.com/mle/mle/internal/calculus"
	"github.com/mle/mle/internal/expr"
	"github.com/mle/mle/internal/span"
	"github.com/mle/mle/internal/vec"
	"gonum.org/v1/gonum/mat"
)

// Levels are a factor's parameters. A row with the code c in the column Code has the parameter
// First + c − Skip, or the value 0 if c is under Skip.
type Levels struct {
	Code, First, Skip int
	Domain            constraint.Domain
}

// A peak is the [method] that maximises over levels. A search then sees only the other parameters,
// and the levels' curvature, which is block diagonal with a border, is never stored densely.
type peak struct {
	summit
	shared *memory
	// params has each place's parameter, or -1. free says whether it is maximised over.
	params []int32
	free   []bool
	// responses has the change in each place along each direction.
	responses [][]float64
	// They were found at origin, along directions in which only the parameters in moved have a part.
	origin     []float64
	moved      []int
	directions *mat.Dense
	buffers    [3]expr.Buffers
	contracted expr.Contraction
}

func newPeak(r *rows, shared *memory) *peak {
	return &peak{summit: summit{rows: r, thrifty: true}, shared: shared}
}

// name finds the parameter in each place.
func (p *peak) name(batch int) {
	if p.laidOut == batch+1 {
		return
	}
	p.layOut(batch)
	p.moved = nil
	p.params, p.free = make([]int32, p.size()), make([]bool, p.size())
	p.domains, p.held = nil, make([][]int32, len(p.order))
	for a, axis := range p.order {
		l := p.variables[axis].Levels
		if l.Domain.Transformed() && p.domains == nil {
			p.domains = make([]constraint.Domain, p.size())
		}
		for _, row := range p.groupingOf(axis).heads {
			at, param := p.places[a][row], int(p.columns[l.Code][row])-l.Skip+l.First
			if param < l.First {
				param = -1
			}
			p.params[at], p.free[at] = int32(param), param >= 0 && !slices.Contains(p.Kept, param)
			if l.Domain.Transformed() {
				p.domains[at] = l.Domain
			}
		}
		for row, at := range p.places[a] {
			if !p.free[at] {
				p.held[a] = append(p.held[a], int32(row))
			}
		}
	}
}

func (r *rows) groupingOf(axis int) *grouping {
	return &r.groupings[slices.IndexFunc(r.factors, func(f factor) bool { return slices.Contains(f.axes, axis) })]
}

// place puts in dst the free levels' values in from, and the kept ones' in theta.
func (p *peak) place(dst, from []float64) []float64 {
	dst = calculus.Zeros(dst, p.size())
	for at, param := range p.params {
		if p.free[at] {
			dst[at] = from[param]
		} else if param >= 0 {
			dst[at] = p.run.Theta()[param]
		}
	}
	return dst
}

// integrate climbs from the last values or, if that fails, from those in theta.
func (p *peak) integrate(batch int) (logs []float64, noise float64) {
	// What is left is allowed for, so the value errs by far less than this.
	const tolerance = 1e-8
	p.name(batch)
	enough := tolerance * float64(p.count) / float64(p.units.Len)
	if !p.thrifty { // these are the values to report
		enough *= tolerance
	}
	p.mode = p.place(p.mode, p.shared.levels)
	p.extrapolate()
	left := p.climb(enough, p.factorized && p.border > 0)
	if math.IsNaN(left) {
		p.mode = p.place(p.mode, p.run.Theta())
		left = p.climb(enough, false)
	}
	if math.IsNaN(left) {
		return slices.Repeat([]float64{math.NaN()}, p.unitCount), 0
	}
	for at, param := range p.params {
		if p.free[at] {
			p.shared.levels[param] = p.mode[at]
		}
	}
	p.logs[0] += left / 2
	return p.logs, left / 2
}

// extrapolate moves the levels as their last responses say, as far as those reach the new point.
func (p *peak) extrapolate() {
	if p.moved == nil {
		return
	}
	change, theta := mat.NewVecDense(len(p.moved), nil), p.run.Theta()
	for i, param := range p.moved {
		change.SetVec(i, theta[param]-p.origin[param])
	}
	copy(p.origin, theta)
	var along mat.VecDense
	if along.SolveVec(p.directions, change) != nil {
		return
	}
	clear(p.step)
	for j, response := range p.responses {
		vec.ScaleAdd(p.step, response, along.AtVec(j), p.step)
	}
	for at, free := range p.free {
		if !free {
			p.step[at] = 0
		}
	}
	p.aim()
	copy(p.mode, p.trial)
}

// noteDirections keeps what extrapolate needs.
func (p *peak) noteDirections() {
	p.moved = nil
	if p.count < p.units.Len { // only a single batch can use them
		return
	}
	var entries []float64
	p.origin = append(p.origin[:0], p.run.Theta()...)
	for param := range p.origin {
		if direction := p.run.Direction(param); !expr.AllZero(direction) {
			p.moved, entries = append(p.moved, param), append(entries, direction...)
		}
	}
	if p.moved != nil {
		p.directions = mat.NewDense(len(p.moved), p.run.K, entries)
	}
}

// derive differentiates along directions in which the levels follow their best values. That
// leaves no terms to cancel.
func (p *peak) derive(sums span.Sums, order calculus.Order) {
	out := p.respond()
	if slices.ContainsFunc(p.weights, func(w float64) bool { return w != 1 }) {
		weights := p.buffers[2].Get(1, p.count)[0]
		spread(weights, p.weights, p.unitOf)
		for _, values := range out {
			vec.Mul(values, values, weights)
		}
	}
	every := p.code.every
	if order < calculus.Hessian {
		every = every[:slices.IndexFunc(every, func(d expr.Derivative) bool { return d.I >= 0 })]
	}
	c := p.contraction(&p.contracted)
	c.Begin(sums.Derivatives(p.run.K))
	c.Add(every, out)
	c.Finish()
}

// axisOf returns the place in the engine's order of a program's variable, or -1.
func (p *peak) axisOf(variable int) int {
	return slices.IndexFunc(p.order, func(axis int) bool { return variable >= 0 && p.variables[axis].Column == p.code.InputOf(variable) })
}

// respond finds the responses, makes them the variables' tangents, and returns every derivative on each row.
func (p *peak) respond() (out [][]float64) {
	k := p.run.K
	p.put(p.mode)
	p.findTangents()
	p.noteDirections()
	out = p.compute(p.code.whole)
	p.responses = p.buffers[0].Get(k, p.size())
	own := p.buffers[1].Get(k*len(p.order), p.count)
	for _, d := range p.code.every {
		if a := p.axisOf(d.J); a >= 0 {
			p.tangentsOf[d.J] = own[a*k:][:k]
		}
	}
	for j, response := range p.responses {
		for at, param := range p.params {
			response[at] = 0
			if param >= 0 && !p.free[at] {
				response[at] = p.run.Direction(int(param))[j]
			}
		}
		follow := func() {
			for a, places := range p.places {
				spread(own[a*k+j], response, places)
			}
		}
		if len(p.Kept) > 0 {
			follow()
		}
		p.pull(out, j)
		p.solve(p.step, p.gradient)
		vec.Add(response, response, p.step)
		follow()
	}
	return out
}

// pull makes gradient the change in the free levels' slopes along direction j, while they stay still.
func (p *peak) pull(out [][]float64, j int) {
	clear(p.gradient)
	product := p.buffers[2].Get(1, p.count)[0]
	add := func(a, by int, bends []float64) {
		switch {
		case a < 0 || p.axisOf(by) >= 0 && len(p.Kept) == 0:
			return
		case p.run.IsParam(by):
			vec.MulScalar(product, bends, p.run.Direction(by)[j])
		default:
			vec.Mul(product, bends, p.tangentsOf[by][j])
		}
		addInto(p.gradient, product, p.places[a])
	}
	for n, d := range p.code.every {
		if d.I >= 0 {
			add(p.axisOf(d.I), d.J, out[n])
		}
		if d.I >= 0 && d.I != d.J {
			add(p.axisOf(d.J), d.I, out[n])
		}
	}
	for at, free := range p.free {
		if !free {
			p.gradient[at] = 0
		}
	}
}
