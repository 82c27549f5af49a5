package dec

import "github.com/ibscript/ibscript/internal/dec/diag"

type (
	// Diagnostic is one problem in a source, with its place.
	Diagnostic = diag.Diagnostic
	// Diagnostics is the error that compiling returns: every problem found.
	Diagnostics = diag.List
	// Fix is an edit that may mend a problem.
	Fix = diag.Fix
	// Advice says what to do about a problem.
	Advice = diag.Advice
	// Code is the kind of a problem.
	Code = diag.Code
)

// The codes that are given or tested outside the decoder language.
const (
	Syntax          = diag.Syntax
	NotADeclaration = diag.NotADeclaration
	UndefinedName   = diag.UndefinedName
	UnknownField    = diag.UnknownField
	Invalid         = diag.Invalid
	ScriptFailed    = diag.ScriptFailed
	Unused          = diag.Unused
	NeverHolds      = diag.NeverHolds
	BadFormat       = diag.BadFormat
	HidesGlobal     = diag.HidesGlobal
)

// Problem describes text that is [Invalid].
func Problem(text Text, message, hint string) Diagnostic {
	return diag.At(Invalid, text, message, hint)
}

// Advised describes an error of any kind. The replacements of its advice are for all of the text.
func Advised(code Code, text Text, message string, advice Advice) Diagnostic {
	return diag.Advised(code, text, message, advice)
}

// Warning describes what is legal, but surely not meant.
func Warning(code Code, text Text, message, hint string) Diagnostic {
	return diag.WarningAt(code, text, message, hint)
}

// Suggest returns `did you mean "x"?` for the candidate nearest to name, or "" if none is near.
func Suggest(name string, candidates []string) string { return diag.Suggest(name, candidates) }

// Spelling is Suggest as advice, with the nearest candidates as its replacements.
func Spelling(name string, candidates []string) Advice { return diag.Spelling(name, candidates) }
