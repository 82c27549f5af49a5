package stats

import (
	"cmp"
	"encoding/binary"
	"fmt"
	"net/netip"

	"github.com/ibscript/ibscript/internal/dec"
	"github.com/ibscript/ibscript/internal/event"
)

type addressKind uint8

const (
	lid addressKind = iota
	ipv4
	ipv6 // or a GID
	dumpEnd
)

type address struct {
	high, low uint64
	kind      addressKind
}

func (a address) String() string {
	var bytes [16]byte
	binary.BigEndian.PutUint64(bytes[:], a.high)
	binary.BigEndian.PutUint64(bytes[8:], a.low)
	switch a.kind {
	case lid:
		return fmt.Sprint("LID ", a.low)
	case ipv4:
		return netip.AddrFrom4([4]byte(bytes[12:])).String()
	case dumpEnd:
		return event.End(a.low).String()
	default:
		return netip.AddrFrom16(bytes).String()
	}
}

// endpoint is a queue pair at an address.
type endpoint struct {
	address
	qp uint32
}

func (e endpoint) String() string { return fmt.Sprintf("%s QP %#x", e.address, e.qp) }

func (e endpoint) compare(other endpoint) int {
	return cmp.Or(cmp.Compare(e.qp, other.qp), cmp.Compare(e.low, other.low), cmp.Compare(e.high, other.high), cmp.Compare(e.kind, other.kind))
}

// addressFields are those that may name one end of a packet.
type addressFields struct {
	lid, gid, ip *dec.Expr
	end          int // 0 for the sender, and 1 for the receiver
}

type addressReader struct {
	high, low dec.Word
	kind      addressKind
	absent    bool
	end       int
}

func (f addressFields) bind(s *dec.Shape) (r addressReader) {
	if local := bindNumber(f.lid, s); local.present {
		return addressReader{low: local.Word}
	}
	reader := f.gid.Bind(s)
	if reader.Fixed && reader.State != dec.Known {
		reader = f.ip.Bind(s)
	}
	r.high, r.low = dec.AddressOf(reader)
	r.kind, r.absent, r.end = ipv6, r.low == dec.Word{}, f.end
	if r.high == (dec.Word{}) {
		r.kind = ipv4
	}
	return r
}

func (r *addressReader) read(p *dec.Packet) address {
	if r.absent {
		if ends, ok := event.EndsOf(p); ok {
			return address{low: uint64(ends[r.end]), kind: dumpEnd}
		}
	}
	return address{r.high.Load(p), r.low.Load(p), r.kind}
}
