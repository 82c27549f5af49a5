package diff_test

import (
	"encoding/binary"
	"errors"
	"hash/crc32"
	"io"
	"slices"
	"testing"

	"github.com/ibscript/ibscript/hw"
)

// The tests change RoCEv2 frames by the offsets of the specification, with none of the project's decoders.

type roce struct {
	data    []byte
	ip, bth int
}

func parse(data []byte) (r roce, ok bool) {
	r = roce{data: data, ip: 14}
	if len(data) < 58 {
		return r, false
	}
	if binary.BigEndian.Uint16(data[12:]) == 0x8100 {
		r.ip = 18
	}
	switch binary.BigEndian.Uint16(data[r.ip-2:]) {
	case 0x0800:
		r.bth, ok = r.ip+28, data[r.ip+9] == 17
	case 0x86dd:
		r.bth, ok = r.ip+48, data[r.ip+6] == 17
	}
	return r, ok && binary.BigEndian.Uint16(data[r.bth-6:]) == 4791
}

func (r roce) get(at, size int) (value uint64) {
	for _, b := range r.data[at : at+size] {
		value = value<<8 | uint64(b)
	}
	return value
}

func (r roce) add(at, size int, amount uint64) {
	value := binary.BigEndian.AppendUint64(nil, r.get(at, size)+amount)
	copy(r.data[at:], value[8-size:])
}

func (r roce) isV4() bool   { return r.bth-r.ip == 28 }
func (r roce) opcode() byte { return r.data[r.bth] }
func (r roce) isMAD() bool  { return r.get(r.bth+5, 3) == 1 }
func (r roce) icrcAt() int  { return r.bth - 8 + int(r.get(r.bth-4, 2)) - 4 }
func (r roce) hasBuffer() bool {
	return slices.Contains([]byte{6, 10, 11, 12, 19, 20}, r.opcode()&0x1f)
}

func (r roce) icrc() uint32 {
	covered := append(slices.Repeat([]byte{0xff}, 8), r.data[r.ip:r.icrcAt()]...)
	header, variant := covered[8:], []int{1, 8, 10, 11}
	if !r.isV4() {
		header[0] |= 0x0f
		variant = []int{1, 2, 3, 7}
	}
	for _, at := range append(variant, r.bth-r.ip-2, r.bth-r.ip-1, r.bth-r.ip+4) {
		header[at] = 0xff
	}
	return crc32.ChecksumIEEE(covered)
}

// edit keeps an ICRC as right or as wrong as it was, unless it is to be stale.
func (r roce) edit(stale bool, change func()) {
	before := r.icrc()
	change()
	r.data[r.bth-2], r.data[r.bth-1] = 0, 0
	if r.isV4() {
		r.data[r.ip+10], r.data[r.ip+11] = 0, 0
		var sum uint64
		for at := 0; at < 20; at += 2 {
			sum += r.get(r.ip+at, 2)
		}
		r.add(r.ip+10, 2, 0xffff-(sum-1)%0xffff-1)
	}
	if stored := r.data[r.icrcAt():]; !stale {
		binary.LittleEndian.PutUint32(stored, binary.LittleEndian.Uint32(stored)^before^r.icrc())
	}
}

// rewriting says what a rewriter leaves as it was.
type rewriting struct{ staleCM, staleICRC bool }

// rewrite gives another run of the same work.
func rewrite(frames []hw.Frame, how rewriting) []hw.Frame {
	const qpShift, psnShift = 0x4321, 0x7ffff0
	frames = clone(frames)
	for i := range frames {
		frames[i].Time = 1e18 + 2*(frames[i].Time%1e15)
		r, ok := parse(frames[i].Data)
		if !ok {
			continue
		}
		r.edit(how.staleICRC, func() {
			r.add(r.bth-8, 2, 77)
			r.add(r.bth+9, 3, psnShift)
			if r.isV4() {
				r.add(r.ip+4, 2, uint64(7*i))
			}
			if !r.isMAD() {
				r.add(r.bth+5, 3, qpShift)
			}
			mad := r.bth + 20
			switch {
			case r.hasBuffer():
				r.add(r.bth+12, 8, 0x1234000)
				r.add(r.bth+20, 4, 0x5500)
			case r.opcode() == 0x16 || r.opcode() == 0x17:
				r.add(r.bth+12, 4, 0x5500)
			case !r.isMAD() || how.staleCM:
			case r.get(mad+16, 2) == 0x10:
				r.add(mad+24+32, 3, qpShift)
				r.add(mad+24+44, 3, psnShift)
			case r.get(mad+16, 2) == 0x13:
				r.add(mad+24+12, 3, qpShift)
				r.add(mad+24+20, 3, psnShift)
			case r.get(mad+16, 2) == 0x15:
				r.add(mad+24+8, 3, qpShift)
			}
		})
	}
	return frames
}

func clone(frames []hw.Frame) []hw.Frame {
	frames = slices.Clone(frames)
	for i := range frames {
		frames[i].Data = slices.Clone(frames[i].Data)
	}
	return frames
}

func load(t *testing.T, path string) (frames []hw.Frame) {
	t.Helper()
	source, err := hw.Open(path)
	if err != nil {
		t.Fatal(err)
	}
	defer source.Close()
	for {
		var f hw.Frame
		err := source.Next(&f)
		if errors.Is(err, io.EOF) {
			return frames
		} else if err != nil {
			t.Fatal(err)
		}
		f.Data = slices.Clone(f.Data)
		frames = append(frames, f)
	}
}
