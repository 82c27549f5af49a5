// Package names tells which names may stand at a place in a decoder or a script, and what they mean.
//
// It reads tokens and no syntax tree, since a file is seldom whole while it is being typed. Completion, hover and
// go to definition all ask one question: which names are possible here? The last two then pick the one that is written.
package names

import (
	"slices"
	"strings"

	"github.com/ibscript/ibscript/internal/builtins"
	"github.com/ibscript/ibscript/internal/dec"
	"github.com/ibscript/ibscript/internal/dec/diag"
	"github.com/ibscript/ibscript/internal/sourcename"
)

// Kind is the sort of thing that a name stands for.
type Kind int

// The kinds.
const (
	Variable Kind = iota
	Function
	Parameter
	Keyword
	Header
	Field
	Enum
	Member
	Constant
	File
)

// BuiltinsFile is the name of the source in which built-ins are defined.
const BuiltinsFile = "builtins.txt"

// Symbol is the meaning of a name.
type Symbol struct {
	Name string
	Kind Kind
	// Signature is one line of code, and Doc is plain text, in which `this` is code.
	Signature, Doc string
	// Pos is where it is defined. It has no source if there is no such place.
	Pos diag.Pos
	// Enums name its values.
	Enums []*dec.Enum

	parts    func() []Symbol // what may follow a dot
	elements func() []Symbol // what may follow a dot after one of its elements
	function *builtins.Entry
	means    string // the expression of a let
}

// Document is a file, and what is known about it.
type Document struct {
	// Source has the current text. The ending of its name gives the language.
	Source *dec.Source
	// Program returns what is declared, with some more decoders.
	Program func(added ...dec.Source) *dec.Program
	// Constants are the names that every condition of a script has.
	Constants []string
	// Open returns the script or the decoder that a path means in a file, or nil.
	Open func(from, path string) *dec.Source
	// List returns the paths by which the file can name scripts and decoders.
	List func() []string
}

// place is a word and the names that are possible there.
type place struct {
	word    diag.Span
	offered []Symbol
	// others can be meant, but are too many or too unlikely to offer.
	others func() []Symbol
}

func (d Document) placeAt(offset int) place {
	if sourcename.IsDecoder(d.Source.Name) {
		return d.decoderPlace(offset)
	}
	return newScript(d).placeAt(offset)
}

// Complete returns the names that may stand at an offset, the likeliest first, and where the word there starts.
func (d Document) Complete(offset int) (symbols []Symbol, start int) {
	p := d.placeAt(offset)
	seen := map[string]bool{}
	for _, s := range p.offered {
		if !seen[s.Name] {
			symbols = append(symbols, s)
		}
		seen[s.Name] = true
	}
	return symbols, p.word.Start
}

// Find returns the meaning of the word at an offset, and its range.
func (d Document) Find(offset int) (symbol Symbol, word diag.Span, ok bool) {
	p := d.placeAt(offset)
	name := d.Source.Text[p.word.Start:p.word.End]
	found := named(p.offered, name)
	if found == nil && p.others != nil {
		found = named(p.others(), name)
	}
	if found == nil {
		return Symbol{}, p.word, false
	}
	// A function and a header or a field may share a name.
	called := strings.HasPrefix(d.Source.Text[p.word.End:], "(")
	best := slices.IndexFunc(found, func(s Symbol) bool { return called == (s.Kind == Function) })
	return found[max(best, 0)], p.word, true
}

// named returns the symbols that have a name. An enum's members match in any letter case.
func named(symbols []Symbol, name string) (found []Symbol) {
	for _, s := range symbols {
		if s.Name == name || s.Kind == Member && strings.EqualFold(s.Name, name) {
			found = append(found, s)
		}
	}
	return found
}

func partsOf(symbols []Symbol) (parts []Symbol) {
	for _, s := range symbols {
		if s.parts != nil {
			parts = append(parts, s.parts()...)
		}
	}
	return parts
}

func isWordByte(c byte) bool {
	return c == '_' || '0' <= c && c <= '9' || 'a' <= c|0x20 && c|0x20 <= 'z'
}

// wordAt returns the word that touches an offset. It may be empty.
func wordAt(text string, offset int) diag.Span {
	word := diag.Span{Start: offset, End: offset}
	for word.Start > 0 && isWordByte(text[word.Start-1]) {
		word.Start--
	}
	for word.End < len(text) && isWordByte(text[word.End]) {
		word.End++
	}
	return word
}

// wordInString is wordAt without the letter of an escape, such as \n, that comes before the word.
func wordInString(text string, offset int) diag.Span {
	word := wordAt(text, offset)
	if word.Start < offset && strings.HasSuffix(text[:word.Start], `\`) {
		word.Start++
	}
	return word
}

// lineAt returns the line that holds an offset, without its indent.
func lineAt(text string, offset int) string {
	const longest = 200
	line := text[strings.LastIndexAny(text[:offset], "\r\n")+1:]
	if end := strings.IndexAny(line, "\r\n"); end >= 0 {
		line = line[:end]
	}
	return shorten(strings.TrimSpace(line), longest)
}

func shorten(text string, most int) string {
	if len(text) <= most {
		return text
	}
	return strings.ToValidUTF8(text[:most], "") + "…"
}
