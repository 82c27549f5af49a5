package trace_test

import (
	"bytes"
	"compress/gzip"
	"context"
	cryptorand "crypto/rand"
	"encoding/binary"
	"errors"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"sync"
	"testing"

	"github.com/ibscript/ibscript/hw"
	"github.com/ibscript/ibscript/internal/testenv"
	"github.com/ibscript/ibscript/lang"
	"github.com/ibscript/ibscript/runtime"
	"github.com/ibscript/ibscript/trace"
)

const (
	sendFirst, sendLast, acknowledge = 0x00, 0x02, 0x11
	microsecond                      = 1000
)

// packet is native InfiniBand whose CRCs the capture has cut off.
func packet(from, to, opcode byte, qp, psn int, body []byte) hw.Frame {
	length := 8 + 12 + len(body) + 4
	data := []byte{0, 2, 0, to, byte(length / 4 >> 8), byte(length / 4), 0, from, opcode, 0, 0xff, 0xff}
	data = binary.BigEndian.AppendUint32(binary.BigEndian.AppendUint32(data, uint32(qp)), uint32(psn))
	return hw.Frame{LinkType: hw.LinkInfiniBand, Data: append(data, body...), Length: length + 2}
}

// traffic has each of some connections send messages of two random packets, in turn. Frame n is at n-1 microseconds,
// and belongs to connection (n-1)/3 % connections.
func traffic(connections, messages int) (frames []hw.Frame) {
	random := rand.NewChaCha8([32]byte{})
	for i := range messages {
		c := i % connections
		psn, data := c*50_000+i/connections*2, make([]byte, 256+32)
		_, _ = random.Read(data)
		frames = append(frames, packet(1, 2, sendFirst, 0x100+c, psn, data[:256]), packet(1, 2, sendLast, 0x100+c, psn+1, data[256:]),
			packet(2, 1, acknowledge, 0x800+c, psn+1, []byte{0x1f, 0, byte((i/connections + 1) >> 8), byte(i/connections + 1)}))
	}
	for i := range frames {
		frames[i].Time = 1e18 + int64(i)*microsecond
	}
	frames[len(frames)/2].Comments = []string{"the middle"}
	return frames
}

func pcapng(frames []hw.Frame) []byte {
	var file bytes.Buffer
	w := hw.NewWriter(&file, hw.WriterOptions{})
	for i := range frames {
		must(0, w.Write(&frames[i]))
	}
	must(0, w.Flush())
	return file.Bytes()
}

func saved(t *testing.T, content []byte) string {
	path := filepath.Join(t.TempDir(), "capture")
	must(0, os.WriteFile(path, content, 0o600))
	return path
}

func TestEverySourceGivesTheSameTrace(t *testing.T) {
	frames := traffic(7, 3000) // several chunks of each kind
	file := pcapng(frames)
	var packed bytes.Buffer
	zipper := must(gzip.NewWriterLevel(&packed, gzip.BestSpeed))
	must(zipper.Write(file))
	must(0, zipper.Close())
	for name, source := range map[string]func() hw.Source{
		"file":       func() hw.Source { return open(t, saved(t, file)) },
		"compressed": func() hw.Source { return open(t, saved(t, packed.Bytes())) },
		"pipe":       func() hw.Source { return must(hw.NewReader(bytes.NewBuffer(file))) },
		"memory":     func() hw.Source { return hw.Frames(frames) },
	} {
		var want scan
		must(engine.Run(t.Context(), source(), &want))
		read := indexed(t, source(), trace.Options{})
		compare(t, read, &want)
		// The data of the messages is random, so an index that held it would be far larger.
		index, copied := read.Size()
		if len(want.events["message"]) != 3000 || index > 24*int64(len(frames)) || (copied == 0) != (name == "file") {
			t.Errorf("%s: %d messages, an index of %d bytes, and a copy of %d", name, len(want.events["message"]), index, copied)
		}
	}
}

