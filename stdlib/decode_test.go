package stdlib_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/ibscript/ibscript/hw"
	"github.com/ibscript/ibscript/internal/dec"
	"github.com/ibscript/ibscript/internal/handle"
	"github.com/ibscript/ibscript/stdlib"
	"github.com/ibscript/ibscript/stdlib/internal/wire"
)

// framings holds the packet "send" in every wrapping.
func framings() map[string]hw.Frame {
	ip, inner := overIP(send), roce(send).Data
	v1 := withICRC(unhex("60000000 0014 1b40"+gids+send), 0, wire.GlobalICRC)
	v6 := withICRC(unhex("60000000 001c 1140"+gids+"c000 12b7 001c 0000"+send), 0, wire.IPICRC)
	gre := func(header string, data []byte) hw.Frame { return ethernet(ipv4(47, unhex("%s %x", header, data))) }
	return map[string]hw.Frame{
		"local":               local(send),
		"global":              global(send),
		"RoCEv2":              roce(send),
		"IPv6":                frame(hw.LinkEthernet, macs+"86dd %x", v6),
		"RoCEv1 with FCS":     frame(hw.LinkEthernet, macs+"8915 %x 01020304", v1),
		"stacked VLANs":       frame(hw.LinkEthernet, macs+"88a8 0005 8100 6006 0800 %x", ip),
		"RoCEv1 under VLAN":   frame(hw.LinkEthernet, macs+"8100 6006 8915 %x", v1),
		"raw IPv4":            frame(hw.LinkRaw, "%x", ip),
		"raw IPv6":            frame(229, "%x", v6),
		"cooked v1":           frame(hw.LinkLinuxSLL, "0004 0001 0006 0200000000010000 8100 0006 0800 %x", ip),
		"cooked v2":           frame(hw.LinkLinuxSLL2, "8915 0000 00000002 0001 04 06 0200000000010000 %x", v1),
		"ERSPAN I":            gre("000088be", inner),
		"ERSPAN II":           gre("100088be 00000001 10060007 00000003", inner),
		"ERSPAN III":          gre("100022eb 00000001 20060007 00000009 00000006", inner),
		"ERSPAN III platform": gre("100022eb 00000001 20060007 00000009 00000007 0c00000000000000", inner),
		"GRE with a key":      gre("a0006558 00000000 00000009", inner),
		"IPv6 in IPv4":        ethernet(ipv4(41, v6)),
		"VXLAN":               ethernet(udp(4789, unhex("08000000 00002a00 %x", inner))),
		"RoCEv1 in VXLAN":     ethernet(udp(4789, unhex("08000000 00002a00"+macs+"8915 %x", v1))),
	}
}

func TestEveryFraming(t *testing.T) {
	r := newFields(program(), "bth.psn", "payload", "icrc.ok", "frame.truncated", "frame.malformed")
	frames := framings()
	// tshark unwraps neither of these.
	frames["Spectrum mirror"] = ethernet(ipv4(47, unhex("00008949 %s %x", zeros(22), roce(send).Data)))
	frames["RSPAN"] = withVCRC(unhex("0000 0009 000b 0008 0000 1123 00000000 %x", local(send).Data[:28]))
	for name, f := range frames {
		if got, want := r.of(f), []string{"7", "61626364", "1", "0", "0"}; !slices.Equal(got, want) {
			t.Errorf("%s: got %q, want %q", name, got, want)
		}
	}
}

func TestACutFrameIsNeitherMalformedNorCorrupt(t *testing.T) {
	r := newFields(program(), "frame.malformed", "icrc.ok", "vcrc.ok")
	for name, whole := range framings() {
		for n := range len(whole.Data) {
			for _, length := range []int{n, whole.Length} {
				f := cut(whole, n)
				f.Length = length
				if got := r.of(f); got[0] != "0" || got[1] == "0" || got[2] == "0" {
					t.Errorf("%s, %d of %d bytes: malformed, ICRC and VCRC are %q", name, n, length, got)
				}
			}
		}
	}
}

