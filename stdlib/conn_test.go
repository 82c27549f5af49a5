package stdlib_test

import (
	"encoding/json"
	"fmt"
	"hash/crc32"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/ibscript/ibscript/hw"
	"github.com/ibscript/ibscript/internal/dec"
	"github.com/ibscript/ibscript/internal/handle"
	"github.com/ibscript/ibscript/internal/testenv"
	"github.com/ibscript/ibscript/lang"
	"github.com/ibscript/ibscript/runtime"
	"github.com/ibscript/ibscript/stdlib"
)

// labFacts is what the drivers and the test program recorded beside a soft-RoCE capture.
type labFacts struct {
	Clean, Healthy bool
	QPs            []struct {
		Side, Type string
		QPN, MTU   int
		Remote     int `json:"remote_qpn"`
	}
	Work []struct {
		Op, Status, Original string
		Length               int
		CRC                  *uint32 `json:"data_crc32"`
	} `json:"work_requests"`
	Counters  map[string]map[string]int `json:"rxe_counters"`
	Addresses map[string]string
	Faults    []struct{ Kind string }
	Tshark    struct {
		Repeated []int `json:"repeated_request_frames"`
	}
}

func (f labFacts) lostWork() bool {
	for _, work := range f.Work {
		if work.Status != "SUCCESS" {
			return true
		}
	}
	return false
}

func labFactsOf(t *testing.T, path string) (f labFacts) {
	stem := strings.TrimSuffix(strings.TrimSuffix(path, filepath.Ext(path)), ".prefault")
	if err := json.Unmarshal(must(os.ReadFile(stem+".facts.json")), &f); err != nil {
		t.Fatal(err)
	}
	return f
}

// columns returns some expressions, as show -e prints them, for each event that meets a condition.
func columns(t testing.TB, frames []hw.Frame, cond string, exprs ...string) (rows [][]string) {
	return columnsBy(t, engine(), frames, cond, exprs...)
}

func columnsBy(t testing.TB, engine *runtime.Engine, frames []hw.Frame, cond string, exprs ...string) (rows [][]string) {
	program := handle.Of(engine.Program())
	query := runtime.Query{Filter: must(engine.Program().Condition(lang.Plain("filter", cond)))}
	var formatters []*dec.Formatter
	for _, text := range exprs {
		e := must(program.Expr(dec.Plain("column", text)))
		query.Uses, formatters = append(query.Uses, handle.Wrap[lang.Expr](e).Usage()), append(formatters, e.RawFormatter())
	}
	must(engine.Scan(t.Context(), hw.Frames(frames), query, func(visited *lang.Packet) error {
		p := handle.Of(visited)
		var row []string
		for _, f := range formatters {
			row = append(row, f.String(p))
		}
		rows = append(rows, row)
		return nil
	}))
	return rows
}

func atoi(text string) int { return must(strconv.Atoi(text)) }

// where returns the frames that meet a condition.
func where(t *testing.T, frames []hw.Frame, cond string) (kept []hw.Frame) {
	for _, row := range columns(t, frames, cond, "frame.number") {
		kept = append(kept, frames[atoi(row[0])-1])
	}
	return kept
}

