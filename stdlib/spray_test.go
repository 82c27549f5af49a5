package stdlib_test

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/ibscript/ibscript/hw"
	"github.com/ibscript/ibscript/internal/testenv"
	"github.com/ibscript/ibscript/runtime"
	"github.com/ibscript/ibscript/stdlib"
)

// spraying is a model of a sender whose packets take many paths, a tap, and a receiver that takes them in any order.
type spraying struct {
	random  *rand.Rand
	packets int
	// spread is the most that one path is slower than another, in packets' times.
	spread int
	paths  func(s *spraying) int
	fates  map[int]fate // by the packet's index
}

type fate int

const (
	delivered      fate = iota
	nakSelective        // lost before the tap; a NAK has it alone sent again
	nakGoBack           // the same, with all that followed it
	nakAfterTap         // lost after the tap
	timerResend         // lost before the tap, and sent again with no NAK
	neverResent         // lost for good
	missedByTheTap      // delivered
)

const (
	sprayTick    = 100 // nanoseconds from packet to packet
	sprayMessage = 8   // packets
	sprayBase    = 0xffffff - 300
)

var sprayPaths = map[string]func(s *spraying) int{
	"many paths":    func(s *spraying) int { return s.random.IntN(s.spread * sprayTick) },
	"two paths":     func(s *spraying) int { return s.random.IntN(2) * s.spread * sprayTick },
	"one slow path": func(s *spraying) int { return s.random.IntN(16) / 15 * s.spread * sprayTick },
}

type passage struct {
	time, index    int
	seen, received bool
}

func (s *spraying) passages() (all []passage, naks []passage) {
	for i := range s.packets {
		sent, fate := i*sprayTick, s.fates[i]
		lostBefore := fate != delivered && fate != nakAfterTap && fate != missedByTheTap
		all = append(all, passage{sent + s.paths(s), i, !lostBefore && fate != missedByTheTap, fate == delivered || fate == missedByTheTap})
		noticed := sent + (2*s.spread+20)*sprayTick
		switch fate {
		case nakSelective, nakAfterTap, nakGoBack:
			naks = append(naks, passage{time: noticed, index: i})
			all = append(all, passage{noticed + 2000 + s.paths(s), i, true, true})
		case timerResend:
			all = append(all, passage{noticed + 8_000_000 + 10*s.spread*sprayTick, i, true, true})
		}
		for next := i + 1; fate == nakGoBack && next < min(s.packets, i+s.spread+10); next++ {
			all = append(all, passage{noticed + 2000 + (next-i)*sprayTick + s.paths(s), next, true, true})
		}
	}
	slices.SortStableFunc(all, func(a, b passage) int { return cmp.Compare(a.time, b.time) })
	return all, naks
}

func sprayedWrite(index, time int) hw.Frame {
	reth, part := "", index%sprayMessage
	if part == 0 {
		reth = fmt.Sprintf("%016x 00000005 %08x", 0x1000+256*index, 256*sprayMessage)
	}
	opcode, ackReq := 6+position(part, sprayMessage, [4]int{0, 1, 2, 4}), part/(sprayMessage-1)<<7
	f := roce(fmt.Sprintf("%02x00ffff 00000012 %02x%06x %s%s", opcode, ackReq, (sprayBase+index)&0xffffff, reth, zeros(256)))
	f.Time = int64(time)
	return f
}

func sprayedAnswer(syndrome, index, time int) hw.Frame {
	f := roce(fmt.Sprintf("1100ffff 00000011 00%06x %02x%06x", (sprayBase+index)&0xffffff, syndrome, (index+1)/sprayMessage), edit{12, "c0000202c0000201"})
	f.Time = int64(time)
	return f
}

// frames returns the trace, and how deep and how late packets were overtaken in it.
func (s *spraying) frames() (frames []hw.Frame, depth, delay int) {
	all, naks := s.passages()
	received, expected := make([]bool, s.packets+1), 0
	var leaders []passage
	for _, p := range all {
		if p.seen {
			frames = append(frames, sprayedWrite(p.index, p.time))
			if n := len(leaders); n == 0 || p.index > leaders[n-1].index {
				leaders = append(leaders, p)
			} else {
				first, _ := slices.BinarySearchFunc(leaders, p.index, func(l passage, index int) int { return cmp.Compare(l.index, index) })
				depth, delay = max(depth, leaders[n-1].index-p.index), max(delay, p.time-leaders[first].time)
			}
		}
		received[p.index] = received[p.index] || p.received
		for ; received[expected]; expected++ {
			if expected%sprayMessage == sprayMessage-1 {
				frames = append(frames, sprayedAnswer(0x1f, expected, p.time+500))
			}
		}
	}
	for _, nak := range naks {
		frames = append(frames, sprayedAnswer(0x60, nak.index, nak.time))
	}
	slices.SortStableFunc(frames, func(a, b hw.Frame) int { return cmp.Compare(a.Time, b.Time) })
	return frames, depth, delay
}

func newSpraying(seed, spread int, paths string) *spraying {
	return &spraying{random: rand.New(rand.NewPCG(uint64(seed), 3)), packets: (4*spread + 400) / 8 * 8, spread: spread, paths: sprayPaths[paths]}
}

