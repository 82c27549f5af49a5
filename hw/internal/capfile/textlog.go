package capfile

import (
	"errors"
	"io"

	"github.com/ibscript/ibscript/hw/internal/frame"
	"github.com/ibscript/ibscript/hw/internal/textlog"
)

// startLog reports whether the stream is an ibdiagnet debug log, and if so starts reading it.
func (r *Reader) startLog() bool {
	log := textlog.Open(func(n int) []byte { r.in.has(n); return r.in.rest() }, &r.in)
	if log == nil {
		return false
	}
	r.info.Format = "ibdiagnet log"
	r.info.Interfaces = []Interface{{LinkType: frame.LinkLog}}
	r.next = func(f *frame.Frame) error {
		switch err := log.Next(f); {
		case err == nil:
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
