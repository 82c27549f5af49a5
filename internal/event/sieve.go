package event

import (
	"math"

	"github.com/ibscript/ibscript/hw"
	"github.com/ibscript/ibscript/internal/dec"
)

// Sieve finds the frames that only show a packet again, as those of a second tap do. It comes before the clock and the trackers.
type Sieve interface {
	// Engaged reports whether it has found such frames. Until then it is shown samples, and after that every frame.
	Engaged() bool
	// Sample shows it a frame that the run has yet to take.
	Sample(number int, frame *hw.Frame)
	// Suspect tells it that a tracker cannot explain the frame at hand.
	Suspect(number int, why Suspicion)
	// Overdue returns the next frame whose packet went before the frame at hand, though the file has it no earlier, or nil.
	// The frame has the time at which the first tap would have seen it.
	Overdue(atHand int) (number int, frame *hw.Frame)
	// Sift decides on the frame at hand, and may supply headers.
	Sift(*dec.Packet) Fate
}

// Suspicion is what makes a packet look like the first from another tap.
type Suspicion uint8

const (
	// Repeats is a packet that comes again for no reason.
	Repeats Suspicion = iota
	// Skips is one that lies beyond those before it, as from a tap whose clock is behind.
	Skips
)

// Fate is what a run does with a frame.
type Fate uint8

const (
	// InTurn frames take the usual way.
	InTurn Fate = iota
	// OutOfTurn frames are judged, but move neither the clock nor a tracker. The trackers have had those that were overdue.
	OutOfTurn
	// Copy frames are not judged either. See [Bus.Judge].
	Copy
)

// CopyHeader marks a frame that shows an earlier one's packet, if a decoder declares it.
const CopyHeader = "copy"

// Judge is Listen for what must see each packet once. It is not shown the frames that have the [CopyHeader].
func (b *Bus) Judge(l *dec.Level, listener Listener) {
	header := b.Program.Header(CopyHeader)
	if header == nil || b.Level(l) != b.Packets {
		b.Listen(l, listener)
		return
	}
	b.judges = true
	b.Listen(l, func(s *dec.Shape) Action {
		if s.Supplied&header.ExternBit != 0 {
			return Action{}
		}
		return listener(s)
	})
}

// startSieve starts the tracker that is one, if anything is tracked or judged, or its headers are named.
func (p *Pump) startSieve(needs dec.HeaderSet) error {
	for _, t := range p.trackers {
		if t.Sieve == nil {
			continue
		}
		supplies, err := t.headers(p.Bus.Program, t.Supplies)
		if err != nil || p.stages == nil && !p.Bus.judges && !needs.Meets(supplies) {
			return err
		}
		p.sieve, err = t.Sieve(p.newFeed(needs))
		p.tracked = map[int]dec.Supplies{}
		p.sifting = p.sieve != nil && p.sieve.Engaged()
		return err
	}
	return nil
}

// sampleStride is how far apart the samples are. It is prime, so that they fall on each of several taps that take turns.
const sampleStride = 251

// sampleBatch shows the sieve a few frames of a batch. The last are among them, as the copies may begin just there.
func (p *Pump) sampleBatch(batch *hw.Batch) {
	const lastFrames = 2
	var frame hw.Frame
	n := len(batch.Records)
	for i := n - 1; i >= 0 && !p.sifting; {
		batch.Frame(&batch.Records[i], &frame)
		p.sample(p.Packet.Frame.Number+i+1, &frame)
		if i > n-lastFrames {
			i--
		} else {
			i -= sampleStride
		}
	}
}

func (p *Pump) sample(number int, frame *hw.Frame) {
	p.sieve.Sample(number, frame)
	p.sifting = p.sieve.Engaged()
}

// FindsTaps reports whether the packet at hand, which a tracker cannot explain, turns out to be from a tap that has
// only now begun. The tracker must then return: it has been shown the packet anew, if that is no copy.
func (f *Feed) FindsTaps(why Suspicion) bool {
	p := f.pump
	if p.sieve == nil || p.sifting {
		return false
	}
	p.sieve.Suspect(p.Packet.Frame.Number, why)
	p.sifting = p.sieve.Engaged()
	if !p.sifting {
		return false
	}
	p.trackOverdue()
	if p.sieve.Sift(p.Packet) == InTurn {
		p.turnOf(p.Packet.Shape, f.stage).do(p.Packet)
	}
	return true
}

