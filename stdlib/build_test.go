package stdlib_test

import (
	"bytes"
	"fmt"
	"os/exec"
	"strconv"
	"strings"
	"testing"

	"github.com/ibscript/ibscript/hw"
	"github.com/ibscript/ibscript/internal/dec"
	"github.com/ibscript/ibscript/internal/testenv"
	"github.com/ibscript/ibscript/stdlib"
)

// settings reads "bth.psn=7 payload=abc vlan".
func settings(text string) (list []dec.Setting) {
	for word := range strings.FieldsSeq(text) {
		path, value, valued := strings.Cut(word, "=")
		s := dec.Setting{Path: path}
		if n, err := strconv.ParseUint(value, 0, 64); err == nil {
			s.Kind, s.Number = dec.SetNumber, n
		} else if valued {
			s.Kind, s.Text = dec.SetText, value
		}
		list = append(list, s)
	}
	return list
}

func asFrame(b dec.Built) hw.Frame {
	return hw.Frame{LinkType: hw.LinkType(b.LinkType), Data: b.Data, Length: len(b.Data)}
}

func build(t testing.TB, text string) hw.Frame {
	t.Helper()
	b, err := program().Build(settings(text), stdlib.Carriers()...)
	if err != nil {
		t.Fatalf("%s: %v", text, err)
	}
	return asFrame(b)
}

func requireHolds(t *testing.T, origin string, f hw.Frame, cond string) {
	t.Helper()
	if got := newFields(program(), cond).of(f)[0]; got != "1" {
		t.Errorf("%s gave %x, where this is not true: %s", origin, f.Data, cond)
	}
}

// The carriers, each with the protocols that tshark must find before the BTH.
var carriers = map[string]string{
	"":                              "eth:ethertype:ip:udp:infiniband",
	"ip.src=fe80::7":                "eth:ethertype:ipv6:udp:infiniband",
	"ip.options=abcd":               "eth:ethertype:ip:udp:infiniband",
	"vlan.id=5":                     "eth:ethertype:vlan:ethertype:ip:udp:infiniband",
	"vlan[0].id=5 vlan[1].id=6":     "eth:ethertype:vlan:ethertype:vlan:ethertype:ip:udp:infiniband",
	"grh":                           "eth:ethertype:infiniband",
	"roce.version=1 vlan":           "eth:ethertype:vlan:ethertype:infiniband",
	"sll":                           "sll:ethertype:ip:udp:infiniband",
	"sll frame.link_type=276":       "sll:ethertype:ip:udp:infiniband",
	"vxlan.vni=9 ip[0].src=1.2.3.4": "eth:ethertype:ip:udp:vxlan:eth:ethertype:ip:udp:infiniband",
	"erspan.session=3":              "eth:ethertype:ip:gre:erspan:eth:ethertype:ip:udp:infiniband",
	"erspan.type=3":                 "eth:ethertype:ip:gre:erspan:eth:ethertype:ip:udp:infiniband",
	"lrh":                           "erf:infiniband",
	"lrh grh":                       "erf:infiniband",
}

func TestTsharkReadsBuiltPackets(t *testing.T) {
	transports := map[string]string{
		"reth.va=8 reth.r_key=5 payload=hello":   "bth.opcode=10 reth.va=8 reth.r_key=5 reth.dmalen=5 bth.padcnt=3",
		"reth.dma_length=64":                     "bth.opcode=12 reth.dmalen=64",
		"aeth.reason=INVALID_REQUEST aeth.msn=4": "bth.opcode=17 aeth.syndrome=97 aeth.msn=4",
		"bth.opcode=RC_ACKNOWLEDGE":              "bth.opcode=17 aeth.syndrome=31",
		"atomic_eth.compare=3 bth.dest_qp=77":    "bth.opcode=19 atomiceth.cmpdt=3 bth.destqp=77",
		"deth.q_key=6 immdt=9 payload=ab":        "bth.opcode=101 deth.q_key=6 immdt=9 bth.padcnt=2",
		"mad.mgmt_class=PERF mad.tid=11":         "bth.opcode=100 bth.destqp=1 deth.srcqp=1 deth.q_key=2147549184 mad.transactionid=11",
		"mad.hop_count=2":                        "bth.destqp=0 deth.srcqp=0 deth.q_key=0 mad.mgmtclass=129 mad.method=1",
	}
	names := []string{"frame.protocols", "_ws.malformed", "infiniband.bth.psn"}
	column := map[string]int{}
	var frames []hw.Frame
	var cases [][2]string
	for transport, want := range transports {
		for _, s := range settings(want) {
			if column[s.Path] == 0 {
				column[s.Path], names = len(names), append(names, "infiniband."+s.Path)
			}
		}
		for carrier := range carriers {
			f := build(t, carrier+" bth.psn=1234 "+transport)
			requireHolds(t, carrier+" "+transport, f, "icrc.ok && (!lrh || vcrc.ok) && !frame.malformed && !frame.truncated && (!mad || len(payload) == 256)")
			frames, cases = append(frames, f), append(cases, [2]string{carrier, transport})
		}
	}
	for i, row := range tshark(t, frames, names) {
		if !strings.HasPrefix(row[0], carriers[cases[i][0]]) || row[1] != "" || row[2] != "1234" {
			t.Errorf("%q: tshark reads %q", cases[i], row[:3])
		}
		for _, s := range settings(transports[cases[i][1]]) {
			if got := asOurs("infiniband."+s.Path, row[column[s.Path]]); got != fmt.Sprint(s.Number) {
				t.Errorf("%q: tshark reads %s as %q, want %d", cases[i], s.Path, got, s.Number)
			}
		}
	}
}

