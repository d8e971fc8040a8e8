package bind

import (
	"context"
	"fmt"
	"math"
	"slices"
	"strconv"

	"github.com/mle/mle/internal/expr"
	"github.com/mle/mle/internal/frame"
	"github.com/mle/mle/internal/syntax"
)

// categories are what the values of a law, from 1 to count, stand for.
type categories struct {
	count int
	// levels names them, if the left of ~ does.
	levels *frame.Factor
	// namedBy is the vector of their weights, if its entries have names.
	namedBy *block
}

// categoriesOfAll returns those of a mixture, or nil unless each component has some.
func categoriesOfAll(components []*law) *categories {
	all := new(categories)
	for _, c := range components {
		if c.categories == nil {
			return nil
		}
		all.count = max(all.count, c.categories.count)
		if all.namedBy == nil {
			all.namedBy = c.categories.namedBy
		}
	}
	return all
}

// listedLevels returns the factor that "column in [levels…]" states.
func (b *builder) listedLevels(x *syntax.Node) *frame.Factor {
	column, items := x.Parts[0], x.Parts[1].Parts
	if !b.isColumn(column) {
		column.Begins().Failf("only a column can have its levels listed")
	}
	if len(items) < 2 {
		x.At.Failf("want two levels or more")
	}
	var levels []string
	for _, item := range items {
		level := item.Text
		switch {
		case item.IsText() != items[0].IsText() || b.isColumn(item):
			item.Begins().Failf(`want levels that are all "text" in quotes, or all numbers`)
		case !item.IsText():
			level = frame.LevelName(b.constant(item))
		case level == "":
			item.At.Failf("a level cannot be empty, since that is a missing value")
		}
		if slices.Contains(levels, level) {
			item.Begins().Failf("the level %q is listed twice", level)
		}
		levels = append(levels, level)
	}
	return frame.Listed(column.Text, levels, !items[0].IsText())
}

// levelNumber returns the place, from 1, of a row's level in "column in [levels…]".
func (b *builder) levelNumber(x *syntax.Node) expr.Expr {
	f := b.listedLevels(x)
	b.read(f.Column, x.Begins(), func(r *usage) { r.numbers, r.named = r.numbers || f.Numeric, r.named || !f.Numeric })
	return b.plus(b.recode(f, x.Begins()), b.g.Const(1))
}

// nameValues gives a law's values the levels in "column in [levels…]".
func (b *builder) nameValues(l *law, x *syntax.Node) {
	c, f := l.categories, b.listedLevels(x)
	switch {
	case c == nil:
		x.At.Failf("listed levels need categorical, ordered_logit or ordered_probit, not %s", l.name)
	case b.levelsUnknown && b.needsLevels: // a vector may not have its length yet
	case c.count != len(f.Levels):
		x.At.Failf("%s has %d levels, and %s has %d values: a level needs a weight each, or a cut point between each two",
			syntax.Spell(f.Column), len(f.Levels), l.name, c.count)
	case c.namedBy != nil && !slices.Equal(c.namedBy.labels, f.Levels) && slices.Contains(c.namedBy.labels, f.Levels[0]):
		x.At.Failf("the weights are for %q, in that order; list the levels in the same one", c.namedBy.labels)
	}
	c.levels = f
}

// Levels returns what the values 1, 2, 3, … stand for, if the model lists that.
func (o *Outcome) Levels() []string {
	if c := o.line.categories; c != nil && c.levels != nil {
		return slices.Clone(c.levels.Levels)
	}
	return nil
}

// AsLevels returns a column of an outcome's values as the data would hold them.
func AsLevels(o *Outcome, values frame.Column) frame.Column {
	if o.Levels() == nil {
		return values
	}
	codes, known := make([]float64, len(values.Numbers)), make([]bool, len(values.Numbers))
	for i, x := range values.Numbers {
		known[i] = !math.IsNaN(x)
		if known[i] {
			codes[i] = x - 1
		}
	}
	decoded := frame.Decode(o.line.categories.levels, codes)
	decoded.Name = values.Name
	return blanked(decoded, known)
}

// Chances returns a column with each row's probability of each category of each outcome.
func Chances(ctx context.Context, a *Applied) (columns []frame.Column, err error) {
	for _, o := range a.Outcomes {
		if o.line.categories == nil {
			continue
		}
		places := Predictable(a, o)
		if err := a.checkArguments(o, places); err != nil {
			return nil, err
		}
		levels := o.Levels()
		for i := range o.line.categories.count {
			values, err := a.meanByRow(ctx, func(b *builder) expr.Expr {
				return b.g.Builtin("exp", b.logProbAnywhere(o.line.law, b.g.Const(float64(i+1))))
			}, false)
			if err != nil {
				return nil, err
			}
			for _, row := range without(new(line).places(a.Rows), places) {
				values[row] = math.NaN()
			}
			level := strconv.Itoa(i + 1)
			if levels != nil {
				level = levels[i]
			}
			columns = append(columns, frame.Column{Name: ChanceName(o.Name(), level), Numbers: values})
		}
	}
	return columns, nil
}

// checkArguments returns an error for the first row whose arguments describe no distribution.
func (a *Applied) checkArguments(o *Outcome, places []int) error {
	d, err := o.newDistribution(a.theta)
	for i := 0; err == nil && i < len(places) && len(o.line.requirements) > 0; i++ {
		err = d.MoveTo(a.Rows, places[i])
	}
	return err
}

// otherCodings returns the other places in which a row holds a column whose levels are listed.
func (in *inputs) otherCodings(column int) (others []int) {
	for c, name := range in.columns {
		if c != column && name == in.columns[column] && !in.isFlag(c) && frame.IsListed(in.factorAt(column)) {
			others = append(others, c)
		}
	}
	return others
}

func (in *inputs) withOtherCodings(columns []int) []int {
	all := slices.Clone(columns)
	for _, c := range columns {
		all = append(all, in.otherCodings(c)...)
	}
	return all
}

// recodeDrawn gives a column's drawn levels to the other places that hold it, for the lines
// that read them. One whose factor has no parameter for some draw is left without.
func (d *drawing) recodeDrawn(column int) {
	for _, c := range d.otherCodings(column) {
		own, usage := d.factorAt(c), d.usages[d.columns[c]]
		var values []float64 // by the listed code
		for _, level := range d.factorAt(column).Levels {
			v, _ := strconv.ParseFloat(level, 64)
			if own != nil {
				v = float64(slices.Index(own.Levels, level))
			}
			values = append(values, v)
		}
		complete := true
		for row, code := range d.rows.Columns[column] {
			if d.recorded[column][row] {
				d.rows.Columns[c][row] = values[int(code)]
				complete = complete && (own == nil || values[int(code)] != frame.AbsentCode || !usage.factor && !usage.term)
			}
		}
		if complete {
			d.recorded[c] = d.recorded[column]
		}
	}
}

// ChanceName returns that of the column with the probability that a variable has a value: a level, or a number from 1.
func ChanceName(variable string, value any) string { return fmt.Sprintf("P(%s=%v)", variable, value) }
