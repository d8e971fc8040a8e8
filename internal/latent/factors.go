package latent

import (
	"errors"
	"math"
	"slices"

	"github.com/mle/mle/internal/frame"
	"github.com/mle/mle/internal/vec"
)

// A factor is one way of grouping rows, with the variables that have a value for each group.
type factor struct {
	key    int // the column of its codes, or -1 for the rows
	groups int
	// eachRow says that a variable is declared for each row.
	eachRow bool
	// variables lists them all, axes the continuous ones' axes, and discrete the others.
	variables, axes, discrete []int
}

// factorsOf returns the factors, from the fewest groups to the most. Keys that group the rows
// alike make one.
func (p *Plan) factorsOf(u *frame.Units) (factors []factor) {
	for i, v := range p.variables {
		own := factor{key: v.Key, groups: u.Len}
		if v.Key >= 0 {
			_, most, _ := vec.Range(u.Columns[v.Key])
			own.groups = int(most) + 1
		}
		at := slices.IndexFunc(factors, func(f factor) bool { return f.groups == own.groups && within(u, f, own) })
		if at < 0 {
			at, factors = len(factors), append(factors, own)
		}
		f := &factors[at]
		f.variables, f.eachRow = append(f.variables, i), f.eachRow || v.Key < 0
		if v.Discrete {
			f.discrete = append(f.discrete, i)
		} else {
			f.axes = append(f.axes, slices.Index(p.continuous, i))
		}
	}
	slices.SortStableFunc(factors, func(a, b factor) int { return a.groups - b.groups })
	return factors
}

// within reports whether each group of inner lies in one group of outer.
func within(u *frame.Units, inner, outer factor) bool {
	if inner.groups == u.Len || inner.key == outer.key {
		return true
	}
	return outer.key >= 0 && frame.Varies(u.Columns[outer.key], u.Columns[inner.key]) < 0
}

func nested(u *frame.Units, factors []factor) bool {
	for i := 1; i < len(factors); i++ {
		if !within(u, factors[i], factors[i-1]) {
			return false
		}
	}
	return true
}

// Crossed reports whether some factors are not nested.
func (e *Engine) Crossed() bool { return e.crossed }

// Corner returns about a share of the rows of crossed factors: those in the first groups of
// the smallest and of the largest. The first row is always among them.
func (e *Engine) Corner(u *frame.Units, share float64) *frame.Units {
	const fewGroups = 50 // of the smallest factor cost little
	keyed := slices.DeleteFunc(slices.Clone(e.factors), func(f factor) bool { return f.key < 0 })
	small, large := &keyed[0], &keyed[len(keyed)-1]
	_, smallMost := u.Range(small.key)
	_, largeMost := u.Range(large.key)
	among := func(f *factor, last float64, row int) bool {
		return u.Columns[f.key][row] <= last || e.isReference(u, f, row)
	}
	part := min(1, max(math.Sqrt(share), fewGroups/(smallMost+1)))
	return u.Filter(func(row int) bool {
		return among(large, share/part*largeMost, row) && among(small, part*smallMost, row)
	})
}

// isReference reports whether a row has the level of a factor that stands for 0. Without its rows,
// a sample says nothing of an intercept.
func (e *Engine) isReference(u *frame.Units, f *factor, row int) bool {
	l := e.variables[f.variables[0]].Levels
	return l != nil && int(u.Columns[l.Code][row]) < l.Skip
}

// Anchor returns the unit that a sample of levels needs for that reason, or -1.
func (e *Engine) Anchor(u *frame.Units) int {
	for unit := 0; unit < u.Count() && e.maximized(); unit++ {
		if e.isReference(u, &e.factors[len(e.factors)-1], u.Starts[unit]) {
			return unit
		}
	}
	return -1
}

// firstContinuous returns the coarsest factor that has a continuous variable, or their number.
func (e *Engine) firstContinuous() int {
	if i := slices.IndexFunc(e.factors, func(f factor) bool { return len(f.axes) > 0 }); i >= 0 {
		return i
	}
	return len(e.factors)
}

