package model

import (
	"github.com/mle/mle/internal/bind"
	"github.com/mle/mle/internal/frame"
)

// A Bound is a model joined to its data. Its fields must not be changed.
//
//	Names     []string          // of the parameters, with blocks spelled out
//	Space     *constraint.Space // where they may lie
//	Start     []float64         // a hint for each, or NaN
//	Starts    [][]float64       // what the model proposes for this data, best first; they agree with Start
//	Coding    Coding            // the levels that it found in the data
//	Rows      *Rows
//	Outcomes  []*Outcome // one for each line with ~, or for a Go function's response
//	Hashes    []uint64   // of all the observations of each outcome, without their truncation
//	Censored  float64    // how many observations were not seen exactly
//	OpenEnded int        // in how many rows a missing end of an interval was taken as open
//	Penalized bool
//	Reports   []Report // safe for concurrent use; a panic in one goes on as a *PanicError
//
//	Simulate(ctx context.Context, theta []float64, rng *rand.Rand, rule Censoring) (*Bound, error)
//	RowsAt(theta []float64) (*Rows, error)
//
// RowsAt returns the rows with what each takes from others at theta, which [Outcome]'s AtRow
// needs where rows belong together.
//
// Simulate returns the same model, bound to values drawn from it at theta, which are then
// the outcomes' Observations. Each row keeps its covariates and truncation. If any
// is censored or binned, it needs the rule that did that.
type Bound = bind.Bound

// A Censoring, func(outcome, row int, x float64) (low, high float64), says what would
// have been seen of the value x of an outcome in a row, both counted from 0: the ends
// of an interval, or x twice.
type Censoring = bind.Censoring

// Rows is the part of the data that a model reads: Len rows of numeric Columns with their
// Names, any Weights and Clusters, and the number N of observations. It has no row of
// weight 0, and must not be changed. Its method Select(rows, nil) copies some of them.
type Rows = frame.Rows

// A Coding lists a [Factor] for each column that a model reads as levels or compares with text.
type Coding = frame.Coding

// A Factor is a Column whose values are Levels, sorted by code point or, if they are
// Numeric, by value. The code of each is its place among them, from 0. An entry
// with Knots is instead a spline, whose term Column names, and one with Cells is an interaction.
type Factor = frame.Factor

// ErrNoDistribution is the error for asking a bare log-likelihood for its distribution.
var ErrNoDistribution = bind.ErrNoDistribution

// An Outcome is something that a model gives the distribution of: the left of a
// ~, or a Go function's response. Each value of a list is one, with its marginal distribution.
// It holds none of the data, and is safe for concurrent use.
// Its methods take the rows of its [Bound], or a selection of them.
//
//	Name() string         // what the model calls it, or "the value"
//	Discrete() bool
//	MassAtZero() bool     // 0 has a probability, and greater values a density
//	Covariates() []string // the columns that its distribution depends on
//	Shared() bool         // all rows have the same distribution
//	At(theta []float64, covariates Covariates) (*Distribution, error)
//	AtRow(theta []float64, rows *Rows, row int) (*Distribution, error)
//	Observations(rows *Rows) []Observation
//	Rows(rows *Rows) *Rows // those that its line is for: all, unless it has a where
type Outcome = bind.Outcome

// An Observation is what is known of one row's value. That is above Low and at most High,
// or equals both, which its method Exact reports. It was seen only for being above Entry
// and at most Exit, which are infinite unless it is truncated.
type Observation = bind.Observation

// A Distribution is a model's distribution at given parameters and covariates.
// It fits the interfaces of gonum's distuv. Calls from several goroutines take
// turns. A result that does not exist, or cannot be found, is NaN. A panic in a
// Go function goes on as a *[PanicError].
//
//	Src rand.Source // of Rand, or nil for the global one
//
//	Prob, LogProb(x float64) float64         // the density, or the probability of a count
//	CDF, LogCDF(x float64) float64           // the probability of a value at or below x
//	Survival, LogSurvival(x float64) float64 // that of one above x
//	Quantile(p float64) float64              // the least x at which CDF reaches p
//	InverseSurvival(p float64) float64       // Quantile(1 - p), with all its digits for a small p
//	Rand() float64
//	Discrete() bool
//	MoveTo(rows *Rows, row int) error        // to another row's distribution, sooner than AtRow
type Distribution = bind.Distribution

// Applied is a model at given parameters, on rows that may lack its response.
//
//	Names    []string // of the parameters
//	Rows     *Rows    // every row, with no weights or clusters
//	Outcomes []*Outcome
//	Missing  []string // the model's columns that the data lacks, which are 0 in Rows
//
//	Values(ctx context.Context) ([]Column, error)      // each named value that needs no missing column
//	LogDensity(ctx context.Context) ([]float64, error) // of each row, or nil if it needs one
type Applied = bind.Applied
