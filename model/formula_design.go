package model

import (
	"slices"

	"github.com/mle/mle/internal/expr"
)

// A designColumn is a column of weights or clusters that a formula names at a
// place. If value is set, it is not in the data but computed from the others.
type designColumn struct {
	name  string
	at    int
	value *expr.Scalar
	reads []int // the columns of value
}

// addDesign gives a line with weights or clusters its meaning. It stores the
// column's name in field.
func (b *builder) addDesign(s *statement, field *string, what string) {
	if *field != "" {
		i := slices.IndexFunc(b.designColumns, func(c designColumn) bool { return c.name == *field })
		b.failf(s.at, "the %s is already given on line %d", what, b.line(b.designColumns[i].at))
	}
	x := s.value
	c := designColumn{name: x.text, at: x.at}
	if x.form != leafPhrase || !x.isName() || b.declared[x.text] != nil {
		e := b.meaning(x)
		if b.g.UsesParams(e) {
			b.failf(x.begins(), "a %s cannot depend on a parameter", what)
		}
		c.name, c.value = "("+s.text+")", expr.NewScalar(b.g, 0, e)
		c.reads = b.g.Columns(e)
	}
	if *field = c.name; b.design.weight != "" && b.design.samplingWeight != "" {
		b.failf(s.at, "%v", errTwoWeights)
	}
	if !slices.ContainsFunc(b.designColumns, func(other designColumn) bool { return other.name == c.name }) {
		b.designColumns = append(b.designColumns, c)
	}
}

// designed returns plain rows with the weights and clusters, which may be computed.
func (f *Formula) designed(rows *Rows) (*Rows, error) {
	for _, c := range f.designColumns {
		if c.value == nil {
			continue
		}
		value, row, values := c.value.Stage(nil), make([]float64, len(f.columns)), make([]float64, rows.Len)
		for i := range values {
			values[i] = value(rows.load(row, i))
		}
		data := *rows.data
		data.Columns = append(slices.Clip(data.Columns), Numbers(c.name, values))
		rows.data = &data
	}
	return f.design.apply(rows)
}
