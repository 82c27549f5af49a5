package stats

import (
	"cmp"
	"encoding/binary"
	"fmt"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/ibscript/ibscript/hw"
	"github.com/ibscript/ibscript/internal/testenv"
)

const us = int64(1000)

// scene is a RoCE trace that a test writes. Each frame is cut after its headers, so it needs no ICRC.
type scene struct{ frames []hw.Frame }

// queuePair is at 10.0.0.HOST, and keeps its own time.
type queuePair struct {
	*scene
	host, number, psn, msn int
	peer                   *queuePair
	now                    int64
}

func (s *scene) connect(from, to int) *queuePair {
	n := len(s.frames) + 1000*from + to
	a, b := &queuePair{scene: s, host: from, number: n, psn: 1000 * n}, &queuePair{scene: s, host: to, number: n + 500, psn: 1000*n + 500_000}
	a.peer, b.peer = b, a
	return a
}

func (q *queuePair) emit(time int64, opcode byte, psn int, ackRequest bool, extension []byte, payload int) {
	be, length := binary.BigEndian, 20+8+12+len(extension)+payload+4
	data := []byte{2, 0, 0, 0, 0, byte(q.peer.host), 2, 0, 0, 0, 0, byte(q.host), 8, 0, 0x45, 26 << 2}
	data = append(be.AppendUint16(data, uint16(length)), 0, 0, 0x40, 0, 64, 17, 0, 0, 10, 0, 0, byte(q.host), 10, 0, 0, byte(q.peer.host), 0xc0, 0, 0x12, 0xb7)
	data = append(be.AppendUint16(data, uint16(length-20)), 0, 0, opcode, 0, 0xff, 0xff)
	word := uint32(psn) & 0xffffff
	if ackRequest {
		word |= 1 << 31
	}
	data = append(be.AppendUint32(be.AppendUint32(data, uint32(q.peer.number)), word), extension...)
	q.frames = append(q.frames, hw.Frame{Time: time, LinkType: hw.LinkEthernet, Data: data, Length: 14 + length})
}

// packet sends the next one, a microsecond after the last.
func (q *queuePair) packet(opcode byte) {
	q.now += us
	q.emit(q.now, opcode, q.psn, opcode == 2 || opcode == 4, nil, 1024)
	q.psn++
}

// send sends a message of four packets.
func (q *queuePair) send() {
	for _, opcode := range []byte{0, 1, 1, 2} {
		q.packet(opcode)
	}
}

func (q *queuePair) answer(after int64, syndrome byte, psn int) {
	q.peer.emit(q.now+after, 0x11, psn, false, []byte{syndrome, 0, byte(q.msn >> 8), byte(q.msn)}, 0)
}

func (q *queuePair) ack(after int64) {
	q.msn++
	q.answer(after, 0x1f, q.psn-1)
}

// exchange sends messages one at a time, each after the ACK of the last.
func (q *queuePair) exchange(messages int, ackAfter int64) {
	for range messages {
		q.send()
		q.ack(ackAfter)
		q.now += ackAfter
	}
}

func (s *scene) pause(time int64, by, priority, quanta int) {
	data := append([]byte{1, 0x80, 0xc2, 0, 0, 1, 2, 0, 0, 0, 0, byte(by), 0x88, 8, 1, 1, 0, 1 << priority}, make([]byte, 42)...)
	binary.BigEndian.PutUint16(data[18+2*priority:], uint16(quanta))
	s.frames = append(s.frames, hw.Frame{Time: time, LinkType: hw.LinkEthernet, Data: data})
}

func (s *scene) collect(t *testing.T, o Options) *Report {
	slices.SortStableFunc(s.frames, func(a, b hw.Frame) int { return cmp.Compare(a.Time, b.Time) })
	return collectMade(t, o, len(s.frames), func(i int) hw.Frame { return s.frames[i] })
}

