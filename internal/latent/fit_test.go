package latent_test

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/mle/mle"
	"github.com/mle/mle/inference"
	"github.com/mle/mle/model"
	"gonum.org/v1/gonum/stat"
)

const oneWay = "param mu\nparam sigma > 0\nparam tau >= 0\nrandom u by school ~ normal(mu, tau)\ny ~ normal(u, sigma)"

// The groups' means differ by less than chance would have them, so the top is that of a plain sample.
func TestAScaleOfZeroIsAMaximumOnItsBound(t *testing.T) {
	const groups, size = 6, 4
	d := table{}
	for i := range groups * size {
		d["row"], d["school"] = append(d["row"], float64(i)), append(d["school"], float64(i/size))
		d["y"] = append(d["y"], float64(i%size)+0.3*math.Sin(float64(i)))
	}
	mean, sd := stat.PopMeanStdDev(d["y"], nil)
	height := func(sigma, tau float64) float64 {
		return d.jointNormal(mean, sigma, func(i, j int) float64 { return tau * tau * d.same("school", i, j) })
	}
	f := parse(t, oneWay)
	for _, m := range []model.Model{f, f.Opaque()} {
		fit, err := mle.Fit(t.Context(), m, d.data(), nil)
		if err != nil {
			t.Fatal(err)
		}
		if fit.Estimates[2] != 0 || math.Abs(fit.Estimates[1]/sd-1) > 1e-5 || math.Abs(fit.LogLik-height(sd, 0)) > 1e-8 {
			t.Errorf("got %v at %v, want [%v %v 0] at %v", fit.Estimates, fit.LogLik, mean, sd, height(sd, 0))
		}
		if fit, err = fit.Intervals(t.Context(), d.data(), &mle.IntervalSettings{Method: inference.Profile}); err != nil {
			t.Fatal(err)
		}
		profile := math.Inf(-1)
		for sigma := 0.8 * sd; sigma < 1.2*sd; sigma += sd / 1000 {
			profile = max(profile, height(sigma, fit.Upper[2]))
		}
		if drop := 2 * (fit.LogLik - profile); fit.Lower[2] != 0 || math.Abs(drop-3.841459) > 0.005 {
			t.Errorf("tau's interval is [%v, %v], where the deviance is %v; want from 0 to 3.84", fit.Lower[2], fit.Upper[2], drop)
		}
	}
}

func TestVerdictsWithNoTop(t *testing.T) {
	d := schools(12, 60)
	for _, school := range d["school"] {
		d["odd"] = append(d["odd"], math.Mod(school, 2))
	}
	for i, x := range d["x"] {
		d["above"], d["coin"] = append(d["above"], max(0, math.Copysign(1, x))), append(d["coin"], min(1, d["count"][i]))
	}
	for _, tc := range []struct {
		name, source string
		want         mle.Status
	}{
		{"two variances of one row", strings.Replace(oneWay, "by school", "by row", 1), mle.NotIdentified},
		{"two effects of one group", "param s, t >= 0\nrandom u by school ~ normal(0, s)\nrandom v by school ~ normal(0, t)\ny ~ normal(u + v, 1)", mle.NotIdentified},
		{"occupancy from one visit", "param psi, p in (0, 1)\nrandom z ~ bernoulli(psi)\ncoin ~ bernoulli(z*p)", mle.NotIdentified},
		{"separation", "param b\nparam tau >= 0\nrandom u by school ~ normal(0, tau)\nabove ~ bernoulli(logistic(b*x + u))", mle.NoMaximum},
		{"no spread within groups", strings.Replace(oneWay, "y ~", "odd ~", 1), mle.NoMaximum},
		{"groups all or none", "param mu\nparam tau >= 0\nrandom u by school ~ normal(mu, tau)\nodd ~ bernoulli(logistic(u))", mle.NoMaximum},
	} {
		t.Run(tc.name, func(t *testing.T) {
			if fit, err := mle.Fit(t.Context(), parse(t, tc.source), d.data(), nil); fit == nil || fit.Status != tc.want {
				t.Errorf("got %v and the error %v, want %v", fit, err, tc.want)
			}
		})
	}
}

