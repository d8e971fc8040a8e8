package expr

import "github.com/mle/mle/internal/calculus"

type lookupTable struct {
	entries   map[int]float64
	otherwise float64
}

// LookUp returns the entry of a table for a key of data, a whole number from 0, or
// otherwise if it has none.
func (g *Graph) LookUp(key Expr, table map[int]float64, otherwise float64) Expr {
	// The keys below this are in a slice, which is several times as quick as the map.
	const mostDense = 1 << 20
	var dense []float64
	for k, v := range table {
		for k < mostDense && len(dense) <= k {
			dense = append(dense, otherwise)
		}
		if k < mostDense {
			dense[k] = v
		}
	}
	entry := func(c *Call) {
		if k := int(c.Args[0]); k >= 0 && k < len(dense) {
			c.Value = dense[k]
		} else if v, ok := table[k]; ok {
			c.Value = v
		} else {
			c.Value = otherwise
		}
	}
	return g.Call(&Routine{Name: "look up", Exact: calculus.Value, folds: true, table: &lookupTable{table, otherwise}, New: func([]float64) func(*Call) { return entry }}, key)
}

// folded returns the value of a routine that folds, if its argument is a constant.
func (g *Graph) folded(r *Routine, args []Expr) (Expr, bool) {
	if !r.folds {
		return 0, false
	}
	v, constant := g.Constant(args[0])
	if !constant {
		return 0, false
	}
	c := Call{Args: []float64{v}}
	r.New(nil)(&c)
	return g.Const(c.Value), true
}