func TestAStallIsPutDownToWhoeverCausedIt(t *testing.T) {
	const wait = 900 * us
	pausedBy := func(by, priority int) func(*queuePair) {
		return func(q *queuePair) {
			q.pause(q.now, by, priority, 0xffff)
			q.now += wait
			q.pause(q.now, by, priority, 0)
		}
	}
	for name, c := range map[string]struct {
		stall        func(q *queuePair)
		reason, host string
		whose        Party
	}{
		"nothing to send": {func(q *queuePair) { q.now += wait }, "idle", "10.0.0.1", Sender},
		"within a message": {func(q *queuePair) {
			q.packet(0)
			q.now += wait
			q.packet(2)
			q.ack(us)
		}, "stopped", "10.0.0.1", Sender},
		"a late ACK": {func(q *queuePair) { q.exchange(1, wait) }, "late_ack", "10.0.0.2", Receiver},
		"an RNR NAK, and a sequence NAK behind it": {func(q *queuePair) {
			q.send()
			q.psn -= 4
			q.answer(us, 0x21, q.psn)
			q.answer(2*us, 0x60, q.psn)
			q.now += wait
		}, "not_ready", "10.0.0.2", Receiver},
		"a timeout": {func(q *queuePair) {
			q.send()
			q.psn -= 4
			q.now += wait
		}, "loss", "", Fabric},
		"a pause":                     {pausedBy(99, 3), "paused", "", Fabric},
		"a pause of another priority": {pausedBy(99, 4), "idle", "10.0.0.1", Sender},
		"a pause that it sent":        {pausedBy(1, 3), "idle", "10.0.0.1", Sender},
		"a CNP": {func(q *queuePair) {
			q.peer.emit(q.now, 0x81, 0, false, make([]byte, 16), 0)
			q.now += wait
		}, "throttled", "", Fabric},
		"a receiver that asks for more late": {func(q *queuePair) {
			for _, after := range []int64{0, wait} {
				q.peer.now = q.now + after
				q.peer.packet(4)
				q.peer.ack(us)
			}
			q.now += wait + 2*us
		}, "idle", "10.0.0.2", Receiver},
		"a slow read": {func(q *queuePair) {
			q.emit(q.now+us, 0x0c, q.psn, true, append(make([]byte, 14), 4, 0), 0)
			q.now += wait
			q.msn++
			q.peer.emit(q.now, 0x10, q.psn, false, []byte{0x1f, 0, 0, byte(q.msn)}, 1024)
			q.psn++
		}, "slow_read", "10.0.0.2", Receiver},
	} {
		var s scene
		q := s.connect(1, 2)
		q.exchange(10, 2*us)
		c.stall(q)
		q.exchange(10, 2*us)
		r := s.collect(t, Options{})
		if len(r.Stalls) != 1 || r.Stalls[0].Reason != c.reason || r.Stalls[0].Whose != c.whose || abs(r.Stalls[0].Duration-wait) > 5*us {
			t.Errorf("%s: the stalls are %+v", name, r.Stalls)
		}
		if len(r.Causes) == 0 || r.Causes[0].Kind != c.reason || r.Causes[0].Host != c.host || r.Causes[0].Share < 0.8 {
			t.Errorf("%s: the causes are %+v", name, r.Causes)
		}
	}
}

func TestAHangLastsUntilTheEndOfTheTrace(t *testing.T) {
	for _, answered := range []bool{false, true} {
		var s scene
		hung := s.connect(1, 2)
		hung.exchange(10, 2*us)
		hung.send()
		if answered {
			hung.ack(2 * us)
		}
		s.connect(3, 2).exchange(100, 2*us)
		r := s.collect(t, Options{})
		hangs := len(r.Stalls) == 1 && r.Stalls[0].Reason == "no_answer" && r.Stalls[0].LastFrame == 0 && r.Causes[0].Host == "10.0.0.2"
		if hangs == answered || answered && len(r.Causes) > 0 {
			t.Errorf("answered %v: %+v %+v", answered, r.Stalls, r.Causes)
		}
	}
}

func TestWhatIsOutOfViewIsNobodysStall(t *testing.T) {
	var s scene
	s.connect(1, 2).exchange(10, 500*us)
	for _, filter := range []string{"ip.src == 10.0.0.1", "bth.opcode == RC_SEND_FIRST"} {
		for _, stall := range s.collect(t, Options{Filter: filter}).Stalls {
			t.Errorf("%s: %+v", filter, stall)
		}
	}
	s.frames = slices.DeleteFunc(s.frames, func(f hw.Frame) bool { return f.Data[11] == 2 })
	r := s.collect(t, Options{})
	if idle := *r.Directions.Rows[0].Idle; idle != (Idle{Count: 9, Total: 9 * 501 * us, Longest: 501 * us}) || len(r.Causes) > 0 {
		t.Errorf("with no ACKs captured: %+v %+v", idle, r.Causes)
	}
}