var layouts = []struct {
	frame hw.Frame
	holds string
}{
	{local("aa00ffff 00000012 00000007 00000033 0000000000001000 00000044 00000004 61626364"), `xrceth.xrc_srq == 0x33 && reth.r_key == 0x44 && payload == x"61626364"`},
	{local("b100ffff 00000012 00000007 62000009"), "!xrceth && aeth.reason == REMOTE_ACCESS_ERROR && !has(aeth.credit) && aeth.msn == 9 && !payload"},
	{local("1c00ffff 00000012 00000007 00000012 0000000000001000 00000044 00000040"), "feth.selectivity == REGION && feth.placement.PERSISTENCE && reth.dma_length == 64"},
	{local("1d00ffff 00000012 00000007 0000000000001000 00000044 00000008 0102030405060708"), "reth.va == 0x1000 && len(payload) == 8"},
	{local("0400ffff 00000012 00000007"), "len(payload) == 0"},
	{local("4400ffff 00000012 00000007 00000021 00000005 00000013 61626364"), "rdeth.ee_context == 0x21 && deth.src_qp == 0x13 && len(payload) == 4"},
	{local("4a30ffff 00000012 00000007 00000021"), "bth.vendor && !rdeth && icrc.ok && !frame.malformed"},
	{local("5100ffff 00000012 00000007 10000021 1f000001"), "!aeth && icrc.ok && !frame.malformed"},
	{local("d330ffff 00000012 00000007"), "bth.vendor && !payload && icrc.ok && !frame.malformed"},
	{local("0a00ffff 00000012 00000007 00000000"), "transport.too_short && frame.malformed && icrc.ok"},
	{roce("8100ffff 40000012 00000000" + zeros(16)), "bth.becn && len(cnp.reserved) == 16 && !payload"},
	{local("6400ffff 00000012 00000007 00000005 00000013 08000000" + ping), "ipoib && ip.protocol == ICMP && !ipv6 && !has(ipv6.src) && !mad"},
	{local("0400ffff 00000012 00000007 08000000" + ping + "00000000"), "!ipoib && !ip"},
	{local(toQP0 + "01810181 80040102" + zeros(248)), "mad.direction && mad.status == 4 && mad.hop_count == 2 && len(mad.data) == 64"},
	{local(toQP1 + "01030212" + zeros(252)), "mad.method == GET_TABLE && len(mad.data) == 200"},
	{local(toQP1 + "01040101" + zeros(252)), "len(mad.data) == 192"},
	{local(toQP1 + "01090101" + zeros(252)), "len(mad.data) == 232"},
	{local(toQP1 + "01320101" + zeros(252)), "len(mad.data) == 216"},
	{withVCRC(unhex("0000 0002 000a 0001 0000 0800" + ping)), "rwh && ip.dst == 192.0.2.2 && vcrc.ok && !icrc"},
	{withVCRC(unhex("0001 0002 000c 0001 60000000 0000 3b40" + gids)), "ipv6.src == fe80::1 && vcrc.ok && !bth"},
	{cut(local(send), 28), "icrc.ok && !vcrc && !frame.truncated"},
	{frame(hw.LinkFlowControl, "1123 4567 89ab"), "link.op == INIT && link.fctbs == 0x123 && link.vl == 4 && link.fccl == 0x567"},
	{frame(hw.LinkEthernet, macs+"8808 0101 0008 0000 0000 0000 ffff %s", zeros(34)), "pfc.enabled == 8 && pfc.quanta[3] == 0xffff"},
	{frame(hw.LinkEthernet, macs+"8808 0001 0100 %s", zeros(42)), "pause.quanta == 256"},
	{ethernet(unhex("4500 0000 00014000 4006 0000 c0000201 c0000202 %s", zeros(20))), "ip.payload_length == 20 && !frame.malformed"},
	{roce(send, edit{20, "12b7 0035"}), "udp && !roce"},
	{roce(send, edit{6, "0010"}), "ip && !udp"},
	// A mirror cut this frame before it wrapped it.
	{ethernet(ipv4(47, unhex("000088be %x", roce(send + zeros(64)).Data[:70]))), "bth.psn == 7 && len(payload) == 68 && frame.truncated && !frame.malformed && !known(icrc.ok)"},
}

