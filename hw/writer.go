package hw

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"math"
	"strconv"
	"unicode/utf8"
)

// maxMatchedChannel is the highest channel for which unused interfaces are
// declared, so that Wireshark shows the channel as the interface number.
const maxMatchedChannel = 63

// WriterOptions fill the section header.
type WriterOptions struct {
	// Comments describe the whole capture.
	Comments []string
	// Application names the program that wrote it.
	Application string
	// Names are those of the interfaces, by channel.
	Names []string
}

// Writer writes little-endian pcapng with times in nanoseconds.
type Writer struct {
	out        *bufio.Writer
	block      []byte
	interfaces map[portKey]uint32
	names      []string
	frames     int
	err        error // the section header could not be written
}

type portKey struct {
	link    LinkType
	channel int
}

// NewWriter starts a capture, which is whole after each Flush.
// Native InfiniBand is written inside ERF records, which Wireshark opens.
func NewWriter(to io.Writer, opts WriterOptions) *Writer {
	size := bufferSize
	if _, inMemory := to.(*bytes.Buffer); inMemory {
		size = smallBuffer
	}
	w := &Writer{out: bufio.NewWriterSize(to, size), interfaces: map[portKey]uint32{}, names: opts.Names}
	const version, unknownLength = 1, math.MaxUint64
	b := beginBlock(nil, blockSection)
	b = le.AppendUint32(b, byteOrderMagic)
	b = le.AppendUint32(b, version)
	b = le.AppendUint64(b, unknownLength)
	options := len(b)
	b = appendComments(b, opts.Comments)
	if opts.Application != "" {
		b = appendOption(b, sectionApplication, optionSized(opts.Application))
	}
	b = endBlock(b, options)
	if len(b) > MaxRecordSize {
		w.err = fmt.Errorf("the capture's comments exceed the limit of %d bytes", MaxRecordSize)
	} else {
		_, w.err = w.out.Write(b)
	}
	return w
}

// Write adds a frame and keeps none of its bytes. A frame that pcapng cannot
// hold is refused, and leaves the capture as it was.
func (w *Writer) Write(f *Frame) error {
	if w.err != nil {
		return w.err
	}
	w.frames++
	key := portKey{f.LinkType, f.Channel}
	if needsERF(f) {
		key.link = LinkERF
	}
	id, known := w.interfaces[key]
	err := w.buildPacket(f, key.link)
	if err == nil && !known {
		id, err = w.addInterface(key)
	}
	if err != nil {
		return fmt.Errorf("cannot write frame %d: %w", w.frames, err)
	}
	le.PutUint32(w.block[8:], id)
	_, err = w.out.Write(w.block)
	return err
}

// Flush passes on all that was written, and returns the first error in doing so.
func (w *Writer) Flush() error {
	if w.err != nil {
		return w.err
	}
	if len(w.interfaces) == 0 { // libpcap refuses a file without an interface
		w.declare(portKey{link: LinkEthernet})
	}
	return w.out.Flush()
}

// buildPacket leaves in w.block a packet block that lacks only its interface.
func (w *Writer) buildPacket(f *Frame, link LinkType) (err error) {
	if f.Time < 0 {
		return errors.New("its time is before 1970")
	}
	b := append(beginBlock(w.block, blockEnhanced), make([]byte, packetFields)...)
	start := len(b)
	if link != f.LinkType {
		b, err = appendERFEnvelope(b, f)
		if err != nil {
			return err
		}
	}
	wire := uint64(len(b)-start) + uint64(max(f.Length, len(f.Data)))
	b = append(b, f.Data...)
	le.PutUint32(b[12:], uint32(f.Time>>32))
	le.PutUint32(b[16:], uint32(f.Time))
	le.PutUint32(b[20:], uint32(len(b)-start))
	le.PutUint32(b[24:], uint32(min(wire, math.MaxUint32)))
	b = appendPadding(b)
	options := len(b)
	b = appendComments(b, f.Comments)
	if flags := uint32(f.Errors) << errorShift; flags != 0 {
		b = le.AppendUint32(appendOptionHeader(b, packetFlags, 4), flags)
	}
	if f.Lost > 0 {
		b = le.AppendUint64(appendOptionHeader(b, packetDropCount, 8), uint64(f.Lost))
	}
	if f.ID != 0 {
		b = le.AppendUint64(appendOptionHeader(b, packetID, 8), f.ID)
	}
	w.block = endBlock(b, options)
	if len(w.block) > MaxRecordSize {
		return fmt.Errorf("with its comments it takes %d bytes, above the limit of %d", len(w.block), MaxRecordSize)
	}
	return nil
}