var losslessChecks = sync.OnceValue(func() *runtime.Script {
	engine := must(stdlib.NewEngine(stdlib.Options{Capture: stdlib.Capture{Lossless: new(true)}}))
	return must(engine.Compile(runtime.Options{}, stdlib.DefaultChecks))
})

func told(result *runtime.Result) string {
	var lines []string
	for _, f := range result.Findings[:min(5, len(result.Findings))] {
		lines = append(lines, fmt.Sprintf("%s %s@%d: %s", f.Severity, f.Rule, f.Frame, f.Message))
	}
	return strings.Join(lines, "\n")
}

func TestSprayingIsOneLineAtAnyDepthAndFromAnyView(t *testing.T) {
	testenv.Long(t)
	for paths := range sprayPaths {
		for _, spread := range []int{5, 100, 4500} {
			frames, depth, delay := newSpraying(spread, spread, paths).frames()
			views := map[string][]hw.Frame{
				"whole":       frames,
				"begun late":  frames[len(frames)/4:],
				"ended early": frames[:len(frames)*3/4],
				"one way":     where(t, frames, "!bth.response"),
			}
			for view, frames := range views {
				result := verify(t, losslessChecks(), frames...)
				if len(result.Findings) != 1 || !strings.Contains(result.Findings[0].Message, "is sprayed") || slices.Contains(result.Caveats, "sampled") {
					t.Errorf("%s, %d deep, %s: %v\n%s", paths, spread, view, result.Caveats, told(result))
				}
			}
			got := columns(t, frames, "episode", "episode.kind == SPRAYED", "episode.depth", "episode.delay / 1ns")
			if want := fmt.Sprintf("[[1 %d %d]]", depth, delay); fmt.Sprint(got) != want {
				t.Errorf("%s, %d deep: the episodes are %v, want %s", paths, spread, got, want)
			}
			// A message that began before the capture's first packet is not put together.
			first := (atoi(columns(t, frames[:1], "bth", "bth.psn")[0][0]) - sprayBase) & 0xffffff
			want := (newSpraying(0, spread, paths).packets - first) / sprayMessage
			if got := len(columns(t, frames, "msg.status == OK && msg.complete")); got != want {
				t.Errorf("%s, %d deep: %d whole messages, want %d", paths, spread, got, want)
			}
		}
	}
}

func TestALossAmongSprayedPacketsIsFoundAndNoOther(t *testing.T) {
	testenv.Long(t)
	rules := map[fate][2]string{ // plain, and under --lossless
		nakSelective:   {"rc.psn-gap", "rc.psn-gap"},
		nakGoBack:      {"rc.psn-gap", "rc.psn-gap"},
		nakAfterTap:    {"rc.nak-sequence", "rc.nak-sequence"},
		timerResend:    {"rc.psn-gap", "rc.psn-gap"},
		neverResent:    {"rc.capture-gap", "rc.psn-gap"},
		missedByTheTap: {"rc.capture-gap", "rc.ack-unsent"},
	}
	for paths := range sprayPaths {
		for planted, rule := range rules {
			for _, spread := range []int{20, 300} {
				s := newSpraying(int(planted), spread, paths)
				lost := 3*spread/2 + 100 + int(planted)
				if paths == "one slow path" {
					s.packets, lost = s.packets+800, lost+800
				}
				s.fates = map[int]fate{lost: planted}
				frames, _, _ := s.frames()
				for i, script := range []*runtime.Script{checks(), losslessChecks()} {
					result := verify(t, script, frames...)
					names := func(f runtime.Finding) bool {
						return f.Rule == rule[i] && strings.Contains(f.Message, fmt.Sprintf("PSN %d ", (sprayBase+lost)&0xffffff))
					}
					if len(result.Findings) != 2 || !slices.ContainsFunc(result.Findings, names) {
						t.Errorf("%s, %d deep, fate %d of packet %d: want %s, got\n%s", paths, spread, planted, lost, rule[i], told(result))
					}
				}
			}
		}
	}
}

func TestEachOfManyLossesIsOneWarningOnASelectiveConnection(t *testing.T) {
	for _, spread := range []int{1, 40} {
		s := newSpraying(1, spread, "many paths")
		s.packets, s.fates = 4000, map[int]fate{}
		for lost := 200; lost < 3800; lost += 150 + s.random.IntN(50) {
			s.fates[lost] = []fate{nakSelective, nakAfterTap}[lost%2]
		}
		frames, _, _ := s.frames()
		result := verify(t, checks(), frames...)
		summary := fmt.Sprintf("%d losses were mended by selective repeat", len(s.fates))
		summarises := func(f runtime.Finding) bool { return strings.Contains(f.Message, summary) }
		if len(result.Findings) != len(s.fates)+1 || !slices.ContainsFunc(result.Findings, summarises) {
			t.Errorf("%d deep: %d findings for %d losses:\n%s", spread, len(result.Findings), len(s.fates), told(result))
		}
	}
}

