package report

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/mle/mle"
	"github.com/mle/mle/model"
	"gonum.org/v1/gonum/stat"
)

func TestCaterpillar(t *testing.T) {
	p := Effects(mle.Effects{{
		Name: "w", By: []string{"g"}, Groups: [][]string{{"a"}, {"b"}}, Mean: []float64{3, 1}, SD: []float64{0.5, 1}, Greatest: math.Inf(1),
	}}).Panels[0]
	if !slices.Equal(p.Y.Names, []string{"b", "a"}) {
		t.Errorf("the groups are %q, want them by rank", p.Y.Names)
	}
	near(t, "the ends and the means", slices.Concat(p.Series[0].X, p.Series[1].X, p.Series[2].X), []float64{0, 3, 2, 4, 1, 3}, 1e-12)
}

// In pairs, residuals from the effects' means would have an sd of about 0.7.
func TestResidualsWithRandomEffectsAreStandard(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	const pairs = 400
	g, y := make([]float64, 2*pairs), make([]float64, 2*pairs)
	for i := range pairs {
		u := 3 * rng.NormFloat64()
		g[i], g[pairs+i], y[i], y[pairs+i] = float64(i), float64(i), u+rng.NormFloat64(), u+rng.NormFloat64()
	}
	data := model.Table(model.Numbers("g", g), model.Numbers("y", y))
	_, f := figureOf(t, "param s > 0\nrandom u by g ~ normal(0, 3)\ny ~ normal(u, s)", data, nil)
	if sd := stat.StdDev(f.Panels[1].Series[1].Y, nil); math.Abs(sd-1) > 0.08 {
		t.Errorf("the residuals' sd is %v, want 1", sd)
	}
	if z := f.Panels[1].Series[1].Y; math.Abs(stat.Correlation(z[:pairs], z[pairs:], nil)) > 0.15 {
		t.Errorf("the residuals of a pair have a correlation of %v, want 0", stat.Correlation(z[:pairs], z[pairs:], nil))
	}
	if got := f.Panels[2].Y.Label; got != "g, by rank (120 of 400 shown)" {
		t.Errorf("the third panel's axis is %q", got)
	}
}
