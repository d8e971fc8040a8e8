package bind

import (
	"errors"
	"slices"

	"github.com/mle/mle/constraint"
	"github.com/mle/mle/internal/expr"
	"github.com/mle/mle/internal/frame"
	"gonum.org/v1/gonum/floats"
)

// Terms are a bound model's log-likelihood, as package objective evaluates it.
type Terms struct {
	// Rows is the log-likelihood of the rows.
	Rows Form
	// Penalty is minus the penalty, as a form that reads no column, or is nil.
	Penalty Form
	// Once has the terms of the likelihood that are for no row.
	Once []OnceTerm
	// Turns are held during every call into a Go function. There are none if all are concurrent.
	Turns Turns
	// Serial says that a formula calls Go functions that run one at a time, and UserGradient
	// that some of them give their own derivatives.
	Serial, UserGradient bool
	// Confined says that Go functions see only the inside of the space's runs.
	Confined bool
	// Locations, breaks and concavity are hints for a search.
	Locations []Location
	breaks    []*expr.Break
	concavity *expr.Proof
	// ManyLevels is nil for most models.
	ManyLevels *ManyLevels
}

// TermsOf returns the terms of b.
func TermsOf(b *Bound) Terms { return b.terms }

// A Form is a way to evaluate a log-likelihood: a [Compiled], a *[Function] or a *[WholeSample].
type Form interface{ isForm() }

// Compiled is a sum of expressions over the rows.
type Compiled struct{ *expr.Total }

// A WholeSample is a Go function of all the rows at once, as model.Sample states it.
type WholeSample struct {
	LogLik func(theta []float64, columns [][]float64) float64
	Grad   func(dst, theta []float64, columns [][]float64)
}

func (Compiled) isForm()     {}
func (*Function) isForm()    {}
func (*WholeSample) isForm() {}

// Declarations are what a Go model states beside its log-likelihood.
type Declarations struct {
	Params      []Param
	Constraints []constraint.Constraint
	Penalty     func(theta []float64) float64
	PenaltyGrad func(dst, theta []float64)
	Once        func(theta []float64) float64
	OnceGrad    func(dst, theta []float64)
	Reports     []Report
	Turns       Turns
}

// Bind joins a Go function to rows with no graph between them. Only prediction needs
// it as a formula, which compile then makes; that is nil if there is none.
func (d Declarations) Bind(form Form, rows *frame.Rows, compile func() (*Formula, error)) (*Bound, error) {
	b, err := Declare(d.Params, d.Constraints)
	if err != nil {
		return nil, err
	}
	if whole, ok := form.(*WholeSample); ok {
		form = b.confined(whole)
	}
	b.Rows, b.terms.Rows, b.compile = rows, form, compile
	b.guard(d.Turns)
	if err := b.addReports(d.Reports); err != nil {
		return nil, err
	}
	if err := b.addOnceFunctions(penalty{d.Once, d.OnceGrad, 0, len(b.Names)}); err != nil {
		return nil, err
	}
	return b.penalized(penalty{d.Penalty, d.PenaltyGrad, 0, len(b.Names)})
}

// A penalty is a Go function, with an optional gradient, of size parameters that
// begin at first. A term counted once has the same form.
type penalty struct {
	value       func(theta []float64) float64
	grad        func(dst, theta []float64)
	first, size int
}

// penalized returns b with the sum of those penalties that have a function.
func (b *Bound) penalized(penalties ...penalty) (*Bound, error) {
	if slices.ContainsFunc(penalties, func(p penalty) bool { return p.value == nil && p.grad != nil }) {
		return nil, errors.New("the model has a PenaltyGrad but no Penalty")
	}
	if form := sumOfFunctions(-1, penalties); form != nil {
		b.terms.Penalty, b.Penalized = b.confined(form), true
	}
	return b, nil
}

// sumOfFunctions returns sign times the sum of those that have a function, or nil if none does.
func sumOfFunctions(sign float64, penalties []penalty) *WholeSample {
	penalties = slices.DeleteFunc(slices.Clone(penalties), func(p penalty) bool { return p.value == nil })
	if len(penalties) == 0 {
		return nil
	}
	form := &WholeSample{LogLik: func(theta []float64, _ [][]float64) (sum float64) {
		for _, p := range penalties {
			sum += sign * p.value(slices.Clone(theta[p.first:][:p.size]))
		}
		return sum
	}}
	if !slices.ContainsFunc(penalties, func(p penalty) bool { return p.grad == nil }) {
		form.Grad = func(dst, theta []float64, _ [][]float64) {
			for _, p := range penalties {
				own := make([]float64, p.size)
				p.grad(own, slices.Clone(theta[p.first:][:p.size]))
				floats.AddScaled(dst[p.first:][:p.size], sign, own)
			}
		}
	}
	return form
}
