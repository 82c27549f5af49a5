package live

import (
	"errors"
	"fmt"

	"golang.org/x/sys/unix"
)

// A slot is the head of one frame in the ring.
type slot struct {
	unix.Tpacket2Hdr
	from unix.RawSockaddrLinklayer
}

func (s *slot) time() int64 { return int64(s.Sec)*1e9 + int64(s.Nsec) }

// A layout is one of the kernel's ways of placing frames in a ring.
type layout interface {
	// peek returns the next frame's head, or nil if it has not been handed over.
	peek() *slot
	// advance returns the memory from that frame's head on, which is the reader's until handBack.
	advance() []byte
	// withholding reports whether the kernel has stored a frame that peek has not found.
	withholding() bool
	// spent reports whether enough has been read to be worth handing back.
	spent() bool
	handBack()
	// limits returns how many frames in all could be accepted before and after the last handBack.
	limits() (from, to uint64)
}

// A ring is a socket's buffer, shared with the kernel.
type ring struct {
	layout
	fd     int
	memory []byte
	read   uint64 // frames
	drops  dropLedger
	// naps is set if the kernel wakes the reader for each frame, and has room for those of a nap.
	naps bool
}

func (r *ring) allocate(size, mtu int, batched bool) (err error) {
	if err := unix.SetsockoptInt(r.fd, unix.SOL_PACKET, unix.PACKET_RESERVE, tagSize); err != nil {
		return err
	}
	if batched && size >= minBatchedBuffer {
		err = r.allocateBlocks(size)
	} else {
		err = r.allocateSlots(size, mtu)
	}
	if err != nil {
		return fmt.Errorf("the kernel refuses a buffer of %d bytes: %w", size, err)
	}
	return nil
}

func (r *ring) mapMemory(version int, request *unix.TpacketReq3) (err error) {
	err = unix.SetsockoptInt(r.fd, unix.SOL_PACKET, unix.PACKET_VERSION, version)
	if err != nil {
		return err
	}
	// Version 2 reads only the start of the request.
	err = unix.SetsockoptTpacketReq3(r.fd, unix.SOL_PACKET, unix.PACKET_RX_RING, request)
	if err != nil {
		return err
	}
	r.memory, err = unix.Mmap(r.fd, 0, int(request.Block_nr*request.Block_size), unix.PROT_READ|unix.PROT_WRITE, unix.MAP_SHARED)
	return err
}

// release hands back what was read, and takes the kernel's counts.
func (r *ring) release() error {
	r.handBack()
	counts, err := unix.GetsockoptTpacketStats(r.fd, unix.SOL_PACKET, unix.PACKET_STATISTICS)
	if err != nil {
		return fmt.Errorf("cannot read the kernel's drop count: %w", err)
	}
	from, to := r.limits()
	r.drops.add(uint64(counts.Packets-counts.Drops), uint64(counts.Drops), from, to)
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
