// Package pins turns the breakout's stored samples into events of their own level.
package pins

import (
	"github.com/ibscript/ibscript/internal/dec"
	"github.com/ibscript/ibscript/internal/event"
	"github.com/ibscript/ibscript/stdlib/internal/fields"
)

// The bits of the trigger inputs in a sample, above the eight data lines.
const trigIn0, trigIn1 = 1 << 8, 1 << 9

// Tracker supplies pins.
func Tracker() event.Tracker {
	return event.Tracker{Supplies: []string{"pins"}, Reads: []string{"pin_sample"}, Start: start}
}

type tracker struct {
	feed   *event.Feed
	header *dec.Header
	event  *dec.Packet
	emit   func()

	readLines, readChanged                                         *dec.Getter
	start, end, firstFrame, lastFrame, data, trig0, trig1, changed *dec.Field
}

func start(feed *event.Feed) (event.Tracking, error) {
	finder := fields.Finder{Program: feed.Program, For: "pins"}
	f := func(name string) *dec.Field { return finder.Field("pins", name) }
	t := &tracker{
		feed: feed, header: feed.Program.Header("pins"), event: feed.Decoder.NewPacket(),
		readLines: finder.Getter("pin_sample", "lines"), readChanged: finder.Getter("pin_sample", "changed"),
		start: f("start"), end: f("end"), firstFrame: f("first_frame"), lastFrame: f("last_frame"),
		data: f("data"), trig0: f("trig_in0"), trig1: f("trig_in1"), changed: f("changed"),
	}
	t.emit = func() { feed.Emit(t.header.Level, t.event) }
	return t, finder.Err
}

func (t *tracker) Bind(s *dec.Shape) func(*dec.Packet) {
	if r := t.readLines.For(s); r.Fixed && r.State != dec.Known {
		return nil
	}
	return t.read
}

func (t *tracker) read(from *dec.Packet) {
	lines, changed := t.readLines.First(from), t.readChanged.First(from)
	if lines.State != dec.Known || changed.State != dec.Known {
		return
	}
	p := t.event
	t.feed.Decoder.Clear(p)
	p.Supply(t.header)
	p.Frame = from.Frame
	p.Set(t.start, uint64(p.Frame.Time))
	p.Set(t.end, uint64(p.Frame.Time))
	p.Set(t.firstFrame, uint64(p.Frame.Number))
	p.Set(t.lastFrame, uint64(p.Frame.Number))
	p.Set(t.data, lines.Num&0xff)
	p.SetBool(t.trig0, lines.Num&trigIn0 != 0)
	p.SetBool(t.trig1, lines.Num&trigIn1 != 0)
	p.Set(t.changed, changed.Num)
	t.feed.Later(t.emit)
}

func (t *tracker) Finish() {}
