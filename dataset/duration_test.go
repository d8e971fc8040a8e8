package dataset_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/mle/mle/dataset"
	"github.com/mle/mle/model"
)

const spansInDays = "[1.5 0.25 400]"

func TestDurationsInBinaryFiles(t *testing.T) {
	for file, names := range map[string]string{
		"pandas.parquet": "s ms us ns", "fastparquet.parquet": "us ns", "polars.parquet": "us", "intervals.parquet": "span", "xlsxwriter.xlsx": "hours minutes",
	} {
		for name := range strings.FieldsSeq(names) {
			for _, kind := range []model.Kind{model.AsNumbers, model.AsEither} {
				data, err := dataset.Load(t.Context(), "testdata/"+file, []model.Use{{Name: name, Kind: kind}}, nil)
				if got := shown(data, err); got != spansInDays || !slices.Equal(data.Source.Durations, []string{name}) {
					t.Errorf("%s, %s: got %s, or it is not named as a duration", file, name, got)
				}
			}
		}
	}
	checkColumns(t, "fastparquet.parquet", model.AsNumbers, map[string]string{"s ms": "two different units"})
	checkColumns(t, "polars.parquet", model.AsNumbers, map[string]string{"count": "[1 2 4]"})
	checkColumns(t, "intervals.parquet", model.AsEither, map[string]string{"months": "line 2…interval with months"})
	checkColumns(t, "xlsxwriter.xlsx", model.AsNumbers, map[string]string{"time": "line 2…date or time"})
}

func TestDurationsInText(t *testing.T) {
	for cells, want := range map[string]string{
		"1 days 12:00:00|0 days 06:00:00|400 days 00:00:00": spansInDays,
		`"1 day, 12:00:00"|6:00:00|"400 days, 0:00:00"`:     spansInDays,
		"1.5 days|0.25 days|400 days":                       spansInDays,
		"36:00:00|06:00:00|9600:00:00":                      spansInDays,
		"P1DT12H|PT360M|P57W1D":                             spansInDays,
		"-1 days +18:00:00|-PT6H|-06:00:00":                 "[-0.25 -0.25 -0.25]",
		"12:00:00|24:00:00":                                 "line 2…date or time",
		"3 days|5":                                          "line 2…duration…no unit",
		"3 days|NaT":                                        "line 3…missing",
		"3 days|P1M":                                        "line 3…want a number",
		"3 days|PT":                                         "line 3…want a number",
		"3 days|few days":                                   "line 3…want a number",
	} {
		file := "x,y\n" + strings.ReplaceAll(cells, "|", ",0\n") + ",0\n"
		if got := shown(read(file, usesX, options{})); !matches(got, want) {
			t.Errorf("%s: got %s, want %s", cells, got, want)
		}
	}
}

func TestManyDifferentDurations(t *testing.T) {
	const rows = 12_000 // more than a column keeps of other words
	file := []byte("x\n")
	for i := range rows {
		file = fmt.Appendf(file, "%d days 12:00:00\n", i)
	}
	data, err := read(string(file), usesX, options{})
	if err != nil || data.Columns[0].Numbers[rows-1] != rows-0.5 {
		t.Errorf("got %.80s", shown(data, err))
	}
}
