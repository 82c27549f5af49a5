package hw_test

import (
	"bytes"
	"io"
	"reflect"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/ibscript/ibscript/hw"
)

func TestERFRecords(t *testing.T) {
	s := samples()["erf"]
	provenance := erfRecord(0, 27, 4, 0, 8, payload(8))
	filler := erfRecord(0, 48, 0, 0, 0, payload(8))
	coloured := erfRecord(0, 16, 4, 0x1234, 60, payload(62))
	frames := mustRead(t, join(filler, s.bytes(), filler, provenance, coloured))
	const start = epoch * second
	sameFrames(t, frames, []hw.Frame{
		{Data: payload(32)[:30], Time: start, LinkType: hw.LinkInfiniBand},
		{Data: payload(32)[:26], Time: start + second/2, LinkType: hw.LinkInfiniBand, Channel: 1, Lost: 3},
		{Data: payload(8)[:6], Time: start + second/2 + 1, LinkType: hw.LinkFlowControl},
		{Data: payload(70)[:64], Time: start + second*3/4, LinkType: hw.LinkEthernet, Channel: 2, Errors: hw.ErrorReceive},
		{Data: payload(48), Length: 290, Time: start + second, LinkType: hw.LinkInfiniBand},
		{Data: provenance, Time: start, LinkType: hw.LinkERF},
		{Data: payload(62)[2:], Time: start, LinkType: hw.LinkEthernet},
	})
	if !bytes.Equal(frames[1].Envelope, s[2][:24]) || !bytes.Equal(frames[3].Envelope, s[4][:18]) {
		t.Errorf("envelopes %x and %x", frames[1].Envelope, frames[3].Envelope)
	}
}

func TestSnappedERFIsDetected(t *testing.T) {
	for n := 1; n <= 5; n++ {
		if frames := mustRead(t, bytes.Repeat(erfRecord(0, 21, 0, 0, 290, payload(48)), n)); len(frames) != n {
			t.Errorf("%d frames, want %d", len(frames), n)
		}
	}
}

func TestPcapngSections(t *testing.T) {
	statistics := func(m maker, byInterface, bySystem uint64) []byte {
		return m.block(5, m.u32(0, 0, 0), m.option(5, m.u64(byInterface)), m.option(7, m.u64(bySystem)))
	}
	first := little.section(little.option(1, []byte("one")))
	firstPart := join(first, little.iface(1, 8, little.option(2, []byte("eth0\x00x"))),
		little.packet(0, 7, payload(5)), little.block(3, little.u32(10), payload(10)[:8]),
		statistics(little, 1, 1), statistics(little, 5, 2), big.section(big.option(1, []byte("two\x00junk"))))
	data := join(firstPart, big.iface(147, 0, big.option(9, []byte{12}), big.option(14, big.u64(1<<64-1))),
		big.packet(0, 3e12+1999, payload(3), big.option(1, []byte("a")), big.option(1, []byte("b\x00")),
			big.option(2, big.u32(0x8100_0001)), big.option(4, big.u64(9))),
		statistics(big, 100, 0))
	frames, info, err := readFrom(t, bytes.NewReader(data))
	check(t, err)
	sameFrames(t, frames, []hw.Frame{
		{Data: payload(5), Time: 7000, LinkType: 1},
		{Data: payload(10)[:8], Length: 10, Time: 7000, LinkType: 1},
		{Data: payload(3), Time: 2*second + 1, LinkType: 147, Comments: []string{"a", "b"}, Errors: hw.ErrorCRC | hw.ErrorSymbol, Lost: 9},
	})
	want := hw.Info{Format: "pcapng", Comments: []string{"one", "two"}, Dropped: 107, Interfaces: []hw.Interface{
		{LinkType: 1, Name: "eth0", SnapLength: 8, Offset: int64(len(first) + 8)},
		{LinkType: 147, Offset: int64(len(firstPart) + 8)},
	}}
	if !reflect.DeepEqual(info, want) {
		t.Errorf("got %+v\nwant %+v", info, want)
	}
	if got := frames[2].Errors.String() + "; " + frames[2].LinkType.String(); got != "CRC error, symbol error; link type 147" {
		t.Error(got)
	}
}

func TestRecordsAcrossAndBeyondTheBuffer(t *testing.T) {
	data := little.pcapHeader(0xa1b23c4d, 1<<32-1, 1)
	var want []hw.Frame
	for _, size := range []int{256<<10 - 40, 1, 100_000, 200_000, 256 << 10, 3 << 20, 60} {
		data = append(data, little.pcapRecord(0, payload(size))...)
		want = append(want, hw.Frame{Data: payload(size), Time: epoch * second, LinkType: 1})
	}
	sameFrames(t, mustRead(t, data), want)
	for compression := range compressors {
		packed := join(compress(t, compression, data[:1000]), compress(t, compression, data[1000:]))
		frames, info, err := readFrom(t, bytes.NewReader(packed))
		check(t, err)
		sameFrames(t, frames, want)
		if info.Compression != compression {
			t.Errorf("compression %q, want %q", info.Compression, compression)
		}
	}
}

