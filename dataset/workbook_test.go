package dataset_test

import (
	"archive/zip"
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"strings"
	"testing"

	"github.com/mle/mle/dataset"
	"github.com/mle/mle/model"
)

// workbook returns an xlsx file with a column x. Its style 1 is a date, and its first shared text is x.
func workbook(t *testing.T, properties, rows, after, shared string) string {
	const (
		space    = ` xmlns="http://schemas.openxmlformats.org/spreadsheetml/2006/main"`
		office   = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"
		relation = `<Relationships xmlns="http://schemas.openxmlformats.org/package/2006/relationships"><Relationship Id="a" Type="` + office
	)
	var file strings.Builder
	w := zip.NewWriter(&file)
	for name, text := range map[string]string{
		"_rels/.rels":                relation + `/officeDocument" Target="xl/workbook.xml"/></Relationships>`,
		"xl/_rels/workbook.xml.rels": relation + `/worksheet" Target="worksheets/sheet1.xml"/></Relationships>`,
		"xl/workbook.xml":            `<workbook` + space + ` xmlns:r="` + office + `">` + properties + `<sheets><sheet name="S" sheetId="1" r:id="a"/></sheets></workbook>`,
		"xl/styles.xml":              `<styleSheet` + space + `><cellXfs><xf numFmtId="0"/><xf numFmtId="14"/></cellXfs></styleSheet>`,
		"xl/sharedStrings.xml":       `<sst` + space + `><si><t>x</t></si>` + shared + `</sst>`,
		"xl/worksheets/sheet1.xml":   `<worksheet` + space + `><sheetData><row><c t="s"><v>0</v></c></row>` + rows + `</sheetData>` + after + `</worksheet>`,
	} {
		part, err := w.CreateHeader(&zip.FileHeader{Name: name})
		if err != nil {
			t.Fatal(err)
		}
		io.WriteString(part, text)
	}
	w.Close()
	return file.String()
}

func TestWorkbookCells(t *testing.T) {
	const one = `<row><c><v>1</v></c></row>`
	for name, tc := range map[string]struct {
		properties, rows, after, shared, want string
		kind                                  model.Kind
	}{
		"17 digits":    {rows: `<row><c><v>0.30000000000000004</v></c></row><row><c><v>1.2345678901234567E-5</v></c></row>`, want: "[0.30000000000000004 1.2345678901234568e-05]"},
		"long integer": {rows: `<row><c><v>9007199254740993</v></c></row><row><c><v>9007199254740992</v></c></row>`, kind: model.AsLevels, want: `["9007199254740993" "9007199254740992"]`},
		"hidden row":   {rows: one + `<row hidden="1"><c><v>5</v></c></row>`, want: "[1 5]"},
		"merged":       {rows: one + `<row><c/></row>` + one, after: `<mergeCells><mergeCell ref="A2:A3"/></mergeCells>`, want: "line 3: x is empty"},
		"1900":         {rows: `<row><c s="1"><v>45322</v></c></row>`, kind: model.AsText, want: `["2024-01-31"]`},
		"1904":         {properties: `<workbookPr date1904="1"/>`, rows: `<row><c s="1"><v>43860</v></c></row>`, kind: model.AsText, want: `["2024-01-31"]`},
		"ISO date":     {rows: `<row><c s="1" t="d"><v>2024-01-31T00:00:00Z</v></c></row>`, want: "the date or time 2024-01-31"},
		"rich text":    {rows: `<row><c t="s"><v>1</v></c></row>`, shared: `<si><r><t>a</t></r><r><t>b</t></r><rPh><t>c</t></rPh></si>`, kind: model.AsText, want: `["ab"]`},
		"error":        {rows: one + `<row><c t="e"><v>#NUM!</v></c></row>`, kind: model.AsLevels, want: "line 3…spreadsheet error"},
		"newer error":  {rows: one + `<row><c t="e"><v>#BUSY!</v></c></row>`, kind: model.AsLevels, want: "line 3…spreadsheet error #BUSY!"},
		"lost text":    {rows: one + `<row><c t="s"><v>7</v></c></row>`, want: "damaged"},
		"bad style":    {rows: one + `<row><c s="a"><v>7</v></c></row>`, want: "damaged"},
		"elements":     {rows: one, shared: strings.Repeat("<si/>", 4_000_000), want: "limit of 4000000 XML elements"},
	} {
		file := workbook(t, tc.properties, tc.rows, tc.after, tc.shared)
		if got := shown(read(file, []model.Use{{Name: "x", Kind: tc.kind}}, options{})); !matches(got, tc.want) {
			t.Errorf("%s: got %s, want %s", name, got, tc.want)
		}
	}
}

