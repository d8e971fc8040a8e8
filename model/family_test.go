package model_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/mle/mle"
	"github.com/mle/mle/internal/reftest"
	"github.com/mle/mle/model"
	"github.com/mle/mle/objective"
	"gonum.org/v1/gonum/integrate/quad"
	"gonum.org/v1/gonum/stat"
)

// usual has everyday arguments for each family, with the trials first.
var usual = map[string][]float64{
	"normal": {3, 2}, "student_t": {-1, 0.5, 2.5}, "cauchy": {10, 3}, "logistic": {2, 0.7}, "laplace": {-4, 2},
	"skew_normal": {1, 2, -3}, "gumbel": {30, 8}, "gev": {4, 0.5, 0.2}, "exponential": {0.3}, "gamma": {2.5, 4},
	"weibull": {1.7, 80}, "lognormal": {1, 0.6}, "loglogistic": {3, 12}, "inverse_gaussian": {2, 5}, "gompertz": {0.1, 0.002},
	"pareto": {2.5, 3}, "gpd": {2, -0.2}, "beta": {2, 0.8}, "uniform": {-1, 5}, "von_mises": {2.5, 1.8},
	"bernoulli": {0.3}, "binomial": {40, 0.2}, "beta_binomial": {15, 2, 3}, "poisson": {13}, "geometric": {0.2},
	"negative_binomial": {6, 1.5}, "tweedie": {3, 1.5, 1.25}, "gengamma": {1, 0.5, -0.6}, "burr": {2, 1.5, 10},
}

// observe returns a family as a model, and the parameters among its arguments.
func observe(f *model.Family, args []float64) (model.Observed, []float64) {
	if f.HasTrials() {
		return model.Observed{Law: f, Trials: fmt.Sprint(args[0])}, args[1:]
	}
	return model.Observed{Law: f}, args
}

// distributionOf returns a model's distribution at theta, once it has seen x.
func distributionOf(t testing.TB, m model.Model, theta []float64, x ...float64) *model.Distribution {
	t.Helper()
	b, err := m.Bind(model.Values(x))
	if err != nil {
		t.Fatal(err)
	}
	d, err := b.Outcomes[0].At(theta, nil)
	if err != nil {
		t.Fatal(err)
	}
	d.Src = rand.NewPCG(1, 2)
	return d
}

func usualDistribution(t testing.TB, f *model.Family) *model.Distribution {
	m, theta := observe(f, usual[f.Name()])
	if f.Discrete() {
		return distributionOf(t, m, theta, 1)
	}
	return distributionOf(t, m, theta, 0.5)
}

func draws(d *model.Distribution, n int) []float64 {
	xs := make([]float64, n)
	for i := range xs {
		xs[i] = d.Rand()
	}
	return xs
}

func objectiveOf(t testing.TB, m model.Model, data *model.Data) objective.Objective {
	t.Helper()
	b, err := m.Bind(data)
	if err != nil {
		t.Fatal(err)
	}
	o, err := objective.New(t.Context(), b, 1)
	if err != nil {
		t.Fatal(err)
	}
	return o
}

// logLik returns the log-likelihood as a fit computes it.
func logLik(t testing.TB, m model.Model, data *model.Data, theta ...float64) float64 {
	t.Helper()
	var jet objective.Jet
	if err := objectiveOf(t, m, data).Eval(&jet, theta, nil, objective.Value); err != nil {
		t.Fatal(err)
	}
	return -jet.F
}

// wantNear demands an error of at most tolerance, relative to want or to floor.
func wantNear(t *testing.T, what string, got, want, tolerance, floor float64) {
	t.Helper()
	if e := reftest.Error(got, want, floor); e > tolerance {
		t.Errorf("%s is %v, want %v (error %.1e)", what, got, want, e)
	}
}

