package main

import (
	"bytes"
	"io"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/ibscript/ibscript/internal/testenv"
)

func TestCtrlCWhileTheFilesAreWrittenLosesNone(t *testing.T) {
	testenv.Long(t)
	t.Parallel()
	healthy := read(t, "testdata/healthy.pcap")
	// The annotated copy is far more than a pipe holds, so the run is still writing it when the signal comes.
	long := append(read(t, faultyCapture), bytes.Repeat(healthy[24:], 500)...)
	dir := folderWith(t, map[string][]byte{"in.pcap": long})
	check(t, syscall.Mkfifo(filepath.Join(dir, "annotated"), 0o600))
	cmd, stderr := command(t, "verify", "-s", "checks/crc.star", "--html", "r.html", "--annotate", "annotated", "--extract", "cuts", "in.pcap")
	cmd.Dir = dir
	check(t, cmd.Start())
	pipe, err := os.Open(filepath.Join(dir, "annotated"))
	check(t, err)
	defer pipe.Close()
	_, err = pipe.Read(make([]byte, 1))
	check(t, err)
	check(t, cmd.Process.Signal(os.Interrupt))
	_, err = io.Copy(io.Discard, pipe)
	check(t, err)
	if exit := exitCode(cmd.Wait()); exit != 1 || !strings.Contains(stderr.String(), "annotated: 8016 frames") || !strings.Contains(stderr.String(), "1 extract") {
		t.Errorf("exit code %d\n%s", exit, stderr)
	}
	if !bytes.Contains(read(t, filepath.Join(dir, "r.html")), []byte(`"ladder":`)) {
		t.Error("the report has no ladder")
	}
}
