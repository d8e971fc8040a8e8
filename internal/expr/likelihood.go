package expr

import "sync"

// narrowSpread is the range, as a share of the size, below which a column
// counts as narrow.
const narrowSpread = 1e-3

// A Likelihood is the sum over rows of an expression. It is safe for
// concurrent use, and compiles once for each kind of data that it meets.
type Likelihood struct {
	g      *Graph
	root   Expr
	params int
	// signed lists the columns whose sign can change the plan.
	signed []int

	scalar func() *Scalar

	mu    sync.Mutex
	plans map[planKey]*plan
}

type planKey struct {
	signs    string
	weighted bool
	mode
}

// A mode says what a plan is for.
type mode uint8

const (
	quick    mode = iota
	cautious      // derivatives that hold at every point
	scoring       // cautious, and its perRow program gives derivatives
)

// NewLikelihood returns the sum of root, an expression in a given number of
// parameters. The graph must not change afterwards.
func NewLikelihood(g *Graph, root Expr, params int) *Likelihood {
	l := &Likelihood{g: g, root: root, params: params, plans: map[planKey]*plan{}}
	l.scalar = sync.OnceValue(func() *Scalar { return NewScalar(g, params, root) })
	uses, matters := g.uses(root), make([]bool, root+1)
	for e := root; e >= 0; e-- {
		n := &g.nodes[e]
		if uses[e] > 0 && matters[e] && n.op == opColumn {
			l.signed = append(l.signed, g.index(e))
		}
		for _, a := range n.operands() {
			matters[a] = matters[a] || uses[e] > 0 && (matters[e] || n.dep == onBoth && (n.op == opLog || n.op == Pow || n.op == opLogPower))
		}
	}
	return l
}

// Data is the rows that a likelihood is summed over.
type Data struct {
	Rows    int
	Columns [][]float64
	// Weights is nil, or has a positive weight for each row.
	Weights []float64
	// Range returns the least and the greatest value in a column.
	Range func(column int) (least, greatest float64)
	// Hints are typical values of the response, for integrals.
	Hints []float64
}

func (l *Likelihood) plan(d Data, m mode) *plan {
	signs, known := make([]Sign, len(d.Columns)), make([]byte, len(d.Columns))
	for _, column := range l.signed {
		lo, hi := d.Range(column)
		s := SignOf(lo, hi) & positive
		if hi-lo < narrowSpread*max(hi, -lo) {
			s |= narrow
		}
		signs[column], known[column] = s, byte(s)
	}
	key := planKey{string(known), d.Weights != nil, m}
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.plans[key] == nil {
		l.plans[key] = newPlan(l.g, l.root, l.params, signs, key.weighted, m != quick)
		l.plans[key].scores = m == scoring
	}
	return l.plans[key]
}

// Scalar returns the term of one row.
func (l *Likelihood) Scalar() *Scalar { return l.scalar() }
