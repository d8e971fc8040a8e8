package frame

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/mle/mle/internal/syntax"
)

// MaxLevels bounds the levels of a factor.
const MaxLevels = 1_000_000

// A bare term of linear whose text differs in each of more than maxUnique rows is
// taken for a slip.
const MaxUnique = 100

// The codes that are no level: of text in a formula, and of a cell.
const (
	AbsentCode = -1
	unseenCode = -2
)

// A Coding lists the columns that a model reads as levels or compares with text.
type Coding []Factor

// A Factor is a column whose values are levels. The code of each is its place
// among them, from 0.
type Factor struct {
	Column string `json:"column"`
	// Levels are sorted by code point or, if they are Numeric, by value.
	Levels  []string `json:"levels,omitempty"`
	Numeric bool     `json:"numeric,omitempty"`
	// Written has Numeric levels as a file wrote them, if they came from one and the
	// model takes them only as labels. It keeps a new row's 3.10 from the level 3.1.
	Written []string `json:"written,omitempty"`
	// Open says that the column has too many values to list. Levels then has only
	// those that the model compares it with, and any other is allowed.
	Open bool `json:"open,omitempty"`
	// Knots, in place of levels, are those of a spline. Column then names the term.
	Knots []float64 `json:"knots,omitempty"`
	// Cells, in place of levels, are the combinations that have rows in an interaction, which Column
	// names. The digits of each are the codes of its levels, the first factor's being the least.
	Cells []int `json:"cells,omitempty"`

	// listed says that the levels are a model's own, in its order.
	listed bool
}

// FactorOf returns the factor of a column, or nil.
func FactorOf(c Coding, column string) *Factor {
	if i := slices.IndexFunc(c, func(f Factor) bool { return f.Column == column && f.Knots == nil && f.Cells == nil }); i >= 0 {
		return &c[i]
	}
	return nil
}

// KnotsOf returns the knots of a spline term, or nil.
func KnotsOf(c Coding, term string) []float64 {
	if i := slices.IndexFunc(c, func(f Factor) bool { return f.Column == term && f.Knots != nil }); i >= 0 {
		return c[i].Knots
	}
	return nil
}

// CellsOf returns the cells of an interaction, or nil.
func CellsOf(c Coding, term string) []int {
	if i := slices.IndexFunc(c, func(f Factor) bool { return f.Column == term && len(f.Cells) > 0 }); i >= 0 {
		return c[i].Cells
	}
	return nil
}

func CloneCoding(c Coding) Coding {
	c = slices.Clone(c)
	for i := range c {
		c[i].Levels = slices.Clone(c[i].Levels)
		c[i].Written = slices.Clone(c[i].Written)
		c[i].Knots = slices.Clone(c[i].Knots)
		c[i].Cells = slices.Clone(c[i].Cells)
	}
	return c
}

// LevelName returns the shortest decimal for v.
func LevelName(v float64) string {
	switch size := math.Abs(v); {
	case v == 0:
		return "0"
	case size < 1e-6 || size >= 1e21:
		return strconv.FormatFloat(v, 'g', -1, 64)
	}
	return strconv.FormatFloat(v, 'f', -1, 64)
}

// numberKey is the same for equal numbers, and much quicker to hash than they are.
func numberKey(v float64) uint64 {
	if v == 0 {
		return 0
	}
	return math.Float64bits(v)
}

func textKey(v string) string { return v }

// distinct returns the values in order, or false once they are more than maxLevels.
func distinct[T string | float64, K comparable](values []T, key func(T) K) ([]T, bool) {
	seen := map[K]T{}
	for _, v := range values {
		k := key(v)
		if _, ok := seen[k]; !ok {
			seen[k] = v
			if len(seen) > MaxLevels {
				return nil, false
			}
		}
	}
	return slices.Sorted(maps.Values(seen)), true
}

