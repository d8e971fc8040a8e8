package bind

import (
	"math"
	"slices"
	"strings"

	"github.com/mle/mle/constraint"
	"github.com/mle/mle/internal/expr"
	"github.com/mle/mle/internal/frame"
)

// traits are what a law's arguments say outright of its values. A field is 0 where they do not.
type traits struct {
	mean expr.Expr
	// trials, if set, makes mean the share of them.
	trials expr.Expr
	// spread to the power of spreadPower is about proportional to the standard deviation of the
	// value or of its log.
	spread      expr.Expr
	spreadPower float64
}

func (c *familyCall) traits() (s traits) {
	f := c.family
	arg := func(name string) expr.Expr {
		if i := slices.Index(f.Arguments(), name); i >= 0 && !f.Support.Circular {
			return c.args[i]
		}
		return 0
	}
	if c.randomTrials {
		return traits{}
	}
	if f.Support.Trials {
		s.trials = c.args[0]
	}
	s.mean = arg("mean")
	if f.Formula("expected") != nil {
		s.mean = c.value("expected", bindings{})
	}
	name, power := f.Spread()
	s.spread, s.spreadPower = arg(name), power
	return s
}

// traits returns those of the outcome's law.
func (o *Outcome) traits() traits {
	if o.line.traitsOf == nil {
		return traits{}
	}
	o.program.builder.mu.Lock()
	defer o.program.builder.mu.Unlock()
	return o.line.traitsOf()
}

// CentreName returns what the middle of an outcome's distribution is called, as in mean(y): its mean
// for a count or a family that states it, the share of any trials, and otherwise the median.
func CentreName(o *Outcome) string {
	kind := "median"
	switch s := o.traits(); {
	case s.trials != 0:
		kind = "share"
	case s.mean != 0 || o.Discrete():
		kind = "mean"
	}
	return kind + "(" + PlainName(o) + ")"
}

// PlainName returns an outcome's name without a formula's quotes.
func PlainName(o *Outcome) string { return strings.ReplaceAll(o.Name(), "`", "") }

// Categories returns how many an outcome has, or 0 if its values are amounts.
func Categories(o *Outcome) int {
	if o.line.categories == nil {
		return 0
	}
	return o.line.categories.count
}

// Trials returns each row's number of trials, or nil if the outcome's centre is no share.
func Trials(o *Outcome, rows *frame.Rows) []float64 {
	if trials := o.traits().trials; trials != 0 {
		return o.program.dataValues(trials, rows)
	}
	return nil
}

// dataValues returns each row's value of an expression of columns alone.
func (prog *program) dataValues(e expr.Expr, rows *frame.Rows) (values []float64) {
	b := prog.builder
	b.mu.Lock()
	reader := expr.NewReader(b.g, e)
	b.mu.Unlock()
	reader.Read(rows.Columns, rows.Len, func(_ int, v [][]float64) { values = append(values, v[0]...) })
	return values
}

// Support returns a range that holds an outcome's values on every row.
func Support(o *Outcome) constraint.Domain {
	d := AskQuantile.domain(o.program.graph, o.line.law)
	if lo, _ := d.Lower(); o.Discrete() {
		hi, _ := d.Upper()
		return constraint.Closed(lo+1, hi)
	}
	return d
}

// Ends returns the limits of a distribution's values that hold whatever the parameters are.
func Ends(d *Distribution) (lo, hi float64) {
	d.lock.Lock()
	defer d.lock.Unlock()
	lo, hi = d.top.ends()
	if d.Discrete() {
		lo++
	} else if next := math.Nextafter(lo, hi); slices.Contains(d.top.law.masses, next) {
		lo = next
	}
	return lo, hi
}

// FamilyName returns the name of an outcome's family, before any truncation.
func FamilyName(o *Outcome) string {
	l := o.line.law
	for l.base != nil {
		l = l.base
	}
	return l.name
}
