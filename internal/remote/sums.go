package remote

import (
	"context"
	"errors"
	"fmt"
	"math/big"
	"slices"

	"github.com/mle/mle/internal/sqltext"
)

// A tally identifies some rows.
type tally struct {
	rows     int
	checksum uint64
}

// add adds those that a record's last two cells describe.
func (t *tally) add(r record) {
	t.rows += int(r.number(len(r) - 2))
	t.checksum += wrapped(r.text(len(r) - 1))
}

// wrapped returns a whole number modulo 2⁶⁴.
func wrapped(digits string) uint64 {
	n, ok := new(big.Int).SetString(digits, 10)
	if !ok {
		return 0
	}
	return n.Mod(n, new(big.Int).Lsh(big.NewInt(1), 64)).Uint64()
}

// ErrChanged is wrapped by the error for rows that are not the same in every scan.
var ErrChanged = errors.New("the rows changed between two scans")

func (t *Table) changed() error {
	return fmt.Errorf("%s: %w; fit a copy, or a query that always gives the same rows", t.title, ErrChanged)
}

// sum runs a scan of aggregates. Visit reports whether a record is of the first set of
// groups, which together must be all the rows that the census found.
func (t *Table) sum(ctx context.Context, purpose string, r relation, s sqltext.Select, visit func(record) bool) error {
	s.Outputs = append(slices.Clip(s.Outputs), r.Of("count(*)"), r.asText(r.checksum()))
	return t.tallied(ctx, purpose, r.Write(s), visit)
}

func (t *Table) tallied(ctx context.Context, purpose, statement string, visit func(record) bool) error {
	var seen tally
	err := t.each(ctx, purpose, statement, func(r record) {
		if visit(r) {
			seen.add(r)
		}
	})
	if err == nil && seen != t.whole {
		return t.changed()
	}
	return err
}

// byCluster returns the statement that takes some aggregates in each cluster, and then others over
// the clusters. Without a cluster, all rows are one. Its last outputs are a tally.
func (r relation) byCluster(cluster string, inner []sqltext.Value, outer func(b *sqltext.Builder) []sqltext.Value) string {
	s := sqltext.Select{Outputs: append(slices.Clip(inner), r.Of("count(*)"), r.checksum())}
	if cluster != "" {
		s.Groups = [][]sqltext.Value{{r.cell(cluster)}}
	}
	b := sqltext.From(r.Dialect, r.Write(s))
	rows, checksum := b.Of("sum($0)", b.Output(len(inner))), b.Of("CAST(sum($0) AS VARCHAR)", b.Output(len(inner)+1))
	return b.Write(sqltext.Select{Outputs: append(outer(b), rows, checksum)})
}
