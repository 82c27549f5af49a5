package display

import (
	"strings"

	"github.com/ibscript/ibscript/internal/dec/expr"
	"github.com/ibscript/ibscript/internal/dec/layout"
	"github.com/ibscript/ibscript/internal/dec/schema"
)

// Span is a range of a packet's data.
type Span struct {
	Start, End int
	Label      string
}

// Buffers splits an event's data into the parts that it was composed of.
func Buffers(sch *schema.Schema, p *layout.Packet) (buffers []Span) {
	for i := range p.Shape.Instances {
		inst := &p.Shape.Instances[i]
		if !inst.IsRoot() {
			continue
		}
		span := Span{min(int(p.Pos[inst.Slot]), len(p.Data)), len(p.Data), sideNames[partOf(p.Shape, int32(i)).Side]}
		if inst.Header != sch.Frame {
			span.Label = strings.TrimSpace(span.Label + " data, reassembled")
		}
		if n := len(buffers); n > 0 {
			buffers[n-1].End = span.Start
		}
		buffers = append(buffers, span)
	}
	if buffers == nil {
		return []Span{{End: len(p.Data)}}
	}
	return buffers
}

// Spans appends the bytes that an expression reads, through any lets.
func Spans(out []Span, e *schema.Expr, p *layout.Packet) []Span {
	s := spanner{p, out}
	s.expression(e, layout.None)
	return s.spans
}

type spanner struct {
	p     *layout.Packet
	spans []Span
}

func (s *spanner) addBits(first, count int) {
	if start, end := first/8, min((first+count+7)/8, len(s.p.Data)); count > 0 && start < end {
		s.spans = append(s.spans, Span{Start: start, End: end})
	}
}

func (s *spanner) expression(e *schema.Expr, scope int32) {
	binder := expr.ShapeBinder{Shape: s.p.Shape, Scope: scope}
	switch {
	case e.Op == schema.Slice, e.Op == schema.Load && e.Ref.Header.Extern && e.Type.Stringlike():
		for _, v := range expr.NewReader(e, binder).All(s.p) {
			s.borrowed(v.Bytes)
		}
	case e.Op == schema.Element:
		first := len(s.spans)
		s.expression(e.Args[0], scope)
		index, arrays := expr.NewReader(e.Args[1], binder).First(s.p), s.spans[first:]
		s.spans = s.spans[:first]
		for _, array := range arrays {
			if index.State == layout.Known && e.Type.Bits > 0 && index.Num < uint64(8*(array.End-array.Start)/e.Type.Bits) {
				s.addBits(8*array.Start+int(index.Num)*e.Type.Bits, e.Type.Bits)
			}
		}
	case e.Op == schema.Layers:
		for _, arg := range e.Args[1:] {
			s.expression(arg, scope)
		}
	case e.Ref != nil && !e.Ref.Header.Extern:
		for _, loc := range s.p.Shape.Resolve(e.Ref, scope, nil) {
			s.place(loc)
		}
	default:
		for _, arg := range e.Args {
			s.expression(arg, scope)
		}
	}
}

// borrowed adds bytes if they are a part of the packet's data.
func (s *spanner) borrowed(value []byte) {
	data := s.p.Data
	if at := cap(data) - cap(value); len(value) > 0 && at >= 0 && at < len(data) && &data[at] == &value[0] {
		s.addBits(8*at, 8*len(value))
	}
}

func (s *spanner) place(loc layout.Loc) {
	if loc.State != layout.Known {
		return
	}
	slot, _ := s.p.Shape.StartSlot(loc)
	switch def, pos := loc.Def, s.p.Pos; {
	case def == nil:
		s.addBits(8*int(pos[slot]), 8*int(pos[slot+1]-pos[slot]))
	case def.Computed:
		s.expression(def.Let, loc.Instance)
	case def.Step.Kind == schema.Run:
		s.addBits(8*int(pos[slot])+s.p.Shape.Offset(loc.Instance, def), def.Type.Bits)
	default:
		s.addBits(8*int(pos[slot]), int(pos[slot+2])*def.Type.Unit())
	}
}
