package stdlib_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math/bits"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/ibscript/ibscript/hw"
	"github.com/ibscript/ibscript/internal/testenv"
	"github.com/ibscript/ibscript/lang"
	"github.com/ibscript/ibscript/runtime"
)

// srpFacts is what the two kernels recorded.
type srpFacts struct {
	Commands []struct {
		Tag, LUN      uint64
		CDB           string
		Length        int `json:"buffer_length"`
		Status, Sense string
		Descriptors   []struct {
			VA, Direction string
			RKey          uint32 `json:"r_key"`
			Length        int
		}
	} `json:"target_commands"`
	Management []struct {
		Function string
		LUN      int
	} `json:"task_management"`
}

func srpCaptures(t *testing.T) []string {
	paths := must(filepath.Glob(filepath.Join(testenv.Captures(t, "lab", "roce"), "srp-*.pcap")))
	if len(paths) == 0 {
		t.Fatal("there are no SRP captures")
	}
	return paths
}

func srpScript(text string) *runtime.Script {
	return must(engine().CompileSource(runtime.Options{}, lang.Source{Name: "t.star", Text: text}))
}

func srpLines(t *testing.T, script *runtime.Script, frames []hw.Frame) []string {
	var out bytes.Buffer
	must(script.Verify(t.Context(), hw.Frames(frames), runtime.RunOptions{Output: &out}))
	return strings.FieldsFunc(out.String(), func(r rune) bool { return r == '\n' })
}

const (
	assignSRP = `decode_as("srp", "bth.dest_qp > 1")` + "\n"
	listIOs   = `
ios = []
def describe(p):
    if not p.srp_cmd:
        return p.format("{io.kind} {srp_tsk_mgmt.function} {srp_tsk_mgmt.lun}")
    c = p.srp_cmd
    text = p.format("{srp.tag:dec} {srp_cmd.lun} {srp_cmd.cdb:raw} ") + str(c.data_in_length or c.data_out_length or 0)
    for way, descriptors in ("in", c.data_in), ("out", c.data_out):
        for d in descriptors or []:
            text += " %s:%d:%d:%d" % (way, d.va, d.r_key, d.length)
    if p.io.answered:
        text += p.format(" {io.status}") + (p.format(" {srp_rsp.sense_data[0:18]:raw} {sense.key:dec} {sense.code:dec}") if p.sense else "")
    if p.cdb.blocks and p.io.status == 0:
        text += p.format(" {cdb.lba} {cdb.blocks} {io.bytes}")
    return text
on("io", lambda p: ios.append((p.io.first_frame, describe(p))))
on_finish(lambda: print("\n".join([text for _, text in sorted(ios)])))`
)

func (f *srpFacts) lines() (commands, management []string) {
	number := func(digits string) uint64 { return must(strconv.ParseUint(strings.TrimPrefix(digits, "0x"), 16, 64)) }
	for _, c := range f.Commands {
		text := fmt.Sprint(bits.ReverseBytes64(c.Tag), " ", c.LUN, " ", c.CDB, " ", c.Length)
		for _, d := range c.Descriptors {
			text += fmt.Sprintf(" %s:%d:%d:%d", d.Direction, number(d.VA), d.RKey, d.Length)
		}
		text = strings.TrimSpace(text + " " + c.Status)
		if c.Sense != "" {
			text += fmt.Sprint(" ", c.Sense, " ", number(c.Sense[5:6]), " ", number(c.Sense[24:28]))
		}
		if opcode := c.CDB[:2]; c.Status == "GOOD" && (opcode == "28" || opcode == "2a") {
			text += fmt.Sprint(" ", number(c.CDB[4:12]), " ", c.Length/512, " ", c.Length)
		}
		commands = append(commands, text)
	}
	for _, m := range f.Management {
		management = append(management, fmt.Sprint("MANAGEMENT ", m.Function, " ", m.LUN))
	}
	return commands, management
}

