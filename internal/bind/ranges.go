package bind

import (
	"math"
	"slices"

	"github.com/mle/mle/constraint"
	"github.com/mle/mle/internal/expr"
	"github.com/mle/mle/internal/frame"
)

// An argument is a value that a law needs in a range, such as "the sd of normal".
type argument struct {
	value  expr.Expr
	domain constraint.Domain
	what   string
}

// A narrowing is a parameter's declared domain, and what the ranges of arguments leave of it.
type narrowing struct {
	declared, domain constraint.Domain
	// by names the argument that sets the lower and the upper end, or is empty.
	by [2]string
}

// narrow bounds each parameter that alone decides whether an argument is in its range.
// Every law's requirements hold in all rows, so no possible point is lost.
func (b *builder) narrow() {
	if b.needsLevels {
		return
	}
	for _, a := range b.arguments {
		params, within := b.g.Confines(a.value, a.domain)
		if len(params) == 1 && !b.g.UsesRows(a.value) {
			within = b.afterRounding(a, params[0], within)
		}
		for _, i := range params {
			b.narrowTo(i, within, a.what)
		}
	}
}

// afterRounding moves a closed end inward if the argument, as it is computed there,
// falls just outside its range.
func (b *builder) afterRounding(a argument, param int, d constraint.Domain) constraint.Domain {
	const mostDoublings = 8 // of a step that begins at one rounding
	if _, plain := b.g.ParamIndex(a.value); plain {
		return d
	}
	inward := func(end float64, closed bool, toward float64) float64 {
		step := math.Nextafter(end, toward) - end
		for x, n := end, 0; closed && n < mostDoublings; n++ {
			v, _ := b.g.Constant(b.g.Substitute(a.value, b.g.Param(param, signOf(b.declaredDomain(param))), b.g.Const(x)))
			if a.domain.Contains(v) {
				return x
			}
			x = end + math.Ldexp(step, n)
		}
		return end
	}
	lo, closedBelow := d.Lower()
	hi, closedAbove := d.Upper()
	return constraint.Interval(inward(lo, closedBelow, hi), inward(hi, closedAbove, lo), closedBelow, closedAbove)
}

func (b *builder) declaredDomain(param int) constraint.Domain {
	if n, ok := b.narrowed[param]; ok {
		return n.declared
	}
	return b.domains[param]
}

// narrowTo leaves a parameter alone if no interval would remain. A fit then finds
// every point impossible, and names the argument.
func (b *builder) narrowTo(param int, within constraint.Domain, what string) {
	old := b.domains[param]
	d := expr.Intersection(old, within)
	lo, _ := d.Lower()
	hi, _ := d.Upper()
	if d == old || !(lo < hi) {
		return
	}
	n := b.narrowed[param]
	n.declared, n.domain = b.declaredDomain(param), d
	for side, end := range []func(constraint.Domain) (float64, bool){constraint.Domain.Lower, constraint.Domain.Upper} {
		was, wasClosed := end(old)
		if is, isClosed := end(d); is != was || isClosed != wasClosed {
			n.by[side] = what
		}
	}
	b.narrowed[param], b.domains[param] = n, d
}

// applyRanges gives b the narrowed domains. A start outside one is left to the search,
// as any impossible start is.
func (prog *program) applyRanges(b *Bound) {
	for i, n := range prog.narrowed {
		b.Space.Domains[i] = n.domain
		if !n.domain.Contains(b.Start[i]) {
			b.Start[i] = math.NaN()
		}
	}
}

// BoundedBy names, for a parameter's lower and upper bound, the argument whose range
// sets it. A declared bound has no name.
func BoundedBy(b *Bound, param int) [2]string {
	if b.program == nil {
		return [2]string{}
	}
	return b.program.narrowed[param].by
}

// OntoRange moves a saved estimate onto a closed bound that an argument's range sets,
// if it lies past that. A fit that knew no such bound could pass it by a rounding.
func (f *Fitted) OntoRange(param int, x float64) float64 {
	const rounding = 1e-9
	if f.program == nil {
		return x
	}
	n, ok := f.program.narrowed[param]
	if onto := n.domain.Clamp(x); ok && n.declared.Contains(x) && math.Abs(onto-x) <= rounding*max(1, math.Abs(x)) {
		return onto
	}
	return x
}

// A Breach is an argument outside its range.
type Breach struct {
	// What names the argument, and Want its range.
	What, Want string
	Value      float64
	// Row is the first in which it is outside, or -1 if all rows share it.
	Row int
	// Open says that the range leaves out the end that is nearer to the value.
	Open bool
}

// HasRanges reports whether some parameters put an argument outside its range.
func HasRanges(b *Bound) bool {
	return b.program != nil && slices.ContainsFunc(b.program.lines, func(n *line) bool {
		return slices.ContainsFunc(n.requirements, func(r requirement) bool { return b.program.graph.UsesParams(r.holds) })
	})
}

// BreachAt returns the first argument that theta puts outside its range, or nil.
func BreachAt(b *Bound, theta []float64) *Breach {
	if !HasRanges(b) || b.program.callsGo {
		return nil
	}
	g, row := b.program.graph, make([]float64, len(b.Rows.Columns))
	for _, n := range b.program.lines {
		for _, r := range n.requirements {
			if !g.UsesParams(r.holds) {
				continue
			}
			f := expr.NewScalar(g, len(theta), r.holds, r.value).Frame(nil)
			f.Set(theta)
			places := []int{0} // any row will do, if the requirement reads none
			if n.only != nil || g.UsesRows(r.holds) {
				places = n.places(b.Rows)
			}
			for _, i := range places {
				f.At(frame.Load(b.Rows, row, i))
				if f.Output(0) == 0 {
					return r.breach(f.Output(1), i, g.UsesRows(r.holds))
				}
				if !g.UsesRows(r.holds) {
					break
				}
			}
		}
	}
	return nil
}

func (r requirement) breach(value float64, row int, byRow bool) *Breach {
	if !byRow {
		row = -1
	}
	lo, closed := r.domain.Lower()
	if value > lo {
		_, closed = r.domain.Upper()
	}
	return &Breach{What: r.what, Want: r.want, Value: value, Row: row, Open: !closed}
}
