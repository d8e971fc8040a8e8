package mle

import (
	"fmt"
	"maps"
	"math"
	"reflect"
	"slices"
	"strings"

	"github.com/mle/mle/internal/problem"
	"github.com/mle/mle/model"
	"github.com/mle/mle/search"
	"github.com/mle/mle/solver"
)

// Settings control a fit. Nil, or the zero value, is right for most.
type Settings struct {
	// Start gives, by name, values to try first. It need not name them all.
	Start map[string]float64
	// From is an earlier fit, perhaps of another model, whose estimates are tried first
	// for the parameters of the same name that Start leaves out. A refit of the same model to
	// nearly the same data is much cheaper with it, and is verified like any other fit.
	From *Result
	// Fixed holds parameters, by name, at the given values.
	Fixed map[string]float64
	// Covariance says where standard errors come from. If it is empty, that is the
	// sandwich with clusters or sampling weights, and the observed information without.
	Covariance Covariance
	// Solver is solver.Auto if nil. Any other runs every start and produces
	// the reported point, which is verified in the same way.
	Solver solver.Solver
	// Effort says how widely to search for the maximum.
	Effort Effort
	// Threads limits the goroutines that sum rows; 0 stands for one on each
	// processor. It does not change the result by one bit.
	Threads int
	// Seed sets every random choice.
	Seed uint64
	// MaxEvaluations, if above 0, ends the fit as NotConverged once its search has
	// asked for that many evaluations of the likelihood.
	MaxEvaluations int
	// Trace, if set, is called after each iteration of the solver. Its F is
	// the negative log-likelihood, on a subsample early in a large fit.
	Trace func(solver.Step)
}

// Covariance is a way to estimate the covariance of the estimates.
type Covariance string

const (
	// Observed is the inverse of the observed information H.
	Observed Covariance = "observed"
	// Sandwich is H⁻¹(Σ ssᵀ)H⁻¹, from the score s of each row or cluster. It holds
	// in large samples even if the distribution is wrong.
	Sandwich Covariance = "sandwich"
)

func (c Covariance) isSandwich(data problem.Summary) (bool, error) {
	design := design(data.Clusters > 0, data.Sampling)
	switch {
	case c == Observed && design != "":
		return false, fmt.Errorf("%w: with %s, the observed information does not give the covariance; use the sandwich", ErrSettings, design)
	case c != "" && c != Observed && c != Sandwich:
		return false, fmt.Errorf("%w: the covariance is %q, want observed or sandwich", ErrSettings, c)
	}
	return c == Sandwich || design != "", nil
}

// ErrSettings is wrapped by the error for settings that do not suit the model.
var ErrSettings = problem.ErrSettings

// forSearch translates the settings, and adds the hints of the model and data.
func (s *Settings) forSearch(p *problem.Problem) (*search.Settings, error) {
	if err := checkThreads(s.Threads); err != nil {
		return nil, err
	}
	if s.MaxEvaluations < 0 {
		return nil, fmt.Errorf("%w: the limit of evaluations is %d, want 0 or more", ErrSettings, s.MaxEvaluations)
	}
	fixed, err := byIndex(p, s.Fixed, "fix")
	if err != nil {
		return nil, err
	}
	given, err := byIndex(p, s.Start, "start")
	if err != nil {
		return nil, err
	}
	if s.From != nil {
		if given, err = s.From.asStart(p, given); err != nil {
			return nil, err
		}
	}
	starts := slices.Clone(p.Hints.Starts)
	declared := slices.ContainsFunc(p.Hints.Start, func(v float64) bool { return !math.IsNaN(v) })
	if len(starts) == 0 && declared {
		starts = append(starts, slices.Clone(p.Hints.Start))
	}
	if len(given) > 0 {
		start := slices.Clone(p.Hints.Start)
		if len(starts) > 0 {
			copy(start, starts[0])
		}
		for i, v := range given {
			start[i] = v
		}
		starts = slices.Insert(starts, 0, start)
	}
	var earlier *search.Result
	if s.From != nil && len(s.Start) == 0 && sameModel(s.From.Model(), p.Model) {
		earlier = s.From.found
	}
	var reports []func([]float64) float64
	for _, report := range p.Fitted.Reports {
		reports = append(reports, report.Func)
	}
	return &search.Settings{
		Names: p.Names, BoundReasons: p.BoundReasons(), Starts: starts, UserStart: declared || len(given) > 0, Fixed: fixed, Samples: p.Hints.Quantiles,
		Earlier: earlier, Reports: reports, Solver: s.Solver, Effort: s.Effort, Seed: s.Seed, MaxEvaluations: s.MaxEvaluations, Trace: s.Trace,
	}, nil
}

// sameModel reports whether two models can be taken for one. Formulas must read alike. Go
// functions cannot be compared, so the search goes by their parameters and their values.
func sameModel(a, b model.Model) bool {
	if formula, ok := a.(*model.Formula); ok {
		other, ok := b.(*model.Formula)
		return ok && (formula == other || formula.String() == other.String())
	}
	return reflect.TypeOf(a) == reflect.TypeOf(b)
}

// asStart returns, by index, the estimates that suit a model, and over them the given values.
func (r *Result) asStart(p *problem.Problem, given map[int]float64) (map[int]float64, error) {
	start, shared := map[int]float64{}, false
	for j, name := range r.Names {
		i := slices.Index(p.Names, name)
		shared = shared || i >= 0
		if i >= 0 && p.Space.Domains[i].Contains(r.Estimates[j]) {
			start[i] = r.Estimates[j]
		}
	}
	if !shared {
		return nil, fmt.Errorf("%w: cannot start from a fit of %s: the parameters are %s", ErrSettings, strings.Join(r.Names, ", "), strings.Join(p.Names, ", "))
	}
	maps.Copy(start, given)
	return start, nil
}

func checkThreads(n int) error {
	if n < 0 {
		return fmt.Errorf("%w: the number of threads is %d, want 0 or more", ErrSettings, n)
	}
	return nil
}

// byIndex checks values that are given by a parameter's name, and returns them
// by its index. Verb says in an error what they were for.
func byIndex(p *problem.Problem, values map[string]float64, verb string) (map[int]float64, error) {
	if len(values) == 0 {
		return nil, nil
	}
	indexed := make(map[int]float64, len(values))
	for _, name := range slices.Sorted(maps.Keys(values)) {
		i, v := slices.Index(p.Names, name), values[name]
		if i < 0 {
			return nil, fmt.Errorf("%w: cannot %s %s: the parameters are %s", ErrSettings, verb, name, strings.Join(p.Names, ", "))
		}
		if d := p.Space.Domains[i]; !d.Contains(v) {
			return nil, fmt.Errorf("%w: cannot %s %s at %v, which is outside %v", ErrSettings, verb, name, v, d)
		}
		indexed[i] = v
	}
	return indexed, nil
}
