package latent

import (
	"math"
	"slices"

	"github.com/mle/mle/internal/expr"
	"github.com/mle/mle/internal/vec"
)

// A quadrature is the [method] that sums over nodes.
type quadrature struct {
	modeFinder
	*memory
	*record // of the batch
	// A node has a digit for each dimension, the coarsest factor's first.
	dimensions []dimension
	nodes      int
	levels     []level
	// centrings has one for each value of the outer discrete variables, once it is found.
	centrings          []centring
	found              []bool
	rung, span         int
	logs, kept, doubts []float64
	change             float64 // the distance between logs and kept
	work               expr.Buffers
	louis
}

// A dimension is a variable with its rule.
type dimension struct {
	*rule
	variable, factor, stride int
	// axis is its place in the engine's order, or -1 if it is discrete. An outer discrete
	// variable has a centring for each value.
	axis  int
	outer bool
}

func (d *dimension) digit(node int) int { return node / d.stride % len(d.nodes) }

// A level is the sum over one factor's own nodes. Its arrays have a row for each node of it
// and the coarser factors, and a place there for each group.
type level struct {
	own, stride int // its number of nodes, and that of the finer factors
	// given has each node's log-likelihood, and then its probability given the coarser
	// factors' node. joint has its probability.
	given, joint [][]float64
	storage      [2]expr.Buffers
}

func newQuadrature(r *rows, shared *memory) *quadrature {
	return &quadrature{modeFinder: modeFinder{rows: r}, memory: shared, levels: make([]level, len(r.factors)), rung: -1}
}

// choose takes the rules of a rung for the continuous variables, and of a span for the discrete.
func (q *quadrature) choose(rung, span int) {
	if rung == q.rung && span == q.span {
		return
	}
	q.rung, q.span, q.dimensions = rung, span, q.dimensions[:0]
	for n, f := range q.factors {
		for _, i := range f.discrete {
			q.dimensions = append(q.dimensions, dimension{rule: new(q.variables[i].summed(span)), variable: i, factor: n, axis: -1, outer: n <= q.firstContinuous()})
		}
		for _, axis := range f.axes {
			q.dimensions = append(q.dimensions, dimension{rule: &ladder()[rung], variable: q.continuous[axis], factor: n, axis: slices.Index(q.order, axis)})
		}
	}
	q.nodes = 1
	for i := len(q.dimensions) - 1; i >= 0; i-- {
		d := &q.dimensions[i]
		if i == len(q.dimensions)-1 || q.dimensions[i+1].factor != d.factor {
			q.levels[d.factor].stride = q.nodes
		}
		d.stride, q.nodes = q.nodes, q.nodes*len(d.nodes)
		q.levels[d.factor].own = q.nodes / q.levels[d.factor].stride
	}
}

func (q *quadrature) integrate(batch int) (logs []float64, noise float64) {
	// An error under hopeless is reported as noise, of which a smooth one makes little.
	const hopeless, smooth = 1.0, 1e-4
	q.layOut()
	q.found, q.record = q.found[:0], q.of(batch)
	q.sumOver(leastRung-1, 0)
	err := q.refine()
	q.gaveUp = q.checked.finest && err > q.limit()+hopeless
	if q.gaveUp {
		vec.Fill(q.logs, math.NaN())
	}
	q.last = q.value()
	noise = max(0, err-q.allowed()) + smooth*err
	if q.rung > cliffRung { // the curvature is then too poor for a solver to follow smaller gains
		noise += q.allowed() / 100
	}
	return q.logs, noise
}

func (q *quadrature) value() float64 { return vec.Dot(q.logs, q.weights) }

// allot takes some rules, and makes room for their nodes.
func (q *quadrature) allot(rung, span int) {
	q.choose(rung, span)
	for n := range q.levels {
		l := &q.levels[n]
		size := q.groupings[n].size()
		l.given, l.joint = l.storage[0].Get(q.nodes/l.stride, size), l.storage[1].Get(q.nodes/l.stride, size)
	}
}

// sumOver finds each unit's log-likelihood, and each node's probability, by some rules.
func (q *quadrature) sumOver(rung, span int) {
	q.allot(rung, span)
	last := len(q.levels) - 1
	for node, sums := range q.levels[last].given {
		c := q.moveTo(node)
		q.groupings[last].sum(sums, q.values())
		vec.Add(sums, sums, c.volume)
		if math.IsNaN(vec.Sum(sums)) {
			for g, v := range sums {
				if math.IsNaN(v) { // these values make a row impossible
					sums[g] = math.Inf(-1)
				}
			}
		}
	}
	for n := last; n >= 0; n-- {
		q.reduce(n)
	}
	q.join()
}

