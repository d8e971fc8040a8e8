package bind

import (
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/mle/mle/internal/confine"
)

// PanicError is documented in package model.
type PanicError struct {
	Place string
	Point string
	Cause any
}

func (e *PanicError) Error() string {
	message := fmt.Sprintf("the model panicked at %s: %v", e.Point, e.Cause)
	if e.Place != "" {
		return e.Place + ": " + message
	}
	return message
}

// Unwrap returns the cause, if it is an error.
func (e *PanicError) Unwrap() error {
	err, _ := e.Cause.(error)
	return err
}

// Describe writes a point for a message, such as "mu = 1, sigma = 2".
func Describe(names []string, theta []float64) string {
	const most = 12
	var parts []string
	for i, v := range theta[:min(most, len(theta))] {
		parts = append(parts, fmt.Sprintf("%s = %v", names[i], v))
	}
	if len(theta) > most {
		parts = append(parts, "…")
	}
	return strings.Join(parts, ", ")
}

// A Turn is held during the calls into a function that is not concurrent.
type Turn struct {
	mu sync.Mutex
	// staged is the theta that the function was last staged at in this turn.
	staged []float64
}

// Unless returns the turns that a function takes: this one, or none if it is concurrent.
func (t *Turn) Unless(concurrent bool) Turns {
	if concurrent {
		return nil
	}
	return Turns{t}
}

// Turns are those of all the functions in one model, which may be none.
type Turns []*Turn

// gathering is held while several turns are taken, so that two models cannot
// each wait for one that the other holds.
var gathering sync.Mutex

// Lock takes every turn.
func (ts Turns) Lock() {
	if len(ts) > 1 {
		gathering.Lock()
		defer gathering.Unlock()
	}
	for _, t := range ts {
		t.mu.Lock()
		t.staged = nil
	}
}

// Unlock gives them up.
func (ts Turns) Unlock() {
	for _, t := range ts {
		t.mu.Unlock()
	}
}

// guard gives the constraints of a Go model the safety of its density.
func (b *Bound) guard(turns Turns) {
	b.terms.Turns, b.terms.Confined = turns, confine.Moves(b.Space)
	for i := range b.Space.Constraints {
		if c := &b.Space.Constraints[i]; !isOwn(b.Space, i) {
			c.Func, c.Grad = b.guarded("constraint "+c.Name, c.Func, c.Grad)
		}
	}
}

// guarded returns a function and its optional gradient that take the turn and get
// their own copy of the parameters, inside their blocks. They cannot return an error, so a panic goes
// on as a *PanicError.
func (b *Bound) guarded(place string, f func([]float64) float64, grad func(dst, theta []float64)) (safe func([]float64) float64, safeGrad func(dst, theta []float64)) {
	turns, names := b.terms.Turns, b.Names
	call := func(theta []float64, do func(own []float64)) {
		turns.Lock()
		defer turns.Unlock()
		defer explainPanic(place, names, theta)
		do(slices.Clone(theta))
	}
	if grad != nil {
		safeGrad = func(dst, theta []float64) {
			clear(dst)
			call(theta, func(own []float64) { grad(dst, own) })
		}
	}
	safe = func(theta []float64) (value float64) {
		call(theta, func(own []float64) { value = f(own) })
		return value
	}
	if b.Space.Runs == nil && b.Space.Regions == nil {
		return safe, safeGrad
	}
	return confine.Scalar(b.Space, safe, safeGrad)
}

// Guarded gives a report the safety of a model's own: its functions get a copy of the
// parameters, and a panic in one goes on as a *PanicError. They take no turn.
func (f *Fitted) Guarded(r Report) Report {
	r.Func, r.Grad = (&Bound{Names: f.Names, Space: f.Space}).guarded("report "+r.Name, r.Func, r.Grad)
	return r
}

// explainPanic, when deferred, makes a panic go on as a *PanicError.
func explainPanic(place string, names []string, theta []float64) {
	switch cause := recover().(type) {
	case nil:
	case *PanicError:
		panic(cause)
	default:
		panic(&PanicError{Place: place, Point: Describe(names, theta), Cause: cause})
	}
}
