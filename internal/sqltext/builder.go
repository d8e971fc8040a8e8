// Package sqltext writes the SELECT statements that a fit sends to a database.
//
// A statement is built from values, each of which is a piece of SQL for one row. SQL has no
// variables, so a value that is needed twice becomes a column of a subquery, and is computed once.
// Names and text enter only through [Name] and [Builder.Text], which quote them.
package sqltext

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
)

// A Value is an expression in a [Builder]. Equal expressions are the same Value.
type Value int

// A Builder gathers the values of the rows of one relation.
type Builder struct {
	*Dialect
	from   string
	nodes  []node
	values map[string]Value
}

type node struct {
	// sql has $0 to $9 in the places of args. Without args it is taken as it stands.
	sql  string
	args []Value
	// A source reads the relation's own columns, and a lookup joins its one argument to the rows in sql.
	source, lookup bool
}

// From returns a builder for the rows of a SELECT statement.
func From(d *Dialect, statement string) *Builder {
	return &Builder{Dialect: d, from: statement, values: map[string]Value{}}
}

func (b *Builder) intern(n node) Value {
	key := fmt.Sprint(n.args, n.source, n.lookup, n.sql)
	v, ok := b.values[key]
	if !ok {
		v, b.nodes = Value(len(b.nodes)), append(b.nodes, n)
		b.values[key] = v
	}
	return v
}

// Column returns the relation's column of that name.
func (b *Builder) Column(name string) Value { return b.intern(node{sql: Name(name), source: true}) }

// Output returns the column that holds an output of a statement that this package wrote.
func (b *Builder) Output(i int) Value { return b.Column(outputName(i)) }

func outputName(i int) string { return "c" + strconv.Itoa(i) }

// Number returns a constant with all its digits.
func (b *Builder) Number(x float64) Value { return b.intern(node{sql: b.literal(x)}) }

// Text returns a constant.
func (b *Builder) Text(s string) Value { return b.intern(node{sql: b.quote(s)}) }

// Of returns the expression sql, in which $0 to $9 stand for the arguments.
func (b *Builder) Of(sql string, args ...Value) Value {
	return b.intern(node{sql: sql, args: slices.Clone(args)})
}

// Join returns the values with an operator or a comma between them. There must be one or more.
func (b *Builder) Join(separator string, values ...Value) Value {
	return b.intern(node{sql: listMark + separator, args: slices.Clone(values)})
}

// listMark begins the sql of a node whose arguments have only a separator between them.
const listMark = "\x00"

// Lookup returns the number that goes with the key among some constants, or NULL. It is a
// join, and so takes no longer for many keys.
func (b *Builder) Lookup(key Value, keys []Value, numbers []float64) Value {
	rows := make([]string, len(keys))
	for i, k := range keys {
		rows[i] = "(" + b.nodes[k].sql + ", " + b.literal(numbers[i]) + ")"
	}
	return b.intern(node{sql: strings.Join(rows, ", "), args: []Value{key}, lookup: true})
}

// Name quotes the name of a column or a table.
func Name(name string) string { return `"` + strings.ReplaceAll(name, `"`, `""`) + `"` }

func (d *Dialect) literal(x float64) string {
	switch {
	case math.IsNaN(x):
		return d.nan
	case math.IsInf(x, 1):
		return d.infinity
	case math.IsInf(x, -1):
		return "(-" + d.infinity + ")"
	}
	return fmt.Sprintf(d.number, strconv.FormatFloat(x, 'E', -1, 64))
}

// Any is true where one of the tests is.
func (b *Builder) Any(tests ...Value) Value {
	return b.Of("$0", b.Join(" OR ", append(slices.Clip(tests), b.Of("FALSE"))...))
}