// checkDiscrete refuses a discrete variable between continuous ones and finer groups, for
// which no mode could be found.
func (e *Engine) checkDiscrete() error {
	for i, f := range e.factors {
		if len(f.discrete) > 0 && i > e.firstContinuous() && i < len(e.factors)-1 {
			return errors.New("a discrete random variable within the groups of a continuous one must have the finest groups of all")
		}
	}
	return nil
}

// A grouping is a factor on the rows of one batch.
type grouping struct {
	// of has each row's group, from 0, and heads each group's first row.
	of, heads []int32
	adjacent  bool // each group's rows follow one another
}

// set groups so many rows by codes that run on from the first one's, or singly if those are nil.
func (g *grouping) set(codes []float64, rows int) {
	g.of, g.heads, g.adjacent = g.of[:0], g.heads[:0], true
	for i := range rows {
		at := int32(i)
		if codes != nil {
			at = int32(codes[i] - codes[0])
		}
		if int(at) == len(g.heads) {
			g.heads = append(g.heads, int32(i))
		}
		g.of, g.adjacent = append(g.of, at), g.adjacent && int(at) == len(g.heads)-1
	}
}

func (g *grouping) size() int { return len(g.heads) }

// members lists the rows group by group, and where each group's begin there.
func (g *grouping) members() (rows, starts []int32) {
	rows, starts = make([]int32, len(g.of)), make([]int32, g.size()+2)
	for _, group := range g.of {
		starts[group+2]++
	}
	for i := 2; i < len(starts); i++ {
		starts[i] += starts[i-1]
	}
	for row, group := range g.of {
		rows[starts[group+1]] = int32(row)
		starts[group+1]++
	}
	return rows, starts[:g.size()+1]
}

// sum stores in dst each group's sum of values on the rows.
func (g *grouping) sum(dst, values []float64) {
	switch {
	case len(g.heads) == len(g.of):
		copy(dst, values)
	case g.adjacent:
		to := len(g.of)
		for i := len(g.heads) - 1; i >= 0; i-- {
			from, sum := int(g.heads[i]), 0.0
			for _, v := range values[from:to] {
				sum += v
			}
			dst[i], to = sum, from
		}
	default:
		clear(dst)
		addInto(dst, values, g.of)
	}
}

// addProducts adds to each of dst, from the place at on, each group's sum of values times a column.
func (g *grouping) addProducts(dst [][]float64, at int, values []float64, columns [][]float64) {
	values = values[:len(g.of)]
	j := 0
	// Four sums at once hide the time that each addition takes.
	for ; g.adjacent && j+4 <= len(columns); j += 4 {
		a, b, c, d := columns[j][:len(values)], columns[j+1][:len(values)], columns[j+2][:len(values)], columns[j+3][:len(values)]
		to := len(values)
		for i := len(g.heads) - 1; i >= 0; i-- {
			var sa, sb, sc, sd float64
			from := int(g.heads[i])
			for row := from; row < to; row++ {
				v := values[row]
				sa, sb, sc, sd = sa+v*a[row], sb+v*b[row], sc+v*c[row], sd+v*d[row]
			}
			dst[j][at+i] += sa
			dst[j+1][at+i] += sb
			dst[j+2][at+i] += sc
			dst[j+3][at+i] += sd
			to = from
		}
	}
	for ; j < len(columns); j++ {
		sums, column := dst[j][at:], columns[j][:len(values)]
		for row, group := range g.of {
			sums[group] += values[row] * column[row]
		}
	}
}

// addInto adds each value to its place in dst, and spread takes each from its place in src.
func addInto(dst, values []float64, places []int32) {
	for i, at := range places {
		dst[at] += values[i]
	}
}

func spread(dst, src []float64, places []int32) {
	dst = dst[:len(places)]
	for i, at := range places {
		dst[i] = src[at]
	}
}
