package stdlib_test

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/ibscript/ibscript/hw"
	"github.com/ibscript/ibscript/internal/testenv"
	"github.com/ibscript/ibscript/lang"
	"github.com/ibscript/ibscript/runtime"
	"github.com/ibscript/ibscript/stdlib"
)

var (
	engine = sync.OnceValue(func() *runtime.Engine { return must(stdlib.NewEngine(stdlib.Options{RoCEPort: 5000})) })
	checks = sync.OnceValue(func() *runtime.Script { return must(engine().Compile(runtime.Options{}, stdlib.DefaultChecks)) })
)

func verify(t *testing.T, script *runtime.Script, frames ...hw.Frame) *runtime.Result {
	t.Helper()
	result, err := script.Verify(t.Context(), hw.Frames(frames), runtime.RunOptions{})
	if err != nil {
		t.Fatal(err)
	}
	return result
}

// fired lists the findings as "rule@frame".
func fired(result *runtime.Result) string {
	var names []string
	for _, f := range result.Findings {
		names = append(names, fmt.Sprintf("%s@%d", f.Rule, f.Frame))
	}
	slices.Sort(names)
	return strings.Join(names, " ")
}

func TestChecksOnCaptures(t *testing.T) {
	for _, path := range captures(t) {
		name, want := filepath.Base(path), ""
		switch {
		case name == "corrupt-icrc.pcap":
			want = "link.icrc@5"
		case name == "icrc_ip_identification.pcap":
			want = "link.icrc@3"
		case strings.Contains(name, "_mirror_"):
			want = "link.crc-altered@"
		}
		result := verify(t, checks(), read(t, path)...)
		result.Findings = slices.DeleteFunc(result.Findings, func(f runtime.Finding) bool { return f.Severity == runtime.Info })
		if got := fired(result); !strings.HasPrefix(got, want) || len(result.Findings) != strings.Count(want, "@") {
			t.Errorf("%s: got %q, want %q", name, got, want)
		}
		verdict := runtime.Pass
		if strings.Contains(want, "link.icrc") {
			verdict = runtime.Fail
		} else if strings.HasPrefix(name, "ipoib") {
			verdict = runtime.Inconclusive
		}
		if result.Verdict != verdict {
			t.Errorf("%s: verdict %s, want %s", name, result.Verdict, verdict)
		}
	}
}

