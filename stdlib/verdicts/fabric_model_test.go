package verdicts

import (
	"cmp"
	"encoding/binary"
	"fmt"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/ibscript/ibscript/hw"
)

// fabricModel is some hosts that write to two receivers behind one link. Their packets take eight paths of different
// lengths to a switch, whose queue marks them as RED does. Senders and receivers run DCQCN. One host may be at fault.
type fabricModel struct {
	*rand.Rand
	fault   fabricFault
	culprit byte // the last byte of its address
	tap     tapPlace
	pauses  bool          // the switch pauses its ports for a while
	renewal time.Duration // between its pause frames

	now      time.Duration
	due      map[time.Duration][]func()
	drained  time.Duration // when the queue will be empty
	pathTime [8]time.Duration
	flows    []*modelFlow

	frames      []hw.Frame
	marks, cnps map[string]int // that the tap saw, by the data's sender
}

type fabricFault string

const (
	noFault      fabricFault = "healthy"
	ignoresCNPs  fabricFault = "roce.cnp-ignored"
	sendsNoCNP   fabricFault = "roce.cnp-missing"
	ignoresPause fabricFault = "roce.pfc-ignored"
	losesDSCP    fabricFault = "roce.dscp"
)

type tapPlace string

const (
	beforeQueue tapPlace = "before the queue"
	afterQueue  tapPlace = "after the queue"
)

const (
	modelTick      = time.Microsecond
	modelLink      = 10e9 // bits a second
	modelPayload   = 1024
	modelBits      = 8 * (modelPayload + 82)
	modelMessage   = 16 // packets
	modelTime      = 7 * time.Millisecond
	firstReceiver  = 101
	pauseFrom      = 2 * time.Millisecond
	pauseUntil     = 6 * time.Millisecond
	markFrom       = 20 * time.Microsecond // of queue
	markAlways     = 200 * time.Microsecond
	queueLimit     = 400 * time.Microsecond // beyond which the links upstream hold the senders
	cnpPacing      = 50 * time.Microsecond
	recoveryPeriod = 300 * time.Microsecond
	returnTime     = 5 * time.Microsecond
)

// modelFlow is one connection, with the state of both its ends.
type modelFlow struct {
	src, dst, dscp     byte
	qp, firstPSN       int
	most, rate, target float64
	alpha              float64
	sent               int
	next, recovers     time.Duration

	arrived  map[int]bool
	expected int
	notified time.Duration
}

func modelAddress(host byte) string { return fmt.Sprint("10.0.0.", host) }

func newFabricModel(seed uint64, fault fabricFault, tap tapPlace) *fabricModel {
	m := &fabricModel{
		Rand: rand.New(rand.NewPCG(seed, 17)), fault: fault, tap: tap,
		due: map[time.Duration][]func(){}, marks: map[string]int{}, cnps: map[string]int{},
	}
	senders := 4 + m.IntN(4)
	m.culprit = byte(1 + m.IntN(senders))
	if fault == sendsNoCNP {
		m.culprit = byte(firstReceiver + m.IntN(2))
	}
	m.pauses = fault == ignoresPause || fault == noFault && seed%2 == 0
	m.renewal = []time.Duration{40, 100, 168}[seed%3] * time.Microsecond
	for i := range m.pathTime {
		m.pathTime[i] = time.Duration(1+m.IntN(30)) * time.Microsecond
	}
	for i := range 2 * senders {
		most := modelLink * (0.3 + 0.1*m.Float64())
		f := &modelFlow{
			src: byte(1 + i/2), dst: byte(firstReceiver + i%2), dscp: 26, qp: 0x100 + i, firstPSN: m.IntN(1 << 24),
			most: most, rate: most, target: most, alpha: 1, next: time.Duration(m.IntN(400)) * time.Microsecond,
			arrived: map[int]bool{}, notified: -cnpPacing,
		}
		if m.guilty(losesDSCP, f.src) && i%2 == 0 {
			f.dscp = 0
		}
		m.flows = append(m.flows, f)
	}
	return m
}

func (m *fabricModel) guilty(fault fabricFault, host byte) bool {
	return m.fault == fault && host == m.culprit
}

func (m *fabricModel) after(delay time.Duration, do func()) {
	at := (m.now + delay + modelTick).Truncate(modelTick)
	m.due[at] = append(m.due[at], do)
}

func (m *fabricModel) run() []hw.Frame {
	for ; m.now < modelTime || len(m.due) > 0; m.now += modelTick {
		for _, do := range m.due[m.now] {
			do()
		}
		delete(m.due, m.now)
		for _, f := range m.flows {
			m.pause(f)
			m.send(f)
		}
	}
	slices.SortStableFunc(m.frames, func(a, b hw.Frame) int { return cmp.Compare(a.Time, b.Time) })
	return m.frames
}

// portMAC is that of the switch's port to a host.
func portMAC(host byte) []byte { return []byte{2, 0, 0, 0, 1, host} }

func (m *fabricModel) pause(f *modelFlow) {
	renews := m.now >= pauseFrom && m.now < pauseUntil && (m.now-pauseFrom)%m.renewal == 0
	if !m.pauses || m.tap != beforeQueue || f.dst != firstReceiver || !renews && m.now != pauseUntil {
		return
	}
	data := slices.Concat([]byte{1, 0x80, 0xc2, 0, 0, 1}, portMAC(f.src), []byte{0x88, 0x08, 1, 1, 0, 1 << 3}, make([]byte, 42))
	if renews {
		binary.BigEndian.PutUint16(data[18+2*3:], 0xffff)
	}
	m.frames = append(m.frames, hw.Frame{Data: data, Length: len(data), Time: int64(m.now), LinkType: hw.LinkEthernet})
}

