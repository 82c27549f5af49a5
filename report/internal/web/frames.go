package web

import (
	"regexp"
	"slices"
	"strings"

	"github.com/ibscript/ibscript/internal/dec"
	"github.com/ibscript/ibscript/internal/event"
	"github.com/ibscript/ibscript/internal/handle"
	"github.com/ibscript/ibscript/trace"
)

// Frame is one rung of a ladder, with its fields and bytes if they were asked for.
type Frame struct {
	Time string `json:"time"`
	From Text   `json:"from,omitempty"`
	To   Text   `json:"to,omitempty"`
	// Back says that the sender is the side that was connected to, or asked.
	Back bool `json:"back,omitempty"`
	// Label is the frame's summary, which begins with its Name if it has one.
	Label []Text `json:"label"`
	Name  Text   `json:"name,omitempty"`
	// Message says that the first of Label sums up a whole message, and the rest only its first packet.
	Message bool `json:"message,omitempty"`
	// Tone is "bad", "resent", "reply" or empty.
	Tone string `json:"tone,omitempty"`
	Gap  *Gap   `json:"gap,omitempty"`
	// Head and Tail are the bytes that are kept from each end of those Captured.
	Captured int    `json:"captured"`
	Head     []byte `json:"head,omitempty"`
	Tail     []byte `json:"tail,omitempty"`
	// Unknown has the start and the end of each run of bytes that had an x or a z in a dump.
	Unknown [][2]int `json:"unknown,omitempty"`
	// Fields are shared with other frames, and must not be changed.
	Fields []*Field `json:"-"`

	headers              []*dec.Header
	payloadBit, dataBits int
}

const (
	maxFields = 400
	tailBytes = 16 // holds the CRCs
)

// addressFields name a frame's sender and receiver, the most telling pair first.
var addressFields = [][2]string{{"lrh.slid", "lrh.dlid"}, {"grh.sgid", "grh.dgid"}, {"ip.src", "ip.dst"}, {"eth.src", "eth.dst"}}

// describer turns packets into frames.
type describer struct {
	program             *dec.Program
	summary, tree       *dec.View
	addresses           [][2]*dec.Getter
	tones               []tone
	routed, back, isMAD *dec.Matcher
	gaps                *gapReader
	known               map[Field]*Field // most lines recur from frame to frame
}

type tone struct {
	name string
	is   *dec.Matcher
}

func newDescriber(index *trace.Trace) (*describer, error) {
	program := handle.Of(index.Program())
	c := &probes{program: program}
	d := &describer{program: program, summary: program.SummaryView(), tree: program.TreeView(false), known: map[Field]*Field{}}
	d.prepareEnds(c)
	d.gaps, d.isMAD = newGapReader(index, c), c.matcher("mad.tid >= 0")
	d.tones = []tone{
		{"bad", c.matcher("aeth.kind != ACK || icrc.ok == 0 || vcrc.ok == 0 || mad.status != 0 || frame.malformed")},
		{"resent", c.matcher("rc.retransmit || rc.late || rc.duplicate || cm.repeat")},
		{"reply", c.matcher("aeth || rc.read_index >= 0 || mad.response || mad.method == TRAP_REPRESS")},
	}
	return d, c.err
}

// describe keeps a number of the packet's first bytes, and with any its fields.
func (d *describer) describe(p *dec.Packet, kept int) (f *Frame, err error) {
	f = &Frame{Time: SecondsIf(!p.Shape.Untimed, p.Frame.Time), Captured: len(p.Data), Back: d.back.Eval(p) == dec.True}
	if kept > 0 {
		f.Unknown = p.UnknownRanges()
	}
	for _, t := range d.tones {
		if f.Tone == "" && t.is.Eval(p) == dec.True {
			f.Tone = t.name
		}
	}
	d.label(f, p)
	for _, l := range d.tree.Lines(p) {
		if l.Depth == 0 && l.Header != nil {
			f.headers = append(f.headers, l.Header)
		}
		if l.Kind == dec.FieldLine && l.Header.Name == "payload" && l.Bits > 0 {
			f.payloadBit, f.dataBits = l.Bit, l.Bits
		}
		if kept > 0 {
			d.addField(f, l, l.Bit, l.Bits)
		}
	}
	switch {
	case kept == 0:
	case len(p.Data) <= kept+2*tailBytes:
		f.Head = slices.Clone(p.Data)
	default:
		f.Head, f.Tail = slices.Clone(p.Data[:kept]), slices.Clone(p.Data[(len(p.Data)-tailBytes)&^0xf:])
	}
	f.Gap, err = d.gaps.before(p)
	return f, err
}