func TestEachRuleFires(t *testing.T) {
	const datagram = "6400ffff 00ffffff 00000007 00000005 00000013 "
	broken := frame(hw.LinkEthernet, "")
	broken.Malformed = "the record is too short"
	flagged := local(send)
	flagged.Errors = hw.ErrorSymbol | hw.ErrorReceive
	untested := map[string]bool{}
	for _, r := range checks().Rules() {
		untested[r.ID] = r.ID != "link.crc-altered"
		if r.Why == "" || len(r.Causes) == 0 || r.Next == "" {
			t.Errorf("%s lacks why, causes or next", r.ID)
		}
	}
	for _, c := range []struct {
		frame      hw.Frame
		rule, says string
	}{
		{damaged(roce(send), 4, "01020304"), "link.icrc", fmt.Sprintf("0x01020304, expected 0x%x", roce(send).Data[58:])},
		{damaged(local(send), 2, "0102"), "link.vcrc", fmt.Sprintf("0x0102, expected 0x%x", local(send).Data[28:])},
		{local(send, edit{4, "0008"}), "link.length", "30 bytes, expected 34"},
		{frame(hw.LinkInfiniBand, "%x 0000", local(send).Data), "link.length", "32 bytes, expected 30"},
		{local("0a00ffff 00000012 00000007 00000000"), "link.length", "20 bytes from the BTH through the ICRC, expected at least 32"},
		{local(""), "link.length", "4 bytes from the BTH through the ICRC, expected at least 16"},
		{local(send, edit{0, "01"}), "link.header", "version is 1, expected 0"},
		{local(send, edit{2, "0000"}), "link.header", "DLID"},
		{local(send, edit{6, "c001"}), "link.header", "0xc001"},
		{global(send, edit{8, "40"}), "link.header", "version is 4, expected 6"},
		{global(send, edit{14, "11"}), "link.header", "0x11, expected 0x1b"},
		{global(send, edit{12, "0010"}), "link.header", "16, expected 20"},
		{local(send, edit{0, "f0"}), "link.vl15", "VL 15, expected a data VL"},
		{local(toQP0 + "01010101" + zeros(252)), "link.vl15", "VL 0, expected VL 15"},
		{local(datagram, edit{2, "c000"}), "link.multicast", "no GRH"},
		{global(send, edit{2, "c000"}), "link.multicast", "RC_SEND_ONLY, expected a UD send"},
		{global(datagram, edit{2, "c000"}, edit{53, "000012"}), "link.multicast", "0x000012, expected 0xffffff"},
		{roce(toQP1 + "01070203"), "link.malformed", "mad"},
		{flagged, "link.symbol", "SYMBOL|RECEIVE"},
		{broken, "link.malformed", "the record is too short"},
		{roce(send, edit{24, "0018"}), "roce.length", "24, expected 28"},
		{roce(send, edit{6, "2000"}), "roce.length", "fragments"},
		{roce("1130ffff 00000012 00000007 1f000001"), "roce.length", "20 bytes from the BTH through the ICRC, expected at least 23"},
		{roce("460000000000000000000000"+send[:8], edit{0, "46"}, edit{24, "c00012b7 0018 0000 0400ffff 00000012 00000007"}), "roce.length", "24 bytes, expected 20"},
		{roce("8100ffff 40000012 00000007" + zeros(12)), "roce.cnp-format", "PSN 7 and 12 reserved bytes, expected 0 and 16"},
		{roce(send, edit{22, "1388"}), "roce.udp-port", "5000, expected 4791"},
		{roce(send, edit{1, "03"}), "roce.ecn", "192.0.2.1 to 192.0.2.2: 1 of the capture's 2"},
		{roce(send, edit{29, "01"}), "bth.opcode", "version is 1, expected 0"},
		{roce(send, edit{28, "2c"}), "bth.opcode", "0x2c is reserved, expected one that UC defines"},
		{roce(send, edit{30, "8000"}), "bth.pkey", "0x8000"},
		{roce(toQP1+"01070203"+zeros(252), edit{40, "00000001"}), "ud.qkey", "0x00000001, expected 0x80010000"},
	} {
		delete(untested, c.rule)
		result := verify(t, checks(), roce(send), local(send), c.frame)
		if got := fired(result); got != c.rule+"@3" || !strings.Contains(result.Findings[0].Message, c.says) {
			t.Errorf("%x: got %+v, want %s saying %q", c.frame.Data, result.Findings, c.rule, c.says)
		}
	}
	for id, lacking := range untested {
		if lacking {
			t.Errorf("no frame makes %s fire", id)
		}
	}
}

func TestLegalOdditiesRaiseNothing(t *testing.T) {
	frames := []hw.Frame{
		local("d330ffff 00000012 00000007"),
		roce("4a30ffff 00000012 00000007 11000021"),
		roce("5f00ffff 00000012 00000007"),
		roce("8100ffff 40000012 00000000" + zeros(16)),
		roce(send, edit{30, "7fff"}),
		local(toQP0+"01810101"+zeros(252), edit{0, "f0"}, edit{2, "ffff"}, edit{6, "ffff"}, edit{10, "0000"}),
		withVCRC(unhex("0000 c000 000a 0001 0000 0800" + ping)),
		cut(local(send), 28),
		cut(local(send+zeros(64)), 60),
		cut(local(send+zeros(128)), 60),
		ethernet(unhex("4100 0014 00014000 4006 0000 c0000201 c0000202")),
	}
	for _, whole := range framings() {
		for n := range len(whole.Data) + 1 {
			snapped := cut(whole, n)
			if frames = append(frames, snapped); whole.LinkType == hw.LinkInfiniBand {
				frames[len(frames)-1].Length = whole.Length
			}
		}
	}
	if result := verify(t, checks(), frames...); result.Verdict != runtime.Pass || len(result.Findings) > 0 {
		t.Errorf("%s: %+v", result.Verdict, result.Findings)
	}
}

