package hw

import (
	"io"
	"slices"
)

// Reading a series ahead. No chunk spans two files. If the files are plain, their sizes say which bytes each chunk
// has, so all cores read at once, across the seams too. If any is compressed, the reading goes in turn.

// piece is where a chunk of a plain series lies.
type piece struct {
	file   int
	offset int64
}

// claimPiece returns the place of the next chunk. The caller holds the mutex.
func (a *Ahead) claimPiece() piece {
	s, claimed := a.series, a.piece
	a.piece.offset += int64(a.options.ChunkSize)
	if claimed.file < len(s.files) && a.piece.offset >= s.size(claimed.file) {
		a.piece = piece{file: claimed.file + 1}
	}
	return claimed
}

// readPiece ends a file at the size that it had when the series was opened.
func (s *seriesReader) readPiece(p piece, into []byte) (got int, end error) {
	if p.file >= len(s.files) {
		return 0, io.EOF
	}
	left := max(s.size(p.file)-p.offset, 0)
	got, end = readFileAt(s.absolute[p.file], into[:min(left, int64(len(into)))], p.offset)
	if end == nil && int64(got) == left {
		end = io.EOF
	}
	return got, end
}

func (a *Ahead) fillFromSeries(chunk int, p piece, b *Batch) (filled bool) {
	s, room := a.series, b.buffer[headroom:]
	var got int
	var end error
	if s.plain {
		got, end = s.readPiece(p, room)
	}
	if !a.awaitTurn(chunk) {
		return false
	}
	if s.current == nil && (!s.plain || p.file > s.index) {
		a.beginFile()
	}
	switch {
	case s.current == nil: // the file has failed, and this is what was left of it
		b.Records, b.Taken, b.start = b.Records[:0], 0, s.position()
	case s.plain:
		s.current.source.count.Add(int64(got))
		a.splitPiece(b, got, end)
	case a.readErr != nil:
		a.splitPiece(b, 0, a.readErr)
	default:
		got, end = readFully(s.current.in.from, room)
		a.splitPiece(b, got, end)
	}
	b.info, b.end = s.info(), nil
	b.dropped = b.info.Dropped
	if s.current == nil && s.index == len(s.files)-1 {
		b.end = s.end()
	}
	return true
}

// beginFile has the next file's own reader take its header.
func (a *Ahead) beginFile() {
	s := a.series
	s.openFile()
	if s.current == nil {
		return
	}
	in := &s.current.in
	a.reader, a.readErr = s.current, in.err
	if s.plain {
		a.carried, a.skip = nil, in.offset()
	} else {
		a.carried = in.rest()
	}
}

func (a *Ahead) splitPiece(b *Batch, got int, end error) {
	s := a.series
	start := s.position()
	if s.current.err == nil {
		a.splitChunk(b, got, end)
	} else {
		b.Records, b.Taken, b.end = b.Records[:0], 0, s.current.err
	}
	b.start = start
	s.frames += len(b.Records)
	if s.gap && len(b.Records) > 0 {
		b.markGap()
		s.gap = false
	}
	if b.end != nil {
		s.endFile(b.end)
	}
}

// markGap counts a lost frame before the batch's first.
func (b *Batch) markGap() {
	first, at := &b.Records[0], len(b.unusual)
	b.unusual = slices.Grow(b.unusual, 1)[:at+1]
	b.Frame(first, &b.unusual[at])
	b.unusual[at].Lost++
	first.unusual = uint32(at + 1)
}
