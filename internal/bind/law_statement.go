package bind

import (
	"math"
	"slices"

	"github.com/mle/mle/internal/expr"
	"github.com/mle/mle/internal/family"
	"github.com/mle/mle/internal/syntax"
)

// maxLawDepth bounds the nesting of mixtures in a text, each level of which multiplies the work.
const maxLawDepth = 3

// addDistribution gives a line with ~ its meaning.
func (b *builder) addDistribution(s *syntax.Statement) {
	left := s.Names[0]
	if left.Form == syntax.List {
		b.addJoint(s)
		return
	}
	seen := measurement{name: "the value", left: b.g.Const(0), right: b.g.Const(0)}
	if left.Form == syntax.Call && left.Is("between") {
		if len(left.Parts) != 2 {
			left.At.Failf("between takes 2 arguments, a low and a high end, not %d", len(left.Parts))
		}
		if len(s.Clauses) > 0 {
			s.Clauses[0].Word.At.Failf("between needs no censoring; give such a row an infinite end")
		}
		seen.low, seen.high = b.expression(left.Parts[0]), b.expression(left.Parts[1])
	} else {
		seen.low = b.expression(left)
		seen.high = seen.low
		if left.Form == syntax.Leaf {
			seen.name = syntax.Spell(left.Text)
		}
	}
	l := b.lawOf(&seen, s)
	if left.Form == syntax.Labelled {
		seen.name = syntax.Spell(left.Parts[0].Text)
		b.nameValues(l, left)
	}
	for _, c := range s.Clauses {
		side := &seen.right
		if c.Word.Is("left") {
			side = &seen.left
		}
		if !b.isFalse(*side) {
			c.Word.At.Failf("the line is censored %s twice; join the conditions with or", c.Word.Text)
		}
		*side = b.dataExpression(c.Value, "a condition of censoring")
	}
	b.addLine(l, seen, s.At)
}

// lawOf returns the law of a line's measurement, from which it takes any parameters.
func (b *builder) lawOf(seen *measurement, s *syntax.Statement) *law {
	if b.g.UsesParams(seen.low) || b.g.UsesParams(seen.high) {
		if s.Once {
			s.Names[0].Begins().Failf("the left of ~ cannot depend on a parameter in a term counted once")
		}
		return b.unwrap(seen, s.Names[0], s.Value)
	}
	for _, end := range []expr.Expr{seen.low, seen.high} {
		if column, ok := b.g.ColumnIndex(end); ok && !s.Once && !slices.Contains(b.subjects, column) {
			b.subjects = append(b.subjects, column)
		}
	}
	defer func() { b.subjects = nil }()
	return b.law(s.Value, 0)
}

// dataExpression returns the expression for a node that may use no parameter.
func (b *builder) dataExpression(x *syntax.Node, what string) expr.Expr {
	e := b.expression(x)
	if b.g.UsesParams(e) {
		x.Begins().Failf("%s cannot depend on a parameter", what)
	}
	return e
}

// law returns the distribution that a node stands for.
func (b *builder) law(x *syntax.Node, depth int) *law {
	switch {
	case x.Form == syntax.Truncated:
		return b.truncatedBy(b.law(x.Parts[0], depth), x)
	case x.Form == syntax.GoFunction:
		return b.functionLaw(b.callOf(x))
	case x.Form != syntax.Call:
		x.Begins().Failf("want a distribution, such as normal(mean, sd)")
	case jointFamilyOf(x) != nil:
		x.At.Failf("%s is for a list of values, as in [x, y] ~ %[1]s(…), and cannot be part of a mixture", x.Text)
	case x.Is("mixture"):
		return b.mixture(x, depth)
	case x.Is("transformed"):
		return b.transformedCall(x, depth)
	case isPoint(x):
		x.At.Failf("point belongs only in a mixture, as in mixture(p, point(0), 1 - p, poisson(mean))")
	case x.Is("categorical"):
		return b.categorical(x)
	case links[x.Text] != nil:
		return b.ordered(x)
	case x.Is("density"):
		return b.customDensity(x)
	}
	f, err := family.Named(x.Text)
	if err != nil {
		if hint := syntax.Suggest(x.Text, append(jointNames(), "mixture", "point", "transformed", "density", "categorical", "ordered_logit", "ordered_probit")); hint != "" {
			x.At.Failf("there is no distribution %s%s", x.Text, hint)
		}
		x.At.Failf("%v", err)
	}
	if len(x.Parts) != len(f.Arguments()) {
		x.At.Failf("want %v, not %d arguments", f, len(x.Parts))
	}
	return b.family(f, b.expressions(x.Parts), x.At)
}

// truncatedBy returns l, cut to the range of the node x.
func (b *builder) truncatedBy(l *law, x *syntax.Node) *law {
	const what = "an end of a truncated range"
	ends := x.Parts[1].Parts
	return b.truncate(l, b.dataExpression(ends[0], what), b.dataExpression(ends[1], what), x.At)
}

func (b *builder) mixture(x *syntax.Node, depth int) *law {
	if len(x.Parts) < 4 || len(x.Parts)%2 != 0 {
		x.At.Failf("want mixture(weight, distribution, weight, distribution, …)")
	}
	if depth == maxLawDepth && b.hasText {
		x.At.Failf("mixtures are nested more than %d deep", maxLawDepth)
	}
	var weights []expr.Expr
	var components []*law
	for i := 0; i < len(x.Parts); i += 2 {
		weights, components = append(weights, b.expression(x.Parts[i])), append(components, nil)
		if !isPoint(x.Parts[i+1]) {
			components[i/2] = b.law(x.Parts[i+1], depth+1)
		}
	}
	discrete := slices.ContainsFunc(components, func(c *law) bool { return c != nil && c.discrete })
	for i, c := range components {
		if c == nil { // a point mass is of the others' kind
			components[i] = b.point(x.Parts[2*i+1], discrete)
		}
	}
	return b.mix(weights, components, x.At)
}

func (b *builder) customDensity(x *syntax.Node) *law {
	if len(x.Parts) != 2 || x.Parts[0].Form != syntax.Local {
		x.At.Failf("want density(u in [low, high], an expression in u)")
	}
	name, ends := x.Parts[0].Token, x.Parts[0].Parts[0].Parts
	lo, hi := b.expression(ends[0]), b.expression(ends[1])
	least, greatest := math.Inf(-1), math.Inf(1)
	if v, ok := b.g.Constant(lo); ok {
		least = math.Nextafter(v, greatest)
	}
	if v, ok := b.g.Constant(hi); ok {
		greatest = v
	}
	local, hidden := &declaration{Token: name, e: b.g.Local(expr.SignOf(least, greatest))}, b.declared[name.Text]
	b.declared[name.Text] = local
	logf := b.g.LogOfIntegrand(b.expression(x.Parts[1]))
	b.declared[name.Text] = hidden
	return b.density(local.e, logf, lo, hi, x.At)
}
