package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/mle/mle"
	"github.com/mle/mle/model"
	"github.com/spf13/cobra"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// A savedFit is one fit, or those of groups.
type savedFit interface {
	PredictUses() []model.Use
	PredictWith(ctx context.Context, data *model.Data, settings *mle.PredictSettings) (*model.Data, error)
	Grid(mle.Grid) (*model.Data, error)
	SimulateUses() []model.Use
	Simulate(ctx context.Context, data *model.Data, n int, seed uint64) (*model.Data, error)
}

func loadSaved(path string) (saved savedFit, err error) {
	text, err := readAtMost(path, mostHeld)
	if err != nil {
		return nil, err
	}
	// PowerShell's > writes a byte-order mark, and often UTF-16.
	if text, _, err = transform.Bytes(unicode.BOMOverride(transform.Nop), text); err == nil {
		saved, err = mle.Load(bytes.NewReader(text), nil)
	}
	if errors.Is(err, mle.ErrGroups) {
		saved, err = mle.LoadGroups(bytes.NewReader(text), nil)
	}
	if errors.Is(err, mle.ErrNotSaved) {
		err = fmt.Errorf("%w, which mle fit --json writes", err)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return saved, nil
}

// startFlag takes name=value pairs, and the file of a saved fit.
type startFlag struct {
	assignments
	file string
}

func (s *startFlag) Type() string { return "name=value|FIT.json" }

func (s *startFlag) Set(arg string) error {
	if _, err := os.Stat(arg); !strings.HasSuffix(arg, ".json") && (err != nil || strings.Contains(arg, "=")) {
		return s.assignments.Set(arg)
	}
	if s.file != "" {
		return errors.New("want one saved fit")
	}
	s.file = arg
	return nil
}

// fit returns the saved fit, or nil if none was named.
func (s *startFlag) fit() (*mle.Result, error) {
	if s.file == "" {
		return nil, nil
	}
	saved, err := loadSaved(s.file)
	fit, single := saved.(*mle.Result)
	if err == nil && !single {
		err = fmt.Errorf("%s: %w", s.file, mle.ErrGroups)
	}
	return fit, err
}

// useOptions are what predict and simulate share.
type useOptions struct {
	command *cobra.Command
	file    string
	data    dataOptions
	output  outputOptions
}

func (o *useOptions) addFlags() {
	flags := o.command.Flags()
	flags.SortFlags, o.output.csv = false, true
	o.data.addFlags(flags)
	o.output.addPathFlag(flags)
}

// check takes the files from the arguments. The data may be left out if it is optional.
func (o *useOptions) check(args []string, optional bool) error {
	switch {
	case len(args) == 1 && optional:
		if o.data.read.Where != nil {
			return errors.New("--where needs a data file")
		}
	case len(args) < 2:
		return errors.New("want a saved fit, and then a data file")
	default:
		if err := o.data.check(args[1:]); err != nil {
			return err
		}
	}
	o.file, o.data.server.needsRows = args[0], o.command.Name()
	return o.output.check("", args...)
}

// run writes the table that work makes of the saved fit and any data.
func (o *useOptions) run(uses func(savedFit) []model.Use, work func(context.Context, savedFit, *model.Data) (*model.Data, error)) func(context.Context, io.Writer) error {
	return func(ctx context.Context, out io.Writer) error {
		saved, err := loadSaved(o.file)
		if err != nil {
			return err
		}
		var data *model.Data
		if o.data.files != nil {
			if data, err = o.data.load(ctx, uses(saved)); err != nil {
				return err
			}
		}
		table, err := work(ctx, saved, data)
		if errors.Is(err, mle.ErrNoMaximum) || errors.Is(err, mle.ErrNotIdentified) || errors.Is(err, mle.ErrNotConverged) {
			return unverified{fmt.Errorf("%s: %w", o.file, err)}
		} else if err != nil {
			return err
		}
		return o.output.print(ctx, out, answer{table: func() *model.Data { return table }})
	}
}
