package transport

import "github.com/ibscript/ibscript/internal/dec"

// Memory is the values that a connection's observer has learnt, which its messages and higher events offer.
type Memory struct {
	headers []*dec.Header
	values  []remembered
}

type remembered struct {
	field *dec.Field
	value uint64
}

// Remember gives a connection some extern headers, whose fields are unknown until they are set.
func (c *Conn) Remember(headers []*dec.Header) *Memory {
	c.memory = &Memory{headers: headers}
	return c.memory
}

// Set gives a field a value from now on.
func (m *Memory) Set(f *dec.Field, value uint64) {
	for i := range m.values {
		if m.values[i].field == f {
			m.values[i].value = value
			return
		}
	}
	m.values = append(m.values, remembered{f, value})
}

func (m *Memory) supply(p *dec.Packet) {
	if m == nil {
		return
	}
	for _, h := range m.headers {
		SupplyUnknown(p, h)
	}
	for _, r := range m.values {
		p.Set(r.field, r.value)
	}
}

// SupplyUnknown adds an extern header of which the capture tells nothing.
func SupplyUnknown(p *dec.Packet, h *dec.Header) {
	p.Supply(h)
	for slot := range h.SlotCount {
		p.States[h.FirstSlot+slot] = dec.UnknownValue
	}
}
