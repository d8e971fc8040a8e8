package bind

import (
	"cmp"
	"errors"
	"math"
	"slices"
	"strconv"

	"github.com/mle/mle/internal/frame"
	"github.com/mle/mle/internal/numeric"
	"github.com/mle/mle/internal/span"
	"github.com/mle/mle/internal/vec"
	"gonum.org/v1/gonum/floats"
)

// A Covariate sums up the values that a column had in a fit.
type Covariate struct {
	Column string `json:"column"`
	// Level is the commonest one of a factor, which has none of the other fields.
	Level string `json:"level,omitempty"`
	// Low and High are rounded inward. Typical is the rounded mean or, for a limit of truncation, the widest.
	Low     float64 `json:"low,omitempty"`
	High    float64 `json:"high,omitempty"`
	Typical float64 `json:"typical,omitempty"`
	// Log says that the values are spread evenly in their logs. Low and the mean, which is then geometric, leave out 0.
	Log   bool `json:"log,omitempty"`
	Whole bool `json:"whole,omitempty"`
}

// otherLevel stands for the levels that a coding does not list.
const otherLevel = "(other)"

// predictedFrom lists the columns that the distributions read, and the named values that need no response.
func (prog *program) predictedFrom() (columns []int) {
	for _, n := range prog.lines {
		columns = append(columns, prog.drawnFrom(n)...)
	}
	responses := prog.responseColumns()
	for _, d := range prog.builder.values {
		reads := prog.graph.Columns(d.e)
		if d.Text != "loglik" && !slices.ContainsFunc(reads, func(c int) bool { return slices.Contains(responses, c) }) {
			columns = append(columns, reads...)
		}
	}
	return columns
}

// covariateColumns returns one place for each of the table's columns that predictions read.
func (prog *program) covariateColumns() (places []int) {
	read := prog.behind(prog.predictedFrom(), false)
	for _, flags := range []bool{false, true} { // known(x) stands for x only if nothing else does
		for c, name := range prog.columns {
			taken := slices.ContainsFunc(places, func(other int) bool { return prog.columns[other] == name })
			if slices.Contains(read, c) && !frame.IsComputed(name) && prog.isFlag(c) == flags && !taken {
				places = append(places, c)
			}
		}
	}
	return places
}

// ErrNoGrid is the error for a grid of rows that would have to belong together.
var ErrNoGrid = errors.New("the model's rows depend on the rows beside them, so it needs whole groups or series, and not a grid")

func (prog *program) rowsStandAlone() bool {
	b := prog.builder
	return !prog.grouping.Ordered && prog.grouped == nil && !slices.ContainsFunc(b.allLinks(), func(l span.Link) bool { return !b.isTotal(l) })
}

// GridColumns returns the columns that a row needs for its predictions. Those of an older
// saved fit have only their names, and summed is then false.
func (f *Fitted) GridColumns() (all []Covariate, summed bool, err error) {
	prog, err := f.compiled()
	switch {
	case err != nil:
		return nil, false, err
	case !prog.rowsStandAlone():
		return nil, false, ErrNoGrid
	case f.covariates != nil:
		return slices.Clone(f.covariates), true, nil
	}
	for _, c := range prog.covariateColumns() {
		all = append(all, Covariate{Column: prog.columns[c]})
	}
	return all, false, nil
}

// A Variable is a covariate with its values on some rows.
type Variable struct {
	Covariate
	// Values are codes if there are Levels. Held is the typical one.
	Values []float64
	Levels []string
	Held   float64
	// Limit says that the column only truncates.
	Limit  bool
	asText bool
}

// Cells returns a column of a table that has the given values of the variable.
func (v *Variable) Cells(values []float64) frame.Column {
	c := frame.Column{Name: v.Column}
	for _, x := range values {
		if v.asText {
			c.Text = append(c.Text, v.Levels[int(x)])
			continue
		}
		if v.Levels != nil {
			x, _ = strconv.ParseFloat(v.Levels[int(x)], 64)
		}
		c.Numbers = append(c.Numbers, x)
	}
	return c
}

// Variables returns the covariates of some of a model's rows, or none if rows depend on those beside them.
func Variables(b *Bound, rows *frame.Rows) (all []*Variable) {
	prog, places := b.program, numeric.Spread(rows.Len, summedRows)
	if prog == nil { // a Go function may read any of its columns
		for c, name := range rows.Names {
			all = append(all, &Variable{Covariate: Covariate{Column: name}, Values: rows.Columns[c]})
			all[c].sumUp(rows, c, places)
		}
		return all
	}
	if !prog.rowsStandAlone() {
		return nil
	}
	for _, c := range prog.covariateColumns() {
		v := &Variable{Covariate: Covariate{Column: prog.columns[c]}, Values: rows.Columns[c]}
		if factor := prog.factorAt(c); factor != nil && !prog.isFlag(c) {
			v.Levels, v.asText = frame.Labels(factor), prog.kindByCoding(v.Column) != frame.AsNumbers
			if factor.Open {
				v.Levels = append(slices.Clone(v.Levels), otherLevel)
			}
		}
		v.sumUp(rows, c, places)
		if side := prog.truncatedBy(c); side >= 0 && v.Levels == nil {
			least, greatest := rows.Range(c)
			v.Limit, v.Held, v.Typical = true, [2]float64{least, greatest}[side], [2]float64{v.Low, v.High}[side]
			if v.Held == 0 {
				v.Typical = 0
			}
		}
		all = append(all, v)
	}
	return all
}

