package latent_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/mle/mle/model"
	"github.com/mle/mle/objective"
	"gonum.org/v1/gonum/diff/fd"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat/distmv"
	"gonum.org/v1/gonum/stat/distuv"
)

// A table has its columns by name.
type table map[string][]float64

func (d table) data() *model.Data {
	data := new(model.Data)
	for name, values := range d {
		data.Columns = append(data.Columns, model.Numbers(name, values))
	}
	return data
}

func (d table) len() int { return len(d["school"]) }

// split parts some rows by their value in a column.
func (d table) split(column string, rows []int) (groups [][]int) {
	place := map[float64]int{}
	for _, i := range rows {
		if _, ok := place[d[column][i]]; !ok {
			place[d[column][i]], groups = len(groups), append(groups, nil)
		}
		groups[place[d[column][i]]] = append(groups[place[d[column][i]]], i)
	}
	return groups
}

// sumBy adds up a term for each group.
func (d table) sumBy(column string, term func(rows []int) float64) float64 {
	all := make([]int, d.len())
	for i := range all {
		all[i] = i
	}
	return sumOver(d.split(column, all), term)
}

func sumOver[T any](items []T, term func(T) float64) (sum float64) {
	for _, item := range items {
		sum += term(item)
	}
	return sum
}

// schools has unequal schools, whose rows are not adjacent. Classes lie within them, and raters cross them.
func schools(count, rows int) table {
	rng, d := rand.New(rand.NewPCG(1, 2)), table{}
	for i := range rows {
		school := int(float64(count) * math.Pow(rng.Float64(), 1.5))
		class, rater, x := 2*school+rng.IntN(2), rng.IntN(4), rng.NormFloat64()
		eta := math.Sin(float64(5*school)) + 0.5*math.Sin(float64(7*class)) + 0.3*float64(rater) + 0.4*x
		for name, v := range map[string]float64{
			"row": float64(i), "school": float64(school), "class": float64(class), "rater": float64(rater), "x": x,
			"y": eta + 0.7*rng.NormFloat64(), "w": float64(1 + rng.IntN(3)),
			"count": distuv.Poisson{Lambda: math.Exp(eta), Src: rng}.Rand(),
			"hits":  distuv.Binomial{N: 4, P: logistic(2*eta - 1), Src: rng}.Rand(),
		} {
			d[name] = append(d[name], v)
		}
	}
	return d
}

func logistic(x float64) float64 { return 1 / (1 + math.Exp(-x)) }

func lgamma(x float64) float64 {
	v, _ := math.Lgamma(x)
	return v
}

func lbeta(a, b float64) float64 { return lgamma(a) + lgamma(b) - lgamma(a+b) }

func lchoose(n, k float64) float64 { return lgamma(n+1) - lgamma(k+1) - lgamma(n-k+1) }

func logPoisson(k, mean float64) float64 { return k*math.Log(mean) - mean - lgamma(k+1) }

func logNormal(x, mean, sd float64) float64 { return distuv.Normal{Mu: mean, Sigma: sd}.LogProb(x) }

func logLogit(k, n, eta float64) float64 {
	return lchoose(n, k) + k*eta - n*(max(eta, 0)+math.Log1p(math.Exp(-math.Abs(eta))))
}

// logIntegral is the trapezoid rule for exp(logf) within reach of 0.
func logIntegral(reach, step float64, logf func(u float64) float64) float64 {
	var logs []float64
	for u := -reach; u <= reach; u += step {
		logs = append(logs, logf(u))
	}
	return floats.LogSumExp(logs) + math.Log(step)
}

// overNormal integrates over a standard normal variable.
func overNormal(logf func(z float64) float64) float64 {
	return logIntegral(7, 0.125, func(z float64) float64 { return logNormal(z, 0, 1) + logf(z) })
}

