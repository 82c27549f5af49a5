package hw_test

import (
	"bytes"
	"io"
	"math"
	"strings"
	"testing"
	"time"

	"github.com/ibscript/ibscript/hw"
	"github.com/ibscript/ibscript/internal/testenv"
)

func TestARecordIsReadAtEachLimitAndNotBeyond(t *testing.T) {
	testenv.Long(t)
	m := little
	pcap := func(snap uint32) func(int) []byte {
		return func(n int) []byte { return join(m.pcapHeader(0xa1b2c3d4, snap, 1), m.pcapRecord(0, make([]byte, n))) }
	}
	const recordHeader, blockHeaders = 16, 32
	for name, limit := range map[string]struct {
		most int
		file func(n int) []byte
	}{
		"pcap":                   {256 << 10, pcap(65535)},
		"pcap, long snap length": {1 << 20, pcap(1 << 20)},
		"pcap, any snap length":  {16<<20 - recordHeader, pcap(1<<32 - 1)},
		"pcapng":                 {16<<20 - blockHeaders, func(n int) []byte { return join(m.section(), m.iface(1, 0), m.packet(0, 0, make([]byte, n))) }},
	} {
		if frames := mustRead(t, limit.file(limit.most)); len(frames) != 1 || len(frames[0].Data) != limit.most {
			t.Errorf("%s: the longest record was not read whole", name)
		}
		if _, err := read(t, limit.file(limit.most+1)); !strings.Contains(formatError(t, err).Cause, "above the limit") {
			t.Errorf("%s, one past the limit: %v", name, err)
		}
	}
}

func TestLimitOnAZstdWindow(t *testing.T) {
	testenv.Long(t)
	plain := join(little.pcapHeader(0xa1b2c3d4, 65535, 1), little.pcapRecord(0, payload(4)))
	// RFC 8878: a window descriptor, and one raw block that is the last.
	stream := func(window byte) []byte {
		return join([]byte{0x28, 0xb5, 0x2f, 0xfd, 0, window}, little.u32(uint32(len(plain))<<3 | 1)[:3], plain)
	}
	const window128MB = (27 - 10) << 3
	sameFrames(t, mustRead(t, stream(window128MB)), mustRead(t, plain))
	if _, err := read(t, stream(window128MB+1)); !strings.Contains(formatError(t, err).Cause, "needs a window") {
		t.Errorf("the next larger window: %v", err)
	}
}

func TestAnERFRecordIsReadAndWrittenUpToTheLimit(t *testing.T) {
	testenv.Long(t)
	const most, typeInfiniBand, varyingLength = 65_535 - 16, 21, 4
	longest := erfRecord(0, typeInfiniBand, varyingLength, 0, most, payload(most))
	frames := mustRead(t, join(longest, longest))
	if len(frames) != 2 || !bytes.Equal(frames[1].Data, payload(most)) {
		t.Fatalf("the longest record was not read whole: %d frames", len(frames))
	}
	if again := mustRead(t, write(t, frames)); !bytes.Equal(again[1].Data, payload(most)) {
		t.Error("the longest record was not written whole")
	}
	longer := hw.Frame{LinkType: hw.LinkInfiniBand, Data: payload(most + 1)}
	if err := hw.NewWriter(io.Discard, hw.WriterOptions{}).Write(&longer); err == nil || !strings.Contains(err.Error(), "65535") {
		t.Errorf("one past the limit: %v", err)
	}
}

