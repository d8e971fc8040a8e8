package span_test

import (
	"math"
	"slices"
	"strings"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

// A twin is a model as a formula, and as plain loops that give each row's weighted term.
type twin struct {
	name, source string
	theta        []float64
	terms        func(d *table, p []float64) []float64
	// independent gives the key of the rows whose scores a sandwich adds up. It is nil if they are not tested.
	independent func(d *table) []float64
}

// directions spans those in which theta may move. Each row of a matrix of transitions keeps its sum.
func (m twin) directions() *mat.Dense {
	states := 0
	if strings.Contains(m.source, threeRates) {
		states = 3
	}
	basis := mat.NewDense(len(m.theta), len(m.theta), nil)
	basis.Apply(func(i, j int, _ float64) float64 {
		if max(i, j) < states*states && i/states == j/states {
			return truth(i == j) - 1/float64(states)
		}
		return truth(i == j)
	}, basis)
	return basis
}

const (
	oneSeries     = "order by time\n"
	severalSeries = "series by id\norder by date\n"
	logit         = "param a, b\nv = a*x + b*z\nloglik = chosen*(v - logsumexp(v by trip))\n"
)

func byRow(d *table) []float64  { return d.time }
func byTrip(d *table) []float64 { return d.trip }
func byTown(d *table) []float64 { return d.town }
func byID(d *table) []float64   { return d.id }

func byRegionAndSite(d *table) []float64 {
	return d.each(func(i int) float64 { return 3*d.region[i] + d.site[i] })
}

// choices returns a conditional logit's terms, for rows that count and weigh so much.
func choices(d *table, utility, count, weight func(row int) float64) []float64 {
	total := d.sumBy(d.trip, func(i int) float64 { return count(i) * math.Exp(utility(i)) })
	return d.each(func(i int) float64 { return weight(i) * d.chosen[i] * (utility(i) - math.Log(total[i])) })
}

func (d *table) utility(p []float64) func(int) float64 {
	return func(i int) float64 { return p[0]*d.x[i] + p[1]*d.z[i] }
}

func plainChoices(d *table, p []float64) []float64 { return choices(d, d.utility(p), one, one) }

var sums = []twin{
	{"conditional logit", logit, []float64{0.4, -0.7}, plainChoices, byTrip},
	{"clusters of groups", logit + "cluster by town", []float64{0.4, -0.7}, plainChoices, byTown},
	{"frequencies", logit + "weight by copies", []float64{0.4, -0.7}, func(d *table, p []float64) []float64 {
		copies := func(i int) float64 { return d.copies[i] }
		return choices(d, d.utility(p), copies, copies)
	}, byTrip},
	{"sampling weights", logit + "sampling weight by share", []float64{0.4, -0.7}, func(d *table, p []float64) []float64 {
		return choices(d, d.utility(p), one, func(i int) float64 { return d.share[i] })
	}, byTrip},
	{"factors", "param a[site]\nv = linear(b, z, factor(site)) + a[site]*x\nloglik = chosen*(v - logsumexp(v by trip))",
		[]float64{0.1, 0.5, -0.3, 2, 0.6, -0.4, 0.8}, func(d *table, p []float64) []float64 {
			return choices(d, func(i int) float64 {
				site := int(d.site[i])
				return p[3] + p[4]*d.z[i] + []float64{0, p[5], p[6]}[site] + p[site]*d.x[i]
			}, one, one)
		}, byTrip},
	{"a mean of data alone", "param a, b\nv = a*x + b*z*mean(x by region)\nloglik = chosen*(v - logsumexp(v by trip))",
		[]float64{0.4, -0.7}, func(d *table, p []float64) []float64 {
			total, size := d.sumBy(d.region, func(i int) float64 { return d.x[i] }), d.sumBy(d.region, one)
			return choices(d, func(i int) float64 { return p[0]*d.x[i] + p[1]*d.z[i]*total[i]/size[i] }, one, one)
		}, byTrip},
	{"nested sums", `param a, b, s
		v = (a*x + b*z)/s
		inner = logsumexp(v by trip)
		loglik = chosen*(v + (s - 1)*inner - log(sum(exp(s*inner)/sum(1 by trip) by town)))`,
		[]float64{0.4, -0.7, 0.6}, func(d *table, p []float64) []float64 {
			v := d.each(func(i int) float64 { return d.utility(p)(i) / p[2] })
			inner, size := d.sumBy(d.trip, func(i int) float64 { return math.Exp(v[i]) }), d.sumBy(d.trip, one)
			outer := d.sumBy(d.town, func(i int) float64 { return math.Pow(inner[i], p[2]) / size[i] })
			return d.each(func(i int) float64 { return d.chosen[i] * (v[i] + (p[2]-1)*math.Log(inner[i]) - math.Log(outer[i])) })
		}, byTown},
	{"crossed groups", "param a, b, s\ny ~ normal(mean(tanh(a*x) by trip)*sum(sin(b*z + a) by brand), s)",
		[]float64{0.4, -0.7, 1.3}, func(d *table, p []float64) []float64 {
			first, size := d.sumBy(d.trip, func(i int) float64 { return math.Tanh(p[0] * d.x[i]) }), d.sumBy(d.trip, one)
			second := d.sumBy(d.brand, func(i int) float64 { return math.Sin(p[1]*d.z[i] + p[0]) })
			return d.each(func(i int) float64 { return logNormal(d.y[i], first[i]/size[i]*second[i], p[2]) })
		}, byTown},
	{"groups of two columns", "param a, s\ny ~ normal(mean(exp(a*x) by region, site) + a*mean(z by region), s)",
		[]float64{0.4, 1.3}, func(d *table, p []float64) []float64 {
			pair := byRegionAndSite(d)
			total, size := d.sumBy(pair, func(i int) float64 { return math.Exp(p[0] * d.x[i]) }), d.sumBy(pair, one)
			z, rows := d.sumBy(d.region, func(i int) float64 { return d.z[i] }), d.sumBy(d.region, one)
			return d.each(func(i int) float64 { return logNormal(d.y[i], total[i]/size[i]+p[0]*z[i]/rows[i], p[1]) })
		}, byRegionAndSite},
	{"a weighted mean of all rows", "param a, s\nweight by copies\ny ~ normal(exp(a*x)/mean(exp(a*x)), s)",
		[]float64{0.4, 1.3}, func(d *table, p []float64) []float64 {
			total := d.sumBy(nil, func(i int) float64 { return d.copies[i] * math.Exp(p[0]*d.x[i]) })
			return d.each(func(i int) float64 {
				return d.copies[i] * logNormal(d.y[i], math.Exp(p[0]*d.x[i])*floats.Sum(d.copies)/total[0], p[1])
			})
		}, nil},
}

const garch = `param mu, omega, alpha, beta
	e = y - mu
	h = previous(omega + alpha*e^2 + beta*h, omega/(1 - alpha - beta))
	y ~ normal(mu, sqrt(h))
`

var garchTheta = []float64{0.1, 0.2, 0.15, 0.7}

// garchTerms starts each series at the variance that first gives, or else at the stationary one.
func garchTerms(several bool, first func(d *table, p []float64, rows []int) float64) func(*table, []float64) []float64 {
	return func(d *table, p []float64) []float64 {
		return d.along(several, func(rows []int) func(int) float64 {
			h := p[1] / (1 - p[2] - p[3])
			if first != nil {
				h = first(d, p, rows)
			}
			return func(i int) float64 {
				term := logNormal(d.y[i], p[0], math.Sqrt(h))
				h = p[1] + p[2]*(d.y[i]-p[0])*(d.y[i]-p[0]) + p[3]*h
				return term
			}
		})
	}
}

func meanSquare(d *table, p []float64, rows []int) (mean float64) {
	for _, i := range rows {
		mean += (d.y[i] - p[0]) * (d.y[i] - p[0]) / float64(len(rows))
	}
	return mean
}

func laggedChoices(d *table, p []float64) []float64 {
	v := d.along(false, func([]int) func(int) float64 {
		before := 0.0
		return func(i int) (v float64) {
			v, before = p[0]*d.x[i]+p[1]*before, d.z[i]
			return v
		}
	})
	return choices(d, func(i int) float64 { return v[i] }, one, one)
}

var recursions = []twin{
	{"GARCH", oneSeries + garch, garchTheta, garchTerms(false, nil), byRow},
	{"GARCH in several series", severalSeries + garch, garchTheta, garchTerms(true, nil), byRow},
	{"series as clusters", severalSeries + garch + "cluster by id", garchTheta, garchTerms(true, nil), byID},
	{"series with sampling weights", severalSeries + garch + "sampling weight by share", garchTheta, func(d *table, p []float64) []float64 {
		return floats.MulTo(make([]float64, len(d.x)), d.share, garchTerms(true, nil)(d, p))
	}, byRow},
	{"a start from all rows", oneSeries + "param mu, omega, alpha, beta\ne = y - mu\nh = previous(omega + alpha*e^2 + beta*h, mean(e^2))\ny ~ normal(mu, sqrt(h))",
		garchTheta, garchTerms(false, meanSquare), byRow},
	{"a start from each series", severalSeries + "param mu, omega, alpha, beta\ne = y - mu\nh = previous(omega + alpha*e^2 + beta*h, mean(e^2 by id))\ny ~ normal(mu, sqrt(h))",
		garchTheta, garchTerms(true, meanSquare), byID},
	{"a start from each of a few long series", "series by late\norder by time\nparam a, s\nstart = mean(a*y by late)\ny ~ normal(previous(a*y, start), s)",
		[]float64{0.3, 1.2}, func(d *table, p []float64) []float64 {
			total, size := d.sumBy(d.late, func(i int) float64 { return d.y[i] }), d.sumBy(d.late, one)
			return d.along(false, func([]int) func(int) float64 {
				before := -1
				return func(i int) float64 {
					guess := total[i] / size[i]
					if before >= 0 && d.late[before] == d.late[i] {
						guess = d.y[before]
					}
					before = i
					return logNormal(d.y[i], p[0]*guess, p[1])
				}
			})
		}, byRow},
	{"ARMA(2, 1) with a predictor", severalSeries + `param a, b, m, s
		r = y - linear(c, x, factor(site))
		guess = a*previous(r, 0) + b*previous(previous(r, 0), 0) + m*previous(e, 0)
		e = r - guess
		loglik = -log(s) - log(2*pi)/2 - (e/s)^2/2`,
		[]float64{0.5, -0.2, 0.4, 1.2, 0.1, 0.3, -0.5, 0.2}, func(d *table, p []float64) []float64 {
			return d.along(true, func([]int) func(int) float64 {
				var r1, r2, e float64
				return func(i int) float64 {
					r := d.y[i] - p[4] - p[5]*d.x[i] - []float64{0, p[6], p[7]}[int(d.site[i])]
					r1, r2, e = r, r1, r-p[0]*r1-p[1]*r2-p[2]*e
					return logNormal(e, 0, p[3])
				}
			})
		}, byRow},
	{"EGARCH", severalSeries + `param mu, omega, alpha, gamma, beta
		l = previous(omega + alpha*abs(u) + gamma*u + beta*l, omega/(1 - beta))
		u = (y - mu)*exp(-l/2)
		y ~ normal(mu, exp(l/2))`,
		[]float64{5, 0.3, 0.2, -0.1, 0.7}, func(d *table, p []float64) []float64 { // mu is clear of the kinks
			return d.along(true, func([]int) func(int) float64 {
				l := p[1] / (1 - p[4])
				return func(i int) float64 {
					term, u := logNormal(d.y[i], p[0], math.Exp(l/2)), (d.y[i]-p[0])*math.Exp(-l/2)
					l = p[1] + p[2]*math.Abs(u) + p[3]*u + p[4]*l
					return term
				}
			})
		}, byRow},
	{"a joint affine recursion", severalSeries + `param a, b, s
		level = previous(level + trend + a*(y - level), y/2)
		trend = previous(0.8*trend + b*(y - level), a*b)
		y ~ normal(level, s)`,
		[]float64{0.4, 0.1, 1.2}, func(d *table, p []float64) []float64 {
			return d.along(true, func(rows []int) func(int) float64 {
				level, trend := d.y[rows[0]]/2, p[0]*p[1]
				return func(i int) float64 {
					e := d.y[i] - level
					level, trend = level+trend+p[0]*e, 0.8*trend+p[1]*e
					return logNormal(e, 0, p[2])
				}
			})
		}, byRow},
	{"a Kalman filter with gaps", oneSeries + `param q, r, phi
		m = previous(phi*if(known(gappy), m + v/(v + r)*(gappy - m), m), 0)
		v = previous(phi^2*if(known(gappy), v*r/(v + r), v) + q, q/(1 - phi^2))
		gappy ~ normal(m, sqrt(v + r)) where known(gappy)`,
		[]float64{0.4, 0.9, 0.7}, func(d *table, p []float64) []float64 {
			return d.along(false, func([]int) func(int) float64 {
				m, v := 0.0, p[0]/(1-p[2]*p[2])
				return func(i int) (term float64) {
					if y := d.gappy[i]; !math.IsNaN(y) {
						term, m, v = logNormal(y, m, math.Sqrt(v+p[1])), m+v/(v+p[1])*(y-m), v*p[1]/(v+p[1])
					}
					m, v = p[2]*m, p[2]*p[2]*v+p[0]
					return term
				}
			})
		}, byRow},
	{"a joint nonlinear recursion", severalSeries + `param omega, alpha, beta, price, b
		h = previous(omega + alpha*tanh(e)^2 + beta*h, 1)
		e = y - price*sqrt(h) - b*x - previous(e, 0)/4
		loglik = -log(2*pi*h)/2 - e^2/h/2`,
		[]float64{0.3, 0.2, 0.6, 0.3, -0.2}, func(d *table, p []float64) []float64 {
			return d.along(true, func([]int) func(int) float64 {
				h, e := 1.0, 0.0
				return func(i int) float64 {
					e = d.y[i] - p[3]*math.Sqrt(h) - p[4]*d.x[i] - e/4
					term := logNormal(e, 0, math.Sqrt(h))
					h = p[0] + p[1]*math.Tanh(e)*math.Tanh(e) + p[2]*h
					return term
				}
			})
		}, byRow},
	{"choices that depend on the last", oneSeries + "param a, b\nv = a*x + b*previous(z, 0)\nloglik = chosen*(v - logsumexp(v by trip))",
		[]float64{0.4, 0.6}, laggedChoices, byTrip},
	{"groups as the steps of a series", oneSeries + "param a, b\nv = a*x + previous(b*z, 0)\nloglik = chosen*(v - logsumexp(v by trip))",
		[]float64{0.4, 0.6}, laggedChoices, byTrip},
	{"a sum of a recursion", severalSeries + "param a, b\nv = a*x + previous(b*v, z)\nloglik = chosen*(v - logsumexp(v by trip))",
		[]float64{0.4, 0.6}, func(d *table, p []float64) []float64 {
			v := d.along(true, func(rows []int) func(int) float64 {
				before := d.z[rows[0]]
				return func(i int) float64 {
					v := p[0]*d.x[i] + before
					before = p[1] * v
					return v
				}
			})
			return choices(d, func(i int) float64 { return v[i] }, one, one)
		}, nil},
}

// A chain is a hidden Markov model on a table.
type chain struct {
	// step returns the matrix of the step into a row. First, if nil, is the stationary distribution.
	step  func(row int) [][]float64
	first []float64
	// emit returns the log-density of a row in a state. The row before is -1 on a series' first.
	emit func(row, before, state int) float64
}

// start returns the probabilities on a series' first row.
func (c chain) start(row int) []float64 {
	if c.first != nil {
		return c.first
	}
	// Zucchini and MacDonald's (2009) equation for the stationary distribution: δ(I - T + 11ᵀ) = 1ᵀ.
	step := c.step(row)
	k := len(step)
	a, delta := mat.NewDense(k, k, nil), mat.NewVecDense(k, nil)
	a.Apply(func(i, j int, _ float64) float64 { return truth(i == j) - step[j][i] + 1 }, a)
	if err := delta.SolveVec(a, mat.NewVecDense(k, slices.Repeat([]float64{1}, k))); err != nil {
		panic(err)
	}
	return delta.RawVector().Data
}

// terms runs the forward algorithm in logarithms.
func (c chain) terms(d *table, several bool) []float64 {
	return d.along(several, func(rows []int) func(int) float64 {
		var filtered []float64
		before := -1
		return func(i int) float64 {
			step := c.step(i)
			joint := make([]float64, len(step))
			for j := range joint {
				if before < 0 {
					joint[j] = math.Log(c.start(i)[j])
				} else {
					paths := slices.Clone(filtered)
					for from := range paths {
						paths[from] += math.Log(step[from][j])
					}
					joint[j] = floats.LogSumExp(paths)
				}
				joint[j] += c.emit(i, before, j)
			}
			term := floats.LogSumExp(joint)
			floats.AddConst(-term, joint)
			filtered, before = joint, i
			return term
		}
	})
}

// shares returns a square matrix whose rows are in proportion to the weights.
func shares(weights ...float64) (rows [][]float64) {
	for row := range slices.Chunk(slices.Clone(weights), int(math.Sqrt(float64(len(weights))))) {
		floats.Scale(1/floats.Sum(row), row)
		rows = append(rows, row)
	}
	return rows
}

// switching has steps that depend on a covariate, and an autoregression in each state.
const switching = `param a, b, c
	param m[2], phi[2]
	stay = logistic(a + b*x)
	random s ~ markov([[stay, 1 - stay], [1 - c, c]])
	y ~ normal(m[s] + phi[s]*previous(y - m[1], 0), 1)
`

var switchingTheta = []float64{0.8, -0.6, 0.7, -0.5, 0.9, 0.3, -0.4}

func switchingChain(d *table, p []float64) chain {
	return chain{
		step: func(i int) [][]float64 {
			stay := logistic(p[0] + p[1]*d.x[i])
			return shares(stay, 1-stay, 1-p[2], p[2])
		},
		emit: func(i, before, s int) float64 {
			if before < 0 {
				return logNormal(d.y[i], p[3+s], 1)
			}
			return logNormal(d.y[i], p[3+s]+p[5+s]*(d.y[before]-p[3]), 1)
		},
	}
}

const threeRates = "param T[3] in transitions\nparam rate[3] > 0\nrandom s ~ markov(T)\ncount ~ poisson(rate[s])\n"

var threeRatesTheta = []float64{0.7, 0.2, 0.1, 0.25, 0.6, 0.15, 0.05, 0.15, 0.8, 1, 2.5, 5}

func threeRatesChain(d *table, p []float64) chain {
	return chain{
		step: func(int) [][]float64 { return shares(p[:9]...) },
		emit: func(i, _, s int) float64 { return logPoisson(d.count[i], p[9+s]) },
	}
}

var chains = []twin{
	{"two states that switch on a covariate", severalSeries + switching, switchingTheta, func(d *table, p []float64) []float64 {
		return switchingChain(d, p).terms(d, true)
	}, byRow},
	{"three states", oneSeries + threeRates, threeRatesTheta, func(d *table, p []float64) []float64 {
		return threeRatesChain(d, p).terms(d, false)
	}, byRow},
	{"a chain with sampling weights", severalSeries + switching + "sampling weight by 1 + id/10", switchingTheta, func(d *table, p []float64) []float64 {
		terms := switchingChain(d, p).terms(d, true)
		return d.each(func(i int) float64 { return (1 + d.id[i]/10) * terms[i] })
	}, nil},
	{"four states, some of whose steps are impossible", severalSeries + `param a, b, c
		param m[4]
		random s ~ markov([[1, a, 0, 0], [0, 1, b, 0], [0, 0, 1, a*b], [a, 0, 0, 1]], [1, a, 0, 0])
		gappy ~ normal(m[s] + c*z, 1) where known(gappy)
		count ~ poisson(s*exp(c*x))`,
		[]float64{0.3, 0.5, 0.2, -1, 0, 0.5, 1}, func(d *table, p []float64) []float64 {
			a, b := p[0], p[1]
			return chain{
				step:  func(int) [][]float64 { return shares(1, a, 0, 0, 0, 1, b, 0, 0, 0, 1, a*b, a, 0, 0, 1) },
				first: []float64{1 / (1 + a), a / (1 + a), 0, 0},
				emit: func(i, _, s int) float64 {
					term := logPoisson(d.count[i], float64(s+1)*math.Exp(p[2]*d.x[i]))
					if math.IsNaN(d.gappy[i]) {
						return term
					}
					return term + logNormal(d.gappy[i], p[3+s]+p[2]*d.z[i], 1)
				},
			}.terms(d, true)
		}, byRow},
	{"a state that cannot be reached, and fits far better", severalSeries + `param a, near, far
		random s ~ markov([[1, a], [0, 1]], [1, 0])
		y ~ normal(if(s == 1, far, near), 1)`,
		[]float64{0.3, 0.2, 45}, func(d *table, p []float64) []float64 {
			return chain{
				step:  func(int) [][]float64 { return shares(1, p[0], 0, 1) },
				first: []float64{1, 0},
				emit:  func(i, _, s int) float64 { return logNormal(d.y[i], p[2-s], 1) },
			}.terms(d, true)
		}, nil},
	{"a state in which some rows are impossible", severalSeries + `param a, b, rate
		random s ~ markov([[1, a], [b, 1]])
		loglik = if(s == 1, if(count == 0, 0, -inf), count*log(rate) - rate - lgamma(count + 1))`,
		[]float64{0.3, 0.2, 3}, func(d *table, p []float64) []float64 {
			return chain{
				step: func(int) [][]float64 { return shares(1, p[0], p[1], 1) },
				emit: func(i, _, s int) float64 {
					return []float64{math.Log(truth(d.count[i] == 0)), logPoisson(d.count[i], p[2])}[s]
				},
			}.terms(d, true)
		}, byRow},
}

var twins = slices.Concat(sums, recursions, chains)
