package mle

import (
	"errors"
	"strings"
)

// A groupsRecord is [Groups] in the form that is written as JSON.
type groupsRecord struct {
	header
	By []string `json:"by"`
	Omitted
	OpenEnded int           `json:"open_ended,omitempty"`
	Groups    []groupRecord `json:"groups"`
}

// A groupRecord is one group in a groupsRecord. If it has no fit, its status is error.
type groupRecord struct {
	Key     []string   `json:"key"`
	Status  string     `json:"status"`
	Message string     `json:"message"`
	Fit     *fitRecord `json:"fit"`
}

// A quotingError quotes a row's values, which a saved file must not hold.
type quotingError interface {
	error
	Redacted() string
}

// record returns the groups in the form that is written as JSON.
func (gs *Groups) record() groupsRecord {
	record := groupsRecord{header: header{groupsFormat, formatVersion}, By: gs.By, Omitted: gs.Omitted, OpenEnded: gs.openEnded()}
	for _, g := range gs.Groups {
		group := groupRecord{Key: g.Key}
		if group.Status, group.Message = verdict(g.Fit, g.Err); g.Fit != nil {
			group.Fit = new(g.Fit.record())
		} else if e, ok := errors.AsType[quotingError](g.Err); ok {
			group.Message = strings.Replace(group.Message, e.Error(), e.Redacted(), 1)
		}
		record.Groups = append(record.Groups, group)
	}
	return record
}

// MarshalJSON writes the groups, for [LoadGroups], in the form that docs/saved.md describes.
func (gs *Groups) MarshalJSON() ([]byte, error) { return marshal(gs.record()) }

// A rankingRecord is a [Ranking] in the form that is written as JSON.
type rankingRecord struct {
	Kind     string  `json:"kind"`
	N        float64 `json:"n"`
	Censored float64 `json:"censored,omitempty"`
	Omitted
	OpenEnded int           `json:"open_ended,omitempty"`
	Entries   []entryRecord `json:"entries"`
	LeftOut   []LeftOut     `json:"left_out"`
}

// An entryRecord is one entry in a rankingRecord. A number that does not exist
// or is infinite is nil.
type entryRecord struct {
	Name     string     `json:"name"`
	Status   string     `json:"status"`
	Message  string     `json:"message"`
	AIC      *float64   `json:"aic"`
	DeltaAIC *float64   `json:"delta_aic"`
	BIC      *float64   `json:"bic"`
	KS       *float64   `json:"ks"`
	AD       *float64   `json:"ad"`
	Fit      *fitRecord `json:"fit"`
}

// record returns the ranking in the form that is written as JSON.
func (r *Ranking) record() rankingRecord {
	record := rankingRecord{Kind: r.Kind.String(), N: r.N, Censored: r.Censored, OpenEnded: r.OpenEnded, Omitted: r.Omitted, LeftOut: append([]LeftOut{}, r.LeftOut...)}
	for _, e := range r.Entries {
		entry := entryRecord{Name: e.Name, DeltaAIC: number(e.DeltaAIC), KS: number(e.KS), AD: number(e.AD)}
		entry.Status, entry.Message = verdict(e.Fit, e.Err)
		if e.Fit != nil {
			fit := e.Fit.record()
			entry.AIC, entry.BIC, entry.Fit = fit.AIC, fit.BIC, &fit
		}
		record.Entries = append(record.Entries, entry)
	}
	return record
}

// MarshalJSON writes the ranking in the form that docs/command.md describes.
func (r *Ranking) MarshalJSON() ([]byte, error) { return marshal(r.record()) }

// A comparisonRecord is a [Comparison] in the form that is written as JSON.
type comparisonRecord struct {
	N         *float64         `json:"n"`
	Models    []comparedRecord `json:"models"`
	Unchecked bool             `json:"unchecked,omitempty"`
}

// A comparedRecord is one fit in a comparisonRecord.
type comparedRecord struct {
	Name   string          `json:"name"`
	AIC    criterionRecord `json:"aic"`
	AICc   criterionRecord `json:"aicc"`
	BIC    criterionRecord `json:"bic"`
	Reason string          `json:"reason,omitempty"`
	Fit    fitRecord       `json:"fit"`
}

// A criterionRecord is a [Criterion] with nil in place of NaN.
type criterionRecord struct {
	Value  *float64 `json:"value"`
	Delta  *float64 `json:"delta"`
	Weight *float64 `json:"weight"`
}

// record returns the comparison in the form that is written as JSON.
func (c *Comparison) record() comparisonRecord {
	of := func(x Criterion) criterionRecord {
		return criterionRecord{number(x.Value), number(x.Delta), number(x.Weight)}
	}
	record := comparisonRecord{N: number(c.N), Unchecked: c.Unchecked}
	for _, m := range c.Models {
		record.Models = append(record.Models, comparedRecord{m.Name, of(m.AIC), of(m.AICc), of(m.BIC), m.Reason, m.Fit.record()})
	}
	return record
}

// MarshalJSON writes the comparison in the form that docs/command.md describes.
func (c *Comparison) MarshalJSON() ([]byte, error) { return marshal(c.record()) }
