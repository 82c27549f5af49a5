package ftdi

import (
	"errors"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/ibscript/ibscript/hw/internal/usb"
)

const µs = time.Microsecond

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func mustSay(t *testing.T, err error, words string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), words) {
		t.Errorf("got %v, want an error with %q", err, words)
	}
}

// open returns a board on the chip, and checks in the end that the chip is left as it was found.
func open(t *testing.T, s *simulator) *Board {
	t.Helper()
	host, owner := &bus{chips: []*simulator{s}}, s.owner
	b, err := Open(host, "")
	must(t, err)
	t.Cleanup(func() {
		_ = b.Close()
		if s.handles != 0 || host.closed != 1 || !s.gone && (s.outputs != 0 || s.mpsse || s.owner != owner) {
			t.Errorf("left with %d handles, %d closings, outputs %#x, MPSSE %t, owner %q", s.handles, host.closed, s.outputs, s.mpsse, s.owner)
		}
	})
	return b
}

// runFor waits until the chip's clock has passed a time, and the board has read that far.
func runFor(s *simulator, d time.Duration) {
	for done := false; !done; time.Sleep(100 * µs) {
		s.with(func() { done = s.clock > d+1500*µs })
	}
}

func TestEveryInputIsSeen(t *testing.T) {
	// The wiring table's order. Each line is high for one slot, across the ends of batches and packets.
	wiring := [][2]byte{{0, 1}, {0, 2}, {0, 4}, {0, 8}, {0, 16}, {0, 32}, {0, 64}, {0, 128}, {1 << 3, 0}, {1 << 5, 0}}
	for _, packetSize := range []int{64, 512} {
		s := newSimulator(t)
		s.packetSize = packetSize
		s.wires = func(at time.Duration) (byte, byte) {
			unused := byte(at/µs) & 0b11010111
			if n := int(at/(490*µs)) - 1; n >= 0 && n < len(wiring) && at%(490*µs) < 10*µs {
				return wiring[n][0] | unused, wiring[n][1]
			}
			return unused, 0
		}
		b := open(t, s)
		b.StartSampling()
		runFor(s, 6000*µs)
		must(t, b.Close())

		want := []Change{{}}
		for line := range wiring {
			want = append(want, Change{Lines: 1 << line, Changed: 1 << line}, Change{Changed: 1 << line})
		}
		got, horizon := b.Changes(0, nil)
		for i := range got {
			if got[i].Time > horizon || i+1 < len(got) && got[i].Time > got[i+1].Time {
				t.Errorf("change %d is out of order", i)
			}
			got[i].Time = 0
		}
		if !slices.Equal(got, want) || len(s.edges) > 0 {
			t.Errorf("packets of %d: got %v, want %v; driven pins %v", packetSize, got, want, s.edges)
		}
	}
}

func TestShapes(t *testing.T) {
	for _, sampling := range []bool{false, true} {
		for shape, want := range map[Shape]string{PulseHigh: "LHLHLHLZ", PulseLow: "HLHLHLHZ", Toggle: "LHLHZ"} {
			for line, pin := range map[Line]int{TrigOut: 6, GPOut: 7} {
				s := newSimulator(t)
				s.owner = ""
				b := open(t, s)
				if sampling {
					b.StartSampling()
				}
				must(t, errors.Join(b.Prepare(line, shape), b.Drive(line, shape), b.Drive(line, shape), b.Drive(line, shape), b.Close()))
				if got := s.states(pin); got != want || len(s.edges) != 1 {
					t.Fatalf("shape %d, sampling %t: pin %d did %s, want %s; all pins: %v", shape, sampling, pin, got, want, s.edges)
				}
				for i, e := range s.edges[pin][1:] {
					width := e.at - s.edges[pin][i].at
					if inPulse := shape != Toggle && i%2 == 1; width < 10*µs || inPulse && width != 10*µs {
						t.Errorf("shape %d, sampling %t: level %d lasted %s", shape, sampling, i, width)
					}
				}
			}
		}
	}
}

func TestAFloodOfMatchesNeitherBlocksNorVanishes(t *testing.T) {
	const matches = 10001
	s := newSimulator(t)
	b := open(t, s)
	stall := make(chan struct{})
	s.stall = stall
	b.StartSampling()
	for range matches {
		must(t, errors.Join(b.Drive(TrigOut, PulseHigh), b.Drive(GPOut, Toggle)))
	}
	close(stall)
	runFor(s, 2000*µs)
	must(t, b.Close())

	merged := b.Losses().Merged
	pulses, toggles := strings.Count(s.states(6), "H"), len(s.states(7))-2
	if pulses+merged[TrigOut] != matches || toggles+merged[GPOut] != matches || pulses < maxWaiting || pulses > 2*maxWaiting {
		t.Errorf("%d pulses and %d toggles, with %v merged", pulses, toggles, merged)
	}
	if !strings.HasSuffix(s.states(7), "HZ") {
		t.Error("an odd number of toggles left the line low")
	}
	for i, at := range s.samples {
		if at != time.Duration(i)*10*µs {
			t.Fatalf("pulses moved sample %d to %s", i, at)
		}
	}
}

func TestAnOutputWaitsForTwoBatchesAtMost(t *testing.T) {
	s := newSimulator(t)
	b := open(t, s)
	stall := make(chan struct{})
	s.stall = stall
	must(t, b.Prepare(TrigOut, PulseHigh))
	b.StartSampling()
	must(t, b.Drive(TrigOut, PulseHigh))
	close(stall)
	runFor(s, 2000*µs)
	must(t, b.Close())
	if rose := s.edges[6][1].at; rose > 1010*µs {
		t.Errorf("the pulse came after %s", rose)
	}
}

