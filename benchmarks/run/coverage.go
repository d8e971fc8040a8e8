package main

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"text/tabwriter"

	"github.com/mle/mle"
	"github.com/mle/mle/internal/parallel"
	"github.com/mle/mle/model"
	"github.com/spf13/cobra"
	"gonum.org/v1/gonum/stat/distuv"
)

func coverageCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "coverage", Short: "Count how often 95 % intervals hold the truth", Args: cobra.NoArgs}
	var intervals mle.IntervalSettings
	samples := cmd.Flags().Uint16("samples", 2000, "samples in each setting")
	seed := cmd.Flags().Uint64("seed", 1, "seed of the data")
	mixed := cmd.Flags().Bool("mixed", false, "take the settings with random effects")
	cmd.Flags().StringVar((*string)(&intervals.Method), "interval", "auto", "auto, wald or bootstrap")
	cmd.Flags().IntVar(&intervals.Replicates, "replicates", 0, "replicates in each bootstrap")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		w := tabwriter.NewWriter(cmd.OutOrStdout(), 0, 0, 3, ' ', 0)
		fmt.Fprintf(w, "setting\tquantity\t%s\ttoo low\ttoo high\tfailed\tplain Wald\n", intervals.Method)
		settings := scenarios()
		if *mixed {
			settings = mixedScenarios()
		}
		for _, s := range settings {
			all, err := s.cover(cmd.Context(), int(*samples), *seed, &intervals)
			if err != nil {
				return err
			}
			for _, c := range all {
				fmt.Fprintf(w, "%s\t%s", c.Setting, c.Quantity)
				for _, n := range []int{c.Held, c.TooLow, c.TooHigh, c.Failed, c.PlainWald} {
					fmt.Fprintf(w, "\t%.2f%%", 100*float64(n)/float64(c.Samples))
				}
				fmt.Fprintln(w)
			}
		}
		return w.Flush()
	}
	return cmd
}

// A scenario is a model, a way to draw its data, and the true values of the
// parameters or reports whose intervals are judged.
type scenario struct {
	Name   string
	Source string
	Draw   func(rng *rand.Rand) *model.Data
	Truths []truth
}

// A truth is the true value of a parameter or a report.
type truth struct {
	Name  string
	Value float64
}

// scenarios returns those of the coverage study.
func scenarios() []scenario {
	return []scenario{
		{"gamma, n = 50", "param shape, rate > 0\nx ~ gamma(shape, rate)",
			func(rng *rand.Rand) *model.Data {
				return model.Values(drawn(50, distuv.Gamma{Alpha: 2, Beta: 0.5, Src: rng}.Rand))
			}, []truth{{"shape", 2}, {"rate", 0.5}}},
		lifeTest(),
		{"GEV, 100 maxima", "param location, shape\nparam scale > 0\nx ~ gev(location, scale, shape)\nreport level100 = quantile(0.99)",
			func(rng *rand.Rand) *model.Data {
				return model.Values(drawn(100, func() float64 { return gevValue(rng.ExpFloat64()) }))
			}, []truth{{"level100", gevValue(-math.Log(0.99))}}},
		{"logistic, n = 200", "param intercept, slope\ny ~ bernoulli(logistic(intercept + slope*x))",
			func(rng *rand.Rand) *model.Data {
				x, y := drawn(200, rng.NormFloat64), make([]float64, 200)
				for i := range y {
					y[i] = distuv.Bernoulli{P: 1 / (1 + math.Exp(0.5-x[i])), Src: rng}.Rand()
				}
				return model.Table(model.Numbers("x", x), model.Numbers("y", y))
			}, []truth{{"slope", 1}}},
		clusteredMean(100),
		clusteredMean(8),
	}
}

func drawn(n int, draw func() float64) []float64 {
	xs := make([]float64, n)
	for i := range xs {
		xs[i] = draw()
	}
	return xs
}

// gevValue turns an exponential value into one of gev(10, 2, 0.1).
func gevValue(e float64) float64 { return 10 + 2*(math.Pow(e, -0.1)-1)/0.1 }

// lifeTest stops when a fifth of its units are expected to have failed.
func lifeTest() scenario {
	life := distuv.Weibull{K: 1.5, Lambda: 1000}
	return scenario{"Weibull, 80 % of 200 censored",
		"param shape, scale > 0\ntime ~ weibull(shape, scale) censored right if running == 1\nreport b10 = quantile(0.1)",
		func(rng *rand.Rand) *model.Data {
			stop := life.Quantile(0.2)
			times, running := drawn(200, func() float64 { return min(stop, life.Quantile(rng.Float64())) }), make([]float64, 200)
			for i, time := range times {
				if time == stop {
					running[i] = 1
				}
			}
			return model.Table(model.Numbers("time", times), model.Numbers("running", running))
		}, []truth{{"b10", life.Quantile(0.1)}}}
}

