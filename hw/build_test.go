package hw_test

import (
	"bytes"
	"compress/gzip"
	"encoding/binary"
	"errors"
	"io"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"testing"

	"github.com/klauspost/compress/zstd"

	"github.com/ibscript/ibscript/hw"
)

const (
	second = int64(1e9)
	epoch  = 1_700_000_000
)

// maker lays out capture files by hand, sharing nothing with the package's writer.
type maker struct{ binary.AppendByteOrder }

var little, big = maker{binary.LittleEndian}, maker{binary.BigEndian}

func (m maker) u16(v uint16) []byte { return m.AppendUint16(nil, v) }
func (m maker) u64(v uint64) []byte { return m.AppendUint64(nil, v) }

func (m maker) u32(values ...uint32) (b []byte) {
	for _, v := range values {
		b = m.AppendUint32(b, v)
	}
	return b
}

func join(parts ...[]byte) []byte { return slices.Concat(parts...) }
func pad(b []byte) []byte         { return join(b, make([]byte, -len(b)&3)) }

func (m maker) pcapHeader(magic, snap uint32, link hw.LinkType) []byte {
	return join(m.u32(magic), m.u16(2), m.u16(4), m.u32(0, 0, snap, uint32(link)))
}

func (m maker) pcapRecord(fraction uint32, data []byte) []byte {
	return join(m.u32(epoch, fraction, uint32(len(data)), uint32(len(data))), data)
}

func (m maker) block(kind uint32, body ...[]byte) []byte {
	whole := pad(join(body...))
	return join(m.u32(kind, uint32(len(whole)+12)), whole, m.u32(uint32(len(whole)+12)))
}

func (m maker) option(code uint16, value []byte) []byte {
	return join(m.u16(code), m.u16(uint16(len(value))), pad(value))
}

func (m maker) section(options ...[]byte) []byte {
	return m.block(0x0a0d0d0a, m.u32(0x1a2b3c4d), m.u16(1), m.u16(0), m.u64(1<<64-1), join(options...))
}

func (m maker) iface(link hw.LinkType, snap uint32, options ...[]byte) []byte {
	return m.block(1, m.u16(uint16(link)), m.u16(0), m.u32(snap), join(options...))
}

func (m maker) packet(id uint32, stamp uint64, data []byte, options ...[]byte) []byte {
	return m.block(6, m.u32(id, uint32(stamp>>32), uint32(stamp), uint32(len(data)), uint32(len(data))), pad(data), join(options...))
}

func erfRecord(fraction uint32, kind, flags byte, lost, wire uint16, body ...[]byte) []byte {
	rest := join(body...)
	return join(little.u32(fraction, epoch), []byte{kind, flags}, big.u16(uint16(16+len(rest))), big.u16(lost), big.u16(wire), rest)
}

func payload(n int) []byte {
	b := make([]byte, n)
	for i := range b {
		b[i] = byte(i*7 + n)
	}
	return b
}

// sample is a capture as its header, then pieces that each hold one frame.
type sample [][]byte

func (s sample) bytes() []byte { return join(s...) }

func samples() map[string]sample {
	extension := []byte{0x11, 1, 0, 0, 0, 0, 0, 1}
	records := sample{
		nil,
		erfRecord(1, 21, 4, 0, 30, payload(32)),
		erfRecord(1<<31, 21|0x80, 5, 3, 26, extension, payload(32)),
		erfRecord(1<<31+3, 25, 4, 0, 6, payload(8)),
		erfRecord(3<<30, 2, 0x16, 0, 64, []byte{0, 0}, payload(70)),
		erfRecord(1<<32-1, 21, 4, 0, 290, payload(48)),
	}
	all := map[string]sample{"erf": records}
	for name, m := range map[string]maker{"little": little, "big": big} {
		all["pcap-us-"+name] = sample{m.pcapHeader(0xa1b2c3d4, 65535, 1), m.pcapRecord(1, payload(60)), m.pcapRecord(999_999, payload(61))}
		all["pcap-ns-"+name] = sample{m.pcapHeader(0xa1b23c4d, 0, 101), m.pcapRecord(1, payload(20)), m.pcapRecord(999_999_999, payload(33))}
		all["pcap-modified-"+name] = sample{m.pcapHeader(0xa1b2cd34, 65535, 1),
			join(m.u32(epoch, 5, 60, 70, 2, 0), payload(60)), join(m.u32(epoch, 6, 61, 61, 2, 0), payload(61))}
		wrapped := sample{m.pcapHeader(0xa1b2c3d4, 65535, hw.LinkERF)}
		for _, record := range records[1:] {
			wrapped = append(wrapped, m.pcapRecord(77, record))
		}
		all["pcap-erf-"+name] = wrapped
		all["pcapng-"+name] = sample{
			m.section(m.option(1, []byte("about"))),
			join(m.iface(1, 0, m.option(2, []byte("eth0"))), m.packet(0, epoch*1e6+1, payload(61), m.option(1, []byte("note")))),
			join(m.iface(1, 0, m.option(9, []byte{0x80 | 20}), m.option(14, m.u64(epoch))), m.packet(1, 10<<20+1<<19+1, payload(62))),
			join(m.block(0x777, payload(9)), m.block(2, m.u16(1), m.u16(4), m.u32(0, 11<<20, 60, 99), payload(60))),
			join(m.iface(1, 0, m.option(9, []byte{0})), m.packet(2, epoch+12, payload(60))),
			join(m.iface(hw.LinkERF, 0, m.option(9, []byte{9})), m.packet(3, epoch*1e9+5, records[2])),
		}
	}
	return all
}

