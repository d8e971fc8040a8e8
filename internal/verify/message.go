package verify

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/mle/mle/internal/profile"
)

// Message words a verdict for a person. Start is where the search began.
func (vf *Verifier) Message(v *Verdict, names []string, boundReasons [][2]string, start []float64) string {
	m := wording{v, names, boundReasons}
	switch status := v.Status(); {
	case status == Converged:
		return m.maximum()
	case len(v.unscanned) > 0:
		return fmt.Sprintf("There are too many maxima in %s to try them all, so a higher one may remain; declare a narrower range.", m.list(v.unscanned))
	case v.unsearched:
		return "New maxima kept turning up and only one start reached the best, so a higher one may remain; try a thorough search, start values or narrower ranges."
	case v.extremeData:
		return "The data's values are too far from 1 for float64 to judge the fit; state them in other units."
	case v.unbounded:
		return m.withoutLimit(start)
	case status == NoMaximum:
		return m.runaway()
	case status == NotIdentified:
		return m.ridge()
	case len(v.walls) > 0:
		return fmt.Sprintf("The log-likelihood overflows or underflows float64 just beyond this value of %s, while it is still rising; compute it in logs.", m.list(v.walls))
	case v.noisy && v.ownNoise:
		return fmt.Sprintf("The log-likelihood has noise of about %.1g, too much to locate a maximum; use the same random numbers in every call, a tighter tolerance, or float64.", max(v.roundingNoise, v.Point.Noise()))
	case v.noisy:
		return "Rounding errors in the log-likelihood are too large to locate a maximum; look for terms that cancel."
	case len(v.rough) > 0 && !vf.Direct:
		return fmt.Sprintf("The solver stopped at a kink or an edge in %s, short of the top; the default solver handles these.", m.list(v.rough))
	case v.Smooth.Saddle():
		return "The solver stopped at a point that is not a maximum: the likelihood curves upward there."
	case !v.stationary && v.Smooth.Distance() < math.Inf(1):
		return fmt.Sprintf("The solver stopped about %.1g standard errors short of a maximum; try other start values or another parameterisation.", v.Smooth.Distance())
	}
	return "The best point found could not be shown to be a maximum; try other start values or another parameterisation."
}

// A wording is a verdict with the parameters' names.
type wording struct {
	*Verdict
	names        []string
	boundReasons [][2]string
}

// reason returns, in brackets, why parameter j has its upper or lower bound, if that is given.
func (m wording) reason(j int, upper bool) string {
	side := 0
	if upper {
		side = 1
	}
	if j >= len(m.boundReasons) || m.boundReasons[j][side] == "" {
		return ""
	}
	return " (" + m.boundReasons[j][side] + ")"
}

func (m wording) list(params []int) string {
	var names []string
	for _, j := range slices.Compact(slices.Sorted(slices.Values(params))) {
		names = append(names, m.names[j])
	}
	return join(names)
}

func join(words []string) string {
	const most = 8
	if n := len(words); n > most {
		words = append(words[:most-1], fmt.Sprintf("%d others", n-most+1))
	}
	if n := len(words) - 1; n > 0 {
		return strings.Join(words[:n], ", ") + " and " + words[n]
	}
	return strings.Join(words, "")
}

func (m wording) maximum() string {
	p, text := m.Point, "Found a maximum"
	bounded := slices.DeleteFunc(slices.Clone(p.Free()), func(j int) bool { return !p.Space.Domains[j].OnBound(p.X[j]) })
	if len(bounded) > 0 {
		var names []string
		for _, j := range bounded {
			hi, _ := p.Space.Domains[j].Upper()
			names = append(names, m.names[j]+m.reason(j, p.X[j] == hi))
		}
		text += ", on the bound of " + join(names)
	}
	if len(m.rough) > 0 {
		text += ", at a kink, an edge or a flat top in " + m.list(m.rough) + ", where the usual standard error has no meaning"
	}
	if m.spike {
		text += ", but it rests on a few close rows, and no broader one was found"
	}
	return text + "."
}

// heading says where parameter j goes as its free coordinate moves by du.
func (m wording) heading(j int, du float64) string {
	end, _ := m.Point.Space.Domains[j].Lower()
	if du > 0 {
		end, _ = m.Point.Space.Domains[j].Upper()
	}
	place := fmt.Sprint(end)
	if math.IsInf(end, 0) {
		place = strings.TrimPrefix(place[:1]+"infinity", "+")
	}
	return fmt.Sprintf("%s goes to %s%s", m.names[j], place, m.reason(j, du > 0))
}

