package model

import "github.com/mle/mle/internal/bind"

// A Function is a Go function of numbers that a formula calls by name. Give it to [Parse].
// The rest of the formula keeps its exact derivatives and its speed.
//
//	Name string
//	Args int                       // how many arguments it takes
//	Func func(x []float64) float64
//	Grad func(dst, x []float64)    // optional: stores the first derivatives in dst
//	Hess func(dst, x []float64)    // optional, with Grad: stores the second in i and j at dst[i*Args+j]
//	Concurrent bool                // it may run on several goroutines at once
//
// Its value must depend on its arguments alone, since equal calls are made once. They may be
// overwritten, and dst arrives zeroed. Derivatives that are not given are taken by differences,
// in only those arguments that depend on parameters. A fit checks those that are given.
//
// NaN makes theta impossible, as a NaN of the language's own functions does, and a panic comes
// back as a *[PanicError]. A difference never changes an argument's sign, and goes to one side
// if the other gives NaN or panics. The function is not called with an argument that is NaN.
//
// A file cannot hold the function, so loading a saved fit needs the parsed formula.
type Function = bind.External

// NewFunction returns the [Function] for a Go function of one to four numbers, such as math.J0.
func NewFunction[F func(a float64) float64 | func(a, b float64) float64 | func(a, b, c float64) float64 | func(a, b, c, d float64) float64](name string, f F) Function {
	g := Function{Name: name}
	if f == nil {
		return g // which Parse reports
	}
	switch f := any(f).(type) {
	case func(a float64) float64:
		g.Args, g.Func = 1, func(x []float64) float64 { return f(x[0]) }
	case func(a, b float64) float64:
		g.Args, g.Func = 2, func(x []float64) float64 { return f(x[0], x[1]) }
	case func(a, b, c float64) float64:
		g.Args, g.Func = 3, func(x []float64) float64 { return f(x[0], x[1], x[2]) }
	case func(a, b, c, d float64) float64:
		g.Args, g.Func = 4, func(x []float64) float64 { return f(x[0], x[1], x[2], x[3]) }
	}
	return g
}
