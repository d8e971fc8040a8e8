package dataset

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"runtime"
	"slices"
	"strings"
	"sync"
	"unicode/utf8"
	"unsafe"

	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const (
	chunkSize = 256 << 10 // bytes that one goroutine parses at a time
	maxChunks = 16        // in hand at once
)

var errLongLine = fmt.Errorf("the row is longer than %d MiB, which is the limit", maxLine>>20)

// readText reads delimited text, whose size in bytes is 0 if unknown.
func readText(ctx context.Context, file *bufio.Reader, size int64, q *request) (*table, error) {
	r := decoded(file, q.Encoding)
	first := bytes.NewBuffer(make([]byte, 0, min(size, maxLine+1)+bytes.MinRead))
	if _, err := first.ReadFrom(io.LimitReader(r, maxLine+1)); err != nil {
		return nil, err
	}
	head := first.Bytes()
	if bytes.Count(head[:min(len(head), 1024)], []byte{0}) > 1 { // one may be a stray in a cell
		return nil, optionErrorf("the file is binary, not CSV, xlsx or Parquet; if it is UTF-16 text, use %v", Setting{"Encoding", "utf-16le"})
	}
	if first := head[:min(len(head), chunkSize)]; bytes.Count(first, []byte("\r")) > 2*bytes.Count(first, []byte("\n")) {
		head, r = returnsToNewlines(head), macLines{r}
	}
	sample := view(head)
	if len(head) > maxLine {
		sample = sample[:strings.LastIndexByte(sample, '\n')+1]
		if sample == "" {
			return nil, fmt.Errorf("line 1: %w", errLongLine)
		}
	}
	l, err := findTextLayout(sample, q)
	if err != nil {
		return nil, err
	}
	t, err := newTable(l, q)
	if err != nil {
		return nil, err
	}
	source := &splitter{r: io.MultiReader(bytes.NewReader(head[l.offset:]), r), line: l.bodyLine}
	// With room for all the rows, the columns need no copying at the end.
	if body := sample[l.offset:]; size > 0 && body != "" && len(head) > maxLine {
		perByte := float64(strings.Count(body, "\n")) / float64(len(body))
		for i := range t.columns {
			t.columns[i].values = t.room(int(1.05 * perByte * float64(size)))
		}
	}
	return t, t.fill(ctx, source)
}

// decoded returns the text in UTF-8, without a byte order mark.
func decoded(r *bufio.Reader, name string) io.Reader {
	var decoder transform.Transformer = transform.Nop
	if encoding, err := htmlindex.Get(name); err == nil {
		decoder = encoding.NewDecoder()
	} else if start, _ := r.Peek(min(1, r.Buffered())); len(start) == 1 && start[0] < utf8.RuneSelf {
		return r // no mark begins so
	}
	return transform.NewReader(r, unicode.BOMOverride(decoder))
}

// view returns b as a string, which is valid until b changes.
func view(b []byte) string { return unsafe.String(unsafe.SliceData(b), len(b)) }

// macLines reads text whose lines end in a carriage return alone.
type macLines struct{ io.Reader }

func (m macLines) Read(p []byte) (int, error) {
	n, err := m.Reader.Read(p)
	returnsToNewlines(p[:n])
	return n, err
}

func returnsToNewlines(text []byte) []byte {
	for i, b := range text {
		if b == '\r' {
			text[i] = '\n'
		}
	}
	return text
}

// A chunk is a run of whole lines, and what one goroutine makes of them.
type chunk struct {
	text []byte
	line int
	cut  bool // the last record is too long, and its end is lacking

	parsing sync.WaitGroup
	part    *table
	err     error
	// open is the last record, from openLine on, if the chunk ends within its quotes.
	open     string
	openLine int
}

