package hw

import "hash/crc32"

const fcsLength = 4

// pcapDeclaresFCS reads the bits above a pcap file's link type: a flag, and a length in 16-bit words.
func pcapDeclaresFCS(linkField uint32) bool {
	const declared, lengthShift = 1 << 26, 28
	return linkField&declared != 0 && 2*(linkField>>lengthShift) == fcsLength
}

// interfaceDeclaresFCS reads pcapng's if_fcslen, which some writers give in bits and some in bytes.
func interfaceDeclaresFCS(length byte) bool { return length == fcsLength || length == 8*fcsLength }

// packetDeclaresFCS reads the length in bytes from pcapng's epb_flags.
func packetDeclaresFCS(flags uint32) bool { return flags>>5&0xf == fcsLength }

// checkFCS flags a whole Ethernet frame that does not end in its frame check sequence.
func checkFCS(f *Frame) {
	end := len(f.Data) - fcsLength
	if f.LinkType != LinkEthernet || f.Length != len(f.Data) || end < 0 {
		return
	}
	if crc32.ChecksumIEEE(f.Data[:end]) != le.Uint32(f.Data[end:]) {
		f.Errors |= ErrorCRC
	}
}
