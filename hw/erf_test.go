package hw

import "testing"

// The flags are those of Wireshark's erf_record.h.
func TestTheCaptureInterfaceHasThreeBits(t *testing.T) {
	for channel, flags := range []byte{0x04, 0x05, 0x06, 0x07, 0x44, 0x45, 0x46, 0x47} {
		f := Frame{Data: []byte{8: erfTypeInfiniBand, 9: flags, 11: 18, 15: 2, 17: 0}}
		unwrapERF(&f)
		if f.Channel != channel {
			t.Errorf("the flags %#x give channel %d, want %d", flags, f.Channel, channel)
		}
		f.Channel ^= 7
		header, err := appendERFEnvelope(nil, &f)
		if want := flags ^ 0x43; err != nil || header[9] != want {
			t.Errorf("channel %d is written as %x (%v), want the flags %#x", f.Channel, header, err, want)
		}
	}
}
