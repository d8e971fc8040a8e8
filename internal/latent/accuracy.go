package latent

import (
	"math"

	"github.com/mle/mle/internal/calculus"
	"github.com/mle/mle/internal/numeric"
	"github.com/mle/mle/internal/vec"
)

// tolerance is the estimated error of the whole log-likelihood at which a rule suffices.
const tolerance = 3e-5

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
		q.sumOver(was.rung, was.span)
		if was.strict || was.error <= q.limit() && q.limit() > q.allowed() || again {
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
		q.change = vec.Dot(q.doubts, q.weights)
		if q.rung > leastRung+1 || q.rung > leastRung && q.change > large*vec.Sum(q.weights) {
			share = max(share, q.change/max(before-q.change, q.change/mostToGo, math.SmallestNonzeroFloat64))
		}
		vec.MulScalar(q.doubts, q.doubts, share)
	}
	for i := range q.dimensions {
		if d := &q.dimensions[i]; d.axis >= 0 && q.rung >= leastRung {
			q.check(d)
		}
	}
	rough = vec.Dot(q.doubts, q.weights)
	if math.IsNaN(rough) {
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
