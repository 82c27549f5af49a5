package live

import (
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"slices"

	"golang.org/x/sys/unix"

	"github.com/ibscript/ibscript/hw"
)

const (
	addressesSize = 12 // what precedes a VLAN tag
	tagSize       = 4
	cookedSize    = 16
)

// A port is the socket on one interface.
type port struct {
	ring
	link     link
	channel  int
	linkType hw.LinkType
	long     []byte // holds a frame that is too long for its place in the ring
}

// openPort prepares a socket that hears nothing until listen.
func openPort(l link, channel int, options Options) (*port, error) {
	p := &port{link: l, channel: channel, linkType: hw.LinkEthernet}
	kind := unix.SOCK_RAW
	if l.hardware != unix.ARPHRD_ETHER && l.hardware != unix.ARPHRD_LOOPBACK {
		// Other links have no header, or one that varies with the driver and the direction.
		kind, p.linkType = unix.SOCK_DGRAM, hw.LinkLinuxSLL
	}
	var err error
	p.fd, err = unix.Socket(unix.AF_PACKET, kind|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return nil, fmt.Errorf("cannot open a packet socket: %w", err)
	}
	err = p.allocate(cmp.Or(options.BufferSize, DefaultBuffer), l.mtu, options.Batched)
	if err == nil && l.hardware == unix.ARPHRD_LOOPBACK {
		err = p.ignoreOutgoing()
	} else if err == nil && !options.NoPromiscuous {
		request := unix.PacketMreq{Ifindex: l.index, Type: unix.PACKET_MR_PROMISC}
		err = unix.SetsockoptPacketMreq(p.fd, unix.SOL_PACKET, unix.PACKET_ADD_MEMBERSHIP, &request)
	}
	if err != nil {
		return nil, errors.Join(err, p.close())
	}
	return p, nil
}

// ignoreOutgoing keeps a loopback frame from being seen both leaving and arriving.
func (p *port) ignoreOutgoing() error {
	const packetType = 1<<32 - 0x1000 + 4 // SKF_AD_OFF + SKF_AD_PKTTYPE
	filter := []unix.SockFilter{
		{Code: unix.BPF_LD | unix.BPF_W | unix.BPF_ABS, K: packetType},
		{Code: unix.BPF_JMP | unix.BPF_JEQ | unix.BPF_K, K: unix.PACKET_OUTGOING, Jf: 1},
		{Code: unix.BPF_RET | unix.BPF_K},
		{Code: unix.BPF_RET | unix.BPF_K, K: 1<<32 - 1},
	}
	return unix.SetsockoptSockFprog(p.fd, unix.SOL_SOCKET, unix.SO_ATTACH_FILTER, &unix.SockFprog{Len: uint16(len(filter)), Filter: &filter[0]})
}

func (p *port) listen() error {
	everything := binary.NativeEndian.Uint16([]byte{0, unix.ETH_P_ALL})
	return unix.Bind(p.fd, &unix.SockaddrLinklayer{Protocol: everything, Ifindex: int(p.link.index)})
}

// take fills f from the slot that peek returned.
func (p *port) take(f *hw.Frame, next *slot) {
	s := *next // advance may reuse it
	*f = hw.Frame{Length: int(s.Len), Time: s.time(), LinkType: p.linkType, Channel: p.channel}
	if p.drops.within(p.read) {
		f.Lost = p.drops.leave(p.read)
	}
	memory, start, end := p.advance(), int(s.Mac), int(s.Mac)+int(s.Snaplen)
	p.read++
	if s.Status&unix.TP_STATUS_COPY != 0 && p.receiveLong(f.Length) {
		memory, start, end = p.long, cookedSize, cookedSize+f.Length
	} else if end+hw.Slack > len(memory) { // the ring ends within the slack
		p.long = slices.Grow(append(p.long[:0], memory[:end]...), hw.Slack)
		memory = p.long
	}
	added := 0
	if p.linkType == hw.LinkLinuxSLL {
		added = cookedSize
		putCooked(memory[start-added:], &s.from)
	} else if s.Status&unix.TP_STATUS_VLAN_VALID != 0 && end-start >= addressesSize {
		added = tagSize
		putTag(memory[start-added:], &s)
	}
	f.Data, f.Length = memory[start-added:end:end+hw.Slack], f.Length+added
}

// receiveLong fetches the whole of a frame whose slot holds only its start.
func (p *port) receiveLong(length int) bool {
	size := cookedSize + length + hw.Slack
	p.long = slices.Grow(p.long[:0], size)[:size]
	for {
		// A port that was set down leaves one error ahead of the queue.
		n, _, err := unix.Recvfrom(p.fd, p.long[cookedSize:], unix.MSG_DONTWAIT)
		if !errors.Is(err, unix.ENETDOWN) && !errors.Is(err, unix.EINTR) {
			return err == nil && n == length
		}
	}
}

// putTag restores the VLAN tag that the kernel took out, in a frame that begins at data[tagSize].
func putTag(data []byte, s *slot) {
	protocol := uint16(unix.ETH_P_8021Q)
	if s.Status&unix.TP_STATUS_VLAN_TPID_VALID != 0 {
		protocol = s.Vlan_tpid
	}
	copy(data[:addressesSize], data[tagSize:])
	binary.BigEndian.PutUint16(data[addressesSize:], protocol)
	binary.BigEndian.PutUint16(data[addressesSize+2:], s.Vlan_tci)
}

// putCooked writes a LINKTYPE_LINUX_SLL header.
func putCooked(data []byte, from *unix.RawSockaddrLinklayer) {
	binary.BigEndian.PutUint16(data, uint16(from.Pkttype))
	binary.BigEndian.PutUint16(data[2:], from.Hatype)
	binary.BigEndian.PutUint16(data[4:], uint16(from.Halen))
	clear(data[6:14])
	copy(data[6:14], from.Addr[:min(int(from.Halen), len(from.Addr))])
	binary.NativeEndian.PutUint16(data[14:], from.Protocol) // in network order already
}
