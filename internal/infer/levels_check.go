package infer

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/mle/mle/constraint"
	"github.com/mle/mle/internal/latent"
	"github.com/mle/mle/search"
)

// A levelCheck is what the levels' own likelihoods show.
type levelCheck struct {
	// The likelihood keeps rising along the levels in runaway, by side, and is flat along those in flat.
	runaway [2][]int
	flat    []int
	// higher is a point in which those in improved have gained, or nil.
	higher   []float64
	improved []int
	space    *constraint.Space
}

// ownSteps returns each free level's own standard error, in its free coordinate.
func ownSteps(s *latent.Survey, space *constraint.Space) []float64 {
	const mostLog = 30
	steps := make([]float64, len(s.Theta))
	for i, d := range space.Domains {
		slope, _ := d.Slope(s.Theta[i])
		steps[i] = math.Sqrt(s.Own[i]) / slope
		switch {
		case d.Transformed():
			steps[i] = min(steps[i], mostLog)
		case math.IsInf(steps[i], 0):
			steps[i] = 1 + math.Abs(s.Theta[i])
		}
	}
	return steps
}

// shifted returns the point with each level moved by its step times a factor.
func shifted(s *latent.Survey, space *constraint.Space, steps []float64, factor func(i int) float64) []float64 {
	to := slices.Clone(s.Theta)
	for i, d := range space.Domains {
		if s.Free[i] {
			to[i] = d.Step(to[i], factor(i)*steps[i])
		}
	}
	return to
}

// checkLevels probes every level on both sides: by one of its own standard errors and, unless the
// likelihood is concave, far enough to meet another maximum.
func checkLevels(s *latent.Survey, space *constraint.Space, concave bool) *levelCheck {
	// A parabola drops by 1/2. A level that others repeat has many times its own variance.
	const level, gain, repeated, ratio, furthest = 1e-3, 1e-6, 1e9, 1.5, 60
	steps, c := ownSteps(s, space), &levelCheck{space: space}
	var probes [][]float64
	for t := 1.0; t == 1 || t < furthest && !concave; t *= ratio {
		probes = append(probes, shifted(s, space, steps, func(int) float64 { return -t }), shifted(s, space, steps, func(int) float64 { return t }))
	}
	drops := s.Drops(probes...)
	for i, free := range s.Free {
		below, above := math.Abs(drops[0][i]) < level, math.Abs(drops[1][i]) < level
		switch {
		case !free:
		case below && above || !below && !above && s.Variances[i] > repeated*s.Own[i]:
			c.flat = append(c.flat, i)
		case below:
			c.runaway[0] = append(c.runaway[0], i)
		case above:
			c.runaway[1] = append(c.runaway[1], i)
		default:
			best := 0
			for n := range drops {
				if drops[n][i] < drops[best][i] || math.IsNaN(drops[best][i]) {
					best = n
				}
			}
			if drops[best][i] < -gain && space.Domains[i].Contains(probes[best][i]) {
				c.improve(s, i, probes[best][i])
			}
		}
	}
	return c
}

func (c *levelCheck) improve(s *latent.Survey, i int, to float64) {
	if c.higher == nil {
		c.higher = slices.Clone(s.Theta)
	}
	c.higher[i], c.improved = to, append(c.improved, i)
}

// amend gives a maximum of the other parameters the verdict that the levels call for.
func (c *levelCheck) amend(found *search.Result, names []string) {
	list := func(params []int) string {
		const shown = 3
		var some []string
		for _, i := range params[:min(len(params), shown)] {
			some = append(some, names[i])
		}
		if len(params) > shown {
			return fmt.Sprintf("%s and %d other levels", strings.Join(some, ", "), len(params)-shown)
		}
		return strings.Join(some, ", ")
	}
	var runs []string
	for side, params := range c.runaway {
		if len(params) > 0 {
			runs = append(runs, list(params)+" toward "+endName(c.space.Domains[params[0]], side == 1))
		}
	}
	switch {
	case found.Status == search.NotConverged || found.Status == search.NoMaximum:
		return
	case c.higher != nil:
		found.Status, found.Message = search.NotConverged, "The likelihood has several maxima in "+list(c.improved)+", and higher ones kept turning up."
	case runs != nil:
		found.Status = search.NoMaximum
		found.Message = "The likelihood keeps rising with " + strings.Join(runs, ", and with ") + ", so those have no estimate: leave their rows out, merge them with other levels, or make the factor random."
	case c.flat != nil && found.Status == search.Converged:
		found.Status, found.Message = search.NotIdentified, "The data cannot determine "+list(c.flat)+": other values fit as well, as when a column or a factor does not vary within another factor's levels."
	default:
		return
	}
	found.StdErrs, found.Distance = slices.Repeat([]float64{math.NaN()}, len(found.X)), math.NaN()
}

func endName(d constraint.Domain, upper bool) string {
	end, _ := d.Lower()
	if upper {
		end, _ = d.Upper()
	}
	return strings.NewReplacer("+Inf", "infinity", "Inf", "infinity").Replace(fmt.Sprint(end))
}
