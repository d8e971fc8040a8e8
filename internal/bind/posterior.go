package bind

import (
	"errors"
	"math"
	"slices"
	"strconv"

	"github.com/mle/mle/constraint"
	"github.com/mle/mle/internal/expr"
	"github.com/mle/mle/internal/frame"
	"github.com/mle/mle/internal/numeric"
)

// headsOf returns the first row of each group of a key, or every row if that is -1.
func headsOf(u *frame.Units, key int) (heads []int) {
	for row := range u.Len {
		if key < 0 || int(u.Columns[key][row]) == len(heads) {
			heads = append(heads, row)
		}
	}
	return heads
}

// A groupVisitor is shown the first row of each group at weighted points of its variables.
type groupVisitor struct {
	heads []int
	visit func(group int, columns [][]float64, row int, weight float64)
}

// visitPosterior shows the variables' distribution given the data to some visitors.
func (b *Bound) visitPosterior(theta []float64, visitors []groupVisitor) {
	const negligible = 1e-12
	if len(visitors) == 0 {
		return
	}
	engine, together := b.integral()
	b.program.turns.Lock()
	defer b.program.turns.Unlock()
	engine.Posterior(together.Units, theta, func(first int, columns [][]float64, weights []float64) {
		for _, v := range visitors {
			group, _ := slices.BinarySearch(v.heads, first)
			for ; group < len(v.heads) && v.heads[group] < first+len(weights); group++ {
				if row := v.heads[group] - first; weights[row] > negligible {
					v.visit(group, columns, row, weights[row])
				}
			}
		}
	})
}

// Effect is documented in package mle.
type Effect struct {
	Name            string
	By              []string
	Groups          [][]string
	Mean, SD        []float64
	Probabilities   [][]float64
	Least, Greatest float64
}

// ErrNoEffects is the error for asking a model without random effects for them.
var ErrNoEffects = errors.New("the model has no random effects")

// EffectsAt returns what the data tell of each random variable in each group, at theta.
func EffectsAt(b *Bound, theta []float64) ([]Effect, error) {
	engine, together := b.integral()
	if engine == nil {
		return nil, ErrNoEffects
	}
	u, prog := together.Units, b.program
	effects, visitors := make([]Effect, len(prog.variables)), make([]groupVisitor, len(prog.variables))
	for i, v := range prog.variables {
		heads := headsOf(u, v.Key)
		effects[i], visitors[i].heads = newEffect(v, u.Rows, heads), heads
		effects[i].Least, effects[i].Greatest = prog.rangeOf(v)
		if v.classes() > 0 {
			visitors[i].visit = func(group int, columns [][]float64, row int, weight float64) {
				effects[i].Probabilities[int(columns[v.Column][row])-1][group] += weight
			}
		} else {
			visitors[i].visit = prog.spreadVisitor(&effects[i], v, theta, engine.Hints)
		}
	}
	b.visitPosterior(theta, visitors)
	for i, e := range effects {
		for group, variance := range e.SD {
			e.SD[group] = math.Sqrt(variance)
		}
		effects[i].sort(u.Rows, visitors[i].heads)
	}
	return effects, nil
}

func newEffect(v variable, rows *frame.Rows, heads []int) Effect {
	e := Effect{Name: v.name, By: slices.Clone(v.effect.by), Groups: make([][]string, len(heads))}
	for _, name := range e.By {
		for group, label := range labelsOf(rows, name, heads) {
			e.Groups[group] = append(e.Groups[group], label)
		}
	}
	for group := 0; v.Key < 0 && group < len(heads); group++ {
		e.Groups[group] = []string{strconv.Itoa(frame.Place(rows, heads[group]) + 1)}
	}
	for range v.classes() {
		e.Probabilities = append(e.Probabilities, make([]float64, len(heads)))
	}
	if v.classes() == 0 {
		e.Mean, e.SD = make([]float64, len(heads)), make([]float64, len(heads))
	}
	return e
}

// rangeOf returns the limits that a variable's value has in every group.
func (prog *program) rangeOf(v variable) (least, greatest float64) {
	least, greatest = math.Inf(-1), math.Inf(1)
	if v.Discrete {
		return v.Low, v.High
	} else if prog.graph.Known(v.value, signOf(constraint.NonNegative)) {
		least = 0
	}
	if l := v.effect.law; l != nil {
		if low, ok := prog.graph.Constant(l.low); ok {
			least = max(least, low)
		}
		if high, ok := prog.graph.Constant(l.high); ok {
			greatest = high
		}
	}
	return least, greatest
}

// spreadVisitor keeps each group's mean of a variable's value, and its variance in place of the SD.
func (prog *program) spreadVisitor(e *Effect, v variable, theta, hints []float64) func(int, [][]float64, int, float64) {
	b := prog.builder
	b.mu.Lock()
	value := expr.NewScalar(b.g, b.size, v.value).Frame(hints)
	b.mu.Unlock()
	value.Set(theta)
	reads, cells, totals := prog.graph.Columns(v.value), make([]float64, len(b.columns)), make([]float64, len(e.Mean))
	return func(group int, columns [][]float64, row int, weight float64) {
		for _, c := range reads {
			if c >= 0 {
				cells[c] = columns[c][row]
			}
		}
		totals[group] += weight
		share, d := weight/totals[group], value.At(cells)-e.Mean[group]
		e.Mean[group] += share * d
		e.SD[group] = (1 - share) * (e.SD[group] + share*d*d)
	}
}

// sort puts the groups in the order in which the table first has them.
func (e *Effect) sort(rows *frame.Rows, heads []int) {
	order := numeric.Indices(len(heads))
	slices.SortFunc(order, func(i, j int) int { return frame.Place(rows, heads[i]) - frame.Place(rows, heads[j]) })
	e.Groups = numeric.Gather(e.Groups, order)
	if e.Mean != nil {
		e.Mean, e.SD = numeric.Gather(e.Mean, order), numeric.Gather(e.SD, order)
	}
	for class, p := range e.Probabilities {
		e.Probabilities[class] = numeric.Gather(p, order)
	}
}

// Correlations returns, for each parameter that is the standard deviation of one of several
// correlated effects and nothing else, the parameters that are only its correlations.
// Those have no part in the model where it is 0.
func Correlations(b *Bound) map[int][]int {
	if b.program == nil || b.program.effects == nil {
		return nil
	}
	own, all := b.program.builder, map[int][]int{}
	only := func(e expr.Expr) (int, bool) {
		i, ok := b.program.graph.ParamIndex(e)
		return i, ok && own.mentions[e] == 1
	}
	for _, e := range b.program.effects {
		for i, sd := range e.sds {
			scale, ok := only(sd)
			for _, rho := range e.correlations[i] {
				if j, alone := only(rho); ok && alone {
					all[scale] = append(all[scale], j)
				}
			}
		}
	}
	return all
}
