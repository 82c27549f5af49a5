package lang

import (
	"github.com/ibscript/ibscript/internal/dec"
	"github.com/ibscript/ibscript/internal/handle"
)

// Frame is what the capture says about a packet, or about the last frame of an event above the packet.
type Frame struct {
	// Number is the position in the capture, from 1.
	Number int
	// Time counts nanoseconds since the first frame, and Delta since the frame before.
	Time, Delta int64
	// Origin is the moment at which Time is 0, in nanoseconds since 1970.
	Origin int64
	// Length counts the bytes on the wire.
	Length int
	// Captured counts the bytes that the capture holds.
	Captured int
	// Channel is the capture interface or direction.
	Channel int
	// LinkType is the pcap link type of the data.
	LinkType uint32
	// Errors has a bit for each fault that the capturing hardware saw, as frame.errors names them.
	Errors uint16
	// Lost counts the frames that the capture says it dropped just before this one.
	Lost int
	// Comment holds the frame's pcapng comments, one to a line.
	Comment string
	// Damage says why the capture's record of the frame is bad, if it is.
	Damage string
	// Original is, in a recording, the frame's number in its source. Otherwise it is 0.
	Original uint64
	// SinceTrigger counts nanoseconds since the trigger frame of a recording, if HasTrigger.
	SinceTrigger int64
	HasTrigger   bool
	// PlainPcap means that the file has no numbers for interfaces, and so Channel is always 0.
	PlainPcap bool
	// Sampling is N for a frame that sFlow sampled as one in N, and otherwise 0.
	Sampling uint32
	// Unknown is nil unless the frame comes from a simulation in which some of its bytes had an x or a z.
	Unknown interface {
		// Next returns the offset of the first such byte at or after an offset, or one beyond any frame.
		Next(from int) int
		Count() int
	}
	// Files finds a frame among rotated files, for frame.file and frame.file_number. It is nil for a trace of one file.
	Files interface {
		Locate(frame int) (path string, number int)
	}
}

type packetHandle = handle.To[dec.Packet]

// Packet is one decoded event: a frame, or something that a tracker made of frames.
// It comes from [Decoder.NewPacket] or from a run, and is valid until it is filled again.
type Packet struct {
	packetHandle
	Frame Frame
}

// Data returns the event's bytes, which must not be changed.
func (p *Packet) Data() []byte { return handle.Of(p).Data }

// Frames numbers the frames that an event above the packet is made of, in order.
func (p *Packet) Frames() []int { return handle.Of(p).Frames }

// Clone returns a copy that stays valid.
func (p *Packet) Clone() *Packet { return &Packet{handle.New(handle.Of(p).Clone()), p.Frame} }

type decoderHandle = handle.To[dec.Decoder]

// Decoder turns bytes into packets. It knows nothing of earlier frames: the fields that trackers
// supply come only from a run of package runtime.
type Decoder struct{ decoderHandle }

// NewDecoder returns a decoder that goes only as deep as the uses need. With nil it decodes everything.
func (p *Program) NewDecoder(uses []Usage) *Decoder { return p.NewDumpDecoder(Simulation{}, uses) }

// Simulation is what holds for all frames of a dump. The type of that name in package hw converts to it.
type Simulation struct {
	// Untimed makes every time unknown.
	Untimed bool
	// Directed says that channel 0 is what the design sent, and 1 what it received.
	Directed bool
	// LacksICRC says that packets end before their ICRC.
	LacksICRC bool
}

// NewDumpDecoder is [Program.NewDecoder] for the frames of a simulation.
func (p *Program) NewDumpDecoder(s Simulation, uses []Usage) *Decoder {
	program := handle.Of(p)
	var named, wanted dec.HeaderSet
	for _, use := range uses {
		named.AddAll(handle.Of(use).Headers)
	}
	if uses != nil {
		wanted = program.Needs(program.Levels()[0], named)
	}
	return handle.Wrap[Decoder](program.NewDecoderFor(dec.Traits(s), wanted))
}

// NewPacket returns a packet for [Decoder.Decode] to fill, as often as you like.
func (d *Decoder) NewPacket() *Packet { return handle.Wrap[Packet](handle.Of(d).NewPacket()) }

// Decode makes p the frame in data, which it borrows. Set p.Frame first: its LinkType chooses the
// outermost header, and its Length tells a frame that the capture cut from one that is too short.
func (d *Decoder) Decode(p *Packet, data []byte) {
	packet := handle.Of(p)
	packet.Frame = dec.Frame(p.Frame)
	handle.Of(d).Decode(packet, data)
	p.Frame = Frame(packet.Frame)
}
