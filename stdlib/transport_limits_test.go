package stdlib_test

import (
	"encoding/binary"
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"

	"github.com/ibscript/ibscript/hw"
	"github.com/ibscript/ibscript/internal/testenv"
	"github.com/ibscript/ibscript/runtime"
	"github.com/ibscript/ibscript/stdlib"
)

const opSendFirst, opSendOnly, opWriteFirst = 0, 4, 6

// backwards sends a local packet from LID 2 to LID 1.
var backwards = []edit{{2, "0001"}, {6, "0002"}}

func sendTo(qp, psn int) hw.Frame {
	return local(fmt.Sprintf("0400ffff %08x 80%06x 61626364", qp, psn))
}
func ackOf(psn int) hw.Frame {
	return local(fmt.Sprintf("1100ffff 00000011 %08x 1f000001", psn), backwards...)
}

// packetsOf cuts a send or a write into packets of 4 KB, with a header in the first. Its length is a multiple of 4.
func packetsOf(first, qp, psn int, header string, length int, edits ...edit) (frames []hw.Frame) {
	const mtu = 4096
	for at := 0; at < length; at, header = at+mtu, "" {
		opcode := first + 1
		switch {
		case length <= mtu:
			opcode = first + opSendOnly
		case at == 0:
			opcode = first
		case at+mtu >= length:
			opcode = first + 2
		}
		frames = append(frames, local(fmt.Sprintf("%02x00ffff %08x %08x %s %s", opcode, qp, psn+at/mtu, header, zeros(min(mtu, length-at))), edits...))
	}
	return frames
}

// each makes n frames, numbered from 1.
func each(n int, frame func(i int) hw.Frame) (frames []hw.Frame) {
	for i := range n {
		frames = append(frames, frame(i+1))
	}
	return frames
}

// rewritten yields one frame again and again, changed in place. It is cut before its CRCs, which would not follow.
type rewritten struct {
	frame       hw.Frame
	count, done int
	change      func(data []byte, i int)
}

func (r *rewritten) Next(f *hw.Frame) error {
	if r.done == r.count {
		return io.EOF
	}
	*f = r.frame
	f.Data = f.Data[:len(f.Data)-6]
	r.change(f.Data, r.done)
	r.done++
	return nil
}

func TestAConnectionIsTrackedUpToEachLimit(t *testing.T) {
	testenv.Long(t)
	paired := []hw.Frame{sendTo(0x12, 0), ackOf(0)}
	for _, limit := range []struct {
		name, script string
		most, step   int
		frames       func(n int) []hw.Frame
		at, beyond   string
	}{
		{"flows with like PSNs", `on("aeth", lambda p: print(p.format("{conn.resolved}")))`, 128, 1, func(n int) []hw.Frame {
			// The ACK is too far from the others to be theirs, if they are looked at.
			return append(each(n-1, func(i int) hw.Frame { return sendTo(0x100+i, 0) }), sendTo(0x12, 180), ackOf(180))
		}, "INFERRED", "AMBIGUOUS"},
		{"responses that wait", `on("episode.unsent", lambda p: print(p.episode.psn))`, 256, 1, func(n int) []hw.Frame {
			frames := slices.Concat(paired, []hw.Frame{sendTo(0x12, 1), ackOf(1)},
				each(n, func(i int) hw.Frame { return ackOf(i + 1) }), each(n, func(i int) hw.Frame { return sendTo(0x12, i+1) }))
			for i := range frames {
				frames[i].Time = int64(i)
			}
			return frames
		}, "", "2"},
		{"open episodes", `on("episode.psn in {1, 3}", lambda p: print(p.episode.psn, now()))`, 64, 1, func(n int) []hw.Frame {
			// Gaps that are not yet acknowledged have no such limit.
			frames := slices.Clone(paired)
			for i := 1; i <= n; i++ {
				frames = append(frames, sendTo(0x12, 2*i), ackOf(2*i))
			}
			return lastOfAll(frames)
		}, "1 1|3 1", "1 0|3 1"},
		{"bytes that await an answer", `on("msg.first_frame == 3", lambda p: print(len(p.msg.data), now()))`, 32 << 20, 4, func(n int) []hw.Frame {
			const size, packets = 16 << 20, 4096
			frames := slices.Clone(paired)
			for i := 0; i*size < n; i++ {
				frames = append(frames, packetsOf(opSendFirst, 0x12, 1+i*packets, "", min(size, n-i*size))...)
			}
			return lastOfAll(frames)
		}, "16777216 1", "16777216 0"},
		{"packets behind a gap", `on("msg.first_frame == 3", lambda p: print(p.msg.complete))`, 4096, 1, func(n int) []hw.Frame {
			message := packetsOf(opSendFirst, 0x12, 1, "", 3*4096)
			return slices.Concat(paired, []hw.Frame{message[0], message[2]}, each(n-1, func(i int) hw.Frame { return sendTo(0x12, 3+i) }), message[1:2])
		}, "1", "0"},
	} {
		t.Run(limit.name, func(t *testing.T) {
			script := srpScript(limit.script)
			for n, want := range map[int]string{limit.most: limit.at, limit.most + limit.step: limit.beyond} {
				if got := strings.Join(srpLines(t, script, limit.frames(n)), "|"); got != want {
					t.Errorf("with %d: got %q, want %q", n, got, want)
				}
			}
		})
	}
}

