package view

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/ibscript/ibscript/hw"
)

func TestRotatedFilesAreViewedAndCachedAsOneTrace(t *testing.T) {
	t.Parallel()
	whole, dir := must(hw.Open(lossCapture)), t.TempDir()
	defer whole.Close()
	var paths []string
	for i := range 5 {
		var file bytes.Buffer
		w := hw.NewWriter(&file, hw.WriterOptions{})
		var f hw.Frame
		for n := 0; n < 4 && whole.Next(&f) == nil; n++ {
			must(0, w.Write(&f))
		}
		must(0, w.Flush())
		paths = append(paths, filepath.Join(dir, fmt.Sprint("run.pcapng", i)))
		save(t, paths[i], file.Bytes())
	}
	series := hw.FindSeries(paths, hw.JoinRotated)[0]
	options, _ := scripted(t, series.Name, failingScript+"\nprint('ran')")
	options.Files, options.CacheDir = series, t.TempDir()
	opens := func(wantRun bool, wantThird ...int) {
		t.Helper()
		var printed bytes.Buffer
		options.Output = &printed
		s := serve(t, options)
		third, findings := s.frames("filter", "frame.file_number == 3"), s.request("GET", "findings", "at", "0").Body.String()
		s.Close()
		if ran := printed.Len() > 0; ran != wantRun || !slices.Equal(third, wantThird) || !strings.Contains(findings, `run.pcapng2","fileFrame":2`) {
			t.Errorf("the script ran: %t, want %t; %v; %s", ran, wantRun, third, findings)
		}
	}
	opens(true, 3, 7, 11, 15)
	opens(false, 3, 7, 11, 15)
	must(0, os.Truncate(paths[3], 0))
	opens(true, 3, 7, 11)
}
