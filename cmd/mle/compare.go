package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/mle/mle"
	"github.com/mle/mle/internal/parallel"
	"github.com/mle/mle/model"
	"github.com/spf13/cobra"
)

type compareOptions struct {
	data         dataOptions
	observed     observedOptions
	output       outputOptions
	files, dists []string
	models       []modelOptions
	settings     mle.Settings
}

func newCompareCommand() *cobra.Command {
	var o compareOptions
	command := &cobra.Command{
		Use:   "compare DATA --model A --model B",
		Short: "Fit several models to the same rows, and give their AIC, AICc and BIC",
		Long: `Fit two or more model files or distributions to the same rows, and give their AIC,
AICc and BIC. Less is better in each. Models of different rows, weights or responses
are refused. To test a value of a parameter, see mle fit --null.

The exit code is 3 if any fit is not a verified maximum.`,
		Example: `  mle compare looms.csv --dist poisson,negative_binomial --column breaks
  mle compare looms.csv --model looms.mle --dist negative_binomial --column breaks`,
		RunE: o.data.noting(&o.output, runE(o.check, o.run)),
	}
	flags := command.Flags()
	flags.SortFlags = false
	flags.StringArrayVar(&o.files, "model", nil, "a model `FILE` (may be repeated)")
	flags.StringSliceVar(&o.dists, "dist", nil, "the `NAMES` of distributions, separated by commas (see mle dists)")
	o.observed.addFlags(flags)
	o.data.addFlags(flags)
	o.output.addFlags(flags)
	addSearchFlags(flags, &o.settings.Threads, &o.settings.Seed)
	return command
}

// check validates the command line, and lists the models.
func (o *compareOptions) check(args []string) error {
	if err := o.data.check(args); err != nil {
		return err
	}
	for _, file := range o.files {
		m := modelOptions{file: file}
		if len(o.dists) == 0 {
			m.observed = o.observed // for check to refuse
		}
		o.models = append(o.models, m)
	}
	for _, dist := range o.dists {
		m := modelOptions{dist: dist, observed: o.observed}
		if family, err := model.Named(dist); err == nil && !family.HasTrials() && slices.ContainsFunc(o.dists, hasTrials) {
			m.observed.Trials = ""
		}
		o.models = append(o.models, m)
	}
	if len(o.models) < 2 {
		return errors.New("want two or more models, each by --model FILE or --dist NAME")
	}
	for i := range o.models {
		if err := o.models[i].check(); err != nil {
			return err
		}
	}
	return o.output.check("", slices.Concat(args, o.files)...)
}

func hasTrials(dist string) bool {
	family, err := model.Named(dist)
	return err == nil && family.HasTrials()
}

func (o *compareOptions) run(ctx context.Context, out io.Writer) error {
	names := slices.Concat(o.files, o.dists)
	formulas, tables := make([]*model.Formula, len(names)), make([]*model.Data, len(names))
	var all []model.Use
	for i := range o.models {
		var err error
		if formulas[i], err = o.models[i].formula(); err != nil {
			return o.models[i].locate(err)
		}
		all = append(all, o.models[i].observed.reads(formulas[i].Uses())...)
	}
	// The file is read once, but again for a model that takes as numbers a column
	// that another takes as text, or the reverse.
	clashes := func(u model.Use) bool {
		return all[slices.IndexFunc(all, func(first model.Use) bool { return first.Name == u.Name })] != u
	}
	o.data.again = slices.ContainsFunc(all, clashes)
	shared, err := o.data.load(ctx, all)
	for i, f := range formulas {
		tables[i] = shared
		if uses := o.models[i].observed.reads(f.Uses()); err == nil && slices.ContainsFunc(uses, clashes) {
			tables[i], err = o.data.load(ctx, uses)
		}
		if err == nil {
			tables[i], err = o.models[i].observed.settle(tables[i])
		}
		if err == nil && o.models[i].observed.hasNumbers() {
			formulas[i], err = o.models[i].formula()
		}
	}
	if err != nil {
		return err
	}

	each := &mle.Settings{Threads: min(o.settings.Threads, 1), Seed: o.settings.Seed}
	fits, err := parallel.Map(ctx, len(names), max(0, o.settings.Threads), func(i int) (*mle.Result, error) {
		fit, err := mle.Fit(ctx, formulas[i], tables[i], each)
		if fit == nil {
			return nil, fmt.Errorf("%s: %w", names[i], err)
		}
		return fit, nil
	})
	if err != nil {
		return err
	}
	comparison, err := mle.Compare(fits...)
	if m, ok := errors.AsType[*mle.MismatchError](err); ok {
		return fmt.Errorf("%s and %s cannot be compared: %s", names[m.A], names[m.B], m.Reason)
	} else if err != nil {
		return err
	}
	for i, name := range names {
		comparison.Models[i].Name = name
	}
	err = o.output.print(ctx, out, answer{comparison.String, comparison, comparison.Table})
	if i := slices.IndexFunc(fits, func(fit *mle.Result) bool { return fit.Status != mle.Converged }); err == nil && i >= 0 {
		return o.output.verdict(fmt.Errorf("%s: %w", names[i], fits[i].Err()))
	}
	return err
}
