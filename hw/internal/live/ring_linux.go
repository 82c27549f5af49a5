package live

import (
	"errors"
	"fmt"
	"sync/atomic"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/ibscript/ibscript/hw/internal/frame"
)

const (
	blockSize = MinBuffer
	// slotOverhead holds the kernel's header, the headroom, and an Ethernet header with two tags.
	slotOverhead = 96
	// maxSlotMTU fits the largest RoCE packet in a tunnel. Longer frames go through the socket's queue.
	maxSlotMTU = 4096 + 160
	// maxBatch is how many slots are handed back at a time.
	maxBatch = 128
)

// A slot is the head of one frame's place in the ring.
type slot struct {
	unix.Tpacket2Hdr
	from unix.RawSockaddrLinklayer
}

func (s *slot) time() int64 { return int64(s.Sec)*1e9 + int64(s.Nsec) }

// A ring is a socket's TPACKET_V2 buffer. Version 3 packs frames closer,
// but holds each back until a timer retires its block, for up to several milliseconds.
type ring struct {
	fd             int
	memory         []byte
	slotSize       int
	slots, batch   uint64
	read, released uint64 // counts of frames
	readAt, freeAt int    // offsets of the next slots to read and to release
	drops          dropLedger
}

func (r *ring) allocate(size, mtu int) (err error) {
	r.slotSize = (min(max(mtu, 1500), maxSlotMTU) + slotOverhead + unix.TPACKET_ALIGNMENT - 1) &^ (unix.TPACKET_ALIGNMENT - 1)
	if blockSize%r.slotSize < frame.Slack { // the last slot's slack must be mapped too
		r.slotSize += unix.TPACKET_ALIGNMENT
	}
	blocks := size / blockSize
	r.slots = uint64(blocks * (blockSize / r.slotSize))
	r.batch = min(maxBatch, r.slots/4)
	if err := errors.Join(
		unix.SetsockoptInt(r.fd, unix.SOL_PACKET, unix.PACKET_VERSION, unix.TPACKET_V2),
		unix.SetsockoptInt(r.fd, unix.SOL_PACKET, unix.PACKET_RESERVE, tagSize),
		unix.SetsockoptInt(r.fd, unix.SOL_PACKET, unix.PACKET_COPY_THRESH, 1),
	); err != nil {
		return err
	}
	if unix.SetsockoptInt(r.fd, unix.SOL_SOCKET, unix.SO_RCVBUFFORCE, size) != nil {
		_ = unix.SetsockoptInt(r.fd, unix.SOL_SOCKET, unix.SO_RCVBUF, size) // as much as net.core.rmem_max allows
	}
	request := unix.TpacketReq{Block_size: blockSize, Block_nr: uint32(blocks), Frame_size: uint32(r.slotSize), Frame_nr: uint32(r.slots)}
	if err = unix.SetsockoptTpacketReq(r.fd, unix.SOL_PACKET, unix.PACKET_RX_RING, &request); err == nil {
		r.memory, err = unix.Mmap(r.fd, 0, blocks*blockSize, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_SHARED)
	}
	if err != nil {
		return fmt.Errorf("the kernel refuses a buffer of %d bytes: %w", size, err)
	}
	return nil
}

func (r *ring) slotAt(offset int) *slot { return (*slot)(unsafe.Pointer(&r.memory[offset])) }

// after returns the offset of the slot that follows one. No slot straddles blocks.
func (r *ring) after(offset int) int {
	if offset += r.slotSize; offset%blockSize+r.slotSize > blockSize {
		offset += blockSize - offset%blockSize
	}
	if offset == len(r.memory) {
		return 0
	}
	return offset
}

// peek returns the next frame's slot, or nil if it has not arrived.
func (r *ring) peek() *slot {
	if s := r.slotAt(r.readAt); atomic.LoadUint32(&s.Status)&unix.TP_STATUS_USER != 0 {
		return s
	}
	return nil
}

// advance returns the memory from the next frame's slot on, which is the reader's until release.
func (r *ring) advance() []byte {
	memory := r.memory[r.readAt:]
	r.read, r.readAt = r.read+1, r.after(r.readAt)
	return memory
}

// release hands back the slots that were read, and takes the kernel's counts.
func (r *ring) release() error {
	limit := r.released + r.slots
	if r.released < r.read {
		// The first goes last, so that the kernel's limit moves in one step.
		first := r.slotAt(r.freeAt)
		for r.freeAt = r.after(r.freeAt); r.freeAt != r.readAt; r.freeAt = r.after(r.freeAt) {
			atomic.StoreUint32(&r.slotAt(r.freeAt).Status, unix.TP_STATUS_KERNEL)
		}
		atomic.StoreUint32(&first.Status, unix.TP_STATUS_KERNEL)
		r.released = r.read
	}
	counts, err := unix.GetsockoptTpacketStats(r.fd, unix.SOL_PACKET, unix.PACKET_STATISTICS)
	if err != nil {
		return fmt.Errorf("cannot read the kernel's drop count: %w", err)
	}
	r.drops.add(uint64(counts.Packets-counts.Drops), uint64(counts.Drops), limit, r.released+r.slots)
	return nil
}

// filling reports whether the kernel had begun a frame, at the last release, that has not been read.
func (r *ring) filling() bool { return r.drops.accepted > r.read }

func (r *ring) close() (err error) {
	if r.memory != nil {
		err = unix.Munmap(r.memory)
	}
	return errors.Join(err, unix.Close(r.fd))
}
