package main

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/ibscript/ibscript/hw"
	"github.com/ibscript/ibscript/internal/testenv"
	"github.com/ibscript/ibscript/internal/veth"
)

// A portRun is ibscript listening at the near end of a lab.
type portRun struct {
	*testing.T
	cmd            *exec.Cmd
	stdout, stderr *bufio.Reader
}

func listenOn(t *testing.T, lab *veth.Lab, args ...string) *portRun {
	ctx, cancel := context.WithTimeout(t.Context(), 60*time.Second)
	t.Cleanup(cancel)
	cmd := lab.Near.Command(ctx, append([]string{"ibscript"}, args...)...)
	stdout, outErr := cmd.StdoutPipe()
	stderr, err := cmd.StderrPipe()
	check(t, errors.Join(outErr, err, cmd.Start()))
	r := &portRun{t, cmd, bufio.NewReader(stdout), bufio.NewReader(stderr)}
	if line, _ := r.stderr.ReadString('\n'); !strings.HasPrefix(line, "listening: port") {
		t.Fatalf("%v begins with %q", args, line)
	}
	return r
}

func (r *portRun) signal(s os.Signal) { check(r.T, r.cmd.Process.Signal(s)) }

func (r *portRun) wait(exits ...int) (stdout []byte) {
	r.Helper()
	stdout, outErr := io.ReadAll(r.stdout)
	stderr, err := io.ReadAll(r.stderr)
	check(r.T, errors.Join(outErr, err))
	if exit := exitCode(r.cmd.Wait()); !slices.Contains(exits, exit) {
		r.Fatalf("exit code %d, want %d\n%s%s", exit, exits, stdout, stderr)
	}
	return stdout
}

func (r *portRun) recorded(exit int) (result recordResult) {
	r.Helper()
	check(r.T, json.Unmarshal(r.wait(exit), &result))
	return result
}

func recordOn(t *testing.T, lab *veth.Lab, flags ...string) *portRun {
	return listenOn(t, lab, append([]string{"record", "--json", "-i", "port0", "-w", filepath.Join(t.TempDir(), "live.pcapng")}, flags...)...)
}

func bytesOf(t *testing.T, path string) (frames [][]byte) {
	reader, err := hw.Open(path)
	check(t, err)
	defer reader.Close()
	var f hw.Frame
	for err = reader.Next(&f); err == nil; err = reader.Next(&f) {
		frames = append(frames, bytes.Clone(f.Data))
	}
	if !errors.Is(err, io.EOF) {
		t.Fatal(err)
	}
	return frames
}

func labCapture(t *testing.T, name string) string {
	return testenv.Captures(t, "lab", "roce", name+".pcap")
}

func TestPortRecordsWhatTheFileDoes(t *testing.T) {
	tcpreplay := testenv.Program(t, "tcpreplay")
	for capture, trigger := range map[string]string{
		"loss-busy":     `"aeth.kind == NAK"`,
		"rc-ops-vlan":   `counter("reth", 3)`,
		"rc-ops-ipv6":   `sequence("reth", "atomic_eth")`,
		"corrupt-icrc":  `"!icrc.ok"`,
		"rnr-exhausted": `counter("aeth.kind == RNR_NAK", 2)`,
		"srp-queued":    `counter("bth.opcode == RC_SEND_ONLY", 40)`,
	} {
		t.Run(capture, func(t *testing.T) {
			t.Parallel()
			lab, source := testenv.Lab(t, 1), labCapture(t, capture)
			setup := fmt.Sprintf("recording(before = 200, after = 3)\ntrigger(%s)", trigger)
			want := record(t, setup, source)
			run := recordOn(t, lab, "-s", writeSetup(t, setup))
			if out, err := lab.Far.Command(t.Context(), tcpreplay, "--topspeed", "-i", "wire0", source).CombinedOutput(); err != nil {
				t.Fatalf("%v\n%s", err, out)
			}
			got := run.recorded(0)
			if got.TriggerFrame != want.TriggerFrame || !slices.EqualFunc(bytesOf(t, got.Files[0]), bytesOf(t, want.Files[0]), bytes.Equal) {
				t.Errorf("the port gives %+v, and the file %+v", got, want)
			}
		})
	}
}

type liveVerdict struct {
	Verdict         string
	Frames, Dropped int
	Complete        bool
	Rules           []struct{ Unknown int }
	Findings        []struct{ Rule, Severity, Message string }
}

func (r *portRun) verdict(exits ...int) liveVerdict {
	r.Helper()
	var report struct{ Traces []liveVerdict }
	check(r.T, json.Unmarshal(r.wait(exits...), &report))
	return report.Traces[0]
}

