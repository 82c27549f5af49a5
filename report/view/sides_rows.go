package view

import (
	"cmp"
	"slices"

	"github.com/ibscript/ibscript/internal/dec"
	"github.com/ibscript/ibscript/report/internal/web"
	"github.com/ibscript/ibscript/trace"
)

// changesOfRow is how many of the fields that differ stand at the start of a row.
const changesOfRow = 3

// longestNumber is the bits of a GID. A longer field is data.
const longestNumber = 128

// A pairedRow is an event beside its partner. The side that has none is nil.
type pairedRow struct {
	Kind       trace.DifferenceKind `json:"kind"`
	Connection int                  `json:"connection"`
	Sides      [2]*row              `json:"sides"`
}

// listPairs gives count rows, which begin at the row from.
func listPairs(c *pairCall) ([]pairedRow, error) {
	from, fromErr := c.number("from", 0)
	count, countErr := c.number("count", usualRows)
	l, err := c.listing()
	if err := cmp.Or(fromErr, countErr, err); err != nil {
		return nil, err
	}
	pairs := l.rows[min(from, len(l.rows)):]
	pairs = pairs[:min(len(pairs), count, mostRows)]
	answer := make([]pairedRow, len(pairs))
	var painters [2]*painter
	for side, run := range c.sides {
		level, err := run.level() // each run has compiled its own
		if err != nil {
			return nil, err
		}
		painters[side] = run.newPainter(level)
	}
	for i, p := range pairs {
		changes, err := l.FieldsOf(int(p[0]))
		if err != nil {
			return nil, err
		}
		answer[i] = pairedRow{Kind: l.kind(p), Connection: int(l.conversation(p)) + 1}
		for side, pt := range painters {
			answer[i].Sides[side], err = c.paintSide(pt, p, side, changes)
			if err != nil {
				return nil, err
			}
		}
	}
	return answer, nil
}

func (c *pairCall) paintSide(pt *painter, p pair, side int, changes []trace.FieldChange) (*row, error) {
	if p[side] < 0 {
		return nil, nil
	}
	event, err := c.event(p, side).event()
	if err != nil {
		return nil, err
	}
	rows := []row{pt.paint(event, int(p[side]))}
	for _, change := range changes[:min(len(changes), changesOfRow)] {
		rows[0].Columns = append(rows[0].Columns, cell{Label: change.Field, Text: web.Clip(dec.Printable(change.Values[side]), longestCell/4), Doc: change.Note})
	}
	return &rows[0], c.sides[side].markFindings(rows)
}

// pairedDetail is the field tree of one side of a row.
type pairedDetail struct {
	detail
	Event  int           `json:"event"`
	Fields []pairedField `json:"fields"`

	dataCounts bool
}

type pairedField struct {
	detailField
	// Twin is the index of the same field on the other side, or -1.
	Twin int `json:"twin"`
	// Mark is "differs", or "ignored" for a field whose other value does not count.
	Mark string `json:"mark,omitempty"`
}

const differs, ignored = "differs", "ignored"

// describePair gives both trees of a row. They have the fields that the decoders hide only if such a field differs.
func describePair(c *pairCall) (trees [2]*pairedDetail, err error) {
	row, rowErr := c.number("row", 0)
	l, err := c.listing()
	if err := cmp.Or(rowErr, err); err != nil {
		return trees, err
	}
	if row >= len(l.rows) {
		return trees, refuse("there is no row %d", row)
	}
	p := l.rows[row]
	changes, changesErr := l.FieldsOf(int(p[0]))
	trees, err = c.trees(p, "")
	if err := cmp.Or(changesErr, err); err != nil || p[0] < 0 || p[1] < 0 {
		return trees, err
	}
	if lacking := unlisted(trees, changes); len(lacking) > 0 {
		whole, err := c.trees(p, "1")
		if err != nil {
			return trees, err
		}
		if len(unlisted(whole, changes)) < len(lacking) {
			trees = whole
		}
	}
	lacking := unlisted(trees, changes)
	for side, tree := range trees {
		tree.add(lacking, side)
	}
	for side, tree := range trees {
		tree.mark(trees[1-side], changes)
	}
	return trees, nil
}