// Complete returns a column in which no value is missing.
func Complete(d *Data, name string) (Column, error) {
	c, err := d.Column(name)
	if err == nil && len(c.Text) == 0 {
		_, err = d.numbers(name)
	} else if row := slices.Index(c.Text, ""); row >= 0 {
		err = fmt.Errorf("%s: %s is empty, want a value", d.Where(row), name)
	}
	return c, err
}

// Padded returns a column's entry in [Source.Padded], or nil.
func Padded(d *Data, name string) map[float64]string {
	if d.Source == nil {
		return nil
	}
	return d.Source.Padded[name]
}

// AsWritten returns a column of labels as text if any is padded, so that 007 is
// written out again as 007.
func AsWritten(c Column, padded map[float64]string) Column {
	if len(padded) == 0 || len(c.Numbers) == 0 {
		return c
	}
	text := make([]string, len(c.Numbers))
	for i, v := range c.Numbers {
		text[i] = cmp.Or(padded[v], LevelName(v))
	}
	return Column{Name: c.Name, Text: text}
}

// NewFactor returns the levels of a column. Padded is as in [Source].
func NewFactor(c Column, padded map[float64]string) Factor {
	if len(c.Text) > 0 {
		levels, ok := distinct(c.Text, textKey)
		return Factor{Column: c.Name, Levels: levels, Open: !ok}
	}
	values, ok := distinct(c.Numbers, numberKey)
	f := Factor{Column: c.Name, Numeric: true, Open: !ok}
	for _, v := range values {
		f.Levels = append(f.Levels, LevelName(v))
		if padded != nil {
			f.Written = append(f.Written, cmp.Or(padded[v], LevelName(v)))
		}
	}
	return f
}

// Listed returns the factor of a column whose levels a model lists.
func Listed(column string, levels []string, numeric bool) *Factor {
	return &Factor{Column: column, Levels: levels, Numeric: numeric, listed: true}
}

// IsListed reports whether [Listed] made f, which may be nil.
func IsListed(f *Factor) bool { return f != nil && f.listed }

// Union returns a factor, of no column, with the levels of all those given. It is
// numeric only if all are.
func Union(factors []*Factor) Factor {
	var labels Column
	if slices.ContainsFunc(factors, func(f *Factor) bool { return !f.Numeric }) {
		for _, f := range factors {
			labels.Text = append(labels.Text, Labels(f)...)
		}
		return NewFactor(labels, nil)
	}
	var padded map[float64]string
	for _, f := range factors {
		for i, level := range f.Levels {
			labels.Numbers = append(labels.Numbers, levelValue(level))
			if f.Written == nil {
				continue
			}
			if padded == nil {
				padded = map[float64]string{}
			}
			padded[levelValue(level)] = f.Written[i]
		}
	}
	return NewFactor(labels, padded)
}

func CheckFactor(f *Factor) error {
	for i, cell := range f.Cells {
		if cell < 0 || i > 0 && cell <= f.Cells[i-1] {
			return fmt.Errorf("the cells of %s are out of order", f.Column)
		}
	}
	if len(f.Cells) > 0 {
		return nil
	}
	if f.Knots != nil {
		if !slices.IsSorted(f.Knots) {
			return fmt.Errorf("the knots of %s are out of order", f.Column)
		}
		return nil
	}
	if len(f.Levels) == 0 || len(slices.Compact(slices.Sorted(slices.Values(f.Levels)))) < len(f.Levels) {
		return fmt.Errorf("the levels of %s are missing or repeated", syntax.Spell(f.Column))
	}
	if f.Written != nil && len(f.Written) != len(f.Levels) {
		return fmt.Errorf("%s has %d levels, but %d ways to write them", syntax.Spell(f.Column), len(f.Levels), len(f.Written))
	}
	for _, level := range f.Levels {
		if v, err := strconv.ParseFloat(level, 64); f.Numeric && (err != nil || LevelName(v) != level) {
			return fmt.Errorf("the level %q of %s is not a number in its shortest form", level, syntax.Spell(f.Column))
		}
	}
	return nil
}

