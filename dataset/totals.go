package dataset

import (
	"math"
	"slices"

	"github.com/mle/mle/model"
	"gonum.org/v1/gonum/floats"
)

// mostChance is how often a clean file may be taken to end in an unlabelled sum.
// go test -run ByChance -v -files 1000000 measures that, and how often a true sum is caught.
const mostChance = 1e-4

// checkTotals refuses a last row that has no label, but seems to be the sum of the others.
func (t *table) checkTotals(columns []model.Column) error {
	if t.KeepTotals || t.lines.rows < 3 {
		return nil
	}
	line := t.lines.of(t.lines.rows - 1)
	gap := line == t.last.line && t.hasGap(t.last)
	if i := slices.IndexFunc(t.sample, func(r record) bool { return r.line == line }); i >= 0 {
		gap = t.hasGap(t.sample[i]) // a note may follow it
	}
	// Each column is one more try for chance, and each sum but a copy is more evidence.
	chance, sums := float64(len(columns)), map[float64]bool{}
	for _, c := range columns {
		terms, ok := termsOfSum(c.Numbers)
		if !ok || sums[c.Numbers[len(c.Numbers)-1]] {
			continue
		}
		sums[c.Numbers[len(c.Numbers)-1]] = true
		chance *= chanceOfSum(c.Numbers, terms)
		if gap || chance < mostChance {
			return optionErrorf("line %d looks like a row of totals, since its %s is the sum of those above; use %v to leave it out, or %v if it is data",
				line, c.Name, skip(line), Setting{"KeepTotals", true})
		}
	}
	return nil
}

// hasGap reports whether a row is empty in a field where none of the first rows is.
func (t *table) hasGap(r record) bool {
	for field, cell := range r.cells {
		empty := func(other record) bool {
			return other.line != r.line && (field >= len(other.cells) || trim(other.cells[field]) == "")
		}
		if trim(cell) == "" && !slices.ContainsFunc(t.sample, empty) {
			return true
		}
	}
	return false
}

// sumTolerance allows for rounding in a sum.
const sumTolerance = 1e-11

// termsOfSum returns the sizes of the values other than 0 and the last, largest first,
// if they are three or more and the last is their sum.
func termsOfSum(values []float64) (terms []float64, ok bool) {
	if len(values) == 0 {
		return nil, false
	}
	last, sum := values[len(values)-1], floats.Sum(values[:len(values)-1])
	if last == 0 || math.IsInf(last, 0) || !(math.Abs(sum-last) <= sumTolerance*math.Abs(last)) {
		return nil, false
	}
	for _, x := range values[:len(values)-1] {
		if x != 0 {
			terms = append(terms, math.Abs(x))
		}
	}
	slices.Sort(terms)
	slices.Reverse(terms)
	return terms, len(terms) >= 3
}

// chanceOfSum estimates the probability that a true value would be just the last one.
//
// It allows the others a Pareto tail. The weighted gaps between the logarithms of the
// largest values are then independent exponentials (Rényi, 1953), so those below predict
// the top one.
func chanceOfSum(values, terms []float64) float64 {
	n := len(values)
	last := math.Abs(values[n-1])
	step := max(grain(values), 2*sumTolerance*last)
	if last <= terms[0] {
		return step / last
	}
	k := min(len(terms)-1, 20)
	gaps := float64(k) * step / terms[0] // ties hide gaps of up to a step
	for i := range k {
		gaps += float64(i+2) * math.Log(terms[i]/terms[i+1])
	}
	top := math.Log(last / terms[0])
	chance := float64(k) / (gaps + top) * math.Pow(gaps/(gaps+top), float64(k)) * step / last
	// Unless the values rise, it is also luck that the largest comes last.
	if before := values[n-1-min(max(1, n/3), 8) : n-1]; slices.ContainsFunc(before, func(x float64) bool { return math.Abs(x) < terms[len(terms)*3/4] }) {
		chance /= float64(n)
	}
	return chance
}

// grain returns the largest decimal of which all values are multiples, or 0 if they have
// more digits than a float64 shows.
func grain(values []float64) float64 {
	largest := max(slices.Max(values), -slices.Min(values))
	for scale := 1.0; largest*scale < 1e13 && scale < 1e300; scale *= 10 {
		var divisor int64
		fractional := slices.ContainsFunc(values, func(x float64) bool {
			x = math.Abs(x) * scale
			for b := int64(math.Round(x)); b != 0; {
				divisor, b = b, divisor%b
			}
			return math.Abs(x-math.Round(x)) > 1e-15*x
		})
		if !fractional {
			return float64(divisor) / scale
		}
	}
	return 0
}
