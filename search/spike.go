package search

import (
	"math"
	"slices"

	"github.com/mle/mle/internal/local"
	"gonum.org/v1/gonum/floats"
)

// isSpike reports whether p rests on a few close rows beside a degenerate edge:
// some parameter holds only a few rows' worth of probability, and the
// likelihood becomes infinite once those rows are made equal.
func (f *field) isSpike(p *local.Point) bool {
	defer f.bill(&f.counts.Verifier)()
	base := f.terms(f.level, p.X)
	if base == nil {
		return false
	}
	for _, j := range p.Free() {
		if worth, losses := f.held(p, j, base); worth < spikeRows && worth > 0.5 && f.collapses(p, losses) {
			return true
		}
	}
	return false
}

// held returns how many rows' worth of probability is lost when parameter j is
// moved far away, and each unit's loss in log-likelihood.
func (f *field) held(p *local.Point, j int, base []float64) (worth float64, losses []float64) {
	du := make([]float64, len(p.X))
	du[j] = farAway / p.Sharpness(j)
	for _, side := range []float64{1, -1} {
		sum, moved := 0.0, f.terms(f.level, p.Shifted(du, side))
		for i := range moved {
			if moved[i] -= base[i]; moved[i] > 0 {
				sum -= f.units.Weight(i) * math.Expm1(-moved[i])
			}
		}
		if sum > worth {
			worth, losses = sum, moved
		}
		if worth >= spikeRows {
			break
		}
	}
	return worth, losses
}

// collapses reports whether the likelihood is unbounded near p once the units
// that lose most are replaced by copies of one of them. The copies get at most
// a quarter of the weight: too little to collapse a whole distribution.
func (f *field) collapses(p *local.Point, losses []float64) bool {
	top := floats.MaxIdx(losses)
	var units []int
	total := 0.0
	for i, loss := range losses {
		if loss < math.Ln2 && i != top {
			units, total = append(units, i), total+f.units.Weight(i)
		}
	}
	factors := append(slices.Repeat([]float64{1}, len(units)), max(1, min(50, total/3/f.units.Weight(top))))
	q := p.On(f.problem(f.units.Select(append(units, top), factors, 1)), 1)
	if !q.Possible() || local.Smooth(q, coarse) != nil {
		return false
	}
	// The extra weight alone would sharpen a parameter by a factor of 7 at most.
	return q.State == local.Unresolved || slices.ContainsFunc(p.Free(), func(j int) bool { return q.Sharpness(j) > 1e3*p.Sharpness(j) })
}
