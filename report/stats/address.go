package stats

import (
	"cmp"
	"fmt"

	"github.com/ibscript/ibscript/internal/dec"
	"github.com/ibscript/ibscript/internal/event"
	"github.com/ibscript/ibscript/report/internal/netaddr"
)

type address = netaddr.Address

// endpoint is a queue pair at an address.
type endpoint struct {
	address
	qp uint32
}

func (e endpoint) String() string { return fmt.Sprintf("%s QP %#x", e.address, e.qp) }

func (e endpoint) compare(other endpoint) int {
	return cmp.Or(cmp.Compare(e.qp, other.qp), cmp.Compare(e.Low, other.Low), cmp.Compare(e.High, other.High), cmp.Compare(e.Kind, other.Kind))
}

// addressFields are those that may name one end of a packet.
type addressFields struct {
	lid, gid, ip *dec.Expr
	end          int // 0 for the sender, and 1 for the receiver
}

type addressReader struct {
	high, low dec.Word
	kind      netaddr.Kind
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
	r.kind, r.absent, r.end = netaddr.IPv6, r.low == dec.Word{}, f.end
	if r.high == (dec.Word{}) {
		r.kind = netaddr.IPv4
	}
	return r
}

func (r *addressReader) read(p *dec.Packet) address {
	if r.absent {
		if ends, ok := event.EndsOf(p); ok {
			return address{Low: uint64(ends[r.end]), Kind: netaddr.DumpEnd}
		}
	}
	return address{High: r.high.Load(p), Low: r.low.Load(p), Kind: r.kind}
}
