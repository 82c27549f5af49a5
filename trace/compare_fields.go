package trace

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/ibscript/ibscript/internal/dec"
	"github.com/ibscript/ibscript/internal/event"
	"github.com/ibscript/ibscript/internal/handle"
)

// wholeFrame is the field of a difference that lies in no field.
const wholeFrame = "frame"

// examined is one event of a pair that differs.
type examined struct {
	*outliner
	rules  *rules
	packet *dec.Packet
	data   []byte // its content
}

// describe looks a spot's events up.
func (c *comparer) describe(passes [2]*pass, s *spot, known map[bindingKey]bool) (Difference, error) {
	d := Difference{Kind: s.kind, Field: wholeFrame, Count: int(s.count), Level: passes[0].level.Name, Ordinals: [2]int{-1, -1}}
	var pair [2]examined
	for side, digest := range c.digests {
		if s.ordinals[side] < 0 {
			continue
		}
		public, err := digest.trace.Event(d.Level, int(s.ordinals[side]))
		if err != nil {
			return d, err
		}
		p := handle.Of(public)
		d.Frames[side] = firstFrame(p)
		if s.kind != [2]DifferenceKind{Extra, Missing}[side] {
			d.Ordinals[side] = int(s.ordinals[side])
		}
		o := digest.rules.bind(passes[side], p.Shape)
		pair[side] = examined{o, digest.rules, p, o.content(nil, p, o.level.Header == nil && digest.isCarried(p.Frame.Number))}
	}
	for side, digest := range c.digests {
		if s.ordinals[side] < 0 {
			d.Frames[side] = min(d.Frames[1-side], digest.trace.Len())
		}
	}
	if s.whole != nil && s.whole.key.rule() > 0 {
		d.Conversation = c.digests[0].rules.Conversations[s.whole.key.rule()-1].Kind
	}
	if s.kind == Changed {
		d.Fields = changedFields(&pair[0], &pair[1], s, known)
	}
	if len(d.Fields) > 0 {
		d.Field = d.Fields[0].Field
	}
	return d, nil
}

// changedFields lists the causes before what follows from them.
func changedFields(older, newer *examined, s *spot, known map[bindingKey]bool) []FieldChange {
	// Zeros stand for unknown bytes, and must not be shown as values.
	if a, b := unknownText(older.packet), unknownText(newer.packet); a != b {
		return []FieldChange{{Field: "frame.unknown_bytes", Values: [2]string{a, b}}}
	}
	plain, following := wireChanges(older, newer)
	plain = append(plain, trackedChanges(older, newer)...)
	if s.moved {
		field := older.rules.Position
		plain = append(plain, FieldChange{field, [2]string{older.text(field), newer.text(field)}, fmt.Sprintf("%d would match", s.expected)})
	}
	faults := faultChanges(older, newer)
	if s.stray != nil || s.married && len(plain)+len(faults) == 0 {
		plain = append(plain, nameChanges(older, newer, s, known)...)
	}
	if a, b := older.packet.Frame.Errors, newer.packet.Frame.Errors; older.errors && a != b {
		plain = append(plain, FieldChange{Field: "frame.errors", Values: [2]string{older.text("frame.errors"), newer.text("frame.errors")}})
	}
	all := slices.Concat(plain, following, faults)
	if len(all) > 0 || bytes.Equal(older.data, newer.data) {
		return all
	}
	return []FieldChange{bytesChange("frame.data", older.data, newer.data)}
}

// unknownText says which of an event's bytes had an x or a z in a dump.
func unknownText(p *dec.Packet) string {
	var runs []string
	for _, run := range p.UnknownRanges() {
		runs = append(runs, fmt.Sprintf("bytes %d to %d", run[0], run[1]-1))
	}
	return cmp.Or(strings.Join(runs, ", "), "none")
}

// text prints a field as show does.
func (e *examined) text(field string) string {
	value, err := e.rules.program.Expr(dec.Plain("field", field))
	if err != nil {
		return "?"
	}
	return value.Formatter().String(e.packet)
}

// leafText prints one occurrence of a field.
func (e *examined) leafText(leaf *dec.Leaf) string {
	occurrences := 0
	for i := range e.packet.Shape.Instances {
		occurrences += oneIf(e.packet.Shape.Instances[i].Header == leaf.Header)
	}
	switch {
	case leaf.Field != nil && occurrences == 1 && leaf.Fixed && !e.packet.Shape.Instances[leaf.Instance].Blank:
		return e.text(leaf.Name())
	case leaf.IsNumber() && e.rules.byField[leaf.Field].role == exact:
		return string(dec.AppendNatural(nil, dec.Value{State: dec.Known, Num: leaf.Number(e.packet, e.packet.Data), Type: leaf.Type}))
	case leaf.IsNumber():
		return fmt.Sprintf("%#x", leaf.Number(e.packet, e.packet.Data))
	}
	data := leafBytes(leaf, e.packet, e.packet.Data)
	if len(data) > 16 {
		return event.Plural(len(data), "byte")
	}
	return fmt.Sprintf("%x", data)
}

