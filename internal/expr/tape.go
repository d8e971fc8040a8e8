package expr

import "slices"

// An instruction computes one scalar from others. They live in slots.
type instruction struct {
	f    func(a, b, c float64) float64
	op   Op // whose scalar form f is
	dst  int32
	in   [3]int32
	call *invocation // in place of the rest
	// Without f or call, it picks among these parameters by the code in[0].
	pick *levels
}

func run(code []instruction, slots []float64, cs *callers) {
	for i := range code {
		switch c := &code[i]; {
		case c.f != nil:
			slots[c.dst] = c.f(slots[c.in[0]], slots[c.in[1]], slots[c.in[2]])
		case c.call != nil:
			cs.once(c.call, slots)
		default:
			slots[c.dst] = c.pick.value(slots, slots[c.in[0]])
		}
	}
}

// A tape computes scalars in two stages. The early one needs only the inputs,
// which fill the first slots. The late one also needs values that arrive in
// between: a row's cells, or the sums of a pass over all rows.
type tape struct {
	initial     []float64 // the slots, with the constants in place
	early, late []instruction
	arrivals    []arrival
}

// An arrival is a node whose value is supplied between the stages.
type arrival struct {
	e    Expr
	slot int32
}

// A recorder adds to a tape.
type recorder struct {
	*tape
	g       *Graph
	slotOf  table[int32] // plus 1
	isLate  []bool       // by slot
	invoked map[*site]*invocation
}

// newRecorder starts a tape whose inputs are the parameters, then known.
func newRecorder(t *tape, g *Graph, params int, known []Expr) recorder {
	inputs := params + len(known)
	t.initial = make([]float64, inputs, inputs+g.Len()/2)
	r := recorder{tape: t, g: g, slotOf: make(table[int32], g.Len()), isLate: make([]bool, inputs, cap(t.initial))}
	for i, e := range known {
		r.slotOf.set(e, int32(params+i)+1)
	}
	return r
}

// slot returns where the value of e will be, having recorded how to get it.
func (r *recorder) slot(e Expr) int32 {
	if s := r.slotOf.get(e); s > 0 {
		return s - 1
	}
	n := r.g.nodes[e]
	if n.op == opParam {
		return int32(n.value)
	}
	if n.op == opCall {
		s := r.callSlot(n.output)
		r.slotOf.set(e, s+1)
		return s
	}
	c := instruction{f: ops[n.op].scalar, op: n.op}
	if n.op == opPick {
		c.pick = new(n.levels())
	}
	computed := c.f != nil || c.pick != nil
	late := !computed && n.op != opConst
	if computed {
		for i, a := range n.operands() {
			c.in[i] = r.slot(a)
			late = late || r.isLate[c.in[i]]
		}
	}
	c.dst = r.newSlot(n.value, late)
	r.slotOf.set(e, c.dst+1)
	if computed {
		r.record(c, late)
	} else if late {
		r.arrivals = append(r.arrivals, arrival{e, c.dst})
	}
	return c.dst
}

func (r *recorder) newSlot(initial float64, late bool) int32 {
	r.initial, r.isLate = append(r.initial, initial), append(r.isLate, late)
	return int32(len(r.initial) - 1)
}

func (r *recorder) record(c instruction, late bool) {
	if late {
		r.late = append(r.late, c)
	} else {
		r.early = append(r.early, c)
	}
}

// A Scalar computes expressions one row at a time, as they are written. It is
// safe for concurrent use.
type Scalar struct {
	tape
	params  int
	columns []int // of the arrivals
	outputs []int32
}

// NewScalar compiles expressions in a given number of parameters.
func NewScalar(g *Graph, params int, outputs ...Expr) *Scalar {
	s := &Scalar{params: params}
	r := newRecorder(&s.tape, g, params, nil)
	for _, e := range outputs {
		s.outputs = append(s.outputs, r.slot(e))
	}
	for _, a := range s.arrivals {
		s.columns = append(s.columns, g.index(a.e))
	}
	return s
}

// NewGradient compiles the derivatives in each parameter of e, which uses no
// column.
func NewGradient(src *Graph, params int, e Expr) *Scalar {
	a := newAlgebra(NewGraph())
	a.careful = true
	e, _ = simplify(a, src, e, nil)
	grad := make([]Expr, params)
	for _, p := range newDeriver(a, e, params).gradient() {
		grad[p.variable] = p.e
	}
	return NewScalar(a.Graph, params, grad...)
}

// Eval stores in dst the expressions' values. They must use no column.
func (s *Scalar) Eval(dst, theta []float64) {
	slots := append(make([]float64, 0, 256), s.initial...)
	copy(slots[:s.params], theta)
	run(s.early, slots, new(callers))
	for i, slot := range s.outputs {
		dst[i] = slots[slot]
	}
}

// Value returns the one expression, which must use no column.
func (s *Scalar) Value(theta []float64) float64 {
	var v [1]float64
	s.Eval(v[:], theta)
	return v[0]
}

// Stage does the work that depends on theta alone, and returns the first
// expression as a function of a row, for use by one goroutine at a time.
func (s *Scalar) Stage(theta []float64) func(row []float64) float64 {
	f := s.Frame(nil)
	f.Set(theta)
	return f.At
}

// A Frame runs a Scalar for one goroutine at a time.
type Frame struct {
	s       *Scalar
	slots   []float64
	callers callers
}

// Frame returns a new frame. Hints are typical values of the data, for integrals.
func (s *Scalar) Frame(hints []float64) *Frame {
	return &Frame{s, slices.Clone(s.initial), callers{hints: hints}}
}

// Set does the work that depends on theta alone.
func (f *Frame) Set(theta []float64) {
	copy(f.slots[:f.s.params], theta)
	run(f.s.early, f.slots, &f.callers)
}

// At does the rest for a row, and returns the first expression.
func (f *Frame) At(row []float64) float64 {
	s := f.s
	for i, a := range s.arrivals {
		f.slots[a.slot] = row[s.columns[i]]
	}
	run(s.late, f.slots, &f.callers)
	return f.Output(0)
}

// Output returns the value that expression i had last.
func (f *Frame) Output(i int) float64 { return f.slots[f.s.outputs[i]] }