// transportFindings lists, for each lab capture with a fault, what it gives as delivered and as sent.
var transportFindings = map[string][2]string{
	"access-bad-rkey":      {"rc.nak-fatal@5"},
	"access-out-of-bounds": {"rc.nak-fatal@5"},
	"corrupt-icrc":         {"", "rc.nak-sequence@9"},
	"duplicate":            {"rc.duplicate@11 rc.duplicate@15 rc.duplicate@4"},
	"loss-ack":             {"rc.retransmit@5", "rc.retransmit@6"},
	"loss-atomic-ack":      {"rc.retransmit@4", "rc.retransmit@5"},
	"loss-busy":            {"rc.psn-gap@24 rc.psn-gap@36 rc.psn-gap@90", "rc.nak-sequence@117 rc.nak-sequence@32 rc.nak-sequence@60"},
	"loss-last":            {"rc.retransmit@9", "rc.retransmit@10"},
	"loss-middle":          {"rc.psn-gap@6", "rc.nak-sequence@11"},
	"loss-nak":             {"rc.psn-gap@5", "rc.nak-sequence@9"},
	"loss-read-last":       {"rc.read-gap@8", "rc.retransmit@10"},
	"loss-read-response":   {"rc.read-gap@6", "rc.retransmit@10"},
	"reorder":              {"rc.psn-gap@5", "rc.nak-sequence@10"},
	"retry-exhausted":      {"rc.retry-exhausted@8", "rc.retry-exhausted@10"},
	"rnr-exhausted":        {"rc.rnr@4"},
	"rnr-multi-packet":     {"rc.rnr@5"},
	"rnr-recovered":        {"rc.rnr@4"},
	"rnr-write-imm":        {"rc.rnr@6"},
	"send-too-long":        {"rc.nak-fatal@7"},
	"srp-loss":             {"rc.psn-gap@163 rc.read-gap@136", "rc.nak-sequence@168 rc.retransmit@145 rc.retransmit@199"},
	"uc-loss":              {"uc.message-lost@4"},
}

func aboutTransport(f runtime.Finding) bool {
	return strings.HasPrefix(f.Rule, "rc.") || strings.HasPrefix(f.Rule, "uc.")
}

func TestEachLabFaultIsOneFindingAtItsFrame(t *testing.T) {
	for _, path := range testenv.Glob(t, "lab/roce/*.pcap") {
		name, prefault := strings.CutSuffix(strings.TrimSuffix(filepath.Base(path), ".pcap"), ".prefault")
		want := transportFindings[name][0]
		if prefault {
			want = transportFindings[name][1]
		}
		result := verify(t, checks(), read(t, path)...)
		result.Findings = slices.DeleteFunc(result.Findings, func(f runtime.Finding) bool { return !aboutTransport(f) })
		if got := fired(result); got != want {
			t.Errorf("%s: got %q, want %q", filepath.Base(path), got, want)
		}
	}
}

func TestCountsEqualTheDrivers(t *testing.T) {
	for _, path := range testenv.Glob(t, "lab/roce/*.pcap") {
		if strings.Contains(path, ".prefault") {
			continue
		}
		facts, frames, name := labFactsOf(t, path), read(t, path), filepath.Base(path)
		var repeated []int
		for _, row := range columns(t, frames, "(rc.retransmit || rc.duplicate) && !bth.response && !(bth.psn != origin.psn)", "frame.number") {
			repeated = append(repeated, atoi(row[0]))
		}
		// The tracker, like the receiver, leaves out a packet with a bad ICRC.
		if !slices.Equal(repeated, facts.Tshark.Repeated) && len(where(t, frames, "icrc && !icrc.ok")) == 0 {
			t.Errorf("%s: frames %v repeat a PSN, and tshark says %v", name, repeated, facts.Tshark.Repeated)
		}
		// The responders count what they sent, which the capture from before the fault holds.
		if len(facts.Faults) > 0 {
			frames = read(t, strings.TrimSuffix(path, ".pcap")+".prefault.pcap")
		}
		var naks, rnrNAKs int
		for _, row := range columns(t, frames, "episode.kind != FATAL_NAK", "episode.naks", "episode.rnr_naks") {
			naks, rnrNAKs = naks+atoi(row[0]), rnrNAKs+atoi(row[1])
		}
		a, b := facts.Counters["a"], facts.Counters["b"]
		if naks != a["out_of_seq_request"]+b["out_of_seq_request"] || rnrNAKs != a["send_rnr_err"]+b["send_rnr_err"] {
			t.Errorf("%s: %d NAKs and %d RNR NAKs, and the drivers say %v", name, naks, rnrNAKs, facts.Counters)
		}
	}
}

