package trace

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/ibscript/ibscript/internal/dec"
	"github.com/ibscript/ibscript/internal/event"
	"github.com/ibscript/ibscript/internal/handle"
	"github.com/ibscript/ibscript/runtime"
)

// role says how a field is compared.
type role uint8

const (
	exact role = iota
	ignored
	named  // see [runtime.Likeness.Names]
	ending // one of [runtime.Likeness.Ends]
	pooled
)

// fieldRule is what a likeness says of one field.
type fieldRule struct {
	role   role
	field  *dec.Field
	id     uint16 // of a name
	group  uint16 // names of one group draw on one set of values
	framed bool
	length bool
	// Each of these counts the likeness's Announcements from 1.
	announces, fulfils uint8
}

// fault is a compiled [runtime.Fault].
type fault struct {
	runtime.Fault
	when  *dec.Condition
	value *dec.Expr
}

// rules is a likeness, and what the user ignores, compiled for one trace.
type rules struct {
	runtime.Likeness
	program    *dec.Program
	ignore     []string
	byField    map[*dec.Field]fieldRule
	names      []fieldRule // by id
	classifier *classifier
	faults     []fault
	uses       []dec.Usage
	// Each of these may be nil.
	lane, position *dec.Expr
	positionMask   uint32
}

// Check returns the error with which [Compare] would refuse the options, before any trace is read.
func (o CompareOptions) Check(engine *runtime.Engine) error {
	program := handle.Of(engine.Program())
	var levels, names []string
	for _, level := range program.Levels() {
		levels = append(levels, level.Name)
	}
	if o.Level != "" && !slices.Contains(levels, o.Level) {
		return fmt.Errorf("there is no level %q; the levels are %s", o.Level, strings.Join(levels, ", "))
	}
	for _, name := range o.Ignore {
		header, member, dotted := strings.Cut(name, ".")
		h := program.Header(header)
		switch {
		case h == nil, dotted && h.ByName[member] == nil && member != "_":
		case dotted && member != "_" && h.ByName[member].Computed():
			return fmt.Errorf("cannot ignore %s, which is computed; name the field that it comes from", name)
		default:
			continue
		}
		for _, h := range program.Headers() {
			names = append(names, h.Name)
			for _, f := range h.Fields {
				names = append(names, f.FullName())
			}
		}
		hint := dec.Suggest(name, names)
		if at := slices.IndexFunc(names, func(full string) bool { return strings.HasSuffix(full, "."+name) }); at >= 0 {
			hint = fmt.Sprintf("did you mean %q?", names[at])
		}
		return fmt.Errorf("there is no field or header %q to ignore%s", name, strings.TrimSuffix("; "+hint, "; "))
	}
	return nil
}

func newRules(program *dec.Program, likeness runtime.Likeness, ignore []string) (*rules, error) {
	r := &rules{Likeness: likeness, program: program, ignore: ignore, byField: map[*dec.Field]fieldRule{}}
	for _, h := range program.Headers() {
		own := patternsFor(h, &likeness)
		for _, f := range h.Fields {
			r.addField(f, &own)
		}
	}
	var conversations []event.Conversation
	for _, rule := range r.Conversations {
		conversations = append(conversations, event.Conversation(rule))
	}
	var err error
	r.classifier, r.uses, err = newClassifier(program, conversations)
	r.lane = r.expr(r.Lane)
	if position := r.expr(r.Position); position != nil && !r.leavesOut(r.Position) {
		r.position = r.expr(fmt.Sprintf("choose(%s, %s)", r.Numbered, r.Position))
		r.positionMask = uint32(uint64(1)<<position.Type().Bits - 1)
	}
	for _, f := range r.Faults {
		when, err := program.Condition(dec.Plain("likeness", f.When))
		if value := r.expr(f.Field); err == nil && value != nil && !r.leavesOut(f.Field) {
			r.faults, r.uses = append(r.faults, fault{f, when, value}), append(r.uses, when.Usage)
		}
	}
	return r, err
}

