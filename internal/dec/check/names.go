package check

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/ibscript/ibscript/internal/dec/diag"
	"github.com/ibscript/ibscript/internal/dec/schema"
	"github.com/ibscript/ibscript/internal/dec/syntax"
)

// part returns the place of one word within a dotted name.
func part(whole diag.Span, offset int, word string) diag.Span {
	return diag.Span{Start: whole.Start + offset, End: whole.Start + offset + len(word)}
}

var sides = map[string]schema.Side{"request": schema.Request, "response": schema.Response}

// name resolves a dotted name. hint is the type that the name is compared with, if any.
func (s scope) name(e *syntax.Expr, hint *schema.Type) *schema.Expr {
	pos := s.pos(e.Span)
	first, rest, _ := strings.Cut(e.Text, ".")
	for _, element := range slices.Backward(s.elements) {
		if headerOf(element).ByName[first] != nil {
			return s.selectFrom(*element, e.Text, e.Span)
		}
	}
	if s.header != nil && s.header.ByName[first] != nil {
		return s.selectFrom(schema.Ref{Local: true, Header: s.header, Index: schema.Every}, e.Text, e.Span)
	}
	if value := s.enumMember(e, hint); value != nil {
		return value
	}
	if value := s.keyword(e); value != nil {
		return value
	}
	if rest == "" {
		if value := s.given(first, e.Span); value != nil {
			return value
		}
	}
	side := sides[first]
	if side != schema.Either && rest != "" {
		first, rest, _ = strings.Cut(rest, ".")
	}
	h := s.HeaderByName[first]
	if next, _, _ := strings.Cut(rest, "."); h == nil || rest != "" && (h.ByName[next] == nil || s.isTypedAlias(e)) {
		if value := s.binding(e); value != nil {
			return value
		}
		if enum := s.Enums[first]; enum != nil {
			if value, ok := enum.Lookup(rest); ok {
				return constant(pos, value, false)
			}
		}
		if value := s.givenPath(e); value != nil {
			return value
		}
	}
	if h == nil {
		return s.unknownName(e, first, rest, hint)
	}
	return s.selectFrom(schema.Ref{Side: side, Header: h, Index: schema.Every}, rest, e.Span)
}

// isTypedAlias reports whether a user typed the name of an alias, which then hides a field of that name.
func (s scope) isTypedAlias(e *syntax.Expr) bool {
	return len(s.typed) > 0 && s.Aliases[e.Text] != nil && s.wasTyped(e.Span)
}

func present(pos diag.Pos, ref *schema.Ref) *schema.Expr {
	return &schema.Expr{Op: schema.Present, Type: boolType, Pos: pos, Ref: ref, Weight: 1}
}

func (s scope) keyword(e *syntax.Expr) *schema.Expr {
	switch e.Text {
	case "true", "True":
		return &schema.Expr{Type: boolType, Pos: s.pos(e.Span), Num: 1, Weight: 1}
	case "false", "False":
		return &schema.Expr{Type: boolType, Pos: s.pos(e.Span), Weight: 1}
	case "remaining":
		if !s.inLayout {
			return s.fail(e.Span, "", `"remaining" has a meaning only in a header's layout`)
		}
		return s.node(schema.Remaining, intType(32), e.Span)
	}
	return nil
}

// binding returns a copy of the constant or alias that e names, or nil.
func (s scope) binding(e *syntax.Expr) *schema.Expr {
	for _, table := range []map[string]*schema.Expr{s.Consts, s.Aliases} {
		if _, ok := table[e.Text]; !ok {
			continue
		}
		if !s.bindings[e.Text].force() {
			return s.fail(e.Span, "", "%s is defined in terms of itself", e.Text)
		}
		if table[e.Text] == nil {
			continue
		}
		value := *table[e.Text]
		value.Pos = s.pos(e.Span)
		return &value
	}
	return nil
}