func TestWorkbookPartsByOtherNames(t *testing.T) {
	const office = "http://schemas.openxmlformats.org/officeDocument/2006/relationships/"
	usual := workbook(t, "", `<row><c s="1"><v>45322</v></c></row>`, "", "")
	archive, err := zip.NewReader(strings.NewReader(usual), int64(len(usual)))
	if err != nil {
		t.Fatal(err)
	}
	rename := strings.NewReplacer("xl/", "book/", "workbook.xml", "main.xml", "worksheets/sheet1", "first",
		"styles.xml", "looks.xml", "sharedStrings.xml", "words.xml")
	var file strings.Builder
	w := zip.NewWriter(&file)
	for _, old := range archive.File {
		content, err := fs.ReadFile(archive, old.Name)
		if err != nil {
			t.Fatal(err)
		}
		text := rename.Replace(string(content))
		if strings.HasSuffix(old.Name, "workbook.xml.rels") {
			text = strings.Replace(text, "</Rel", `<Relationship Id="b" Type="`+office+`styles" Target="/book/looks.xml"/>`+
				`<Relationship Id="c" Type="`+office+`sharedStrings" Target="words.xml"/></Rel`, 1)
		}
		part, err := w.Create(rename.Replace(old.Name))
		if err != nil {
			t.Fatal(err)
		}
		io.WriteString(part, text)
	}
	w.Close()
	if got := shown(read(file.String(), []model.Use{{Name: "x", Kind: model.AsText}}, options{})); got != `["2024-01-31"]` {
		t.Errorf("got %s", got)
	}
}

func TestUncalculatedFormulas(t *testing.T) {
	checkColumns(t, "xlsxwriter.xlsx", model.AsNumbers, map[string]string{
		"formula array spilled": "line 2…saved without its value",
		"given":                 "[2 4 6]",
		"zero":                  "[0 0 0]",
	})
	const zero = `<row><c><f>1-1</f><v>0</v></c></row>`
	for properties, want := range map[string]string{
		`<calcPr calcId="191029"/>`:                  "[0]",
		`<calcPr calcMode="manual" calcOnSave="0"/>`: "saved without its value",
	} {
		if got := shown(read(workbook(t, properties, zero, "", ""), usesX, options{})); !matches(got, want) {
			t.Errorf("%s: got %s, want %s", properties, got, want)
		}
	}
}

func TestDeclaredTotals(t *testing.T) {
	checkColumns(t, "totals.xlsx", model.AsNumbers, map[string]string{"x": "[1.5 2 7]"})
	got := shown(dataset.Load(t.Context(), "testdata/totals.xlsx", usesX, &options{KeepTotals: true}))
	if !matches(got, "line 6…formula") {
		t.Errorf("with the totals kept: got %s", got)
	}
}

func TestCancelEachFormat(t *testing.T) {
	parquet, err := os.ReadFile("testdata/new.parquet")
	if err != nil {
		t.Fatal(err)
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	for name, file := range map[string]string{"text": "x\n1\n", "xlsx": workbook(t, "", "", "", ""), "parquet": string(parquet)} {
		if _, err := dataset.Read(ctx, strings.NewReader(file), name, usesX, nil); !errors.Is(err, context.Canceled) {
			t.Errorf("%s: got %v", name, err)
		}
	}
}
