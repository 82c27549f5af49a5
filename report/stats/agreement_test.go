package stats

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/ibscript/ibscript/hw"
	"github.com/ibscript/ibscript/internal/handle"
	"github.com/ibscript/ibscript/internal/testenv"
	"github.com/ibscript/ibscript/runtime"
	"github.com/ibscript/ibscript/stdlib"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

var engine = sync.OnceValue(func() *runtime.Engine { return must(stdlib.NewEngine(stdlib.Options{})) })

func collect(t *testing.T, path string, o Options) *Report {
	source := must(hw.Open(path))
	defer source.Close()
	o.Top = cmp.Or(o.Top, -1)
	return must(Collect(t.Context(), engine(), source, o))
}

func (r *Report) count(prefix string) (sum int) {
	for _, fault := range r.Errors {
		if strings.HasPrefix(fault.ID, prefix) {
			sum += fault.Count
		}
	}
	return sum
}

func (r *Report) latency(kind string) Latency {
	if at := slices.IndexFunc(r.Latency, func(l Latency) bool { return l.Kind == kind }); at >= 0 {
		return r.Latency[at]
	}
	return Latency{}
}

func (table Table) frames() map[string]int {
	frames := map[string]int{}
	for _, row := range table.Rows {
		frames[row.Name] = row.Frames
	}
	return frames
}

func opcodeName(text string) string {
	return handle.Of(engine().Program()).Enum("opcode").NameOf(must(strconv.ParseUint(text, 0, 8)))
}

func allCaptures(t *testing.T) []string {
	return testenv.Glob(t, "lab/roce/*.pcap", "lab/mad/*.pcap", "public/*.pcap", "public/*.pcapng", "public/*.erf")
}

// forWireshark leaves out the link type that it does not open.
func forWireshark(paths []string) []string {
	return slices.DeleteFunc(paths, func(path string) bool { return strings.Contains(path, "linktype247") })
}

func rowsOf(t *testing.T, program string, args ...string) (rows [][]string) {
	for line := range strings.Lines(string(must(exec.Command(testenv.Program(t, program), args...).Output()))) {
		rows = append(rows, strings.Split(strings.TrimSuffix(line, "\n"), "\t"))
	}
	return rows
}

func nanoseconds(seconds string) int64 { return int64(must(time.ParseDuration(seconds + "s"))) }

func TestFileAgreesWithCapinfos(t *testing.T) {
	paths := append(forWireshark(allCaptures(t)), testenv.Glob(t, "cases/*.pcap*")...)
	rows := rowsOf(t, "capinfos", append([]string{"-T", "-r", "-M", "-S", "-c", "-s", "-d", "-u", "-a"}, paths...)...)
	for i, path := range paths {
		f, row := collect(t, path, Options{}).File, rows[i]
		if got, want := fmt.Sprint(f.Frames, f.Size, f.Bytes), strings.Join(row[1:4], " "); got != want {
			t.Errorf("%s: frames, size and bytes are %s, want %s", path, got, want)
		}
		// ERF's binary fractions may round either way.
		if off := max(abs(f.Duration-nanoseconds(row[4])), abs(f.Origin+f.Start-nanoseconds(row[5]))); off > 1 {
			t.Errorf("%s: it takes %d from %d, want %v", path, f.Duration, f.Origin+f.Start, row[4:])
		}
	}
}

func abs(n int64) int64 { return max(n, -n) }

// The captures are joined, since tshark is slow to start.
func TestTrafficAgreesWithTshark(t *testing.T) {
	for _, patterns := range [][]string{{"lab/roce/*.pcap"}, {"lab/mad/small-*.pcap", "public/ib_erf*.pcap"}, {"public/rocev2_soft*.pcap", "public/rocev2_hw*.pcap"}} {
		t.Run(patterns[0], func(t *testing.T) {
			t.Parallel()
			joined := filepath.Join(t.TempDir(), "joined.pcapng")
			// tshark takes RoCE from a low source port for that port's protocol. The others are second taps, whose packets we count once.
			paths := slices.DeleteFunc(testenv.Glob(t, patterns...), regexp.MustCompile(`low_source_port|prefault|at-sm`).MatchString)
			rowsOf(t, "mergecap", append([]string{"-a", "-w", joined}, paths...)...)
			args := []string{"-n", "-r", joined, "-T", "fields", "-E", "occurrence=f", "-e", "frame.time_relative", "-e", "frame.len", "-e", "ip.dst", "-e", "ipv6.dst"}
			for _, field := range []string{"lrh.dlid", "lrh.vl", "bth.opcode", "bth.destqp"} {
				args = append(args, "-e", "infiniband."+field)
			}
			opcodes, lanes, qps, bytes := map[string]int{}, map[string]int{}, map[string]int{}, map[int64]int{}
			for _, row := range rowsOf(t, "tshark", args...) {
				bytes[int64(math.Floor(float64(nanoseconds(row[0])/1000)/1e6))] += must(strconv.Atoi(row[1]))
				to := cmp.Or(row[2], row[3])
				if row[4] != "" {
					to = "LID " + row[4]
					lanes[fmt.Sprint(must(strconv.ParseUint(row[5], 0, 8)))]++
				}
				if row[6] != "" {
					opcodes[opcodeName(row[6])]++
					qps[fmt.Sprintf("%s QP %#x", to, must(strconv.ParseUint(row[7], 0, 32)))]++
				}
			}
			r, got := collect(t, joined, Options{Interval: time.Second}), map[int64]int{}
			for _, row := range r.Rates.Rows {
				if row.Frames > 0 {
					got[row.Time/1e9] = row.Bytes
				}
			}
			same(t, "bytes by second", got, bytes)
			same(t, "opcodes", r.Traffic.Opcodes.frames(), opcodes)
			same(t, "lanes", r.Traffic.Lanes.frames(), lanes)
			same(t, "queue pairs", r.Traffic.QPs.frames(), qps)
		})
	}
}