// expr returns nil for a text that does not compile, since a user's decoders may have replaced its fields.
func (r *rules) expr(text string) *dec.Expr {
	e, err := r.program.Expr(dec.Plain("likeness", text))
	if err != nil {
		return nil
	}
	r.uses = append(r.uses, e.Usage)
	return e
}

// leavesOut reports whether the user ignores a field or its header.
func (r *rules) leavesOut(field string) bool {
	header, _, _ := strings.Cut(field, ".")
	return slices.Contains(r.ignore, field) || slices.Contains(r.ignore, header)
}

// patternsFor returns a likeness with only the patterns that may match a header's fields, which are few.
func patternsFor(h *dec.Header, all *runtime.Likeness) runtime.Likeness {
	narrow := func(patterns []string) (own []string) {
		for _, pattern := range patterns {
			if header, _, dotted := strings.Cut(pattern, "."); !dotted || matchesName(header, h.Name) {
				own = append(own, pattern)
			}
		}
		return own
	}
	own := runtime.Likeness{Ignored: narrow(all.Ignored), Names: narrow(all.Names), Pooled: narrow(all.Pooled), Lengths: narrow(all.Lengths), Framed: narrow(all.Framed)}
	for _, group := range all.Ends {
		own.Ends = append(own.Ends, narrow(group))
	}
	return own
}

func (r *rules) addField(f *dec.Field, own *runtime.Likeness) {
	if f.Computed() {
		return
	}
	name := f.FullName()
	among := func(patterns []string) bool {
		return slices.ContainsFunc(patterns, func(pattern string) bool { return matchesName(pattern, name) })
	}
	rule := fieldRule{field: f, id: uint16(len(r.names)), group: uint16(len(r.Ends) + len(r.names)), framed: among(own.Framed), length: among(own.Lengths)}
	end := slices.IndexFunc(own.Ends, among)
	switch {
	case f.Header.Extern && (dec.IsTime(f) || dec.Varies(f)), (f.Header.Extern || f.Header.Pos.Source.Builtin) && among(own.Ignored):
		rule.role = ignored
	case dec.Varies(f):
		rule.role = pooled
	case f.Header.Extern:
	case end >= 0:
		rule.role, rule.group = ending, uint16(end)
	case among(own.Names):
		rule.role = named
	case among(own.Pooled):
		rule.role = pooled
	}
	if rule.role >= named {
		rule.announces = uint8(1 + slices.IndexFunc(r.Announcements, func(a runtime.Announcement) bool { return among(a.Names) }))
		rule.fulfils = r.fulfilledBy(name)
		r.names = append(r.names, rule)
	}
	if rule.role != exact || rule.framed || rule.length {
		r.byField[f] = rule
	}
}

func (r *rules) fulfilledBy(field string) uint8 {
	return uint8(1 + slices.IndexFunc(r.Announcements, func(a runtime.Announcement) bool { return a.Used == field }))
}

// matchesName rules most patterns out by their ends, as it is asked for each field of each decoder.
func matchesName(pattern, name string) bool {
	differ := func(a, b byte) bool { return a != b && a != '*' && a != '?' }
	if pattern == "" || differ(pattern[0], name[0]) || differ(pattern[len(pattern)-1], name[len(name)-1]) {
		return false
	}
	if !strings.ContainsAny(pattern, "*?") {
		return pattern == name
	}
	matches, _ := path.Match(pattern, name) // a bad pattern matches nothing
	return matches
}

// roleOf says how a field on the wire is compared. To ignore a header is not to ignore the headers that it carries.
func (r *rules) roleOf(leaf *dec.Leaf) fieldRule {
	rule := r.byField[leaf.Field]
	if slices.Contains(r.ignore, leaf.Name()) || !leaf.Covered && slices.Contains(r.ignore, leaf.Header.Name) {
		rule.role = ignored
	}
	return rule
}
