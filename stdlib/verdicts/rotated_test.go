package verdicts

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"reflect"
	"slices"
	"testing"

	"github.com/ibscript/ibscript/hw"
	"github.com/ibscript/ibscript/internal/event"
	"github.com/ibscript/ibscript/internal/testenv"
	"github.com/ibscript/ibscript/runtime"
)

// rotate splits a capture with editcap, and returns the files in order.
func rotate(t *testing.T, path string, size int) []string {
	t.Helper()
	dir := t.TempDir()
	out, err := exec.CommandContext(t.Context(), testenv.Program(t, "editcap"), "-c", fmt.Sprint(size), path, filepath.Join(dir, "part.pcapng")).CombinedOutput()
	if err != nil {
		t.Fatalf("editcap: %v: %s", err, out)
	}
	files, err := filepath.Glob(filepath.Join(dir, "*"))
	if err != nil {
		t.Fatal(err)
	}
	return files
}

// verifyFiles reads ahead in small chunks, so that these meet the seams everywhere.
func verifyFiles(t *testing.T, paths []string) outcome {
	t.Helper()
	all := hw.FindSeries(paths, hw.JoinRotated)
	if len(all) != 1 {
		t.Fatalf("%d files are %d traces; the second begins at %s", len(paths), len(all), all[1].Name)
	}
	source, err := all[0].Open()
	if err != nil {
		t.Fatal(err)
	}
	defer source.Close()
	script, err := plain()
	if err != nil {
		t.Fatal(err)
	}
	tuning := event.NoShortCuts
	tuning.Cores, tuning.ChunkSize = 2, 1500
	result, err := script.Verify(event.WithTuning(t.Context(), tuning), source, runtime.RunOptions{})
	if err != nil {
		t.Fatal(err)
	}
	return outcome{result}
}

func TestRotatedFilesGiveTheFindingsOfTheWhole(t *testing.T) {
	for _, path := range sample(testenv.Glob(t, "lab/roce/*.pcap"), 10) {
		t.Run(filepath.Base(path), func(t *testing.T) {
			whole := plain.verify(t, readFrames(t, path))
			for _, size := range []int{1, 3} {
				files := rotate(t, path, size)
				given := slices.Clone(files)
				slices.Reverse(given)
				got := verifyFiles(t, given)
				for i := range got.Findings {
					f := &got.Findings[i]
					if len(files) > 1 && (f.File != files[(f.Frame-1)/size] || f.FileFrame != (f.Frame-1)%size+1) {
						t.Errorf("in files of %d frames, frame %d is %s frame %d", size, f.Frame, f.File, f.FileFrame)
					}
					f.File, f.FileFrame = "", 0
				}
				got.Files, got.Notes = nil, whole.Notes
				if !reflect.DeepEqual(got.Result, whole.Result) {
					t.Errorf("in files of %d frames: %s\nwhole: %s", size, got, whole)
				}
			}
		})
	}
}

func TestAMissingFileIsNotBlamedOnADevice(t *testing.T) {
	for _, path := range sample(testenv.Glob(t, "lab/roce/*.pcap"), 6) {
		t.Run(filepath.Base(path), func(t *testing.T) {
			whole := plain.verify(t, readFrames(t, path))
			if !whole.quiet() {
				return
			}
			files := rotate(t, path, max(2, whole.Frames/12))
			for i := 1; i < len(files)-1; i++ {
				got := verifyFiles(t, slices.Delete(slices.Clone(files), i, i+1))
				if !got.quiet() || !slices.Contains(got.Caveats, "1 file missing") || got.Dropped != 0 {
					t.Errorf("without file %d of %d: %q, %s", i, len(files), got.Caveats, got)
				}
			}
		})
	}
}
