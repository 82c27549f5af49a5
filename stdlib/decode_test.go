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

func overIPv6(next int, format string, args ...any) hw.Frame {
	data := unhex(format, args...)
	return frame(hw.LinkEthernet, macs+"86dd 60000000 %04x %02x40 %s %x", len(data), next, gids, data)
}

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
		"IPv4 in IPv6":        overIPv6(4, "%x", ip),
		"SRv6":                overIPv6(43, "2904 0401 0100 0000"+gids+"%x", v6),
		"SRv6 with a TLV":     overIPv6(43, "0405 0401 0100 0000"+gids+"0406000000000000 %x", ip),
		"SRv6 after options":  overIPv6(0, "2b00 0104 00000000 0404 0400 0100 0000"+gids+"%x", ip),
		"Ethernet in SRv6":    overIPv6(43, "8f04 0400 0100 0000"+gids+"%x", inner),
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
	{overIPv6(43, "0404 0401 0100 0000"+gids+"%x", overIP(send)), "srh.segments_left == 1 && srh.segments[1] == fe80::2 && ip.src == 192.0.2.1"},
	{overIPv6(43, "1104 0401 0100 0000"+gids+"c000 12b7 0018 0000"+send), "udp.dst_port == 4791 && !roce && !frame.malformed"},
	{frame(hw.LinkEthernet, macs+"86dd 66b00000 0030 0440 %s %x", gids, overIP(send)), "roce.ecn == CE && roce.dscp == 26 && ip.ecn == NOT_ECT"},
	{ethernet(udp(6343, unhex("00000005 00000001 0a000009 00000000 00000007 00000001 00000000"))), "sflow.agent == 10.0.0.9 && sflow.sequence == 7"},

	// MRC. The bytes follow another implementation's offsets, not our layouts.
	{roce("c600ffff 00000012 00000007 00010002 0000000000001000 00000044 00002000 61626364"),
		"mrc.opcode == WRITE_FIRST && !mrc.retransmit && mrc_write.msn == 2 && mrc_write.dma_length == 8192 && len(mrc_write.data) == 4 && icrc.ok"},
	{roce("cb10ffff 00000012 b0000007 00010002 12348001 0000000000001000 00000044 00000003 00000009 61626300"),
		`mrc.retransmit && mrc_write.time == 0x1234 && mrc_write.resolution && mrc_write.va == 0x1000 && mrc_write.immediate == 9 && mrc_write.data == x"616263"`},
	{roce("d100ffff 00000012 00000007 1f000005"), "mrc.opcode == ACKNOWLEDGE && mrc.msn == 5 && !aeth"},
	{roce("dc00ffff 00000012 00000000 0042fffe 0000c001 00110012 00000105 00030002 8000000000000001 12340009 85000100"),
		`mrc_sack.mark == ALWAYS_SKIP && mrc_sack.answers_probe && mrc_sack.trigger_offset == -2 && mrc_sack.dst_id == 0x12 && mrc_sack.cumulative_psn == 0x105
		&& mrc_sack.window == 3 && mrc_sack.bitmap == 0x8000000000000001 && mrc_sack.out_of_order == 9 && mrc_sack.penalty == 5 && mrc_sack.received == 256`},
	{roce("dd00ffff 00000012 00000000 00000207 0000c001 00110012 00000105 20001234", edit{24, "0428"}),
		"mrc_nack.reason == TRIMMED_AT_LAST_HOP && mrc_nack.psn == 0x105 && mrc_nack.echoed_time == 0x1234 && !trim && icrc.ok"},
	{roce("de00ffff 00000012 00000000 00000007 00050000 00110012 12340001"), "mrc_probe.id == 5 && mrc_probe.dst_id == 0x12 && mrc_probe.time_type == 1"},
	{roce("d800ffff 00000002 00000000 00010007 000000f0 00000000 12340001"), "mrc_endpoint.operation == PATH_PROBE && mrc_endpoint.ports == 0xf0"},
	{roce("d900ffff 00000002 00000000 0004" + zeros(26) + "1234" + zeros(6)), "mrc_endpoint.operation == PATH_PROBE && mrc_endpoint.echoed_time == 0x1234"},
	{roce("d100ffff 00000012 00000007 1f000005", edit{22, "136b"}), "udp.dst_port == 4971 && mrc && icrc.ok"},
	{roce(send, edit{22, "136b"}), "udp && !roce"},
	{roce("dc00ffff 00000012 00000007 61626364"), "bth.vendor && !mrc && !frame.malformed"},
	{local("d100ffff 00000012 00000007 1f000005"), "bth.vendor && !mrc"},

	// Ultra Ethernet, likewise.
	{ethernet(udp(4793, unhex("119c fffe 01000007 0011 0003 01030005 0100002a 00060007 0000000000001000 00000003 0000000000000044 %s 00002000 61626364", zeros(8)))),
		`uet.type == RUD_REQUEST && uet.retransmit && uet.syn && uet.start_offset == 3 && uet.psn == 0x1000007 && uet_request.operation == WRITE && uet_request.start
		&& uet_request.job == 42 && uet_request.resource == 7 && uet_request.key == 0x44 && uet_request.length == 8192 && len(uet_request.data) == 4`},
	{ethernet(ipv4(253, unhex("c0010000 4220 0002 00000007 0012 0011 0004 fffd 0000000000000005 %s 01010005 0100002a 00002000", zeros(8)))),
		"uet.entropy == 0xc001 && uet.type == ACK_CC && uet.marked && uet.window == 4 && uet.bitmap == 5 && uet_response.code == 1 && uet_response.modified_length == 8192"},
	{ethernet(udp(4793, unhex("5000 0107 00000007 0012 0011 00000000"))), "uet.code == TRIMMED && uet.psn == 7 && len(uet.data) == 0"},
	{ethernet(udp(4793, unhex("5b80 0000 00000007 0011 0012 00000100"))), "uet.control == CREDIT && uet.value == 256 && !uet_request && !frame.truncated"},
	{ethernet(udp(4793, unhex("2080 0000 00000009 02030040 0000002a 00060007 0000000000001000"))), "uet.packet_id == 9 && uet_request.operation == READ && uet_request.length == 64"},
	{ethernet(udp(4793, unhex("ffff0000"))), "udp && !uet"},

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
