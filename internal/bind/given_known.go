package bind

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/mle/mle/internal/frame"
	"github.com/mle/mle/internal/numeric"
	"github.com/mle/mle/internal/vec"
	"gonum.org/v1/gonum/floats"
)

// KnownGroups is what a fit keeps of one factor's groups, in order to predict for them.
type KnownGroups struct {
	// Variables names those that are constant in a group: its own, and those of groups that hold it.
	Variables []string `json:"variables"`
	// Labels has, for each column that those are declared by, every group's value.
	Labels map[string][]string `json:"labels"`
	// Moments has each group's cases, one after another.
	Moments [][]float64 `json:"moments"`
}

// A moments describes standardised variables, given the data and one value of each that is
// discrete: that case's probability, the means, the third central moments, and the lower half
// of the covariance by rows.
type moments struct {
	n     int
	cells []float64
}

func momentsWidth(n int) int { return 1 + 2*n + n*(n+1)/2 }

func (m moments) means() []float64  { return m.cells[1:][:m.n] }
func (m moments) thirds() []float64 { return m.cells[1+m.n:][:m.n] }

func (m moments) covariance(i, j int) *float64 {
	return &m.cells[1+2*m.n+max(i, j)*(max(i, j)+1)/2+min(i, j)]
}

// add takes in a weighted point, by Pébay's (2008) updates. The higher moments are sums until finish.
func (m moments) add(x []float64, weight float64) {
	before, means := m.cells[0], m.means()
	m.cells[0] += weight
	share := weight / m.cells[0]
	for i, mean := range means {
		d := x[i] - mean
		m.thirds()[i] += d * share * (d*d*before*(1-2*share) - 3**m.covariance(i, i))
		for j := range i + 1 {
			*m.covariance(i, j) += d * (x[j] - means[j]) * before * share
		}
	}
	for i := range means {
		means[i] += share * (x[i] - means[i])
	}
}

func (m moments) finish() { floats.Scale(1/m.cells[0], m.cells[1+m.n:]) }

// A tally gathers the moments of some variables in each of some groups.
type tally struct {
	variables []variable
	cases     [][]float64
	point     []float64
}

func (t *tally) add(group int, columns [][]float64, row int, weight float64) {
	t.point = t.point[:0]
	for _, v := range t.variables {
		t.point = append(t.point, columns[v.Column][row])
	}
	n, width := len(t.point), momentsWidth(len(t.point))
	for at := 0; ; at += width {
		if at == len(t.cases[group]) {
			t.cases[group] = append(t.cases[group], make([]float64, width)...)
		}
		if m := (moments{n, t.cases[group][at:][:width]}); m.cells[0] == 0 || t.isIn(m) {
			m.add(t.point, weight)
			return
		}
	}
}

// isIn reports whether the point has a case's discrete values.
func (t *tally) isIn(m moments) bool {
	for i, v := range t.variables {
		if v.Discrete && m.means()[i] != t.point[i] {
			return false
		}
	}
	return true
}

// finish reports whether every group has moments.
func (t *tally) finish() bool {
	for _, cases := range t.cases {
		for cells := range slices.Chunk(cases, momentsWidth(len(t.variables))) {
			moments{len(t.variables), cells}.finish()
		}
	}
	return !slices.ContainsFunc(t.cases, func(cases []float64) bool { return cases == nil || !numeric.Finite(vec.Sum(cases)) })
}

// knownGroupsAt returns those of each factor that has columns, or nil if the fit has none at theta.
func (b *Bound) knownGroupsAt(theta []float64) (all []KnownGroups) {
	_, together := b.integral()
	u, tallies := together.Units, []*tally(nil)
	var visitors []groupVisitor
	for _, key := range b.program.effectGrouping().Groups {
		heads := headsOf(u, key)
		known, t := KnownGroups{Labels: map[string][]string{}}, &tally{cases: make([][]float64, len(heads))}
		for _, v := range b.program.variables {
			if v.Key != key && (v.Key < 0 || frame.Varies(u.Columns[v.Key], u.Columns[key]) >= 0) {
				continue
			}
			known.Variables, t.variables = append(known.Variables, v.name), append(t.variables, v)
			for _, name := range v.effect.by {
				if known.Labels[name] == nil {
					known.Labels[name] = labelsOf(u.Rows, name, heads)
				}
			}
		}
		known.Moments = t.cases
		all, tallies, visitors = append(all, known), append(tallies, t), append(visitors, groupVisitor{heads, t.add})
	}
	b.visitPosterior(theta, visitors)
	if slices.ContainsFunc(tallies, func(t *tally) bool { return !t.finish() }) {
		return nil
	}
	return all
}

