package wire

import "math/bits"

// vcrcPolynomial is 0x100B with its bits reversed.
const vcrcPolynomial = 0xd008

// vcrcTables[n][b] is what byte b contributes when n more bytes follow it.
var vcrcTables = func() (tables [16][256]uint16) {
	for b := range 256 {
		crc := uint16(b)
		for range 8 {
			crc = crc>>1 ^ vcrcPolynomial*(crc&1)
		}
		tables[0][b] = crc
	}
	for n := 1; n < len(tables); n++ {
		for b, crc := range tables[n-1] {
			tables[n][b] = crc>>8 ^ tables[0][byte(crc)]
		}
	}
	return tables
}()

// VCRC returns the variant CRC of a packet, given from the LRH through the ICRC.
func VCRC(packet []byte) uint16 {
	t, crc := &vcrcTables, uint16(0xffff)
	for ; len(packet) >= 16; packet = packet[16:] {
		b := (*[16]byte)(packet)
		independent := t[13][b[2]] ^ t[12][b[3]] ^ t[11][b[4]] ^ t[10][b[5]] ^ t[9][b[6]] ^ t[8][b[7]] ^ t[7][b[8]] ^
			t[6][b[9]] ^ t[5][b[10]] ^ t[4][b[11]] ^ t[3][b[12]] ^ t[2][b[13]] ^ t[1][b[14]] ^ t[0][b[15]]
		crc = independent ^ t[15][b[0]^byte(crc)] ^ t[14][b[1]^byte(crc>>8)]
	}
	for _, b := range packet {
		crc = crc>>8 ^ t[0][b^byte(crc)]
	}
	return bits.ReverseBytes16(^crc)
}
