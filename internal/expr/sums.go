package expr

// reserve returns the first of n new sums.
func (c *compiler) reserve(n int) int32 {
	c.width += n
	return int32(c.width - n)
}

// addSum adds the steps for a sum over rows, and returns its place. They do not
// depend on the rest of the program, and so neither do the bits of the result.
func (c *compiler) addSum(sum Expr) int32 {
	at := c.reserve(1)
	c.addTo(at, c.g.nodes[sum].args[0])
	return at
}

func (c *compiler) addTo(at int32, e Expr) {
	n := c.g.nodes[e]
	_, stored := c.stored[e]
	switch x, y := c.dotOf(e); {
	case !stored && c.g.UsesRows(e) && (n.op == opSoftplus || n.op == opLogAddExp):
		for _, part := range c.g.nodes[ops[n.op].expand(c.g, e, n.args[0], n.args[1])].operands() {
			c.addTo(at, part)
		}
	case !stored && n.op == opLog1p && c.g.is(n.args[0], nonNegative):
		s := c.consume("sum log1p", sumLog1p, n.args[0])
		s.s, s.scratch = at, true
		c.produce(s)
	case !stored && n.op == opLog && c.g.isData(e):
		s := c.consume("sum log", sumLog, n.args[0])
		s.s, s.scratch = at, true
		c.produce(s)
	case y == one:
		c.consume("sum", sumRows, x).s = at
	default:
		c.consume("dot", dotRows, x, y).s = at
	}
}

// dotOf returns two factors of e that vary by row, or else e and 1.
func (c *compiler) dotOf(e Expr) (x, y Expr) {
	if x, y, ok := c.factors(e); ok && c.g.UsesRows(y) {
		return x, y
	}
	return e, one
}

// addSumsInFours adds the steps for the sums that the tape still awaits. Dot
// products are bound by loads, so those that share a factor are taken together.
func (c *compiler) addSumsInFours() {
	first := len(c.sumOf)
	waiting := c.program.arrivals[first:]
	c.sumOf = append(c.sumOf, make([]int32, len(waiting))...)
	places := c.sumOf[first:] // 0 until the sum is added
	pairs := make([][2]Expr, len(waiting))
	users := map[Expr][]int{}
	for i, a := range waiting {
		x, y := c.dotOf(c.g.nodes[a.e].args[0])
		pairs[i], users[x] = [2]Expr{x, y}, append(users[x], i)
		if y != x {
			users[y] = append(users[y], i)
		}
	}
	for i, a := range waiting {
		if places[i] != 0 {
			continue
		}
		var shared Expr
		var group []int
		for _, factor := range pairs[i] {
			for len(users[factor]) > 0 && places[users[factor][0]] != 0 {
				users[factor] = users[factor][1:]
			}
			var open []int
			for _, j := range users[factor] {
				if places[j] == 0 {
					open = append(open, j)
					if len(open) == 4 {
						break
					}
				}
			}
			if len(open) > len(group) {
				shared, group = factor, open
			}
		}
		if len(group) < 3 { // two go as fast apart
			places[i] = c.addSum(a.e)
			continue
		}
		at, operands := c.reserve(4), [5]Expr{shared, shared, shared, shared, shared}
		for k, j := range group {
			places[j], operands[1+k] = at+int32(k), pairs[j][0]+pairs[j][1]-shared
		}
		c.consume("dot4", dot4, operands[:]...).s = at
	}
}
