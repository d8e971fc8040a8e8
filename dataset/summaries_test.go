package dataset_test

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/parquet-go/parquet-go"
	"github.com/mle/mle/dataset"
	"github.com/mle/mle/model"
)

// toSkip returns the lines that an error advises to skip.
func toSkip(err error) (lines []int) {
	if e, ok := errors.AsType[*dataset.OptionError](err); ok {
		e.Reword(func(s dataset.Setting) string {
			if s.Field == "Skip" && lines == nil {
				lines = s.Value.([]int)
			}
			return ""
		})
	}
	return lines
}

// In each file, the rows marked ! are summaries. They must be named, all at once, and no others.
func TestSummaryRows(t *testing.T) {
	const body = "a,2|b,4|c,9|" // sum 15, mean 5, median 4, SD 3.606
	for name, rows := range map[string]string{
		"footer":              body + "!Total,15|!Mean,5|!SD,3.61",
		"footer, no total":    body + "!N,3|!Std. Dev.,3.6|!Min,2|!Max,9",
		"footer out of date":  body + "!TOTAL:,99|!SD,1",
		"footer with a gap":   body + "!Total,|!Mean,5",
		"pandas' describe":    body + "!count,3|!mean,5|!std,3.605551|!min,2|!25%,3|!50%,4|!75%,6.5|!max,9",
		"lone median":         body + "!Median,4",
		"lone SD":             body + "!S.D.,3.61",
		"margin":              body + "!All,15",
		"above":               "!Total (kg),15|!Mean,5|" + body,
		"before a note":       body + "!Total,15|Source: us,",
		"no label, a note":    body + "!,15|Source: us,",
		"subtotals":           body + "!Subtotal,15|d,1|!Sub-total,1|e,7|!Grand Total,23",
		"totals of groups":    body + "!Total,15|d,1|e,7|!Total,8|f,3",
		"totals above groups": "!Total,15|" + body + "!Total,8|d,1|e,7",
		"means of groups":     body + "!Mean,5|d,1|e,7|!Mean,4|f,3",
		"named subtotals":     "p,1|p,2|!p Total,3|q,5|q,6|!q Total,11|!Grand Total,14",
		"subtotals of rates":  "p,1|p,2|!p Total,1.2|q,5|q,6|!q Total,5.9",
		"German":              body + "!Summe,15|!Mittelwert,5",
		"a state, a total":    "ND,2|NE,4|SD,9|!Total,15",

		"states":        "ND,2|SD,4|SE,9|TN,1|N,7",
		"a name":        body + "Max,7",
		"a grade":       "good,9|average,6|poor,1|good,8|average,3|poor,2|average,7",
		"a level":       "total,2|total,4|partial,9|total,1|partial,3",
		"statistics":    "min,1|mean,2|max,3|min,2|mean,5|max,7",
		"titles":        "Up,2|Total Recall,4|Mean Streets,9|Heat,1",
		"like, not one": body + "Totally,15.5|Summer,3",
	} {
		var (
			summaries []int
			want      []string
		)
		for i, row := range strings.Split(rows, "|") {
			if _, x, _ := strings.Cut(row, ","); strings.HasPrefix(row, "!") {
				summaries = append(summaries, i+2)
			} else if x != "" {
				want = append(want, x)
			}
		}
		file := "g,x\n" + strings.NewReplacer("|", "\n", "!", "").Replace(rows)
		o := options{DropMissing: strings.HasSuffix(name, "a note")}
		_, err := read(file, usesX, o)
		if o.Skip = toSkip(err); !slices.Equal(o.Skip, summaries) {
			t.Errorf("%s: got %v, want advice to skip %v", name, err, summaries)
		}
		if got := shown(read(file, usesX, o)); got != fmt.Sprint(want) {
			t.Errorf("%s: got %s, want %s", name, got, want)
		}
	}
}

func TestFooterWithALabelThatIsNotKnown(t *testing.T) {
	got := shown(read("g,x\na,2\nb,4\nc,9\nTotal,15\nSpread,7\nMean,5\n", usesX, options{}))
	if !matches(got, "[]int{5, 7}…rows from line 6 on") {
		t.Errorf("got %s", got)
	}
}

func TestTotalsAsALevel(t *testing.T) {
	var file strings.Builder
	file.WriteString("x,sex,smokes\n")
	for i := range 30_000 { // many chunks
		fmt.Fprintf(&file, "%d,f,N\n%d,m,N\n%d,Total,N\n", i+1, i+5, 2*i+6)
	}
	uses := []model.Use{{Name: "x"}, {Name: "sex", Kind: model.AsText}}
	if got := shown(read(file.String(), uses, options{})); !matches(got, "line 4 and…totals…Options.Where") {
		t.Errorf("got %.200s", got)
	}
	for condition, rows := range map[string]int{`sex != "Total"`: 60_000, `sex == "Total"`: 30_000} {
		where, err := model.ParseCondition(condition)
		if err != nil {
			t.Fatal(err)
		}
		if data, err := read(file.String(), uses, options{Where: where}); err != nil || data.Source.Rows != rows {
			t.Errorf("%s: got %v, want %d rows", condition, err, rows)
		}
	}
	const firms = "x,sex\n5,BP\n7,Total\n3,Eni\n6,BP\n9,Total\n2,Eni\n"
	if got := shown(read(firms, uses, options{})); got != "[5 7 3 6 9 2]" {
		t.Errorf("a firm called Total: got %s", got)
	}
}

func TestSummaryRowsInParquet(t *testing.T) {
	type row struct {
		X     float64 `parquet:"x"`
		Index string  `parquet:"index"`
	}
	for _, n := range []int{5, 120_000} {
		rows := slices.Repeat([]row{{2, "a"}}, n)
		var file bytes.Buffer
		if err := parquet.Write(&file, append(rows, row{7, "Total"}, row{1, "SD"}), parquet.MaxRowsPerRowGroup(50_000)); err != nil {
			t.Fatal(err)
		}
		if _, err := read(file.String(), usesX, options{}); !slices.Equal(toSkip(err), []int{n + 1, n + 2}) {
			t.Errorf("%d rows: got %v", n, err)
		}
	}
}