// truncatedBy returns 0 or 1 if a column is the lower or the upper limit of a truncation and no more, and else -1.
func (prog *program) truncatedBy(column int) int {
	for _, n := range prog.lines {
		if n.base == nil || slices.Contains(prog.programsOf(n.base).covariates, column) {
			continue
		}
		for side, limit := range n.cut {
			if c, ok := prog.graph.ColumnIndex(limit); ok && c == column {
				return side
			}
		}
	}
	return -1
}

// A summary comes from summedRows evenly spread rows, which cost a fit next to nothing. The range is that of
// all rows, and so is a plain mean of up to mostAveraged.
const summedRows, mostAveraged = 200, 50_000

// sumUp fills in the summary of a column of the rows from those at some places.
func (v *Variable) sumUp(rows *frame.Rows, column int, places []int) {
	values, weights := make([]float64, 0, len(places)), make([]float64, 0, len(places))
	for _, row := range places {
		if x := v.Values[row]; numeric.Finite(x) && (v.Levels == nil || x >= 0) {
			values, weights = append(values, x), append(weights, rows.Weight(row))
		}
	}
	switch {
	case len(values) == 0:
	case v.Levels != nil:
		counts := make([]float64, int(floats.Max(values))+1)
		for i, code := range values {
			counts[int(code)] += weights[i]
		}
		commonest := floats.MaxIdx(counts)
		v.Level, v.Held = v.Levels[commonest], float64(commonest)
	default:
		v.sumUpNumbers(rows, column, values, weights)
		v.Held = v.Typical
	}
}

func (v *Variable) sumUpNumbers(rows *frame.Rows, column int, values, weights []float64) {
	low, high := rows.Range(column)
	mean := floats.Dot(values, weights) / floats.Sum(weights)
	if !numeric.Finite(high - low) {
		low, high = floats.Min(values), floats.Max(values)
	} else if rows.Weights == nil && rows.Len <= mostAveraged {
		mean = vec.Sum(v.Values) / float64(rows.Len)
	}
	v.Whole = !slices.ContainsFunc(values, func(x float64) bool { return x != math.Floor(x) })
	if least, spaced := LogSpaced(values); spaced && low >= 0 {
		v.Log, low, mean = true, cmp.Or(low, least), geometricMean(values, weights)
	}
	v.Low, v.High, v.Typical = low, high, low
	if low < high && numeric.Finite(high-low) && numeric.Finite(mean) {
		v.Low, v.High = v.rounded(low, high-low, math.Ceil), v.rounded(high, high-low, math.Floor)
		v.Typical = max(v.Low, min(v.High, v.rounded(mean, high-low, math.Round)))
	}
}

// geometricMean returns that of the values above 0.
func geometricMean(values, weights []float64) float64 {
	var sum, total float64
	for i, x := range values {
		if x > 0 {
			sum, total = sum+weights[i]*math.Log(x), total+weights[i]
		}
	}
	return math.Exp(sum / total)
}

// rounded keeps the two or three digits of x that matter within a span.
func (c *Covariate) rounded(x, span float64, round func(float64) float64) float64 {
	cell := span / 20
	if c.Log {
		cell = x / 10
	}
	cell = math.Pow(10, math.Floor(math.Log10(cell)))
	if c.Whole {
		cell = max(cell, 1)
	}
	return Decimal(round(Decimal(x/cell))*cell) + 0
}

// Decimal returns x without the last digits, which rounding has made.
func Decimal(x float64) float64 {
	x, _ = strconv.ParseFloat(strconv.FormatFloat(x, 'g', 14, 64), 64)
	return x
}

// LogSpaced reports whether values are spread far more evenly in their logs, as the doses of a
// series of dilutions are, and returns the least above 0. A few may be 0, as a control is.
func LogSpaced(values []float64) (least float64, spaced bool) {
	const leastRatio, crowded, fewest = 30, 0.7, 0.25
	least, greatest := math.Inf(1), 0.0
	for _, x := range values {
		if x < 0 {
			return 0, false
		} else if x > 0 {
			least, greatest = min(least, x), max(greatest, x)
		}
	}
	if !(greatest >= leastRatio*least) {
		return 0, false
	}
	var positive, belowMiddle, belowLogMiddle float64
	logMiddle := math.Sqrt(least) * math.Sqrt(greatest)
	for _, x := range values {
		if x > 0 {
			positive++
		}
		if x > 0 && x <= greatest/2 {
			belowMiddle++
		}
		if x > 0 && x <= logMiddle {
			belowLogMiddle++
		}
	}
	return least, belowMiddle > crowded*positive && belowLogMiddle > fewest*positive && positive > float64(len(values))/2
}

// covariatesOf returns the summaries that a fit keeps.
func covariatesOf(b *Bound) (all []Covariate) {
	if b.Rows == nil || b.Rows.Len == 0 {
		return nil
	}
	if len(b.Outcomes) == 1 && len(b.Rows.Columns) == 1 { // a plain sample, whose fit may take only microseconds
		return nil
	}
	for _, v := range Variables(b, b.Rows) {
		all = append(all, v.Covariate)
	}
	return all
}

// savedCovariates returns those summaries with no level that the saved coding leaves out.
func savedCovariates(all []Covariate, coding frame.Coding) []Covariate {
	all = slices.Clone(all)
	for i, c := range all {
		if f := frame.FactorOf(coding, c.Column); f != nil && f.Open && !slices.Contains(f.Levels, c.Level) {
			all[i].Level = otherLevel
		}
	}
	return all
}