// jointNormal is the density of y about mu, as one vector with the given covariance beside that of the noise.
func (d table) jointNormal(mu, sigma float64, covariance func(i, j int) float64) float64 {
	n := d.len()
	v := mat.NewSymDense(n, nil)
	for i := range n {
		for j := range i + 1 {
			v.SetSym(i, j, covariance(i, j)+sigma*sigma*d.same("row", i, j))
		}
	}
	law, _ := distmv.NewNormal(slices.Repeat([]float64{mu}, n), v, nil)
	return law.LogProb(d["y"])
}

func (d table) same(column string, i, j int) float64 {
	if d[column][i] == d[column][j] {
		return 1
	}
	return 0
}

// A marginal is a model with its log-likelihood, worked out in another way.
type marginal struct {
	name, source string
	theta        []float64
	want         func(p []float64) float64
}

func (d table) linearNormal() []marginal {
	const common = "param mu\nparam sigma > 0\nparam s, t >= 0\n"
	x := d["x"]
	twoFactors := func(second string) func([]float64) float64 {
		return func(p []float64) float64 {
			return d.jointNormal(p[0], p[1], func(i, j int) float64 { return p[2]*p[2]*d.same("school", i, j) + p[3]*p[3]*d.same(second, i, j) })
		}
	}
	theta := []float64{0.3, 0.8, 0.9, 0.5}
	return []marginal{
		{"nested", common + "random u by school ~ normal(mu, s)\nrandom v by class ~ normal(u, t)\ny ~ normal(v, sigma)", theta, twoFactors("class")},
		{"nested, the finer first", common + "random v by class ~ normal(0, t)\nrandom u by school ~ normal(mu, s)\ny ~ normal(u + v, sigma)", theta, twoFactors("class")},
		{"a scale of 0", common + "random u by school ~ normal(mu, s)\nrandom v by class ~ normal(u, t)\ny ~ normal(v, sigma)", []float64{0.3, 0.8, 0.9, 0}, twoFactors("class")},
		{"rows within groups", common + "random u by school ~ normal(mu, s)\nrandom v ~ normal(u, t)\ny ~ normal(v, sigma)", theta, twoFactors("row")},
		{"crossed", common + "random u by school ~ normal(mu, s)\nrandom v by rater ~ normal(0, t)\ny ~ normal(u + v, sigma)", theta, twoFactors("rater")},
		{"correlated", common + "param rho in (-1, 1)\nrandom [a, b] by school ~ multinormal([mu, 0], [s, t], rho)\ny ~ normal(a + b*x, sigma)",
			append(theta, -0.6), func(p []float64) float64 {
				return d.jointNormal(p[0], p[1], func(i, j int) float64 {
					return d.same("school", i, j) * (p[2]*p[2] + p[4]*p[2]*p[3]*(x[i]+x[j]) + p[3]*p[3]*x[i]*x[j])
				})
			}},
	}
}

func (d table) conjugate() []marginal {
	x, count, hits, w := d["x"], d["count"], d["hits"], d["w"]
	gammaPoisson := func(by string, weight func(i int) float64) func([]float64) float64 {
		return func(p []float64) float64 {
			return d.sumBy(by, func(rows []int) (sum float64) {
				shape, rate := p[0], p[1]
				for _, i := range rows {
					shape, rate = shape+weight(i)*count[i], rate+weight(i)*math.Exp(p[2]*x[i])
					sum += weight(i) * (count[i]*p[2]*x[i] - lgamma(count[i]+1))
				}
				return sum + p[0]*math.Log(p[1]) - lgamma(p[0]) + lgamma(shape) - shape*math.Log(rate)
			})
		}
	}
	one := func(int) float64 { return 1 }
	frailty := func(by string) string {
		return "param k, r > 0\nparam b\nrandom g " + by + " ~ gamma(k, r)\ncount ~ poisson(g*exp(b*x))\n"
	}
	return []marginal{
		{"gamma-Poisson", frailty("by school"), []float64{2, 1.2, 0.3}, gammaPoisson("school", one)},
		{"gamma-Poisson, skewed, for each row", frailty(""), []float64{0.4, 0.3, 0.3}, gammaPoisson("row", one)},
		{"weights are copies within a group", frailty("by school") + "weight by w", []float64{2, 1.2, 0.3}, gammaPoisson("school", func(i int) float64 { return w[i] })},
		{"weights are rows of their own", frailty("") + "weight by w", []float64{2, 1.2, 0.3}, func(p []float64) float64 {
			return d.sumBy("row", func(rows []int) float64 {
				i := rows[0]
				odds := math.Exp(p[2]*x[i]) / p[1]
				return w[i] * (lchoose(count[i]+p[0]-1, count[i]) + count[i]*math.Log(odds) - (count[i]+p[0])*math.Log1p(odds))
			})
		}},
		{"beta-binomial", "param a, b > 0\nrandom q by class ~ beta(a, b)\nhits ~ binomial(4, q)", []float64{1.5, 2}, func(p []float64) float64 {
			return d.sumBy("class", func(rows []int) float64 {
				won := sumOver(rows, func(i int) float64 { return hits[i] })
				return sumOver(rows, func(i int) float64 { return lchoose(4, hits[i]) }) + lbeta(p[0]+won, p[1]+4*float64(len(rows))-won) - lbeta(p[0], p[1])
			})
		}},
	}
}