func TestScapyAgreesOnTheChecksums(t *testing.T) {
	testenv.Long(t)
	const python, script = "/usr/bin/python3", `
import sys
from scapy.layers.inet import Ether, IP
from scapy.contrib.roce import BTH
for line in sys.stdin:
    p = Ether(bytes.fromhex(line))
    p[BTH].icrc = None
    del p[IP].chksum, p[IP].len
    print(bytes(p).hex())
`
	if exec.Command(python, "-c", "import scapy.contrib.roce").Run() != nil {
		testenv.Missing(t, "scapy")
	}
	var want bytes.Buffer
	for _, text := range []string{"bth", "cnp", "mad.tid=1", "vlan reth.va=8 payload=hello ip.ecn=CE ip.ttl=3 bth.fecn=1", "aeth.kind=NAK ip.id=9", "payload=" + strings.Repeat("x", 1023)} {
		fmt.Fprintf(&want, "%x\n", build(t, text).Data)
	}
	cmd := exec.Command(python, "-c", script)
	cmd.Stdin = strings.NewReader(want.String())
	if got := must(cmd.Output()); string(got) != want.String() {
		t.Errorf("scapy makes\n%s\nof\n%s", got, &want)
	}
}

func TestBuild(t *testing.T) {
	for text, cond := range map[string]string{
		"cnp":                                    "bth.opcode == CNP && frame.length == 74 && icrc.ok",
		"bth.opcode=CNP":                         "len(cnp.reserved) == 16",
		"rdeth reth payload=a":                   "bth.opcode == RD_RDMA_WRITE_ONLY && deth",
		"xrceth ieth=4":                          "bth.opcode == XRC_SEND_ONLY_WITH_INVALIDATE",
		"aeth payload=a":                         "bth.opcode == RC_RDMA_READ_RESPONSE_ONLY",
		"aeth.kind=RNR_NAK aeth.timer=3":         "aeth.syndrome == 0x23",
		"feth.placement=PERSISTENCE|1":           "bth.opcode == RC_FLUSH && feth.placement == 3",
		"pfc.quanta[2]=4":                        "pfc.quanta[2] == 4 && frame.length == 60",
		"link.vl=1":                              "link.lpcrc == link.lpcrc_computed",
		"lrh mad":                                "lrh.vl == 15 && frame.length == 290",
		"lrh ipoib ip udp.dst_port=7":            "lrh && ipoib && udp.dst_port == 7 && icrc.ok",
		"grh.sgid=10.0.0.1":                      "grh.sgid == ::ffff:10.0.0.1",
		"lrh icrc=5":                             "icrc.value == 5 && vcrc.ok",
		"lrh vcrc=5":                             "vcrc.value == 5 && icrc.ok",
		"lrh.packet_length=3 payload=abcd":       "lrh.packet_length == 3 && frame.length == 30",
		"ip.total_length=900 payload=abcd":       "ip.total_length == 900 && udp.length == 28 && frame.length == 62",
		"bth.pad_count=0 payload=abcde":          "len(payload) == 5 && icrc.ok",
		"udp.dst_port=5 payload=abcd":            "!bth && frame.length == 62",
		"bth.opcode=0xc0 payload=abcd":           `transport.body == "abcd" && icrc.ok`,
		"bth.opcode=RC_ACKNOWLEDGE payload=abcd": `aeth && payload == "abcd"`,
	} {
		requireHolds(t, text, build(t, text), cond)
	}
}

func TestBuildRefuses(t *testing.T) {
	for text, want := range map[string]string{
		"":                                  "at least one header",
		"bht.psn=1":                         `did you mean "bth"?`,
		"bth.destqp=1":                      `did you mean "dest_qp"?`,
		"bth.opcode=RC_SEND_ONYL":           `did you mean "RC_SEND_ONLY"?`,
		"bth.psn=0x1000000":                 "does not fit",
		"bth.psn":                           "needs a value",
		"bth=1":                             "is a header",
		"bth.opcode=RC_SEND_ONLY reth.va=8": "reth does not go with the other settings: bth.opcode is RC_SEND_ONLY",
		"reth aeth":                         "aeth",
		"lrh eth":                           "lrh has no place in a packet with eth",
		"ip.src=nowhere":                    "not an address",
		"ip.src=::1 ip.dst=1.2.3.4":         "ip.dst",
		"mad payload=a":                     "because mad lies there",
		"mad.hop_count=1 mad.mgmt_class=CM": "mad.mgmt_class is CM",
		"pfc.quanta[8]=1":                   "room for 8",
		"frame.time=1 bth":                  "cannot be set",
		"lrh payload=x" + zeros(5000):       "lrh.packet_length would be",
	} {
		if _, err := program().Build(settings(text), stdlib.Carriers()...); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.40s: got %v, want %q", text, err, want)
		}
	}
}

