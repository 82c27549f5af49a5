//go:build unix

package main

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"encoding/json"
	"errors"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/ibscript/ibscript/internal/testenv"
)

// A liveRecording is `record` reading the faulty capture from a pipe that stays open.
type liveRecording struct {
	*testing.T
	cmd    *exec.Cmd
	stdin  io.WriteCloser
	stdout bytes.Buffer
	stderr *bufio.Reader
	output string
	unsent []byte
}

func startRecording(t *testing.T, setup string, flags ...string) *liveRecording {
	l := &liveRecording{T: t, output: filepath.Join(t.TempDir(), "out.pcapng"), unsent: read(t, faultyCapture)}
	setup += "\non('frame', lambda p: print(p.frame.number))"
	l.cmd, _ = command(t, append([]string{"record", "--json", "-s", writeSetup(t, setup), "-r", "-", "-w", l.output}, flags...)...)
	l.cmd.Stdout, l.cmd.Stderr = &l.stdout, nil
	stderr, err := l.cmd.StderrPipe()
	check(t, err)
	l.stderr = bufio.NewReader(stderr)
	l.stdin, err = l.cmd.StdinPipe()
	check(t, errors.Join(err, l.cmd.Start()))
	// A program that hangs must fail its own test, not time out the package.
	watchdog := time.AfterFunc(30*time.Second, func() { _ = l.cmd.Process.Kill() })
	t.Cleanup(func() { watchdog.Stop() })
	l.write(24) // the file header
	return l
}

func (l *liveRecording) write(n int) {
	_, err := l.stdin.Write(l.unsent[:n])
	check(l.T, err)
	l.unsent = l.unsent[n:]
}

// send writes frames, and waits until the setup has seen each.
func (l *liveRecording) send(frames int) {
	for range frames {
		l.write(16 + int(binary.LittleEndian.Uint32(l.unsent[8:])))
		_, err := l.stderr.ReadString('\n')
		check(l.T, err)
	}
}

func (l *liveRecording) signal(s os.Signal) { check(l.T, l.cmd.Process.Signal(s)) }

func (l *liveRecording) wait(wantExit int) (result recordResult, stderr string) {
	l.Helper()
	rest, err := io.ReadAll(l.stderr)
	check(l.T, err)
	if exit := exitCode(l.cmd.Wait()); exit != wantExit {
		l.Fatalf("exit code %d, want %d\n%s%s", exit, wantExit, &l.stdout, rest)
	}
	check(l.T, json.Unmarshal(l.stdout.Bytes(), &result))
	return result, string(rest)
}

func TestNothingIsLost(t *testing.T) {
	testenv.Long(t)
	all := dissect(t, faultyCapture, "frame")
	signal := func(signals ...os.Signal) func(*liveRecording) {
		return func(l *liveRecording) {
			l.signal(signals[0])
			for _, again := range signals[1:] {
				_ = l.cmd.Process.Signal(again) // it may have ended by now
			}
		}
	}
	const never, fifth = `trigger("atomic_eth")`, `trigger("!icrc.ok")`
	for _, c := range []struct {
		name, setup string
		end         func(*liveRecording)
		exit        int
		problem     string
	}{
		{"Ctrl-C", never, signal(os.Interrupt), 3, "interrupted"},
		{"Ctrl-C after the trigger", fifth, signal(os.Interrupt), 0, "interrupted"},
		{"Ctrl-C in a snapshot", `recording(mode = "snapshot")`, signal(os.Interrupt), 0, "interrupted"},
		{"SIGTERM", never, signal(syscall.SIGTERM), 3, "interrupted"},
		{"two signals", never, signal(syscall.SIGTERM, os.Interrupt), 3, "interrupted"},
		{"the source ends", never, func(l *liveRecording) { check(l.T, l.stdin.Close()) }, 3, ""},
		{"the source breaks", fifth, func(l *liveRecording) { l.write(30); check(l.T, l.stdin.Close()) }, 0, "byte"},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			l := startRecording(t, c.setup)
			l.send(10)
			if files, _ := os.ReadDir(filepath.Dir(l.output)); len(files) > 0 {
				t.Errorf("%s is there before the recording has ended", files[0].Name())
			}
			c.end(l)
			result, _ := l.wait(c.exit)
			if result.Complete != (c.problem == "") || !strings.Contains(result.Problem, c.problem) {
				t.Errorf("got %+v, want the problem %q", result, c.problem)
			}
			sameFrames(t, dissect(t, l.output, "frame"), all[:10])
		})
	}
}

func TestTimeoutSavesWhatWasSeen(t *testing.T) {
	testenv.Long(t)
	t.Parallel()
	l := startRecording(t, `trigger("atomic_eth")`, "--timeout", "2s")
	l.write(len(l.unsent))
	if result, _ := l.wait(3); result.Problem != "the timeout of 2s passed" {
		t.Errorf("got %+v", result)
	}
	sameFrames(t, dissect(t, l.output, "frame"), dissect(t, faultyCapture, "frame"))
}

func TestSignalTriggersByHand(t *testing.T) {
	t.Parallel()
	l := startRecording(t, `recording(mode = "manual", before = 2, after = 2)`)
	l.send(8)
	l.signal(syscall.SIGUSR1)
	// The signal takes its time, so frames keep coming until the recording ends.
	go func(frames []byte) {
		for err := error(nil); err == nil; {
			_, err = l.stdin.Write(frames)
		}
	}(l.unsent)
	result, _ := l.wait(0)
	got := dissect(t, l.output, "frame")
	if result.TriggerFrame < 8 || len(got) != 5 || got[2].comment == "" {
		t.Errorf("got %+v and the frames %v", result, got)
	}
}

func TestRecordingIsRescuedWhenItsNameIsTaken(t *testing.T) {
	t.Parallel()
	l := startRecording(t, `trigger("!icrc.ok")`)
	l.send(10)
	check(t, errors.Join(os.WriteFile(l.output, []byte("precious"), 0o644), l.stdin.Close()))
	_, stderr := l.wait(2)
	rescued, err := filepath.Glob(filepath.Join(filepath.Dir(l.output), "out-rescued-*.pcapng"))
	check(t, err)
	if len(rescued) != 1 || !strings.Contains(stderr, rescued[0]) || string(read(t, l.output)) != "precious" {
		t.Fatalf("rescued %q\n%s", rescued, stderr)
	}
	sameFrames(t, dissect(t, rescued[0], "frame"), dissect(t, faultyCapture, "frame")[:10])
}
