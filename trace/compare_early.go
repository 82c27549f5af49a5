package trace

import (
	"slices"

	"github.com/ibscript/ibscript/internal/dec"
	"github.com/ibscript/ibscript/internal/event"
	"github.com/ibscript/ibscript/runtime"
)

// An index that is made for a comparison outlines the packets while the run has them decoded, which spares reading
// them back. It gives that up if a later event changes an earlier outline: a revision, or a carried event.

// outlining is the rules by which an index outlines packets.
type outlining struct {
	likeness runtime.Likeness
	ignore   []string
}

// earlyOutliner makes the outlines of a run's packets.
type earlyOutliner struct {
	digest *digest // nil once it has given up
	pass   pass
	part   sortedPart
	room   []byte
}

const earlyPartEvents = 256

func (x *Index) prepareOutlines(how *outlining) error {
	t, bus := x.trace, x.pump.Bus
	rules, err := newRules(t.program, how.likeness, how.ignore)
	if err != nil {
		return err
	}
	bus.DecodeAll()
	for _, use := range rules.uses {
		bus.Need(nil, use.Headers)
		x.pump.WantFinal(use.Headers)
	}
	x.early = &earlyOutliner{digest: &digest{rules: rules, store: t.store}, pass: pass{level: bus.Packets}}
	x.early.digest.reset()
	x.pump.OnRevision(func(event.Revision) { x.early.giveUp() })
	return nil
}

// giveUp may be called on nil.
func (e *earlyOutliner) giveUp() {
	if e != nil {
		e.digest = nil
	}
}

// bind returns what outlines the packets of a shape, or nil.
func (e *earlyOutliner) bind(s *dec.Shape) func(*dec.Packet) {
	if e == nil || e.digest == nil {
		return nil
	}
	o := e.digest.rules.bind(&e.pass, s)
	return func(p *dec.Packet) {
		if e.digest == nil {
			return
		}
		e.room = o.content(e.room, p, false)
		e.part.add(o, p, e.room)
		if len(e.part.events) == earlyPartEvents {
			e.file()
		}
	}
}

func (e *earlyOutliner) file() {
	e.digest.file(&e.pass, &e.part)
	e.part.events, e.part.names = e.part.events[:0], e.part.names[:0]
}

// finish returns the outlines, or nil if there are none.
func (e *earlyOutliner) finish() *digest {
	if e == nil || e.digest == nil {
		return nil
	}
	e.file()
	e.digest.byKey = nil
	return e.digest
}

// rulesFor returns those by which the index outlined its packets, if they leave out the same.
func (t *Trace) rulesFor(engine *runtime.Engine, ignore []string) (*rules, error) {
	if t.outlines != nil && slices.Equal(t.outlines.rules.ignore, ignore) {
		return t.outlines.rules, nil
	}
	return newRules(t.program, engine.Likeness(), ignore)
}

// adopt takes the outlines that the index has made, if they are those that a pass would make.
func (d *digest) adopt(in *pass) bool {
	early := d.trace.outlines
	if early == nil || in.level.Header != nil || in.inStep || d.carried != nil || early.rules != d.rules {
		return false
	}
	d.events, d.stretches, d.source = early.events, early.stretches, early.store
	d.dialogues = make([]*dialogue, len(early.dialogues))
	for i, one := range early.dialogues {
		d.dialogues[i] = new(*one) // pairing changes it
	}
	return true
}
