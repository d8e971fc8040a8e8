package mle

import (
	"context"
	"fmt"
	"slices"

	"github.com/mle/mle/inference"
	"github.com/mle/mle/internal/infer"
	"github.com/mle/mle/internal/numeric"
	"github.com/mle/mle/internal/panics"
	"github.com/mle/mle/internal/render"
	"github.com/mle/mle/internal/saved"
	"github.com/mle/mle/model"
	"github.com/mle/mle/search"
)

// A Contour bounds a joint confidence region of two parameters or reports.
type Contour struct {
	// X and Y are the two. Their Lower and Upper say how far the region reaches, which is
	// further than an interval at the same level.
	X, Y  Report
	Level float64
	// Method is Profile or Wald.
	Method inference.Method
	// Loops has the outline of each part of the region, anticlockwise. The last point joins the
	// first. There are several if there are rival maxima, and they may overlap.
	Loops [][]ContourPoint
	// Open says that the data do not limit the region on some side. Its outline is cut there.
	Open bool
	// Doubt says why a part of the region may be missing, or is empty.
	Doubt string
}

// A ContourPoint has the values X and Y, and the Kind of end that the region has there:
// Reached on the contour itself, OnBound, or Unreached where an open region was cut.
type ContourPoint = infer.Vertex

// Contour returns the joint confidence region of the parameters or reports called x and y: their
// values wherever the log-likelihood is within χ²₂/2 of the top. With a sandwich, or
// if the settings' Method is Wald, it is Wald's ellipse on the scales of the Wald intervals.
//
// The fit must be a verified maximum, and data what it was fitted to. Of the settings,
// which may be nil, only Method, Level, Reports and Threads matter.
func (r *Result) Contour(ctx context.Context, data *model.Data, x, y string, settings *IntervalSettings) (_ *Contour, err error) {
	if err := r.Err(); err != nil {
		return nil, err
	}
	s, err := settings.complete(r)
	if err != nil {
		return nil, err
	}
	defer panics.Catch[*model.PanicError](&err)
	c := &Contour{Level: s.Level, Method: inference.Profile}
	if s.Method == inference.Wald || r.Sandwich && s.Method != inference.Profile {
		c.Method = inference.Wald
	}
	var qs [2]infer.Quantity
	axes := [2]*Report{&c.X, &c.Y}
	for i, name := range []string{x, y} {
		if qs[i], err = r.varying(name, slices.Concat(r.fitted.Reports, s.Reports)); err != nil {
			return nil, err
		}
		*axes[i] = Report{Name: name, Estimate: qs[i].At(r.found.X), StdErr: r.spread.StdErr(qs[i])}
	}
	if x == y {
		return nil, fmt.Errorf("%w: a contour needs two names, and both are %s", ErrSettings, x)
	}
	region, err := r.region(ctx, data, qs, c.Method, s)
	if err != nil {
		return nil, fmt.Errorf("the contour of %s and %s: %w", x, y, err)
	}
	c.Loops, c.Doubt = region.Loops, region.Doubt
	for i, in := range region.Ranges {
		axes[i].Lower, axes[i].Upper = in.Ends[0].Value, in.Ends[1].Value
		axes[i].Ends = endsOf(qs[i], in)
		c.Open = c.Open || in.Ends[0].Kind == search.Unreached || in.Ends[1].Kind == search.Unreached
	}
	return c, nil
}

// varying returns the free parameter or the report of a name.
func (r *Result) varying(name string, reports []model.Report) (infer.Quantity, error) {
	if i := slices.Index(r.Names, name); i >= 0 && !r.Fixed[i] {
		return r.spread.Parameter(i), nil
	}
	for _, report := range reports {
		if report.Name == name && numeric.Finite(report.Func(r.found.X)) {
			return quantityOf(report), nil
		}
	}
	return infer.Quantity{}, fmt.Errorf("%w: %s is neither a free parameter nor a report with an estimate", ErrSettings, name)
}

func (r *Result) region(ctx context.Context, data *model.Data, qs [2]infer.Quantity, method inference.Method, s *IntervalSettings) (*infer.Region, error) {
	if method == inference.Wald {
		return r.spread.WaldRegion(qs, s.Level)
	}
	top, err := r.top(ctx, data, s.Threads)
	if err != nil {
		return nil, err
	}
	if top, err = r.surveyed(ctx, top); err != nil {
		return nil, err
	}
	return top.ProfileRegion(ctx, qs, s.Level)
}

// Contains reports whether a pair of values is inside the outline. That is false past the
// place at which an open region was cut.
func (c *Contour) Contains(x, y float64) bool {
	return slices.ContainsFunc(c.Loops, func(loop []ContourPoint) (inside bool) {
		for i, a := range loop {
			b := loop[(i+1)%len(loop)]
			if a.X == x && b.X == x && (a.Y-y)*(b.Y-y) <= 0 || a.Y == y && b.Y == y && (a.X-x)*(b.X-x) <= 0 {
				return true // on a bound
			}
			if (a.Y > y) != (b.Y > y) && x < a.X+(y-a.Y)/(b.Y-a.Y)*(b.X-a.X) {
				inside = !inside
			}
		}
		return inside
	})
}

// String says how far the region reaches, and whether it is open.
func (c *Contour) String() string { return render.Contour(c.record()) }

// Table is [ContourTable] of this contour alone.
func (c *Contour) Table() *model.Data { return ContourTable(c) }

// ContourTable returns a row for each point of the contours, with the columns x_name, y_name,
// level, loop, x, y and kind.
func ContourTable(contours ...*Contour) *model.Data {
	var records []*saved.Contour
	for _, c := range contours {
		records = append(records, c.record())
	}
	return render.ContourTable(records)
}

// MarshalJSON writes the contour in the form that docs/json.md describes.
func (c *Contour) MarshalJSON() ([]byte, error) { return saved.Marshal(c.record()) }

func (c *Contour) record() *saved.Contour {
	record := &saved.Contour{X: c.X.record(inference.Both), Y: c.Y.record(inference.Both), Level: c.Level, Method: c.Method, Open: c.Open, Doubt: c.Doubt}
	for _, loop := range c.Loops {
		var l saved.Loop
		for _, p := range loop {
			l.X, l.Y, l.Kinds = append(l.X, saved.Of(p.X)), append(l.Y, saved.Of(p.Y)), append(l.Kinds, p.Kind.String())
		}
		record.Loops = append(record.Loops, l)
	}
	return record
}
