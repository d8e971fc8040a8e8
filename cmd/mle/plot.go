package main

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/mle/mle"
	"github.com/mle/mle/model"
	"github.com/mle/mle/report"
	"github.com/spf13/pflag"
)

// plotOptions say where a picture goes, if anywhere.
type plotOptions struct {
	path     string
	settings report.Settings
}

func (o *plotOptions) addFlags(flags *pflag.FlagSet) {
	flags.Func("plot", "draw the result in a `FILE` that ends in .svg, .png or .pdf", func(path string) error {
		o.path = path
		return report.CheckPath(path)
	})
}

// addCurveFlags adds those for a regression.
func (o *plotOptions) addCurveFlags(flags *pflag.FlagSet) {
	flags.StringVar(&o.settings.Against, "plot-x", "", "draw a regression against `COLUMN` (default the one that moves it most)")
	flags.StringVar(&o.settings.Colour, "plot-group", "", "give each level of `COLUMN` its own colour and curve")
}

func (o *plotOptions) check() error {
	switch s := o.settings; {
	case o.path == "" && s.Against+s.Colour != "":
		return errors.New("--plot-x and --plot-group need --plot")
	case s.Against != "" && s.Against == s.Colour:
		return errors.New("--plot-x and --plot-group name the same column")
	}
	return nil
}

// save makes and writes the picture, if one was asked for. The lack of a maximum
// to draw keeps the verdict's exit code.
func (o *plotOptions) save(ctx context.Context, verified bool, draw func() (*report.Figure, error)) error {
	if o.path == "" {
		return nil
	}
	if !verified {
		return unverified{fmt.Errorf("%s was not written: there is no verified maximum to draw", o.path)}
	}
	figure, err := draw()
	if err != nil {
		return fmt.Errorf("%s was not written: %w", o.path, err)
	}
	return figure.Save(ctx, o.path)
}

// unverified is a verdict that comes with a message of its own.
type unverified struct{ error }

func (o *plotOptions) fit(ctx context.Context, fit *mle.Result, data *model.Data, s *mle.Settings) error {
	return o.save(ctx, fit.Status == mle.Converged, func() (*report.Figure, error) {
		o.settings.Seed, o.settings.Threads = s.Seed, s.Threads
		return report.Fit(ctx, fit, data, &o.settings)
	})
}

func (o *plotOptions) groups(ctx context.Context, groups *mle.Groups, data *model.Data) error {
	verified := slices.ContainsFunc(groups.Groups, func(g mle.Group) bool { return g.Err == nil })
	return o.save(ctx, verified, func() (*report.Figure, error) { return report.FitBy(ctx, groups, data, &o.settings) })
}

func (o *plotOptions) ranking(ctx context.Context, ranking *mle.Ranking, data *model.Data) error {
	return o.save(ctx, ranking.Entries[0].Err == nil, func() (*report.Figure, error) { return report.Ranking(ranking, data) })
}
