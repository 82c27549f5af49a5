package event

import (
	"github.com/ibscript/ibscript/hw"
	"github.com/ibscript/ibscript/internal/dec"
)

// Sieve finds the frames that only show a packet again, as those of a second tap do. It comes before the clock and the trackers.
type Sieve interface {
	// Engaged reports whether it has found such frames. Until then it is shown samples, and after that every frame.
	Engaged() bool
	// Sample shows it a frame that the run has yet to take.
	Sample(number int, frame *hw.Frame)
	// Suspect tells it that the frame at hand repeats a packet for no reason.
	Suspect(number int)
	// Sift decides on the frame at hand, and may supply headers.
	Sift(*dec.Packet) Fate
}

// Fate is what a run does with a frame.
type Fate uint8

const (
	// InTurn frames take the usual way.
	InTurn Fate = iota
	// OutOfTurn frames are judged, but move neither the clock nor a tracker.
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

// IsOtherTaps reports whether the packet at hand, which repeats an earlier one for no reason, turns out to be from
// a tap that has only now begun. The tracker must then pass it over. The sieve takes out the later copies itself.
func (f *Feed) IsOtherTaps() bool {
	p := f.pump
	if p.sieve == nil || p.sifting {
		return false
	}
	p.sieve.Suspect(p.Packet.Frame.Number)
	p.sifting = p.sieve.Engaged()
	return p.sifting && p.sieve.Sift(p.Packet) != InTurn
}

// sift is dispatch for a run whose sieve is engaged.
func (p *Pump) sift() {
	if p.sieve.Sift(p.Packet) == InTurn {
		p.dispatch(0)
		return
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

// FromHere returns a further reading that begins after the run's frame at hand, or nil if the file cannot be entered there.
func (v *Preview) FromHere() *Preview {
	source, ok := v.run.Source.(interface{ Position() (hw.Position, bool) })
	if !ok || v.run.isAhead {
		return nil
	}
	here, ok := source.Position()
	if !ok {
		return nil
	}
	file, err := here.Open()
	if err != nil {
		return nil // the file has gone, which does not stop the run
	}
	v.run.forks = append(v.run.forks, file)
	return &Preview{run: v.run, file: file, decoder: v.decoder, packet: v.packet}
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
