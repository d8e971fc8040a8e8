package report

import (
	"context"
	"io"

	"github.com/mle/mle/internal/outfile"
)

// CheckPath returns an error if [Figure.Save] could not write to path, so that a
// program need not find that out after a long fit.
func CheckPath(path string) error {
	if _, err := formatOf(path); err != nil {
		return err
	}
	return outfile.Check(path)
}

// Save writes the figure in the format that path's extension names. It replaces a
// file whole or not at all, and leaves it alone if ctx ends.
func (f *Figure) Save(ctx context.Context, path string) error {
	format, err := formatOf(path)
	if err != nil {
		return err
	}
	return outfile.Write(ctx, path, func(w io.Writer) error { return f.Write(w, format) })
}
