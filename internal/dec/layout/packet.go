package layout

import (
	"encoding/binary"
	"math/bits"
	"slices"

	"github.com/ibscript/ibscript/internal/dec/schema"
)

// State says whether a value can be read.
type State uint8

// The states.
const (
	Absent  State = iota // the packet has no such field
	Known                // the value is valid
	Unknown              // the capture cut it off, or cannot tell
)

// Slack is how many bytes of capacity must follow a packet's data, so that any field is one 8-byte load.
const Slack = 8

// Frame is what the capture says about an event.
type Frame struct {
	Number       int
	Time, Delta  int64 // nanoseconds since the first frame, and since the one before
	Origin       int64 // when Time is 0, in nanoseconds since 1970
	Length       int   // on the wire
	Captured     int
	Channel      int
	LinkType     uint32
	Errors       uint16
	Lost         int
	Comment      string
	Damage       string // why the record itself is bad
	Original     uint64 // 0 for none
	SinceTrigger int64
	HasTrigger   bool
	PlainPcap    bool   // the file has no numbers for interfaces
	Sampling     uint32 // N for a sample of one frame in N, or 0
	// Unknown is nil unless a simulation left some of the frame's bytes unknown.
	Unknown UnknownBytes
	// Files is nil unless the trace is a series of them.
	Files interface {
		Locate(frame int) (path string, number int)
	}
}

// Packet is one decoded event. Its data and offsets are borrowed until the next event is decoded.
type Packet struct {
	Data  []byte
	Shape *Shape
	Pos   []int32
	// Passed has the bits of the shape's checks that are known to hold. See [Check].
	Passed uint64
	Frame  Frame
	// Unknown is that of Frame while Data is the frame, and otherwise nil.
	Unknown UnknownBytes
	// Frames numbers those that an event above the packet is made of, in order.
	Frames []int
	// Parts are what such an event was composed of. They are borrowed, and a clone has none.
	Parts []Buffer
	// Previous is what previous(EXPR) reads. Its elements never change.
	Previous []Recalled

	// The fields that trackers supply, by slot. A byte string has its declared length in Nums, and its bytes in Blobs.
	Nums   []uint64
	States []State
	Blobs  [][]byte

	digests [2]digest // the latest first
}

// Buffer is one part of an event above the packet.
type Buffer struct {
	// Root is the tracker's field that Data stands for, such as msg.data. Nil means a frame.
	Root     *schema.Field
	LinkType uint32 // of a frame
	Data     []byte
	Length   int // declared; more than len(Data) when the capture lacks the end
	// LengthField, if set, is a tracker's field that reads Length while this part is decoded.
	LengthField *schema.Field
	Side        schema.Side
	Rank        int // where several parts have a field, the lowest rank wins
}

// Recalled is the value that an expression had in an earlier event.
type Recalled struct {
	Name  string
	State State
	Num   uint64
	Bytes []byte
}

// Recall returns the previous value of an expression, which is unknown if nobody kept it.
func (p *Packet) Recall(name string) Recalled {
	for _, r := range p.Previous {
		if r.Name == name {
			return r
		}
	}
	return Recalled{State: Unknown}
}

type digest struct {
	fn     *schema.Func
	first  *byte
	length int
	value  uint64
}

// Forget drops what was remembered about the previous bytes.
func (p *Packet) Forget() {
	p.Passed = 0
	if p.digests[0].fn != nil {
		p.digests = [2]digest{}
	}
}

// Digest applies fn to data, once for each packet however many expressions ask.
func (p *Packet) Digest(fn *schema.Func, data []byte) uint64 {
	if len(data) == 0 {
		return fn.Digest(data)
	}
	for i := range p.digests {
		if d := &p.digests[i]; d.fn == fn && d.first == &data[0] && d.length == len(data) {
			return d.value
		}
	}
	p.digests[1] = p.digests[0]
	p.digests[0] = digest{fn, &data[0], len(data), fn.Digest(data)}
	return p.digests[0].value
}

// Supply adds an extern header to the packet, with all its fields absent.
func (p *Packet) Supply(h *schema.Header) {
	p.Shape = p.Shape.With(h.ExternBit)
	clear(p.States[h.FirstSlot : h.FirstSlot+h.SlotCount])
}