func TestATrimmedPacketAmongSprayedOnesIsOneWarning(t *testing.T) {
	s := newSpraying(1, 40, "many paths")
	s.fates = map[int]fate{201: nakAfterTap, 205: nakAfterTap, 330: nakAfterTap}
	frames, _, _ := s.frames()
	for index := range s.fates {
		const ipLengthAt, kept = 16, 128
		first := atoi(columns(t, frames, fmt.Sprint("!bth.response && bth.psn == ", (sprayBase+index)&0xffffff), "frame.number")[0][0])
		f := &frames[first-1]
		f.Data, f.Length = f.Data[:kept], kept
		f.Data[ipLengthAt], f.Data[ipLengthAt+1] = 0, kept-14
		f.Data[24], f.Data[25] = 0, 0
		withChecksum(f.Data[14:])
	}
	if result := verify(t, checks(), frames...); len(result.Findings) != 2 || !strings.Contains(told(result), "warning roce.trimmed") {
		t.Error(told(result))
	}
}

func TestAPathThatTurnsSlowIsNoLoss(t *testing.T) {
	s, sent := newSpraying(1, 10, "many paths"), 0
	s.packets = 8000
	s.paths = func(s *spraying) int {
		sent++
		if sent > 1000 && sent%16 == 0 {
			return 400_000
		}
		return s.random.IntN(1000)
	}
	frames, _, _ := s.frames()
	if result := verify(t, losslessChecks(), frames...); len(result.Findings) != 1 {
		t.Error(told(result))
	}
}

func TestSamplingIsRecognisedAndGivesNoFalseLatency(t *testing.T) {
	for _, spread := range []int{1, 300} {
		s := newSpraying(1, spread, "many paths")
		s.packets = 16000
		all, _, _ := s.frames()
		for _, rate := range []int{2, 10, 100} {
			frames := slices.DeleteFunc(slices.Clone(all), func(hw.Frame) bool { return s.random.IntN(rate) != 0 })
			result := verify(t, checks(), frames...)
			if len(result.Findings) > 2 || !slices.Contains(result.Caveats, "sampled") {
				t.Errorf("1 in %d, %d deep: %v\n%s", rate, spread, result.Caveats, told(result))
				continue
			}
			if strings.Contains(told(result), "packets were overtaken") {
				t.Errorf("1 in %d, %d deep: samples are set against all packets:\n%s", rate, spread, told(result))
			}
			estimates := columns(t, frames, "conn", "conn.sampling")
			if got := atoi("0" + estimates[len(estimates)-1][0]); got < rate*8/10 || got > rate*12/10 {
				t.Errorf("1 in %d, %d deep, is taken for 1 in %d", rate, spread, got)
			}
			if late := columns(t, frames, "msg.latency > 50us"); len(late) > 0 {
				t.Errorf("1 in %d, %d deep: %d messages seem slow", rate, spread, len(late))
			}
		}
	}
}

func TestASnifferThatDropsBurstsIsNoSampler(t *testing.T) {
	s := newSpraying(1, 1, "many paths")
	s.packets = 8000
	all, _, _ := s.frames()
	var frames []hw.Frame
	for burst := range slices.Chunk(all, 200) {
		frames = append(frames, burst[:50]...)
	}
	if sampled := columns(t, frames, "conn.sampled"); len(sampled) > 0 {
		t.Errorf("%d events are taken for samples", len(sampled))
	}
}

func TestAFrameSeenOnABondAndItsMemberCountsOnce(t *testing.T) {
	const ethernet = 12 // bytes before the type
	views := map[string]func(f hw.Frame, iface int) hw.Frame{
		"two channels": func(f hw.Frame, iface int) hw.Frame {
			f.Channel = iface
			return f
		},
		"cooked": func(f hw.Frame, _ int) hw.Frame {
			return frame(hw.LinkLinuxSLL, "0000 0001 0006 %s %x", zeros(8), f.Data[ethernet:])
		},
		"cooked, version 2": func(f hw.Frame, iface int) hw.Frame {
			return frame(hw.LinkLinuxSLL2, "%x 0000 %08x 0001 00 06 %s %x", f.Data[ethernet:ethernet+2], 2+iface, zeros(8), f.Data[ethernet+2:])
		},
	}
	for _, name := range []string{"rc-ops-cm", "loss-busy", "rnr-recovered"} {
		once := read(t, testenv.Captures(t, "lab/roce", name+".pcap"))
		for view, seenOn := range views {
			var twice []hw.Frame
			for _, f := range once {
				for iface := range 2 {
					seen := seenOn(f, iface)
					seen.Time = f.Time + int64(200*iface)
					twice = append(twice, seen)
				}
			}
			for _, cond := range []string{"bth && !copy && !(rc && rc.duplicate)", "msg", "episode", "rc.resends > 0", "cm"} {
				if got, want := len(columns(t, twice, cond)), len(columns(t, once, cond)); got != want {
					t.Errorf("%s, %s: %s holds %d times, want %d", name, view, cond, got, want)
				}
			}
			if result := verify(t, checks(), twice...); len(result.Findings) != len(verify(t, checks(), once...).Findings)+1 {
				t.Errorf("%s, %s: %d findings\n%s", name, view, len(result.Findings), told(result))
			}
		}
	}
}