// trackOverdue shows the trackers the packets that belong before the frame at hand. What they supply is kept,
// since the listeners get each frame where the file has it.
func (p *Pump) trackOverdue() {
	packet := p.Packet
	number, frame := p.sieve.Overdue(packet.Frame.Number)
	if frame == nil {
		return
	}
	atHand, supplies, inBatch := packet.Frame, packet.Supplies(), p.inBatch
	p.waiting, p.inBatch = atHand.Number, math.MinInt32 // nothing was read early of these
	for ; frame != nil; number, frame = p.sieve.Overdue(atHand.Number) {
		Describe(&packet.Frame, frame, p.origin, &p.Provenance)
		if atHand.Number == 1 && len(p.tracked) == 0 {
			p.Bus.now = min(p.Bus.now, packet.Frame.Time) // the run begins before its first frame
		}
		p.Bus.advance(min(packet.Frame.Time, atHand.Time))
		packet.Frame.Number, packet.Frame.Time = number, p.Bus.now
		p.decoder.Decode(packet, frame.Data)
		p.giveTurns(0)
		p.tracked[number] = packet.Supplies()
		p.emitLater()
	}
	packet.Frame, p.waiting, p.inBatch = atHand, 0, inBatch
	p.decoder.Decode(packet, p.Frame().Data)
	packet.Resupply(supplies)
}

// sift is dispatch for a run whose sieve is engaged.
func (p *Pump) sift() {
	p.trackOverdue()
	fate := p.sieve.Sift(p.Packet)
	if fate == InTurn {
		p.dispatch(0)
		return
	}
	if fate == OutOfTurn {
		p.Packet.Resupply(p.tracked[p.Packet.Frame.Number])
		delete(p.tracked, p.Packet.Frame.Number)
	}
	p.decoder.Refine(p.Packet)
	p.Bus.Emit(p.Bus.Packets, p.Packet)
	for _, done := range p.afterFrame {
		done()
	}
}

// Preview is a second reading of a run's file, with no trackers and no listeners.
type Preview struct {
	run     *Pump
	file    hw.Capture
	frame   hw.Frame
	decoder *dec.Decoder
	packet  *dec.Packet
}

// Preview returns one that decodes some headers, or nil if the source is no file that can be read twice.
// Call it before the first frame.
func (f *Feed) Preview(headers []string) *Preview {
	source, forks := f.pump.Source.(forker)
	if !forks {
		return nil
	}
	file, isFile := source.Fork().(hw.Capture)
	if !isFile {
		return nil
	}
	f.pump.forks = append(f.pump.forks, file)
	var named dec.HeaderSet
	for _, name := range headers {
		named.Add(f.Program.Header(name))
	}
	decoder := f.Program.NewDecoderFor(f.pump.Provenance.Traits(), f.Program.Needs(f.pump.Bus.Packets, named))
	return &Preview{run: f.pump, file: file, decoder: decoder, packet: decoder.NewPacket()}
}

// Following yields the frames after the run's frame at hand, which are borrowed. If the file cannot be entered there,
// as when it is compressed, they are those that the run has read already.
func (v *Preview) Following(yield func(*dec.Packet) bool) {
	run := v.run
	if file := v.openHere(); file != nil {
		defer file.Close()
		rest := Preview{run: run, file: file, decoder: v.decoder, packet: v.packet}
		for p := rest.Next(); p != nil && yield(p); {
			p = rest.Next()
		}
		return
	}
	for i := run.inBatch + 1; run.batch != nil && i < len(run.batch.Records); i++ {
		run.batch.Frame(&run.batch.Records[i], &v.frame)
		if !yield(v.Decode(&v.frame)) {
			return
		}
	}
}

// openHere returns nil if the file cannot be entered after the run's frame at hand, or has gone, which does not stop the run.
func (v *Preview) openHere() *hw.Reader {
	source, ok := v.run.Source.(interface{ Position() (hw.Position, bool) })
	if !ok || v.run.isAhead {
		return nil
	}
	here, ok := source.Position()
	if !ok {
		return nil
	}
	file, _ := here.Open()
	return file
}

// Again returns a further reading from the first frame, or nil if the file has gone.
func (v *Preview) Again() hw.Source {
	source, ok := v.run.Source.(interface{ Reread() hw.Source })
	if !ok {
		return nil
	}
	file, ok := source.Reread().(hw.Capture)
	if !ok {
		return nil
	}
	v.run.forks = append(v.run.forks, file)
	return file
}

// Next returns the next frame, or nil at the end of the file or of the run. It is borrowed, and its time counts from 1970.
func (v *Preview) Next() *dec.Packet {
	if v.run.interrupted.Load() || v.file.Next(&v.frame) != nil {
		return nil
	}
	return v.Decode(&v.frame)
}

// Decode is Next for a frame from elsewhere.
func (v *Preview) Decode(frame *hw.Frame) *dec.Packet {
	Describe(&v.packet.Frame, frame, 0, &v.run.Provenance)
	v.decoder.Decode(v.packet, frame.Data)
	return v.packet
}

// ChannelName returns what the file calls a channel, which may be nothing.
func (v *Preview) ChannelName(channel int) string {
	if interfaces := v.file.Info().Interfaces; channel < len(interfaces) {
		return interfaces[channel].Name
	}
	return ""
}