func (d table) discrete() []marginal {
	x, y, count := d["x"], d["y"], d["count"]
	abundance := func(p []float64) float64 {
		return d.sumBy("class", func(rows []int) float64 {
			var logs []float64
			for n := slices.Max(pick(count, rows)); n < 2*p[0]+60; n++ {
				logs = append(logs, logPoisson(n, p[0])+sumOver(rows, func(i int) float64 { return logLogit(count[i], n, p[1]) }))
			}
			return floats.LogSumExp(logs)
		})
	}
	either := func(share, first, second float64) float64 {
		return floats.LogSumExp([]float64{math.Log(1-share) + first, math.Log(share) + second})
	}
	const nMixture = "param lambda > 0\nparam c\nrandom n by class ~ poisson(lambda)\ncount ~ binomial(n, logistic(c))"
	const switched = "param q in (0, 1)\nparam tau >= 0\nparam b\n"
	return []marginal{
		{"N-mixture", nMixture, []float64{5, -0.5}, abundance},
		{"N-mixture of hundreds", nMixture, []float64{200, -4.5}, abundance},
		{"latent classes", "param q in (0, 1)\nparam m[2]\nrandom c by school ~ categorical([1 - q, q])\ny ~ normal(m[c]*x, 1)", []float64{0.3, -0.2, 0.8}, func(p []float64) float64 {
			return d.sumBy("school", func(rows []int) float64 {
				given := func(m float64) float64 {
					return sumOver(rows, func(i int) float64 { return logNormal(y[i], m*x[i], 1) })
				}
				return either(p[0], given(p[1]), given(p[2]))
			})
		}},
		{"a class above an effect", switched + "random c by school ~ bernoulli(q)\nrandom u by class ~ normal(b*c, tau)\ncount ~ poisson(exp(u))", []float64{0.4, 0.6, 1}, func(p []float64) float64 {
			return d.sumBy("school", func(rows []int) float64 {
				given := func(mean float64) float64 {
					return sumOver(d.split("class", rows), func(rows []int) float64 {
						return overNormal(func(z float64) float64 {
							return sumOver(rows, func(i int) float64 { return logPoisson(count[i], math.Exp(mean+p[1]*z)) })
						})
					})
				}
				return either(p[0], given(0), given(p[2]))
			})
		}},
		{"an effect above a class", switched + "random u by school ~ normal(0, tau)\nrandom c ~ bernoulli(q)\ncount ~ poisson(exp(u + b*c))", []float64{0.4, 0.6, 1}, func(p []float64) float64 {
			return d.sumBy("school", func(rows []int) float64 {
				return overNormal(func(z float64) float64 {
					return sumOver(rows, func(i int) float64 {
						return either(p[0], logPoisson(count[i], math.Exp(p[1]*z)), logPoisson(count[i], math.Exp(p[1]*z+p[2])))
					})
				})
			})
		}},
	}
}

