package main

import (
	"errors"
	"strconv"
	"strings"

	"github.com/mle/mle"
	"github.com/spf13/pflag"
)

// gridOptions describe the rows to predict for, in place of a file.
type gridOptions struct{ mle.Grid }

func (o *gridOptions) addFlags(flags *pflag.FlagSet) {
	flags.Func("grid", "predict across the fitted range or the levels of `COLUMN`, or COLUMN=FROM:TO[:POINTS][:log]", o.setRange)
	flags.Func("at", "hold a column at a value, as `COLUMN=VALUE` (may be repeated, also for one column)", o.addValue)
}

func (o *gridOptions) given() bool { return o.Column != "" || o.At != nil }

func (o *gridOptions) setRange(text string) error {
	malformed := errors.New("want a column, as in dose, dose=0:10, dose=0:10:21 or dose=0.01:100:log")
	if o.Column != "" {
		return errors.New("it is given twice; --at gives another column several values")
	}
	column, span, hasSpan := strings.Cut(text, "=")
	o.Column = strings.TrimSpace(column)
	if o.Column == "" {
		return malformed
	}
	if !hasSpan {
		return nil
	}
	span, o.Log = strings.CutSuffix(span, ":log")
	parts := strings.Split(strings.TrimSpace(span), ":")
	if len(parts) != 2 && len(parts) != 3 {
		return malformed
	}
	var errs [3]error
	o.From, errs[0] = strconv.ParseFloat(parts[0], 64)
	o.To, errs[1] = strconv.ParseFloat(parts[1], 64)
	if len(parts) == 3 {
		o.Points, errs[2] = strconv.Atoi(parts[2])
	}
	switch {
	case errors.Join(errs[:]...) != nil:
		return malformed
	case o.From == o.To || len(parts) == 3 && o.Points < 2:
		return errors.New("want two different ends, and 2 points or more; --at gives one value")
	}
	return nil
}

func (o *gridOptions) addValue(text string) error {
	column, value, _ := strings.Cut(text, "=")
	column, value = strings.TrimSpace(column), strings.TrimSpace(value)
	if column == "" || value == "" {
		return errors.New("want a column and its value, as in age=60 or sex=female")
	}
	if o.At == nil {
		o.At = map[string][]any{}
	}
	o.At[column] = append(o.At[column], value)
	return nil
}
