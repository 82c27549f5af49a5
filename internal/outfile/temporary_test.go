//go:build linux

package outfile

import (
	"os"
	"testing"
)

func TestAnUnfinishedOutputHasNoName(t *testing.T) {
	t.Chdir(t.TempDir())
	probe := openUnnamed(".")
	if probe == nil {
		t.Skip("this file system has no unnamed files")
	}
	check(t, probe.Close())
	defer start(t, "out", false).Abort()
	holds(t, ".", "")
}

func TestRemovesOnlyItsOwnLeftovers(t *testing.T) {
	t.Chdir(t.TempDir())
	other := temporaryName("other")
	for _, name := range []string{temporaryName("out"), other, "out"} {
		check(t, os.WriteFile(name, []byte("x"), 0o600))
	}
	RemoveLeftovers("out")
	holds(t, ".", other+"=x out=x")
}
