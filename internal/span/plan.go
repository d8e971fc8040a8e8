package span

import (
	"cmp"
	"slices"
	"sync"

	"github.com/mle/mle/internal/calculus"
	"github.com/mle/mle/internal/expr"
	"github.com/mle/mle/internal/frame"
)

// A Plan is a compiled model. It is an [Engine], and is safe for concurrent use.
type Plan struct {
	*expr.Rowwise
	frame.Grouping
	stages []*stage
	chain  int // the place of its stage, or -1
	hints  []float64
	// careful returns the plan that takes over where this one gives NaN. That has none itself.
	careful func() *Plan
	// The model's columns come first. The plan's own follow, up to width.
	columns, width, weight int
	// ends marks the rows on which a chain's likelihood so far is taken.
	ends int

	term *expr.RowProgram
	// The derivatives are those of the Lagrangian. Its gradient in a link is 0, and is left out.
	grad, hess []expr.Derivative
	final      [2]*expr.RowProgram // without the Hessian, and with it
}

// A stage is links that are filled together: one, or all those of a recursion.
type stage struct {
	Kind
	links []Link
	// multipliers has the column of each link's λ.
	multipliers []int
	// carried has the expression f of each link. Probe has what the values of a stage need first.
	carried, probe []expr.Expr
	values, probes *expr.RowProgram
	// A recursion that is not affine runs row by row, on reads.
	byRow *expr.Scalar
	reads []int

	// slopes are the derivatives of f, each with its link in I. Those in the stage's own
	// links are apart, with that link in J.
	slopes, coupling []expr.Derivative
	jacobian, couple *expr.RowProgram
	// pulls gives the derivative in each link of all that comes later.
	pulls *expr.RowProgram
}

// A CycleError is the place, among a model's links, of a sum that needs its own value.
type CycleError int

func (CycleError) Error() string { return "a sum over rows needs its own value, by way of previous" }

// NewPlan compiles a model.
func NewPlan(m Model) (*Plan, error) {
	m = m.own()
	p, err := newPlan(m, false)
	if err == nil {
		p.careful = sync.OnceValue(func() *Plan {
			careful, _ := newPlan(m, true)
			return careful
		})
	}
	return p, err
}

func newPlan(m Model, careful bool) (*Plan, error) {
	m = m.own()
	p := &Plan{Grouping: m.Grouping, chain: -1, columns: m.Columns, weight: m.Columns, width: m.Columns + 1}
	var err error
	if p.stages, err = stagesOf(m); err != nil {
		return nil, err
	}
	if m.Chain != nil {
		m.Term = p.addChain(m)
	}
	roots := []*expr.Expr{&m.Term}
	for _, s := range p.stages {
		s.state(m)
		for range s.links {
			s.multipliers = append(s.multipliers, p.newColumn())
		}
		for _, es := range [][]expr.Expr{s.carried, s.probe} {
			for i := range es {
				roots = append(roots, &es[i])
			}
		}
	}
	p.Rowwise = expr.NewRowwise(m.Graph, m.Params, p.width, careful, roots...)
	p.compile(m.Term)
	return p, nil
}

// WithHints returns the plan with typical values of the data, for its integrals.
func (p *Plan) WithHints(hints []float64) *Plan {
	with := *p
	with.hints = hints
	return &with
}

// Without returns the plan that reads some columns of sums from its rows, in place of filling
// them. It serves for values, and not for derivatives.
func (p *Plan) Without(columns []int) *Plan {
	without := *p
	without.stages = slices.DeleteFunc(slices.Clone(p.stages), func(s *stage) bool { return slices.Contains(columns, s.links[0].Column) })
	return &without
}

func (p *Plan) newColumn() int {
	p.width++
	return p.width - 1
}

// own returns a copy of the model in a graph that may grow.
func (m Model) own() Model {
	m.Links = slices.Clone(m.Links)
	es := []*expr.Expr{&m.Term}
	for i := range m.Links {
		es = append(es, &m.Links[i].Of, &m.Links[i].Count)
	}
	if m.Chain != nil {
		c := Chain{State: m.Chain.State, Initial: slices.Clone(m.Chain.Initial)}
		for i, row := range m.Chain.Transitions {
			c.Transitions = append(c.Transitions, slices.Clone(row))
			es = append(es, &c.Initial[i])
			for j := range row {
				es = append(es, &c.Transitions[i][j])
			}
		}
		m.Chain = &c
	}
	m.Graph = m.Graph.Copy(es...)
	return m
}

// stagesOf sorts the links so that each comes after those that it reads, but for the
// others of its own recursion.
func stagesOf(m Model) (stages []*stage, err error) {
	n := len(m.Links)
	needs := make([][]bool, n)
	for i, l := range m.Links {
		reads := m.Graph.Columns(l.Of)
		for _, other := range m.Links {
			needs[i] = append(needs[i], slices.Contains(reads, other.Column))
		}
	}
	for via := range n {
		for i := range n {
			for j := range n {
				needs[i][j] = needs[i][j] || needs[i][via] && needs[via][j]
			}
		}
	}
	done := make([]bool, n)
	var add func(i int)
	add = func(i int) {
		s := &stage{Kind: m.Links[i].Kind}
		for j, l := range m.Links {
			if j == i || needs[i][j] && needs[j][i] {
				s.links, done[j] = append(s.links, l), true
			}
			if needs[j][j] && l.Kind != Previous {
				err = CycleError(j)
			}
		}
		for j := range n {
			if needs[i][j] && !done[j] {
				add(j)
			}
		}
		stages = append(stages, s)
	}
	for i := range n {
		if !done[i] {
			add(i)
		}
	}
	return stages, err
}

