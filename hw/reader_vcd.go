package hw

import (
	"strings"

	"github.com/ibscript/ibscript/hw/internal/vcd"
	"github.com/ibscript/ibscript/internal/textfile"
)

// beginsAsVCD waits for no more than the first word.
func (r *Reader) beginsAsVCD() bool {
	const patience = 256
	for want := 4; ; want++ {
		head := r.in.peek(want)
		text := strings.TrimLeft(strings.TrimSuffix(textfile.Decode(string(head)), "\uFFFD"), " \t\r\n")
		if end := strings.IndexAny(text, " \t\r\n"); end >= 0 {
			return vcd.Begins(text[:end])
		}
		if len(head) < want || want == patience || text != "" && text[0] != '$' {
			return false
		}
	}
}

func (r *Reader) startVCD() error {
	options := vcd.Options{Clock: r.dump.Clock, Reset: r.dump.Reset, Fits: r.dump.Start.fitsHowWell}
	for _, port := range r.dump.Axis {
		options.Ports = append(options.Ports, vcd.Port(port))
	}
	if r.dump.ByteOrder != "" {
		options.FirstByteHigh = new(r.dump.ByteOrder == FirstByteHigh)
	}
	parser, err := vcd.NewReader(textfile.NewReader(&r.in), options)
	if err != nil {
		return r.dumpError(err)
	}
	return r.readDump("VCD", parser)
}
