package lang

import (
	"github.com/ibscript/ibscript/internal/dec"
	"github.com/ibscript/ibscript/internal/dec/diag"
)

// Diagnostic is one problem in a decoder, a condition or a script, with its place.
type Diagnostic struct {
	File string
	// Start and End are the range of bytes in the source's text, as UTF-8 with no byte-order mark. It may span lines.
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
	// Code is the kind of problem, for a program to test.
	Code string
	// Fixes are edits of which any one may mend the problem.
	Fixes []Fix
}

// Fix replaces the bytes from Start to End, in the file of its diagnostic, with Text.
type Fix = struct {
	Start, End int
	Text       string
}

// The codes of errors.
const (
	// Syntax is text that cannot be parsed.
	Syntax = diag.Syntax
	// NotADeclaration is text in a decoder file where a declaration should begin.
	NotADeclaration = diag.NotADeclaration
	// UndefinedName is a name that nothing defines.
	UndefinedName = diag.UndefinedName
	// UnknownField is a field or an attribute that its header or value lacks.
	UnknownField = diag.UnknownField
	// Invalid is any other mistake in the text, such as one of types.
	Invalid = diag.Invalid
	// ScriptFailed is a failure of a script's top level.
	ScriptFailed = diag.ScriptFailed
)

// The codes of warnings.
const (
	// Unused is what is declared in vain.
	Unused = diag.Unused
	// NeverHolds is a condition, or the opposite of one, that no packet can meet.
	NeverHolds = diag.NeverHolds
	// Overlap is two declarations that claim the same packets, bit, value or field.
	Overlap = diag.Overlap
	// Misfit is a layout that does not fit its bytes.
	Misfit = diag.Misfit
	// BadFormat is a format that would fail when it is filled in.
	BadFormat = diag.BadFormat
	// HidesGlobal is a local variable that is assigned as if it were the global of its name.
	HidesGlobal = diag.HidesGlobal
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
