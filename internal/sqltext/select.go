package sqltext

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// A Select says what a statement returns.
type Select struct {
	// Outputs become the columns c0, c1 and so on.
	Outputs []Value
	// Where has conditions that a row must all meet.
	Where []Value
	// Groups lists the sets of values to group by. An aggregate needs none.
	Groups [][]Value
	// Descending sorts by these outputs, and a Limit above 0 cuts the result.
	Descending []int
	Limit      int
}

// A layout places the values that are needed twice in nested subqueries.
type layout struct {
	*Builder
	// stored marks the values that are columns. Such a value is made in the subquery at its depth,
	// counted from the inside, and is passed on up to the one before its last use.
	stored         []bool
	depth, lastUse []int
}

// Write returns the text of a statement.
func (b *Builder) Write(s Select) string {
	keys := slices.Concat(s.Groups...)
	l, top := b.layOut(slices.Concat(s.Outputs, s.Where, keys), keys)
	from := "(" + b.from + "\n) t"
	for depth := 1; depth < top; depth++ {
		from = "(" + l.subquery(depth, from) + ") t"
	}
	outputs := l.spellAll(s.Outputs)
	for i := range outputs {
		outputs[i] += " AS " + outputName(i)
	}
	text := "SELECT " + strings.Join(outputs, ", ") + "\nFROM " + from
	if s.Where != nil {
		text += "\nWHERE " + strings.Join(l.spellAll(s.Where), " AND ")
	}
	var sets, order []string
	for _, set := range s.Groups {
		sets = append(sets, "("+strings.Join(l.spellAll(set), ", ")+")")
	}
	if len(keys) > 0 {
		text += "\nGROUP BY GROUPING SETS (" + strings.Join(sets, ", ") + ")"
	}
	for _, i := range s.Descending {
		order = append(order, strconv.Itoa(i+1)+" DESC")
	}
	if order != nil {
		text += "\nORDER BY " + strings.Join(order, ", ")
	}
	if s.Limit > 0 {
		text += "\nLIMIT " + strconv.Itoa(s.Limit)
	}
	return text
}

// layOut returns the layout for some roots, and the depth of the outermost SELECT. A root is
// not stored for being named twice, since it may be an aggregate.
func (b *Builder) layOut(roots, keys []Value) (l *layout, top int) {
	n := len(b.nodes)
	l = &layout{b, make([]bool, n), make([]int, n), make([]int, n)}
	uses, needed := make([]int, n), make([]bool, n)
	for _, v := range roots {
		needed[v] = true
	}
	for v := n - 1; v >= 0; v-- {
		for i, a := range b.nodes[v].args {
			if needed[v] {
				needed[a], uses[a] = true, uses[a]+b.nodes[v].mentions(i)
			}
		}
	}
	top = 1
	for v, node := range b.nodes {
		shared := uses[v] > 1 && node.args != nil && !node.isList()
		l.stored[v] = needed[v] && (node.source || node.lookup || shared || slices.Contains(keys, Value(v)))
		for _, a := range node.args {
			l.depth[v] = max(l.depth[v], l.depth[a])
		}
		if l.stored[v] {
			l.depth[v]++
			top = max(top, l.depth[v]+1)
		}
	}
	for _, v := range roots {
		l.lastUse[v] = top
	}
	for v := n - 1; v >= 0; v-- {
		at := l.lastUse[v]
		if l.stored[v] {
			at = l.depth[v]
		}
		for _, a := range b.nodes[v].args {
			l.lastUse[a] = max(l.lastUse[a], at)
		}
	}
	return l, top
}

func (n *node) isList() bool { return strings.HasPrefix(n.sql, listMark) }

// mentions counts the places of an argument in a node's text.
func (n *node) mentions(arg int) int {
	if n.lookup || n.isList() {
		return 1
	}
	return strings.Count(n.sql, "$"+strconv.Itoa(arg))
}

func (l *layout) subquery(depth int, from string) string {
	var columns []string
	for v, n := range l.nodes {
		name := "v" + strconv.Itoa(v)
		switch {
		case !l.stored[v] || l.depth[v] > depth || l.lastUse[v] <= depth:
		case l.depth[v] < depth:
			columns = append(columns, name)
		case n.lookup:
			from += fmt.Sprintf("\nLEFT JOIN (VALUES %s) l%d (k, %s) ON %s = l%[2]d.k", n.sql, v, name, l.spell(n.args[0]))
			columns = append(columns, name)
		default:
			columns = append(columns, l.define(Value(v))+" AS "+name)
		}
	}
	text := "SELECT " + strings.Join(columns, ", ") + "\nFROM " + from
	if depth > 1 {
		text += l.fence
	}
	return text
}

func (l *layout) spellAll(values []Value) (texts []string) {
	for _, v := range values {
		texts = append(texts, l.spell(v))
	}
	return texts
}

// spell returns the text that stands for a value in a later expression.
func (l *layout) spell(v Value) string {
	if l.stored[v] {
		return "v" + strconv.Itoa(int(v))
	}
	return l.define(v)
}

// define returns the text that computes a value.
func (l *layout) define(v Value) string {
	n := l.nodes[v]
	if n.args == nil {
		return n.sql
	}
	args := l.spellAll(n.args)
	if separator, ok := strings.CutPrefix(n.sql, listMark); ok {
		return strings.Join(args, separator)
	}
	var pairs []string
	for i, arg := range args {
		pairs = append(pairs, "$"+strconv.Itoa(i), arg)
	}
	return "(" + strings.NewReplacer(pairs...).Replace(n.sql) + ")"
}
