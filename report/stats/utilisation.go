package stats

import (
	"fmt"

	"github.com/ibscript/ibscript/hw"
)

const (
	// What a link spends on a frame besides its length, in bytes.
	ethernetFraming   = 8 + 4 + 12 // preamble, FCS and gap
	infiniBandFraming = 2          // the start and end delimiters
	// maxLinks is how many channels are kept apart. Later ones share the last place.
	maxLinks = 16
)

// linkBytes is the bytes, with framing, in each direction of each channel.
type linkBytes []int

func (w *linkBytes) add(other linkBytes, sign int) {
	for i, bytes := range other {
		if i == len(*w) {
			*w = append(*w, 0)
		}
		(*w)[i] += sign * bytes
	}
}

func (w linkBytes) busiest() (most int) {
	for _, bytes := range w {
		most = max(most, bytes)
	}
	return most
}

type station struct {
	link int
	address
}

// directions tells which way frames go. Two addresses that talk across a link are at its opposite ends.
type directions struct {
	links   map[int]int // by channel
	ends    map[station]int
	begun   [maxLinks]bool
	unknown int // frames
	scratch [2 * maxLinks]int
}

func newDirections() *directions {
	return &directions{links: map[int]int{}, ends: map[station]int{}}
}

// charge gives what a frame takes of the links, valid until the next call. In doubt it takes both directions.
func (d *directions) charge(channel int, src, dst address, bytes int) linkBytes {
	link, seen := d.links[channel]
	if !seen {
		link = min(len(d.links), maxLinks-1)
		if len(d.links) < maxLinks {
			d.links[channel] = link
		}
	}
	w := d.scratch[:2*link+2]
	clear(w)
	if end, known := d.endOf(station{link, src}, station{link, dst}); known {
		w[2*link+end] = bytes
	} else {
		w[2*link], w[2*link+1] = bytes, bytes
		d.unknown++
	}
	return w
}

func (d *directions) endOf(src, dst station) (end int, known bool) {
	from, hasSrc := d.ends[src]
	to, hasDst := d.ends[dst]
	switch {
	case hasSrc && hasDst:
		return from, from != to
	case src == dst || len(d.ends) >= maxRows:
		return 0, false
	case hasDst:
		from = 1 - to
	case !hasSrc && d.begun[src.link]:
		return 0, false // nothing ties this pair to the others
	}
	d.ends[src], d.ends[dst], d.begun[src.link] = from, 1-from, true
	return from, true
}

func (d *directions) notes(frames int) []string {
	if d == nil || d.unknown == 0 {
		return nil
	}
	return []string{fmt.Sprintf("the addresses do not tell the direction of %d of %d frames; these count in both, so the utilisation may be too high", d.unknown, frames)}
}

func framingOf(link hw.LinkType) int {
	switch link {
	case hw.LinkEthernet:
		return ethernetFraming
	case hw.LinkInfiniBand, hw.LinkFlowControl:
		return infiniBandFraming
	default:
		return 0
	}
}
