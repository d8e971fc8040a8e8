// Package database fits models to a table or a query in PostgreSQL or Trino, with no export.
//
// It takes your own [sql.DB], and links no driver. It only reads. The database sums a formula's
// log-likelihood and derivatives, so a regular fit takes a few scans, and memory that does not
// grow with the table. A small table is fetched.
package database

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/mle/mle/internal/frame"
	"github.com/mle/mle/internal/remote"
	"github.com/mle/mle/internal/sqltext"
	"github.com/mle/mle/model"
)

// An Engine is a kind of database.
type Engine string

// The engines.
const (
	PostgreSQL Engine = "postgres"
	Trino      Engine = "trino"
)

var dialects = map[Engine]*sqltext.Dialect{PostgreSQL: sqltext.PostgreSQL, Trino: sqltext.Trino}

// DefaultMostCells takes 160 MB as numbers.
const DefaultMostCells = 20_000_000

// Options say which rows to fit. They need an Engine, and a Table or a Query.
type Options struct {
	Engine Engine
	// Table is a name such as claims or sales.claims, in the case in which the database holds it.
	// A part that has a dot goes in double quotes.
	Table string
	// Query is a SELECT statement. It is run in every scan.
	Query string
	// Where, if set, chooses rows.
	Where *model.Condition
	// DropMissing leaves out the rows that lack a value: a NULL, a NaN or empty text.
	// Otherwise they are an error.
	DropMissing bool
	// MostCells bounds the rows times the columns that are fetched for what the database
	// cannot compute. If it is 0, it is [DefaultMostCells].
	MostCells int
	// Progress, if set, is called as each scan begins, with its number from 1.
	Progress func(scan int, purpose string)
}

// The errors that callers may want to tell apart. Each is wrapped.
var (
	// ErrDatabase comes with the driver's own error.
	ErrDatabase = remote.ErrDatabase
	// ErrMissing is for a row that lacks a value.
	ErrMissing = remote.ErrMissing
	// ErrChanged is for rows that were not the same in every scan.
	ErrChanged = remote.ErrChanged
	// ErrTooLarge is for rows that are needed in memory, and are past Options.MostCells.
	ErrTooLarge = remote.ErrTooLarge
	// ErrNotFetched is for giving the data of [Source.Read] to something that needs [Source.Fetch].
	ErrNotFetched = frame.ErrRemote
)

// A Source is a table or a query that is open for fitting. It is safe for concurrent use.
type Source struct {
	reader  *remote.Reader
	engine  Engine
	options remote.Options
}

// Open opens a source. In PostgreSQL it holds a read-only transaction until it is closed, so
// that every scan sees the same rows.
func Open(ctx context.Context, db *sql.DB, o Options) (*Source, error) {
	dialect := dialects[o.Engine]
	switch {
	case db == nil:
		return nil, errors.New("there is no database")
	case dialect == nil:
		return nil, fmt.Errorf("the engine is %q, want %s or %s", o.Engine, PostgreSQL, Trino)
	case (o.Table == "") == (o.Query == ""):
		return nil, errors.New("want either a table or a query")
	case o.MostCells < 0:
		return nil, fmt.Errorf("the limit of cells is %d, want 0 or more", o.MostCells)
	}
	from, title := strings.TrimRight(o.Query, "; \t\r\n"), "the query"
	if o.Table != "" {
		name, err := qualified(o.Table)
		if err != nil {
			return nil, err
		}
		from, title = "SELECT * FROM "+name, "the table "+o.Table
	}
	reader, err := remote.Open(ctx, db, dialect, from, title, o.Progress)
	if err != nil {
		return nil, err
	}
	return &Source{reader, o.Engine, remote.Options{Where: o.Where, DropMissing: o.DropMissing, MostCells: cmp.Or(o.MostCells, DefaultMostCells)}}, nil
}

var namePart = regexp.MustCompile(`^(?:"((?:[^"]|"")+)"|([^."][^.]*))(?:\.|$)`)

// qualified quotes each part of a table's name.
func qualified(table string) (string, error) {
	var parts []string
	for rest := table; rest != ""; {
		match := namePart.FindStringSubmatch(rest)
		if match == nil || strings.HasSuffix(table, ".") {
			return "", fmt.Errorf("the table is %q, want a name such as claims or sales.claims", table)
		}
		parts, rest = append(parts, sqltext.Name(strings.ReplaceAll(match[1], `""`, `"`)+match[2])), rest[len(match[0]):]
	}
	return strings.Join(parts, "."), nil
}

// Read returns the data for the given uses, such as a model's. It is for fits, their intervals and
// tests of a null, rankings and comparisons, while the source is open. Unless its rows are few they
// stay in the database, and it has no columns.
func (s *Source) Read(ctx context.Context, uses []model.Use) (*model.Data, error) {
	t, err := s.reader.Read(ctx, uses, s.options)
	if err != nil {
		return nil, err
	}
	return t.Data(ctx)
}

// Fetch is Read with every row in memory, as a plot, a bootstrap or a fit by groups needs them.
func (s *Source) Fetch(ctx context.Context, uses []model.Use) (*model.Data, error) {
	t, err := s.reader.Read(ctx, uses, s.options)
	if err != nil {
		return nil, err
	}
	return t.Fetch(ctx, nil)
}

// Cost says what a source has asked of its database.
type Cost struct {
	Engine Engine `json:"engine"`
	// Queries counts the SELECT statements on the table, and Scans those that read its rows.
	Queries int `json:"queries"`
	Scans   int `json:"scans"`
	// RowsFetched counts the rows of all results, those of sums included.
	RowsFetched int `json:"rows_fetched"`
}

// Cost returns that of all reads and fits so far.
func (s *Source) Cost() Cost {
	c := s.reader.Counts()
	return Cost{s.engine, c.Queries, c.Scans, c.RowsFetched}
}

// Close ends the source's transaction. It leaves the [sql.DB] open.
func (s *Source) Close() error { return s.reader.Close() }
