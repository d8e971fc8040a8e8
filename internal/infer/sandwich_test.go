package infer

import (
	"errors"
	"fmt"
	"math"
	"strings"
	"testing"
	"time"

	"github.com/mle/mle/internal/problem"
	"github.com/mle/mle/model"
	"github.com/mle/mle/objective"
	"github.com/mle/mle/search"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

// survey has counts y and censored times t, in 23 interleaved clusters g.
func survey(n int) *model.Data {
	names, columns := strings.Fields("x g w s y t d"), make([][]float64, 7)
	var labels []string
	for i := 1; i <= n; i++ {
		x, u, g := math.Sin(float64(i)), math.Mod(float64(i)*0.6180339887, 1), i*7%23
		life := math.Pow(-math.Log(u), 2.0/3) * math.Exp(1+0.3*x+0.02*float64(g))
		for j, v := range []float64{
			x, float64(g), float64(1 + i%3), 0.5 + 1.3*float64(i%5),
			math.Floor(3*u*math.Exp(x/2)) + float64(g%2), min(life, 4), 1 - min(1, math.Floor(life/4)),
		} {
			columns[j] = append(columns[j], v)
		}
		labels = append(labels, fmt.Sprint("school ", g))
	}
	data := model.Table(model.Text("school", labels))
	for j, name := range names {
		data.Columns = append(data.Columns, model.Numbers(name, columns[j]))
	}
	return data
}

func observedTop(t testing.TB, m model.Model, data *model.Data) *Top {
	return searched(t, m, data, false)
}

func posed(t testing.TB, m model.Model, data *model.Data) *problem.Problem {
	t.Helper()
	p, err := problem.New(t.Context(), m, data, 0)
	if err != nil {
		t.Fatal(err)
	}
	return p
}

func searched(t testing.TB, m model.Model, data *model.Data, hinted bool) *Top {
	t.Helper()
	p, plan := posed(t, m, data), new(search.Settings)
	if hinted {
		plan.Starts = p.Hints.Starts
	}
	nll, err := p.Objective(t.Context(), 0)
	if err != nil {
		t.Fatal(err)
	}
	found, err := search.Minimize(t.Context(), nll, p.Space, plan)
	if err != nil || found.Status != search.Converged {
		t.Fatal(found, err)
	}
	return NewTop(p, plan, found, nll, 0)
}

func formulaOf(t testing.TB, source string) *model.Formula {
	t.Helper()
	f, err := model.Parse(source)
	if err != nil {
		t.Fatal(err)
	}
	return f
}

// wantSandwich takes the standard errors, then the first two estimates' covariance.
func wantSandwich(t *testing.T, name string, m model.Model, want []float64) {
	t.Helper()
	top, err := observedTop(t, m, survey(300)).Sandwich(t.Context())
	if err != nil {
		t.Fatalf("%s: %v", name, err)
	}
	got := append(top.found.StdErrs, floats.Dot(top.found.Root.RawRowView(0), top.found.Root.RawRowView(1)))
	tolerance := 1e-3 // a Hessian by differences enters twice, and its last bits vary by processor
	if _, exact := m.(*model.Formula); exact {
		tolerance = 2e-5
	}
	for i := range want {
		sameCorrelation := i == len(got)-1 && math.Abs(got[i]-want[i]) < 5e-5*want[0]*want[1]
		if !near(got[i], want[i], tolerance) && !sameCorrelation {
			t.Errorf("%s: got %v, want %v", name, got, want)
			return
		}
	}
}

const counts = "param a, b\ny ~ poisson(exp(a + b*x))\n"

func TestSandwichAgainstR(t *testing.T) {
	// The Poisson sandwiches were built in R from X*(y - mean) and rowsum. The
	// censored one is survreg's.
	for source, want := range map[string][]float64{
		counts:                                                           {0.0396777335777, 0.056767538893, -0.00031580687098},
		counts + "weight by w":                                           {0.0284106130265, 0.0403254223893, -0.000187213772437},
		counts + "sampling weight by s":                                  {0.0476189390437, 0.067973687076, -0.00041067087757},
		counts + "sampling weight by s*1e9":                              {0.0476189390437, 0.067973687076, -0.00041067087757},
		counts + "sampling weight by s/930":                              {0.0476189390437, 0.067973687076, -0.00041067087757},
		counts + "cluster by school":                                     {0.0779110822368, 0.0569024691538, -0.00267161979463},
		counts + "cluster by g\nweight by w":                             {0.0805291474754, 0.065929584584, -0.00344816398672},
		counts + "cluster by -g\nsampling weight by s":                   {0.0872723370846, 0.0721383502995, -0.00340565808044},
		counts + "cluster by g\npenalize by 40*b^2":                      {0.0730429022947, 0.0431398240736, -0.0011766281898},
		counts + "cluster by g\nconstraint a == b":                       {0.0396914764786, 0.0396914764786, 0.00157541330505},
		counts + "cluster by g\npenalize by 200*abs(b)":                  {0.0708254379909, math.NaN(), 0},
		"param a\nparam b <= 0\ny ~ poisson(exp(a + b*x))\ncluster by g": {0.0708254379909, math.NaN(), 0},
		"param a, b\ny ~ poisson(exp(a + b*(x + 1e6)))\ncluster by g":    {56902.5161, 0.0569024691538},
		"param a, b\nparam sd > 0\nt ~ lognormal(a + b*x, sd) censored right if d == 0\ncluster by g": {
			0.0411045911986, 0.0756784229266, 0.0353516856962, 0.000309092567067},
	} {
		f := formulaOf(t, source)
		wantSandwich(t, source, f, want)
		wantSandwich(t, source+" (opaque)", f.Opaque(), want)
	}
}

func TestExactScoresAgreeWithDifferences(t *testing.T) {
	for _, source := range []string{
		"param a, b\nparam k > 0\nt ~ gamma(k, exp(a + b*x)) truncated (0.01, inf) censored right if d == 0",
		"param a, b, c, e\nt ~ normal(a + b*x + b*w, exp(c + e*log(s)))\ny ~ poisson(exp(e + c*c*x))",
		"param a, b, c\nloglik = if(y > 0, -(log(y) - a - b*x)^2, 0) - (x - c)^2 + 0*a",
		"param a, b > 0\nt ~ density(u in [0, inf), u^a*exp(-(u/b)^2))",
		"param a\nparam p in [0, 1]\nloglik = -(x - a)^2 + (y < 0)*log(p) + (y >= 0)*log(1 - p)",
		"param m, n > 0\nparam p in [0, 1]\nt ~ mixture(p, gamma(2, m), 1 - p, normal(4, 0.1))\ny ~ poisson(n)",
		"param m\nparam b > 0\nt*t ~ laplace(m, b)",
	} {
		f := formulaOf(t, source)
		top := observedTop(t, f, survey(301))
		exact, err := top.Sandwich(t.Context())
		if err != nil {
			t.Fatal(source, err)
		}
		top.problem = posed(t, f.Opaque(), survey(301))
		numeric, err := top.Sandwich(t.Context())
		if err != nil {
			t.Fatal(source, err)
		}
		for i, want := range numeric.found.StdErrs {
			if got := exact.found.StdErrs[i]; !near(got, want, 1e-6) || math.IsNaN(got) != math.IsNaN(top.found.StdErrs[i]) {
				t.Errorf("%s: parameter %d has %v, and %v by differences", source, i, got, want)
			}
		}
	}
}

func TestSandwichWhereRowsAreLimits(t *testing.T) {
	// At k = 0 each row is 0/0, and the limit is a weighted mean.
	var errs [2]float64
	for i, source := range []string{"param k >= 0\nloglik = -(x - a)^2*(exp(k*w) - 1)/k", "loglik = -(x - a)^2*w"} {
		top, err := observedTop(t, formulaOf(t, "param a\n"+source), survey(300)).Sandwich(t.Context())
		if err != nil {
			t.Fatal(err)
		}
		errs[i] = top.found.StdErrs[0]
	}
	if !near(errs[0], errs[1], 1e-5) {
		t.Errorf("got %v, want %v", errs[0], errs[1])
	}
}

func TestSandwichOfAGoFunction(t *testing.T) {
	m := model.New(func(theta, row []float64) float64 {
		eta := theta[0] + theta[1]*row[0]
		return row[1]*eta - math.Exp(eta)
	}, model.Param{Name: "a"}, model.Param{Name: "b"})
	m.Columns, m.Cluster = []string{"x", "y"}, "school"
	m.Penalty = func(theta []float64) float64 { return 40 * theta[1] * theta[1] }
	want := []float64{0.0730429022947, 0.0431398240736, -0.0011766281898}
	wantSandwich(t, "differences", m, want)

	m.PenaltyGrad = func(dst, theta []float64) { dst[1] = 80 * theta[1] }
	m.Score = func(theta []float64) func(dst, row []float64) {
		return func(dst, row []float64) {
			dst[0] = row[1] - math.Exp(theta[0]+theta[1]*row[0])
			dst[1] = dst[0] * row[0]
		}
	}
	wantSandwich(t, "score", m, want)
}

func TestSandwichOfManyRows(t *testing.T) {
	// Clusters of one row, of a few, and of more than are held at a time.
	const n = 30_000
	data := survey(n)
	x, y := data.Columns[1].Numbers, data.Columns[5].Numbers
	for _, clusters := range []int{4, 9001, n} {
		labels := make([]float64, n)
		for i := range labels {
			labels[i] = float64(i % clusters)
		}
		data.Columns[2].Numbers = labels
		f := formulaOf(t, counts+"cluster by g")
		top := observedTop(t, f, data)
		scores := mat.NewDense(clusters, 2, nil)
		for i := range n {
			r := y[i] - math.Exp(top.found.X[0]+top.found.X[1]*x[i])
			floats.Add(scores.RawRowView(i%clusters), []float64{r, r * x[i]})
		}
		var influence mat.Dense
		influence.Product(scores, top.found.Root, top.found.Root.T())
		for _, m := range []model.Model{f, f.Opaque()} {
			top.problem = posed(t, m, data)
			var first []float64
			for _, top.threads = range []int{1, 3} {
				got, err := top.Sandwich(t.Context())
				if err != nil {
					t.Fatal(err)
				}
				if first == nil {
					first = got.found.StdErrs
				}
				for j, se := range got.found.StdErrs {
					if want := mat.Norm(influence.ColView(j), 2); !near(se, want, 1e-6) || se != first[j] {
						t.Errorf("%d clusters, %d threads: got %v, want %v and the bits of %v", clusters, top.threads, se, want, first[j])
					}
				}
			}
		}
	}
}

func TestSandwichSaysWhatItCannotEstimate(t *testing.T) {
	data := survey(300)
	for source, want := range map[string]string{
		counts + "cluster by g >= 0":                                    "only one",
		"param a, b\ny ~ poisson(exp(a + b*(g < 5)))\ncluster by g < 5": "each cluster on its own",
	} {
		if _, err := observedTop(t, formulaOf(t, source), data).Sandwich(t.Context()); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", source, err, want)
		}
	}
	wantSandwich(t, "a parameter of one cluster", formulaOf(t, "param a, b\ny ~ poisson(exp(if(g == 5, a, b)))\ncluster by g"), []float64{math.NaN()})

	whole := &model.Sample{Params: []model.Param{{Name: "a"}}, LogLik: func(theta []float64, _ [][]float64) float64 { return -theta[0] * theta[0] }}
	if _, err := observedTop(t, whole, nil).Sandwich(t.Context()); !errors.Is(err, objective.ErrNoRows) {
		t.Errorf("a Sample gave %v", err)
	}
}

// BenchmarkSandwich reports the sandwich's time as a share of the fit's.
func BenchmarkSandwich(b *testing.B) {
	data := survey(1_000_000)
	for name, design := range map[string]string{"rows": "", "clusters": "cluster by g"} {
		b.Run(name, func(b *testing.B) {
			f := formulaOf(b, counts+design)
			var fits, sandwiches time.Duration
			for b.Loop() {
				start := time.Now()
				top := observedTop(b, f, data)
				fitted := time.Now()
				if _, err := top.Sandwich(b.Context()); err != nil {
					b.Fatal(err)
				}
				fits, sandwiches = fits+fitted.Sub(start), sandwiches+time.Since(fitted)
			}
			b.ReportMetric(float64(sandwiches)/float64(fits), "fits")
		})
	}
}

func near(got, want, tolerance float64) bool {
	return got == want || math.IsNaN(got) && math.IsNaN(want) || math.Abs(got/want-1) <= tolerance
}
