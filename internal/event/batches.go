package event

import (
	"errors"
	"slices"

	"github.com/ibscript/ibscript/hw"
	"github.com/ibscript/ibscript/internal/dec"
	"github.com/ibscript/ibscript/internal/prefetch"
)

// aheadReader is a source that can be read and decoded on several cores.
type aheadReader interface {
	ReadAhead(hw.AheadOptions) *hw.Ahead
}

var errInterrupted = errors.New("the run was interrupted")

// batches decodes a file ahead of the run. Trackers and listeners still see every frame in order, on one goroutine.
type batches struct {
	*hw.Ahead
	decoders []*dec.Decoder // by core
	frames   [][]frameAhead // by slot
}

// frameAhead is all that the run needs of an ordinary frame, so that little has to pass from core to core.
type frameAhead struct {
	dec.Decoded
	time                      int64
	length, linkType, channel uint32
	// ordinary says that the capture says no more of it.
	ordinary bool
}

// lookAhead is how many frames before its use a frame is fetched from the cache of another core.
const lookAhead = 6

// readAhead returns nil if the source must be read frame by frame.
func (p *Pump) readAhead() *batches {
	file, ok := p.Source.(aheadReader)
	tuning := p.Bus.tuning
	if !ok || p.Bus.profile != nil || tuning.Cores == 0 {
		return nil
	}
	b := &batches{decoders: make([]*dec.Decoder, tuning.Cores)}
	ready := make(chan struct{})
	defer close(ready)
	b.Ahead = file.ReadAhead(hw.AheadOptions{Cores: tuning.Cores, ChunkSize: tuning.ChunkSize, Prepare: func(core int, batch *hw.Batch) {
		<-ready
		b.decode(b.decoders[core], batch)
	}})
	if b.Ahead == nil {
		return nil
	}
	b.frames = make([][]frameAhead, b.Slots())
	for core := range b.decoders {
		b.decoders[core] = p.decoder.Fork()
	}
	return b
}

func (b *batches) decode(decoder *dec.Decoder, batch *hw.Batch) {
	frames := slices.Grow(b.frames[batch.Slot][:0], len(batch.Frames))[:len(batch.Frames)]
	b.frames[batch.Slot] = frames
	for i := range frames {
		f, to := &batch.Frames[i], &frames[i]
		decoder.DecodeAhead(&to.Decoded, f.Data, f.Length, uint32(f.LinkType), uint16(f.Errors))
		prefetch.Lines(prefetch.At(to.Pos, 0), prefetch.At(to.Pos, len(to.Pos)/2), prefetch.At(to.Pos, len(to.Pos)-1))
		to.time, to.length, to.linkType, to.channel = f.Time, uint32(f.Length), uint32(f.LinkType), uint32(f.Channel)
		to.ordinary = f.ID|uint64(f.Errors)|uint64(f.Lost|len(f.Comments)|len(f.Malformed)) == 0
	}
	for i := range frames {
		frames[i].RunChecks()
	}
}

// runBatches returns why the source has ended, or nil if the run was stopped.
func (p *Pump) runBatches(b *batches) error {
	defer b.Stop()
	for {
		batch, err := b.Next()
		if err != nil {
			return err
		}
		p.runBatch(batch, b.frames[batch.Slot])
		if p.Bus.halted {
			return nil
		}
		if batch.Taken < len(batch.Frames) {
			return errInterrupted
		}
	}
}

func (p *Pump) runBatch(batch *hw.Batch, frames []frameAhead) {
	// Only an ordinary frame after another takes the short way.
	ordinary := false
	for i := 0; i < len(frames) && !p.Bus.halted && !p.interrupted.Load(); i++ {
		next := &frames[min(i+lookAhead, len(frames)-1)]
		prefetch.Lines(prefetch.At(frames, i+3*lookAhead), prefetch.At(next.Data, 0), prefetch.At(next.Data, prefetch.Line))
		frame := &frames[i]
		batch.Taken++
		p.Frame = &batch.Frames[i]
		if ordinary && frame.ordinary {
			p.describeOrdinary(frame)
		} else {
			p.describe()
			ordinary = frame.ordinary && p.Provenance.TriggerTime == nil
		}
		p.decoder.Adopt(p.Packet, &frame.Decoded)
		p.dispatch()
	}
}

func (p *Pump) describeOrdinary(frame *frameAhead) {
	f, time := &p.Packet.Frame, frame.time-p.origin
	f.Number++
	f.Time, f.Delta = time, time-f.Time
	f.Length, f.Captured, f.Channel, f.LinkType = int(frame.length), len(frame.Data), int(frame.channel), frame.linkType
	p.rememberTime()
}
