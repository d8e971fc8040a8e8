package report

import (
	"fmt"
	"slices"

	"github.com/mle/mle/internal/bind"
	"github.com/mle/mle/internal/numeric"
)

// A stratum is the rows of one colour.
type stratum struct {
	name   string
	colour int
	value  float64 // that its variable has, or is held at
	rows   []int
}

// strata parts the rows by a variable's values or, if it has many, into its thirds. With nil there is one stratum.
func (r *regression) strata(v *bind.Variable) (all []stratum, err error) {
	if v == nil {
		return []stratum{{colour: 1, rows: numeric.Indices(r.rows.Len)}}, nil
	}
	tops := distinct(v, mostColours)
	for _, x := range tops {
		all = append(all, stratum{name: v.Column + " = " + valueName(v, x), value: x})
	}
	if tops == nil && v.Levels != nil {
		return nil, fmt.Errorf("%s has more than the %d levels that colours can tell apart", v.Column, mostColours)
	} else if tops == nil {
		tops, all = thirds(v)
	}
	for row, x := range v.Values {
		i, _ := slices.BinarySearch(tops[:len(tops)-1], x)
		all[i].rows = append(all[i].rows, row)
	}
	for i, s := range all {
		all[i].colour = r.colourOf(s.name)
	}
	return all, nil
}

func (r *regression) colourOf(name string) int {
	if r.palette[name] == 0 {
		r.palette[name] = len(r.palette) + 1
	}
	return r.palette[name]
}

// thirds returns the greatest value of each third of a variable, and a stratum that is held at its median.
func thirds(v *bind.Variable) (tops []float64, all []stratum) {
	values, from := sorted(v), 0
	for k := 1; k <= 3 && from < len(values); k++ {
		to := max(from+1, k*len(values)/3)
		for to < len(values) && values[to] == values[to-1] {
			to++
		}
		tops = append(tops, values[to-1])
		all = append(all, stratum{name: fmt.Sprintf("%s %.4g to %.4g", v.Column, values[from], values[to-1]), value: values[(from+to)/2]})
		from = to
	}
	return tops, all
}
