package search_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/mle/mle"
	"github.com/mle/mle/constraint"
	"github.com/mle/mle/model"
	"gonum.org/v1/gonum/mat"
)

func positive(name string) model.Param { return model.Param{Name: name, Domain: constraint.Positive} }

func ofParams(logLik func(theta []float64) float64, params ...model.Param) *model.Sample {
	return &model.Sample{Params: params, LogLik: func(theta []float64, _ [][]float64) float64 { return logLik(theta) }}
}

func normals(rng *rand.Rand, n int, mean, sd float64) []float64 {
	return column("", n, func(int) float64 { return mean + sd*rng.NormFloat64() }).Numbers
}

func logNormal(x, mean, sd float64) float64 { return -math.Log(sd) - (x-mean)*(x-mean)/(2*sd*sd) }

// streamAt returns random numbers that change wholly with the last bit of a parameter.
func streamAt(theta []float64) *rand.Rand {
	return rand.New(rand.NewPCG(math.Float64bits(theta[0]), math.Float64bits(theta[1])))
}

// A noisyModel returns a likelihood on seeded data, with its noise and without.
type noisyModel func(rng *rand.Rand) (noisy, clean *model.Sample)

func jittered(noise float64) noisyModel {
	return func(rng *rand.Rand) (noisy, clean *model.Sample) {
		xs := normals(rng, 100, 5, 2)
		with := func(noise float64) *model.Sample {
			return ofParams(func(theta []float64) float64 {
				total := noise * streamAt(theta).NormFloat64()
				for _, x := range xs {
					total += logNormal(x, theta[0], theta[1])
				}
				return total
			}, model.Param{Name: "mu"}, positive("sd"))
		}
		return with(noise), with(0)
	}
}

// rippled has a smooth ripple of about the given height, far finer than an error.
func rippled(height float64) noisyModel {
	return func(rng *rand.Rand) (noisy, clean *model.Sample) {
		_, clean = jittered(0)(rng)
		return ofParams(func(theta []float64) float64 {
			return clean.LogLik(theta, nil) + height*math.Sin(1e9*theta[0]+7e8*theta[1])
		}, clean.Params...), clean
	}
}

func inFloat32(n int) noisyModel {
	return func(rng *rand.Rand) (noisy, clean *model.Sample) {
		xs := normals(rng, n, 5, 2)
		with := func(round func(float64) float64) *model.Sample {
			return ofParams(func(theta []float64) (total float64) {
				for _, x := range xs {
					total = round(total + round(logNormal(x, round(theta[0]), round(theta[1]))))
				}
				return total
			}, model.Param{Name: "mu"}, positive("sd"))
		}
		return with(func(v float64) float64 { return float64(float32(v)) }), with(func(v float64) float64 { return v })
	}
}

// grow solves y' = r·y·(1 - y/k) over one unit of time by Heun's method, halving and
// doubling its step to keep within a tolerance.
func grow(y, r, k, tolerance float64) float64 {
	const leastStep = 1.0 / 256
	for left, h := 1.0, 1.0; left > 0; {
		h = min(h, left)
		euler := y + h*r*y*(1-y/k)
		heun := (y + euler + h*r*euler*(1-euler/k)) / 2
		if math.Abs(heun-euler) > tolerance*y && h > leastStep {
			h /= 2
			continue
		}
		y, left, h = heun, left-h, 2*h
	}
	return y
}

func solvedAdaptively(tolerance float64) noisyModel {
	return func(rng *rand.Rand) (noisy, clean *model.Sample) {
		exact := func(y, r, k float64) float64 { return k / (1 + (k/y-1)*math.Exp(-r)) }
		ys, y := normals(rng, 20, 0, 0.3), 0.5
		for i := range ys {
			y = exact(y, 0.4, 10)
			ys[i] += y
		}
		with := func(step func(y, r, k float64) float64) *model.Sample {
			return ofParams(func(theta []float64) (total float64) {
				y := 0.5
				for _, seen := range ys {
					y = step(y, theta[0], theta[1])
					total += logNormal(seen, y, theta[2])
				}
				return total
			}, positive("r"), positive("k"), positive("sd"))
		}
		return with(func(y, r, k float64) float64 { return grow(y, r, k, tolerance) }), with(exact)
	}
}

