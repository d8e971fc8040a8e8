package infer

import (
	"context"
	"errors"
	"math"
	"slices"

	"github.com/mle/mle/inference"
	"github.com/mle/mle/internal/numeric"
	"github.com/mle/mle/internal/panics"
	"github.com/mle/mle/model"
	"github.com/mle/mle/search"
	"gonum.org/v1/gonum/floats"
)

// A Region is a joint confidence region of two quantities.
type Region struct {
	// Ranges has how far each reaches over it.
	Ranges [2]Interval
	// Loops are the outlines of its parts, anticlockwise. Parts may overlap.
	Loops [][]Vertex
	// Doubt says why a part may be missing, or is empty.
	Doubt string
}

// A Vertex is a point of an outline. Its Kind says what ends the region there.
type Vertex struct {
	X, Y float64
	Kind search.EndKind
}

// errOneQuantity is the error for two quantities that have no region between them.
var errOneQuantity = errors.New("each determines the other, so their region is a line; see the interval of either")

// jointZ is the root of the quantile of a chi-square with two degrees of freedom.
func jointZ(level float64) float64 { return math.Sqrt(-2 * math.Log1p(-level)) }

// correlation returns that of two quantities' estimates, or NaN.
func (t *Top) correlation(qs [2]Quantity) float64 {
	a, b := t.slopes(qs[0], t.found.X), t.slopes(qs[1], t.found.X)
	if a == nil || b == nil || t.withinLevels(qs[0]) != 0 || t.withinLevels(qs[1]) != 0 {
		return math.NaN()
	}
	return floats.Dot(a, b) / floats.Norm(a, 2) / floats.Norm(b, 2)
}

// isLine reports whether a correlation is 1 or -1 but for the error of differenced slopes.
func isLine(correlation float64) bool { return 1-math.Abs(correlation) < 1e-13 }

// WaldRegion returns the ellipse of the top's covariance, on the scales of the Wald intervals.
// With few clusters its size is from Hotelling's T², as theirs is from Student's t.
func (t *Top) WaldRegion(qs [2]Quantity, level float64) (*Region, error) {
	const vertices = 96
	rho, radius := t.correlation(qs), jointZ(level)
	switch g := t.problem.Data.EffectiveClusters; {
	case math.IsNaN(rho + t.StdErr(qs[0]) + t.StdErr(qs[1])):
		return nil, errors.New("an ellipse needs a standard error for both, and neither may be among a factor's many levels")
	case g > 1 && g <= 2:
		return nil, errors.New("a contour needs more than two clusters")
	case isLine(rho):
		return nil, errOneQuantity
	case g > 2:
		radius = math.Sqrt(g * math.Expm1(radius*radius/(g-2)))
	}
	at := func(q Quantity, share float64) float64 {
		return Shift(q.Scale(), q.At(t.found.X), share*radius*t.StdErr(q))
	}
	r := &Region{Loops: make([][]Vertex, 1)}
	for i, q := range qs {
		r.Ranges[i] = Interval{Ends: [2]search.End{{Value: at(q, -1)}, {Value: at(q, 1)}}, Method: inference.Wald}
	}
	for i := range vertices {
		angle := 2 * math.Pi * float64(i) / vertices
		r.Loops[0] = append(r.Loops[0], Vertex{X: at(qs[0], math.Cos(angle)), Y: at(qs[1], math.Cos(angle-math.Acos(rho)))})
	}
	return r, nil
}

// ProfileRegion returns the values that two quantities take at the regular points whose
// log-likelihood is within χ²₂/2 of the top.
func (t *Top) ProfileRegion(ctx context.Context, qs [2]Quantity, level float64) (_ *Region, err error) {
	defer panics.Catch[*model.PanicError](&err)
	if t.found.Levels != nil {
		return t.levelRegion(ctx, qs, level)
	}
	// The covariance has no move away from a bound, which may give the region its width.
	if isLine(t.correlation(qs)) && !t.isPressed() {
		return nil, errOneQuantity
	}
	set, err := t.explore(ctx, qs[:], Confidence{math.Erf(jointZ(level) / math.Sqrt2), inference.Both}, inference.Profile, nil)
	if err != nil {
		return nil, err
	}
	tr, err := t.newTracer(ctx, false)
	if err != nil {
		return nil, err
	}
	defer tr.profile.Close()
	o, region := &outliner{tracer: tr, qs: qs, z: set.z}, new(Region)
	var seeds [][]float64
	for _, near := range t.found.Near {
		if near.F < t.cut(set.z) {
			seeds = append(seeds, near.X)
		}
	}
	for i, reaches := range set.reaches {
		region.Ranges[i].Method = inference.Profile
		for side, r := range reaches {
			region.Ranges[i].Ends[side], region.Ranges[i].Gap = r.end, region.Ranges[i].Gap || r.gap
			o.window[i][side], seeds = t.viewTo(r), append(seeds, r.starts...)
			if r.higher != nil {
				o.doubt = "a profile passed a point that is higher than the fit"
			}
		}
	}
	if err := o.cover(seeds); err != nil {
		return nil, err
	}
	for _, s := range o.strips {
		if loop := s.outline(); len(loop) > 2 {
			region.Loops = append(region.Loops, loop)
		}
	}
	region.Doubt = o.doubt
	if region.Loops == nil {
		return nil, errors.New("the likelihood could not be followed with both held")
	}
	return region, nil
}

