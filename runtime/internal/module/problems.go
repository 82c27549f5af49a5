package module

import (
	"errors"
	"slices"

	"go.starlark.net/syntax"

	"github.com/ibscript/ibscript/internal/dec"
)

// Error is a problem with a file as a whole, or with a place in it, that quotes no line.
type Error struct {
	// Pos has no line if the whole file is meant.
	Pos     syntax.Position
	Message string
}

func (e *Error) Error() string { return e.Pos.String() + ": " + e.Message }

func fileError(source dec.Source, message string) error {
	return &Error{syntax.MakePosition(&source.Name, 0, 0), message}
}

// Problems gathers errors, so that a user sees all of them at once.
type Problems struct {
	Placed dec.Diagnostics
	other  error
}

// Add notes an error, which may be nil.
func (l *Problems) Add(err error) {
	list, ok := errors.AsType[dec.Diagnostics](err)
	if !ok && l.other == nil {
		l.other = err
	}
	for _, d := range list {
		if !slices.ContainsFunc(l.Placed, d.Same) {
			l.Placed = append(l.Placed, d)
		}
	}
}

// At notes a problem with some text.
func (l *Problems) At(where dec.Text, message, hint string) {
	l.Add(dec.Diagnostics{dec.Problem(where, message, hint)})
}

// NoField notes an attribute that its value lacks.
func (l *Problems) NoField(name dec.Text, message string, advice dec.Advice) {
	l.Add(dec.Diagnostics{dec.Advised(dec.UnknownField, name, message, advice)})
}

// Err returns the first error that has no place, or else all that have one.
func (l *Problems) Err() error {
	if l.other != nil {
		return l.other
	}
	return l.Placed.Err()
}
