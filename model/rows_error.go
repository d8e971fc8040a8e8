package model

// A valueError refuses a row, and quotes its values.
type valueError struct {
	where  string
	values []any
	words  func(values []any) string
}

func (e *valueError) Error() string { return e.where + ": " + e.words(e.values) }

// Redacted is the message without the values, for a saved file.
func (e *valueError) Redacted() string {
	blanks := make([]any, len(e.values))
	for i := range blanks {
		blanks[i] = "…"
	}
	return e.where + ": " + e.words(blanks)
}
