package model

import (
	"cmp"
	"errors"
	"strconv"
	"sync"

	"github.com/mle/mle/internal/expr"
)

// Observed is a law with the way in which its values were seen. It is what a
// line with ~ is in a formula. Its strings are names of columns, but for the
// two conditions.
type Observed struct {
	Law Law
	// Value holds the values. By default it is x, or a Func's Response.Column.
	Value string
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
	// Weight holds frequency weights, such as the counts of bins.
	Weight string
	// SamplingWeight, Cluster, Penalty and Reports are as in a [Func], and add to
	// those of one in the law. Within one fit, these functions take turns.
	SamplingWeight, Cluster string
	Penalty                 func(theta []float64) float64
	Reports                 []Report
}

// Uses implements [Model].
func (o Observed) Uses() []Use {
	f, err := o.Compile()
	if err != nil {
		return []Use{} // Bind reports it
	}
	return f.Uses()
}

// Bind implements [Model].
func (o Observed) Bind(data *Data) (*Bound, error) {
	f, err := o.Compile()
	if err != nil {
		return nil, err
	}
	return f.Bind(data)
}

// Compile returns the model as a formula, which is quicker for many small fits.
// It has exact derivatives unless the law holds a Go function.
func (o Observed) Compile() (*Formula, error) { return o.compile(nil) }

// compile lays out the given columns first.
func (o Observed) compile(columns []string) (*Formula, error) {
	switch {
	case (o.Low == "") != (o.High == ""):
		return nil, errors.New("an interval needs both Low and High")
	case o.Low != "" && o.Value+o.CensoredLeft+o.CensoredRight != "":
		return nil, errors.New("an interval from Low to High takes the place of Value and of censoring")
	}
	return o.composed(func(c *composer) { c.addObserved(columns) })
}

// composed returns the model that add builds.
func (o Observed) composed(add func(*composer)) (*Formula, error) {
	return draft(func(coding Coding, drafting bool) (f *Formula, err error) {
		defer func() {
			if recoverFormulaError(recover(), &err); err != nil {
				if e, _ := errors.AsType[*FormulaError](err); e != nil && e.Text == "" {
					err = errors.New(e.Message)
				}
			}
		}()
		c := &composer{builder: newBuilder("", coding, drafting), Observed: o}
		c.observed = &o
		add(c)
		return c.finish(), nil
	})
}

func (c *composer) addObserved(columns []string) {
	o := c.Observed
	for _, name := range columns {
		c.column(name, 0)
	}
	l := c.part(o.Law, "")
	if o.Trials != "" && !c.hasTrials {
		c.failf(0, "%s takes no number of trials", l.name)
	}
	if o.Entry+o.Exit != "" {
		l = c.truncate(l, c.optional(o.Entry, c.never()), c.optional(o.Exit, c.infinity()), 0)
	}
	value := cmp.Or(o.Low, o.Value, c.response, "x")
	seen := sighting{name: spell(value), low: c.column(value, 0)}
	if o.Low != "" {
		seen.name = "the value"
	}
	seen.high, seen.left, seen.right = c.optional(o.High, seen.low), c.condition(o.CensoredLeft), c.condition(o.CensoredRight)
	c.addLine(l, seen, 0)
	c.design = design{o.Weight, o.SamplingWeight, o.Cluster}.or(c.design)
	c.addFunctions()
}

// addFunctions adds the penalty and the reports of the Observed itself.
func (c *composer) addFunctions() {
	var mu sync.Mutex
	inTurn := func(f func([]float64) float64) func([]float64) float64 {
		if f == nil {
			return nil
		}
		return func(theta []float64) float64 {
			mu.Lock()
			defer mu.Unlock()
			return f(theta)
		}
	}
	if c.Penalty != nil {
		c.penalties = append(c.penalties, penalty{value: inTurn(c.Penalty), size: c.size})
		c.angles = nil // a whole turn may change the penalty
	}
	for _, r := range c.Reports {
		if grad := r.Grad; grad != nil {
			r.Grad = func(dst, theta []float64) {
				mu.Lock()
				defer mu.Unlock()
				grad(dst, theta)
			}
		}
		r.Func = inTurn(r.Func)
		c.reports = append(c.reports, r)
	}
}

// A composer builds a model from Go values in place of text.
type composer struct {
	*builder
	Observed
	depth     int
	hasTrials bool
	response  string // of the first Go function
}

func (c *composer) part(l Law, suffix string) *law {
	if l == nil {
		c.failf(0, "a distribution is missing")
	}
	if c.depth++; c.depth > 2*maxLawDepth+2 {
		c.failf(0, "distributions are nested too deeply")
	}
	defer func() { c.depth-- }()
	return l.compose(c, suffix)
}

func (c *composer) optional(column string, otherwise expr.Expr) expr.Expr {
	if column == "" {
		return otherwise
	}
	return c.column(column, 0)
}

func (c *composer) condition(text string) expr.Expr {
	x := sourceText(text).soleExpression()
	if x == nil {
		return c.g.Const(0)
	}
	c.sourceText = sourceText(text)
	defer func() { c.sourceText = "" }()
	return c.data(x, "a condition of censoring")
}

func (c *composer) trials(f *Family) expr.Expr {
	if c.hasTrials = true; c.Trials == "" {
		c.failf(0, "%s needs its number of trials", f.name)
	}
	if n, err := strconv.ParseFloat(c.Trials, 64); err == nil {
		return c.g.Const(n)
	}
	return c.column(c.Trials, 0)
}

// parameters declares params, and returns an expression for each entry.
func (c *composer) parameters(params []Param, suffix string) (entries []expr.Expr) {
	for _, p := range params {
		_, space, err := p.entries()
		if err != nil {
			c.failf(0, "parameter %s: %v", p.Name, err)
		}
		for _, d := range space.Domains {
			entries = append(entries, c.nextParam(d))
			c.mentions[entries[len(entries)-1]]++
		}
		p.Name += suffix
		c.params = append(c.params, p)
	}
	return entries
}
