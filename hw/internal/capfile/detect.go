package capfile

import (
	"bytes"
	"errors"
	"io"
	"strings"
	"unicode/utf8"

	"github.com/ibscript/ibscript/hw/internal/erf"
	"github.com/ibscript/ibscript/hw/internal/textlog"
)

const (
	formatsAdvice = "give a pcap, pcapng or ERF file, plain or compressed with gzip or zstd"
	convertAdvice = "convert it with editcap -F pcapng"
	unpackAdvice  = "unpack it first; only gzip and zstd are read directly, one layer deep"
)

// lookalikes are files that people may take for a capture that we can read.
var lookalikes = []struct {
	offset              int
	magic, name, advice string
}{
	{0, "snoop\x00\x00\x00", "a snoop capture", convertAdvice},
	{0, "btsnoop\x00", "a Bluetooth snoop log", formatsAdvice},
	{0, "GMBU", "a Network Monitor capture", convertAdvice},
	{0, "XCP\x00", "a NetXRay or Sniffer capture", convertAdvice},
	{0, "\x7fver", "an OmniPeek capture", convertAdvice},
	{0, "\xfd7zXZ\x00", "xz data", unpackAdvice},
	{0, "BZh", "bzip2 data", unpackAdvice},
	{0, "\x04\x22\x4d\x18", "lz4 data", unpackAdvice},
	{0, "\x1f\x8b\x08", "gzip data", unpackAdvice},
	{0, "\x28\xb5\x2f\xfd", "zstd data", unpackAdvice},
	{0, "PK\x03\x04", "a zip archive", unpackAdvice},
	{0, "7z\xbc\xaf", "a 7-Zip archive", unpackAdvice},
	{257, "ustar", "a tar archive", unpackAdvice},
	{0, "\x7fELF", "a program", formatsAdvice},
	{0, "%PDF-", "a PDF document", formatsAdvice},
	{0, "\x89PNG", "a PNG image", formatsAdvice},
	{0, "\xff\xfe", "UTF-16 text", "if a PowerShell redirection made it, write the capture to a file directly"},
	{0, "version https://git-lfs", "a Git LFS pointer", "fetch the real file with git lfs pull"},
}

// start tells the format by content and reads the file header.
func (r *Reader) start() error {
	magic := r.in.peek(4)
	if len(magic) == 4 {
		if le.Uint32(magic) == blockSection {
			return r.startPcapng()
		}
		if layout, ok := pcapLayoutOf(magic); ok {
			return r.startPcap(layout)
		}
	}
	// ERF has no magic, and UTF-16 could pass for it.
	if textlog.IsUTF16(magic) && r.startLog() {
		return nil
	}
	if !isText(r.in.peek(erf.HeaderSize)) && erf.Detect(r.in.peek) {
		r.startERF()
		return nil
	}
	if r.startLog() {
		return nil
	}
	return r.notACapture()
}

func (r *Reader) notACapture() error {
	head := r.in.rest()
	if r.in.err != nil && !errors.Is(r.in.err, io.EOF) {
		return r.ended("its header", erf.HeaderSize)
	}
	if len(head) == 0 {
		return r.refuse("the file is empty", "check that the capture program ran and finished writing")
	}
	for _, like := range lookalikes {
		if len(head) > like.offset && bytes.HasPrefix(head[like.offset:], []byte(like.magic)) {
			return r.refuse("not a capture that can be read: it looks like "+like.name, like.advice)
		}
	}
	if isText(head[:min(len(head), 512)]) && len(head) >= 4 {
		return r.refuse("not a capture: it looks like text", formatsAdvice+", or the log ibdiagnet2.debug")
	}
	if len(head) < erf.HeaderSize {
		return r.refuse("not a capture, or one cut off in its header: the file is shorter than any capture", formatsAdvice)
	}
	if file, ok := r.source.from.(interface{ Name() string }); ok && strings.HasSuffix(strings.ToLower(file.Name()), ".ibt") {
		return r.refuse("not a capture that can be read: its name suggests an IBTracer .ibt trace, a format that is undocumented", formatsAdvice)
	}
	return r.refuse("not a capture: it begins like no known format", formatsAdvice)
}

// isText reports whether head is printable UTF-8, of which the last character may be cut.
func isText(head []byte) bool {
	for utf8.FullRune(head) {
		c, size := utf8.DecodeRune(head)
		if c == utf8.RuneError && size == 1 || c < ' ' && !strings.ContainsRune("\t\n\f\r", c) {
			return false
		}
		head = head[size:]
	}
	return true
}
