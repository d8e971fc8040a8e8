package model

import (
	"fmt"
	"slices"

	"github.com/mle/mle/internal/syntax"
)

// Categorical returns the law of the values 1 to k. With no terms, its parameters are
// their probabilities p[1] to p[k]. With terms, which are as in [Linear], it is the
// multinomial logit: b2, b3, … are the coefficients of each value's log odds against
// the first. [Observed] can name the values.
func Categorical(k int, terms ...string) Law {
	return categories{"categorical", k, slices.Clone(terms)}
}

// OrderedLogit returns the law of the values 1 to k in which P(x ≤ j) is
// logistic(cut[j] - eta). Eta is the sum of a coefficient in b times each term, as in
// [Linear], but with no intercept. [Observed] can name the values.
func OrderedLogit(k int, terms ...string) Law {
	return categories{"ordered_logit", k, slices.Clone(terms)}
}

// OrderedProbit is [OrderedLogit] with the standard normal distribution function.
func OrderedProbit(k int, terms ...string) Law {
	return categories{"ordered_probit", k, slices.Clone(terms)}
}

type categories struct {
	family string
	count  int
	terms  []string
}

func (c categories) Uses() []Use                     { return Observed{Law: c}.Uses() }
func (c categories) Bind(data *Data) (*Bound, error) { return Observed{Law: c}.Bind(data) }

// maxCategories is more than any model has parameters for.
const maxCategories = 10_000

func (c categories) lower(t *tree, suffix string) *syntax.Node {
	if c.count < 2 || c.count > maxCategories {
		failf("%s has %d values, want from 2 to %d", c.family, c.count, maxCategories)
	}
	vector := func(name string, size int, shape string) *syntax.Node {
		t.add(syntax.ParamStatement, syntax.Entry(name+suffix, syntax.Number(float64(size))), nil).Clauses = syntax.In(shape)
		return syntax.Name(name + suffix)
	}
	switch {
	case c.family != "categorical":
		eta := syntax.Number(0)
		if len(c.terms) > 0 {
			eta = linearOf("slopes", "b"+suffix, c.terms)
		}
		if more := t.argument("eta" + suffix); more != nil {
			eta = syntax.NewNode(syntax.Operator, "+", eta, more)
		}
		return syntax.NewNode(syntax.Call, c.family, eta, vector("cut", c.count-1, "increasing"))
	case len(c.terms) == 0:
		return syntax.NewNode(syntax.Call, c.family, vector("p", c.count, "simplex"))
	}
	weights := syntax.NewNode(syntax.List, "[", syntax.Number(1))
	for value := 2; value <= c.count; value++ {
		logOdds := linearOf("linear", fmt.Sprintf("b%d%s", value, suffix), c.terms)
		weights.Parts = append(weights.Parts, syntax.NewNode(syntax.Call, "exp", logOdds))
	}
	return syntax.NewNode(syntax.Call, c.family, weights)
}

// withLevels returns the left of ~ for a column whose levels are listed.
func withLevels(column *syntax.Node, levels []string) *syntax.Node {
	list := syntax.NewNode(syntax.List, "[")
	for _, level := range levels {
		list.Parts = append(list.Parts, syntax.Text(level))
	}
	return syntax.NewNode(syntax.Labelled, "in", column, list)
}
