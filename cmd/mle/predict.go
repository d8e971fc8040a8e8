package main

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/mle/mle"
	"github.com/mle/mle/internal/numeric"
	"github.com/mle/mle/internal/terminal"
	"github.com/mle/mle/model"
	"github.com/spf13/cobra"
)

type predictOptions struct {
	useOptions
	grid     gridOptions
	settings mle.PredictSettings
	// onGrid says that there is no data file. With no column stated either, there is one row of typical values.
	onGrid bool
}

func newPredictCommand() *cobra.Command {
	var o predictOptions
	o.command = &cobra.Command{
		Use:   "predict FIT.json (DATA | --grid COLUMN)",
		Short: "Give each row's named values and quantiles under a saved fit, with bands",
		Long: `Write CSV with each row's line in DATA, its log-density (unless the response is absent),
the model's named values and any quantiles. FIT.json comes from mle fit --json.

--grid and --at make the rows in place of DATA. The output then begins with their
columns. Any that you do not state is held at its mean, or its commonest level.`,
		Example: `  mle predict fit.json looms.csv --quantiles 0.05,0.5,0.95 -o predicted.csv
  mle predict fit.json --grid tension --bands --prediction-interval
  mle predict fit.json --grid tension --at wool=A --at wool=B --survival 40 --bands`,
		RunE: o.data.noting(&o.output, runE(o.check, o.run(savedFit.PredictUses, o.predict))),
	}
	flags, s := o.command.Flags(), &o.settings
	numbersVar(flags, &s.Quantiles, "quantiles", "add the quantiles at these `PROBABILITIES`, separated by commas")
	numbersVar(flags, &s.CDF, "cdf", "add the probability of a value at or below each of these `VALUES`")
	numbersVar(flags, &s.Survival, "survival", "add the probability of a value above each of these `VALUES`")
	flags.BoolVar(&s.Bands, "bands", false, "add the mean or median, and give each value a standard error and a confidence band")
	flags.BoolVar(&s.Interval, "prediction-interval", false, "add the interval for a new observation, which allows for the parameters' error")
	flags.Float64Var(&s.Level, "level", 0.95, "the `LEVEL` of bands and prediction intervals")
	o.grid.addFlags(flags)
	flags.StringVar((*string)(&s.For), "for", "known", "whose random effects: those of `known` groups, the population, or a typical group")
	o.addFlags()
	return o.command
}

func (o *predictOptions) check(args []string) error {
	s := &o.settings
	o.onGrid = o.grid.given() || len(args) == 1 && (s.Bands || s.Interval || len(s.Quantiles)+len(s.CDF)+len(s.Survival) > 0)
	switch {
	case !slices.Contains([]mle.Audience{mle.Known, mle.Population, mle.Typical}, s.For):
		return fmt.Errorf("--for is %q, want known, population or typical", s.For)
	case !(0 < s.Level && s.Level < 1):
		return fmt.Errorf("--level is %v, want a number between 0 and 1, such as 0.95", s.Level)
	case o.command.Flags().Changed("level") && !s.Bands && !s.Interval:
		return errors.New("--level needs --bands or --prediction-interval")
	case o.onGrid && len(args) > 1:
		return errors.New("--grid and --at take the place of a data file; give one or the other")
	case !o.onGrid && len(args) == 1:
		return errors.New("want a saved fit, and then a data file, --grid or --at")
	}
	s.Centre = s.Bands || s.Interval || o.onGrid
	return o.useOptions.check(args, o.onGrid)
}

// predict returns the predictions, after the columns that say which row each is for.
func (o *predictOptions) predict(ctx context.Context, saved savedFit, data *model.Data) (_ *model.Data, err error) {
	if o.onGrid {
		if data, err = saved.Grid(o.grid.Grid); err != nil {
			return nil, err
		}
	}
	table, err := saved.PredictWith(ctx, data, &o.settings)
	if err != nil {
		return nil, err
	}
	if name := lacksError(table); name != "" {
		fmt.Fprintf(o.command.ErrOrStderr(), "mle: note: %s has no band on some rows, where it depends on an estimate whose error the fit does not have\n", terminal.Printable(name))
	}
	if !o.onGrid {
		return model.Table(append(placesOf(data, table.Columns[0].Len()), table.Columns...)...), nil
	}
	if groups, ok := saved.(*mle.Groups); ok {
		table.Columns = slices.DeleteFunc(table.Columns, func(c model.Column) bool { return slices.Contains(groups.By, c.Name) })
		if err := groups.Err(); err != nil {
			fmt.Fprintln(o.command.ErrOrStderr(), "mle: note: groups with no verified maximum are left out; the first is", terminal.Printable(err.Error()))
		}
	}
	return model.Table(slices.Concat(data.Columns, table.Columns)...), nil
}

// placesOf returns each row's line, and its file if there are several.
func placesOf(data *model.Data, rows int) []model.Column {
	lines := make([]float64, rows)
	for row := range lines {
		lines[row] = float64(data.Source.Line(row))
	}
	if data.Source.FileOf == nil {
		return []model.Column{model.Numbers("line", lines)}
	}
	files := make([]string, rows)
	for row := range files {
		files[row] = data.Source.FileOf(row)
	}
	return []model.Column{model.Text("path", files), model.Numbers("line", lines)}
}

// lacksError names the first column that has a value without its standard error, if any does.
func lacksError(table *model.Data) string {
	for i, errs := range table.Columns[1:] {
		c := table.Columns[i]
		for row := 0; errs.Name == c.Name+"_se" && row < min(len(c.Numbers), len(errs.Numbers)); row++ {
			if math.IsNaN(errs.Numbers[row]) && numeric.Finite(c.Numbers[row]) {
				return c.Name
			}
		}
	}
	return ""
}
