package schema

import (
	"github.com/ibscript/ibscript/internal/dec/diag"
	"github.com/ibscript/ibscript/internal/pyformat"
)

// Format is a way to print a value.
type Format uint8

// The formats.
const (
	Natural Format = iota // by the type and the display rules
	Hex
	Dec
	Bin
	ASCII
	Raw // as `show -e` prints it
)

// Formats maps the names used in display rules and templates.
var Formats = map[string]Format{"hex": Hex, "dec": Dec, "bin": Bin, "ascii": ASCII, "raw": Raw}

// Colors lists what a display rule may ask for.
var Colors = []string{"red", "green", "yellow", "blue", "magenta", "cyan", "gray", "none"}

// Effect is what a display rule changes.
type Effect uint8

// The effects.
const (
	SetLabel Effect = iota
	SetFormat
	SetUnit
	SetColor
	SetSummary
	Hide
	Show
	Collapse
	Expand
	Inline // the header's members are shown in its place
	Varies // the field differs between runs by chance
)

// Rule is one display rule. Of the rules that apply, the last wins.
type Rule struct {
	Effect   Effect
	Pos      diag.Pos
	When     *Expr
	Text     string
	Format   Format
	Template *Template
}

// Display holds the rules for a header as a whole.
type Display struct{ Rules []*Rule }

// Template is text with expressions in braces.
type Template struct{ Parts []TemplatePart }

// TemplatePart is literal text, followed by a value unless Value is nil.
type TemplatePart struct {
	Text   string
	Value  *Expr
	Format Format
	Spec   *pyformat.Spec // in place of Format, as in {x:08x}
	// Written is the value as the template spells it.
	Written string
}