func TestAlteredCRCs(t *testing.T) {
	each := func(frames []hw.Frame, change func(hw.Frame) hw.Frame) (changed []hw.Frame) {
		for _, f := range frames {
			changed = append(changed, change(f))
		}
		return changed
	}
	over := func(fromEnd int, bytes string) func(hw.Frame) hw.Frame {
		return func(f hw.Frame) hw.Frame { return damaged(f, fromEnd, bytes) }
	}
	const second, third = "0400ffff 00000012 00000008 61626364", "0400ffff 00000012 00000009 61626364"
	good, native := []hw.Frame{roce(send), roce(second), roce(third)}, []hw.Frame{local(send), local(second), local(third)}
	zeroed, anonymised, mirrored := each(good, over(4, "00000000")), each(good, over(36, "0a")), each(good, over(28, "12b7"))
	const warning, errors = "link.crc-altered@1", "link.icrc@1 link.icrc@2 link.icrc@3"
	for name, c := range map[string]struct {
		frames []hw.Frame
		want   string
	}{
		"zeroed":                  {zeroed, warning},
		"one frame, zeroed":       {zeroed[:1], warning},
		"another placeholder":     {each(good[:2], over(4, "deadbeef")), warning},
		"both CRCs zeroed":        {each(native, over(6, zeros(6))), warning},
		"VCRCs zeroed":            {each(native, over(2, "0000")), warning},
		"anonymised":              {anonymised, warning},
		"anonymised, some cut":    {append(slices.Clone(anonymised), cut(roce(send), 58)), warning},
		"two frames, mirrored":    {mirrored[:2], warning},
		"one frame, corrupt":      {anonymised[:1], "link.icrc@1"},
		"two frames, corrupt":     {anonymised[:2], "link.icrc@1 link.icrc@2"},
		"one zero among good":     {append(zeroed[:1:1], good...), "link.icrc@1"},
		"one good among bad":      {append(slices.Clone(anonymised), good[0]), errors},
		"bad ICRCs in good VCRCs": {each(native, func(f hw.Frame) hw.Frame { return withVCRC(damaged(f, 8, "ff").Data[:28]) }), errors},
	} {
		result := verify(t, checks(), c.frames...)
		if got := fired(result); got != c.want || (result.Verdict == runtime.Pass) != (c.want == warning) {
			t.Errorf("%s: %s with %q, want %q", name, result.Verdict, got, c.want)
		}
	}
	strict := must(engine().Compile(runtime.Options{Params: map[string]string{"altered_crc_frames": "0"}}, stdlib.DefaultChecks))
	if got := fired(verify(t, strict, zeroed...)); got != errors {
		t.Errorf("with altered_crc_frames=0: %q", got)
	}
}

func TestAFlippedBitIsFoundAtItsFrame(t *testing.T) {
	frames := read(t, testenv.Captures(t, "public", "roce_hw_mixed_v1_v2_sniffer_gaps.pcap"))[:40]
	for i := range frames {
		last := &frames[i].Data[len(frames[i].Data)-5]
		*last ^= 1
		if got, want := fired(verify(t, checks(), frames...)), fmt.Sprint("link.icrc@", i+1); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
		*last ^= 1
	}
}

func TestAWrongLengthOnEveryFrameIsNoSilentCut(t *testing.T) {
	f := local(send, edit{4, "0008"})
	if got := fired(verify(t, checks(), f, f)); got != "link.length@1 link.length@2" {
		t.Errorf("got %q", got)
	}
}

func TestPSNDiffInStarlark(t *testing.T) {
	script := must(engine().CompileSource(runtime.Options{}, lang.Source{Name: "t.star", Text: `
r = rule("t", "PSNs wrap")
on("bth", lambda p: r.report("%d %d" % (psn_diff(p.bth.psn, 0xffffff), psn_diff(-1, p.bth.psn))))`}))
	if got := verify(t, script, roce(send)).Findings; len(got) != 1 || got[0].Message != "8 -8" {
		t.Errorf("got %+v", got)
	}
}

func BenchmarkChecks(b *testing.B) {
	frames := slices.Repeat([]hw.Frame{roce(send + zeros(64)), roce("1100ffff 00000012 00000007 1f000001")}, 50_000)
	for i := range frames {
		frames[i] = frames[i].Clone()
	}
	for b.Loop() {
		must(checks().Verify(b.Context(), hw.Frames(frames), runtime.RunOptions{}))
	}
	b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*len(frames)), "ns/frame")
}
