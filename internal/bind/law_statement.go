package bind

import (
	"math"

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
		seen.low, seen.high = b.dataExpression(left.Parts[0], "an end of between"), b.dataExpression(left.Parts[1], "an end of between")
	} else {
		seen.low = b.dataExpression(left, "the left of ~")
		seen.high = seen.low
		if left.Form == syntax.Leaf {
			seen.name = syntax.Spell(left.Text)
		}
	}
	l := b.law(s.Value, 0)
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
		const what = "an end of a truncated range"
		ends := x.Parts[1].Parts
		return b.truncate(b.law(x.Parts[0], depth), b.dataExpression(ends[0], what), b.dataExpression(ends[1], what), x.At)
	case x.Form == syntax.GoFunction:
		return b.functionLaw(b.callOf(x))
	case x.Form != syntax.Call:
		x.Begins().Failf("want a distribution, such as normal(mean, sd)")
	case jointFamilyOf(x) != nil:
		x.At.Failf("%s is for a list of values, as in [x, y] ~ %[1]s(…), and cannot be part of a mixture", x.Text)
	case x.Is("mixture"):
		return b.mixture(x, depth)
	case x.Is("categorical"):
		return b.categorical(x)
	case links[x.Text] != nil:
		return b.ordered(x)
	case x.Is("density"):
		return b.customDensity(x)
	}
	f, err := family.Named(x.Text)
	if err != nil {
		if hint := syntax.Suggest(x.Text, append(jointNames(), "mixture", "density", "categorical", "ordered_logit", "ordered_probit")); hint != "" {
			x.At.Failf("there is no distribution %s%s", x.Text, hint)
		}
		x.At.Failf("%v", err)
	}
	if len(x.Parts) != len(f.Arguments()) {
		x.At.Failf("want %v, not %d arguments", f, len(x.Parts))
	}
	return b.family(f, b.expressions(x.Parts), x.At)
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
		weights, components = append(weights, b.expression(x.Parts[i])), append(components, b.law(x.Parts[i+1], depth+1))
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
