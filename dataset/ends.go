package dataset

import "slices"

// isOpenEnd reports whether a row's cell is the missing end of an interval whose other
// end, among the given columns, is there. Such a cell is kept, as NaN.
func (c *column) isOpenEnd(columns []column, row int) bool {
	i := slices.IndexFunc(columns, func(other column) bool { return other.Name == c.OtherEnd })
	return i >= 0 && c.lacksNumber(row) && !columns[i].lacksNumber(row)
}

func (c *column) lacksNumber(row int) bool {
	word, isWord := c.word(row)
	return isWord && missingNumber(word)
}

// checkTestedEnds refuses a condition on an open end. To drop such rows for a missing
// value would cut off the distribution's tail.
func (t *table) checkTestedEnds() error {
	used, tested := t.columns[:t.firstTested], t.columns[t.firstTested:]
	for _, c := range used {
		if c.OtherEnd == "" || !slices.ContainsFunc(tested, func(other column) bool { return other.Name == c.Name }) {
			continue
		}
		for row := range t.lines.rows {
			if c.isOpenEnd(used, row) {
				return optionErrorf("line %d: %s is an open end, so %v has no value to test; write such ends as Inf or -Inf",
					t.lines.of(row), c.Name, Setting{Field: "Where"})
			}
		}
	}
	return nil
}
