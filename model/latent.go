package model

import (
	"maps"
	"math"
	"slices"

	"github.com/mle/mle/internal/syntax"
)

// randomStatement returns the statement that a line of a field Random stands for.
func randomStatement(line string) *syntax.Statement {
	parsed := syntax.Parse("random " + line)
	if len(parsed) != 1 || parsed[0].Kind != syntax.RandomStatement || parsed[0].Value.Is("markov") {
		failf("Random has %q, want one line such as \"u by herd ~ normal(0, tau)\"", line)
	}
	return parsed[0]
}

// lowerLaw lowers the law below the parameters and the latent variables that its arguments may use.
func (o Observed) lowerLaw(t *tree) *syntax.Node {
	for _, p := range o.Params {
		t.declare(p)
	}
	for _, line := range o.Random {
		s := randomStatement(line)
		t.markDeclared(s.Value)
		t.Statements = append(t.Statements, s)
	}
	t.Laplace, t.arguments = o.Laplace, maps.Clone(o.Arguments)
	law := t.law(o.Law, "")
	if left := slices.Sorted(maps.Keys(t.arguments)); len(left) > 0 {
		failf("Arguments has %s, which %s does not take", left[0], nameOf(law))
	}
	if transform := syntax.ParseExpression(o.Transform); transform != nil {
		law = syntax.NewNode(syntax.Call, "transformed", transform, law)
	}
	t.markDeclared(law)
	return law
}

// declare adds a single parameter.
func (t *tree) declare(p Param) {
	switch err := p.Domain.Check(); {
	case p.Name == "":
		failf("a parameter has no name")
	case err != nil:
		failf("parameter %s: %v", p.Name, err)
	case p.Block != nil || len(p.Start) > 1:
		failf("parameter %s: an Observed takes single parameters; a list such as [p, 1 - p] joins them", p.Name)
	}
	s := syntax.Declare(syntax.Name(p.Name), p.Domain)
	if len(p.Start) == 1 && !math.IsNaN(p.Start[0]) {
		s.Clauses = append(s.Clauses, syntax.Clause{Word: syntax.Word("start"), Value: syntax.Number(p.Start[0])})
	}
	t.Statements = append(t.Statements, s)
}

// markDeclared marks the parameters in a parsed expression as a tree's own, so that they
// print under the same name as their declarations do.
func (t *tree) markDeclared(x *syntax.Node) {
	declares := func(s *syntax.Statement) bool { return s.Kind == syntax.ParamStatement && s.Names[0].Text == x.Text }
	if x.Form == syntax.Leaf && x.IsName() && x.Kind != syntax.ColumnToken && slices.ContainsFunc(t.Statements, declares) {
		x.Kind = syntax.QuotedToken
	}
	for _, part := range x.Parts {
		t.markDeclared(part)
	}
}

// argument returns the expression that Arguments has for a name, or nil.
func (t *tree) argument(name string) *syntax.Node {
	text, ok := t.arguments[name]
	if !ok {
		return nil
	}
	delete(t.arguments, name)
	x := syntax.ParseExpression(text)
	if x == nil {
		failf("Arguments has no expression for %s", name)
	}
	return x
}
