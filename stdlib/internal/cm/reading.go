package cm

import (
	"cmp"
	"slices"

	"github.com/ibscript/ibscript/internal/dec"
	"github.com/ibscript/ibscript/stdlib/internal/fields"
	"github.com/ibscript/ibscript/stdlib/internal/route"
)

// reader reads one kind of CM message from the packets of a shape. A reader is nil if that kind has no such field.
type reader struct {
	path                        route.Reader
	tid, psn, crcOK             *dec.Reader
	local, remote, qp, eecn     *dec.Reader
	startPSN, timeout, peerCode *dec.Reader
	service, retries, resources *dec.Reader
	extension, rejected, reason *dec.Reader
	attribute                   uint16
}

func newReader(b fields.Binding, header string) *reader {
	field := func(name string) *dec.Reader { return b.Reader(header, name) }
	r := &reader{
		path: route.NewReader(b), tid: b.Reader("mad", "tid"), psn: b.Reader("bth", "psn"), crcOK: b.Reader("icrc", "ok"),
		attribute: attrREQ + uint16(slices.Index(headers, header)),
	}
	switch r.attribute {
	case attrREQ:
		r.local, r.service = field("local_comm_id"), field("service_id")
		r.timeout, r.peerCode = field("remote_cm_response_timeout"), field("local_cm_response_timeout")
		r.retries, r.resources, r.extension = field("max_cm_retries"), field("responder_resources"), field("extended_transport_type")
	case attrSIDRREQ:
		r.local, r.service = field("request_id"), field("service_id")
	case attrSIDRREP:
		r.remote, r.reason = field("request_id"), field("status")
	default:
		r.local, r.remote = field("local_comm_id"), field("remote_comm_id")
	}
	switch r.attribute {
	case attrREQ, attrREP:
		r.qp, r.eecn, r.startPSN = field("local_qpn"), field("local_eecn"), field("starting_psn")
	case attrMRA:
		r.timeout = field("service_timeout")
	case attrREJ:
		r.rejected, r.reason = field("message"), field("reason")
	case attrDREQ:
		r.qp = field("remote_qpn")
	}
	return r
}

// read reports whether the capture holds the message's IDs.
func (r *reader) read(p *dec.Packet, m *message) bool {
	holds := func(field *dec.Reader) bool { return fields.Known(field, p) }
	timeout := func(code *dec.Reader) int64 {
		if !holds(code) {
			return 0
		}
		return 4096 << fields.Number(code, p)
	}
	r.path.Read(p, &m.path)
	m.attribute, m.tid, m.psn = r.attribute, fields.Number(r.tid, p), uint32(fields.Number(r.psn, p))
	m.local, m.remote, m.startPSN = uint32(fields.Number(r.local, p)), uint32(fields.Number(r.remote, p)), uint32(fields.Number(r.startPSN, p))
	m.timeout, m.peerTimeout = timeout(r.timeout), timeout(r.peerCode)
	m.sound = !holds(r.crcOK) || fields.Number(r.crcOK, p) == 1
	m.qp, m.eecn, m.hasQP = uint32(fields.Number(r.qp, p)), uint32(fields.Number(r.eecn, p)), m.sound && holds(r.eecn)
	m.reason = uint16(fields.Number(r.reason, p))
	m.refusesRequest = holds(r.rejected) && fields.Number(r.rejected, p) == 0 || m.attribute == attrSIDRREP && m.reason != 0
	if m.attribute == attrREJ || m.refusesRequest {
		m.refusal = fields.Keep(p)
	}
	m.terms = terms{
		service: fields.Number(r.service, p), hasService: holds(r.service), xrc: fields.Number(r.extension, p) == 1,
		resources: int(fields.Number(r.resources, p)), hasResources: m.sound && holds(r.resources),
	}
	if holds(r.retries) {
		m.terms.maxTries = 1 + int(fields.Number(r.retries, p))
	}
	return holds(cmp.Or(r.remote, r.local))
}
