package trials

import (
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/mle/mle"
	"github.com/mle/mle/search"
)

// A Property is something that every fit promises of regular points. A point is regular
// unless it is on a path along which the likelihood is unbounded, or only swaps labels.
type Property string

// The properties.
const (
	// Fix: no fit with a parameter fixed is higher than the free fit.
	Fix Property = "fix"
	// Interval: an interval holds every value that the likelihood-ratio test accepts.
	Interval Property = "interval"
	// Start: a fit is no lower than its start.
	Start Property = "start"
)

// Properties lists them all.
var Properties = []Property{Fix, Interval, Start}

// A Breach is evidence against a property.
type Breach struct {
	Property Property
	Detail   string
}

// acceptedDrop is half the 95 % point of χ² on one degree of freedom, 1.92, less a margin
// for the precision of an interval's ends.
const acceptedDrop = 1.87

// An audit checks the properties of a sample's default fit.
type audit struct {
	sample
	opaque bool
	free   fit
	// accepted is the reference's confidence set, if there is a reference.
	accepted []point
}

// breaches returns the first that it finds of each property.
func (a audit) breaches(ctx context.Context) (first []Breach) {
	all := a.checkStarts(ctx)
	if a.free.Status == mle.Converged {
		all = append(all, a.checkProfiles(ctx)...)
	}
	for _, p := range Properties {
		if i := slices.IndexFunc(all, func(b Breach) bool { return b.Property == p }); i >= 0 {
			first = append(first, all[i])
		}
	}
	return first
}

func (a audit) slack() float64 {
	if a.reference != nil {
		return tolerance + 2*a.reference.noise
	}
	return tolerance
}

// landmarks are the regular points known without a search: the truth and the reference's top.
func (a audit) landmarks() []map[string]float64 {
	if a.reference != nil {
		return []map[string]float64{a.Truth, a.reference.restate(a.accepted[0].theta)}
	}
	return []map[string]float64{a.Truth}
}

// checkStarts starts a default search from each landmark, and from the fit's own maximum.
func (a audit) checkStarts(ctx context.Context) (found []Breach) {
	starts := a.landmarks()
	if a.free.Status == mle.Converged && !a.free.spike {
		starts = append(starts, estimates(a.free.Result))
	}
	for _, start := range starts {
		there, err := a.maximise(ctx, a.opaque, &mle.Settings{Fixed: start})
		if err != nil {
			continue // no likelihood there, so nothing is promised
		}
		f, err := a.maximise(ctx, a.opaque, &mle.Settings{Start: start})
		if err != nil {
			found = append(found, Breach{Start, fmt.Sprintf("from %v: %v", start, err)})
		} else if f.LogLik < there.LogLik-a.slack() {
			found = append(found, Breach{Start, fmt.Sprintf("%v at %.4f below its start %v", f.Status, there.LogLik-f.LogLik, start)})
		}
	}
	return found
}

func estimates(r *mle.Result) map[string]float64 {
	values := map[string]float64{}
	for i, name := range r.Names {
		values[name] = r.Estimates[i]
	}
	return values
}

// checkProfiles fixes each parameter at the landmarks, and beyond its interval's ends.
func (a audit) checkProfiles(ctx context.Context) (found []Breach) {
	intervals, err := a.free.Intervals(ctx, a.data(), nil)
	if err != nil {
		return []Breach{{Interval, err.Error()}}
	}
	if intervals.Raised > a.slack() {
		return []Breach{{Fix, fmt.Sprintf("a profile led %.4f higher", intervals.Raised)}}
	}
	var lost []Breach
	for i, name := range intervals.Names {
		in := interval{name, intervals.Lower[i], intervals.Upper[i]}
		if math.IsNaN(in.lower) || math.IsNaN(in.upper) {
			lost = append(lost, Breach{Interval, fmt.Sprintf("%v has lost an end", in)})
		}
		found = append(found, a.checkAccepted(in)...)
		for _, value := range a.probes(in, intervals.Estimates[i]) {
			found = append(found, a.checkFixed(ctx, in, value)...)
		}
	}
	return append(found, lost...)
}

type interval struct {
	name         string
	lower, upper float64
}

func (in interval) String() string { return fmt.Sprintf("%s in [%v, %v]", in.name, in.lower, in.upper) }

func (in interval) excludes(value float64) bool { return value < in.lower || value > in.upper }

// probes returns the values at which to fix a parameter.
func (a audit) probes(in interval, estimate float64) (values []float64) {
	for _, landmark := range a.landmarks() {
		values = append(values, landmark[in.name])
	}
	for _, end := range []float64{in.lower, in.upper} {
		values = append(values, end+0.1*(end-estimate), end+2*(end-estimate))
	}
	return slices.DeleteFunc(values, func(v float64) bool { return math.IsNaN(v) || math.IsInf(v, 0) })
}

// checkAccepted looks in the reference's confidence set for a value that is left out. The
// reference does not know which labels the fit chose.
func (a audit) checkAccepted(in interval) []Breach {
	if a.symmetric {
		return nil
	}
	for _, p := range a.accepted {
		drop := a.free.LogLik - a.reference.jacobian - p.logLik
		if value := a.reference.restate(p.theta)[in.name]; in.excludes(value) && -a.slack() <= drop && drop < acceptedDrop {
			return []Breach{{Interval, fmt.Sprintf("%v leaves out %v, which the reference has %.4f below the top", in, value, drop)}}
		}
	}
	return nil
}

// checkFixed fits with one parameter held.
func (a audit) checkFixed(ctx context.Context, in interval, value float64) []Breach {
	held, err := a.maximise(ctx, a.opaque, &mle.Settings{Fixed: map[string]float64{in.name: value}})
	if err != nil || held.Status == mle.NotConverged {
		return nil // out of bounds, impossible, or no evidence
	}
	switch drop := a.free.LogLik - held.LogLik; {
	case drop < -a.slack() && a.regular(ctx, held):
		return []Breach{{Fix, fmt.Sprintf("%s=%v is %.4f higher", in.name, value, -drop)}}
	case drop < acceptedDrop-a.slack() && in.excludes(value) && a.regular(ctx, held):
		return []Breach{{Interval, fmt.Sprintf("%v leaves out %v, which is %.4f below the top", in, value, drop)}}
	}
	return nil
}

// regular judges a held fit by where it climbs to once it is let go: neither to an infinite
// likelihood, nor to the free fit's maximum under other labels.
func (a audit) regular(ctx context.Context, held fit) bool {
	if held.spike || held.unbounded() {
		return false
	}
	top, err := a.maximise(ctx, a.opaque, &mle.Settings{Start: estimates(held.Result), Effort: search.OneStart})
	if err != nil || top.spike || top.unbounded() {
		return false
	}
	return !a.symmetric || math.Abs(top.LogLik-a.free.LogLik) > a.slack() || !a.moved(top)
}

// moved reports whether an estimate is over a standard error from the free fit's.
func (a audit) moved(f fit) bool {
	for i, estimate := range f.Estimates {
		if math.Abs(estimate-a.free.Estimates[i]) > a.free.StdErrs[i] {
			return true
		}
	}
	return false
}
