package vcd

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"math"
	"math/bits"
	"slices"
	"strings"

	"github.com/ibscript/ibscript/hw/internal/dump"
)

// moment is a time of the simulation, and the line that announced it.
type moment struct {
	ticks   uint64
	nanos   int64
	picos   int
	untimed bool
	line    int
}

func (m moment) String() string {
	if m.untimed {
		return fmt.Sprintf("#%d", m.ticks)
	}
	return strings.TrimSuffix(strings.TrimRight(fmt.Sprintf("%d.%03d", m.nanos, m.picos), "0"), ".") + " ns"
}

// readStep reads the changes of one time, and samples the ports whose clocks rose.
func (r *Reader) readStep() error {
	for {
		word, err := r.in.next()
		if err != nil {
			return r.finish(err)
		}
		switch first := word[0]; {
		case levels[first] != 0:
			err = r.change(word[:1], word[1:])
		case first|0x20 == 'b', first|0x20 == 'r', first|0x20 == 's':
			err = r.readVector(word)
		case first == '#':
			return r.advance(word)
		case first == '$':
			err = r.command(string(word))
		default:
			err = r.bad(dump.Quote(word) + " is no time, value or command of a four-state VCD file")
		}
		if err != nil {
			return r.finish(err)
		}
	}
}

// bad describes a fault in the latest word.
func (r *Reader) bad(cause string) error {
	if r.in.atEnd {
		return r.cut()
	}
	return &dump.Error{Line: r.in.line, Cause: cause, Advice: damageAdvice}
}

func (r *Reader) cut() error {
	return &dump.Error{Line: r.in.line, Cause: "the file is cut off after " + r.now.String(), Advice: cutAdvice, Cut: true}
}

func (r *Reader) readVector(word []byte) error {
	line := r.in.line
	value, code, err := r.in.following(word)
	switch {
	case errors.Is(err, io.EOF):
		return r.cut()
	case err != nil:
		return err
	case r.in.line != line && r.codes.find(code) == nil:
		return &dump.Error{Line: line, Cause: "the value " + dump.Quote(value) + " has no code after it", Advice: damageAdvice}
	case value[0]|0x20 != 'b':
		return r.change(value, code) // a real number or a string, which no watched signal takes
	}
	return r.change(value[1:], code)
}

func (r *Reader) change(value, code []byte) error {
	v := r.codes.find(code)
	switch {
	case v == unwatched:
		return nil
	case v == nil:
		return r.bad("no $var declares the code " + dump.Quote(code))
	case len(value) == 0 || !isBinary(value):
		return r.bad(fmt.Sprintf("%s gets the value %s, which is not made of 0, 1, x and z", v.name, dump.Quote(value)))
	case len(value) > v.width:
		return r.bad(fmt.Sprintf("%s gets a value of %d bits, and has %d", v.name, len(value), v.width))
	}
	v.after = append(v.after[:0], value...)
	if !v.changed {
		v.changed, r.changed = true, append(r.changed, v)
	}
	return nil
}

func (r *Reader) command(name string) error {
	switch name {
	case "$dumpvars", "$dumpall", "$end":
	case "$dumpon":
		r.off = false
	case "$dumpoff":
		return r.dumpOff()
	default:
		_, err := r.in.untilEnd()
		if errors.Is(err, io.EOF) {
			return r.cut()
		}
		return err
	}
	return nil
}

// dumpOff gives up the frames under way, since what follows is not in the file.
func (r *Reader) dumpOff() error {
	err := r.endStep()
	r.off = true
	for _, v := range r.watched {
		v.before = append(v.before[:0], 'x')
	}
	for _, p := range r.ports {
		r.gap = r.gap || p.beats > 0
		p.frame, p.unwatched = nil, true
	}
	return err
}

// advance takes a word such as #1200.
func (r *Reader) advance(word []byte) error {
	digits, fraction, _ := bytes.Cut(word[1:], []byte("."))
	next := moment{line: r.in.line, untimed: r.tick == 0}
	ok := len(digits) > 0 && len(bytes.TrimLeft(fraction, "0")) == 0
	for _, c := range digits {
		ok = ok && c >= '0' && c <= '9' && next.ticks < math.MaxUint64/10
		next.ticks = 10*next.ticks + uint64(c-'0')
	}
	const femtosInNano = 1e6
	high, low := bits.Mul64(next.ticks, r.tick)
	switch {
	case !ok:
		return r.finish(r.bad(dump.Quote(word) + " is no time"))
	case high >= femtosInNano/4:
		return r.finish(r.bad(dump.Quote(word) + " is later than the limit of 146 years"))
	case next.ticks < r.now.ticks:
		return r.finish(r.bad(fmt.Sprintf("the time %s is before #%d, on line %d", word, r.now.ticks, r.now.line)))
	case next.ticks == r.now.ticks && r.now.line > 0:
		return nil
	}
	nanos, femtos := bits.Div64(high, low, femtosInNano)
	next.nanos, next.picos = int64(nanos), int(femtos/1000)
	var err error
	if r.now.line > 0 {
		err = r.endStep()
	}
	r.now = next
	return err
}

// endStep samples the values with which the present time began, and then lets its changes take effect.
func (r *Reader) endStep() error {
	if len(r.changed) == 0 {
		return nil
	}
	err := r.samplePorts()
	for _, v := range r.changed {
		v.before, v.after, v.changed = v.after, v.before, false
	}
	r.changed = r.changed[:0]
	if !r.begun && r.now.ticks > 0 {
		for _, p := range r.ports {
			p.unwatched = p.unwatched || p.signals[valid].level() == '1'
		}
	}
	r.begun = true
	return err
}

func (r *Reader) samplePorts() error {
	for _, p := range r.ports {
		if r.off || !r.begun || !p.clock.rises() {
			continue
		}
		f, err := p.sample(r.now, r.spareFrame)
		if err != nil {
			return err
		}
		if f != nil {
			f.AfterGap, r.gap = r.gap, false
			r.done = append(r.done, f)
		}
	}
	return nil
}

// finish takes why no more can be read. An edge at the last time counts, since the values before it are whole.
func (r *Reader) finish(why error) error {
	if err := r.endStep(); err != nil {
		return err
	}
	if !errors.Is(why, io.EOF) {
		return why
	}
	for _, p := range r.ports {
		if err := p.atEnd(r.now.line); err != nil {
			return err
		}
	}
	return io.EOF
}

func isBinary(value []byte) bool {
	for len(value) >= 8 && isEightBits(value) {
		value = value[8:]
	}
	return !slices.ContainsFunc(value, func(c byte) bool { return levels[c] == 0 })
}
