package bind

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/mle/mle/constraint"
	"github.com/mle/mle/internal/family"
	"github.com/mle/mle/internal/frame"
)

// Model is documented in package model.
type Model interface {
	Uses() []frame.Use
	Bind(data *frame.Data) (*Bound, error)
}

// Bound is documented in package model.
type Bound struct {
	Names     []string
	Coding    frame.Coding
	Space     *constraint.Space
	Start     []float64
	Starts    [][]float64
	Outcomes  []*Outcome
	Censored  float64
	OpenEnded int
	Hashes    []uint64
	Penalized bool
	Reports   []Report
	Rows      *frame.Rows

	terms Terms
	units *frame.Units // nil unless rows belong together
	// opaque says that the formula was bound as a Go function.
	opaque bool
	// program is nil for a Go function that needs none; compile then makes it on demand.
	program *program
	compile func() (*Formula, error)
	angles  []int // the parameters that matter only up to whole turns
}

// Tidy changes theta to the usual one among the points that mean the same: it
// brings the mean of an angle into (-π, π].
func Tidy(b *Bound, theta []float64) {
	for _, i := range b.angles {
		theta[i] = family.WrapAngle(theta[i])
	}
}

// Param is documented in package model.
type Param struct {
	Name   string
	Domain constraint.Domain
	Block  *constraint.Space
	Start  []float64
}

// Declare returns a Bound with only the names, the space and the start hints.
func Declare(params []Param, constraints []constraint.Constraint) (*Bound, error) {
	if len(params) == 0 {
		return nil, errors.New("the model has no parameters")
	}
	b := &Bound{Names: make([]string, 0, len(params)), Start: make([]float64, 0, len(params))}
	declared, blocks := make(map[string]bool), make([]*constraint.Space, 0, len(params))
	var scalars []constraint.Domain // since the last block
	for i, p := range params {
		if strings.TrimSpace(p.Name) == "" {
			return nil, fmt.Errorf("parameter %d has no name", i+1)
		}
		names, domains := []string{p.Name}, []constraint.Domain{p.Domain}
		if p.Block == nil && len(p.Start) <= 1 { // the usual kind needs no space of its own
			scalars = append(scalars, p.Domain)
		} else {
			entries, space, err := p.entries()
			if err != nil {
				return nil, fmt.Errorf("parameter %s: %w", p.Name, err)
			}
			names, domains = entries, space.Domains
			blocks, scalars = append(blocks, &constraint.Space{Domains: scalars}, space), nil
		}
		for j, name := range names {
			if declared[name] {
				return nil, fmt.Errorf("parameter %s is declared twice", name)
			}
			declared[name] = true
			start, domain := math.NaN(), domains[j]
			if len(p.Start) > 0 {
				start = p.Start[j]
			}
			if err := domain.Check(); err != nil {
				return nil, fmt.Errorf("parameter %s: %w", name, err)
			}
			if !math.IsNaN(start) && !domain.Contains(start) {
				return nil, fmt.Errorf("parameter %s: the start %v is outside %v", name, start, domain)
			}
			b.Start = append(b.Start, start)
		}
		b.Names = append(b.Names, names...)
	}
	blocks = append(blocks, &constraint.Space{Domains: scalars})
	b.Space = constraint.Join(blocks...).With(constraints...)
	return b, b.Space.Check()
}

// entries returns the names and the space of what p declares.
func (p Param) entries() ([]string, *constraint.Space, error) {
	names, space := []string{p.Name}, constraint.Box(p.Domain)
	if p.Block != nil {
		*space, names = *p.Block, nil
		switch size := len(space.Domains); {
		case p.Domain != constraint.Real:
			return nil, nil, errors.New("it has both a Domain and a Block; constraint.Vector bounds a block")
		case size == 0:
			return nil, nil, errors.New("its block is empty")
		case space.Labels != nil && len(space.Labels) != size:
			return nil, nil, fmt.Errorf("its block has %d entries but %d labels", size, len(space.Labels))
		}
		for i := range space.Domains {
			label := strconv.Itoa(i + 1)
			if space.Labels != nil {
				label = space.Labels[i]
			}
			names = append(names, p.Name+"["+label+"]")
		}
		space.Constraints = slices.Clone(space.Constraints)
		for i, c := range space.Constraints {
			space.Constraints[i].Name = p.Name + ": " + c.Name
		}
	}
	if len(p.Start) > 0 && len(p.Start) != len(names) {
		return nil, nil, fmt.Errorf("it has %d start values, want %d", len(p.Start), len(names))
	}
	return names, space, nil
}