// toQPs is a one-way trace whose frames go to the queue pairs that qp chooses, with the PSNs that psn does.
func toQPs(count int, qp, psn func(i int) int) hw.Source {
	const destQPAt, psnAt = 12, 16
	return &rewritten{frame: sendTo(0, 0), count: count, change: func(data []byte, i int) {
		binary.BigEndian.PutUint32(data[destQPAt:], uint32(2+qp(i)))
		binary.BigEndian.PutUint32(data[psnAt:], uint32(psn(i)))
	}}
}

func notesOf(t *testing.T, script string, source hw.Source) (notes, printed string) {
	var output strings.Builder
	result := must(srpScript(script).Verify(t.Context(), source, runtime.RunOptions{Output: &output}))
	return strings.Join(result.Notes, "\n"), strings.TrimSpace(output.String())
}

func skipIfShort(t *testing.T) {
	if testing.Short() {
		t.Skip("it takes seconds")
	}
}

const usualFlows = 102_400

func TestFlowsAreKeptUpToTheLimit(t *testing.T) {
	skipIfShort(t)
	for _, n := range []int{usualFlows, usualFlows * 3 / 2} {
		notes, _ := notesOf(t, `on("rc.gap > 0", print)`, toQPs(n, func(i int) int { return i }, func(int) int { return 0 }))
		if forgot := strings.Contains(notes, "idle connections had to be forgotten"); forgot != (n > usualFlows) {
			t.Errorf("%d flows: the notes are %q", n, notes)
		}
	}
}

func TestTheTableGrowsWhenForgottenFlowsComeBack(t *testing.T) {
	skipIfShort(t)
	const flows, rounds = usualFlows * 5 / 4, 4
	source := toQPs(flows*rounds, func(i int) int { return i % flows }, func(i int) int { return i / flows })
	// In the last round, a flow that was kept knows the request before.
	script := fmt.Sprintf(`on("frame.number > %d && !known(rc.open_op)", lambda p: print("new"))`, flows*(rounds-1))
	notes, printed := notesOf(t, script, source)
	if !strings.Contains(notes, "forgotten") || printed != "" {
		t.Errorf("%d flows were new in the last round, and the notes are %q", len(strings.Fields(printed)), notes)
	}
}

func TestOneWayMessagesAreBoundedInTotalAndNoneIsLost(t *testing.T) {
	const flows, frames = 64, 120_000 // under each flow's own limit
	source := toQPs(frames, func(i int) int { return i % flows }, func(i int) int { return i / flows })
	notes, printed := notesOf(t, `
seen = state(early = 0, all = 0, frames = 0)
def packet(p):
    seen.frames += 1
def message(p):
    seen.all += 1
    seen.early += 1 if seen.frames < 120000 else 0
on("bth", packet)
on("msg", message)
on_finish(lambda: print(seen.all, seen.early > 0))`, source)
	if printed != "120000 True" || strings.Contains(notes, "memory") {
		t.Errorf("got %q, and the notes %q", printed, notes)
	}
}