// Labels returns the levels as a column of text holds them.
func Labels(f *Factor) []string {
	if f.Written != nil {
		return f.Written
	}
	return f.Levels
}

// Decode returns the column that has the given codes. It is text, but for a list of numbers.
func Decode(f *Factor, codes []float64) Column {
	c := Column{Name: f.Column}
	for _, code := range codes {
		if label := Labels(f)[int(code)]; f.listed && f.Numeric {
			c.Numbers = append(c.Numbers, levelValue(label))
		} else {
			c.Text = append(c.Text, label)
		}
	}
	return c
}

// OtherCode returns the code of a value that is not among the levels.
func OtherCode(f *Factor) float64 {
	if f.Open {
		return float64(len(f.Levels))
	}
	return unseenCode
}

// codes returns the code of each value in the factor's column.
func (f *Factor) codes(d *Data) ([]float64, error) {
	c, err := Complete(d, f.Column)
	if err != nil {
		return nil, err
	}
	var codes []float64
	if len(c.Text) > 0 {
		codes = lookUp(c.Text, Labels(f), OtherCode(f), textKey, textKey)
	} else {
		codes = lookUp(c.Numbers, f.Levels, OtherCode(f), numberKey, levelValue)
	}
	return codes, f.checkWritten(d, codes)
}

// levelValue is the reverse of [LevelName], and NaN for a level that is no number.
func levelValue(level string) float64 {
	if v, err := strconv.ParseFloat(level, 64); err == nil {
		return v
	}
	return math.NaN()
}

func lookUp[T any, K comparable](values []T, levels []string, other float64, key func(T) K, valueOf func(string) T) []float64 {
	known := make(map[K]float64, len(levels))
	for code, level := range levels {
		known[key(valueOf(level))] = float64(code)
	}
	codes := make([]float64, len(values))
	for i, v := range values {
		code, ok := known[key(v)]
		if !ok {
			code = other
		}
		codes[i] = code
	}
	return codes
}

// checkWritten returns an error for a row that has a level's value, but is written as
// another label. Codes are those of the column's rows.
func (f *Factor) checkWritten(data *Data, codes []float64) error {
	padded := Padded(data, f.Column)
	if padded == nil {
		return nil
	}
	first, label := len(codes), ""
	for code, written := range f.Written {
		value, _ := strconv.ParseFloat(f.Levels[code], 64)
		here := cmp.Or(padded[value], f.Levels[code])
		if here == written {
			continue
		}
		if row := slices.Index(codes[:first], float64(code)); row >= 0 {
			first, label = row, here
		}
	}
	if label == "" {
		return nil
	}
	return fmt.Errorf("%s: %s is %s, and the fitted data has %s; if they are the same level, write it as that did",
		data.Where(first), syntax.Spell(f.Column), label, f.Written[int(codes[first])])
}

// UnseenLevel returns the error for a value that is not among the levels.
func UnseenLevel(f *Factor, level string) error {
	if f.listed {
		return fmt.Errorf("%s is %q, which is not among the levels that the model lists%s", syntax.Spell(f.Column), level, Offer(level, f.Levels))
	}
	return fmt.Errorf("%s is %q, a level that the fitted data lacks%s", syntax.Spell(f.Column), level, Offer(level, Labels(f)))
}

// Offer ends a message with the level nearest to a misspelt one, or else the first few.
func Offer(level string, levels []string) string {
	if best := syntax.Nearest(level, levels); best != "" {
		return fmt.Sprintf("; did you mean %q?", best)
	}
	if len(levels) == 0 {
		return ""
	}
	const most = 8
	var shown []string
	for _, l := range levels[:min(most, len(levels))] {
		shown = append(shown, strconv.Quote(l))
	}
	if len(levels) > most {
		shown = append(shown, "…")
	}
	return "; there are " + strings.Join(shown, ", ")
}
