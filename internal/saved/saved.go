// Package saved holds results as plain records. Their JSON is the format that
// docs/json.md describes, and package render writes the same
// records as text and as tables.
//
// A file of a released format must open in every later version.
package saved

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"strings"

	"github.com/mle/mle/internal/numeric"
)

// A Number is written so that it round-trips a float64, or as null if it is not finite.
// In a record that was read, it is nil for null and for a key that the file lacks.
type Number float64

// Of returns x as a Number.
func Of(x float64) *Number { return (*Number)(&x) }

// Float returns the number, or NaN if there is none.
func (n *Number) Float() float64 {
	if n == nil {
		return math.NaN()
	}
	return float64(*n)
}

// MarshalJSON writes the number, or null.
func (n *Number) MarshalJSON() ([]byte, error) { return json.Marshal(orNull(n.Float())) }

func orNull(x float64) *float64 {
	if !numeric.Finite(x) {
		return nil
	}
	return &x
}

// Marshal writes a record. It leaves it to the caller's encoder whether to escape
// HTML, so that a model's source stays readable where it does not.
func Marshal(record any) ([]byte, error) {
	var b bytes.Buffer
	encoder := json.NewEncoder(&b)
	encoder.SetEscapeHTML(false)
	err := encoder.Encode(record)
	return bytes.TrimSpace(b.Bytes()), err
}

// A Header says what a saved file holds. The version rises only when a program
// that reads the older one would misread the file; new keys may come at any time.
type Header struct {
	Format  string `json:"format"`
	Version int    `json:"version"`
}

// The headers that this release writes.
var (
	FitHeader    = Header{"mle-fit", 1}
	GroupsHeader = Header{"mle-groups", 1}
)

// levelsVersion is that of a fit whose covariance has a part for many levels. Other fits keep the first.
const levelsVersion = 2

// The errors for a file of another kind.
var (
	ErrGroups   = errors.New("it holds the fits of groups, not one fit")
	ErrNotSaved = errors.New("not a saved fit")
)

func (h Header) check(want Header) error {
	if want == FitHeader {
		want.Version = levelsVersion
	}
	switch {
	case h.Format != FitHeader.Format && h.Format != GroupsHeader.Format:
		return fmt.Errorf(`%w: it lacks "format": %q`, ErrNotSaved, want.Format)
	case h.Version > want.Version:
		return fmt.Errorf("its format is version %d, and this release of mle reads up to version %d; use a newer release", h.Version, want.Version)
	case h.Version < 1:
		return damaged("it has no version")
	case h.Format == want.Format:
		return nil
	case h.Format == GroupsHeader.Format:
		return ErrGroups
	}
	return errors.New("it holds one fit, not those of groups")
}

func damaged(format string, args ...any) error {
	return fmt.Errorf("the saved fit is damaged: %w", fmt.Errorf(format, args...))
}

// ReadFit reads a saved fit, for [Fit.Restore].
func ReadFit(r io.Reader) (*Fit, error) {
	f := new(Fit)
	return f, decode(r, FitHeader, f)
}

// ReadGroups reads the saved fits of groups, and checks their keys.
func ReadGroups(r io.Reader) (*Groups, error) {
	gs := new(Groups)
	if err := decode(r, GroupsHeader, gs); err != nil {
		return nil, err
	}
	if len(gs.By) == 0 || len(gs.Groups) == 0 {
		return nil, damaged("it has no groups")
	}
	seen := map[string]bool{}
	for i, g := range gs.Groups {
		key := fmt.Sprintf("%q", g.Key)
		if len(g.Key) != len(gs.By) || seen[key] {
			return nil, damaged("the key of group %d is incomplete or repeated", i+1)
		}
		seen[key] = true
	}
	return gs, nil
}

// decode reads a record. The header comes first, since a newer version may give the
// other keys other types.
func decode(r io.Reader, want Header, record any) error {
	text, err := io.ReadAll(r)
	if err != nil {
		return err
	}
	var h Header
	if syntax, ok := errors.AsType[*json.SyntaxError](json.Unmarshal(text, &h)); ok {
		return fmt.Errorf("not a saved fit, or one that is damaged: bad JSON at byte %d: %w", syntax.Offset, syntax)
	}
	if err := h.check(want); err != nil {
		return err
	}
	err = json.Unmarshal(text, record)
	if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		// The path also names embedded structs, which are no keys of the file.
		path := strings.NewReplacer("Header.", "", "Quantity.", "", "Omitted.", "", "Verdict.", "").Replace(wrong.Field)
		return damaged("%s cannot hold this %s", path, wrong.Value)
	}
	return err
}
