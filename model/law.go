package model

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"sync"

	"github.com/mle/mle/internal/frame"
	"github.com/mle/mle/internal/syntax"
)

// A Law is a distribution with parameters: a [Family], a [Categorical] or ordered law, a [Mixture], a
// [Truncated] law, or a [Func] that declares its [Response]. Each is a model as
// it stands, and [Observed] says more about its data.
type Law interface {
	Model
	// lower declares the parameters, with a suffix to their names, and returns the right of ~.
	lower(t *tree, suffix string) *syntax.Node
}

// Mixture returns the mixture of two or more laws, all discrete or all
// continuous. Its parameters are the weights w[1], w[2], …, which sum to 1, then
// each component's own with its number, as in mean[1] and sd[1].
func Mixture(components ...Law) Law { return mixture(slices.Clone(components)) }

type mixture []Law

func (m mixture) Uses() []Use                     { return Observed{Law: m}.Uses() }
func (m mixture) Bind(data *Data) (*Bound, error) { return Observed{Law: m}.Bind(data) }

func (m mixture) lower(t *tree, suffix string) *syntax.Node {
	if len(m) < 2 {
		failf("a mixture needs two or more components, not %d", len(m))
	}
	weight := func(i int) *syntax.Node { return syntax.Entry("w"+suffix, syntax.Number(float64(i))) }
	t.add(syntax.ParamStatement, weight(len(m)), nil).Clauses = syntax.In("simplex")
	call := syntax.NewNode(syntax.Call, "mixture")
	for i, l := range m {
		call.Parts = append(call.Parts, weight(i+1), t.law(l, fmt.Sprintf("%s[%d]", suffix, i+1)))
	}
	return call
}

// Point returns a point mass, which is a law only as a component of a [Mixture]. At 0 it inflates
// the zeros of counts or of continuous values. At +Inf it is the share that is cured.
func Point(value float64) Law { return point(value) }

type point float64

func (p point) Uses() []Use                     { return Observed{Law: p}.Uses() }
func (p point) Bind(data *Data) (*Bound, error) { return Observed{Law: p}.Bind(data) }

func (p point) lower(*tree, string) *syntax.Node {
	return syntax.NewNode(syntax.Call, "point", syntax.Number(float64(p)))
}

// Truncated returns a law given that its value is above low and at most high.
// Either may be infinite.
func Truncated(l Law, low, high float64) Law { return truncated{l, low, high} }

type truncated struct {
	base      Law
	low, high float64
}

func (l truncated) Uses() []Use                     { return Observed{Law: l}.Uses() }
func (l truncated) Bind(data *Data) (*Bound, error) { return Observed{Law: l}.Bind(data) }

func (l truncated) lower(t *tree, suffix string) *syntax.Node {
	return truncate(t.law(l.base, suffix), syntax.Number(l.low), syntax.Number(l.high))
}

func truncate(law, low, high *syntax.Node) *syntax.Node {
	return syntax.NewNode(syntax.Truncated, "truncated", law, syntax.NewNode(syntax.Range, "(", low, high))
}

// Observed is a law with the way in which its values were seen. It is what a
// line with ~ is in a formula. Its strings are names of columns, but for the
// conditions and expressions. Some may be numbers: see [Observed.For].
type Observed struct {
	Law Law
	// Value holds the values. By default it is x, or a Func's Response.Column.
	Value string
	// Levels, if set, are what that column holds in place of 1, 2, 3, …, for a
	// [Categorical] or an ordered law. They are text, or the numbers of a column of numbers.
	Levels []string
	// Low and High take its place for bins and intervals: the value is above Low
	// and at most High. Either end may be infinite, and equal ends are exact.
	// An end that is NaN is open, if the other is not.
	Low, High string
	// CensoredRight marks the rows whose value is above the one recorded, and
	// CensoredLeft those where it is at or below. Each is a condition in the
	// formula language, such as "died == 0", or a column of 0 and 1.
	CensoredRight, CensoredLeft string
	// A row was seen only if its value is above Entry and at most Exit; a continuous
	// value may equal Entry. For limits that all rows share, see [Truncated].
	Entry, Exit string
	// Trials is the number of trials of a binomial family: a column, or a number.
	Trials string
	// Arguments gives, by name, an expression in the formula language to take the place of one of
	// the law's parameters, as "mean": "exp(linear(b, dose) + u)". It may also set "trials", and
	// "eta" adds to an ordered law's predictor. Expressions may use columns, Params and Random.
	Arguments map[string]string
	// Transform is a monotone expression of Value, or of Low or High, that follows the Law in its
	// place, as "x - loc" or "log(x)". It may use Params. The likelihood has its Jacobian, and
	// censoring, truncation and the fitted distribution are still those of the value itself.
	Transform string
	// Params are further single parameters, which come first. Random and Laplace are as in a [Func].
	Params  []Param
	Random  []string
	Laplace bool
	// Weight holds frequency weights, such as the counts of bins.
	Weight string
	// SamplingWeight, Cluster, Penalty, Once, Measured and Reports are as in a [Func], and add to
	// those of one in the law. Within one fit, these functions take turns.
	SamplingWeight, Cluster string
	Penalty, Once           func(theta []float64) float64
	Measured                []string
	Reports                 []Report

	// For sets these: the fields that are numbers, and whether Trials is not one.
	numbers        []string
	trialsInColumn bool
}

