package names

import (
	"slices"
	"strings"

	"github.com/ibscript/ibscript/internal/builtins"
	"github.com/ibscript/ibscript/internal/dec/diag"
	"github.com/ibscript/ibscript/internal/sourcename"
)

// stringPlace is placeAt within a string. What the string is for shows in the call that takes it.
func (s *script) stringPlace(i, offset int) place {
	word := wordInString(s.Source.Text, offset)
	c := condition{declared: s.declared, Pos: diag.Pos{Source: s.Source, Span: s.at(i).content}, local: s.givenNames()}
	r := s.roleOfString(i)
	isDictValue := s.at(s.at(i).parent).text == "{" && s.isAfterColon(i)
	switch role := r.param.Role; {
	case role == builtins.Template, role == builtins.Cond && isDictValue:
		return c.templatePlaceAt(offset)
	case role == builtins.Cond:
		return c.placeAt(offset)
	case role == builtins.Bins:
		return s.binPlace(c, r.open, i, offset)
	case role == builtins.Enum:
		c.local = s.enums()
		return c.placeAt(offset)
	case role == builtins.Path:
		return place{word: c.Span, offered: s.paths(s.content(i), r.callee.Name == "decoder")}
	case role == builtins.Fields:
		return place{word: word, offered: s.settable(c, i, r.keyword)}
	case r.callee.Name == "load":
		return place{word: word, offered: s.exports(s.content(r.open + 1))}
	}
	if r.callee.Name == "rule" || r.callee.Name == "histogram" || r.callee.Name == "metric" {
		return place{word: word} // their names have dots, and look like fields
	}
	c.doubtful = true
	return c.placeAt(offset)
}

// roleOfString follows a string that is assigned to a name to the first call that takes the name as a condition or a template.
func (s *script) roleOfString(i int) role {
	r := s.roleOf(i)
	name := s.at(i).statement
	if r.open != none || s.at(name+1).text != "=" {
		return r
	}
	for use, t := range s.list {
		if t.text != s.at(name).text || t.parent == none || s.at(use+1).text == "=" {
			continue
		}
		if used := s.roleOf(use); used.param.Role == builtins.Cond || used.param.Role == builtins.Template {
			return used
		}
	}
	return r
}

// binPlace is placeAt within the bins of a point.
func (s *script) binPlace(c condition, open, i, offset int) place {
	word := wordInString(s.Source.Text, offset)
	if s.at(s.at(i).parent).text == "{" && !s.isAfterColon(i) {
		return place{word: word} // the bin's name
	}
	expr := s.stringArgument(open, 1, "expr")
	if expr == none {
		return c.placeAt(offset)
	}
	return place{word: word, offered: c.valuesOf(c.roots(), s.content(expr))}
}

// isAfterColon tells a dict's value from its key.
func (s *script) isAfterColon(i int) bool {
	entry, _ := s.argumentAt(s.at(i).parent, i)
	for before := entry.first; before < i; before = s.after(before) {
		if s.at(before).text == ":" {
			return true
		}
	}
	return false
}

func (s *script) paths(written string, ofDecoders bool) (symbols []Symbol) {
	if file := s.linked(written); file.Name != "" {
		symbols = append(symbols, file)
	}
	for _, path := range s.List() {
		if sourcename.IsDecoder(path) == ofDecoders && !sourcename.IsTest(path) {
			symbols = append(symbols, Symbol{Name: path, Kind: File})
		}
	}
	return symbols
}

// settable returns what a string may be in the dicts of packet(header = {…}): a field, or a value of the field that is its key.
func (s *script) settable(c condition, i int, header string) []Symbol {
	var keys []string
	for at := i; !s.isCall(s.at(at).parent); at = s.at(at).parent {
		if open := s.at(at).parent; s.at(open).text == "{" && s.isAfterColon(at) {
			entry, _ := s.argumentAt(open, at)
			keys = slices.Insert(keys, 0, s.content(entry.first))
		}
	}
	path := strings.Join(slices.Insert(keys, 0, header), ".")
	if s.at(s.at(i).parent).text == "{" && !s.isAfterColon(i) {
		return partsOf(c.resolve(s.headers(), path))
	}
	return c.valuesOf(s.headers(), path)
}
