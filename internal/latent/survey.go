package latent

import (
	"math"
	"slices"
	"sync"

	"github.com/mle/mle/internal/calculus"
	"github.com/mle/mle/internal/expr"
	"github.com/mle/mle/internal/span"
	"github.com/mle/mle/internal/vec"
	"gonum.org/v1/gonum/mat"
)

// A Survey describes the levels at their best values, given the other parameters. Its slices
// have an entry for every parameter, which is 0 for those that are not maximised over.
type Survey struct {
	// Theta has those values, and the other parameters as they were given.
	Theta []float64
	// Free marks the levels that were maximised over.
	Free []bool
	// Responses has, in a row for each parameter, its change along each direction that was given.
	Responses *mat.Dense
	// Variances are those with the other parameters held, and Own those with the other factors held too.
	Variances, Own []float64
	// Independent says that those levels do not covary.
	Independent bool

	worker *worker
	turns  sync.Locker
	// parts has each batch's factorised curvature.
	parts []part
}

// A part is a batch's curvature, and how each level's partners in its group follow it.
type part struct {
	bordered
	params []int32
	free   []bool
	// follow[a][b] has, for each group, the move of axis b when axis a moves by 1.
	follow [][][]float64
}

// SurveyAt returns the survey of one of an engine's workers at theta, or nil if that is impossible.
// The directions are the columns of a basis, which may be nil, and must be if the engine is opaque.
// Turns are held while it evaluates.
func SurveyAt(of span.Worker, theta []float64, basis *mat.Dense, turns sync.Locker) *Survey {
	turns.Lock()
	defer turns.Unlock()
	w, n, k := of.(*worker), len(theta), 0
	s := &Survey{Theta: slices.Clone(theta), Free: make([]bool, n), Variances: make([]float64, n), Own: make([]float64, n), worker: w, turns: turns, Independent: len(w.order) == 1}
	if basis != nil {
		_, k = basis.Dims()
		s.Responses = mat.DenseCopyOf(basis)
	}
	w.Set(theta, basis, k)
	possible, p := true, w.method.(*peak)
	p.thrifty = false
	defer func() { p.thrifty = true }()
	w.each(0, w.units.Len, func(first int) bool {
		logs, _ := p.integrate(first)
		possible = !math.IsNaN(logs[0])
		if possible {
			s.add(p)
		}
		return possible
	})
	if !possible {
		return nil
	}
	return s
}

// add takes in the batch that p has just climbed.
func (s *Survey) add(p *peak) {
	own := part{params: p.params, free: p.free}
	variances := make([]float64, p.size())
	own.follow = p.partners(variances)
	if p.run.K > 0 {
		p.respond()
	}
	blocks, _, corner := p.invert()
	for at, param := range p.params {
		if !p.free[at] {
			continue
		}
		s.Theta[param], s.Free[param], s.Own[param] = p.mode[at], true, variances[at]
		if i := at - p.border; i < 0 {
			s.Variances[param] = corner[at*p.border+at]
		} else {
			s.Variances[param] = blocks[i*p.bordered.width+i%p.bordered.width]
		}
		for j := range p.run.K {
			s.Responses.Set(int(param), j, p.responses[j][at])
		}
	}
	own.bordered = p.solver()
	s.parts = append(s.parts, own)
}

// partners returns a part's follow, and stores each level's own variance.
func (p *peak) partners(variances []float64) (follow [][][]float64) {
	d, out := len(p.order), p.measure(p.mode)
	follow = make([][][]float64, d)
	first := 0
	for n, f := range p.factors {
		g, w := &p.groupings[n], len(f.axes)
		sums, block := new(expr.Buffers).Get(w*w, g.size()), make([]float64, w*w)
		for i := range w * w {
			g.sum(sums[i], out[1+d+cell(f.axes[i/w], f.axes[i%w])])
		}
		for a := range w {
			follow[first+a] = make([][]float64, d)
			copy(follow[first+a][first:], sums[a*w:][:w])
		}
		for group, row := range g.heads {
			for i := range block {
				block[i] = -sums[i][group]
			}
			if math.IsNaN(invertSmall(block, w)) {
				vec.Fill(block, math.Inf(1))
			}
			for i, v := range block {
				sums[i][group] = v / block[i/w*(w+1)]
				variances[p.places[first+i/w][row]] = block[i/w*(w+1)]
			}
		}
		first += w
	}
	return follow
}

// Drops returns how far the log-likelihood of each level's own rows falls when it alone takes its
// value in to, and any others of its group follow as they would if the likelihood were quadratic.
func (s *Survey) Drops(to ...[]float64) (drops [][]float64) {
	s.turns.Lock()
	defer s.turns.Unlock()
	w, p := s.worker, s.worker.method.(*peak)
	drops = new(expr.Buffers).Get(len(to), len(s.Theta))
	w.Set(s.Theta, nil, 0)
	batch := 0
	w.each(0, w.units.Len, func(first int) bool {
		p.name(first)
		p.mode = p.place(p.mode, s.Theta)
		for a, axis := range p.order {
			g := p.groupingOf(axis)
			work := p.buffers[2].Get(2, g.size())
			p.put(p.mode)
			g.sum(work[0], p.values())
			for n, values := range to {
				p.moveAlone(a, values, s.parts[batch].follow[a])
				g.sum(work[1], p.values())
				for group, row := range g.heads {
					if at := p.places[a][row]; p.free[at] {
						drops[n][p.params[at]] = (work[0][group] - work[1][group]) * p.weights[p.unitOf[row]]
					}
				}
			}
		}
		batch++
		return true
	})
	return drops
}

// moveAlone puts in the columns the mode, with the levels of one axis moved to their values in to.
func (p *peak) moveAlone(a int, to []float64, follow [][]float64) {
	p.trial = append(p.trial[:0], p.mode...)
	for group, row := range p.groupingOf(p.order[a]).heads {
		at := p.places[a][row]
		if !p.free[at] {
			continue
		}
		for b, slopes := range follow {
			if other := p.places[b][row]; slopes != nil && p.free[other] {
				d := p.variables[p.order[b]].Levels.Domain
				slope, _ := d.Slope(p.mode[other])
				p.trial[other] = d.Step(p.mode[other], slopes[group]*(to[p.params[at]]-p.mode[at])/slope)
			}
		}
		p.trial[at] = to[p.params[at]]
	}
	p.put(p.trial)
}

// Adopt makes the next climb start from the levels in theta.
func (s *Survey) Adopt(theta []float64) { copy(s.worker.levels, theta) }

// Covariance returns the function that multiplies a vector by the free levels' covariance, given
// the other parameters. It keeps none of the data, and may be called concurrently.
func (s *Survey) Covariance() func(v []float64) []float64 {
	parts := s.parts
	return func(v []float64) []float64 {
		product := make([]float64, len(v))
		var rhs, x []float64
		for i := range parts {
			p := &parts[i]
			rhs, x = calculus.Zeros(rhs, len(p.params)), calculus.Zeros(x, len(p.params))
			for at, param := range p.params {
				if p.free[at] {
					rhs[at] = v[param]
				}
			}
			if expr.AllZero(rhs) {
				continue
			}
			p.solve(x, rhs)
			for at, param := range p.params {
				if p.free[at] {
					product[param] = x[at]
				}
			}
		}
		return product
	}
}
