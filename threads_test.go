package mle_test

import (
	"encoding/csv"
	"errors"
	"math"
	"math/rand/v2"
	"os"
	"reflect"
	"strconv"
	"strings"
	"testing"

	"github.com/mle/mle"
	"github.com/mle/mle/inference"
	"github.com/mle/mle/model"
)

// These objectives remember their rules, their modes and their levels from one point to the next.
func TestThreadsChangeNoInterval(t *testing.T) {
	for name, c := range map[string]struct {
		source string
		data   *model.Data
	}{
		"quadrature": {"param a\nparam tau >= 0\nrandom u by g ~ normal(0, tau)\nhit ~ bernoulli(logistic(a + u))", litters()},
		"crossed":    {"param a\nparam tau >= 0\nrandom u by g ~ normal(0, tau)\nrandom v by h ~ normal(0, 0.5)\ncount ~ poisson(exp(a + u + v))", litters()},
		"levels":     {"param a[site]\nparam b, c\nn ~ poisson(exp(a[site] + b*x + c*day))", sites(104, 6)},
	} {
		t.Run(name, func(t *testing.T) {
			fit := fitSource(t, c.source, c.data, nil)
			on := func(threads int) []any {
				s := &mle.IntervalSettings{Method: inference.Profile, Threads: threads}
				ends := orPanic(fit.Intervals(t.Context(), c.data, s))
				return []any{ends.Lower, ends.Upper, orPanic(fit.Profiles(t.Context(), c.data, fit.Names[len(fit.Names)-2:], s))}
			}
			want := on(1)
			for _, threads := range []int{2, 4, 4} {
				if !reflect.DeepEqual(on(threads), want) {
					t.Errorf("%d threads give other ends or curves than one does", threads)
				}
			}
		})
	}
}

// The ends are from scipy, with 120 Gauss-Hermite nodes for each child.
func TestEndsOfARandomInterceptAreAccurate(t *testing.T) {
	const source = "param tau >= 0\nrandom u by child ~ normal(0, tau)\ninfected ~ bernoulli(logistic(linear(b, drug, week) + u))"
	// Package dataset would bring its libraries into the go.sum of everyone who imports this one.
	lines := orPanic(csv.NewReader(strings.NewReader(string(orPanic(os.ReadFile("docs/data/bacteria.csv"))))).ReadAll())
	data := model.Table(model.Text("child", nil), model.Numbers("week", nil), model.Numbers("drug", nil), model.Numbers("infected", nil))
	for _, cells := range lines[1:] {
		data.Columns[0].Text = append(data.Columns[0].Text, cells[0])
		for j := 1; j < len(cells); j++ {
			data.Columns[j].Numbers = append(data.Columns[j].Numbers, orPanic(strconv.ParseFloat(cells[j], 64)))
		}
	}
	fit := withIntervals(t, source, data, nil)
	for i, want := range [][2]float64{{0.496927, 2.188705}, {2.110357, 4.696404}, {-2.392846, 0.032999}} {
		for side, end := range []float64{fit.Lower[i], fit.Upper[i]} {
			wantWithin(t, "an end of "+fit.Names[i]+", in errors, plus 1", 1+(end-want[side])/fit.StdErrs[i], 1, 3e-4)
		}
	}
}

// A large fit reaches its top with the rules of its search, and intervals begin with new ones.
func TestIntervalsOfManyRandomIntercepts(t *testing.T) {
	rng := rand.New(rand.NewPCG(2, 7))
	data := model.Table(model.Numbers("y", nil), model.Numbers("g", nil))
	slopes := []float64{0.5, -0.4, 0.3, 0.1}
	for j := range slopes {
		data.Columns = append(data.Columns, model.Numbers("x"+strconv.Itoa(j+1), nil))
	}
	for group := range 10_000 {
		u := 1.2 * rng.NormFloat64()
		for range 10 {
			row, eta := []float64{0, float64(group)}, u-0.5
			for j, slope := range slopes {
				row = append(row, rng.NormFloat64())
				eta += slope * row[2+j]
			}
			row[0] = math.Floor(rng.Float64() + 1/(1+math.Exp(-eta)))
			for j, cell := range row {
				data.Columns[j].Numbers = append(data.Columns[j].Numbers, cell)
			}
		}
	}
	fit := withIntervals(t, "param tau >= 0\nrandom u by g ~ normal(0, tau)\ny ~ bernoulli(logistic(linear(b, x1, x2, x3, x4) + u))", data, nil)
	wantWithin(t, "the scale", fit.Estimates[0], 1.2, 0.05)
	y := data.Columns[0].Numbers
	y[0] = 1 - y[0]
	if _, err := fit.Intervals(t.Context(), data, nil); !errors.Is(err, mle.ErrOtherData) {
		t.Errorf("with one other row, got %v", err)
	}
}
