package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/mle/mle"
	"github.com/mle/mle/inference"
	"github.com/mle/mle/model"
	"github.com/mle/mle/report"
	"github.com/mle/mle/solver"
	"github.com/spf13/cobra"
)

type fitOptions struct {
	data                             dataOptions
	model                            modelOptions
	output                           outputOptions
	plot                             plotOptions
	tests                            testOptions
	intervals                        intervalOptions
	contours                         contourOptions
	effects                          string
	by                               []string
	start                            startFlag
	solver, derivatives, integration string
	settings                         mle.Settings
	replicates                       int
}

// seconds says where the time went.
type seconds struct {
	Read      float64 `json:"read"`
	Fit       float64 `json:"fit"`
	Intervals float64 `json:"intervals"`
}

func newFitCommand() *cobra.Command {
	o := fitOptions{settings: mle.Settings{Start: assignments{}, Fixed: assignments{}}}
	o.start.assignments = o.settings.Start
	command := &cobra.Command{
		Use:   "fit DATA... (--model FILE | --dist NAME --column COLUMN)",
		Short: "Fit a model file or a distribution to a data file",
		Long: `Fit a model file or a distribution to a CSV, TSV, xlsx or Parquet file whose header
names the columns. A DATA of - is standard input. Several files are stacked by the
names of their columns, and the column file holds the name of each.

A model file declares parameters and gives the log-density of one row:

  param mu
  param sigma > 0
  loglik = -log(sigma) - log(2*pi)/2 - ((x - mu)/sigma)^2/2

or, in place of loglik, its distribution:

  x ~ normal(mu, sigma)

The exit code is 0 for a verified maximum, 3 for any other verdict, 1 for bad
data or a bad model, and 2 for a bad command line.`,
		Example: `  mle fit fans.csv --dist weibull --column hours --censored-right 'failed == 0'
  mle fit looms.csv --model looms.mle -o fit.json
  mle fit looms.csv --dist poisson --column breaks --by wool --csv`,
		RunE: o.data.noting(&o.output, runE(o.check, o.run)),
	}
	flags := command.Flags()
	flags.SortFlags = false
	o.model.addFlags(flags)
	o.data.addFlags(flags)
	flags.StringArrayVar(&o.by, "by", nil, "fit each group of rows that share a value of `COLUMN` (may be repeated)")
	o.output.addFlags(flags)
	o.plot.addFlags(flags)
	o.plot.addCurveFlags(flags)
	flags.StringVar(&o.effects, "effects", "", "write each group's random effects to a CSV `FILE`")
	o.intervals.addFlags(flags)
	flags.StringVar((*string)(&o.settings.Covariance), "covariance", "", "`observed` or sandwich (default sandwich only with clusters or sampling weights)")
	o.contours.addFlags(flags)
	o.tests.addFlags(flags)
	flags.Var(assignments(o.settings.Fixed), "fix", "hold a parameter at a value (may be repeated)")
	flags.Var(&o.start, "start", "try this value, or a saved fit's estimates, first (may be repeated)")
	flags.StringVar(&o.solver, "solver", "auto", "one of "+strings.Join(solver.Names(), ", "))
	flags.StringVar(&o.integration, "integration", "auto", "auto, or laplace to approximate the integral over random effects")
	flags.StringVar(&o.derivatives, "derivatives", "exact", "exact, or numeric to fit the model as a plain Go function")
	flags.IntVar(&o.replicates, "replicates", 0, "make `N` bootstrap replicates (default 1999 for intervals, 999 for tests)")
	addSearchFlags(flags, &o.settings.Threads, &o.settings.Seed)
	return command
}

// check validates the command line, and completes the settings.
func (o *fitOptions) check(args []string) (err error) {
	if err := cmp.Or(o.data.check(args), o.model.check(), o.intervals.check(o), o.contours.check(o), o.tests.check(), o.plot.check()); err != nil {
		return err
	}
	if o.integration != "auto" && o.integration != "laplace" {
		return fmt.Errorf("--integration is %q, want auto or laplace", o.integration)
	}
	if o.derivatives != "exact" && o.derivatives != "numeric" {
		return fmt.Errorf("--derivatives is %q, want exact or numeric", o.derivatives)
	}
	extras := len(o.tests.null) > 0 || o.tests.gof || o.intervals.correlation
	if len(o.by) > 0 && extras {
		return errors.New("--null, --gof and --correlation do not go with --by; choose one group with --where")
	}
	inputs := slices.Concat(args, []string{o.model.file, o.start.file})
	if err := o.output.check(o.plot.path, inputs...); err != nil {
		return err
	}
	if err := o.checkEffects(inputs); err != nil {
		return err
	}
	if o.output.csv && extras {
		return errors.New("the CSV table has no place for --null, --gof or --correlation; use --json")
	}
	o.data.server.needsRows = o.needsRows()
	o.settings.Solver, err = solver.Named(o.solver)
	return err
}

// needsRows names an option that needs every row in memory, or is empty.
func (o *fitOptions) needsRows() string {
	switch {
	case len(o.by) > 0:
		return "--by"
	case o.plot.path != "":
		return "--plot"
	case o.model.observed.cumulative != "":
		return "--cumulative"
	case o.tests.gof:
		return "--gof"
	case o.intervals.settings.Method == inference.Bootstrap:
		return "a bootstrap"
	}
	return ""
}

