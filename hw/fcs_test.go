package hw

import "testing"

func TestFCSDeclarations(t *testing.T) {
	if !pcapDeclaresFCS(0x24000001) || pcapDeclaresFCS(0x20000001) || pcapDeclaresFCS(0x14000001) {
		t.Error("a pcap file declares an FCS by its flag and a length of two words")
	}
	if !interfaceDeclaresFCS(4) || !interfaceDeclaresFCS(32) || interfaceDeclaresFCS(0) {
		t.Error("an interface declares an FCS in bytes or in bits")
	}
	if !packetDeclaresFCS(0x81) || packetDeclaresFCS(0x01) {
		t.Error("a packet declares an FCS in bits 5 to 8 of its flags")
	}
}

func TestCheckFCS(t *testing.T) {
	// CRC-32 has the check value 0xcbf43926.
	const right, wrong = "123456789\x26\x39\xf4\xcb", "123456789\xcb\xf4\x39\x26"
	for _, c := range []struct {
		data string
		cut  int
		link LinkType
		want LinkErrors
	}{
		{right, 0, LinkEthernet, 0},
		{wrong, 0, LinkEthernet, ErrorCRC},
		{wrong, 1, LinkEthernet, 0},
		{wrong, 0, LinkRaw, 0},
		{"", 0, LinkEthernet, 0},
	} {
		f := Frame{Data: []byte(c.data), Length: len(c.data) + c.cut, LinkType: c.link}
		checkFCS(&f)
		if f.Errors != c.want {
			t.Errorf("%+v: got %q", c, f.Errors)
		}
	}
}
