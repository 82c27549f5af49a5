package view

import (
	"slices"
	"strings"

	"github.com/ibscript/ibscript/internal/dec"
	"github.com/ibscript/ibscript/report/internal/web"
)

const (
	listedFrames = 256 // of a row
	cellsOfGroup = 48
	groupsOfRow  = 24
	longestCell  = 160 // in bytes
)

// A row is one event, as groups of labelled cells.
type row struct {
	Event int `json:"event"`
	Frame int `json:"frame"`
	// Frames are the first of those that it is made of. Count counts them all, and Last is the last.
	Frames  []int  `json:"frames"`
	Count   int    `json:"count"`
	Last    int    `json:"last"`
	Time    int64  `json:"time"`
	Seconds string `json:"seconds"`
	web.Way
	Columns  []cell       `json:"columns,omitempty"`
	Groups   []group      `json:"groups"`
	Findings []rowFinding `json:"findings,omitempty"`
}

// A group is the cells of one header. One with no Header is a notice, or the arrow before a response.
type group struct {
	Header string `json:"header,omitempty"`
	Label  string `json:"label"`
	Doc    string `json:"doc,omitempty"`
	Color  string `json:"color,omitempty"`
	// Serial numbers the header among all, so that neighbours can be given different colours.
	Serial int    `json:"serial"`
	Cells  []cell `json:"cells"`

	header    *dec.Header
	bit, bits int
}

type cell struct {
	Label string `json:"label,omitempty"`
	Text  string `json:"text"`
	Doc   string `json:"doc,omitempty"`
	Color string `json:"color,omitempty"`
	subject
}

// painter makes rows. A header gives the values in its summary, or all its fields if the user has opened it.
// A field that the decoder shows in red is added wherever it is.
type painter struct {
	level         *dec.Level
	summary, tree *dec.View
	compass       *web.Compass
	formats       formats
	opened        []string
	columns       []column
}

type column struct {
	name   string
	getter *dec.Getter
	print  *dec.Formatter
}

// newPainter reads how the user wants rows to be shown.
func (c *call) newPainter(level *dec.Level) *painter {
	program := c.program()
	pt := &painter{
		level: level, summary: program.SummaryView(), tree: program.TreeView(false), compass: web.NewCompass(program),
		formats: c.formats(), opened: strings.Fields(c.text("open")),
	}
	for _, name := range strings.Fields(c.text("columns")) {
		col := column{name: name}
		// The column stays empty on a level that lacks its field, or while a decoder does.
		if e, err := program.Expr(dec.Plain("column", name)); err == nil && offers(level, e.Usage) && e.Type().Kind != dec.KindHeader {
			col.getter, col.print = e.Getter(), e.Formatter()
		}
		pt.columns = append(pt.columns, col)
	}
	return pt
}

func (pt *painter) paint(p *dec.Packet, ordinal int) row {
	frames := framesOf(p)
	r := row{
		Event: ordinal, Frame: p.Frame.Number, Frames: slices.Clone(frames[:min(len(frames), listedFrames)]),
		Count: len(frames), Last: frames[len(frames)-1],
		Time: p.Frame.Time, Seconds: web.SecondsIf(!p.Shape.Untimed, p.Frame.Time), Way: pt.compass.Of(p), Groups: []group{},
	}
	for _, col := range pt.columns {
		r.Columns = append(r.Columns, pt.columnCell(col, p))
	}
	tree := pt.tree.Lines(p)
	r.Groups = append(r.Groups, pt.summaryGroups(p, tree)...)
	var heading *dec.Line
	for _, line := range tree {
		if beginsLayer(line) {
			heading = line
		}
		if line.Kind == dec.FieldLine && (line.Color == "red" || slices.Contains(pt.opened, line.Header.Name)) {
			r.Groups = pt.addField(r.Groups, line, heading)
		}
	}
	r.Groups = r.Groups[:min(len(r.Groups), groupsOfRow)]
	markResponse(r.Groups)
	markOuter(r.Groups, tree)
	return r
}

func (pt *painter) summaryGroups(p *dec.Packet, tree []*dec.Line) (groups []group) {
	for _, line := range pt.telling(pt.summary.Lines(p)) {
		groups = append(groups, pt.summarize(line, p, tree))
	}
	return groups
}

// markOuter tells the cells of a tunnel's outer headers which layer they are in.
func markOuter(groups []group, tree []*dec.Line) {
	outer := outerLayersOf(tree)
	for _, g := range groups {
		for i := range g.Cells {
			g.Cells[i].subject = outer.place(g.Cells[i].subject, layer{g.header, g.bit})
		}
	}
}

// markResponse tells the cells after the arrow that they are the response's.
func markResponse(groups []group) {
	arrow := slices.IndexFunc(groups, func(g group) bool { return g.Header == "" && len(g.Cells) == 0 })
	for i := arrow + 1; arrow >= 0 && i < len(groups); i++ {
		for j := range groups[i].Cells {
			if groups[i].bit > 0 { // a tracker's header is neither side's
				groups[i].Cells[j].Side = responseSide
			}
		}
	}
}

