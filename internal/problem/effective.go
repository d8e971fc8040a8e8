package problem

import (
	"github.com/mle/mle/internal/bind"
	"github.com/mle/mle/model"
	"gonum.org/v1/gonum/floats"
)

// effectiveClusters is Kish's (Σ size)²/Σ size², or 0 without clusters.
func effectiveClusters(rows *model.Rows) float64 {
	if rows.Clusters == nil {
		return 0
	}
	sizes := make([]float64, rows.ClusterCount)
	for row, cluster := range rows.Clusters {
		sizes[cluster] += rows.Weight(row)
	}
	return kish(sizes)
}

// effectiveUnits is the same for groups and series.
func effectiveUnits(b *model.Bound) float64 {
	together, ok := bind.TermsOf(b).Rows.(bind.Together)
	if !ok || !together.Units.Ordered && !together.Units.Grouped() {
		return 0
	}
	u := together.Units
	sizes := make([]float64, u.Count())
	for unit := range sizes {
		for row := u.Starts[unit]; row < u.Starts[unit+1]; row++ {
			sizes[unit] += u.Weight(row)
		}
	}
	return kish(sizes)
}

func kish(sizes []float64) float64 {
	ratio := floats.Sum(sizes) / floats.Norm(sizes, 2)
	return max(2, ratio*ratio)
}

// UnitsAsClusters makes intervals allow for few groups or series as they do for few
// clusters. It is for errors that come from how those differ.
func (s *Summary) UnitsAsClusters() {
	if s.EffectiveClusters == 0 {
		s.EffectiveClusters = s.EffectiveUnits
	}
}
