package main

import (
	"encoding/json"
	"fmt"
	"html"
	"maps"
	"math/bits"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/ibscript/ibscript/internal/testenv"
	"github.com/ibscript/ibscript/runtime"
)

// labWork is what the lab's programs posted, and what tshark counted.
type labWork struct {
	Clean        bool
	WorkRequests []struct {
		Op, Status string
		Length     int
		Address    string `json:"remote_addr"`
	} `json:"work_requests"`
	Tshark struct{ Opcodes map[string]int }
}

func softRoCE(t *testing.T, name string) string {
	return testenv.Captures(t, "lab", "roce", name+".pcap")
}

func workOf(t *testing.T, name string) (work labWork) {
	check(t, json.Unmarshal(read(t, testenv.Captures(t, "lab", "roce", name+".facts.json")), &work))
	return work
}

func reportOf[T any](t *testing.T, exit int, args ...string) (report T, text []byte) {
	t.Helper()
	cmd, stderr := command(t, append(args, "--json")...)
	text, err := cmd.Output()
	if exitCode(err) != exit {
		t.Fatalf("%v: %v, want exit code %d\n%s", args, err, exit, stderr)
	}
	check(t, json.Unmarshal(text, &report))
	return report, text
}

// hitsOf gives the ordinary bins that were hit, as "point: bin". With no names it gives those of all points.
func hitsOf(groups []runtime.CoverGroup, points ...string) map[string]int {
	hits := map[string]int{}
	for _, g := range groups {
		for _, p := range g.Points {
			for _, bin := range p.Bins {
				if bin.Kind == "" && bin.Hits > 0 && (points == nil || slices.Contains(points, p.Name)) {
					hits[p.Name+": "+bin.Name] = bin.Hits
				}
			}
		}
	}
	return hits
}

const thirtyBins = `
messages = covergroup("t.messages", when = "msg.status == OK", goal = 100)
op = messages.point("op", "msg.op", bins = {"send": "SEND", "write": "WRITE", "read": "READ", "atomic": "COMPARE_SWAP, FETCH_ADD"})
size = messages.point("size", "msg.length", bins = {"empty": 0, "small": "1..256", "medium": "257..16KB", "large": "16385.."})
messages.cross("both", [op, size], ignore = {"op": "atomic", "size": "!small"})
covergroup("t.packets").point("opcode", "bth.opcode", bins = [1, 3, 5, 9, 14, 18, 19, 20, 23])
`

// thirtyBinsByFacts gives the hits of every bin of thirtyBins.
func thirtyBinsByFacts(work labWork) map[string]int {
	hits := map[string]int{"op: atomic": 0, "both: <atomic, small>": 0}
	for _, op := range []string{"send", "write", "read"} {
		for _, size := range []string{"empty", "small", "medium", "large"} {
			hits["op: "+op], hits["size: "+size], hits["both: <"+op+", "+size+">"] = 0, 0, 0
		}
	}
	for _, opcode := range strings.Fields("1 3 5 9 14 18 19 20 23") {
		hits["opcode: "+opcode] = work.Tshark.Opcodes[opcode]
	}
	for _, w := range work.WorkRequests {
		if w.Op == "recv" {
			continue
		}
		op, _, _ := strings.Cut(w.Op, "_")
		if op == "cmp" || op == "fetch" {
			op = "atomic"
		}
		at, _ := slices.BinarySearch([]int{0, 256, 16384}, w.Length)
		size := []string{"empty", "small", "medium", "large"}[at]
		hits["op: "+op]++
		hits["size: "+size]++
		hits["both: <"+op+", "+size+">"]++
	}
	return hits
}

func TestThirtyBinsOverFourTraces(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	plan, page, junit := filepath.Join(dir, "plan.star"), filepath.Join(dir, "page.html"), filepath.Join(dir, "junit.xml")
	check(t, os.WriteFile(plan, []byte(thirtyBins), 0o644))
	var paths, saved, holes []string
	var byTrace []map[string]int
	sum := map[string]int{}
	for _, name := range []string{"rc-sizes", "rc-psn-wrap", "rc-long", "loss-atomic-ack"} {
		hits := thirtyBinsByFacts(workOf(t, name))
		for bin, count := range hits {
			sum[bin] += count
		}
		paths, byTrace = append(paths, softRoCE(t, name)), append(byTrace, hits)
	}
	for _, bin := range slices.Sorted(maps.Keys(sum)) {
		if sum[bin] == 0 {
			holes = append(holes, bin)
			delete(sum, bin)
		}
	}
	if len(holes) < 3 || len(holes)+len(sum) != 30 {
		t.Fatalf("the facts give the holes %q beside %d bins", holes, len(sum))
	}
	suffices := func(subset uint) bool {
		left := maps.Clone(sum)
		for i, hits := range byTrace {
			maps.DeleteFunc(left, func(bin string, _ int) bool { return subset>>i&1 == 1 && hits[bin] > 0 })
		}
		return len(left) == 0
	}
	fewest := len(paths)
	for subset := range uint(1) << len(paths) {
		if suffices(subset) {
			fewest = min(fewest, bits.OnesCount(subset))
		}
	}

	whole, _ := reportOf[runtime.Report](t, 1, append([]string{"verify", "-s", plan, "--html", page, "--junit", junit}, paths...)...)
	for i, path := range paths {
		_, text := reportOf[runtime.Report](t, 0, "verify", "-s", plan, "--cover-goal", "0", path)
		saved = append(saved, filepath.Join(dir, strconv.Itoa(i)+".json"))
		check(t, os.WriteFile(saved[i], text, 0o644))
	}
	merged, _ := reportOf[runtime.MergedReport](t, 1, append([]string{"coverage"}, saved...)...)
	for name, c := range map[string]*runtime.Coverage{"verify": whole.Coverage, "coverage": merged.Coverage} {
		var listed []string
		for _, g := range c.Groups {
			for _, p := range g.Points {
				for _, hole := range p.Holes {
					listed = append(listed, p.Name+": "+hole)
				}
			}
		}
		slices.Sort(listed)
		if !slices.Equal(listed, holes) || !maps.Equal(hitsOf(c.Groups), sum) || c.Total != 30 || c.Covered != len(sum) {
			t.Errorf("%s: holes %q and hits %v, want %q and %v", name, listed, hitsOf(c.Groups), holes, sum)
		}
		var subset uint
		for _, path := range c.Fewest {
			subset |= 1 << slices.Index(paths, path)
		}
		if len(c.Fewest) != fewest || !suffices(subset) {
			t.Errorf("%s: the fewest traces are %d, not %q", name, fewest, c.Fewest)
		}
	}

	cmd, _ := command(t, append([]string{"verify", "-s", plan}, paths...)...)
	text, _ := cmd.Output()
	pageText := strings.NewReplacer(`\u003c`, "<", `\u003e`, ">").Replace(string(read(t, page)))
	for _, hole := range holes {
		point, bin, _ := strings.Cut(hole, ": ")
		_, below, _ := strings.Cut(string(text), " "+point+": ")
		if !strings.Contains(below, bin) || !strings.Contains(pageText, fmt.Sprintf(`%q,%q,"0","1"]`, point, bin)) ||
			!strings.Contains(html.UnescapeString(string(read(t, junit))), "hole: "+hole+"\n") {
			t.Errorf("the text, the page or the JUnit file lacks the hole %s", hole)
		}
	}
}

