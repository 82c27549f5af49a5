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
	decoders []*dec.Decoder  // by core
	decoded  [][]dec.Decoded // by slot
}

// readAhead returns nil if the source must be read frame by frame.
func (p *Pump) readAhead() *batches {
	file, ok := p.Source.(aheadReader)
	tuning := p.Bus.tuning
	// A simulation's frames are more than their bytes: some of those are unknown, and the direction may stand for the addresses.
	if !ok || p.Bus.profile != nil || tuning.Cores == 0 || p.Provenance.Simulation != nil {
		return nil
	}
	b := &batches{decoders: make([]*dec.Decoder, tuning.Cores)}
	ready := make(chan struct{})
	defer close(ready)
	b.Ahead = file.ReadAhead(hw.AheadOptions{Cores: tuning.Cores, ChunkSize: tuning.ChunkSize, Prepare: func(core int, batch *hw.Batch) {
		<-ready
		b.decode(b.decoders[core], batch, p.early)
	}})
	if b.Ahead == nil {
		return nil
	}
	// With no tracker, and nobody who wants every frame, conditions need no order.
	p.Bus.screensAhead = p.stages == nil && p.afterFrame == nil && !p.sifting
	for _, work := range p.early {
		work.start(b.Slots())
	}
	b.decoded = make([][]dec.Decoded, b.Slots())
	for core := range b.decoders {
		b.decoders[core] = p.decoder.Fork()
	}
	return b
}

// decode takes a batch in groups, and finishes each while it is in the processor's cache.
func (b *batches) decode(decoder *dec.Decoder, batch *hw.Batch, early []earlyWork) {
	decoded := slices.Grow(b.decoded[batch.Slot][:0], len(batch.Records))[:len(batch.Records)]
	b.decoded[batch.Slot] = decoded
	var room [dec.GroupSize]dec.Raw
	var unusual hw.Frame
	scratch := new(dec.Packet)
	for from := 0; from < len(decoded); from += len(room) {
		group := room[:min(len(room), len(decoded)-from)]
		for i := range group {
			r, raw := &batch.Records[from+i], &group[i]
			raw.Data, raw.Length, raw.LinkType, raw.Errors = batch.Data(r), int(r.Length), uint32(r.LinkType), 0
			if !r.Whole() {
				batch.Frame(r, &unusual)
				raw.Errors = uint16(unusual.Errors)
			}
		}
		decoder.DecodeAhead(decoded[from:], group)
		for _, work := range early {
			work.do(batch, decoded[:from+len(group)], from, scratch)
		}
	}
}

// lookAhead is how many frames before their use a frame's bytes and offsets are fetched into the processor's cache.
const lookAhead = 6

// runBatches returns why the source has ended, or nil if the run was stopped.
func (p *Pump) runBatches(b *batches) error {
	defer b.Stop()
	for {
		batch, err := b.Next()
		if err != nil {
			return err
		}
		if p.sieve != nil {
			p.sampleBatch(batch)
		}
		p.runBatch(batch, b.decoded[batch.Slot])
		if p.Bus.halted {
			return nil
		}
		if batch.Taken < len(batch.Records) {
			return errInterrupted
		}
	}
}

func (p *Pump) runBatch(batch *hw.Batch, decoded []dec.Decoded) {
	records := batch.Records[:len(decoded)]
	p.batch = batch
	var fitted []predictionID
	for _, work := range p.early {
		fitted = work.use(batch.Slot) // the last has compared them
	}
	// A whole record after another says all that changes.
	brief := false
	for i := 0; i < len(records) && !p.Bus.halted && !p.interrupted.Load(); i++ {
		if brief && decoded[i].Unwanted && !p.sifting {
			// The packet must be whole in case the run ends, so the last frame is never passed over.
			i += p.passOver(records[i:len(records)-1], decoded[i:])
		}
		if soon := min(i+lookAhead, len(records)-1); p.stages == nil && !decoded[soon].Unwanted {
			next := prefetch.At(batch.Data(&records[soon]), 0)
			prefetch.Lines(next, next+prefetch.Line, prefetch.At(records, i+3*lookAhead), prefetch.At(decoded, i+3*lookAhead))
			decoded[soon].FetchPositions()
		}
		r := &records[i]
		data := batch.Data(r)
		p.inBatch = i
		batch.Taken = i + 1
		if brief && r.Whole() {
			p.describeBriefly(r, len(data))
			p.record = r
		} else {
			p.record = nil
			batch.Frame(r, &p.frame)
			p.describe()
			brief = r.Whole() && p.Provenance.TriggerTime == nil
		}
		p.decoder.Adopt(p.Packet, data, &decoded[i])
		var fit predictionID
		if i < len(fitted) {
			fit = fitted[i]
		}
		if p.sifting {
			p.sift()
		} else {
			p.dispatch(fit)
		}
	}
}

// passOver only counts the leading frames that nobody wants, and returns how many they are. It stops where an alarm is due.
func (p *Pump) passOver(records []hw.Record, decoded []dec.Decoded) (n int) {
	b, f := p.Bus, &p.Packet.Frame
	known := &b.levels[b.Packets.Index].plans
	for ; n < len(records) && decoded[n].Unwanted && records[n].Whole(); n++ {
		time, ps := records[n].Time-p.origin, known.Get(decoded[n].Shape)
		now := max(b.now, time)
		if now >= b.next || ps == nil {
			break
		}
		(*ps).generalEvents++
		f.Number++
		b.now, f.Time = now, time
		p.rememberTime()
	}
	b.Serial += n
	return n
}

func (p *Pump) describeBriefly(r *hw.Record, captured int) {
	f, time := &p.Packet.Frame, r.Time-p.origin
	f.Number++
	f.Time, f.Delta = time, time-f.Time
	f.Length, f.Captured, f.Channel, f.LinkType = int(r.Length), captured, int(r.Channel), uint32(r.LinkType)
	p.rememberTime()
}
