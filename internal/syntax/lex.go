package syntax

import (
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// A TokenKind says what a token is.
type TokenKind uint8

const (
	endToken    TokenKind = iota // of a statement
	NameToken                    // a keyword too: none is reserved
	QuotedToken                  // a name in backticks
	NumberToken
	TextToken
	SymbolToken
	// ColumnToken is a name in a tree that was composed in Go. It means a column,
	// even if a parameter has the same name.
	ColumnToken
)

// A Token is a word, a number or a symbol.
type Token struct {
	Text string // without quotes
	At   Pos
	Kind TokenKind
	end  int // the offset after it
}

// written returns the token as the text has it.
func (t Token) written() string { return (*t.At.text)[t.At.offset:t.end] }

// Is reports whether t is the given keyword or symbol.
func (t Token) Is(word string) bool {
	return t.Text == word && (t.Kind == NameToken || t.Kind == SymbolToken)
}

// IsName reports whether t names something.
func (t Token) IsName() bool {
	return t.Kind == NameToken || t.Kind == QuotedToken || t.Kind == ColumnToken
}

// A lexer cuts a text into statements, and those into tokens. It is the place that it has reached.
type lexer struct{ Pos }

// maxSource bounds the length of a text, in bytes.
const maxSource = 1 << 20

func newLexer(text, what string) lexer {
	if len(text) > maxSource {
		Pos{new(text[:maxSource]), maxSource}.Failf("the %s is longer than the limit of %d bytes", what, maxSource)
	}
	return lexer{Start(text)}
}

// statement appends to tokens those of the next statement, which goes on while
// a bracket is open, and an endToken. At the end of the text it appends nothing.
func (l *lexer) statement(tokens []Token) []Token {
	var open []Pos
	for l.offset < len(*l.text) {
		rest := (*l.text)[l.offset:]
		r, size := utf8.DecodeRuneInString(rest)
		if r == '\n' && len(open) == 0 && len(tokens) > 0 {
			break
		}
		switch {
		case r == '#':
			comment, _, _ := strings.Cut(rest, "\n")
			l.offset += len(comment)
			continue
		case unicode.IsSpace(r):
			l.offset += size
			continue
		case r == '(' || r == '[':
			open = append(open, l.Pos)
		case r == ')' || r == ']':
			if len(open) == 0 {
				l.Failf("this %c closes no bracket", r)
			}
			open = open[:len(open)-1]
		}
		t := l.token(rest, r)
		tokens, l.offset = append(tokens, t), t.end
	}
	if len(open) > 0 {
		open[len(open)-1].Failf("this bracket is never closed")
	}
	if len(tokens) == 0 {
		return tokens
	}
	end := tokens[len(tokens)-1].end
	return append(tokens, Token{At: Pos{l.text, end}, end: end})
}

// token returns the token that rest begins with. Its first character is r.
func (l *lexer) token(rest string, r rune) Token {
	first := func(kind TokenKind, n int) Token { return Token{rest[:n], l.Pos, kind, l.offset + n} }
	if n := numberLength(rest); n > 0 {
		if more := nameLength(rest[n:]); more > 0 || numberLength(rest[n:]) > 0 {
			Pos{l.text, l.offset + n}.Failf("a number ends here: multiply with *, or put a name that begins with a digit in backticks")
		}
		return first(NumberToken, n)
	}
	if n := nameLength(rest); n > 0 {
		return first(NameToken, n)
	}
	switch rest[:min(2, len(rest))] {
	case "==", "!=", "<=", ">=", "**":
		return first(SymbolToken, 2)
	}
	switch r {
	case '+', '-', '*', '/', '^', '<', '>', '=', '~', ',', '(', ')', '[', ']':
		return first(SymbolToken, 1)
	case '`', '"':
		text, _, closed := strings.Cut(rest[1:], rest[:1])
		if !closed || strings.Contains(text, "\n") {
			l.Failf("this %c is not closed on its line", r)
		}
		t := Token{text, l.Pos, TextToken, l.offset + len(text) + 2}
		if r == '`' {
			t.Kind = QuotedToken
			if strings.TrimSpace(text) == "" {
				l.Failf("there is no name between these backticks")
			}
		}
		return t
	case '&':
		l.Failf(`write "and" in place of &`)
	case ':':
		l.Failf("the character ':' has no meaning in a model; an interaction in linear is written a*b")
	case '|':
		l.Failf(`write "or" in place of |`)
	case '\'':
		l.Failf("text goes in double quotes, and a column's name in backticks")
	case utf8.RuneError:
		l.Failf("the model is not UTF-8 text")
	}
	l.Failf("the character %s has no meaning in a model", strconv.QuoteRune(r))
	return Token{}
}

// nameLength returns the length of the name that s begins with, or 0.
func nameLength(s string) int {
	for i, r := range s {
		if !unicode.IsLetter(r) && r != '_' && r != '.' && (i == 0 || !unicode.IsNumber(r) && !unicode.IsMark(r)) {
			return i
		}
	}
	return len(s)
}

// numberLength returns the length of the number that s begins with, or 0.
func numberLength(s string) int {
	digits := func(i int) int {
		for i < len(s) && '0' <= s[i] && s[i] <= '9' {
			i++
		}
		return i
	}
	n := digits(0)
	if strings.HasPrefix(s[n:], ".") && digits(n+1) > 1 {
		n = digits(n + 1)
	}
	if n > 0 && n < len(s) && (s[n] == 'e' || s[n] == 'E') {
		i := n + 1
		if i < len(s) && (s[i] == '+' || s[i] == '-') {
			i++
		}
		if digits(i) > i {
			n = digits(i)
		}
	}
	return n
}
