package ftdi

import (
	"errors"
	"fmt"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/ibscript/ibscript/hw/internal/usb"
)

// A simulator is an FT232H as the application note AN_108 describes it, behind Linux's usbfs.
// It shares no constant with the code that it tests. Its clock runs only while it executes commands.
type simulator struct {
	t          *testing.T
	info       usb.Info
	serial     string
	packetSize int
	openErr    error
	wires      func(at time.Duration) (adbus, acbus byte)

	sync.Mutex
	owner            string // of the interface: "", "ftdi_sio", "us" or "another program"
	handles          int
	gone, mute       bool
	mpsse, divideBy5 bool
	divisor          int
	clock            time.Duration
	levels, outputs  byte // of ADBUS
	fifo             []byte
	reads            int
	samples          []time.Duration
	edges            map[int][]edge
	stall            chan struct{} // if set, reads wait until it is closed
}

// An edge is a pin's new state: 'H', 'L', or 'Z' for an input.
type edge struct {
	at    time.Duration
	state byte
}

func newSimulator(t *testing.T) *simulator {
	return &simulator{
		t: t, info: usb.Info{Bus: 1, Address: 2, Vendor: 0x0403, Product: 0x6014, Release: 0x0900},
		packetSize: 512, owner: "ftdi_sio", edges: map[int][]edge{},
		wires: func(time.Duration) (byte, byte) { return 0, 0 },
		fifo:  []byte("left by the serial port"),
	}
}

func (s *simulator) with(change func()) {
	s.Lock()
	defer s.Unlock()
	change()
}

func (s *simulator) Serial() (string, error)      { return s.serial, nil }
func (s *simulator) PacketSize(byte) (int, error) { return s.packetSize, nil }
func (s *simulator) Close()                       { s.handles-- }

func (s *simulator) pass(from, to string, otherwise error) error {
	if s.gone {
		return usb.ErrGone
	} else if s.owner != from {
		return otherwise
	}
	s.owner = to
	return nil
}

func (s *simulator) Claim(int) error        { return s.pass("", "us", usb.ErrBusy) }
func (s *simulator) Release(int) error      { return s.pass("us", "", errors.New("not claimed")) }
func (s *simulator) AttachDriver(int) error { return s.pass("", "ftdi_sio", usb.ErrBusy) }
func (s *simulator) DetachDriver(int) error { return s.pass("ftdi_sio", "", errors.New("not found")) }

func (s *simulator) Request(request byte, value, index uint16) error {
	s.Lock()
	defer s.Unlock()
	switch {
	case s.gone:
		return usb.ErrGone
	case index != 1 || s.owner != "us":
		s.t.Errorf("request %#x to channel %d, which %q has", request, index, s.owner)
	case request == 0x00 && value == 2:
		s.fifo = nil
	case request == 0x0b:
		s.mpsse, s.divideBy5, s.divisor = value>>8 == 2, true, 0
		s.setPins(s.levels, byte(value))
	}
	return nil
}

func (s *simulator) Bulk(endpoint byte, data []byte) (int, error) {
	var stall chan struct{}
	s.with(func() { stall = s.stall })
	if stall != nil && endpoint == 0x81 {
		<-stall
	}
	s.Lock()
	defer s.Unlock()
	switch {
	case s.gone:
		return 0, usb.ErrGone
	case endpoint == 0x81:
		return s.send(data), nil
	case endpoint != 0x02 || !s.mpsse:
		return 0, fmt.Errorf("a write to endpoint %#x, with MPSSE %t", endpoint, s.mpsse)
	}
	for rest := data; len(rest) > 0; {
		rest = rest[s.execute(rest):]
	}
	if len(s.fifo) > 1024 {
		s.t.Error("the replies overflow the chip, which would stall the write")
	}
	return len(data), nil
}

// send fills a transfer, which ends at the first short packet. Every third finds nothing ready.
func (s *simulator) send(into []byte) (n int) {
	s.reads++
	for n < len(into) {
		size := min(len(s.fifo), s.packetSize-2)
		if s.mute || s.reads%3 == 0 {
			size = 0
		}
		n += copy(into[n:], append([]byte{0x32, 0x60}, s.fifo[:size]...))
		s.fifo = s.fifo[size:]
		if size < s.packetSize-2 {
			break
		}
	}
	return n
}

// execute runs one command and returns its length.
func (s *simulator) execute(c []byte) int {
	adbus, acbus := s.wires(s.clock)
	switch c[0] {
	case 0x80:
		s.setPins(c[1], c[2])
		return 3
	case 0x82:
		if c[2] != 0 {
			s.t.Errorf("DATA lines %#x are driven", c[2])
		}
		return 3
	case 0x81:
		s.fifo = append(s.fifo, adbus&^s.outputs|s.levels&s.outputs)
		s.samples = append(s.samples, s.clock)
	case 0x83:
		s.fifo = append(s.fifo, acbus)
	case 0x86:
		s.divisor = int(c[1]) | int(c[2])<<8
		return 3
	case 0x8a, 0x8b:
		s.divideBy5 = c[0] == 0x8b
	case 0x8e:
		hertz := 60e6 / (2 * (s.divisor + 1))
		if s.divideBy5 {
			hertz /= 5
		}
		s.clock += time.Duration(c[1]+1) * time.Second / time.Duration(hertz)
		return 2
	case 0x85, 0x87, 0x8d, 0x97:
	default:
		s.fifo = append(s.fifo, 0xfa, c[0])
	}
	return 1
}

func (s *simulator) setPins(levels, outputs byte) {
	state := func(levels, outputs byte, pin int) byte {
		if outputs>>pin&1 == 0 {
			return 'Z'
		}
		return "LH"[levels>>pin&1]
	}
	for pin := range 8 {
		if now := state(levels, outputs, pin); now != state(s.levels, s.outputs, pin) {
			s.edges[pin] = append(s.edges[pin], edge{s.clock, now})
		}
	}
	s.levels, s.outputs = levels, outputs
}

// states returns what a pin has done, such as "LHLZ".
func (s *simulator) states(pin int) string {
	var states []byte
	for _, e := range s.edges[pin] {
		states = append(states, e.state)
	}
	return string(states)
}

// A bus is a host with simulated chips.
type bus struct {
	chips  []*simulator
	closed int
}

func (b *bus) Close() { b.closed++ }

func (b *bus) Devices() (infos []usb.Info) {
	for _, s := range b.chips {
		infos = append(infos, s.info)
	}
	return infos
}

func (b *bus) Open(info usb.Info) (usb.Device, error) {
	s := b.chips[slices.Index(b.Devices(), info)]
	if s.openErr != nil {
		return nil, s.openErr
	}
	s.handles++
	return s, nil
}
