package model

import (
	"cmp"
	"errors"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"

	"github.com/mle/mle/constraint"
	"github.com/mle/mle/internal/bind"
	"github.com/mle/mle/internal/frame"
	"github.com/mle/mle/internal/syntax"
)

// New returns the model in which logDensity(theta, row) is the log-density of
// one row. Theta holds the parameters and row the columns, each in the order
// declared. Set the result's other fields for weights or constraints.
func New(logDensity func(theta, row []float64) float64, params ...Param) *Func {
	return &Func{Params: params, LogDensity: logDensity}
}

// A Func is a model whose independent rows have a log-density given as a Go
// function.
//
// Its functions are never called outside the parameters' domains or blocks. They get
// copies of theta and of the row, which they may overwrite. A log-density of
// NaN or ±Inf makes theta impossible, except that on a closed bound NaN stands
// for the limit from inside. A panic comes back as an error.
//
// A Func must not be copied after its first use.
type Func struct {
	Params []Param
	// Columns names the entries of a row. If it is nil, they are all the
	// data's columns but Weight, SamplingWeight and Cluster.
	Columns []string
	// Factors names those of Columns, text or numbers, that a row holds as the code
	// of their level: its place, from 0, among the sorted levels in the Coding of a [Bound].
	Factors []string
	// Predictors each add a value to the row, after Columns, and parameters to the
	// model, after Params. Constraints, Penalty, Once and Reports get all the parameters,
	// and the other functions only Params. With Factors, Predictors or Random, Columns must
	// be named and Score is not used.
	Predictors []Predictor
	// Random declares latent variables, which are integrated or summed out. Each adds a value
	// to the row, after Predictors. A line is as in a formula, without the word random, and may
	// name Params and the data's columns:
	//
	//	"u by herd ~ normal(0, tau)"
	//	"[a, b] by subject ~ multinormal([0, 0], [tau_a, tau_b], rho)"
	//	"class by person ~ categorical(share)" // 1, 2, …; share is a Block
	Random []string
	// Laplace asks for that approximation to the integral, in place of the true one.
	Laplace bool
	// Weight, if set, names a column of frequency weights: a row stands for
	// that many observations, and is skipped if it is 0.
	Weight string
	// SamplingWeight, in place of Weight, names a column that weighs the
	// log-density of a row, which is still one observation.
	SamplingWeight string
	// Cluster, if set, names a column of numbers or text. Rows are independent
	// only if they differ in it.
	Cluster string
	// Constraints tie the parameters together.
	Constraints []constraint.Constraint
	// Penalty, if set, is subtracted once from the log-likelihood. Score is used
	// beside it only if PenaltyGrad stores its gradient in dst, which arrives zeroed.
	Penalty     func(theta []float64) float64
	PenaltyGrad func(dst, theta []float64)
	// Measured has terms of the likelihood that are counted once, each a line with ~ in the
	// formula language: "4.2 ~ normal(background, 0.6)" for an outside measurement, or
	// "sum(1) ~ poisson(signal + background)" for an extended fit.
	Measured []string
	// Once is such a term as a function, which is added to the log-likelihood, and OnceGrad is
	// as PenaltyGrad. It has no distribution, so the fit has no sandwich and no bootstrap.
	Once     func(theta []float64) float64
	OnceGrad func(dst, theta []float64)
	// Reports are quantities to derive from the parameters.
	Reports []Report

	// LogDensity is the log-density of a row. Set either it or LogProb.
	LogDensity func(theta, row []float64) float64
	// LogProb is the log-density in two stages. The outer function runs once
	// for each theta and goroutine, so constants cost nothing per row.
	LogProb func(theta []float64) func(row []float64) float64
	// Score, if set, stores in dst, which arrives zeroed, the derivatives of a
	// row's log-density in theta. A fit checks it once against differences.
	// Without it, all derivatives are taken by differences.
	Score func(theta []float64) func(dst, row []float64)

	// Response, if set, makes the function a distribution.
	Response *Response

	// Concurrent says that the functions may run on several goroutines at
	// once. Otherwise they never do, and fits that share the model take turns.
	Concurrent bool

	turn    bind.Turn
	wrapped *wrapped // set by Gonum
}

func (f *Func) check() error {
	if (f.LogDensity == nil) == (f.LogProb == nil) {
		return errors.New("the model needs exactly one of LogDensity and LogProb")
	}
	return nil
}

// Uses implements [Model].
func (f *Func) Uses() []Use {
	if f.hasLevels() || f.Measured != nil && (f.Columns != nil || f.Response != nil) {
		return usesOf(f.compile)
	}
	names, _ := f.rowNames()
	return f.design().Uses(frame.NumberUses(names))
}

