package model

import (
	"database/sql/driver"
	"fmt"
	"math"
	"reflect"
	"strconv"
	"time"
)

// cells collects Go values, and makes a column of them once all are known.
type cells struct {
	name    string
	numbers []float64 // NaN where the value is missing or not a number
	// text and times are shorter than numbers if the last rows have none.
	text  []string
	times []time.Time
	// isText is set by the first value that a float64 cannot stand for.
	isText bool
}

// exactInteger is the size up to which a float64 holds every whole number. Larger
// ones are kept as text, since two keys would otherwise become one.
const exactInteger = 1 << 53

// add appends a value. It is an error if that is no single number, text or time.
func (c *cells) add(value any) error {
	v := reflect.ValueOf(value)
	if !v.IsValid() || v.Kind() == reflect.Pointer && v.IsNil() {
		c.addNumber(math.NaN())
		return nil
	}
	switch x := value.(type) {
	case time.Time:
		c.addTime(x)
	case time.Duration:
		c.addNumber(x.Hours() / 24)
	case []byte:
		c.addText(string(x))
	case driver.Valuer:
		plain, err := x.Value()
		if err != nil {
			return err
		}
		return c.add(plain)
	default:
		return c.addByKind(v)
	}
	return nil
}

func (c *cells) addByKind(v reflect.Value) error {
	switch {
	case v.Kind() == reflect.Pointer:
		return c.add(v.Elem().Interface())
	case v.Kind() == reflect.String:
		c.addText(v.String())
	case v.Kind() == reflect.Bool && v.Bool():
		c.addNumber(1)
	case v.Kind() == reflect.Bool:
		c.addNumber(0)
	case v.CanFloat():
		c.addNumber(v.Float())
	case v.CanInt() && -exactInteger <= v.Int() && v.Int() <= exactInteger:
		c.addNumber(float64(v.Int()))
	case v.CanUint() && v.Uint() <= exactInteger:
		c.addNumber(float64(v.Uint()))
	case v.CanInt() || v.CanUint():
		c.addText(fmt.Sprintf("%d", v.Interface()))
	default:
		return fmt.Errorf("a %v is not a number, text or a time", v.Type())
	}
	return nil
}

func (c *cells) addNumber(x float64) { c.numbers = append(c.numbers, x) }

func (c *cells) addText(s string) {
	if s != "" {
		c.text, c.isText = append(padded(c.text, len(c.numbers)), s), true
	}
	c.addNumber(math.NaN())
}

func (c *cells) addTime(t time.Time) {
	if !t.IsZero() {
		c.times, c.isText = append(padded(c.times, len(c.numbers)), t), true
	}
	c.addNumber(math.NaN())
}

// padded returns s with zero values added, up to the length n.
func padded[T any](s []T, n int) []T { return append(s, make([]T, n-len(s))...) }

// column returns numbers if every value is one, and else text.
func (c *cells) column() Column {
	if !c.isText {
		return Numbers(c.name, c.numbers)
	}
	text, dates := padded(c.text, len(c.numbers)), true
	for row, x := range c.numbers {
		if !math.IsNaN(x) {
			text[row] = strconv.FormatFloat(x, 'f', -1, 64)
		}
	}
	for _, t := range c.times {
		hour, minute, second := t.Clock()
		dates = dates && hour+minute+second+t.Nanosecond() == 0
	}
	for row, t := range c.times {
		switch {
		case t.IsZero():
		case dates:
			text[row] = t.Format(time.DateOnly)
		default:
			text[row] = t.UTC().Format("2006-01-02 15:04:05.999999999")
		}
	}
	return Text(c.name, text)
}

func tableOf(all []cells) *Data {
	data := Table()
	for i := range all {
		data.Columns = append(data.Columns, all[i].column())
	}
	return data
}
