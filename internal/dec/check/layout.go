package check

import (
	"maps"

	"github.com/ibscript/ibscript/internal/dec/schema"
	"github.com/ibscript/ibscript/internal/dec/syntax"
)

// maxRunFields keeps a count of a run's fields within the integer that records it.
const maxRunFields = 1024

// block gathers the steps of one list of members.
type block struct {
	scope
	steps   []*schema.Step
	run     *schema.Step    // the run that a fixed field would extend
	phase   int             // bits into the current byte
	defined map[string]bool // fields that may exist on the path to here
}

// layOut declares a header's fields and turns its members into steps.
func (s scope) layOut(decl *syntax.Header) {
	s.inLayout = !decl.Extern
	b := &block{scope: s, defined: map[string]bool{}}
	s.header.FirstSlot = s.Slots
	b.members(decl.Members, true)
	s.header.SlotCount = s.Slots - s.header.FirstSlot
	s.header.Body = b.steps
}

func (b *block) members(members []*syntax.Member, topLevel bool) {
	for i, m := range members {
		switch {
		case b.problems.Full():
			return
		case m.Field != nil:
			def := b.field(m.Field)
			b.shareLastByte(m.Field, def, members[i+1:])
		case m.At != nil:
			if !topLevel {
				b.fail(m.At.Target.Span, `move it out, and use "when"`, `"at" cannot stand inside a branch`)
			}
		case b.header.Extern:
			b.fail(b.header.Pos.Span, "", `an extern header holds only fields and "let"`)
		case m.If != nil:
			b.branch(m.If)
		default:
			step := b.step(schema.Require, m.Require.Cond)
			step.Reason = m.Require.Reason
		}
	}
}

// step appends a step that ends the current run. cond may be nil.
func (b *block) step(kind schema.StepKind, cond *syntax.Expr) *schema.Step {
	step := &schema.Step{ID: len(b.Steps), Kind: kind, Phase: b.phase}
	b.Steps = append(b.Steps, step)
	b.steps = append(b.steps, step)
	b.run = nil
	if cond != nil {
		step.Pos = b.pos(cond.Span)
		b.whenDeclared(func(s scope) { step.Cond = s.noted(s.condition(cond)) })
	}
	return step
}

// whenDeclared checks an expression that is read while decoding, once all fields exist.
func (b *block) whenDeclared(check func(scope)) {
	s := b.scope
	s.readsEarlier = true
	b.later = append(b.later, func() { check(s) })
}

func (s scope) noted(e *schema.Expr) *schema.Expr {
	e.NoteHeaders(&s.header.Uses)
	return e
}

func (b *block) branch(decl *syntax.If) {
	step := b.step(schema.Branch, decl.Cond)
	then := &block{scope: b.scope, phase: b.phase, defined: maps.Clone(b.defined)}
	then.members(decl.Then, false)
	otherwise := &block{scope: b.scope, phase: b.phase, defined: b.defined}
	otherwise.members(decl.Else, false)
	maps.Copy(b.defined, then.defined)
	step.Then, step.Else = then.steps, otherwise.steps
	b.phase = then.phase
	if then.phase != otherwise.phase {
		b.fail(decl.Cond.Span, "pad them with reserved bits, as in _ u3", "the branches end at different bits of a byte (%d and %d)", then.phase, otherwise.phase)
	}
}

func (b *block) field(decl *syntax.Field) *schema.Def {
	def := &schema.Def{Pos: b.pos(decl.Name.Span), Doc: decl.Doc, MaskBit: -1, Computed: decl.Let != nil}
	count := decl.Count
	if !def.Computed {
		def.Type, count = b.fieldType(decl)
	}
	b.declare(decl, def)
	if decl.Bit.Text != "" {
		b.header.Masked = true
		bit := b.number(decl.Bit.Text, decl.Bit.Span).Num
		def.MaskBit = int(bit % 64)
		if bit > 63 {
			b.fail(decl.Bit.Span, "", "a mask has bits 0 to 63")
		}
	}
	if decl.Blank != nil && def.Type.Kind != schema.Bytes {
		b.fail(decl.Blank.Span, "", `only a byte field can be "blank"`)
	}
	if b.header.Extern && (decl.Until != nil || decl.Pad != nil) {
		b.fail(decl.Name.Span, "", `the fields of an extern header take no "until" or "pad"`)
	}
	if b.header.Extern {
		return def
	}
	b.place(decl, def)
	b.whenDeclared(func(s scope) {
		def.Count = s.noted(s.integer(count, nil))
		if decl.Size != nil {
			def.Step.Size = s.noted(s.integer(decl.Size, nil))
		}
		s.readsEarlier, s.inLayout = false, false
		def.Blank = s.noted(s.condition(decl.Blank))
		def.Default = s.defaultValue(decl.Default, def)
	})
	b.until(decl, def)
	b.pad(decl, def)
	return def
}

