package expr

import "slices"

// A chart is a choice of coordinates, in which a likelihood may be concave although it is not in
// its parameters. With a scale, one coordinate t is a power of that, and the others are
// multiplied by t: a Normal regression is concave in 1/σ and β/σ (Olsen, 1978), and so is
// any whose errors have a log-concave density, censored or not (Burridge, 1981).
type chart struct {
	// scale is t^power. It is a positive parameter, the exponential of a parameter, or none.
	scale Expr
	power float64
	// param is the index of that parameter, or -1.
	param int
	// logged are the other positive parameters, if their logs are to stand for them.
	logged []int
}

// charts returns those that are worth trying, the plain one first.
func (g *Graph) charts() []chart {
	const mostScales = 4 // a likelihood with more is concave in none
	var scales []chart
	var positives []int
	for e, n := range g.nodes {
		switch {
		case n.op == opParam && n.value >= 0 && g.is(Expr(e), positive):
			positives = append(positives, int(n.value))
			scales = append(scales, chart{scale: Expr(e), param: int(n.value)})
		case n.op == opExp && g.nodes[n.args[0]].op == opParam:
			scales = append(scales, chart{scale: Expr(e), param: g.index(n.args[0])})
		}
	}
	all := []chart{{scale: none, param: -1}}
	for _, c := range scales[:min(len(scales), mostScales)] {
		for _, c.power = range []float64{-1, 1, -2, 2} { // a deviation, a rate, a variance, a precision
			all = append(all, c)
		}
	}
	for _, c := range all {
		if len(positives) > 1 || len(positives) == 1 && positives[0] != c.param {
			c.logged = positives
			all = append(all, c)
		}
	}
	return all
}

// coordinate returns the form of a parameter, or of its log if that is logged.
func (c *chart) coordinate() form {
	if c.scale == none {
		return form{linear, 0}
	}
	return form{linear, -1}
}

// logOfScale returns the form of power·log(t).
func (c *chart) logOfScale() form {
	if c.power < 0 {
		return form{convex, 0}
	}
	return form{concave, 0}
}

// isPlain reports whether none of the parameters from first up to end is the scale or is logged.
func (c *chart) isPlain(first, end int) bool {
	among := func(j int) bool { return first <= j && j < end }
	return !among(c.param) && !slices.ContainsFunc(c.logged, among)
}