func TestThePlantedStragglerComesFirstAndAlone(t *testing.T) {
	for seed := range uint64(12) {
		random := rand.New(rand.NewPCG(seed, 17))
		senders, usual, kind := 3+random.IntN(12), (2+random.Int64N(8))*us, []string{"ack_latency", "rate", ""}[seed%3]
		slow := 1 + random.IntN(senders)
		var s scene
		for host := 1; host <= senders; host++ {
			q := s.connect(host, 100)
			for range 40 {
				delay := usual + random.Int64N(usual/2)
				if host == slow && kind == "ack_latency" {
					delay *= 8
				}
				q.exchange(1, delay)
				if host == slow && kind == "rate" {
					q.now += 100 * us
				}
			}
		}
		// The tap is beside host 100, so the ACKs that it gets are all a round trip later.
		for host := 101; host <= 102; host++ {
			s.connect(100, host).exchange(10, 15*us+usual/10)
		}
		r := s.collect(t, Options{Plots: true})
		first, name := r.Directions.Rows[0], fmt.Sprint("10.0.0.", slow)
		if kind == "" {
			if r.Directions.Outliers != 0 {
				t.Errorf("seed %d: %+v is an outlier", seed, first)
			}
			continue
		}
		if r.Directions.Outliers != 1 || !strings.HasPrefix(first.Requester, name+" ") || first.Lags[0].Measure != kind || r.Connections.Rows[0].ID != first.Connection {
			t.Fatalf("seed %d: want the %s of %s, got %d outliers and %+v", seed, kind, name, r.Directions.Outliers, first)
		}
		whose := map[string]Party{"ack_latency": Receiver, "rate": Sender}[kind]
		if !slices.ContainsFunc(r.Causes, func(c Cause) bool { return c.Kind == "straggler" && c.Host == name && c.Whose == whose }) {
			t.Errorf("seed %d: %+v", seed, r.Causes)
		}
		if plotted := len(r.Plots.Stragglers) > 0; plotted != (kind == "ack_latency") || len(r.Plots.Stalls) == 0 && kind == "rate" {
			t.Errorf("seed %d: %d plots of latency, and %d series of stalls", seed, len(r.Plots.Stragglers), len(r.Plots.Stalls))
		}
	}
}

// A filter on the connection takes another way to the same values.
func TestAConnectionsLatenciesAreThoseOfItsEvents(t *testing.T) {
	for _, path := range testenv.Glob(t, "lab/roce/loss-busy.pcap", "lab/roce/rc-multi-qp.pcap", "lab/roce/perftest-write.pcap", "lab/roce/srp-queued.pcap") {
		for _, c := range collect(t, path, Options{}).Connections.Rows {
			alone := collect(t, path, Options{Filter: fmt.Sprint("conn.id == ", c.ID)})
			for kind, got := range map[string]*Latency{"ack": c.AckLatency, "message": c.MessageLatency} {
				got, want := *cmp.Or(got, &Latency{}), alone.latency(kind)
				if !reflect.DeepEqual(got, want) {
					t.Errorf("%s, connection %d:\n got %+v\nwant %+v", path, c.ID, got, want)
				}
			}
		}
	}
}

