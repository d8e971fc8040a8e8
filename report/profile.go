package report

import (
	"context"
	"fmt"
	"math"

	"github.com/mle/mle"
	"github.com/mle/mle/inference"
	"github.com/mle/mle/internal/infer"
	"github.com/mle/mle/internal/numeric"
	"github.com/mle/mle/model"
)

// mostProfiles keeps a figure readable, and its cost near that of the fit's intervals.
const mostProfiles = 12

// estimates returns the free parameters and the reports that have a value. If they
// are more than most, parameters give way first.
func estimates(fit *mle.Result, most int) (some []mle.Report, of int) {
	var reports []mle.Report
	for _, r := range fit.Reports {
		if numeric.Finite(r.Estimate) {
			reports = append(reports, r)
		}
	}
	for i, name := range fit.Names {
		if !fit.Fixed[i] {
			some = append(some, mle.Report{Name: name, Estimate: fit.Estimates[i], Lower: fit.Lower[i], Upper: fit.Upper[i], Ends: fit.Ends[i]})
		}
	}
	of = len(some) + len(reports)
	some = append(some[:min(len(some), max(most/2, most-len(reports)))], reports...)
	return some[:min(len(some), most)], of
}

// addProfiles adds a panel for each estimate. Where a sandwich is in use, the
// likelihood's width is not the uncertainty, so only the interval is drawn.
func (f *Figure) addProfiles(ctx context.Context, fit *mle.Result, data *model.Data, s *Settings) error {
	shown, of := estimates(fit, mostProfiles)
	if len(shown) < of {
		f.Title += fmt.Sprintf("; %d of %d estimates shown", len(shown), of)
	}
	if fit.Sandwich || fit.Clusters > 0 || fit.SamplingWeighted {
		for _, r := range shown {
			p := Panel{Title: r.Name + ": " + intervalName(fit, r), X: Axis{Label: r.Name}, Y: Axis{Min: -1, Max: 1, Names: []string{}}}
			p.X = p.X.around([]float64{r.Lower, r.Estimate, r.Upper})
			p.Series = []Series{span(r, p.X, 0), {Mark: Points, X: []float64{r.Estimate}, Y: []float64{0}}}
			f.Panels = append(f.Panels, p)
		}
		return nil
	}
	var names []string
	for _, r := range shown {
		names = append(names, r.Name)
	}
	curves, err := fit.Profiles(ctx, data, names, &mle.IntervalSettings{Level: fit.Level, Sides: fit.Sides, Reports: s.Reports, Threads: s.Threads})
	for i := 0; err == nil && i < len(curves); i++ {
		f.Panels = append(f.Panels, profile(fit, shown[i], curves[i]))
	}
	return err
}

func intervalName(fit *mle.Result, r mle.Report) string {
	method := string(r.Ends.Method)
	switch {
	case r.Ends.Method == inference.None || math.IsNaN(r.Lower) || math.IsNaN(r.Upper):
		return "no interval"
	case r.Ends.Method == inference.Wald && fit.Sandwich:
		method = "sandwich"
	case r.Ends.Method == inference.Wald:
		method = "Wald"
	}
	return fmt.Sprintf("%.6g%% %s interval", 100*fit.Level, method)
}

// span returns the interval at a height. An end that is out of view runs to the edge.
func span(r mle.Report, view Axis, y float64) Series {
	return Series{Mark: Range, Colour: 2, X: []float64{max(r.Lower, view.Min), min(r.Upper, view.Max)}, Y: []float64{y, y}}
}

func profile(fit *mle.Result, r mle.Report, c inference.Curve) Panel {
	z := infer.Confidence{Level: fit.Level, Sides: fit.Sides}.Z()
	cut, floor := z*z/2, math.Pow(max(z, 2)+0.5, 2)/2
	// The root of the drop is nearly straight between the points that are known.
	curve := Series{Colour: 1}
	for i := 1; i < len(c.Values); i++ {
		a, b := math.Sqrt(c.Drops[i-1]), math.Sqrt(c.Drops[i])
		for t := 0.0; t <= 1; t += 0.25 {
			curve.add(c.Values[i-1]+t*(c.Values[i]-c.Values[i-1]), -math.Pow(a+t*(b-a), 2))
		}
	}
	// A side that levels off is shown to some multiple of the nearest fall.
	reach := math.Inf(1)
	for i, x := range curve.X {
		if -curve.Y[i] > cut/2 && x != r.Estimate {
			reach = min(reach, 40*math.Abs(x-r.Estimate))
		}
	}
	inView := []float64{r.Estimate, r.Lower, r.Upper}
	for i, x := range curve.X {
		if -curve.Y[i] < 1.1*floor {
			inView = append(inView, max(r.Estimate-reach, min(r.Estimate+reach, x)))
		}
	}
	p := Panel{Title: r.Name + ": " + intervalName(fit, r), X: Axis{Label: r.Name}.around(inView),
		Y: Axis{Label: "profile log-likelihood, from the top", Min: -floor, Max: floor / 15}}
	height := -0.96 * floor // only a profile interval ends where the curve meets the cut
	if r.Ends.Method == inference.Profile {
		height = -cut
	}
	p.Series = []Series{{Mark: Guide, X: []float64{p.X.Min, p.X.Max}, Y: []float64{-cut, -cut}}, span(r, p.X, height), curve,
		{Mark: Points, Colour: 1, X: []float64{r.Estimate}, Y: []float64{0}}}
	return p
}
