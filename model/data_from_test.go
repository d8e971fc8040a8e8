package model_test

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"fmt"
	"io"
	"strings"
	"testing"
	"time"

	"github.com/mle/mle/model"
	"gonum.org/v1/gonum/mat"
)

// An answer is a database that gives the same rows to any query, and then its error.
type answer struct {
	driver.Conn
	names, types []string
	rows         [][]driver.Value
	err          error
}

func (a *answer) Connect(context.Context) (driver.Conn, error) { return a, nil }
func (a *answer) Driver() driver.Driver                        { return nil }
func (a *answer) Close() error                                 { return nil }
func (a *answer) Columns() []string                            { return a.names }
func (a *answer) ColumnTypeDatabaseTypeName(i int) string      { return a.types[i] }

func (a *answer) QueryContext(context.Context, string, []driver.NamedValue) (driver.Rows, error) {
	return a, nil
}

func (a *answer) Next(dst []driver.Value) error {
	if len(a.rows) == 0 {
		return a.err
	}
	copy(dst, a.rows[0])
	a.rows = a.rows[1:]
	return nil
}

func (a *answer) table(t *testing.T) (*model.Data, error) {
	db := sql.OpenDB(a)
	defer db.Close()
	rows, err := db.QueryContext(t.Context(), "select")
	if err != nil {
		t.Fatal(err)
	}
	return model.FromSQL(rows)
}

func spelled(data *model.Data, err error) string {
	if err != nil {
		return err.Error()
	}
	var parts []string
	for _, c := range data.Columns {
		if c.Text != nil {
			parts = append(parts, fmt.Sprintf("%s%q", c.Name, c.Text))
		} else {
			parts = append(parts, fmt.Sprint(c.Name, c.Numbers))
		}
	}
	return strings.Join(parts, " ")
}

func TestFromSQL(t *testing.T) {
	day := time.Date(2024, 1, 31, 0, 0, 0, 0, time.FixedZone("", 3600))
	for _, tc := range []struct {
		kind   string
		values []driver.Value
		want   string
	}{
		{"", []driver.Value{nil, int64(2), 2.5, true}, "c[NaN 2 2.5 1]"},
		{"DECIMAL(9,2)", []driver.Value{[]byte("1.50"), nil, "-3"}, "c[1.5 NaN -3]"},
		{"UNSIGNED BIGINT", []driver.Value{[]byte("7")}, "c[7]"},
		{"VARCHAR", []driver.Value{nil, []byte("007"), "7", nil}, `c["" "007" "7" ""]`},
		{"INTERVAL", []driver.Value{"1"}, `c["1"]`},
		{"INTEGER", []driver.Value{int64(1), "n/a"}, `c["1" "n/a"]`},
		{"INT8", []driver.Value{int64(1<<53 + 1), int64(1 << 53)}, `c["9007199254740993" "9007199254740992"]`},
		{"NUMERIC", []driver.Value{"9007199254740993"}, `c["9007199254740993"]`},
		{"DATE", []driver.Value{day, nil}, `c["2024-01-31" ""]`},
		{"TIMESTAMP", []driver.Value{day, day.Add(90 * time.Minute)}, `c["2024-01-30 23:00:00" "2024-01-31 00:30:00"]`},
		{"LIST", []driver.Value{[]int{1, 2}}, `c["[1 2]"]`},
	} {
		a := &answer{names: []string{"c"}, types: []string{tc.kind}, err: io.EOF}
		for _, v := range tc.values {
			a.rows = append(a.rows, []driver.Value{v})
		}
		if got := spelled(a.table(t)); got != tc.want {
			t.Errorf("%s: got %s, want %s", tc.kind, got, tc.want)
		}
	}
	lost := errors.New("connection lost")
	a := &answer{names: []string{"c"}, types: []string{""}, rows: [][]driver.Value{{1.0}}, err: lost}
	if _, err := a.table(t); !errors.Is(err, lost) {
		t.Errorf("a query that breaks off gave the error %v", err)
	}
}

func TestFromStructsAndMatrix(t *testing.T) {
	type Place struct{ Site string }
	type Hidden struct{ Secret int }
	type visit struct {
		*Place
		Hidden `mle:"-"`
		Dose   *float64 `mle:"dose"`
		Count  sql.Null[int]
		Wait   time.Duration
		Cured  bool
		note   string
	}
	visits := []visit{{Place: &Place{"north"}, Dose: new(0.5), Wait: 36 * time.Hour, note: "x"}, {Count: sql.Null[int]{V: 3, Valid: true}, Cured: true}}
	m := mat.NewDense(2, 2, []float64{1, 2, 3, 4})
	for _, tc := range [][2]string{
		{spelled(model.FromStructs(visits)), `Site["north" ""] dose[0.5 NaN] Count[NaN 3] Wait[1.5 0] Cured[0 1]`},
		{spelled(model.FromStructs([]*Place{{"a"}})), `Site["a"]`},
		{spelled(model.FromStructs([]*Place{{"a"}, nil})), "row 2 is nil"},
		{spelled(model.FromStructs([]int{1})), "a row has the type int, want a struct"},
		{spelled(model.FromStructs([]struct{ x int }{{1}})), "struct { x int } has no exported field to make a column of"},
		{spelled(model.FromStructs([]struct{ X []int }{{}})), "row 1: field X: a []int is not a number, text or a time; the tag `mle:\"-\"` leaves it out"},
		{spelled(model.FromMatrix(m, "a", "b")), "a[1 3] b[2 4]"},
		{spelled(model.FromMatrix(m.T())), "x1[1 2] x2[3 4]"},
		{spelled(model.FromMatrix(m, "a")), "the matrix has 2 columns, and the names are 1"},
	} {
		if tc[0] != tc[1] {
			t.Errorf("got %s, want %s", tc[0], tc[1])
		}
	}
}
