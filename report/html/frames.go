package html

import (
	"cmp"
	"slices"
	"strings"

	"github.com/ibscript/ibscript/internal/dec"
)

// A frame is one rung of a ladder.
type frame struct {
	Time string `json:"time"`
	From text   `json:"from,omitempty"`
	To   text   `json:"to,omitempty"`
	// Back says that the sender is the side that was connected to, or asked.
	Back bool `json:"back,omitempty"`
	// Label is the frame's summary, Tone its kind, and Gap the PSNs that it skips.
	Label []text `json:"label"`
	Tone  string `json:"tone,omitempty"`
	Gap   uint64 `json:"gap,omitempty"`
	// Tree indexes the page's lines. Head and Tail are the bytes that are kept from each end of those Captured.
	Tree     []int  `json:"tree,omitempty"`
	Captured int    `json:"captured"`
	Head     []byte `json:"head,omitempty"`
	Tail     []byte `json:"tail,omitempty"`

	fields               []*field
	headers              []*dec.Header
	payloadBit, dataBits int
}

const (
	maxFieldsHeld = 400_000 // of one trace, which is more than a page has room for
	maxFields     = 400
	keptBytes     = 384 // holds a MAD
	keptOfAnchor  = 4400
	tailBytes     = 16 // holds the CRCs
)

// addressFields name a frame's sender and receiver, the most telling pair first.
var addressFields = [][2]string{{"lrh.slid", "lrh.dlid"}, {"grh.sgid", "grh.dgid"}, {"ip.src", "ip.dst"}, {"eth.src", "eth.dst"}}

// describer turns packets into frames.
type describer struct {
	program             *dec.Program
	summary, tree       *dec.View
	addresses           [][2]*dec.Getter
	gap                 *dec.Getter
	tones               []tone
	routed, back, isMAD *dec.Matcher
	err                 error // the first field that the decoders lack

	known      map[field]*field // most lines recur from frame to frame
	fieldsHeld int
}

type tone struct {
	name string
	is   *dec.Matcher
}

func newDescriber(program *dec.Program) (*describer, error) {
	d := &describer{program: program, summary: program.SummaryView(), tree: program.TreeView(false), known: map[field]*field{}}
	for _, pair := range addressFields {
		d.addresses = append(d.addresses, [2]*dec.Getter{d.getter(pair[0]), d.getter(pair[1])})
	}
	d.gap, d.isMAD = d.getter("rc.gap"), d.matcher("mad.tid >= 0")
	d.routed, d.back = d.matcher("mad.mgmt_class == SUBN_DIRECTED_ROUTE"), d.matcher("conn.direction == 1 || mad.response")
	d.tones = []tone{
		{"bad", d.matcher("aeth.kind != ACK || icrc.ok == 0 || vcrc.ok == 0 || mad.status != 0 || frame.malformed")},
		{"resent", d.matcher("rc.retransmit || rc.late || rc.duplicate || cm.repeat")},
		{"reply", d.matcher("aeth || rc.read_index >= 0 || mad.response")},
	}
	return d, d.err
}

func (d *describer) getter(source string) *dec.Getter {
	e, err := d.program.Expr(dec.Plain("report", source))
	if err != nil {
		d.err = cmp.Or(d.err, err)
		return nil
	}
	return e.Getter()
}

func (d *describer) matcher(source string) *dec.Matcher {
	c, err := d.program.Condition(dec.Plain("report", source))
	if err != nil {
		d.err = cmp.Or(d.err, err)
		return nil
	}
	return c.Matcher()
}

