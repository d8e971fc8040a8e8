package verify

import (
	"math"
	"slices"

	"github.com/mle/mle/internal/local"
	"gonum.org/v1/gonum/floats"
)

// spikeRows is the rows' worth of probability below which a parameter that can
// collapse is taken for an accident of the sample.
const spikeRows = 5.0

// FindSpike adds to a verdict whether its point rests on a few close rows beside a
// degenerate edge: some parameter holds only a few rows' worth of probability, and
// the likelihood becomes infinite once those rows are made equal.
func (vf *Verifier) FindSpike(v *Verdict) {
	p := v.Point
	if vf.Steps != nil && len(vf.Steps(p)) > 0 { // a step holds few rows, and never collapses
		p = v.Smooth
	}
	base := vf.Units.Terms(p.X)
	v.spike = base != nil && slices.ContainsFunc(p.Free(), func(j int) bool {
		worth, losses := vf.rowsHeld(p, j, base)
		return worth < spikeRows && math.Round(worth) > 0 && vf.collapses(p, losses)
	})
}

// rowsHeld returns how many rows' worth of probability is lost when parameter j is
// moved far away, and each unit's loss in log-likelihood. It stops counting at spikeRows, and
// then gives no losses.
func (vf *Verifier) rowsHeld(p *local.Point, j int, base []float64) (worth float64, losses []float64) {
	const farAway = 40.0 // standard errors are clear of a few rows
	du := make([]float64, len(p.X))
	du[j] = farAway / p.Sharpness(j)
	for _, side := range []float64{1, -1} {
		sum, moved := 0.0, vf.Units.Terms(p.Shifted(du, side))
		for i := range moved {
			moved[i] -= base[i]
			if moved[i] > 0 {
				sum -= vf.Units.Weight(i) * math.Expm1(-moved[i])
			}
			if sum >= spikeRows {
				return sum, nil
			}
		}
		if sum > worth {
			worth, losses = sum, moved
		}
	}
	return worth, losses
}

// collapses reports whether the likelihood is unbounded near p once the units
// that lose most are replaced by copies of one of them.
func (vf *Verifier) collapses(p *local.Point, losses []float64) bool {
	const (
		// The copies weigh too little beside the rest to collapse a whole distribution.
		mostCopies, mostShare = 50, 1.0 / 3
		// Their weight alone would sharpen a parameter by the root of mostCopies at most.
		sharpening = 1e3
	)
	top := floats.MaxIdx(losses)
	var units []int
	total := 0.0
	for i, loss := range losses {
		if loss < math.Ln2 && i != top {
			units = append(units, i)
			total += vf.Units.Weight(i)
		}
	}
	copies := max(1, min(mostCopies, mostShare*total/vf.Units.Weight(top)))
	q := p.On(vf.Units.Select(append(units, top), append(slices.Repeat([]float64{1}, len(units)), copies)), 1)
	if !q.Possible() || local.Smooth(q, Coarse) != nil {
		return false
	}
	return q.State == local.Unresolved || slices.ContainsFunc(p.Free(), func(j int) bool { return q.Sharpness(j) > sharpening*p.Sharpness(j) })
}
