package repl

import (
	"maps"
	"slices"
	"strings"
	"unicode"

	"go.starlark.net/starlark"

	"github.com/ibscript/ibscript/internal/dec"
	"github.com/ibscript/ibscript/runtime/internal/pythonic"
)

// Complete splits a line before the name that it ends in, and returns the names that this may become.
// It calls no function of the user's.
func (c *Console) Complete(line string) (head string, names []string) {
	head = strings.TrimRightFunc(line, func(r rune) bool { return r == '.' || r == '_' || unicode.IsLetter(r) || unicode.IsDigit(r) })
	word := line[len(head):]
	split := strings.LastIndexByte(word, '.') + 1
	var path, known []string
	if split > 0 {
		path = strings.Split(word[:split-1], ".")
	}
	switch {
	case endsInString(head):
		known = c.conditionNames(path)
	case path == nil:
		known = slices.Concat(c.prompt.Globals.Keys(), starlark.Universe.Keys(), c.layoutNames(nil))
	case path[0] == "": // after a call or an index, which most often gives a packet
		known = c.layoutNames(path[1:])
	default:
		known = c.attributeNames(path)
	}
	for _, name := range known {
		if strings.HasPrefix(name, word[split:]) && name != pythonic.GraftName {
			names = append(names, word[:split]+name)
		}
	}
	slices.Sort(names)
	return head, slices.Compact(names)
}

func endsInString(text string) bool {
	var quote byte
	for i := 0; i < len(text); i++ {
		switch b := text[i]; {
		case b == '\\':
			i++
		case b == quote:
			quote = 0
		case quote == 0 && (b == '"' || b == '\''):
			quote = b
		}
	}
	return quote != 0
}

// layoutNames lists the headers, or the fields of the header at a path.
func (c *Console) layoutNames(path []string) (names []string) {
	if len(path) == 0 {
		for _, h := range c.program.Headers() {
			names = append(names, h.Name)
		}
		return names
	}
	h := c.program.Header(path[0])
	for _, name := range path[1:] {
		if h == nil || h.ByName[name] == nil {
			return nil
		}
		h = h.ByName[name].Type.Header
	}
	if h == nil {
		return nil
	}
	return slices.Collect(maps.Keys(h.ByName))
}

// conditionNames adds the aliases under a path, and at the top the named values.
func (c *Console) conditionNames(path []string) []string {
	names, prefix := c.layoutNames(path), strings.Join(append(path, ""), ".")
	for alias := range c.program.Aliases() {
		if rest, ok := strings.CutPrefix(alias, prefix); ok {
			name, _, _ := strings.Cut(rest, ".")
			names = append(names, name)
		}
	}
	if path == nil {
		for _, h := range c.program.Headers() {
			names = append(names, valueNames(h)...)
		}
	}
	return names
}

func valueNames(h *dec.Header) (names []string) {
	for _, f := range h.Fields {
		for _, enum := range f.Type.Enums {
			names = slices.AppendSeq(names, maps.Keys(enum.ByName))
		}
	}
	return names
}

func (c *Console) attributeNames(path []string) []string {
	value := c.prompt.Globals[path[0]]
	if value == nil { // a loop's variable, most often a packet
		return c.layoutNames(path[1:])
	}
	for _, name := range path[1:] {
		if owner, ok := value.(starlark.HasAttrs); ok {
			value, _ = owner.Attr(name) // a wrong name has nothing to offer
		}
	}
	if owner, ok := value.(starlark.HasAttrs); ok {
		return owner.AttrNames()
	}
	return nil
}