func (m *fabricModel) send(f *modelFlow) {
	if m.now >= f.recovers {
		f.target = min(f.most, f.target+40e6)
		f.rate, f.alpha, f.recovers = (f.rate+f.target)/2, f.alpha*15/16, m.now+recoveryPeriod
	}
	paused := m.pauses && m.now >= pauseFrom && m.now < pauseUntil && !m.guilty(ignoresPause, f.src)
	if m.now < f.next || paused || m.now >= modelTime || m.drained-m.now > queueLimit {
		return
	}
	n := f.sent
	f.sent++
	f.next = max(f.next, m.now-modelTick) + time.Duration(modelBits/f.rate*float64(time.Second))
	m.after(m.pathTime[m.IntN(len(m.pathTime))], func() { m.enqueue(f, n) })
}

func (m *fabricModel) enqueue(f *modelFlow, n int) {
	waiting := max(0, m.drained-m.now)
	marked := m.Float64() < float64(waiting-markFrom)/float64(markAlways-markFrom)
	m.drained = m.now + waiting + modelBits*time.Second/modelLink
	if m.tap == beforeQueue {
		m.captureData(f, n, m.now, false)
	} else {
		m.captureData(f, n, m.drained, marked)
	}
	m.after(m.drained-m.now, func() { m.receive(f, n, marked) })
}

func (m *fabricModel) receive(f *modelFlow, n int, marked bool) {
	if marked && m.now-f.notified >= cnpPacing && !m.guilty(sendsNoCNP, f.dst) {
		f.notified = m.now
		m.cnps[modelAddress(f.src)]++
		m.capture(m.now, f.dst, f.src, 48<<2|2, transportHeader(0x81, f.qp+0x100, 0, false), make([]byte, 16))
		m.after(returnTime, func() { m.slowDown(f) })
	}
	for f.arrived[n] = true; f.arrived[f.expected]; f.expected++ {
		delete(f.arrived, f.expected)
		if f.expected%modelMessage == modelMessage-1 {
			aeth := binary.BigEndian.AppendUint32(nil, uint32(0x1f<<24|(f.expected+1)/modelMessage))
			m.capture(m.now, f.dst, f.src, 26<<2|2, transportHeader(0x11, f.qp+0x100, f.firstPSN+f.expected, false), aeth)
		}
	}
}

func (m *fabricModel) slowDown(f *modelFlow) {
	if !m.guilty(ignoresCNPs, f.src) {
		f.target, f.rate = f.rate, max(f.rate*(1-f.alpha/2), 100e6)
		f.alpha, f.recovers = f.alpha*15/16+1.0/16, m.now+recoveryPeriod
	}
}

func transportHeader(opcode byte, qp, psn int, ackRequest bool) []byte {
	header := binary.BigEndian.AppendUint32([]byte{opcode, 0, 0xff, 0xff}, uint32(qp))
	header = binary.BigEndian.AppendUint32(header, uint32(psn&0xffffff))
	if ackRequest {
		header[8] = 0x80
	}
	return header
}

func (m *fabricModel) captureData(f *modelFlow, n int, at time.Duration, marked bool) {
	const first, middle, last = 6, 7, 8
	opcode, body, class := byte(middle), make([]byte, modelPayload), f.dscp<<2|2
	switch n % modelMessage {
	case 0:
		reth := binary.BigEndian.AppendUint64(nil, uint64(0x10000000+n*modelPayload))
		opcode, body = first, append(binary.BigEndian.AppendUint64(reth, 0x1234<<32|modelMessage*modelPayload), body...)
	case modelMessage - 1:
		opcode = last
	}
	if marked {
		class |= 3
		m.marks[modelAddress(f.src)]++
	}
	m.capture(at, f.src, f.dst, class, transportHeader(opcode, f.qp, f.firstPSN+n, opcode == last), body)
}

// capture keeps the first 128 bytes of a packet.
func (m *fabricModel) capture(at time.Duration, src, dst, class byte, bth, body []byte) {
	to, from := portMAC(src), []byte{2, 0, 0, 0, 0, src}
	if m.tap == afterQueue == (src < firstReceiver) {
		to, from = []byte{2, 0, 0, 0, 0, dst}, portMAC(dst)
	}
	ip := []byte{0x08, 0, 0x45, class, 0, 0, 0, 0, 0x40, 0, 64, 17, 0, 0, 10, 0, 0, src, 10, 0, 0, dst}
	udp := []byte{0xc0, byte(m.IntN(256)), 0x12, 0xb7, 0, 0, 0, 0}
	p := &packet{data: slices.Concat(to, from, ip, udp, bth), framing: overIPv4, net: 14, bth: 42, time: at}
	p.setBody(body)
	if len(body) >= modelPayload {
		p.icrc = func(*packet) []byte { return make([]byte, 4) } // it is cut off
	}
	frame := p.frame()
	frame.Data = frame.Data[:min(len(frame.Data), 128)]
	m.frames = append(m.frames, frame)
}