func (s scope) enumMember(e *syntax.Expr, hint *schema.Type) (found *schema.Expr) {
	if hint == nil {
		return nil
	}
	for _, enum := range hint.Enums {
		value, ok := enum.Lookup(e.Text)
		if ok && found != nil && found.Num != value {
			return s.fail(e.Span, "write "+enum.Name+"."+e.Text, "%s has different values in this field's enums", e.Text)
		}
		if ok {
			found = constant(s.pos(e.Span), value, false)
		}
	}
	return found
}

func memberNames(enums ...*schema.Enum) (names []string) {
	for _, enum := range enums {
		for _, m := range enum.Members {
			names = append(names, m.Name)
		}
	}
	return names
}

func (s scope) unknownName(e *syntax.Expr, first, rest string, hint *schema.Type) *schema.Expr {
	if enum := s.Enums[first]; enum != nil && rest != "" {
		return s.undefined(part(e.Span, len(e.Text)-len(rest), rest), diag.Spelling(rest, memberNames(enum)), "enum %s has no member %q", first, rest)
	}
	if rest == "" && hint != nil && len(hint.Enums) > 0 {
		names := memberNames(hint.Enums...)
		advice := diag.Spelling(first, slices.Concat(names, s.givenNames())).Or(listed("it has", names))
		return s.undefined(e.Span, advice, "enum %s has no member %q", hint.Enums[0].Name, first)
	}
	if rest != "" {
		for alias := range s.Aliases {
			if strings.HasPrefix(alias, first+".") {
				return s.undefined(e.Span, diag.Spelling(e.Text, slices.Collect(maps.Keys(s.Aliases))), "there is no field %q", e.Text)
			}
		}
		return s.undefined(part(e.Span, len(e.Text)-len(rest)-1-len(first), first), s.suggestHeader(first), "there is no header %q", first)
	}
	if hint != nil && hint.Kind == schema.Text {
		return s.undefined(e.Span, diag.Advice{Hint: "text needs quotes"}, "there is no header or field %q", first)
	}
	return s.undefined(e.Span, s.suggestBare(first), "there is no header or field %q", first)
}

func listed(intro string, names []string) string {
	const most = 8
	if len(names) > most {
		names = append(names[:most:most], "…")
	}
	return intro + " " + strings.Join(names, ", ")
}

func (s scope) suggestHeader(name string) diag.Advice {
	return diag.Spelling(name, slices.Collect(maps.Keys(s.HeaderByName)))
}

func (s scope) suggestBare(name string) diag.Advice {
	if s.header != nil {
		if advice := diag.Spelling(name, append(slices.Collect(maps.Keys(s.header.ByName)), "remaining")); advice.Hint != "" {
			return advice
		}
	}
	if advice := diag.Spelling(name, s.givenNames()); advice.Hint != "" {
		return advice
	}
	for _, h := range s.Headers {
		if f := h.ByName[name]; f != nil {
			return diag.Meant(f.FullName())
		}
	}
	return diag.Spelling(name, slices.AppendSeq(slices.Collect(maps.Keys(s.HeaderByName)), maps.Keys(s.Consts)))
}

func (s scope) noField(h *schema.Header, name string, span diag.Span) *schema.Expr {
	var names []string
	for _, f := range h.Fields {
		names = append(names, f.Name)
	}
	advice := diag.Spelling(name, names)
	if len(names) > 0 {
		advice = advice.Or(listed("it has", names))
	}
	s.problems.Advise(diag.UnknownField, s.pos(span), fmt.Sprintf("%s has no field %q", h.Name, name), advice)
	return &schema.Expr{Pos: s.pos(span)}
}

// selectPath follows dotted field names from base. The path's text ends where span does.
func (s scope) selectPath(base *schema.Expr, path string, span diag.Span) *schema.Expr {
	for path != "" && base.Type.Kind != schema.Invalid {
		name, rest, _ := strings.Cut(path, ".")
		at := part(span, span.End-span.Start-len(path), name)
		if base.Op == schema.Present {
			return s.selectFrom(*base.Ref, path, span)
		}
		base, path = s.flag(base, name, at, span), rest
	}
	return base
}

