package expr

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/mle/mle/internal/calculus"
	"github.com/mle/mle/internal/sqltext"
	"github.com/mle/mle/internal/vec"
)

// Pushed is a [Total] in the form that a database sums: one row's term, and its derivatives in
// the parameters and the predictors. It is safe for concurrent use.
type Pushed struct {
	rowwise *Rowwise
	// plan has the variables that the sums are taken in, and centres those of the predictors' columns.
	plan    *plan
	centres []float64
	careful bool
	terms   []pushedTerm
}

type pushedTerm struct {
	where, value  Expr
	first, second []Derivative
}

// Unmet returns the conditions of the terms that are for none of the rows.
func (t *Total) Unmet(d Data) (conditions []Expr) {
	for _, where := range t.conditions {
		if _, most := rangeOver(t.terms[0].g, where, d); most == 0 {
			conditions = append(conditions, where)
		}
	}
	return conditions
}

// Push returns the total for a database, without the terms that a sample leaves unmet. The sample sets
// the predictors' centres. If careful, its derivatives hold at every point, at a cost in speed.
func (t *Total) Push(sample Data, careful bool) (*Pushed, error) {
	g, params := t.terms[0].g, t.terms[0].params
	p, unmet := &Pushed{careful: careful}, t.Unmet(sample)
	for i, term := range t.terms {
		if !slices.Contains(unmet, t.conditions[i]) {
			p.terms = append(p.terms, pushedTerm{where: t.conditions[i], value: term.root})
		}
	}
	var roots []*Expr
	for i := range p.terms {
		roots = append(roots, &p.terms[i].where, &p.terms[i].value)
	}
	r := NewRowwise(g, params, len(sample.Columns), careful, roots...)
	for _, n := range r.nodes {
		if n.op != opCall {
			continue
		}
		if spelled := n.output.lower != nil || n.output.table != nil; n.dep&onRows != 0 && !spelled || n.dep&onParams != 0 && n.output.Exact < calculus.Hessian {
			return nil, &UnspelledError{n.output.Name}
		}
	}
	for i := range p.terms {
		p.terms[i].first, p.terms[i].second = r.Derive(p.terms[i].value, calculus.Hessian)
	}
	p.rowwise, p.plan = r, &plan{params: params, direct: r.direct(), predictors: r.plan.predictors}
	p.centres = make([]float64, len(p.plan.direct))
	for _, pr := range p.plan.predictors {
		first := len(p.centres)
		p.plan.first, p.centres = append(p.plan.first, first), append(p.centres, make([]float64, pr.width())...)
		for j, slope := range pr.slopes {
			p.centres[first+1+j] = centre(rangeOver(r.Graph, slope.data, sample))
		}
	}
	p.plan.variables = len(p.centres)
	return p, nil
}

// rangeOver returns the range of an expression of data alone.
func rangeOver(g *Graph, e Expr, d Data) (lo, hi float64) {
	lo, hi = math.Inf(1), math.Inf(-1)
	NewReader(g, e).Read(d.Columns, d.Rows, func(_ int, values [][]float64) {
		least, greatest, _ := vec.Range(values[0])
		lo, hi = min(lo, least), max(hi, greatest)
	})
	return lo, hi
}

// Variables returns the number of them that the sums are taken in.
func (p *Pushed) Variables() int { return p.plan.variables }

// Key returns a text that two totals share only if they are the same.
func (t *Total) Key() string {
	var key strings.Builder
	for i, term := range t.terms {
		roots := []Expr{t.conditions[i], term.root}
		for _, n := range term.g.Copy(&roots[0], &roots[1]).nodes {
			fmt.Fprint(&key, n.op, n.operands(), n.args, n.value)
			if n.op == opCall {
				fmt.Fprintf(&key, "%s%v", n.output.Name, n.output.table)
			}
		}
		fmt.Fprintln(&key, roots)
	}
	return key.String()
}

// A Pass lists what a database must sum for a value, a gradient and a matrix at one point.
type Pass struct {
	// Summands are to be summed over the groups of rows that share the codes of each set of Keys.
	// The first is the log-likelihood.
	Summands []sqltext.Value
	Keys     []sqltext.Value
	Sets     [][]int

	*Speller
	pushed  *Pushed
	weight  Expr
	designs map[int][]regressor // by the rowwise's variable
	levels  []int               // of each key
	shares  []share
}

// A regressor is data that a variable multiplies. With a key, the row's code is added to the variable.
type regressor struct {
	variable, key int
	data          Expr
}

const noKey = -1

// A share says that a summand, in one set's groups, is part of a second derivative in i and j, or
// of a first one in j if i is nil.
type share struct {
	summand, set int
	i, j         *regressor
}

func (p *Pushed) newPass(sql *sqltext.Builder, columns []sqltext.Value, weight sqltext.Value, theta []float64) *Pass {
	s := &Pass{Speller: NewSpeller(p.rowwise.Graph, sql, columns, theta, p.careful), pushed: p, weight: one, designs: map[int][]regressor{}}
	if weight != sql.Number(1) {
		s.weight = s.supply(weight)
	}
	for v, param := range p.plan.direct {
		s.designs[param] = []regressor{{v, noKey, one}}
	}
	values, change := make([]float64, p.plan.variables), newChange(p.plan, p.centres)
	change.point(values, theta)
	for e, n := range p.rowwise.nodes {
		if n.op == opPredictor {
			s.lowered[Expr(e)] = s.predict(int(n.value), values)
		}
	}
	return s
}

