package diag

// Code tells a program the kind of a problem, so that it need not read the message. docs/json.md lists the codes.
type Code = string

// The codes of errors.
const (
	Syntax          Code = "syntax"
	NotADeclaration Code = "not-a-declaration"
	UndefinedName   Code = "undefined-name"
	UnknownField    Code = "unknown-field"
	Invalid         Code = "invalid"
	ScriptFailed    Code = "script-failed"
)

// The codes of warnings.
const (
	Unused      Code = "unused"
	NeverHolds  Code = "never-holds"
	Overlap     Code = "overlap"
	Misfit      Code = "misfit"
	BadFormat   Code = "bad-format"
	HidesGlobal Code = "hides-global"
)