// levelRegion is ProfileRegion for a top with many levels.
func (t *Top) levelRegion(ctx context.Context, qs [2]Quantity, level float64) (*Region, error) {
	kept := append(t.needs(qs[0]), t.needs(qs[1])...)
	if len(kept) > 2*mostKept {
		return nil, errors.New("they depend on too many of a factor's levels to be profiled")
	}
	small, r, err := t.reduce(kept...)
	if err != nil {
		return nil, err
	}
	return small.ProfileRegion(ctx, [2]Quantity{r.quantity(qs[0]), r.quantity(qs[1])}, level)
}

// viewTo returns where an outline stops on one side: at the end, or if there is none, far enough to show that.
func (t *Top) viewTo(r *reach) search.End {
	// An outline goes this near to a limit, as a share of the way, or so many times as far as a parabola would.
	const shortOfLimit, timesAsFar = 1e-3, 5
	estimate := r.q.At(t.found.X)
	switch {
	case r.end.Kind == search.Lost:
		return search.End{Value: r.known, Kind: search.Lost}
	case r.end.Kind != search.Unreached && numeric.Finite(r.end.Value):
		return r.end
	case numeric.Finite(r.end.Value):
		return search.End{Value: r.end.Value + shortOfLimit*(estimate-r.end.Value), Kind: search.Unreached}
	}
	way := r.z * t.StdErr(r.q)
	if math.IsNaN(way) {
		way = 1 + math.Abs(estimate)
	}
	return search.End{Value: estimate + math.Copysign(timesAsFar*way, r.end.Value), Kind: search.Unreached}
}

// An outliner covers a region with strips.
type outliner struct {
	*tracer
	qs [2]Quantity
	z  float64
	// window has, for each quantity, the lower and the upper place at which strips stop.
	window [2][2]search.End
	strips []*strip
	doubt  string
}

// cover adds the part round the top, and that round each regular seed, unless the parts so far hold it.
func (o *outliner) cover(seeds [][]float64) error {
	const mostTried = 60
	seen := [][]float64{o.found.X}
	if err := o.addPart(o.found.X); err != nil {
		return err
	}
	for _, x := range seeds {
		if !o.shows(0, o.qs[0].At(x)) || !o.shows(1, o.qs[1].At(x)) || slices.ContainsFunc(seen, func(y []float64) bool { return slices.Equal(x, y) }) {
			continue
		}
		seen = append(seen, x)
		if len(seen) > mostTried {
			o.doubt = "there are too many rival maxima to follow them all"
			return nil
		}
		regular, _, err := o.classify(x)
		if regular {
			err = o.addPart(x)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// shows reports whether a quantity's value is in the window.
func (o *outliner) shows(i int, value float64) bool {
	return o.window[i][0].Value <= value && value <= o.window[i][1].Value
}

// addPart adds the part round x. A strip misses an arm that bends back over it, so one along
// the other quantity must find nothing more. If it does, it takes the first one's place.
func (o *outliner) addPart(x []float64) error {
	var both [2]*strip
	for along := range both {
		var err error
		if both[along], err = o.newStrip(x, along); err != nil {
			return err
		}
		if along == 0 && o.strips != nil && both[0].isWithin(o.strips...) {
			return context.Cause(o.ctx)
		}
	}
	for along, s := range both {
		s.refine()
		if !s.lost && both[1-along].isWithin(s) {
			o.strips = append(o.strips, s)
			return context.Cause(o.ctx)
		}
	}
	o.strips, o.doubt = append(o.strips, both[:]...), "it bends back on itself in both directions"
	if both[0].lost || both[1].lost {
		o.doubt = "the likelihood could not be followed everywhere"
	}
	return context.Cause(o.ctx)
}
