package html

import (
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

	fields               []field
	headers              []*dec.Header
	payloadBit, dataBits int
}

// A field is a line of a tree before its words are shared.
type field struct {
	depth, bit, bits        int
	label, text, doc, color string
}

// A line is depth, bit and bits, then label, text, doc and color as indexes of the page's words.
type line [7]int

const (
	maxFieldsHeld = 400_000 // of one trace, which is more than a page has room for
	maxFields     = 400
	keptBytes     = 384 // holds a MAD
	keptOfAnchor  = 4400
	tailBytes     = 16 // holds the CRCs
)

// describer turns packets into frames.
type describer struct {
	*fields
	summary, tree *dec.View
	tones         []tone
	gap           *dec.Getter
	routed, back  *dec.Matcher
	isMessage     *dec.Condition
	fieldsHeld    int
	sawConnection bool
}

type tone struct {
	name string
	is   *dec.Matcher
}

func newDescriber(program *dec.Program) (*describer, error) {
	d := &describer{fields: newFields(program), summary: program.SummaryView(), tree: program.TreeView(false)}
	d.gap, d.isMessage = d.getter("rc.gap"), d.condition("msg")
	d.routed, d.back = d.matcher("mad.mgmt_class == SUBN_DIRECTED_ROUTE"), d.matcher("conn.direction == 1 || mad.response")
	d.tones = []tone{
		{"bad", d.matcher("aeth.kind != ACK || icrc.ok == 0 || vcrc.ok == 0 || mad.status != 0 || frame.malformed")},
		{"resent", d.matcher("rc.retransmit || rc.late || rc.duplicate || cm.repeat")},
		{"reply", d.matcher("aeth || rc.read_index >= 0 || mad.response")},
	}
	return d, d.err
}

func (d *describer) describe(p *dec.Packet, isAnchor bool) *frame {
	f := &frame{Time: seconds(p.Frame.Time), Captured: len(p.Data), Back: d.back.Eval(p) == dec.True}
	for _, t := range d.tones {
		if f.Tone == "" && t.is.Eval(p) == dec.True {
			f.Tone = t.name
		}
	}
	d.sawConnection = d.sawConnection || d.connection.First(p).State == dec.Known
	if gap := d.gap.First(p); gap.State == dec.Known {
		f.Gap = gap.Num
	}
	d.label(f, p)
	if d.fieldsHeld > maxFieldsHeld && !isAnchor {
		return f
	}
	for _, l := range d.tree.Lines(p) {
		if l.Depth == 0 && l.Header != nil {
			f.headers = append(f.headers, l.Header)
		}
		if l.Kind == dec.FieldLine && l.Header.Name == "payload" && l.Bits > 0 {
			f.payloadBit, f.dataBits = l.Bit, l.Bits
		}
		f.addField(l, l.Bit, l.Bits)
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

func (f *frame) addField(l *dec.Line, bit, bits int) {
	switch {
	case len(f.fields) < maxFields:
		f.fields = append(f.fields, field{l.Depth, bit, bits, l.Label, clip(string(l.Text), maxText/2), l.Doc, l.Color})
	case len(f.fields) == maxFields:
		f.fields = append(f.fields, field{label: "Further fields are left out"})
	}
}

// label names a frame's ends, and sums up what else it says.
func (d *describer) label(f *frame, p *dec.Packet) {
	from, to, pair := d.ends(p)
	if pair >= 0 {
		prefix := ""
		if pair == 0 {
			prefix = "LID "
		}
		f.From, f.To = text(prefix+dec.FormatRaw(from)), text(prefix+dec.FormatRaw(to))
	}
	// A directed route has no addresses: both LIDs are the permissive one.
	if d.routed.Eval(p) == dec.True {
		if f.From, f.To = "requester", "directed route"; f.Back {
			f.From, f.To = f.To, f.From
		}
	}
	isMAD := d.transaction.First(p).State == dec.Known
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
			f.addField(l, f.payloadBit+offset, l.Bits)
		default:
			f.addField(l, 0, 0)
		}
	}
}

// sharer stores each word and each line of the page's trees once.
type sharer struct {
	page  *content
	words map[string]int
	lines map[line]int
}

// share gives a frame its tree and bytes if they fit, and otherwise takes them away.
func (s *sharer) share(f *frame, room *budget) {
	fits := room.spend((len(f.Head)+len(f.Tail))*4/3 + 40 + 7*len(f.fields))
	word := func(w string) int { return intern(s.words, &s.page.Words, w, text(w), room, &fits) }
	for _, from := range f.fields {
		l := line{from.depth, from.bit, from.bits, word(from.label), word(from.text), word(from.doc), word(from.color)}
		f.Tree = append(f.Tree, intern(s.lines, &s.page.Lines, l, l, room, &fits))
	}
	if f.fields = nil; !fits {
		f.Tree, f.Head, f.Tail = nil, nil, nil
	}
}

func intern[K comparable, V any](index map[K]int, list *[]V, key K, value V, room *budget, fits *bool) int {
	i, known := index[key]
	if !known && *fits {
		if *fits = room.take(value); *fits {
			i = len(*list)
			index[key], *list = i, append(*list, value)
		}
	}
	return i
}