// clusteredMean has 2 to 10 rows in a cluster, and half of the variance between clusters.
func clusteredMean(clusters int) scenario {
	return scenario{fmt.Sprintf("normal, %d clusters", clusters), "param mean\nparam sd > 0\nx ~ normal(mean, sd)\ncluster by group",
		func(rng *rand.Rand) *model.Data {
			var x []float64
			var group []string
			for g := range clusters {
				shared := 5 + rng.NormFloat64()
				for range 2 + rng.IntN(9) {
					x, group = append(x, shared+rng.NormFloat64()), append(group, fmt.Sprint(g))
				}
			}
			return model.Table(model.Numbers("x", x), model.Text("group", group))
		}, []truth{{"mean", 5}}}
}

// mixedScenarios have a random intercept, in few groups and in many.
func mixedScenarios() (all []scenario) {
	normal := func(rng *rand.Rand, eta float64) float64 { return eta + rng.NormFloat64() }
	binary := func(rng *rand.Rand, eta float64) float64 {
		return distuv.Bernoulli{P: 1 / (1 + math.Exp(-eta)), Src: rng}.Rand()
	}
	for _, groups := range []int{10, 100} {
		all = append(all,
			randomIntercept("normal", groups, "param sigma > 0\ny ~ normal(eta, sigma)", normal),
			randomIntercept("logistic", groups, "y ~ bernoulli(logistic(eta))", binary))
	}
	return all
}

// randomIntercept has 10 rows in a group. Half of the groups are treated, and x varies within each.
func randomIntercept(name string, groups int, response string, draw func(rng *rand.Rand, eta float64) float64) scenario {
	const head = "param intercept, between, within\nparam tau >= 0\nrandom u by group ~ normal(0, tau)\neta = intercept + between*treated + within*x + u\n"
	return scenario{fmt.Sprintf("%s, %d groups", name, groups), head + response,
		func(rng *rand.Rand) *model.Data {
			effects, x := drawn(groups, rng.NormFloat64), drawn(10*groups, rng.NormFloat64)
			var group, treated, y []float64
			for i := range x {
				group, treated = append(group, float64(i%groups)), append(treated, float64(i%2))
				y = append(y, draw(rng, -0.5+treated[i]+0.5*x[i]+effects[i%groups]))
			}
			return model.Table(model.Numbers("group", group), model.Numbers("treated", treated), model.Numbers("x", x), model.Numbers("y", y))
		}, []truth{{"within", 0.5}, {"between", 1}, {"tau", 1}}}
}

// A coverage counts the samples whose 95 % interval held one true value.
type coverage struct {
	Setting, Quantity string
	Samples           int
	// Held counts the intervals under study, of which TooLow and TooHigh missed.
	// The rest, Failed, had no verified maximum or no end.
	Held, TooLow, TooHigh, Failed int
	// PlainWald counts the estimates within 1.96 standard errors of the truth.
	PlainWald int
}

// cover draws samples and counts how often intervals hold the truth. Nil intervals
// are the default ones. The seed sets the result.
func (s scenario) cover(ctx context.Context, samples int, seed uint64, intervals *mle.IntervalSettings) ([]coverage, error) {
	m, err := model.Parse(s.Source)
	if err != nil {
		return nil, err
	}
	seeds := rand.New(rand.NewPCG(seed, 0))
	streams := make([]*rand.Rand, samples)
	for i := range streams {
		streams[i] = rand.New(rand.NewPCG(seeds.Uint64(), seeds.Uint64()))
	}
	fits, err := parallel.Map(ctx, samples, 0, func(i int) (*mle.Result, error) {
		data := s.Draw(streams[i])
		fit, err := mle.Fit(ctx, m, data, nil)
		if fit == nil {
			return nil, err
		} else if err != nil {
			return fit, nil // a verdict, which is counted
		}
		return fit.Intervals(ctx, data, intervals)
	})
	if err != nil {
		return nil, fmt.Errorf("%s: %w", s.Name, err)
	}
	var all []coverage
	for _, t := range s.Truths {
		c := coverage{Setting: s.Name, Quantity: t.Name, Samples: samples}
		for _, fit := range fits {
			c.add(estimateOf(fit, t.Name), t.Value)
		}
		all = append(all, c)
	}
	return all, nil
}

func (c *coverage) add(e mle.Report, truth float64) {
	switch {
	case e.Upper < truth:
		c.TooLow++
	case e.Lower > truth:
		c.TooHigh++
	case math.IsNaN(e.Lower) || math.IsNaN(e.Upper):
		c.Failed++
	default:
		c.Held++
	}
	if math.Abs(e.Estimate-truth) <= distuv.UnitNormal.Quantile(0.975)*e.StdErr {
		c.PlainWald++
	}
}

func estimateOf(fit *mle.Result, name string) mle.Report {
	for i, parameter := range fit.Names {
		if parameter == name {
			return mle.Report{Estimate: fit.Estimates[i], StdErr: fit.StdErrs[i], Lower: fit.Lower[i], Upper: fit.Upper[i]}
		}
	}
	for _, report := range fit.Reports {
		if report.Name == name {
			return report
		}
	}
	panic("benchmarks: the model has no " + name)
}
