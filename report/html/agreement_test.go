package html

import (
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/ibscript/ibscript/hw"
	"github.com/ibscript/ibscript/internal/testenv"
	"github.com/ibscript/ibscript/lang"
	"github.com/ibscript/ibscript/report/stats"
	"github.com/ibscript/ibscript/runtime"
)

// figure is one count, as each part of the program names it.
type figure struct{ condition, metric, fault, column, series string }

var figures = []figure{
	{"rc.resends > 0", "packets resent", "resend", "Resends", "resend"},
	{"aeth.kind == NAK", "NAKs", "nak_", "NAKs", "NAK"},
	{"aeth.kind == RNR_NAK", "RNR NAKs", "rnr_nak", "RNR NAKs", "RNR NAK"},
	{"rc.gap > 0", "", "gap", "Gaps", "after a gap"},
	{"rc.duplicate", "", "duplicate", "", ""},
}

// judgedCapture is what verify, stats and the page say of one capture.
type judgedCapture struct {
	result *runtime.Result
	stats  *stats.Report
	page   *traceEntry
}

func judge(t *testing.T, script *runtime.Script, path string) judgedCapture {
	source := must(hw.Open(path))
	defer source.Close()
	v := NewVerification(script.Rules())
	result, report := add(t, v, script, source)
	return judgedCapture{result, report, v.Page(runtime.NewReport(result)).content.Traces[0]}
}

// count is what "show --count" gives.
func count(t *testing.T, path, condition string) (frames, bytes int) {
	source := must(hw.Open(path))
	defer source.Close()
	query := runtime.Query{Filter: must(engine().Program().Condition(lang.Plain("", condition)))}
	must(engine().Scan(t.Context(), source, query, func(p *lang.Packet) error {
		frames, bytes = frames+1, bytes+p.Frame.Length
		return nil
	}))
	return frames, bytes
}

// counts returns a figure by the name of each place that gives it.
func (c judgedCapture) counts(f figure) map[string]int {
	got := map[string]int{"errors": 0}
	for _, fault := range c.stats.Errors {
		if strings.HasPrefix(fault.ID, f.fault) {
			got["errors"] += fault.Count
		}
	}
	if f.metric != "" {
		got["metric"] = 0
	}
	for _, m := range c.result.Metrics {
		if m.Name == f.metric {
			got["metric"] = int(m.Value)
		}
	}
	if f.column == "" {
		return got
	}
	got["connections"], got["plots"] = 0, 0
	for _, table := range c.page.Tables {
		if column := slices.Index(table.Columns, f.column); column >= 0 {
			for _, row := range table.Rows {
				got["connections"] += must(strconv.Atoi(string(row[column])))
			}
		}
	}
	for _, p := range c.page.Plots {
		for _, s := range p.Series {
			if s.Name == f.series {
				got["plots"] += len(s.X)
			}
		}
	}
	if f.fault == "resend" {
		got["rates"] = c.stats.Rates.Mean.Resends
	}
	return got
}

func TestEachFigureIsTheSameEverywhere(t *testing.T) {
	script := must(engine().Compile(runtime.Options{}, "checks"))
	paths := testenv.Glob(t, "lab/roce/*.pcap")
	if testing.Short() {
		paths = testenv.Glob(t, "lab/roce/loss-[mn]*.pcap", "lab/roce/rc-multi-qp.pcap", "lab/roce/rnr-multi-packet.pcap")
	}
	for _, path := range paths {
		t.Run(filepath.Base(path), func(t *testing.T) {
			c := judge(t, script, path)
			c.checkFigures(t, path)
			c.checkConnections(t, path)
			c.checkResends(t, path)
		})
	}
}

func (c judgedCapture) checkFigures(t *testing.T, path string) {
	for _, f := range figures {
		want, _ := count(t, path, f.condition)
		for place, got := range c.counts(f) {
			if got != want {
				t.Errorf("%d frames have %s, but the %s say %d", want, f.condition, place, got)
			}
		}
	}
	if c.page.Frames != c.stats.File.Frames || c.page.Frames != c.stats.Traffic.Frames {
		t.Errorf("%d frames were judged, but the statistics have %+v", c.page.Frames, c.stats.File)
	}
}

func (c judgedCapture) checkConnections(t *testing.T, path string) {
	total := 0
	for _, row := range c.stats.Connections.Rows {
		frames, bytes := count(t, path, fmt.Sprint("conn.id == ", row.ID))
		if frames != row.Frames || bytes != row.Bytes {
			t.Errorf("conn.id chooses %d frames of %d bytes, but the statistics have %+v", frames, bytes, row)
		}
		total += frames
	}
	if frames, _ := count(t, path, "conn"); frames != total {
		t.Errorf("%d frames have a connection, and %d are in those listed", frames, total)
	}
}

// The lab captured each fault twice. Ahead of it, tshark sees every request that was sent again as a repeat.
func (c judgedCapture) checkResends(t *testing.T, path string) {
	stem := strings.TrimSuffix(path, ".pcap")
	if strings.HasSuffix(stem, ".prefault") {
		return
	}
	type counted struct {
		Repeats []int `json:"repeated_request_frames"`
	}
	var facts struct {
		Behind *counted `json:"tshark"`
		Ahead  *counted `json:"tshark_prefault"`
	}
	must(0, json.Unmarshal(must(os.ReadFile(stem+".facts.json")), &facts))
	// Nothing behind the fault shows that the last request of a resend had been sent before, if that was the one lost.
	// And a read that is asked for again from its middle has a new PSN, in which tshark sees no repeat.
	unseen := map[string]int{"loss-last": -1, "loss-read-last": 1, "loss-read-response": 1}
	want := len(cmp.Or(facts.Ahead, facts.Behind).Repeats) + unseen[filepath.Base(stem)]
	if got := c.stats.Rates.Mean.Resends; got != want {
		t.Errorf("%d resends, want %d", got, want)
	}
}
