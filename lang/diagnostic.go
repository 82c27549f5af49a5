package lang

import "github.com/ibscript/ibscript/internal/dec"

// Diagnostic is one problem in a decoder, a condition or a script, with its place.
type Diagnostic struct {
	File string
	// Start and End are the range of bytes in the source's text, which may span lines.
	Start, End int
	// Line and Column count from 1. Columns count characters.
	Line, Column int
	// Width is how many characters the problem spans on its line.
	Width int
	// SourceLine is the text of that line.
	SourceLine string
	Message    string
	// Hint says what to do, such as `did you mean "psn"?`.
	Hint string
	// Warning marks what is legal, but surely not meant.
	Warning bool
	// Code is the kind of problem, for a program to test. Most have none.
	Code string
	// Fixes are edits of which any one may mend the problem.
	Fixes []Fix
}

// Fix replaces the bytes from Start to End, in the file of its diagnostic, with Text.
type Fix = struct {
	Start, End int
	Text       string
}

// The codes of diagnostics.
const (
	// UndefinedName is a name in a script that nothing defines.
	UndefinedName = "undefined-name"
	// NotADeclaration is text in a decoder file where a declaration should begin.
	NotADeclaration = "not-a-declaration"
)

// Error renders the problem, its source line and a caret.
func (d Diagnostic) Error() string { return dec.Diagnostic(d).Error() }

// Diagnostics is every problem that compiling found. Get it from an error with [errors.As].
type Diagnostics []Diagnostic

// Error renders every problem.
func (d Diagnostics) Error() string {
	list := make(dec.Diagnostics, len(d))
	for i, problem := range d {
		list[i] = dec.Diagnostic(problem)
	}
	return list.Error()
}
