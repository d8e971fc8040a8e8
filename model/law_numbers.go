package model

import (
	"math"
	"slices"
	"strconv"

	"github.com/mle/mle/internal/syntax"
)

// For returns the model as it reads the given data. Low, High, Entry, Exit, Weight and Trials may
// each be a number, such as "1", unless the data has a column of that name. [Observed.Bind]
// calls it. Without it, [Observed.Compile] takes only Trials for a number.
func (o Observed) For(data *Data) Observed {
	if data == nil {
		return o
	}
	names := data.Names()
	isColumn := func(name string) bool { return slices.Contains(names, name) }
	o.numbers, o.trialsInColumn = nil, isColumn(o.Trials)
	for _, name := range []string{o.Low, o.High, o.Entry, o.Exit, o.Weight} {
		if _, ok := number(name); ok && !isColumn(name) {
			o.numbers = append(o.numbers, name)
		}
	}
	return o
}

func number(text string) (float64, bool) {
	x, err := strconv.ParseFloat(text, 64)
	return x, err == nil && !math.IsNaN(x)
}

// cell returns the node for a field that holds a column or a number.
func (o Observed) cell(name string) *syntax.Node {
	if x, ok := number(name); ok && slices.Contains(o.numbers, name) {
		return syntax.Number(x)
	}
	return syntax.Column(name)
}

// cellOr is cell for a field that may be empty.
func (o Observed) cellOr(name string, otherwise float64) *syntax.Node {
	if name == "" {
		return syntax.Number(otherwise)
	}
	return o.cell(name)
}
