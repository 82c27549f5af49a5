package baseline_test

import (
	"maps"
	"slices"
	"testing"

	"github.com/ibscript/ibscript/report/baseline"
	"github.com/ibscript/ibscript/runtime"
)

func TestTracesPairByTheEndsOfTheirPaths(t *testing.T) {
	earlier := runtime.NewReport(verify("old/a/x.pcap", 1), verify(`old\b\x.pcap`, 1), verify("old/gone.pcap", 1))
	want := map[string]string{"new/a/x.pcap": "old/a/x.pcap", "new/b/x.pcap": `old\b\x.pcap`, "new/extra.pcap": ""}
	pairing := baseline.Pair(earlier, slices.Collect(maps.Keys(want)))
	var results []*runtime.Result
	for path, old := range want {
		result := verify(path, 1)
		pairing.Compare(result)
		if result.Baseline.Path != old {
			t.Errorf("%s was paired with %q, not %q", path, result.Baseline.Path, old)
		}
		results = append(results, result)
	}
	report := pairing.Report(results...)
	if report.Verdict != runtime.Inconclusive || !slices.Equal(report.Missing, []string{"old/gone.pcap"}) {
		t.Errorf("got %s, lacking %q", report.Verdict, report.Missing)
	}
}