func TestMessagesEqualTheWorkRequests(t *testing.T) {
	ops := map[string]int{"send": 1, "write": 2, "read": 3, "cmp": 4, "fetch": 5}
	compared := 0
	for _, path := range testenv.Glob(t, "lab/roce/*.pcap") {
		facts := labFactsOf(t, path)
		// The sender of a UC message never learns of its loss, and nor does a requester of an ACK that the tap saw.
		if name := filepath.Base(path); len(facts.Work) == 0 || name == "uc-loss.pcap" || name == "retry-exhausted.prefault.pcap" {
			continue
		}
		var got, want []string
		for _, w := range facts.Work {
			op, _, _ := strings.Cut(w.Op, "_")
			if w.Status != "SUCCESS" || op == "recv" {
				continue
			}
			var crc uint32
			if w.CRC != nil {
				crc = *w.CRC
			}
			original := ""
			if w.Original != "" {
				original = fmt.Sprint(must(strconv.ParseUint(w.Original, 0, 64)))
			}
			want = append(want, fmt.Sprint(ops[op], w.Length, crc, original))
		}
		frames, reader := read(t, path), engine()
		if len(where(t, frames, "conn.resolved == AMBIGUOUS")) > len(frames)/2 {
			var stated stdlib.Options
			for _, qp := range facts.QPs {
				stated.Pairs = append(stated.Pairs, stdlib.Pair{A: stdlib.Endpoint{QP: uint32(qp.QPN)}, B: stdlib.Endpoint{QP: uint32(qp.Remote)}})
			}
			reader = must(stdlib.NewEngine(stated))
		}
		for _, row := range columnsBy(t, reader, frames, "msg.status == OK && msg.complete", "msg.op", "msg.length", "msg.data", "msg.original") {
			got = append(got, fmt.Sprint(atoi(row[0]), atoi(row[1]), crc32.ChecksumIEEE(unhex("%s", row[2])), row[3]))
		}
		slices.Sort(got)
		slices.Sort(want)
		compared += len(want)
		if !slices.Equal(got, want) {
			t.Errorf("%s:\n got %q\nwant %q", filepath.Base(path), got, want)
		}
	}
	t.Logf("%d messages agree", compared)
}

// pairsOf returns each flow that is paired, with its sender's queue pair.
func pairsOf(t *testing.T, frames []hw.Frame, cond string) map[[2]string]bool {
	pairs := map[[2]string]bool{}
	for _, row := range columns(t, frames, "conn.src_qp >= 0 && "+cond, "ip.dst", "grh.dgid", "lrh.dlid", "bth.dest_qp", "conn.src_qp") {
		pairs[[2]string{strings.Join(row[:4], ""), row[4]}] = true
	}
	return pairs
}

func TestInferenceNeverPairsWrongly(t *testing.T) {
	testenv.Long(t)
	found := 0
	for _, path := range testenv.Glob(t, "lab/roce/*.pcap", "public/*.pcap*") {
		frames, facts := read(t, path), labFactsOf(t, path)
		right := pairsOf(t, frames, "conn.resolved == CM")
		for _, qp := range facts.QPs {
			right[[2]string{facts.Addresses[qp.Side] + strconv.Itoa(qp.QPN), strconv.Itoa(qp.Remote)}] = true
		}
		if len(right) == 0 {
			continue
		}
		frames = where(t, frames, "bth && !mad")
		inferred := pairsOf(t, frames, "conn")
		found += len(inferred)
		// A pair that rests on one PSN may be undone when the capture starts late.
		for from := 1; from < len(frames); from += 1 + len(frames)/40 {
			maps.Copy(inferred, pairsOf(t, frames[from:], "!conn.provisional"))
		}
		for pair := range inferred {
			if contradicted := slices.ContainsFunc(slices.Collect(maps.Keys(right)), func(r [2]string) bool { return r[0] == pair[0] }); contradicted && !right[pair] {
				t.Errorf("%s: inferred %v, which is not among %v", filepath.Base(path), pair, right)
			}
		}
	}
	if found < 150 {
		t.Errorf("only %d directions were paired", found)
	}
	t.Logf("%d directions were paired", found)
}

