package taps_test

import (
	"cmp"
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/ibscript/ibscript/hw"
	"github.com/ibscript/ibscript/internal/testenv"
	"github.com/ibscript/ibscript/report/taps"
)

// A model is a path with taps between two hosts. Host 0 writes, and host 1 sends ACKs and CNPs.
type model struct {
	*rand.Rand
	link    string // ipv4, ipv6, v1 or native
	routed  bool
	taps    []modelTap
	now     int64
	queue   int64 // of each stretch from host 0
	packets int
	faults  []modelFault
}

type modelTap struct {
	wrap   string // "", vlan, vxlan or erspan
	snap   int
	frames []hw.Frame
	missed int
}

type modelFault struct {
	kind             taps.Kind
	packet, from, to int
}

type modelPacket struct {
	sender, qp, psn int
	opcode          byte
	body            []byte
}

const hop = 4000 // the least delay of a stretch

var be = binary.BigEndian

func ipv4(protocol, class, ttl byte, src, dst int, data []byte) []byte {
	b := be.AppendUint16([]byte{0x45, class}, uint16(20+len(data)))
	return append(append(b, 0, 0, 0x40, 0, ttl, protocol, ttl, class, 10, 0, 0, byte(src), 10, 0, 0, byte(dst)), data...)
}

func ipv6(protocol, class, ttl byte, src, dst int, data []byte) []byte {
	b := append(be.AppendUint16([]byte{0x60 | class>>4, class << 4, 0, 0}, uint16(len(data))), protocol, ttl)
	for _, host := range []int{src, dst} {
		b = be.AppendUint64(be.AppendUint64(b, 0xfd<<56), uint64(host))
	}
	return append(b, data...)
}

func udp(port uint16, data []byte) []byte {
	return append(append(be.AppendUint16(be.AppendUint16([]byte{0xc0, 0}, port), uint16(8+len(data))), 0, 0), data...)
}

func ethernet(tap int, kind uint16, data []byte) []byte {
	return append(be.AppendUint16([]byte{2, 0, 0, 0, 1, byte(tap), 2, 0, 0, 0, 2, byte(tap)}, kind), data...)
}

func (m *model) frame(p modelPacket, tap, hops int, class byte, transport []byte) hw.Frame {
	ttl, src, dst := byte(64), 1+p.sender, 2-p.sender
	if m.routed {
		ttl -= byte(hops)
	}
	kind, data := uint16(0x8915), ipv6(0x1b, class, ttl, src, dst, transport)
	switch m.link {
	case "ipv4":
		kind, data = 0x0800, ipv4(17, class, ttl, src, dst, udp(4791, transport))
	case "ipv6":
		kind, data = 0x86dd, ipv6(17, class, ttl, src, dst, udp(4791, transport))
	case "native":
		lrh := be.AppendUint16([]byte{byte(tap) << 4, 3, byte(tap), byte(dst)}, uint16(2+len(data)/4))
		data = slices.Concat(lrh, []byte{byte(tap), byte(src)}, data, []byte{0, byte(tap)})
		return hw.Frame{Data: data, Length: len(data), LinkType: hw.LinkInfiniBand}
	}
	inner := ethernet(tap, kind, data)
	switch m.taps[tap].wrap {
	case "vlan":
		inner = ethernet(tap, 0x8100, append(be.AppendUint16([]byte{0x60, 5}, kind), data...))
	case "vxlan":
		inner = ethernet(9, 0x0800, ipv4(17, 0, 9, 7, 8, udp(4789, append([]byte{8, 0, 0, 0, 0, 0, 1, 0}, inner...))))
	case "erspan":
		inner = ethernet(9, 0x0800, ipv4(47, 0, 9, 7, 8, append([]byte{0, 0, 0x88, 0xbe}, inner...)))
	}
	return hw.Frame{Data: inner[:min(len(inner), m.taps[tap].snap)], Length: len(inner), LinkType: hw.LinkEthernet}
}

// send takes a packet along the path. Something may happen to it just before one of the taps, or at it.
func (m *model) send(p modelPacket, event string) {
	m.packets++
	m.now += 2000 + m.Int64N(500)
	transport := append(be.AppendUint32(be.AppendUint32([]byte{p.opcode, 0, 0xff, 0xff}, uint32(p.qp)), uint32(p.psn)&0xffffff), p.body...)
	transport = be.AppendUint32(transport, crc32.ChecksumIEEE(transport))
	where, class, copies, late := 1+m.IntN(len(m.taps)-1), byte(26<<2|2), 1, int64(0)
	queue := m.queue
	for hops := range m.taps {
		tap, before := hops, hops-1
		if p.sender == 1 {
			tap, before, queue = len(m.taps)-1-hops, len(m.taps)-hops, 0
		}
		if hops == where && event != "" {
			kind := taps.Kind(event)
			switch event {
			case "missed":
				m.taps[tap].missed++
				continue
			case "marked":
				class, kind = class|3, taps.Changed
			case "remarked":
				class, kind = class&3, taps.Changed
			case "corrupted":
				transport, kind = slices.Clone(transport), taps.Changed
				transport[14] ^= 1
			case "duplicated":
				copies = 2
			case "reordered":
				late = 3300
			}
			m.faults = append(m.faults, modelFault{kind, m.packets, before, tap})
			if kind == taps.Lost {
				return
			}
		}
		for i := range copies {
			f := m.frame(p, tap, hops, class, transport)
			f.Time, f.ID = m.now+int64(hops)*(hop+queue)+m.Int64N(100)+late+int64(i)*700, uint64(m.packets)
			m.taps[tap].frames = append(m.taps[tap].frames, f)
		}
	}
}

