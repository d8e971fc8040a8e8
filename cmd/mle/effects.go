package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"path/filepath"

	"github.com/mle/mle"
	"github.com/mle/mle/internal/outfile"
	"github.com/mle/mle/model"
)

// checkEffects sees that the table of effects would replace no input and no other output.
func (o *fitOptions) checkEffects(inputs []string) error {
	switch path := filepath.Clean(o.effects); {
	case o.effects == "":
		return nil
	case len(o.by) > 0:
		return errors.New("--effects does not go with --by; choose one group with --where")
	case path == filepath.Clean(o.output.path) || path == filepath.Clean(o.plot.path):
		return errors.New("--effects names the same file as --output or --plot")
	}
	return outfile.Check(o.effects, append(inputs, "/dev/stdin")...)
}

// writeEffects writes the table, if it was asked for.
func (o *fitOptions) writeEffects(ctx context.Context, fit *mle.Result, data *model.Data) error {
	if o.effects == "" {
		return nil
	}
	if fit.Status != mle.Converged {
		return unverified{fmt.Errorf("%s was not written: there is no verified maximum", o.effects)}
	}
	effects, err := fit.Effects(ctx, data)
	if err != nil {
		return fmt.Errorf("%s was not written: %w", o.effects, err)
	}
	return outfile.Write(ctx, o.effects, func(w io.Writer) error { return mle.WriteCSV(w, effects.Table()) })
}