// selectFrom is selectPath from a header.
func (s scope) selectFrom(header schema.Ref, path string, span diag.Span) *schema.Expr {
	if path == "" {
		return present(s.pos(span), new(header))
	}
	name, rest, _ := strings.Cut(path, ".")
	at := part(span, span.End-span.Start-len(path), name)
	return s.selectPath(s.selectField(header, name, at, span), rest, span)
}

// headerOf returns the header that a reference to one stands for.
func headerOf(ref *schema.Ref) *schema.Header {
	if leaf := ref.Leaf(); leaf != nil {
		return leaf.Type.Header
	}
	return ref.Header
}

func (s scope) selectField(ref schema.Ref, name string, at, whole diag.Span) *schema.Expr {
	f := headerOf(&ref).ByName[name]
	if f == nil {
		return s.noField(headerOf(&ref), name, at)
	}
	if !s.lets[f].force() {
		return s.fail(at, "", "%s is defined in terms of itself", f.FullName())
	}
	if s.readsEarlier && ref.Local && len(ref.Path) == 0 {
		if last := s.lastNeeded(f); !s.precedes(last.Defs[0].Pos, at) {
			return s.fail(at, "a length or a branch can use only earlier fields", "%s is not decoded yet", last.Name)
		}
	}
	ref.Path = append(slices.Clip(ref.Path), schema.PathStep{Field: f, Index: schema.Every})
	if f.Type.Kind == schema.Nested {
		return present(s.pos(whole), &ref)
	}
	e := &schema.Expr{Op: schema.Load, Type: f.Type, Pos: s.pos(whole), Ref: &ref, Weight: 1}
	for _, def := range f.Defs {
		if def.Let != nil {
			e.Weight = max(e.Weight, 1+def.Let.Weight)
		}
	}
	return e
}

// lastNeeded returns the field that must be decoded before f can be read: f, or a later one that its let reads.
func (s scope) lastNeeded(f *schema.Field) *schema.Field {
	if last := s.readsUpTo[f]; last != nil {
		return last
	}
	return f
}

// precedes reports whether a field's statement ends before use begins.
func (s scope) precedes(field diag.Pos, use diag.Span) bool {
	return field.End < use.Start && strings.ContainsAny(s.source.Text[field.End:use.Start], "\r\n{}")
}

// flag selects a named bit, as a one-bit value that is absent when its field is.
func (s scope) flag(base *schema.Expr, name string, at, whole diag.Span) *schema.Expr {
	var sets []*schema.Enum
	var found *schema.Member
	for _, enum := range base.Type.Enums {
		if !enum.Flags {
			continue
		}
		sets = append(sets, enum)
		if m := enum.ByName[strings.ToUpper(name)]; m != nil {
			if found != nil && found.Value != m.Value {
				return s.fail(at, "test the bit with &", "%s is bit %d of %s, but bit %d of another layout", name, m.Value, enum.Name, found.Value)
			}
			found = m
		}
	}
	if found != nil {
		shifted := s.node(schema.Shr, intType(64), whole, base, constant(base.Pos, found.Value, false))
		return s.node(schema.BitAnd, intType(1), whole, shifted, constant(base.Pos, 1, false))
	}
	if sets == nil {
		return s.fail(at, "", "a value of type %s has no part %q", base.Type, name)
	}
	return s.undefined(at, diag.Spelling(name, memberNames(sets...)), "%s has no flag %q", sets[0].Name, name)
}

// instance picks one of several headers: ip[0], or an element of an array.
func (s scope) instance(base *schema.Expr, e *syntax.Expr) *schema.Expr {
	const most = 1 << 24
	index := s.integer(e.Args[1], nil)
	if index.Type.Kind == schema.Invalid {
		return index
	}
	if index.Op != schema.Const || index.Num > most {
		return s.fail(e.Args[1].Span, "", "a header is chosen by a constant from 0 up")
	}
	ref := *base.Ref
	ref.Path = slices.Clone(ref.Path)
	if len(ref.Path) > 0 {
		ref.Path[len(ref.Path)-1].Index = int(index.Num)
	} else {
		ref.Index = int(index.Num)
	}
	return present(s.pos(e.Span), &ref)
}
