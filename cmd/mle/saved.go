package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/mle/mle"
	"github.com/mle/mle/model"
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
