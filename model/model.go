package model

import (
	"github.com/mle/mle/internal/bind"
	"github.com/mle/mle/internal/syntax"
)

// A Model is a log-likelihood that awaits its data.
//
//	Uses() []Use                      // the columns that it reads; nil for all, as numbers
//	Bind(data *Data) (*Bound, error) // checks it against the data, and joins the two
type Model = bind.Model

// A Param declares one parameter, or a block of them.
//
//	Name   string
//	Domain constraint.Domain // bounds a single parameter; the zero value is the real line
//	Block  *constraint.Space // if set, a parameter for each entry, such as of constraint.Simplex(3)
//	Start  []float64         // a hint, never required: one value, or one for each entry; NaN for none
//
// The entries of a block are named w[1], w[2], … and are adjacent in theta.
type Param = bind.Param

// Parse compiles a model written in the formula language, such as
//
//	param shape, scale > 0
//	loglik = log(shape/scale) + (shape - 1)*log(x/scale) - (x/scale)^shape
//
// The language is described in docs/language.md. An error is a
// *[FormulaError]. Parse once and fit many times: a Formula keeps the programs
// that it compiles.
//
// The formula may call the given functions by their names.
func Parse(source string, functions ...Function) (*Formula, error) {
	return bind.Parse(source, nil, functions...)
}

// A Formula is a [Model] compiled by [Parse] or [Observed.Compile]. It has exact
// derivatives, and is safe for concurrent use.
//
//	String() string // the text that it was parsed from, if any
//	Opaque() Model
//	WithCoding(c Coding) (*Formula, error)
//	Apply(data *Data, theta []float64) (*Applied, error)
//
// Opaque is the same model as a [Func] would state it, with no derivatives, and without
// the starts that families propose. It shows what a fit of a Go function does.
//
// WithCoding is the model with the levels of an earlier fit, and so the same parameters
// on any rows. Those need not hold every level, but one that is new is an error.
//
// Apply joins the model at theta to new rows, which need only the covariates of its
// distributions. A model with factors or text must come from WithCoding.
type Formula = bind.Formula

// A FormulaError is a fault at one place in a formula. [Parse] returns one, and
// so does Bind for a column that the data lacks.
//
//	Line, Column int    // both count from 1, the column in characters
//	Text         string // the line
//	Message      string
type FormulaError = syntax.Error

// A PanicError reports a panic in one of a model's functions.
//
//	Place string // the row, constraint or report, if there is one
//	Point string // the parameters, such as "mu = 1, sigma = 2"
//	Cause any    // the value passed to panic, which Unwrap returns if it is an error
type PanicError = bind.PanicError

// A Report is a quantity derived from the parameters. A fit gives it an estimate,
// a standard error and an interval of its own. Write its Func, or have [Quantile],
// [CDF] or [Survival] make one.
//
//	Name   string
//	Func   func(theta []float64) float64
//	Grad   func(dst, theta []float64) // optional: stores the gradient of Func in dst
//	Domain constraint.Domain          // its range, which no interval leaves; by default the real line
//
// Func takes its turn with the model's other functions, so it must not call
// a [Distribution] of the same model unless that model is Concurrent.
type Report = bind.Report

// Covariates is a map that gives columns a value each: a number, or a string for text.
type Covariates = bind.Covariates

// Quantile returns the report of the value that the model's distribution is at or
// below with probability p. At gives each of its covariates a value, and is nil if
// there are none. Censoring is ignored, but truncation is not. A count has no
// such report.
func Quantile(name string, p float64, at Covariates) Report {
	return bind.Ask(name, bind.AskQuantile, p, at)
}

// CDF is as [Quantile], for the probability of a value at or below x.
func CDF(name string, x float64, at Covariates) Report { return bind.Ask(name, bind.AskCDF, x, at) }

// Survival is as [Quantile], for the probability of a value above x.
func Survival(name string, x float64, at Covariates) Report {
	return bind.Ask(name, bind.AskSurvival, x, at)
}
