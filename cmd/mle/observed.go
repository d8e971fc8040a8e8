package main

import (
	"errors"
	"math"
	"slices"

	"github.com/mle/mle/model"
	"github.com/spf13/pflag"
	"gonum.org/v1/gonum/floats"
)

// observedOptions say which values a distribution is fitted to, and how they were seen.
type observedOptions struct {
	model.Observed
	cumulative string // the column of counts at or below High
}

func (o *observedOptions) addFlags(flags *pflag.FlagSet) {
	flags.StringVar(&o.Value, "column", "", "the `COLUMN` that holds the values")
	flags.StringVar(&o.Low, "low", "", "for bins and intervals, the `COLUMN` that each value is above")
	flags.StringVar(&o.High, "high", "", "with --low, the `COLUMN` that each value is at or below; a missing end is open")
	flags.StringVar(&o.cumulative, "cumulative", "", "with --high, the `COLUMN` that counts all values at or below that edge")
	flags.StringVar(&o.CensoredRight, "censored-right", "", "where this `CONDITION` holds, the value is above the one recorded")
	flags.StringVar(&o.CensoredLeft, "censored-left", "", "where this `CONDITION` holds, the value is at or below the one recorded")
	flags.StringVar(&o.Entry, "entry", "", "truncation: a row was seen only for being above this `COLUMN` or number")
	flags.StringVar(&o.Exit, "exit", "", "truncation: a row was seen only for being at or below this `COLUMN` or number")
	flags.StringVar(&o.Weight, "weight", "", "the `COLUMN` of frequency weights")
	flags.StringVar(&o.Trials, "trials", "", "a binomial family's number of trials: a `COLUMN` or a number")
}

// check validates the flags, and names the bins that cumulative counts will become.
func (o *observedOptions) check() error {
	if o.cumulative != "" {
		if o.High == "" || o.Value+o.Low+o.Weight+o.CensoredLeft+o.CensoredRight != "" {
			return errors.New("--cumulative goes with --high, in place of --column, --low, --weight and censoring")
		}
		o.Low, o.Weight = model.BinLow, model.BinCount
	}
	switch {
	case (o.Low == "") != (o.High == ""):
		return errors.New("--low and --high go together, unless --cumulative gives the counts up to each high edge")
	case o.Low != "" && o.Value+o.CensoredLeft+o.CensoredRight != "":
		return errors.New("--low and --high take the place of --column and of censoring")
	case o.Low == "" && o.Value == "":
		return errors.New("want the values to fit: --column COLUMN, or --low and --high")
	}
	return nil
}

// family returns the family that --dist names, if it has the trials that it needs.
func (o *observedOptions) family(name string) (*model.Family, error) {
	family, err := model.Named(name)
	switch {
	case err != nil:
		return nil, errors.New("--dist: " + err.Error())
	case family.HasTrials() && o.Trials == "":
		return nil, errors.New(name + " needs --trials, a column or a number")
	}
	return family, nil
}

// countOpenEnded counts the rows that lack one end of an interval and have the other.
func countOpenEnded(data *model.Data, uses []model.Use) (count int) {
	var ends [][2][]float64
	for _, use := range uses {
		own, _ := data.Column(use.Name)
		if other, _ := data.Column(use.OtherEnd); len(other.Numbers) > 0 && floats.HasNaN(own.Numbers) {
			ends = append(ends, [2][]float64{own.Numbers, other.Numbers})
		}
	}
	for row := 0; len(ends) > 0 && row < len(ends[0][0]); row++ {
		if slices.ContainsFunc(ends, func(e [2][]float64) bool { return math.IsNaN(e[0][row]) && !math.IsNaN(e[1][row]) }) {
			count++
		}
	}
	return count
}