func eachFamily(t *testing.T, test func(t *testing.T, f *model.Family)) {
	if len(model.Families()) != len(usual) {
		t.Fatalf("there are %d families, want %d", len(model.Families()), len(usual))
	}
	for _, f := range model.Families() {
		t.Run(f.Name(), func(t *testing.T) { test(t, f) })
	}
}

// A distribution and a likelihood are compiled apart, so both are compared.
func TestFamiliesAgainstMpmath(t *testing.T) {
	eachFamily(t, func(t *testing.T, f *model.Family) {
		o := model.Observed{Law: f, Low: "low", High: "high"}
		if f.HasTrials() {
			o.Trials = "trials"
		}
		m, err := o.Compile()
		if err != nil {
			t.Fatal(err)
		}
		for _, row := range reftest.Load(t, "testdata/families.csv.gz", f.Name()) {
			args, x, want := row[:len(row)-4], row[len(row)-4], row[len(row)-3:]
			plain, theta := observe(f, args)
			d, at := distributionOf(t, plain, theta, x), fmt.Sprintf("%v at %v: ", args, x)
			wantNear(t, at+"LogProb", d.LogProb(x), want[0], 1e-10, 1)
			wantNear(t, at+"LogCDF", d.LogCDF(x), want[1], 1e-10, 1e-300)
			wantNear(t, at+"LogSurvival", d.LogSurvival(x), want[2], 1e-10, 1e-300)

			for i, ends := range [][2]float64{{x, x}, {math.Inf(-1), x}, {x, math.Inf(1)}} {
				floor := 1.0
				switch {
				case i > 0 && f.Circular(): // an angle has no tails to be censored in
					continue
				case i == 0 && (math.Abs(x) > 1e150 || slices.Contains(args, 1e-200)): // squares overflow
					continue
				case i == 0 && f.Discrete() && x < 1e7: // the quick form rounds terms as large as log(x!)
					floor += 1e-5 * x * math.Log1p(x)
				}
				data := model.Table(model.Numbers("low", ends[:1]), model.Numbers("high", ends[1:]), model.Numbers("trials", args[:1]))
				wantNear(t, fmt.Sprint(at, "the likelihood of ", ends), logLik(t, m, data, theta...), want[i], 1e-10, floor)
			}

			invert, tail, logP := d.Quantile, d.LogCDF, want[1]
			if want[2] < logP {
				invert, tail, logP = d.InverseSurvival, d.LogSurvival, want[2]
			}
			if logP < -700 {
				continue
			}
			if f.Discrete() {
				logP = tail(x) // any error in a step's height would move the quantile
				if p := d.CDF(x); p < 1-1e-9 && d.Prob(x) > 1e-14 && d.Quantile(p) != x {
					t.Errorf("%sthe quantile of the CDF is %v", at, d.Quantile(p))
				}
			}
			// Where the tail is level, many values are equally right.
			if got := invert(math.Exp(logP)); reftest.Error(got, x, 0) > 1e-10 && reftest.Error(tail(got), logP, 0) > 1e-12 {
				t.Errorf("%sthe quantile is %v", at, got)
			}
		}
	})
}

// wantCoherent checks that the density adds up to the distribution function,
// and so to 1, and that the quantiles and the draws agree with that.
func wantCoherent(t *testing.T, d *model.Distribution) {
	t.Helper()
	const edge = 1e-9
	ps := []float64{0.5}
	for p := 0.4; p > edge; p *= 0.6 {
		ps = append(ps, p, 1-p)
	}
	slices.Sort(ps)
	from := d.Quantile(ps[0])
	mass := d.CDF(from)
	for _, p := range ps[1:] {
		x := d.Quantile(p)
		if d.Discrete() {
			for k := from + 1; k <= x; k++ {
				mass += d.Prob(k)
			}
			if !(d.CDF(x-1) < p && p <= d.CDF(x)+1e-13) {
				t.Errorf("Quantile(%v) is %v, where the CDF goes from %v to %v", p, x, d.CDF(x-1), d.CDF(x))
			}
		} else if x > from || d.CDF(x) != d.Prob(x) { // or else it is still in a mass at 0
			mass += quad.Fixed(d.Prob, from, x, 30, nil, 0)
			wantNear(t, "the CDF at a quantile", d.CDF(x), p, 1e-9, 1e-3)
		}
		wantNear(t, fmt.Sprint("the mass up to ", x), mass, d.CDF(x), 1e-8, 1e-3)
		wantNear(t, "the sum of the tails", d.CDF(x)+d.Survival(x), 1, 1e-10, 0)
		from = x
	}
	wantNear(t, "the whole mass", mass, 1, 20*edge, 0)
	wantDraws(t, d, 2000)
}

