package expr

import (
	"testing"

	"github.com/mle/mle/internal/calculus"
)

// BenchmarkLogOf compares a pass with its Hessian, as written and as rewritten.
func BenchmarkLogOf(b *testing.B) {
	const rows = 4096
	f, rng := newFixture(), seeded(1)
	p, m, n, s := f.param(unit), f.param(0), f.param(0), f.param(positive)
	x, count := f.data(draw(rows, rng.NormFloat64)...), f.data(draw(rows, func() float64 { return float64(rng.IntN(5)) })...)
	mix := func(u, v Expr) Expr { return f.add(f.mul(p, u), f.mul(f.not(p), v)) }
	bell := func(m Expr) Expr { return f.div(f.exp(f.neg(f.square(f.div(f.sub(x, m), s)))), s) }
	between := func(link Op) Expr {
		low := f.sub(m, f.mul(n, x))
		return f.sub(f.Apply(link, f.add(low, s)), f.Apply(link, low))
	}
	poisson := f.div(f.mul(f.exp(f.neg(s)), f.Apply(Pow, s, count)), f.exp(f.Apply(opLogGamma, f.add(count, one))))
	for _, c := range []struct {
		name string
		e    Expr
	}{
		{"normals", mix(bell(m), bell(n))},
		{"zeros", mix(f.Apply(Equal, count, zero), poisson)},
		{"probit", between(opNormCDF)},
		{"logit", between(opLogistic)},
	} {
		for i, root := range []Expr{f.log(c.e), f.LogOf(c.e)} {
			b.Run(c.name+[]string{"/written", "/rewritten"}[i], func(b *testing.B) {
				e := f.bind(root, false)
				for b.Loop() {
					eval(b, e, []float64{0.3, -1, 1, 2}, nil, calculus.Hessian)
				}
			})
		}
	}
}
