package dataset

import (
	"math"
	"slices"
	"strings"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"
)

// A statistic is what the label of a summary row says that the row holds.
type statistic uint8

const (
	total statistic = iota
	mean
	median
	deviation
	variance
	standardError
	minimum
	maximum
	size
	unchecked // one with several definitions, or that only a longer footer has
)

// values returns what a row with such a label may hold for x, which has two values or more.
func (s statistic) values(x []float64) []float64 {
	n := float64(len(x))
	switch s {
	case total: // under a column of rates, a row of totals holds their mean
		return []float64{floats.Sum(x), stat.Mean(x, nil)}
	case mean:
		return []float64{stat.Mean(x, nil)}
	case median:
		sorted := slices.Sorted(slices.Values(x))
		return []float64{(sorted[len(x)/2] + sorted[(len(x)-1)/2]) / 2}
	case deviation:
		return []float64{stat.StdDev(x, nil), stat.PopStdDev(x, nil)}
	case variance:
		return []float64{stat.Variance(x, nil), stat.PopVariance(x, nil)}
	case standardError:
		return []float64{stat.StdDev(x, nil) / math.Sqrt(n)}
	case minimum:
		return []float64{slices.Min(x)}
	case maximum:
		return []float64{slices.Max(x)}
	case size:
		return []float64{n}
	}
	return nil
}

// A clarity says how surely a label marks a summary.
type clarity uint8

const (
	doubtful  clarity = iota // often something else: SD is a state, and Max a name
	qualified                // an ordinary word with others: North Total, but also Total Recall
	ordinary                 // Total or Mean, which may yet be a company or a grade
	certain                  // Subtotal
)

// A label is the meaning of a cell that may mark a summary row.
type label struct {
	statistic
	clarity
}

// labels holds each label in lower case, without spaces or points.
var labels = func() map[string]label {
	all := map[string]label{}
	for l, words := range map[label]string{
		{total, certain}:          "subtotal subtotals grandtotal zwischensumme gesamtsumme gesamtergebnis soustotal totalgénéral totalgeneral",
		{total, ordinary}:         "total totals sum summe gesamt insgesamt totale totaal totalt totaux somme suma soma итого Итого 合计 合計",
		{total, doubtful}:         "all overall",
		{mean, ordinary}:          "mean average avg mittelwert durchschnitt moyenne promedio gemiddelde",
		{mean, doubtful}:          "media média",
		{median, ordinary}:        "median médiane mediana",
		{deviation, ordinary}:     "stdev stddev standarddeviation stddeviation standardabweichung écarttype Écarttype",
		{deviation, doubtful}:     "sd std",
		{variance, ordinary}:      "variance",
		{variance, doubtful}:      "var",
		{standardError, ordinary}: "stderr stderror standarderror",
		{standardError, doubtful}: "se sem",
		{minimum, doubtful}:       "min minimum",
		{maximum, doubtful}:       "max maximum",
		{size, doubtful}:          "n count",
		{unchecked, doubtful}:     "q1 q3 iqr cv cv% range mode skewness kurtosis 25% 50% 75%",
	} {
		for word := range strings.FieldsSeq(words) {
			all[word] = l
		}
	}
	return all
}()

// longestLabel is in bytes. A longer cell is a remark.
const longestLabel = 48

// parseLabel returns the meaning of a cell such as "Std. dev. (kg):". For a qualified
// label it also returns the other words.
func parseLabel(cell string) (l label, rest string, ok bool) {
	cell, _, _ = strings.Cut(cell, "(")
	cell = strings.Trim(cell, " *:=")
	if l, ok := lookUpLabel(cell); ok {
		return l, "", true
	}
	first, last := strings.IndexByte(cell, ' '), strings.LastIndexByte(cell, ' ')
	if first < 0 {
		return label{}, "", false
	}
	for _, parts := range [...][2]string{{cell[:first], cell[first+1:]}, {cell[last+1:], cell[:last]}} {
		switch l, _ := lookUpLabel(parts[0]); l.clarity {
		case certain:
			return l, "", true
		case ordinary:
			return label{l.statistic, qualified}, parts[1], true
		}
	}
	return label{}, "", false
}

func lookUpLabel(words string) (label, bool) {
	key := make([]byte, 0, longestLabel)
	for _, b := range []byte(words) {
		switch {
		case 'A' <= b && b <= 'Z':
			key = append(key, b|0x20)
		case b != ' ' && b != '.' && b != '-' && b != '_' && b != ':':
			key = append(key, b)
		}
	}
	l, ok := labels[string(key)]
	return l, ok
}

// labelStarts marks how labels begin, so that most cells need no closer look.
var labelStarts = func() (starts [1 << 15]bool) {
	for word := range labels {
		starts[startOf(word)] = true
	}
	for _, spelling := range []string{"s.d", "s.e", "st.", "st ", "sd:", "sd ", "se:", "se ", "n:", "n (", "n ="} {
		starts[startOf(spelling)] = true
	}
	return starts
}()

// startOf hashes a word's first three bytes, in either letter case.
func startOf(word string) (hash int) {
	for i := range min(len(word), 3) {
		hash |= int(word[i]&31) << (5 * i)
	}
	return hash
}

// A mention is a cell that holds a label.
type mention struct {
	label
	cell, rest  string
	line, field int
}

// mentions holds the first mentions of each label in each field, in the order of their lines.
type mentions struct {
	list   []mention
	counts map[labelField]int
}

type labelField struct {
	label
	field int
}

// These bound the memory for a file in which labels are common values.
const mostOfOneLabel, mostMentions = 10_000, 1_000_000

// add keeps no hold on the text of m.
func (all *mentions) add(m mention) {
	key := labelField{m.label, m.field}
	if all.counts[key] >= mostOfOneLabel || len(all.list) >= mostMentions {
		return
	}
	if all.counts == nil {
		all.counts = map[labelField]int{}
	}
	all.counts[key]++
	m.cell, m.rest = strings.Clone(m.cell), strings.Clone(m.rest)
	all.list = append(all.list, m)
}

// absorb moves the mentions of part to the end.
func (all *mentions) absorb(part *mentions) {
	for _, m := range part.list {
		all.add(m)
	}
	part.list = part.list[:0]
}

// noteLabels remembers the labels in a row. It sees every cell of a file, so it passes
// over numbers at once.
func (t *table) noteLabels(r record) {
	for field, cell := range r.cells {
		if cell != "" && (!inNumber(cell[0]) || !inNumber(cell[len(cell)-1])) {
			t.noteLabel(trim(cell), r.line, field)
		}
	}
}

// inNumber reports whether a byte is a digit, a sign or a mark.
func inNumber(b byte) bool { return '+' <= b && b <= '9' }

func (t *table) noteLabel(cell string, line, field int) {
	// Past the first field, N is far more often a no than a count.
	if len(cell) > longestLabel || len(cell) == 1 && field > 0 || t.KeepTotals {
		return
	}
	if !labelStarts[startOf(strings.TrimLeft(cell, "*"))] {
		space := strings.LastIndexByte(cell, ' ')
		if space < 0 || !labelStarts[startOf(cell[space+1:])] {
			return
		}
	}
	if l, rest, ok := parseLabel(cell); ok {
		t.mentions.add(mention{l, cell, rest, line, field})
	}
}
