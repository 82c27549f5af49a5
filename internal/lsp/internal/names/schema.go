package names

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/ibscript/ibscript/internal/dec"
	"github.com/ibscript/ibscript/internal/dec/diag"
)

// declared gives the symbols of what decoders declare.
type declared struct{ program *dec.Program }

func (d declared) headers() (symbols []Symbol) {
	for _, h := range d.program.Headers() {
		symbols = append(symbols, d.header(h))
	}
	return symbols
}

func (d declared) header(h *dec.Header) Symbol {
	fields := func() []Symbol { return d.fields(h) }
	return Symbol{Name: h.Name, Kind: Header, Signature: "header " + h.Name, Doc: h.Doc, Pos: h.Pos, parts: fields, elements: fields}
}

// fields returns those of a header, which may be nil.
func (d declared) fields(h *dec.Header) (symbols []Symbol) {
	if h == nil {
		return nil
	}
	for _, f := range h.Fields {
		s := Symbol{Name: f.Name, Kind: Field, Signature: f.FullName() + " " + f.Type.String(), Doc: f.Doc, Enums: f.Type.Enums}
		if len(f.Defs) > 0 {
			s.Pos = f.Defs[0].Pos
		}
		if len(s.Enums) > 0 {
			s.Signature += " as " + s.Enums[0].Name
		}
		s.parts = func() []Symbol {
			flags := slices.DeleteFunc(slices.Clone(f.Type.Enums), func(e *dec.Enum) bool { return !e.Flags })
			return append(d.fields(f.Type.Header), d.members(flags...)...)
		}
		s.elements = s.parts
		symbols = append(symbols, s)
	}
	return symbols
}

func (d declared) enums() (symbols []Symbol) {
	for _, file := range d.program.Files() {
		for _, written := range file.Syntax.Enums {
			e := d.program.Enum(written.Name.Text)
			if e == nil {
				continue
			}
			s := Symbol{Name: e.Name, Kind: Enum, Signature: "enum " + e.Name, Doc: e.Doc, Pos: e.Pos, Enums: []*dec.Enum{e}}
			if e.Flags {
				s.Signature = "flags " + e.Name
			}
			s.parts = func() []Symbol { return d.members(e) }
			symbols = append(symbols, s)
		}
	}
	return symbols
}

func (d declared) members(enums ...*dec.Enum) (symbols []Symbol) {
	for _, e := range enums {
		places := d.memberPlaces(e)
		for _, m := range e.Members {
			value, _ := e.Lookup(m.Name)
			signature := fmt.Sprintf("%s.%s = %d (%#[3]x)", e.Name, m.Name, value)
			symbols = append(symbols, Symbol{Name: m.Name, Kind: Member, Signature: signature, Doc: m.Doc, Pos: cmp.Or(places[m.Name], e.Pos)})
		}
	}
	return symbols
}

// memberPlaces looks in every file, since any may extend an enum.
func (d declared) memberPlaces(e *dec.Enum) map[string]diag.Pos {
	places := map[string]diag.Pos{}
	for _, file := range d.program.Files() {
		for _, written := range file.Syntax.Enums {
			if written.Name.Text != e.Name {
				continue
			}
			for _, m := range written.Members {
				places[m.Name.Text] = diag.Pos{Source: file.Source, Span: m.Name.Span}
			}
		}
	}
	return places
}

// bindings returns the aliases and constants, the last declared first. Their names may have dots.
func (d declared) bindings() (symbols []Symbol) {
	for _, file := range slices.Backward(d.program.Files()) {
		for _, b := range slices.Concat(file.Syntax.Consts, file.Syntax.Aliases) {
			pos := diag.Pos{Source: file.Source, Span: b.Name.Span}
			signature := b.Name.Text
			if b.Value != nil {
				signature += " = " + file.Source.Text[b.Value.Start:b.Value.End]
			}
			symbols = append(symbols, Symbol{Name: b.Name.Text, Kind: Constant, Signature: signature, Doc: b.Doc, Pos: pos})
		}
	}
	return symbols
}

func (d declared) functions() (symbols []Symbol) {
	for _, f := range d.program.Funcs() {
		params := "(bytes)"
		if f.Pair != nil {
			params = "(a, b)"
		}
		symbols = append(symbols, Symbol{Name: f.Name, Kind: Function, Signature: f.Name + params, Doc: f.Doc})
	}
	slices.SortFunc(symbols, func(a, b Symbol) int { return cmp.Compare(a.Name, b.Name) })
	return symbols
}

// nested turns names with dots into one symbol for each first word, whose parts are the rest.
func nested(dotted []Symbol) (symbols []Symbol) {
	groups := map[string][]Symbol{}
	for _, s := range dotted {
		first, rest, hasDot := strings.Cut(s.Name, ".")
		if !hasDot {
			symbols = append(symbols, s)
			continue
		}
		if groups[first] == nil {
			symbols = append(symbols, Symbol{Name: first, Kind: Header, parts: func() []Symbol { return nested(groups[first]) }})
		}
		s.Name = rest
		groups[first] = append(groups[first], s)
	}
	return symbols
}