func editFrame(f hw.Frame, text string, fix bool) (hw.Frame, error) {
	b, err := program().Edit(dec.Built{Data: f.Data, LinkType: uint32(f.LinkType)}, settings(text), fix)
	return asFrame(b), err
}

func TestEditGivesWhatBuildGives(t *testing.T) {
	for carrier := range carriers {
		for _, c := range [][2]string{
			{"reth payload=hello", "payload=hi"}, {"payload=abcd", "payload=abcdefghi"}, {"payload=abc", "payload=abcd"},
			{"aeth.syndrome=0x60", "aeth.syndrome=0x62"}, {"mad.mgmt_class=PERF mad.data=abcdef", "mad.data=xy"}, {"bth", "icrc=1"},
		} {
			got, err := editFrame(build(t, carrier+" "+c[0]), c[1], true)
			if want := build(t, carrier+" "+c[0]+" "+c[1]); err != nil || !bytes.Equal(got.Data, want.Data) {
				t.Errorf("%s %q: %v\n got %x\nwant %x", carrier, c, err, got.Data, want.Data)
			}
		}
	}
	requireHolds(t, "a let", must(editFrame(build(t, "aeth"), "aeth.kind=NAK", true)), "aeth.kind == NAK && icrc.ok")
	requireHolds(t, "a bad CRC", must(editFrame(build(t, "icrc=1"), "bth.psn=2", true)), "icrc.value == 1 && bth.psn == 2")
	if _, err := editFrame(build(t, "aeth"), "reth.va=1", true); err == nil {
		t.Error("a header that the frame lacks was edited")
	}
}

func TestEditOnCaptures(t *testing.T) {
	reader, edits := newFields(program(), "bth.psn", "icrc.ok", "vcrc.ok"), 0
	for _, path := range captures(t) {
		frames := read(t, path)
		for i, f := range frames[:min(len(frames), 40)] {
			before := reader.of(f)
			if before[0] == "" {
				continue
			}
			edits++
			psn := must(strconv.Atoi(before[0])) ^ 1
			fixed, raw := must(editFrame(f, fmt.Sprint("bth.psn=", psn), true)), must(editFrame(f, fmt.Sprint("bth.psn=", psn), false))
			fixed.Length = f.Length
			if after := reader.of(fixed); after[0] != fmt.Sprint(psn) || after[1] != before[1] || after[2] != before[2] {
				t.Fatalf("%s frame %d: %q became %q", path, i+1, before, after)
			}
			back := must(editFrame(fixed, "bth.psn="+before[0], true))
			if !bytes.Equal(back.Data, f.Data) || differing(raw.Data, f.Data) != 1 || differing(fixed.Data, f.Data) > 1+4+2 {
				t.Fatalf("%s frame %d: more than the PSN and the CRCs changed", path, i+1)
			}
		}
	}
	if edits == 0 {
		t.Error("no frame was edited")
	}
}

func differing(a, b []byte) (n int) {
	for i := range a {
		if a[i] != b[i] {
			n++
		}
	}
	return n
}

func FuzzBuild(f *testing.F) {
	for carrier := range carriers {
		f.Add(carrier+" reth.va=8 payload=hello", "payload=x ip.options=abcd bth.pad_count=1", 200)
		f.Add(carrier+" mad.hop_count=1 pfc.quanta[1]=2", "mad.data=abc", 70)
		f.Add(carrier+" mad.tid=1", "mad.data=abc eth.data=a", 70)
	}
	f.Fuzz(func(t *testing.T, text, change string, keep int) {
		b, err := program().Build(settings(text), stdlib.Carriers()...)
		if err != nil {
			return
		}
		frame := cut(asFrame(b), min(max(keep, 0), len(b.Data)))
		original := bytes.Clone(frame.Data)
		if same, err := editFrame(frame, "", true); err != nil || !bytes.Equal(same.Data, original) {
			t.Fatalf("an empty edit gave %x, %v", same.Data, err)
		}
		_, _ = editFrame(frame, change, true)
		if !bytes.Equal(frame.Data, original) {
			t.Fatal("an edit changed the original")
		}
	})
}

func BenchmarkBuild(b *testing.B) {
	for _, text := range []string{"reth.va=8 bth.psn=1 payload=hello", "lrh aeth.kind=NAK", "lrh mad.hop_count=1"} {
		list, p := settings(text), program()
		b.Run(text, func(b *testing.B) {
			for b.Loop() {
				must(p.Build(list, stdlib.Carriers()...))
			}
		})
	}
}
