package mle

import (
	"bytes"
	"encoding/json"

	"github.com/mle/mle/inference"
	"github.com/mle/mle/model"
	"gonum.org/v1/gonum/mat"
)

// A fitRecord is a [Result] in the form that is written as JSON, and that [Load] reads.
// Numbers round-trip a float64, and one that does not exist is nil, written null.
type fitRecord struct {
	header
	Status   string   `json:"status"`
	Message  string   `json:"message"`
	N        *float64 `json:"n"`
	Censored float64  `json:"censored,omitempty"`
	Rows     int      `json:"rows"`
	Skipped  int      `json:"skipped,omitempty"`
	Omitted
	OpenEnded         int                `json:"open_ended,omitempty"`
	Durations         []string           `json:"durations_in_days,omitempty"`
	Weights           string             `json:"weights,omitempty"` // frequency or sampling
	Clusters          int                `json:"clusters,omitempty"`
	EffectiveClusters float64            `json:"effective_clusters,omitempty"`
	Penalized         bool               `json:"penalized,omitempty"`
	LogLik            *float64           `json:"loglik"`
	Raised            float64            `json:"raised,omitempty"`
	PassedHigher      bool               `json:"passed_higher,omitempty"`
	Free              int                `json:"free_parameters"`
	AIC               *float64           `json:"aic"`
	BIC               *float64           `json:"bic"`
	NoCriteria        string             `json:"no_criteria,omitempty"`
	Interval          inference.Method   `json:"interval"` // as asked for; each estimate names its own
	Level             float64            `json:"level"`
	Sides             inference.Sides    `json:"sides"`
	Bootstrap         *Bootstrap         `json:"bootstrap,omitempty"`
	Parameters        []parameterRecord  `json:"parameters"`
	Reports           []estimateRecord   `json:"reports"`
	CovarianceMethod  Covariance         `json:"covariance_method"`
	Covariance        [][]*float64       `json:"covariance"`
	Correlation       [][]*float64       `json:"correlation"`
	Root              [][]*float64       `json:"covariance_root,omitempty"`
	ObservedRoot      [][]*float64       `json:"observed_root,omitempty"` // beside a sandwich
	Constraints       []constraintRecord `json:"active_constraints"`
	Solver            string             `json:"solver"`
	Starts            int                `json:"starts"`
	Agreed            int                `json:"starts_agreed"`
	Evaluations       int                `json:"evaluations"`
	Iterations        int                `json:"iterations"`
	Distance          *float64           `json:"distance"`
	Seed              uint64             `json:"seed"`
	Others            []maximumRecord    `json:"other_maxima,omitempty"`
	Model             *model.Saved       `json:"model"`
}

// A maximumRecord is a lower maximum in a fitRecord.
type maximumRecord struct {
	LogLik    *float64   `json:"loglik"`
	Estimates []*float64 `json:"estimates"`
}

// An estimateRecord is a report in a fitRecord, or the like part of a parameter.
type estimateRecord struct {
	Name     string           `json:"name"`
	Estimate *float64         `json:"estimate"`
	StdErr   *float64         `json:"std_err"`
	Lower    *float64         `json:"lower"`
	Upper    *float64         `json:"upper"`
	Interval inference.Method `json:"interval"`
	// The kinds are reached, on_bound, unreached or lost, and empty for an end that
	// was not asked for.
	LowerKind string `json:"lower_kind,omitempty"`
	UpperKind string `json:"upper_kind,omitempty"`
}

// A parameterRecord is one parameter in a fitRecord.
type parameterRecord struct {
	estimateRecord
	AtBound bool `json:"at_bound"`
	Fixed   bool `json:"fixed,omitempty"`
	Rough   bool `json:"rough,omitempty"` // at a kink, an edge or a flat top
}

// A constraintRecord is one active constraint in a fitRecord.
type constraintRecord struct {
	Name       string   `json:"name"`
	Multiplier *float64 `json:"multiplier"`
	Index      int      `json:"index"` // among the model's constraints, from 0
}

