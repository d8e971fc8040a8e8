package sqltext

import (
	"strconv"
	"strings"
)

// A Dialect is all that differs between engines, but for the spelling of arithmetic, which is
// in package expr's table of operations.
type Dialect struct {
	Engine string
	// Strict says that the engine raises an error where IEEE 754 gives NaN, an infinity or
	// an underflow, and that it sorts NaN above every number.
	Strict bool
	// Snapshot says that a transaction reads one state of the data. Setup then begins each.
	Snapshot bool
	Setup    string
	// Days turns an interval into days, and JSON a list of text into an array.
	Days, JSON string

	number, nan, infinity string
	quote                 func(string) string
	// fence ends a subquery whose columns must not be copied into their uses.
	fence    string
	checksum func(b *Builder, cells []Value, isText []bool) Value
}

// PostgreSQL is that of version 12 and later.
var PostgreSQL = &Dialect{
	Engine: "postgres", Strict: true, Snapshot: true,
	// Compiling a long statement takes seconds, and doubles must be printed whole.
	Setup: "SELECT set_config('jit', 'off', true), set_config('extra_float_digits', '3', true)",
	Days:  "extract(epoch FROM $0) / 86400", JSON: "CAST(array_to_json(ARRAY[$0]) AS text)",
	number: "'%s'::float8", nan: "'NaN'::float8", infinity: "'Infinity'::float8", fence: " OFFSET 0",
	// An escape string means the same whatever standard_conforming_strings is.
	quote: func(s string) string { return "E'" + strings.NewReplacer(`'`, `''`, `\`, `\\`).Replace(s) + "'::text" },
	checksum: func(b *Builder, cells []Value, isText []bool) Value {
		hashes := make([]Value, len(cells))
		for i, cell := range cells {
			hash := map[bool]string{false: "hashfloat8extended", true: "hashtextextended"}[isText[i]]
			hashes[i] = b.Of("coalesce("+hash+"($0, "+strconv.Itoa(i+1)+"), 0)", cell)
		}
		return b.Of("sum($0)", b.Join(" # ", hashes...))
	},
}

// Trino is the dialect of that engine.
var Trino = &Dialect{
	Engine: "trino",
	Days:   "to_milliseconds($0) / 864E5", JSON: "json_format(CAST(ARRAY[$0] AS JSON))",
	number: "(%s)", nan: "nan()", infinity: "infinity()",
	quote: func(s string) string { return "'" + strings.ReplaceAll(s, `'`, `''`) + "'" },
	checksum: func(b *Builder, cells []Value, _ []bool) Value {
		return b.Of("CAST(from_big_endian_64(reverse(checksum(ROW($0)))) AS DECIMAL(38))", b.Join(", ", cells...))
	},
}

// Checksum returns an aggregate of some cells of doubles and text. It is a whole number, and
// modulo 2⁶⁴ it adds up over groups and depends on no order.
func (b *Builder) Checksum(cells []Value, isText []bool) Value { return b.checksum(b, cells, isText) }

// Constants returns sql with the words NAN, INF, ONE and ZERO spelled for the engine.
func (d *Dialect) Constants(sql string) string {
	return strings.NewReplacer("NAN", d.nan, "INF", d.infinity, "ONE", d.literal(1), "ZERO", d.literal(0)).Replace(sql)
}
