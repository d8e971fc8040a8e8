package report

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/mle/mle"
	"github.com/mle/mle/internal/bind"
	"github.com/mle/mle/internal/groups"
	"github.com/mle/mle/model"
)

// mostCurves keeps a figure readable.
const mostCurves = 24

// FitBy draws fits by group against the data that they were fitted to. Each group of a regression has
// a panel with its curve, and each of censored lifetimes one with its survival. Those of [Groups] follow.
func FitBy(ctx context.Context, gs *mle.Groups, data *model.Data, settings *Settings) (*Figure, error) {
	var names []string
	var fits []*mle.Result
	for _, g := range gs.Groups {
		names, fits = append(names, g.Name()), append(fits, g.Fit)
	}
	f, err := Groups(names, fits)
	if err != nil {
		return nil, err
	}
	parts, err := groups.Split(data, gs.By)
	if err != nil {
		return nil, err
	}
	if !slices.EqualFunc(parts, gs.Groups, func(p groups.Part, g mle.Group) bool { return slices.Equal(p.Key, g.Key) }) {
		return nil, mle.ErrOtherData
	}
	set := &curveSet{asked: *cmp.Or(settings, new(Settings)), palette: map[string]int{}}
	for i, g := range gs.Groups {
		if g.Err != nil {
			continue
		}
		if set.tried == mostCurves {
			if set.panels != nil {
				f.Title += fmt.Sprintf("; the first %d have curves", len(set.panels))
			}
			break
		}
		rows := groups.WithoutKeys(data, gs.By, g.Fit.Model().Uses()).Select(parts[i].Rows)
		if err := set.add(ctx, g.Fit, rows, strings.Join(gs.By, ", ")+" = "+g.Name()); err != nil {
			return nil, err
		}
	}
	if set.panels == nil && (set.asked.Against != "" || set.asked.Colour != "") {
		return nil, cmp.Or(set.unmet, errNoCurve)
	}
	set.shareAxes()
	f.Panels = append(set.panels, f.Panels...)
	return f, nil
}

// A curveSet has one panel for each group, with the same columns and colours.
type curveSet struct {
	asked, chosen Settings
	palette       map[string]int
	panels        []Panel
	tried         int
	unmet         error // why some group lacks a column that was asked for
}

// add draws the first outcome of a group's fit.
func (set *curveSet) add(ctx context.Context, fit *mle.Result, data *model.Data, name string) error {
	set.tried++
	bound, err := bindFit(fit, data)
	if err != nil || len(bound.Outcomes) == 0 {
		return err
	}
	r := newRegression(fit, bound, bound.Outcomes[0], &set.asked)
	if r == nil {
		return nil
	}
	r.palette = set.palette
	s := set.asked
	if slices.ContainsFunc(r.own, func(v *bind.Variable) bool { return v.Column == set.chosen.Against }) {
		s.Against = set.chosen.Against
	}
	if slices.ContainsFunc(r.own, func(v *bind.Variable) bool { return v.Column == set.chosen.Colour }) {
		s.Colour = set.chosen.Colour
	}
	curve, lifetimes, err := r.panels(ctx, &s)
	switch {
	case errors.Is(err, errNoColumn):
		set.unmet = err
	case err != nil && (set.asked.Against != "" || set.asked.Colour != ""):
		return err
	case lifetimes != nil && set.asked.Against == "":
		curve = lifetimes[:1]
	}
	if curve == nil {
		return ctx.Err()
	}
	if set.panels == nil && r.x != nil {
		set.chosen.Against = r.x.Column
	}
	if set.panels == nil && r.colour != nil {
		set.chosen.Colour = r.colour.Column
	}
	p := curve[0]
	p.Title, p.Note = name, p.Title+". "+p.Note
	set.panels = append(set.panels, p)
	return nil
}

// shareAxes gives the panels one range on each axis that they have alike, so that groups can be compared.
func (set *curveSet) shareAxes() {
	for _, axisOf := range []func(*Panel) *Axis{func(p *Panel) *Axis { return &p.X }, func(p *Panel) *Axis { return &p.Y }} {
		var axes []*Axis
		for i := range set.panels {
			p := &set.panels[i]
			p.setRanges()
			axes = append(axes, axisOf(p))
		}
		for _, a := range axes {
			for _, b := range axes {
				if a.Label == b.Label && a.Log == b.Log && a.Zero == b.Zero && a.Names == nil && b.Names == nil {
					a.Min, a.Max = min(a.Min, b.Min), max(a.Max, b.Max)
				}
			}
		}
	}
}
