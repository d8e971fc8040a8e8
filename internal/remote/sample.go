package remote

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"

	"github.com/mle/mle/internal/frame"
	"github.com/mle/mle/internal/sqltext"
)

// Each row is drawn with a chance of its own, and then stands for one over that many.
const (
	// sampleRows is the number that an equal chance gives.
	sampleRows = 12_000
	// farRows more are shared among the columns of numbers, in proportion to the square of a
	// row's distance from the mean. So a far row or a rare event is drawn for certain.
	farRows = 6_000
	// levelRows more are shared among the levels. Each gets from leastOfLevel to mostOfLevel, or all that it has.
	levelRows, leastOfLevel, mostOfLevel = 20_000, 40, 400
)

// Sample returns rows with counts that stand for the table. It returns a [Refusal] if there can be none.
func (t *Table) Sample(ctx context.Context) (*frame.Data, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.unfit != nil {
		return nil, &Refusal{t.unfit}
	}
	if t.sample == nil {
		r := t.keptRows()
		chance := t.chance(r)
		drawn := sqltext.Select{Outputs: []sqltext.Value{r.Of("1 / $0", chance)}, Where: []sqltext.Value{r.Of("random() < $0", chance)}}
		sample, counts, err := t.fetchRows(ctx, "drawing a sample", r, drawn)
		if err != nil {
			return nil, err
		}
		if len(counts) == 0 {
			return nil, t.changed()
		}
		t.sample, t.sampleCounts = sample, counts
		if err := t.fetchDistinct(ctx); err != nil {
			t.sample = nil
			return nil, err
		}
	}
	return frame.WithCounts(t.sample, t.sampleCounts), nil
}

// share is the least chance of a row.
func (t *Table) share() float64 { return min(1, sampleRows/float64(t.whole.rows)) }

// chance returns that of each row.
func (t *Table) chance(r relation) sqltext.Value {
	levels, numbers := 0, 0
	for _, c := range t.columns {
		levels += len(c.levels)
		if !c.hasLevels() && c.std > 0 {
			numbers++
		}
	}
	chances := []sqltext.Value{r.Number(t.share())}
	for i, c := range t.columns {
		switch {
		case len(c.levels) > 0:
			quota := min(max(levelRows/levels, leastOfLevel), mostOfLevel)
			chances = append(chances, r.Of("coalesce($0, 0)", c.chanceOfLevel(r, r.cells[i], float64(quota))))
		case c.std > 0:
			// A row this far from the mean is certain. The square of a far shorter distance might underflow.
			sure := c.std * math.Sqrt(float64(t.whole.rows*numbers)/farRows)
			distance := r.Of("abs($0 - $1)", r.cells[i], r.Number(c.mean))
			chances = append(chances, r.Of("CASE WHEN $0 < $1 THEN 0 WHEN $0 < $2 THEN ($0 / $2) * ($0 / $2) WHEN $0 < 1E140 THEN 1 ELSE 0 END",
				distance, r.Number(sure*1e-9), r.Number(sure)))
		}
		if c.gaps > 0 {
			chances = append(chances, r.Of("CASE WHEN $0 IS NULL THEN $1 ELSE 0 END", r.cells[i], r.Number(mostOfLevel/float64(c.gaps))))
		}
	}
	return r.Of("least(greatest($0), 1)", r.Join(", ", chances...))
}

func (c *column) chanceOfLevel(r relation, cell sqltext.Value, quota float64) sqltext.Value {
	var keys []sqltext.Value
	var chances []float64
	for _, level := range slices.Sorted(maps.Keys(c.levels)) {
		key := r.Text(level)
		if x, err := strconv.ParseFloat(level, 64); err == nil && !c.isText {
			key = r.Number(x)
		}
		keys, chances = append(keys, key), append(chances, quota/c.levels[level])
	}
	return r.Lookup(cell, keys, chances)
}

// A witness is a row that a scan brings back because it meets some test. It joins the sample.

// unseenExtremes returns tests for the least and the greatest values that the sample lacks.
func (t *Table) unseenExtremes(r relation) (tests []sqltext.Value) {
	for i, c := range t.columns {
		for _, x := range []float64{c.least, c.greatest} {
			if !c.isText && c.gaps < t.whole.rows && !slices.Contains(t.sample.Columns[i].Numbers, x) {
				tests = append(tests, r.Of("$0 = $1", r.cells[i], r.Number(x)))
			}
		}
	}
	return tests
}

// witnesses returns, for each test, an aggregate that is a row that meets it, or NULL.
func (r relation) witnesses(tests []sqltext.Value) (aggregates []sqltext.Value) {
	row := r.Of("CASE WHEN $0 THEN $1 END", r.Any(tests...), r.wholeRow())
	for _, test := range tests {
		aggregates = append(aggregates, r.Of("min(CASE WHEN $0 THEN $1 END)", test, row))
	}
	return aggregates
}

// wholeRow returns a row's cells as one text, in JSON.
func (r relation) wholeRow() sqltext.Value {
	texts := make([]sqltext.Value, len(r.cells))
	for i, cell := range r.cells {
		texts[i] = r.Of("coalesce($0, '')", r.asText(cell))
	}
	return r.Of(r.JSON, r.Join(", ", texts...))
}

func (r relation) asText(v sqltext.Value) sqltext.Value { return r.Of("CAST($0 AS VARCHAR)", v) }

// addWitnesses adds such rows to the sample, where each stands for itself. Earlier fits keep the sample that they have.
func (t *Table) addWitnesses(rows []string) error {
	columns, counts := slices.Clone(t.sample.Columns), slices.Clip(t.sampleCounts)
	for i, c := range columns {
		columns[i].Text, columns[i].Numbers = slices.Clip(c.Text), slices.Clip(c.Numbers)
	}
	for _, row := range rows {
		var cells []string
		if err := json.Unmarshal([]byte(row), &cells); err != nil || len(cells) != len(columns) {
			return fmt.Errorf("%s: %w: it sent a row that cannot be read", t.title, ErrDatabase)
		}
		for i, cell := range cells {
			if c := &columns[i]; c.Text != nil {
				c.Text = append(c.Text, cell)
			} else if x, err := strconv.ParseFloat(cell, 64); err == nil {
				c.Numbers = append(c.Numbers, x)
			} else {
				c.Numbers = append(c.Numbers, math.NaN())
			}
		}
		counts = append(counts, 1)
	}
	t.sample, t.sampleCounts = &frame.Data{Columns: columns, Source: t.Source}, counts
	return nil
}