// record returns the result in the form that is written as JSON.
func (r *Result) record() fitRecord {
	record := fitRecord{
		header: header{fitFormat, formatVersion}, Model: new(r.fitted.Save()), Skipped: r.Skipped, Omitted: r.Omitted,
		Durations:         r.Durations,
		EffectiveClusters: r.spread.Clusters, Root: rootRows(r.spread.Found.Root),
		Iterations: r.Iterations, Distance: number(r.Distance), Seed: r.plan.Seed,
		Status: r.Status.String(), Message: r.Message, N: number(r.N), Censored: r.Censored, LogLik: number(r.LogLik),
		Free: r.Free, AIC: number(r.AIC), BIC: number(r.BIC), NoCriteria: r.NoCriteria,
		Rows: r.Rows, OpenEnded: r.OpenEnded, Clusters: r.Clusters, Penalized: r.Penalized, Raised: r.Raised, PassedHigher: r.PassedHigher,
		Interval: r.Interval, Level: r.Level, Sides: r.Sides, Bootstrap: r.Bootstrap, Reports: []estimateRecord{},
		CovarianceMethod: Observed, Covariance: rowsOf(r.Covariance()), Correlation: rowsOf(r.Correlation()),
		Constraints: []constraintRecord{},
		Solver:      r.Solver, Starts: r.Starts, Agreed: r.Agreed, Evaluations: r.Evaluations.Total(),
	}
	if r.Weighted {
		record.Weights = "frequency"
	} else if r.SamplingWeighted {
		record.Weights = "sampling"
	}
	if r.Sandwich {
		record.CovarianceMethod, record.ObservedRoot = Sandwich, rootRows(r.found.Root)
	}
	for _, other := range r.Others {
		record.Others = append(record.Others, maximumRecord{number(other.LogLik), numbers(other.Estimates)})
	}
	for i := range r.Names {
		record.Parameters = append(record.Parameters, parameterRecord{r.parameter(i).record(r.Sides), r.AtBound[i], r.Fixed[i], r.isRough(i)})
	}
	for _, report := range r.Reports {
		record.Reports = append(record.Reports, report.record(r.Sides))
	}
	for i, active := range r.found.Active {
		if active {
			name := r.fitted.Space.Constraints[i].Name
			record.Constraints = append(record.Constraints, constraintRecord{name, number(r.found.Multipliers[i]), i})
		}
	}
	return record
}

func (e Report) record(sides inference.Sides) estimateRecord {
	record := estimateRecord{
		Name: e.Name, Estimate: number(e.Estimate), StdErr: number(e.StdErr),
		Lower: number(e.Lower), Upper: number(e.Upper), Interval: e.Ends.Method,
	}
	if e.Ends.Method != inference.None && sides != inference.Upper {
		record.LowerKind = e.Ends.Lower.String()
	}
	if e.Ends.Method != inference.None && sides != inference.Lower {
		record.UpperKind = e.Ends.Upper.String()
	}
	return record
}

// MarshalJSON writes the result, for [Load], in the form that docs/saved.md describes.
func (r *Result) MarshalJSON() ([]byte, error) { return marshal(r.record()) }

// marshal leaves it to the caller's encoder whether to escape HTML, so that a model's
// source stays readable where it does not.
func marshal(record any) ([]byte, error) {
	var b bytes.Buffer
	encoder := json.NewEncoder(&b)
	encoder.SetEscapeHTML(false)
	err := encoder.Encode(record)
	return bytes.TrimSpace(b.Bytes()), err
}

func number(x float64) *float64 {
	if !finite(x) {
		return nil
	}
	return &x
}

func numbers(xs []float64) []*float64 {
	all := make([]*float64, len(xs))
	for i, x := range xs {
		all[i] = number(x)
	}
	return all
}

func rowsOf(m mat.Matrix) [][]*float64 {
	n, _ := m.Dims()
	rows := make([][]*float64, n)
	for i := range rows {
		rows[i] = numbers(mat.Row(nil, i, m))
	}
	return rows
}

func rootRows(root *mat.Dense) [][]*float64 {
	if root == nil {
		return nil
	}
	return rowsOf(root)
}
