package model

import "github.com/mle/mle/constraint"

// Params collects a model's parameters, and says where each one is in theta:
//
//	var ps model.Params
//	w := ps.AddBlock("w", constraint.Simplex(3))
//	sd := ps.Add("sd", constraint.Positive)
//	m := model.New(func(theta, row []float64) float64 {
//		weights, sigma := w.Of(theta), theta[sd]
//		…
//	}, ps...)
//
// It goes wherever a []Param does.
type Params []Param

// Add declares one parameter, with a start if one is given, and returns its index in theta.
func (ps *Params) Add(name string, domain constraint.Domain, start ...float64) int {
	return ps.add(Param{Name: name, Domain: domain, Start: start}).from
}

// AddBlock declares a parameter for each entry of a space, with a start for each or for none.
func (ps *Params) AddBlock(name string, space *constraint.Space, start ...float64) Block {
	if space == nil {
		space = new(constraint.Space) // which Bind reports
	}
	return ps.add(Param{Name: name, Block: space, Start: start})
}

func (ps *Params) add(p Param) Block {
	from := 0
	for _, earlier := range *ps {
		from += sizeOf(earlier)
	}
	*ps = append(*ps, p)
	return Block{from, from + sizeOf(p)}
}

func sizeOf(p Param) int {
	if p.Block == nil {
		return 1
	}
	return len(p.Block.Domains)
}

// A Block is the place of some adjacent parameters in theta.
type Block struct{ from, to int }

// Of returns the block's part of theta, without copying. It serves any slice in the order
// of the parameters: the dst of a gradient, or a result's Estimates and StdErrs.
func (b Block) Of(theta []float64) []float64 { return theta[b.from:b.to:b.to] }
