package bind

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/mle/mle/internal/expr"
	"github.com/mle/mle/internal/family"
	"github.com/mle/mle/internal/frame"
	"github.com/mle/mle/internal/syntax"
)

// maxJointSize bounds the values of a joint law, whose Cholesky factor grows as the cube.
const maxJointSize = 30

// A joint is the law of several values in one row. Each value is a line with its marginal
// law, which quantiles and plots show. The likelihood and the draws are the joint law's.
type joint struct {
	// whole has the name and the requirements.
	whole   law
	margins []*law
	logProb func(xs []expr.Expr) expr.Expr
	// givenTotal is set if the law takes the total of the values as given.
	givenTotal bool
	// faults, if set, returns the ways in which the values can be bad together.
	faults func(xs []expr.Expr) []fault
	// draw fills xs, given the values of args.
	args []expr.Expr
	draw func(rng *rand.Rand, args, xs []float64)
}

// A jointFamily makes a joint law from a call with its arguments, and the values seen.
type jointFamily struct {
	name      string
	arguments []string
	build     func(b *builder, j *joint, call *syntax.Node, xs []expr.Expr)
}

// jointFamilyOf returns the multivariate family that x calls, or nil.
func jointFamilyOf(x *syntax.Node) *jointFamily {
	families := jointFamilies()
	if i := slices.IndexFunc(families, func(f jointFamily) bool { return x.Form == syntax.Call && x.Is(f.name) }); i >= 0 {
		return &families[i]
	}
	return nil
}

func jointNames() (names []string) {
	for _, f := range jointFamilies() {
		names = append(names, f.name)
	}
	return names
}

// addJoint gives a line with a list on the left of ~ its meaning.
func (b *builder) addJoint(s *syntax.Statement) {
	left, call := s.Names[0], s.Value
	f := jointFamilyOf(call)
	switch {
	case call.Form == syntax.Truncated:
		call.At.Failf("a list of values cannot be truncated")
	case f == nil:
		call.Begins().Failf("a list on the left of ~ needs one of %s%s", strings.Join(jointNames(), ", "), syntax.Suggest(call.Text, jointNames()))
	case len(call.Parts) != len(f.arguments):
		call.At.Failf("want %s(%s), not %d arguments", f.name, strings.Join(f.arguments, ", "), len(call.Parts))
	case len(s.Clauses) > 0:
		s.Clauses[0].Word.At.Failf("a list of values cannot be censored")
	case len(left.Parts) < 2 || len(left.Parts) > maxJointSize:
		left.At.Failf("%s is for 2 to %d values, not %d", f.name, maxJointSize, len(left.Parts))
	}
	var xs []expr.Expr
	for _, part := range left.Parts {
		x := b.dataExpression(part, "the left of ~")
		if b.g.UsesRows(x) && slices.Contains(xs, x) {
			part.Begins().Failf("the list has this value twice")
		}
		xs = append(xs, x)
	}
	j := &joint{whole: law{name: f.name}}
	f.build(b, j, call, xs)
	for i, l := range j.margins {
		l.name, l.requirements, l.joint, l.args = f.name, j.whole.requirements, j, slices.Concat(l.args, j.args)
		seen := measurement{name: fmt.Sprintf("value %d", i+1), low: xs[i], high: xs[i], left: b.g.Const(0), right: b.g.Const(0), list: xs}
		if part := left.Parts[i]; part.Form == syntax.Leaf {
			seen.name = syntax.Spell(part.Text)
		}
		b.addLine(l, seen, s.At)
	}
}

// addMargin adds the marginal law of the next value. Its arguments are in range
// whenever the joint law's are, so they bound no parameter.
func (b *builder) addMargin(j *joint, name string, at syntax.Pos, args ...expr.Expr) *law {
	f, err := family.Named(name)
	if err != nil {
		at.Failf("%v", err)
	}
	known := len(b.arguments)
	l := b.family(f, args, at)
	b.arguments, j.margins = b.arguments[:known], append(j.margins, l)
	return l
}

// carryJoint gives the first line of a joint law its terms and checks, and the others none.
func (b *builder) carryJoint(n *line, xs []expr.Expr) {
	j := n.joint
	if n.law != j.margins[0] {
		n.terms = nil
		return
	}
	n.terms = append(n.terms, expr.Term{Where: b.g.Const(1), Value: j.logProb(xs)})
	if j.faults != nil {
		n.faults = append(n.faults, j.faults(xs)...)
	}
}

// GivenTotal reports whether an outcome is one of several whose total is taken as given.
func GivenTotal(o *Outcome) bool { return o.line.joint != nil && o.line.joint.givenTotal }

// jointDraws holds the values that were drawn together with an earlier line's.
type jointDraws map[*law][]float64

// draw returns a value of an outcome for each row.
func (held jointDraws) draw(ctx context.Context, o *Outcome, theta []float64, rows *frame.Rows, rng *rand.Rand) ([]float64, error) {
	l, j := o.line.law, o.line.joint
	if j == nil {
		return o.draw(ctx, theta, rows, rng)
	}
	if held[l] != nil {
		return held[l], nil
	}
	d, err := o.newDistribution(theta)
	if err != nil {
		return nil, err
	}
	for _, margin := range j.margins {
		held[margin] = make([]float64, rows.Len)
	}
	xs, varies := make([]float64, len(j.margins)), !o.Shared()
	for row := range rows.Len {
		err := ctx.Err()
		if err == nil && (varies || row == 0) {
			err = d.MoveTo(rows, row)
		}
		if err != nil {
			return nil, err
		}
		d.drawJoint(rng, xs)
		if slices.ContainsFunc(xs, math.IsNaN) {
			return nil, fmt.Errorf("%s: no values of %s could be drawn", rows.Where(row), l.name)
		}
		for i, margin := range j.margins {
			held[margin][row] = xs[i]
		}
	}
	return held[l], nil
}

// drawJoint draws from the joint law that d is a margin of.
func (d *Distribution) drawJoint(rng *rand.Rand, xs []float64) {
	d.lock.Lock()
	defer d.lock.Unlock()
	d.top.loadArgs()
	j, args := d.top.law.joint, d.top.args
	j.draw(rng, args[len(args)-len(j.args):], xs)
}