func TestBadInput(t *testing.T) {
	d := schools(8, 50)
	d["one"], d["gap"] = make([]float64, d.len()), slices.Clone(d["school"])
	d["gap"][6] = math.NaN()
	var many, sum string
	for i := range 13 {
		many, sum = many+fmt.Sprintf("random u%d by school ~ normal(0, s)\n", i), sum+fmt.Sprintf("u%d + ", i)
	}
	const u, onU, onBoth = "random u by school ~ normal(0, s)\n", "\ny ~ normal(u, 1)", "\ny ~ normal(u + v, 1)"
	for _, tc := range [][2]string{
		{"random u by school ~ normal(x, s)" + onU, "x differs from an earlier row with the same school"},
		{"random v by class ~ normal(0, s)\nrandom u by school ~ normal(v, s)" + onU, "class differs from an earlier row with the same school"},
		{"random v ~ normal(0, s)\nrandom u by school ~ normal(v, s)" + onU, "v has a value for each row"},
		{"random u by gap ~ normal(0, s)" + onU, "row 7"},
		{"random u by shcool ~ normal(0, s)" + onU, "shcool"},
		{"random u by one ~ normal(0, s)" + onU, "every row has the same one"},
		{"random u by school ~ normal(v, s)\nrandom v by school ~ normal(u, s)" + onU, "v is used before"},
		{"random u by school ~ normal(u, s)" + onU, "line 2, column 29: u is not declared"},
		{"random u by s ~ normal(0, s)" + onU, "want the name of a column"},
		{u + "y ~ normal(0, s)", "nothing uses u"},
		{u + "u ~ normal(y, 1)", "line 3"},
		{u + "report r = u" + onU, "line 3"},
		{u + "constraint u <= s" + onU, "line 3"},
		{u + "penalize by s*u^2" + onU, "line 3"},
		{u + "weight by exp(u)" + onU, "line 3"},
		{u + "y ~ normal(u, 1) where u > 0", "line 3"},
		{u + "y ~ normal(u, 1) censored right if u > 0", "line 3"},
		{u + "y ~ normal(linear(b, u), 1)", "line 3"},
		{u + "0 ~ normal(u, 1) once" + onU, "line 3"},
		{u + "y ~ normal(previous(u, 0), 1)", "cannot take the random variable u"},
		{u + "y ~ normal(mean(u by class), 1)", "cannot take the random variable u"},
		{u + "sampling weight by w" + onU, "sampling weights"},
		{u + "cluster by rater" + onU, "a cluster must hold whole groups"},
		{u + "random v by rater ~ bernoulli(0.5)" + onBoth, "factors are crossed"},
		{"random u by school ~ normal(0, -1)\ny ~ normal(u, s)", "line 2"},
		{"random u by school ~ von_mises(0, s)" + onU, "cannot follow von_mises"},
		{"random [u, v] by school ~ normal(0, s)" + onBoth, "want multinormal"},
		{"random [u, v] by school ~ multinormal([0, 0, 0], [s, s], 0)" + onBoth, "line 2"},
		{many + "y ~ normal(" + sum + "0, 1)", "limit of 12 random variables"},
		{strings.ReplaceAll(many[:strings.Index(many, "random u5")], "normal(0, s)", "poisson(s)") + "y ~ normal(u0 + u1 + u2 + u3 + u4, 1)", "past the limit"},
	} {
		f, err := model.Parse("param s > 0\n" + tc[0])
		if err == nil {
			_, err = f.Bind(d.data())
		}
		if err == nil || !strings.Contains(err.Error(), tc[1]) {
			t.Errorf("%s\ngives the error %v, want %q", tc[0], err, tc[1])
		}
	}
}
