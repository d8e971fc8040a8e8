package bind

import (
	"math"

	"gonum.org/v1/gonum/floats"
)

// A knownRow is the distribution of those of a row's variables whose groups are known. Each is
// a quadratic in a Normal, which gives it three moments (Fleishman, 1978). The variables of
// crossed factors are taken for independent.
type knownRow struct {
	has []bool
	// cases are those of the finest known factor, which alone can have discrete variables.
	cases   []float64
	finest  []int // its variables' places
	centres []float64
	// A variable is centre + slope·x + bend·(x² - 1), where x is its row of root times the scores.
	slopes, bends []float64
	root          [][]float64
}

func newKnownRow(n int) knownRow {
	k := knownRow{has: make([]bool, n), centres: make([]float64, n), slopes: make([]float64, n), bends: make([]float64, n)}
	for range n {
		k.root = append(k.root, make([]float64, n))
	}
	return k
}

// find looks up the groups in a row's keys, and returns the number of cases to choose from.
func (k *knownRow) find(given *givenGroups, row []float64) (cases int) {
	clear(k.has)
	k.cases = nil
	if given == nil {
		return 1
	}
	for _, f := range given.factors {
		if group := int(row[f.key]); group >= 0 && k.cases == nil {
			k.setCases(f.Moments[group], f.places)
		} else if group >= 0 {
			fresh := func(i int) bool { return !k.has[f.places[i]] }
			k.set(moments{len(f.places), f.Moments[group]}, f.places, fresh)
			k.mark(f.places)
		}
	}
	return max(1, len(k.cases)/momentsWidth(len(k.finest)))
}

func (k *knownRow) setCases(cases []float64, places []int) {
	k.cases, k.finest = cases, places
	k.mark(places)
}

func (k *knownRow) mark(places []int) {
	for _, place := range places {
		k.has[place] = true
	}
}

// choose takes one case, and returns its probability.
func (k *knownRow) choose(i int) float64 {
	if k.cases == nil {
		return 1
	}
	m := moments{len(k.finest), k.cases[i*momentsWidth(len(k.finest)):]}
	k.set(m, k.finest, func(int) bool { return true })
	return m.cells[0]
}

// chooseAt takes the case at which the probabilities add up to p.
func (k *knownRow) chooseAt(p float64) {
	for i := 0; i < len(k.cases)/momentsWidth(len(k.finest)) && p >= 0; i++ {
		p -= k.choose(i)
	}
}

// set gives the wanted ones of a case's variables their distribution.
func (k *knownRow) set(m moments, places []int, wanted func(int) bool) {
	for i, place := range places {
		if !wanted(i) {
			continue
		}
		sd, root := math.Sqrt(*m.covariance(i, i)), k.root[place]
		clear(root)
		k.centres[place], k.slopes[place], k.bends[place] = m.means()[i], 0, 0
		if !(sd > 0) {
			continue
		}
		// The skewness is 6c - 4c³ for a bend of c standard deviations, and at most √8.
		skewness := min(1, max(-1, m.thirds()[i]/(sd*sd*sd)/math.Sqrt(8)))
		c := math.Sqrt2 * math.Sin(math.Asin(skewness)/3)
		k.slopes[place], k.bends[place] = sd*math.Sqrt(max(0, 1-2*c*c)), sd*c
		for j, other := range places[:i] {
			if pivot := k.root[other][other]; wanted(j) && pivot > 0 {
				correlation := *m.covariance(i, j) / (sd * math.Sqrt(*m.covariance(j, j)))
				root[other] = (correlation - floats.Dot(root, k.root[other])) / pivot
			}
		}
		root[place] = math.Sqrt(max(0, 1-floats.Dot(root, root)))
	}
}

// value returns a known variable's at some scores.
func (k *knownRow) value(i int, scores []float64) float64 {
	x := floats.Dot(k.root[i], scores)
	return k.centres[i] + k.slopes[i]*x + k.bends[i]*(x*x-1)
}