func TestAFloodOfChangesIsCounted(t *testing.T) {
	const changes = maxChanges + 1000
	s := newSimulator(t)
	s.wires = func(at time.Duration) (byte, byte) { return 0, byte(min(at/(10*µs), changes)) }
	b := open(t, s)
	b.StartSampling()
	runFor(s, changes*10*µs)
	must(t, b.Close())
	got, _ := b.Changes(0, nil)
	last := got[len(got)-1]
	if len(got) != maxChanges || last.Lost != 1001 || b.Losses().Changes != 1001 || last.Lines != changes%256 {
		t.Errorf("%d changes, the last %+v; %+v", len(got), last, b.Losses())
	}
}

func TestTimesAndPauses(t *testing.T) {
	var in inputs
	samples := make([]byte, 100)
	samples[2*7+1] = 1
	at := func(n int64) int64 { return 1e18 + n*1000 }
	in.add(batch{at(0), at(100)}, samples, at(600))
	in.add(batch{at(100), at(200)}, samples, at(9000)) // it waited in the chip, and was read late
	in.add(batch{at(9000), at(9100)}, samples, at(9700))
	var got []int64
	for _, c := range in.changes {
		got = append(got, (c.Time-at(0))/1000)
	}
	if want := []int64{0, 70, 80, 570, 580, 9070, 9080}; !slices.Equal(got, want) || in.longestPause != 8100*µs {
		t.Errorf("got %v, want %v; longest pause %s", got, want, in.longestPause)
	}
}

func TestChangesWaitsForThePresentOnly(t *testing.T) {
	b := open(t, newSimulator(t))
	b.StartSampling()
	now := time.Now().UnixNano()
	if changes, horizon := b.Changes(now, nil); horizon < now || len(changes) != 1 {
		t.Errorf("got %v, and a horizon %d ns early", changes, now-horizon)
	}
	b.Changes(now+int64(time.Hour), nil)
}

func TestFailures(t *testing.T) {
	for want, damage := range map[string]func(*simulator){
		"(FT232H at 1:2) was unplugged":            func(s *simulator) { s.gone = true },
		"has stopped answering: no answer in time": func(s *simulator) { s.mute = true },
	} {
		s := newSimulator(t)
		b := open(t, s)
		must(t, b.Prepare(GPOut, PulseLow))
		b.StartSampling()
		s.with(func() { damage(s) })
		for b.Err() == nil {
			b.Changes(time.Now().UnixNano(), nil)
		}
		mustSay(t, b.Drive(GPOut, PulseLow), want)
		mustSay(t, b.Close(), want)
		mustSay(t, b.Close(), want)
	}
}

func TestMisuse(t *testing.T) {
	b := open(t, newSimulator(t))
	must(t, b.Prepare(GPOut, PulseLow))
	mustSay(t, b.Drive(GPOut, Toggle), "only one shape")
	must(t, b.Close())
	mustSay(t, b.Drive(GPOut, PulseLow), "released")
}

func TestChoosingAModule(t *testing.T) {
	chip := func(address int, serial string, change func(*simulator)) *simulator {
		s := newSimulator(t)
		s.info.Address, s.serial = address, serial
		if change != nil {
			change(s)
		}
		return s
	}
	a := chip(2, "A", nil)
	dual := chip(3, "B", func(s *simulator) { s.info.Product, s.info.Release = 0x6010, 0x0700 })
	cable := chip(4, "C", func(s *simulator) { s.info.Product, s.info.Release = 0x6001, 0x0600 })
	old := chip(5, "D", func(s *simulator) { s.info.Product, s.info.Release = 0x6010, 0x0500 })
	mouse := chip(6, "E", func(s *simulator) { s.info.Vendor = 0x046d })
	locked := chip(7, "F", func(s *simulator) { s.openErr = usb.ErrAccess })
	taken := chip(8, "G", func(s *simulator) { s.owner = "another program" })
	odd := chip(9, "H", func(s *simulator) { s.packetSize = 0 })
	for _, c := range []struct {
		chips      []*simulator
		name, want string
	}{
		{[]*simulator{mouse, cable, a}, "", "took FT232H at 1:2"},
		{[]*simulator{locked, a, dual}, "B", "took FT2232H at 1:3"},
		{[]*simulator{a, dual}, "001:003", "took FT2232H at 1:3"},
		{[]*simulator{a, dual}, "", "--breakout=1:2\n  FT232H at 1:2, serial number \"A\"\n  FT2232H at 1:3, serial number \"B\""},
		{[]*simulator{a}, "Z", "these are plugged in:\n  FT232H at 1:2"},
		{[]*simulator{mouse}, "", "no FTDI module is plugged in"},
		{[]*simulator{cable}, "", "FT232R at 1:4: an FT232R has 8 data pins"},
		{[]*simulator{a, old}, "D", "the FT2232D at 1:5 cannot be the breakout"},
		{[]*simulator{locked}, "", "70-ibscript.rules"},
		{[]*simulator{locked}, "F", "70-ibscript.rules"},
		{[]*simulator{taken}, "", "stop the program that has it"},
		{[]*simulator{odd}, "", "packets of 0 bytes"},
	} {
		host := &bus{chips: c.chips}
		b, err := Open(host, c.name)
		if err == nil {
			must(t, b.Close())
			err = errors.New("took " + b.module.String())
		}
		mustSay(t, err, c.want)
		for _, s := range c.chips {
			if s.handles != 0 || host.closed != 1 || s.owner == "" || s.owner == "us" {
				t.Errorf("%s: %s is left with %d handles and owner %q", c.want, s.serial, s.handles, s.owner)
			}
		}
	}
}