// fill parses chunks on all cores and appends them in order, so that neither
// the data nor the error depends on timing.
func (t *table) fill(ctx context.Context, source *splitter) error {
	ring := make([]chunk, min(4*runtime.GOMAXPROCS(0), maxChunks))
	defer func() {
		for i := range ring {
			ring[i].parsing.Wait()
		}
	}()
	var open chunk // the start of a record that the last chunk did not finish
	for started, joined := 0, 0; joined < started || !source.done; {
		if err := ctx.Err(); err != nil {
			return err
		}
		if !source.done && started-joined < len(ring) {
			c := &ring[started%len(ring)]
			if err := source.next(c); err != nil {
				return err
			}
			if c.part == nil {
				c.part = t.emptyCopy()
			}
			c.parsing.Go(func() { c.err = c.parse() })
			started++
			continue
		}
		c := &ring[joined%len(ring)]
		c.parsing.Wait()
		if len(open.text) > 0 { // c was parsed from the middle of a cell
			c.text, c.line, c.part = append(open.text, c.text...), open.line, t.emptyCopy()
			c.err = c.parse()
		}
		joined++
		more := joined < started || !source.done
		if c.err != nil && !(more && c.open != "" && len(c.open) <= maxLine) {
			return c.err
		}
		open.text, open.line = []byte(c.open), c.openLine
		t.absorb(c.part)
	}
	return nil
}

func (c *chunk) parse() error {
	s := scanner{text: view(c.text), dialect: c.part.dialect, line: c.line}
	c.open = ""
	plain, lines := newPlainScanner(c.part), c.text[:bytes.LastIndexByte(c.text, '\n')+1]
	for s.text != "" {
		if at := len(c.text) - len(s.text); plain != nil && at < len(lines) {
			if n := plain.split(lines[at:]); n > 0 && (len(plain.cells) > 1 || trim(plain.cells[0]) != "") {
				if err := c.part.addRead(record{plain.cells, s.line}, plain.numbers); err != nil {
					return err
				}
				s.text, s.line = s.text[n:], s.line+1
				continue
			}
		}
		text := s.text
		r, err := s.next()
		if errors.Is(err, errOpenQuote) {
			c.open, c.openLine = text, r.line
		}
		if err == nil {
			err = c.part.add(r)
		}
		if err != nil {
			return err
		}
	}
	if c.cut {
		return fmt.Errorf("line %d: %w", c.line, errLongLine)
	}
	return nil
}

// A splitter cuts a stream into chunks, at newlines that seem to be outside quotes.
type splitter struct {
	r    io.Reader
	rest []byte // read, but not yet in a chunk
	line int
	done bool
}

func (s *splitter) next(c *chunk) error {
	text, end := append(c.text[:0], s.rest...), 0
	for end == 0 && !s.done {
		// Not io.ReadFull, whose error at the end is also that of a broken-off stream.
		size := max(chunkSize, 2*len(text))
		text = slices.Grow(text, size-len(text))
		var err error
		for n := 0; len(text) < size && err == nil; text = text[:len(text)+n] {
			n, err = s.r.Read(text[len(text):size])
		}
		switch {
		case err == io.EOF:
			end, s.done = len(text), true
		case err != nil:
			return err
		default:
			end = lastRecordEnd(text)
			if end == 0 && len(text) > maxLine {
				end, s.done, c.cut = len(text), true, true
			}
		}
	}
	s.rest = append(s.rest[:0], text[end:]...)
	c.text, c.line = text[:end], s.line
	s.line += bytes.Count(c.text, []byte("\n"))
	return nil
}

// lastRecordEnd returns the position after one of the last newlines, or 0 if there is none.
// It prefers one that follows an even number of quotes. That is only a guess at the end of
// a record, since a cell such as 5" upsets the count, and fill mends a wrong one.
func lastRecordEnd(text []byte) int {
	const mostLines = 100 // in a cell, as a rule
	quotes, last := bytes.Count(text, []byte(`"`)), bytes.LastIndexByte(text, '\n')
	for range mostLines {
		end := bytes.LastIndexByte(text, '\n')
		if end < 0 {
			break
		}
		quotes -= bytes.Count(text[end+1:], []byte(`"`))
		if quotes%2 == 0 {
			return end + 1
		}
		text = text[:end]
	}
	return last + 1
}
