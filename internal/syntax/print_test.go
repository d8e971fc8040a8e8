package syntax

import (
	"fmt"
	"math"
	"strings"
	"testing"

	"github.com/mle/mle/constraint"
)

// shape writes a tree with every bracket, so that two are equal if their shapes are.
func shape(x *Node) string {
	if x == nil {
		return "nil"
	}
	var parts []string
	for _, part := range x.Parts {
		parts = append(parts, shape(part))
	}
	return fmt.Sprintf("(%d %q %q %t %s)", x.Form, x.Text, x.Label, x.ClosedAbove, strings.Join(parts, " "))
}

func shapes(statements []*Statement) (all string) {
	for _, s := range statements {
		all += fmt.Sprint("\n", s.Kind, shape(s.Value))
		for _, name := range s.Names {
			all += shape(name)
		}
		for _, c := range s.Clauses {
			all += c.Word.Text + shape(c.Value)
		}
	}
	return all
}

func TestPrintedTextParsesToTheSameTree(t *testing.T) {
	kinds := map[StatementKind]bool{}
	for _, text := range []string{
		"param a, b[3], `c d`[site] > -1 <= (1 < 2) start 2*3",
		"param w[2] in simplex",
		"param p in (0, 1]",
		`y in ["low", "very high"] ~ ordered_logit(slopes(b, log( x )), cut)`,
		"predict p = 1 - q", "predict = 2", "series by a, b", "order by day", "v = sum(x by g, h) + previous(v, 0)", "random [a, b] by g, h ~ f(0, 1)", "random s ~ markov(T)", "random ~ f(0)",
		"param c[3] in increasing > 0 start [1, 2, 3]", "param R[3] in correlation", "param skill[home, away]",
		"[x, y] ~ f([a, -b], [[1 - p, p], [T[2,1], 2*[q]]])",
		"v = (a - b) - (c - d)/(e*f) + -(g + h)",
		"v = (a^b)^c + a^b^c + (-a)^b + -a^b + a^-b*c + a**(b*c) - - a",
		`v = ((a < b) == (c or d and e)) and (f or g) and site != "a b"`,
		"v = linear(b, log(x)+1, factor(z)) + b[city=New York] + `pi`*pi # a comment",
		"y ~ mixture(p, normal(a, 1) truncated [0, 1), q, density(u in (0, inf), -u)) censored left if a or b censored right if c",
		"between(a, b) ~ gamma(1, k) truncated (0, 9) truncated (entry, inf)",
		"constraint a + b <= 1", "weight by 2*w", "sampling weight by `by`", "cluster by site", "penalize by a^2",
		`report m = quantile(0.5) at x = -1, site = "north"`,
	} {
		tree := Parse(text)
		kinds[tree[0].Kind] = true
		printed, _ := Print(tree)
		if got, want := shapes(Parse(printed)), shapes(tree); got != want {
			t.Errorf("%s is printed as %s", text, printed)
		}
	}
	if len(kinds) != len(grammar) {
		t.Errorf("%d kinds of statement were tried, want all %d", len(kinds), len(grammar))
	}
}

func TestPrintKeepsParametersApartFromColumns(t *testing.T) {
	line := func(column string) []*Statement {
		law := NewNode(Call, "normal", Name("mean"), Column("mean_"))
		law = NewNode(Truncated, "truncated", law, NewNode(Range, "(", Number(-2), Number(math.Inf(1))))
		return []*Statement{
			Declare(Name("mean"), constraint.AtLeast(0)),
			{Kind: DistributionStatement, Names: []*Node{Column(column)}, Value: law},
		}
	}
	text, aliases := Print(line("mean"))
	if want := "param mean__ >= 0\nmean ~ normal(mean__, mean_) truncated (-2, inf)\n"; text != want || len(aliases) != 1 || aliases["mean__"] != "mean" {
		t.Errorf("got %q and %v, want %q with one alias", text, aliases, want)
	}
	if text, _ := Print(line("a`b")); text != "" {
		t.Errorf("a name that no text can hold is printed in %q", text)
	}
}
