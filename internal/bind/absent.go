package bind

import (
	"errors"

	"github.com/mle/mle/constraint"
	"github.com/mle/mle/internal/frame"
)

// ErrNoModel is the error for asking a fit for what only its missing Go code can give.
var ErrNoModel = errors.New("the model is Go code, which a file cannot hold; a Go program must supply it")

// Absent stands in for the Go code of a saved fit. It has the parameters' Names and
// those of the Constraints, and can be joined to no data.
type Absent struct {
	Names, Constraints []string
}

// Uses implements [Model].
func (*Absent) Uses() []frame.Use { return []frame.Use{} }

// Bind implements [Model].
func (*Absent) Bind(*frame.Data) (*Bound, error) { return nil, ErrNoModel }

func (a *Absent) fitted() *Fitted {
	b := &Bound{
		Names: a.Names, Space: constraint.Vector(len(a.Names), constraint.Real),
		compile: func() (*Formula, error) { return nil, ErrNoModel },
	}
	for _, name := range a.Constraints {
		b.Space.Constraints = append(b.Space.Constraints, constraint.Constraint{Name: name})
	}
	return NewFitted(b, a)
}
