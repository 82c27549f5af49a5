package hw

import (
	"errors"
	"io"
	"slices"

	"github.com/ibscript/ibscript/hw/internal/textlog"
)

// startLog reports whether the stream is an ibdiagnet debug log, and if so starts reading it.
func (r *Reader) startLog() bool {
	log := textlog.Open(func(n int) []byte { r.in.has(n); return r.in.rest() }, &r.in)
	if log == nil {
		return false
	}
	r.info.Format = "ibdiagnet log"
	r.info.Interfaces = []Interface{{LinkType: LinkLog}}
	r.next = func(f *Frame) error {
		data, time, err := log.Next()
		switch {
		case err == nil:
			*f = Frame{Data: slices.Grow(data, Slack), Length: len(data), Time: time, LinkType: LinkLog}
			return nil
		case errors.Is(err, textlog.ErrCut):
			cut := r.refuse(err.Error(), "check that ibdiagnet had finished and that the copy is whole")
			cut.Err = io.ErrUnexpectedEOF
			return cut
		}
		return r.ended("an entry", 0)
	}
	return true
}

// IsLogEntry reports whether a frame is an entry of a diagnostic log, and not one of its other lines.
func IsLogEntry(f *Frame) bool { return f.LinkType == LinkLog && textlog.IsEntry(f.Data) }
