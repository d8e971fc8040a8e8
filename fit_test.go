package mle_test

import (
	"context"
	"encoding/json"
	"errors"
	"math"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/mle/mle"
	"github.com/mle/mle/constraint"
	"github.com/mle/mle/model"
	"github.com/mle/mle/objective"
	"github.com/mle/mle/search"
	"github.com/mle/mle/solver"
	"gonum.org/v1/gonum/stat"
)

var fourValues = model.Values([]float64{1, 2, 3, 6}) // mean 3, variance 3.5

func TestClearErrors(t *testing.T) {
	rate := model.Param{Name: "rate", Domain: constraint.Positive}
	weighted := normalModel(false)
	weighted.Weight = "w"
	scaledScore := func(factor float64) model.Model {
		m, right := normalModel(true), normalModel(true).Score
		m.Score = func(theta []float64) func(dst, row []float64) {
			score := right(theta)
			return func(dst, row []float64) { score(dst, row); dst[1] *= factor }
		}
		return m
	}
	badConstraint := normalModel(false)
	badConstraint.Constraints = []constraint.Constraint{constraint.Equal("c", func(x []float64) float64 { return x[2] })}

	for _, tc := range []struct {
		model    model.Model
		data     *model.Data
		settings mle.Settings
		is       error
		want     string
	}{
		{data: fourValues, want: "no model"},
		{model: normalModel(false), want: "no data"},
		{model: normalModel(false), data: model.Values(nil), want: "no rows"},
		{model: normalModel(false), data: model.Values([]float64{1, math.NaN()}), want: "row 2: x is NaN"},
		{model: weighted, data: model.Table(model.Numbers("x", []float64{1, 2}), model.Numbers("w", []float64{1, -2})), want: "row 2: the weight w is -2"},
		{model: model.New(func(_, _ []float64) float64 { return math.NaN() }, rate), data: fourValues,
			is: search.ErrImpossible, want: "every row is NaN"},
		{model: model.New(func(theta, row []float64) float64 { return math.Log(theta[0] * row[0]) }, rate), data: model.Values([]float64{1, 2, -3}),
			is: search.ErrImpossible, want: "row 3: "},
		{model: model.New(func(_, row []float64) float64 { return row[int(row[0])/6] }, rate), data: fourValues,
			want: "row 4: the model panicked at rate = "},
		{model: badConstraint, data: fourValues, want: "constraint c: the model panicked at mu = "},
		{model: scaledScore(2), data: fourValues, is: objective.ErrWrongScore, want: "wrong in sigma2"},
		{model: scaledScore(-1), data: fourValues, is: objective.ErrWrongScore, want: "wrong in sigma2"},
		{model: scaledScore(0), data: fourValues, is: objective.ErrWrongScore, want: "wrong in sigma2"},
		{model: scaledScore(math.NaN()), data: fourValues, is: objective.ErrWrongScore, want: "wrong in sigma2"},
		{model: normalModel(false), data: fourValues, settings: mle.Settings{Fixed: map[string]float64{"m": 1}},
			is: mle.ErrSettings, want: "cannot fix m: the parameters are mu, sigma2"},
		{model: normalModel(false), data: fourValues, settings: mle.Settings{Start: map[string]float64{"sigma2": 0}},
			is: mle.ErrSettings, want: "cannot start sigma2 at 0, which is outside (0, inf)"},
		{model: normalModel(false), data: fourValues, settings: mle.Settings{Threads: -1}, is: mle.ErrSettings, want: "threads"},
	} {
		fit, err := mle.Fit(t.Context(), tc.model, tc.data, &tc.settings)
		if fit != nil || err == nil || !strings.Contains(err.Error(), tc.want) || tc.is != nil && !errors.Is(err, tc.is) {
			t.Errorf("got the error %v, want %q; result:\n%v", err, tc.want, fit)
		}
	}
}

