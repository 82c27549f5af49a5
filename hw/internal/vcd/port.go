package vcd

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"slices"

	"github.com/ibscript/ibscript/hw/internal/dump"
)

// port gathers the beats of one AXI-Stream port into frames.
type port struct {
	name string
	*bundle
	clock  *signal
	resets []reset

	frame   *frame // nil between frames
	edges   int
	beats   int
	strobed bool // tstrb has had a 1, so it is not tied off
	// unwatched says that the dump did not show the cycles before, so that the next frame may lack its start.
	unwatched bool
	// idle says why the port has had no beat, if it was offered some.
	idle *dump.Error
}

// frame has each beat's bytes from the low bits up, until the byte order is known.
type frame struct {
	dump.Frame
	beatEnds []int
	// lean is above 0 if tkeep left out high bytes of the last beat, and below 0 if low ones.
	lean       int
	mayBeATail bool
	began      moment
}

// checkWidths refuses signals that cannot be those of one port.
func (p *port) checkWidths() error {
	for _, r := range []role{valid, last, ready} {
		if s := p.signals[r]; s != nil && s.width() != 1 {
			return checkOneBit(s, "dump each port as signals of its own")
		}
	}
	width := p.signals[data].width()
	if width%8 != 0 || width > 8*dump.MaxFrame {
		return &dump.Error{Cause: fmt.Sprintf("%s has %d bits", p.signals[data].path(), width), Advice: fmt.Sprintf("dump whole bytes, and at most %d", dump.MaxFrame)}
	}
	for _, s := range p.signals[keep:] {
		if s != nil && width/8%s.width() != 0 {
			return &dump.Error{Cause: fmt.Sprintf("%s has %d bits, for %d bytes of data", s.path(), s.width(), width/8), Advice: "dump one bit for each byte"}
		}
	}
	return nil
}

func (p *port) inReset() bool {
	return len(p.resets) > 0 && !slices.ContainsFunc(p.resets, func(r reset) bool { return r.level() != r.active })
}

// sample takes a rising edge of the clock. It returns a frame if that is its last beat.
func (p *port) sample(now moment, spare func() *frame) (*frame, error) {
	p.edges++
	offered, taken := p.signals[valid].level(), byte('1')
	if s := p.signals[ready]; s != nil {
		taken = s.level()
	}
	if p.inReset() {
		p.frame, p.unwatched = nil, false
		if offered == '1' && taken == '1' && p.idle == nil {
			r := p.resets[0]
			p.idle = &dump.Error{
				Cause:  fmt.Sprintf("%s has beats only while %s is %c, which is taken for its reset", p.path(), r.path(), r.active),
				Advice: "give --reset none, or --reset SIGNAL=LEVEL",
			}
		}
		return nil, nil
	}
	switch {
	case offered == '0', taken == '0':
		return nil, nil
	case offered != '1' && p.frame == nil:
		return nil, nil // as it is until the first reset
	case offered != '1':
		return nil, p.unknown(valid, now)
	case taken != '1' && p.beats == 0:
		p.idle = p.unknown(ready, now)
		return nil, nil
	case taken != '1':
		return nil, p.unknown(ready, now)
	}
	return p.takeBeat(now, spare)
}

func (p *port) unknown(r role, now moment) *dump.Error {
	return &dump.Error{
		Line: now.line, Cause: fmt.Sprintf("%s has an x or a z at the clock edge at %s, so the frame cannot be known", p.signals[r].path(), now),
		Advice: "drive it whenever tvalid is high or a frame is under way",
	}
}

