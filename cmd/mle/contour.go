package main

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/mle/mle"
	"github.com/mle/mle/inference"
	"github.com/mle/mle/model"
	"github.com/spf13/pflag"
)

// contourOptions say which joint regions follow a fit.
type contourOptions struct {
	pairs  [][2]string
	levels []float64
}

func (o *contourOptions) addFlags(flags *pflag.FlagSet) {
	flags.Func("contour", "give the joint confidence region of two parameters or reports `X,Y` (may be repeated); --csv and --plot then show it", o.addPair)
	numbersVar(flags, &o.levels, "contour-levels", "the contours' `LEVELS`, separated by commas (default --level)")
}

// addPair parts two names at the comma that is in no bracket, since R[1,2] is one name.
func (o *contourOptions) addPair(arg string) error {
	depth, commas := 0, []int(nil)
	for i, r := range arg {
		switch {
		case r == '[':
			depth++
		case r == ']':
			depth--
		case r == ',' && depth == 0:
			commas = append(commas, i)
		}
	}
	if len(commas) != 1 {
		return errors.New("want two names with a comma between them")
	}
	o.pairs = append(o.pairs, [2]string{strings.TrimSpace(arg[:commas[0]]), strings.TrimSpace(arg[commas[0]+1:])})
	return nil
}

func (o *contourOptions) check(fit *fitOptions) error {
	switch {
	case o.pairs == nil && o.levels != nil:
		return errors.New("--contour-levels goes with --contour")
	case o.pairs != nil && len(fit.by) > 0:
		return errors.New("--contour does not go with --by; choose one group with --where")
	case o.levels == nil:
		o.levels = []float64{fit.intervals.settings.Level}
	}
	for _, level := range o.levels {
		if !(level > 0 && level < 1) {
			return fmt.Errorf("--contour-levels has %v, want numbers between 0 and 1, such as 0.68,0.95", level)
		}
	}
	return nil
}

// run returns a contour for each pair and level, and the text to print below the summary.
func (o *contourOptions) run(ctx context.Context, fit *mle.Result, data *model.Data, intervals *mle.IntervalSettings) (all []*mle.Contour, text string, err error) {
	if o.pairs != nil && fit.Status != mle.Converged {
		return nil, "\n\nThere is no contour, since that needs a verified maximum.", nil
	}
	for _, pair := range o.pairs {
		for _, level := range o.levels {
			settings := &mle.IntervalSettings{Level: level, Threads: intervals.Threads}
			if intervals.Method != inference.Bootstrap {
				settings.Method = intervals.Method
			}
			c, err := fit.Contour(ctx, data, pair[0], pair[1], settings)
			if err != nil {
				return nil, "", err
			}
			all, text = append(all, c), text+"\n\n"+c.String()
		}
	}
	return all, text, nil
}
