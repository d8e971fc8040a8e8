package dataset_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"slices"
	"strings"
	"testing"
	"testing/iotest"
	"time"

	"github.com/mle/mle/dataset"
	"github.com/mle/mle/model"
	"golang.org/x/text/encoding/unicode"
)

type options = dataset.Options

var usesX = []model.Use{{Name: "x"}}

func read(file string, uses []model.Use, o options) (*model.Data, error) {
	return dataset.Read(context.Background(), strings.NewReader(file), "f", uses, &o)
}

// shown returns the first column, or the error.
func shown(data *model.Data, err error) string {
	switch {
	case err != nil:
		return err.Error()
	case len(data.Columns) == 0:
		return "no column"
	case data.Columns[0].Text != nil:
		return fmt.Sprintf("%q", data.Columns[0].Text)
	}
	return fmt.Sprint(data.Columns[0].Numbers)
}

// matches reports whether got holds the parts of want, which are parted by "…".
func matches(got, want string) bool {
	return !slices.ContainsFunc(strings.Split(want, "…"), func(part string) bool { return !strings.Contains(got, part) })
}

func TestFormsOfOneFile(t *testing.T) {
	const clean = "x,note\n1.5,a\n-2e3,NA\n-Inf,\n"
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(strings.ReplaceAll(clean, ",", "\t"))
	if err != nil {
		t.Fatal(err)
	}
	for name, file := range map[string]string{
		"clean":               clean,
		"BOM":                 "\ufeff" + clean,
		"UTF-16 with tabs":    utf16,
		"CRLF":                strings.ReplaceAll(clean, "\n", "\r\n"),
		"CR":                  strings.ReplaceAll(clean, "\n", "\r"),
		"bars":                strings.ReplaceAll(clean, ",", "|"),
		"semicolons":          strings.ReplaceAll(clean, ",", ";"),
		"decimal commas":      "x;note, long\n1,5;a\n-2000;b, c\n-Inf;\n",
		"quoted commas":       "x,note\n\"1,5\",a\n-2000,b\n-Inf,\n",
		"thousands":           "x,note\n1.5,a\n\"-2,000.0\",b\n-Inf,\n",
		"German thousands":    "x;note\n1,5;a\n−2.000,0;b\n-Inf;\n",
		"French thousands":    "x;note\n1,5;a\n-2\u202f000;b\n-Inf;\n",
		"Excel's hint":        "sep=;\nx;note\n1,5;a\n-2000;b\n-Inf;\n",
		"aligned":             "  n   x\n  1   1.5\n  2  -2000 \n\n  3\t-Inf\n",
		"spaces":              " x , note\n 1.5\u00a0,a\n \"-2e3\" , \"b,\nc\"\n\n-inf,\xff",
		"empty rows":          "\n,\nx,note\n,\n1.5,a\n\n-2e3,\n , \n-Inf,\n,\n",
		"title":               "Trial 4, 5\" pipes\nRun in May\n\n" + clean,
		"padded title":        "Trial 4,\n2024,\n,\n" + clean,
		"title like a column": "X\n" + clean,
		"comments":            "# made by, 3, x2\n" + clean,
		"letter case":         strings.ToUpper(clean),
		"exact case first":    "X,x\n0,1.5\n0,-2e3\n0,-Inf\n",
		"trailing delimiters": "x,n\n1.5,a,\n-2e3,b,\n-Inf,c,\n",
		"one column":          "\nx\n1.5\n-2000\n-INF\n\n\n",
		"one column, commas":  "x\n1,5\n-2000\n-INF\n",
		"one column, title":   "Trial 4\n\nx\n1.5\n-2000\n-INF\n",
		"bare column":         "1.5\n-2000\n-Inf",
		"twin unused":         "y,x,y,\n,1.5,,\n,-2e3,,\n,-Inf,,\n",
	} {
		if got := shown(read(file, usesX, options{})); got != "[1.5 -2000 -Inf]" {
			t.Errorf("%s: got %s", name, got)
		}
	}
}