func (w *Writer) addInterface(key portKey) (uint32, error) {
	switch {
	case key.link > math.MaxUint16:
		return 0, fmt.Errorf("pcapng has no number for %v", key.link)
	case key.channel < 0:
		return 0, fmt.Errorf("its channel, %d, is negative", key.channel)
	case len(w.interfaces) == maxInterfaces:
		return 0, fmt.Errorf("it needs more than the limit of %d interfaces", maxInterfaces)
	}
	for key.channel <= maxMatchedChannel && len(w.interfaces) < key.channel {
		filler := portKey{key.link, len(w.interfaces)}
		if _, taken := w.interfaces[filler]; taken {
			break
		}
		w.declare(filler)
	}
	return w.declare(key), nil
}

func (w *Writer) declare(key portKey) uint32 {
	const noSnapLength, nanoseconds = 0, "\x09"
	id := len(w.interfaces)
	w.interfaces[key] = uint32(id)
	b := beginBlock(nil, blockInterface)
	b = le.AppendUint32(b, uint32(key.link))
	b = le.AppendUint32(b, noSnapLength)
	options := len(b)
	if key.channel < len(w.names) {
		b = appendOption(b, interfaceName, optionSized(w.names[key.channel]))
	}
	b = appendOption(b, interfaceResolution, nanoseconds)
	if id != key.channel || key.link == LinkERF { // ERF's own field has only two bits
		b = appendOption(b, interfaceDescription, channelLabel+strconv.Itoa(key.channel))
	}
	_, _ = w.out.Write(endBlock(b, options)) // bufio repeats an error on the next write or flush
	return uint32(id)
}

func beginBlock(buf []byte, kind uint32) []byte {
	return le.AppendUint32(le.AppendUint32(buf[:0], kind), 0)
}

// endBlock closes the options that began at the given offset, and sets both lengths.
func endBlock(b []byte, options int) []byte {
	if len(b) > options {
		b = appendOptionHeader(b, optionEnd, 0)
	}
	length := uint32(len(b) + 4)
	le.PutUint32(b[4:], length)
	return le.AppendUint32(b, length)
}

func appendPadding(b []byte) []byte { return append(b, "\x00\x00\x00"[:padded(len(b))-len(b)]...) }

func appendOptionHeader(b []byte, code uint16, size int) []byte {
	return le.AppendUint16(le.AppendUint16(b, code), uint16(size))
}

func appendOption(b []byte, code uint16, value string) []byte {
	return appendPadding(append(appendOptionHeader(b, code, len(value)), value...))
}

// appendComments splits a comment that one option cannot hold.
func appendComments(b []byte, comments []string) []byte {
	for _, rest := range comments {
		for more := true; more; more = rest != "" {
			part := optionSized(rest)
			b, rest = appendOption(b, optionComment, part), rest[len(part):]
		}
	}
	return b
}

// optionSized returns as much of text as fits an option, in whole characters.
func optionSized(text string) string {
	end := math.MaxUint16
	if len(text) <= end {
		return text
	}
	for end > math.MaxUint16-utf8.UTFMax && !utf8.RuneStart(text[end]) {
		end--
	}
	return text[:end]
}
