package stats

import (
	"slices"
	"strings"

	"github.com/ibscript/ibscript/internal/dec"
	"github.com/ibscript/ibscript/internal/event"
)

// faultKind is counted among the events of a header's level that meet a condition. No header means packets.
type faultKind struct{ id, label, header, when string }

// A report lists frameFaults, the troubleFaults, laterFaults, and then the declaredFaults.
var (
	frameFaults = []faultKind{
		{"bad_icrc", "bad ICRCs", "", "icrc && !icrc.ok"},
		{"bad_vcrc", "bad VCRCs", "", "vcrc && !vcrc.ok"},
		{"bad_lpcrc", "bad link packet CRCs", "", "link.lpcrc != link.lpcrc_computed"},
		{"malformed", "malformed frames", "", "frame.malformed"},
		{"truncated", "truncated frames", "", "frame.truncated"},
		{"trimmed", "packets that a switch trimmed", "", "trim"},
		{"flagged", "frames flagged by the capture", "", "frame.errors != 0"},
	}
	laterFaults = []faultKind{
		{"duplicate", "duplicated frames", "", "rc.duplicate"},
		{"message_unanswered", "messages with no answer", "msg", "msg.status == UNANSWERED"},
		{"mad_status", "MAD responses with a bad status", "txn", "txn.status != 0"},
		{"mad_retried", "MAD requests that were repeated", "txn", "txn.retries > 0"},
		{"mad_unanswered", "MAD requests with no response", "txn", "txn.no_response"},
	}
)

// declaredFaults are those that a declared level has the fields for.
func declaredFaults(h *dec.Header) (kinds []faultKind) {
	if h.ByName["failed"] != nil {
		kinds = append(kinds, faultKind{h.Name + "_status", "commands with a bad status", h.Name, tests(h, isCommand, fieldTest{"failed", "%s != 0"})})
	}
	if h.ByName["no_response"] != nil {
		kinds = append(kinds, faultKind{h.Name + "_unanswered", "requests with no response", h.Name, tests(h, mustEnd, fieldTest{"no_response", "%s != 0"})})
	}
	return kinds
}

// troubleFaults are the rows that count a packet's [trouble].
type troubleFaults struct {
	naks                   [5]Fault // by aeth.reason
	rnrNAKs, resends, gaps Fault
}

func (f *troubleFaults) begin() []*Fault {
	*f = troubleFaults{
		naks: [...]Fault{
			{ID: "nak_sequence", Label: "NAKs: PSN sequence error"},
			{ID: "nak_invalid_request", Label: "NAKs: invalid request"},
			{ID: "nak_access", Label: "NAKs: remote access error"},
			{ID: "nak_operation", Label: "NAKs: remote operational error"},
			{ID: "nak_other", Label: "NAKs: other reasons"},
		},
		rnrNAKs: Fault{ID: "rnr_nak", Label: "RNR NAKs"},
		resends: Fault{ID: "resend", Label: "resent requests"},
		gaps:    Fault{ID: "gap", Label: "gaps in the PSNs"},
	}
	var rows []*Fault
	for i := range f.naks {
		rows = append(rows, &f.naks[i])
	}
	return append(rows, &f.rnrNAKs, &f.resends, &f.gaps)
}

func (f *troubleFaults) count(l *layout, p *dec.Packet, t trouble) {
	frame := p.Frame.Number
	if t.naks > 0 {
		reason := l.nakReason.of(p)
		f.naks[min(int(reason), len(f.naks)-1)].add(t.naks, frame)
	}
	f.rnrNAKs.add(t.rnrNAKs, frame)
	f.resends.add(t.resends, frame)
	f.gaps.add(t.gaps, frame)
}

func (f *Fault) add(n, frame int) {
	if n > 0 && (f.Count == 0 || frame < f.FirstFrame) {
		f.FirstFrame = frame
	}
	f.Count += n
}

func (c *Collector) listenToFaults() {
	c.listenTo(frameFaults)
	if c.reaches(nil) {
		c.faults = append(c.faults, c.traffic.faults.begin()...)
	}
	c.listenTo(laterFaults)
	for _, d := range c.declared {
		c.listenTo(declaredFaults(d.header))
	}
}

func (c *Collector) listenTo(kinds []faultKind) {
	for _, kind := range kinds {
		fault := &Fault{ID: kind.id, Label: kind.label, header: kind.header}
		count := func(p *dec.Packet) {
			first := p.Frame.Number
			if len(p.Frames) > 0 {
				first = p.Frames[0]
			}
			fault.add(1, first)
		}
		bind := func(*dec.Shape) func(*dec.Packet) { return count }
		if c.listen(event.Tap{Level: c.compiler.level(kind.header), Filter: c.compiler.condition(kind.when), Bind: bind}) {
			c.faults = append(c.faults, fault)
		}
	}
}

// fault returns the row of a kind, which is a blank one if that kind was not looked for.
func (r *Report) fault(id string) *Fault {
	if i := slices.IndexFunc(r.Errors, func(f Fault) bool { return f.ID == id }); i >= 0 {
		return &r.Errors[i]
	}
	return &Fault{}
}

func (c *Collector) reportFaults(r *Report, dropped int) {
	r.Errors = []Fault{}
	for _, fault := range c.faults {
		r.Errors = append(r.Errors, Fault{ID: fault.ID, Label: c.label(fault.header, fault.Label), Count: fault.Count, FirstFrame: fault.FirstFrame})
	}
	r.Errors = append(r.Errors, Fault{ID: "dropped", Label: "frames that the capture dropped", Count: dropped})
	if r.File.Log {
		r.Errors = slices.DeleteFunc(r.Errors, func(f Fault) bool { return f.Count == 0 && !strings.HasPrefix(f.ID, "mad_") })
	}
}
