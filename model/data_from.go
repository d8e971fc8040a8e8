package model

import (
	"cmp"
	"database/sql"
	"database/sql/driver"
	"errors"
	"fmt"
	"math"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"gonum.org/v1/gonum/mat"
)

// FromStructs returns a table with a row for each struct, or pointer to one, and a column for
// each exported field, those of embedded structs included. The tag `mle:"name"` renames a
// column, and `mle:"-"` leaves it out.
//
// A bool is 1 or 0, and a [time.Duration] is in days. A [time.Time] is text: a date if all are
// at midnight, and else a date and time in UTC. A column with a whole number past 2⁵³ is text
// too, so that keys stay apart. A nil pointer, an invalid [sql.Null], a zero time and empty
// text are missing values.
func FromStructs[T any](rows []T) (*Data, error) {
	t := reflect.TypeFor[T]()
	if t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	if t.Kind() != reflect.Struct {
		return nil, fmt.Errorf("a row has the type %v, want a struct", t)
	}
	fields := columnFields(t)
	if len(fields) == 0 {
		return nil, fmt.Errorf("%v has no exported field to make a column of", t)
	}
	all := make([]cells, len(fields))
	for i, f := range fields {
		all[i].name = cmp.Or(f.Tag.Get("mle"), f.Name)
	}
	for row := range rows {
		v := reflect.Indirect(reflect.ValueOf(rows).Index(row))
		if !v.IsValid() {
			return nil, fmt.Errorf("row %d is nil", row+1)
		}
		for i, f := range fields {
			var value any
			if field, err := v.FieldByIndexErr(f.Index); err == nil { // else it is behind a nil pointer
				value = field.Interface()
			}
			if err := all[i].add(value); err != nil {
				return nil, fmt.Errorf("row %d: field %s: %w; the tag `mle:\"-\"` leaves it out", row+1, f.Name, err)
			}
		}
	}
	return tableOf(all), nil
}

// columnFields returns the fields of a struct that are columns.
func columnFields(t reflect.Type) (fields []reflect.StructField) {
	var whole []int // the last field that was taken or left out, with all that is embedded in it
	for _, f := range reflect.VisibleFields(t) {
		if whole != nil && len(f.Index) > len(whole) && slices.Equal(f.Index[:len(whole)], whole) {
			continue
		}
		switch {
		case f.Tag.Get("mle") == "-":
			whole = f.Index
		case f.IsExported() && !(f.Anonymous && isRecord(f.Type)):
			whole, fields = f.Index, append(fields, f)
		}
	}
	return fields
}

// isRecord reports whether t is a struct, or a pointer to one, that is not a single value.
func isRecord(t reflect.Type) bool {
	if t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	return t.Kind() == reflect.Struct && t != reflect.TypeFor[time.Time]() && !t.Implements(reflect.TypeFor[driver.Valuer]())
}

// FromMatrix returns a copy of a matrix as a table, given a name for each column.
// With no names they are x1, x2 and so on.
func FromMatrix(m mat.Matrix, names ...string) (*Data, error) {
	if m == nil {
		return nil, errors.New("the matrix is nil")
	}
	_, columns := m.Dims()
	if len(names) > 0 && len(names) != columns {
		return nil, fmt.Errorf("the matrix has %d columns, and the names are %d", columns, len(names))
	}
	data := Table()
	for j := range columns {
		name := "x" + strconv.Itoa(j+1)
		if len(names) > 0 {
			name = names[j]
		}
		data.Columns = append(data.Columns, Numbers(name, mat.Col(nil, j, m)))
	}
	return data, nil
}

// FromSQL reads the result of a query into a table, and closes it. A NULL is a missing value.
// A column of a numeric type, such as DECIMAL, is numbers even if the driver sends text. Other
// values are taken as in [FromStructs], or else as the text that they print as.
func FromSQL(rows *sql.Rows) (*Data, error) {
	if rows == nil {
		return nil, errors.New("the rows are nil")
	}
	defer rows.Close()
	types, err := rows.ColumnTypes()
	if err != nil {
		return nil, err
	}
	all, numeric := make([]cells, len(types)), make([]bool, len(types))
	values, targets := make([]any, len(types)), make([]any, len(types))
	for i, t := range types {
		all[i].name, numeric[i], targets[i] = t.Name(), numericType.MatchString(t.DatabaseTypeName()), &values[i]
	}
	row := 1
	for ; rows.Next(); row++ {
		if err := rows.Scan(targets...); err != nil {
			return nil, fmt.Errorf("row %d: %w", row, err)
		}
		for i, value := range values {
			if numeric[i] {
				value = asNumber(value)
			}
			if all[i].add(value) != nil {
				all[i].addText(fmt.Sprint(value))
			}
		}
	}
	if err := rows.Err(); err != nil {
		return nil, fmt.Errorf("row %d: %w", row, err)
	}
	return tableOf(all), nil
}

// numericType matches the names that databases give to types of numbers.
var numericType = regexp.MustCompile(`(?i)^(unsigned )?(u?(tiny|small|medium|big|huge)?int(eger)?\d*|dec(imal)?\d*|(big)?numeric|number|fixed|float\d*|double|real|year)\b`)

// asNumber returns the number that a value spells, or else the value.
func asNumber(value any) any {
	var text string
	switch v := value.(type) {
	case string:
		text = v
	case []byte:
		text = string(v)
	case fmt.Stringer: // a driver's own type of decimal
		text = fmt.Sprint(v)
	default:
		return value
	}
	x, err := strconv.ParseFloat(text, 64)
	if err != nil || math.Abs(x) >= exactInteger && strings.Trim(text, "-0123456789") == "" {
		return text
	}
	return x
}