func TestOtherVerdictsAreErrorsWithAPoint(t *testing.T) {
	ridge := model.New(func(theta, row []float64) float64 { return -math.Pow(row[0]-theta[0]-theta[1], 2) },
		model.Param{Name: "a"}, model.Param{Name: "b"})
	for _, tc := range []struct {
		model    model.Model
		data     *model.Data
		settings *mle.Settings
		status   mle.Status
		is       error
	}{
		{normalModel(false), fourValues, &mle.Settings{MaxEvaluations: 5}, mle.NotConverged, mle.ErrNotConverged},
		{normalModel(true), model.Values([]float64{2, 2}), nil, mle.NoMaximum, mle.ErrNoMaximum},
		{ridge, fourValues, nil, mle.NotIdentified, mle.ErrNotIdentified},
	} {
		fit, err := mle.Fit(t.Context(), tc.model, tc.data, tc.settings)
		if fit == nil || fit.Status != tc.status || !errors.Is(err, tc.is) {
			t.Errorf("got the error %v, want %v", err, tc.is)
			continue
		}
		if len(fit.Estimates) != 2 || !math.IsNaN(fit.StdErrs[0]) || !math.IsNaN(fit.AIC) || !strings.HasPrefix(fit.String(), tc.status.String()) {
			t.Errorf("want a point with no errors and no AIC:\n%v", fit)
		}
		if text, err := json.Marshal(fit); err != nil || !strings.Contains(string(text), `"std_err":null`) {
			t.Errorf("JSON %s, error %v", text, err)
		}
	}
}

func TestCancellation(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	var reached solver.Step
	fit, err := mle.Fit(ctx, normalModel(false), fourValues, &mle.Settings{Trace: func(s solver.Step) {
		reached = s
		cancel()
	}})
	if fit == nil || fit.Status != mle.NotConverged || !errors.Is(err, context.Canceled) {
		t.Fatalf("got %v with the error %v", fit, err)
	}
	if fit.LogLik != -reached.F || !slices.Equal(fit.Estimates, reached.X) {
		t.Errorf("got %v at %v, want the last step, %+v", fit.LogLik, fit.Estimates, reached)
	}
}

func TestResultOfANormalFit(t *testing.T) {
	fit := mustFit(t, normalModel(true), fourValues, nil)
	logLik := -2 * (math.Log(7*math.Pi) + 1)
	wantClose(t, "AIC", fit.AIC, 4-2*logLik, 1e-6)
	wantClose(t, "BIC", fit.BIC, 2*math.Log(4)-2*logLik, 1e-6)
	cov := fit.Covariance()
	wantClose(t, "variance of mu", cov.At(0, 0), 3.5/4, 1e-3)
	wantClose(t, "covariance", cov.At(0, 1), 0, 1e-3)
	const z = 1.959963984540054
	wantClose(t, "lower end of mu", fit.Lower[0], 3-z*math.Sqrt(3.5/4), 1e-3)
	wantClose(t, "lower end of sigma2", fit.Lower[1], 3.5*math.Exp(-z*math.Sqrt(0.5)), 1e-3)

	var back struct {
		Status     string
		N, LogLik  *float64
		Parameters []struct{ Upper *float64 }
	}
	if text, err := json.Marshal(fit); err != nil || json.Unmarshal(text, &back) != nil {
		t.Fatalf("JSON %s, error %v", text, err)
	}
	if back.Status != "converged" || *back.N != 4 || *back.LogLik != fit.LogLik || *back.Parameters[1].Upper != fit.Upper[1] {
		t.Errorf("JSON gave back %+v", back)
	}
}

func TestWeightsAndTheLogitScale(t *testing.T) {
	m := bernoulliModel(false)
	m.Weight = "count"
	fit := mustFit(t, m, model.Table(model.Numbers("count", []float64{1, 0, 19}), model.Numbers("x", []float64{1, 7, 0})), nil)
	wantEstimate(t, fit, 0, 0.05, math.Sqrt(0.05*0.95/20))
	// R: plogis(qlogis(0.05) + c(-1, 1) * qnorm(0.975) / sqrt(20 * 0.05 * 0.95))
	wantClose(t, "lower end", fit.Lower[0], 0.006996, 1e-5)
	wantClose(t, "upper end", fit.Upper[0], 0.2822, 1e-3)
	for _, want := range []string{"20 observations in 2 weighted rows (1 more of weight 0)", "(Wald)", "logit scale"} {
		if !strings.Contains(fit.String(), want) {
			t.Errorf("the summary lacks %q:\n%v", want, fit)
		}
	}
}

