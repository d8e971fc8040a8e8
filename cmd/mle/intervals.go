package main

import (
	"context"
	"errors"
	"fmt"

	"github.com/mle/mle"
	"github.com/mle/mle/inference"
	"github.com/mle/mle/internal/render"
	"github.com/mle/mle/model"
	"github.com/spf13/pflag"
)

// intervalOptions say what uncertainty a fit reports.
type intervalOptions struct {
	settings    mle.IntervalSettings
	bootstrap   string
	correlation bool
	zTests      bool
	flags       *pflag.FlagSet
}

func (o *intervalOptions) addFlags(flags *pflag.FlagSet) {
	o.flags = flags
	flags.StringVar((*string)(&o.settings.Method), "interval", "auto", "the `METHOD`: auto, profile, wald, bootstrap or none")
	flags.Float64Var(&o.settings.Level, "level", 0.95, "the intervals' confidence `LEVEL`")
	flags.StringVar((*string)(&o.settings.Sides), "sides", "both", "the `ENDS` wanted: both, lower or upper")
	flags.StringVar(&o.bootstrap, "bootstrap", "", "bootstrap intervals of this `KIND`: rows (the default) or parametric")
	flags.BoolVar(&o.correlation, "correlation", false, "print the correlations of the estimates")
	flags.BoolVar(&o.zTests, "p-values", false, "add columns of z and p, which test each estimate against 0")
}

// check validates the flags, and completes the settings from the fit's.
func (o *intervalOptions) check(fit *fitOptions) error {
	s := &o.settings
	switch {
	case o.bootstrap != "" && o.bootstrap != "rows" && o.bootstrap != "parametric":
		return fmt.Errorf("--bootstrap is %q, want rows or parametric", o.bootstrap)
	case o.bootstrap != "" && o.flags.Changed("interval") && s.Method != inference.Bootstrap:
		return fmt.Errorf("--bootstrap does not go with --interval %s", s.Method)
	case s.Level == 0:
		return errors.New("--level is 0, want a number between 0 and 1, such as 0.95")
	case fit.replicates < 1 && o.flags.Changed("replicates"):
		return fmt.Errorf("--replicates is %d, want 1 or more", fit.replicates)
	case o.bootstrap != "":
		s.Method, s.Parametric = inference.Bootstrap, o.bootstrap == "parametric"
	}
	s.Replicates, s.Seed, s.Threads = fit.replicates, fit.settings.Seed, fit.settings.Threads
	return s.Check()
}

func (o *intervalOptions) run(ctx context.Context, fit *mle.Result, data *model.Data) (*mle.Result, error) {
	update, finish := progressBar("intervals")
	defer finish()
	o.settings.Progress = update
	return fit.Intervals(ctx, data, &o.settings)
}

// shown returns a fit, which may be nil, with the columns that were asked for.
func (o *intervalOptions) shown(fit *mle.Result) *mle.Result {
	if fit == nil || !o.zTests {
		return fit
	}
	return fit.WithZTests()
}

// summary returns the fit's summary, and the lower triangle of its correlations
// if they are wanted.
func (o *intervalOptions) summary(fit *mle.Result) string {
	if !o.correlation || fit.Status != mle.Converged {
		return fit.String()
	}
	const most = 200
	if len(fit.Names) > most {
		return fit.String() + fmt.Sprintf("\n\nCorrelations are printed for up to %d parameters, and there are %d.", most, len(fit.Names))
	}
	return fit.String() + "\n\n" + render.Correlation(fit.Names, fit.Correlation())
}
