package hw

import (
	"math"
	"math/bits"
)

const second = 1_000_000_000

// clock converts the timestamps of one pcapng interface.
type clock struct {
	perSecond uint64
	tick      uint64 // nanoseconds per unit, or 0 if that is no whole number
	offset    int64  // seconds
}

// setResolution takes an if_tsresol: a negative power of ten, or of two if the
// top bit is set. It fails when 64 bits cannot count to one second.
func (c *clock) setResolution(resolution byte) bool {
	base, exponent, highest := uint64(10), resolution&0x7f, byte(19)
	if resolution&0x80 != 0 {
		base, highest = 2, 63
	}
	if exponent > highest {
		return false
	}
	c.perSecond, c.tick = 1, 0
	for range exponent {
		c.perSecond *= base
	}
	if second%c.perSecond == 0 {
		c.tick = second / c.perSecond
	}
	return true
}

// nanoseconds drops what is finer, as Wireshark does, and fails beyond the range of int64.
func (c *clock) nanoseconds(stamp uint64) (int64, bool) {
	if c.tick != 0 && c.offset == 0 {
		high, low := bits.Mul64(stamp, c.tick)
		return int64(low), high == 0 && low <= math.MaxInt64
	}
	const maxSeconds = math.MaxInt64/second - 1
	whole := stamp / c.perSecond
	seconds := int64(whole) + c.offset
	high, low := bits.Mul64(stamp%c.perSecond, second)
	fraction, _ := bits.Div64(high, low, c.perSecond)
	return seconds*second + int64(fraction), whole < 1<<62 && seconds >= -maxSeconds && seconds <= maxSeconds
}
