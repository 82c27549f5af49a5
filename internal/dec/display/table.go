package display

import (
	"iter"
	"strconv"

	"github.com/ibscript/ibscript/internal/dec/layout"
)

// boundRecords is the longest table whose records stay bound. A bound record takes many times the memory of its text.
const boundRecords = 64

// table is the records attached to one field, of which only one at a time is bound.
type table struct {
	binder    treeBinder
	instances []int32
}

func (t treeBinder) table(instances []int32) *branch {
	t.inTable = true
	return &branch{table: &table{t, instances}}
}

func (t *table) records() iter.Seq[*branch] {
	return func(yield func(*branch) bool) {
		for i, instance := range t.instances {
			record := t.binder.instance(instance)
			record.head.suffix = "[" + strconv.Itoa(i) + "]"
			if !yield(record) {
				return
			}
		}
	}
}

func (t *table) list(g *Page, p *layout.Packet, everything bool) {
	for record := range t.records() {
		record.list(g, p, 0, everything)
		if g.flush != nil {
			g.flush()
		}
	}
}

// appendJSON appends a list of the records, and one of each header that they carry, as members of an object.
func (t *table) appendJSON(out []byte, p *layout.Packet, write valueWriter) []byte {
	var carried []string
	lists, name := map[string][]byte{}, t.binder.shape.Instances[t.instances[0]].Header.Name
	lists[name] = append(appendKey(out, name), '[')
	for record := range t.records() {
		var headers object
		headers.addHeader(record, write)
		for _, m := range headers {
			if lists[m.key] == nil {
				carried, lists[m.key] = append(carried, m.key), append(appendKey(nil, m.key), '[')
			}
			for _, value := range m.values {
				lists[m.key] = append(value(lists[m.key], p), ',')
			}
		}
	}
	out = append(closeWith(lists[name], ']'), ',')
	for _, key := range carried {
		out = append(append(out, closeWith(lists[key], ']')...), ',')
	}
	return out
}
