// Package inspect describes what an engine can tell an editor about a decoder or a script that is being typed.
// The engine's handle offers it: see [github.com/ibscript/ibscript/internal/bridge.Engine].
package inspect

import (
	"context"

	"github.com/ibscript/ibscript/hw"
	"github.com/ibscript/ibscript/internal/dec"
)

// Inspector writes nothing, and opens nothing but plain files. Goroutines may share it.
type Inspector interface {
	// Check returns errors, and then warnings. Some may lie in the files that this one depends on.
	// It runs a script's top level, and fails only if the file cannot be read.
	Check(context.Context, Request) (dec.Diagnostics, error)
	// Tally runs a script over a trace, and returns the counts of the rules that its own top level declares.
	Tally(context.Context, Request, hw.Source) ([]Tally, error)
	// Read returns the file that a path means in the requested one, without a byte-order mark.
	Read(request Request, path string) (dec.Source, error)
	// Constants returns the names that the engine gives to every condition of a script.
	Constants() []string
}

// Request names a file to inspect.
type Request struct {
	// Path is absolute, or starts with "builtin:". Its ending says whether it is a decoder, a script or a test.
	Path string
	// Unsaved holds texts by their absolute paths. They stand in for the files on disk, which need not exist.
	Unsaved map[string]string
	// Decoders are the paths of decoders to add to the engine's first. One that has errors is left out.
	Decoders []string
	// Scripts are the paths of those that may use the file.
	Scripts []string
}

// Tally is what a rule made of a trace.
type Tally struct {
	ID string
	// Line is that of the statement which declares the rule.
	Line                         int
	Exercised, Findings, Unknown int
	// Matches has the count of each of its calls of cover.
	Matches []int
	// A covergroup has Covered so many of its Bins.
	Covered, Bins int
	// Partial says that the trace was not read to its end.
	Partial bool
}

// LimitError stops a script at once if it is the cause of its context's end. It is then the script's error.
type LimitError string

func (e LimitError) Error() string { return string(e) }
