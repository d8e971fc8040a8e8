package bind

import (
	"math"
	"slices"
	"strconv"

	"github.com/mle/mle/constraint"
	"github.com/mle/mle/internal/expr"
	"github.com/mle/mle/internal/syntax"
)

// addLatents declares a Go function's random variables, whose distributions may name its
// parameters, and returns their values.
func (b *builder) addLatents(c *goCall) (values []expr.Expr) {
	if len(c.Random) == 0 {
		return nil
	}
	rest := c.args
	for _, p := range c.Params {
		names, _, _ := p.entries()
		d := b.declare(syntax.Name(p.Name).Token, rest[0])
		if p.Block != nil {
			d.block = b.goBlock(p.Block, rest[:len(names)])
		}
		rest = rest[len(names):]
	}
	first := len(b.latents)
	for _, s := range c.Random {
		b.addEffect(s)
	}
	for _, v := range b.latents[first:] {
		v.used, values = true, append(values, v.e)
	}
	return values
}

// goBlock returns the vector that a Go function's block is, or the matrix if it is one of correlations.
func (b *builder) goBlock(space *constraint.Space, entries []expr.Expr) *block {
	k := &block{entries: slices.Clone(entries), labels: space.Labels}
	for i := len(k.labels); i < len(entries); i++ {
		k.labels = append(k.labels, strconv.Itoa(i+1))
	}
	n := 1 + int(math.Sqrt(float64(2*len(entries))))
	if !slices.Equal(k.labels, constraint.Correlation(n).Labels) {
		return k
	}
	for range n {
		k.rows = append(k.rows, slices.Repeat([]expr.Expr{b.g.Const(1)}, n))
	}
	for i := range n {
		for j := i + 1; j < n; j++ {
			k.rows[i][j], k.rows[j][i], entries = entries[0], entries[0], entries[1:]
		}
	}
	return k
}
