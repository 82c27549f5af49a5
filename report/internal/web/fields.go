package web

import (
	"cmp"
	"slices"

	"github.com/ibscript/ibscript/internal/dec"
)

// Field is a line of a field tree. One of Depth 0 is a header, and the deeper ones after it are its members.
type Field struct {
	Depth int `json:"depth"`
	// Bit and Bits place it in the bytes. Bits is 0 for what is computed.
	Bit   int    `json:"bit"`
	Bits  int    `json:"bits"`
	Label Text   `json:"label"`
	Text  Text   `json:"text"`
	Doc   Text   `json:"doc"`
	Color string `json:"color"`
	// Folded says that a header starts closed, and Start that the field is the one chosen at first. See [Arrange].
	Folded bool `json:"folded,omitempty"`
	Start  bool `json:"start,omitempty"`
}

// FieldOf copies a line of a tree view.
func FieldOf(l *dec.Line) Field {
	return Field{
		Depth: l.Depth, Bit: l.Bit, Bits: l.Bits,
		Label: Text(l.Label), Text: Text(Clip(string(l.Text), maxText/2)), Doc: Text(l.Doc), Color: l.Color,
	}
}

var (
	// carriers only carry the packet, and so does the transport when one of upperLayers is there.
	carriers    = []Text{"frame", "erf", "eth", "vlan", "sll", "ip", "udp", "roce", "lrh", "conn", "deth", "log_record"}
	transport   = []Text{"bth", "payload", "icrc", "vcrc", "rc"}
	upperLayers = []Text{"mad", "srp", "iser", "nvme_cmd", "nvme_cqe", "rpcrdma"}
	// orderingFields place a frame in its conversation.
	orderingFields = []Text{"psn", "tid"}
)

// OnlyTransports reports whether a header is of little interest, because of what it carries among the others.
func OnlyTransports(header Text, all []Text) bool {
	return slices.Contains(transport, header) && slices.ContainsFunc(all, func(other Text) bool { return slices.Contains(upperLayers, other) })
}

// Arrange folds the headers that only carry a packet, and chooses the field to start at:
// one that the decoder shows in red, or else the one that orders the conversation.
func Arrange(fields []Field) {
	hasUpperLayer := slices.ContainsFunc(fields, func(f Field) bool { return f.Depth == 0 && slices.Contains(upperLayers, f.Label) })
	var red, ordering, first *Field
	folded := false
	for i := range fields {
		f := &fields[i]
		switch {
		case f.Depth == 0:
			folded = slices.Contains(carriers, f.Label) || hasUpperLayer && slices.Contains(transport, f.Label)
			f.Folded = folded
		case folded:
		case f.Color == "red":
			red = cmp.Or(red, f)
		case f.Bits > 0 && slices.Contains(orderingFields, f.Label):
			ordering = cmp.Or(ordering, f)
		default:
			first = cmp.Or(first, f)
		}
	}
	if start := cmp.Or(red, ordering, first); start != nil {
		start.Start = true
	}
}
