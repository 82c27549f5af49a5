package main

import (
	"errors"
	"os"
	"path/filepath"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
)

// TestFormat1 opens what the first release wrote, and runs what was written for it.
func TestFormat1(t *testing.T) {
	const folder = "testdata/format1"
	testscript.Run(t, testscript.Params{
		Dir:                 folder,
		RequireExplicitExec: true,
		Setup: func(env *testscript.Env) error {
			return errors.Join(
				os.CopyFS(env.WorkDir, os.DirFS(folder)),
				os.WriteFile(filepath.Join(env.WorkDir, "faulty.pcap"), read(t, faultyCapture), 0o644))
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){"exits": exits},
	})
}
