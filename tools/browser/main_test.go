// These tests drive ibscript's pages in headless Chromium.
package browser_test

import (
	"bytes"
	"errors"
	"flag"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

// faultyCapture has a wrong ICRC in frame 5.
const faultyCapture = "../../cmd/ibscript/internal/cli/demo.pcap"

// program is the ibscript that TestMain builds.
var program string

func TestMain(m *testing.M) {
	flag.Parse()
	if testing.Short() {
		return
	}
	folder, err := os.MkdirTemp("", "ibscript-browser")
	if err != nil {
		log.Fatal(err)
	}
	defer func() { _ = os.RemoveAll(folder) }() // at worst a temporary folder stays
	program = filepath.Join(folder, "ibscript.exe")
	if out, err := exec.Command("go", "build", "-C", "../..", "-pgo=off", "-o", program, "./cmd/ibscript").CombinedOutput(); err != nil {
		log.Panicf("%v\n%s", err, out)
	}
	m.Run()
	if chromium.stop != nil {
		chromium.stop()
	}
}

func command(t *testing.T, args ...string) (*exec.Cmd, *bytes.Buffer) {
	cmd, stderr := exec.CommandContext(t.Context(), program, args...), new(bytes.Buffer)
	cmd.Env = append(os.Environ(), "IBSCRIPT_NO_DECODER_PATH=1")
	cmd.Stderr = stderr
	return cmd, stderr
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
