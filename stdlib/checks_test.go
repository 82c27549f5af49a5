package stdlib_test

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/ibscript/ibscript/hw"
	"github.com/ibscript/ibscript/internal/testenv"
	"github.com/ibscript/ibscript/lang"
	"github.com/ibscript/ibscript/runtime"
	"github.com/ibscript/ibscript/scripts"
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

// symptoms are the warnings that a capture's injected faults call for.
var symptoms = map[string][]string{
	"big-switchloss":          {"smp.trap"},
	"cm-reject-consumer":      {"cm.reject"},
	"cm-reject-no-listener":   {"cm.reject"},
	"cm-retry-rep":            {"cm.timeout"},
	"cm-retry-rep.prefault":   {"cm.timeout"},
	"cm-retry-req.prefault":   {"cm.timeout"},
	"srp-abort":               {"srp.abnormal"},
	"srp-login-rejected":      {"cm.reject"},
	"lossy-sweep":             {"mad.unanswered", "mad.retry", "fabric.slow-link"},
	"small-ibnetdiscover":     {"fabric.slow-link"},
	"small-ibqueryerrors":     {"perf.counter", "fabric.slow-link"},
	"small-linkflap":          {"smp.trap", "fabric.slow-link"},
	"small-lossy-tools":       {"mad.unanswered", "mad.retry", "perf.counter", "fabric.slow-link"},
	"small-saquery":           {"fabric.slow-link"},
	"small-saquery-at-sm":     {"fabric.slow-link"},
	"small-sweep":             {"fabric.slow-link"},
	"small-sweep-hostview":    {"fabric.slow-link", "smp.outbound"},
	"twosm-handover":          {"fabric.slow-link"},
	"small-osmtest-multicast": {"mad.status"},
	"small-perfquery":         {"perf.counter"},
	"small-status":            {"mad.status"},
}

func TestChecksOnCaptures(t *testing.T) {
	testenv.Long(t)
	for _, path := range captures(t) {
		name, want := filepath.Base(path), ""
		switch {
		case name == "corrupt-icrc.pcap":
			want = "link.icrc@5"
		case name == "icrc_ip_identification.pcap":
			want = "link.crc-mistake@3 link.icrc@3"
		case strings.Contains(name, "_mirror_"):
			want = "link.crc-altered@"
		case name == "rocev2_soft_read_span_fault.pcapng":
			want = "rc.ack-unsent@11 rc.retransmit-differs@10 roce.ip-header@2"
		case name == "rocev1_aeth.pcap":
			want = "rc.nak-sequence@4 rc.rnr@3"
		}
		result := verify(t, checks(), read(t, path)...)
		for _, rule := range symptoms[strings.TrimSuffix(name, ".pcap")] {
			if !strings.Contains(fired(result), rule+"@") {
				t.Errorf("%s: %s did not fire", name, rule)
			}
		}
		result.Findings = slices.DeleteFunc(result.Findings, func(f runtime.Finding) bool {
			if aboutTransport(f) && filepath.Base(filepath.Dir(path)) == "roce" {
				return true // TestEachLabFaultIsOneFindingAtItsFrame has these
			}
			return f.Severity == runtime.SeverityInfo || slices.Contains(symptoms[strings.TrimSuffix(name, ".pcap")], f.Rule)
		})
		if got := fired(result); !strings.HasPrefix(got, want) || len(result.Findings) != strings.Count(want, "@") {
			t.Errorf("%s: got %q, want %q", name, got, want)
		}
		verdict := runtime.Pass
		if strings.Contains(want, "link.icrc") || strings.Contains(want, "rc.retransmit-differs") {
			verdict = runtime.Fail
		} else if strings.HasPrefix(name, "ipoib") || strings.Contains(name, "_dc_") {
			verdict = runtime.Inconclusive
		}
		// The package verdicts has the verdicts of the RoCE lab.
		if result.Verdict != verdict && filepath.Base(filepath.Dir(path)) != "roce" {
			t.Errorf("%s: verdict %s, want %s", name, result.Verdict, verdict)
		}
	}
}

func TestEachRuleIsExplainedAndTested(t *testing.T) {
	var tests strings.Builder
	for _, name := range must(fs.Glob(scripts.FS, "checks/*_test.star")) {
		tests.Write(must(scripts.FS.ReadFile(name)))
	}
	// Taps are found only in files, which a script's test cannot merge.
	tests.Write(must(os.ReadFile("merged_test.go")))
	for _, r := range checks().Rules() {
		if r.Why == "" || len(r.Causes) == 0 || r.Next == "" {
			t.Errorf("%s lacks why, causes or next", r.ID)
		}
		if !strings.Contains(tests.String(), `"`+r.ID) {
			t.Errorf("no test of the checks names %s", r.ID)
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
		cut(local("0400ffff 00000013 00000007"+zeros(68)), 60),
		cut(local("0400ffff 00000013 00000008"+zeros(132)), 60),
		ethernet(unhex("4100 0014 00014000 4006 0000 c0000201 c0000202")),
	}
	for _, whole := range framings() {
		for n := range len(whole.Data) + 1 {
			snapped := cut(whole, n)
			snapped.Length = whole.Length
			frames = append(frames, snapped)
		}
	}
	result := verify(t, checks(), frames...)
	// The cuts are all of one request, so it does come again and again.
	result.Findings = slices.DeleteFunc(result.Findings, func(f runtime.Finding) bool {
		return f.Rule == "rc.duplicate" || f.Rule == "rc.retransmit" || f.Rule == "rc.retransmit-data"
	})
	if result.Verdict == runtime.Fail || len(result.Findings) > 0 {
		t.Errorf("%s: %+v", result.Verdict, result.Findings)
	}
}

// The scripts' own tests get their CRCs from the decoders that judge them. These frames do not.
func TestCRCsOfFramesLaidOutByteByByte(t *testing.T) {
	const next = "0400ffff 00000012 00000008 61626364"
	result := verify(t, checks(), roce(send), global(send), damaged(roce(next), 4, "01020304"), damaged(local(next), 2, "0102"))
	if got := fired(result); got != "link.icrc@3 link.vcrc@4" {
		t.Errorf("got %q", got)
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
