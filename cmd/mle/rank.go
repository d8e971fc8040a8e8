package main

import (
	"cmp"
	"context"
	"fmt"
	"io"

	"github.com/mle/mle"
	"github.com/spf13/cobra"
)

type rankOptions struct {
	data     dataOptions
	observed observedOptions
	output   outputOptions
	plot     plotOptions
	dists    []string
	kind     string
	settings mle.RankSettings
}

func newRankCommand() *cobra.Command {
	var o rankOptions
	command := &cobra.Command{
		Use:   "rank DATA --column COLUMN",
		Short: "Fit every distribution that suits a column, and order them by AIC",
		Long: `Fit every distribution that suits a column, and order them by AIC, with BIC and the
Kolmogorov-Smirnov (KS) and Anderson-Darling (AD) statistics. Less is better in each.

Counts and continuous families are never ranked together. Whole numbers that are
not negative are taken as counts, unless they look like amounts, such as whole dollars.
The first line says which, and --kind or --dist chooses otherwise.`,
		Example: `  mle rank looms.csv --column breaks
  mle rank fans.csv --column hours --censored-right 'failed == 0' --dist weibull,lognormal --csv`,
		RunE: o.data.noting(&o.output, runE(o.check, o.run)),
	}
	flags := command.Flags()
	flags.SortFlags = false
	o.observed.addFlags(flags)
	flags.StringSliceVar(&o.dists, "dist", nil, "rank only these `NAMES`, separated by commas (see mle dists)")
	flags.StringVar(&o.kind, "kind", "auto", "auto, counts or continuous")
	o.data.addFlags(flags)
	o.output.addFlags(flags)
	o.plot.addFlags(flags)
	addSearchFlags(flags, &o.settings.Threads, &o.settings.Seed)
	return command
}

// check validates the command line, and completes the settings.
func (o *rankOptions) check(args []string) error {
	if err := cmp.Or(o.data.check(args), o.observed.check(), o.output.check(o.plot.path, args...)); err != nil {
		return err
	}
	kind, ok := map[string]mle.Kind{"auto": mle.AnyKind, "counts": mle.Counts, "continuous": mle.Continuous}[o.kind]
	if !ok {
		return fmt.Errorf("--kind is %q, want auto, counts or continuous", o.kind)
	}
	o.settings.Kind, o.settings.Observed = kind, o.observed.Observed
	for _, name := range o.dists {
		family, err := o.observed.family(name)
		if err != nil {
			return err
		}
		o.settings.Candidates = append(o.settings.Candidates, mle.Candidate{Law: family})
	}
	return nil
}

func (o *rankOptions) run(ctx context.Context, out io.Writer) error {
	if o.plot.path != "" {
		o.data.server.needsRows = "--plot"
	} else if o.observed.cumulative != "" {
		o.data.server.needsRows = "--cumulative"
	}
	data, err := o.data.load(ctx, o.observed.reads(o.settings.Uses()))
	if err != nil {
		return err
	}
	if data, err = o.observed.settle(data); err != nil {
		return err
	}
	ranking, verdict := mle.Rank(ctx, data, &o.settings)
	if ranking == nil {
		return verdict
	}
	text := ranking.String()
	if guess := guessText(ranking); guess != "" && o.output.csv {
		o.data.doubts = append(o.data.doubts, guess)
	} else if guess != "" {
		text = guess + "\n" + text
	}
	if err := o.output.print(ctx, out, answer{func() string { return text }, ranking, ranking.Table}); err != nil {
		return err
	}
	if err := o.plot.ranking(ctx, ranking, data); err != nil || verdict == nil {
		return err
	}
	return o.output.verdict(verdict)
}

// guessText says what kind whole numbers were taken for, and how to choose the other.
func guessText(r *mle.Ranking) string {
	switch {
	case r.Guess == "":
		return ""
	case r.Kind == mle.Counts:
		return "The values are ranked as counts, since " + r.Guess + ". If they are measurements, add --kind continuous."
	}
	return "The values are ranked as continuous, since " + r.Guess + ". If they are counts, add --kind counts."
}
