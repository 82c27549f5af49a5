package stdlib_test

import (
	"slices"
	"testing"
	"time"

	"github.com/ibscript/ibscript/hw"
	"github.com/ibscript/ibscript/internal/testenv"
	"github.com/ibscript/ibscript/stdlib/internal/wire"
)

// mutated applies changes of four bytes each: the kind, the frame, and two arguments.
// The frames are RoCE v2 over IPv4, and keep a right ICRC so that the trackers believe them.
func mutated(session []hw.Frame, changes []byte) []hw.Frame {
	const ipAt, bthAt, icrcLength = 14, 42, 4
	frames := slices.Clone(session)
	for c := range slices.Chunk(changes[:min(len(changes)&^3, 4*64)], 4) {
		i, a, b := int(c[1])%len(frames), int(c[2]), c[3]
		switch f := &frames[i]; c[0] % 10 {
		case 0:
			frames = slices.Delete(frames, i, min(i+1+a%8, len(frames)-1))
		case 1:
			frames = slices.Insert(frames, a%len(frames), *f)
		case 2:
			*f, frames[a%len(frames)] = frames[a%len(frames)], *f
		case 3:
			f.Data = f.Data[:min(len(f.Data), a)]
		case 4:
			f.Lost = a
		case 5:
			for j := i; j < len(frames); j++ {
				frames[j].Time += int64(int8(a)) * int64(time.Microsecond) << (b % 24)
			}
		default:
			if end := len(f.Data) - icrcLength; end > bthAt && len(f.Data) == f.Length {
				data := slices.Clone(f.Data[:end])
				data[bthAt+(a+int(c[0]&0x80)*2)%(end-bthAt)] = b
				f.Data = withICRC(data, ipAt, wire.IPICRC)
			}
		}
	}
	return frames
}

// FuzzSRPSession gives the default suite a real session that was changed in a few places.
func FuzzSRPSession(f *testing.F) {
	var sessions [][]hw.Frame
	for i, name := range []string{"check-condition", "abort", "indirect", "immediate", "target-closes"} {
		frames := read(f, testenv.Captures(f, "lab", "roce", "srp-"+name+".pcap"))
		sessions = append(sessions, frames[:min(len(frames), 256)])
		f.Add(byte(i), []byte{6, 7, 12, 0xc1, 0, 40, 1, 0, 1, 20, 30, 0, 4, 50, 3, 0, 5, 60, 100, 20, 7, 130, 17, 0x22})
	}
	script := srpScript(`
load("builtin:checks/srp.star", "login")
on("""io.first_frame > io.last_frame || io.no_response && io.answered || io.latency < 0 || io.waited < 0
    || io.bytes != io.bytes_in + io.bytes_out""", lambda p: print(p.io.first_frame))`)
	f.Fuzz(func(t *testing.T, session byte, changes []byte) {
		frames := mutated(sessions[int(session)%len(sessions)], changes)
		if got := srpLines(t, script, frames); len(got) > 0 {
			t.Errorf("the I/Os from frames %q contradict themselves", got)
		}
		for _, finding := range verify(t, checks(), frames...).Findings {
			if finding.Frame < 0 || finding.Frame > len(frames) {
				t.Errorf("%s is at frame %d of %d", finding.Rule, finding.Frame, len(frames))
			}
		}
	})
}
