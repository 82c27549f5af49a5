package textlog

import (
	"bytes"
	"io"
	"slices"

	"github.com/ibscript/ibscript/internal/textfile"
)

// maxBanner is how far into a stream its first entry is sought.
const maxBanner = 64 << 10

// Peeker shows the start of a stream without consuming it: all that has arrived,
// after waiting for at least n bytes. Fewer mean that the stream has ended.
type Peeker func(n int) []byte

// Open returns a reader if the stream is text with an entry near its start, and otherwise nil, having consumed nothing.
func Open(peek Peeker, from io.Reader) *Reader {
	for want := 2; ; {
		start := peek(want)
		start = start[:min(len(start), maxBanner)]
		text := []byte(textfile.Decode(string(start)))
		// Rotating a log under its writer leaves NULs at the start.
		text = bytes.TrimLeft(text, "\x00")
		binary := slices.IndexFunc(text, isBinary)
		if binary >= 0 {
			text = text[:binary]
		}
		if at := findHead(text, 0); at >= 0 {
			first, _ := parseHead(text[at:])
			return newReader(textfile.NewReader(from), first.stamp)
		}
		if binary >= 0 || len(start) < want || len(start) == maxBanner {
			return nil
		}
		want = len(start) + 1
	}
}

// isBinary allows white space, and the escapes that colour a banner.
func isBinary(c byte) bool { return c < '\t' || c > '\r' && c < ' ' && c != 0x1b }

// IsEntry reports whether a log's frame is an entry, and not one of its other lines.
func IsEntry(data []byte) bool { return bytes.HasPrefix(data, []byte(entryStart)) }
