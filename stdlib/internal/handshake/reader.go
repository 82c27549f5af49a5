package handshake

import (
	"github.com/ibscript/ibscript/internal/dec"
	"github.com/ibscript/ibscript/stdlib/internal/fields"
	"github.com/ibscript/ibscript/stdlib/internal/route"
	"github.com/ibscript/ibscript/stdlib/internal/wire"
)

// The CM messages that open and close a connection.
const (
	Request = iota
	Reply
	Disconnect
	Disconnected
)

// Reader reads one of those messages from the packets of a shape.
type Reader struct {
	Message                                int
	id, qp, eecn, startPSN                 *dec.Reader
	resources, depth, rnrRetries           *dec.Reader
	transport, extendedTransport           *dec.Reader
	serviceID, mtu, retryCount, ackTimeout *dec.Reader
	localLID, remoteLID, pKey              *dec.Reader
	localGID, remoteGID                    route.HostReader
	protocols                              []*dec.Reader
}

// NewReader returns nil for a shape that holds none of those messages.
func NewReader(b fields.Binding) (found *Reader) {
	offer := func(message int, header, id string) *Reader {
		return &Reader{
			Message: message, id: b.Reader(header, id), qp: b.Reader(header, "local_qpn"),
			eecn: b.Reader(header, "local_eecn"), startPSN: b.Reader(header, "starting_psn"),
			resources: b.Reader(header, "responder_resources"), depth: b.Reader(header, "initiator_depth"),
			rnrRetries: b.Reader(header, "rnr_retry_count"),
		}
	}
	if b.Present("cm_req") == dec.True {
		found = offer(Request, "cm_req", "local_comm_id")
		found.bindRequest(b)
	}
	if b.Present("cm_rep") == dec.True {
		found = offer(Reply, "cm_rep", "remote_comm_id")
		found.ackTimeout = b.Reader("cm_rep", "target_ack_delay")
	}
	if b.Present("cm_dreq") == dec.True {
		found = &Reader{Message: Disconnect, id: b.Reader("cm_dreq", "local_comm_id"), qp: b.Reader("cm_dreq", "remote_qpn")}
	}
	if b.Present("cm_drep") == dec.True {
		found = &Reader{Message: Disconnected, id: b.Reader("cm_drep", "remote_comm_id")}
	}
	return found
}

func (r *Reader) bindRequest(b fields.Binding) {
	r.serviceID, r.mtu, r.retryCount = b.Reader("cm_req", "service_id"), b.Reader("cm_req", "path_mtu"), b.Reader("cm_req", "retry_count")
	r.transport, r.extendedTransport = b.Reader("cm_req", "transport_service_type"), b.Reader("cm_req", "extended_transport_type")
	r.pKey = b.Reader("cm_req", "p_key")
	primary := b.Field("cm_req", "primary")
	ofPath := func(name string) *dec.Reader {
		field := b.Field("cm_path", name)
		if b.Shape == nil {
			return nil
		}
		return dec.Find(b.Shape, b.Program.Header("cm_req"), 0).Nested(primary).Reader(field)
	}
	r.localLID, r.remoteLID, r.localGID, r.remoteGID = ofPath("local_lid"), ofPath("remote_lid"), route.NewHostReader(ofPath("local_gid")), route.NewHostReader(ofPath("remote_gid"))
	r.ackTimeout = ofPath("local_ack_timeout")
	for _, h := range b.Program.Headers() {
		if h.ByName[ProtocolField] != nil && b.Present(h.Name) == dec.True {
			r.protocols = append(r.protocols, b.Reader(h.Name, ProtocolField))
		}
	}
}

func (r *Reader) offer(p *dec.Packet) Offer {
	return Offer{
		Frame: p.Frame.Number, QP: r.QP(p), eecn: uint32(fields.Number(r.eecn, p)), StartPSN: uint32(fields.Number(r.startPSN, p)),
		resources: uint8(fields.Number(r.resources, p)), depth: uint8(fields.Number(r.depth, p)),
		RNRRetries: uint8(fields.Number(r.rnrRetries, p)), ackTimeout: uint8(fields.Number(r.ackTimeout, p)),
	}
}

func (h *Handshake) readRequest(r *Reader, p *dec.Packet) {
	h.ServiceID, h.RetryCount = fields.Number(r.serviceID, p), uint8(fields.Number(r.retryCount, p))
	h.PKey = uint16(fields.Number(r.pKey, p))
	if code := fields.Number(r.mtu, p); code >= 1 && code <= 5 {
		h.MTU = wire.MinMTU << (code - 1)
	}
	const transportUC, extendedXRC = 1, 1
	switch {
	case fields.Number(r.extendedTransport, p) == extendedXRC:
		h.Service = wire.ServiceXRC
	case fields.Number(r.transport, p) == transportUC:
		h.Service = wire.ServiceUC
	}
	for _, protocol := range r.protocols {
		if value := fields.Number(protocol, p); value != 0 {
			h.Protocol = uint16(value)
		}
	}
	// On a native link, the connection may use other LIDs than its handshake does.
	const firstMulticastLID = 0xc000
	local, remote := fields.Number(r.localLID, p), fields.Number(r.remoteLID, p)
	gids := route.Path{Src: r.localGID.Read(p), Dst: r.remoteGID.Read(p)}
	if h.Path.Src.IsLID() && !gids.Routed() && min(local, remote) != 0 && max(local, remote) < firstMulticastLID {
		h.Path.Src, h.Path.Dst = route.LID(local), route.LID(remote)
	}
}

// Key returns the ID of the REQ or DREQ that a message along a path is, or answers.
func (r *Reader) Key(p *dec.Packet, along route.Path) Key {
	if r.Message == Reply || r.Message == Disconnected {
		along = along.Reversed()
	}
	return Key{along, uint32(fields.Number(r.id, p))}
}

// QP returns the queue pair that a message offers or, in a DREQ, names.
func (r *Reader) QP(p *dec.Packet) uint32 { return uint32(fields.Number(r.qp, p)) }
