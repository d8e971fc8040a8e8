package latent

import (
	"encoding/binary"
	"math"

	"github.com/mle/mle/internal/frame"
)

// Merged returns units with the same likelihood, in which equal ones are taken once. A test's
// answers and a site's visits have few patterns. It returns u if that would save little.
func (e *Engine) Merged(u *frame.Units) *frame.Units {
	const trial, worth = 500, 0.75 // units that show whether the rest are worth it, and the share that may be left
	if e.maximized() {             // each level needs its own value
		return u
	}
	var key []byte
	var kept []int
	var counts []float64
	places := map[string]int{}
	for unit := range u.Count() {
		if unit == trial && len(kept) > worth*trial {
			return u
		}
		key = e.pattern(key[:0], u, unit)
		at, seen := places[string(key)]
		if !seen {
			at, kept, counts = len(kept), append(kept, unit), append(counts, 0)
			places[string(key)] = at
		}
		counts[at] += u.Factor(unit)
	}
	if float64(len(kept)) > worth*float64(u.Count()) {
		return u
	}
	for i, unit := range kept {
		counts[i] /= u.Factor(unit)
	}
	return u.Pick(kept, counts)
}

// pattern appends all that a unit's likelihood depends on.
func (e *Engine) pattern(key []byte, u *frame.Units, unit int) []byte {
	add := func(v float64) { key = binary.LittleEndian.AppendUint64(key, math.Float64bits(v)) }
	first := u.Starts[unit]
	for row := first; row < u.Starts[unit+1] && u.Count() > 1; row++ {
		add(u.Weight(row))
		for _, c := range e.read {
			add(u.Columns[c][row])
		}
		for _, f := range e.factors {
			if f.key >= 0 {
				add(u.Columns[f.key][row] - u.Columns[f.key][first])
			}
		}
	}
	return key
}
