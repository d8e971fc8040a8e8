package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/mle/mle"
	"github.com/mle/mle/internal/terminal"
	"github.com/mle/mle/model"
	"github.com/spf13/cobra"
)

// useOptions are what predict and simulate share.
type useOptions struct {
	command *cobra.Command
	file    string
	data    dataOptions
	output  outputOptions
}

func (o *useOptions) addFlags() {
	flags := o.command.Flags()
	flags.SortFlags, o.output.csv = false, true
	o.data.addFlags(flags)
	o.output.addPathFlag(flags)
}

func (o *useOptions) check(args []string) error {
	switch {
	case len(args) == 1 && o.command.Name() == "simulate":
		if o.data.read.Where != nil {
			return errors.New("--where needs a data file")
		}
	case len(args) < 2:
		return errors.New("want a saved fit, and then a data file")
	default:
		if err := o.data.check(args[1:]); err != nil {
			return err
		}
	}
	o.file = args[0]
	return o.output.check("", args...)
}

// run writes the table that work makes of the saved fit and any data.
func (o *useOptions) run(uses func(savedFit) []model.Use, work func(context.Context, savedFit, *model.Data) (*model.Data, error)) func(context.Context, io.Writer) error {
	return func(ctx context.Context, out io.Writer) error {
		saved, err := loadSaved(o.file)
		if err != nil {
			return err
		}
		var data *model.Data
		if o.data.files != nil {
			if data, err = o.data.load(ctx, uses(saved)); err != nil {
				return err
			}
		}
		table, err := work(ctx, saved, data)
		if errors.Is(err, mle.ErrNoMaximum) || errors.Is(err, mle.ErrNotIdentified) || errors.Is(err, mle.ErrNotConverged) {
			return unverified{fmt.Errorf("%s: %w", o.file, err)}
		} else if err != nil {
			return err
		}
		return o.output.print(ctx, out, answer{table: func() *model.Data { return table }})
	}
}

func newPredictCommand() *cobra.Command {
	var o useOptions
	var quantiles []float64
	var audience string
	check := func(args []string) error {
		if !slices.Contains([]mle.Audience{mle.Known, mle.Population, mle.Typical}, mle.Audience(audience)) {
			return fmt.Errorf("--for is %q, want known, population or typical", audience)
		}
		return o.check(args)
	}
	o.command = &cobra.Command{
		Use:   "predict FIT.json DATA",
		Short: "Give each row's log-density, named values and quantiles under a saved fit",
		Long: `Write CSV with each row's line in DATA, its log-density (unless the response is absent),
the model's named values and any quantiles. FIT.json comes from mle fit --json.`,
		Example: `  mle predict fit.json looms.csv --quantiles 0.05,0.5,0.95 -o predicted.csv`,
		RunE: o.data.noting(&o.output, runE(check, o.run(savedFit.PredictUses, func(ctx context.Context, saved savedFit, data *model.Data) (*model.Data, error) {
			table, err := saved.PredictFor(ctx, data, mle.Audience(audience), quantiles...)
			if err != nil {
				return nil, err
			}
			lines := make([]float64, table.Columns[0].Len())
			for row := range lines {
				lines[row] = float64(data.Source.Line(row))
			}
			places := []model.Column{model.Numbers("line", lines)}
			if data.Source.FileOf != nil {
				files := make([]string, len(lines))
				for row := range files {
					files[row] = data.Source.FileOf(row)
				}
				places = slices.Insert(places, 0, model.Text("path", files))
			}
			return model.Table(append(places, table.Columns...)...), nil
		}))),
	}
	o.command.Flags().Float64SliceVar(&quantiles, "quantiles", nil, "add the quantiles at these `PROBABILITIES`, separated by commas")
	o.command.Flags().StringVar(&audience, "for", "known", "whose random effects: those of `known` groups, the population, or a typical group")
	o.addFlags()
	return o.command
}

func newSimulateCommand() *cobra.Command {
	var o useOptions
	var n int
	var seed uint64
	check := func(args []string) error {
		if n < 1 {
			return fmt.Errorf("-n is %d, want 1 or more", n)
		}
		return o.check(args)
	}
	o.command = &cobra.Command{
		Use:   "simulate FIT.json [DATA]",
		Short: "Draw new data from a saved fit",
		Long: `Write CSV with the model's columns. A model with covariates needs DATA, whose rows keep
their covariates and truncation. No draw is censored or binned. Standard error says so if
the same model cannot be fitted to the draws.`,
		Example: `  mle simulate fit.json looms.csv -n 10 --seed 1 -o drawn.csv`,
		RunE: o.data.noting(&o.output, runE(check, o.run(savedFit.SimulateUses, func(ctx context.Context, saved savedFit, data *model.Data) (*model.Data, error) {
			table, err := saved.Simulate(ctx, data, n, seed)
			if errors.Is(err, mle.ErrNoRefit) {
				fmt.Fprintln(o.command.ErrOrStderr(), "mle:", terminal.Printable(err.Error()))
				return table, nil
			}
			return table, err
		}))),
	}
	o.command.Flags().IntVarP(&n, "draws", "n", 1, "make `N` draws: for each row of DATA, or else for each group")
	o.command.Flags().Uint64Var(&seed, "seed", 0, "seed the draws with `N`")
	o.addFlags()
	return o.command
}