func TestTheTruthsOfTheFabricCases(t *testing.T) {
	of := func(name string, o Options) *Report { return collect(t, testenv.Captures(t, name), o) }
	r := of("fabric/straggler.pcap.gz", Options{})
	if first := r.Connections.Rows[0]; !strings.HasPrefix(first.A, "10.0.0.2 ") || first.AckLatency.P50 < 20*r.Connections.Rows[1].AckLatency.P50 ||
		len(r.Causes) != 1 || r.Causes[0].Host != "10.0.0.2" {
		t.Errorf("%+v leads, for the causes %+v", first, r.Causes)
	}
	r = of("fabric/mirror-128.pcap.gz", Options{LinkRate: 88e9})
	if r.Traffic.Bytes != 695_600 || *r.Rates.Mean.Utilisation < 0.95 || len(r.Causes) != 1 || r.Causes[0].Kind != "link_full" {
		t.Errorf("%d bytes take %g of the link: %+v", r.Traffic.Bytes, *r.Rates.Mean.Utilisation, r.Causes)
	}
	for _, filter := range []string{"", "msg.op == WRITE"} {
		r = of("fabric/sampled.pcap.gz", Options{Filter: filter, Plots: true})
		if len(r.Latency)+len(r.Stalls)+len(r.Plots.Latency) > 0 || r.File.Sampling < 50 || r.File.Sampling > 200 || r.Causes[0].Kind != "sampled" {
			t.Errorf("one frame in %d gives %+v and %+v", r.File.Sampling, r.Latency, r.Stalls)
		}
	}
	for _, c := range of("fabric/sampled.pcap.gz", Options{}).Connections.Rows {
		if c.AckLatency != nil || c.MessageLatency != nil {
			t.Errorf("samples give %+v", c)
		}
	}
	if r = of("fabric/spray-deep.pcap.gz", Options{}); r.File.Sampling != 0 || len(r.Latency) == 0 {
		t.Errorf("deep spraying is taken for one frame in %d", r.File.Sampling)
	}
}

func TestASilentlyCutFrameCountsAsTsharkReadsItsLength(t *testing.T) {
	path, want := testenv.Captures(t, "public/rocev2_mirror_silent_truncation.pcap"), int64(0)
	for _, row := range rowsOf(t, "tshark", "-n", "-r", path, "-T", "fields", "-e", "frame.len", "-e", "ip.len") {
		var frame, packet int64
		_, _ = fmt.Sscan(strings.Join(row, " "), &frame, &packet) // a frame that is not IP has only the first
		want += max(frame, 14+packet)
	}
	if got := collect(t, path, Options{}).Traffic.Bytes; int64(got) != want {
		t.Errorf("%d bytes, want %d", got, want)
	}
}

func TestAFrameThatTwoInterfacesSawCountsOnce(t *testing.T) {
	once := collect(t, testenv.Captures(t, "lab/roce/rc-ops-cm.pcap"), Options{})
	source := must(hw.Open(testenv.Captures(t, "lab/roce/rc-ops-cm.pcap")))
	defer source.Close()
	var s scene
	for range once.File.Frames {
		var f hw.Frame
		must(0, source.Next(&f))
		for channel := range 2 {
			s.frames = append(s.frames, hw.Frame{Time: f.Time + int64(channel)*us, Channel: channel, LinkType: f.LinkType, Data: slices.Clone(f.Data)})
		}
	}
	if twice := s.collect(t, Options{}); twice.Traffic.Volume != once.Traffic.Volume || twice.File.Frames != 2*once.File.Frames {
		t.Errorf("%+v, want %+v", twice.Traffic.Volume, once.Traffic.Volume)
	}
}

func TestASketchWithNoRoomForAHistogramStaysSmallAndClose(t *testing.T) {
	const values = 100_000
	for histograms, tolerance := range map[int]int64{maxHistograms - 1: values / 200, maxHistograms: values / 16} {
		s, all := sketch{}, sketches{histograms: histograms}
		for i := range int64(values) {
			all.add(&taken{measure: measure{value: i + 1}, sketch: &s})
		}
		l := sumUp(ackLatency, &s, nil)
		if l.Count != values || l.Min != 1 || l.Max != values || abs(l.P50-values/2) > tolerance || len(s.kept) > plottedValues || all.histograms != maxHistograms {
			t.Errorf("%+v from %d values", l, len(s.kept))
		}
		if whole := all.whole(); whole.Count != values || abs(whole.Percentile(50)-values/2) > values/200 {
			t.Errorf("the whole has %d values, with the median %d", whole.Count, whole.Percentile(50))
		}
	}
}

func TestOnlyTheLongestStallsAreNamed(t *testing.T) {
	var s scene
	q := s.connect(1, 2)
	for i := range int64(maxStalls + 2) {
		q.exchange(1, us)
		q.now += (30 + i) * us
	}
	r := s.collect(t, Options{Top: -1})
	if n := len(r.Stalls); n != maxStalls || r.Directions.Rows[0].Idle.Count != n+1 || r.Stalls[0].Duration != 131*us || r.Stalls[n-1].Duration != 32*us {
		t.Errorf("%d stalls, from %+v to %+v", n, r.Stalls[0], r.Stalls[n-1])
	}
}