func TestInterfacesAreReadAndWrittenUpToTheLimit(t *testing.T) {
	testenv.Long(t)
	const most = 65_536
	m := little
	file := join(m.section(), bytes.Repeat(m.iface(1, 0), most), m.packet(most-1, 0, payload(4)))
	if frames := mustRead(t, file); len(frames) != 1 || frames[0].Channel != most-1 {
		t.Errorf("the last interface gave %+v", frames)
	}
	if _, err := read(t, join(file, m.iface(1, 0))); !strings.Contains(formatError(t, err).Cause, "65536 interfaces") {
		t.Errorf("one past the limit: %v", err)
	}
	w := hw.NewWriter(io.Discard, hw.WriterOptions{})
	for channel := range most + 1 {
		if err := w.Write(&hw.Frame{LinkType: hw.LinkEthernet, Channel: channel}); (err != nil) != (channel == most) {
			t.Fatalf("writing channel %d: %v", channel, err)
		}
	}
}

func TestCommentsAreKeptUpToTheLimit(t *testing.T) {
	testenv.Long(t)
	const count, size, overhead = 512, 32 << 10, 64 // which makes 16 MB
	m := little
	section := func(n int) []byte { return m.section(m.option(1, bytes.Repeat([]byte("c"), n-overhead))) }
	for extra := range 2 {
		file := join(bytes.Repeat(section(size), count-1), section(size+extra), m.iface(1, 0), m.packet(0, 0, payload(4)))
		frames, info, err := readFrom(t, bytes.NewReader(file))
		check(t, err)
		if len(frames) != 1 || len(info.Comments) != count-extra {
			t.Errorf("%d bytes past the limit: %d frames and %d comments", extra, len(frames), len(info.Comments))
		}
	}
}

func TestTimesAreReadAndWrittenUpToTheLimits(t *testing.T) {
	testenv.Long(t)
	const resolution, offset = 9, 14
	m := little
	newYear := func(year int) time.Time { return time.Date(year, time.January, 1, 0, 0, 0, 0, time.UTC) }
	for year, readable := range map[int]bool{1677: false, 1678: true, 2262: true, 2263: false} {
		port := m.iface(1, 0, m.option(offset, m.u64(uint64(newYear(year).Unix()))))
		frames, err := read(t, join(m.section(), port, m.packet(0, 0, payload(4))))
		if got := err == nil && frames[0].Malformed == "" && frames[0].Time == newYear(year).UnixNano(); got != readable {
			t.Errorf("the year %d: %+v, %v", year, frames, err)
		}
	}
	for _, stamp := range []uint64{math.MaxInt64, math.MaxInt64 + 1} {
		frames, err := read(t, join(m.section(), m.iface(1, 0, m.option(resolution, []byte{9})), m.packet(0, stamp, payload(4))))
		if got := err == nil && frames[0].Malformed == ""; got != (stamp == math.MaxInt64) {
			t.Errorf("%d ns: %+v, %v", stamp, frames, err)
		}
	}
	for _, link := range []hw.LinkType{hw.LinkEthernet, hw.LinkInfiniBand} {
		for _, at := range []int64{0, newYear(2262).UnixNano(), math.MaxInt64} {
			if got := mustRead(t, write(t, []hw.Frame{{LinkType: link, Data: payload(40), Time: at}}))[0].Time; got != at {
				t.Errorf("%v: %d ns came back as %d", link, at, got)
			}
		}
		if err := hw.NewWriter(io.Discard, hw.WriterOptions{}).Write(&hw.Frame{LinkType: link, Time: -1}); err == nil {
			t.Errorf("%v: a time before 1970 was written", link)
		}
	}
}

func TestALogIsReadUpToEachLimit(t *testing.T) {
	testenv.Long(t)
	head := strings.Index(plainLog, " (wire.cpp")
	for extra := range 2 {
		banner := strings.Repeat("\n", 64<<10-head+extra)
		if _, err := read(t, []byte(banner+plainLog)); (err != nil) != (extra > 0) {
			t.Errorf("an entry whose start ends %d past 64 KB: %v", extra, err)
		}
		line := logEntries[0] + strings.Repeat("x", 32<<10-len(logEntries[0])+extra)
		if frames := mustRead(t, []byte(line+"\n")); len(frames) != 1+extra {
			t.Errorf("a line of %d bytes gave %d frames", len(line), len(frames))
		}
	}
}
