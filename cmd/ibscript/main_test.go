package main

import (
	"bufio"
	"bytes"
	"crypto/rand"
	"encoding/binary"
	"encoding/hex"
	"encoding/json"
	"errors"
	"flag"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/ibscript/ibscript/internal/testenv"
)

const faultyCapture = "internal/cli/demo.pcap"

func TestMain(m *testing.M) {
	// These tests mostly wait for another process, so run more at once than there are processors.
	if err := flag.Set("test.parallel", strconv.Itoa(2*runtime.NumCPU())); err != nil {
		panic(err)
	}
	testscript.Main(m, map[string]func(){"ibscript": main})
}

// shortScenarios run under -short. Between them they use every command.
var shortScenarios = []string{
	"decoder", "devices", "fields", "fmt", "lint", "log", "record", "reference", "repl", "show", "stats", "test", "usage", "verify",
}

// TestScenarios runs testdata/*.txtar. Each finds two captures of one conversation:
// healthy.pcap, and faulty.pcap in which frame 5 has a wrong ICRC.
func TestScenarios(t *testing.T) {
	t.Parallel()
	files, err := filepath.Glob("testdata/*.txtar")
	check(t, err)
	if testing.Short() {
		files = nil
		for _, name := range shortScenarios {
			files = append(files, "testdata/"+name+".txtar")
		}
	}
	testscript.Run(t, testscript.Params{
		Files:               files,
		RequireExplicitExec: true,
		Setup: func(env *testscript.Env) error {
			return errors.Join(
				os.WriteFile(filepath.Join(env.WorkDir, "faulty.pcap"), read(t, faultyCapture), 0o644),
				os.WriteFile(filepath.Join(env.WorkDir, "healthy.pcap"), read(t, "testdata/healthy.pcap"), 0o644))
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){"exits": exits, "cut": cut, "rotate": rotate, "noise": noise, "unhex": unhex},
	})
}

// exits CODE ARGS... runs ibscript and checks its exit code.
func exits(ts *testscript.TestScript, _ bool, args []string) {
	if got := strconv.Itoa(exitCode(ts.Exec("ibscript", args[1:]...))); got != args[0] {
		ts.Fatalf("exit code %s, want %s", got, args[0])
	}
}

// cut FROM TO N copies the first N bytes of a file.
func cut(ts *testscript.TestScript, _ bool, args []string) {
	n, err := strconv.Atoi(args[2])
	ts.Check(err)
	ts.Check(os.WriteFile(ts.MkAbs(args[1]), []byte(ts.ReadFile(args[0])[:n]), 0o644))
}

// rotate FROM TO N splits a little-endian pcap file into files of N frames, and names them as tcpdump -C does.
func rotate(ts *testscript.TestScript, _ bool, args []string) {
	n, err := strconv.Atoi(args[2])
	ts.Check(err)
	capture := []byte(ts.ReadFile(args[0]))
	for i, rest := 0, capture[24:]; len(rest) > 0; i++ {
		end := 0
		for frames := 0; frames < n && end < len(rest); frames++ {
			end += 16 + int(binary.LittleEndian.Uint32(rest[end+8:]))
		}
		name := args[1]
		if i > 0 {
			name += strconv.Itoa(i)
		}
		ts.Check(os.WriteFile(ts.MkAbs(name), append(capture[:24:24], rest[:end]...), 0o644))
		rest = rest[end:]
	}
}

// noise FROM TO copies a little-endian pcap file, and adds more random frames than an index keeps in memory.
func noise(ts *testscript.TestScript, _ bool, args []string) {
	capture, data := []byte(ts.ReadFile(args[0])), make([]byte, 128<<10)
	for range 260 {
		_, _ = rand.Read(data[14:]) // it cannot fail
		capture = append(capture, capture[24:32]...)
		capture = binary.LittleEndian.AppendUint32(binary.LittleEndian.AppendUint32(capture, uint32(len(data))), uint32(len(data)))
		capture = append(capture, data...)
	}
	ts.Check(os.WriteFile(ts.MkAbs(args[1]), capture, 0o644))
}

// unhex FROM TO turns hex digits, with # comments, into bytes.
func unhex(ts *testscript.TestScript, _ bool, args []string) {
	var digits []string
	for line := range strings.Lines(ts.ReadFile(args[0])) {
		line, _, _ = strings.Cut(line, "#")
		digits = append(digits, strings.Fields(line)...)
	}
	data, err := hex.DecodeString(strings.Join(digits, ""))
	ts.Check(err)
	ts.Check(os.WriteFile(ts.MkAbs(args[1]), data, 0o644))
}