func TestLayouts(t *testing.T) {
	r := newFields(program())
	for _, c := range layouts {
		if must(program().Condition(dec.Plain("test", c.holds))).Matcher().Eval(r.decode(c.frame)) != dec.True {
			t.Errorf("%s does not hold for %x", c.holds, c.frame.Data)
		}
	}
}

// The length that the checks demand of an opcode is the length that its headers take.
func TestExtensionLengthIsWhatTheHeadersTake(t *testing.T) {
	r := newFields(program(), "bth.standard", "bth.extension_length + len(payload)")
	named := program().Enum("opcode").ByValue
	for opcode, f := range everyOpcode() {
		m := named[uint64(opcode)]
		standard := m != nil && !strings.HasSuffix(m.Name, "CNP")
		if got := r.of(f); (got[0] == "1") != standard || standard && got[1] != "48" {
			t.Errorf("opcode %#x: standard, and bytes accounted for: %q", opcode, got)
		}
	}
}

func TestRoCEPortAddsToTheUsualOne(t *testing.T) {
	r := newFields(handle.Of(must(stdlib.Program(stdlib.Options{RoCEPort: 4789}))), "icrc.ok")
	for _, f := range []hw.Frame{roce(send), roce(send, edit{22, "12b5"})} {
		if got := r.of(f); got[0] != "1" {
			t.Errorf("%x: icrc.ok is %q", f.Data, got[0])
		}
	}
}

func TestEverythingIsDocumented(t *testing.T) {
	for _, h := range program().Headers() {
		if h.Doc == "" {
			t.Errorf("%s has no doc string", h.Name)
		}
		for _, f := range h.Fields {
			if f.Doc == "" {
				t.Errorf("%s has no doc string", f.FullName())
			}
		}
	}
}

func samples() (frames []hw.Frame) {
	for _, f := range framings() {
		frames = append(frames, f)
	}
	for _, c := range layouts {
		frames = append(frames, c.frame)
	}
	return frames
}

func TestDecodingAllocatesNothing(t *testing.T) {
	r, frames, matched := newFields(program()), samples(), 0
	m := must(program().Condition(dec.Plain("test", "icrc.ok && !(vcrc.ok == 0) && psn_diff(bth.psn, 0xffffff) == 8"))).Matcher()
	pass := func() {
		for _, f := range frames {
			if m.Eval(r.decode(f)) == dec.True {
				matched++
			}
		}
	}
	pass()
	if allocs := testing.AllocsPerRun(20, pass); allocs != 0 || matched < len(framings()) {
		t.Errorf("%v allocations in %d frames, of which %d matched", allocs, len(frames), matched)
	}
}

// FuzzDecoders reads every field, and demands that a decoder with a warm cache agrees with a new one.
func FuzzDecoders(f *testing.F) {
	for _, s := range samples() {
		f.Add(uint32(s.LinkType), s.Data, uint8(0))
	}
	var names []string
	for _, h := range program().Headers() {
		for _, field := range h.Fields {
			if field.Type.Kind != dec.KindHeader {
				names = append(names, field.FullName())
			}
		}
	}
	warm, views := newFields(program(), names...), []*dec.View{program().SummaryView(), program().TreeView(true)}
	f.Fuzz(func(t *testing.T, link uint32, data []byte, missing uint8) {
		input := hw.Frame{LinkType: hw.LinkType(link), Data: data, Length: len(data) + int(missing)}
		got := warm.of(input)
		for _, view := range views {
			view.Lines(warm.packet)
		}
		fresh := newFields(program()).decode(input)
		if a, b := dec.Describe(warm.packet.Shape), dec.Describe(fresh.Shape); a != b || !slices.Equal(warm.packet.Pos, fresh.Pos) {
			t.Errorf("cached as %s %v, decoded as %s %v", a, warm.packet.Pos, b, fresh.Pos)
		}
		if again := warm.of(input); !slices.Equal(got, again) {
			t.Errorf("first %q, then %q", got, again)
		}
	})
}

func BenchmarkProgram(b *testing.B) {
	for b.Loop() {
		handle.Of(must(stdlib.Program(stdlib.Options{})))
	}
}
