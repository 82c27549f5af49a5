//go:build linux && !nousb

package main

import (
	"bufio"
	"bytes"
	"errors"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"
)

func expectRun(t *testing.T, cmd *exec.Cmd, stderr *bytes.Buffer, exit int, words string) {
	t.Helper()
	stdout, err := cmd.Output()
	if exitCode(err) != exit || !strings.Contains(stderr.String(), words) {
		t.Fatalf("exit code %d, want %d and %q\n%s%s", exitCode(err), exit, words, stdout, stderr)
	}
}

const twoOutputs = `
rule("t.bth", "There is a BTH").cover("bth")
output("trig_out", "!icrc.ok")
output("gp_out", "frame.number == 9", shape = "pulse_low")
`

// drivenFromAFile is what twoOutputs does with the faulty capture.
func drivenFromAFile() *dialogue {
	d := opened()
	d.write("80 0040 8e04")
	d.write("80 80c0 8e04")
	d.write("80 c0c0 8e04 80 80c0 8e04")
	d.write("80 00c0 8e04 80 80c0 8e04")
	return d
}

func TestBreakoutDrivesFromAFile(t *testing.T) {
	d := drivenFromAFile()
	d.write("80 8000")
	d.synchronise()
	d.leaveMPSSE()
	cmd, stderr := d.command(t, 2, "verify", "--breakout=1:2", "-s", writeSetup(t, twoOutputs), faultyCapture)
	expectRun(t, cmd, stderr, 0, "the inputs are not read")
}

func TestBreakoutThatFailsAtTheEndIsNoPass(t *testing.T) {
	d := drivenFromAFile()
	d.write("80 8000")
	d.write("aa 87")
	d.unplugDuringRead()
	d.leaveMPSSE()
	cmd, stderr := d.command(t, 1, "verify", "--breakout", "-s", writeSetup(t, twoOutputs), faultyCapture)
	expectRun(t, cmd, stderr, 2, "was unplugged")
}

// unpluggedAfterAnEdge has DATA go from 11 to a5, and then a pulse on TRG IN 1.
func unpluggedAfterAnEdge() *dialogue {
	d, batch := opened(), strings.Repeat("81 83 8e04", 50)+"87"
	d.write(batch)
	d.write(batch)
	d.read(strings.Repeat("0011", 49) + "00a5")
	d.write(batch)
	d.read("20a5" + strings.Repeat("00a5", 49))
	d.write(batch)
	d.unplugDuringRead()
	d.leaveMPSSE()
	return d
}

// silentPipe gives a command the faulty capture on a pipe that stays open.
func silentPipe(t *testing.T, cmd *exec.Cmd) {
	stdin, err := cmd.StdinPipe()
	check(t, err)
	_, err = stdin.Write(read(t, faultyCapture))
	check(t, err)
}

func TestBreakoutTriggersAndIsUnplugged(t *testing.T) {
	output := filepath.Join(t.TempDir(), "out.pcapng")
	setup := writeSetup(t, `trigger("pins.trig_in1_rose && pins.data == 0xa5")`)
	cmd, stderr := unpluggedAfterAnEdge().command(t, 1, "record", "--breakout", "-s", setup, "-r", "-", "-w", output)
	silentPipe(t, cmd)
	expectRun(t, cmd, stderr, 2, "the breakout (FT232H at 1:2) was unplugged")

	for condition, want := range map[string]string{"pins": "17\t17\t0\n18\t165\t0\n19\t165\t1\n20\t165\t0\n", "pins && has(frame.comment)": "19\t165\t1\n"} {
		cmd, stderr = command(t, "show", "-Y", condition, "-e", "frame.number", "-e", "pins.data", "-e", "pins.trig_in1", output)
		if got, err := cmd.Output(); string(got) != want {
			t.Errorf("%s: got %q, want %q; %v %s", condition, got, want, err, stderr)
		}
	}
}

func TestBreakoutUnpluggedIsAnError(t *testing.T) {
	for _, name := range []string{"verify", "show"} {
		cmd, stderr := unpluggedAfterAnEdge().command(t, 1, name, "--breakout", "-")
		silentPipe(t, cmd)
		expectRun(t, cmd, stderr, 2, "was unplugged")
	}
}

func TestBreakoutAsksWhichModule(t *testing.T) {
	d := newDialogue()
	d.request("8006 0003 0000 0400", "0403 0904")
	d.request("8006 0303 0904 ff00", "0803 4600 5400 3700")
	cmd, stderr := d.command(t, 2, "show", "--breakout", faultyCapture)
	expectRun(t, cmd, stderr, 2, "FT232H at 1:2, serial number \"FT7\"")
}

// A run that is stuck cannot close its capture, so the second signal has to release the pins.
func TestBreakoutIsReleasedBeforeASecondSignalKills(t *testing.T) {
	d := opened()
	d.write("80 0040 8e04")
	d.write("80 0000")
	d.synchronise()
	d.leaveMPSSE()
	// The output fills a pipe that nobody reads.
	setup := writeSetup(t, `output("trig_out", "frame.number == 99")`+"\n"+`on("frame", lambda p: print("x" * 1000000))`)
	cmd, stderr := d.command(t, 1, "verify", "--breakout", "-s", setup, faultyCapture)
	cmd.Env = append(cmd.Environ(), "LIBUSB_DEBUG=4")
	stdout, err := cmd.StdoutPipe()
	check(t, errors.Join(err, cmd.Start()))
	_, err = bufio.NewReader(stdout).ReadByte()
	// umockdev-run passes on one signal of each kind. The second counts once the first has been taken in.
	check(t, errors.Join(err, cmd.Process.Signal(syscall.SIGINT)))
	time.Sleep(300 * time.Millisecond)
	check(t, cmd.Process.Signal(syscall.SIGTERM))
	watchdog := time.AfterFunc(20*time.Second, func() { _ = stdout.Close() })
	if err := cmd.Wait(); !watchdog.Stop() || err == nil || !strings.Contains(stderr.String(), "libusb_release_interface") || strings.Contains(stderr.String(), "stuck") {
		t.Errorf("%v\n%s", err, stderr)
	}
}
