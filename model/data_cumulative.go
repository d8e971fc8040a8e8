package model

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"

	"github.com/mle/mle/internal/frame"
)

// The columns that [FromCumulative] adds.
const (
	BinLow   = "bin_low"
	BinCount = "bin_count"
)

// FromCumulative makes bins of a histogram that gives, for each upper edge, the count of all
// values at or below it, as Prometheus exports one. It returns the table with two more columns,
// [BinLow] and [BinCount], for a model such as
//
//	Observed{Law: Lognormal(), Low: BinLow, High: edge, Weight: BinCount}
//
// Rows that share their values of the columns in by are one histogram, and may come in any
// order. Its edges must differ, the last must be +Inf, and its counts must not fall.
func FromCumulative(data *Data, edge, count string, by ...string) (*Data, error) {
	size, err := frame.Len(data)
	if err != nil {
		return nil, err
	}
	h := histograms{data: data}
	if h.edge, err = numbersOf(data, edge); err != nil {
		return nil, err
	}
	if h.count, err = numbersOf(data, count); err != nil {
		return nil, err
	}
	parts, err := rowsBy(data, size, by)
	if err != nil {
		return nil, err
	}
	h.low, h.inBin = make([]float64, size), make([]float64, size)
	for _, rows := range parts {
		if err := h.difference(rows); err != nil {
			return nil, err
		}
	}
	return frame.With(frame.With(data, Numbers(BinLow, h.low)), Numbers(BinCount, h.inBin)), nil
}

type histograms struct {
	data        *Data
	edge, count Column
	low, inBin  []float64
}

// difference fills in the rows of one histogram.
func (h *histograms) difference(rows []int) error {
	edges, counts := h.edge.Numbers, h.count.Numbers
	slices.SortStableFunc(rows, func(a, b int) int { return cmp.Compare(edges[a], edges[b]) })
	for i, row := range rows[1:] { // first, since the counts of two histograms seem to fall
		if edges[row] == edges[rows[i]] {
			return fmt.Errorf("%s: %s is %v twice; choose one histogram, or group the rows by the columns that tell them apart", h.data.Where(row), h.edge.Name, edges[row])
		}
	}
	low, below := math.Inf(-1), 0.0
	for _, row := range rows {
		switch edge, count := edges[row], counts[row]; {
		case math.IsInf(edge, -1):
			return fmt.Errorf("%s: %s is -Inf, want an upper edge", h.data.Where(row), h.edge.Name)
		case count < 0 || math.IsInf(count, 0):
			return fmt.Errorf("%s: %s is %v, want a finite count >= 0", h.data.Where(row), h.count.Name, count)
		case count < below:
			return fmt.Errorf("%s: %s is %.15g, below the %.15g at %s = %v; a cumulative count cannot fall", h.data.Where(row), h.count.Name, count, below, h.edge.Name, low)
		}
		h.low[row], h.inBin[row] = low, counts[row]-below
		low, below = edges[row], counts[row]
	}
	if !math.IsInf(low, 1) {
		return fmt.Errorf("%s: the greatest %s is %v; add a row with +Inf and the count of all values", h.data.Where(rows[len(rows)-1]), h.edge.Name, low)
	}
	return nil
}

// numbersOf returns a column that holds a number in each row.
func numbersOf(data *Data, name string) (Column, error) {
	c, err := data.Column(name)
	if err != nil {
		return c, err
	}
	if len(c.Text) > 0 {
		return c, frame.Errorf(data, "the column %s holds text, want numbers", name)
	}
	if row := slices.IndexFunc(c.Numbers, math.IsNaN); row >= 0 {
		return c, fmt.Errorf("%s: %s is NaN, want a number", data.Where(row), name)
	}
	return c, nil
}

// rowsBy lists the rows that share their values of some columns, in the order of their first rows.
func rowsBy(data *Data, size int, by []string) (parts [][]int, _ error) {
	keys := make([]string, size)
	for _, name := range by {
		c, err := data.Column(name)
		if err != nil {
			return nil, err
		}
		for row, text := range c.Text {
			keys[row] += strconv.Quote(text)
		}
		for row, x := range c.Numbers {
			keys[row] += fmt.Sprint(x+0, " ")
		}
	}
	places := map[string]int{}
	for row, key := range keys {
		if _, seen := places[key]; !seen {
			places[key], parts = len(parts), append(parts, nil)
		}
		parts[places[key]] = append(parts[places[key]], row)
	}
	return parts, nil
}
