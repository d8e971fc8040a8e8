package latent

import (
	"math"

	"github.com/mle/mle/internal/expr"
	"github.com/mle/mle/internal/vec"
)

// moveToCliffs centres one variable's nodes where its integrand falls steeply away, if it does.
// The finest rules are densest at their centre, and a cliff needs that more than a mode does.
// A group of binary rows that all agree has one, when the groups differ widely.
func (m *modeFinder) moveToCliffs(c *centring, inner func(visit func())) {
	// A cliff is where the log falls by 1 more than a Normal's, if it falls by steep more within reach.
	const reach, steep, halvings, sharpest = 6, 30, 40, 1e-8
	finest := &m.groupings[len(m.tiers)-1]
	work := new(expr.Buffers).Get(9, finest.size())
	mode, sd, top, at, near, far, x, nearest, width := work[0], work[1], work[2], work[3], work[4], work[5], work[6], work[7], work[8]
	for g, row := range finest.heads {
		mode[g], sd[g] = c.centre[0][row], c.root[0][row]
	}
	measureAt := func(x []float64) [][]float64 {
		vec.MulAdd(at, x, sd, mode)
		spread(m.axes[0], at, finest.of)
		return m.measure(inner)
	}
	copy(top, measureAt(x)[0])
	vec.Fill(width, 1)
	for _, side := range []float64{reach, -reach} {
		vec.Fill(far, side)
		for g, height := range measureAt(far)[0] {
			near[g] = 0
			if top[g]-reach*reach/2-height < steep {
				near[g] = math.NaN()
			}
		}
		for range halvings {
			vec.Add(x, near, far)
			vec.MulScalar(x, x, 0.5)
			for g, height := range measureAt(x)[0] {
				if top[g]-x[g]*x[g]/2-height < 1 {
					near[g] = x[g]
				} else {
					far[g] = x[g]
				}
			}
		}
		sums := measureAt(far)
		for g := range near {
			if !math.IsNaN(near[g]) && (nearest[g] == 0 || math.Abs(near[g]) < math.Abs(nearest[g])) {
				nearest[g], width[g] = near[g], sharpest
				if slope := math.Abs(sums[1][g] * sd[g]); sums[0][g] > top[g]-steep && slope < 1/sharpest {
					width[g] = min(1, 1/slope)
				}
			}
		}
	}
	// A mode on the brink has a shelf behind it, as wide as the prior. The nodes' scale is midway
	// between the two widths.
	const shelf = 0.1
	for _, side := range []float64{shelf, -shelf} {
		vec.ScalarDiv(x, side, sd)
		for g, height := range measureAt(x)[0] {
			if sd[g] < shelf/reach && height > top[g]-reach {
				width[g] /= sd[g]
			}
		}
	}
	vec.Sqrt(width, width)
	for row, g := range finest.of {
		c.centre[0][row], c.root[0][row] = mode[g]+nearest[g]*sd[g], sd[g]*width[g]
	}
	vec.Log(width, width)
	vec.Add(c.volume, c.volume, width)
}