var compressors = map[string]func(io.Writer) flushCloser{
	"gzip": func(w io.Writer) flushCloser { return gzip.NewWriter(w) },
	"zstd": func(w io.Writer) flushCloser {
		z, _ := zstd.NewWriter(w, zstd.WithEncoderConcurrency(1), zstd.WithWindowSize(1<<17)) // fails only on bad options
		return z
	},
}

type flushCloser interface {
	io.WriteCloser
	Flush() error
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func put(t testing.TB, w io.Writer, data []byte) {
	t.Helper()
	_, err := w.Write(data)
	check(t, err)
}

func compress(t testing.TB, compression string, data []byte) []byte {
	var out bytes.Buffer
	z := compressors[compression](&out)
	put(t, z, data)
	check(t, z.Close())
	return out.Bytes()
}

// drain returns a source's frames and the error that ended it, nil for a clean end.
func drain(t testing.TB, source hw.Source) (frames []hw.Frame, err error) {
	t.Helper()
	var f hw.Frame
	for err = source.Next(&f); err == nil; err = source.Next(&f) {
		if cap(f.Data) < len(f.Data)+8 || f.Length < len(f.Data) {
			t.Fatalf("frame %d: len %d, cap %d, Length %d", len(frames)+1, len(f.Data), cap(f.Data), f.Length)
		}
		frames = append(frames, f.Clone())
	}
	if again := source.Next(&f); !errors.Is(again, err) {
		t.Fatalf("Next gave %v, then %v", err, again)
	}
	if errors.Is(err, io.EOF) {
		return frames, nil
	}
	return frames, err
}

func readFrom(t testing.TB, from io.Reader) ([]hw.Frame, hw.Info, error) {
	t.Helper()
	r, err := hw.NewReader(from)
	if err != nil {
		return nil, hw.Info{}, err
	}
	defer r.Close()
	frames, err := drain(t, r)
	return frames, r.Info(), err
}

func read(t testing.TB, data []byte) ([]hw.Frame, error) {
	t.Helper()
	frames, _, err := readFrom(t, bytes.NewReader(data))
	return frames, err
}

func mustRead(t testing.TB, data []byte) []hw.Frame {
	t.Helper()
	frames, err := read(t, data)
	check(t, err)
	return frames
}

func write(t testing.TB, frames []hw.Frame, comments ...string) []byte {
	t.Helper()
	var out bytes.Buffer
	w := hw.NewWriter(&out, hw.WriterOptions{Comments: comments, Application: "test"})
	for i := range frames {
		check(t, w.Write(&frames[i]))
	}
	check(t, w.Flush())
	return out.Bytes()
}

func load(t testing.TB, path string) []byte {
	t.Helper()
	data, err := os.ReadFile(path)
	check(t, err)
	return data
}

func save(t testing.TB, name string, data []byte) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	check(t, os.WriteFile(path, data, 0o600))
	return path
}

// sameFrames compares all but the envelopes, which a writer may have to adjust.
func sameFrames(t testing.TB, got, want []hw.Frame) {
	t.Helper()
	if len(got) != len(want) {
		t.Fatalf("%d frames, want %d", len(got), len(want))
	}
	for i := range got {
		g, w := got[i].Clone(), want[i].Clone()
		g.Envelope, w.Envelope = nil, nil
		if !reflect.DeepEqual(g, w) {
			t.Fatalf("frame %d:\n got %+v\nwant %+v", i+1, g, w)
		}
	}
}

func formatError(t testing.TB, err error) *hw.FormatError {
	t.Helper()
	var e *hw.FormatError
	if !errors.As(err, &e) || e.Cause == "" || e.Advice == "" {
		t.Fatalf("got %v, want a FormatError with cause and advice", err)
	}
	return e
}