func same[K comparable](t *testing.T, what string, got, want map[K]int) {
	t.Helper()
	if !maps.Equal(got, want) {
		t.Errorf("%s:\n got %v\nwant %v", what, got, want)
	}
}

// facts is what other programs found in a capture.
type facts struct {
	Frames     int
	ICRC, VCRC struct{ Bad int }
	Opcodes    map[string]int
	Tshark     struct {
		Opcodes map[string]int
		Frames  int   `json:"roce_frames"`
		NAKs    []int `json:"nak_frames"`
		RNRNAKs []int `json:"rnr_nak_frames"`
		Resends []int `json:"repeated_request_frames"`
	}
	BadICRCs  []int `json:"scapy_bad_icrc_frames"`
	Addresses map[string]string
	QPs       []struct {
		Side, Type string
		QPN        int
		Remote     int `json:"remote_qpn"`
	}

	Fabric      string // of a capture that holds only MADs
	Sent        int    `json:"frames_sent"`
	Unanswered  int
	BadStatuses int            `json:"nonzero_statuses"`
	Kinds       map[string]int `json:"messages_by_kind"`
}

func factsOf(path string) (f facts) {
	text := must(os.ReadFile(strings.TrimSuffix(path, filepath.Ext(path)) + ".facts.json"))
	// The collections differ in what some names hold.
	if err := json.Unmarshal(text, &f); err != nil && f.Frames == 0 {
		panic(err)
	}
	return f
}

func TestReportsAgreeWithTheFacts(t *testing.T) {
	for _, path := range allCaptures(t) {
		if strings.Contains(path, ".prefault") {
			continue
		}
		r, f := collect(t, path, Options{}), factsOf(path)
		got := map[string]int{"frames": r.Traffic.Frames, "ICRC": r.count("bad_icrc"), "VCRC": r.count("bad_vcrc"), "NAK": r.count("nak_"), "RNR": r.count("rnr_")}
		want := map[string]int{"frames": f.Frames, "ICRC": f.ICRC.Bad + len(f.BadICRCs), "VCRC": f.VCRC.Bad, "NAK": len(f.Tshark.NAKs), "RNR": len(f.Tshark.RNRNAKs)}
		if f.Fabric != "" {
			got["sent"], got["unanswered"], got["status"] = r.Traffic.Channels.frames()["0"], r.count("mad_unanswered"), r.count("mad_status")
			want["sent"], want["unanswered"], want["status"] = f.Sent, f.Unanswered, f.BadStatuses
			// The facts count an RMPP transfer of the SA once, however many frames it has.
			if kinds := countsBut(r.Traffic.MADs.frames(), "SUBN_ADM"); !slices.Equal(kinds, countsBut(f.Kinds, "class=0x03")) {
				t.Errorf("%s: MADs by type are %v, want %v", path, kinds, f.Kinds)
			}
		} else {
			maps.Copy(got, r.Traffic.Opcodes.frames())
			for _, opcodes := range []map[string]int{f.Opcodes, f.Tshark.Opcodes} {
				for opcode, frames := range opcodes {
					want[opcodeName(opcode)] = frames
				}
			}
		}
		same(t, path, got, want)
	}
}

func countsBut(counts map[string]int, prefix string) []int {
	maps.DeleteFunc(counts, func(name string, _ int) bool { return strings.HasPrefix(name, prefix) })
	return slices.Sorted(maps.Values(counts))
}

func TestConnectionsAreThoseThatTheDriversMade(t *testing.T) {
	for _, path := range testenv.Glob(t, "lab/roce/rc-ops*.pcap", "lab/roce/rc-multi-qp.pcap", "lab/roce/loss-busy.pcap", "lab/roce/srp-direct.pcap") {
		r, f := collect(t, path, Options{}), factsOf(path)
		got, want := map[string]int{}, map[string]int{}
		for _, qp := range f.QPs {
			if qp.Side == "a" {
				want[fmt.Sprintf("%s QP %#x, %s QP %#x", f.Addresses["a"], qp.QPN, f.Addresses["b"], qp.Remote)] = 1
			}
		}
		frames := r.Traffic.Opcodes.frames()["UD_SEND_ONLY"]
		for _, c := range r.Connections.Rows {
			got[min(c.A, c.B)+", "+max(c.A, c.B)]++
			frames += c.Frames
		}
		same(t, path, got, want)
		if frames != f.Tshark.Frames {
			t.Errorf("%s: the connections and datagrams have %d frames of %d", path, frames, f.Tshark.Frames)
		}
	}
}
