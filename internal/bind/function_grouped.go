package bind

import (
	"errors"

	"github.com/mle/mle/internal/span"
)

// errGroupedFunction is the error for asking a Go function of groups about new rows.
var errGroupedFunction = errors.New("a Go function of a group or a series has no formula for a row")

// groupRows says which rows a function with Terms gets together.
func (b *builder) groupRows(f *Function) {
	if f.GroupBy == nil {
		b.needSeries(b.start)
	} else {
		b.groupKey(f.GroupBy)
	}
}

// groupedFunction returns the engine for the model's function with Terms, or nil if it has none.
func (b *builder) groupedFunction() span.Engine {
	if len(b.calls) == 0 || b.calls[0].Terms == nil {
		return nil
	}
	c := b.calls[0]
	m := span.Model{Graph: b.g, Params: b.size, Columns: len(b.columns)}
	return span.NewFunction(c.Terms, c.size, m, c.args[c.size:])
}
