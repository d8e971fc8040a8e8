package dataset

import (
	"fmt"
	"slices"
)

// A Setting is a field of [Options] that an error speaks of.
type Setting struct {
	Field string // such as "Skip"
	Value any    // of the field's type; nil if no one value is meant
}

// String returns the setting as Go, such as Options.Skip = []int{4}.
func (s Setting) String() string {
	switch value := s.Value.(type) {
	case nil:
		return "Options." + s.Field
	case rune:
		return fmt.Sprintf("Options.%s = %q", s.Field, value)
	}
	return fmt.Sprintf("Options.%s = %#v", s.Field, s.Value)
}

// An OptionError is an error whose message names fields of [Options]: those that
// would settle it, or those that are at fault.
type OptionError struct {
	format string
	args   []any
}

// optionErrorf is like fmt.Errorf, where an argument may be a [Setting] or another
// [OptionError]. Every message that names an option is made so.
func optionErrorf(format string, args ...any) *OptionError {
	return &OptionError{format, args}
}

// skip is the setting that leaves out the given lines.
func skip(lines ...int) Setting { return Setting{"Skip", lines} }

func (e *OptionError) Error() string { return e.Reword(Setting.String) }

// Reword returns the message with each setting as name words it, so that a program
// can speak of its own flags or controls.
func (e *OptionError) Reword(name func(Setting) string) string {
	args := slices.Clone(e.args)
	for i, arg := range args {
		switch arg := arg.(type) {
		case Setting:
			args[i] = name(arg)
		case *OptionError:
			args[i] = arg.Reword(name)
		}
	}
	return fmt.Sprintf(e.format, args...)
}

// Unwrap returns the error that the message quotes, if there is one.
func (e *OptionError) Unwrap() error {
	for _, arg := range e.args {
		if err, ok := arg.(error); ok {
			return err
		}
	}
	return nil
}
