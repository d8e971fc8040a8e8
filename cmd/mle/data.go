package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"runtime"
	"slices"
	"strconv"
	"strings"

	"github.com/mle/mle"
	"github.com/mle/mle/dataset"
	"github.com/mle/mle/model"
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"golang.org/x/text/unicode/norm"
)

// dataOptions say where a command's data comes from, and how to read it.
type dataOptions struct {
	files []string
	read  dataset.Options
	// server is used in place of the files, if the one argument is a URL.
	server serverOptions
	// again says that the data will be read more than once, so piped must keep standard input.
	again     bool
	piped     []byte
	omitted   mle.Omitted
	openEnded int
	doubts    []string
	durations []string // the columns that were read in days
}

func (o *dataOptions) addFlags(flags *pflag.FlagSet) {
	flags.Func("where", "use only the rows for which `CONDITION` holds", func(text string) (err error) {
		if o.read.Where != nil {
			return errors.New("it is given twice; join the conditions with and")
		}
		o.read.Where, err = model.ParseCondition(text)
		return err
	})
	flags.Func("missing", "`drop` the rows with a missing value (default error)", choice(&o.read.DropMissing, "drop or error",
		map[string]bool{"drop": true, "error": false}))
	flags.StringArrayVar(&o.read.Verbatim, "verbatim", nil, "take NA in the text of `COLUMN` as a value, not as missing (may be repeated)")
	flags.StringVar(&o.read.Sheet, "sheet", "", "read the workbook's sheet called `NAME`")
	flags.Func("skip", "ignore these `LINES` of the file, as in 2 or 1-3,40", o.addSkipped)
	flags.BoolVar(&o.read.KeepTotals, "keep-totals", false, "take every row as data, even one that looks like a total or mean")
	flags.Func("decimal", "the decimal `MARK`: point or comma (default as the numbers show)", choice(&o.read.Decimal, "point or comma",
		map[string]rune{"point": '.', ".": '.', "comma": ',', ",": ','}))
	flags.Func("delimiter", "the `CHARACTER` between cells, or tab or space (default as the header shows)", o.setDelimiter)
	o.server.addFlags(flags)
	flags.StringVar(&o.read.Encoding, "encoding", "", "the text's encoding, by a `NAME` such as windows-1252 (default UTF-8)")
}

// choice returns the setter of a flag that takes one of a few words.
func choice[T any](dst *T, want string, values map[string]T) func(string) error {
	return func(word string) error {
		value, ok := values[word]
		if !ok {
			return errors.New("want " + want)
		}
		*dst = value
		return nil
	}
}

func (o *dataOptions) setDelimiter(text string) error {
	if len(text) == 1 {
		o.read.Delimiter = rune(text[0])
		return nil
	}
	return choice(&o.read.Delimiter, "one character, or tab or space",
		map[string]rune{"tab": '\t', `\t`: '\t', "space": ' ', "comma": ',', "semicolon": ';'})(text)
}

func (o *dataOptions) addSkipped(list string) error {
	const most = 1_000_000
	for item := range strings.SplitSeq(list, ",") {
		from, to, isRange := strings.Cut(strings.TrimSpace(item), "-")
		if !isRange {
			to = from
		}
		first, err1 := strconv.Atoi(from)
		last, err2 := strconv.Atoi(to)
		if err1 != nil || err2 != nil || first < 1 || last < first {
			return errors.New("want line numbers from 1 up, as in 2 or 1-3,40")
		}
		if last-first >= most-len(o.read.Skip) {
			return fmt.Errorf("at most %d lines may be skipped; --where selects rows", most)
		}
		for i := range last - first + 1 {
			o.read.Skip = append(o.read.Skip, first+i)
		}
	}
	return nil
}

// check takes the files from the arguments.
func (o *dataOptions) check(args []string) error {
	if len(args) == 0 {
		return errors.New("want one data file or more, or - for standard input")
	}
	if err := o.server.check(args, &o.read); err != nil {
		return err
	}
	if len(args) > 1 && slices.Contains(args, "-") {
		return errors.New("standard input cannot be stacked with other files")
	}
	o.files = args
	return o.read.Check()
}

func (o *dataOptions) load(ctx context.Context, uses []model.Use) (data *model.Data, err error) {
	if o.server.address != nil {
		data, err = o.server.load(ctx, uses, &o.read)
	} else if o.again && o.files[0] == "-" {
		if o.piped == nil {
			if o.piped, err = hold(os.Stdin, "standard input", mostHeld); err != nil {
				return nil, err
			}
		}
		data, err = dataset.Read(ctx, bytes.NewReader(o.piped), "standard input", uses, &o.read)
	} else {
		data, err = dataset.Stack(ctx, o.files, uses, &o.read)
	}
	if err != nil {
		return nil, withDataFlags(err)
	}
	o.omitted = mle.Omitted{Dropped: data.Source.Dropped, Excluded: data.Source.Excluded}
	if slices.ContainsFunc(uses, func(u model.Use) bool { return u.OtherEnd != "" }) {
		o.openEnded = countOpenEnded(data, uses)
	}
	o.doubts, o.durations = nil, data.Source.Durations
	for _, c := range data.Columns {
		if a, b, found := lookAlikes(c.Text); found {
			o.doubts = append(o.doubts, fmt.Sprintf("the column %q holds both %.40q and %.40q, which count as different values", c.Name, a, b))
		}
	}
	runtime.GC() // or the reader's garbage would be collected during the fit
	return data, nil
}

// lookAlikes finds two values that may be one, typed in two ways.
func lookAlikes(values []string) (a, b string, found bool) {
	const mostValues = 2000 // more are identifiers
	const exactDigits = 15  // longer numbers that differ may round to one
	seen, plain := map[string]bool{}, map[string]string{}
	for _, value := range values {
		if seen[value] {
			continue
		}
		key := strings.Join(strings.Fields(strings.TrimRight(strings.ToLower(norm.NFKC.String(value)), ".")), " ")
		if x, err := strconv.ParseFloat(key, 64); err == nil && len(key) <= exactDigits {
			key = fmt.Sprint(x)
		}
		if other, ok := plain[key]; ok {
			return other, value, true
		}
		seen[value], plain[key] = true, value
		if len(seen) > mostValues {
			break
		}
	}
	return "", "", false
}

// noting adds to a command some notes on standard error: doubts about the data, and the
// count of the rows left out if the answer is CSV, which has no place for it.
func (o *dataOptions) noting(output *outputOptions, run func(*cobra.Command, []string) error) func(*cobra.Command, []string) error {
	return func(command *cobra.Command, args []string) error {
		output.database, o.server.stderr = o.server.cost, command.ErrOrStderr()
		err := run(command, args)
		o.server.close()
		for _, doubt := range o.doubts {
			fmt.Fprintln(command.ErrOrStderr(), "mle: note:", doubt)
		}
		if output.csv && o.openEnded > 0 {
			fmt.Fprintf(command.ErrOrStderr(), "mle: rows with a missing end, taken as open: %d\n", o.openEnded)
		}
		if output.csv && o.durations != nil {
			fmt.Fprintf(command.ErrOrStderr(), "mle: note: durations are in days: %q\n", strings.Join(o.durations, ", "))
		}
		if output.csv && o.omitted != (mle.Omitted{}) {
			fmt.Fprintf(command.ErrOrStderr(), "mle: rows left out: %d for a missing value, %d by --where\n", o.omitted.Dropped, o.omitted.Excluded)
		}
		return err
	}
}
