package saved

import (
	"github.com/mle/mle/constraint"
	"github.com/mle/mle/inference"
	"github.com/mle/mle/internal/bind"
	"github.com/mle/mle/search"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

// A Fit is the record of one result.
type Fit struct {
	Header
	Verdict
	N        *Number `json:"n"`
	Censored float64 `json:"censored,omitempty"`
	Rows     int     `json:"rows"`
	Skipped  int     `json:"skipped,omitempty"`
	Omitted
	OpenEnded         int                 `json:"open_ended,omitempty"`
	Durations         []string            `json:"durations_in_days,omitempty"`
	Weights           string              `json:"weights,omitempty"`
	Clusters          int                 `json:"clusters,omitempty"`
	EffectiveClusters float64             `json:"effective_clusters,omitempty"`
	Groups            int                 `json:"row_groups,omitempty"`
	Series            int                 `json:"series,omitempty"`
	Random            []bind.RandomFactor `json:"random,omitempty"`
	Penalized         bool                `json:"penalized,omitempty"`
	LogLik            *Number             `json:"loglik"`
	Integration       *Integration        `json:"integration,omitempty"`
	Raised            float64             `json:"raised,omitempty"`
	PassedHigher      bool                `json:"passed_higher,omitempty"`
	Free              int                 `json:"free_parameters"`
	AIC               *Number             `json:"aic"`
	BIC               *Number             `json:"bic"`
	NoCriteria        string              `json:"no_criteria,omitempty"`
	Interval          inference.Method    `json:"interval"` // as asked for; each quantity names its own
	Level             float64             `json:"level"`
	Sides             inference.Sides     `json:"sides"`
	Bootstrap         *Bootstrap          `json:"bootstrap,omitempty"`
	Parameters        []Parameter         `json:"parameters"`
	Reports           []Quantity          `json:"reports"`
	CovarianceMethod  string              `json:"covariance_method"`
	Covariance        Matrix              `json:"covariance"`
	Correlation       Matrix              `json:"correlation"`
	Root              Matrix              `json:"covariance_root,omitempty"`
	ObservedRoot      Matrix              `json:"observed_root,omitempty"` // beside a sandwich
	Levels            *Levels             `json:"levels,omitempty"`        // in place of Covariance and Correlation
	Constraints       []Constraint        `json:"active_constraints"`
	Solver            string              `json:"solver"`
	Starts            int                 `json:"starts"`
	Agreed            int                 `json:"starts_agreed"`
	Evaluations       int                 `json:"evaluations"`
	Iterations        int                 `json:"iterations"`
	Distance          *Number             `json:"distance"`
	Seed              uint64              `json:"seed"`
	Others            []Maximum           `json:"other_maxima,omitempty"`
	Model             *bind.Saved         `json:"model"`
}

// The values of a fit's Weights, and those of its CovarianceMethod.
const (
	Frequency, Sampling = "frequency", "sampling"
	Observed, Sandwich  = "observed", "sandwich"
)

// A Verdict is a fit's status and message. The status is "error" if there is no fit.
type Verdict struct {
	Status  string `json:"status"`
	Message string `json:"message"`
}

// Converged reports whether there is a verified maximum.
func (v Verdict) Converged() bool { return v.Status == search.Converged.String() }

// Omitted counts the rows of a file that its reader left out.
type Omitted struct {
	Dropped  int `json:"dropped"`
	Excluded int `json:"excluded"`
}

// An Integration is the record of a [bind.Integration].
type Integration struct {
	Method string  `json:"method"`
	Error  *Number `json:"error"`
}

// IntegrationOf returns the record, or nil for nil.
func IntegrationOf(i *bind.Integration) *Integration {
	if i == nil {
		return nil
	}
	return &Integration{i.Method, Of(i.Error)}
}

// Restore is the reverse of [IntegrationOf].
func (i *Integration) Restore() *bind.Integration {
	if i == nil {
		return nil
	}
	return &bind.Integration{Method: i.Method, Error: i.Error.Float()}
}

// Levels are what a factor's many levels add to the covariance's root.
type Levels struct {
	Variances   Vector `json:"variances"`
	Independent bool   `json:"independent"`
}

// SetLevels records them.
func (f *Fit) SetLevels(l *search.Levels) {
	f.Version, f.Levels = levelsVersion, &Levels{VectorOf(l.Variances), l.Independent}
}

// restore is the reverse. It knows how levels covary only if they do not.
func (l *Levels) restore() *search.Levels {
	if l == nil {
		return nil
	}
	variances := l.Variances.Floats()
	if !l.Independent {
		return search.UnknownCovariance(variances)
	}
	return &search.Levels{Variances: variances, Independent: true, Times: func(v []float64) []float64 {
		return floats.MulTo(make([]float64, len(v)), v, variances)
	}}
}

// A Bootstrap says what replicates gave a fit's intervals.
type Bootstrap struct {
	Parametric bool               `json:"parametric"`
	Replicates int                `json:"replicates"`
	Failed     inference.Failures `json:"failed"`
	Seed       uint64             `json:"seed"`
}

// A Quantity is a report, or the like part of a parameter.
type Quantity struct {
	Name     string           `json:"name"`
	Estimate *Number          `json:"estimate"`
	StdErr   *Number          `json:"std_err"`
	Lower    *Number          `json:"lower"`
	Upper    *Number          `json:"upper"`
	Interval inference.Method `json:"interval"`
	// These name the Kinds, and are empty for an end that was not asked for.
	LowerKind string `json:"lower_kind,omitempty"`
	UpperKind string `json:"upper_kind,omitempty"`
	Gap       bool   `json:"gap,omitempty"` // some values between the ends are ruled out
	*ZTest           // if it was asked for

	// These are not in a file: [Fit.Restore] works them out.
	Kinds  [2]search.EndKind `json:"-"`
	Domain constraint.Domain `json:"-"`
}

// A ZTest is Wald's test that a quantity is 0.
type ZTest struct {
	Z *Number `json:"z"`
	P *Number `json:"p_value"`
}

// A Parameter is one parameter of a fit.
type Parameter struct {
	Quantity
	AtBound bool `json:"at_bound"`
	Fixed   bool `json:"fixed,omitempty"`
	Rough   bool `json:"rough,omitempty"` // at a kink, an edge or a flat top
}

// A Constraint is one that holds with equality.
type Constraint struct {
	Name       string  `json:"name"`
	Multiplier *Number `json:"multiplier"`
	Index      int     `json:"index"` // among the model's constraints, from 0
}

// A Maximum is another maximum.
type Maximum struct {
	LogLik    *Number `json:"loglik"`
	Estimates Vector  `json:"estimates"`
	Reports   Vector  `json:"reports,omitempty"`
	Twin      bool    `json:"twin,omitempty"`
}

// A Vector has nil for each number that is not finite.
type Vector []*float64

// VectorOf returns xs as a Vector.
func VectorOf(xs []float64) Vector {
	v := make(Vector, len(xs))
	for i, x := range xs {
		v[i] = orNull(x)
	}
	return v
}

// Floats is the reverse of [VectorOf].
func (v Vector) Floats() (xs []float64) {
	for _, x := range v {
		xs = append(xs, (*Number)(x).Float())
	}
	return xs
}

// A Matrix is a list of rows.
type Matrix []Vector

// MatrixOf returns the rows of m, which may be nil.
func MatrixOf[M interface {
	*mat.Dense | *mat.SymDense
	mat.Matrix
}](m M) (rows Matrix) {
	if m == nil {
		return nil
	}
	n, _ := m.Dims()
	for i := range n {
		rows = append(rows, VectorOf(mat.Row(nil, i, m)))
	}
	return rows
}