// Bind implements [Model].
func (f *Func) Bind(data *Data) (*Bound, error) {
	if err := f.check(); err != nil {
		return nil, err
	}
	if f.hasLevels() || f.Response != nil {
		return bindTo(data, f.compile)
	}
	names := frame.Chosen(data, f.Columns, f.design())
	if f.Measured != nil {
		return bindTo(data, func() (*Formula, error) { return f.compileOn(names) })
	}
	rows, err := frame.NewRows(data, names, f.design())
	if err != nil {
		return nil, err
	}
	g := f.function()
	return g.Bind(g, rows, func() (*Formula, error) { return f.compileOn(names) })
}

func (f *Func) design() frame.Design {
	return frame.Design{Weight: f.Weight, SamplingWeight: f.SamplingWeight, Cluster: f.Cluster}
}

func (f *Func) function() *bind.Function {
	g := &bind.Function{
		Declarations: bind.Declarations{
			Params: f.Params, Constraints: f.Constraints, Penalty: f.Penalty, PenaltyGrad: f.PenaltyGrad,
			Once: f.Once, OnceGrad: f.OnceGrad, Reports: f.Reports, Turns: f.turn.Unless(f.Concurrent),
		},
		LogDensity: f.LogDensity, LogProb: f.LogProb, Score: f.Score, Factors: f.Factors, Response: (*bind.Response)(f.Response),
	}
	g.Columns, g.ResponseAt = f.rowNames()
	return g.Confined()
}

// compile returns the formula that calls the function.
func (f *Func) compile() (*Formula, error) {
	switch {
	case f.Response == nil && f.Columns == nil:
		return nil, errors.New("the function must name its Columns")
	case f.Response == nil:
		return f.compileOn(f.Columns)
	}
	return compile(func(t *tree) {
		Observed{Law: f}.lower(t)
		if !f.hasLevels() && !f.Response.Unnormalized {
			t.Direct = t.Functions[0]
		}
	})
}

// compileOn is compile for a function of the given columns that has no response.
func (f *Func) compileOn(columns []string) (*Formula, error) {
	return compile(func(t *tree) {
		g := f.function()
		g.Columns = columns
		t.add(syntax.ValueStatement, syntax.Name("loglik"), f.declare(t, g))
		if f.Measured != nil && !f.hasLevels() {
			t.Direct = g
		}
	})
}

// declare adds g, which stands for f, to the tree, and returns its call.
func (f *Func) declare(t *tree, g *bind.Function) *syntax.Node {
	if err := f.check(); err != nil {
		failf("%v", err)
	}
	if f.Measured != nil && g.Nested {
		failf("a part of a distribution has no Measured of its own; put them in an Observed, for the whole")
	}
	if f.Random != nil && g.Suffix != "" {
		failf("a component of a mixture has no Random of its own; write the mixture in one function")
	}
	for _, line := range f.Random {
		g.Random = append(g.Random, randomStatement(line))
	}
	t.measured, t.Laplace = append(t.measured, f.Measured...), t.Laplace || f.Laplace
	return t.function(g, f.Predictors, f.design())
}

// function adds a Go function to the tree, and returns its call.
func (t *tree) function(g *bind.Function, predictors []Predictor, design frame.Design) *syntax.Node {
	for _, p := range predictors {
		g.Predictors = append(g.Predictors, p.lower(g.Suffix))
	}
	for _, name := range g.Factors {
		if i := slices.Index(g.Columns, name); i < 0 || i == g.ResponseAt {
			failf("the factor %s must be among the function's Columns, and not its response", name)
		}
	}
	t.Functions, t.design = append(t.Functions, g), t.design.Or(design)
	t.add(syntax.FunctionStatement, nil, nil)
	return syntax.NewNode(syntax.GoFunction, strconv.Itoa(len(t.Functions)-1))
}

func (f *Func) lower(t *tree, suffix string) *syntax.Node {
	r, g := f.Response, f.function()
	if r == nil {
		failf("a Go function is a distribution only if it declares its Response")
	}
	lo, _ := r.Range.Lower()
	switch err := cmp.Or(f.check(), r.Range.Check()); {
	case err != nil:
		failf("%v", err)
	case g.ResponseAt < 0:
		failf("the response %s is not among the function's Columns", cmp.Or(r.Column, "x"))
	case r.Discrete && math.IsInf(lo, 0):
		failf("a discrete response needs a Range with a lower end")
	}
	if err := f.checkWrapped(); err != nil {
		failf("%v", err)
	}
	t.response = cmp.Or(t.response, g.Columns[g.ResponseAt])
	g.Suffix, g.Nested = suffix, t.depth > 1
	return f.declare(t, g)
}

