package transport

import "github.com/ibscript/ibscript/internal/dec"

// writer sets the fields of a supplied header by name, which is fast enough for all but conn, rc and msg.
type writer struct {
	packet *dec.Packet
	header *dec.Header
}

func (w writer) set(name string, value int64) {
	if field := w.header.ByName[name]; field != nil {
		w.packet.Set(field, uint64(value))
	}
}

func (w writer) unknown(name string) {
	if field := w.header.ByName[name]; field != nil {
		w.packet.SetUnknown(field)
	}
}

func (w writer) setText(name, text string) {
	if field := w.header.ByName[name]; field != nil {
		w.packet.SetBytes(field, []byte(text), len(text))
	}
}

func (w writer) setCount(name string, value int) { w.set(name, int64(value)) }
func (w writer) setBool(name string, value bool) { w.set(name, int64(bit(value))) }

func (w writer) setIf(known bool, name string, value int64) {
	if w.set(name, value); !known {
		w.unknown(name)
	}
}

// setFrame leaves the field absent for frame 0.
func (w writer) setFrame(name string, frame int) {
	if frame != 0 {
		w.setCount(name, frame)
	}
}
