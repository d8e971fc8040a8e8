package trials

import (
	"fmt"
	"maps"
	"math"
	"slices"

	"github.com/mle/mle"
	"gonum.org/v1/gonum/floats"
)

// A named point has the parameters' values by name.
type named = map[string]float64

// A marginal is the log-likelihood of a mixed kind, written again in plain Go.
type marginal func(named) float64

// refute returns what is false about a converged fit, or "": its height, or that it is a top.
func (m marginal) refute(fit *mle.Result) string {
	// The promise is 1e-4. The reference has rounding of its own, where columns lie far from 0.
	const agreement, step = 2e-4, 0.03
	top := named{}
	for i, name := range fit.Names {
		top[name] = fit.Estimates[i]
	}
	height := m(top)
	if !(math.Abs(height-fit.LogLik) <= agreement) {
		return fmt.Sprintf("the log-likelihood is %.5f, and the reference's is %.5f there", fit.LogLik, height)
	}
	covariance := fit.Covariance()
	for i, name := range fit.Names {
		for _, length := range []float64{-step, step} {
			if covariance == nil || !(fit.StdErrs[i] > 0) {
				continue
			}
			near := maps.Clone(top)
			for j, other := range fit.Names {
				if move := length * covariance.At(i, j) / fit.StdErrs[i]; !math.IsNaN(move) {
					near[other] += move
				}
			}
			if gain := m(near) - height; gain > agreement {
				return fmt.Sprintf("the reference is higher by %.5f, %v standard errors along %s", gain, length, name)
			}
		}
	}
	return ""
}

// logIntegral integrates exp(logf), which has its mass within reach of 0. It narrows a grid to
// where that mass is, and then halves the trapezoid rule's step until the result stands still.
func logIntegral(reach float64, logf func(z float64) float64) float64 {
	const points, negligible, still, mostPoints = 33, 25, 1e-7, 1 << 15
	low, high, logs := -reach, reach, make([]float64, points)
	var step float64
	for {
		step = (high - low) / (points - 1)
		for i := range logs {
			logs[i] = logf(low + step*float64(i))
		}
		floor := slices.Max(logs) - negligible
		first, last := 0, points-1
		for first+1 < last && logs[first+1] < floor {
			first++
		}
		for last-1 > first && logs[last-1] < floor {
			last--
		}
		if last-first > points/2 {
			break
		}
		low, high = low+step*float64(first), low+step*float64(last)
	}
	for {
		before := floats.LogSumExp(logs) + math.Log(step)
		for i := range len(logs) - 1 { // in any order
			logs = append(logs, logf(low+step*(float64(i)+0.5)))
		}
		step /= 2
		if now := floats.LogSumExp(logs) + math.Log(step); !(math.Abs(now-before) > still) || len(logs) > mostPoints {
			return now
		}
	}
}

// groupsOf lists the rows that have each code, from 0 up.
func groupsOf(codes []float64) [][]int {
	groups := make([][]int, int(slices.Max(codes))+1)
	for i, code := range codes {
		groups[int(code)] = append(groups[int(code)], i)
	}
	return slices.DeleteFunc(groups, func(rows []int) bool { return rows == nil })
}

// values returns a column of the draw.
func (d *draw) values(name string) []float64 {
	for _, c := range d.columns {
		if c.Name == name {
			return c.Numbers
		}
	}
	return nil
}

// etaAt returns each row's value of the draw's predictor.
func (d *draw) etaAt(p named) []float64 {
	eta := slices.Repeat([]float64{p["b0"]}, d.n)
	for k := 0; d.values(fmt.Sprint("c", k)) != nil; k++ {
		floats.AddScaled(eta, p[fmt.Sprint("b", k+1)], d.values(fmt.Sprint("c", k)))
	}
	return eta
}

// A conditional is the log-density of a row, given its predictor and its group's effect.
type conditional func(row int, eta, u float64) float64

// A prior maps a variable of integration to an effect, and gives that variable's log-density.
type prior func(z float64) (u, logDensity float64)

// integrate gives the draw the marginal of one effect for each value of the column g.
func (d *draw) integrate(at func(p named) (prior, conditional)) {
	const reach = 40
	d.marginal = func(p named) (sum float64) {
		eta := d.etaAt(p)
		effect, given := at(p)
		for _, rows := range groupsOf(d.values("g")) {
			sum += logIntegral(reach, func(z float64) float64 {
				u, log := effect(z)
				for _, i := range rows {
					log += given(i, eta[i], u)
				}
				if math.IsNaN(log) { // an overflow, far out
					return math.Inf(-1)
				}
				return log
			})
		}
		return sum
	}
}
