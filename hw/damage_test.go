package hw_test

import (
	"bytes"
	"compress/gzip"
	"errors"
	"io"
	"math/rand/v2"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/ibscript/ibscript/hw"
	"github.com/ibscript/ibscript/internal/testenv"
)

func TestCutAtEveryByte(t *testing.T) {
	for name, s := range samples() {
		data := s.bytes()
		all := mustRead(t, data)
		// A cut is clean only between records, and is reported where its record begins.
		starts, framesAt := map[int]bool{len(s[0]): name != "erf"}, map[int]int{}
		for i, offset := 1, len(s[0]); i < len(s); i++ {
			offset += len(s[i])
			starts[offset], framesAt[offset] = true, i
		}
		if order, ok := strings.CutPrefix(name, "pcapng-"); ok {
			low := map[string]int{"little": 4, "big": 7}[order]
			for offset := 0; offset < len(data); offset += int(data[offset+low]) {
				starts[offset] = offset > 0
			}
		}
		var start, whole int
		for cut := range data {
			if starts[cut] {
				start, whole = cut, max(whole, framesAt[cut])
			}
			frames, err := read(t, data[:cut])
			sameFrames(t, frames, all[:whole])
			if starts[cut] {
				check(t, err)
			} else if e := formatError(t, err); e.Offset != int64(start) || start > 0 && !errors.Is(err, io.ErrUnexpectedEOF) {
				t.Fatalf("%s cut at %d: %v; want a cut at offset %d", name, cut, err, start)
			}
		}
	}
}

func TestCompressedCutAtEveryByte(t *testing.T) {
	testenv.Long(t)
	s := samples()["pcap-erf-little"]
	all := mustRead(t, s.bytes())
	for compression := range compressors {
		first := compress(t, compression, join(s[:3]...))
		data := join(first, compress(t, compression, join(s[3:]...)))
		for cut := 4; cut < len(data); cut++ {
			frames, err := read(t, data[:cut])
			sameFrames(t, frames, all[:len(frames)])
			if cut >= len(first) && len(frames) < 2 {
				t.Fatalf("%s cut at %d: %d frames", compression, cut, len(frames))
			}
			if cut == len(first) {
				check(t, err)
			} else if !strings.Contains(formatError(t, err).Error(), "of the decompressed data") || !errors.Is(err, io.ErrUnexpectedEOF) {
				t.Fatalf("%s cut at %d: %v", compression, cut, err)
			}
		}
	}
}

func TestBadChecksumIsNoCleanEnd(t *testing.T) {
	for compression := range compressors {
		data := compress(t, compression, samples()["erf"].bytes())
		data[len(data)-1] ^= 1
		if _, err := read(t, data); !strings.Contains(formatError(t, err).Cause, compression+" stream is damaged") {
			t.Error(err)
		}
	}
}

func TestFlippedBytes(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for _, name := range []string{"erf", "pcap-erf-big", "pcapng-little"} {
		data := samples()[name].bytes()
		for i := random.IntN(3); i < len(data); i += 1 + random.IntN(3) {
			flipped := bytes.Clone(data)
			flipped[i] ^= 1 << random.IntN(8)
			checkAnyInput(t, flipped)
		}
	}
}

func TestRefusals(t *testing.T) {
	m := little
	pcap := join(m.pcapHeader(0xa1b2c3d4, 65535, 1), m.pcapRecord(0, payload(4)))
	pcapng := join(m.section(), m.iface(1, 0), m.packet(0, 0, payload(4)))
	raw := samples()["erf"][1]
	for _, c := range []struct {
		cause     string
		good, bad []byte
	}{
		{"is empty", nil, nil},
		{"is empty", nil, compress(t, "gzip", nil)},
		{"like text", nil, []byte("No.\tTime\tSource → Destination\n1\t0.0\n")},
		{"like text", nil, bytes.Repeat([]byte("\n"), 9000)},
		{"like text", nil, compress(t, "zstd", []byte("hello, world\n"))},
		{"snoop", nil, []byte("snoop\x00\x00\x00\x00\x00\x00\x02\x00\x00\x00\x04")},
		{"gzip data", nil, compress(t, "gzip", compress(t, "gzip", pcap))},
		{"no known format", nil, make([]byte, 9000)},
		{"no known format", nil, bytes.Repeat([]byte{2}, 9000)},
		{"pcap version 3.0", nil, m.u32(0xa1b2c3d4, 3, 0, 0, 0, 1)},
		{"needs a window", nil, []byte("\x28\xb5\x2f\xfd\x00\xa8\x01\x00\x00")},
		{"above the limit of 262144", pcap, m.u32(0, 0, 262145, 262145)},
		{"above the limit of 16777200", m.pcapHeader(0xa1b2c3d4, 1<<32-1, 1), m.u32(0, 0, 1<<32-1, 0)},
		{"above the limit of 16777216", pcapng, m.u32(6, 1<<32-4, 0)},
		{"fewer than its own header", pcapng, make([]byte, 12)},
		{"ends with length 20", pcapng, m.u32(0x777, 16, 0, 20)},
		{"byte-order mark", pcapng, m.block(0x0a0d0d0a, payload(16))},
		{"pcapng version 2.0", pcapng, m.block(0x0a0d0d0a, m.u32(0x1a2b3c4d, 2, 0, 0))},
		{"time resolution", pcapng, m.iface(1, 0, m.option(9, []byte{20}))},
		{"option runs past", pcapng, m.iface(1, 0, m.u16(2), m.u16(99))},
		{"65536 interfaces", join(m.section(), bytes.Repeat(m.iface(1, 0), 65536)), m.iface(1, 0)},
		{"type 0 and length 0", raw, make([]byte, 16)},
	} {
		_, err := read(t, join(c.good, c.bad))
		if e := formatError(t, err); !strings.Contains(e.Cause, c.cause) || e.Offset != int64(len(c.good)) {
			t.Errorf("%v\nwant %q at offset %d", err, c.cause, len(c.good))
		}
	}
}