func rcPlanOn(t *testing.T, names []string) []*runtime.Result {
	args := []string{"verify", "-s", "coverage/rc.star"}
	for _, name := range names {
		args = append(args, softRoCE(t, name))
	}
	report, _ := reportOf[runtime.Report](t, 0, args...)
	return report.Traces
}

func TestThePlanForRCCountsTheWorkThatWasPosted(t *testing.T) {
	t.Parallel()
	names := strings.Fields("rc-ops rc-ops-ipv6 rc-ops-vlan rc-sizes rc-psn-wrap rc-long rc-pipelined rc-multi-qp " +
		"loss-busy loss-nak loss-read-response loss-atomic-ack rnr-write-imm duplicate access-bad-rkey")
	sizes := []string{"0", "1..3", "4..256", "257..4KB", "4097..64KB", "over 64KB"}
	alignments := []string{"8 bytes", "odd", "2 bytes", "odd", "4 bytes", "odd", "2 bytes", "odd"}
	for i, trace := range rcPlanOn(t, names) {
		want := map[string]int{}
		for _, w := range workOf(t, names[i]).WorkRequests {
			if w.Op == "recv" || w.Status != "SUCCESS" {
				continue
			}
			op := strings.Replace(w.Op, "cmp", "compare", 1)
			size, _ := slices.BinarySearch([]int{0, 3, 256, 4096, 65536}, w.Length)
			want["op by size: <"+op+", "+sizes[size]+">"]++
			address, err := strconv.ParseUint(w.Address, 0, 64)
			if err == nil && w.Length > 0 {
				want["op by alignment: <"+op+", "+alignments[address%8]+">"]++
			}
		}
		got := hitsOf(trace.Coverage, "op by size", "op by alignment")
		if len(want) == 0 || !maps.Equal(got, want) {
			t.Errorf("%s: got %v, want %v", names[i], got, want)
		}
	}
}

func TestThePlanForRCNamesWhatTheLabProvoked(t *testing.T) {
	t.Parallel()
	provoked := map[string]map[string]int{
		"rc-psn-wrap":          {"wrap: in a write": 1, "wrap: in a read": 1},
		"rc-multi-qp-same-psn": {}, // it starts at PSN 0
		"loss-busy":            {"kind: sequence_nak": 3},
		"loss-last":            {"kind: timeout": 1},
		"loss-nak":             {"kind: timeout": 1},
		"loss-ack":             {"kind: timeout": 1},
		"loss-ack-covered":     {},
		"loss-read-response":   {"kind: read_gap": 1},
		"rnr-multi-packet":     {"kind: rnr_nak": 1},
		"rnr-exhausted":        {},
		"retry-exhausted":      {},
		"duplicate":            {},
	}
	names := slices.Sorted(maps.Keys(provoked))
	for i, trace := range rcPlanOn(t, names) {
		got := hitsOf(trace.Coverage, "wrap", "kind")
		if !maps.Equal(got, provoked[names[i]]) {
			t.Errorf("%s: got %v, want %v", names[i], got, provoked[names[i]])
		}
	}
}

func TestThePlanForRCCountsPadsAsTsharkDoes(t *testing.T) {
	t.Parallel()
	const name = "rc-sizes"
	pads, err := exec.CommandContext(t.Context(), testenv.Program(t, "tshark"), "-r", softRoCE(t, name), "-T", "fields", "-e", "infiniband.bth.padcnt").Output()
	check(t, err)
	want := map[string]int{}
	for pad := range strings.FieldsSeq(string(pads)) {
		want["pad: "+pad]++
	}
	got := hitsOf(rcPlanOn(t, []string{name})[0].Coverage, "pad")
	if len(want) != 4 || !maps.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}
