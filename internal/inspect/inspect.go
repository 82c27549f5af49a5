// Package inspect describes what an engine can tell an editor about a decoder or a script that is being typed.
// The function that tells it is in the engine's handle: see [github.com/ibscript/ibscript/internal/bridge.Engine].
package inspect

import (
	"context"

	"github.com/ibscript/ibscript/internal/dec"
)

// Func inspects a file. It writes nothing, and stops a script that runs long or takes much memory.
// It fails only if ctx ends or the file cannot be read. Goroutines may share it, and its results.
type Func func(context.Context, Request) (*File, error)

// Request names a file to inspect.
type Request struct {
	// Path is absolute, or starts with "builtin:". Its ending says whether it is a decoder, a script or a test.
	Path string
	// Unsaved holds texts by their absolute paths. They stand in for the files on disk, which need not exist.
	Unsaved map[string]string
	// Decoders are the paths of decoders to add to the engine's first. One of them may be Path.
	Decoders []string
}

// File is what is known of a file, however broken it is.
type File struct {
	// Source is the text that all ranges count bytes of. It has the file's line ends, but no byte-order mark.
	Source *dec.Source
	// Diagnostics has errors, and then warnings. Some may lie in the files that this one loads.
	Diagnostics dec.Diagnostics
	// Program has the decoders that the file declares or loads, as far as they make sense, and knows its Names.
	// It describes and compiles. If there are errors, it must not decode.
	Program *dec.Program

	// Names are those that the script's conditions may use.
	Names []Name
	// Rules are those that the top level declares, in any file.
	Rules []Rule
	// Strings are the file's literals that hold a condition, an expression or a template, in order.
	Strings []String
	// Links are the file's calls of load and decoder whose file was found.
	Links []Link
}

// Name is given by let, by param (as in "param.limit") or by the engine.
type Name struct {
	Name string
	// Value is a let's expression, or else the value as Starlark spells it. It is empty if it is not known.
	Value string
	Doc   string
	// Pos has no source if the engine gives the name.
	Pos dec.Text
}

// Rule is a rule and the call that declares it.
type Rule struct {
	ID, Doc string
	Pos     dec.Text
}

// String is a string literal that the engine compiles.
type String struct {
	// Pos is what lies between the quotes.
	Pos  dec.Text
	Kind Kind
	// Level is that of the events which the string is about, or nil if it could be any.
	Level *dec.Level
}

// Link is a path in a script, between its quotes, and the file that it means.
type Link struct {
	Pos  dec.Text
	File string
}
