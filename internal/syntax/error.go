package syntax

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/agnivade/levenshtein"
)

// A Pos is a place in a text. The zero value is for a part of a tree that was
// composed in Go, and has no text.
type Pos struct {
	text   *string
	offset int // in bytes
}

// Start returns the first place in a text.
func Start(text string) Pos { return Pos{text: &text} }

// Line returns the line of the place, counted from 1.
func (p Pos) Line() int {
	if p.text == nil {
		return 1
	}
	return 1 + strings.Count((*p.text)[:p.offset], "\n")
}

// Errorf returns an *[Error] at the place, or a plain error if it has no text.
func (p Pos) Errorf(format string, args ...any) error {
	if p.text == nil {
		return fmt.Errorf(format, args...)
	}
	start := strings.LastIndexByte((*p.text)[:p.offset], '\n') + 1
	line, _, _ := strings.Cut((*p.text)[start:], "\n")
	return &Error{
		Line: p.Line(), Column: 1 + utf8.RuneCountInString((*p.text)[start:p.offset]),
		Text: strings.TrimSuffix(line, "\r"), Message: fmt.Sprintf(format, args...),
	}
}

type failure struct{ err error }

// Failf abandons the work on a tree with an error at the place, which [Catch] recovers.
func (p Pos) Failf(format string, args ...any) { panic(failure{p.Errorf(format, args...)}) }

// Catch, when deferred, stores in err the error of a call of [Pos.Failf].
func Catch(err *error) {
	switch cause := recover().(type) {
	case nil:
	case failure:
		*err = cause.err
	default:
		panic(cause)
	}
}

// An Error is a fault at one place in a text. Package model documents it as FormulaError.
type Error struct {
	Line, Column  int
	Text, Message string
}

// Error gives the place and the message, then the line with a caret under it.
func (e *Error) Error() string {
	const reach = 60 // characters shown on each side of the caret
	line := []rune(strings.Map(func(r rune) rune {
		if unicode.IsControl(r) {
			return ' '
		}
		return r
	}, e.Text))
	at := min(max(e.Column-1, 0), len(line))
	before, after := string(line[:at]), string(line[at:])
	if at > reach {
		before = "…" + string(line[at-reach:at])
	}
	if len(line) > at+reach {
		after = string(line[at:at+reach]) + "…"
	}
	return fmt.Sprintf("line %d, column %d: %s\n    %s%s\n    %*s^",
		e.Line, e.Column, e.Message, before, after, utf8.RuneCountInString(before), "")
}

// Suggest returns a question that offers the known name nearest to a misspelt
// one, or "" if none is near.
func Suggest(name string, known []string) string {
	if best := Nearest(name, known); best != "" {
		return fmt.Sprintf("; did you mean %s?", Spell(best))
	}
	return ""
}

func Nearest(name string, known []string) string {
	const longest = 100 // the cost is the product of two lengths
	best, least := "", 1+(utf8.RuneCountInString(name)+2)/3
	for _, k := range known {
		if k == name || len(k) > longest || len(name) > longest {
			continue
		}
		d := levenshtein.ComputeDistance(strings.ToLower(name), strings.ToLower(k))
		if d < least && d < max(len(name), len(k)) {
			best, least = k, d
		}
	}
	return best
}

// Spell writes a name as a formula must.
func Spell(name string) string {
	if name != "" && nameLength(name) == len(name) {
		return name
	}
	return "`" + name + "`"
}
