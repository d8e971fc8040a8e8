package dataset

import (
	"errors"
	"fmt"
	"strings"
)

// A dialect says how the cells of a text file are parted and quoted.
type dialect struct {
	delimiter byte
	backslash bool // a quote within quotes is \", as R writes it, and not ""
}

// findDialect takes \" for a quote if fewer of the first rows are malformed that way.
// Otherwise it is a backslash at the end of a cell, as in a path.
func findDialect(text string, delimiter byte) dialect {
	usual, escaped := dialect{delimiter, false}, dialect{delimiter, true}
	at := strings.Index(text, `\"`)
	if at < 0 {
		return usual
	}
	faults := func(d dialect) (n int) {
		s := scanner{text: text, dialect: d}
		for s.text != "" && len(text)-len(s.text) < at+chunkSize && n < maxTitle {
			_, err := s.next()
			n += count(err != nil || s.bareQuote)
		}
		return n
	}
	if n := faults(usual); n > 0 && faults(escaped) < n {
		return escaped
	}
	return usual
}

// A scanner splits text into records. Quotes mean what they do to encoding/csv,
// but spaces may stand round them, a quote within an unquoted cell is part of it,
// and cells are slices of the text, not copies.
type scanner struct {
	dialect
	text      string // what is left
	line      int    // on which text begins
	cells     []string
	bareQuote bool // the last record has a quote in an unquoted cell
}

var (
	errOpenQuote  = errors.New(`a quoted cell lacks its closing "`)
	errAfterQuote = errors.New(`a quoted cell lacks its closing ", or has text after it`)
	errColumns    = fmt.Errorf("there are more than %d columns, which is the limit", maxColumns)
)

// next returns the next record, whose cells may have spaces round them and are
// valid until the next call. An empty line has no cells. After an error, the
// scanner is at the following line.
func (s *scanner) next() (record, error) {
	r := record{line: s.line}
	line, rest, _ := strings.Cut(s.text, "\n")
	s.cells, s.bareQuote = s.cells[:0], false
	var err error
	switch {
	case len(line) > maxLine:
		err = errLongLine
	case s.delimiter == ' ' || strings.IndexByte(line, '"') >= 0:
		var after string
		if after, err = s.splitQuoted(); err == nil {
			s.line += strings.Count(strings.TrimSuffix(s.text[:len(s.text)-len(after)], "\n"), "\n")
			rest = after
		}
	case trim(line) != "":
		for len(s.cells) <= maxColumns {
			end := strings.IndexByte(line, s.delimiter)
			if end < 0 {
				s.cells = append(s.cells, line)
				break
			}
			s.cells, line = append(s.cells, line[:end]), line[end+1:]
		}
	}
	s.text, s.line = rest, s.line+1
	if len(s.cells) > maxColumns {
		err = errColumns
	}
	if err != nil {
		return r, fmt.Errorf("line %d: %w", r.line, err)
	}
	r.cells = s.cells
	return r, nil
}

// splitQuoted is the general way to split a record. It returns the text after it.
func (s *scanner) splitQuoted() (string, error) {
	text, spaced := s.text, s.delimiter == ' '
	for len(s.cells) <= maxColumns {
		text = s.skipSpace(text)
		switch {
		case strings.HasPrefix(text, `"`):
			cell, rest, ok := s.unquote(text[1:])
			if !ok {
				return "", errOpenQuote
			}
			s.cells, text = append(s.cells, cell), rest
		case !spaced || text != "" && text[0] != '\n':
			end := 0
			for ; end < len(text) && text[end] != s.delimiter && text[end] != '\n' && !(spaced && text[end] == '\t'); end++ {
				if text[end] == '"' {
					s.bareQuote = true
				}
			}
			s.cells, text = append(s.cells, text[:end]), text[end:]
		}
		text = s.skipSpace(text)
		switch {
		case text == "":
			return "", nil
		case text[0] == '\n':
			return text[1:], nil
		case text[0] == s.delimiter:
			text = text[1:]
		case !spaced:
			return "", errAfterQuote
		}
	}
	return "", errColumns
}

func (s *scanner) skipSpace(text string) string {
	for text != "" && (text[0] == ' ' || text[0] == '\r' || text[0] == '\t' && s.delimiter != '\t') {
		text = text[1:]
	}
	return text
}

// unquote reads a cell whose opening quote has been taken.
func (d dialect) unquote(text string) (cell, rest string, ok bool) {
	if d.backslash {
		return unescape(text)
	}
	for end := 0; ; end += 2 {
		next := strings.IndexByte(text[end:], '"')
		if next < 0 {
			return "", "", false
		}
		end += next
		if !strings.HasPrefix(text[end+1:], `"`) {
			cell = strings.ReplaceAll(text[:end], `""`, `"`)
			return strings.ReplaceAll(cell, "\r\n", "\n"), text[end+1:], true
		}
	}
}

// unescape is unquote where a backslash guards each quote within the cell. R leaves
// other backslashes as they are.
func unescape(text string) (cell, rest string, ok bool) {
	for end := 0; end < len(text); end++ {
		if text[end] == '"' && (end == 0 || text[end-1] != '\\') {
			cell = strings.ReplaceAll(text[:end], `\"`, `"`)
			return strings.ReplaceAll(cell, "\r\n", "\n"), text[end+1:], true
		}
	}
	return "", "", false
}

// trim is strings.TrimSpace, but quicker where there is nothing to trim.
func trim(s string) string {
	if n := len(s); n > 0 && s[0]-'!' <= '~'-'!' && s[n-1]-'!' <= '~'-'!' {
		return s
	}
	return strings.TrimSpace(s)
}
