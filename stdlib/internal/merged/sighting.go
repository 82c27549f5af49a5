package merged

import (
	"math/bits"

	"github.com/ibscript/ibscript/internal/dec"
	"github.com/ibscript/ibscript/stdlib/internal/fields"
	"github.com/ibscript/ibscript/stdlib/internal/route"
	"github.com/ibscript/ibscript/stdlib/internal/wire"
)

// role is what a frame does, as far as that decides whether it may be sent twice.
type role uint8

const (
	other      role = iota // no RDMA packet
	request                // of RC or XRC, or a MAD
	data                   // a read response, an atomic's answer, or a MAD response
	ack                    // or a NAK
	unreliable             // a UC packet
	datagram               // of UD, or a CNP
	roles
)

// sighting is one frame: a packet as one tap saw it.
type sighting struct {
	// key is what does not change on the way, and lies early enough in a frame to outlast a snap length.
	key uint64
	// topic is shared by a request, its resends and its answers: the two hosts, and the PSN or the TID.
	topic uint64
	time  int64
	// These are distances in frames, or 0: to the next of the same key, the next and the last of the same topic, and the original.
	nextSame, nextOnTopic, lastOnTopic, original int32
	// movedBy is how many frames earlier its packet belongs, if the first tap lacks it.
	movedBy int32
	// mark is what may tell the taps apart: the channel, the TTL, and the bytes of tags and tunnels.
	mark                uint32
	direction, flow     uint32
	icrc                uint32 // 0 if it is cut off
	psn                 uint32
	ipID, channel       uint16
	role                role
	tap                 uint8 // its place on the route
	repeats             bool  // an earlier frame has its key
	damaged, nak, fatal bool
	unordered           bool // its PSN need not follow those of its flow
	otherChannel        bool // than its original
	turn                turn
}

// alike reports whether two frames of one key may show the same packet. One that was damaged on the way is judged again.
func (s *sighting) alike(t *sighting) bool {
	return s.damaged == t.damaged && (s.icrc == t.icrc || s.icrc == 0 || t.icrc == 0)
}

func (s *sighting) isRepeated() bool { return s.role != other && (s.repeats || s.nextSame != 0) }

// ahead returns how far a frame lies beyond another of its flow, by the IP ID if that counts, and else by the PSN.
func (s *sighting) ahead(of *sighting) int64 {
	const oneCounter = 4096 // a sender may have several, and they go round soon
	step := int64(int16(s.ipID - of.ipID))
	if step != 0 && abs(step) < oneCounter || s.unordered {
		return step
	}
	return wire.PSNDiff(uint64(s.psn), uint64(of.psn))
}

// sequenceNAK is the syndrome of the one NAK that a connection outlives.
const sequenceNAK = 0x60

// reads are the headers that a reader needs.
var reads = []string{"lrh", "grh", "ip", "vlan", "vxlan", "transport", "bth", "aeth", "mad", "rmpp", "icrc", "vcrc"}

// reader makes sightings of the frames of one shape.
type reader struct {
	path                                 route.Reader
	opcode, qp, psn, syndrome, ipID, ttl dec.Word
	icrc, tid, method, attribute         dec.Word
	modifier, segment, rmppType          dec.Word
	length                               *dec.Reader
	crcs                                 []dec.Test
	hasIP, hasBTH, hasMAD                bool
}

func newReader(b fields.Binding) reader {
	word := func(header, name string) dec.Word { return b.Word(header, name, nil) }
	r := reader{
		path: route.NewReader(b), length: b.Reader("transport", "length"), icrc: word("icrc", "value"),
		opcode: word("bth", "opcode"), qp: word("bth", "dest_qp"), psn: word("bth", "psn"), syndrome: word("aeth", "syndrome"),
		ipID: word("ip", "id"), ttl: word("ip", "ttl"), tid: word("mad", "tid"), method: word("mad", "method"), attribute: word("mad", "attr_id"),
		modifier: word("mad", "attr_mod"), segment: word("rmpp", "segment"), rmppType: word("rmpp", "type"),
		hasIP: b.Present("ip") == dec.True, hasBTH: b.Present("bth") == dec.True, hasMAD: b.Present("mad") == dec.True,
	}
	for _, header := range []string{"icrc", "vcrc"} {
		if ok := b.Reader(header, "ok"); ok != nil {
			r.crcs = append(r.crcs, ok.Test())
		}
	}
	return r
}

