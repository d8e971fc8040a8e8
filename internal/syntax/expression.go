package syntax

// IsText reports whether x is text in quotes.
func (x *Node) IsText() bool { return x.Form == Leaf && x.Kind == TextToken }

// maxNesting bounds the depth of brackets, signs and powers.
const maxNesting = 200

// A Form says what a node is.
type Form uint8

const (
	Leaf       Form = iota // a name, a number or text
	Operator               // with one or two parts
	Call                   // name(parts…)
	Index                  // name[part], with several parts only in a declaration
	By                     // value by columns…
	List                   // [parts…]
	Labelled               // column in [levels…], on the left of ~
	Range                  // (low, high], its token the first bracket
	Local                  // name in range
	Truncated              // distribution truncated range
	GoFunction             // a call of a Go function; the text is its FunctionStatement's place among those
)

// A Node is an expression, or a part of one.
type Node struct {
	Token
	Form  Form
	Parts []*Node
	// closedAbove is set for a range that ends in ].
	ClosedAbove bool
	// label is the source of an argument of linear, or of what is between [ and ].
	Label string
}

// Begins returns where the node's first name, number or sign stands.
func (x *Node) Begins() Pos {
	for (x.Form == Operator && len(x.Parts) == 2) || x.Form == Truncated || x.Form == Labelled {
		x = x.Parts[0]
	}
	return x.At
}

// A parser reads the tokens of one statement.
type parser struct {
	tokens []Token // those not yet taken; the last is an endToken
	last   Token   // the one taken last
	depth  int
}

func (p *parser) peek() Token { return p.tokens[0] }

func (p *parser) take() Token {
	p.last = p.tokens[0]
	if p.last.Kind != endToken {
		p.tokens = p.tokens[1:]
	}
	return p.last
}

// accept takes the next token if it is the given keyword or symbol.
func (p *parser) accept(word string) bool {
	ok := p.peek().Is(word)
	if ok {
		p.take()
	}
	return ok
}

func (p *parser) expect(word string) {
	if !p.accept(word) {
		p.want(`"` + word + `"`)
	}
}

func (p *parser) name() Token {
	if !p.peek().IsName() {
		p.want("a name")
	}
	return p.take()
}

// want fails at the next token.
func (p *parser) want(what string) {
	switch t := p.peek(); {
	case t.Kind == endToken:
		t.At.Failf("the line ends too soon: want %s (a line goes on only while a bracket is open)", what)
	case t.Is("="):
		t.At.Failf("want %s, not =; a comparison is written ==", what)
	default:
		t.At.Failf("want %s, not %s", what, t.written())
	}
}

// The operators' strengths, loosest first.
const (
	orStrength = 1 + iota
	andStrength
	compareStrength
	addStrength
	multiplyStrength
	signStrength
	powerStrength
)

// strength returns how tightly t binds as a binary operator, or 0.
func strength(t Token) int {
	if t.Kind != NameToken && t.Kind != SymbolToken {
		return 0
	}
	switch t.Text {
	case "or":
		return orStrength
	case "and":
		return andStrength
	case "==", "!=", "<", "<=", ">", ">=":
		return compareStrength
	case "+", "-":
		return addStrength
	case "*", "/":
		return multiplyStrength
	case "^", "**":
		return powerStrength
	}
	return 0
}

func (p *parser) expression() *Node { return p.binding(orStrength) }

// binding reads an expression whose operators are at least so strong.
func (p *parser) binding(least int) *Node {
	p.depth++
	if p.depth > maxNesting {
		p.peek().At.Failf("the expression is nested more than %d deep", maxNesting)
	}
	x := p.operand()
	for s := strength(p.peek()); s >= least; s = strength(p.peek()) {
		op := p.take()
		x = &Node{Token: op, Form: Operator, Parts: []*Node{x, p.binding(min(s+1, powerStrength))}}
		if s == compareStrength && strength(p.peek()) == s {
			p.peek().At.Failf(`comparisons do not chain: write a < b and b < c`)
		}
	}
	p.depth--
	return x
}