// state gives a stage its expressions.
func (s *stage) state(m Model) {
	g := m.Graph
	var own []int
	for _, l := range s.links {
		own = append(own, l.Column)
		switch f := l.Of; s.Kind {
		case Sum:
			s.carried = append(s.carried, g.Apply(expr.Mul, l.Count, f))
		case SumExp:
			s.probe = append(s.probe, f)
			s.carried = append(s.carried, g.Apply(expr.Mul, l.Count, g.Builtin("exp", g.Apply(expr.Sub, f, g.Column(l.Scale)))))
		default:
			s.carried = append(s.carried, f)
		}
	}
	if s.Kind == Previous && slices.ContainsFunc(s.carried, func(f expr.Expr) bool { return g.Degree(f, own) > 1 }) {
		s.byRow, s.reads = expr.NewScalar(g, m.Params, s.carried...), g.Columns(s.carried...)
	}
}

// addChain adds the stage of the forward algorithm, and returns the term of a row. Its links
// carry each state's probability given the rows so far. The column Scale, which holds the log
// of each row's density given those before, keeps them summing to 1 (Rabiner, 1989).
func (p *Plan) addChain(m Model) expr.Expr {
	g, c := m.Graph, m.Chain
	s, scale := &stage{Kind: forward}, p.newColumn()
	for range c.Initial {
		s.links = append(s.links, Link{Kind: forward, Column: p.newColumn(), Scale: scale})
	}
	total := g.Const(0)
	for j, initial := range c.Initial {
		stepped := g.Const(0)
		for i, from := range s.links {
			stepped = g.Apply(expr.Add, stepped, g.Apply(expr.Mul, g.Input(from.Column, 0), c.Transitions[i][j]))
		}
		emission := g.Substitute(m.Term, g.Input(c.State, 0), g.Const(float64(j+1)))
		density := g.Builtin("exp", g.Apply(expr.Sub, emission, g.Column(scale)))
		s.links[j].Of = g.Times(g.Builtin("if", g.Column(m.First), initial, stepped), density)
		s.probe, total = append(s.probe, emission), g.Apply(expr.Add, total, s.links[j].Of)
	}
	s.probe = slices.Concat(s.probe, c.Initial, slices.Concat(c.Transitions...))
	// The total is 1, but the derivatives of its log on a series' last row are those of the whole likelihood.
	p.ends = p.newColumn()
	end := Link{Kind: same, Column: p.newColumn(), Of: g.Times(g.Column(p.ends), total)}
	p.stages, p.chain = append(p.stages, s, &stage{Kind: same, links: []Link{end}}), len(p.stages)
	logTotal := g.Builtin("log", g.Apply(expr.Add, g.Input(end.Column, 0), g.Apply(expr.Sub, g.Const(1), g.Column(p.ends))))
	return g.Apply(expr.Add, g.Column(scale), g.Apply(expr.Mul, g.Column(p.ends), logTotal))
}

// compile makes the programs.
func (p *Plan) compile(term expr.Expr) {
	lagrangian := p.Times(p.Column(p.weight), term)
	p.term = p.Compile(term)
	for _, s := range p.stages {
		s.values, s.probes = p.Compile(s.carried...), p.Compile(s.probe...)
		p.deriveStage(s)
	}
	if p.Exact() == calculus.Value {
		return
	}
	for _, s := range slices.Backward(p.stages) {
		pulls := make([]expr.Expr, len(s.links))
		first, _ := p.Derive(lagrangian, calculus.Gradient)
		for _, d := range first {
			if i := s.linkOf(p.InputOf(d.J)); i >= 0 {
				pulls[i] = d.E
			}
		}
		s.pulls = p.Compile(pulls...)
		for i, f := range s.carried {
			lagrangian = p.Apply(expr.Add, lagrangian, p.Times(p.Column(s.multipliers[i]), f))
		}
	}
	p.grad, p.hess = p.Derive(lagrangian, p.Exact())
	p.grad = slices.DeleteFunc(p.grad, func(d expr.Derivative) bool { return p.InputOf(d.J) >= 0 })
	// A contraction takes together those that share their second variable.
	slices.SortStableFunc(p.hess, func(a, b expr.Derivative) int { return cmp.Or(a.J-b.J, a.I-b.I) })
	p.final = [...]*expr.RowProgram{p.CompileDerivatives(nil, p.grad), p.CompileDerivatives(nil, p.grad, p.hess)}
}

func (p *Plan) deriveStage(s *stage) {
	for i, f := range s.carried {
		if p.Exact() == calculus.Value && s.byRow != nil {
			continue
		}
		first, _ := p.Derive(f, calculus.Gradient)
		for _, d := range first {
			if j := s.linkOf(p.InputOf(d.J)); j >= 0 {
				s.coupling = append(s.coupling, expr.Derivative{I: i, J: j, E: d.E})
			} else if p.Exact() > calculus.Value {
				s.slopes = append(s.slopes, expr.Derivative{I: i, J: d.J, E: d.E})
			}
		}
	}
	s.jacobian, s.couple = p.CompileDerivatives(nil, s.slopes), p.CompileDerivatives(nil, s.coupling)
}

// linkOf returns which of a stage's links fills a column, or -1.
func (s *stage) linkOf(column int) int {
	return slices.IndexFunc(s.links, func(l Link) bool { return l.Column == column })
}
