// Package syntax turns the text of a model into a tree of statements, and a tree
// back into text. It gives no name a meaning: that is the job of package bind.
package syntax

import (
	"slices"
	"strings"
)

// A StatementKind says what a line does.
type StatementKind uint8

const (
	ParamStatement StatementKind = iota
	ValueStatement
	DistributionStatement
	ConstraintStatement
	WeightStatement
	SamplingStatement
	ClusterStatement
	PenaltyStatement
	ReportStatement
	SeriesStatement
	OrderStatement
	RandomStatement
	PredictStatement
	// FunctionStatement declares a Go function and its parameters. No text has one.
	FunctionStatement
)

// A Statement is the syntax of one line.
type Statement struct {
	Kind StatementKind
	At   Pos
	// Names is what the line declares, or the left of its ~.
	Names []*Node
	Value *Node
	Text  string // the source of Value, on one line
	// Clauses are a declaration's bounds and start, a distribution's censoring
	// or a report's settings.
	Clauses []Clause
	// Where is the condition on the rows that a term is for, or nil. Once says
	// that the term is for no row, and is counted once.
	Where *Node
	Once  bool
}

// A Clause is a value under a word: a comparison, in, start, left, right, or
// the name of a column. After "in", the value is a range or one of the [Shapes].
type Clause struct {
	Word  Token
	Value *Node
}

// A rule is how one kind of statement is read and written.
type rule struct {
	opening string // its first words, if it is not known by an = or a ~
	parse   func(*parser, *Statement)
	print   func(*printer, *Statement)
}

var grammar = [...]rule{
	ParamStatement:        {"param", (*parser).declaration, (*printer).declaration},
	ValueStatement:        {"", (*parser).assignment, (*printer).assignment},
	DistributionStatement: {"", (*parser).distribution, (*printer).distribution},
	ConstraintStatement:   {"constraint", (*parser).value, (*printer).value},
	WeightStatement:       {"weight by", (*parser).value, (*printer).value},
	SamplingStatement:     {"sampling weight by", (*parser).value, (*printer).value},
	ClusterStatement:      {"cluster by", (*parser).value, (*printer).value},
	PenaltyStatement:      {"penalize by", (*parser).value, (*printer).value},
	ReportStatement:       {"report", (*parser).report, (*printer).assignment},
	SeriesStatement:       {"series by", (*parser).byColumns, (*printer).byColumns},
	OrderStatement:        {"order by", (*parser).byColumns, (*printer).byColumns},
	RandomStatement:       {"random", (*parser).random, (*printer).random},
	PredictStatement:      {"predict", (*parser).assignment, (*printer).assignment},
}

// Parse returns the statements of a model. It fails as [Pos.Failf] does.
func Parse(text string) []*Statement {
	l, p, statements := newLexer(text, "model"), new(parser), make([]*Statement, 0, 8)
	for tokens := l.statement(make([]Token, 0, 64)); len(tokens) > 0; tokens = l.statement(tokens[:0]) {
		p.tokens = tokens
		s := &Statement{At: p.peek().At}
		s.Kind = p.opening()
		grammar[s.Kind].parse(p, s)
		p.scope(s)
		if p.peek().Kind != endToken {
			p.want("an operator or the end of the line")
		}
		statements = append(statements, s)
	}
	return statements
}

// ParseExpression is [Parse] for a text that is one expression. It returns nil for an empty one.
func ParseExpression(text string) *Node {
	if text == "" {
		return nil
	}
	l := newLexer(text, "expression")
	p := parser{tokens: l.statement(make([]Token, 0, 8))}
	if len(p.tokens) == 0 {
		return nil
	}
	x := p.expression()
	if p.peek().Kind != endToken || len(l.statement(nil)) > 0 {
		p.want("an operator or the end of the condition")
	}
	return x
}

