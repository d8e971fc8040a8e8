package main

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"strings"

	"github.com/mle/mle"
	"github.com/mle/mle/database"
	"github.com/mle/mle/internal/outfile"
	"github.com/mle/mle/model"
	"github.com/spf13/pflag"
)

// outputOptions say in what form a command answers, and where.
type outputOptions struct {
	json, csv bool
	path      string
	// database, if set, returns what a database was asked, or nil if there was none.
	database func() *database.Cost
}

func (o *outputOptions) addFlags(flags *pflag.FlagSet) {
	o.addJSONFlag(flags)
	flags.BoolVar(&o.csv, "csv", false, "print a CSV table in place of the text")
	o.addPathFlag(flags)
}

func (o *outputOptions) addJSONFlag(flags *pflag.FlagSet) {
	flags.BoolVar(&o.json, "json", false, "print one JSON object in place of the text")
}

func (o *outputOptions) addPathFlag(flags *pflag.FlagSet) {
	flags.StringVarP(&o.path, "output", "o", "", "write to `FILE`, whole or not at all")
}

// check settles the form, and sees that neither the answer nor a plot would replace an input.
func (o *outputOptions) check(plot string, inputs ...string) error {
	switch extension := strings.ToLower(filepath.Ext(o.path)); {
	case o.json && o.csv:
		return errors.New("want --json or --csv, not both")
	case plot != "" && filepath.Clean(plot) == filepath.Clean(o.path):
		return errors.New("--plot and --output name the same file")
	case !o.json && !o.csv:
		o.json, o.csv = extension == ".json", extension == ".csv"
	}
	for _, path := range []string{o.path, plot} {
		if path == "" {
			continue
		}
		if err := outfile.Check(path, append(inputs, "/dev/stdin")...); err != nil {
			return err
		}
	}
	return nil
}

// An answer makes each form of a command's result.
type answer struct {
	text   func() string
	record any
	table  func() *model.Data
}

// joined is one JSON object with the keys of two.
type joined [2]any

func (j joined) MarshalJSON() ([]byte, error) {
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(j[0]); err != nil {
		return nil, err
	}
	text.Truncate(bytes.LastIndexByte(text.Bytes(), '}'))
	seam := text.Len()
	err := encoder.Encode(j[1])
	if err == nil {
		text.Bytes()[seam] = ','
	}
	return text.Bytes(), err
}

// print writes the form that was asked for.
func (o *outputOptions) print(ctx context.Context, out io.Writer, a answer) error {
	write := func(w io.Writer) error {
		switch {
		case o.csv:
			return mle.WriteCSV(w, a.table())
		case o.json:
			encoder := json.NewEncoder(w)
			encoder.SetIndent("", "  ")
			encoder.SetEscapeHTML(false)
			if o.database != nil && o.database() != nil {
				return encoder.Encode(joined{a.record, map[string]any{"database": o.database()}})
			}
			return encoder.Encode(a.record)
		}
		_, err := fmt.Fprintln(w, a.text())
		return err
	}
	if o.path == "" {
		return write(out)
	}
	return outfile.Write(ctx, o.path, write)
}

// verdict ends a command whose fit failed, with the reason if that went to a file.
func (o *outputOptions) verdict(reason error) error {
	if o.path != "" {
		return unverified{reason}
	}
	return errVerdict
}
