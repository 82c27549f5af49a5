package view

import (
	"fmt"

	"github.com/ibscript/ibscript/report/internal/web"
)

const (
	detailFields = 3000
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
}

type detailField struct {
	web.Field
	subject
}

func describeEvent(c *call) (detail, error) {
	p, err := c.event()
	if err != nil {
		return detail{}, err
	}
	d := detail{Frame: p.Frame.Number, Seconds: web.Seconds(p.Frame.Time), Captured: len(p.Data), Head: p.Data}
	if len(p.Data) > headBytes+2*tailBytes {
		d.Head, d.Tail = p.Data[:headBytes], p.Data[(len(p.Data)-tailBytes)&^0xf:]
	}
	lines, chosen := c.program().TreeView(c.text("everything") != "").Lines(p), c.formats()
	fields := make([]web.Field, min(len(lines), detailFields))
	for i := range fields {
		line := *lines[i]
		line.Text = []byte(chosen.applyToLine(&line))
		fields[i] = web.FieldOf(&line)
	}
	web.Arrange(fields)
	for i, field := range fields {
		d.Fields = append(d.Fields, detailField{field, subjectOfLine(lines[i])})
	}
	if more := len(lines) - len(fields); more > 0 {
		words := fmt.Sprintf("%d more fields; ibscript show -V prints all", more)
		d.Fields = append(d.Fields, detailField{Field: web.Field{Label: "left out", Text: web.Text(words), Color: "gray"}})
	}
	return d, nil
}
