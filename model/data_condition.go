package model

import (
	"fmt"
	"math"
	"slices"

	"github.com/mle/mle/internal/expr"
)

// A Condition chooses rows. It is safe for concurrent use.
type Condition struct{ formula *Formula }

// ParseCondition compiles an expression of columns in the formula language, such as
//
//	age >= 18 and site != "north"
func ParseCondition(text string) (*Condition, error) {
	f, err := draft(func(c Coding, drafting bool) (f *Formula, err error) {
		defer func() { recoverFormulaError(recover(), &err) }()
		b := newBuilder(sourceText(text), c, drafting)
		x := b.soleExpression()
		if x == nil {
			b.failf(0, "the condition is empty")
		}
		b.condition = expr.NewReader(b.g, b.data(x, "a condition"))
		return b.Formula, nil
	})
	if err != nil {
		return nil, err
	}
	return &Condition{f}, nil
}

// soleExpression parses a text that is one expression, or returns nil if it is empty.
func (s sourceText) soleExpression() *phrase {
	if len(s) > maxSource {
		s.failf(maxSource, "the expression is longer than the limit of %d bytes", maxSource)
	}
	l := lexer{sourceText: s}
	p := parser{sourceText: s, tokens: l.statement(nil)}
	if len(p.tokens) == 0 {
		return nil
	}
	x := p.expression()
	if p.peek().kind != endToken || len(l.statement(nil)) > 0 {
		p.want("an operator or the end of the condition")
	}
	return x
}

// Uses lists the columns that the condition reads.
func (c *Condition) Uses() []Use { return c.formula.Uses() }

// Sought returns the numbers that the condition compares a column with by == or !=.
// A reader of files can then see that no two labels, such as 7 and 007, equal one of them.
func (c *Condition) Sought(column string) []float64 {
	return slices.Clone(c.formula.readings[column].sought)
}

// Rows returns the rows, counted from 0, in which the condition is not 0, for
// [Data.Select]. A condition that is NaN, or text that its column never holds, is
// an error.
func (c *Condition) Rows(data *Data) (chosen []int, err error) {
	f, rows, err := c.formula.join(data)
	if err != nil {
		return nil, err
	}
	f.condition.Read(rows.Columns, rows.Len, func(first int, values [][]float64) {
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