func TestAmbiguousFilesAndTheirFlags(t *testing.T) {
	for _, tc := range []struct {
		file, message string
		settled       options
		want          string
	}{
		{"x\n1,234\n", "line 2: x is 1,234…Options.Decimal", options{Decimal: ','}, "[1.234]"},
		{"x,y\n1.5,a\n\"1,234\",b\n", "line 3: x is 1,234…Options.Decimal", options{Decimal: '.'}, "[1.5 1234]"},
		{"x;y\n1.234;a\n5;b\n", "line 2: x is 1.234…Options.Decimal", options{Decimal: ','}, "[1234 5]"},
		{"x\ty\n1.234\t2,5\n", "line 2: x is 1.234…Options.Decimal", options{Decimal: ','}, "[1234]"},
		{"x,y\n-,m\n1,2\n", "line 2…units…Options.Skip = []int{2}", options{Skip: []int{2}}, "[1]"},
		{"1,5\n2,5\n", "line 1 holds numbers…Options.Decimal = ','", options{Decimal: ','}, "[1.5 2.5]"},
		{"x,y\nkg,m\n1,2\n", "line 2…units…Options.Skip = []int{2}", options{Skip: []int{2}}, "[1]"},
		{"id,x\na,1\nb,2\nTotal,3\n", "line 4…totals…Options.Skip = []int{4}", options{Skip: []int{4}}, "[1 2]"},
		{"id,x\na,1\nb,2\nc,4\n,7\n", "line 5…sum…Options.KeepTotals", options{KeepTotals: true}, "[1 2 4 7]"},
		{"x\n4.51\n5\n3\n4\n3.5\n20.01\n", "line 7…sum", options{Skip: []int{7}}, "[4.51 5 3 4 3.5]"},
		{"g,x\na,1\na,2\nb,4\nAverage,2.33\n", "line 5…totals", options{Skip: []int{5}}, "[1 2 4]"},
		{"x,y\n1,2\nSource: us\n", "line 3…Options.Skip = []int{3}", options{Skip: []int{3}}, "[1]"},
		{"x,y\n1,2\nN/A,3\n", "line 3: x is N/A…Options.DropMissing = true", options{DropMissing: true}, "[1]"},
		{"x\n1\n\n2\n", "line 3: x is empty", options{DropMissing: true}, "[1 2]"},
		{"x\x00\n\x001\x00", "binary…Options.Encoding", options{Encoding: "utf-16le"}, "[1]"},
	} {
		if got := shown(read(tc.file, usesX, options{})); !matches(got, tc.message) {
			t.Errorf("%q: got %s, want %s", tc.file, got, tc.message)
		}
		if got := shown(read(tc.file, usesX, tc.settled)); got != tc.want {
			t.Errorf("%q with %+v: got %s, want %s", tc.file, tc.settled, got, tc.want)
		}
	}
}

func TestKinds(t *testing.T) {
	for _, tc := range []struct {
		kind        model.Kind
		cells, want string
	}{
		{model.AsNumbers, "TRUE false 2", "[1 0 2]"},
		{model.AsNumbers, "1 2 3", "[1 2 3]"}, // not totals
		{model.AsNumbers, "-3 3 -2 2 0.5 0.5", "[-3 3 -2 2 0.5 0.5]"},
		{model.AsNumbers, "-5.5 -2 1 6 7 3.5 10", "[-5.5 -2 1 6 7 3.5 10]"},
		{model.AsNumbers, "-5.4 -2 1 6 7 3.5 10.1", "[-5.4 -2 1 6 7 3.5 10.1]"},
		{model.AsNumbers, "-5.400001 -2 1 6 7 3.5 10.099999", "line 8…totals"},
		{model.AsText, "01 1 None", `["01" "1" "None"]`},
		{model.AsText, "total a total", `["total" "a" "total"]`},
		{model.AsText, "'=1+1 '-ve 's", `["=1+1" "-ve" "'s"]`},
		{model.AsText, "good good poor average", `["good" "good" "poor" "average"]`},
		{model.AsText, "a NA", "line 3: x is NA"},
		{model.AsText, "a \xe9", "line 3…Options.Encoding"},
		{model.AsLevels, "01 1 2.0", `["01" "1" "2.0"]`},
		{model.AsLevels, "01 1 b", `["01" "1" "b"]`},
		{model.AsLevels, "1 null 2", "line 3: x is null, a missing"},
		{model.AsLevels, "9007199254740992 9007199254740993", `["9007199254740992" "9007199254740993"]`},
		{model.AsEither, "1 2.5", "[1 2.5]"},
		{model.AsEither, "a none", `["a" "none"]`},
		{model.AsEither, "1 2 ten 4", "line 4…factor(x)"},
		{model.AsEither, `"1,234" "2,345"`, "line 2…Options.Decimal"},
		{model.AsEither, "a #REF!", "line 3…spreadsheet error"},
	} {
		file := "x,y\n" + strings.ReplaceAll(tc.cells, " ", ",0\n") + ",0\n"
		if got := shown(read(file, []model.Use{{Name: "x", Kind: tc.kind}}, options{})); !matches(got, tc.want) {
			t.Errorf("kind %d, %s: got %s, want %s", tc.kind, tc.cells, got, tc.want)
		}
	}
}