// round sends a burst with at most one event, and has it acknowledged. A resend has the bytes of its original.
func (m *model) round(qp, psn int, event string) {
	write := func(i int) modelPacket {
		return modelPacket{0, qp, psn + i, 4, slices.Repeat(be.AppendUint32(nil, uint32(psn+i)), 40)}
	}
	answer := func(i int, syndrome byte) {
		m.now += int64(len(m.taps)) * 35_000
		m.send(modelPacket{1, qp + 100, psn + i, 17, []byte{syndrome, 0, 0, 1}}, "")
		m.now += int64(len(m.taps)) * hop
		m.queue = max(0, m.Int64N(50_000)-20_000)
	}
	for i := range 5 {
		m.send(write(i), map[bool]string{true: event}[i == 1 && event != "notice lost"])
	}
	if event == "lost" {
		answer(1, 0x60)
		for i := 1; i < 5; i++ {
			m.send(write(i), "")
		}
	}
	answer(4, 0)
	for i := range 3 {
		m.send(modelPacket{1, qp + 100, 0, 0x81, make([]byte, 16)}, map[bool]string{true: "lost"}[i == 1 && event == "notice lost"])
	}
}

func newModel(seed uint64, places, rounds int) *model {
	m := &model{Rand: rand.New(rand.NewPCG(seed, 0)), now: 1_700_000_000e9, link: []string{"ipv4", "ipv6", "v1", "native"}[seed%4]}
	m.routed = m.IntN(2) == 0
	for range places {
		m.taps = append(m.taps, modelTap{wrap: []string{"", "vlan", "vxlan", "erspan"}[m.IntN(4)], snap: []int{160, 200, 9000}[m.IntN(3)]})
	}
	events := []string{"lost", "marked", "remarked", "corrupted", "duplicated", "reordered", "missed", "notice lost"}
	if seed%8 < 4 { // a lost CNP is in doubt at a tap that misses frames
		events = slices.Delete(events, 6, 7)
	} else {
		events = events[:7]
	}
	for i := range rounds {
		event := ""
		if i > 1 && i < rounds-2 && m.IntN(3) == 0 {
			event = events[m.IntN(len(events))]
		}
		m.round(20+i%3, 0xffffe0+i%3*5000+i/3*5, event)
	}
	for _, tap := range m.taps {
		slices.SortStableFunc(tap.frames, func(a, b hw.Frame) int { return cmp.Compare(a.Time, b.Time) })
	}
	return m
}

// want lists the faults, for taps that are given in some order.
func (m *model) want(given []int) (faults []string) {
	numbers := make([]map[uint64]int, len(given))
	for i, tap := range given {
		numbers[i] = map[uint64]int{}
		for n, f := range slices.Backward(m.taps[tap].frames) {
			numbers[i][f.ID] = n + 1
		}
	}
	for _, f := range m.faults {
		var frames []int
		for i := range given {
			frames = append(frames, numbers[i][uint64(f.packet)])
		}
		faults = append(faults, fault(f.kind, slices.Index(given, f.from), slices.Index(given, f.to), frames...))
	}
	return faults
}

func TestAModelOfAPath(t *testing.T) {
	for seed := range uint64(48) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			m := newModel(seed, 2+int(seed%3), 90)
			given := m.Perm(len(m.taps))
			var captures [][]hw.Frame
			var offsets []int64
			for _, tap := range given {
				offsets = append(offsets, m.Int64N(2e16)-1e16)
				captures = append(captures, onClock(m.taps[tap].frames, offsets[len(offsets)-1], 400*m.Float64()-200, 1))
			}
			r := compare(t, captures...)
			expectFaults(t, r, m.want(given))
			for i, tap := range r.Taps {
				if off := distance(r.Offsets[i], offsets[i]-offsets[0]); off > 1000 || tap.OffsetError == nil || tap.Missed != m.taps[given[i]].missed {
					t.Errorf("tap %d: the offset is off by %d ns; want %d missed: %+v", i, off, m.taps[given[i]].missed, tap)
				}
			}
		})
	}
}

// The captures outgrow the samples and the window.
func TestLongCaptures(t *testing.T) {
	testenv.Long(t)
	m := newModel(0, 2, 15500)
	given := []int{0, 1}
	var captures [][]hw.Frame
	for _, tap := range m.taps {
		captures = append(captures, tap.frames)
	}
	captures[1] = onClock(captures[1], 3e9, 25, 1)
	r := compare(t, captures...)
	expectFaults(t, r, m.want(given))
	if math.Abs(r.Taps[1].Drift-25) > 0.1 {
		t.Errorf("the drift is %v ppm", r.Taps[1].Drift)
	}

	glimpse, err := tryCompare(t, taps.Options{MaxPackets: 1}, captures[0], captures[1][90000:90006])
	check(t, err)
	if glimpse.Shared < 5 {
		t.Errorf("of 6 frames within a long capture, %d are found", glimpse.Shared)
	}
}

func TestTheListOfPacketsIsBounded(t *testing.T) {
	m := newModel(1, 2, 200)
	all := compare(t, m.taps[0].frames, m.taps[len(m.taps)-1].frames)
	r, err := tryCompare(t, taps.Options{MaxPackets: 2}, m.taps[0].frames, m.taps[len(m.taps)-1].frames)
	check(t, err)
	if len(r.Packets) != 8 || r.Counts != all.Counts || r.Omitted != len(all.Packets)-8 {
		t.Errorf("%d listed and %d omitted of %+v", len(r.Packets), r.Omitted, r.Counts)
	}
}
