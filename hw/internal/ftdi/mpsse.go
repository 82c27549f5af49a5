package ftdi

import (
	"bytes"
	"errors"
	"fmt"
	"time"

	"github.com/ibscript/ibscript/hw/internal/usb"
)

// Channel A, the only one of an FT232H.
const (
	channelInterface = 0
	channelIndex     = 1
	endpointOut      = 0x02
	endpointIn       = 0x81
)

// The control requests, and their values.
const (
	requestReset   = 0x00
	requestLatency = 0x09
	requestMode    = 0x0b

	resetPort, flushToChip, flushToHost = 0, 1, 2
	latencyMS                           = 16
	modeSerial, modeMPSSE               = 0x0000, 0x0200 // the low byte makes every pin an input
)

// The MPSSE's commands, from FTDI's application note AN_108.
const (
	opSetLow       = 0x80 // levels, directions of ADBUS
	opReadLow      = 0x81
	opSetHigh      = 0x82 // levels, directions of ACBUS
	opReadHigh     = 0x83
	opNoLoopback   = 0x85
	opDivisor      = 0x86 // low byte, high byte: the clock is 30 MHz / (divisor + 1)
	opFlush        = 0x87
	opFastClock    = 0x8a
	opTwoPhases    = 0x8d
	opIdleClocks   = 0x8e // count - 1
	opNotAdaptive  = 0x97
	opInvalid      = 0xaa
	replyInvalidOp = 0xfa
)

const (
	statusSize = 2   // of the modem status that begins every packet from the chip
	readSize   = 512 // a whole number of packets at either USB speed
)

// An mpsse is a claimed chip, as a stream of commands and a stream of replies.
type mpsse struct {
	device     usb.Device
	giveBack   func() error
	packetSize int
	replies    []byte // received and not yet read
	transfer   [readSize]byte
}

func openMPSSE(host usb.Host, info usb.Info) (*mpsse, error) {
	device, err := host.Open(info)
	if err != nil {
		return nil, err
	}
	m := &mpsse{device: device}
	m.giveBack, err = usb.Take(device, channelInterface)
	if err != nil {
		device.Close()
		return nil, err
	}
	if err := m.start(); err != nil {
		_ = m.close() // the first error says more
		return nil, err
	}
	return m, nil
}

func (m *mpsse) start() (err error) {
	m.packetSize, err = m.device.PacketSize(endpointIn)
	if err != nil {
		return err
	}
	if m.packetSize <= statusSize || readSize%m.packetSize != 0 {
		return fmt.Errorf("it has packets of %d bytes, unlike any FTDI chip", m.packetSize)
	}
	for _, r := range []struct {
		request byte
		value   uint16
	}{
		{requestReset, resetPort}, {requestLatency, latencyMS}, {requestMode, modeSerial}, {requestMode, modeMPSSE},
		{requestReset, flushToChip}, {requestReset, flushToHost},
	} {
		if err := m.device.Request(r.request, r.value, channelIndex); err != nil {
			return err
		}
	}
	if err := m.synchronise(); err != nil {
		return err
	}
	return m.write([]byte{
		opFastClock, opNotAdaptive, opTwoPhases, opNoLoopback, opDivisor, clockDivisor, 0,
		opSetLow, 0, 0, opSetHigh, 0, 0,
	})
}

// synchronise waits until the chip has done all that it was sent, and drops the replies so far.
// It knows the place by the chip's complaint about an invalid command.
func (m *mpsse) synchronise() error {
	if err := m.write([]byte{opInvalid, opFlush}); err != nil {
		return err
	}
	err := m.receiveUntil(func() bool { return bytes.HasSuffix(m.replies, []byte{replyInvalidOp, opInvalid}) })
	m.replies = m.replies[:0]
	return err
}

func (m *mpsse) write(commands []byte) error {
	n, err := m.device.Bulk(endpointOut, commands)
	if err == nil && n < len(commands) {
		return fmt.Errorf("it took %d of %d bytes", n, len(commands))
	}
	return err
}

// read fills into with the next replies.
func (m *mpsse) read(into []byte) error {
	if err := m.receiveUntil(func() bool { return len(m.replies) >= len(into) }); err != nil {
		return err
	}
	copy(into, m.replies)
	m.replies = append(m.replies[:0], m.replies[len(into):]...)
	return nil
}

// receiveUntil has a deadline of its own, because a chip with nothing to say still sends its status.
func (m *mpsse) receiveUntil(enough func() bool) error {
	// Both limits must pass: a program that was suspended has had no chance to read.
	const leastReads = 8
	for reads, start := 0, time.Now(); !enough(); reads++ {
		if reads >= leastReads && time.Since(start) > usb.Timeout {
			return usb.ErrTimeout
		}
		n, err := m.device.Bulk(endpointIn, m.transfer[:])
		if err != nil {
			return err
		}
		for at := 0; at+statusSize < n; at += m.packetSize {
			m.replies = append(m.replies, m.transfer[at+statusSize:min(at+m.packetSize, n)]...)
		}
	}
	return nil
}

// close leaves the MPSSE, which lets go of the pins whatever it was doing, and returns the chip to its driver.
func (m *mpsse) close() error {
	defer m.device.Close()
	return errors.Join(m.device.Request(requestMode, modeSerial, channelIndex), m.giveBack())
}
