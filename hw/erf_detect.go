package hw

import "bytes"

const (
	recordsToAgree = 3  // plausible records in a row that make a file ERF
	recordsToScan  = 64 // bounds the look-ahead when most records are filler
	year           = 365 * 24 * 3600 * nanosPerSecond
)

// isRawERF reports whether a stream is raw ERF, which has no magic number.
// peek(n) returns the stream's first n bytes, or all of them if it is shorter.
//
// One record decides if its two lengths agree, which random bytes do about
// five times in a million; a pipe is then not kept waiting. Records that were
// cut to a snap length or padded to a fixed size need others to confirm them.
func isRawERF(peek func(n int) []byte) bool {
	var offset, agreed int
	var previous int64
	for range recordsToScan {
		data := peek(offset + erfHeaderSize)
		if len(data) < offset+erfHeaderSize {
			return agreed > 1 || agreed == 1 && len(data) == offset
		}
		h := erfHeader(data[offset:])
		if !h.Valid() || h[9]&erfFlagReserved != 0 || bytes.Count(h, h[:1]) == len(h) {
			return false
		}
		length := h.RecordLength()
		if !h.IsPad() {
			if agreed > 0 && max(h.time()-previous, previous-h.time()) > year {
				return false
			}
			previous = h.time()
			agreed++
			if agreed == recordsToAgree {
				return true
			}
			if h[8]&erfMoreHeaders != 0 {
				h = peek(offset + length)[offset:]
			}
			if agreed == 1 && h.lengthsAgree() {
				return true
			}
		}
		offset += length
	}
	return false
}

// lengthsAgree holds for a record of a familiar type that has its whole packet
// and no more padding than alignment needs.
func (h erfHeader) lengthsAgree() bool {
	if h.linkType() == LinkERF && h.Type() != erfTypeProvenance {
		return false
	}
	padding := h.RecordLength() - h.envelopeSize() - h.wireLength()
	return h.wireLength() > 0 && padding >= 0 && padding < 8
}