// wantDraws checks n draws against the distribution function, and its limits.
func wantDraws(t *testing.T, d *model.Distribution, n int) {
	t.Helper()
	xs := draws(d, n)
	slices.Sort(xs)
	for p := 0.05; p < 1; p += 0.1 {
		x := d.Quantile(p)
		count, _ := slices.BinarySearch(xs, math.Nextafter(x, math.Inf(1)))
		wantNear(t, fmt.Sprint("the share of draws up to ", x), float64(count)/float64(n), d.CDF(x), 1.95/math.Sqrt(float64(n)), 1) // Kolmogorov's 0.1 %
	}
	if d.CDF(math.Inf(-1)) != 0 || d.CDF(math.Inf(1)) != 1 || d.Prob(math.Inf(1)) != 0 || !math.IsNaN(d.Quantile(1.5)) || !math.IsNaN(d.CDF(math.NaN())) {
		t.Error("a limit is wrong")
	}
	if least, greatest := d.Quantile(0), d.Quantile(1); !(least <= xs[0] && xs[n-1] <= greatest) {
		t.Errorf("the range is %v to %v, and the draws run from %v to %v", least, greatest, xs[0], xs[n-1])
	}
}

func TestFamiliesAreCoherent(t *testing.T) {
	eachFamily(t, func(t *testing.T, f *model.Family) { wantCoherent(t, usualDistribution(t, f)) })
}

func wantRecovered(t *testing.T, m model.Model, data *model.Data, theta []float64) {
	t.Helper()
	fit, err := mle.Fit(t.Context(), m, data, nil)
	if err != nil {
		t.Fatal(err)
	}
	for i, want := range theta {
		tolerance := 4 * fit.StdErrs[i]
		if math.IsNaN(tolerance) { // at a kink or an edge
			tolerance = 0.05 * math.Abs(want)
		}
		if !(math.Abs(fit.Estimates[i]-want) <= tolerance) {
			t.Errorf("%s is %v ± %v, want %v", fit.Names[i], fit.Estimates[i], fit.StdErrs[i], want)
		}
	}
	if truth := logLik(t, m, data, theta...); !(fit.LogLik >= truth) {
		t.Errorf("the log-likelihood is %v, below the %v of the true parameters", fit.LogLik, truth)
	}
}

// mixedSightings draws values, and sees them in turn exactly, in a bin, and
// censored on either side.
func mixedSightings(d *model.Distribution, n int) *model.Data {
	cuts := []float64{math.Inf(-1), d.Quantile(0.15), d.Quantile(0.4), d.Quantile(0.6), d.Quantile(0.85), math.Inf(1)}
	low := draws(d, n)
	high := slices.Clone(low)
	for i, x := range low {
		if bin, _ := slices.BinarySearch(cuts, x); i%2 == 1 {
			low[i], high[i] = cuts[bin-1], cuts[bin]
		}
	}
	return model.Table(model.Numbers("low", low), model.Numbers("high", high))
}

func TestFamiliesRecoverTheirParameters(t *testing.T) {
	eachFamily(t, func(t *testing.T, f *model.Family) {
		m, theta := observe(f, usual[f.Name()])
		d := usualDistribution(t, f)
		wantRecovered(t, m, model.Values(draws(d, 2000)), theta)
		m.Low, m.High = "low", "high"
		wantRecovered(t, m, mixedSightings(d, 600), theta)
	})
}