// fitRecord is what the command prints as JSON.
type fitRecord struct {
	fit *mle.Result
	testsRecord
	Contours []*mle.Contour `json:"contours,omitempty"`
	Seconds  seconds        `json:"seconds"`
}

// MarshalJSON writes one object, with the fit's keys and then the command's own.
func (r fitRecord) MarshalJSON() ([]byte, error) {
	type fields fitRecord // without this method
	return joined{r.fit, fields(r)}.MarshalJSON()
}

func (o *fitOptions) run(ctx context.Context, out io.Writer) error {
	var record fitRecord
	m, data, err := o.load(ctx, &record.Seconds)
	if err != nil {
		return o.model.locate(err)
	}
	if len(o.by) > 0 {
		return o.runGroups(ctx, out, m, data)
	}
	began := time.Now()
	fit, err := mle.Fit(ctx, m, data, &o.settings)
	record.Seconds.Fit += time.Since(began).Seconds()
	if fit == nil {
		return o.model.locate(err)
	}
	if fit.Status == mle.Converged {
		began = time.Now()
		withIntervals, err := o.intervals.run(ctx, fit, data)
		record.Seconds.Intervals = time.Since(began).Seconds()
		if err == nil {
			fit = withIntervals
		} else if ctx.Err() == nil {
			return o.model.locate(err)
		}
	}
	if ctx.Err() != nil {
		record.fit = fit
		return o.printInterrupted(ctx, out, record)
	}
	fit, tests, err := o.tests.run(ctx, fit, data, o, &record.testsRecord)
	if err != nil {
		return err
	}
	contours, regions, err := o.contours.run(ctx, fit, data, &o.intervals.settings)
	if err != nil {
		return err
	}
	fit = o.intervals.shown(fit)
	record.fit, record.Contours = fit, contours
	text := func() string { return strings.TrimSpace(o.intervals.summary(fit) + regions + "\n\n" + tests) }
	table := fit.Table
	if contours != nil {
		table = func() *model.Data { return mle.ContourTable(contours...) }
	}
	if err := o.output.print(ctx, out, answer{text, record, table}); err != nil {
		return err
	}
	if err := o.writeEffects(ctx, fit, data); err != nil {
		return err
	}
	if contours != nil {
		return o.plot.save(ctx, true, func() (*report.Figure, error) { return report.Contours(contours...), nil })
	}
	if err := o.plot.fit(ctx, fit, data, &o.settings); err != nil || fit.Status == mle.Converged {
		return err
	}
	return o.output.verdict(fit.Err())
}

// printInterrupted prints as much of a fit as there is, and returns the interruption. It
// leaves the file of --output as it was, since that may hold a finished fit.
func (o *fitOptions) printInterrupted(ctx context.Context, out io.Writer, record fitRecord) error {
	output := o.output
	output.path = ""
	if err := output.print(ctx, out, answer{record.fit.String, record, record.fit.Table}); err != nil {
		return err
	}
	return ctx.Err()
}

// load compiles the model and reads the data.
func (o *fitOptions) load(ctx context.Context, spent *seconds) (model.Model, *model.Data, error) {
	began := time.Now()
	m, err := o.compile()
	if err != nil {
		return nil, nil, err
	}
	if o.settings.From, err = o.start.fit(); err != nil {
		return nil, nil, err
	}
	uses := o.model.observed.reads((&mle.GroupSettings{By: o.by}).Uses(m))

	reading := time.Now()
	data, err := o.data.load(ctx, uses)
	spent.Read = time.Since(reading).Seconds()
	if err == nil {
		data, err = o.model.observed.settle(data, o.by...)
	}
	if err == nil && o.model.observed.hasNumbers() {
		m, err = o.compile()
	}
	spent.Fit = time.Since(began).Seconds() - spent.Read
	return m, data, err
}

// compile returns the model, in the form that the flags ask for.
func (o *fitOptions) compile() (model.Model, error) {
	formula, err := o.model.formula()
	if err == nil && o.integration == "laplace" {
		formula, err = formula.WithLaplace()
	}
	switch {
	case err != nil:
		return nil, err
	case o.derivatives == "numeric":
		return formula.Opaque(), nil
	}
	return formula, nil
}

// runGroups is the rest of a fit with --by.
func (o *fitOptions) runGroups(ctx context.Context, out io.Writer, m model.Model, data *model.Data) error {
	update, finish := progressBar("groups")
	groups, err := mle.FitBy(ctx, m, data, &mle.GroupSettings{By: o.by, Fit: o.settings, Intervals: &o.intervals.settings, Progress: update})
	finish()
	if err != nil {
		return o.model.locate(err)
	}
	for i, g := range groups.Groups {
		groups.Groups[i].Fit = o.intervals.shown(g.Fit)
	}
	if err := o.output.print(ctx, out, answer{groups.String, groups, groups.Table}); err != nil {
		return err
	}
	err = o.plot.groups(ctx, groups, data)
	if err != nil || groups.Err() == nil {
		return err
	}
	return o.output.verdict(groups.Err())
}