// predict returns a predictor, given the variables' values, and notes its regressors.
func (s *Pass) predict(index int, values []float64) Expr {
	pr, v := s.pushed.plan.predictors[index], s.pushed.plan.first[index]
	design, sum := []regressor{{v, noKey, one}}, s.k(values[v])
	for _, t := range pr.slopes {
		v++
		x := s.sub(s.lower(t.data), s.k(s.pushed.centres[v]))
		design, sum = append(design, regressor{v, noKey, x}), s.add(sum, s.mul(s.k(values[v]), x))
	}
	v++
	for _, t := range pr.factors {
		code, codes := s.Spell(t.code), make([]sqltext.Value, t.count)
		for i := range codes {
			codes[i] = s.sql.Number(float64(i))
		}
		if !slices.Contains(s.Keys, code) {
			s.Keys, s.levels = append(s.Keys, code), append(s.levels, t.count)
		}
		x, coefficient := s.lower(t.data), s.sql.Of("coalesce($0, 0)", s.sql.Lookup(code, codes, values[v:][:t.count]))
		design, sum = append(design, regressor{v, slices.Index(s.Keys, code), x}), s.add(sum, s.mul(s.supply(coefficient), x))
		v += t.count
	}
	s.designs[s.pushed.plan.params+index] = design
	return sum
}

// derivatives returns the sum of the terms' derivatives, each on its own rows, in a fixed order.
func (s *Pass) derivatives(of func(pushedTerm) []Derivative) (all []Derivative) {
	for _, t := range s.pushed.terms {
		for _, d := range of(t) {
			d.E = s.when(s.lower(t.where), s.lower(d.E), zero)
			if i := slices.IndexFunc(all, func(e Derivative) bool { return e.I == d.I && e.J == d.J }); i >= 0 {
				all[i].E = s.add(all[i].E, d.E)
			} else {
				all = append(all, d)
			}
		}
	}
	return all
}

func (s *Pass) scores() []Derivative {
	return s.derivatives(func(t pushedTerm) []Derivative { return t.first })
}

// Hessian returns the pass for the weighted log-likelihood and its derivatives. The first
// summand has offset taken from each row's term, so that an engine's plain sum keeps its digits.
func (p *Pushed) Hessian(sql *sqltext.Builder, columns []sqltext.Value, weight sqltext.Value, theta []float64, offset float64) *Pass {
	s := p.newPass(sql, columns, weight, theta)
	value := s.derivatives(func(t pushedTerm) []Derivative { return []Derivative{{E: t.value}} })[0].E
	s.Summands = append(s.Summands, s.spell(s.mul(s.weight, s.sub(value, s.k(offset)))))
	s.chooseSets()
	for _, d := range s.scores() {
		for _, j := range s.designs[d.J] {
			s.addShare(s.mul(s.weight, d.E, j.data), nil, &j)
		}
	}
	for _, d := range s.derivatives(func(t pushedTerm) []Derivative { return t.second }) {
		s.addProducts(d)
	}
	return s
}

// ScoreProducts returns the pass whose matrix is the weighted sum of each row's score times itself.
func (p *Pushed) ScoreProducts(sql *sqltext.Builder, columns []sqltext.Value, weight sqltext.Value, theta []float64) *Pass {
	s := p.newPass(sql, columns, weight, theta)
	s.Summands = append(s.Summands, sql.Number(0))
	s.chooseSets()
	scores := s.scores()
	for n, a := range scores {
		for _, b := range scores[n:] {
			s.addProducts(Derivative{a.J, b.J, s.mul(a.E, b.E)})
		}
	}
	return s
}

// Scores returns each row's weighted score in every variable.
func (p *Pushed) Scores(sql *sqltext.Builder, columns []sqltext.Value, weight sqltext.Value, theta []float64) (scores []sqltext.Value) {
	s, sums := p.newPass(sql, columns, weight, theta), make([]Expr, p.plan.variables)
	for _, d := range s.scores() {
		for _, j := range s.designs[d.J] {
			score := s.mul(s.weight, d.E, j.data)
			if j.key == noKey {
				sums[j.variable] = score
				continue
			}
			code := s.supply(s.Keys[j.key])
			for level := range s.levels[j.key] {
				sums[j.variable+level] = s.when(s.sub(code, s.k(float64(level))), zero, score)
			}
		}
	}
	for _, e := range sums {
		scores = append(scores, s.spell(e))
	}
	return scores
}

// mostCells is the most groups that all factors together may make. Past it, each pair makes its own.
const mostCells = 20_000

func (s *Pass) chooseSets() {
	cells, all := 1.0, []int{}
	for key, count := range s.levels {
		cells, all = cells*float64(count), append(all, key)
	}
	if len(all) <= 2 || cells <= mostCells {
		s.Sets = [][]int{all}
		return
	}
	for a := range all {
		for b := range a {
			s.Sets = append(s.Sets, []int{b, a})
		}
	}
}

// addProducts adds a second derivative times each pair of its variables' regressors.
func (s *Pass) addProducts(d Derivative) {
	for a, i := range s.designs[d.I] {
		for b, j := range s.designs[d.J] {
			if d.I == d.J && b < a {
				continue
			}
			// In one order, equal products are summed once.
			s.addShare(s.mul(s.weight, d.E, min(i.data, j.data), max(i.data, j.data)), &i, &j)
		}
	}
}

func (s *Pass) addShare(e Expr, i, j *regressor) {
	v := s.spell(e)
	summand := 1 + slices.Index(s.Summands[1:], v)
	if summand == 0 {
		summand, s.Summands = len(s.Summands), append(s.Summands, v)
	}
	holds := func(set []int, r *regressor) bool { return r == nil || r.key == noKey || slices.Contains(set, r.key) }
	set := slices.IndexFunc(s.Sets, func(set []int) bool { return holds(set, i) && holds(set, j) })
	s.shares = append(s.shares, share{summand, set, i, j})
}
