package model_test

import (
	"math"
	"testing"

	"github.com/mle/mle/constraint"
	"github.com/mle/mle/model"
)

// Each feature lies far from the data, on a background whose integral is 1, and has an area in closed form.
func TestDensityFindsWhatItsFormulaShows(t *testing.T) {
	root := math.Sqrt(math.Pi)
	for feature, area := range map[string]float64{
		"exp(-((u - 109.8)/0.001)^2)":                           0.001 * root,
		"exp(-(u - 50*k - 7.3)^2/(2*0.001^2))":                  0.001 * root * math.Sqrt2,
		"exp(-(u - 77.7)*(u - 77.7)*1e6)":                       0.001 * root,
		"exp(-abs(u - 33.3)*1e4)":                               2e-4,
		"1e-6/((u - 61.7)^2 + 1e-12)":                           math.Pi/2 + math.Atan(61.7e6),
		"(u > 41.1)*(u < 41.101)":                               0.001,
		"if(abs(u - 41.1) < 0.001, 3, 0)":                       0.006,
		"max(0, 1 - abs(u - 23.9)/0.002)":                       0.002,
		"exp(-(log(u/88.8)/1e-5)^2)/u":                          1e-5 * root,
		"((u - 19.3)/0.001)^2*exp(-((u - 19.3)/0.001)^2)":       0.001 * root / 2,
		"normcdf((u - 55.5)/1e-4) - normcdf((u - 55.51)/1e-4)":  0.01,
		"logistic((u - 55.5)/1e-4)*logistic((55.5 - u)/1e-4)":   1e-4,
		"exp(-((u - 30.1)/1e-3)^2) + exp(-((u - 30.4)/1e-4)^2)": 0.0011 * root,
		"-0.5*k*exp(-k*u)*(u > 0.7123)*(u < 0.7124)":            -0.5 * (math.Exp(-0.7123/2) - math.Exp(-0.7124/2)),
	} {
		t.Run(feature, func(t *testing.T) {
			m := mustParse(t, "param k > 0\nx ~ density(u in [0, inf), k*exp(-k*u) + "+feature+")")
			d := distributionOf(t, m, []float64{0.5}, 1, 2)
			wantNear(t, "the log-density", d.LogProb(1e-9), math.Log(0.5/(1+area)), 1e-8, 1)
		})
	}
}

// A Go function shows nothing, but a row on the line does.
func TestDensityFindsALineAtOneRow(t *testing.T) {
	const place, width = 3.21987, 1e-5
	m := model.Density(func(theta []float64, x float64) float64 {
		z := (x - place) / width
		return math.Log(theta[0]*math.Exp(-theta[0]*x) + math.Exp(-z*z)/width)
	}, 0, inf, model.Param{Name: "k", Domain: constraint.Positive})
	xs := []float64{place + width}
	for i := range 500 {
		xs = append(xs, float64(i)/50)
	}
	d := distributionOf(t, m, []float64{0.5}, xs...)
	wantNear(t, "the log-density", d.LogProb(0), math.Log(0.5/(1+math.Sqrt(math.Pi))), 1e-8, 1)
}