func exitCode(err error) int {
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		return exit.ExitCode()
	} else if err != nil {
		return -1
	}
	return 0
}

func read(t *testing.T, path string) []byte {
	t.Helper()
	data, err := os.ReadFile(path)
	check(t, err)
	return data
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// command runs this test binary as ibscript, which testscript.Main has put on the path.
func command(t *testing.T, args ...string) (*exec.Cmd, *bytes.Buffer) {
	cmd, stderr := exec.CommandContext(t.Context(), "ibscript", args...), new(bytes.Buffer)
	cmd.Stderr = stderr
	return cmd, stderr
}

func TestCases(t *testing.T) {
	var cases []struct {
		File, Stdout string
		Command      []string
		Exit         int
	}
	check(t, json.Unmarshal(read(t, testenv.Captures(t, "cases", "cases.json")), &cases))
	if len(cases) == 0 {
		t.Fatal("no cases")
	}
	for _, c := range cases {
		t.Run(c.File, func(t *testing.T) {
			c.Command[slices.Index(c.Command, "FILE")] = testenv.Captures(t, "cases", c.File)
			cmd, stderr := command(t, c.Command...)
			stdout, err := cmd.Output()
			if string(stdout) != c.Stdout || exitCode(err) != c.Exit {
				t.Errorf("got %q and exit code %d, want %q and %d\n%s", stdout, exitCode(err), c.Stdout, c.Exit, stderr)
			}
		})
	}
}

func TestOutputThatFails(t *testing.T) {
	reader, closed, err := os.Pipe()
	check(t, errors.Join(err, reader.Close()))
	defer closed.Close()
	full, err := os.OpenFile("/dev/full", os.O_WRONLY, 0)
	if err != nil {
		t.Skip("this system has no /dev/full")
	}
	defer full.Close()

	// Enough frames that show fails in the middle of the trace.
	capture := read(t, faultyCapture)
	long := append(capture, bytes.Repeat(capture[24:], 50)...)
	for _, c := range []struct {
		args []string
		exit int // into a closed pipe
	}{{[]string{"show", "-V", "-"}, 0}, {[]string{"verify", "-"}, 1}, {[]string{"verify", "--json", "-"}, 1}, {[]string{"fields"}, 0}, {[]string{"--help"}, 0}} {
		run := func(stdout *os.File) (int, string) {
			cmd, stderr := command(t, c.args...)
			cmd.Stdin, cmd.Stdout = bytes.NewReader(long), stdout
			return exitCode(cmd.Run()), stderr.String()
		}
		if exit, stderr := run(closed); exit != c.exit || stderr != "" {
			t.Errorf("%v into a closed pipe: exit code %d, %q", c.args, exit, stderr)
		}
		if exit, stderr := run(full); exit != 2 || stderr != "ibscript: cannot write the output: no space left on device\n" {
			t.Errorf("%v onto a full disk: exit code %d, %q", c.args, exit, stderr)
		}
	}
}

func TestInterruptOnASilentPipe(t *testing.T) {
	script := filepath.Join(t.TempDir(), "seen.star")
	check(t, os.WriteFile(script, []byte(`
rule("t.bth", "There is a BTH").cover("bth")
on("frame.number == 16", lambda p: print(16))
`), 0o644))
	for _, args := range [][]string{{"verify", "-s", script, "-"}, {"show", "-Y", "frame.number == 16", "-e", "frame.number", "-"}} {
		cmd, stderr := command(t, args...)
		stdin, err := cmd.StdinPipe()
		check(t, err)
		stdout, err := cmd.StdoutPipe()
		check(t, errors.Join(err, cmd.Start()))
		_, err = stdin.Write(read(t, faultyCapture))
		check(t, err)

		// The last frame's line arrives although the pipe is still open.
		lines := bufio.NewScanner(stdout)
		if !lines.Scan() || lines.Text() != "16" {
			t.Fatalf("%v: got %q", args, lines.Text())
		}
		check(t, cmd.Process.Signal(os.Interrupt))
		var rest string
		for lines.Scan() {
			rest += lines.Text() + "\n"
		}
		if exit := exitCode(cmd.Wait()); exit != 3 || !strings.Contains(rest+stderr.String(), "interrupted") {
			t.Errorf("%v: exit code %d\n%s%s", args, exit, rest, stderr)
		}
	}
}