func TestQueriesFromSeveralGoroutines(t *testing.T) {
	const connections, count = 7, 9000
	read := indexed(t, open(t, saved(t, pcapng(traffic(connections, count/3)))), trace.Options{})
	var readers sync.WaitGroup
	for _, frame := range []int{1, 2, 4096, 4097, 8191, count} {
		readers.Go(func() {
			var same []int
			for n := 1; n <= count; n++ {
				if (n-1)/3%connections == (frame-1)/3%connections {
					same = append(same, n)
				}
			}
			at, c := slices.Index(same, frame), must(read.Conversation(frame))
			before, after := must(read.Before(c, frame, 700)), must(read.After(c, frame, 700))
			if c.Kind != "connection" || !slices.Equal(before, same[max(0, at-700):at]) || !slices.Equal(after, same[at+1:min(at+701, len(same))]) {
				t.Errorf("frame %d is in a %q, after %v and before %v", frame, c.Kind, before, after)
			}
			var messages [][]int
			for p, err := range read.Events("message", frame, frame) {
				messages = append(messages, slices.Clone(must(p, err).Frames()))
			}
			first := frame - (frame-1)%3
			if !reflect.DeepEqual(messages, [][]int{{first, first + 1, first + 2}}) {
				t.Errorf("frame %d is in the messages %v", frame, messages)
			}
			time := must(read.Packet(frame)).Frame.Time
			if time != int64(frame-1)*microsecond || must(read.FrameAt(time)) != frame || must(read.FrameAt(time+1)) != (frame+1)%(count+1) {
				t.Errorf("frame %d is not found at its time %d", frame, time)
			}
		})
	}
	readers.Wait()
	for _, frame := range []int{-1, 0, count + 1} {
		if _, err := read.Packet(frame); err == nil {
			t.Errorf("there is a frame %d", frame)
		}
	}
}

// Each side sends before either is answered, so the tracker takes them for two connections at first.
func TestALatePairingGivesOneConversationFromAPipe(t *testing.T) {
	const sendOnly = 0x04
	read := indexed(t, must(hw.NewReader(bytes.NewBuffer(pcapng([]hw.Frame{
		packet(1, 2, sendOnly, 0x20, 1000, nil), packet(2, 1, sendOnly, 0x10, 7000, nil), packet(3, 4, sendOnly, 0x30, 5, nil),
		packet(2, 1, acknowledge, 0x10, 1000, []byte{0x1f, 0, 0, 1}), packet(1, 2, acknowledge, 0x20, 7000, []byte{0x1f, 0, 0, 1}),
	})))), trace.Options{})
	if got := must(read.After(must(read.Conversation(2)), 0, 9)); !slices.Equal(got, []int{1, 2, 4, 5}) {
		t.Errorf("the conversation has the frames %v", got)
	}
	side := must(read.Program().Template(lang.Plain("side", "{conn.id}/{conn.direction}"))).Formatter()
	if got := string(side.Append(nil, must(read.Packet(2)))); got != "1/1" {
		t.Errorf("frame 2 is of the side %s", got)
	}
}

func TestAllFindingsAreKeptButThoseTakenBack(t *testing.T) {
	script := must(engine.CompileSource(runtime.Options{}, lang.Source{Name: "t.star", Text: `
rule("every").never("aeth")
early = rule("early")
on("frame.number == 2 || frame.number == 9", lambda p: early.report("seen"))
on("frame.number == 5", lambda p: early.withdraw("a mistake"))`}))
	read := indexed(t, hw.Frames(traffic(1, 5000)), trace.Options{Levels: []string{}}, script.Verifier(runtime.RunOptions{}))
	frames := func(first, last int) map[string][]int {
		byRule := map[string][]int{}
		for f, err := range read.Findings(first, last) {
			byRule[f.Rule] = append(byRule[must(f, err).Rule], f.Frame)
		}
		return byRule
	}
	if all := frames(0, math.MaxInt); len(all["every"]) != 5000 || !slices.Equal(all["early"], []int{9}) {
		t.Errorf("there are %d findings, and the early ones are %v", len(all["every"]), all["early"])
	}
	if got := frames(12_286, 12_291)["every"]; !slices.Equal(got, []int{12_288, 12_291}) {
		t.Errorf("a range has the findings %v", got)
	}
}

func TestAStoppedRunLeavesTheWholeFileToReplay(t *testing.T) {
	file := pcapng(traffic(1, 10))
	var packed bytes.Buffer
	zipper := gzip.NewWriter(&packed)
	must(zipper.Write(file))
	must(0, zipper.Close())
	script := must(engine.CompileSource(runtime.Options{}, lang.Source{Name: "t.star", Text: `on("frame.number == 4", lambda p: stop())`}))
	for _, content := range [][]byte{file, packed.Bytes()} {
		read := indexed(t, open(t, saved(t, content)), trace.Options{WholeFile: true}, script.Verifier(runtime.RunOptions{}))
		replay := must(engine.Scan(t.Context(), read.Replay(nil), runtime.Query{}, nil))
		if read.Len() != 4 || read.Duration() != 3*microsecond || replay.Frames != 30 || !replay.Complete {
			t.Errorf("the run read %d frames in %d ns, and its replay is %+v", read.Len(), read.Duration(), replay)
		}
	}
}