// spoilings returns a capture as poor sniffers would have recorded it.
func spoilings(t *testing.T, random *rand.Rand, frames []hw.Frame) map[string][]hw.Frame {
	views := map[string][]hw.Frame{"whole": frames}
	step := 1 + len(frames)/25
	for at := 1 + random.IntN(step); at < len(frames); at += step {
		views[fmt.Sprint("prefix ", at)], views[fmt.Sprint("suffix ", at)] = frames[:at], frames[at:]
	}
	for _, f := range frames {
		views["snap"] = append(views["snap"], cut(f, min(128, len(f.Data))))
	}
	senders := columns(t, frames, "frame", "ip.src", "lrh.slid")
	for i, f := range frames {
		name := fmt.Sprint("from ", senders[i])
		views[name] = append(views[name], f)
	}
	for _, side := range slices.CompactFunc(slices.Clone(senders[:min(len(senders), 6)]), slices.Equal) {
		early := slices.Clone(frames)
		for i := range early {
			if slices.Equal(senders[i], side) {
				early[i].Time -= 400_000
			}
		}
		slices.SortStableFunc(early, func(a, b hw.Frame) int { return int(a.Time - b.Time) })
		views[fmt.Sprint("early ", side)] = early
	}
	// Nothing tells a lost UC packet from one that the capture missed.
	if len(where(t, frames, "bth.service == UC")) == 0 {
		for try := range 12 {
			views[fmt.Sprint("drops ", try)] = slices.DeleteFunc(slices.Clone(frames), func(hw.Frame) bool { return random.IntN(30) <= try%4*2 })
		}
	}
	return views
}

// someOf keeps every kind of view, but only one in four of the many cuts and drops, starting with the first-th.
func someOf(views map[string][]hw.Frame, first int) map[string][]hw.Frame {
	for i, name := range slices.Sorted(maps.Keys(views)) {
		kind, _, _ := strings.Cut(name, " ")
		many := kind == "prefix" || kind == "suffix" || kind == "drops"
		if many && i%4 != first%4 && !*exhaustive {
			delete(views, name)
		}
	}
	return views
}

func TestAPoorViewOfAHealthyCaptureBlamesNobody(t *testing.T) {
	for i, path := range testenv.Sample(testenv.Glob(t, "lab/roce/*.pcap", "public/*.pcap*"), 3) {
		facts := labFactsOf(t, path)
		if strings.Contains(path, "read_span_fault") {
			continue
		}
		t.Run(filepath.Base(path), func(t *testing.T) {
			t.Parallel()
			for name, frames := range someOf(spoilings(t, rand.New(rand.NewPCG(5, uint64(i))), read(t, path)), i) {
				for _, f := range verify(t, checks(), frames...).Findings {
					switch {
					case f.Severity == runtime.SeverityInfo, f.Rule == "link.crc-altered":
					case slices.Contains([]string{"mad.unanswered", "mad.stray", "rc.ack-missing"}, f.Rule) && f.Severity == runtime.SeverityWarning && strings.HasPrefix(name, "drops"):
					case facts.lostWork() && slices.Contains([]string{"rc.nak-fatal", "rc.retry-exhausted", "rc.rnr"}, f.Rule):
					case f.Rule == "cm.reject" && strings.Contains(filepath.Base(path), "reject"):
					case f.Rule == "link.icrc" && (strings.Contains(path, "corrupt-icrc.pcap") || strings.Contains(path, "_mirror_") && len(frames) < 3):
					case f.Severity == runtime.SeverityError || facts.Clean || facts.Healthy:
						t.Errorf("%s: %s@%d: %s", name, f.Rule, f.Frame, f.Message)
					}
				}
			}
		})
	}
}
