package expr

// A program is one pass over the rows, between the two stages of a tape.
type program struct {
	tape
	steps []step
	// A worker's registers are first buffers, then views of these columns.
	buffers int
	columns []int
	// width is the number of sums. The first is the sum of those up to checked,
	// so that a pass can stop once the value is known not to be finite.
	width, checked int
	// sumOf says which sum each of the tape's arrivals is.
	sumOf []int32

	// Where the results are.
	outputs []int32 // slots
	cells   []cell
	panels  []panel
}

// A step is one kernel call on a block of rows. Unused registers are -1.
type step struct {
	do   kernel
	dst  int32
	in   [5]int32
	more []int32 // the registers that a routine reads
	s, t int32   // slots, unless the kernel says otherwise
	by   *design // for the kernels that work on predictors
	with *design
	name string
	// scratch says that dst is only work space, which no input may share.
	scratch bool
}

// A design is a predictor's columns, the ones of its intercept first.
type design struct {
	registers []int32
	first     int // its intercept's place among the variables
	factors   []factor
}

// onesColumn stands for a column of ones, and storedColumn - i for the place where output i is stored.
const onesColumn, storedColumn = -1, -3

// A compiler builds a program. Until finish, each value has a register of its
// own.
type compiler struct {
	recorder
	*program
	regOf    table[int32] // plus 1
	views    []int        // for each register, its column plus 2, or 0 for a buffer
	stored   map[Expr]int // nodes that are columns already
	plan     *plan
	designOf []*design
}

func (p *plan) newCompiler(stored map[Expr]int) *compiler {
	prog := &program{width: 1, steps: make([]step, 0, 32)}
	return &compiler{
		recorder: newRecorder(&prog.tape, p.Graph, p.params, p.stats), program: prog,
		regOf: make(table[int32], p.Len()), stored: stored, plan: p, designOf: make([]*design, len(p.predictors)),
	}
}

func (c *compiler) view(column int) int32 {
	c.views = append(c.views, column+2)
	return int32(len(c.views) - 1)
}

// consume adds a step that writes no register, on the given row operands.
func (c *compiler) consume(name string, do kernel, rows ...Expr) *step {
	s := step{do: do, name: name, dst: -1, in: [5]int32{-1, -1, -1, -1, -1}}
	for i, e := range rows {
		s.in[i] = c.register(e)
	}
	c.steps = append(c.steps, s)
	return &c.steps[len(c.steps)-1]
}

// produce gives s a register to write, and up to two scalar operands.
func (c *compiler) produce(s *step, scalars ...Expr) int32 {
	for i, e := range scalars {
		*[2]*int32{&s.s, &s.t}[i] = c.slot(e)
	}
	c.views = append(c.views, 0)
	s.dst = int32(len(c.views) - 1)
	return s.dst
}

// register returns the register that holds e, having added the steps to fill it.
func (c *compiler) register(e Expr) int32 {
	if c.regOf.get(e) == 0 {
		r := c.compute(e)
		c.regOf.set(e, r+1)
	}
	return c.regOf.get(e) - 1
}

func (c *compiler) compute(e Expr) int32 {
	g := c.g
	n := g.nodes[e]
	o, x, y := &ops[n.op], n.args[0], n.args[1]
	if column, ok := c.stored[e]; ok {
		return c.view(column)
	}
	switch {
	case e == one:
		return c.view(onesColumn)
	case !g.UsesRows(e):
		return c.produce(c.consume("fill", fill), e)
	case n.op == opColumn:
		return c.view(g.index(e))
	case n.op == opPredictor && c.plan.predictors[g.index(e)].input:
		return c.view(c.plan.predictors[g.index(e)].column)
	case n.op == opPredictor:
		d := c.design(g.index(e))
		s := c.consume("predict", predict)
		s.by = d
		return c.addLevels(c.produce(s), d)
	case n.op == opCall:
		return c.callRegister(n.output)
	case o.expand != nil:
		return c.register(o.expand(g, e, x, y))
	}
	if r := c.fuse(n); r >= 0 {
		return r
	}
	if o.commutes && !g.UsesRows(x) {
		x, y = y, x
	}
	switch {
	case o.right != nil && !g.UsesRows(y):
		return c.produce(c.consume(o.name+" scalar", o.right, x), y)
	case o.left != nil && !g.UsesRows(x):
		return c.produce(c.consume("scalar "+o.name, o.left, y), x)
	case o.kernel == nil:
		return c.produce(c.consume(o.name, rowByRow(o), n.operands()...))
	}
	return c.produce(c.consume(o.name, o.kernel, n.operands()...))
}

// factors returns x and y if e is their product and is not a stored column.
// Only y may be the same in all rows.
func (c *compiler) factors(e Expr) (x, y Expr, ok bool) {
	n := &c.g.nodes[e]
	x, y = n.args[0], n.args[1]
	if n.op == opSquare {
		y = x
	}
	if !c.g.UsesRows(x) {
		x, y = y, x
	}
	_, stored := c.stored[e]
	return x, y, (n.op == Mul || n.op == opSquare) && n.dep&onRows != 0 && !stored
}

// fuse computes n and one of its operands in a single step, or returns -1.
// Where that rounds differently, the choice does not depend on what else the
// program computes, so a value has the same bits with or without derivatives.
func (c *compiler) fuse(n node) int32 {
	rows := c.g.UsesRows
	for i := range 2 {
		inner, z := n.args[i], n.args[1-i]
		x, y, isProduct := c.factors(inner)
		switch {
		case n.op == Mul && !rows(z) && c.regOf.get(inner) == 0:
			if isProduct && rows(y) {
				return c.produce(c.consume("mulscale", mulScale, x, y), z)
			}
		case !isProduct || n.exact:
		case n.op == Add && rows(y) && rows(z):
			return c.produce(c.consume("muladd", mulAdd, x, y, z))
		case n.op == Add && rows(y):
			return c.produce(c.consume("muladd scalar", mulAddScalar, x, y), z)
		case n.op == Add && rows(z):
			return c.produce(c.consume("scaleadd", scaleAdd, x, z), y)
		case n.op == Add:
			return c.produce(c.consume("affine", affine, x), y, z)
		case n.op == Sub && rows(y) && rows(z):
			return c.produce(c.consume("mulsub", [2]kernel{mulSub, negMulAdd}[i], x, y, z))
		}
	}
	return -1
}

func (c *compiler) design(predictor int) *design {
	if c.designOf[predictor] == nil {
		d := &design{registers: []int32{c.register(one)}, first: c.plan.first[predictor]}
		for _, t := range c.plan.predictors[predictor].slopes {
			d.registers = append(d.registers, c.register(t.data))
		}
		next := d.first + len(d.registers)
		for _, t := range c.plan.predictors[predictor].factors {
			d.factors, next = append(d.factors, factor{t, next}), next+t.count
		}
		c.designOf[predictor] = d
	}
	return c.designOf[predictor]
}