// opening takes the words that begin a statement, if it has any, and returns its kind.
func (p *parser) opening() StatementKind {
	first := p.peek()
	switch {
	case first.IsName() && p.tokens[1].Is("="), first.Is("loglik") && p.tokens[1].Is("once"):
		return ValueStatement
	case !p.opensRandom() && slices.ContainsFunc(p.tokens, func(t Token) bool { return t.Is("~") }):
		return DistributionStatement
	case strength(first) > 0:
		first.At.Failf("a line cannot begin with %s; to go on from the line above, put the whole expression in brackets", first.Text)
	}
	var keywords []string
	for kind, r := range grammar {
		keyword, _, _ := strings.Cut(r.opening, " ")
		if first.Is(keyword) {
			for word := range strings.FieldsSeq(r.opening) {
				p.expect(word)
			}
			return StatementKind(kind)
		}
		if keyword != "" {
			keywords = append(keywords, keyword)
		}
	}
	first.At.Failf(`want a statement, such as "param name" or "name = expression"%s`, Suggest(first.Text, keywords))
	return 0
}

func (p *parser) value(s *Statement) {
	tokens := p.tokens
	s.Value = p.expression()
	if s.Kind == ValueStatement {
		return // nothing shows its text
	}
	s.Text = p.since(tokens)
}

// since returns, on one line, the source of those tokens that have been taken.
func (p *parser) since(tokens []Token) string {
	var text strings.Builder
	for i, t := range tokens[:len(tokens)-len(p.tokens)] {
		if i > 0 && tokens[i-1].end < t.At.offset {
			text.WriteByte(' ')
		}
		text.WriteString(t.written())
	}
	return text.String()
}

func (p *parser) assignment(s *Statement) {
	s.Names = []*Node{{Token: p.name()}}
	s.Once = s.IsLoglik() && p.accept("once")
	p.expect("=")
	p.value(s)
}

func (p *parser) declaration(s *Statement) {
	for more := true; more; more = p.accept(",") {
		name := &Node{Token: p.name()}
		if p.accept("[") {
			name.Form, name.Parts = Index, p.items()
		}
		s.Names = append(s.Names, name)
	}
	for p.peek().Kind != endToken {
		c := Clause{Word: p.peek()}
		switch {
		case p.accept("in"):
			c.Value = p.rangeOrShape()
		case p.accept(">") || p.accept(">=") || p.accept("<") || p.accept("<=") || p.accept("start"):
			c.Value = p.binding(addStrength)
		case c.Word.Is("="):
			c.Word.At.Failf(`write "start" in place of = to suggest where a parameter starts`)
		case c.Word.Is(","):
			c.Word.At.Failf("a bound or start applies to every name on its line; put the next parameter on a line of its own")
		default:
			p.want(`a comma, a bound, "start" or the end of the line`)
		}
		s.Clauses = append(s.Clauses, c)
	}
}

// Shapes are the words that say what a vector or a matrix of parameters is.
var Shapes = []string{"simplex", "increasing", "correlation", "transitions"}

func (p *parser) rangeOrShape() *Node {
	switch t := p.peek(); {
	case slices.ContainsFunc(Shapes, t.Is):
		return &Node{Token: p.take()}
	case t.IsName():
		p.want("a range, such as [0, 1] or (0, inf), or one of " + strings.Join(Shapes, ", "))
	}
	return p.interval()
}

func (p *parser) distribution(s *Statement) {
	s.Names = []*Node{p.response()}
	p.expect("~")
	s.Value = p.argument()
	for p.accept("censored") {
		if !p.accept("left") && !p.accept("right") {
			p.want(`"left" or "right"`)
		}
		side := p.last
		p.expect("if")
		s.Clauses = append(s.Clauses, Clause{side, p.expression()})
	}
}

func (p *parser) report(s *Statement) {
	p.assignment(s)
	for more := p.accept("at"); more; more = p.accept(",") {
		column := p.name()
		p.expect("=")
		s.Clauses = append(s.Clauses, Clause{column, p.expression()})
	}
}