func TestFixedParameter(t *testing.T) {
	fit := mustFit(t, normalModel(false), fourValues, &mle.Settings{Fixed: map[string]float64{"mu": 2}})
	wantEstimate(t, fit, 1, 4.5, 4.5*math.Sqrt(0.5))
	if fit.Estimates[0] != 2 || !fit.Fixed[0] || fit.Free != 1 || !math.IsNaN(fit.Covariance().At(0, 1)) || !strings.Contains(fit.String(), "fixed") {
		t.Errorf("want mu fixed at 2:\n%v", fit)
	}
}

func TestStartChoosesAmongMaxima(t *testing.T) {
	m := model.New(func(theta, row []float64) float64 { return -math.Pow(row[0]-theta[0]*theta[0], 2) },
		model.Param{Name: "root", Start: []float64{2}})
	for want, start := range map[float64]map[string]float64{math.Sqrt(3): nil, -math.Sqrt(3): {"root": -2}} {
		fit := mustFit(t, m, fourValues, &mle.Settings{Start: start, Effort: search.OneStart})
		wantClose(t, "root", fit.Estimates[0], want, 1e-4)
	}
}

func TestMultinomialOnASimplex(t *testing.T) {
	m := model.New(func(theta, row []float64) float64 { return math.Log(theta[int(row[0])]) },
		model.Param{Name: "w", Block: constraint.Simplex(3)})
	fit := mustFit(t, m, model.Values([]float64{0, 0, 0, 0, 0, 1, 1, 1, 2, 2}), nil)
	for i, p := range []float64{0.5, 0.3, 0.2} {
		wantEstimate(t, fit, i, p, math.Sqrt(p*(1-p)/10))
	}
	if fit.Free != 2 || len(fit.Active) != 1 || fit.Active[0].Name != "w: sum == 1" {
		t.Fatalf("want 2 free parameters and one active constraint:\n%v", fit)
	}
	wantClose(t, "multiplier", fit.Active[0].Multiplier, 10, 1e-3)
}

func TestWholeSampleWithItsOwnData(t *testing.T) {
	m := &model.Sample{
		Params: []model.Param{{Name: "rate", Domain: constraint.Positive}},
		LogLik: func(theta []float64, _ [][]float64) float64 { return 25*math.Log(theta[0]) - 50*theta[0] },
	}
	fit := mustFit(t, m, nil, nil)
	wantEstimate(t, fit, 0, 0.5, 0.1)
	if !math.IsNaN(fit.N) || !math.IsNaN(fit.BIC) || strings.Contains(fit.String(), "NaN") {
		t.Errorf("want no count of observations:\n%v", fit)
	}
}

func TestLargeFitHasTheSameBitsOnAnyThreads(t *testing.T) {
	const n = 60_000
	m, xs := normalModel(true), normalSample(n, 10, 2)
	m.Concurrent = true
	slices.Sort(xs)
	fits := make([]*mle.Result, 3)
	var running sync.WaitGroup
	for i := range fits {
		running.Go(func() { fits[i], _ = mle.Fit(t.Context(), m, model.Values(xs), &mle.Settings{Threads: 1 + 2*i}) })
	}
	running.Wait()
	want := mustFit(t, m, model.Values(xs), nil)
	mean, variance := stat.PopMeanVariance(xs, nil)
	wantEstimate(t, want, 0, mean, math.Sqrt(variance/n))
	for _, fit := range fits {
		if fit == nil || fit.LogLik != want.LogLik || !slices.Equal(fit.Estimates, want.Estimates) || !slices.Equal(fit.StdErrs, want.StdErrs) {
			t.Errorf("got\n%v\nwant\n%v", fit, want)
		}
	}
}

// The limit may fall in any stage, also before the run on all rows has been verified.
func TestALargeFitMayBeStoppedAnywhere(t *testing.T) {
	xs := make([]float64, 60_000)
	for i := range xs {
		xs[i] = math.Tan(float64(i))
	}
	m, data := model.Cauchy(), model.Values(xs)
	spent := mustFit(t, m, data, nil).Evaluations.Total()
	for most := spent - 1; most > max(0, spent-25); most-- {
		if fit, err := mle.Fit(t.Context(), m, data, &mle.Settings{MaxEvaluations: most}); fit == nil {
			t.Errorf("%d evaluations give no result: %v", most, err)
		}
	}
}
