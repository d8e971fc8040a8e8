package main

import (
	"slices"
	"strconv"

	"github.com/mle/mle/model"
)

// reads returns the columns to read for a model that has the given uses.
func (o *observedOptions) reads(uses []model.Use) []model.Use {
	uses = slices.Clone(uses)
	if o.cumulative != "" {
		uses = slices.DeleteFunc(uses, func(u model.Use) bool { return u.Name == model.BinLow || u.Name == model.BinCount })
		for i := range uses { // an edge that is missing is not open
			uses[i].OtherEnd = ""
		}
	}
	// A column may have the name of the number of trials.
	for _, name := range []string{o.cumulative, o.Trials} {
		if name != "" && !slices.ContainsFunc(uses, func(u model.Use) bool { return u.Name == name }) {
			uses = append(uses, model.Use{Name: name})
		}
	}
	return uses
}

// settle tells the flags' numbers from columns, now that the data is read, and makes bins
// of cumulative counts within each group.
func (o *observedOptions) settle(data *model.Data, by ...string) (*model.Data, error) {
	o.Observed = o.For(data)
	if o.cumulative == "" {
		return data, nil
	}
	return model.FromCumulative(data, o.High, o.cumulative, by...)
}

// hasNumbers reports whether a flag may be a number, so that settle may change the model.
func (o *observedOptions) hasNumbers() bool {
	return slices.ContainsFunc([]string{o.Low, o.High, o.Entry, o.Exit, o.Weight, o.Trials}, func(flag string) bool {
		_, err := strconv.ParseFloat(flag, 64)
		return err == nil
	})
}
