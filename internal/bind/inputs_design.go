package bind

import (
	"slices"

	"github.com/mle/mle/internal/expr"
	"github.com/mle/mle/internal/frame"
	"github.com/mle/mle/internal/syntax"
)

// A designColumn is a column of weights or clusters that a formula names at a
// place. If value is set, it is not in the data but computed from the others.
type designColumn struct {
	name  string
	at    syntax.Pos
	value *expr.Scalar
	reads []int // the columns of value
	e     expr.Expr
}

// addDesign gives a line with weights or clusters its meaning. It stores the
// column's name in field.
func (b *builder) addDesign(s *syntax.Statement, field *string, what string) {
	if *field != "" {
		i := slices.IndexFunc(b.designColumns, func(c designColumn) bool { return c.name == *field })
		s.At.Failf("the %s is already given on line %d", what, b.designColumns[i].at.Line())
	}
	x := s.Value
	c := designColumn{name: x.Text, at: x.At}
	if x.Form != syntax.Leaf || !x.IsName() || b.lookUp(x.Token) != nil {
		e := b.expression(x)
		if b.g.UsesParams(e) {
			x.Begins().Failf("a %s cannot depend on a parameter", what)
		}
		c.name, c.value = "("+s.Text+")", expr.NewScalar(b.g, 0, e)
		c.e, c.reads = e, b.g.Columns(e)
		if b.spanning(c.reads) {
			x.Begins().Failf("a %s cannot depend on other rows", what)
		}
	}
	*field = c.name
	if b.design.Weight != "" && b.design.SamplingWeight != "" {
		s.At.Failf("%v", frame.ErrTwoWeights)
	}
	if !slices.ContainsFunc(b.designColumns, func(other designColumn) bool { return other.name == c.name }) {
		b.designColumns = append(b.designColumns, c)
	}
}

// rows returns the rows with their weights and clusters, which may be computed.
func (in *inputs) rows(data *frame.Data) (*frame.Rows, error) {
	rows, err := in.plainRows(data, nil)
	if err != nil {
		return nil, err
	}
	for _, c := range in.designColumns {
		if c.value == nil {
			continue
		}
		frame.AddToTable(rows, frame.Column{Name: c.name, Numbers: c.values(rows)})
	}
	return in.design.Apply(rows)
}

// values computes the column on each row.
func (c designColumn) values(rows *frame.Rows) []float64 {
	value, row, values := c.value.Stage(nil), make([]float64, len(rows.Columns)), make([]float64, rows.Len)
	for i := range values {
		values[i] = value(frame.Load(rows, row, i))
	}
	return values
}
