package expr

// levels are the parameters of a factor with count codes. The lowest skip codes
// stand for 0, and the others for the parameters from first on.
type levels struct{ first, count, skip int }

// Pick returns the parameter that a row's code, a whole number below count,
// chooses. The lowest skip codes give 0, and the others the parameters from first
// on, which have the sign s.
func (g *Graph) Pick(code Expr, first, count, skip int, s Sign) Expr {
	return g.pick(levels{first, count, skip}, code, s)
}

func (g *Graph) pick(l levels, code Expr, s Sign) Expr {
	switch v, constant := g.Constant(code); {
	case !constant:
		return g.intern(node{op: opPick, dep: onBoth, sign: s, value: float64(l.first), args: [3]Expr{code, Expr(l.count), Expr(l.skip)}})
	case int(v) < l.skip:
		return zero
	default:
		return g.Param(l.first+int(v)-l.skip, s)
	}
}

// levels returns those of a pick, which keeps them in its unused arguments.
func (n *node) levels() levels { return levels{int(n.value), int(n.args[1]), int(n.args[2])} }

// isIntercept reports whether n is a parameter in every row.
func (n *node) isIntercept() bool { return n.op == opParam || n.op == opPick && n.levels().skip == 0 }

func (l *levels) value(theta []float64, code float64) float64 {
	if int(code) < l.skip {
		return 0
	}
	return theta[l.first+int(code)-l.skip]
}

// A factor is a term of a predictor that has a variable for each level. It is
// never spelled out in dummy columns: its kernels index by the row's code.
type factor struct {
	term
	variable int // of its first level
}

// addLevels returns the register that holds the register sum plus d's factors.
func (c *compiler) addLevels(sum int32, d *design) int32 {
	for _, f := range d.factors {
		s := c.consume("gather", gather, f.data, f.code)
		s.in[2], s.s = sum, int32(f.variable)
		sum = c.produce(s)
	}
	return sum
}

// addLevelSums adds the sums that factors bring to a derivative e. It is in the
// predictor right, and in left or, if that is nil, in the single variable i.
func (c *compiler) addLevelSums(e Expr, i int, left, right *design) {
	sums := func(name string, do kernel, p panel, rows ...Expr) *step {
		size := p.rows * p.columns
		if p.diagonal {
			size = p.rows
		}
		s := c.consume(name, do, rows...)
		s.s, s.t = c.reserve(size), int32(p.columns)
		p.sum = s.s
		c.panels = append(c.panels, p)
		return s
	}
	withColumns := func(d *design, f factor) {
		p := panel{i: d.first, j: f.variable, rows: len(d.registers), columns: f.count}
		sums("scatter columns", scatterColumns, p, c.g.mul(e, f.data), f.code).by = d
	}
	if left == nil {
		for _, f := range right.factors {
			sums("scatter", scatter, panel{i: i, j: f.variable, rows: 1, columns: f.count}, c.g.mul(e, f.data), f.code)
		}
		return
	}
	for _, f := range right.factors {
		withColumns(left, f)
	}
	for k, f := range left.factors {
		others := right.factors
		if left == right {
			others = others[k:]
		} else {
			withColumns(right, f)
		}
		for _, other := range others {
			p := panel{i: f.variable, j: other.variable, rows: f.count, columns: other.count}
			weight := c.g.mul(c.g.mul(e, f.data), other.data)
			p.diagonal = f.code == other.code && f.count == other.count
			if p.diagonal {
				sums("scatter", scatter, p, weight, f.code)
			} else {
				sums("scatter pairs", scatterPairs, p, weight, f.code, other.code)
			}
		}
	}
}

// The kernels on factors take a value and a code for each row. Their sums begin
// at s.s, in rows of s.t.

// gather adds to a third register the value times the variable s.s + code.
func gather(w *worker, s *step) {
	dst, coef := w.reg[s.dst], w.variables[s.s:]
	values, codes, sum := w.reg[s.in[0]][:len(dst)], w.reg[s.in[1]][:len(dst)], w.reg[s.in[2]][:len(dst)]
	for i := range dst {
		dst[i] = sum[i] + float64(values[i]*coef[int(codes[i])])
	}
}

func scatter(w *worker, s *step) {
	sums, values := w.sums[s.s:][:s.t], w.reg[s.in[0]]
	for i, code := range w.reg[s.in[1]][:len(values)] {
		sums[int(code)] += values[i]
	}
}

// scatterColumns has a row of sums for each of a predictor's centred columns.
func scatterColumns(w *worker, s *step) {
	columns, centres := w.columnsOf(s.by)
	values := w.reg[s.in[0]]
	codes := w.reg[s.in[1]][:len(values)]
	for j, column := range columns {
		sums, centre := w.sums[int(s.s)+j*int(s.t):][:s.t], centres[j]
		for i, x := range column[:len(values)] {
			sums[int(codes[i])] += values[i] * (x - centre)
		}
	}
}

// scatterPairs has a row of sums for each code, with a place for each second code.
func scatterPairs(w *worker, s *step) {
	sums, values := w.sums[s.s:], w.reg[s.in[0]]
	first, second := w.reg[s.in[1]][:len(values)], w.reg[s.in[2]][:len(values)]
	for i, v := range values {
		sums[int(first[i])*int(s.t)+int(second[i])] += v
	}
}

// scoreLevels is as score, for the factor whose variables begin at s.s.
func scoreLevels(w *worker, s *step) {
	values, codes := w.reg[s.in[0]], w.reg[s.in[1]]
	for j, scores := range w.stored {
		dst, move := scores[w.row:][:w.rows], w.directions[j*len(w.variables)+int(s.s):]
		for i := range dst {
			dst[i] += chain(values[i], move[int(codes[i])])
		}
	}
}
