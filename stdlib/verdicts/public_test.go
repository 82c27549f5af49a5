package verdicts

import (
	"encoding/binary"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/ibscript/ibscript/hw"
	"github.com/ibscript/ibscript/internal/testenv"
	"github.com/ibscript/ibscript/runtime"
)

// publicFacts is what an independent parser found in a public capture.
type publicFacts struct {
	Healthy  bool
	IBFrames int `json:"ib_frames"`
	Opcodes  map[string]int
	Faults   []struct{ Frame int }
}

// judgeable reports whether most packets have a standard opcode. Those from 0x40 to 0x5f are a vendor's here.
func (f publicFacts) judgeable() bool {
	vendor := 0
	for opcode, count := range f.Opcodes {
		if opcode >= "0x40" && opcode <= "0x5f" {
			vendor += count
		}
	}
	return f.IBFrames > 2*vendor
}

func publicCaptures(t *testing.T) []string { return testenv.Glob(t, "public/*.pcap*", "public/*.erf") }

func TestPublicWhole(t *testing.T) {
	eachCapture(t, publicCaptures(t), func(t *testing.T, path string) {
		facts := readJSON[publicFacts](t, factsPath(path))
		got := plain.verify(t, readFrames(t, path))
		for _, fault := range facts.Faults {
			if got.pointingAt([]int{fault.Frame}, runtime.SeverityError) == nil {
				t.Errorf("no error points at frame %d: %s", fault.Frame, got)
			}
		}
		switch {
		case got.failed() == facts.Healthy:
			t.Errorf("healthy is %t, got %s", facts.Healthy, got)
		case facts.IBFrames == 0 && got.passed():
			t.Errorf("there is nothing to judge, got %s", got)
		case facts.Healthy && facts.judgeable() && !got.passed():
			t.Errorf("want a pass, got %s", got)
		}
	})
}

// view is a capture as a poor sniffer would have recorded it.
type view struct {
	name   string
	frames []hw.Frame
}

func TestHealthyPublicNeverFails(t *testing.T) {
	harms := map[string]func([]hw.Frame) []view{
		"ends-early": endsEarly, "starts-late": startsLate, "snapped": snapped, "thinned": thinned, "one-way": oneWay,
	}
	healthy := slices.DeleteFunc(publicCaptures(t), func(path string) bool {
		return !readJSON[publicFacts](t, factsPath(path)).Healthy
	})
	eachCapture(t, healthy, func(t *testing.T, path string) {
		frames := readFrames(t, path)
		for name, harm := range harms {
			t.Run(name, func(t *testing.T) {
				for _, v := range sample(harm(frames), 3) {
					got := plain.verify(t, v.frames)
					if got.failed() {
						t.Errorf("%s: %s", v.name, got)
					}
				}
			})
		}
	})
}

// cuts returns every place near either end, and some between.
func cuts(count int) (places []int) {
	step := 1 + count/30
	for at := 1; at < count; at++ {
		if min(at, count-at) <= 8 || at%step == 0 {
			places = append(places, at)
		}
	}
	return places
}

func endsEarly(frames []hw.Frame) (views []view) {
	for _, at := range cuts(len(frames)) {
		views = append(views, view{fmt.Sprint("up to frame ", at), frames[:at]})
	}
	return views
}

func startsLate(frames []hw.Frame) (views []view) {
	for _, at := range cuts(len(frames)) {
		views = append(views, view{fmt.Sprint("after frame ", at), frames[at:]})
	}
	return views
}

func snapped(frames []hw.Frame) (views []view) {
	for _, length := range []int{40, 54, 58, 60, 64, 68, 80, 96, 128, 200, 256, 320, 512, 1024} {
		kept := slices.Clone(frames)
		for i, f := range kept {
			kept[i].Data = f.Data[:min(len(f.Data), length)]
		}
		views = append(views, view{fmt.Sprint("snap length ", length), kept})
	}
	return views
}

func thinned(frames []hw.Frame) (views []view) {
	for _, percent := range []int{2, 10, 30, 50, 90} {
		for seed := range uint64(5) {
			random := rand.New(rand.NewPCG(seed, uint64(percent)))
			var kept []hw.Frame
			var numbers []int
			for i, f := range frames {
				if random.IntN(100) >= percent {
					kept, numbers = append(kept, f), append(numbers, i+1)
				}
			}
			name := fmt.Sprintf("%d%% missed, seed %d, starting with the frames %v", percent, seed, numbers[:min(len(numbers), 60)])
			views = append(views, view{name, kept})
		}
	}
	return views
}

func oneWay(frames []hw.Frame) (views []view) {
	bySender := map[string][]hw.Frame{}
	for _, f := range frames {
		name := "from " + sender(f)
		bySender[name] = append(bySender[name], f)
	}
	for _, name := range slices.Sorted(maps.Keys(bySender)) {
		views = append(views, view{name, bySender[name]})
	}
	return views
}

// sender names a frame's source. The end of a GID stands for it, so that RoCEv1 and IPv4 name a host alike.
func sender(f hw.Frame) string {
	if f.LinkType == hw.LinkInfiniBand {
		return fmt.Sprintf("LID %x on channel %d", f.Data[6:8], f.Channel)
	}
	if f.LinkType != hw.LinkEthernet {
		return "others"
	}
	typed := f.Data[12:]
	if binary.BigEndian.Uint16(typed) == 0x8100 {
		typed = typed[4:]
	}
	switch header := typed[2:]; binary.BigEndian.Uint16(typed) {
	case 0x0800:
		return string(header[12:16])
	case 0x86dd, 0x8915:
		return string(header[20:24])
	}
	return "others"
}