func (d *describer) describe(p *dec.Packet, isAnchor bool) *frame {
	f := &frame{Time: seconds(p.Frame.Time), Captured: len(p.Data), Back: d.back.Eval(p) == dec.True}
	for _, t := range d.tones {
		if f.Tone == "" && t.is.Eval(p) == dec.True {
			f.Tone = t.name
		}
	}
	if gap := d.gap.First(p); gap.State == dec.Known {
		f.Gap = gap.Num
	}
	d.label(f, p)
	if d.fieldsHeld > maxFieldsHeld && !isAnchor {
		return f
	}
	lines := d.tree.Lines(p)
	f.fields = slices.Grow(f.fields, min(len(lines), maxFields+1))
	for _, l := range lines {
		if l.Depth == 0 && l.Header != nil {
			f.headers = append(f.headers, l.Header)
		}
		if l.Kind == dec.FieldLine && l.Header.Name == "payload" && l.Bits > 0 {
			f.payloadBit, f.dataBits = l.Bit, l.Bits
		}
		d.addField(f, l, l.Bit, l.Bits)
	}
	d.fieldsHeld += len(f.fields)
	kept := keptBytes
	if isAnchor {
		kept = keptOfAnchor
	}
	if len(p.Data) <= kept+2*tailBytes {
		f.Head = slices.Clone(p.Data)
	} else {
		f.Head, f.Tail = slices.Clone(p.Data[:kept]), slices.Clone(p.Data[(len(p.Data)-tailBytes)&^0xf:])
	}
	return f
}

func (d *describer) addField(f *frame, l *dec.Line, bit, bits int) {
	switch {
	case len(f.fields) < maxFields:
		line := field{l.Depth, bit, bits, l.Label, clip(string(l.Text), maxText/2), l.Doc, l.Color}
		known := d.known[line]
		if known == nil {
			known = new(line)
			d.known[line] = known
		}
		f.fields = append(f.fields, known)
	case len(f.fields) == maxFields:
		f.fields = append(f.fields, &field{label: "Further fields are left out"})
	}
}

// label names a frame's ends, and sums up what else it says.
func (d *describer) label(f *frame, p *dec.Packet) {
	f.From, f.To = d.ends(p, f.Back)
	isMAD := d.isMAD.Eval(p) == dec.True
	for _, l := range d.summary.Lines(p) {
		words := string(l.Text)
		switch {
		case l.Kind == dec.NoticeLine:
			f.Label = append(f.Label, text(l.Label+": "+words))
		case l.Header.Name == "conn", l.Header.Name == "bth" && isMAD:
		case slices.Contains([]string{"lrh", "grh", "ip"}, l.Header.Name) && strings.Count(words, " > ") == 1 && !strings.HasSuffix(words, " CE"):
		default:
			f.Label = append(f.Label, text(words))
		}
	}
	for comment := range strings.Lines(p.Frame.Comment) {
		if len(f.Label) < maxListed {
			f.Label = append(f.Label, text("comment: "+strings.TrimSuffix(comment, "\n")))
		}
	}
}

// ends names a frame's sender and receiver, if it has addresses.
func (d *describer) ends(p *dec.Packet, back bool) (from, to text) {
	// A directed route has no addresses: both LIDs are the permissive one.
	switch routed := d.routed.Eval(p) == dec.True; {
	case routed && back:
		return "directed route", "requester"
	case routed:
		return "requester", "directed route"
	}
	for i, pair := range d.addresses {
		sender, receiver := pair[0].First(p), pair[1].First(p)
		if sender.State != dec.Known || receiver.State != dec.Known {
			continue
		}
		from, to = text(dec.FormatRaw(sender)), text(dec.FormatRaw(receiver))
		if i == 0 {
			return "LID " + from, "LID " + to
		}
		return from, to
	}
	return "", ""
}

// addMessage adds to a message's first frame the headers that only the whole message has, such as SRP's or a user's own.
func (d *describer) addMessage(f *frame, message *dec.Packet) {
	if f.fields == nil {
		return
	}
	isNew := func(l *dec.Line) bool {
		return l.Header != nil && l.Header.Name != "msg" && !slices.Contains(f.headers, l.Header)
	}
	var parts []string
	for _, l := range d.summary.Lines(message) {
		if isNew(l) {
			parts = append(parts, string(l.Text))
		}
	}
	if len(parts) > 0 {
		f.Label = slices.Insert(f.Label, 0, text(strings.Join(parts, " ")))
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
		case !wanted:
		case offset >= 0 && offset+l.Bits <= f.dataBits:
			d.addField(f, l, f.payloadBit+offset, l.Bits)
		default:
			d.addField(f, l, 0, 0)
		}
	}
}
