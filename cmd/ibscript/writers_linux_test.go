package main

import (
	"bytes"
	"errors"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/ibscript/ibscript/internal/testenv"
)

// writerFolder holds the inputs of the commands below, and an older file under each name that may be replaced.
func writerFolder(t *testing.T) string {
	dir := t.TempDir()
	for name, text := range map[string]string{
		"in.pcap":     string(read(t, faultyCapture)),
		"setup.star":  "trigger('bth')\n",
		"loud.star":   "rule('t.bth', 'A BTH').cover('bth')\non('bth', lambda p: print('x' * 100000))\n",
		"ugly.star":   strings.Repeat("print( 1,2 )\n", 100),
		"a_test.star": strings.Repeat("#\n", 9) + "def test_" + strings.Repeat("long", 200) + "():\n    assert.eq(1, 1)\n",
		"old.xml":     "<old/>",
		"old.html":    "<html>",
		"old.bin":     "old",
	} {
		check(t, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o644))
	}
	return dir
}

// contents leaves out empty files, such as a lock.
func contents(t *testing.T, dir string) map[string]string {
	files := map[string]string{}
	check(t, filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() {
			if data := read(t, path); len(data) > 0 {
				files[path] = string(data)
			}
		}
		return err
	}))
	return files
}

// shell runs a line in a folder, which is also its place for temporary files.
func shell(t *testing.T, dir, line string, stdout *os.File) (exit int, stderr string) {
	var said bytes.Buffer
	cmd := exec.CommandContext(t.Context(), "sh", "-c", line)
	cmd.Dir, cmd.Stderr, cmd.Env = dir, &said, append(os.Environ(), "TMPDIR="+dir)
	if stdout != nil {
		cmd.Stdout = stdout
	}
	return exitCode(cmd.Run()), said.String()
}

func closedPipe(t *testing.T) *os.File {
	reader, writer, err := os.Pipe()
	check(t, errors.Join(err, reader.Close()))
	t.Cleanup(func() { check(t, writer.Close()) })
	return writer
}

// fileWriters write to the name that follows them.
var fileWriters = map[string]string{
	"show in.pcap --force -w":                              "old.bin",
	"show in.pcap --force -e frame.data --raw":             "old.bin",
	"verify in.pcap -s checks/crc.star --junit":            "old.xml",
	"verify in.pcap -s checks/crc.star --html":             "old.html",
	"verify in.pcap -s checks/crc.star --force --annotate": "old.bin",
	"stats in.pcap --html":                                 "old.html",
	"test a_test.star --junit":                             "old.xml",
	"test a_test.star --html":                              "old.html",
	"record -r in.pcap -s setup.star --force -w":           "old.bin",
}

func TestAFullDiskLeavesNoHalfWrittenFile(t *testing.T) {
	testenv.Long(t)
	testenv.Program(t, "prlimit")
	t.Parallel()
	lines := []string{
		"verify in.pcap -s checks/crc.star --extract cuts",
		"verify -s checks/crc.star --annotate new.pcapng - < in.pcap",
		"record -r in.pcap -s setup.star --state state -w new.pcapng",
		"fmt ugly.star",
		"fields --markdown pages",
	}
	for line, name := range fileWriters {
		lines = append(lines, line+" "+name)
	}
	for _, line := range lines {
		dir := writerFolder(t)
		before := contents(t, dir)
		// No file may grow beyond 100 bytes.
		exit, stderr := shell(t, dir, "prlimit --fsize=100 ibscript "+line, nil)
		if exit != 2 || !strings.Contains(stderr, "file too large") || strings.Contains(stderr, "saved:") {
			t.Errorf("%s: exit code %d, %q", line, exit, stderr)
		}
		if after := contents(t, dir); !maps.Equal(before, after) {
			t.Errorf("%s changed the folder", line)
		}
	}
}

func TestANamedOutputThatFailsIsAnError(t *testing.T) {
	testenv.Long(t)
	t.Parallel()
	dir := writerFolder(t)
	for line := range fileWriters {
		for output, cause := range map[string]string{"/dev/full": "no space left on device", "/dev/stderr 2>&1 >/dev/null": ""} {
			// With its messages in the closed pipe too, only the exit code can tell.
			stdout := closedPipe(t)
			if cause != "" {
				stdout = nil
			}
			if exit, stderr := shell(t, dir, "ibscript "+line+" "+output, stdout); exit != 2 || !strings.Contains(stderr, cause) {
				t.Errorf("%s %s: exit code %d, %q", line, output, exit, stderr)
			}
		}
	}
}

func TestEveryCommandNoticesThatItsOutputFails(t *testing.T) {
	testenv.Long(t)
	t.Parallel()
	dir := writerFolder(t)
	for line, intoClosedPipe := range map[string]int{
		"show in.pcap": 0, "show in.pcap --json": 0, "show in.pcap -w -": 0, "show in.pcap -e frame.data --raw -": 0,
		"stats in.pcap": 0, "stats in.pcap --json": 0, "test a_test.star": 0, "test a_test.star --json": 0,
		"record -r in.pcap -s setup.star --force -w new.pcapng": 0, "record -r in.pcap -s setup.star -w -": 2,
		"verify -s loud.star -j 1 in.pcap in.pcap": 3, "verify -s loud.star -j 2" + strings.Repeat(" in.pcap", 20): 3,
		"rules": 0, "demo": 0, "decoder bth": 0, "lint --json ugly.star": 0, "fmt --check ugly.star": 1, "fmt - < ugly.star": 0,
		"repl < ugly.star": 0, "devices": 0, "version": 0, "completion bash": 0, "log-categories": 0,
	} {
		if exit, stderr := shell(t, dir, "ibscript "+line+" > /dev/full", nil); exit != 2 || strings.Count(stderr, "no space left on device") != 1 {
			t.Errorf("%s onto a full disk: exit code %d, %q", line, exit, stderr)
		}
		if exit, stderr := shell(t, dir, "ibscript "+line, closedPipe(t)); exit != intoClosedPipe || exit != 2 && strings.Contains(stderr, "pipe") {
			t.Errorf("%s into a closed pipe: exit code %d, %q", line, exit, stderr)
		}
	}
}

func TestAFullLogDoesNotChangeTheVerdict(t *testing.T) {
	testenv.Program(t, "prlimit")
	t.Parallel()
	exit, stderr := shell(t, writerFolder(t), "prlimit --fsize=10 ibscript verify in.pcap -s checks/crc.star --log-file log --log-level trace", nil)
	if exit != 1 || strings.Count(stderr, "cannot write the log to log: file too large") != 1 {
		t.Errorf("exit code %d, %q", exit, stderr)
	}
}