// stall stops the program while frames are sent.
func (r *portRun) stall(send func()) {
	r.signal(syscall.SIGSTOP)
	var status syscall.WaitStatus
	_, err := syscall.Wait4(r.cmd.Process.Pid, &status, syscall.WUNTRACED, nil)
	check(r.T, err)
	send()
	r.signal(syscall.SIGCONT)
}

func TestCtrlCEndsVerifyAfterAllThatCame(t *testing.T) {
	t.Parallel()
	lab, frames := testenv.Lab(t, 1), bytesOf(t, labCapture(t, "rc-ops-cm"))
	run := listenOn(t, lab, "verify", "--json", "-i", "port0")
	run.stall(func() {
		testenv.Sender(t, lab.Far, "wire0")(frames...)
		run.signal(os.Interrupt)
	})
	if got := run.verdict(0); !got.Complete || got.Frames != len(frames) {
		t.Errorf("got %+v, want %d frames", got, len(frames))
	}
}

func TestCtrlCSavesWhatTheKernelHolds(t *testing.T) {
	t.Parallel()
	lab, frames := testenv.Lab(t, 1), bytesOf(t, labCapture(t, "rc-ops-cm"))
	run := recordOn(t, lab, "-s", "triggers/manual.star")
	run.stall(func() {
		testenv.Sender(t, lab.Far, "wire0")(frames...)
		run.signal(os.Interrupt)
	})
	if got := run.recorded(3); got.Complete || got.FramesStored != len(frames) {
		t.Errorf("got %+v, want %d frames", got, len(frames))
	}
}

func TestListeningWaitsForTheBreakout(t *testing.T) {
	t.Parallel()
	out, err := testenv.Lab(t, 1).Near.Command(t.Context(), "ibscript", "show", "-i", "port0", "--breakout=absent").CombinedOutput()
	if exitCode(err) != 2 || strings.Contains(string(out), "listening:") {
		t.Errorf("%v\n%s", err, out)
	}
}

func TestKernelDropsAreNotBlamedOnTheWire(t *testing.T) {
	for _, capture := range []string{"rc-ops-cm", "rc-pipelined", "rc-multi-qp", "perftest-read", "srp-queued", "srp-discovery", "rc-long"} {
		t.Run(capture, func(t *testing.T) {
			t.Parallel()
			lab, frames := testenv.Lab(t, 1), bytesOf(t, labCapture(t, capture))
			send := testenv.Sender(t, lab.Far, "wire0")
			run := listenOn(t, lab, "verify", "--json", "-i", "port0", "-B", "64KB")
			// The ring holds 15 of these frames.
			for burst := range slices.Chunk(frames, 20) {
				run.stall(func() { send(burst...) })
				time.Sleep(20 * time.Millisecond)
			}
			run.signal(os.Interrupt)
			got, unknown := run.verdict(0, 1, 3), 0
			for _, rule := range got.Rules {
				unknown += rule.Unknown
			}
			if got.Dropped == 0 || got.Frames+got.Dropped != len(frames) || unknown == 0 {
				t.Errorf("of %d frames, %d were seen and %d dropped; %d cases are unknown", len(frames), got.Frames, got.Dropped, unknown)
			}
			for _, finding := range got.Findings {
				if finding.Severity != "info" {
					t.Errorf("a false alarm: %+v", finding)
				}
			}
		})
	}
}

func TestShowPrintsTwoPortsAsFramesCome(t *testing.T) {
	t.Parallel()
	lab, frames := testenv.Lab(t, 2), bytesOf(t, labCapture(t, "rc-ops-vlan"))[:6]
	export := filepath.Join(t.TempDir(), "both.pcapng")
	run := listenOn(t, lab, "show", "-i", "port0", "-i", "port1", "-e", "frame.channel", "-w", export)
	for i, frame := range frames {
		testenv.Sender(t, lab.Far, fmt.Sprint("wire", i%2))(frame)
		if line, err := run.stdout.ReadString('\n'); line != fmt.Sprintln(i%2) {
			t.Fatalf("frame %d gives %q, %v", i+1, line, err)
		}
	}
	run.signal(os.Interrupt)
	run.wait(0)
	if !slices.EqualFunc(bytesOf(t, export), frames, bytes.Equal) {
		t.Error("the export differs from what was sent")
	}
}

func TestTimeoutEndsShow(t *testing.T) {
	t.Parallel()
	if out := listenOn(t, testenv.Lab(t, 1), "show", "-i", "port0", "--count", "--timeout", "50ms").wait(0); string(out) != "0\n" {
		t.Errorf("got %q", out)
	}
}

