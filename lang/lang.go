// Package lang compiles decoder files, and conditions over what they decode. It knows no protocol.
package lang

import "github.com/ibscript/ibscript/internal/dec"

type (
	// Source is a named text.
	Source = dec.Source
	// Options adjusts compilation.
	Options = dec.Options
	// Program is a compiled set of decoder files.
	Program = dec.Program
	// Packet is one decoded event.
	Packet = dec.Packet
	// Frame is what the capture says about an event.
	Frame = dec.Frame
)

// True is the result of a condition that holds.
const True = dec.True

// Compile checks decoder files, of which later ones override earlier ones.
func Compile(options Options, sources ...Source) (*Program, error) {
	return dec.Compile(options, sources...)
}

// Plain returns text that stands alone. Errors give name as its file.
func Plain(name, text string) dec.Text { return dec.Plain(name, text) }
