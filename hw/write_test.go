package hw_test

import (
	"bytes"
	"errors"
	"io"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/ibscript/ibscript/hw"
)

func randomFrames(n int, links ...hw.LinkType) []hw.Frame {
	random := rand.New(rand.NewPCG(3, 4))
	frames := make([]hw.Frame, n)
	for i := range frames {
		f := &frames[i]
		f.Data = payload(1 + random.IntN(90))
		f.Length = len(f.Data) + random.IntN(2)*500
		f.Time = epoch*second + random.Int64N(5*second)
		f.LinkType = links[random.IntN(len(links))]
		f.Channel = []int{2, 0, 1, 5, 1000}[i%5]
		if i%3 == 0 {
			f.Comments, f.Errors, f.Lost = []string{"é", "two\nlines"}, hw.LinkErrors(random.IntN(256)), random.IntN(200_000)
		}
	}
	return frames
}

func TestRoundTrip(t *testing.T) {
	frames := append(randomFrames(500, hw.LinkEthernet, hw.LinkInfiniBand, hw.LinkFlowControl, hw.LinkLinuxSLL2),
		hw.Frame{LinkType: hw.LinkInfiniBand, Errors: hw.ErrorReceive | hw.ErrorInternal})
	for _, s := range samples() {
		frames = append(frames, mustRead(t, s.bytes())...)
	}
	sameFrames(t, mustRead(t, write(t, frames)), frames)
}

func TestEnvelopeFollowsAnEditedFrame(t *testing.T) {
	f := mustRead(t, samples()["erf"].bytes())[1]
	f.Data, f.Time, f.Channel = f.Data[:10], epoch*second+second/4, 2
	want := erfRecord(1<<30, 21|0x80, 6, 3, 26, f.Envelope[16:], f.Data)
	if got := write(t, []hw.Frame{f}); !bytes.Contains(got, want) {
		t.Errorf("%x lacks the record %x", got, want)
	}
}

func TestLongCommentsAreSplitBetweenCharacters(t *testing.T) {
	long := strings.Repeat("é", 70_000)
	frames, info, err := readFrom(t, bytes.NewReader(write(t, []hw.Frame{{Comments: []string{long}}}, long)))
	check(t, err)
	for _, parts := range [][]string{frames[0].Comments, info.Comments} {
		if len(parts) != 3 || strings.Join(parts, "") != long || slices.ContainsFunc(parts, func(s string) bool { return !utf8.ValidString(s) }) {
			t.Errorf("split wrongly into %d parts", len(parts))
		}
	}
}

func TestRefusedFrameLeavesTheCaptureReadable(t *testing.T) {
	var out bytes.Buffer
	w := hw.NewWriter(&out, hw.WriterOptions{})
	for why, f := range map[string]hw.Frame{
		"before 1970": {Time: -1},
		"negative":    {Channel: -1},
		"no number":   {LinkType: 1 << 20},
		"ERF record":  {LinkType: hw.LinkInfiniBand, Data: make([]byte, 65520)},
		"limit":       {Data: make([]byte, hw.MaxRecordSize)},
	} {
		if err := w.Write(&f); err == nil || !strings.Contains(err.Error(), why) {
			t.Errorf("got %v, want %q", err, why)
		}
	}
	good := hw.Frame{Data: payload(9), LinkType: hw.LinkEthernet}
	check(t, w.Write(&good))
	check(t, w.Flush())
	sameFrames(t, mustRead(t, out.Bytes()), []hw.Frame{good})
}

func TestFlushReportsAFailedWrite(t *testing.T) {
	from, to := io.Pipe()
	check(t, from.Close())
	if err := hw.NewWriter(to, hw.WriterOptions{}).Flush(); !errors.Is(err, io.ErrClosedPipe) {
		t.Error(err)
	}
}