func TestPulledCableTriggers(t *testing.T) {
	t.Parallel()
	lab := testenv.Lab(t, 1)
	run := recordOn(t, lab, "-s", writeSetup(t, "recording(before = 9)\ntrigger('link.kind == DOWN')"))
	testenv.Sender(t, lab.Far, "wire0")(bytesOf(t, faultyCapture)[:4]...)
	check(t, lab.Far.IP("link set wire0 down"))
	if got := run.recorded(0); got.TriggerFrame != 5 || got.FramesStored != 5 {
		t.Errorf("got %+v", got)
	}
}

func TestVanishedPortSavesTheRecording(t *testing.T) {
	t.Parallel()
	lab, frames := testenv.Lab(t, 1), bytesOf(t, faultyCapture)
	run := recordOn(t, lab, "-s", writeSetup(t, `trigger("atomic_eth")`))
	testenv.Sender(t, lab.Far, "wire0")(frames...)
	check(t, lab.Near.IP("link delete port0"))
	got := run.recorded(3)
	if !strings.Contains(got.Problem, "port0 has vanished") || !slices.EqualFunc(bytesOf(t, got.Files[0])[:len(frames)], frames, bytes.Equal) {
		t.Errorf("got %+v", got)
	}
}

func TestTimeRunsOnASilentPort(t *testing.T) {
	for name, setup := range map[string][]string{
		"silence": {"-s", "triggers/silence.star", "-p", "gap=300ms", "-p", "before=100"},
		"timer": {"-s", writeSetup(t, `
recording(mode = "event", before = 100)
on("frame.number == 16", lambda p: timer(300 * ms, lambda: trigger()))`)},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			lab, frames := testenv.Lab(t, 1), bytesOf(t, faultyCapture)
			run, start := recordOn(t, lab, setup...), time.Now()
			testenv.Sender(t, lab.Far, "wire0")(frames...)
			if got := run.recorded(0); got.FramesStored < len(frames) || time.Since(start) < 300*time.Millisecond {
				t.Errorf("got %+v after %v", got, time.Since(start))
			}
		})
	}
}

func TestAPortIsFoundByAnAlternativeName(t *testing.T) {
	t.Parallel()
	const name = "port-with-a-name-beyond-IFNAMSIZ"
	lab, frames := testenv.Lab(t, 1), bytesOf(t, faultyCapture)
	check(t, lab.Near.IP("link property add dev port0 altname other altname "+name))
	run := listenOn(t, lab, "verify", "-i", name, "--timeout", "2s")
	testenv.Sender(t, lab.Far, "wire0")(frames...)
	if out := run.wait(1); !bytes.Contains(out, []byte("link.icrc")) {
		t.Errorf("the wrong ICRC was not found:\n%s", out)
	}
}

func TestAPortWithoutRDMAPointsToOffload(t *testing.T) {
	t.Parallel()
	out := listenOn(t, testenv.Lab(t, 1), "verify", "-i", "port0", "--timeout", "100ms").wait(3)
	if !bytes.Contains(out, []byte("offloads")) {
		t.Errorf("no word of offload:\n%s", out)
	}
}

func TestPortMistakesSayWhatToDo(t *testing.T) {
	t.Parallel()
	lab := testenv.Lab(t, 1)
	check(t, lab.Near.IP("link property add dev port0 altname uplink"))
	for words, want := range map[string]string{
		"ibscript verify -i mlx5_0:2":                              "ibdump -d mlx5_0 -i 2 -w - |",
		"ibscript verify -i bnxt_re0":                              "mirror its switch port",
		"ibscript show -i port0 -i uplink":                         "named twice",
		"ibscript verify -i prot0":                                 `"port0"?`,
		"ibscript verify -i mlx5_0":                                "ibdump -d mlx5_0",
		"ibscript show -i port0 -i port0":                          "named twice",
		"ibscript show -i port0 -B 4096":                           "with its unit",
		"ibscript show -i port0 --relative-to 3":                   "save the traffic with -w",
		"ibscript show --timeout 1s run.pcap":                      "name a port with -i",
		"setpriv --bounding-set -net_raw ibscript verify -i port0": "setcap cap_net_raw+ep",
	} {
		out, err := lab.Near.Command(t.Context(), strings.Fields(words)...).CombinedOutput()
		if exitCode(err) != 2 || !strings.Contains(string(out), want) {
			t.Errorf("%s: %v\n%s", words, err, out)
		}
	}
}
