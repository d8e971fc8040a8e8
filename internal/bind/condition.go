package bind

import (
	"fmt"
	"math"
	"slices"

	"github.com/mle/mle/internal/expr"
	"github.com/mle/mle/internal/frame"
	"github.com/mle/mle/internal/syntax"
)

// A Condition chooses rows.
type Condition struct {
	inputs inputs // as they are without the data's levels
	tree   *syntax.Node
}

// ParseCondition compiles an expression of columns.
func ParseCondition(text string) (_ *Condition, err error) {
	defer syntax.Catch(&err)
	tree := syntax.ParseExpression(text)
	if tree == nil {
		return nil, syntax.Start(text).Errorf("the condition is empty")
	}
	b := newBuilder(&Spec{Text: text}, nil, true)
	b.chooses = true
	b.roots = append(b.roots, expr.Term{Where: expr.Always, Value: b.dataExpression(tree, "a condition")})
	b.branches = b.flags != nil // without known, every cell that it names must be there
	b.findGaps()
	return &Condition{b.inputs, tree}, nil
}

// Uses lists the columns that the condition reads.
func (c *Condition) Uses() []frame.Use {
	return c.inputs.withNeeds(c.inputs.rowUses(c.inputs.kindByUsage), conditionNeeds{c})
}

type conditionNeeds struct{ *Condition }

// Lacking implements [frame.Needs].
func (c conditionNeeds) Lacking(data *frame.Data) []frame.Gap {
	b, _, err := c.compile(data)
	if err != nil {
		return nil
	}
	return b.Lacking(data)
}

// compile returns the condition for the data's levels.
func (c *Condition) compile(data *frame.Data) (*builder, *expr.Reader, error) {
	coding, err := c.inputs.codingOf(data)
	if err != nil {
		return nil, nil, err
	}
	b, e, err := c.withCoding(coding)
	if err != nil {
		return nil, nil, err
	}
	return b, expr.NewReader(b.g, e), nil
}

func (c *Condition) withCoding(coding frame.Coding) (_ *builder, _ expr.Expr, err error) {
	defer syntax.Catch(&err)
	b := newBuilder(&Spec{}, coding, false)
	e := b.expression(c.tree)
	b.roots, b.branches = append(b.roots, expr.Term{Where: expr.Always, Value: e}), b.flags != nil
	b.findGaps()
	return b, e, nil
}

// Sought returns the numbers that the condition compares a column with by == or !=.
func (c *Condition) Sought(column string) []float64 {
	return slices.Clone(c.inputs.usages[column].sought)
}

// Rows returns the rows, counted from 0, in which the condition is not 0.
func (c *Condition) Rows(data *frame.Data) (chosen []int, err error) {
	b, reader, err := c.compile(data)
	if err != nil {
		return nil, err
	}
	rows, err := b.plainRows(data, nil)
	if err != nil {
		return nil, err
	}
	reader.Read(rows.Columns, rows.Len, func(first int, values [][]float64) {
		for i, v := range values[0] {
			if math.IsNaN(v) && err == nil {
				err = fmt.Errorf("%s: the condition is NaN", rows.Where(first+i))
			} else if v != 0 {
				chosen = append(chosen, first+i)
			}
		}
	})
	if err != nil {
		return nil, err
	}
	return chosen, nil
}
