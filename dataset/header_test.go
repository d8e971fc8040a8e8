package dataset_test

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"strings"
	"testing"

	"github.com/mle/mle/model"
)

func gzipped(text string) string {
	var b bytes.Buffer
	w := gzip.NewWriter(&b)
	w.Write([]byte(text))
	w.Close()
	return b.String()
}

// In the files below, ' stands for a double quote and | for a newline.
var expand = strings.NewReplacer("'", `"`, "|", "\n").Replace

func TestFilesAsProgramsWriteThem(t *testing.T) {
	for name, file := range map[string]string{
		"R":                      `'x' 'g'|'1' 1.5 'a b'|'2' 2 'c'|'3' 4.5 'c'`,
		"R, one column":          `'x'|'1' 1.5|'2' 2|'3' 4.5`,
		"R, named rows":          `'n','x'|'Fiat 128',7,1.5|'Volvo',8,2|'Valiant',9,4.5`,
		"R, no quotes":           "n\tx|Fiat 128\t7\t1.5|Volvo\t8\t2|Valiant\t9\t4.5",
		"R, no quotes, commas":   "n,x|1,7,1.5|2,8,2|3,9,4.5",
		"R, empty last column":   "'x'\t'g'|'1'\t1.5\t|'4'\t2\t|'7'\t4.5\t",
		"R, decimal commas":      `'x';'g'|'1';1,5;'a'|'2';2;'b'|'3';4,5;'c'`,
		"R, escapes":             `'g' 'x'|'5\' nail' 1.5|'5\'' 2|'\'a\', b' 4.5`,
		"paths":                  `g,x|'C:\',1.5|'D:\a\',2|'''b\''',4.5`,
		"bare quotes":            `g,x|5' nail,1.5|a 'b' c,2|6',4.5`,
		"ends in a delimiter":    "t,x|1,1.5,|2,2,|3,4.5,",
		"the same with an id":    `'id','x','y'|'1',1.5,0,|'2',2,0,|'3',4.5,0,`,
		"NumPy":                  "# x,y|1.5,0|2,0|4.5,0",
		"NumPy, spaces":          "# Run 4|# y x|0 1.5|0 2|0 4.5",
		"NumPy, one column":      "# x|1.5|2|4.5",
		"a column called #":      "#\tx|1\t1.5|2\t2|3\t4.5",
		"a comment, then header": "# x, y in m|x,y|1.5,0|2,0|4.5,0",
		"bare column B, commas":  ";;|;1,5;|;2;|;4,5;",
		"bare column B":          ",|,1.5|,2|,4.5|,",
	} {
		for _, file := range []string{expand(file), gzipped(expand(file))} {
			if got := shown(read(file, usesX, options{})); got != "[1.5 2 4.5]" {
				t.Errorf("%s: got %s", name, got)
			}
		}
	}
}

func TestAllColumnsLeaveOutRowNames(t *testing.T) {
	data, err := read(expand(`'x' 'y'|'a' 1 2|'b' 3 5`), nil, options{})
	if got := shown(data, err); got != "[1 3]" || len(data.Columns) != 2 {
		t.Errorf("got %s", got)
	}
}

func TestEscapedQuotesInText(t *testing.T) {
	got := shown(read(expand(`'g' 'x'|'5\' nail' 1|'a\b\'' 2`), []model.Use{{Name: "g", Kind: model.AsText}}, options{}))
	if want := fmt.Sprintf("%q", []string{`5" nail`, `a\b"`}); got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestDoubtfulHeaders(t *testing.T) {
	for file, want := range map[string]string{
		"0|1.5|2.0|4.5":                   "line 1: 0 is unlike…header…Options.Skip = []int{1}",
		"2024|1.51234|2.00017|4.51234":    "line 1: 2024 is unlike",
		"0|51|52|49|50|48|53|47|51|50|55": "line 1: 0 is unlike",
		"0|3|1|2|5|4|1|1|2|3|6":           "[0 3 1",
		"0|1.51234|0|2.00017|4.51234":     "[0 1.51234",
		"5|1.5|2.1|4.5":                   "[5 1.5",
		"0,1|1.5,2.5|3.5,4.5":             "line 1 holds numbers, want a header",
		"x,y|1,7,|2,8,|3,9,":              "line 1…row names",
		"n,x|1,7,5|2,8,25|3,9,5":          "line 2…a cell with a comma needs quotes",
		"id\tx|1\t7\t5|2\t8\t2|3\t9\t5":   "line 2…one name for each column",
		gzipped("x\n1\n2\n")[:20]:         "the gzip file is damaged",
		gzipped(gzipped("x\n1\n2\n")):     "compressed twice",
	} {
		if file[0] != 0x1f {
			file = expand(file)
		}
		if got := shown(read(file, usesX, options{})); !matches(got, want) {
			t.Errorf("%q: got %s, want %s", file, got, want)
		}
	}
}

// Skipping a row that holds a value would lose it.
func TestNoAdviceToSkipData(t *testing.T) {
	for _, file := range []string{
		"x,y|1,2|3|4,5",
		"x,y|1,2|3,4,5|6,7",
		"x|<0.5|2|3",
		"x|1|2|>100",
		"x,y|ND,1|2,3|4,5",
		"x,y|2,3|4,5|lost,6",
	} {
		if _, err := read(expand(file), usesX, options{}); err == nil || toSkip(err) != nil {
			t.Errorf("%s: got %v", file, err)
		}
	}
}

func TestAdviceWhereAGapMayBeAValue(t *testing.T) {
	for file, want := range map[string]string{
		"x,y|1,1|,2|,3|2,4|,5": "same as above",
		"x,y|1,1|-,2|3,3":      "if it means zero",
		"x,y|1,1|,2|3,3":       "a missing value; Options.DropMissing",
	} {
		if got := shown(read(expand(file), usesX, options{})); !matches(got, want) {
			t.Errorf("%s: got %s, want %s", file, got, want)
		}
	}
}

// Bare quotes upset the count by which a file is cut into chunks.
func TestBareQuotesAmongCellsOfSeveralLines(t *testing.T) {
	const rows = 100_000
	var file strings.Builder
	file.WriteString("x,part,note\n")
	for i := range rows {
		fmt.Fprintf(&file, "%d,%d\" pipe,\"a\n-1,b,c\n\"\n", i, i%7)
	}
	data, err := read(file.String(), usesX, options{})
	if err != nil || data.Source.Rows != rows {
		t.Fatal(err)
	}
	for i, x := range data.Columns[0].Numbers {
		if line := data.Source.Line(i); x != float64(i) || line != 2+3*i {
			t.Fatalf("row %d is %v, on line %d", i, x, line)
		}
	}
}
