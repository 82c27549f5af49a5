package route

import (
	"github.com/ibscript/ibscript/internal/dec"
	"github.com/ibscript/ibscript/internal/event"
	"github.com/ibscript/ibscript/stdlib/internal/fields"
)

// HostReader reads an address field.
type HostReader struct{ high, low dec.Word }

// NewHostReader takes nil for a field that is absent.
func NewHostReader(r *dec.Reader) (h HostReader) {
	if r != nil {
		h.high, h.low = dec.AddressOf(r)
	}
	return h
}

// Read returns the address in a packet.
func (h *HostReader) Read(p *dec.Packet) Host { return Host{h.high.Load(p), h.low.Load(p)} }

// Reader reads where a packet comes from and goes.
type Reader struct {
	src, dst            HostReader
	slid, dlid, network dec.Word
	lowPrefix           uint64
	firstNetwork        uint32
	native              bool
	Addressless         bool  // a dump starts after the addresses
	Version             uint8 // of RoCE, or 0
}

// NewReader returns the reader for the packets of a shape.
func NewReader(b fields.Binding) Reader {
	r := Reader{
		src: NewHostReader(b.Reader("ip", "src")), dst: NewHostReader(b.Reader("ip", "dst")), network: b.Word("vlan", "id", nil),
		slid: b.Word("lrh", "slid", nil), dlid: b.Word("lrh", "dlid", nil), native: b.Present("lrh") == dec.True,
	}
	if sgid, dgid := b.Reader("grh", "sgid"), b.Reader("grh", "dgid"); sgid != nil || r.native {
		r.src, r.dst = NewHostReader(sgid), NewHostReader(dgid)
	}
	r.Addressless = !r.native && b.Present("ip") == dec.False && b.Present("grh") == dec.False
	switch {
	case r.native:
	case b.Present("grh") == dec.True:
		r.Version = 1
	default:
		r.Version = 2
	}
	// IPv4 is spelt as in a GID, since a connection may be RoCEv1 one way and RoCEv2 the other.
	if r.src.high == (dec.Word{}) && r.src.low != (dec.Word{}) {
		r.lowPrefix = 0xffff << 32
	}
	if b.Present("vxlan") == dec.True {
		r.network, r.firstNetwork = b.Word("vxlan", "vni", nil), FirstVNI
	}
	return r
}

// Read finds the path of a packet. Within a subnet, that of native InfiniBand is by LIDs.
func (r *Reader) Read(p *dec.Packet, into *Path) {
	frame := dec.WordsOf(p)
	into.Src = Host{r.src.high.In(frame), r.lowPrefix | r.src.low.In(frame)}
	into.Dst = Host{r.dst.high.In(frame), r.lowPrefix | r.dst.low.In(frame)}
	into.Network = r.firstNetwork | uint32(r.network.In(frame))
	if r.native && !into.Routed() {
		into.Src, into.Dst = LID(r.slid.Load(p)), LID(r.dlid.Load(p))
	} else if r.Addressless {
		ends, _ := event.EndsOf(p)
		into.Src, into.Dst = hostAt(ends[0]), hostAt(ends[1])
	}
}
