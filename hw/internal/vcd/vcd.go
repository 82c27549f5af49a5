// Package vcd reads the frames of AXI-Stream ports from a value change dump, as IEEE 1364 defines it.
//
// The declarations give the ports, with their clocks and resets. The changes are then streamed: those of other signals
// cost one look into a table. A port's changes are held back until their time is over, so that a clock edge at that time
// samples the values from before it, in whatever order the simulator wrote them.
package vcd

import (
	"io"
	"slices"
	"strings"

	"github.com/ibscript/ibscript/hw/internal/dump"
)

// NoReset is the [Options.Reset] of a design that has none.
const NoReset = "none"

// Options are what the user said. What is empty is looked for.
type Options struct {
	Ports []Port
	Clock string
	// Reset is a signal, which =0 or =1 may follow.
	Reset string
	// FirstByteHigh is the byte order.
	FirstByteHigh *bool
	// Fits says whether bytes may start with the expected header, and whether they plainly do.
	Fits func([]byte) (may, plainly bool)
}

// Port names the signals that begin with Prefix.
type Port struct{ Name, Prefix string }

// Reader is the [dump.Parser] of VCD.
type Reader struct {
	in      words
	options Options
	tick    uint64
	codes   codes
	ports   []*port
	watched []*variable

	now        moment
	changed    []*variable // at the present time
	begun, off bool
	gap        bool // dumping was off since the latest frame

	done  []*frame
	end   error // what follows those
	spare *frame
}

// NewReader reads the declarations, and as many frames as it takes to tell the byte order.
func NewReader(from io.Reader, options Options) (*Reader, error) {
	r := &Reader{in: newWords(from), options: options}
	h, err := readHeader(&r.in, options.wants)
	if err != nil {
		return nil, err
	}
	for _, s := range h.signals {
		s.arrange()
	}
	r.tick, r.codes = h.tick, h.codes
	chosen, err := choosePorts(bundlesOf(h.signals), options.Ports)
	if err != nil {
		return nil, err
	}
	// Of two frames that end at once, the received one comes first.
	slices.SortStableFunc(chosen, func(a, b choice) int { return count(b.name == "rx") - count(a.name == "rx") })
	for _, c := range chosen {
		if err := r.addPort(h, c); err != nil {
			return nil, err
		}
	}
	if options.FirstByteHigh == nil {
		high, err := r.findOrder()
		r.options.FirstByteHigh = &high
		return r, err
	}
	return r, nil
}

// wants reports whether a signal of this name may be of use.
func (o Options) wants(name string) bool {
	resetName, _, _ := strings.Cut(o.Reset, "=")
	_, isOfPort := parsePortSignal(name)
	return isOfPort || mayBeClockOrReset(name) || o.Clock != "" && endsPath(o.Clock, name) || resetName != "" && endsPath(resetName, name)
}

func (r *Reader) addPort(h *header, c choice) (err error) {
	p := &port{name: c.name, bundle: c.stream[0]}
	for _, alias := range c.stream[1:] {
		p.borrow(alias)
	}
	if err := p.checkWidths(); err != nil {
		return err
	}
	p.clock, err = h.clockOf(c.stream, r.options.Clock)
	if err != nil {
		return err
	}
	p.resets, err = h.resetsOf(p.bundle, p.clock, r.options.Reset)
	if err != nil {
		return err
	}
	signals := append([]*signal{p.clock}, p.signals[:]...)
	for _, reset := range p.resets {
		signals = append(signals, reset.signal)
	}
	for _, s := range signals {
		if err := r.watch(s); err != nil {
			return err
		}
	}
	r.ports = append(r.ports, p)
	return nil
}

// watch has a signal's changes kept. The signal may be nil.
func (r *Reader) watch(s *signal) error {
	if s == nil {
		return nil
	}
	for i, p := range s.parts {
		v := r.codes.find([]byte(p.code))
		if v == unwatched {
			v = &variable{name: s.path(), width: p.width, before: []byte{'x'}}
			r.codes.set([]byte(p.code), v)
			r.watched = append(r.watched, v)
		}
		if v.width != p.width {
			return &dump.Error{Cause: s.path() + " has the code of " + v.name + ", but another width", Advice: damageAdvice}
		}
		s.parts[i].variable = v
	}
	return s.checkWhole()
}

// has reads on until so many frames are done, and reports whether they are.
func (r *Reader) has(frames int) bool {
	for len(r.done) < frames && r.end == nil {
		r.end = r.readStep()
	}
	return len(r.done) >= frames
}

// Next implements [dump.Parser].
func (r *Reader) Next(into *dump.Frame) error {
	gap := false
	for r.has(1) {
		f := r.done[0]
		r.done, r.spare = slices.Delete(r.done, 0, 1), f
		if *r.options.FirstByteHigh {
			f.swap()
		}
		gap = gap || f.AfterGap
		if f.mayBeATail {
			if whole, _ := r.options.Fits(f.Data); !whole {
				gap = true
				continue
			}
		}
		*into = f.Frame
		into.AfterGap = gap
		return nil
	}
	return r.end
}

// spareFrame returns an empty frame, with the room of the one that Next gave last.
func (r *Reader) spareFrame() *frame {
	f := r.spare
	if f == nil {
		return new(frame)
	}
	r.spare = nil
	*f = frame{Frame: dump.Frame{Data: f.Data[:0], Unknown: f.Unknown[:0]}, beatEnds: f.beatEnds[:0]}
	return f
}