// wireChanges compares the fields that both events have, each occurrence with its like.
func wireChanges(older, newer *examined) (plain, following []FieldChange) {
	others := map[string][]*dec.Leaf{}
	for i := range newer.leaves {
		leaf := &newer.leaves[i]
		others[leaf.Name()] = append(others[leaf.Name()], leaf)
	}
	var outer []FieldChange
	for i := range older.leaves {
		a := &older.leaves[i]
		name := a.Name()
		if len(others[name]) == 0 {
			continue
		}
		b := others[name][0]
		others[name] = others[name][1:]
		change := FieldChange{Field: name}
		if a.IsNumber() && b.IsNumber() {
			if a.Number(older.packet, older.packet.Data) == b.Number(newer.packet, newer.packet.Data) {
				continue
			}
			change.Values = [2]string{older.leafText(a), newer.leafText(b)}
		} else {
			x, y := leafBytes(a, older.packet, older.data), leafBytes(b, newer.packet, newer.data)
			if bytes.Equal(x, y) {
				continue
			}
			change = bytesChange(name, x, y)
		}
		switch {
		case a.Covered || b.Covered:
			outer = []FieldChange{change} // the innermost
		case older.rules.byField[a.Field].length:
			following = append(following, change)
		default:
			plain = append(plain, change)
		}
	}
	if len(plain)+len(following) == 0 {
		return nil, outer
	}
	return plain, following
}

func bytesChange(field string, older, newer []byte) FieldChange {
	if len(older) != len(newer) {
		return FieldChange{Field: field, Values: [2]string{event.Plural(len(older), "byte"), event.Plural(len(newer), "byte")}}
	}
	at := 0
	for older[at] == newer[at] {
		at++
	}
	end := min(at+4, len(older))
	return FieldChange{field, [2]string{fmt.Sprintf("%x", older[at:end]), fmt.Sprintf("%x", newer[at:end])}, fmt.Sprintf("from byte %d", at)}
}

func trackedChanges(older, newer *examined) (changes []FieldChange) {
	a, b := older.packet, newer.packet
	for _, f := range older.tracked {
		name, both := f.FullName(), a.States[f.Slot] == dec.Known && b.States[f.Slot] == dec.Known
		switch {
		case both && f.Type.Kind == dec.KindBytes && !bytes.Equal(a.Blobs[f.Blob], b.Blobs[f.Blob]):
			changes = append(changes, bytesChange(name, a.Blobs[f.Blob], b.Blobs[f.Blob]))
		case a.States[f.Slot] != b.States[f.Slot], both && (a.Nums[f.Slot] != b.Nums[f.Slot] || f.Blob != 0 && !bytes.Equal(a.Blobs[f.Blob], b.Blobs[f.Blob])):
			changes = append(changes, FieldChange{Field: name, Values: [2]string{older.text(name), newer.text(name)}})
		}
	}
	return changes
}

// nameChanges gives the stray name, or without one, those whose values go together nowhere else.
func nameChanges(older, newer *examined, s *spot, known map[bindingKey]bool) (changes []FieldChange) {
	stray := s.stray
	var unchanged []FieldChange
	for i := range min(len(older.names), len(newer.names)) {
		a, b := &older.names[i], &newer.names[i]
		values := [2]uint64{a.read(older.packet), b.read(newer.packet)}
		if stray != nil && (stray.id != a.id || stray.values != values) || stray == nil && known[bindingKey{values, nameScope{group: older.rules.names[a.id].group}}] {
			continue
		}
		change := FieldChange{a.Name(), [2]string{older.leafText(&a.Leaf), newer.leafText(&b.Leaf)}, cmp.Or(s.why, "out of line with the rest of the conversation")}
		if values[0] == values[1] {
			unchanged = append(unchanged, change)
		} else {
			changes = append(changes, change)
		}
	}
	if len(changes) == 0 {
		return unchanged
	}
	return changes
}

func faultChanges(older, newer *examined) (changes []FieldChange) {
	meets := func(e *examined, when string) bool {
		return slices.ContainsFunc(e.faults, func(f boundFault) bool { return f.When == when && f.test.Eval(e.packet) == dec.True })
	}
	for _, f := range older.rules.faults {
		if a := meets(older, f.When); a != meets(newer, f.When) {
			note := fmt.Sprintf("only the %s one %s", [2]string{"new", "old"}[oneIf(a)], f.Says)
			changes = append(changes, FieldChange{f.Field, [2]string{older.text(f.Field), newer.text(f.Field)}, note})
		}
	}
	return changes
}