func TestPipeDeliversEachFrameAtOnce(t *testing.T) {
	encodings := map[string]func([]byte) []byte{
		"plain":        func(b []byte) []byte { return b },
		"gzip members": func(b []byte) []byte { return compress(t, "gzip", b) },
		"zstd frames":  func(b []byte) []byte { return compress(t, "zstd", b) },
	}
	for name, s := range samples() {
		for compression, start := range compressors {
			var out bytes.Buffer
			z := start(&out)
			encodings[compression+" flushed"] = func(b []byte) []byte {
				out.Reset()
				put(t, z, b)
				check(t, z.Flush())
				return out.Bytes()
			}
		}
		for how, encode := range encodings {
			from, to := io.Pipe()
			watchdog := time.AfterFunc(10*time.Second, func() { _ = to.Close() })
			send := func(b []byte) { go func() { _, _ = to.Write(b) }() }
			send(encode(join(s[0], s[1])))
			r, err := hw.NewReader(from)
			check(t, err)
			for i := 1; i < len(s); i++ {
				if i > 1 {
					send(encode(s[i]))
				}
				if err := r.Next(new(hw.Frame)); err != nil {
					t.Fatalf("%s, %s: frame %d: %v", name, how, i, err)
				}
			}
			if !watchdog.Stop() {
				t.Fatalf("%s, %s: a frame waited for more input", name, how)
			}
			if done, total := r.Progress(); done == 0 || total != 0 {
				t.Errorf("progress %d of %d on a pipe", done, total)
			}
			check(t, r.Close())
			check(t, to.Close())
		}
	}
}

// longCaptures holds n small frames in each format.
func longCaptures(n int) map[string][]byte {
	return map[string][]byte{
		"pcap":   join(little.pcapHeader(0xa1b2c3d4, 65535, 1), bytes.Repeat(little.pcapRecord(0, payload(80)), n)),
		"pcapng": join(little.section(), little.iface(1, 0), bytes.Repeat(little.packet(0, 1, payload(80)), n)),
		"erf":    bytes.Repeat(erfRecord(0, 21, 4, 0, 78, payload(80)), n),
	}
}

func TestNoAllocationPerFrame(t *testing.T) {
	const batch = 5000 // more than a buffer holds
	for name, data := range longCaptures(11 * batch) {
		r, err := hw.NewReader(bytes.NewReader(data))
		check(t, err)
		w := hw.NewWriter(io.Discard, hw.WriterOptions{})
		var f hw.Frame
		allocations := testing.AllocsPerRun(10, func() {
			for range batch {
				if r.Next(&f) != nil || w.Write(&f) != nil {
					t.Fatal("cannot copy a frame")
				}
			}
		})
		if allocations != 0 {
			t.Errorf("%s: %v allocations to read and write %d frames", name, allocations, batch)
		}
	}
}

func TestCloseEndsDecompression(t *testing.T) {
	for compression := range compressors {
		r, err := hw.Open(save(t, "long", compress(t, compression, longCaptures(50_000)["pcap"])))
		check(t, err)
		check(t, r.Close())
		check(t, r.Close())
		if _, err := drain(t, r); err == nil {
			t.Errorf("%s: a closed reader reached a clean end", compression)
		}
	}
	stacks := make([]byte, 1<<20)
	for deadline := time.Now().Add(10 * time.Second); strings.Contains(string(stacks[:runtime.Stack(stacks, true)]), "startDecompressor"); {
		if time.Now().After(deadline) {
			t.Fatal("a decompressor is still running")
		}
		time.Sleep(time.Millisecond)
	}
}

func TestProgressCountsFileBytes(t *testing.T) {
	data := compress(t, "gzip", longCaptures(1000)["erf"])
	r, err := hw.Open(save(t, "trace", data))
	check(t, err)
	defer r.Close()
	go r.Progress() // for the race detector
	_, err = drain(t, r)
	check(t, err)
	if done, total := r.Progress(); done != int64(len(data)) || total != done {
		t.Errorf("%d of %d, want %d", done, total, len(data))
	}
}

func TestFramesAddsSlack(t *testing.T) {
	want := []hw.Frame{{Data: payload(3)}, {Data: payload(40), Length: 90}, {}}
	got, err := drain(t, hw.Frames(want))
	check(t, err)
	sameFrames(t, got, want)
}

func BenchmarkNext(b *testing.B) {
	captures := longCaptures(500_000)
	for compression := range compressors {
		captures["pcap."+compression] = compress(b, compression, captures["pcap"])
	}
	for name, data := range captures {
		path := save(b, name, data)
		b.Run(name, func(b *testing.B) {
			var f hw.Frame
			for n := 0; n < b.N; {
				r, err := hw.Open(path)
				check(b, err)
				for n < b.N && r.Next(&f) == nil {
					n++
				}
				check(b, r.Close())
			}
		})
	}
}
