package dataset

import (
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/mle/mle/model"
)

// A column gathers the cells of one field. Each takes one float64: its number
// or, for any other cell, a NaN whose low bits are an index into words. Cells
// are judged only when it is known which rows are kept.
type column struct {
	model.Use
	field int
	// verbatim says that only an empty cell is missing from text, and that NA is a value.
	verbatim bool
	// sought are the numbers that Where looks for. Cells that equal one are kept as words.
	sought []float64
	// days says that the file declares the column to hold durations.
	days bool

	full   [][]float64 // earlier cells, in blocks, since growing one slice leaves garbage
	values []float64
	words  []string
	index  map[string]float64 // of words
	recent [256]uint16        // guesses at a word's index, by its slot, which are quicker than the map
}

const (
	nanBits   = 0x7ff8 << 48
	blockSize = 32 << 10
	// A column of numbers remembers so many words for its messages. Others become otherWord.
	maxStrayWords = 10_000
	otherWord     = "\x00text"
	// emptyLine is the cell of an empty line in a file of one column.
	emptyLine = "\x00empty"
)

func wordIndex(value float64) int { return int(math.Float64bits(value) &^ nanBits) }

// numeric reports whether a cell that is a number is stored as one.
func (c *column) numeric() bool { return c.Kind == model.AsNumbers || c.Kind == model.AsEither }

// add appends a trimmed cell.
func (c *column) add(cell string, n notation) { c.push(c.fromText(cell, n)) }

// fromText returns the value that stands for a trimmed cell.
func (c *column) fromText(cell string, n notation) float64 {
	if c.numeric() {
		if x, ok := n.parse(cell); ok && !slices.Contains(c.sought, x) {
			return x
		}
	} else if c.Kind == model.AsLevels && c.sought == nil {
		if x, ok := wholeLabel(cell); ok {
			return x
		}
	}
	return c.intern(cell)
}

// wholeLabel returns the number that a label is, if that loses nothing of its spelling.
// Such labels are kept as numbers, since there may be millions of them.
func wholeLabel(cell string) (float64, bool) {
	if cell == "" || len(cell) > exactDigits || cell[0] == '0' && len(cell) > 1 {
		return 0, false
	}
	var n int64
	for _, b := range []byte(cell) {
		if b-'0' > 9 {
			return 0, false
		}
		n = 10*n + int64(b-'0')
	}
	return float64(n), true
}

// spellLabels makes words of the labels that were kept as numbers. The words stay in
// the order in which they first appear.
func (c *column) spellLabels() {
	if !slices.ContainsFunc(c.values, func(value float64) bool { return !math.IsNaN(value) }) {
		return
	}
	words := c.words
	c.words, c.index = nil, nil
	var spelling []byte
	for row, value := range c.values {
		if math.IsNaN(value) {
			c.values[row] = c.intern(words[wordIndex(value)])
		} else {
			spelling = strconv.AppendInt(spelling[:0], int64(value), 10)
			c.values[row] = c.intern(view(spelling))
		}
	}
}

func (c *column) push(value float64) {
	if len(c.values) == cap(c.values) && len(c.values) >= blockSize {
		c.full, c.values = append(c.full, c.values), make([]float64, 0, blockSize)
	}
	c.values = append(c.values, value)
}

// intern returns the value that stands for a word.
func (c *column) intern(word string) float64 {
	recent := &c.recent[slot(word)]
	if i := int(*recent); i < len(c.words) && c.words[i] == word {
		return math.Float64frombits(nanBits | uint64(i))
	}
	if value, ok := c.index[word]; ok {
		*recent = uint16(wordIndex(value))
		return value
	}
	if c.Kind == model.AsNumbers && len(c.words) >= maxStrayWords && onlyForMessages(word) {
		return c.intern(otherWord)
	}
	if c.index == nil {
		c.index = make(map[string]float64)
	}
	word = strings.Clone(word)
	value := math.Float64frombits(nanBits | uint64(len(c.words)))
	c.words, c.index[word] = append(c.words, word), value
	return value
}

// slot hashes a word by its length and its ends, where labels tend to differ.
func slot(word string) uint8 {
	n := len(word)
	if n == 0 {
		return 0
	}
	return word[n-1] + 11*word[max(0, n-2)] + 37*word[0] + 101*uint8(n)
}

// onlyForMessages reports whether a word can have no meaning among numbers.
func onlyForMessages(word string) bool {
	return word != otherWord && !missingNumber(word) && !mightBeDuration(word) && !mightBeNumber(word)
}

// absorb moves the cells of part to the end of c.
func (c *column) absorb(part *column) {
	recoded := make([]float64, len(part.words))
	for i, word := range part.words {
		recoded[i] = c.intern(word)
	}
	part.join()
	for row := 0; row < len(part.values) && len(recoded) > 0; row++ {
		if value := part.values[row]; math.IsNaN(value) {
			part.values[row] = recoded[wordIndex(value)]
		}
	}
	if n := len(part.values); len(c.values)+n > cap(c.values) && len(c.values) >= blockSize {
		c.full, c.values = append(c.full, c.values), make([]float64, 0, max(n, 2*blockSize))
	}
	c.values = append(c.values, part.values...)
	part.values, part.words = part.values[:0], part.words[:0]
	clear(part.index)
}

// join puts all the cells into values.
func (c *column) join() {
	if c.full != nil {
		c.values, c.full = slices.Concat(append(c.full, c.values)...), nil
	}
}

// word returns the cell of a row, unless it is stored as a number.
func (c *column) word(row int) (string, bool) {
	if value := c.values[row]; math.IsNaN(value) {
		return c.words[wordIndex(value)], true
	}
	return "", false
}
