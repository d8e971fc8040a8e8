package main

import (
	"context"
	"errors"
	"fmt"

	"github.com/mle/mle"
	"github.com/mle/mle/internal/terminal"
	"github.com/mle/mle/model"
	"github.com/spf13/cobra"
)

func newSimulateCommand() *cobra.Command {
	var o useOptions
	var n int
	var seed uint64
	check := func(args []string) error {
		if n < 1 {
			return fmt.Errorf("-n is %d, want 1 or more", n)
		}
		return o.check(args, true)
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
