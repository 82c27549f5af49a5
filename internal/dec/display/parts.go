package display

import (
	"cmp"
	"slices"
	"strconv"

	"github.com/ibscript/ibscript/internal/dec/layout"
	"github.com/ibscript/ibscript/internal/dec/schema"
)

var sideNames = map[schema.Side]string{schema.Request: "request", schema.Response: "response"}

func partOf(shape *layout.Shape, instance int32) layout.Part {
	return shape.Parts[shape.Instances[instance].Part]
}

// outermost returns the instances that lie directly in an event's buffers: the
// request's before the response's, and on each side frames before what was reassembled.
func outermost(sch *schema.Schema, shape *layout.Shape) (instances []int32) {
	for i := range shape.Instances {
		if inst := &shape.Instances[i]; !inst.IsRoot() && shape.Instances[inst.Parent].IsRoot() {
			instances = append(instances, int32(i))
		}
	}
	reassembled := func(i int32) uint64 {
		return layout.Bit(shape.Instances[shape.Instances[i].Parent].Header != sch.Frame)
	}
	slices.SortStableFunc(instances, func(a, b int32) int {
		return cmp.Or(cmp.Compare(partOf(shape, a).Side, partOf(shape, b).Side), cmp.Compare(reassembled(a), reassembled(b)))
	})
	return instances
}

// outranked reports whether a better part of the same side holds an attached
// header too, as a reassembled table holds the records of its first segment.
func outranked(shape *layout.Shape, index int32) bool {
	inst, part := &shape.Instances[index], partOf(shape, index)
	better := func(other layout.Part) bool { return other.Side == part.Side && other.Rank < part.Rank }
	if inst.Group != index || !slices.ContainsFunc(shape.Parts, better) {
		return false
	}
	for i := shape.Latest[inst.Header.ID]; i != layout.None; i = shape.Instances[i].Previous {
		if better(partOf(shape, i)) {
			return true
		}
	}
	return false
}

// section is a run of top-level headers. Those of a request or a response stand under a title.
type section struct {
	title    *Line
	branches []*branch
	frames   *Line // lists the frames of an event above the packet
}

func (t treeBinder) sections(sch *schema.Schema) []section {
	leading, trailing := supplied(sch, t.shape)
	sections, side := make([]section, 1), schema.Either
	add := func(b *branch, on schema.Side) {
		if on != side {
			side, sections = on, append(sections, section{})
			if on != schema.Either {
				sections[len(sections)-1].title = &Line{Kind: HeaderLine, Label: sideNames[on], Header: sch.Frame}
			}
		}
		last := &sections[len(sections)-1]
		last.branches = append(last.branches, b)
	}
	for _, h := range leading {
		add(t.extern(h), schema.Either)
		if h != sch.Frame {
			sections[0].frames = &Line{Kind: FieldLine, Depth: 1, Label: "frames", Header: h}
		}
	}
	if sections[0].frames != nil {
		sections = append(sections, section{})
	}
	for _, index := range outermost(sch, t.shape) {
		add(t.instance(index), partOf(t.shape, index).Side)
	}
	for _, h := range trailing {
		add(t.extern(h), schema.Either)
	}
	return sections
}

func (s *section) list(g *Page, p *layout.Packet, everything bool) {
	g.margin = 0
	if s.title != nil {
		g.add(s.title)
		g.margin = 1
	}
	for _, b := range s.branches {
		b.list(g, p, 0, everything)
	}
	s.listFrames(g, p)
}

func (s *section) listFrames(g *Page, p *layout.Packet) {
	if s.frames != nil && len(p.Frames) > 0 {
		s.frames.Text = appendNumbers(s.frames.Text[:0], p.Frames, ", ")
		g.add(s.frames)
	}
}

func appendNumbers(out []byte, numbers []int, separator string) []byte {
	for i, n := range numbers {
		if i > 0 {
			out = append(out, separator...)
		}
		out = strconv.AppendInt(out, int64(n), 10)
	}
	return out
}
