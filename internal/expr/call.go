package expr

import (
	"fmt"
	"slices"

	"github.com/mle/mle/internal/calculus"
)

// A Routine is a function of any number of arguments that supplies its own
// derivatives, all from one call. It is for what is too costly or too wide for
// the table of operations: incomplete gamma functions, integrals, Go code.
type Routine struct {
	Name string
	// Exact is the highest order that it supplies.
	Exact calculus.Order
	// passive has bit i set if argument i needs no derivative of its own.
	passive uint
	// point has a bit set for the argument that a tail is taken at, and for one
	// minus that if it follows. See [tailTable].
	point uint
	// folds says that it has one argument, and is computed at once if that is a constant.
	folds bool
	// New returns the function for one goroutine, which may keep a cache. Hints
	// are typical values of the data.
	New func(hints []float64) func(*Call)
	// table is set in one that only looks its argument up.
	table *lookupTable
	// lower, if set, writes a routine of one argument, or a derivative of it, for a database.
	lower func(l lowering, x Expr, order calculus.Order) Expr
}

// A Call holds a routine's arguments and receives its results.
type Call struct {
	Args  []float64 // not to be changed
	Value float64

	order calculus.Order
	// With k arguments, the second derivative in i ≤ j is hess[i*k+j].
	grad, hess []float64
	// wanted lists, in order, the arguments whose derivatives are read.
	wanted []int
}

// A site is a routine applied to arguments.
type site struct {
	*Routine
	args []Expr
}

// An output is a site's value or one of its derivatives.
type output struct {
	*site
	by [2]int // the arguments differentiated in, ascending; -1 for none
}

type siteKey struct {
	*Routine
	args string
}

func (o output) order() calculus.Order {
	return calculus.Value + calculus.Order(truth(o.by[0] >= 0)+truth(o.by[1] >= 0))
}

func (o output) of(c *Call) float64 {
	switch i, j := o.by[0], o.by[1]; {
	case j < 0:
		return c.Value
	case i < 0:
		return c.grad[j]
	default:
		return c.hess[i*len(c.Args)+j]
	}
}

// Call returns r applied to args.
func (g *Graph) Call(r *Routine, args ...Expr) Expr { return g.call(r, args, [2]int{-1, -1}) }

func (g *Graph) call(r *Routine, args []Expr, by [2]int) Expr {
	if e, ok := g.folded(r, args); ok {
		return e
	}
	if g.sites == nil {
		g.sites, g.outputs = map[siteKey]*site{}, map[output]Expr{}
	}
	key := siteKey{r, fmt.Sprint(args)}
	if g.sites[key] == nil {
		g.sites[key] = &site{r, slices.Clone(args)}
	}
	return g.output(output{g.sites[key], by})
}

func (g *Graph) output(o output) Expr {
	e, ok := g.outputs[o]
	if !ok {
		n := node{op: opCall, output: &o, value: float64(len(g.outputs))}
		for _, a := range o.args {
			n.dep |= g.nodes[a].dep
		}
		e = g.intern(n)
		g.outputs[o] = e
	}
	return e
}

// callSlope returns the derivative of o in its argument i.
func (g *Graph) callSlope(o *output, i int) Expr {
	if o.passive>>i&1 != 0 || !g.UsesParams(o.args[i]) {
		return zero
	}
	return g.output(output{o.site, [2]int{min(o.by[1], i), max(o.by[1], i)}})
}

// exactOrder returns the highest order that all the routines in e supply.
func (g *Graph) exactOrder(e Expr) calculus.Order {
	order := calculus.Hessian
	for i, uses := range g.uses(e) {
		if n := &g.nodes[i]; uses > 0 && n.op == opCall && n.dep&onParams != 0 {
			order = min(order, n.output.Exact)
		}
	}
	return order
}

// An invocation is a site in a program, with the outputs that are wanted.
type invocation struct {
	*Routine
	// Each argument is in a slot or, if that is -1, in a register.
	slots, registers []int32
	outputs          []output
	order            calculus.Order

	// On a tape, the slots of the outputs, and their stage.
	dst  []int32
	late bool
}

