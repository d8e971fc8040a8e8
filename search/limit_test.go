package search_test

import (
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/mle/mle"
	"github.com/mle/mle/model"
	"github.com/mle/mle/search"
	"github.com/mle/mle/solver"
)

func wantVerdict(t *testing.T, fit *mle.Result, status mle.Status, says string) {
	t.Helper()
	if fit.Status != status || !strings.Contains(fit.Message, says) {
		t.Errorf("got %v: %s\nat %v, want %v: …%s…", fit.Status, fit.Message, fit.Estimates, status, says)
	}
}

func TestAWallOfFloat64IsNoEdge(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	far := append(normals(rng, 1999, 0, 1), 1000)
	for name, tc := range map[string]struct {
		model model.Model
		data  *model.Data
	}{
		"a power overflows": {ofParams(func(theta []float64) float64 { return math.Log(math.Pow(theta[0], 300)) - theta[0] }, positive("a")), nil},
		"a density underflows": {model.New(func(theta, row []float64) float64 {
			return math.Log(math.Exp(logNormal(row[0], 0, theta[0])))
		}, positive("a")), model.Values(far)},
		"a product underflows by stairs": {ofParams(func(theta []float64) float64 {
			return 3*theta[0] + math.Ln2*math.Log2(math.Exp(-theta[0]))
		}, positive("a")), nil},
		"a probability rounds to 1": {model.New(func(theta, row []float64) float64 {
			p, y := 1/(1+math.Exp(-theta[0]*row[0])), flag(row[0] > 0)
			return y*math.Log(p) + (1-y)*math.Log(1-p)
		}, model.Param{Name: "a"}), model.Values(far[:40])},
	} {
		t.Run(name, func(t *testing.T) {
			fit, _ := mle.Fit(t.Context(), tc.model, tc.data, nil)
			wantVerdict(t, fit, mle.NotConverged, "underflows float64 just beyond this value of a")
		})
	}
}

func TestRunawaysAreAllNamed(t *testing.T) {
	const n = 40
	rng := rand.New(rand.NewPCG(1, 2))
	x := column("x", n, func(int) float64 { return rng.NormFloat64() })
	g := column("g", n, func(i int) float64 { return float64(i % 4) })
	y := func(value func(i int) float64) *model.Data { return model.Table(x, g, column("y", n, value)) }
	equal := y(func(int) float64 { return 0.3 })
	for name, tc := range map[string]struct {
		source   string
		data     *model.Data
		settings *mle.Settings
		says     string
	}{
		"a line":                  {"param a\nloglik = a*y", equal, nil, "without limit as a goes to infinity"},
		"an exponential":          {"param a\nloglik = exp(-a)*y", equal, nil, "without limit as a goes to -infinity"},
		"a gamma on equal values": {"param k, r > 0\ny ~ gamma(k, r)", equal, nil, "without limit as k goes to infinity and r goes to infinity"},
		"a beta on equal values":  {"param a, b > 0\ny ~ beta(a, b)", equal, nil, "without limit as a goes to infinity and b goes to infinity"},
		"three separated groups": {"param a, b, c, d\neta = a + b*(g == 1) + c*(g == 2) + d*(g == 3)" + logisticY,
			y(func(i int) float64 { return flag(i%8 == 0 || i%4 == 2) }), nil, "b goes to -infinity, c goes to infinity and d goes to -infinity"},
		"separation under a simplex": {"param a, b\neta = a + b*x" + logisticY,
			y(func(i int) float64 { return flag(x.Numbers[i] > 0.3) }), &mle.Settings{Solver: solver.NelderMead}, "a goes to -infinity and b goes to infinity"},
		"an open bound beside a constraint": {"param a\nparam b > 0\nm = a + b*x\nconstraint a <= -1" + normalOfY,
			y(func(i int) float64 { return -x.Numbers[i] }), nil, "b goes to 0"},
		"a skew-normal far out": {"param m, alpha\nparam s > 0\nz = (y - m)/s\nloglik = -log(s) - z^2/2 + lognormcdf(alpha*z)",
			y(func(i int) float64 { return -x.Numbers[i] * x.Numbers[i] }),
			&mle.Settings{Start: map[string]float64{"m": 0, "s": 1, "alpha": -1e13}, Effort: search.OneStart}, "alpha goes to -infinity"},
	} {
		t.Run(name, func(t *testing.T) {
			bothWays(t, tc.source, tc.data, tc.settings, func(t *testing.T, fit *mle.Result) { wantVerdict(t, fit, mle.NoMaximum, tc.says) })
		})
	}
}
