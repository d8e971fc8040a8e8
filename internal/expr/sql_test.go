package expr

import (
	"math"
	"testing"

	"github.com/mle/mle/internal/calculus"
	"github.com/mle/mle/special"
)

// Every operation that a derivative can hold has a form in SQL, which agrees with its scalar one.
func TestLoweredOperationsAgree(t *testing.T) {
	points := []float64{-800, -37, -5.5, -2, -1, -0.7, -1e-3, -1e-11, 0, 1e-30, 1e-9, 0.02, 0.4, 0.93, 3, 7.9, 8, 26.5, 300, 1e5, 1e12}
	gamma := map[Op]bool{opLogGamma: true, opDigamma: true, opTrigamma: true, opLogBeta: true, opLogGammaDiff: true, opDigammaDiff: true, opTrigammaDiff: true}
	for op := range opCount {
		o := &ops[op]
		if o.scalar == nil || o.sql.ieee != "" {
			continue
		}
		if o.lower == nil {
			t.Errorf("%s has no form in SQL", o.name)
			continue
		}
		l := lowering{NewGraph()}
		args := []Expr{l.g.Column(0), l.g.Column(1)}[:o.arity]
		lowered := NewScalar(l.g, 0, l.do(op, args...)).Stage(nil)
		for _, n := range l.g.nodes {
			if ops[n.op].arity > 0 && ops[n.op].sql.ieee == "" {
				t.Errorf("%s is lowered to %s, which has no spelling", o.name, ops[n.op].name)
			}
		}
		for _, a := range points {
			for _, b := range points[:1+(o.arity-1)*(len(points)-1)] {
				if gamma[op] && (a <= 0 || o.arity == 2 && (a+b <= 0 || op == opLogBeta && b <= 0)) {
					continue
				}
				got, want := lowered([]float64{a, b}), o.scalar(a, b, 0)
				slack := 2e-12*math.Abs(want) + 1e-300
				if gamma[op] { // these are terms of sums that are about 1
					slack += 1e-13 / max(1, math.Abs(a))
				}
				if got != want && !(math.Abs(got-want) <= slack) && !(math.IsNaN(got) && math.IsNaN(want)) {
					t.Errorf("%s(%v, %v) is %v, want %v", o.name, a, b, got, want)
				}
			}
		}
	}
}

func TestLoweredStirlingAgrees(t *testing.T) {
	for _, x := range []float64{1e-9, 0.3, 1, 7.9, 8, 40, 1e9} {
		value, slope, bend := special.StirlingError(x)
		for i, want := range []float64{value, slope, bend} {
			l := lowering{NewGraph()}
			got := NewScalar(l.g, 0, lowerStirling(l, l.g.Column(0), calculus.Value+calculus.Order(i))).Stage(nil)([]float64{x})
			if !(math.Abs(got/want-1) < 1e-10) {
				t.Errorf("derivative %d at %v is %v, want %v", i, x, got, want)
			}
		}
	}
}
