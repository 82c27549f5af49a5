//go:build unix

package main

import (
	"io"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/ibscript/ibscript/internal/testenv"
)

// squaring soon spends minutes in one multiplication.
const squaring = `
def square(*_):
    x = 3
    for _ in range(22):
        x = x * x
    print("." * 200000)  # enough to get through any buffer
    while True:
        x = x * x
`

func TestASignalEndsAScriptThatIsStuckInOneOperation(t *testing.T) {
	testenv.Long(t)
	t.Parallel()
	for name, c := range map[string]struct {
		use   string
		saves bool
	}{
		"handler":   {use: `on("frame.number == 3", square)`},
		"on_finish": {use: `on_finish(square)`},
		"record":    {use: `on("frame.number == 3", square)`, saves: true},
	} {
		t.Run(name, func(t *testing.T) {
			setup, output := writeSetup(t, squaring+c.use), filepath.Join(t.TempDir(), "out.pcapng")
			args := []string{"verify", "--json", "-s", setup, faultyCapture}
			if c.saves {
				args = []string{"record", "--json", "-s", setup, "-r", faultyCapture, "-w", output}
			}
			cmd, _ := command(t, args...)
			cmd.Stderr = nil
			pipe, err := cmd.StderrPipe()
			check(t, err)
			check(t, cmd.Start())
			_, err = pipe.Read(make([]byte, 1))
			check(t, err)

			check(t, cmd.Process.Signal(syscall.SIGTERM))
			killer := time.AfterFunc(15*time.Second, func() { _ = cmd.Process.Kill() })
			defer killer.Stop()
			stderr, err := io.ReadAll(pipe)
			check(t, err)
			said := strings.TrimLeft(string(stderr), ".")
			exit := exitCode(cmd.Wait())
			if exit != 2 || !strings.Contains(said, "interrupted here") || !strings.Contains(said, "in square") {
				t.Errorf("exit code %d\n%s", exit, said)
			}
			_, err = os.Stat(output)
			if c.saves && err != nil {
				t.Errorf("the buffer is lost: %v", err)
			}
		})
	}
}

func TestATimeoutEndsATestThatIsStuckInOneOperation(t *testing.T) {
	testenv.Long(t)
	t.Parallel()
	file := filepath.Join(t.TempDir(), "stuck_test.star")
	check(t, os.WriteFile(file, []byte(squaring+"def test_it():\n    square()\n"), 0o644))
	cmd, stderr := command(t, "test", "--timeout", "2s", file)
	killer := time.AfterFunc(20*time.Second, func() { _ = cmd.Process.Kill() })
	defer killer.Stop()
	stdout, err := cmd.Output()
	if exitCode(err) != 1 || !strings.Contains(string(stdout), "2s") {
		t.Errorf("exit code %d\n%.500s%s", exitCode(err), stdout, stderr)
	}
}
