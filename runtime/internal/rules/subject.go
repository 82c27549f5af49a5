package rules

import (
	"slices"

	"github.com/ibscript/ibscript/internal/dec"
	"github.com/ibscript/ibscript/internal/event"
	"github.com/ibscript/ibscript/runtime/internal/module"
)

// A default subject is made of data alone, so that no change to a message can move it: what the engine
// says identifies the event, the enums that the condition reads, and the clause or the call that fired.

// subjects prints the engine's part of a default subject.
type subjects struct {
	lists   [][]*identityTemplate
	needed  []*dec.Level // whose headers the bus has been asked for
	byShape dec.PerShape[[][]*identityTemplate]
}

type identityTemplate struct {
	dec.Usage
	formatter *dec.Formatter
	getters   []*dec.Getter
	headers   []*dec.Header
}

// LinkIdentity compiles the engine's part of default subjects.
func (r *Run) LinkIdentity(identity [][]string) {
	headers := r.Files.Program.Headers()
	for _, texts := range identity {
		var list []*identityTemplate
		for _, value := range texts {
			template := r.Template(module.Text{Value: value})
			if template == nil {
				continue
			}
			t := &identityTemplate{Usage: template.Usage, formatter: template.Formatter()}
			for _, e := range t.formatter.Exprs() {
				t.getters = append(t.getters, e.Getter())
			}
			for _, h := range headers {
				if t.Headers.Has(h) {
					t.headers = append(t.headers, h)
				}
			}
			list = append(list, t)
		}
		r.subjects.lists = append(r.subjects.lists, list)
	}
}

// need has the headers decoded, lest a subject depend on what other rules read.
func (id *subjects) need(bus *event.Bus, levels []*dec.Level) {
	for _, level := range levels {
		if slices.Contains(id.needed, level) {
			continue
		}
		id.needed = append(id.needed, level)
		for _, t := range slices.Concat(id.lists...) {
			if t.Level == nil || level.Encloses(t.Level) {
				bus.Need(level, t.Headers)
			}
		}
	}
}

// listsFor leaves out the templates whose headers a shape lacks.
func (id *subjects) listsFor(s *dec.Shape) (lists [][]*identityTemplate) {
	if known := id.byShape.Get(s); known != nil {
		return *known
	}
	lacks := func(h *dec.Header) bool { return dec.Find(s, h, 0).Present() == dec.False }
	for _, list := range id.lists {
		list = slices.DeleteFunc(slices.Clone(list), func(t *identityTemplate) bool { return slices.ContainsFunc(t.headers, lacks) })
		if len(list) > 0 {
			lists = append(lists, list)
		}
	}
	id.byShape.Put(s, lists)
	return lists
}

func (id *subjects) appendTo(out []byte, p *dec.Packet) []byte {
	start := len(out)
	for _, list := range id.listsFor(p.Shape) {
		if i := slices.IndexFunc(list, func(t *identityTemplate) bool { return t.knownIn(p) }); i >= 0 {
			out = list[i].formatter.Append(separate(out, start), p)
		}
	}
	return out
}

func (t *identityTemplate) knownIn(p *dec.Packet) bool {
	return !slices.ContainsFunc(t.getters, func(g *dec.Getter) bool { return g.First(p).State != dec.Known })
}

// separate appends a comma if the subject that begins at start has a part already.
func separate(out []byte, start int) []byte {
	if len(out) == start {
		return out
	}
	return append(out, ", "...)
}

// code is a field whose values have names. Such a field says what happened, where a number says when or how much.
type code struct {
	label     string
	getter    *dec.Getter
	formatter *dec.Formatter
}

func codesAmong(fields []*dec.Expr) (codes []code) {
	for _, e := range fields {
		if len(e.Type().Enums) > 0 {
			codes = append(codes, code{e.String() + " = ", e.Getter(), e.Formatter()})
		}
	}
	return codes
}
