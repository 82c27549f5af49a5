package event

import "github.com/ibscript/ibscript/internal/dec"

// Gauge takes one number of each event that has it, with the frame that ended the event. See [Tap.Gauge].
type Gauge struct {
	Field *dec.Field // which a tracker supplies
	// Take gets the first and the last frame of an event. The side is zero if it has none, or if Sides is not set.
	Take  func(value uint64, first, last int, time int64, side Side)
	Sides Sides
	// From, if not nil, is the field that numbers the frame in which an event began.
	From *dec.Field
}

// Read has the number taken from an event.
func (g *Gauge) Read(p *dec.Packet) {
	if !p.Has(g.Field.Header) || p.States[g.Field.Slot] != dec.Known || p.Shape.Untimed {
		return
	}
	first := 0
	if g.From != nil && p.States[g.From.Slot] == dec.Known {
		first = int(p.Nums[g.From.Slot])
	}
	side, _ := g.Sides.Of(p)
	g.Take(p.Nums[g.Field.Slot], first, p.Frame.Number, p.Frame.Time, side)
}

// Gauges returns the gauges of a field, and reports whether nobody else would act on a level's events that
// are like a sample, whatever its unknown fields hold. The tracker may then feed those in place of emitting.
func (f *Feed) Gauges(level *dec.Level, sample *dec.Packet, field *dec.Field) (gauges []*Gauge, suffice bool) {
	if f.Untimed {
		return nil, false
	}
	for _, listen := range f.pump.Bus.levels[level.Index].listeners {
		switch action := listen(sample.Shape); {
		case action.Tally != nil:
			return nil, false
		case !action.acts():
		case action.gauge != nil && action.gauge.Field == field && action.Test.Is(dec.True):
			gauges = append(gauges, action.gauge)
		case !action.outline || action.Test.Eval(sample) != dec.False:
			return nil, false
		}
	}
	return gauges, true
}
