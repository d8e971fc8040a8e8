package mle

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/mle/mle/inference"
	"github.com/mle/mle/internal/syntax"
)

// An Estimate is what a fit says of one parameter or report. A number that does not exist is NaN.
type Estimate struct {
	Name          string
	Value, StdErr float64
	// Lower and Upper are the ends of the result's interval, and Ends says how they were found.
	Lower, Upper float64
	Ends         Ends
}

// String returns a line such as "shape = 0.794 ± 0.181 [0.508, 1.240]".
func (e Estimate) String() string {
	number := func(x float64) string { return fmt.Sprintf("%.6g", x) }
	// Fixed decimals suit errors of a moderate size. They give the error three digits.
	if 1e-6 <= e.StdErr && e.StdErr < 1e6 {
		decimals := max(0, 2-int(math.Floor(math.Log10(e.StdErr))))
		number = func(x float64) string { return fmt.Sprintf("%.*f", decimals, x) }
	}
	text := e.Name + " = " + number(e.Value)
	if !math.IsNaN(e.StdErr) {
		text += " ± " + number(e.StdErr)
	}
	if e.Ends.Method != inference.None && e.Ends.Method != "" {
		text += " [" + number(e.Lower) + ", " + number(e.Upper) + "]"
	}
	return text
}

func (e Report) estimate() Estimate {
	return Estimate{e.Name, e.Estimate, e.StdErr, e.Lower, e.Upper, e.Ends}
}

// Estimate returns the parameter or report of a name, as the summary prints it: "shape", "w[2]"
// or "b[age]". If there is none, the error wraps [ErrSettings] and the numbers are NaN.
func (r *Result) Estimate(name string) (Estimate, error) {
	if i := slices.Index(r.Names, name); i >= 0 {
		return r.parameter(i).estimate(), nil
	}
	known := slices.Clone(r.Names)
	for _, report := range r.Reports {
		if report.Name == name {
			return report.estimate(), nil
		}
		known = append(known, report.Name)
	}
	nan := math.NaN()
	none := Estimate{name, nan, nan, nan, nan, Ends{Method: inference.None, Lower: Lost, Upper: Lost}}
	if block := r.entries(name); block != nil {
		return none, fmt.Errorf("%w: %s is a block; name an entry such as %s, or call Result.Block", ErrSettings, name, block[0].Name)
	}
	return none, fmt.Errorf("%w: there is no parameter or report %s%s", ErrSettings, name, syntax.Suggest(name, known))
}

// A Block has the entries of a vector or a matrix of parameters, in the order of their space.
type Block []Estimate

// Block returns the parameters name[…]: those of a block, of a factor's levels or of a linear
// predictor. If there are none, the error wraps [ErrSettings].
func (r *Result) Block(name string) (Block, error) {
	if block := r.entries(name); block != nil {
		return block, nil
	}
	if slices.Contains(r.Names, name) {
		return nil, fmt.Errorf("%w: %s is one parameter; call Result.Estimate", ErrSettings, name)
	}
	var known []string
	for _, entry := range r.Names {
		if block, _, ok := strings.Cut(entry, "["); ok {
			known = append(known, block)
		}
	}
	return nil, fmt.Errorf("%w: there is no block %s%s", ErrSettings, name, syntax.Suggest(name, slices.Compact(known)))
}

func (r *Result) entries(name string) (block Block) {
	prefix := name + "["
	for i, entry := range r.Names {
		if strings.HasPrefix(entry, prefix) && strings.HasSuffix(entry, "]") {
			block = append(block, r.parameter(i).estimate())
		}
	}
	return block
}

// Values returns a new slice of the entries' values.
func (b Block) Values() []float64 {
	values := make([]float64, len(b))
	for i, e := range b {
		values[i] = e.Value
	}
	return values
}
