package srp

import (
	"encoding/binary"

	"github.com/ibscript/ibscript/stdlib/internal/transport"
)

// Values of the enum srp_type.
const (
	typeManagement = 0x01
	typeCommand    = 0x02
	typeCreditReq  = 0x81
	typeEventReq   = 0x82
	typeResponse   = 0xc1
	firstOfTarget  = 0x80
)

// Values of the enums srp_format and srp_task_function.
const (
	formatDirect    = 1
	formatIndirect  = 2
	formatImmediate = 3

	abortTask    = 0x01
	abortTaskSet = 0x02
	clearTaskSet = 0x04
	resetUnit    = 0x08
)

// Lengths, and the flags of a response.
const (
	commonLength     = 16
	commandLength    = 48
	responseLength   = 36
	descriptorLength = 16

	responseValid = 0x01
	dataOutUnder  = 0x08
	dataInUnder   = 0x20
)

// unit is the captured bytes of an information unit, of which there are commonLength at least.
type unit []byte

// number reads a big-endian field. One that the unit lacks is 0.
func (u unit) number(at, length int) (n uint64) {
	if at+length <= len(u) {
		for _, b := range u[at : at+length] {
			n = n<<8 | uint64(b)
		}
	}
	return n
}

func (u unit) kind() byte        { return u[0] }
func (u unit) isRequest() bool   { return u[0] == typeCommand || u[0] == typeManagement }
func (u unit) tag() uint64       { return binary.BigEndian.Uint64(u[8:]) }
func (u unit) limitDelta() int64 { return int64(int32(binary.BigEndian.Uint32(u[4:]))) }
func (u unit) lun() uint64       { return u.number(20, 8) }
func (u unit) function() uint64  { return u.number(30, 1) }
func (u unit) taskTag() uint64   { return u.number(32, 8) }

func (u unit) status() (status uint64, known bool) { return u.number(19, 1), len(u) > 19 }

// done reports whether a response says that a task management function was carried out.
func (u unit) done() bool {
	const code = responseLength + 3
	return len(u) >= responseLength && (u[18]&responseValid == 0 || len(u) > code && u[code] == 0)
}

// underflows returns the bytes of each buffer that a response says were not used.
func (u unit) underflows() (out, in uint64) {
	flags := u.number(18, 1)
	if flags&dataOutUnder != 0 {
		out = u.number(20, 4)
	}
	if flags&dataInUnder != 0 {
		in = u.number(24, 4)
	}
	return out, in
}

func (u unit) descriptor(at int) descriptor {
	return descriptor{va: u.number(at, 8), key: uint32(u.number(at+8, 4)), length: u.number(at+12, 4)}
}

// buffer reads the description of a buffer, and returns where it ends.
func (u unit) buffer(b *buffer, at int, format, count byte) (end int) {
	switch format {
	case formatDirect:
		end = at + descriptorLength
		b.list = []descriptor{u.descriptor(at)}
		b.length = b.list[0].length
	case formatIndirect:
		first := at + descriptorLength + 4
		end = first + int(count)*descriptorLength
		b.length = u.number(at+descriptorLength, 4)
		b.table = &buffer{list: []descriptor{u.descriptor(at)}}
		b.table.length = b.table.list[0].length
		b.table.include(u[min(first, len(u)):min(end, len(u))], uint64(end-first))
		b.readTable()
	case formatImmediate:
		end, b.length = at+4, u.number(at, 4)
	default:
		return at
	}
	b.cut = end > len(u)
	if b.cut {
		b.partial = true
	}
	return end
}

// readBuffers takes a command's descriptors and immediate data. Without the login's offset, the data ends the command.
func (t *task) readBuffers(m *transport.Message, immediateOffset int) {
	u := unit(m.Data)
	at := commandLength + int(u.number(31, 1)&^3)
	at = u.buffer(&t.out, at, u[5]>>4, u[6])
	at = u.buffer(&t.in, at, u[5]&0x0f, u[7])
	if u[5]>>4 != formatImmediate || t.out.cut {
		return
	}
	if immediateOffset == 0 {
		immediateOffset = m.Length - int(t.out.length)
	}
	if from := max(at, immediateOffset); from < m.Length {
		t.out.include(u[min(from, len(u)):], min(t.out.length, uint64(m.Length-from)))
	}
}
