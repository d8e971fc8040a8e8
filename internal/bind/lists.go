package bind

import (
	"slices"
	"strconv"

	"github.com/mle/mle/internal/expr"
	"github.com/mle/mle/internal/syntax"
)

// blockOf returns the block that x names as a whole, or nil.
func (b *builder) blockOf(x *syntax.Node) *block {
	if x.Form != syntax.Leaf || !x.IsName() || b.lookUp(x.Token) == nil {
		return nil
	}
	return b.lookUp(x.Token).block
}

// isList reports whether x stands for several values: it is a list or the name of a vector
// or a matrix, or applies an operator or a function of numbers to one.
func (b *builder) isList(x *syntax.Node) bool {
	switch x.Form {
	case syntax.List:
		return true
	case syntax.Operator:
		return slices.ContainsFunc(x.Parts, b.isList)
	case syntax.Call:
		_, _, _, ofNumbers := expr.Function(x.Text)
		ofNumbers = ofNumbers || expr.PublicBuiltins[x.Text] > 0
		return ofNumbers && slices.ContainsFunc(x.Parts, b.isList)
	}
	return b.blockOf(x) != nil
}

// isMatrix reports whether x is a list of lists, or the name of a matrix.
func (b *builder) isMatrix(x *syntax.Node) bool {
	k := b.blockOf(x)
	return k != nil && k.rows != nil || x.Form == syntax.List && b.isList(x.Parts[0])
}

// list returns the entries of a list, of a vector, or of an expression of those that is
// taken entry by entry. In a draft, a vector by levels does not yet have its true length.
func (b *builder) list(x *syntax.Node) []expr.Expr {
	switch k := b.blockOf(x); {
	case !b.isList(x):
		x.Begins().Failf("want a list, such as [a, b], or the name of a vector")
	case b.isMatrix(x):
		x.At.Failf("want a list or a vector, not a matrix")
	case x.Form == syntax.List:
		return b.expressions(x.Parts)
	case k != nil:
		b.mentionAll(x, k)
		return slices.Clone(k.entries)
	}
	return b.entrywise(x)
}

// mentionAll notes a use of every entry of the block that x names.
func (b *builder) mentionAll(x *syntax.Node, k *block) {
	b.lookUp(x.Token).used = true
	for _, e := range k.entries {
		b.mentions[e]++
	}
}

// entrywise applies an operator or a function to each entry of those parts that are lists.
func (b *builder) entrywise(x *syntax.Node) []expr.Expr {
	lists, n := map[*syntax.Node][]expr.Expr{}, 0
	for _, part := range x.Parts {
		if !b.isList(part) {
			b.entryOf[part] = b.expression(part) // once, since it may declare parameters
			continue
		}
		lists[part] = b.list(part)
		switch size := len(lists[part]); {
		case n == 0 || b.needsLevels && size < n:
			n = size
		case size != n && !b.needsLevels:
			part.Begins().Failf("this has %d entries, and what it is joined with has %d", size, n)
		}
	}
	entries := make([]expr.Expr, n)
	for i := range entries {
		for part, list := range lists {
			b.entryOf[part] = list[i]
		}
		entries[i] = b.expression(x)
	}
	for _, part := range x.Parts {
		delete(b.entryOf, part)
	}
	return entries
}

// matrix returns the rows, all of one length, of a list of lists or of a matrix of parameters.
func (b *builder) matrix(x *syntax.Node) (rows [][]expr.Expr) {
	if !b.isMatrix(x) {
		x.Begins().Failf("want a list of rows, such as [[a, b], [c, d]], or the name of a matrix")
	}
	if k := b.blockOf(x); k != nil {
		b.mentionAll(x, k)
		for _, row := range k.rows {
			rows = append(rows, slices.Clone(row))
		}
		return rows
	}
	for i, part := range x.Parts {
		rows = append(rows, b.list(part))
		if len(rows[i]) != len(rows[0]) && !b.needsLevels {
			part.Begins().Failf("this row has %d entries, and the first has %d", len(rows[i]), len(rows[0]))
		}
	}
	return rows
}

// addList gives a name to a list or a matrix. Its entries are named values, such as p[1].
func (b *builder) addList(s *syntax.Statement) {
	name, k := s.Names[0].Token, new(block)
	if name.Text == "loglik" {
		s.Value.Begins().Failf("loglik is one value for each row, not a list; sum(…) adds up the entries")
	}
	if b.isMatrix(s.Value) {
		k.rows = b.matrix(s.Value)
		for i, row := range k.rows {
			for j, e := range row {
				k.labels, k.entries = append(k.labels, cellLabel(i, j)), append(k.entries, e)
			}
		}
	} else {
		k.entries = b.list(s.Value)
		for i := range k.entries {
			k.labels = append(k.labels, strconv.Itoa(i+1))
		}
		if from := b.labelledBlock(s.Value); from != nil {
			copy(k.labels, from.labels)
			k.open = from.open
		}
	}
	d := b.declare(name, 0)
	d.block, b.lists = k, append(b.lists, d)
	for i, e := range k.entries {
		entry := name
		entry.Text += "[" + k.labels[i] + "]"
		b.values = append(b.values, &declaration{Token: entry, e: e, used: true})
	}
}

// labelledBlock returns the first vector in a list's expression whose entries have
// names in place of 1, 2, 3, …, or nil.
func (b *builder) labelledBlock(x *syntax.Node) *block {
	if k := b.blockOf(x); k != nil {
		for i, label := range k.labels {
			if k.open || label != strconv.Itoa(i+1) {
				return k
			}
		}
	}
	if x.Form == syntax.List || !b.isList(x) {
		return nil
	}
	for _, part := range x.Parts {
		if k := b.labelledBlock(part); k != nil {
			return k
		}
	}
	return nil
}

// overEntries returns the value of x, if it is the sum, mean or logsumexp of a list.
func (b *builder) overEntries(x *syntax.Node) (total expr.Expr, ok bool) {
	if !x.Is("sum") && !x.Is("mean") && !x.Is("logsumexp") || len(x.Parts) != 1 || !b.isList(x.Parts[0]) {
		return 0, false
	}
	entries := b.list(x.Parts[0])
	total = entries[0]
	for _, e := range entries[1:] {
		if x.Is("logsumexp") {
			total = b.g.Builtin("logaddexp", total, e)
		} else {
			total = b.plus(total, e)
		}
	}
	if x.Is("mean") {
		total = b.g.Apply(expr.Div, total, b.g.Const(float64(len(entries))))
	}
	return total, true
}

// flatten returns the items of a list, and of the lists in it. Anything else is its own one item.
func flatten(x *syntax.Node) (items []*syntax.Node) {
	if x.Form != syntax.List {
		return []*syntax.Node{x}
	}
	for _, part := range x.Parts {
		items = append(items, flatten(part)...)
	}
	return items
}