func pick(values []float64, rows []int) (picked []float64) {
	for _, i := range rows {
		picked = append(picked, values[i])
	}
	return picked
}

func (d table) bruteForce() []marginal {
	x, hits := d["x"], d["hits"]
	given := func(rows []int, intercept, slope float64) float64 {
		return sumOver(rows, func(i int) float64 { return logLogit(hits[i], 4, intercept+slope*x[i]) })
	}
	withPrior := func(logPrior func(u float64, p []float64) float64) func([]float64) float64 {
		return func(p []float64) float64 {
			return d.sumBy("class", func(rows []int) float64 {
				return logIntegral(9, 0.02, func(t float64) float64 { // u = sinh(t) reaches into a heavy tail
					return math.Log(math.Cosh(t)) + logPrior(math.Sinh(t), p) + given(rows, math.Sinh(t), p[0])
				})
			})
		}
	}
	const rest = "\nhits ~ binomial(4, logistic(u + b*x))"
	return []marginal{
		{"logistic, with wide effects", "param b, mu\nparam s > 0\nrandom u by class ~ normal(mu, s)" + rest, []float64{0.7, -1, 5},
			withPrior(func(u float64, p []float64) float64 { return logNormal(u, p[1], p[2]) })},
		{"t-distributed effects", "param b\nparam s, df > 0\nrandom u by class ~ student_t(0, s, df)" + rest, []float64{0.7, 0.8, 3},
			withPrior(func(u float64, p []float64) float64 { return distuv.StudentsT{Sigma: p[1], Nu: p[2]}.LogProb(u) })},
		{"nested logistic", "param s, t > 0\nrandom a by school ~ normal(0, s)\nrandom u by class ~ normal(a, t)\nb = 1" + rest, []float64{1, 0.7}, func(p []float64) float64 {
			return d.sumBy("school", func(rows []int) float64 {
				classes := d.split("class", rows)
				return logIntegral(6, 0.25, func(a float64) float64 {
					return logNormal(a, 0, p[0]) + sumOver(classes, func(rows []int) float64 {
						return logIntegral(8, 0.25, func(u float64) float64 { return logNormal(u, a, p[1]) + given(rows, u, 1) })
					})
				})
			})
		}},
	}
}

func parse(t *testing.T, source string) *model.Formula {
	t.Helper()
	f, err := model.Parse(source)
	if err != nil {
		t.Fatal(err)
	}
	return f
}

// evaluate returns the jet of the negative log-likelihood.
func evaluate(t *testing.T, m model.Model, d table, theta []float64, order objective.Order, threads int) (jet objective.Jet) {
	t.Helper()
	b, err := m.Bind(d.data())
	if err != nil {
		t.Fatal(err)
	}
	o, err := objective.New(t.Context(), b, threads)
	if err != nil {
		t.Fatal(err)
	}
	if err := o.Eval(&jet, theta, nil, order); err != nil {
		t.Fatal(err)
	}
	return jet
}

// check holds the value to the promised 1e-4, and the derivatives to what keeps estimates
// within a thousandth of a standard error, and those errors within a few thousandths.
func (m marginal) check(t *testing.T, f *model.Formula, d table) {
	want := m.want(m.theta)
	if got := -evaluate(t, f.Opaque(), d, m.theta, objective.Value, 1).F; !(math.Abs(got-want) <= 1e-4) {
		t.Errorf("without derivatives, the log-likelihood is %v, want %v", got, want)
	}
	jet := evaluate(t, f, d, m.theta, objective.Hessian, 1)
	if !(math.Abs(-jet.F-want) <= 1e-4) {
		t.Fatalf("the log-likelihood is %v, want %v", -jet.F, want)
	}
	var hessian mat.SymDense
	gradient := fd.Gradient(nil, m.want, m.theta, &fd.Settings{Formula: fd.Central})
	fd.Hessian(&hessian, m.want, m.theta, &fd.Settings{Formula: fd.Central, Step: 1e-3})
	size := func(i int) float64 { return math.Sqrt(math.Abs(hessian.At(i, i))) }
	for i, want := range gradient {
		if got := -jet.Grad[i]; !(math.Abs(got-want) <= 1e-3*size(i)) {
			t.Errorf("slope %d is %v, want %v", i, got, want)
		}
		for j := range i + 1 {
			if got, want := -jet.Hess.At(i, j), hessian.At(i, j); !(math.Abs(got-want) <= 5e-3*size(i)*size(j)) {
				t.Errorf("curvature %d,%d is %v, want %v", i, j, got, want)
			}
		}
	}
}

