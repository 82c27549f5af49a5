package live

import (
	"math"
	"sync/atomic"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"
)

const (
	// blockSize fits the 64 KB that offloads make of several frames.
	blockSize = 128 << 10
	// blockTime is the longest that the kernel fills one block. Light traffic thus uses up a block in that time.
	blockTime = 10 * time.Millisecond
	// minBatchedBuffer keeps a ring of blocks from being used up by a second of light traffic.
	minBatchedBuffer = 16 << 20
)

type blockHead struct {
	_, _ uint32 // version, and offset to private data
	unix.TpacketHdrV1
}

type packedHead struct {
	unix.Tpacket3Hdr
	from unix.RawSockaddrLinklayer
}

// blockLayout is TPACKET_V3, which packs frames into a block and hands that over when it is full or old.
type blockLayout struct {
	memory []byte
	blocks uint64

	read, released, releasedBefore uint64 // counts of blocks
	tallied, talliedFrames         uint64 // the blocks that are known to be closed, and their frames

	left int  // frames of the current block that have not been read
	at   int  // the offset of the next of those
	head slot // and its head
}

func (r *ring) allocateBlocks(size int) error {
	blocks := uint32(size / blockSize)
	err := r.mapMemory(unix.TPACKET_V3, &unix.TpacketReq3{
		Block_size: blockSize, Block_nr: blocks, Frame_size: blockSize, Frame_nr: blocks, Retire_blk_tov: uint32(blockTime.Milliseconds()),
	})
	r.layout = &blockLayout{memory: r.memory, blocks: uint64(blocks)}
	return err
}

func (l *blockLayout) offset(block uint64) int { return int(block%l.blocks) * blockSize }

func (l *blockLayout) block(n uint64) *blockHead {
	return (*blockHead)(unsafe.Pointer(&l.memory[l.offset(n)]))
}

func (l *blockLayout) packed() *packedHead { return (*packedHead)(unsafe.Pointer(&l.memory[l.at])) }

// tally counts the frames of closed blocks, and reports whether all before a limit are closed.
func (l *blockLayout) tally(limit uint64) bool {
	for ; l.tallied < limit; l.tallied++ {
		b := l.block(l.tallied)
		if atomic.LoadUint32(&b.Block_status)&unix.TP_STATUS_USER == 0 {
			return false
		}
		l.talliedFrames += uint64(b.Num_pkts)
	}
	return true
}

func (l *blockLayout) peek() *slot {
	for l.left == 0 {
		if l.read == l.released+l.blocks || !l.tally(l.read+1) {
			return nil
		}
		b := l.block(l.read)
		l.left, l.at = int(b.Num_pkts), l.offset(l.read)+int(b.Offset_to_first_pkt)
		if l.left == 0 {
			l.read++
		} else {
			l.loadHead()
		}
	}
	return &l.head
}

func (l *blockLayout) loadHead() {
	h := l.packed()
	l.head = slot{from: h.from, Tpacket2Hdr: unix.Tpacket2Hdr{
		Status: h.Status, Len: h.Len, Snaplen: h.Snaplen, Mac: h.Mac, Sec: h.Sec, Nsec: h.Nsec,
		Vlan_tci: uint16(h.Hv1.Vlan_tci), Vlan_tpid: h.Hv1.Vlan_tpid,
	}}
}

func (l *blockLayout) advance() []byte {
	memory := l.memory[l.at:]
	l.left--
	if l.left == 0 {
		l.read++
	} else {
		l.at += int(l.packed().Next_offset)
		l.loadHead()
	}
	return memory
}

func (l *blockLayout) withholding() bool {
	return l.left == 0 && atomic.LoadUint32(&l.block(l.read).Num_pkts) != 0
}

func (l *blockLayout) spent() bool { return l.released < l.read }

func (l *blockLayout) handBack() {
	l.releasedBefore, l.released = l.released, l.read
	// The first goes last, so that the kernel's limit moves in one step.
	for n := l.released; n > l.releasedBefore; n-- {
		b := l.block(n - 1)
		atomic.StoreUint32(&b.Num_pkts, 0) // for withholding
		atomic.StoreUint32(&b.Block_status, unix.TP_STATUS_KERNEL)
	}
}

// limits knows a limit only once the ring has filled up to it, and only then can there be drops.
func (l *blockLayout) limits() (from, to uint64) {
	limit := func(released uint64) uint64 {
		if !l.tally(released + l.blocks) {
			return math.MaxUint64
		}
		return l.talliedFrames
	}
	return limit(l.releasedBefore), limit(l.released)
}
