package latent

import (
	"math"
	"slices"

	"github.com/mle/mle/internal/calculus"
	"github.com/mle/mle/internal/expr"
	"github.com/mle/mle/internal/numeric"
	"github.com/mle/mle/internal/vec"
)

// tolerance is the estimated error of the whole log-likelihood at which a rule suffices.
const tolerance = 3e-5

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

func (q *quadrature) nodesAt(rung, span int) float64 {
	nodes := math.Pow(float64(len(ladder()[rung].nodes)), float64(len(q.continuous)))
	for _, v := range q.variables {
		if v.Discrete {
			nodes *= float64(v.count(span))
		}
	}
	return nodes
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
	if q.gaveUp = q.checked.finest && err > q.limit()+hopeless; q.gaveUp {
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

// allowed returns the batch's share of the tolerance.
func (q *quadrature) allowed() float64 { return tolerance * float64(q.count) / float64(q.units.Len) }

// limit returns the error that the batch may have. Far from the best point so far, where a search
// spends most of its time, a share of the difference does no harm.
func (q *quadrature) limit() float64 {
	if q.rough {
		return math.MaxFloat64
	}
	// The share grows from what an interval's end can bear to its most, at a deep loss. One batch
	// may gain or lose by chance where the whole does not, the more so if rows are sorted.
	const most, deep = 0.05, 200
	// With few axes a finer rule costs little, so there is no slack out to the end of a 99.9 % interval.
	const fewAxes, lossAtEnd = 2, 5.5
	share, near, chance := 5e-4, 0.0, 100.0
	if q.skimming {
		share, chance = 0.01, 3
	} else if len(q.axes) <= fewAxes {
		near = lossAtEnd
	}
	change, part := q.value()-q.atBest, float64(q.count)/float64(q.units.Len)
	switch far := math.Abs(change) - max(near, chance*math.Sqrt(part*(1-part))); {
	case !(far > 0):
		return q.allowed()
	case change > 0:
		return max(q.allowed(), share*min(far, far*far))
	default:
		return max(q.allowed(), far*min(most, share+most*far/deep))
	}
}

// refine goes on from the rule of one node to one that suffices, and returns its error.
func (q *quadrature) refine() float64 {
	now := setting{value: q.value(), skimming: q.skimming}
	for i, found := range q.found {
		if found {
			now.volume += vec.Sum(q.centrings[i].volume)
		}
	}
	if was := q.checked; was.like(now, q.unitCount) && was.rung > 0 {
		// A solver takes derivatives where it has just had a value, and needs them no finer.
		again := was.value == now.value && !was.reused
		q.checked.reused = true
		if q.sumOver(was.rung, was.span); was.strict || was.error <= q.limit() && q.limit() > q.allowed() || again {
			return was.error
		}
		q.sumOver(leastRung-1, 0)
	}
	now.error, now.finest = q.raise()
	now.rung, now.span, now.strict = q.rung, q.span, q.limit() == q.allowed()
	q.checked = now
	return now.error
}

// raise integrates by ever finer rules, until they suffice or there are none, and returns the error.
func (q *quadrature) raise() (err float64, finest bool) {
	q.kept = q.kept[:0]
	for {
		rough, cut := q.errors()
		// No slack excuses a range that is cut short, since what it leaves out may be everything.
		switch more := q.nodesAt(leastRung, q.span+1); {
		case cut > tolerance/float64(q.units.Len) && more > q.nodesAt(leastRung, q.span) && more <= mostNodes:
			q.found, q.kept = q.found[:0], q.kept[:0]
			q.sumOver(leastRung-1, q.span+1)
		case (rough > q.limit() || q.limit() == q.allowed() && q.blursCurvature()) && q.rung+1 < len(ladder()) && q.affords(q.rung+1):
			q.kept = append(q.kept[:0], q.logs...)
			q.sumOver(q.rung+1, q.span)
		default:
			finest = rough+cut > q.limit()
			// A rule that was only seen to agree with the one below has shown that one to suffice.
			if !finest && q.rung > leastRung && ladder()[q.rung].share == 1 {
				q.sumOver(q.rung-1, q.span)
			}
			return rough + cut, finest
		}
	}
}

// affords reports whether a rung's nodes are worth their time at this point.
func (q *quadrature) affords(rung int) bool {
	const fewNodes, loose = 400, 0.01
	if (q.skimming || q.limit() > loose) && rung > leastRung+1 && len(q.axes) > 1 {
		return q.nodesAt(rung, 0) <= fewNodes && q.nodesAt(rung, q.span) <= mostNodes
	}
	return q.nodesAt(rung, q.span) <= mostNodes
}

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
		if vec.Add(sums, sums, c.volume); math.IsNaN(vec.Sum(sums)) {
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

// errors estimates those of the batch: from rules that are too rough, and from ranges that are
// cut short. The log-likelihoods by the rung below are in kept, if they are known. It leaves
// each unit's error of the first kind in doubts.
func (q *quadrature) errors() (rough, cut float64) {
	const rounding, large = 1e-14, 0.01 // shares of a value, and a change for each unit
	q.doubts = calculus.Zeros(q.doubts, q.unitCount)
	if !numeric.Finite(vec.Sum(q.logs)) {
		return q.errorsIfImpossible()
	}
	for i := range q.dimensions {
		if d := &q.dimensions[i]; d.axis < 0 {
			q.check(d)
		}
	}
	cut = vec.Dot(q.doubts, q.weights)
	clear(q.doubts)
	switch share := ladder()[q.rung].share; {
	case q.normal || len(q.axes) == 0:
		return 0, cut
	case q.rung < leastRung: // one node is seldom out by more than a factor of e along an axis
		vec.Fill(q.doubts, float64(len(q.axes)*q.groupings[len(q.levels)-1].size())/float64(q.unitCount))
	case share > 0 && len(q.kept) == 0:
		return math.Inf(1), cut
	case share > 0:
		for unit, log := range q.logs {
			q.doubts[unit] = max(0, math.Abs(log-q.kept[unit])-rounding*math.Abs(log))
		}
		// Changes that shrink slowly have far to go, as a geometric series has.
		const mostToGo = 30
		before := q.change
		if q.change = vec.Dot(q.doubts, q.weights); q.rung > leastRung+1 || q.rung > leastRung && q.change > large*vec.Sum(q.weights) {
			share = max(share, q.change/max(before-q.change, q.change/mostToGo, math.SmallestNonzeroFloat64))
		}
		vec.MulScalar(q.doubts, q.doubts, share)
	}
	for i := range q.dimensions {
		if d := &q.dimensions[i]; d.axis >= 0 && q.rung >= leastRung {
			q.check(d)
		}
	}
	if rough = vec.Dot(q.doubts, q.weights); math.IsNaN(rough) {
		return math.Inf(1), cut
	}
	return rough, cut
}

// errorsIfImpossible is errors where some unit has no possible node.
func (q *quadrature) errorsIfImpossible() (rough, cut float64) {
	for _, d := range q.dimensions {
		if d.axis < 0 && d.nodes[len(d.nodes)-1] < q.variables[d.variable].High {
			cut = math.Inf(1) // a greater value may be possible
		}
	}
	// So may a node of a slightly finer rule.
	if q.rung <= leastRung && len(q.axes) > 0 {
		rough = math.Inf(1)
	}
	return rough, cut
}

// check adds to doubts the error that a rule's own checks show.
func (q *quadrature) check(d *dimension) {
	l, means := &q.levels[d.factor], q.work.Get(2, q.groupings[d.factor].size())
	for c, check := range d.checks {
		clear(means[c])
		for node := 0; node < len(l.joint) && check != nil; node++ {
			if v := check[d.digit(node*l.stride)]; v != 0 {
				vec.ScaleAdd(means[c], l.joint[node], v, means[c])
			}
		}
	}
	for g, unit := range q.tiers[d.factor].unit {
		q.doubts[unit] += d.doubt(math.Abs(means[0][g]) + math.Abs(means[1][g]))
	}
}

// blursCurvature reports whether the doubts would show in a standard error. In Louis's formula
// two terms cancel, which are the greater the more precisely a group shows its variables.
func (q *quadrature) blursCurvature() bool {
	const most, groupsPerStep = 1e5, 3 // of the precision, and how many share its error
	if len(q.axes) == 0 || q.normal {
		return false
	}
	c, blur := &q.centrings[0], 0.0
	for g, row := range q.groupings[0].heads {
		unit, sd := q.tiers[0].unit[g], 1.0
		for a := range q.axes {
			sd = min(sd, c.root[cell(a, a)][row])
		}
		blur += q.doubts[unit] * q.weights[unit] * min(most, 1/(sd*sd))
	}
	return blur*groupsPerStep/float64(q.units.Count()) > q.allowed()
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

// shortfall compares the result with that of finer rules or, if there are none, of coarser ones.
func (q *quadrature) shortfall() (logs []float64, exact bool) {
	const rounding = 1e-11 // for each row
	rough, cut := q.errors()
	exact = (len(q.axes) == 0 || q.rung == leastRung && rough < rounding*float64(q.count)) && cut < tolerance
	q.kept = append(q.kept[:0], q.logs...)
	rung, span := min(q.rung+1, len(ladder())-1), q.span
	if cut > 0 && q.nodesAt(q.rung, span+1) <= 2*mostNodes {
		span, q.found = span+1, q.found[:0]
	}
	for rung > q.rung && q.nodesAt(rung, span) > 4*mostNodes {
		rung--
	}
	if rung == q.rung && span == q.span {
		rung = max(leastRung, rung-1)
	}
	q.sumOver(rung, span)
	vec.Sub(q.kept, q.logs, q.kept)
	return q.kept, exact
}
