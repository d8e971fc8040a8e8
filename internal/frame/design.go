package frame

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/mle/mle/internal/numeric"
)

func NumberUses(names []string) []Use {
	if names == nil {
		return nil
	}
	uses := make([]Use, len(names))
	for i, name := range names {
		uses[i].Name = name
	}
	return uses
}

// Use is documented in package model.
type Use struct {
	Name      string
	Kind      Kind
	OtherEnd  string
	Needs     Needs
	IfMissing string
	Cluster   bool
}

// Kind is documented in package model.
type Kind uint8

// The kinds of column.
const (
	AsNumbers Kind = iota
	AsText
	AsLevels
	AsEither
)

// A Design names the columns that say how the rows were drawn. Any may be empty.
type Design struct {
	Weight, SamplingWeight, Cluster string
}

// A row with both would be a number of observations that the bootstrap must
// resample singly, yet weigh as one.
var ErrTwoWeights = errors.New("a model cannot have both frequency and sampling weights; give each observation a row of its own")

// Or fills in what d leaves open from other.
func (d Design) Or(other Design) Design {
	return Design{cmp.Or(d.Weight, other.Weight), cmp.Or(d.SamplingWeight, other.SamplingWeight), cmp.Or(d.Cluster, other.Cluster)}
}

func (d Design) Has(name string) bool {
	return name == d.Weight || name == d.SamplingWeight || name == d.Cluster
}

// Uses returns the given columns, or all if that is nil, and the design's.
func (d Design) Uses(uses []Use) []Use {
	if uses == nil {
		if d.Cluster == "" {
			return nil
		}
		uses = []Use{{}}
	}
	for _, use := range []Use{{Name: d.Weight}, {Name: d.SamplingWeight}, {Name: d.Cluster, Kind: AsLevels, Cluster: true}} {
		if use.Name != "" && !slices.ContainsFunc(uses, func(u Use) bool { return u.Name == use.Name }) {
			uses = append(uses, use)
		}
	}
	return uses
}

// Apply returns plain rows with the design's weights and clusters.
func (d Design) Apply(r *Rows) (*Rows, error) {
	if d.Weight != "" && d.SamplingWeight != "" {
		return nil, ErrTwoWeights
	}
	if name := cmp.Or(d.Weight, d.SamplingWeight); name != "" {
		weights, err := r.data.numbers(name)
		if err != nil {
			return nil, err
		}
		if r, err = r.weighted(name, weights); err != nil {
			return nil, err
		}
		if d.SamplingWeight != "" {
			r.Sampling, r.N = true, float64(r.Len)
		}
	}
	if r.data.counts != nil && (r.Weights == nil || d.Weight != "" || d.SamplingWeight != "") { // plain rows may have their counts already
		r = r.counted()
	}
	if d.Cluster == "" {
		return r, nil
	}
	c, err := r.data.Column(d.Cluster)
	if err != nil {
		return nil, err
	}
	if len(c.Text) == 0 {
		r.Clusters, r.ClusterCount = encode(c.Numbers, r.origin)
		_, err = r.data.numbers(d.Cluster)
	} else if row := slices.Index(c.Text, ""); row >= 0 {
		err = fmt.Errorf("%s: %s is empty, and a cluster may not be missing", r.data.Where(row), d.Cluster)
	} else {
		r.Clusters, r.ClusterCount = encode(c.Text, r.origin)
	}
	return r, err
}

// encode numbers the distinct values in the given rows, or in all if that is
// nil, in the order in which they first appear.
func encode[T comparable](values []T, rows []int) (codes []int32, count int) {
	if rows != nil {
		values = numeric.Gather(values, rows)
	}
	codes, known := make([]int32, len(values)), map[T]int32{}
	for i, v := range values {
		if i > 0 && v == values[i-1] {
			codes[i] = codes[i-1]
			continue
		}
		code, ok := known[v]
		if !ok {
			code = int32(len(known))
			known[v] = code
		}
		codes[i] = code
	}
	return codes, len(known)
}
