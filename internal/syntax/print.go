package syntax

import (
	"slices"
	"strings"
)

// Print returns text that [Parse] makes the same model of, or "" if there is none, as
// for a Go function. A parameter that shares its name with a [ColumnToken] is
// written under another, which aliases maps back to its own.
func Print(statements []*Statement) (text string, aliases map[string]string) {
	// The first pass finds the columns, which the second keeps clear of.
	p := &printer{columns: map[string]bool{}}
	for range 2 {
		p.Reset()
		p.aliases = nil
		for _, s := range statements {
			if s.Kind == FunctionStatement || p.unwritable {
				return "", nil
			}
			if opening := grammar[s.Kind].opening; opening != "" {
				p.WriteString(opening + " ")
			}
			grammar[s.Kind].print(p, s)
			p.scope(s)
			p.WriteString("\n")
		}
	}
	return p.String(), p.aliases
}

// Multiplicand writes x as a part of a product in the name of a coefficient: without spaces
// between its tokens, and a bare column without quotes.
func Multiplicand(x *Node) string {
	if x.Form == Leaf {
		return x.Text
	}
	p := &printer{columns: map[string]bool{}, tight: true}
	p.operand(x, multiplyStrength)
	return p.String()
}

type printer struct {
	strings.Builder
	columns    map[string]bool
	aliases    map[string]string
	tight      bool // whether symbols go without spaces round them
	unwritable bool // whether a name has a character that no quotes can hold
}

func (p *printer) value(s *Statement) { p.write("", s.Value) }

// assignment writes a named value, or a report with its settings.
func (p *printer) assignment(s *Statement) {
	p.write("", s.Names[0])
	p.write(" = ", s.Value)
	before := " at "
	for _, c := range s.Clauses {
		p.write(before+p.name(c.Word)+" = ", c.Value)
		before = ", "
	}
}

func (p *printer) declaration(s *Statement) {
	p.list(s.Names)
	for _, c := range s.Clauses {
		p.WriteString(" " + c.Word.Text + " ")
		p.operand(c.Value, addStrength)
	}
}

func (p *printer) distribution(s *Statement) {
	p.write("", s.Names[0])
	p.write(" ~ ", s.Value)
	for _, c := range s.Clauses {
		p.write(" censored "+c.Word.Text+" if ", c.Value)
	}
}

func (p *printer) list(xs []*Node) {
	before := ""
	for _, x := range xs {
		p.write(before, x)
		before = ", "
	}
}

// write writes some text, then x.
func (p *printer) write(before string, x *Node) {
	p.WriteString(before)
	switch {
	case x.Label != "": // it names a parameter, so its spelling matters
		p.WriteString(x.Label)
		p.noteColumns(x)
	case x.Form == Leaf:
		p.WriteString(p.name(x.Token))
	case x.Form == Operator && len(x.Parts) == 1:
		p.WriteString(x.Text)
		p.operand(x.Parts[0], signStrength)
	case x.Form == Operator:
		left, right := strength(x.Token), min(strength(x.Token)+1, powerStrength)
		if left == compareStrength || left == powerStrength { // neither groups from the left
			left++
		}
		p.operand(x.Parts[0], left)
		if p.tight && x.Kind == SymbolToken {
			p.WriteString(x.Text)
		} else {
			p.WriteString(" " + x.Text + " ")
		}
		p.operand(x.Parts[1], right)
	case x.Form == Call:
		p.WriteString(x.Text + "(")
		p.list(x.Parts)
		p.WriteString(")")
	case x.Form == Index:
		p.WriteString(p.name(x.Token) + "[")
		p.list(x.Parts)
		p.WriteString("]")
	case x.Form == List:
		p.WriteString("[")
		p.list(x.Parts)
		p.WriteString("]")
	case x.Form == By:
		p.write("", x.Parts[0])
		p.WriteString(" by ")
		p.list(x.Parts[1:])
	case x.Form == Range:
		p.WriteString(x.Text)
		p.list(x.Parts)
		p.WriteString(bracket(x.ClosedAbove, "]", ")"))
	case x.Form == Local:
		p.write(p.name(x.Token)+" in ", x.Parts[0])
	case x.Form == Truncated || x.Form == Labelled:
		p.write("", x.Parts[0])
		p.write(" "+x.Text+" ", x.Parts[1])
	}
}

// noteColumns notes the columns of a node that is written as it was spelt.
func (p *printer) noteColumns(x *Node) {
	if x.Kind == ColumnToken {
		p.name(x.Token)
	}
	for _, part := range x.Parts {
		p.noteColumns(part)
	}
}

// operand writes x, in brackets if its operator binds less tightly than least.
func (p *printer) operand(x *Node, least int) {
	own := signStrength
	if len(x.Parts) == 2 {
		own = strength(x.Token)
	}
	if x.Form != Operator || own >= least {
		p.write("", x)
		return
	}
	p.write("(", x)
	p.WriteString(")")
}

// keywords go in backticks where they are names.
var keywords = strings.Fields("pi inf and or not if in by at start param constraint report truncated censored")

// name returns how a token is written.
func (p *printer) name(t Token) string {
	name := t.Text
	switch t.Kind {
	case TextToken:
		p.unwritable = p.unwritable || strings.ContainsAny(name, "\"\n")
		return `"` + name + `"`
	case ColumnToken:
		p.columns[name] = true
		p.unwritable = p.unwritable || strings.ContainsAny(name, "`\n")
	case QuotedToken:
		for p.columns[name] {
			name += "_"
		}
	default:
		return name
	}
	if name != t.Text {
		if p.aliases == nil {
			p.aliases = map[string]string{}
		}
		p.aliases[name] = t.Text
	}
	if slices.Contains(keywords, name) {
		return "`" + name + "`"
	}
	return Spell(name)
}
