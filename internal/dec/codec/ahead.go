package codec

import "github.com/ibscript/ibscript/internal/dec/layout"

// Decoded holds the layouts of some frames, from the goroutine that found them for the one that uses them.
type Decoded struct {
	frames    []decodedFrame
	positions []int32 // of the frames that were not in the cache
}

type decodedFrame struct {
	shape  *layout.Shape // nil if the layout depends on the frames before
	pos    []int32
	passed uint64
}

// Reset forgets the frames.
func (d *Decoded) Reset() { d.frames, d.positions = d.frames[:0], d.positions[:0] }

// Fork returns a decoder for another goroutine, which gives the same shapes. It may only decode ahead.
func (d *Decoder) Fork() *Decoder {
	fork := newDecoder(d.schema, d.walker.wanted, d.family)
	fork.ahead = fork.NewPacket()
	return fork
}

// DecodeAhead adds a frame, whose data must be followed by [layout.Slack].
func (d *Decoder) DecodeAhead(to *Decoded, data []byte, length int, linkType uint32, errors uint16) {
	p := d.ahead
	p.Data = data
	p.Frame.Length, p.Frame.Captured, p.Frame.LinkType, p.Frame.Errors = length, len(data), linkType, errors
	if !d.cache.find(p) {
		p.Forget()
		d.walkFrame(p, false)
		if d.walker.reads.context {
			to.frames = append(to.frames, decodedFrame{})
			return
		}
		d.cache.add(p, &d.walker.reads)
		start := len(to.positions)
		to.positions = append(to.positions, p.Pos...)
		p.Pos = to.positions[start:]
	}
	to.frames = append(to.frames, decodedFrame{p.Shape, p.Pos, p.Shape.RunChecks(data, p.Pos)})
}

// Adopt is [Decoder.Decode] for a frame that was decoded ahead.
func (d *Decoder) Adopt(p *layout.Packet, data []byte, from *Decoded, index int) {
	f := &from.frames[index]
	if f.shape == nil {
		d.Decode(p, data)
		return
	}
	p.Forget()
	p.Data, p.Shape, p.Pos, p.Passed = data, f.shape, f.pos, f.passed
}
