package latent

import (
	"math"
	"slices"

	"github.com/mle/mle/internal/calculus"
	"github.com/mle/mle/internal/expr"
	"github.com/mle/mle/internal/numeric"
	"github.com/mle/mle/internal/span"
	"github.com/mle/mle/internal/vec"
	"gonum.org/v1/gonum/stat/distuv"
)

// negligible is the probability of a node that adds nothing to a derivative.
const negligible = 1e-11

// louis is a quadrature's storage for derivatives.
type louis struct {
	// A level's scores have, for each direction, every node's groups one after another.
	scores       [2]expr.Buffers
	bends, byRow expr.Buffers
	flat         expr.Buffers
	contracted   expr.Contraction
	gram         vec.Gram
	zeros        []float64
}

func (q *quadrature) derive(sums span.Sums, order calculus.Order) {
	q.needSpread()
	k, last, weights := q.run.K, len(q.levels)-1, q.weights
	grad, hess := sums.Derivatives(k)
	q.findTangents()
	scores, bends := q.scoreNodes(weights)
	if order == calculus.Hessian {
		c := q.contraction(&q.contracted)
		c.Begin(grad, hess)
		c.Add(q.code.bends, bends)
		c.Finish()
	}
	for n := last; n >= 0; n-- {
		scores = q.centre(n, scores, q.scores[(last-n+1)%2].Get, weights, hess)
	}
	for j, byUnit := range scores {
		grad[j] += vec.Dot(byUnit, weights)
	}
}

// needSpread turns to a rule that has the variance of the variables, if this one has not.
func (q *quadrature) needSpread() {
	switch {
	case q.rung >= leastRung || len(q.axes) == 0:
	case q.normal: // each node's chance is known without its value
		q.allot(leastRung, q.span)
		for n, l := range q.levels {
			for node, given := range l.given {
				vec.Fill(given, q.normalChance(n, node*l.stride))
			}
		}
		q.join()
	default:
		q.sumOver(leastRung, q.span)
	}
}

// normalChance returns the probability of one factor's part of a node, if the integrand is Normal.
func (q *quadrature) normalChance(factor, node int) float64 {
	chance := math.Exp(q.logWeight(factor, node))
	for i := range q.dimensions {
		if d := &q.dimensions[i]; d.factor == factor {
			chance *= distuv.UnitNormal.Prob(d.nodes[d.digit(node)])
		}
	}
	return chance
}

// scoreNodes returns the gradient of each of the finest groups at each node, and the weighted
// mean over nodes of each row's second derivatives.
func (q *quadrature) scoreNodes(weights []float64) (scores, bends [][]float64) {
	k, last := q.run.K, len(q.levels)-1
	finest := &q.groupings[last]
	size := finest.size()
	// A slope in a parameter is summed as it is, and taken along the directions at the end.
	all, bends := q.scores[0].Get(k+len(q.code.slopes), q.nodes*size), q.bends.Get(len(q.code.bends), q.count)
	scores, bySlope := all[:k], all[k:]
	for _, c := range slices.Concat(all, bends) {
		clear(c)
	}
	chance := q.byRow.Get(1, q.count)[0]
	for node, joint := range q.levels[last].joint {
		least, most, _ := vec.Range(joint)
		if most < negligible {
			continue
		}
		q.moveTo(node)
		spread(chance, joint, finest.of)
		out := q.compute(q.code.second)
		if least < negligible {
			silence(out, chance)
		}
		for n, d := range q.code.slopes {
			if q.run.IsParam(d.J) {
				finest.sum(bySlope[n][node*size:][:size], out[n])
			} else {
				finest.addProducts(scores, node*size, out[n], q.tangentsOf[d.J])
			}
		}
		for n, bend := range out[len(q.code.slopes):] {
			vec.MulAdd(bends[n], chance, bend, bends[n])
		}
	}
	for n, d := range q.code.slopes {
		for j := 0; j < k && q.run.IsParam(d.J); j++ {
			if b := q.run.Direction(d.J)[j]; b != 0 {
				vec.ScaleAdd(scores[j], bySlope[n], b, scores[j])
			}
		}
	}
	spread(chance, weights, q.unitOf)
	for _, bend := range bends {
		vec.Mul(bend, bend, chance)
	}
	return scores, bends
}

// silence clears the derivatives that are not finite on rows whose node has next to no chance.
func silence(out [][]float64, chance []float64) {
	for _, d := range out {
		if _, size := vec.SumAbs(d); size < 1e100 && numeric.Finite(size) {
			continue
		}
		for row, p := range chance {
			if p < negligible {
				d[row] = 0
			}
		}
	}
}

// centre adds the variance of a level's scores over its own nodes to a Hessian, which may be
// empty. It returns their means, summed over the groups within each of the level above.
func (q *quadrature) centre(n int, scores [][]float64, get func(count, rows int) [][]float64, weights, hess []float64) (above [][]float64) {
	l, t := &q.levels[n], &q.tiers[n]
	size, parents, coarser := len(t.unit), len(t.unit), len(l.given)/l.own
	if n > 0 {
		parents = len(q.tiers[n-1].unit)
	}
	above = get(len(scores), coarser*parents)
	mean := q.work.Get(1, size)[0]
	for j, all := range scores {
		clear(above[j])
		for outer := range coarser {
			own := all[outer*l.own*size:][:l.own*size]
			clear(mean)
			for node := range l.own {
				vec.MulAdd(mean, l.given[outer*l.own+node], own[node*size:], mean)
			}
			for node := 0; node < l.own && len(hess) > 0; node++ {
				vec.Sub(own[node*size:][:size], own[node*size:], mean)
			}
			if n == 0 {
				copy(above[j], mean)
			} else {
				addInto(above[j][outer*parents:], mean, t.parent)
			}
		}
	}
	if len(hess) == 0 {
		return above
	}
	chances := q.flat.Get(1, len(l.joint)*size)[0]
	spread(mean, weights, t.unit)
	for node, joint := range l.joint {
		vec.Mul(chances[node*size:][:size], joint, mean)
	}
	q.zeros = calculus.Zeros(q.zeros, len(scores))
	q.gram.Add(hess, nil, scores, q.zeros, chances, nil)
	return above
}
