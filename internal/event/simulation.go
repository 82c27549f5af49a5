package event

import (
	"math"
	"slices"
	"sort"

	"github.com/ibscript/ibscript/hw"
	"github.com/ibscript/ibscript/internal/dec"
)

// ProvenanceOfSource returns the zero value for a source that does not describe itself, and for nil.
func ProvenanceOfSource(source hw.Source) Provenance {
	if file, ok := source.(described); ok {
		return ProvenanceOf(file.Info().Comments)
	}
	return Provenance{}
}

// Traits returns what a decoder must know of the trace.
func (p *Provenance) Traits() dec.Traits {
	if p.Simulation == nil {
		return dec.Traits{}
	}
	return dec.Traits(*p.Simulation)
}

// Exact reports whether the trace is all of a simulation's dump.
func (p *Provenance) Exact() bool {
	return p.Simulation != nil && !p.Filtered && !p.Truncated && p.Mode == ""
}

// Untimed reports whether the trace has no times.
func (p *Provenance) Untimed() bool { return p.Traits().Untimed }

// Origin returns the timestamp from which a trace counts time. In a simulation that is its start, so that a time can be looked up in the waveform.
func (p *Provenance) Origin(firstFrame int64) int64 {
	if p.Simulation != nil {
		return 0
	}
	return firstFrame
}

// tickByFrames gives the trackers a clock where only the order of the frames is known. No script can read it.
func (p *Pump) tickByFrames() {
	p.Bus.Untimed = true
	p.AfterFrame(func() {
		p.Bus.advance(p.Bus.now + 1)
		p.emitLater()
	})
}

// unknownBytes are in order.
type unknownBytes []hw.ByteRange

// UnknownBytesOf returns nil if all bytes of a frame are known.
func UnknownBytesOf(record *hw.Frame) dec.UnknownBytes {
	if ranges := record.Unknown(); ranges != nil {
		return new(unknownBytes(ranges))
	}
	return nil
}

func (u *unknownBytes) Next(from int) int {
	ranges := *u
	at := sort.Search(len(ranges), func(i int) bool { return ranges[i].End > from })
	if at == len(ranges) {
		return math.MaxInt
	}
	return max(from, ranges[at].Start)
}

func (u *unknownBytes) Count() (count int) {
	for _, r := range *u {
		count += r.End - r.Start
	}
	return count
}

func (p *Pump) isIllegible(shape *dec.Shape) bool {
	return shape.HasUnknown && slices.ContainsFunc(p.trackers, func(t Tracker) bool {
		return t.Illegible != nil && t.Illegible(p.Bus.Program, shape)
	})
}

// End stands in for an address in a dump whose frames start after the addresses.
type End uint8

// The ends of a dump. One that tells no direction has only [EitherEnd].
const (
	Design End = iota
	Bench
	EitherEnd
)

func (e End) String() string { return [...]string{"design", "bench", "host"}[e] }

// EndsOf returns a packet's sender and receiver, and reports false unless it starts after the addresses.
func EndsOf(p *dec.Packet) (ends [2]End, ok bool) {
	link := hw.LinkType(p.Frame.LinkType)
	ok = link == hw.LinkUDP || link == hw.LinkBTH
	switch {
	case !p.Shape.Directed:
		return [2]End{EitherEnd, EitherEnd}, ok
	case p.Frame.Channel == 0:
		return [2]End{Design, Bench}, ok
	}
	return [2]End{Bench, Design}, ok
}

// SkippedIllegible reports whether the trackers have missed a packet. See [Tracker.Illegible].
func (f *Feed) SkippedIllegible() bool { return f.pump.illegible > 0 }

// MixedUp says why two senders may have been taken for one, so that nothing which rests on earlier packets can fail the run.
func (f *Feed) MixedUp(reason string) { f.pump.Mixup = reason }

// Orient gives an event of a dump the direction of the packet that began it. The rest of its frame stays that of its last packet.
func (f *Feed) Orient(p *dec.Packet, firstChannel int) {
	if s := f.Provenance.Simulation; s != nil && s.Directed {
		p.Frame.Channel = firstChannel
	}
}
