package bind

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/mle/mle/internal/expr"
	"github.com/mle/mle/internal/syntax"
)

// An External is model.Function, which documents it.
type External struct {
	Name       string
	Args       int
	Func       func(x []float64) float64
	Grad, Hess func(dst, x []float64)
	Concurrent bool
}

// An external is an External that a graph can call.
type external struct {
	External
	routine *expr.Routine
}

var functionName = regexp.MustCompile(`^[\pL_][\pL\d_]*$`)

// forms are written as calls, but are no functions of numbers. Any other name of the language
// gives way to a user's, so that a function which the language gains breaks no program.
var forms = []string{
	"if", "and", "or", "known", "sum", "mean", "logsumexp", "previous", "linear", "slopes", "factor", "spline",
	string(AskQuantile), string(AskCDF), string(AskSurvival),
}

func (f *External) check() error {
	switch {
	case !functionName.MatchString(f.Name):
		return fmt.Errorf("a function is called %q, want a letter and then letters, digits or _", f.Name)
	case slices.Contains(forms, f.Name):
		return fmt.Errorf("function %s: the name is a word of the language", f.Name)
	case f.Func == nil:
		return fmt.Errorf("function %s has no Func", f.Name)
	case f.Args < 1:
		return fmt.Errorf("function %s: Args is %d, want the number of its arguments", f.Name, f.Args)
	case f.Hess != nil && f.Grad == nil:
		return fmt.Errorf("function %s has a Hess but no Grad", f.Name)
	}
	return nil
}

// newExternals checks the functions of one formula, which share a turn.
func newExternals(functions []External) (map[string]*external, error) {
	all, shared := map[string]*external{}, new(sync.Mutex)
	for _, f := range functions {
		if err := f.check(); err != nil {
			return nil, err
		}
		if all[f.Name] != nil {
			return nil, fmt.Errorf("two functions are called %s", f.Name)
		}
		e := expr.External{Name: f.Name, Func: f.Func, Grad: f.Grad, Hess: f.Hess, Explain: f.explain}
		if !f.Concurrent {
			e.Turn = shared
		}
		all[f.Name] = &external{f, e.Routine()}
	}
	return all, nil
}

// explain returns the error for a panic at some arguments.
func (f *External) explain(args []float64, cause any) error {
	var parts []string
	for _, x := range args {
		parts = append(parts, fmt.Sprint(x))
	}
	return &PanicError{Point: f.Name + "(" + strings.Join(parts, ", ") + ")", Cause: cause}
}

func (b *builder) callExternal(f *external, x *syntax.Node) expr.Expr {
	switch n := len(x.Parts); {
	case n != f.Args && f.Args == 1:
		x.At.Failf("%s takes 1 argument, not %d", f.Name, n)
	case n != f.Args:
		x.At.Failf("%s takes %d arguments, not %d", f.Name, f.Args, n)
	}
	return b.g.Call(f.routine, b.expressions(x.Parts)...)
}

// functionNames lists the functions of numbers that the text may call.
func (b *builder) functionNames() []string {
	return append(expr.Functions(), slices.Sorted(maps.Keys(b.spec.Externals))...)
}

func (t *Terms) noteExternals(externals map[string]*external) {
	for _, f := range externals {
		t.Serial = t.Serial || !f.Concurrent
		t.UserGradient = t.UserGradient || f.Grad != nil
	}
}
