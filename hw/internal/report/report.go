// Package report lays out the frames that a source makes up to say what happened beside the wire.
// They are stored like any other, so that a recording replays the same. The bytes are
// magic, a kind and a body; stdlib/decoders/report.dec decodes them.
package report

import "encoding/binary"

const magic = "ibs"

// The kinds of report.
const (
	carrier = 1 + iota
	pins
	clock
)

// Carrier says that a channel's link has come up or gone down.
func Carrier(up bool) []byte {
	if up {
		return append([]byte(magic), carrier, 1)
	}
	return append([]byte(magic), carrier, 0)
}

// Pins gives the input lines of the breakout, and which of them have changed: none in the
// first report. Bits 0 to 7 are DATA 0 to 7, and bits 8 and 9 are TRG IN 0 and 1.
func Pins(lines, changed uint16) []byte {
	data := binary.BigEndian.AppendUint16(append([]byte(magic), pins), lines)
	return binary.BigEndian.AppendUint16(data, changed)
}

// Clock says only that a time has come.
func Clock() []byte { return append([]byte(magic), clock) }