func (d *describer) addField(f *Frame, l *dec.Line, bit, bits int) {
	switch {
	case len(f.Fields) < maxFields:
		line := FieldOf(l)
		line.Bit, line.Bits = bit, bits
		known := d.known[line]
		if known == nil {
			known = new(line)
			d.known[line] = known
		}
		f.Fields = append(f.Fields, known)
	case len(f.Fields) == maxFields:
		f.Fields = append(f.Fields, &Field{Label: "Further fields are left out"})
	}
}

// label names a frame's ends, and sums up what else it says.
func (d *describer) label(f *Frame, p *dec.Packet) {
	f.From, f.To = d.ends(p, f.Back)
	isMAD := d.isMAD.Eval(p) == dec.True
	for _, l := range d.summary.Lines(p) {
		words := string(l.Text)
		switch {
		case l.Kind == dec.NoticeLine:
			f.Label = append(f.Label, Text(l.Label+": "+words))
		case l.Header.Name == "transport" && f.From != "" && (words == "TX" || words == "RX"):
		case l.Header.Name == "conn", l.Header.Name == "bth" && isMAD:
		case slices.Contains([]string{"lrh", "grh", "ip"}, l.Header.Name) && strings.Count(words, " > ") == 1 && !strings.HasSuffix(words, " CE"):
		default:
			f.Label = append(f.Label, Text(words))
		}
	}
	for comment := range strings.Lines(p.Frame.Comment) {
		if len(f.Label) < MaxListed {
			f.Label = append(f.Label, Text("comment: "+strings.TrimSuffix(comment, "\n")))
		}
	}
	f.findName()
}

// A summary opens with a name in capitals. Some capitals after it only label a number.
var (
	capitals     = regexp.MustCompile(`^[A-Z][A-Z0-9_]+( [A-Z][A-Z0-9_]+)*`)
	numberLabels = regexp.MustCompile(` (QP|PSN|TID|LUN)\b.*`)
)

func (f *Frame) findName() {
	if len(f.Label) > 0 {
		f.Name = Text(numberLabels.ReplaceAllString(capitals.FindString(Clip(string(f.Label[0]), maxText/2)), ""))
	}
}

func (d *describer) prepareEnds(c *probes) {
	for _, pair := range addressFields {
		d.addresses = append(d.addresses, [2]*dec.Getter{c.getter(pair[0]), c.getter(pair[1])})
	}
	d.routed, d.back = c.matcher("mad.mgmt_class == SUBN_DIRECTED_ROUTE"), c.matcher("conn.direction == 1 || mad.response")
}

// ends names a frame's sender and receiver, if it has addresses.
func (d *describer) ends(p *dec.Packet, back bool) (from, to Text) {
	// A directed route has no addresses: both LIDs are the permissive one.
	switch routed := d.routed.Eval(p) == dec.True; {
	case routed && back:
		return "directed route", "requester"
	case routed:
		return "requester", "directed route"
	}
	if ends, ok := event.EndsOf(p); ok && p.Shape.Directed {
		return Text(ends[0].String()), Text(ends[1].String())
	}
	for i, pair := range d.addresses {
		sender, receiver := pair[0].First(p), pair[1].First(p)
		if sender.State != dec.Known || receiver.State != dec.Known {
			continue
		}
		from, to = Text(dec.FormatRaw(sender)), Text(dec.FormatRaw(receiver))
		if i == 0 {
			return "LID " + from, "LID " + to
		}
		return from, to
	}
	return "", ""
}

// addMessage adds to a message's first frame the headers that only the whole message has, such as SRP's or a user's own.
func (d *describer) addMessage(f *Frame, message *dec.Packet) {
	isNew := func(l *dec.Line) bool {
		return l.Header != nil && l.Header.Name != "msg" && l.Header.Name != "transport" && !slices.Contains(f.headers, l.Header)
	}
	var parts []string
	for _, l := range d.summary.Lines(message) {
		if isNew(l) {
			parts = append(parts, string(l.Text))
		}
	}
	if len(parts) > 0 {
		f.Label = slices.Insert(f.Label, 0, Text(strings.Join(parts, " ")))
		f.Message = true
		f.findName()
	}
	buffers := d.program.Buffers(message)
	start, wanted := buffers[len(buffers)-1].Start*8, false // the reassembled data, which begins with this frame's payload
	for _, l := range d.tree.Lines(message) {
		if l.Depth == 0 {
			wanted = isNew(l)
		}
		if wanted && l.Color == "red" {
			f.Tone = "bad"
		}
		switch offset := l.Bit - start; {
		case !wanted || f.Fields == nil:
		case offset >= 0 && offset+l.Bits <= f.dataBits:
			d.addField(f, l, f.payloadBit+offset, l.Bits)
		default:
			d.addField(f, l, 0, 0)
		}
	}
}