func (v *invocation) want(o output) int {
	v.outputs, v.order = append(v.outputs, o), max(v.order, o.order())
	return len(v.outputs) - 1
}

// A caller carries out one invocation for one goroutine.
type caller struct {
	Call
	of    *invocation
	do    func(*Call)
	block []float64 // each output on a block of rows
	table *tailTable
}

// callers makes one goroutine's callers as they are needed.
type callers struct {
	hints []float64
	made  []*caller
	// The rows, and their trees by column, are for [distanceSum].
	columns [][]float64
	trees   []*split
}

func (cs *callers) get(v *invocation) *caller {
	for _, c := range cs.made {
		if c.of == v {
			return c
		}
	}
	k := len(v.slots)
	c := &caller{Call: Call{Args: make([]float64, k), order: v.order}, of: v}
	if v.Routine == distanceSum {
		c.do = cs.sumDistances
	} else {
		c.do = v.New(cs.hints)
	}
	if v.order > calculus.Value {
		both := make([]float64, k+k*k)
		c.grad, c.hess = both[:k:k], both[k:]
		for i := range k {
			if slices.ContainsFunc(v.outputs, func(o output) bool { return o.by[0] == i || o.by[1] == i }) {
				c.wanted = append(c.wanted, i)
			}
		}
	}
	cs.made = append(cs.made, c)
	return c
}

// once runs an invocation whose arguments and outputs are all in slots.
func (cs *callers) once(v *invocation, slots []float64) {
	c := cs.get(v)
	for i, s := range v.slots {
		c.Args[i] = slots[s]
	}
	c.do(&c.Call)
	for i, s := range v.dst {
		slots[s] = v.outputs[i].of(&c.Call)
	}
}

// callSlot records the invocation that gives o, and returns the slot of o.
func (r *recorder) callSlot(o *output) int32 {
	v := r.invoked[o.site]
	if v == nil {
		v = &invocation{Routine: o.Routine, order: calculus.Value}
		for _, a := range o.args {
			s := r.slot(a)
			v.slots, v.late = append(v.slots, s), v.late || r.isLate[s]
		}
		r.record(instruction{call: v}, v.late)
		r.note(o.site, v)
	}
	v.want(*o)
	v.dst = append(v.dst, r.newSlot(0, v.late))
	return v.dst[len(v.dst)-1]
}

func (r *recorder) note(s *site, v *invocation) {
	if r.invoked == nil {
		r.invoked = map[*site]*invocation{}
	}
	r.invoked[s] = v
}

// callRegister adds the steps that give o on a block of rows.
func (c *compiler) callRegister(o *output) int32 {
	v := c.invoked[o.site]
	if v == nil {
		v = &invocation{Routine: o.Routine, order: calculus.Value}
		for _, a := range o.args {
			if c.g.UsesRows(a) {
				v.slots, v.registers = append(v.slots, -1), append(v.registers, c.register(a))
			} else {
				v.slots, v.registers = append(v.slots, c.slot(a)), append(v.registers, -1)
			}
		}
		c.consume(o.Name, func(w *worker, _ *step) { w.callRows(v) }).more = v.registers
		c.note(o.site, v)
	}
	at := v.want(*o) * blockRows
	return c.produce(c.consume("take", func(w *worker, s *step) { copy(w.reg[s.dst], w.callers.get(v).block[at:]) }))
}

// callRows runs an invocation on each row of a block. A row with the arguments
// of the one before, as when all are censored at one time, costs no call.
func (w *worker) callRows(v *invocation) {
	c := w.callers.get(v)
	if c.block == nil {
		c.block = make([]float64, len(v.outputs)*blockRows)
	}
	if w.count >= tabulatedRows && v.movesOnlyPoint() {
		w.tabulateRows(c)
		return
	}
	for row := range w.rows {
		fresh := row == 0
		for i, s := range v.slots {
			var x float64
			if s >= 0 {
				x = w.slots[s]
			} else {
				x = w.reg[v.registers[i]][row]
			}
			fresh, c.Args[i] = fresh || x != c.Args[i], x
		}
		if fresh {
			c.do(&c.Call)
		}
		for i, o := range v.outputs {
			c.block[i*blockRows+row] = o.of(&c.Call)
		}
	}
}
