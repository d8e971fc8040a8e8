package dataset_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/mle/mle/dataset"
	"github.com/mle/mle/model"
)

const twoKindsModel = `param mu
param rate > 0
size ~ normal(mu, 1) where kind == "size"
count ~ poisson(rate) where kind == "count"`

func succeed[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func TestMissingCellsThatAreRead(t *testing.T) {
	const file = "kind,size,count\nsize,1,\ncount,,2\nsize,,\ncount,NA,4\nsize,3,\n"
	m := succeed(model.Parse(twoKindsModel))
	if _, err := dataset.Read(t.Context(), strings.NewReader(file), "f", m.Uses(), nil); err == nil || !strings.Contains(err.Error(), "line 4: size is empty") {
		t.Errorf("the reader's error is %v", err)
	}
	data := succeed(dataset.Read(t.Context(), strings.NewReader(file), "f", m.Uses(), &dataset.Options{DropMissing: true}))
	if rows := succeed(m.Bind(data)).Rows; data.Source.Dropped != 1 || rows.Len != 4 {
		t.Errorf("%d rows are dropped and %d kept, want 1 and 4", data.Source.Dropped, rows.Len)
	}
	where := &dataset.Options{Where: succeed(model.ParseCondition("known(size) or known(count)"))}
	if data := succeed(dataset.Read(t.Context(), strings.NewReader(file), "f", m.Uses(), where)); data.Source.Excluded != 1 {
		t.Errorf("known excludes %d rows, want 1", data.Source.Excluded)
	}
}

func TestStackedFiles(t *testing.T) {
	dir := t.TempDir()
	write := func(name, text string) string {
		path := filepath.Join(dir, name)
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		return path
	}
	sizes, counts := write("sizes.csv", "size;lab\n1,5;a\n2,5;b\n"), write("counts.csv", "lab,count\nb,3\nc,5\n")
	m := succeed(model.Parse(strings.NewReplacer("kind", "file", `"size"`, `"sizes"`, `"count"`, `"counts"`).Replace(twoKindsModel)))
	stacked := succeed(dataset.Stack(t.Context(), []string{sizes, counts}, m.Uses(), nil))
	const want = "[{size [1.5 2.5 NaN NaN] []} {count [NaN NaN 3 5] []} {file [] [sizes sizes counts counts]}]"
	if got := fmt.Sprint(stacked.Columns); got != want {
		t.Errorf("the columns are %s, want %s", got, want)
	}
	succeed(m.Bind(stacked))

	where := &dataset.Options{Where: succeed(model.ParseCondition(`lab == "c"`))}
	if data := succeed(dataset.Stack(t.Context(), []string{sizes, counts}, m.Uses(), where)); data.Source.Excluded != 3 || data.Where(0) != counts+": line 3" {
		t.Errorf("%d rows are excluded, and the first left is %s", data.Source.Excluded, data.Where(0))
	}
	for text, want := range map[string]string{
		"lab,count\nb,3\nc,\n":   "counts.csv: line 3: count is missing",
		"lab,count\nb,3\nc,x\n":  `counts.csv: line 3: count is "x"`,
		"lab,count\nb,3\nc,-1\n": "counts.csv: line 3: count is -1",
	} {
		data, err := dataset.Stack(t.Context(), []string{sizes, write("counts.csv", text)}, m.Uses(), nil)
		if err == nil {
			_, err = m.Bind(data)
		}
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("the error is %v, want %q", err, want)
		}
	}
	data := succeed(dataset.Stack(t.Context(), []string{sizes, write("counts.csv", "lab,count\nb,\nc,2\n")}, m.Uses(), &dataset.Options{DropMissing: true}))
	if data.Source.Dropped != 1 || data.Where(2) != counts+": line 3" {
		t.Errorf("%d rows are dropped, and the last is %s", data.Source.Dropped, data.Where(2))
	}
}
