package expr

import (
	"math"

	"github.com/mle/mle/internal/calculus"
	"github.com/mle/mle/internal/numeric"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

// A change is the linear map J from parameters to a plan's variables. It takes
// derivatives in the variables to a basis B as (JB)ᵀg and (JB)ᵀH(JB). Forming
// JᵀHJ first would throw away the digits that centring kept.
type change struct {
	links             []link // the entries of J, by row
	params, variables int

	grad, hess  []float64 // of the negative log-likelihood, in the variables
	jb, mid, tr []float64
}

type link struct {
	variable, param int
	weight          float64
}

func newChange(p *plan, centres []float64) change {
	c := change{params: p.params, variables: p.variables}
	for v, param := range p.direct {
		c.links = append(c.links, link{v, param, 1})
	}
	for i, pr := range p.predictors {
		first := p.first[i]
		for _, t := range pr.intercepts {
			c.links = append(c.links, link{first, t.param, t.scale})
		}
		for j, t := range pr.slopes {
			if m := centres[first+1+j]; m != 0 {
				c.links = append(c.links, link{first, t.param, t.scale * m})
			}
		}
		for j, t := range pr.slopes {
			c.links = append(c.links, link{first + 1 + j, t.param, t.scale})
		}
		next := first + 1 + len(pr.slopes)
		for _, t := range pr.factors {
			for code := t.skip; code < t.count; code++ {
				c.links = append(c.links, link{next + code, t.first + code - t.skip, t.scale})
			}
			next += t.count
		}
	}
	return c
}

// point stores Jθ in dst. It works in twice the precision, since a centred
// intercept is what is left when large terms cancel.
func (c *change) point(dst, theta []float64) {
	var sum, low float64
	for i, l := range c.links {
		term := float64(l.weight * theta[l.param])
		next := sum + term
		part := next - sum
		low += math.FMA(l.weight, theta[l.param], -term) + (sum - (next - part)) + (term - part)
		sum = next
		if i+1 == len(c.links) || c.links[i+1].variable != l.variable {
			dst[l.variable], sum, low = sum+low, 0, 0
		}
	}
}

// collect gathers the derivatives that a run of p has left.
func (c *change) collect(p *program, slots, sums []float64, order calculus.Order) {
	m := c.variables
	c.grad = calculus.Zeros(c.grad, m)
	if order == calculus.Hessian {
		c.hess = calculus.Zeros(c.hess, m*m)
	}
	set := func(i, j int, v float64) {
		if i == gradientRow {
			c.grad[j] = -v
		} else {
			c.hess[i*m+j], c.hess[j*m+i] = -v, -v
		}
	}
	for _, x := range p.cells {
		set(x.i, x.j, slots[x.slot])
	}
	for _, x := range p.panels {
		for i := range x.rows {
			if x.diagonal {
				set(x.i+i, x.j+i, sums[int(x.sum)+i])
				continue
			}
			for j, v := range sums[int(x.sum)+i*x.columns:][:x.columns] {
				if x.i != x.j || i <= j { // a Gram matrix has only its upper half
					set(x.i+i, x.j+j, v)
				}
			}
		}
	}
}

// apply stores the collected derivatives in dst, along the basis. It reports
// whether they are all finite.
func (c *change) apply(dst *calculus.Jet, basis *mat.Dense, order calculus.Order) bool {
	m, k := c.variables, len(dst.Grad)
	c.jb = calculus.Zeros(c.jb, m*k)
	for _, l := range c.links {
		if row := c.jb[l.variable*k:][:k]; basis == nil {
			row[l.param] += l.weight
		} else {
			floats.AddScaled(row, l.weight, basis.RawRowView(l.param))
		}
	}
	c.pull(dst.Grad, c.grad, k, 1)
	total := floats.Sum(dst.Grad)
	if order < calculus.Hessian || k == 0 {
		return numeric.Finite(total)
	}
	if k >= leastProduct && basis != nil && numeric.Finite(floats.Sum(c.hess)) {
		jb := mat.NewDense(m, k, c.jb)
		whole := calculus.Product(calculus.Transposed(jb), c.curved(jb)).RawMatrix()
		dst.Hess.CopySym(mat.NewSymDense(k, whole.Data))
		return numeric.Finite(total + floats.Sum(whole.Data))
	}
	c.push(k)
	c.mid = calculus.Zeros(c.mid, k*k)
	for i := range m {
		for j, b := range c.jb[i*k:][:k] {
			if b != 0 { // only the upper half is needed
				floats.AddScaled(c.mid[j*k+j:(j+1)*k], b, c.tr[i*k+j:(i+1)*k])
			}
		}
	}
	raw := dst.Hess.RawSymmetric()
	for i := range k {
		copy(raw.Data[i*raw.Stride+i:], c.mid[i*k+i:(i+1)*k])
	}
	return numeric.Finite(total + floats.Sum(c.mid))
}

// From leastProduct directions on, blocked products repay their allocations.
const leastProduct = 48

// curved returns H·JB. A factor leaves H mostly zeros, which it passes over.
func (c *change) curved(jb *mat.Dense) *mat.Dense {
	m, k := jb.Dims()
	if floats.Count(func(h float64) bool { return h != 0 }, c.hess) > m*m/8 {
		return calculus.Product(mat.NewDense(m, m, c.hess), jb)
	}
	c.tr = calculus.Zeros(c.tr, m*k)
	for i := range m {
		for j, h := range c.hess[i*m:][:m] {
			if h != 0 {
				floats.AddScaled(c.tr[i*k:][:k], h, jb.RawRowView(j))
			}
		}
	}
	return mat.NewDense(m, k, c.tr)
}

// push sets tr to H·JB, where JB has k columns. It passes over the zeros of JB.
func (c *change) push(k int) {
	m := c.variables
	c.tr = calculus.Zeros(c.tr, m*k)
	c.mid = calculus.Zeros(c.mid, k*m)
	c.pull(c.mid, c.hess, k, m)
	for j := range k {
		for i, v := range c.mid[j*m:][:m] {
			c.tr[i*k+j] = v
		}
	}
}

// pull sets dst to (JB)ᵀ·src, where JB has k columns and src has width.
func (c *change) pull(dst, src []float64, k, width int) {
	clear(dst)
	for i := range c.variables {
		from := src[i*width:][:width]
		for j, b := range c.jb[i*k:][:k] {
			switch {
			case b == 0: // a parameter that is held still may have an infinite slope
			case width == 1:
				dst[j] += b * from[0]
			default:
				floats.AddScaled(dst[j*width:][:width], b, from)
			}
		}
	}
}
