package dataset_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/mle/mle/model"
)

// cellsOfX returns a file whose column x has the cells that bars part.
func cellsOfX(cells string) string {
	return "x\ty\n" + strings.ReplaceAll(cells, "|", "\t0\n") + "\t0\n"
}

func TestLabelsThatAreEqualAsNumbers(t *testing.T) {
	for cells, want := range map[string]string{
		"3.1|3.10|3.2": `["3.1" "3.10" "3.2"]`,
		"007|7":        `["007" "7"]`,
		"1E3|10E2":     `["1E3" "10E2"]`,
		"007|7|null":   "line 4…missing",
		"01|10|0.50":   "[1 10 0.5]",
	} {
		if got := shown(read(cellsOfX(cells), []model.Use{{Name: "x", Kind: model.AsLevels}}, options{})); !matches(got, want) {
			t.Errorf("%s: got %s, want %s", cells, got, want)
		}
	}
}

func TestConditionOnLabels(t *testing.T) {
	for text, want := range map[string]string{
		`x == 3.1`:              `line 3…both 3.1 and 3.10…x == "3.10"`,
		`7 != x`:                "line 5…both 7 and 007",
		`x == "3.10"`:           `["3.10"]`,
		`x == 2`:                `["2" "2.0"]`,
		`x >= 3.1 and x <= 3.1`: `["3.1" "3.10"]`,
	} {
		where, err := model.ParseCondition(text)
		if err != nil {
			t.Fatal(err)
		}
		got := shown(read(cellsOfX("3.1|3.10|7|007|2|2.0"), []model.Use{{Name: "x", Kind: model.AsText}}, options{Where: where}))
		if !matches(got, want) {
			t.Errorf("%s: got %s, want %s", text, got, want)
		}
	}
}

func TestNewRowsKeepLabelsApart(t *testing.T) {
	draft, err := model.Parse("param m[x]\ny ~ normal(m[x], 1)")
	if err != nil {
		t.Fatal(err)
	}
	for _, tc := range []struct{ fitted, new, want string }{
		{"3.1|007", "007|3.1", "[1 0]"},
		{"1|2", "2.0|1", "[1 0]"},
		{"3.1|3.10", "3.10", "[1]"},
		{"3.1|007", "3.1|3.10", `line 3: x is "3.10", a level that the fitted data lacks`},
		{"3.1|007", "3.10", "line 2: x is 3.10, and the fitted data has 3.1"},
		{"3.1|007", "3.1|7", "line 3: x is 7, and the fitted data has 007"},
	} {
		data, err := read(cellsOfX(tc.fitted), draft.Uses(), options{})
		if err != nil {
			t.Fatal(err)
		}
		bound, err := draft.Bind(data)
		if err != nil {
			t.Fatal(err)
		}
		coded, err := draft.WithCoding(bound.Coding)
		if err != nil {
			t.Fatal(err)
		}
		if data, err = read(cellsOfX(tc.new), coded.Uses(), options{}); err != nil {
			t.Fatal(err)
		}
		applied, err := coded.Apply(data, []float64{0, 0})
		got := fmt.Sprint(err)
		if err == nil {
			got = fmt.Sprint(applied.Rows.Columns[slices.Index(applied.Rows.Names, "x")])
		}
		if !matches(got, tc.want) {
			t.Errorf("%s, then %s: got %s, want %s", tc.fitted, tc.new, got, tc.want)
		}
	}
}

func TestQuantitiesAreNoFactors(t *testing.T) {
	term, factor := []model.Use{{Name: "x", Kind: model.AsEither}}, []model.Use{{Name: "x", Kind: model.AsLevels}}
	const quantities = "5%|-2,5 %|$12|-$1,200.50|($3)|12,50 €|£3k|R$ 5|EUR 12|2024-01-31|2024-01-31T09:30:00Z|2024/1/31|" +
		"1/31/24|31.01.2024|31-Jan-24|31JAN2024|January 31, 2024|1/31/2024 9:30|9:30|9:30 PM"
	for cell := range strings.SplitSeq(quantities, "|") {
		file := cellsOfX(cell + "|" + cell)
		if got := shown(read(file, term, options{})); !matches(got, "line 2…want a number…factor(x)") {
			t.Errorf("%s as a term: got %s", cell, got)
		}
		if got := shown(read(file, factor, options{})); got != fmt.Sprintf("%q", []string{cell, cell}) {
			t.Errorf("%s as a factor: got %s", cell, got)
		}
	}
	for cell := range strings.SplitSeq("<5%|$0-$10|18-24|2023-24|1.2.3|May|USD|A1|1:1|5 mg|P1", "|") {
		if got := shown(read(cellsOfX(cell+"|b"), term, options{})); got != fmt.Sprintf("%q", []string{cell, "b"}) {
			t.Errorf("%s: got %s", cell, got)
		}
	}
}

func TestVerbatim(t *testing.T) {
	uses := []model.Use{{Name: "x", Kind: model.AsLevels}, {Name: "y", Kind: model.AsLevels}}
	for _, tc := range []struct{ file, column, want string }{
		{"x,y\nNA,1\nZA,2\n", "x", `["NA" "ZA"]`},
		{"x,y\nNA,1\nZA,2\n", "y", "line 2: x is NA…Verbatim"},
		{"x,y\nNA,1\n,2\n", "x", "line 3: x is empty"},
		{"x,y\nNA,1\nZA,NA\n", "x", "line 3: y is NA"},
		{"x,y\nNA,1\n", "z", "there is no column z"},
	} {
		if got := shown(read(tc.file, uses, options{Verbatim: []string{tc.column}})); !matches(got, tc.want) {
			t.Errorf("%q, %s: got %s, want %s", tc.file, tc.column, got, tc.want)
		}
	}
}
