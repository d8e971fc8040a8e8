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
	domain, start := b.domain(s.Clauses), []float64(nil)
	for _, c := range s.Clauses {
		if !c.Word.Is("start") {
			continue
		}
		if start != nil {
			c.Word.At.Failf("the line has two starts")
		}
		start = []float64{b.constant(c.Value)}
		if !domain.Contains(start[0]) {
			c.Value.Begins().Failf("the start %v is outside %v", start[0], domain)
		}
	}
	simplex := slices.ContainsFunc(s.Clauses, func(c syntax.Clause) bool { return c.Value == nil })
	for _, name := range s.Names {
		b.checkParamName(name.Token)
		switch {
		case name.Form == syntax.Index:
			b.addVector(name, domain, start, simplex)
		case simplex:
			name.At.Failf("a simplex needs a vector, as in param %s[3] in simplex", syntax.Spell(name.Text))
		default:
			b.checkRoom(name.At, 1)
			b.declare(name.Token, b.nextParam(domain))
			b.addParam(Param{Name: name.Text, Domain: domain, Start: start})
		}
	}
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
	if b.size+params > maxParams {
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
		case c.Value == nil:
			if given != [2]bool{} {
				c.Word.At.Failf("a simplex takes no other bound")
			}
			ends, closed, given = [2]float64{0, 1}, [2]bool{true, true}, [2]bool{true, true}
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
