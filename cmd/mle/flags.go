package main

import (
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/spf13/pflag"
)

// addSearchFlags adds the flags of every command that fits.
func addSearchFlags(flags *pflag.FlagSet, threads *int, seed *uint64) {
	flags.IntVar(threads, "threads", 0, "use at most `N` threads (default all)")
	flags.Uint64Var(seed, "seed", 0, "seed every random choice with `N`")
}

// assignments is a flag that collects name=value pairs. A name may itself hold
// = or a comma, as b[sex=male] and S[2,1] do.
type assignments map[string]float64

func (a assignments) String() string { return "" }

func (a assignments) Type() string { return "name=value" }

func (a assignments) Set(arg string) error {
	at := strings.LastIndex(arg, "=")
	if at <= 0 {
		return errors.New("want name=value")
	}
	name, text := strings.TrimSpace(arg[:at]), strings.TrimSpace(arg[at+1:])
	value, err := strconv.ParseFloat(text, 64)
	if err != nil {
		return fmt.Errorf("%q is not a number", text)
	}
	if _, twice := a[name]; twice {
		return fmt.Errorf("%s is given twice", name)
	}
	a[name] = value
	return nil
}

// numbersVar adds a flag for a list of numbers. Its help shows no default, where pflag's would be "[]".
func numbersVar(flags *pflag.FlagSet, numbers *[]float64, name, usage string) {
	flags.Float64SliceVar(numbers, name, nil, usage)
	flags.Lookup(name).DefValue = ""
}