// join finds each node's probability from those given the coarser factors.
func (q *quadrature) join() {
	for n, l := range q.levels {
		for node, joint := range l.joint {
			if n == 0 {
				copy(joint, l.given[node])
				continue
			}
			spread(joint, q.levels[n-1].joint[node/l.own], q.tiers[n].parent)
			vec.Mul(joint, joint, l.given[node])
		}
	}
}

// moveTo puts a node in the variables' columns, and returns its centring.
func (q *quadrature) moveTo(node int) *centring {
	outer := 0
	for i := range q.dimensions {
		if d := &q.dimensions[i]; d.outer {
			outer = outer*len(d.nodes) + d.digit(node)
		}
	}
	if len(q.axes) == 0 {
		outer = 0
	}
	for len(q.found) <= outer {
		q.found = append(q.found, false)
	}
	for len(q.centrings) <= outer {
		q.centrings = append(q.centrings, centring{})
	}
	c := &q.centrings[outer]
	if cliffs := q.rung >= cliffRung && len(q.axes) == 1; !q.found[outer] || c.atCliffs != cliffs {
		inner := func(visit func()) { q.eachInner(0, visit) }
		q.setDiscrete(node)
		if !q.found[outer] || c.atCliffs {
			q.find(c, inner)
		}
		if cliffs {
			q.moveToCliffs(c, inner)
		}
		q.found[outer], c.atCliffs = true, cliffs
	}
	q.setDiscrete(node)
	for a, axis := range q.order {
		copy(q.axes[axis], c.centre[a])
	}
	for i := range q.dimensions {
		d := &q.dimensions[i]
		for a := d.axis; a >= 0 && a < len(q.order); a++ {
			axis := q.axes[q.order[a]]
			vec.ScaleAdd(axis, c.root[cell(a, d.axis)], d.nodes[d.digit(node)], axis)
		}
	}
	return c
}

func (q *quadrature) setDiscrete(node int) {
	for i := range q.dimensions {
		if d := &q.dimensions[i]; d.axis < 0 {
			vec.Fill(q.columns[q.variables[d.variable].Column], d.nodes[d.digit(node)])
		}
	}
}

// eachInner calls visit at every value of the inner discrete variables, from a dimension on.
func (q *quadrature) eachInner(from int, visit func()) {
	i := slices.IndexFunc(q.dimensions[from:], func(d dimension) bool { return d.axis < 0 && !d.outer })
	if i < 0 {
		visit()
		return
	}
	d := q.dimensions[from+i]
	for _, v := range d.nodes {
		vec.Fill(q.columns[q.variables[d.variable].Column], v)
		q.eachInner(from+i+1, visit)
	}
}

// reduce sums over a level's own nodes, and adds the logs to the level above.
func (q *quadrature) reduce(n int) {
	l := &q.levels[n]
	work := q.work.Get(2, q.groupings[n].size())
	top, total := work[0], work[1]
	for coarser := range len(l.given) / l.own {
		own := l.given[coarser*l.own:][:l.own]
		vec.Fill(top, -math.MaxFloat64)
		for j, logs := range own {
			vec.AddScalar(logs, logs, q.logWeight(n, j*l.stride))
			vec.Max(top, top, logs)
		}
		clear(total)
		for _, logs := range own {
			vec.Sub(logs, logs, top)
			vec.Exp(logs, logs)
			vec.Add(total, total, logs)
		}
		for g, sum := range total {
			top[g], total[g] = top[g]+math.Log(sum), 1/max(1, sum)
		}
		for _, shares := range own {
			vec.Mul(shares, shares, total)
		}
		if n == 0 {
			q.logs = append(q.logs[:0], top...)
		} else {
			clear(q.levels[n-1].given[coarser])
			addInto(q.levels[n-1].given[coarser], top, q.tiers[n].parent)
		}
	}
}

func (q *quadrature) logWeight(factor, node int) (sum float64) {
	for i := range q.dimensions {
		if d := &q.dimensions[i]; d.factor == factor {
			sum += d.logWeights[d.digit(node)]
		}
	}
	return sum
}

func (q *quadrature) posterior(visit func(weights []float64)) {
	q.needSpread()
	last := len(q.levels) - 1
	weights := make([]float64, q.count)
	for node, joint := range q.levels[last].joint {
		if slices.Max(joint) > negligible {
			q.moveTo(node)
			spread(weights, joint, q.groupings[last].of)
			visit(weights)
		}
	}
}
