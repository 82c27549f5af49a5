package transport

import (
	"github.com/ibscript/ibscript/stdlib/internal/fields"
	"github.com/ibscript/ibscript/stdlib/internal/wire"
)

// A resend should carry the same bytes, but hashing every payload would double the cost of a packet.
// The ICRC is such a hash already. It also covers a few fields that may change from try to try, and
// since a CRC is linear, their share can be taken out again when a resend comes.

// digest is what a request's record keeps of its bytes.
type digest struct {
	crc        uint32 // the ICRC, as it would be if the pad, which may hold anything, were zeros
	ipID, port uint16
}

// digest reports false if the capture does not hold the packet's true bytes.
func (p *packet) digest() (digest, bool) {
	if p.reader != nil && p.reader.body != nil {
		return p.bodyDigest()
	}
	return digest{p.icrc ^ wire.PadChange(p.pad), p.ipID, p.port}, p.intact
}

// compareContents states whether a resend has the bytes of the first try.
func (t *tracking) compareContents(r *record, p *packet) {
	now, ok := p.digest()
	if !ok || r.flags&digested == 0 {
		t.facts.unknown(rcSameData)
		return
	}
	if p.reader.body == nil {
		ackReqChanged := p.ackReq != (r.flags&wantsACK != 0)
		now.crc ^= wire.ICRCChange(now.ipID^r.digest.ipID, now.port^r.digest.port, ackReqChanged, p.transportLength())
	}
	t.facts.set(rcSameData, fields.Bit(now.crc == r.digest.crc))
}
