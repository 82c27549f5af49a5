package diff_test

import (
	"encoding/binary"
	"hash/crc32"
	"slices"

	"github.com/ibscript/ibscript/hw"
)

// native is an InfiniBand packet from its LRH to its VCRC. It borrows the offsets from the BTH on.
type native struct{ roce }

func parseNative(f hw.Frame) (n native, ok bool) {
	if f.LinkType != hw.LinkInfiniBand || len(f.Data) < 26 || f.Data[1]&2 == 0 {
		return n, false
	}
	n = native{roce{data: f.Data, bth: 8 + 40*int(f.Data[1]&1)}}
	return n, n.end()+2 == len(f.Data)
}

func (n native) end() int { return 4 * int(n.get(4, 2)&0x7ff) }

func (n native) icrc() uint32 {
	covered := slices.Clone(n.data[:len(n.data)-6])
	covered[0] |= 0xf0
	if n.bth > 8 {
		copy(covered, slices.Repeat([]byte{0xff}, 8))
		covered[8] |= 0x0f
		covered[9], covered[10], covered[11], covered[15] = 0xff, 0xff, 0xff, 0xff
	}
	covered[n.bth+4] = 0xff
	return crc32.ChecksumIEEE(covered)
}

func (n native) vcrc() uint16 {
	crc := uint16(0xffff)
	for _, b := range n.data[:len(n.data)-2] {
		crc ^= uint16(b)
		for range 8 {
			crc = crc>>1 ^ 0xd008*(crc&1)
		}
	}
	return ^crc
}

// edit keeps each CRC as right or as wrong as it was.
func (n native) edit(change func()) {
	icrc, vcrc := n.icrc(), n.vcrc()
	change()
	crcs := n.data[len(n.data)-6:]
	binary.LittleEndian.PutUint32(crcs, binary.LittleEndian.Uint32(crcs)^icrc^n.icrc())
	binary.LittleEndian.PutUint16(crcs[4:], binary.LittleEndian.Uint16(crcs[4:])^vcrc^n.vcrc())
}

// rewriteNative gives a run with other TIDs, PSNs and QPs, and perhaps with other LIDs and GIDs in its headers.
func rewriteNative(frames []hw.Frame, addresses bool) []hw.Frame {
	frames = clone(frames)
	for _, f := range frames {
		n, ok := parseNative(f)
		if !ok {
			continue
		}
		n.edit(func() {
			n.add(n.bth+9, 3, 0xfffff0)
			if qp := n.get(n.bth+5, 3); qp <= 1 {
				n.add(n.bth+20+12, 4, 0x1234)
			} else if qp != 0xffffff {
				n.add(n.bth+5, 3, 0x4321)
			}
			for _, at := range []int{2, 6} {
				if lid := n.get(at, 2); addresses && lid > 0 && lid < 0xc000 {
					n.add(at, 2, 0x100)
				}
			}
			for _, at := range []int{16, 32} {
				if addresses && n.bth > 8 && n.data[at] != 0xff {
					n.add(at+12, 4, 0x77)
				}
			}
		})
	}
	return frames
}
