package ftdi

import "time"

// The chip's work is cut into slots. In each it may set the outputs and read the inputs, and then it
// idles for some clocks. So the chip, not the host, times samples and pulses.
const (
	clockDivisor = 59 // 500 kHz
	slotClocks   = 5
	slot         = 10 * time.Microsecond
)

// The pins of ADBUS. All four are inputs of the serial port that the chip is when it is released.
// DATA 0 to 7 are ACBUS.
const (
	pinTrigIn0 = 1 << 3
	pinTrigIn1 = 1 << 5
	pinTrigOut = 1 << 6
	pinGPOut   = 1 << 7
)

// Line is an output.
type Line int

// The outputs.
const (
	TrigOut Line = iota
	GPOut
)

var linePins = [...]byte{TrigOut: pinTrigOut, GPOut: pinGPOut}

// Shape is what an output does at a match.
type Shape int

// The shapes. PulseLow rests high, and the others begin low.
const (
	PulseHigh Shape = iota + 1
	PulseLow
	Toggle
)

// maxWaiting bounds the matches that wait for an output, and so makes the last one 5 ms late at most.
const maxWaiting = 256

// An output turns matches into a level for each slot.
type output struct {
	shape   Shape // 0 while the pin is an input
	driven  bool
	high    bool
	waiting int
	merged  int
}

func (o *output) match() {
	switch {
	case o.waiting < maxWaiting:
		o.waiting++
	case o.shape == Toggle: // two cancel out, so that the line ends at the right level
		o.waiting--
		o.merged += 2
	default:
		o.merged++
	}
}

func (o *output) inPulse() bool { return o.shape != Toggle && o.high != (o.shape == PulseLow) }

func (o *output) busy() bool { return o.shape != 0 && (!o.driven || o.inPulse() || o.waiting > 0) }

// step moves a busy output on by one slot.
func (o *output) step() {
	switch {
	case !o.driven:
		o.driven, o.high = true, o.shape == PulseLow
	case o.inPulse():
		o.high = !o.high
	default:
		o.high = !o.high
		o.waiting--
	}
}

type outputs [len(linePins)]output

func (all *outputs) busy() bool { return all[TrigOut].busy() || all[GPOut].busy() }

// pins returns the levels and the directions of ADBUS.
func (all *outputs) pins() (levels, directions byte) {
	for line, o := range all {
		if o.high {
			levels |= linePins[line]
		}
		if o.driven {
			directions |= linePins[line]
		}
	}
	return levels, directions
}

// appendSlot adds the commands of one slot.
func (all *outputs) appendSlot(commands []byte, sample bool) []byte {
	if all.busy() {
		for line := range all {
			if o := &all[line]; o.busy() {
				o.step()
			}
		}
		levels, directions := all.pins()
		commands = append(commands, opSetLow, levels, directions)
	}
	if sample {
		// The triggers are read first, so that data which was set up before an edge is seen with it.
		commands = append(commands, opReadLow, opReadHigh)
	}
	return append(commands, opIdleClocks, slotClocks-1)
}

// appendRest adds slots until no output has anything left to do.
func (all *outputs) appendRest(commands []byte) []byte {
	for all.busy() {
		commands = all.appendSlot(commands, false)
	}
	return commands
}

// appendRelease adds the rest, and then makes the outputs inputs without moving them first.
func (all *outputs) appendRelease(commands []byte) []byte {
	commands = all.appendRest(commands)
	levels, _ := all.pins()
	return append(commands, opSetLow, levels, 0)
}