func (p *port) takeBeat(now moment, spare func() *frame) (*frame, error) {
	p.beats++
	if p.frame == nil {
		p.frame = spare()
		p.frame.began, p.frame.mayBeATail, p.unwatched = now, p.unwatched, false
	}
	f := p.frame
	kept, strobes := p.qualifiers()
	if slices.ContainsFunc(kept, func(c byte) bool { return levels[c] > '1' }) {
		if p.signals[keep] == nil {
			return nil, p.unknown(strobe, now)
		}
		return nil, p.unknown(keep, now)
	}
	f.addBeat(p.signals[data].bits(), kept, strobes)
	switch ends := p.signals[last].level(); {
	case ends > '1':
		return nil, p.unknown(last, now)
	case len(f.Data) > dump.MaxFrame:
		return nil, &dump.Error{
			Line: now.line, Cause: fmt.Sprintf("the frame that began on %s at %s has more than the limit of %d bytes", p.path(), f.began, dump.MaxFrame),
			Advice: "check that " + p.signals[last].path() + " ends each frame",
		}
	case ends == '0':
		return nil, nil
	}
	p.frame = nil
	if len(f.Data) == 0 {
		return nil, nil
	}
	f.Port, f.Line, f.Time, f.Picos, f.Untimed = p.name, now.line, now.nanos, now.picos, now.untimed
	return f, nil
}

// qualifiers returns tkeep and tstrb, or nil for one that is absent or not connected. Where there is no tkeep, designs use tstrb for it.
func (p *port) qualifiers() (kept, strobes []byte) {
	if s := p.signals[keep]; s != nil && !floats(s.bits()) {
		kept = s.bits()
	}
	if s := p.signals[strobe]; s != nil && !floats(s.bits()) {
		strobes = s.bits()
	}
	if p.signals[keep] == nil {
		return strobes, nil
	}
	p.strobed = p.strobed || bytes.ContainsAny(strobes, "1hH")
	if !p.strobed {
		return kept, nil
	}
	return kept, strobes
}

// addBeat takes values as [signal.bits] gives them.
func (f *frame) addBeat(bits, kept, strobes []byte) {
	lanes, before := len(bits)/8, len(f.Data)
	isSet := func(mask []byte, lane int) bool {
		if len(mask) != lanes {
			return mask == nil || levels[mask[lane*len(mask)/lanes]] == '1'
		}
		return levels[mask[lane]] == '1'
	}
	for lane := lanes - 1; lane >= 0; lane-- {
		if !isSet(kept, lane) {
			continue
		}
		value, known := byteOf(bits[8*lane:])
		if !known || !isSet(strobes, lane) {
			f.padUnknown()
			f.Unknown, value = append(f.Unknown, true), 0
		}
		f.Data = append(f.Data, value)
	}
	if len(f.Unknown) > 0 {
		f.padUnknown()
	}
	if len(f.Data) == before {
		return
	}
	f.beatEnds, f.lean = append(f.beatEnds, len(f.Data)), 0
	if isSet(kept, lanes-1) {
		f.lean++
	}
	if isSet(kept, 0) {
		f.lean--
	}
}

func (f *frame) padUnknown() {
	f.Unknown = append(f.Unknown, make([]bool, len(f.Data)-len(f.Unknown))...)
}

// isEightBits reports whether the first eight characters are each 0 or 1.
func isEightBits(text []byte) bool { return binary.LittleEndian.Uint64(text)&^eachByte == eachByte*'0' }

// byteOf reads eight bits.
func byteOf(bits []byte) (value byte, known bool) {
	if isEightBits(bits) {
		// The product has the low bit of each character in its top byte, the first highest.
		return byte(binary.LittleEndian.Uint64(bits) & eachByte * 0x8040201008040201 >> 56), true
	}
	for _, c := range bits[:8] {
		if levels[c] > '1' {
			return 0, false
		}
		value = value<<1 | levels[c]&1
	}
	return value, true
}

// swap changes the byte order.
func (f *frame) swap() {
	start := 0
	for _, end := range f.beatEnds {
		slices.Reverse(f.Data[start:end])
		if len(f.Unknown) > 0 {
			slices.Reverse(f.Unknown[start:end])
		}
		start = end
	}
}

// atEnd says what is amiss if the dump ends here.
func (p *port) atEnd(line int) *dump.Error {
	switch {
	case p.frame != nil:
		return &dump.Error{
			Line: line, Cause: fmt.Sprintf("the dump ends inside the frame that began on %s at %s", p.path(), p.frame.began),
			Advice: "let the simulation run until " + p.signals[last].path() + " has ended it", Cut: true,
		}
	case p.edges == 0:
		return &dump.Error{Cause: "the clock " + p.clock.path() + " never rises", Advice: "name the right one with --clock, and " + cutAdvice}
	case p.beats == 0:
		return p.idle
	}
	return nil
}