func TestSRPIOsEqualTheFacts(t *testing.T) {
	byLogin, assigned := srpScript(listIOs), srpScript(assignSRP+listIOs)
	for _, path := range srpCaptures(t) {
		var facts struct {
			SRP  srpFacts
			Late bool `json:"starts_mid_connection"`
		}
		stem := strings.TrimSuffix(strings.TrimSuffix(path, ".pcap"), ".prefault")
		if err := json.Unmarshal(must(os.ReadFile(stem+".facts.json")), &facts); err != nil {
			t.Fatal(err)
		}
		got := srpLines(t, byLogin, read(t, path))
		if facts.Late {
			if len(got) > 0 {
				t.Errorf("%s: SRP was guessed without a login", path)
			}
			got = srpLines(t, assigned, read(t, path))
		}
		want := slices.Concat(facts.SRP.lines())
		slices.SortStableFunc(got, func(a, b string) int { return strings.Count(a, "MANAGEMENT") - strings.Count(b, "MANAGEMENT") })
		if !slices.Equal(got, want) {
			t.Errorf("%s: got\n%s\nwant\n%s", path, strings.Join(got, "\n"), strings.Join(want, "\n"))
		}
	}
}

// The values are those that sg_inq, sg_readcap and sg_luns printed.
func TestSCSIDataEqualsWhatTheToolsPrinted(t *testing.T) {
	got := srpLines(t, srpScript(`
on("inquiry.port_groups == 3", lambda p: print(p.format("{inquiry.device_type} {inquiry.version} {inquiry.vendor}|{inquiry.product}|{inquiry.revision}")))
on("read_capacity", lambda p: print(p.format("{cdb.length} {read_capacity.last_lba} {read_capacity.block_length}")))
on("report_luns", lambda p: print(p.format("{report_luns.list_length} {report_luns.luns.lun}")))
on("io && frame.malformed", lambda p: print("malformed"))`), read(t, testenv.Captures(t, "lab", "roce", "srp-discovery.pcap")))
	for _, want := range []string{"DISK 6 LIO-ORG |FILEIO          |4.0 ", "10 8191 512", "16 8191 512", "16 1,0"} {
		if !slices.Contains(got, want) || slices.Contains(got, "malformed") {
			t.Errorf("want %q and nothing malformed in %q", want, got)
		}
	}
}

func TestOnlySRPLoginsAreTakenForSRP(t *testing.T) {
	r := newFields(program(), "srp_login_req || srp_login_rsp || srp_login_rej")
	for _, path := range captures(t) {
		name, want, got := filepath.Base(path), 0, 0
		if strings.HasPrefix(name, "srp-") && name != "srp-midstream.pcap" {
			want = 2
		}
		for _, f := range read(t, path) {
			got += strings.Count(r.of(f)[0], "1")
		}
		if got != want {
			t.Errorf("%s has %d frames of SRP logins, want %d", name, got, want)
		}
	}
}

const loadSRPChecks = `load("builtin:checks/srp.star", "login")` + "\n"

func TestSRPFindingsOnCaptures(t *testing.T) {
	script := srpScript(loadSRPChecks)
	for _, path := range srpCaptures(t) {
		want := map[string]string{
			"srp-abort.pcap":           "srp.abnormal@243 srp.abnormal@247",
			"srp-check-condition.pcap": "srp.abnormal@128 srp.abnormal@132 srp.abnormal@136",
			"srp-login-rejected.pcap":  "srp.abnormal@2",
			"srp-target-closes.pcap":   "srp.abnormal@139",
		}[filepath.Base(path)]
		if got := fired(verify(t, script, read(t, path)...)); got != want {
			t.Errorf("%s: got %q, want %q", path, got, want)
		}
	}
}