// Uses implements [Model].
func (o Observed) Uses() []Use { return usesOf(o.Compile) }

// Bind implements [Model].
func (o Observed) Bind(data *Data) (*Bound, error) { return bindTo(data, o.For(data).Compile) }

// Compile returns the model as a formula, which is quicker for many small fits.
// It has exact derivatives unless the law holds a Go function.
func (o Observed) Compile() (*Formula, error) { return compile(o.lower) }

// lower writes the model's line with ~, and what goes with it.
func (o Observed) lower(t *tree) {
	switch {
	case (o.Low == "") != (o.High == ""):
		failf("an interval needs both Low and High")
	case o.Low != "" && o.Value+o.CensoredLeft+o.CensoredRight != "":
		failf("an interval from Low to High takes the place of Value and of censoring")
	}
	t.design = frame.Design{Weight: o.Weight, SamplingWeight: o.SamplingWeight, Cluster: o.Cluster}
	if slices.Contains(o.numbers, o.Weight) {
		t.design.Weight = ""
		t.add(syntax.WeightStatement, nil, o.cell(o.Weight)).Text = o.Weight
	}
	if n, ok := number(o.Trials); ok && !o.trialsInColumn {
		t.trials = syntax.Number(n)
	} else if o.Trials != "" {
		t.trials = syntax.Column(o.Trials)
	}
	law := o.lowerLaw(t)
	if o.Trials != "" && !t.usesTrials {
		failf("%s takes no number of trials", nameOf(law))
	}
	if o.Entry+o.Exit != "" {
		law = truncate(law, o.cellOr(o.Entry, math.Inf(-1)), o.cellOr(o.Exit, math.Inf(1)))
	}
	value := syntax.Column(cmp.Or(o.Value, t.response, "x"))
	if o.Low != "" {
		value = syntax.NewNode(syntax.Call, "between", o.cell(o.Low), o.cell(o.High))
	}
	if o.Levels != nil {
		value = withLevels(value, o.Levels)
	}
	line := t.add(syntax.DistributionStatement, value, law)
	for _, c := range []struct{ side, text string }{{"left", o.CensoredLeft}, {"right", o.CensoredRight}} {
		if condition := syntax.ParseExpression(c.text); condition != nil {
			condition.MarkColumns()
			line.Clauses = append(line.Clauses, syntax.Clause{Word: syntax.Word(c.side), Value: condition})
		}
	}
	t.measured = append(t.measured, o.Measured...)
	if o.Penalty != nil || o.Once != nil || len(o.Reports) > 0 {
		o.addFunctions(t)
	}
}

// nameOf returns what messages call a law.
func nameOf(law *syntax.Node) string {
	switch {
	case law.Form == syntax.Truncated:
		return nameOf(law.Parts[0])
	case law.Form == syntax.GoFunction:
		return "the function"
	case law.Is("mixture"):
		return "the mixture"
	}
	return law.Text
}

// addFunctions gives the tree the Go functions, of which only one runs at a time.
func (o Observed) addFunctions(t *tree) {
	var mu sync.Mutex
	locked := func(f func([]float64) float64) func([]float64) float64 {
		if f == nil {
			return nil
		}
		return func(theta []float64) float64 {
			mu.Lock()
			defer mu.Unlock()
			return f(theta)
		}
	}
	reports := slices.Clone(o.Reports)
	for i, r := range reports {
		reports[i].Func = locked(r.Func)
		if r.Grad != nil {
			reports[i].Grad = func(dst, theta []float64) {
				mu.Lock()
				defer mu.Unlock()
				r.Grad(dst, theta)
			}
		}
	}
	t.Penalty, t.Once, t.Reports = locked(o.Penalty), locked(o.Once), reports
}