// A Predictor is a block of parameters that gives each row of a [Func] one value.
// [Linear] and [PerLevel] make them. One from [SharedLevels] gives a value for each of its columns.
type Predictor struct {
	name           string
	columns, terms []string
	domain         constraint.Domain
}

// Linear returns an intercept plus a coefficient times each term, as linear does
// in a formula. A term is in the formula language, such as "age", "log(dose)" or
// "factor(ward)". A column of text has a coefficient for each level but the first.
func Linear(name string, terms ...string) Predictor {
	return Predictor{name: name, terms: slices.Clone(terms)}
}

// PerLevel returns a parameter in the domain for each level of a column, of which
// a row gets its own.
func PerLevel(name, column string, domain constraint.Domain) Predictor {
	return SharedLevels(name, domain, column)
}

// SharedLevels returns a parameter in the domain for each level that any of the columns
// has, as skill[home, away] does in a formula. A row gets one value for each column.
func SharedLevels(name string, domain constraint.Domain, column string, others ...string) Predictor {
	return Predictor{name: name, columns: append([]string{column}, others...), domain: domain}
}

func (p Predictor) lower(suffix string) *syntax.Statement {
	if strings.TrimSpace(p.name) == "" {
		failf("a predictor has no name")
	}
	if err := p.domain.Check(); err != nil {
		failf("parameter %s: %v", p.name, err)
	}
	if p.columns == nil {
		return &syntax.Statement{Kind: syntax.ValueStatement, Value: linearOf("linear", p.name+suffix, p.terms)}
	}
	vector := &syntax.Node{Token: syntax.Name(p.name + suffix).Token, Form: syntax.Index}
	for _, column := range p.columns {
		vector.Parts = append(vector.Parts, syntax.Column(column))
	}
	return syntax.Declare(vector, p.domain)
}

// linearOf returns a call of linear or slopes, whose terms are in the formula language.
func linearOf(function, name string, terms []string) *syntax.Node {
	call := syntax.ParseExpression(function + "(" + strings.Join(append([]string{syntax.Spell(name)}, terms...), ", ") + ")")
	if call.Form != syntax.Call {
		failf("the brackets in the terms %q do not match", terms)
	}
	call.Parts[0] = syntax.Name(name)
	for _, term := range call.Parts[1:] {
		term.MarkColumns()
	}
	return call
}

// hasLevels reports whether the row holds more than plain columns.
func (f *Func) hasLevels() bool { return len(f.Factors)+len(f.Predictors)+len(f.Random) > 0 }

// A Response declares that a [Func] is the density of one of its columns, given
// the others. That makes it a [Law], which can be censored, truncated and mixed,
// and whose fit has quantiles and random draws.
type Response struct {
	// Column is by default the Func's only column, or else x. It is the whole row if
	// the Func names no columns.
	Column string
	// Range holds its values. The zero value is the real line.
	Range constraint.Domain
	// Discrete says that they are whole numbers. The range needs a lower end then.
	Discrete bool
	// Unnormalized says that the function lacks its normalising constant, which
	// is then found by quadrature or by summing.
	Unnormalized bool

	// The rest is optional, and computed from the density where it is missing.
	// Each is staged as Func.LogProb is, and is of the normalised distribution.
	// Rand must ignore the row's response.
	LogCDF, LogSurvival func(theta []float64) func(row []float64) float64
	Rand                func(theta []float64) func(row []float64, rng *rand.Rand) float64
}

// Density returns the law of the column x whose density is proportional to
// exp(logf) from low to high. Either end may be infinite. A theta at which that
// has no finite integral is impossible.
func Density(logf func(theta []float64, x float64) float64, low, high float64, params ...Param) *Func {
	f := New(func(theta, row []float64) float64 { return logf(theta, row[0]) }, params...)
	f.Response = &Response{Range: constraint.Closed(low, high), Unnormalized: true}
	return f
}

// rowNames returns the function's columns, and the place of its response in them or -1.
func (f *Func) rowNames() (names []string, response int) {
	if f.Response == nil {
		return f.Columns, -1
	}
	if f.Response.Column == "" && len(f.Columns) == 1 {
		return f.Columns, 0
	}
	name := cmp.Or(f.Response.Column, "x")
	if f.Columns == nil {
		return []string{name}, 0
	}
	return f.Columns, slices.Index(f.Columns, name)
}
