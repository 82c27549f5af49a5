package verdicts

import (
	"math/bits"
	"slices"
	"time"

	"github.com/ibscript/ibscript/hw"
)

// mutant is a capture that a bug is being put into.
type mutant struct {
	packets []*packet
	// showing holds the packets that an error may point at: those that were picked, and those that an edit adds.
	showing []*packet
}

func framesOf(packets []*packet) (frames []hw.Frame) {
	for _, p := range packets {
		frames = append(frames, p.frame())
	}
	return frames
}

// showingFrames returns the numbers of the frames that show the bug.
func (m *mutant) showingFrames() (numbers []int) {
	for i, p := range m.packets {
		if slices.Contains(m.showing, p) {
			numbers = append(numbers, i+1)
		}
	}
	return numbers
}

func (m *mutant) before(p *packet) []*packet { return m.packets[:slices.Index(m.packets, p)] }
func (m *mutant) after(p *packet) []*packet  { return m.packets[slices.Index(m.packets, p)+1:] }

// insert puts a packet after another, and delays all that follow by the gap between the two.
func (m *mutant) insert(p, after *packet, gap time.Duration) {
	for _, later := range m.after(after) {
		later.time += gap
	}
	p.time = after.time + gap
	m.packets = slices.Insert(m.packets, len(m.before(after))+1, p)
	m.showing = append(m.showing, p)
}

func (m *mutant) remove(p *packet) {
	m.packets = slices.DeleteFunc(m.packets, func(q *packet) bool { return q == p })
}

// picker chooses the packets that a bug touches.
type picker func([]*packet) []*packet

func every(tests ...test) picker {
	return func(packets []*packet) []*packet {
		return slices.DeleteFunc(slices.Clone(packets), not(all(tests...)))
	}
}

// nth counts from 1, or back from -1.
func nth(n int, tests ...test) picker {
	return func(packets []*packet) []*packet {
		found, i := every(tests...)(packets), n-1
		if n < 0 {
			i = len(found) + n
		}
		if i < 0 || i >= len(found) {
			return nil
		}
		return found[i : i+1]
	}
}

func first(tests ...test) picker { return nth(1, tests...) }
func last(tests ...test) picker  { return nth(-1, tests...) }

// edit puts a bug into one packet, or into the capture around it.
type edit func(*mutant, *packet)

func do(edits ...edit) edit {
	return func(m *mutant, p *packet) {
		for _, e := range edits {
			e(m, p)
		}
	}
}

func set(f field, value uint64) edit { return func(_ *mutant, p *packet) { p.set(f, value) } }
func add(f field, n int) edit        { return func(_ *mutant, p *packet) { p.add(f, n) } }

func byteSwap(f field) edit {
	return func(_ *mutant, p *packet) { p.set(f, bits.ReverseBytes64(p.get(f))>>(64-f.width)) }
}

// copyFrom gives a field the value that it has in the latest earlier packet that meets the tests.
func copyFrom(f field, tests ...test) edit {
	return func(m *mutant, p *packet) { p.set(f, last(tests...)(m.before(p))[0].get(f)) }
}

// grow changes the length of the body, and resize sets it and leaves no pad.
func grow(n int) edit { return func(_ *mutant, p *packet) { p.resize(len(p.body()) + n) } }

func resize(length int) edit {
	return do(set(padCount, 0), func(_ *mutant, p *packet) { p.resize(length) })
}

// splice replaces some bytes of the body with a number of zeros.
func splice(from, to, zeros int) edit {
	return func(_ *mutant, p *packet) { p.setBody(slices.Replace(p.body(), from, to, make([]byte, zeros)...)) }
}

func omitPad(m *mutant, p *packet) { resize(len(p.body())-int(p.get(padCount)))(m, p) }

// icrc has the sender compute the ICRC in its own way.
func icrc(compute func(*packet) []byte) edit { return func(_ *mutant, p *packet) { p.icrc = compute } }

// afterCRCs changes the finished frame.
func afterCRCs(spoil func(p *packet, frame []byte) []byte) edit {
	return func(_ *mutant, p *packet) { p.spoil = func(frame []byte) []byte { return spoil(p, frame) } }
}

// flipAfterCRCs flips a field's last bit in the finished frame.
func flipAfterCRCs(f field) edit {
	return afterCRCs(func(p *packet, frame []byte) []byte {
		bit := 8*f.header(p) + f.bit + f.width - 1
		frame[bit/8] ^= 0x80 >> (bit % 8)
		return frame
	})
}

func drop(m *mutant, p *packet) { m.remove(p) }

// stop ends the capture after the packet.
func stop(m *mutant, p *packet) { m.packets = m.packets[:len(m.before(p))+1] }

// shows lets an error point at the packet.
func shows(m *mutant, p *packet) { m.showing = append(m.showing, p) }

// later and earlier edit other packets, picked from those after or before this one.
func later(pick picker, e edit) edit {
	return func(m *mutant, p *packet) { m.apply(pick(m.after(p)), e) }
}

func earlier(pick picker, e edit) edit {
	return func(m *mutant, p *packet) { m.apply(pick(m.before(p)), e) }
}

func (m *mutant) apply(packets []*packet, e edit) {
	for _, p := range packets {
		e(m, p)
	}
}

// renumber moves this PSN and all later ones of the forward flow, with their responses.
func renumber(n int) edit {
	return do(add(psn, n), later(every(forward, not(isMAD)), add(psn, n)))
}

// repeat sends the packet some more times.
func repeat(times int, gap time.Duration) edit {
	return func(m *mutant, p *packet) {
		for range times {
			again := p.clone()
			if again.framing == overIPv4 {
				again.add(ipID, 0x100)
			}
			if isMAD(again) {
				again.add(psn, 1)
			}
			m.insert(again, p, gap)
			p = again
		}
	}
}

// followedBy adds an edited copy of the packet.
func followedBy(gap time.Duration, e edit) edit {
	return func(m *mutant, p *packet) {
		added := p.clone()
		m.insert(added, p, gap)
		e(m, added)
	}
}

// overtake sends the packet just before an earlier one.
func overtake(pick picker) edit {
	return func(m *mutant, p *packet) {
		overtaken := pick(m.before(p))[0]
		m.remove(p)
		p.time = overtaken.time
		m.packets = slices.Insert(m.packets, len(m.before(overtaken)), p)
	}
}

// hurry sends the packet, and all that follow, a microsecond after the one before.
func hurry(m *mutant, p *packet) {
	wait := p.time - last()(m.before(p))[0].time - time.Microsecond
	p.time -= wait
	for _, q := range m.after(p) {
		q.time -= wait
	}
}