// The estimate is the mean, and the log-likelihood is the sum of what
// TestFamiliesAgainstMpmath checks, though the textbook's terms cancel here.
func TestFitsOfTightOrHugeValues(t *testing.T) {
	for f, theta := range map[*model.Family][]float64{
		model.Poisson(): {1e12}, model.NegativeBinomial(): {1e10, 2}, model.VonMises(): {1, 1e12},
	} {
		xs := draws(distributionOf(t, f, theta, 1), 200)
		fit := mustConverge(t, f, model.Values(xs))
		d, want := distributionOf(t, f, fit.Estimates, 1), 0.0
		for _, x := range xs {
			want += d.LogProb(x)
		}
		wantNear(t, f.Name(), fit.LogLik, want, 1e-10, 0)
		wantNear(t, "its mean", (fit.Estimates[0]-stat.Mean(xs, nil))/fit.StdErrs[0], 0, 1e-3, 1)
	}
}

// wantDerivatives compares each exact order with differences of the one before.
func wantDerivatives(t *testing.T, m model.Model, data *model.Data, theta []float64) {
	t.Helper()
	o := objectiveOf(t, m, data)
	at := func(i int, step float64) *objective.Jet {
		jet, moved := new(objective.Jet), slices.Clone(theta)
		moved[i] += step
		if err := o.Eval(jet, moved, nil, o.Exact()); err != nil || math.IsInf(jet.F, 0) {
			t.Fatal(jet.F, err)
		}
		return jet
	}
	if o.Exact() != objective.Hessian {
		t.Fatalf("the exact order is %v", o.Exact())
	}
	centre := at(0, 0)
	for i := range theta {
		step := 1e-6 * max(math.Abs(theta[i]), 0.1)
		up, down := at(i, step), at(i, -step)
		wantNear(t, fmt.Sprint("slope ", i, " at ", theta), centre.Grad[i], (up.F-down.F)/(2*step), 1e-5, 1e-9*math.Abs(centre.F)/step)
		for j := range theta {
			wantNear(t, fmt.Sprint("curvature ", i, j, " at ", theta), centre.Hess.At(i, j), (up.Grad[j]-down.Grad[j])/(2*step), 1e-5, 1)
		}
	}
}

func TestFamiliesHaveExactDerivatives(t *testing.T) {
	eachFamily(t, func(t *testing.T, f *model.Family) {
		m, theta := observe(f, usual[f.Name()])
		m.Low, m.High = "low", "high"
		data := mixedSightings(usualDistribution(t, f), 60)
		wantDerivatives(t, m, data, theta)
		if f == model.GenGamma() {
			for _, q := range []float64{0, 1e-9, -9e-4, 1.1e-3, 0.1, -0.1499999, 0.15, 3, -6} { // about each change of method
				wantDerivatives(t, m, data, []float64{theta[0], theta[1], q})
			}
		}
		if f == model.GEV() || f == model.GPD() {
			for _, shape := range []float64{0, 1e-9, -9e-4, 1.1e-3} { // about the change to a series
				wantDerivatives(t, m, data, append(slices.Clone(theta[:len(theta)-1]), shape))
			}
		}
	})
}

// Equal values have no spread to estimate, whatever rounding makes of them.
func TestEqualValuesGiveNoEstimateOfSpread(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	for _, f := range []*model.Family{model.Gamma(), model.InverseGaussian(), model.VonMises(), model.Beta()} {
		for n := 1; n <= 30; n++ {
			x := rng.Float64()
			if fit, err := mle.Fit(t.Context(), f, model.Values(slices.Repeat([]float64{x}, n)), nil); err == nil {
				t.Errorf("%v on %d times %v: converged at %v", f, n, x, fit.Estimates)
			}
		}
	}
}
