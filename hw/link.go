package hw

import (
	"strconv"
	"strings"
)

// LinkType names a frame's outermost header by its LINKTYPE_ number in the
// tcpdump.org registry. Values above 65535 are this package's own.
type LinkType uint32

// The link types that can carry InfiniBand or RoCE.
const (
	LinkEthernet    LinkType = 1
	LinkRaw         LinkType = 101 // IPv4 or IPv6
	LinkLinuxSLL    LinkType = 113
	LinkUDP         LinkType = 159 // LINKTYPE_USER12: a frame of a dump that starts at the UDP header
	LinkBTH         LinkType = 160 // LINKTYPE_USER13: one that starts at the BTH
	LinkLog         LinkType = 161 // LINKTYPE_USER14: an entry of an ibdiagnet debug log, or another of its lines
	LinkReport      LinkType = 162 // LINKTYPE_USER15: a carrier change, the breakout's pins or a time, from a live source
	LinkERF         LinkType = 197 // a whole ERF record that holds no known packet
	LinkIPoIB       LinkType = 242
	LinkInfiniBand  LinkType = 247 // starts at the LRH
	LinkLinuxSLL2   LinkType = 276
	LinkFlowControl LinkType = 1<<16 + 25 // a link packet, ERF type 25
)

var linkNames = map[LinkType]string{
	0:               "BSD loopback",
	LinkEthernet:    "Ethernet",
	9:               "PPP",
	LinkRaw:         "raw IP",
	104:             "Cisco HDLC",
	105:             "IEEE 802.11",
	108:             "OpenBSD loopback",
	LinkLinuxSLL:    "Linux cooked",
	127:             "IEEE 802.11 radiotap",
	LinkUDP:         "UDP",
	LinkBTH:         "InfiniBand transport",
	LinkLog:         "ibdiagnet log",
	LinkReport:      "ibscript report",
	187:             "Bluetooth HCI",
	189:             "Linux USB",
	192:             "PPI",
	LinkERF:         "ERF",
	201:             "Bluetooth HCI with direction",
	220:             "Linux USB, memory-mapped",
	224:             "Fibre Channel",
	227:             "SocketCAN",
	228:             "raw IPv4",
	229:             "raw IPv6",
	239:             "NFLOG",
	LinkIPoIB:       "IP over InfiniBand",
	LinkInfiniBand:  "InfiniBand",
	249:             "USBPcap",
	252:             "Wireshark exported PDU",
	253:             "Netlink",
	LinkLinuxSLL2:   "Linux cooked v2",
	LinkFlowControl: "InfiniBand flow control",
}

// String names a common link type, and gives "link type N" for the others.
func (t LinkType) String() string {
	if name, ok := linkNames[t]; ok {
		return name
	}
	return "link type " + strconv.FormatUint(uint64(t), 10)
}

// LinkErrors is a set of faults that capturing hardware reports for a frame.
type LinkErrors uint16

// The first eight follow the order of pcapng's epb_flags; the rest are ERF's.
const (
	ErrorCRC       LinkErrors = 1 << iota // the frame check sequence was wrong
	ErrorTooLong                          // the frame was longer than the link allows
	ErrorTooShort                         // the frame was shorter than the link allows
	ErrorFrameGap                         // the gap before the frame was wrong
	ErrorUnaligned                        // the frame did not end on a byte boundary
	ErrorDelimiter                        // the start delimiter was wrong
	ErrorPreamble                         // the preamble was wrong
	ErrorSymbol                           // a line symbol was invalid
	ErrorReceive                          // ERF: a link-layer error of any kind
	ErrorInternal                         // ERF: an error inside the capture card
)

var errorNames = [...]string{
	"CRC error", "frame too long", "frame too short", "wrong inter-frame gap", "unaligned frame",
	"start delimiter error", "preamble error", "symbol error", "receive error", "capture card error",
}

// String lists the faults, separated by commas. It is empty when there are none.
func (e LinkErrors) String() string {
	var names []string
	for bit, name := range errorNames {
		if e&(1<<bit) != 0 {
			names = append(names, name)
		}
	}
	return strings.Join(names, ", ")
}
