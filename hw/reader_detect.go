package hw

import (
	"bytes"
	"errors"
	"io"
	"strings"
	"unicode/utf8"
)

const (
	formatsAdvice = "give a pcap, pcapng or ERF file, plain or compressed with gzip, zstd, xz, bzip2 or lz4"
	emptyAdvice   = "check that the capture program ran and finished writing"
	convertAdvice = "convert it with editcap -F pcapng"
	unpackAdvice  = "unpack it first; only gzip, zstd, xz, bzip2 and lz4 are read directly, one layer deep"
)

// ErrNoCapture is in the error for input that shows no sign of being a capture, or of holding one.
var ErrNoCapture = errors.New("not a capture")

// lookalikes are files that people may take for a capture that we can read.
var lookalikes = []struct {
	offset              int
	magic, name, advice string
	err                 error
}{
	{0, "snoop\x00\x00\x00", "a snoop capture", convertAdvice, nil},
	{0, "GMBU", "a Network Monitor capture", convertAdvice, nil},
	{0, "XCP\x00", "a NetXRay or Sniffer capture", convertAdvice, nil},
	{0, "\x7fver", "an OmniPeek capture", convertAdvice, nil},
	{0, "\xfd7zXZ\x00", "xz data", unpackAdvice, nil},
	{0, "BZh", "bzip2 data", unpackAdvice, nil},
	{0, "\x04\x22\x4d\x18", "lz4 data", unpackAdvice, nil},
	{0, "\x1f\x8b\x08", "gzip data", unpackAdvice, nil},
	{0, "\x28\xb5\x2f\xfd", "zstd data", unpackAdvice, nil},
	{0, "LZIP\x01", "lzip data", unpackAdvice, nil},
	{0, "\x89LZO\x00", "lzop data", unpackAdvice, nil},
	{0, "\x1f\x9d\x90", "the output of compress", unpackAdvice, nil},
	{0, "PK\x03\x04", "a zip archive", unpackAdvice, nil},
	{0, "7z\xbc\xaf", "a 7-Zip archive", unpackAdvice, nil},
	{0, "Rar!\x1a\x07", "a RAR archive", unpackAdvice, nil},
	{257, "ustar\x00", "a tar archive", unpackAdvice, nil},
	{257, "ustar  \x00", "a tar archive", unpackAdvice, nil},
	{0, "btsnoop\x00", "a Bluetooth snoop log", formatsAdvice, ErrNoCapture},
	{0, "\x7fELF", "a program", formatsAdvice, ErrNoCapture},
	{0, "%PDF-", "a PDF document", formatsAdvice, ErrNoCapture},
	{0, "\x89PNG", "a PNG image", formatsAdvice, ErrNoCapture},
	{0, "\xff\xfe", "UTF-16 text", "if a PowerShell redirection made it, write the capture to a file directly", ErrNoCapture},
	{0, "version https://git-lfs", "a Git LFS pointer", "fetch the real file with git lfs pull", ErrNoCapture},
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
	if r.beginsAsVCD() {
		return r.startVCD()
	}
	if r.beginsAsHex() {
		return r.startHex()
	}
	// A log comes first: ERF has no magic, and UTF-16 could pass for it.
	if r.startLog() {
		return nil
	}
	if !isText(r.in.peek(erfHeaderSize)) && isRawERF(r.in.peek) {
		r.startERF()
		return nil
	}
	if r.seemsMeantAsHex() {
		return r.startHex()
	}
	return r.notACapture()
}

func (r *Reader) notACapture() error {
	head := r.in.rest()
	if r.in.err != nil && !errors.Is(r.in.err, io.EOF) {
		return r.ended("its header", erfHeaderSize)
	}
	refuse := func(cause, advice string, err error) error {
		refusal := r.refuse(cause, advice)
		refusal.Err = err
		return refusal
	}
	if len(head) == 0 {
		return refuse("the file is empty", emptyAdvice, ErrNoCapture)
	}
	for _, like := range lookalikes {
		if len(head) > like.offset && bytes.HasPrefix(head[like.offset:], []byte(like.magic)) {
			return refuse("not a capture that can be read: it looks like "+like.name, like.advice, like.err)
		}
	}
	if isText(head[:min(len(head), 512)]) && len(head) >= 4 {
		return refuse("not a capture: it looks like text", formatsAdvice+", or the log ibdiagnet2.debug", ErrNoCapture)
	}
	if len(head) < erfHeaderSize {
		return refuse("not a capture, or one cut off in its header: the file is shorter than any capture", formatsAdvice, ErrNoCapture)
	}
	if file, ok := r.source.from.(interface{ Name() string }); ok && strings.HasSuffix(strings.ToLower(file.Name()), ".ibt") {
		return r.refuse("not a capture that can be read: its name suggests an IBTracer .ibt trace, a format that is undocumented", formatsAdvice)
	}
	return refuse("not a capture: it begins like no known format", formatsAdvice, ErrNoCapture)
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
