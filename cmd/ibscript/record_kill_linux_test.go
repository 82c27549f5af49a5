package main

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/ibscript/ibscript/hw"
	"github.com/ibscript/ibscript/internal/testenv"
)

func countFrames(t *testing.T, path string) (count int) {
	t.Helper()
	reader, err := hw.Open(path)
	check(t, err)
	defer reader.Close()
	for f := new(hw.Frame); ; count++ {
		err := reader.Next(f)
		if errors.Is(err, io.EOF) {
			return count
		}
		check(t, err)
	}
}

func names(t *testing.T, dir string) (list []string) {
	entries, err := os.ReadDir(dir)
	check(t, err)
	for _, entry := range entries {
		list = append(list, entry.Name())
	}
	return list
}

func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for began := time.Now(); !holds(); time.Sleep(time.Millisecond) {
		if time.Since(began) > 20*time.Second {
			t.Fatalf("gave up waiting for %s", what)
		}
	}
}

// The feed never rests, so the recorder spends most of its time in the steps of saving.
func TestKilledAtAnyMoment(t *testing.T) {
	testenv.Long(t)
	t.Parallel()
	out, state, capture := t.TempDir(), t.TempDir(), read(t, faultyCapture)
	args := []string{
		"record", "-s", writeSetup(t, "recording(before = 29, after = 10, repeat = True)\ntrigger(counter('frame', 50))"),
		"--state", state, "-r", "-", "-w", filepath.Join(out, "f.pcapng"),
	}
	random, earlier, total := rand.New(rand.NewPCG(6, 4)), map[string][]byte{}, 0
	for round := range 25 {
		cmd, stderr := command(t, args...)
		stdin, err := cmd.StdinPipe()
		check(t, errors.Join(err, cmd.Start()))
		go func() {
			for _, err := stdin.Write(capture); err == nil; {
				_, err = stdin.Write(capture[24:])
			}
		}()
		if round%5 > 0 { // the others die while they start
			eventually(t, "a new recording", func() bool { return len(names(t, out)) > total })
		}
		time.Sleep(time.Duration(random.IntN(20_000)) * time.Microsecond)
		check(t, cmd.Process.Kill())
		if exit := exitCode(cmd.Wait()); exit != -1 {
			t.Fatalf("round %d: exit code %d\n%s", round, exit, stderr)
		}
		// A file system without unnamed files keeps a temporary one until the next start.
		for i, name := range withoutTemporaries(names(t, out)) {
			if want := fmt.Sprintf("f-%04d.pcapng", i+1); name != want {
				t.Fatalf("round %d: found %s in place of %s", round, name, want)
			}
			path := filepath.Join(out, name)
			if content := read(t, path); earlier[name] == nil {
				earlier[name] = content
				if frames := countFrames(t, path); frames < 11 || frames > 40 {
					t.Fatalf("%s has %d frames", name, frames)
				}
			} else if !bytes.Equal(content, earlier[name]) {
				t.Fatalf("%s was overwritten", name)
			}
		}
		total = len(names(t, out))
	}
	cmd, stderr := command(t, args...)
	cmd.Stdin = bytes.NewReader(capture[:24])
	report, _ := cmd.Output()
	want := fmt.Sprintf("state: %d recordings done in all, %[1]d files numbered", len(earlier))
	if !strings.Contains(string(report), want) || len(names(t, out)) != len(earlier) || fmt.Sprint(names(t, state)) != "[lock state.json]" {
		t.Errorf("want %q; got\n%s%s%v %v", want, report, stderr, names(t, out), names(t, state))
	}
}

func withoutTemporaries(list []string) []string {
	for len(list) > 0 && strings.HasPrefix(list[0], ".ibscript-") {
		list = list[1:]
	}
	return list
}

func TestKilledBetweenTriggerAndSave(t *testing.T) {
	testenv.Long(t)
	t.Parallel()
	const setup = "trigger(counter('frame', 5))"
	state := t.TempDir()
	first := startRecording(t, setup, "--state", state)
	first.send(4)
	first.signal(syscall.SIGTERM)
	first.wait(3)

	killed := startRecording(t, setup, "--state", state)
	killed.send(2)
	eventually(t, "the trigger in the state", func() bool { return bytes.Contains(read(t, filepath.Join(state, "state.json")), []byte("unsaved")) })
	rival, stderr := command(t, "record", "-s", "triggers/snapshot.star", "--state", state, "-r", faultyCapture, "-w", killed.output)
	if exit := exitCode(rival.Run()); exit != 2 || !strings.Contains(stderr.String(), "another recorder is using it") {
		t.Errorf("a second recorder: exit code %d, %s", exit, stderr)
	}
	killed.signal(os.Kill)
	_ = killed.cmd.Wait()

	last := startRecording(t, setup, "--state", state)
	last.write(len(last.unsent))
	check(t, last.stdin.Close())
	result, log := last.wait(0)
	if result.TriggerFrame != 1 || filepath.Base(result.Files[0]) != "out-0002.pcapng" || !strings.Contains(log, "before it had saved its trigger") {
		t.Errorf("%+v\n%s", result, log)
	}
}

func TestACheckpointOutlivesAKill(t *testing.T) {
	testenv.Long(t)
	t.Parallel()
	const setup = "trigger(counter('frame', 5))"
	state := t.TempDir()
	content := func() string {
		data, _ := os.ReadFile(filepath.Join(state, "state.json"))
		return string(data)
	}
	killed := startRecording(t, setup, "--state", state)
	killed.send(1)
	eventually(t, "a checkpoint", func() bool { text := content(); return text != "" && !strings.Contains(text, `"time":0,`) })
	killed.signal(os.Kill)
	_ = killed.cmd.Wait()

	resumed := startRecording(t, setup, "--state", state)
	resumed.send(6)
	check(t, resumed.stdin.Close())
	if result, _ := resumed.wait(0); result.TriggerFrame != 4 {
		t.Errorf("%+v", result)
	}
}
