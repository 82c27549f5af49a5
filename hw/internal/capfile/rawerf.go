package capfile

import (
	"github.com/ibscript/ibscript/hw/internal/erf"
	"github.com/ibscript/ibscript/hw/internal/frame"
)

func (r *Reader) startERF() {
	r.info.Format = "erf"
	r.info.Interfaces = []Interface{{LinkType: frame.LinkERF}}
	r.next = r.nextERF
	r.state = func() func(*Reader) { return (*Reader).startERF }
}

func (r *Reader) nextERF(f *frame.Frame) error {
	in := &r.in
	for {
		if !in.has(erf.HeaderSize) {
			return r.ended("an ERF record's header", erf.HeaderSize)
		}
		header := erf.Header(in.rest())
		size, pad := header.RecordLength(), header.IsPad()
		if !header.Valid() {
			return r.damaged("no ERF record has type %d and length %d", header.Type(), size)
		}
		if !in.has(size) {
			return r.ended("an ERF record", size)
		}
		record := in.rest()[:size]
		in.pos += size
		if !pad {
			setFrame(f, record, 0, frame.LinkERF)
			erf.Unwrap(f)
			return nil
		}
	}
}