// unlisted returns the changes that neither tree has a line for, such as those in the message that a packet begins.
func unlisted(trees [2]*pairedDetail, changes []trace.FieldChange) []trace.FieldChange {
	return slices.DeleteFunc(slices.Clone(changes), func(c trace.FieldChange) bool { return len(trees[0].named(c))+len(trees[1].named(c)) > 0 })
}

func (d *pairedDetail) add(changes []trace.FieldChange, side int) {
	if len(changes) == 0 {
		return
	}
	// The data that such a field lies in differs too, and not by chance.
	d.dataCounts = true
	d.Fields = append(d.Fields, pairedField{detailField: detailField{Field: web.Field{Label: "other differences"}}})
	for _, change := range changes {
		line := web.Field{Depth: 1, Label: web.Text(change.Field), Text: web.Text(change.Values[side])}
		d.Fields = append(d.Fields, pairedField{detailField: detailField{line, subject{Name: change.Field}}})
	}
}

func (c *pairCall) trees(p pair, everything string) (trees [2]*pairedDetail, err error) {
	for side, ordinal := range p {
		if ordinal < 0 {
			continue
		}
		d, err := describeEvent(c.event(p, side).with("everything", everything))
		if err != nil {
			return trees, err
		}
		trees[side] = &pairedDetail{detail: d, Event: int(ordinal), Fields: make([]pairedField, len(d.Fields))}
		for i, field := range d.Fields {
			trees[side].Fields[i] = pairedField{detailField: field, Twin: -1}
		}
	}
	return trees, nil
}

// named returns the lines that a change may be about.
func (d *pairedDetail) named(change trace.FieldChange) (lines []int) {
	for i, f := range d.Fields {
		if change.Field == f.Name || change.Field == f.Side+f.Name || change.Field == f.Outer || "request."+f.Name == change.Field && f.Side == "" {
			lines = append(lines, i)
		}
	}
	return lines
}

// mark pairs each field with the next of its name in the other tree, marks those that differ, and opens the tree at the first.
func (d *pairedDetail) mark(other *pairedDetail, changes []trace.FieldChange) {
	key := func(f pairedField) [2]string { return [2]string{f.Side + f.Name, string(f.Label)} }
	waiting := map[[2]string][]int{}
	for i, f := range other.Fields {
		waiting[key(f)] = append(waiting[key(f)], i)
	}
	for i := range d.Fields {
		f := &d.Fields[i]
		if twins := waiting[key(*f)]; len(twins) > 0 {
			f.Twin, waiting[key(*f)] = twins[0], twins[1:]
		}
		if f.Depth > 0 && f.Twin >= 0 && other.Fields[f.Twin].Text != f.Text && (!d.dataCounts || f.Bits <= longestNumber) {
			f.Mark = ignored
		}
	}
	start := -1
	for _, change := range changes {
		lines := d.named(change)
		// Equal values differ too where they should have moved, as a PSN does with the first of its connection.
		isEqual := func(i int) bool { return d.Fields[i].Mark == "" && d.Fields[i].Twin >= 0 }
		if unequal := slices.DeleteFunc(slices.Clone(lines), isEqual); len(unequal) > 0 {
			lines = unequal
		}
		for _, i := range lines {
			d.markDifferent(i, change.Note)
		}
		if start < 0 && len(lines) > 0 {
			start = lines[0]
		}
	}
	for i := 0; start >= 0 && i < len(d.Fields); i++ {
		d.Fields[i].Start = i == start
	}
}

// markDifferent also opens the field's header.
func (d *pairedDetail) markDifferent(i int, note string) {
	d.Fields[i].Mark = differs
	if note != "" {
		d.Fields[i].Doc = web.Text(note+". ") + d.Fields[i].Doc
	}
	for i > 0 && d.Fields[i].Depth > 0 {
		i--
	}
	d.Fields[i].Folded = false
}
