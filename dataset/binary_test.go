package dataset_test

import (
	"archive/zip"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/mle/mle/dataset"
	"github.com/mle/mle/model"
)

// testdata/make.py wrote the files, with the programs that it names.

func checkColumns(t *testing.T, file string, kind model.Kind, wants map[string]string) {
	t.Helper()
	for names, want := range wants {
		for name := range strings.FieldsSeq(names) {
			got := shown(dataset.Load(t.Context(), "testdata/"+file, []model.Use{{Name: name, Kind: kind}}, nil))
			if !matches(got, want) {
				t.Errorf("%s, %s, kind %d: got %s, want %s", file, name, kind, got, want)
			}
		}
	}
}

func TestParquet(t *testing.T) {
	for _, file := range []string{"new.parquet", "old.parquet"} {
		for _, kind := range []model.Kind{model.AsNumbers, model.AsEither, model.AsLevels} {
			checkColumns(t, file, kind, map[string]string{
				"double DOUBLE":                "[0.1 -2e+300 +Inf]",
				"float":                        "[0.5 -2 3]",
				"half":                         "[0.5 -2 5.960464477539063e-08]",
				"bool":                         "[1 0 1]",
				"int8":                         "[-128 0 7]",
				"int16":                        "[-32768 0 7]",
				"int32":                        "[-2.147483648e+09 0 7]",
				"uint8":                        "[255 0 7]",
				"uint16":                       "[65535 0 7]",
				"uint32":                       "[4.294967295e+09 0 7]",
				"decimal5 decimal15 decimal30": "[1.25 -0.05 0]",
				"digits":                       "[1 2.5 3]",
				"nulls nan":                    "line 2…missing",
				"void":                         "line 1…missing",
				"list struct":                  "is nested",
			})
		}
		checkColumns(t, file, model.AsNumbers, map[string]string{
			"int64":         "[-9.223372036854776e+18 0 7]",
			"uint64":        "[1.8446744073709552e+19 0 7]",
			"date ms us ns": "line 1…the date or time 2024-01-31",
		})
		checkColumns(t, file, model.AsLevels, map[string]string{
			"text category": `["a" "b" "a"]`,
			"uint64":        `["18446744073709551615" "0" "7"]`,
			"date":          `["2024-01-31" "1969-12-31" "2024-02-29"]`,
			"ms us ns":      `["2024-01-31" "1969-12-31 12:30:00" "2024-02-29"]`,
		})
	}
}

func TestParquetTextIsVerbatim(t *testing.T) {
	for _, kind := range []model.Kind{model.AsText, model.AsLevels} {
		checkColumns(t, "pandas.parquet", kind, map[string]string{"code": `["NA" "NaN" "1"]`, "gap": "line 2…missing"})
	}
}

func TestParquetWideDeltas(t *testing.T) {
	wants := map[string][]string{}
	for i := range uint64(150) {
		h := i * i * i * 11400714819323198485
		for name, value := range map[string]any{"int32": int32(h ^ 1<<31), "uint32": uint32(h), "int61": h % (1 << 61), "int64": int64(h ^ 1<<63)} {
			wants[name] = append(wants[name], fmt.Sprint(value))
		}
		if i%7 != 3 {
			wants["gaps"] = append(wants["gaps"], wants["int32"][i])
		}
	}
	for name, want := range wants {
		got := shown(dataset.Load(t.Context(), "testdata/deltas.parquet", []model.Use{{Name: name, Kind: model.AsText}}, &options{DropMissing: true}))
		if got != fmt.Sprintf("%q", want) {
			t.Errorf("%s: got %.200s, want %q", name, got, want[:8])
		}
	}
}

func TestWorkbook(t *testing.T) {
	checkColumns(t, "one.xlsx", model.AsNumbers, map[string]string{
		"x":       "[0.1234567890123456 1234.5 -3e-20]",
		"bool":    "[1 0 1]",
		"digits":  "[1 2.5 3]",
		"date":    "line 4…the date or time 2024-01-31",
		"error":   "line 6…#DIV/0!",
		"formula": "line 6…saved without its value",
		"gap":     "line 6: gap is empty",
	})
	checkColumns(t, "one.xlsx", model.AsEither, map[string]string{
		"text": `["a" "b" "a"]`,
		"date": "line 4…the date or time 2024-01-31…factor(date)",
	})
	checkColumns(t, "one.xlsx", model.AsLevels, map[string]string{"date": `["2024-01-31" "2024-02-01 12:30:00" "2024-02-29"]`})
	checkColumns(t, "two.xlsx", model.AsNumbers, map[string]string{"bool": "[1 0 1]"}) // only one sheet has it
	file, err := os.ReadFile("testdata/two.xlsx")
	if err != nil {
		t.Fatal(err)
	}
	for sheet, want := range map[string]string{
		"":      "Options.Sheet: Data, Other",
		"data":  "1234.5",
		"Other": "line 3: x is empty",
		"Third": "the sheets are Data, Empty, Other",
	} {
		if got := shown(read(string(file), usesX, options{Sheet: sheet})); !matches(got, want) {
			t.Errorf("sheet %q: got %s, want %s", sheet, got, want)
		}
	}
}

func TestWorkbookPastTheLimit(t *testing.T) {
	var file strings.Builder
	w := zip.NewWriter(&file)
	if _, err := w.CreateRaw(&zip.FileHeader{Name: "xl/worksheets/sheet1.xml", Method: zip.Deflate, UncompressedSize64: 1 << 30}); err != nil {
		t.Fatal(err)
	}
	w.Close()
	if got := shown(read(file.String(), usesX, options{})); !matches(got, "limit of 256 MiB") {
		t.Errorf("got %s", got)
	}
}
