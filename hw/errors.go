package hw

import (
	"errors"
	"fmt"
	"io"
)

// FormatError says why the input is no capture, or why it cannot be read further.
type FormatError struct {
	// File is set only for a file of a [Series].
	File string
	// Offset is where the header or record that cannot be read begins.
	Offset int64
	// Decompressed is set when Offset counts bytes after decompression.
	Decompressed bool
	// InText is set for a dump, where Line takes the place of Offset. Line is 0 if no one line is at fault.
	InText bool
	Line   int
	// Cause says what is wrong.
	Cause string
	// Advice says what to do about it.
	Advice string
	// Err is io.ErrUnexpectedEOF for input that breaks off, the error of a
	// failed read, ErrNoCapture, or nil.
	Err error
}

// Error gives the offset, the cause and the advice in one line.
func (e *FormatError) Error() string {
	if e.InText {
		return e.textError()
	}
	where := fmt.Sprintf("at byte offset %d", e.Offset)
	if e.Decompressed {
		where += " of the decompressed data"
	}
	if e.File != "" {
		where += " of " + e.File
	}
	return fmt.Sprintf("%s (%s); %s", e.Cause, where, e.Advice)
}

func (e *FormatError) textError() string {
	where := ""
	if e.File != "" {
		where = e.File + ": "
	}
	if e.Line > 0 {
		where += fmt.Sprintf("line %d: ", e.Line)
	}
	return where + e.Cause + "; " + e.Advice
}

// Unwrap returns Err.
func (e *FormatError) Unwrap() error { return e.Err }

// refuse makes an error at the first byte that has not been consumed.
func (r *Reader) refuse(cause, advice string) *FormatError {
	return &FormatError{Offset: r.in.offset(), Decompressed: r.info.Compression != "", Cause: cause, Advice: advice}
}

func (r *Reader) damaged(format string, args ...any) error {
	return r.refuse("the file is damaged: "+fmt.Sprintf(format, args...),
		"nothing after this point can be read, so copy or capture it again")
}

// ended explains why the size bytes of what are not there. Between records, that is io.EOF.
func (r *Reader) ended(what string, size int) error {
	err, left := r.in.err, len(r.in.rest())
	var e *FormatError
	var corrupt *corruptError
	const again = "check that the capture had finished and that the copy is whole"
	switch {
	case errors.Is(err, errChunkEnds):
		return err
	case errors.Is(err, io.EOF) && r.decompressor == nil && r.beginning.offset+r.in.offset()+int64(left) < r.size:
		e = r.refuse(fmt.Sprintf("the file shrank while it was read, from %d bytes", r.size), "read it again when nothing else writes to it")
		err = io.ErrUnexpectedEOF
	case errors.Is(err, io.EOF) && left == 0:
		return io.EOF
	case errors.Is(err, io.EOF):
		e = r.refuse(fmt.Sprintf("the file is cut off in %s, after %d of %d bytes", what, left, size), again)
		err = io.ErrUnexpectedEOF
	case errors.Is(err, errStreamCut):
		e = r.refuse(fmt.Sprintf("the %s stream is cut off after %d compressed bytes", r.info.Compression, r.source.count.Load()), again)
		err = io.ErrUnexpectedEOF
	case errors.As(err, &corrupt):
		e = r.refuse(corrupt.explain(r.info.Compression))
	default:
		e = r.refuse("reading failed: "+err.Error(), "check the disk or the program that feeds the pipe")
	}
	e.Err = err
	return e
}
