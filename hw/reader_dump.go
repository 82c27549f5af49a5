package hw

import (
	"errors"
	"io"
	"slices"

	"github.com/ibscript/ibscript/hw/internal/dump"
)

// readDump makes the reader yield the frames of a parser, which reads from r.in.
func (r *Reader) readDump(format string, parser dump.Parser) {
	r.info.Format = format
	var raw dump.Frame
	r.next = func(f *Frame) error {
		if err := parser.Next(&raw); err != nil {
			return r.dumpError(err)
		}
		*f = Frame{Data: slices.Grow(raw.Data, Slack), Length: len(raw.Data), Time: raw.Time, LinkType: LinkEthernet}
		return nil
	}
}

// dumpError turns what a parser returns into what a reader does.
func (r *Reader) dumpError(err error) error {
	var bad *dump.Error
	if !errors.As(err, &bad) {
		return r.ended("a line", 0)
	}
	refusal := r.refuse(bad.Cause, bad.Advice)
	refusal.Line, refusal.InText = bad.Line, true
	if bad.Cut {
		refusal.Err = io.ErrUnexpectedEOF
	}
	return refusal
}
