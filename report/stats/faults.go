package stats

import (
	"slices"
	"strings"

	"github.com/ibscript/ibscript/internal/dec"
	"github.com/ibscript/ibscript/internal/event"
)

// notACK lets one load rule out nearly all packets.
const notACK = "aeth.syndrome >= 0x20 && "

// faultKinds are counted among the events of a header's level; "" is packets.
var faultKinds = []struct{ id, label, header, when string }{
	{"bad_icrc", "bad ICRCs", "", "icrc && !icrc.ok"},
	{"bad_vcrc", "bad VCRCs", "", "vcrc && !vcrc.ok"},
	{"bad_lpcrc", "bad link packet CRCs", "", "link.lpcrc != link.lpcrc_computed"},
	{"malformed", "malformed frames", "", "frame.malformed"},
	{"truncated", "truncated frames", "", "frame.truncated"},
	{"flagged", "frames flagged by the capture", "", "frame.errors != 0"},
	{"nak_sequence", "NAKs: PSN sequence error", "", notACK + "aeth.reason == PSN_SEQUENCE_ERROR"},
	{"nak_invalid_request", "NAKs: invalid request", "", notACK + "aeth.reason == INVALID_REQUEST"},
	{"nak_access", "NAKs: remote access error", "", notACK + "aeth.reason == REMOTE_ACCESS_ERROR"},
	{"nak_operation", "NAKs: remote operational error", "", notACK + "aeth.reason == REMOTE_OPERATIONAL_ERROR"},
	{"nak_other", "NAKs: other reasons", "", notACK + "aeth.reason > REMOTE_OPERATIONAL_ERROR"},
	{"rnr_nak", "RNR NAKs", "", notACK + "aeth.kind == RNR_NAK"},
	{"resend", "resent requests", "", "rc.retransmit"},
	{"gap", "gaps in the PSNs", "", "rc.gap > 0"},
	{"duplicate", "duplicated frames", "", "rc.duplicate"},
	{"message_unanswered", "messages with no answer", "msg", "msg.status == UNANSWERED"},
	{"mad_status", "MAD responses with a bad status", "txn", "txn.status != 0"},
	{"mad_retried", "MAD requests that were repeated", "txn", "txn.retries > 0"},
	{"mad_unanswered", "MAD requests with no response", "txn", "txn.no_response"},
	{"io_status", "SRP commands with a bad status", "io", "io.status != GOOD"},
	{"io_unanswered", "SRP requests with no response", "io", "io.no_response"},
}

func (c *Collector) listenToFaults() {
	for _, kind := range faultKinds {
		fault := &Fault{ID: kind.id, Label: kind.label}
		count := func(p *dec.Packet) {
			first := p.Frame.Number
			if len(p.Frames) > 0 {
				first = p.Frames[0]
			}
			if fault.Count++; fault.Count == 1 || first < fault.FirstFrame {
				fault.FirstFrame = first
			}
		}
		bind := func(*dec.Shape) func(*dec.Packet) { return count }
		if c.listen(event.Tap{Level: c.level(kind.header), Filter: c.condition(kind.when), Bind: bind}) {
			c.faults = append(c.faults, fault)
		}
	}
}

func (c *Collector) reportFaults(r *Report, dropped int) {
	r.Errors = []Fault{}
	for _, fault := range c.faults {
		r.Errors = append(r.Errors, *fault)
	}
	r.Errors = append(r.Errors, Fault{ID: "dropped", Label: "frames that the capture dropped", Count: dropped})
	if r.File.Log {
		r.Errors = slices.DeleteFunc(r.Errors, func(f Fault) bool { return f.Count == 0 && !strings.HasPrefix(f.ID, "mad_") })
	}
}
