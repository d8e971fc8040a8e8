package model

import (
	"math"

	"github.com/mle/mle/internal/bind"
	"github.com/mle/mle/internal/family"
	"github.com/mle/mle/internal/syntax"
)

// A Family is one of the catalogue's distributions. As a model it fits the
// column x; [Observed] names another, and adds censoring and weights.
type Family struct{ entry *family.Family }

var families = func() map[string]*Family {
	byName := map[string]*Family{}
	for _, entry := range family.Catalogue {
		byName[entry.Name] = &Family{entry}
	}
	return byName
}()

// Families returns the catalogue.
func Families() (all []*Family) {
	for _, entry := range family.Catalogue {
		all = append(all, families[entry.Name])
	}
	return all
}

// Named returns the family that formulas call by a name, such as "student_t".
func Named(name string) (*Family, error) {
	_, err := family.Named(name)
	return families[name], err
}

// Name returns the family's name in formulas.
func (f *Family) Name() string { return f.entry.Name }

// Params returns the family's parameters. The number of trials is not one.
func (f *Family) Params() (params []Param) {
	for _, p := range f.entry.Params {
		params = append(params, Param{Name: p.Name, Domain: p.Domain})
	}
	return params
}

// Discrete reports whether the family's values are counts.
func (f *Family) Discrete() bool { return f.entry.Support.Discrete }

// HasTrials reports whether the family needs a number of trials.
func (f *Family) HasTrials() bool { return f.entry.Support.Trials }

// MassAtZero reports whether 0 has a probability, and greater values a density.
func (f *Family) MassAtZero() bool { return f.entry.Support.MassAtZero }

// Circular reports whether the family's values are angles.
func (f *Family) Circular() bool { return f.entry.Support.Circular }

// Support describes the values that the family can take.
func (f *Family) Support() string { return f.entry.Support.String() }

// Holds reports whether x is in the family's range for some parameters and some
// number of trials.
func (f *Family) Holds(x float64) bool {
	return f.entry.Support.Contains(x) && (!f.Discrete() || x == math.Floor(x))
}

// String returns the family as a formula calls it, such as "normal(mean, sd)".
func (f *Family) String() string { return f.entry.String() }

// Uses implements [Model].
func (f *Family) Uses() []Use { return []Use{{Name: "x"}} }

// Bind implements [Model].
func (f *Family) Bind(data *Data) (*Bound, error) {
	return bindTo(data, func() (*Formula, error) { return bind.OfFamily(f.entry) })
}

func (f *Family) lower(t *tree, suffix string) *syntax.Node {
	if f.HasTrials() && t.trials == nil {
		t.trials = t.argument("trials")
	}
	params, call := f.entry.Lower(suffix, t.trials)
	arguments := call.Parts[len(call.Parts)-len(params):]
	for i, p := range params {
		if x := t.argument(p.Names[0].Text); x != nil {
			arguments[i] = x
		} else {
			t.Statements = append(t.Statements, p)
		}
	}
	t.usesTrials = t.usesTrials || f.HasTrials()
	return call
}

// Normal returns the family normal(mean, sd).
func Normal() *Family { return families["normal"] }

// StudentT returns the family student_t(location, scale, df).
func StudentT() *Family { return families["student_t"] }

// Cauchy returns the family cauchy(location, scale).
func Cauchy() *Family { return families["cauchy"] }

// Logistic returns the family logistic(location, scale).
func Logistic() *Family { return families["logistic"] }

// Laplace returns the family laplace(location, scale).
func Laplace() *Family { return families["laplace"] }

// SkewNormal returns the family skew_normal(location, scale, shape), whose
// density is 2φ(z)Φ(shape·z)/scale.
func SkewNormal() *Family { return families["skew_normal"] }

// Gumbel returns the family gumbel(location, scale), for maxima.
func Gumbel() *Family { return families["gumbel"] }

// GEV returns the generalised extreme-value family gev(location, scale, shape).
// A positive shape is a heavy tail.
func GEV() *Family { return families["gev"] }

// Exponential returns the family exponential(rate).
func Exponential() *Family { return families["exponential"] }

// Gamma returns the family gamma(shape, rate).
func Gamma() *Family { return families["gamma"] }

// Weibull returns the family weibull(shape, scale).
func Weibull() *Family { return families["weibull"] }

// Lognormal returns the family lognormal(meanlog, sdlog).
func Lognormal() *Family { return families["lognormal"] }

// Loglogistic returns the family loglogistic(shape, scale).
func Loglogistic() *Family { return families["loglogistic"] }

// GenGamma returns the generalised gamma family gengamma(mu, sigma, q), in Prentice's form.
// It is the lognormal at q = 0, a Weibull at q = 1, and a gamma at q = sigma.
func GenGamma() *Family { return families["gengamma"] }

// Burr returns Burr's family of type XII, burr(shape, power, scale), whose survival function
// is (1 + (x/scale)^shape)^-power.
func Burr() *Family { return families["burr"] }

// InverseGaussian returns the family inverse_gaussian(mean, shape).
func InverseGaussian() *Family { return families["inverse_gaussian"] }

// Gompertz returns the family gompertz(shape, rate), whose hazard at time t is
// rate·exp(shape·t).
func Gompertz() *Family { return families["gompertz"] }

// Pareto returns the family pareto(shape, minimum), which includes its minimum.
func Pareto() *Family { return families["pareto"] }

// GPD returns the generalised Pareto family gpd(scale, shape), for the excesses
// over a threshold. A positive shape is a heavy tail.
func GPD() *Family { return families["gpd"] }

// Tweedie returns the family tweedie(mean, dispersion, power), with a power between 1 and 2.
// It has a mass at 0, and the variance dispersion·mean^power.
func Tweedie() *Family { return families["tweedie"] }

// Beta returns the family beta(a, b).
func Beta() *Family { return families["beta"] }

// Uniform returns the family uniform(min, max), which includes both ends.
func Uniform() *Family { return families["uniform"] }

// VonMises returns the family von_mises(mean, concentration), for angles in
// radians. Its distribution function counts from -π.
func VonMises() *Family { return families["von_mises"] }

// Bernoulli returns the family bernoulli(p).
func Bernoulli() *Family { return families["bernoulli"] }

// Binomial returns the family binomial(trials, p). [Observed] gives it its trials.
func Binomial() *Family { return families["binomial"] }

// BetaBinomial returns the family beta_binomial(trials, a, b). [Observed] gives
// it its trials.
func BetaBinomial() *Family { return families["beta_binomial"] }

// Poisson returns the family poisson(mean).
func Poisson() *Family { return families["poisson"] }

// Geometric returns the family geometric(p), of the failures before a success.
func Geometric() *Family { return families["geometric"] }

// NegativeBinomial returns the family negative_binomial(mean, size), whose
// variance is mean + mean²/size.
func NegativeBinomial() *Family { return families["negative_binomial"] }