func (p *parser) operand() *Node {
	switch t := p.peek(); {
	case p.accept("-"):
		return &Node{Token: t, Form: Operator, Parts: []*Node{p.binding(signStrength)}}
	case p.accept("+"):
		return p.binding(signStrength)
	case p.accept("("):
		x := p.expression()
		p.close(")")
		return x
	case p.accept("["):
		return &Node{Token: t, Form: List, Parts: p.items()}
	case t.Kind == endToken || t.Kind == SymbolToken:
		p.want("a number, a name or a bracket")
	}
	x := &Node{Token: p.take()}
	switch {
	case x.Kind == NameToken && p.accept("("):
		x.Form = Call
		for more := !p.peek().Is(")"); more; more = p.accept(",") {
			tokens := p.tokens
			part := p.grouped(p.argument())
			x.Parts = append(x.Parts, part)
			if x.Is("linear") || x.Is("slopes") || x.Is("spline") {
				part.Label = p.since(tokens)
			}
		}
		p.close(")")
	case x.IsName() && p.accept("["):
		x.Form, x.Parts = Index, []*Node{p.label()}
	}
	return x
}

// items reads expressions with commas between them, and the ] that ends them.
func (p *parser) items() (items []*Node) {
	for more := true; more; more = p.accept(",") {
		items = append(items, p.expression())
	}
	if !p.accept("]") {
		p.want("an operator, a comma or ]")
	}
	return items
}

// label reads what names an entry, up to the closing bracket. It is no expression,
// since it may be a level, as in b[city=New York].
func (p *parser) label() *Node {
	tokens := p.tokens
	for depth := 0; depth > 0 || !p.peek().Is("]") || len(tokens) == len(p.tokens); p.take() {
		switch t := p.peek(); {
		case t.Is("(") || t.Is("["):
			depth++
		case t.Is(")") || t.Is("]") || t.Kind == endToken:
			depth--
			if depth < 0 {
				p.want("the name of an entry, then ]")
			}
		}
	}
	x := &Node{Token: tokens[0], Label: p.since(tokens)}
	if len(tokens)-len(p.tokens) > 1 {
		x.Token = Token{Text: x.Label, At: x.At, Kind: TextToken}
	}
	p.take()
	return x
}

func (p *parser) close(bracket string) {
	if !p.accept(bracket) {
		p.want("an operator or " + bracket)
	}
}

// argument reads an expression, or one of the forms that only a distribution
// takes: a local variable with its range, or a truncated component.
func (p *parser) argument() *Node {
	x := p.expression()
	if x.Form == Leaf && x.IsName() && p.accept("in") {
		x.Form, x.Parts = Local, []*Node{p.interval()}
		return x
	}
	for depth := p.depth; depth <= maxNesting && p.accept("truncated"); depth++ {
		word := p.last
		x = &Node{Token: word, Form: Truncated, Parts: []*Node{x, p.interval()}}
	}
	return x
}

// response reads the left of ~, where a column may list its levels.
func (p *parser) response() *Node {
	x := p.expression()
	if !p.accept("in") {
		return x
	}
	word := p.last
	if !p.accept("[") {
		p.want(`a list of levels, such as ["low", "high"]`)
	}
	levels := &Node{Token: p.last, Form: List}
	levels.Parts = p.items()
	return &Node{Token: word, Form: Labelled, Parts: []*Node{x, levels}}
}

func (p *parser) interval() *Node {
	if !p.accept("(") && !p.accept("[") {
		p.want("a range, such as [0, 1] or (0, inf)")
	}
	x := &Node{Token: p.last, Form: Range}
	low := p.expression()
	p.expect(",")
	x.Parts = []*Node{low, p.expression()}
	x.ClosedAbove = p.accept("]")
	if !x.ClosedAbove {
		p.close(")")
	}
	return x
}
