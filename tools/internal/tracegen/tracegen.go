// Package tracegen writes RoCEv2, NVMe and management traces for benchmarks. It shares no code with
// ibscript's decoders, so what it says about a trace is an independent answer.
package tracegen

import (
	"bufio"
	"encoding/binary"
	"fmt"
	"io"
	"math/rand/v2"
	"slices"
)

// Spec describes a trace. Equal specs give equal bytes, and a spec with fewer
// frames gives a prefix of the longer trace, unless it has a Tap or a Run.
type Spec struct {
	Frames      int
	Connections int // interleaved RC connections
	MTU         int // 256, 512, 1024, 2048 or 4096
	MessageSize int // bytes in every message; 0 mixes small and multi-packet ones
	OddEvery    int // plant an oddity in every n-th message that can take one; 0 plants none
	LoseEvery   int // above 0, the trace is like that of [Lossy], and loses one write in n

	Tap     Tap  // the trace is that of [Tapped]
	Run     int  // the trace is that of [Rerun]
	Solicit bool // the run differs from others in one bit: its [Facts.LateSend] asks for a solicited event

	Idle       bool // the trace is that of [Idle], and only Frames and Connections count
	Management bool // the trace is that of [Management], and only Frames counts
	NVMe       bool // the trace is that of [NVMe]
}

// Mixed returns the standard benchmark trace: small frames, with a few oddities.
func Mixed(frames int) Spec {
	return Spec{Frames: frames, Connections: 64, MTU: 256, OddEvery: 2000}
}

// Idle returns a trace in which the connections take turns to send once each way, and to be
// acknowledged. Nothing is under way after a multiple of [TurnFrames].
func Idle(frames, connections int) Spec {
	return Spec{Frames: frames, Connections: connections, MTU: 256, Idle: true}
}

// Facts says what a written trace holds.
type Facts struct {
	Frames    int
	Bytes     int           // of all frames, from the Ethernet header through the ICRC
	Opcodes   map[uint8]int // frames of each BTH opcode
	Unaligned int           // RETHs whose address is not a multiple of 8
	PSNSkips  int           // requests that follow one left out, as by a sniffer, or lost
	Busiest   int           // request packets of the connection that has the most
	Completed int           // NVMe commands

	Lost, Marked int // between the taps of a [Tapped] run
	LateSend     int // in a [Rerun], the frame of one and the same send near the end, or 0

	MADFacts
}

// Each connection takes two 24-bit queue pair numbers.
const maxConnections = 1 << 22

func (s Spec) validate() error {
	switch {
	case s.Frames < 0 || s.MessageSize < 0 || s.OddEvery < 0 || s.LoseEvery < 0:
		return fmt.Errorf("trace spec %+v has a negative count", s)
	case s.Connections < 1 || s.Connections > maxConnections:
		return fmt.Errorf("%d connections: use 1 to %d", s.Connections, maxConnections)
	case !slices.Contains([]int{256, 512, 1024, 2048, 4096}, s.MTU):
		return fmt.Errorf("MTU %d: use 256, 512, 1024, 2048 or 4096", s.MTU)
	}
	return nil
}

// Write streams the trace to w as a nanosecond pcap file.
func Write(w io.Writer, spec Spec) (Facts, error) {
	if spec.Management {
		return writeManagement(w, spec.Frames)
	}
	if err := spec.validate(); err != nil {
		return Facts{}, err
	}
	out := &writer{out: bufio.NewWriterSize(w, 256<<10), facts: Facts{Opcodes: map[uint8]int{}}, requests: make([]int, spec.Connections)}
	if _, err := out.out.Write(fileHeader()); err != nil {
		return Facts{}, err
	}
	write := out.writeInOrder
	switch {
	case spec.Tap != 0:
		write = out.writeTapped
	case spec.Run != 0:
		write = out.writeRerun
	}
	if err := write(newTraffic(spec, rand.New(rand.NewPCG(4791, 1)))); err != nil {
		return Facts{}, err
	}
	return out.facts, out.out.Flush()
}

// A writer encodes packets, and keeps the facts about them.
type writer struct {
	out      *bufio.Writer
	facts    Facts
	requests []int // of each connection
	encoder  encoder
	record   []byte
}

func (w *writer) writeInOrder(t *traffic) error {
	now := startTime
	for range t.spec.Frames {
		p := t.next()
		took, err := w.write(&p, now)
		if err != nil {
			return err
		}
		now += took
	}
	return nil
}

// write returns the nanoseconds that the packet takes on the link.
func (w *writer) write(p *packet, ns int64) (int64, error) {
	facts := &w.facts
	facts.Frames++
	facts.Opcodes[p.opcode]++
	if hasRETH(p.opcode) && p.va%8 != 0 {
		facts.Unaligned++
	}
	if p.completes {
		facts.Completed++
	}
	if p.afterSkip {
		facts.PSNSkips++
	}
	if !isResponse(p.opcode) {
		w.requests[p.connection]++
		facts.Busiest = max(facts.Busiest, w.requests[p.connection])
	}
	frame := w.encoder.encode(p)
	facts.Bytes += len(frame)
	w.record = appendRecord(w.record[:0], ns, frame)
	_, err := w.out.Write(w.record)
	return int64(len(frame)+ethernetOverhead) * 8 / linkGbps, err
}

const (
	startSeconds     = 1_700_000_000
	startTime        = int64(startSeconds * 1e9)
	linkGbps         = 10
	ethernetOverhead = 24 // preamble, FCS and inter-frame gap
)

func fileHeader() []byte {
	const nanosecondMagic, version2_4, snapLength, linkEthernet = 0xa1b23c4d, 4<<16 | 2, 65535, 1
	return appendWords(nil, nanosecondMagic, version2_4, 0, 0, snapLength, linkEthernet)
}

func appendRecord(b []byte, ns int64, frame []byte) []byte {
	length := uint32(len(frame))
	return append(appendWords(b, uint32(ns/1e9), uint32(ns%1e9), length, length), frame...)
}

func appendWords(b []byte, words ...uint32) []byte {
	for _, word := range words {
		b = binary.LittleEndian.AppendUint32(b, word)
	}
	return b
}
