package mad

import (
	"github.com/ibscript/ibscript/internal/dec"
	"github.com/ibscript/ibscript/internal/event"
	"github.com/ibscript/ibscript/stdlib/internal/fields"
	"github.com/ibscript/ibscript/stdlib/internal/pairing"
	"github.com/ibscript/ibscript/stdlib/internal/transport"
)

// declaration names the transaction that says how to pair.
const declaration = "mad"

// Tracker supplies the txn level from packets, and mad_damage on them.
func Tracker(settings func(*event.Feed) (transport.Settings, error)) event.Tracker {
	return event.Tracker{
		Supplies:  []string{"txn", "mad_damage"},
		Reads:     []string{"lrh", "grh", "ip", "bth", "icrc", "mad", "smp", "smp_route", "rmpp", "sa_header"},
		AlsoReads: pairing.Reads(declaration),
		Start: func(feed *event.Feed) (event.Tracking, error) {
			stated, err := settings(feed)
			if err != nil {
				return nil, err
			}
			return start(feed, stated, pairing.Find(feed.Program, declaration))
		},
	}
}

type tracking struct {
	*matcher
	declared  pairing.Declaration
	finder    *fields.Finder
	goodFrame int // the latest with a good ICRC
	badCRC    bool
	pairs     bool // somebody wants transactions, and not only mad_damage
	message   Message

	damage         *dec.Header
	goodFrameField *dec.Field
}

func start(feed *event.Feed, stated transport.Settings, declared pairing.Declaration) (event.Tracking, error) {
	f := &fields.Finder{Program: feed.Program, For: "transactions"}
	source := capture{
		Skew: stated.Skew, Lossless: stated.Lossless, Exact: stated.Exact, OneWay: stated.OneWay,
		Filtered: feed.Provenance.Filtered,
	}
	t := &tracking{
		matcher: newMatcher(feed, source, newEmitter(feed, f)), finder: f, declared: declared,
		pairs:  feed.Wants(feed.Program.Header("txn")),
		damage: feed.Program.Header("mad_damage"), goodFrameField: f.Field("mad_damage", "good_frame"),
	}
	f.Field("icrc", "ok")
	newReader(fields.Binding{Finder: f})
	return t, f.Err
}

func (t *tracking) Bind(shape *dec.Shape) func(*dec.Packet) {
	b := fields.Binding{Finder: t.finder, Shape: shape}
	if b.Present("mad") == dec.False {
		return nil
	}
	r, declared, crc := newReader(b), t.declared.Bind(shape), b.Reader("icrc", "ok")
	return func(p *dec.Packet) {
		admitted := t.admit(p, crc)
		if !admitted || !t.pairs {
			return
		}
		m := &t.message
		state := r.read(p, m)
		if state == dec.Known {
			m.Key, state = declared.Key(p)
		}
		switch state {
		case dec.Known:
			m.Role, m.Timeout = declared.Role(p), declared.Timeout(p)
			if !t.isRepeat(m) || !t.feed.FindsTaps(event.Repeats) {
				t.add(m)
			}
		case dec.UnknownValue:
			t.unread++
		case dec.Absent:
		}
	}
}

// admit keeps out a MAD with a bad ICRC, unless the capture has spoiled every one so far.
func (t *tracking) admit(p *dec.Packet, crc *dec.Reader) bool {
	if crc == nil {
		return true
	}
	ok, state := crc.Num(p)
	switch {
	case state != dec.Known:
		return true
	case ok == 0:
		t.markDamage(p)
		t.badCRC = true
		return t.goodFrame == 0
	case t.goodFrame == 0 && t.badCRC:
		t.forget()
	}
	t.goodFrame = p.Frame.Number
	return true
}

// markDamage also marks the first MAD of all, since one bad ICRC does not show that none is good.
func (t *tracking) markDamage(p *dec.Packet) {
	switch {
	case t.goodFrame != 0:
		p.Supply(t.damage)
		p.Set(t.goodFrameField, uint64(t.goodFrame))
	case !t.badCRC:
		p.Supply(t.damage)
	}
}