// place puts a definition in a step.
func (b *block) place(decl *syntax.Field, def *schema.Def) {
	t, kind := def.Type, schema.Run
	switch {
	case def.Computed && mentionsRemaining(decl.Let):
		kind = schema.Measure
	case t.Kind == schema.Nested:
		kind = schema.Embed
	case t.Array, t.Kind == schema.Bytes, t.Kind == schema.Text:
		kind = schema.Stretch
	}
	if b.phase != 0 && !def.Computed && (kind != schema.Run || t.Stringlike() || t.Little || decl.Size != nil) {
		b.fail(decl.Name.Span, "are the widths before it right?", "%s must start on a byte boundary, but starts %d bits into a byte", decl.Name.Text, b.phase)
		b.phase, b.run = 0, nil
	}
	step := b.run
	if kind != schema.Run || step == nil || decl.Size != nil || len(step.Defs) == maxRunFields {
		step = b.step(kind, nil)
		step.Pos = def.Pos
	}
	def.Step, def.Index, def.Offset = step, len(step.Defs), step.Phase+step.Bits
	step.Defs = append(step.Defs, def)
	if kind != schema.Run {
		return
	}
	if !def.Computed {
		step.Bits += t.Bits
	}
	if decl.Size == nil {
		b.run, b.phase = step, (step.Phase+step.Bits)%8
	}
}

func mentionsRemaining(e *syntax.Expr) bool {
	for _, arg := range e.Args {
		if mentionsRemaining(arg) {
			return true
		}
	}
	return e.Kind == syntax.Name && e.Text == "remaining"
}

// declare adds a definition to its field.
func (b *block) declare(decl *syntax.Field, def *schema.Def) {
	name := decl.Name.Text
	if name == "_" {
		if def.Computed || def.Type.Kind == schema.Nested || b.header.Extern {
			b.fail(decl.Name.Span, "give it a name", "only bits and bytes on the wire can be reserved")
			def.Type = schema.Type{Kind: schema.Int, Bits: 8}
		}
		return
	}
	b.checkName(decl.Name, "a field")
	f := b.header.ByName[name]
	if b.defined[name] {
		b.fail(decl.Name.Span, "first at "+f.Defs[0].Pos.String(), "%s has two fields named %q", b.header.Name, name)
		return
	}
	b.defined[name] = true
	if f == nil {
		f = &schema.Field{Header: b.header, Name: name}
		b.header.Fields = append(b.header.Fields, f)
		b.header.ByName[name] = f
		if b.header.Extern && !def.Computed {
			f.Slot = b.Slots
			b.Slots++
		}
		if b.header.Extern && !def.Computed && (def.Type.Array || !def.Type.Numeric()) {
			b.Blobs++
			f.Blob = b.Blobs
		}
	}
	def.Field = f
	f.Defs = append(f.Defs, def)
	if f.Doc == "" {
		f.Doc = decl.Doc
	}
	if !def.Computed {
		b.widen(f, def)
		return
	}
	if b.lets[f] == nil {
		b.lets[f] = &deferred{}
		b.later = append(b.later, func() { b.lets[f].force() })
	}
	b.lets[f].work = append(b.lets[f].work, func() { b.let(decl, def) })
}

func (s scope) let(decl *syntax.Field, def *schema.Def) {
	hint := schema.Type{Enums: s.enumOf(decl.Enum)}
	def.Let = s.noted(s.valueOrTruth(decl.Let, &hint))
	if def == def.Field.Defs[0] {
		s.noteReads(def)
	}
	def.Type = def.Let.Type
	def.Type.Little = false
	if def.Type.Array {
		s.fail(decl.Let.Span, "pick one element", "a let cannot be an array")
	}
	if hint.Enums != nil {
		if def.Type.Kind != schema.Invalid && !def.Type.Numeric() {
			s.fail(decl.Enum.Span, "", "only a number can have an enum")
			return
		}
		def.Type.Kind, def.Type.Enums, def.Type.Bits = schema.Int, hint.Enums, max(def.Type.Bits, enumBits(hint.Enums[0]))
	}
	s.widen(def.Field, def)
}

func (s scope) noteReads(let *schema.Def) {
	let.Let.Visit(func(e *schema.Expr) {
		if e.Ref == nil || !e.Ref.Local || len(e.Ref.Path) == 0 {
			return
		}
		if read := s.lastNeeded(e.Ref.Path[0].Field); read.Defs[0].Pos.Start > s.lastNeeded(let.Field).Defs[0].Pos.Start {
			s.readsUpTo[let.Field] = read
		}
	})
}
