//go:build linux || darwin || freebsd

package recorder_test

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"testing"

	"github.com/ibscript/ibscript/recorder"
	"github.com/ibscript/ibscript/runtime"
)

func TestALaterRunGoesOnOnlyWithTheSameEngine(t *testing.T) {
	folder := t.TempDir()
	options := recorder.Options{Path: filepath.Join(folder, "hot.pcapng"), StateDir: filepath.Join(folder, "state")}
	for _, want := range []string{"hot-0001.pcapng", "hot-0002.pcapng", "hot-0003.pcapng"} {
		result, err := record(options, readings(40, 95))
		if err != nil || len(result.Files) != 1 || filepath.Base(result.Files[0]) != want {
			t.Fatalf("want %s, got %+v: %v", want, result, err)
		}
	}
	if _, err := os.Stat(filepath.Join(folder, "hot-0001.pcapng")); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("the first run's file was not rotated: %v", err)
	}
	options.Engine.RoCEPort = 5000
	if _, err := record(options, readings(95)); !errors.Is(err, runtime.ErrOtherSetup) {
		t.Errorf("with another port: %v", err)
	}
}
