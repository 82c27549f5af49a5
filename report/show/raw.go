package show

import (
	"encoding/binary"
	"io"
	"slices"

	"github.com/ibscript/ibscript/internal/dec"
	"github.com/ibscript/ibscript/runtime"
)

// RawWriter is the [runtime.Consumer] that writes the bytes of [Options.Fields], one after another. It serves one run.
type RawWriter struct {
	// Written counts bytes. Cut counts the values of which the capture lacks all or the end.
	Written, Cut int

	out     io.Writer
	getters []*dec.Getter
	visitor *visitor
}

// RawWriter returns a consumer that writes each value to w as it comes.
func (s *Selection) RawWriter(w io.Writer) *RawWriter {
	raw := &RawWriter{out: w}
	for _, field := range s.fields {
		raw.getters = append(raw.getters, field.Getter())
	}
	raw.visitor = s.visitor(false, raw.write)
	return raw
}

func (w *RawWriter) write(p *dec.Packet) error {
	for _, getter := range w.getters {
		for _, value := range getter.All(p) {
			if value.State != dec.Known {
				w.Cut++
			} else if value.Type.Numeric() {
				value.Bytes = numberBytes(value)
			}
			if _, err := w.out.Write(value.Bytes); err != nil {
				return err
			}
			w.Written += len(value.Bytes)
		}
	}
	return nil
}

// numberBytes gives a number in the fewest whole bytes of its type, and in its byte order.
func numberBytes(value dec.Value) []byte {
	data := binary.BigEndian.AppendUint64(nil, value.Num)
	if bits := value.Type.Bits; bits > 0 {
		data = data[8-(bits+7)/8:]
	}
	if value.Type.Little {
		slices.Reverse(data)
	}
	return data
}

// Start implements [runtime.Consumer].
func (w *RawWriter) Start(run *runtime.Run) error { return w.visitor.Start(run) }

// Finish implements [runtime.Consumer].
func (w *RawWriter) Finish(runtime.Summary) error { return nil }

// Matched counts the events, once the run has ended.
func (w *RawWriter) Matched() int { return w.visitor.Matched() }
