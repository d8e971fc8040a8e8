package problem

import (
	"math"
	"slices"

	"github.com/mle/mle/internal/numeric"
	"github.com/mle/mle/objective"
	"gonum.org/v1/gonum/mat"
)

// A partObjective is an objective of some of the parameters: those at Places among all, in that order.
type partObjective struct {
	objective.Objective
	Places []int
}

// Own returns the part's own parameters.
func (p partObjective) Own(theta []float64) []float64 { return numeric.Gather(theta, p.Places) }

// Along returns those columns of a basis that move the part's parameters, with only their
// rows, and which columns they are. A nil basis is the identity, and stays nil.
func (p partObjective) Along(basis *mat.Dense) (own *mat.Dense, columns []int) {
	if basis == nil {
		return nil, p.Places
	}
	_, k := basis.Dims()
	for j := range k {
		if slices.ContainsFunc(p.Places, func(i int) bool { return basis.At(i, j) != 0 }) {
			columns = append(columns, j)
		}
	}
	if columns == nil {
		return nil, nil
	}
	own = mat.NewDense(len(p.Places), len(columns), nil)
	own.Apply(func(i, j int, _ float64) float64 { return basis.At(p.Places[i], columns[j]) }, own)
	return own, columns
}

// sumOf returns the sum of objectives that may share parameters. It is a [objective.ByUnit], with the
// units of one part after another, if every part is one whose units are rows.
func sumOf(parts ...partObjective) objective.Objective {
	j := &jointObjective{parts: parts}
	var units []unitOf
	for i, p := range parts {
		own, byUnit := p.Objective.(objective.ByUnit)
		if _, grouped := p.Objective.(objective.Grouped); !byUnit || grouped {
			return j
		}
		for unit := range own.Units() {
			units = append(units, unitOf{i, unit})
		}
	}
	return &jointUnits{j, units}
}

type jointObjective struct {
	parts []partObjective
	jet   objective.Jet // of one part
}

func (j *jointObjective) Exact() objective.Order {
	order := objective.Hessian
	for _, p := range j.parts {
		order = min(order, p.Exact())
	}
	return order
}

func (j *jointObjective) Eval(dst *objective.Jet, theta []float64, basis *mat.Dense, order objective.Order) error {
	k := len(theta)
	if basis != nil {
		_, k = basis.Dims()
	}
	dst.Reset(k, order)
	for _, p := range j.parts {
		own, columns := p.Along(basis)
		upTo := order
		if columns == nil {
			upTo = objective.Value
		}
		if err := p.Eval(&j.jet, p.Own(theta), own, upTo); err != nil {
			return err
		}
		if !numeric.Finite(j.jet.F) {
			dst.F, dst.Overflow = math.Inf(1), j.jet.Overflow
			return nil
		}
		dst.F, dst.Noise = dst.F+j.jet.F, dst.Noise+j.jet.Noise
		for a := 0; a < len(columns) && order >= objective.Gradient; a++ {
			dst.Grad[columns[a]] += j.jet.Grad[a]
			for b := a; b < len(columns) && order == objective.Hessian; b++ {
				dst.Hess.SetSym(columns[a], columns[b], dst.Hess.At(columns[a], columns[b])+j.jet.Hess.At(a, b))
			}
		}
	}
	return nil
}

// Calls implements [objective.Counted].
func (j *jointObjective) Calls() (most objective.Calls) {
	for _, p := range j.parts {
		if counted, ok := p.Objective.(objective.Counted); ok {
			calls := counted.Calls()
			most = objective.Calls{Values: max(most.Values, calls.Values), Gradients: max(most.Gradients, calls.Gradients)}
		}
	}
	return most
}

// Breaks implements [objective.Hinted]. A parameter's knots are those of all parts.
func (j *jointObjective) Breaks() (all []objective.Break) {
	for _, p := range j.parts {
		hinted, ok := p.Objective.(objective.Hinted)
		if !ok {
			continue
		}
		for _, b := range hinted.Breaks() {
			own := b.Places
			b.Param, b.Places = p.Places[b.Param], func(theta []float64) []float64 { return own(p.Own(theta)) }
			if i := slices.IndexFunc(all, func(c objective.Break) bool { return c.Param == b.Param && c.Periodic == b.Periodic }); i >= 0 {
				all[i].Places = bothPlaces(all[i].Places, b.Places, b.Periodic)
			} else {
				all = append(all, b)
			}
		}
	}
	return all
}

// bothPlaces returns the knots of both lists, or the finer of two grids of cycles.
func bothPlaces(first, second func([]float64) []float64, periodic bool) func([]float64) []float64 {
	return func(theta []float64) []float64 {
		a, b := first(theta), second(theta)
		switch {
		case !periodic:
			return slices.Compact(slices.Sorted(slices.Values(slices.Concat(a, b))))
		case len(a) > len(b):
			return a
		}
		return b
	}
}

// Locations implements [objective.Hinted]. The parts have no rows in common to place anything among.
func (j *jointObjective) Locations() []objective.Location { return nil }

// Columns implements [objective.Hinted].
func (j *jointObjective) Columns() (all [][]float64) {
	for _, p := range j.parts {
		if hinted, ok := p.Objective.(objective.Hinted); ok {
			all = append(all, hinted.Columns()...)
		}
	}
	return all
}

type unitOf struct{ part, unit int }

type jointUnits struct {
	*jointObjective
	units []unitOf
}

func (j *jointUnits) byUnit(part int) objective.ByUnit {
	return j.parts[part].Objective.(objective.ByUnit)
}

func (j *jointUnits) Units() int { return len(j.units) }

func (j *jointUnits) Weight(unit int) float64 {
	return j.byUnit(j.units[unit].part).Weight(j.units[unit].unit)
}

func (j *jointUnits) Terms(dst, theta []float64) error {
	terms := make([][]float64, len(j.parts))
	for i, p := range j.parts {
		terms[i] = make([]float64, j.byUnit(i).Units())
		if err := j.byUnit(i).Terms(terms[i], p.Own(theta)); err != nil {
			return err
		}
	}
	for i, u := range j.units {
		dst[i] = terms[u.part][u.unit]
	}
	return nil
}

func (j *jointUnits) Select(units []int, factors []float64, once float64) objective.ByUnit {
	s := &jointUnits{jointObjective: new(jointObjective)}
	own, scales := make([][]int, len(j.parts)), make([][]float64, len(j.parts))
	for i, unit := range units {
		u, factor := j.units[unit], 1.0
		if factors != nil {
			factor = factors[i]
		}
		s.units = append(s.units, unitOf{u.part, len(own[u.part])})
		own[u.part], scales[u.part] = append(own[u.part], u.unit), append(scales[u.part], factor)
	}
	for i, p := range j.parts {
		if own[i] == nil { // one unit that counts for nothing carries its terms counted once
			const negligible = 1e-50
			own[i], scales[i] = []int{0}, []float64{negligible}
		}
		s.parts = append(s.parts, partObjective{j.byUnit(i).Select(own[i], scales[i], once), p.Places})
	}
	return s
}