func (r *reader) read(p *dec.Packet) sighting {
	frame := dec.WordsOf(p)
	var path route.Path
	r.path.Read(p, &path)
	src, dst := mix(path.Src.High, path.Src.Low), mix(path.Dst.High, path.Dst.Low)
	direction := mix(src, dst)
	s := sighting{
		time: p.Frame.Time, direction: uint32(direction), ipID: uint16(r.ipID.In(frame)),
		channel: uint16(p.Frame.Channel), mark: uint32(p.Frame.Channel) << 16, damaged: p.Frame.Errors != 0,
	}
	if !r.hasBTH {
		s.key = mix(direction, uint64(s.ipID))
		if !r.hasIP {
			s.key = mixBytes(p.Data)
		}
		return s
	}
	opcode, qp, syndrome, length := r.opcode.In(frame), r.qp.In(frame), r.syndrome.In(frame), fields.Number(r.length, p)
	s.psn, s.icrc, s.flow = uint32(r.psn.In(frame)), uint32(r.icrc.In(frame)), uint32(mix(direction, qp))
	s.mark |= uint32(r.ttl.In(frame))<<8 | uint32(uint8(uint64(p.Frame.Length)-length))
	s.key = mix(mix(direction, opcode<<56|qp<<32|uint64(s.psn)), length<<32|syndrome<<16|uint64(s.ipID))
	s.topic, s.role, s.nak = mix(src+dst, uint64(s.psn)), roleOf(uint8(opcode)), syndrome>>5&3 != 0
	s.fatal = s.role == ack && syndrome&0x7f > sequenceNAK
	if r.hasMAD {
		const responseBit, rmppData = 0x80, 1
		method, subject := r.method.In(frame), mix(r.tid.In(frame), r.attribute.In(frame))
		if kind, segment := r.rmppType.In(frame), r.segment.In(frame); kind > rmppData || segment > 1 {
			subject = mix(subject, kind<<32|segment) // only a first segment answers the request
		}
		s.key, s.topic, s.role = mix(s.key, subject+method<<32+r.modifier.In(frame)), mix(src+dst, subject), request
		s.unordered = !r.hasIP // many agents may share a pair of LIDs
		if method&responseBit != 0 {
			// Directed routes have the same LIDs both ways.
			s.role, s.direction = data, s.direction+1
		}
	}
	if s.role == data || s.role == ack {
		s.flow++ // a queue pair's responses have an order of their own
	}
	for _, ok := range r.crcs {
		s.damaged = s.damaged || p.Passed&ok.Check == 0 && ok.Eval(p) == dec.False
	}
	return s
}

func roleOf(opcode uint8) role {
	const firstResponse, acknowledge, lastResponse = 0x0d, 0x11, 0x12
	switch service, operation := opcode>>5, opcode&0x1f; {
	case service == wire.ServiceUC:
		return unreliable
	case service != wire.ServiceRC && service != wire.ServiceXRC:
		return datagram
	case operation == acknowledge:
		return ack
	case operation >= firstResponse && operation <= lastResponse:
		return data
	}
	return request
}

// mix has fixed constants, so that a capture gives the same result each time.
func mix(a, b uint64) uint64 {
	high, low := bits.Mul64(a^0x9e3779b97f4a7c15, b^0xd6e8feb86659fd93)
	return high ^ low
}

// mixBytes takes the start of a frame, which any snap length keeps.
func mixBytes(frame []byte) (key uint64) {
	const kept = 54
	for _, b := range frame[:min(len(frame), kept)] {
		key = mix(key, uint64(b))
	}
	return key
}
