package taps_test

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/ibscript/ibscript/hw"
	"github.com/ibscript/ibscript/internal/testenv"
	"github.com/ibscript/ibscript/report/taps"
)

type relayFault struct {
	Kind, Sender string
	Sent         int `json:"prefault_frame"`
	Frames       []int
}

type labRun struct {
	name            string
	sent, delivered []hw.Frame
	Faults          []relayFault
}

func labRuns(t *testing.T) (runs []labRun) {
	paths, err := filepath.Glob(testenv.Captures(t, "lab", "roce") + "/*.prefault.pcap")
	check(t, err)
	if len(paths) == 0 {
		t.Fatal("no pairs of captures")
	}
	for _, path := range paths {
		stem := strings.TrimSuffix(path, ".prefault.pcap")
		run := labRun{name: filepath.Base(stem), sent: readFrames(t, path), delivered: readFrames(t, stem+".pcap")}
		facts, err := os.ReadFile(stem + ".facts.json")
		check(t, err)
		check(t, json.Unmarshal(facts, &run))
		runs = append(runs, run)
	}
	return runs
}

func labCapture(t *testing.T, name string) []hw.Frame {
	return readFrames(t, testenv.Captures(t, "lab", "roce", name+".pcap"))
}

func (f relayFault) kind() taps.Kind {
	return cmp.Or(map[string]taps.Kind{"drop": taps.Lost, "duplicate": taps.Duplicated, "reorder": taps.Reordered}[f.Kind], taps.Changed)
}

func (f relayFault) delivered() int { return append(f.Frames, 0)[0] }

// delayed adds a delay that varies, and keeps the order.
func delayed(frames []hw.Frame, least, spread int64, random *rand.Rand) []hw.Frame {
	frames = slices.Clone(frames)
	var last int64
	for i := range frames {
		last = max(last, frames[i].Time+least+random.Int64N(spread+1))
		frames[i].Time = last
	}
	return frames
}

func TestTheRelaysFaultsAreFound(t *testing.T) {
	const year = 365 * 86400e9
	clocks := []struct {
		offset, jitter int64
		ppm            float64
	}{{0, 0, 0}, {3_700_000_123, 0, 50}, {-7200e9, 0, -300}, {2 * year, 0, 2000}, {-12e9, 40_000, 100}}
	for _, run := range labRuns(t) {
		for _, c := range clocks {
			t.Run(fmt.Sprint(run.name, c), func(t *testing.T) {
				far := onClock(delayed(run.delivered, 0, c.jitter, rand.New(rand.NewPCG(1, 2))), c.offset, c.ppm, 1000)
				var forth, back []string
				for _, f := range run.Faults {
					forth, back = append(forth, fault(f.kind(), 0, 1, f.Sent, f.delivered())), append(back, fault(f.kind(), 1, 0, f.delivered(), f.Sent))
				}
				r, reversed := compare(t, run.sent, far), compare(t, far, run.sent)
				expectFaults(t, r, forth)
				expectFaults(t, reversed, back)
				if distance(r.Offsets[1], c.offset) > 100e3 || distance(reversed.Offsets[1], -c.offset) > 100e3 {
					t.Errorf("offsets %v, and in the other order %v", r.Offsets, reversed.Offsets)
				}
				if c.jitter == 0 && r.Taps[1].OffsetError != nil {
					t.Error("an offset from one direction is given as certain")
				}
			})
		}
	}
}

// A tap at each host has its own packets as they were sent, and the other's as they were delivered.
func TestTheRelaysFaultsAreFoundFromBothHosts(t *testing.T) {
	const delay, offset = 20_000, 5e9
	for _, run := range labRuns(t) {
		t.Run(run.name, func(t *testing.T) {
			var hosts [2][]hw.Frame
			senderOf := func(f hw.Frame) int { return int(f.Data[29]) - 1 }
			for i, f := range run.sent {
				f.ID = uint64(i + 1)
				hosts[senderOf(f)] = append(hosts[senderOf(f)], f)
			}
			for i, f := range run.delivered {
				f.ID, f.Time = uint64(1000+i+1), f.Time+delay
				hosts[1-senderOf(f)] = append(hosts[1-senderOf(f)], f)
			}
			for _, frames := range hosts {
				slices.SortStableFunc(frames, func(a, b hw.Frame) int { return cmp.Compare(a.Time, b.Time) })
			}
			var want []string
			for _, f := range run.Faults {
				var frames [2]int
				from := int(f.Sender[0] - 'a')
				frames[from] = 1 + slices.IndexFunc(hosts[from], func(g hw.Frame) bool { return int(g.ID) == f.Sent })
				frames[1-from] = 1 + slices.IndexFunc(hosts[1-from], func(g hw.Frame) bool { return int(g.ID) == 1000+f.delivered() })
				want = append(want, fault(f.kind(), from, 1-from, frames[:]...))
			}
			r := compare(t, hosts[0], onClock(hosts[1], offset, 80, 1000))
			expectFaults(t, r, want)
			if r.Taps[1].OffsetError == nil && run.name != "uc-loss" { // UC has no answers
				t.Error("only one direction is seen")
			}
			if r.Taps[1].OffsetError != nil && (distance(r.Offsets[1], offset) > 3000 || distance(r.Stretches[0].Delay.P50, delay) > 3000) {
				t.Errorf("offset %d, delay %+v", r.Offsets[1], r.Stretches[0].Delay)
			}
		})
	}
}

