package trials

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"
)

// structuredKinds are the models with vectors of parameters.
var structuredKinds = []kind{
	{"bradley-terry", (*draw).bradleyTerry},
	{"ordered-logit", func(d *draw) { d.ordinal("ordered_logit", d.logistic) }},
	{"ordered-probit", func(d *draw) { d.ordinal("ordered_probit", d.rng.NormFloat64) }},
	{"multinomial-logit", (*draw).multinomialLogit},
}

// vector declares name[size], followed by the rest of its line, with its true entries.
func (d *draw) vector(name, size, rest string, truth []float64) {
	d.params = append(d.params, fmt.Sprintf("param %s[%s] %s", name, size, rest))
	for i, v := range truth {
		d.truth[fmt.Sprintf("%s[%d]", name, i+1)] = v
	}
}

// bradleyTerry draws games between teams. With few games, one may be unbeaten or never at home.
func (d *draw) bradleyTerry() {
	teams, spread, advantage := 3+d.rng.IntN(min(d.n/6, 20)), d.uniform(0.2, 1.5), d.uniform(-0.2, 0.6)
	skill := make([]float64, teams)
	for i := range skill {
		skill[i] = spread * d.rng.NormFloat64()
	}
	floats.AddConst(-stat.Mean(skill, nil), skill)
	d.param("advantage", advantage)
	d.vector("skill", "home, away", "", skill)
	away := d.column("away", func(i int) float64 { return float64(1 + i%teams) })
	home := d.column("home", func(i int) float64 { return float64(1 + (int(away[i])+d.rng.IntN(teams-1))%teams) })
	d.column("won", func(i int) float64 {
		return indicator(d.logistic() < advantage+skill[int(home[i])-1]-skill[int(away[i])-1])
	})
	d.body = "constraint sum(skill) == 0\nwon ~ bernoulli(logistic(advantage + skill[home] - skill[away]))"
}

// ordinal draws three to seven grades, some of which may be empty. The cut points take the
// place of the predictor's intercept, and so lie as far from 0 as its columns do.
func (d *draw) ordinal(family string, noise func() float64) {
	eta := d.predictor(0, 1)
	cuts := make([]float64, 2+d.rng.IntN(5))
	for i := range cuts {
		cuts[i] = 4*(float64(i)+d.uniform(0.05, 0.95))/float64(len(cuts)) - 2
	}
	d.column("grade", func(i int) float64 {
		passed, _ := slices.BinarySearch(cuts, eta[i]+noise())
		return float64(1 + passed)
	})
	floats.AddConst(-d.truth["b0"], cuts)
	d.dropIntercept()
	d.vector("cut", fmt.Sprint(len(cuts)), "in increasing", cuts)
	d.body += "grade ~ " + family + "(eta, cut)"
}

// dropIntercept takes b0 out of the predictor.
func (d *draw) dropIntercept() {
	delete(d.truth, "b0")
	d.params = slices.DeleteFunc(d.params, func(line string) bool { return line == "param b0" })
	d.body = strings.Replace(d.body, "b0 + ", "", 1)
}

// multinomialLogit draws one of three to five choices, whose log odds are lines in a column.
func (d *draw) multinomialLogit() {
	origin, unit := d.frame()
	origin /= 10 // as in predictor
	levels, slopes := make([]float64, 2+d.rng.IntN(3)), []float64{}
	var intercepts, rates []float64
	weights := "1"
	for i := range levels {
		levels[i], slopes = d.uniform(-1, 1), append(slopes, d.uniform(-1.5, 1.5))
		intercepts, rates = append(intercepts, levels[i]-slopes[i]*origin/unit), append(rates, slopes[i]/unit)
		weights += fmt.Sprintf(", exp(a[%d] + b[%[1]d]*x)", i+1)
	}
	d.vector("a", fmt.Sprint(len(levels)), "", intercepts)
	d.vector("b", fmt.Sprint(len(levels)), "", rates)
	x := d.column("x", func(int) float64 { return d.rng.NormFloat64() })
	d.column("choice", func(i int) float64 {
		utilities := []float64{-math.Log(d.rng.ExpFloat64())} // the greatest of Gumbel utilities is a logit's choice
		for k, level := range levels {
			utilities = append(utilities, level+slopes[k]*x[i]-math.Log(d.rng.ExpFloat64()))
		}
		return float64(1 + floats.MaxIdx(utilities))
	})
	floats.Scale(unit, x)
	floats.AddConst(origin, x)
	d.body = "choice ~ categorical([" + weights + "])"
}
