package dataset

import (
	"encoding/base64"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/deprecated"
	"github.com/parquet-go/parquet-go/format"
)

// Parquet has no type for an exact length of time. DuckDB writes an interval, and
// the others an integer whose unit only the file's metadata tells.

// inMonths is the cell of an interval that has no length in days.
const inMonths = "\x00months"

// durationDecoder returns the decoder, in days, of a column that holds durations.
func durationDecoder(f *parquet.File, field int) (d decoder, found bool, err error) {
	column := f.Root().Columns()[field]
	if c := column.Type().ConvertedType(); c != nil && *c == deprecated.Interval {
		return decoder{text: intervalText}, true, nil
	}
	if column.Type().Kind() != parquet.Int64 {
		return decoder{}, false, nil
	}
	perSecond, err := arrowDurationUnit(f, column.Name())
	if err == nil && perSecond == 0 {
		perSecond, err = pandasDurationUnit(f, column)
	}
	perDay := perSecond * secondsInDay
	days := func(v parquet.Value) float64 { return float64(v.Int64()) / perDay }
	return decoder{number: days}, perSecond > 0, err
}

// intervalText writes out an interval, which is months, days and milliseconds.
func intervalText(v parquet.Value) string {
	b := v.ByteArray()
	if binary.LittleEndian.Uint32(b) != 0 {
		return inMonths
	}
	days, milliseconds := int32(binary.LittleEndian.Uint32(b[4:])), binary.LittleEndian.Uint32(b[8:])
	return fmt.Sprint(float64(days)+float64(milliseconds)/(1000*secondsInDay), " days")
}

// pandasDurationUnit returns the ticks in a second of a duration that fastparquet
// wrote as a time of day, or else 0.
func pandasDurationUnit(f *parquet.File, column *parquet.Column) (float64, error) {
	logical := column.Type().LogicalType()
	if logical == nil {
		return 0, nil
	}
	timeOfDay, ok := logical.Value.(*format.TimeType)
	text, _ := f.Lookup("pandas")
	var frame struct {
		Columns []struct {
			Name any
			Type string `json:"numpy_type"`
		}
	}
	if !ok || json.Unmarshal([]byte(text), &frame) != nil {
		return 0, nil
	}
	for _, c := range frame.Columns {
		if c.Name != column.Name() {
			continue
		}
		switch c.Type {
		case "timedelta64[us]", "timedelta64[ns]":
			return 1e9 / float64(instant(1, timeOfDay.Unit).UnixNano()), nil
		case "timedelta64[s]", "timedelta64[ms]":
			// fastparquet 2025.12 calls these microseconds without converting them.
			return 0, errors.New("the file gives its durations two different units; write it with pyarrow")
		}
	}
	return 0, nil
}

// The places of fields in Arrow's Message.fbs and Schema.fbs, and two of their values.
const (
	messageHeader = 2
	schemaFields  = 1
	fieldName     = 0
	fieldTypeTag  = 2
	fieldType     = 3
	durationUnit  = 0

	durationTag = 18
	defaultUnit = 1 // milliseconds
)

// arrowDurationUnit returns the ticks in a second if the Arrow schema that pandas,
// polars and R store in a file calls the column a duration, or else 0.
func arrowDurationUnit(f *parquet.File, name string) (float64, error) {
	text, ok := f.Lookup("ARROW:schema")
	if !ok {
		return 0, nil
	}
	message, err := base64.StdEncoding.DecodeString(text)
	if err != nil {
		return 0, errors.New("the file is damaged: its Arrow schema is not base64")
	}
	// A message follows its length and, since Arrow 0.15, a marker before that.
	b := flatBuffer(strings.TrimPrefix(string(message), "\xff\xff\xff\xff")[4:])
	schema := b.follow(b.field(b.follow(0), messageHeader))
	fields := b.follow(b.field(schema, schemaFields))
	for i := range b.uint32(fields) {
		field := b.follow(fields + 4 + 4*i)
		if tag := b.field(field, fieldTypeTag); tag == 0 || b[tag] != durationTag {
			continue
		}
		if at := b.follow(b.field(field, fieldName)); string(b[at+4:][:b.uint32(at)]) != name {
			continue
		}
		unit := defaultUnit
		if at := b.field(b.follow(b.field(field, fieldType)), durationUnit); at != 0 {
			unit = b.uint16(at)
		}
		return []float64{1, 1e3, 1e6, 1e9}[unit], nil
	}
	return 0, nil
}

// A flatBuffer is a message in the FlatBuffers format. Its methods take and return
// offsets, and panic at one that is out of range, which guarded reports as damage.
type flatBuffer []byte

func (b flatBuffer) uint16(at int) int { return int(binary.LittleEndian.Uint16(b[at:])) }
func (b flatBuffer) uint32(at int) int { return int(binary.LittleEndian.Uint32(b[at:])) }

// follow returns where a reference leads.
func (b flatBuffer) follow(at int) int { return at + b.uint32(at) }

// field returns where a table's field is, or 0 if it has its default.
func (b flatBuffer) field(table, place int) int {
	directory := table - int(int32(b.uint32(table)))
	entry := 4 + 2*place
	if entry >= b.uint16(directory) || b.uint16(directory+entry) == 0 {
		return 0
	}
	return table + b.uint16(directory+entry)
}
