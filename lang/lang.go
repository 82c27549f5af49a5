// Package lang compiles decoder files, and conditions, expressions and templates over what they decode.
// It knows no protocol.
//
// [Compile] turns decoder files into a [Program]. A program never changes, and goroutines may share it and
// what it compiles: a [Condition], an [Expr] or a [Template]. What does the work keeps state, and belongs to
// one goroutine: a [Decoder], a [Matcher], a [Getter], a [Formatter] or a [View].
package lang

import (
	"github.com/ibscript/ibscript/internal/dec"
	"github.com/ibscript/ibscript/internal/handle"
)

// Source is a named text.
type Source struct {
	// Name is what errors give as the file.
	Name string
	Text string
	// Builtin marks a decoder file that ships with the program. The headers of any other are custom.
	Builtin bool
}

// Plain returns a source that is in no file, such as a filter that a user typed.
func Plain(name, text string) Source { return Source{Name: name, Text: text} }

func (s Source) whole() dec.Text { return dec.Plain(s.Name, s.Text) }

func internalSources(sources []Source) []dec.Source {
	converted := make([]dec.Source, len(sources))
	for i, source := range sources {
		converted[i] = dec.Source(source)
	}
	return converted
}

// FormatSource returns a decoder file in the standard layout. Only white space changes.
// A file with syntax errors gives [Diagnostics].
func FormatSource(source Source) (string, error) { return dec.FormatSource(dec.Source(source)) }

// Options adjusts compilation.
type Options struct {
	// Funcs may be called from expressions.
	Funcs []Func
	// Consts replaces the values of "const" declarations.
	Consts map[string]uint64
}

// Func is a function that Go supplies to expressions. Set either Pair or Digest.
type Func struct {
	Name string
	Doc  string
	// Bits is the width of the result.
	Bits   int
	Signed bool
	// Pair computes from two integers.
	Pair func(a, b uint64) uint64
	// Digest computes from bytes, which it must not change.
	Digest func(data []byte) uint64
}

type programHandle = handle.To[dec.Program]

// Program is a compiled set of decoder files.
type Program struct{ programHandle }

// Compile checks decoder files, of which later ones override earlier ones. Their mistakes come as [Diagnostics].
func Compile(options Options, sources ...Source) (*Program, error) {
	settings := dec.Options{Consts: options.Consts}
	for _, f := range options.Funcs {
		settings.Funcs = append(settings.Funcs, new(dec.Func(f)))
	}
	program, err := dec.Compile(settings, internalSources(sources)...)
	return handle.Wrap[Program](program), err
}

// Extend returns a new program with more files. Nothing compiled against p can be used with it.
func (p *Program) Extend(sources ...Source) (*Program, error) {
	program, err := handle.Of(p).Extend(internalSources(sources)...)
	return handle.Wrap[Program](program), err
}