// imperfect returns ways in which a capture could have recorded the same traffic.
func imperfect(random *rand.Rand, frames []hw.Frame) map[string][]hw.Frame {
	const sourceAddressEnd = 29
	fromFirst := func(f hw.Frame) bool { return f.Data[sourceAddressEnd] == frames[0].Data[sourceAddressEnd] }
	without := func(drop func(hw.Frame) bool) []hw.Frame { return slices.DeleteFunc(slices.Clone(frames), drop) }
	views := map[string][]hw.Frame{"one way": without(fromFirst), "the other way": without(func(f hw.Frame) bool { return !fromFirst(f) })}
	for _, length := range []int{70, 100, 128} {
		for _, f := range frames {
			short := f
			short.Data = f.Data[:min(len(f.Data), length)]
			views[fmt.Sprint("snap ", length)] = append(views[fmt.Sprint("snap ", length)], short)
		}
	}
	for round := range srpRounds {
		at := random.IntN(len(frames))
		end := min(len(frames), at+1+random.IntN(8))
		views[fmt.Sprint("up to ", at)], views[fmt.Sprint("from ", at)] = frames[:at], frames[at:]
		views[fmt.Sprint("without ", at, " to ", end)] = slices.Concat(frames[:at], frames[end:])
		views[fmt.Sprint("lossy ", round)] = without(func(hw.Frame) bool { return random.IntN(5+20*(round%4)) == 0 })
		skew, skewed := time.Duration(random.IntN(1800)-900)*time.Microsecond, slices.Clone(frames)
		for i, f := range skewed {
			if fromFirst(f) {
				skewed[i].Time += int64(skew)
			}
		}
		slices.SortStableFunc(skewed, func(a, b hw.Frame) int { return int(a.Time - b.Time) })
		views[fmt.Sprint("skewed by ", skew)] = skewed
	}
	return views
}

const srpRounds = 2

func TestAnImperfectCaptureGetsNoSRPFinding(t *testing.T) {
	testenv.Long(t)
	t.Parallel()
	random := rand.New(rand.NewPCG(5, 7))
	scripts := []*runtime.Script{srpScript(loadSRPChecks), srpScript(loadSRPChecks + assignSRP)}
	for _, path := range srpCaptures(t) {
		for name, frames := range imperfect(random, read(t, path)) {
			for _, script := range scripts {
				for _, f := range verify(t, script, frames...).Findings {
					provoked := f.Rule == "srp.abnormal" && filepath.Base(path) == "srp-abort.pcap"
					if f.Severity != runtime.SeverityInfo && !provoked {
						t.Errorf("%s, %s: %s at %d: %s", filepath.Base(path), name, f.Rule, f.Frame, f.Message)
					}
				}
			}
		}
	}
}

func TestGarbledSRPIsSurvived(t *testing.T) {
	t.Parallel()
	const payloadAt, icrcLength = 54, 4
	random, script := rand.New(rand.NewPCG(7, 8)), srpScript(loadSRPChecks+assignSRP+`on("io", lambda p: p.frame.malformed)`)
	findings := 0
	for _, path := range srpCaptures(t) {
		for range srpRounds {
			frames := read(t, path)
			for _, f := range frames {
				// With every ICRC spoiled, none is held against its frame.
				f.Data[len(f.Data)-1]++
				if room := min(len(f.Data)-payloadAt-icrcLength, 96); room > 0 && random.IntN(3) == 0 {
					f.Data[payloadAt+random.IntN(room)] = []byte{0, 1, 2, 0x22, 0x33, 0xc1, 0xff}[random.IntN(7)]
				}
			}
			findings += len(verify(t, script, frames...).Findings)
		}
	}
	if findings == 0 {
		t.Error("no damage was noticed")
	}
}

func TestSRPForgetsTheOldestOfTooManyCommands(t *testing.T) {
	const commands, remembered = 5000, 4096
	var frames []hw.Frame
	for i := range commands {
		frames = append(frames, local(fmt.Sprintf("0400ffff 00000012 %08x 02%s %016x %s", i, zeros(7), i, zeros(32))))
	}
	got := srpLines(t, srpScript(assignSRP+`on("io", lambda p: print(p.srp.tag, p.io.answered, p.io.outstanding))`), frames)
	if len(got) != commands || got[0] != fmt.Sprint("0 None ", remembered) {
		t.Errorf("%d events, which begin %q", len(got), got[:min(len(got), 1)])
	}
}

func TestACutSRPCommandStillMovesNothingTheOtherWay(t *testing.T) {
	command := local(fmt.Sprintf("0400ffff 00000012 00000000 02000000 00010000 %s %016x 00000001 00000200", zeros(40), 0x1000))
	got := srpLines(t, srpScript(assignSRP+`on("io", lambda p: print(p.io.bytes_in, p.io.bytes_out))`), []hw.Frame{cut(command, 50)})
	if !slices.Equal(got, []string{"None 0"}) {
		t.Errorf("got %q", got)
	}
}