func TestMarginals(t *testing.T) {
	d := schools(8, 50)
	for _, m := range slices.Concat(d.linearNormal(), d.conjugate(), d.discrete(), d.bruteForce()) {
		t.Run(m.name, func(t *testing.T) { m.check(t, parse(t, m.source), d) })
	}
}

func TestGroupsOfThousands(t *testing.T) {
	d := schools(3, 5000)
	m := d.conjugate()[0]
	m.check(t, parse(t, m.source), d)
}

// denseLaplace approximates the marginal of Poisson counts whose log mean is p[0] plus a
// normal effect for each factor, with the scales that follow.
func (d table) denseLaplace(p []float64, factors ...string) float64 {
	const levels = 16 // more than any factor has
	n, count := levels*len(factors), d["count"]
	design := mat.NewDense(d.len(), n, nil)
	for k, name := range factors {
		for i, level := range d[name] {
			design.Set(i, k*levels+int(level), p[1+k])
		}
	}
	z, value := mat.NewVecDense(n, nil), 0.0
	for range 20 {
		curvature, slope := mat.NewSymDense(n, nil), mat.NewVecDense(n, nil)
		for j := range n {
			curvature.SetSym(j, j, 1)
		}
		slope.ScaleVec(-1, z)
		value = -mat.Dot(z, z) / 2
		for i, k := range count {
			mean := math.Exp(p[0] + mat.Dot(design.RowView(i), z))
			value += logPoisson(k, mean)
			slope.AddScaledVec(slope, k-mean, design.RowView(i))
			curvature.SymRankOne(curvature, mean, design.RowView(i))
		}
		var root mat.Cholesky
		if !root.Factorize(curvature) || root.SolveVecTo(slope, slope) != nil {
			return math.NaN()
		}
		value -= root.LogDet() / 2
		z.AddVec(z, slope)
	}
	return value
}

func TestLaplaceAgainstDenseAlgebra(t *testing.T) {
	d := schools(8, 50)
	for _, second := range []string{"class", "rater"} {
		t.Run(second, func(t *testing.T) {
			f := parse(t, "param mu\nparam s, t >= 0\nrandom u by school ~ normal(mu, s)\nrandom v by "+second+" ~ normal(0, t)\ncount ~ poisson(exp(u + v))")
			if second == "class" { // nested factors take it only if asked
				var err error
				if f, err = f.WithLaplace(); err != nil {
					t.Fatal(err)
				}
			}
			marginal{theta: []float64{0.4, 0.9, 0.5}, want: func(p []float64) float64 { return d.denseLaplace(p, "school", second) }}.check(t, f, d)
		})
	}
}

func TestThreadsChangeNoBit(t *testing.T) {
	d := schools(1500, 12_000)
	for _, m := range []marginal{d.linearNormal()[4], d.linearNormal()[5], d.conjugate()[0], d.discrete()[0]} {
		f := parse(t, m.source)
		one, many := evaluate(t, f, d, m.theta, objective.Hessian, 1), evaluate(t, f, d, m.theta, objective.Hessian, 5)
		if math.IsInf(one.F, 0) || one.F != many.F || !slices.Equal(one.Grad, many.Grad) || !mat.Equal(one.Hess, many.Hess) {
			t.Errorf("%s: one thread gives %v and %v, and five give %v and %v", m.name, one.F, one.Grad, many.F, many.Grad)
		}
	}
}
