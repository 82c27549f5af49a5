package encode

import (
	"fmt"
	"slices"

	"github.com/ibscript/ibscript/internal/dec/codec"
	"github.com/ibscript/ibscript/internal/dec/schema"
)

// draft is a frame in the making.
type draft struct {
	*Encoder
	root      *node
	nodes     []*node // each after its parent
	instances map[*schema.Header][]*node
	lets      []goal // settings of computed fields
	data      []byte
	placed    []*cell // what has a place in data, in the order of its ends
	err       error

	editing   bool // the layout is that of a decoded frame
	overruled bool // a setting contradicts an attachment's condition
	pass      int
	unsettled bool
	epoch     int      // values remembered in an earlier one are stale
	trace     *[]*cell // collects the fields that an expression reads
}

// node is one instance of a header.
type node struct {
	header *schema.Header
	via    *cell // the field that holds it
	cells  []*cell
	named  bool // the settings call for it
	pass   int  // the last that laid it out
	start  int
}

// origin says where a field's value comes from.
type origin uint8

const (
	open   origin = iota // its default, or zero
	chosen               // the builder, or the frame being edited
	given                // a setting
)

// cell is one field of an instance.
type cell struct {
	owner    *node
	field    *schema.Field // nil for reserved bytes
	origin   origin
	num      uint64
	setting  *Setting
	elements map[int]*Setting
	children []*node
	forced   bool // a condition depends on num, so no length may be inferred into it

	def        *schema.Def // as laid out
	pass       int
	bit        int // where it starts
	size, used int // of a byte string or an array: its bytes, and its bytes or elements

	busy  bool
	epoch int
	memo  value
}

func (e *Encoder) newDraft(root *schema.Header) *draft {
	d := &draft{Encoder: e, instances: map[*schema.Header][]*node{}, epoch: 1}
	d.root = d.add(root, nil)
	d.root.named = true
	d.addEmbedded(d.root, 0)
	return d
}

func (d *draft) fail(format string, args ...any) {
	if d.err == nil {
		d.err = fmt.Errorf(format, args...)
	}
}

func (d *draft) add(h *schema.Header, via *cell) *node {
	if len(d.nodes) == maxHeaders {
		d.fail("the packet would hold more than %d headers", maxHeaders)
	}
	n := &node{header: h, via: via, pass: d.pass}
	d.nodes, d.instances[h] = append(d.nodes, n), append(d.instances[h], n)
	if via != nil {
		via.children = append(via.children, n)
	}
	d.epoch++
	return n
}

// child returns a header within a field, and makes it and those before it if need be.
func (d *draft) child(c *cell, h *schema.Header, index int, named bool) *node {
	for len(c.children) <= index {
		d.addEmbedded(d.add(h, c), 0)
	}
	for i := index; named && i >= 0 && !c.children[i].named; i-- {
		c.children[i].named = true
	}
	return c.children[index]
}

// addEmbedded makes the headers that an instance always embeds, so that conditions can read them.
func (d *draft) addEmbedded(n *node, depth int) {
	for _, step := range n.header.Body {
		if step.Kind == schema.Embed && !step.Defs[0].Type.Array && depth < codec.MaxSelfNesting && d.err == nil {
			d.addEmbedded(d.add(step.Defs[0].Type.Header, n.cell(step.Defs[0].Field)), depth+1)
		}
	}
}

func (n *node) cell(f *schema.Field) *cell {
	if c := n.find(f); c != nil {
		return c
	}
	c := &cell{owner: n, field: f}
	n.cells = append(n.cells, c)
	return c
}

func (n *node) find(f *schema.Field) *cell {
	for _, c := range n.cells {
		if c.field == f {
			return c
		}
	}
	return nil
}

func (n *node) parent() *node {
	if n.via == nil {
		return nil
	}
	return n.via.owner
}

func (n *node) isEmbedded() bool { return n.via != nil && n.via.field.Type.Kind == schema.Nested }

// isRecord reports whether the instance is one of an array or a table.
func (n *node) isRecord() bool {
	return n.via != nil && (n.via.field.Type.Array || slices.ContainsFunc(n.header.Attachments, func(a *schema.Attachment) bool {
		return a.Target == n.via.field && a.Each != nil
	}))
}

func (c *cell) name() string {
	if c.field == nil {
		return "a reserved field of " + c.owner.header.Name
	}
	return c.field.FullName()
}

// carries reports whether the settings put a header in the field.
func (c *cell) carries() bool { return len(c.children) > 0 && c.children[0].named }

// isSet reports whether the settings say anything about the field.
func (c *cell) isSet() bool { return c.origin == given || c.carries() }

// instance finds the header that a target starts from: the innermost, the first record, or the one of its index.
func (d *draft) instance(t *target) (*node, error) {
	all := d.instances[t.Header]
	if len(all) == 0 {
		return nil, fmt.Errorf("%s: the frame has no %s", t.Setting.Path, t.Header.Name)
	}
	switch last := all[len(all)-1]; {
	case t.Index == schema.Every && last.isRecord():
		return last.via.children[0], nil
	case t.Index == schema.Every:
		return last, nil
	case t.Index < len(all):
		return all[t.Index], nil
	case last.isRecord() && !d.editing:
		return d.child(last.via, t.Header, t.Index, true), nil
	}
	return nil, routeError{fmt.Errorf("%s: the frame has only %d of %s", t.Setting.Path, len(all), t.Header.Name)}
}

// bind hands a setting to its field.
func (d *draft) bind(t *target) error {
	n, err := d.instance(t)
	if err != nil {
		return err
	}
	for outer := n; outer != nil && !d.editing; outer = outer.parent() {
		outer.named = true
	}
	for _, step := range t.Ref.Path {
		c, index := n.cell(step.Field), max(0, step.Index)
		nested := step.Field.Type.Kind == schema.Nested
		if d.editing && (c.def == nil || nested && index >= len(c.children)) {
			return fmt.Errorf("%s: the frame has no such field, or the capture cut it off", t.Setting.Path)
		}
		if !nested {
			return d.give(c, step.Index, t.Setting)
		}
		n = d.child(c, step.Field.Type.Header, index, !d.editing)
	}
	return nil
}

// give sets a field, or an element of it. A later setting replaces an earlier one.
func (d *draft) give(c *cell, index int, s *Setting) error {
	if c.field.Computed() {
		return d.giveComputed(c, s)
	}
	if c.carries() {
		return fmt.Errorf("%s cannot be set, because %s lies there; leave one of them out", s.Path, c.children[0].header.Name)
	}
	c.origin = given
	if index == schema.Every {
		c.setting = s
	} else {
		if c.elements == nil {
			c.elements = map[int]*Setting{}
		}
		c.elements[index] = s
	}
	d.epoch++
	return nil
}

// content returns what the settings make of a field under one of its definitions, starting from base.
func (c *cell) content(def *schema.Def, base value) (v value, err error) {
	v = base
	if c.setting != nil {
		v, err = c.setting.convert(def.Type)
		if err != nil {
			return value{}, err
		}
	}
	if c.elements == nil {
		return v, nil
	}
	if !def.Type.Array {
		return value{}, fmt.Errorf("%s is not an array here", c.name())
	}
	t, count := def.Type.Elem(), int(v.num)
	for index := range c.elements {
		count = max(count, index+1)
	}
	data := make([]byte, (count*t.Bits+7)/8)
	copy(data, v.data)
	for index, s := range c.elements {
		element, err := s.convert(t)
		if err != nil {
			return value{}, err
		}
		put(data, index*t.Bits, t, element)
	}
	return bytesValue(data, count), nil
}
