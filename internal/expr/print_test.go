package expr

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/mle/mle/internal/calculus"
)

// Format writes e in full, with θ0 for a parameter, x0 for a column, η0 for a
// linear predictor and Σ for a sum over rows. Shared parts are repeated.
func (g *Graph) Format(e Expr) string {
	n := &g.nodes[e]
	name := ops[n.op].name
	if n.op == opCall {
		name = n.output.Name + strings.Repeat("′", int(n.output.order()-calculus.Value))
	}
	var args []string
	for _, a := range n.operands() {
		args = append(args, g.Format(a))
	}
	first, _ := utf8.DecodeRuneInString(name)
	switch {
	case n.op == opConst:
		return fmt.Sprint(n.value)
	case len(args) == 0:
		return fmt.Sprint(name, n.value)
	case unicode.IsLetter(first):
		return name + "(" + strings.Join(args, ", ") + ")"
	case len(args) == 1:
		return name + args[0]
	}
	return "(" + args[0] + " " + name + " " + args[1] + ")"
}

// String lists the steps that a program takes on each block of rows.
func (p *program) String() string {
	var b strings.Builder
	for _, s := range p.steps {
		if s.dst >= 0 {
			fmt.Fprintf(&b, "r%d = ", s.dst)
		}
		b.WriteString(s.name)
		for _, r := range s.in {
			if r >= 0 {
				fmt.Fprintf(&b, " r%d", r)
			}
		}
		b.WriteByte('\n')
	}
	return b.String()
}