// simulated integrates a Normal effect out by Monte Carlo. With common random numbers
// the result is smooth.
func simulated(draws int, common bool) noisyModel {
	return func(rng *rand.Rand) (noisy, clean *model.Sample) {
		xs := normals(rng, 20, 1, 2)
		with := func(common bool) *model.Sample {
			return ofParams(func(theta []float64) (total float64) {
				stream := streamAt(theta)
				if common {
					stream = streamAt([]float64{1, 2})
				}
				effects := make([]float64, draws)
				for i := range effects { // one in each stratum
					effects[i] = theta[0] + theta[1]*math.Sqrt2*math.Erfinv(2*(float64(i)+stream.Float64())/float64(draws)-1)
				}
				for _, x := range xs {
					sum := 0.0
					for _, effect := range effects {
						sum += math.Exp(-(x - effect) * (x - effect) / 2)
					}
					total += math.Log(sum / float64(draws))
				}
				return total
			}, model.Param{Name: "mu"}, positive("sd"))
		}
		return with(common), ofParams(func(theta []float64) (total float64) {
			for _, x := range xs {
				total += logNormal(x, theta[0], math.Hypot(1, theta[1]))
			}
			return total
		}, model.Param{Name: "mu"}, positive("sd"))
	}
}

func TestNoiseGivesHonestErrorsOrIsNamed(t *testing.T) {
	for name, tc := range map[string]struct {
		model noisyModel
		want  []mle.Status
	}{
		"slight jitter":         {jittered(1e-6), []mle.Status{mle.Converged}},
		"jitter":                {jittered(3e-3), []mle.Status{mle.Converged}},
		"heavy jitter":          {jittered(1), []mle.Status{mle.NotConverged}},
		"a ripple":              {rippled(0.01), []mle.Status{mle.Converged}},
		"float32":               {inFloat32(300), []mle.Status{mle.Converged}},
		"an adaptive step":      {solvedAdaptively(1e-3), []mle.Status{mle.Converged}},
		"fresh random numbers":  {simulated(100, false), []mle.Status{mle.Converged, mle.NotConverged}},
		"common random numbers": {simulated(100, true), []mle.Status{mle.Converged}},
	} {
		t.Run(name, func(t *testing.T) {
			for seed := range uint64(3) {
				noisy, clean := tc.model(rand.New(rand.NewPCG(seed, 1)))
				fit, _ := mle.Fit(t.Context(), noisy, nil, nil)
				if !slices.Contains(tc.want, fit.Status) {
					t.Fatalf("%v: %s", fit.Status, fit.Message)
				}
				if fit.Status == mle.NotConverged {
					if n := fit.Evaluations.Total(); !strings.Contains(fit.Message, "noise of about") || n > 10_000 {
						t.Errorf("after %d evaluations: %s", n, fit.Message)
					}
					continue
				}
				want := must(mle.Fit(t.Context(), clean, nil, nil))
				for j, se := range want.StdErrs {
					near(t, "an estimate", fit.Estimates[j], want.Estimates[j], se/2)
					near(t, "an error", fit.StdErrs[j], se, se/4)
				}
			}
		})
	}
}

// A Gaussian process with no nugget has its top where the matrix is singular to float64.
func TestAPeakOfRoundingIsNoMaximum(t *testing.T) {
	const n = 15
	y := mat.NewVecDense(n, column("y", n, func(i int) float64 { return math.Sin(float64(i) / 2) }).Numbers)
	fit, _ := mle.Fit(t.Context(), ofParams(func(theta []float64) float64 {
		k := mat.NewSymDense(n, nil)
		for i := range n {
			for j := range i + 1 {
				lag := float64(i-j) / 2 / theta[1]
				k.SetSym(i, j, theta[0]*theta[0]*math.Exp(-lag*lag/2))
			}
		}
		var root mat.Cholesky
		if !root.Factorize(k) {
			return math.Inf(-1)
		}
		var solved mat.VecDense
		_ = root.SolveVecTo(&solved, y) // it only warns of the condition number
		return -(mat.Dot(y, &solved) + root.LogDet()) / 2
	}, positive("height"), positive("length")), nil, nil)
	if fit.Status != mle.NotConverged {
		t.Errorf("%v: %s", fit.Status, fit.Message)
	}
}
