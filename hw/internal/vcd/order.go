package vcd

import "github.com/ibscript/ibscript/hw/internal/dump"

// orderPatience is how many frames may be read to find the byte order.
const orderPatience = 8

// findOrder tries the first frames both ways. The order under which they start with a header is the right one.
// If that does not settle it, the end at which tkeep leaves last beats empty does.
func (r *Reader) findOrder() (firstByteHigh bool, err error) {
	var low, high, leanLow, leanHigh int
	for i := 0; i < orderPatience && r.has(i+1); i++ {
		f := r.done[i]
		fitsLow, plainlyLow := r.options.Fits(f.Data)
		f.swap()
		fitsHigh, plainlyHigh := r.options.Fits(f.Data)
		f.swap()
		if plainlyLow != plainlyHigh || r.isByteWide() {
			return plainlyHigh && !plainlyLow, nil
		}
		low, high = low+count(fitsLow && !fitsHigh), high+count(fitsHigh && !fitsLow)
		leanLow, leanHigh = leanLow+count(f.lean > 0), leanHigh+count(f.lean < 0)
	}
	switch {
	case len(r.done) == 0:
		return false, nil
	case low > 3*high || high > 3*low:
		// One chance likeness must not outweigh tkeep.
		if 2*max(low, high) >= min(len(r.done), orderPatience) || leanLow+leanHigh == 0 {
			return high > low, nil
		}
	}
	if (leanLow == 0) != (leanHigh == 0) {
		return leanHigh > 0, nil
	}
	return false, &dump.Error{
		Line: r.done[0].Line, Cause: "it is not plain which end of tdata holds the first byte",
		Advice: "give --byte-order lsb if that is bits 7 to 0, as AXI-Stream has it, or --byte-order msb",
	}
}

func (r *Reader) isByteWide() bool {
	for _, p := range r.ports {
		if p.signals[data].width() > 8 {
			return false
		}
	}
	return true
}

func count(is bool) int {
	if is {
		return 1
	}
	return 0
}