func TestAChangedCaptureIsAnError(t *testing.T) {
	file := pcapng(traffic(1, 10))
	flipped := slices.Clone(file)
	flipped[bytes.Index(file, traffic(1, 10)[9].Data)+100] ^= 1
	for name, c := range map[string]struct {
		content []byte
		want    error
	}{"grown": {slices.Concat(file, file), nil}, "flipped": {flipped, trace.ErrChanged}, "cut": {file[:len(file)/2], trace.ErrChanged}} {
		path := saved(t, file)
		read := indexed(t, open(t, path), trace.Options{})
		must(0, os.WriteFile(path, c.content, 0o600))
		if _, err := read.Packet(10); !errors.Is(err, c.want) {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func TestTheTemporaryFolder(t *testing.T) {
	folder := t.TempDir()
	run := func(folder string, frames []hw.Frame) (*trace.Index, int) {
		t.Setenv("TMPDIR", folder)
		t.Setenv("TMP", folder)
		source := hw.Frames(frames)
		index, others := trace.NewIndex(source, trace.Options{}), runtime.Query{}.Visitor(nil)
		must(engine.Run(context.Background(), source, index, others))
		return index, others.Matched()
	}

	missing, modest := filepath.Join(folder, "missing"), traffic(1, 5000)
	index, _ := run(missing, modest)
	last := must(must(index.Trace()).Frame(len(modest)))
	if !bytes.Equal(last.Data, modest[len(modest)-1].Data) {
		t.Errorf("without a folder the last frame is %x", last.Data)
	}
	index.Close()

	noise := make([]hw.Frame, 700) // 42 MB that do not compress
	for i := range noise {
		noise[i] = modest[0]
		noise[i].Data, noise[i].Length = make([]byte, 60_000), 60_000
		must(cryptorand.Read(noise[i].Data))
	}
	index, frames := run(missing, noise)
	if _, err := index.Trace(); !errors.Is(err, trace.ErrStorage) || frames != len(noise) {
		t.Errorf("without a folder the others saw %d frames, and the error is %v", frames, err)
	}
	index.Close()

	index, _ = run(folder, modest)
	read := must(index.Trace())
	index.Close()
	if _, err := read.Frame(1); !errors.Is(err, os.ErrClosed) || len(must(os.ReadDir(folder))) > 0 {
		t.Errorf("a closed index gives %v, and leaves %v", err, must(os.ReadDir(folder)))
	}
}

func TestThousandsOfLatePairingsAreFollowed(t *testing.T) {
	testenv.Long(t)
	const sendOnly, connections = 0x04, 5000 // more than a page of ids, and a chunk of revisions
	var sends, answers []hw.Frame
	for c := range connections {
		a, b, psn := 0x100+c, 0x10000+c, 3000*c
		sends = append(sends, packet(1, 2, sendOnly, a, psn, nil), packet(2, 1, sendOnly, b, psn+1500, nil))
		answers = append(answers, packet(2, 1, acknowledge, b, psn, []byte{0x1f, 0, 0, 1}), packet(1, 2, acknowledge, a, psn+1500, []byte{0x1f, 0, 0, 1}))
	}
	read := indexed(t, hw.Frames(append(sends, answers...)), browse)
	id := must(read.Program().Expr(lang.Plain("id", "conn.id"))).Getter()
	var ids []uint64
	for p, err := range read.Events("packet", 1, read.Len()) {
		ids = append(ids, id.First(must(p, err)).Num)
	}
	seen := map[uint64]bool{0: true}
	for c := range connections {
		own := []uint64{ids[2*c], ids[2*c+1], ids[len(sends)+2*c], ids[len(sends)+2*c+1]}
		if len(slices.Compact(slices.Clone(own))) != 1 || seen[own[0]] {
			t.Fatalf("the frames of connection %d have the ids %v", c, own)
		}
		seen[own[0]] = true
	}
}
