package saved

import "github.com/mle/mle/inference"

// Groups is the record of one model's fit to each group of rows.
type Groups struct {
	Header
	By []string `json:"by"`
	Omitted
	OpenEnded int     `json:"open_ended,omitempty"`
	Groups    []Group `json:"groups"`
}

// A Group is one of [Groups].
type Group struct {
	Key []string `json:"key"`
	Verdict
	Fit *Fit `json:"fit"`
}

// A Ranking is the record of several distributions' fits to the same values.
type Ranking struct {
	Kind     string  `json:"kind"`
	N        float64 `json:"n"`
	Censored float64 `json:"censored,omitempty"`
	Omitted
	OpenEnded int       `json:"open_ended,omitempty"`
	Entries   []Entry   `json:"entries"`
	LeftOut   []LeftOut `json:"left_out"`
}

// An Entry is one candidate's place in a [Ranking].
type Entry struct {
	Name string `json:"name"`
	Verdict
	AIC      *Number `json:"aic"`
	DeltaAIC *Number `json:"delta_aic"`
	BIC      *Number `json:"bic"`
	KS       *Number `json:"ks"`
	AD       *Number `json:"ad"`
	Fit      *Fit    `json:"fit"`
}

// A LeftOut is a candidate that was not fitted.
type LeftOut struct {
	Name   string `json:"name"`
	Reason string `json:"reason"`
}

// A Comparison is the record of several fits' information criteria.
type Comparison struct {
	N         *Number    `json:"n"`
	Models    []Compared `json:"models"`
	Unchecked bool       `json:"unchecked,omitempty"`
}

// A Compared is one fit in a [Comparison].
type Compared struct {
	Name   string      `json:"name"`
	AIC    Criterion   `json:"aic"`
	AICc   Criterion   `json:"aicc"`
	BIC    Criterion   `json:"bic"`
	Reason string      `json:"reason,omitempty"`
	Nested *NestedTest `json:"nested,omitempty"`
	Fit    *Fit        `json:"fit"`
}

// A NestedTest is the test of a smaller model against a [Compared]. Its Null is text, since a value may be inf.
type NestedTest struct {
	Smaller string `json:"smaller"`
	Test
	Null map[string]string `json:"null,omitempty"`
}

// A Criterion is one fit's standing by one measure.
type Criterion struct {
	Value  *Number `json:"value"`
	Delta  *Number `json:"delta"`
	Weight *Number `json:"weight"`
}

// A Test is the record of an [inference.Test].
type Test struct {
	Statistic  *Number             `json:"statistic"`
	P          *Number             `json:"p_value"`
	Reference  inference.Reference `json:"reference,omitempty"`
	DF         int                 `json:"df,omitempty"`
	Reason     string              `json:"reason,omitempty"`
	Replicates int                 `json:"replicates,omitempty"`
	Failures   inference.Failures  `json:"failures,omitempty"`
}

// TestOf returns the record of t.
func TestOf(t inference.Test) Test {
	return Test{Of(t.Statistic), Of(t.P), t.Reference, t.DF, t.Reason, t.Replicates, t.Failures}
}

// A NullTest is the record of a test of parameters' values.
type NullTest struct {
	Null map[string]float64 `json:"null"`
	Test
	LogLik *Number `json:"loglik"`
	Wald   *Test   `json:"robust_wald,omitempty"`
	Higher *Fit    `json:"higher,omitempty"`
}

// Goodness is the record of an [inference.Goodness].
type Goodness struct {
	KS      Test   `json:"kolmogorov_smirnov"`
	AD      Test   `json:"anderson_darling"`
	Pearson Test   `json:"chi_square"`
	Cells   []Cell `json:"cells,omitempty"`
	Tied    bool   `json:"tied,omitempty"`
}

// A Cell is the record of an [inference.Cell].
type Cell struct {
	Low      *Number `json:"low"`
	High     *Number `json:"high"`
	Observed float64 `json:"observed"`
	Expected *Number `json:"expected"`
}

// GoodnessOf returns the record of g.
func GoodnessOf(g *inference.Goodness) *Goodness {
	record := &Goodness{KS: TestOf(g.KS), AD: TestOf(g.AD), Pearson: TestOf(g.Pearson), Tied: g.Tied}
	for _, c := range g.Cells {
		record.Cells = append(record.Cells, Cell{Of(c.Low), Of(c.High), c.Observed, Of(c.Expected)})
	}
	return record
}