func TestBadData(t *testing.T) {
	for file, want := range map[string]string{
		"":                           "the file is empty",
		"x\n":                        "the file has a header but no rows",
		"x,y\n1,2\n,3\n":             "line 3: x is empty",
		"x\n1\n\"\"\n":               "line 3: x is empty",
		"x\nNaN\n":                   "line 2: x is NaN",
		"x\n1\nten\n":                `line 3: x is "ten", want a number`,
		"x\n1_0\n":                   `line 2: x is "1_0", want a number`,
		"x\n0x1p2\n":                 `line 2: x is "0x1p2", want a number`,
		"x\n5%\n":                    `line 2: x is "5%", want a number`,
		"x\n1e999\n":                 "line 2: x is 1e999, which is too large",
		"x;y\n1.5;a\n2,5;b\n":        "line 3: x is 2,5, which is not written like",
		"y,x\n1\n":                   "line 2: the row's number of cells is 1, but the header's is 2",
		"x,y,z\n1,2,\n1,234,5,\n":    "line 3: the row's number of cells is 4",
		"x,x\n1,2\n":                 "line 1: two columns are called x",
		"X,X\n1,2\n":                 "line 1: x could be",
		"x,y\n1,\"a\n2,b":            "line 2: a quoted cell lacks",
		"\x89PNG\r\n\x1a\n\x00\x00":  "the file is binary",
		"\x1f\x8b\x08":               "the gzip file is damaged",
		"PK\x03\x04":                 "the file is damaged",
		"PAR1\x15":                   "the Parquet file is damaged",
		strings.Repeat("x", 5<<20):   "line 1: the row is longer than 4 MiB",
		strings.Repeat("x,", 200000): "line 1: there are more than 100000 columns",
	} {
		if got := shown(read(file, usesX, options{})); !strings.HasPrefix(got, "f: "+want) {
			t.Errorf("%.40q: got %.200s, want %q", file, got, want)
		}
	}
}

func TestWhere(t *testing.T) {
	const file = "site,x\na,1\nb,broken\n,2\na,NA\n\na,5\nTotal,8\n"
	for condition, want := range map[string]string{
		`site == "a"`: "[1 5], 2 dropped, 2 excluded, f: line 7",
		`site != "a"`: `line 3: x is "broken"`,
		`x > 0`:       `line 3: x is "broken"`,
		`y > 0`:       "no column y",
		`1 > 2`:       "none of the 6 rows",
	} {
		where, err := model.ParseCondition(condition)
		if err != nil {
			t.Fatal(err)
		}
		data, err := read(file, usesX, options{Where: where, DropMissing: true})
		got := shown(data, err)
		if err == nil {
			got += fmt.Sprintf(", %d dropped, %d excluded, %s", data.Source.Dropped, data.Source.Excluded, data.Where(1))
		}
		if !matches(got, want) {
			t.Errorf("%s: got %s, want %s", condition, got, want)
		}
	}
}

// The file spans many chunks, whose ends fall within quoted cells.
func TestManyChunks(t *testing.T) {
	const rows = 150_000
	var file strings.Builder
	file.WriteString("x,g\n")
	for i := range rows {
		fmt.Fprintf(&file, "%v,\"a\"\"\r\n%d,\"\n", math.Sqrt(float64(i)), i%977)
	}
	uses := []model.Use{{Name: "x"}, {Name: "g", Kind: model.AsText}}
	data, err := read(file.String(), uses, options{})
	if err != nil || data.Source.Rows != rows {
		t.Fatal(err)
	}
	for i := range rows {
		x, g, line := data.Columns[0].Numbers[i], data.Columns[1].Text[i], data.Source.Line(i)
		if x != math.Sqrt(float64(i)) || g != fmt.Sprintf("a\"\n%d,", i%977) || line != 2+2*i {
			t.Fatalf("row %d is %v, %q on line %d", i, x, g, line)
		}
	}
	stray := "x,g\n1,a\n2,\"b\n" + strings.Repeat("3,c\n", 3<<20)
	if got := shown(read(stray, uses, options{})); !matches(got, "line 3: a quoted cell lacks") {
		t.Errorf("a stray quote: got %.200s", got)
	}
}

func TestBrokenOffStream(t *testing.T) {
	for _, rows := range []int{10, 3 << 20} {
		r := io.MultiReader(strings.NewReader("x\n"+strings.Repeat("1\n", rows)), iotest.ErrReader(io.ErrUnexpectedEOF))
		if _, err := dataset.Read(t.Context(), r, "f", usesX, nil); !errors.Is(err, io.ErrUnexpectedEOF) {
			t.Errorf("%d rows: got %v", rows, err)
		}
	}
}

func TestCancelWhileWaitingForInput(t *testing.T) {
	r, w, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	defer r.Close()
	defer w.Close()
	ctx, cancel := context.WithCancel(t.Context())
	go func() {
		w.WriteString("x\n" + strings.Repeat("1\n", 100_000)) // more than a pipe holds
		cancel()
		if errors.Is(r.SetWriteDeadline(time.Time{}), os.ErrNoDeadline) {
			w.Close()
		}
	}()
	if _, err := dataset.Read(ctx, r, "pipe", usesX, nil); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}
