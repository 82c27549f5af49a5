package wire_test

import (
	"encoding/binary"
	"testing"

	"github.com/ibscript/ibscript/stdlib/internal/wire"
)

func TestICRCChangeIsTheDifferenceOfTwoICRCs(t *testing.T) {
	const ipAndUDP, icrcSize = 28, 4
	for _, size := range []int{40, 44, 1068, 4136, 9000} {
		for _, ackReq := range []bool{false, true} {
			packet := randomBytes(size)
			packet[0] = 0x45
			before := wire.IPICRC(packet)
			id, port := uint16(size*31), uint16(size*7)
			binary.BigEndian.PutUint16(packet[4:], binary.BigEndian.Uint16(packet[4:])^id)
			binary.BigEndian.PutUint16(packet[20:], binary.BigEndian.Uint16(packet[20:])^port)
			if ackReq {
				packet[ipAndUDP+8] ^= 0x80
			}
			want := uint32(before ^ wire.IPICRC(packet))
			got := wire.ICRCChange(id, port, ackReq, size-ipAndUDP+icrcSize)
			if got != want {
				t.Errorf("%d bytes, AckReq %v: got %#x, want %#x", size, ackReq, got, want)
			}
		}
	}
}

func TestPadChangeIsWhatThePadAddsToTheICRC(t *testing.T) {
	packet := append([]byte{0x45}, make([]byte, 59)...)
	plain := wire.IPICRC(packet)
	copy(packet[57:], []byte{0x12, 0x34, 0x56})
	if got, want := wire.PadChange(0x123456), uint32(plain^wire.IPICRC(packet)); got != want {
		t.Errorf("got %#x, want %#x", got, want)
	}
}