// telling leaves out of a summary the headers that only carry what the row is about, and puts the level's own header first.
func (pt *painter) telling(summary []*dec.Line) (lines []*dec.Line) {
	var names []web.Text
	hasContents := false // a decoder reads the data of several packets
	for _, line := range summary {
		if h := line.Header; h != nil {
			names = append(names, web.Text(h.Name))
			hasContents = hasContents || !h.Extern && h.Level != nil && h.Level.Index > 0
		}
	}
	for _, line := range summary {
		h := line.Header
		switch {
		case h != nil && h == pt.level.Header:
			lines = slices.Insert(lines, 0, line)
		case h == nil || h.Level == nil || line.Color != "" || slices.Contains(pt.opened, h.Name):
			lines = append(lines, line)
		case hasContents && (h.Extern || h.Level.Index == 0), !h.Extern && web.OnlyTransports(web.Text(h.Name), names):
		default:
			lines = append(lines, line)
		}
	}
	return lines
}

func (pt *painter) columnCell(col column, p *dec.Packet) cell {
	made := cell{Label: dec.Printable(col.name), subject: subject{Name: col.name}}
	if col.getter == nil {
		return made
	}
	if value := col.getter.First(p); value.State != dec.Absent {
		made.subject = subjectOf(strings.TrimPrefix(col.name, responseSide), value)
		made.Side = strings.TrimSuffix(col.name, made.Name)
		made.Text = clip(pt.formats.apply(made.Name, value, col.print.String(p)))
	}
	return made
}

func groupOf(h *dec.Header) group {
	return group{Header: h.Name, Label: h.Name, Doc: h.Doc, Serial: h.ID, Cells: []cell{}, header: h}
}

func (pt *painter) summarize(line *dec.Line, p *dec.Packet, tree []*dec.Line) group {
	switch {
	case line.Kind == dec.NoticeLine:
		return group{Label: line.Label, Color: line.Color, Cells: []cell{{Text: clip(string(line.Text))}}}
	case line.IsTitle():
		return group{Label: line.Label, Cells: []cell{}}
	}
	g := groupOf(line.Header)
	g.Label, g.Color, g.bit, g.bits = line.Label, line.Color, line.Bit, line.Bits
	isOpen := slices.Contains(pt.opened, g.Header)
	for _, from := range line.Cells(p) {
		made := cell{Label: from.Label, Text: from.Text}
		if from.Field != nil {
			at := slices.IndexFunc(tree, func(l *dec.Line) bool { return l.Field == from.Field && g.holds(l) })
			if at >= 0 && isOpen {
				continue // it comes with the other fields, in their order
			} else if at >= 0 {
				made.Color = tree[at].Color
			}
			if strings.EqualFold(made.Label, g.Label) {
				made.Label = from.Field.Name
			}
			made.Doc, made.subject = from.Field.Doc, subjectOf(from.Field.FullName(), from.Value)
			made.Text = pt.formats.apply(made.Name, from.Value, from.Text)
		}
		if from.Unit != "" && from.Unit != made.Label {
			made.Text += " " + from.Unit
		}
		made.Text = clip(made.Text)
		g.Cells = append(g.Cells, made)
	}
	return g
}

// holds tells the group of a field's own header from that of another like it, as in a request and its response.
func (g *group) holds(field *dec.Line) bool {
	return g.Header == field.Header.Name && (g.bits == 0 || field.Bits == 0 || field.Bit >= g.bit && field.Bit < g.bit+g.bits)
}

// addField gives a field a cell if it has none, and its header a group. heading begins the layer that it is in.
func (pt *painter) addField(groups []group, line, heading *dec.Line) []group {
	isOwn := heading != nil && heading.Header == line.Header // and not that of an embedded header
	at := slices.IndexFunc(groups, func(g group) bool { return g.holds(line) && (!isOwn || g.bit == heading.Bit) })
	if at < 0 {
		g := groupOf(line.Header)
		g.bit = line.Bit
		if isOwn {
			g.bit, g.bits = heading.Bit, heading.Bits
		}
		at = slices.IndexFunc(groups, func(later group) bool { return line.Bits > 0 && later.bit > line.Bit })
		if at < 0 {
			at = len(groups)
		}
		groups = slices.Insert(groups, at, g)
	}
	g, made := &groups[at], cell{Label: line.Label, Doc: line.Doc, Color: line.Color, subject: subjectOfLine(line)}
	isShown := func(other cell) bool { return other.Name == made.Name && other.Value == made.Value }
	if len(g.Cells) < cellsOfGroup && !slices.ContainsFunc(g.Cells, isShown) {
		made.Text = clip(pt.formats.applyToLine(line))
		g.Cells = append(g.Cells, made)
	}
	return groups
}

func clip(text string) string { return web.Clip(text, longestCell) }
