// Package remote fits a model to rows that stay in a database.
//
//	reader.go     sends statements, one at a time and from one snapshot if the engine has them
//	columns.go    a table's columns as doubles or text, and the rows that are kept
//	census.go     the first scan: counts, ranges and levels
//	table.go      a small table is fetched; of a large one, a sample or the distinct rows
//	sample.go     the draw, in which a rare level or a far row is likelier
//	sums.go       a scan that returns sums, and sees that the rows have not changed
//	model.go      a model's checks on all rows, and the rows that bear witness
//	passes.go     its log-likelihood, derivatives and scores
//	objective.go  the value at any point, from the last scans and the sample, or from a new scan
//	search.go     the wide search on the sample, and the verdict on all rows
package remote

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"sync"

	"github.com/mle/mle/internal/sqltext"
	"github.com/mle/mle/model"
)

// A Reader reads the result of one statement again and again. It is safe for concurrent use.
type Reader struct {
	dialect *sqltext.Dialect
	// from is that statement, and title names it in messages.
	from, title string
	progress    func(scan int, purpose string)
	columns     []*sql.ColumnType

	mu     sync.Mutex
	db     *sql.DB
	tx     *sql.Tx // nil if the engine has no snapshots
	counts Counts
}

// Counts say what a reader has cost.
type Counts struct{ Queries, Scans, RowsFetched int }

// Open returns a reader. Progress may be nil.
func Open(ctx context.Context, db *sql.DB, dialect *sqltext.Dialect, from, title string, progress func(scan int, purpose string)) (_ *Reader, err error) {
	s := &Reader{dialect: dialect, from: from, title: title, progress: progress, db: db}
	defer func() {
		if err != nil {
			s.Close()
		}
	}()
	if dialect.Snapshot {
		if err := db.PingContext(ctx); err != nil {
			return nil, s.failure(ctx, err)
		}
		// The reader may outlast the context that opened it.
		s.tx, err = db.BeginTx(context.WithoutCancel(ctx), &sql.TxOptions{Isolation: sql.LevelRepeatableRead, ReadOnly: true})
		if err != nil {
			return nil, s.failure(ctx, err)
		}
		for _, statement := range []string{dialect.Setup, "SAVEPOINT mle"} {
			if _, err := s.tx.ExecContext(ctx, statement); err != nil {
				return nil, s.failure(ctx, err)
			}
		}
	}
	err = s.send(ctx, "", "SELECT * FROM ("+from+"\n) t LIMIT 0", func(rows *sql.Rows) (_ int, err error) {
		s.columns, err = rows.ColumnTypes()
		for rows.Next() {
		}
		return 0, errors.Join(err, rows.Err())
	})
	return s, err
}

// Close ends the reader's transaction.
func (s *Reader) Close() error {
	if s.tx == nil {
		return nil
	}
	if err := s.tx.Rollback(); !errors.Is(err, sql.ErrTxDone) {
		return err
	}
	return nil
}

// Counts returns what the reader has cost so far.
func (s *Reader) Counts() Counts {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.counts
}

// send runs a statement, whose rows read must read to their end and count. One with a purpose is a scan.
func (s *Reader) send(ctx context.Context, purpose, statement string, read func(*sql.Rows) (int, error)) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.counts.Queries++
	if purpose != "" {
		s.counts.Scans++
		if s.progress != nil {
			s.progress(s.counts.Scans, purpose)
		}
	}
	ask := s.db.QueryContext
	if s.tx != nil {
		ask = s.tx.QueryContext
	}
	rows, err := ask(ctx, statement)
	if err == nil {
		var count int
		count, err = read(rows)
		s.counts.RowsFetched += count
		rows.Close()
	}
	if err != nil && s.tx != nil { // or the transaction would take no more; if it fails, so will they
		s.tx.ExecContext(context.WithoutCancel(ctx), "ROLLBACK TO SAVEPOINT mle")
	}
	return s.failure(ctx, err)
}

// ErrDatabase is wrapped by every error that comes from the database or its driver.
var ErrDatabase = errors.New("the database failed")

func (s *Reader) failure(ctx context.Context, err error) error {
	switch {
	case err == nil:
		return nil
	case ctx.Err() != nil:
		return ctx.Err()
	}
	return fmt.Errorf("%s: %w: %w", s.title, ErrDatabase, err)
}

// outOfRange reports whether an error is the SQL standard's for an overflow or an underflow.
func outOfRange(err error) bool {
	var coded interface{ SQLState() string }
	return errors.As(err, &coded) && coded.SQLState() == "22003"
}

// fetch returns the whole result of a scan.
func (s *Reader) fetch(ctx context.Context, purpose, statement string) (data *model.Data, err error) {
	err = s.send(ctx, purpose, statement, func(rows *sql.Rows) (_ int, err error) {
		if data, err = model.FromSQL(rows); err != nil {
			return 0, err
		}
		return data.Columns[0].Len(), nil
	})
	return data, err
}

// A record is a row of a result, in which a cell is a number, text or nil.
type record []any

// each calls visit with each row of a scan's result. The rows are whole only if there is no error.
func (s *Reader) each(ctx context.Context, purpose, statement string, visit func(record)) error {
	return s.send(ctx, purpose, statement, func(rows *sql.Rows) (count int, _ error) {
		names, err := rows.Columns()
		if err != nil {
			return 0, err
		}
		cells, targets := make(record, len(names)), make([]any, len(names))
		for i := range cells {
			targets[i] = &cells[i]
		}
		for ; rows.Next(); count++ {
			if err := rows.Scan(targets...); err != nil {
				return count, err
			}
			visit(cells)
		}
		return count, rows.Err()
	})
}

// number returns a cell as a number, which is 0 for NULL.
func (r record) number(i int) float64 {
	var x sql.NullFloat64
	x.Scan(r[i]) // the statements return no other kind there
	return x.Float64
}

// text returns a cell as text, which is empty for NULL.
func (r record) text(i int) string {
	var s sql.NullString
	s.Scan(r[i])
	return s.String
}
