package main

import (
	"context"
	"errors"
	"strings"

	"github.com/mle/mle"
	"github.com/mle/mle/model"
	"github.com/spf13/pflag"
)

// testOptions say which tests follow a fit.
type testOptions struct {
	null          assignments
	simulate, gof bool
}

// testsRecord has the tests' fields in the JSON of a fit.
type testsRecord struct {
	Null     *mle.NullTest `json:"test,omitempty"`
	Goodness *mle.Goodness `json:"goodness_of_fit,omitempty"`
	NoTest   string        `json:"no_test,omitempty"` // why both are absent, though asked for
}

func (o *testOptions) addFlags(flags *pflag.FlagSet) {
	o.null = assignments{}
	flags.Var(o.null, "null", "test this value by the likelihood ratio (repeat it for a joint test)")
	flags.BoolVar(&o.simulate, "simulate-null", false, "take the p-value of --null from a parametric bootstrap, as suits a small sample")
	flags.BoolVar(&o.gof, "gof", false, "test the goodness of fit")
}

func (o *testOptions) check() error {
	if o.simulate && len(o.null) == 0 {
		return errors.New("--simulate-null goes with --null")
	}
	return nil
}

// run tests a fit, and returns the text to print below its summary. The fit comes
// back as it is, unless the null leads to a higher one.
func (o *testOptions) run(ctx context.Context, fit *mle.Result, data *model.Data, all *fitOptions, record *testsRecord) (*mle.Result, string, error) {
	if fit.Status != mle.Converged && (len(o.null) > 0 || o.gof) {
		record.NoTest = "No test was made, since that needs a verified maximum."
		return fit, record.NoTest, nil
	}
	var texts []string
	settings := mle.TestSettings{Replicates: all.replicates, Simulate: o.simulate, Threads: all.settings.Threads, Seed: all.settings.Seed}
	var finish func()
	if len(o.null) > 0 {
		settings.Progress, finish = progressBar("simulating the null")
		test, err := fit.TestNull(ctx, data, o.null, &settings)
		finish()
		if err != nil {
			return nil, "", err
		}
		texts, record.Null = append(texts, test.String()), test
		if test.Higher != nil {
			if fit, err = all.intervals.run(ctx, test.Higher, data); err != nil {
				return nil, "", err
			}
		}
	}
	if o.gof {
		settings.Progress, finish = progressBar("testing the fit")
		goodness, err := fit.TestFit(ctx, data, &settings)
		finish()
		if err != nil {
			return nil, "", err
		}
		texts, record.Goodness = append(texts, goodness.String()), goodness
	}
	return fit, strings.Join(texts, "\n\n"), nil
}
