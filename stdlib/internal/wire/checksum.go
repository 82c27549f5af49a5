package wire

// IPChecksum returns the checksum of an IPv4 header, whatever its checksum field holds (RFC 791).
func IPChecksum(header []byte) uint16 {
	const checksumWord = 5
	var sum uint32
	for i, b := range header {
		if i/2 != checksumWord {
			sum += uint32(b) << (8 * (1 - i%2))
			sum = sum&0xffff + sum>>16
		}
	}
	return ^uint16(sum)
}