// hasGrown reports whether parameter j's free coordinate is far from where it was, by more than its errors.
func (m wording) hasGrown(j int, start []float64) bool {
	d := m.Point.Space.Domains[j]
	return !d.Transformed() || start == nil || math.Abs(d.ToFree(m.Point.X[j])-d.ToFree(start[j])) > 1 || math.Abs(d.ToFree(start[j])) > leastTravel
}

func (m wording) withoutLimit(start []float64) string {
	const extreme = 100 // a log coordinate past this has run away, wherever it began
	p := m.Point
	if m.grewFrom != nil {
		start = m.grewFrom
	}
	way := travel(p, start)
	for j, d := range p.Space.Domains {
		if u := d.ToFree(p.X[j]); d.Transformed() && math.Abs(u) > extreme {
			way[j] = u
		}
	}
	var headings []string
	for j := range way {
		if runsAway(way, j) && (math.Abs(way[j]) > leastTravel || -p.F > boundless) && m.hasGrown(j, start) {
			headings = append(headings, m.heading(j, way[j]))
		}
	}
	if len(headings) == 0 {
		_, j := p.UlpStep()
		if len(m.rough) > 0 {
			j = m.rough[0]
		}
		headings = []string{fmt.Sprintf("%s closes in on %.6g", m.names[j], p.X[j])}
	}
	return fmt.Sprintf("The likelihood grows without limit as %s, so no estimate exists: the model can fit some rows exactly. Fix or bound a parameter, or use more varied data.", join(headings))
}

func (m wording) runaway() string {
	const fairShare = 0.25 // of the furthest parameter's travel
	p, sides := m.Point, slices.Clone(m.climbs)
	for _, probe := range m.probes {
		if s := probe.runaway(); s != nil {
			sides = append(sides, *s)
		}
	}
	headings := make([]string, len(p.X))
	for _, s := range sides {
		du := profile.Displacement(p.Problem, s.from, s.end)
		sizes := make([]float64, len(du))
		for j, d := range p.Space.Domains {
			sizes[j] = math.Abs(du[j])
			if !d.Transformed() && du[j] != 0 {
				sizes[j] = math.Log1p(sizes[j] / (math.Abs(s.from[j]) + ownErrors/p.Sharpness(j)))
			}
		}
		for j, size := range sizes {
			if size > fairShare*slices.Max(sizes) && headings[j] == "" {
				headings[j] = m.heading(j, du[j])
			}
		}
	}
	for _, j := range p.Free() {
		if headings[j] == "" && hasRunAway(p, j) {
			headings[j] = m.heading(j, p.X[j])
		}
	}
	headings = slices.DeleteFunc(headings, func(h string) bool { return h == "" })
	if len(headings) == 0 {
		headings = []string{m.list(p.Free()) + " move on"}
	}
	return fmt.Sprintf("The likelihood keeps rising as %s, so no estimate exists: use the simpler model at that limit, or fix, bound or penalise what runs away.", join(headings))
}

func (m wording) ridge() string {
	// A parameter is on the ridge if it moved by leastMove of its errors, or by
	// fairShare of the furthest, and by more than that one's rounding.
	const leastMove, fairShare, rounding = 0.03, 0.1, 1e-6
	var params []int
	for _, probe := range m.probes {
		if !probe.has(stays) {
			continue
		}
		moves := make([]float64, len(m.Point.X))
		for _, s := range probe {
			for j, share := range shares(m.Point, profile.Displacement(m.Point.Problem, s.from, s.end)) {
				moves[j] = max(moves[j], share)
			}
		}
		most := slices.Max(moves)
		for j, moved := range moves {
			if moved > 0 && moved >= max(min(leastMove, fairShare*most), rounding*most) {
				params = append(params, j)
			}
		}
	}
	if len(params) == 0 {
		params = m.Point.Free()
	}
	if slices.Min(params) == slices.Max(params) {
		return fmt.Sprintf("The likelihood does not depend on %s, so the data cannot determine it: remove it or fix it.", m.list(params))
	}
	return fmt.Sprintf("The top is a ridge on which %s trade off, so the data cannot tell them apart: remove or fix one, or add a constraint.", m.list(params))
}
