package report

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/mle/mle"
	"github.com/mle/mle/internal/bind"
	"github.com/mle/mle/internal/numeric"
	"github.com/mle/mle/model"
)

// Settings control [Fit]. Nil, or the zero value, is right for most fits.
type Settings struct {
	// Seed sets randomised residuals.
	Seed uint64
	// Threads limits the goroutines, or is 0 for one on each processor.
	Threads int
	// Reports must be those, if any, that were given to [mle.Result.Intervals].
	Reports []model.Report
	// Against names the column that a regression is drawn against, and Colour one whose values each
	// get a curve. By default they are the number and the factor that move the fitted centre most.
	Against, Colour string
}

// Fit draws a verified maximum against the data that it was fitted to: any regression's curve, survival curves,
// or series against time, the checks that suit each outcome, any random effects, then the profiles with the fit's own intervals.
func Fit(ctx context.Context, fit *mle.Result, data *model.Data, settings *Settings) (*Figure, error) {
	if err := fit.Err(); err != nil {
		return nil, fmt.Errorf("only a verified maximum is drawn: %w", err)
	}
	settings = cmp.Or(settings, new(Settings))
	bound, err := bindFit(fit, data)
	if err != nil {
		return nil, err
	}
	f := &Figure{Title: fmt.Sprintf("Log-likelihood %.2f", fit.LogLik)}
	if numeric.Finite(fit.N) {
		f.Title = fmt.Sprintf("%.10g observations, log-likelihood %.2f", fit.N, fit.LogLik)
	}
	var survives []bool
	if f.Panels, survives, err = regressions(ctx, fit, bound, settings); err != nil {
		return nil, err
	}
	if err := f.addSeries(ctx, bound, fit.Estimates, settings.Seed); err != nil {
		return nil, err
	}
	rows, err := bound.RowsAt(fit.Estimates)
	if err != nil {
		return nil, err
	}
	rows, outcomes := bind.GivenDrawnEffects(bound, fit.Estimates, rows, settings.Seed)
	for i, o := range outcomes {
		own := o.Rows(rows)
		if own.Len == 0 || bind.Uncheckable(o) != nil {
			continue
		}
		panels, err := checks(ctx, o, fit.Estimates, own, settings.Seed)
		if err != nil {
			return nil, err
		}
		if survives[i] { // which shows the same
			panels = slices.DeleteFunc(panels, func(p Panel) bool { return p.Title == cumulativeTitle })
		}
		f.Panels = append(f.Panels, panels...)
	}
	if effects, err := bind.EffectsAt(bound, fit.Estimates); err == nil { // or else there are none
		f.Panels = append(f.Panels, Effects(effects).Panels...)
	}
	if err := f.addProfiles(ctx, fit, data, settings); err != nil {
		return nil, err
	}
	return f, nil
}

func bindFit(fit *mle.Result, data *model.Data) (*model.Bound, error) {
	bound, err := fit.Model().Bind(data)
	if err == nil && bound.Rows.Len != fit.Rows {
		return nil, mle.ErrOtherData
	}
	return bound, err
}

// checks returns the panels that compare an outcome with its fitted distribution.
func checks(ctx context.Context, o *model.Outcome, theta []float64, rows *model.Rows, seed uint64) (panels []Panel, _ error) {
	seen := o.Observations(rows)
	d, err := shared(o, theta, rows, seen)
	if err != nil {
		return nil, err
	}
	if d != nil && len(bind.Masses(o)) == 0 { // no curve of a density can show a point mass
		if s := newSample(o, rows, seen); s != nil {
			laws := []law{{"fit", d}}
			panels = []Panel{s.density(laws), s.cumulative(laws)}
			if !s.counts && !s.cropped {
				return append(panels, s.quantiles(laws)), nil
			}
		}
	}
	qq, scatter, err := residuals(ctx, o, theta, rows, seen, seed)
	if d == nil {
		return []Panel{qq, scatter}, err
	}
	return append(panels, qq), err
}

// mostRanked is as many curves as one can tell apart.
const mostRanked = 4

// Ranking overlays the best few fits on the data that were ranked.
func Ranking(ranking *mle.Ranking, data *model.Data) (*Figure, error) {
	var s *sample
	var laws []law
	for _, e := range ranking.Entries[:min(mostRanked, len(ranking.Entries))] {
		if e.Err != nil {
			break
		}
		bound, err := bindFit(e.Fit, data)
		if err != nil {
			return nil, err
		}
		o, err := bind.Only(bound.Outcomes)
		if err != nil {
			return nil, err
		}
		seen := o.Observations(bound.Rows)
		d, err := shared(o, e.Fit.Estimates, bound.Rows, seen)
		if err != nil {
			return nil, err
		}
		if s == nil {
			s = newSample(o, bound.Rows, seen)
		}
		if d == nil || s == nil {
			return nil, errors.New("the rows share no distribution to overlay; draw one fit for its residuals")
		}
		laws = append(laws, law{fmt.Sprintf("%s (+%.1f)", e.Name, e.DeltaAIC), d})
	}
	if len(laws) == 0 {
		return nil, fmt.Errorf("only a verified maximum is drawn: %w", mle.ErrNotConverged)
	}
	f := &Figure{Title: fmt.Sprintf("The best %d of %d fits, with AIC above the best", len(laws), len(ranking.Entries)),
		Panels: []Panel{s.density(laws), s.cumulative(laws)}}
	if !s.counts {
		f.Panels = append(f.Panels, s.quantiles(laws))
	}
	return f, nil
}
