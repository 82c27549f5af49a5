package check

import (
	"maps"
	"slices"

	"github.com/ibscript/ibscript/internal/dec/diag"
	"github.com/ibscript/ibscript/internal/dec/schema"
	"github.com/ibscript/ibscript/internal/dec/syntax"
)

const (
	maxExterns = 64   // the width of a set of supplied headers, or of levels
	maxHeaders = 4096 // each header holds sets of all others
)

type declaration struct {
	scope  scope
	syntax *syntax.Header
	file   int
}

// declareHeaders names every header that no later file replaces. The result is indexed by header ID.
func (c *checker) declareHeaders(files []File) []declaration {
	var all []declaration
	winner := map[string]declaration{}
	for i, file := range files {
		for _, h := range file.Syntax.Headers {
			d := declaration{scope{checker: c, source: file.Source}, h, i}
			d.scope.checkName(h.Name, "a header")
			old, exists := winner[h.Name.Text]
			switch {
			case h.Name.Text == "request", h.Name.Text == "response":
				d.scope.fail(h.Name.Span, "choose another name", "%q selects a side of a transaction and cannot name a header", h.Name.Text)
			case exists && old.file == i:
				d.scope.fail(h.Name.Span, "first at "+old.scope.pos(old.syntax.Name.Span).String(), "header %q is declared twice", h.Name.Text)
			case exists && old.syntax.Extern && (old.file == 0 || !h.Extern):
				d.scope.fail(h.Name.Span, "choose another name", "%q is supplied by the engine and cannot be replaced", h.Name.Text)
			default:
				winner[h.Name.Text] = d
				all = append(all, d)
			}
		}
	}
	all = slices.DeleteFunc(all, func(d declaration) bool { return winner[d.syntax.Name.Text].syntax != d.syntax })
	if len(all) > maxHeaders {
		all[maxHeaders].scope.fail(all[maxHeaders].syntax.Name.Span, "", "more than %d headers", maxHeaders)
		return nil
	}
	externs := 0
	for i := range all {
		d := &all[i]
		h := &schema.Header{
			ID: i, Name: d.syntax.Name.Text, Doc: d.syntax.Doc, Pos: d.scope.pos(d.syntax.Name.Span),
			Extern: d.syntax.Extern, ByName: map[string]*schema.Field{},
		}
		if h.Extern {
			h.ExternBit = 1 << externs
			externs++
			if externs > maxExterns {
				d.scope.fail(d.syntax.Name.Span, "", "more than %d extern headers", maxExterns)
				return nil
			}
		}
		measure(h, d.syntax)
		d.scope.header = h
		c.Headers = append(c.Headers, h)
		c.HeaderByName[h.Name] = h
	}
	c.declareLevels(all)
	return all
}

func (c *checker) declareLevels(all []declaration) {
	byName := map[string]*schema.Level{"packet": c.Levels[0]}
	for _, d := range all {
		name := d.syntax.Level
		if name.Text == "" {
			continue
		}
		if !d.syntax.Extern {
			d.scope.fail(name.Span, "", "only an extern header has a level")
			continue
		}
		if byName[name.Text] == nil {
			byName[name.Text] = &schema.Level{Name: name.Text, Index: len(c.Levels), Header: d.scope.header, Paired: d.syntax.Paired}
			c.Levels = append(c.Levels, byName[name.Text])
		}
		d.scope.header.Level = byName[name.Text]
	}
	for _, d := range all {
		for _, name := range d.syntax.Contains {
			switch level, inner := d.scope.header.Level, byName[name.Text]; {
			case level == nil:
			case inner == nil:
				d.scope.undefined(name.Span, diag.Spelling(name.Text, slices.Collect(maps.Keys(byName))), "there is no level %q", name.Text)
			case inner.Encloses(level):
				d.scope.fail(name.Span, "", "level %s cannot contain itself", level.Name)
			default:
				level.Contains = append(level.Contains, inner)
			}
		}
	}
}

// link derives what needs every header: reach, levels and jump tables.
func (c *checker) link(declared []declaration) {
	for _, h := range c.Headers {
		h.Reach.Add(h)
	}
	for grew := true; grew; {
		grew = false
		for _, h := range slices.Backward(c.Headers) {
			for _, f := range h.Fields {
				if f.Type.Header != nil {
					grew = h.Reach.AddAll(f.Type.Header.Reach) || grew
				}
			}
			for _, a := range h.Attachments {
				a.Target.Site.Reach.AddAll(h.Reach)
				grew = a.Target.Header.Reach.AddAll(h.Reach) || grew
			}
		}
	}
	for _, d := range declared {
		h := d.scope.header
		if !h.Extern {
			h.Level = c.lowestLevel(h)
		} else if h.Level == nil && h != c.Frame {
			h.Level = c.Levels[0]
		}
		for _, f := range h.Fields {
			if f.Site != nil {
				slices.Reverse(f.Site.All)
				buildJumpTable(f.Site)
			}
		}
	}
}

func (c *checker) lowestLevel(h *schema.Header) *schema.Level {
	var lowest *schema.Level
	for _, level := range c.Levels[1:] {
		if !c.Frame.Reach.Has(h) && level.Header.Reach.Has(h) && (lowest == nil || lowest.Encloses(level)) {
			lowest = level
		}
	}
	if lowest == nil {
		return c.Levels[0]
	}
	return lowest
}

// LevelOf returns the level at which expressions run, given at least floor, which may be nil.
// It returns nil if they name only the frame.
func LevelOf(sch *schema.Schema, floor *schema.Level, problems *diag.List, exprs ...*schema.Expr) *schema.Level {
	level := floor
	var sided *schema.Expr
	for _, root := range exprs {
		root.Visit(func(e *schema.Expr) {
			if e.Ref == nil {
				return
			}
			if e.Ref.Side != schema.Either {
				sided = e
			}
			joined, ok := schema.Join(level, e.Ref.Header.Level)
			if !ok {
				problems.Add(diag.Invalid, root.Pos, e.Ref.Header.Name+" belongs to "+joined.Name+" events, which have nothing in common with "+level.Name+" events",
					"use a sequence to relate events of different levels")
				return
			}
			level = joined
		})
	}
	if sided == nil || level != nil && level.Paired {
		return level
	}
	if paired := declaredLevel(sch, sided.Ref.Header); paired != nil && paired.Encloses(level) {
		return paired
	}
	for _, paired := range sch.Levels {
		if paired.Paired && slices.Contains(paired.Contains, level) {
			return paired
		}
	}
	problems.Add(diag.Invalid, sided.Pos, "these events have no request and response", "")
	return level
}

// declaredLevel returns the level of the first transaction whose messages can hold a header, or nil.
// Several paired levels contain messages, so only the declarations tell to which a protocol's own header belongs.
func declaredLevel(sch *schema.Schema, h *schema.Header) *schema.Level {
	holds := func(outer *schema.Header) bool { return outer.Level == h.Level && outer.Reach.Has(h) }
	for _, t := range sch.Transactions {
		if t.Header != nil && h.Level != sch.Levels[0] && slices.ContainsFunc(t.Reads, holds) {
			return t.Header.Level
		}
	}
	return nil
}
