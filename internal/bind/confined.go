package bind

import (
	"math/rand/v2"
	"slices"

	"github.com/mle/mle/constraint"
	"github.com/mle/mle/internal/confine"
)

// Every Go function is wrapped here, so that it sees weights that sum to 1 and values that are in
// order, whoever calls it. Package objective adds the smooth extension past a tie.

// Confined returns the function as one that is called only inside the blocks of its Params.
func (f *Function) Confined() *Function {
	if !slices.ContainsFunc(f.Params, func(p Param) bool { return confine.Moves(p.Block) }) {
		return f
	}
	b, err := Declare(f.Params, nil)
	if err != nil {
		return f // binding it reports the error
	}
	return f.confinedTo(b.Space)
}

func (f *Function) confinedTo(s *constraint.Space) *Function {
	if !confine.Moves(s) {
		return f
	}
	g := *f
	if f.LogDensity != nil || f.LogProb != nil {
		g.LogDensity, g.LogProb = nil, confinedStage(s, f.Staged())
	}
	if f.Score != nil {
		g.Score = func(theta []float64) func(dst, row []float64) {
			score := f.Score(confine.Move(s, theta))
			return func(dst, row []float64) {
				score(dst, row)
				confine.PullBack(s, dst, theta)
			}
		}
	}
	if f.Terms != nil {
		g.Terms = func(dst, theta []float64, columns [][]float64) { f.Terms(dst, confine.Move(s, theta), columns) }
	}
	if f.Response != nil {
		r := *f.Response
		r.LogCDF, r.LogSurvival = confinedStage(s, r.LogCDF), confinedStage(s, r.LogSurvival)
		r.Rand = confinedStage[func([]float64, *rand.Rand) float64](s, r.Rand)
		g.Response = &r
	}
	return &g
}

func confinedStage[T any](s *constraint.Space, stage func(theta []float64) T) func(theta []float64) T {
	if stage == nil {
		return nil
	}
	return func(theta []float64) T { return stage(confine.Move(s, theta)) }
}

// confined returns a function of the whole sample as one that is called only inside b's blocks.
func (b *Bound) confined(w *WholeSample) *WholeSample {
	s := b.Space
	if !confine.Moves(s) {
		return w
	}
	b.terms.Confined = true
	inside := &WholeSample{LogLik: func(theta []float64, columns [][]float64) float64 { return w.LogLik(confine.Move(s, theta), columns) }}
	if w.Grad != nil {
		inside.Grad = func(dst, theta []float64, columns [][]float64) {
			w.Grad(dst, confine.Move(s, theta), columns)
			confine.PullBack(s, dst, theta)
		}
	}
	return inside
}

// isOwn reports whether constraint i is one that makes a run of the space what it is.
func isOwn(s *constraint.Space, i int) bool {
	return slices.ContainsFunc(s.Runs, func(r constraint.Run) bool {
		count := map[constraint.RunKind]int{constraint.SumsToOne: 1, constraint.NeverFalls: r.To - r.From - 1}[r.Kind]
		return r.Constraint <= i && i < r.Constraint+count
	})
}
