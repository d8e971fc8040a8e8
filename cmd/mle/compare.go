package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/mle/mle"
	"github.com/mle/mle/internal/numeric"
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
	fixed        assignments
	nested       bool
	replicates   int
}

func newCompareCommand() *cobra.Command {
	o := compareOptions{fixed: assignments{}}
	command := &cobra.Command{
		Use:   "compare DATA --model A --model B",
		Short: "Fit several models to the same rows, and give their AIC, AICc and BIC",
		Long: `Fit two or more model files or distributions to the same rows, and give their AIC,
AICc and BIC. Less is better in each. Models of different rows, weights or responses
are refused. If each model contains the smaller ones, --nested adds likelihood-ratio
tests. To test a value of a parameter, see mle fit --null.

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
	flags.Var(o.fixed, "fix", "hold a parameter at a value in each model that has it, or as MODEL:name=value in one (may be repeated)")
	flags.BoolVar(&o.nested, "nested", false, "say that each model contains the smaller ones, and test each against the next by the likelihood ratio")
	flags.IntVar(&o.replicates, "replicates", 0, "make `N` bootstrap replicates, where a test needs them (default 999)")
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
	formulas, tables, err := o.load(ctx)
	if err != nil {
		return err
	}
	fixed, err := o.fixedInEach(names, formulas, tables)
	if err != nil {
		return err
	}
	fits, err := parallel.Map(ctx, len(names), max(0, o.settings.Threads), func(i int) (*mle.Result, error) {
		fit, err := mle.Fit(ctx, formulas[i], tables[i], &mle.Settings{Threads: min(o.settings.Threads, 1), Seed: o.settings.Seed, Fixed: fixed[i]})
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
	if err := o.testNested(ctx, comparison, tables); err != nil {
		return err
	}
	err = o.output.print(ctx, out, answer{comparison.String, comparison, comparison.Table})
	if i := slices.IndexFunc(fits, func(fit *mle.Result) bool { return fit.Status != mle.Converged }); err == nil && i >= 0 {
		return o.output.verdict(fmt.Errorf("%s: %w", names[i], fits[i].Err()))
	}
	return err
}

// load returns each model and its data.
func (o *compareOptions) load(ctx context.Context) ([]*model.Formula, []*model.Data, error) {
	formulas, tables := make([]*model.Formula, len(o.models)), make([]*model.Data, len(o.models))
	var all []model.Use
	for i := range o.models {
		var err error
		if formulas[i], err = o.models[i].formula(); err != nil {
			return nil, nil, o.models[i].locate(err)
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
	return formulas, tables, err
}

// fixedInEach gives each value of --fix to the model that it names, or else to all that have the parameter.
func (o *compareOptions) fixedInEach(names []string, formulas []*model.Formula, tables []*model.Data) ([]map[string]float64, error) {
	fixed, unused := make([]map[string]float64, len(names)), maps.Clone(o.fixed)
	for i := 0; i < len(names) && len(o.fixed) > 0; i++ {
		bound, err := formulas[i].Bind(tables[i])
		if err != nil {
			return nil, fmt.Errorf("%s: %w", names[i], err)
		}
		fixed[i] = map[string]float64{}
		for _, param := range bound.Names {
			for _, key := range []string{param, names[i] + ":" + param} {
				if value, ok := o.fixed[key]; ok {
					fixed[i][param] = value
					delete(unused, key)
				}
			}
		}
	}
	if len(unused) > 0 {
		return nil, fmt.Errorf("%w: cannot fix %s: no model has such a parameter", mle.ErrSettings, strings.Join(slices.Sorted(maps.Keys(unused)), ", "))
	}
	return fixed, nil
}

// testNested tests each model against the next larger one, if the user says that they are nested.
func (o *compareOptions) testNested(ctx context.Context, c *mle.Comparison, tables []*model.Data) (err error) {
	order := numeric.Indices(len(c.Models))
	slices.SortStableFunc(order, func(a, b int) int { return c.Models[a].Fit.Free - c.Models[b].Fit.Free })
	for n := 1; o.nested && n < len(order) && err == nil; n++ {
		smaller, larger := &c.Models[order[n-1]], &c.Models[order[n]]
		update, finish := progressBar("simulating the null")
		settings := &mle.TestSettings{Replicates: o.replicates, Threads: o.settings.Threads, Seed: o.settings.Seed, Progress: update}
		larger.Smaller = smaller.Name
		larger.Nested, err = larger.Fit.TestNested(ctx, tables[order[n]], smaller.Fit, settings)
		finish()
	}
	return err
}
