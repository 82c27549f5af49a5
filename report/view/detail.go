package view

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/ibscript/ibscript/internal/dec"
	"github.com/ibscript/ibscript/report/internal/web"
)

const (
	detailLines = 3000
	// Of longer data the page gets so many bytes from each end.
	headBytes, tailBytes = 9216, 64
)

// detail is an event's field tree and bytes.
type detail struct {
	Frame    int           `json:"frame"`
	Seconds  string        `json:"seconds"`
	Fields   []detailField `json:"fields"`
	Captured int           `json:"captured"`
	Head     []byte        `json:"head,omitempty"`
	Tail     []byte        `json:"tail,omitempty"`
	Unknown  [][2]int      `json:"unknown,omitempty"`
}

type detailField struct {
	web.Field
	subject
}

func describeEvent(c *call) (detail, error) {
	level, levelErr := c.level()
	p, err := c.event()
	if err := cmp.Or(levelErr, err); err != nil {
		return detail{}, err
	}
	d := detail{Frame: p.Frame.Number, Seconds: web.SecondsIf(!p.Shape.Untimed, p.Frame.Time), Captured: len(p.Data), Head: p.Data, Unknown: p.UnknownRanges()}
	if len(p.Data) > headBytes+2*tailBytes {
		d.Head, d.Tail = p.Data[:headBytes], p.Data[(len(p.Data)-tailBytes)&^0xf:]
	}
	lines := c.program().TreeView(c.text("everything") != "").Lines(p)
	d.Fields = detailFieldsOf(lines[:min(len(lines), detailLines)], level, c.formats())
	if more := len(lines) - detailLines; more > 0 {
		words := fmt.Sprintf("%d more fields; ibscript show -V prints all", more)
		d.Fields = append(d.Fields, detailField{Field: web.Field{Label: "left out", Text: web.Text(words), Color: "gray"}})
	}
	return d, nil
}

// detailFieldsOf puts the headers of a request and of its response at the top of the tree, where
// each can be folded. They are named as a condition names them: request.mad, response.mad.
func detailFieldsOf(lines []*dec.Line, level *dec.Level, chosen formats) (all []detailField) {
	var fields []web.Field
	var sides []string
	var in layer
	side, outer := "", outerLayersOf(lines)
	for _, line := range lines {
		if beginsLayer(line) {
			in = layer{line.Header, line.Bit}
		}
		shown := *line
		switch {
		case line.IsTitle():
			side = line.Label + "."
			continue
		case line.Depth == 0:
			side = ""
		case side != "":
			shown.Depth--
		}
		shown.Text = []byte(chosen.applyToLine(line))
		fields, sides = append(fields, web.FieldOf(&shown)), append(sides, side)
		all = append(all, detailField{subject: outer.place(subjectOfLine(line), in)})
	}
	web.Arrange(fields)
	startAtLevel(fields, level)
	for i, field := range fields {
		if field.Depth == 0 {
			field.Label = web.Text(sides[i]) + field.Label
		}
		if sides[i] == responseSide {
			all[i].Side = responseSide
		}
		all[i].Field = field
	}
	return all
}

// startAtLevel has the tree of an event above the packet open at the level's own header, unless something is red.
func startAtLevel(fields []web.Field, level *dec.Level) {
	own := slices.IndexFunc(fields, func(f web.Field) bool {
		return level.Header != nil && f.Depth == 0 && string(f.Label) == level.Header.Name
	})
	start := slices.IndexFunc(fields, func(f web.Field) bool { return f.Start })
	if own >= 0 && start >= 0 && fields[start].Color != "red" {
		fields[start].Start, fields[own].Start = false, true
	}
}
