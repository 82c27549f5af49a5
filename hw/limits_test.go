package hw_test

import (
	"strings"
	"testing"
)

func TestARecordIsReadAtEachLimitAndNotBeyond(t *testing.T) {
	m := little
	pcap := func(snap uint32) func(int) []byte {
		return func(n int) []byte { return join(m.pcapHeader(0xa1b2c3d4, snap, 1), m.pcapRecord(0, make([]byte, n))) }
	}
	const recordHeader, blockHeaders = 16, 32
	for name, limit := range map[string]struct {
		most int
		file func(n int) []byte
	}{
		"pcap":                   {256 << 10, pcap(65535)},
		"pcap, long snap length": {1 << 20, pcap(1 << 20)},
		"pcap, any snap length":  {16<<20 - recordHeader, pcap(1<<32 - 1)},
		"pcapng":                 {16<<20 - blockHeaders, func(n int) []byte { return join(m.section(), m.iface(1, 0), m.packet(0, 0, make([]byte, n))) }},
	} {
		if frames := mustRead(t, limit.file(limit.most)); len(frames) != 1 || len(frames[0].Data) != limit.most {
			t.Errorf("%s: the longest record was not read whole", name)
		}
		if _, err := read(t, limit.file(limit.most+1)); !strings.Contains(formatError(t, err).Cause, "above the limit") {
			t.Errorf("%s, one past the limit: %v", name, err)
		}
	}
}

func TestLimitOnAZstdWindow(t *testing.T) {
	plain := join(little.pcapHeader(0xa1b2c3d4, 65535, 1), little.pcapRecord(0, payload(4)))
	// RFC 8878: a window descriptor, and one raw block that is the last.
	stream := func(window byte) []byte {
		return join([]byte{0x28, 0xb5, 0x2f, 0xfd, 0, window}, little.u32(uint32(len(plain))<<3 | 1)[:3], plain)
	}
	const window128MB = (27 - 10) << 3
	sameFrames(t, mustRead(t, stream(window128MB)), mustRead(t, plain))
	if _, err := read(t, stream(window128MB+1)); !strings.Contains(formatError(t, err).Cause, "needs a window") {
		t.Errorf("the next larger window: %v", err)
	}
}
