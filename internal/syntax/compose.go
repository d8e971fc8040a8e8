package syntax

import (
	"math"
	"strconv"
	"strings"

	"github.com/mle/mle/constraint"
)

// Name returns the node for something that a tree declares.
func Name(name string) *Node { return &Node{Token: Token{Text: name, Kind: QuotedToken}} }

// Column returns the node for a column.
func Column(name string) *Node { return &Node{Token: Token{Text: name, Kind: ColumnToken}} }

// Number returns the node for a number, which may be infinite.
func Number(x float64) *Node {
	return &Node{Token: Token{Text: strings.TrimPrefix(strings.ToLower(strconv.FormatFloat(x, 'g', -1, 64)), "+"), Kind: NumberToken}}
}

// Text returns the node for text in quotes.
func Text(text string) *Node { return &Node{Token: Token{Text: text, Kind: TextToken}} }

// Word returns the token for a keyword or a symbol.
func Word(word string) Token { return Token{Text: word, Kind: NameToken} }

// NewNode returns a node with parts, such as the call of a word.
func NewNode(form Form, word string, parts ...*Node) *Node {
	return &Node{Token: Word(word), Form: form, Parts: parts}
}

// Entry returns the node name[index].
func Entry(name string, index *Node) *Node {
	return &Node{Token: Name(name).Token, Form: Index, Parts: []*Node{index}}
}

// Declare returns the statement that declares a parameter, or a vector, in a domain.
func Declare(name *Node, d constraint.Domain) *Statement {
	s := &Statement{Kind: ParamStatement, Names: []*Node{name}}
	lo, closedBelow := d.Lower()
	hi, closedAbove := d.Upper()
	switch {
	case !math.IsInf(hi, 1):
		ends := NewNode(Range, bracket(closedBelow, "[", "("), Number(lo), Number(hi))
		ends.ClosedAbove = closedAbove
		s.Clauses = []Clause{{Word("in"), ends}}
	case !math.IsInf(lo, -1):
		s.Clauses = []Clause{{Word(bracket(closedBelow, ">=", ">")), Number(lo)}}
	}
	return s
}

// bracket chooses the symbol for an end of a range.
func bracket(closed bool, ifClosed, ifOpen string) string {
	if closed {
		return ifClosed
	}
	return ifOpen
}

// MarkColumns makes every name in x a [ColumnToken], except for pi and inf.
func (x *Node) MarkColumns() {
	if x.Form == Leaf && x.IsName() && !x.Is("pi") && !x.Is("inf") {
		x.Kind = ColumnToken
	}
	for _, part := range x.Parts {
		part.MarkColumns()
	}
}

// In returns the clause of a declaration for one of the [Shapes].
func In(shape string) []Clause { return []Clause{{Word("in"), &Node{Token: Word(shape)}}} }