// labelsOf returns some rows' values in a column of their table as they were written, or nil
// if it has no such column.
func labelsOf(r *frame.Rows, name string, rows []int) (labels []string) {
	table := frame.TableOf(r)
	c, err := table.Column(name)
	if err != nil {
		return nil
	}
	padded := frame.Padded(table, name)
	for _, row := range rows {
		place := frame.Place(r, row)
		if len(c.Text) > 0 {
			labels = append(labels, c.Text[place])
		} else if text, ok := padded[c.Numbers[place]]; ok {
			labels = append(labels, text)
		} else {
			labels = append(labels, frame.LevelName(c.Numbers[place]))
		}
	}
	return labels
}

// A knownFactor is a [KnownGroups] that is checked against its model.
type knownFactor struct {
	KnownGroups
	key    int
	places []int    // of its variables among the model's
	by     []string // the columns of its labels
}

// knownFactors checks what a fit has kept. It puts a factor before those that hold its groups.
func (prog *program) knownFactors(all []KnownGroups) (factors []knownFactor, err error) {
	keys := prog.effectGrouping().Groups
	if len(all) != len(keys) {
		return nil, fmt.Errorf("the fit holds the groups of %d factors, and its model has %d", len(all), len(keys))
	}
	for i, known := range all {
		f := knownFactor{KnownGroups: known, key: keys[i]}
		for _, name := range known.Variables {
			place := slices.IndexFunc(prog.variables, func(v variable) bool { return v.name == name && v.Key >= 0 })
			if place < 0 || slices.Contains(f.places, place) {
				return nil, fmt.Errorf("the fit holds effects of %q that its model has no place for", name)
			}
			f.places, f.by = append(f.places, place), append(f.by, prog.variables[place].effect.by...)
		}
		f.by = slices.Compact(slices.Sorted(slices.Values(f.by)))
		if !f.isWhole() {
			return nil, errors.New("the labels or the moments of the fit's groups are incomplete")
		}
		factors = append(factors, f)
	}
	slices.SortStableFunc(factors, func(a, b knownFactor) int { return len(b.places) - len(a.places) })
	return factors, nil
}

func (f *knownFactor) isWhole() bool {
	width := momentsWidth(len(f.places))
	return len(f.by) > 0 && !slices.ContainsFunc(f.by, func(name string) bool { return len(f.Labels[name]) != len(f.Moments) }) &&
		!slices.ContainsFunc(f.Moments, func(cases []float64) bool { return len(cases) == 0 || len(cases)%width != 0 })
}

// groupsOf returns the known group of each of some new rows, or -1. The data has their columns.
func (f *knownFactor) groupsOf(data *frame.Data, r *frame.Rows) []float64 {
	groups, rows := slices.Repeat([]float64{-1}, r.Len), new(line).places(r)
	var old, given [][]string
	for _, name := range f.by {
		if !slices.Contains(data.Names(), name) {
			return groups
		}
		old, given = append(old, f.Labels[name]), append(given, labelsOf(r, name, rows))
	}
	// One file may have 7 where another has 007, but a label as it was written comes first.
	for _, spell := range []func(string) string{asNumber, func(label string) string { return label }} {
		places := make(map[string]int, len(f.Moments))
		for group := range f.Moments {
			places[joinedLabel(old, group, spell)] = group
		}
		for row := range groups {
			if group, ok := places[joinedLabel(given, row, spell)]; ok {
				groups[row] = float64(group)
			}
		}
	}
	return groups
}

func joinedLabel(columns [][]string, i int, spell func(string) string) string {
	var b strings.Builder
	for _, labels := range columns {
		b.WriteString(spell(labels[i]))
		b.WriteByte(0)
	}
	return b.String()
}

// asNumber respells a label that is a number, unless a float64 may have lost some of its digits.
func asNumber(label string) string {
	if x, err := strconv.ParseFloat(label, 64); err == nil && math.Abs(x) < 1e15 {
		return frame.LevelName(x)
	}
	return label
}
