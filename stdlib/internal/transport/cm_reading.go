package transport

import (
	"cmp"
	"slices"

	"github.com/ibscript/ibscript/internal/dec"
)

// cmReader reads one kind of CM message from the packets of a shape. A reader is nil if that kind has no such field.
type cmReader struct {
	path                        pathReader
	tid, psn, crcOK             *dec.Reader
	local, remote, qp, eecn     *dec.Reader
	startPSN, timeout, peerCode *dec.Reader
	service, retries, resources *dec.Reader
	extension, rejected, reason *dec.Reader
	attribute                   uint16
}

func (b binding) cm(header string) *cmReader {
	field := func(name string) *dec.Reader { return b.reader(header, name) }
	r := &cmReader{
		path: b.path(), tid: b.reader("mad", "tid"), psn: b.reader("bth", "psn"), crcOK: b.reader("icrc", "ok"),
		attribute: attrREQ + uint16(slices.Index(cmHeaders, header)),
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
func (r *cmReader) read(p *dec.Packet, m *cmMessage) bool {
	holds := func(field *dec.Reader) bool { return field != nil && known(field, p) }
	timeout := func(code *dec.Reader) int64 {
		if !holds(code) {
			return 0
		}
		return 4096 << number(code, p)
	}
	r.path.read(p, &m.path)
	m.attribute, m.tid, m.psn = r.attribute, number(r.tid, p), uint32(number(r.psn, p))
	m.local, m.remote, m.startPSN = uint32(number(r.local, p)), uint32(number(r.remote, p)), uint32(number(r.startPSN, p))
	m.timeout, m.peerTimeout = timeout(r.timeout), timeout(r.peerCode)
	m.sound = !holds(r.crcOK) || number(r.crcOK, p) == 1
	m.qp, m.eecn, m.hasQP = uint32(number(r.qp, p)), uint32(number(r.eecn, p)), m.sound && holds(r.eecn)
	m.reason = uint16(number(r.reason, p))
	m.refusesRequest = holds(r.rejected) && number(r.rejected, p) == 0 || m.attribute == attrSIDRREP && m.reason != 0
	if m.attribute == attrREJ || m.refusesRequest {
		m.refusal = &Frame{p.Frame, slices.Clone(p.Data)}
	}
	m.terms = cmTerms{
		service: number(r.service, p), hasService: holds(r.service), xrc: number(r.extension, p) == 1,
		resources: int(number(r.resources, p)), hasResources: m.sound && holds(r.resources),
	}
	if holds(r.retries) {
		m.terms.maxTries = 1 + int(number(r.retries, p))
	}
	return holds(cmp.Or(r.remote, r.local))
}
