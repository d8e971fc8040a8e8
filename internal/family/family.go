// Package family is the catalogue of distributions. A family is formulas in the
// model language, with a start and perhaps a sampler; package bind does the rest.
package family

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"

	"github.com/mle/mle/constraint"
	"github.com/mle/mle/internal/syntax"
)

// A Family is one of the catalogue's distributions.
type Family struct {
	Name    string
	Params  []Param
	Support Support
	// formulas names values as a model file does, with the functions of
	// expr.Graph.Builtin too. Each is computed only if it is asked for.
	//
	//	density        the log-density at x
	//	cdf, survival  the log tails at x, which is strictly inside the support
	//	hazard         density less survival, where that is simpler; optional
	//	tail           in place of those, the log cdf in terms of side, which
	//	               is 1, and -1 for the survival function
	//	kernel         in place of those, the log-density to integrate or sum
	//	quantile       in terms of lp = log(p) and lq = log(1 - p); optional
	//	within, inner  where the parameters move the support's edges: whether x
	//	               lies between them, and a point that does
	//	valid          any further condition on the parameters
	//	expected       the mean, or its share of any trials, where no parameter is called mean; optional
	//
	// A fitted distribution, and a row with a large count, take precise.name in place of
	// name if there is one: a form for extreme values that would slow every fit.
	formulas string
	// spread is needed only by a family that has no location and scale.
	spread spread
	// Concave says that the density is concave in the parameters, where its formula hides that.
	Concave bool
	// OneTop says that the likelihood of a plain sample has no maximum but the highest, within
	// any bounds on the parameters, although it is not concave in them.
	OneTop bool
	// Start proposes parameters for a sample.
	Start func(s *Sample) []float64
	// Draw is a sampler. Without it, the quantile function serves.
	Draw func(rng *rand.Rand, args []float64) float64
	// Standard is for a family with no quantile formula that shifts and stretches.
	Standard *Standard

	parsing sync.Once
	trees   map[string]*syntax.Node
}

type spread struct {
	param string
	power float64
}

// Spread returns the parameter whose power is about proportional to the standard deviation of
// the value or of its log. The name is empty if there is none.
func (f *Family) Spread() (param string, power float64) {
	if slices.Contains(f.Params, location) {
		return scale.Name, 1
	}
	return f.spread.param, f.spread.power
}

// A Param is a parameter of a family.
type Param struct {
	Name string
	// Domain is where a fit of the family alone looks for it.
	Domain constraint.Domain
	// anySign lets a formula pass any finite value, although some make a defective distribution.
	anySign bool
}

// Range returns the values at which the family's formulas hold.
func (p Param) Range() constraint.Domain {
	if p.anySign {
		return constraint.Real
	}
	return p.Domain
}

// Named returns the family that formulas call by a name, such as "student_t".
func Named(name string) (*Family, error) {
	var names []string
	for _, f := range Catalogue {
		if f.Name == name {
			return f, nil
		}
		names = append(names, f.Name)
	}
	return nil, fmt.Errorf("there is no distribution %s%s", name, syntax.Suggest(name, names))
}

// Formula returns the family's formula of a name, or nil.
func (f *Family) Formula(name string) *syntax.Node {
	f.parsing.Do(func() {
		f.trees = map[string]*syntax.Node{}
		for _, s := range syntax.Parse(f.formulas) {
			f.trees[s.Names[0].Text] = s.Value
		}
	})
	return f.trees[name]
}

// Lower returns the declarations of the family's parameters, with a suffix to their
// names, and its call with them. Trials is nil if there are none.
func (f *Family) Lower(suffix string, trials *syntax.Node) (params []*syntax.Statement, call *syntax.Node) {
	call = syntax.NewNode(syntax.Call, f.Name)
	params, call.Parts = make([]*syntax.Statement, 0, len(f.Params)), make([]*syntax.Node, 0, len(f.Params)+1)
	if f.Support.Trials {
		if trials == nil {
			call.At.Failf("%s needs its number of trials", f.Name)
		}
		call.Parts = append(call.Parts, trials)
	}
	for _, p := range f.Params {
		name := syntax.Name(p.Name + suffix)
		params, call.Parts = append(params, syntax.Declare(name, p.Domain)), append(call.Parts, name)
	}
	return params, call
}

// A Support is the set of values that a family can take at any parameters.
type Support struct {
	constraint.Domain
	Discrete bool
	Trials   bool // the number of trials is the first argument, and the upper end
	Circular bool
	// MassAtZero is set if 0 has a probability, and greater values a density.
	MassAtZero bool
}

func (s Support) String() string {
	lo, _ := s.Lower()
	hi, _ := s.Upper()
	noun := "a finite number"
	if s.Discrete {
		noun = "a whole number"
	}
	switch {
	case s.Trials:
		return noun + " from 0 to the number of trials"
	case s.Circular:
		return "a finite angle in radians"
	case math.IsInf(lo, 0) && math.IsInf(hi, 0):
		return noun
	case math.IsInf(hi, 0) && s.Contains(lo):
		return fmt.Sprintf("%s >= %v", noun, lo)
	case math.IsInf(hi, 0):
		return fmt.Sprintf("%s > %v", noun, lo)
	}
	return fmt.Sprintf("%s in %v", noun, s.Domain)
}

// String returns the family as a formula calls it, such as "normal(mean, sd)".
func (f *Family) String() string { return f.Name + "(" + strings.Join(f.Arguments(), ", ") + ")" }

// Arguments names what the family is called with.
func (f *Family) Arguments() []string {
	names := make([]string, 0, len(f.Params)+1)
	if f.Support.Trials {
		names = append(names, "trials")
	}
	for _, p := range f.Params {
		names = append(names, p.Name)
	}
	return names
}

// A standard ties a family to its members of location 0 and scale 1. Rows that
// share a shape then share one search for each quantile.
type Standard struct {
	Shape int // the place of the one argument that is left
	// Member returns the arguments of the standard member with a shape.
	Member func(shape float64) []float64
	// Place carries that member's value to the member with the given arguments.
	Place func(z float64, args []float64) float64
}

var (
	LocationScaleShape = &Standard{
		Shape:  2,
		Member: func(shape float64) []float64 { return []float64{0, 1, shape} },
		Place:  func(z float64, a []float64) float64 { return a[0] + a[1]*z },
	}
	logLocationScaleShape = &Standard{
		Shape:  2,
		Member: LocationScaleShape.Member,
		Place:  func(z float64, a []float64) float64 { return math.Exp(a[0] + a[1]*math.Log(z)) },
	}
	shapeRate = &Standard{
		Shape:  0,
		Member: func(shape float64) []float64 { return []float64{shape, 1} },
		Place:  func(z float64, a []float64) float64 { return z / a[1] },
	}
)
