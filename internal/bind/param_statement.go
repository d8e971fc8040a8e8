package bind

import (
	"cmp"
	"math"
	"slices"

	"github.com/mle/mle/constraint"
	"github.com/mle/mle/internal/expr"
	"github.com/mle/mle/internal/syntax"
)

func (b *builder) addParams(s *syntax.Statement) {
	d := stated{domain: b.domain(s.Clauses), shape: shapeOf(s.Clauses)}
	for _, c := range s.Clauses {
		if c.Word.Is("start") {
			b.addStart(&d, c)
		}
	}
	for _, name := range s.Names {
		b.checkParamName(name.Token)
		switch {
		case name.Form == syntax.Index:
			b.addVector(name, d)
		case d.shape != "":
			name.At.Failf("%s needs a vector, as in param %s[3] in %s", shapes[d.shape].noun, syntax.Spell(name.Text), d.shape)
		default:
			b.checkRoom(name.At, 1)
			b.declare(name.Token, b.nextParam(d.domain))
			b.addParam(Param{Name: name.Text, Domain: d.domain, Start: d.startOf(name.Token, 1)})
		}
	}
}

// stated is what a line says of each name that it declares.
type stated struct {
	domain constraint.Domain
	shape  string // one of syntax.Shapes, or empty
	// start has one value for all entries, or one for each.
	start   []float64
	startAt syntax.Pos
}

func (b *builder) addStart(d *stated, c syntax.Clause) {
	if d.start != nil {
		c.Word.At.Failf("the line has two starts")
	}
	d.startAt = c.Value.Begins()
	for _, x := range flatten(c.Value) {
		v := b.constant(x)
		if !d.domain.Contains(v) {
			x.Begins().Failf("the start %v is outside %v", v, d.domain)
		}
		d.start = append(d.start, v)
	}
}

// startOf returns the start of each of a name's n entries, or nil.
func (d stated) startOf(name syntax.Token, n int) []float64 {
	if len(d.start) <= 1 {
		return slices.Repeat(d.start, n)
	}
	if len(d.start) != n {
		d.startAt.Failf("there are %d starts, and %s needs %d", len(d.start), syntax.Spell(name.Text), n)
	}
	return d.start
}

func (b *builder) addParam(p Param) {
	b.paramNames = append(b.paramNames, p.Name)
	p.Name = cmp.Or(b.spec.Aliases[p.Name], p.Name)
	b.params = append(b.params, p)
}

func (b *builder) checkParamName(name syntax.Token) {
	if name.Text == "loglik" {
		name.At.Failf("loglik cannot be a parameter")
	}
	if column := slices.Index(b.columns, name.Text); column >= 0 {
		b.columnAt[column].Failf("%s is used before its declaration on line %d", syntax.Spell(name.Text), name.At.Line())
	}
}

func (b *builder) checkRoom(at syntax.Pos, params int) {
	if b.size-b.levelParams+params > maxParams {
		at.Failf("the model has more than the limit of %d parameters", maxParams)
	}
}

func (b *builder) nextParam(d constraint.Domain) expr.Expr {
	b.size, b.domains = b.size+1, append(b.domains, d)
	return b.g.Param(b.size-1, signOf(d))
}

func signOf(d constraint.Domain) expr.Sign {
	lo, closed := d.Lower()
	if !closed {
		lo = math.Nextafter(lo, math.Inf(1))
	}
	hi, _ := d.Upper()
	return expr.SignOf(lo, hi)
}

// domain returns the interval that a declaration's clauses state.
func (b *builder) domain(clauses []syntax.Clause) constraint.Domain {
	const below, above = 0, 1
	var closed, given [2]bool
	ends := [2]float64{math.Inf(-1), math.Inf(1)}
	var domain constraint.Domain
	for _, c := range clauses {
		set := func(side int, x *syntax.Node, isClosed bool) {
			if given[side] {
				c.Word.At.Failf("the line has two %s bounds", [2]string{"lower", "upper"}[side])
			}
			ends[side], closed[side], given[side] = b.constant(x), isClosed, true
		}
		switch word := c.Word.Text; {
		case isShape(c):
			own := shapes[c.Value.Text]
			if own.domain == constraint.Real {
				continue
			}
			if given != [2]bool{} {
				c.Word.At.Failf("%s takes no other bound", own.noun)
			}
			ends[below], closed[below] = own.domain.Lower()
			ends[above], closed[above] = own.domain.Upper()
			given = [2]bool{true, true}
		case word == "in":
			set(below, c.Value.Parts[0], c.Value.Is("["))
			set(above, c.Value.Parts[1], c.Value.ClosedAbove)
		case word[0] == '>':
			set(below, c.Value, word == ">=")
		case word[0] == '<':
			set(above, c.Value, word == "<=")
		}
		domain = constraint.Interval(ends[below], ends[above], closed[below], closed[above])
		if err := domain.Check(); err != nil {
			c.Word.At.Failf("%v", err)
		}
	}
	return domain
}

// constant returns the value of a bound or a start.
func (b *builder) constant(x *syntax.Node) float64 {
	e := b.expression(x)
	v, ok := b.g.Constant(e)
	switch {
	case b.g.UsesParams(e):
		x.Begins().Failf("want a constant; a constraint line relates parameters")
	case !ok:
		x.Begins().Failf("want a constant; a limit that the data sets goes in loglik, as if(x <= top, …, -inf)")
	case math.IsNaN(v):
		x.Begins().Failf("this is not a number")
	}
	return v
}
