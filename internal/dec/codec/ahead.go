package codec

import "github.com/ibscript/ibscript/internal/dec/layout"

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
	fork := newDecoder(d.schema, d.walker.wanted, d.family)
	fork.ahead = fork.NewPacket()
	return fork
}

// DecodeAhead finds the layout of a frame, whose data must be followed by [layout.Slack].
func (d *Decoder) DecodeAhead(to *Decoded, data []byte, length int, linkType uint32, errors uint16) {
	p := d.ahead
	p.Data = data
	p.Frame.Length, p.Frame.Captured, p.Frame.LinkType, p.Frame.Errors = length, len(data), linkType, errors
	if e := d.cache.find(data, lengthsOf(length, len(data), errors), linkType); e != nil {
		p.Shape, p.Pos = e.shape, d.cache.positionsOf(e)
	} else {
		d.walkAhead(p)
	}
	to.Pos, to.Shape, to.passed = p.Pos, p.Shape, 0
	to.Unwanted = p.Shape != nil && p.Shape.Unwanted(p)
}

func (d *Decoder) walkAhead(p *layout.Packet) {
	p.Forget()
	d.walkFrame(p, false)
	if d.walker.reads.context {
		p.Shape = nil
		return
	}
	d.cache.add(p, &d.walker.reads)
	const room = 4096
	if len(p.Pos) > cap(d.walked)-len(d.walked) {
		d.walked = make([]int32, 0, max(room, len(p.Pos)))
	}
	start := len(d.walked)
	d.walked = append(d.walked, p.Pos...)
	p.Pos = d.walked[start:]
}

// HasChecks reports whether any of the decoder's shapes has a [layout.Check] yet.
func (d *Decoder) HasChecks() bool { return d.family.HasChecks() }

// RunChecks makes the frame's checks ahead too.
func (f *Decoded) RunChecks(data []byte) {
	if f.Shape != nil {
		f.passed = uint32(f.Shape.RunChecks(data, f.Pos))
	}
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