func TestBadRecordIsAMalformedFrame(t *testing.T) {
	m := little
	start, good := join(m.section(), m.iface(1, 0), m.iface(hw.LinkERF, 0)), m.packet(0, 5, payload(4))
	for why, block := range map[string][]byte{
		"too short for its header": m.block(6, payload(8)),
		"interface 7":              m.packet(7, 0, payload(4)),
		"captured length":          m.block(6, m.u32(0, 0, 0, 1<<32-1, 4), payload(4)),
		"length that it gives":     m.block(3, m.u32(99), payload(4)),
		"option runs past":         m.packet(0, 0, payload(4), m.u16(1), m.u16(99)),
		"out of range":             m.packet(0, 1<<63, payload(4)),
		"16-byte header":           m.packet(1, 0, payload(15)),
		"extension headers":        m.packet(1, 0, erfRecord(0, 21|0x80, 4, 0, 8, bytes.Repeat([]byte{0x80}, 16))),
	} {
		frames := mustRead(t, join(start, block, good))
		if len(frames) != 2 || !strings.Contains(frames[0].Malformed, why) || frames[1].Malformed != "" {
			t.Errorf("%s: %+v", why, frames)
		}
	}
}

func TestRandomBytesAreNotERF(t *testing.T) {
	random, data := rand.NewChaCha8([32]byte{}), make([]byte, 200_000)
	for range 20 {
		_, _ = random.Read(data) // never fails
		for skip := range 100 {
			if _, err := hw.NewReader(bytes.NewReader(data[skip*16:])); !strings.Contains(formatError(t, err).Cause, "not a capture") {
				t.Fatal(err)
			}
		}
	}
}

func TestFailedReadKeepsItsCause(t *testing.T) {
	failure, plain := errors.New("cable pulled"), samples()["erf"].bytes()
	for _, data := range [][]byte{plain, compress(t, "gzip", plain), compress(t, "zstd", plain)} {
		frames, _, err := readFrom(t, io.MultiReader(bytes.NewReader(data), iotest.ErrReader(failure)))
		if len(frames) != 5 || !errors.Is(err, failure) || formatError(t, err).Offset != int64(len(plain)) {
			t.Errorf("%d frames, then %v", len(frames), err)
		}
	}
}

func TestOpenSaysWhatItWasGiven(t *testing.T) {
	for want, path := range map[string]string{"folder": t.TempDir(), "IBTracer": save(t, "RUN.IBT", make([]byte, 99))} {
		if _, err := hw.Open(path); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestCutGzipGivesAllThatCanBeInflated(t *testing.T) {
	data := compress(t, "gzip", write(t, randomFrames(3000, hw.LinkEthernet)))
	for cut := 500; cut < len(data); cut += 997 {
		const lookAhead = 2 // our inflater wants up to 15 bits in hand before it decodes a symbol
		z, err := gzip.NewReader(bytes.NewReader(data[:cut-lookAhead]))
		check(t, err)
		inflated, _ := io.ReadAll(z) // fails at the cut
		want, _ := read(t, inflated)
		got, err := read(t, data[:cut])
		if len(got) < len(want) || !errors.Is(err, io.ErrUnexpectedEOF) {
			t.Fatalf("cut at %d: %d frames, then %v; want %d frames", cut, len(got), err, len(want))
		}
	}
}

func TestZerosAtTheEndOfAPcapAreDamage(t *testing.T) {
	whole := samples()["pcap-erf-little"].bytes()
	for _, zeros := range []int{16, 20, 4096} {
		frames, err := read(t, join(whole, make([]byte, zeros)))
		sameFrames(t, frames, mustRead(t, whole))
		if e := formatError(t, err); e.Offset != int64(len(whole)) || !strings.Contains(e.Cause, "zeros") {
			t.Errorf("%d zeros: %v", zeros, err)
		}
	}
}
