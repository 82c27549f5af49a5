package live

import (
	"sync/atomic"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/ibscript/ibscript/hw"
)

const (
	// groupSize is the memory that the kernel allocates at a time. No slot straddles groups.
	groupSize = MinBuffer
	// slotOverhead holds the kernel's header, the headroom, and an Ethernet header with two tags.
	slotOverhead = 96
	// maxSlotMTU fits the largest RoCE packet in a tunnel. Longer frames go through the socket's queue.
	maxSlotMTU = 4096 + 160
	// maxBatch is how many slots are handed back at a time.
	maxBatch = 128
)

// slotLayout is TPACKET_V2, which gives each frame a slot of one size and hands it over at once.
// The price is a cache miss in the kernel for each frame, when it asks whether the slot is free.
type slotLayout struct {
	memory         []byte
	slotSize       int
	slots, batch   uint64
	read, released uint64 // counts of frames
	releasedBefore uint64
	readAt, freeAt int // offsets of the next slots to read and to release
}

func (r *ring) allocateSlots(size, mtu int) error {
	slotSize := (min(max(mtu, 1500), maxSlotMTU) + slotOverhead + unix.TPACKET_ALIGNMENT - 1) &^ (unix.TPACKET_ALIGNMENT - 1)
	if groupSize%slotSize < hw.Slack { // the last slot's slack must be mapped too
		slotSize += unix.TPACKET_ALIGNMENT
	}
	groups := size / groupSize
	slots := uint64(groups * (groupSize / slotSize))
	if err := unix.SetsockoptInt(r.fd, unix.SOL_PACKET, unix.PACKET_COPY_THRESH, 1); err != nil {
		return err
	}
	if unix.SetsockoptInt(r.fd, unix.SOL_SOCKET, unix.SO_RCVBUFFORCE, size) != nil {
		_ = unix.SetsockoptInt(r.fd, unix.SOL_SOCKET, unix.SO_RCVBUF, size) // as much as net.core.rmem_max allows
	}
	err := r.mapMemory(unix.TPACKET_V2, &unix.TpacketReq3{
		Block_size: groupSize, Block_nr: uint32(groups), Frame_size: uint32(slotSize), Frame_nr: uint32(slots),
	})
	r.layout = &slotLayout{memory: r.memory, slotSize: slotSize, slots: slots, batch: min(maxBatch, slots/4)}
	r.naps = slots >= 4*floodFrames
	return err
}

func (l *slotLayout) slotAt(offset int) *slot { return (*slot)(unsafe.Pointer(&l.memory[offset])) }

// after returns the offset of the slot that follows one.
func (l *slotLayout) after(offset int) int {
	offset += l.slotSize
	if offset%groupSize+l.slotSize > groupSize {
		offset += groupSize - offset%groupSize
	}
	if offset == len(l.memory) {
		return 0
	}
	return offset
}

func (l *slotLayout) peek() *slot {
	if s := l.slotAt(l.readAt); atomic.LoadUint32(&s.Status)&unix.TP_STATUS_USER != 0 {
		return s
	}
	return nil
}

func (l *slotLayout) advance() []byte {
	memory := l.memory[l.readAt:]
	l.read, l.readAt = l.read+1, l.after(l.readAt)
	return memory
}

func (l *slotLayout) withholding() bool { return false }
func (l *slotLayout) spent() bool       { return l.read-l.released >= l.batch }

func (l *slotLayout) handBack() {
	l.releasedBefore = l.released
	if l.released == l.read {
		return
	}
	// The first goes last, so that the kernel's limit moves in one step.
	first := l.slotAt(l.freeAt)
	for l.freeAt = l.after(l.freeAt); l.freeAt != l.readAt; l.freeAt = l.after(l.freeAt) {
		atomic.StoreUint32(&l.slotAt(l.freeAt).Status, unix.TP_STATUS_KERNEL)
	}
	atomic.StoreUint32(&first.Status, unix.TP_STATUS_KERNEL)
	l.released = l.read
}

func (l *slotLayout) limits() (from, to uint64) {
	return l.releasedBefore + l.slots, l.released + l.slots
}
