package taps

import (
	"context"
	"errors"
	"io"

	"github.com/ibscript/ibscript/hw"
	"github.com/ibscript/ibscript/internal/dec"
	"github.com/ibscript/ibscript/internal/event"
	"github.com/ibscript/ibscript/internal/problem"
)

// A reader decodes the frames of one capture, in order.
type reader struct {
	source  hw.Capture
	tap     *tap
	fields  *fields
	decoder *dec.Decoder
	layouts dec.PerShape[*layout]

	frame  hw.Frame
	number int
	packet *dec.Packet
	damage error // why the capture broke off
	err    error
}

// open returns a reader that decodes the wanted headers, or with nil all.
func (t *tap) open(f *fields, wanted dec.HeaderSet) (*reader, error) {
	source, err := t.Open()
	if err != nil {
		return nil, problem.InFile(t.Name, err)
	}
	t.traits = new(event.ProvenanceOfSource(source)).Traits()
	decoder := f.program.NewDecoderFor(t.traits, wanted)
	return &reader{source: source, tap: t, fields: f, decoder: decoder, packet: decoder.NewPacket()}, nil
}

// next reads a frame. After the survey it stops where that did, since a capture may still grow.
func (r *reader) next(ctx context.Context) bool {
	if r.number%4096 == 0 && ctx.Err() != nil {
		r.err = ctx.Err()
		return false
	}
	if r.tap.surveyed && r.number == r.tap.frames {
		return false
	}
	err := r.source.Next(&r.frame)
	switch {
	case err == nil:
		r.number++
	case r.tap.surveyed:
		r.err = r.tap.rewritten()
	case !errors.Is(err, io.EOF):
		r.damage = err
	}
	return err == nil
}

func (t *tap) rewritten() error {
	return problem.InFile(t.Name, errors.New("it changed while it was read; compare a copy"))
}

// decode makes r.packet the frame that was read last.
func (r *reader) decode() *layout {
	f, p := &r.frame, r.packet
	p.Frame.Length, p.Frame.Captured, p.Frame.LinkType, p.Frame.Errors = f.Length, len(f.Data), uint32(f.LinkType), uint16(f.Errors)
	p.Frame.Channel, p.Frame.Unknown = f.Channel, event.UnknownBytesOf(f)
	r.decoder.Decode(p, f.Data)
	if l := r.layouts.Get(p.Shape); l != nil {
		return *l
	}
	l := r.fields.bind(p.Shape)
	r.layouts.Put(p.Shape, l)
	return l
}

// close returns what stopped the reader early, other than damage.
func (r *reader) close() error {
	_ = r.source.Close() // nothing was written
	return r.err
}
