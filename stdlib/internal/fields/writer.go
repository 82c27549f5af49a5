package fields

import "github.com/ibscript/ibscript/internal/dec"

// Writer sets the fields of a supplied header by name, which is fast enough for all but the most frequent events.
// It skips a field that the header lacks.
type Writer struct {
	Packet *dec.Packet
	Header *dec.Header
}

// Set sets a number.
func (w Writer) Set(name string, value int64) {
	if field := w.Header.ByName[name]; field != nil {
		w.Packet.Set(field, uint64(value))
	}
}

// Unknown says that the capture cannot tell a field's value.
func (w Writer) Unknown(name string) {
	if field := w.Header.ByName[name]; field != nil {
		w.Packet.SetUnknown(field)
	}
}

// SetText sets a string.
func (w Writer) SetText(name, text string) { w.SetBytes(name, []byte(text)) }

// SetBytes lends the bytes of a string.
func (w Writer) SetBytes(name string, text []byte) {
	if field := w.Header.ByName[name]; field != nil {
		w.Packet.SetBytes(field, text, len(text))
	}
}

// SetCount sets a number.
func (w Writer) SetCount(name string, value int) { w.Set(name, int64(value)) }

// SetBool sets a flag.
func (w Writer) SetBool(name string, value bool) { w.Set(name, int64(Bit(value))) }

// SetIf sets a number, or else makes it unknown.
func (w Writer) SetIf(known bool, name string, value int64) {
	w.Set(name, value)
	if !known {
		w.Unknown(name)
	}
}

// SetFrame sets a frame's number. It leaves the field absent for frame 0.
func (w Writer) SetFrame(name string, frame int) {
	if frame != 0 {
		w.SetCount(name, frame)
	}
}

// Bit returns a flag as the value of a field.
func Bit(b bool) uint64 {
	if b {
		return 1
	}
	return 0
}
