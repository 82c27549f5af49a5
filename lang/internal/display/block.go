package display

import (
	"bytes"

	"github.com/ibscript/ibscript/lang/internal/layout"
	"github.com/ibscript/ibscript/lang/internal/schema"
)

// blockBits bounds a block, so that a field which differs in every packet spoils only its neighbours.
const blockBits = 128

// block is neighbouring fields whose lines depend only on their bytes. While
// those stay as in the packet before, so does the text that they were rendered to.
type block struct {
	slot       int32
	start, end int // bytes from the slot
	at         int32
	seen       []byte // nil before the first packet
	line       Line
	fields     []*field
}

// isSteady reports whether a branch is a field that may join a block.
func (b *branch) isSteady() bool {
	f := b.field
	return f != nil && f.slot != layout.None && f.def.Step.Kind == schema.Run && !f.conditional && f.captured
}

// gather replaces steady fields by blocks of them.
func gather(branches []*branch) (gathered []*branch) {
	var open *block
	for _, b := range branches {
		if !b.isSteady() {
			gathered, open = append(gathered, b), nil
			continue
		}
		f := b.field
		end := f.offset + f.def.Type.Bits
		if open == nil || open.slot != f.slot || end-8*open.start > blockBits {
			open = &block{slot: f.slot, start: f.offset / 8, line: Line{Kind: RenderedLine}}
			gathered = append(gathered, &branch{block: open})
		}
		open.end, open.fields = (end+7)/8, append(open.fields, f)
	}
	return gathered
}

func (b *block) list(g *Page, p *layout.Packet, depth int, everything bool) {
	at := p.Pos[b.slot]
	if data := p.Data[int(at)+b.start : int(at)+b.end]; b.seen == nil || at != b.at || depth != b.line.Depth || !bytes.Equal(data, b.seen) {
		first := len(g.Lines)
		for _, f := range b.fields {
			f.list(g, p, depth, everything)
		}
		b.line.Text, g.Lines = g.Render(b.line.Text[:0], g.Lines[first:]), g.Lines[:first]
		b.at, b.seen, b.line.Depth = at, append(b.seen[:0], data...), depth
	}
	if len(b.line.Text) > 0 {
		g.add(&b.line)
	}
}
