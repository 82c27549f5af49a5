package event

import (
	"errors"

	"github.com/ibscript/ibscript/hw"
	"github.com/ibscript/ibscript/internal/dec"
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
	decoded  []dec.Decoded  // by slot
}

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
	b.decoded = make([]dec.Decoded, b.Slots())
	for core := range b.decoders {
		b.decoders[core] = p.decoder.Fork()
	}
	return b
}

func (b *batches) decode(decoder *dec.Decoder, batch *hw.Batch) {
	decoded := &b.decoded[batch.Slot]
	decoded.Reset()
	for i := range batch.Frames {
		f := &batch.Frames[i]
		decoder.DecodeAhead(decoded, f.Data, f.Length, uint32(f.LinkType), uint16(f.Errors))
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
		decoded := &b.decoded[batch.Slot]
		for i := range batch.Frames {
			if p.Bus.halted {
				return nil
			}
			if p.interrupted.Load() {
				return errInterrupted
			}
			batch.Taken++
			p.Frame = &batch.Frames[i]
			p.describe()
			p.decoder.Adopt(p.Packet, p.Frame.Data, decoded, i)
			p.dispatch()
		}
		if p.Bus.halted {
			return nil
		}
	}
}
