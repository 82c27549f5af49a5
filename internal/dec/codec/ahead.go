package codec

import (
	"github.com/ibscript/ibscript/internal/dec/layout"
	"github.com/ibscript/ibscript/internal/prefetch"
)

// GroupSize is how many frames are decoded ahead together. The group waits for memory once, and then stays in the processor's cache.
const GroupSize = 128

// Raw is all of a frame that its layout may depend on, if it is to be decoded ahead. [layout.Slack] must follow the data.
type Raw struct {
	Data     []byte
	Length   int
	LinkType uint32
	Errors   uint16
}

func rawOf(p *layout.Packet) Raw {
	return Raw{p.Data, p.Frame.Length, p.Frame.LinkType, p.Frame.Errors}
}

func (f *Raw) describe(p *layout.Packet) {
	p.Data = f.Data
	p.Frame.Length, p.Frame.Captured, p.Frame.LinkType, p.Frame.Errors = f.Length, len(f.Data), f.LinkType, f.Errors
}

// Decoded is a frame's layout, from the goroutine that found that for the one that uses it.
type Decoded struct {
	Pos []int32
	// Shape is nil if the layout depends on the frames before.
	Shape  *layout.Shape
	passed uint32
	// Unwanted says that the frame failed its shape's screen.
	Unwanted bool
}

// Fork returns a decoder for another goroutine, which gives the same shapes. It may only decode ahead.
func (d *Decoder) Fork() *Decoder {
	fork := newDecoder(d.schema, d.walker.wanted, d.walker.tree.Traits, d.family)
	fork.ahead, fork.guesser = fork.NewPacket(), new(guesser)
	return fork
}

// DecodeAhead finds the layouts of up to [GroupSize] frames, screens them, and makes their checks.
func (d *Decoder) DecodeAhead(to []Decoded, frames []Raw) {
	to = to[:len(frames)]
	d.guesser.guess(&d.cache, to, frames)
	for i := range to {
		if to[i].Shape == nil {
			to[i].Shape, to[i].Pos = d.findAhead(&frames[i])
		}
	}
	if d.family.HasChecks() {
		runChecks(to, frames)
	}
	if d.family.HasScreens() {
		d.screen(to, frames)
	}
}

func runChecks(to []Decoded, frames []Raw) {
	for i := range to {
		to[i].FetchPositions()
	}
	for i := range to {
		if f := &to[i]; f.Shape != nil {
			f.passed = uint32(f.Shape.RunChecks(frames[i].Data, f.Pos))
		}
	}
}

func (d *Decoder) screen(to []Decoded, frames []Raw) {
	for i := range to {
		f := &to[i]
		if f.Shape == nil {
			continue
		}
		wanted, screened := f.Shape.Screen()
		f.Unwanted = screened
		if wanted != nil {
			frames[i].describe(d.ahead)
			d.ahead.Shape, d.ahead.Pos = f.Shape, f.Pos
			f.Unwanted = !wanted(d.ahead)
		}
	}
}

// findAhead returns no shape if the layout depends on the frames before.
func (d *Decoder) findAhead(f *Raw) (*layout.Shape, []int32) {
	if e := d.cache.find(f); e != nil {
		return e.shape, d.cache.positionsOf(e)
	}
	p := d.ahead
	f.describe(p)
	p.Forget()
	d.walkFrame(p, false)
	if d.walker.reads.context {
		return nil, nil
	}
	d.cache.add(p, &d.walker.reads)
	const room = 4096
	if len(p.Pos) > cap(d.walked)-len(d.walked) {
		d.walked = make([]int32, 0, max(room, len(p.Pos)))
	}
	start := len(d.walked)
	d.walked = append(d.walked, p.Pos...)
	return p.Shape, d.walked[start:]
}

// FetchPositions asks the processor for the frame's offsets.
func (f *Decoded) FetchPositions() {
	first := prefetch.At(f.Pos, 0)
	prefetch.Lines(first, first+prefetch.Line, first+2*prefetch.Line, first+3*prefetch.Line)
}

// Adopt is [Decoder.Decode] for a frame that was decoded ahead.
func (d *Decoder) Adopt(p *layout.Packet, data []byte, f *Decoded) {
	if f.Shape == nil {
		d.Decode(p, data)
		return
	}
	p.Forget()
	f.Fill(p, data)
}

// Fill gives p the frame's data, layout and checks.
func (f *Decoded) Fill(p *layout.Packet, data []byte) {
	p.Data, p.Shape, p.Pos, p.Passed = data, f.Shape, f.Pos, uint64(f.passed)
}