// Has reports whether an extern header was supplied.
func (p *Packet) Has(h *schema.Header) bool { return p.Shape.Supplied&h.ExternBit != 0 }

// Set gives a value to a numeric field of a supplied header.
func (p *Packet) Set(f *schema.Field, value uint64) { p.Nums[f.Slot], p.States[f.Slot] = value, Known }

// SetBool gives a value to a bool field of a supplied header.
func (p *Packet) SetBool(f *schema.Field, value bool) { p.Set(f, Bit(value)) }

// SetUnknown says that the capture cannot tell a field of a supplied header.
func (p *Packet) SetUnknown(f *schema.Field) { p.States[f.Slot] = Unknown }

// SetBytes lends data to a field of a supplied header. It may be the first part of length
// bytes. An array is given as big-endian elements, and length counts those.
func (p *Packet) SetBytes(f *schema.Field, data []byte, length int) {
	p.Blobs[f.Blob] = data
	p.Set(f, uint64(length))
}

// Clone returns a packet that owns its bytes.
func (p *Packet) Clone() *Packet {
	c := &Packet{Shape: p.Shape, Frame: p.Frame, Unknown: p.Unknown, Pos: slices.Clone(p.Pos), Frames: slices.Clone(p.Frames), Previous: p.Previous}
	c.Data = append(make([]byte, 0, len(p.Data)+Slack), p.Data...)
	if p.Shape.Supplied == 0 {
		return c
	}
	c.Nums, c.States, c.Blobs = slices.Clone(p.Nums), slices.Clone(p.States), make([][]byte, len(p.Blobs))
	for _, h := range p.Shape.family.externs {
		if !p.Has(h) {
			continue
		}
		for _, f := range h.Fields {
			if f.Blob != 0 && p.States[f.Slot] == Known {
				c.Blobs[f.Blob] = slices.Clone(p.Blobs[f.Blob])
			}
		}
	}
	return c
}

// Supplies is what trackers have given a packet. It owns its bytes.
type Supplies struct {
	headers []*schema.Header
	values  []supplied
}

type supplied struct {
	field *schema.Field
	state State
	num   uint64
	bytes []byte
}

// Supplies returns the extern headers of a packet, for [Packet.Resupply].
func (p *Packet) Supplies() (s Supplies) {
	for _, h := range p.Shape.family.externs {
		if !p.Has(h) {
			continue
		}
		s.headers = append(s.headers, h)
		for _, f := range h.Fields {
			v := supplied{field: f, state: p.States[f.Slot], num: p.Nums[f.Slot]}
			if f.Blob != 0 && v.state == Known {
				v.bytes = slices.Clone(p.Blobs[f.Blob])
			}
			if v.state != Absent {
				s.values = append(s.values, v)
			}
		}
	}
	return s
}

// Resupply gives a frame the extern headers that it had when it was decoded before.
func (p *Packet) Resupply(s Supplies) {
	for _, h := range s.headers {
		p.Supply(h)
	}
	for _, v := range s.values {
		p.Nums[v.field.Slot], p.States[v.field.Slot], p.Blobs[v.field.Blob] = v.num, v.state, v.bytes
	}
}

// Bit returns 1 for true.
func Bit(b bool) uint64 {
	if b {
		return 1
	}
	return 0
}

// ReadNumber reads a number of type t that starts bit bits into data, which must hold all of it.
func ReadNumber(data []byte, bit int, t *schema.Type) uint64 {
	data, bit = data[bit/8:], bit%8
	var word uint64
	if cap(data) >= 8 {
		word = binary.BigEndian.Uint64(data[:8])
	} else {
		var padded [8]byte
		copy(padded[:], data)
		word = binary.BigEndian.Uint64(padded[:])
	}
	word <<= bit
	if bit+t.Bits > 64 {
		word |= uint64(data[8] >> (8 - bit))
	}
	unused := 64 - t.Bits
	if t.Little {
		word = bits.ReverseBytes64(word) << unused
	}
	if t.Signed {
		return uint64(int64(word) >> unused)
	}
	return word >> unused
}

// InFile returns the file of a series that holds the frame, and its number there. For any other trace it returns "" and 0.
func (f *Frame) InFile() (path string, number int) {
	if f.Files == nil {
		return "", 0
	}
	return f.Files.Locate(f.Number)
}