func TestAFrameThatATapMissedIsNoLoss(t *testing.T) {
	for _, name := range []string{"rc-ops-cm", "rc-ops-ipv6", "rc-multi-qp-same-psn"} {
		whole := labCapture(t, name)
		for i := 1; i < len(whole)-8; i++ {
			opcode := whole[i].Data[42]
			if name == "rc-ops-ipv6" {
				opcode = whole[i].Data[62]
			}
			if opcode == 17 || opcode == 100 || name == "rc-multi-qp-same-psn" && opcode > 12 { // nothing need answer these
				continue
			}
			thin := onClock(slices.Delete(slices.Clone(whole), i, i+1), 2e9, 30, 1000)
			if r := compare(t, whole, thin); len(r.Packets) != 0 || r.Taps[1].Missed != 1 {
				t.Errorf("%s without frame %d: %s; missed %d", name, i+1, r.Summary(), r.Taps[1].Missed)
			}
		}
	}
}

func TestAThinnedCaptureShowsNoLoss(t *testing.T) {
	whole := labCapture(t, "rc-multi-qp")
	var thin []hw.Frame
	for i, f := range whole {
		if i%7 != 3 {
			thin = append(thin, f)
		}
	}
	expectFaults(t, compare(t, whole, thin), nil)
	expectFaults(t, compare(t, thin, whole), nil)
}

func TestMissesBehindALossAreNotLosses(t *testing.T) {
	sent, delivered := labCapture(t, "loss-middle.prefault"), labCapture(t, "loss-middle")
	// Frames 3 to 5 are acknowledged by the NAK. Frame 7 follows the loss, and is resent in any case.
	thin := slices.Concat(delivered[:2], delivered[5:6], delivered[7:])
	r := compare(t, sent, thin)
	expectFaults(t, r, []string{fault(taps.Lost, 0, 1, 6, 0)})
	if r.Taps[1].Missed != 3 || r.Taps[1].Doubtful != 1 {
		t.Errorf("%+v", r.Taps[1])
	}
}

func TestTheEdgesOfACaptureAreNoLoss(t *testing.T) {
	for _, name := range []string{"loss-middle", "cm-retry-rep", "rnr-recovered", "uc-ops", "ud-sidr", "duplicate"} {
		whole := labCapture(t, name)
		for cut := 1; cut < len(whole); cut++ {
			for _, part := range [][]hw.Frame{whole[:cut], whole[cut:]} {
				r := compare(t, whole, onClock(part, 2e9, 0, 1000))
				if len(r.Packets) != 0 {
					t.Errorf("%s cut at %d, leaving %d: %s", name, cut, len(part), r.Summary())
				}
			}
		}
	}
}

func TestAPathThatDiesLosesTheRetries(t *testing.T) {
	sent := labCapture(t, "retry-exhausted")[:13]
	var want []string
	for frame := 6; frame <= 13; frame++ {
		want = append(want, fault(taps.Lost, 0, 1, frame, 0))
	}
	expectFaults(t, compare(t, sent, sent[:5]), want)
}

func TestAnyCorruptedByteIsAChange(t *testing.T) {
	whole := labCapture(t, "loss-middle")
	for at, field := range map[int]string{19: "ip.id", 42: "bth.opcode", 45: "bth.p_key", 49: "bth.dest_qp", 53: "bth.psn", 60: "reth.va", 500: "payload.data", 29: "ip.src", 33: "ip.dst"} {
		far := slices.Clone(whole)
		far[2] = far[2].Clone()
		far[2].Data[at] ^= 4
		for _, r := range []*taps.Report{compare(t, whole, onClock(far, 1e9, 0, 1)), compare(t, far, whole)} {
			if len(r.Packets) != 1 || len(r.Packets[0].Changes) == 0 || r.Packets[0].Changes[0].Field != field {
				t.Errorf("%s: %+v", field, r.Packets)
			}
		}
	}
}

func TestCapturesThatShareNothing(t *testing.T) {
	one := labCapture(t, "rc-ops")
	for _, other := range [][]hw.Frame{labCapture(t, "rc-sizes"), nil} {
		if _, err := tryCompare(t, taps.Options{}, one, one, other); !errors.Is(err, taps.ErrNothingShared) {
			t.Errorf("got %v", err)
		}
	}
}

func TestTsharkReadsTheMergedCapture(t *testing.T) {
	tshark := testenv.Program(t, "tshark")
	near := labCapture(t, "rc-ops")
	var merged bytes.Buffer
	check(t, compare(t, near, onClock(near, 9e9, 70, 1000)).Write(t.Context(), &merged))
	cmd := exec.Command(tshark, "-r", "-", "-T", "fields", "-e", "frame.interface_name", "-e", "infiniband.bth.psn")
	cmd.Stdin = &merged
	out, err := cmd.Output()
	check(t, err)
	words := strings.Fields(string(out))
	if len(words) != 4*len(near) {
		t.Fatalf("tshark printed:\n%s", out)
	}
	for pair := range slices.Chunk(words, 4) {
		if pair[0] != "A" || pair[2] != "B" || pair[1] != pair[3] {
			t.Errorf("a packet is not at A and then at B: %v", pair)
		}
	}
}
