package remote

import (
	"database/sql"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/mle/mle/internal/bind"
	"github.com/mle/mle/internal/frame"
	"github.com/mle/mle/internal/sqltext"
)

// A column is one that a fit reads.
type column struct {
	frame.Use
	// cast gives its cells as doubles or, if isText, as text, with NULL for a missing one.
	cast           string
	isText, inDays bool

	// What the census finds. levels counts the rows of each, by its name.
	gaps                       int
	least, greatest, mean, std float64
	levels                     map[string]float64
}

// hasLevels reports whether the census is to list the column's values.
func (c *column) hasLevels() bool { return !c.Cluster && (c.isText || c.Kind == frame.AsLevels) }

// The names that the drivers give to kinds of type.
var (
	floatType = regexp.MustCompile(`(?i)^(float\d|double|real|numeric)\b`)
	exactType = regexp.MustCompile(`(?i)^((tiny|small|big)?int(eger|\d)?|decimal)\b`)
	boolType  = regexp.MustCompile(`(?i)^bool(ean)?$`)
	spanType  = regexp.MustCompile(`(?i)^interval( day to second)?$`)
	dateType  = regexp.MustCompile(`(?i)^(date|time|money)`)
)

func (s *Reader) names() (names []string) {
	for _, c := range s.columns {
		names = append(names, c.Name())
	}
	return names
}

// column returns the column for a use. The names and causes in its errors are those for a file.
func (s *Reader) column(use frame.Use) (*column, error) {
	names := s.names()
	i := slices.Index(names, use.Name)
	switch {
	case i < 0:
		return nil, fmt.Errorf("%s: there is no column %s%s", s.title, use.Name, frame.Offer(use.Name, names))
	case slices.Contains(names[i+1:], use.Name):
		return nil, fmt.Errorf("%s: two columns are called %s", s.title, use.Name)
	}
	c, kind := &column{Use: use}, typeName(s.columns[i])
	const double = "CAST($0 AS DOUBLE PRECISION)"
	switch {
	case use.Kind == frame.AsText && (floatType.MatchString(kind) || exactType.MatchString(kind)):
		return nil, fmt.Errorf("%s: column %s holds numbers, and the model takes it for text", s.title, use.Name)
	case use.Cluster || use.Kind == frame.AsText:
	case floatType.MatchString(kind) && s.dialect.Strict:
		c.cast = s.dialect.Constants("nullif(" + double + ", NAN)")
	case floatType.MatchString(kind):
		c.cast = "CASE WHEN $0 = $0 THEN " + double + " END"
	case exactType.MatchString(kind):
		c.cast = double
	case boolType.MatchString(kind):
		c.cast = s.dialect.Constants("CASE WHEN $0 THEN ONE WHEN NOT $0 THEN ZERO END")
	case spanType.MatchString(kind):
		c.cast, c.inDays = "CAST("+s.dialect.Days+" AS DOUBLE PRECISION)", true
	case use.Kind == frame.AsNumbers || use.Kind == frame.AsEither && dateType.MatchString(kind):
		return nil, fmt.Errorf("%s: column %s has the type %s, want numbers; a query can convert it", s.title, use.Name, kind)
	}
	if c.isText = c.cast == ""; c.isText {
		c.cast = "nullif(CAST($0 AS VARCHAR), '')"
	}
	return c, nil
}

func typeName(c *sql.ColumnType) string { return strings.ToLower(c.DatabaseTypeName()) }

// findColumns returns the columns for some uses, each once. Nil stands for all, as numbers.
func (s *Reader) findColumns(uses []frame.Use) (columns []*column, err error) {
	if uses == nil || slices.ContainsFunc(uses, func(u frame.Use) bool { return u.Name == "" }) {
		uses = slices.Concat(uses, frame.NumberUses(s.names()))
	}
	for _, use := range uses {
		if use.Name == "" || slices.ContainsFunc(columns, func(c *column) bool { return c.Name == use.Name }) {
			continue
		}
		if _, err := strconv.ParseFloat(use.Name, 64); err == nil && !slices.Contains(s.names(), use.Name) {
			continue // it is the number, unless there is such a column
		}
		c, err := s.column(use)
		if err != nil {
			return nil, err
		}
		columns = append(columns, c)
	}
	return columns, nil
}

// What becomes of a row.
const (
	kept = iota
	excluded
	lacking
	undecided // its condition is NaN
)

// A relation is the table's columns in a builder.
type relation struct {
	*sqltext.Builder
	columns []*column
	cells   []sqltext.Value
}

func (r relation) cell(name string) sqltext.Value {
	if i := slices.IndexFunc(r.columns, func(c *column) bool { return c.Name == name }); i >= 0 {
		return r.cells[i]
	}
	return r.Number(math.NaN()) // binding has refused such a model already
}

func (s *Reader) relationOf(b *sqltext.Builder, columns []*column) relation {
	r := relation{Builder: b, columns: columns}
	for _, c := range columns {
		r.cells = append(r.cells, b.Of(c.cast, b.Column(c.Name)))
	}
	return r
}

// allRows returns every row of the source, with the columns of the condition too, and the fate of each.
func (t *Table) allRows() (r, tested relation, fate sqltext.Value, err error) {
	b := sqltext.From(t.dialect, t.from)
	r, tested = t.relationOf(b, t.columns), t.relationOf(b, t.tested)
	var gaps []sqltext.Value
	for i, c := range t.columns {
		switch {
		case c.Needs != nil:
		case c.OtherEnd != "":
			gaps = append(gaps, b.Of("$0 IS NULL AND $1 IS NULL", r.cells[i], r.cell(c.OtherEnd)))
		default:
			gaps = append(gaps, b.Of("$0 IS NULL", r.cells[i]))
		}
	}
	fate = b.Of(fmt.Sprintf("CASE WHEN $0 THEN %d ELSE %d END", lacking, kept), b.Any(gaps...))
	if t.Where == nil {
		return r, tested, fate, nil
	}
	holds, gaps, err := bind.ConditionSQL(t.Where, b, tested.cell)
	if err != nil {
		return r, tested, 0, fmt.Errorf("%s: the condition: %w", t.title, err)
	}
	choice := fmt.Sprintf("CASE WHEN $0 THEN %d WHEN $1 = 0 THEN %d WHEN abs($1) <= INF THEN $2 ELSE %d END", lacking, excluded, undecided)
	return r, tested, b.Of(t.dialect.Constants(choice), b.Any(gaps...), holds, fate), nil
}

// keptRows returns a new builder for the rows that are kept.
func (t *Table) keptRows() relation {
	r := relation{Builder: sqltext.From(t.dialect, t.statement), columns: t.columns}
	for i := range t.columns {
		r.cells = append(r.cells, r.Output(i))
	}
	return r
}

// checksum returns an aggregate that changes with any cell.
func (r relation) checksum() sqltext.Value {
	isText := make([]bool, len(r.columns))
	for i, c := range r.columns {
		isText[i] = c.isText
	}
	return r.Checksum(r.cells, isText)
}
