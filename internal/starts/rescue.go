package starts

import (
	"math"
	"slices"
)

// rescue looks for a possible point where places and sizes from the data gave none.
// It moves the given parameters together and then singly, led by the units that fail.
func (s *Source) rescue(best trial, params []int) trial {
	// Every step costs a pass over the units, and there are hundreds for each parameter.
	const mostParams = 20
	if best.x == nil || len(params) > mostParams || s.Terms(best.x) == nil {
		return best
	}
	var unbounded []int
	for _, j := range params {
		if lo, hi := ends(s.Space.Domains[j]); math.IsInf(lo, 0) && math.IsInf(hi, 0) {
			unbounded = append(unbounded, j)
		}
	}
	together := rescuing{Source: s, best: trial{x: best.x, f: best.f, lost: math.MaxInt}}
	together.bisect(unbounded)
	together.singly(params, unbounded)
	if together.done() {
		return together.best
	}
	r := rescuing{Source: s, best: s.assess(best.x, true)}
	r.singly(params, unbounded)
	return r.best
}

// singly moves one parameter at a time, for as long as fewer units fail.
func (r *rescuing) singly(params, unbounded []int) {
	// Each sweep can put one more of a chain of cut points in its place.
	mostSweeps := 2 + len(params)
	for sweep, before := 0, math.MaxInt; sweep < mostSweeps && r.best.lost < before; sweep++ {
		before = r.best.lost
		for _, j := range params {
			r.stepAround(j)
		}
		if r.best.lost == before {
			for _, j := range unbounded {
				r.bisect([]int{j})
			}
		}
	}
}

// A rescuing keeps the point at which the fewest units fail.
type rescuing struct {
	*Source
	best trial
}

func (r *rescuing) done() bool { return r.best.lost == 0 || r.Ctx.Err() != nil }

// failing assesses x, and returns which units fail there.
func (s *Source) failing(x []float64) (trial, []bool) {
	terms := s.Terms(x)
	if terms == nil {
		return noTrial, nil
	}
	fails, t := make([]bool, len(terms)), trial{x: x, f: math.Inf(1), lost: 1}
	for i, v := range terms {
		fails[i] = math.IsInf(v, 1)
		if fails[i] {
			t.lost++
		}
	}
	if t.lost == 1 {
		t = s.assess(x, true)
	}
	return t, fails
}

// bisect gives the parameters one value, and closes in on where the failing units change.
// If some fail when it is too low and others when it is too high, the possible values lie
// between, however narrow and far from 0 they are.
func (r *rescuing) bisect(params []int) {
	// The value is sinh(t), which reaches 1e30. The halvings then give it to rounding.
	const reach, halvings = 70.0, 54
	if r.done() || len(params) == 0 {
		return
	}
	from := r.best.x
	at := func(t float64) []bool {
		x := slices.Clone(from)
		for _, j := range params {
			x[j] = math.Sinh(t)
		}
		tried, fails := r.failing(x)
		if tried.beats(r.best, 0) {
			r.best = tried
		}
		return fails
	}
	lo, hi := -reach, reach
	below, above := at(lo), at(hi)
	for n := 0; n < halvings && !r.done() && differences(below, above) > 0; n++ {
		if middle := at((lo + hi) / 2); differences(below, middle) > differences(middle, above) {
			hi, above = (lo+hi)/2, middle
		} else {
			lo, below = (lo+hi)/2, middle
		}
	}
}

func differences(a, b []bool) (count int) {
	for i := range min(len(a), len(b)) {
		if a[i] != b[i] {
			count++
		}
	}
	return count
}

// stepAround tries steps of every length from parameter j's value. Far from 0, those reach
// places that no multiple of it does. Of the steps that help most it takes the middle one,
// which leaves other parameters room on both sides.
func (r *rescuing) stepAround(j int) {
	const shrink, steps = 3, 30 // down to 1e-14 of the value
	from, d := r.best.x, r.Space.Domains[j]
	var helpful []trial
	for n, step := 0, max(1, math.Abs(from[j])); n < steps && !r.done(); n, step = n+1, step/shrink {
		for _, v := range []float64{from[j] - step, from[j] + step} {
			if !d.Contains(v) || d.OnBound(v) {
				continue
			}
			x := slices.Clone(from)
			x[j] = v
			switch t, _ := r.failing(x); {
			case t.lost >= r.best.lost:
			case helpful == nil || t.lost < helpful[0].lost:
				helpful = []trial{t}
			case t.lost == helpful[0].lost:
				helpful = append(helpful, t)
			}
		}
	}
	if helpful != nil {
		r.best = helpful[len(helpful)/2]
	}
}