func TestDataIsBoundedInTotalAndTheLossIsSaid(t *testing.T) {
	const flows = 8
	for size, want := range map[int]bool{4 << 20: false, 8 << 20: true} {
		var frames []hw.Frame
		packets := packetsOf(opSendFirst, 0, 0, "", 3*4096)
		for psn := range size / 4096 {
			for qp := range flows {
				which := min(psn, 1)
				if psn == size/4096-1 {
					which = 2
				}
				f := packets[which].Clone()
				f.Data = f.Data[:len(f.Data)-6] // without its CRCs, which would not follow
				binary.BigEndian.PutUint32(f.Data[12:], uint32(2+qp))
				binary.BigEndian.PutUint32(f.Data[16:], uint32(psn))
				frames = append(frames, f)
			}
		}
		notes, printed := notesOf(t, `on("msg", lambda p: print(p.msg.length, p.matches("known(msg.data)")))`, hw.Frames(frames))
		cut, said := strings.Contains(printed, "False"), strings.Contains(notes, "cut short")
		if cut != want || said != want || strings.Count(printed, fmt.Sprint(size)) != flows {
			t.Errorf("messages of %d bytes: got %q, and the notes %q", size, printed, notes)
		}
		if !want {
			continue
		}
		// The shipped checks must not have the messages of an unknown protocol put together, which takes twice the time.
		result := must(must(engine().Compile(runtime.Options{}, stdlib.DefaultChecks)).Verify(t.Context(), hw.Frames(frames), runtime.RunOptions{}))
		if strings.Contains(strings.Join(result.Notes, "\n"), "cut short") {
			t.Errorf("messages of %d bytes were put together for the shipped checks", size)
		}
	}
}

// readOf is an SRP command, the n bytes that the target writes for it, and its response.
func readOf(n int) []hw.Frame {
	buffer := fmt.Sprintf("%016x 00000001 %08x", 0x1000, n)
	command := local(fmt.Sprintf("0400ffff 00000012 00000000 02000000 00010000 %s %s", zeros(40), buffer))
	data := packetsOf(opWriteFirst, 0x11, 0, buffer, n, backwards...)
	response := local(fmt.Sprintf("0400ffff 00000011 %08x c1%s", len(data), zeros(35)), backwards...)
	return slices.Concat([]hw.Frame{command}, data, []hw.Frame{response})
}

func TestSRPKeepsDataAndCommandsUpToEachLimit(t *testing.T) {
	testenv.Long(t)
	// The limits on all channels are on an estimate of memory, in which a command of 4 KB takes about 10 KB.
	const perMB, channels = 1 << 20 / 10_000, 4
	open := each(67*perMB, func(i int) hw.Frame {
		return local(fmt.Sprintf("0400ffff %08x %08x 02%s %016x %s", 0x20+i%channels, i/channels, zeros(7), i, zeros(4096-16)))
	})
	const stated = "connect(0x11, 0x12)\n" + assignSRP
	data := srpScript(stated + `on("io.bytes > 0", lambda p: print(p.io.bytes, p.matches("known(io.data_in[1048575:1])"), p.matches("known(io.data_in)")))`)
	first := srpScript(stated + `on("io.first_frame == 1", lambda p: print(p.io.answered, now()))`)
	for name, c := range map[string]struct {
		script *runtime.Script
		frames []hw.Frame
		want   string
	}{
		"1 MB of data":      {data, readOf(1 << 20), "1048576 True True"},
		"a word more":       {data, readOf(1<<20 + 4), "1048580 True False"},
		"data beside 30 MB": {data, slices.Concat(open[:30*perMB], readOf(4)), "4 False True"},
		"data beside 34 MB": {data, slices.Concat(open[:34*perMB], readOf(4)), "4 False False"},
		"61 MB of commands": {first, lastOfAll(open[:61*perMB]), "None 1"},
		"67 MB of commands": {first, lastOfAll(open), "None 0"},
	} {
		if got := srpLines(t, c.script, c.frames); !slices.Equal(got, []string{c.want}) {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}
