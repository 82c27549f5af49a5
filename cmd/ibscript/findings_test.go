package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/ibscript/ibscript/hw"
	"github.com/ibscript/ibscript/internal/testenv"
	"github.com/ibscript/ibscript/runtime"
)

// verifyJSON returns the traces of a report, and what went to standard error.
func verifyJSON(t *testing.T, args ...string) ([]*runtime.Result, string) {
	t.Helper()
	cmd, stderr := command(t, append([]string{"verify", "--json"}, args...)...)
	stdout, err := cmd.Output()
	var report runtime.Report
	if exitCode(err) == 2 || json.Unmarshal(stdout, &report) != nil {
		t.Fatalf("verify %q: %v\n%s", args, err, stderr)
	}
	return report.Traces, stderr.String()
}

func framesIn(t *testing.T, path string) (frames []hw.Frame) {
	t.Helper()
	reader, err := hw.Open(path)
	check(t, err)
	defer reader.Close()
	for f := new(hw.Frame); reader.Next(f) == nil; {
		frames = append(frames, f.Clone())
	}
	return frames
}

// checkExtracts judges each extract of a run afresh, and hands its size in frames to sized.
func checkExtracts(t *testing.T, flags, traces []string, sized func(source *runtime.Result, name string, frames int)) {
	t.Helper()
	folder := t.TempDir()
	sources, notes := verifyJSON(t, slices.Concat(flags, []string{"--extract", folder}, traces)...)
	if strings.Contains(notes, "note:") {
		t.Error(notes)
	}
	extracts, _ := verifyJSON(t, append(flags, folder)...)
	count := 0
	for _, source := range sources {
		whole, seen := framesIn(t, source.Path), map[string]int{}
		for _, want := range source.Findings {
			count++
			name := fmt.Sprintf("%s-%s-frame%d", strings.TrimSuffix(filepath.Base(source.Path), ".pcap"), want.Rule, want.Frame)
			seen[name]++
			if seen[name] > 1 {
				name += fmt.Sprint("-", seen[name])
			}
			at := slices.IndexFunc(extracts, func(r *runtime.Result) bool { return filepath.Base(r.Path) == name+".pcapng" })
			if at < 0 {
				t.Fatalf("no extract %s", name)
			}
			frames, recurs := framesIn(t, extracts[at].Path), false
			for _, f := range frames {
				if f.LinkType != hw.LinkReport && (!bytes.Equal(f.Data, whole[f.ID-1].Data) || f.Time != whole[f.ID-1].Time) {
					t.Errorf("%s: frame %d differs from its source", name, f.ID)
				}
			}
			for _, got := range extracts[at].Findings {
				same := func(f runtime.Finding) bool { return f.Rule == got.Rule && f.Frame == int(frames[got.Frame-1].ID) }
				recurs = recurs || same(want)
				if got.Rule != "rc.capture-gap" && !slices.ContainsFunc(source.Findings, same) {
					t.Errorf("%s invents %+v", name, got)
				}
			}
			if !recurs {
				t.Errorf("%s does not reproduce its finding", name)
			}
			sized(source, name, len(frames))
		}
	}
	if count != len(extracts) {
		t.Errorf("%d extracts for %d findings", len(extracts), count)
	}
}

func TestExtractsOfTheLabReproduce(t *testing.T) {
	testenv.Long(t)
	t.Parallel()
	labs := []string{testenv.Captures(t, "lab", "roce"), testenv.Captures(t, "lab", "mad")}
	checkExtracts(t, nil, labs, func(source *runtime.Result, name string, frames int) {
		// A link is slow beside the others of its sweep, so its extract needs them.
		if source.Frames > 100 && frames > source.Frames/2 && !strings.Contains(name, "fabric.slow-link") {
			t.Errorf("%s has %d of %d frames", name, frames, source.Frames)
		}
	})
}

func TestExtractsOfOwnRulesReproduce(t *testing.T) {
	t.Parallel()
	sizes := map[string]int{}
	checkExtracts(t, []string{"-s", "testdata/findings.star"}, []string{testenv.Captures(t, "lab", "roce", "rc-long.pcap")},
		func(_ *runtime.Result, name string, frames int) { sizes[strings.Split(name, "-")[2]] = frames })
	if len(sizes) != 3 || sizes["own.late"] > 12 || sizes["own.hundredth"] < 100 {
		t.Errorf("the extracts have %v frames", sizes)
	}
}

func TestWiresharkReadsTheAnnotations(t *testing.T) {
	testenv.Long(t)
	t.Parallel()
	tshark := testenv.Program(t, "tshark")
	fields := func(path string, names ...string) []string {
		args := []string{"-r", path, "-T", "fields"}
		for _, name := range names {
			args = append(args, "-e", name)
		}
		out, err := exec.CommandContext(t.Context(), tshark, args...).Output()
		check(t, err)
		return strings.Split(string(out), "\n")
	}
	for _, source := range []string{faultyCapture, testenv.Captures(t, "lab", "mad", "small-status.pcap")} {
		annotated := filepath.Join(t.TempDir(), "annotated.pcapng")
		results, _ := verifyJSON(t, "--annotate", annotated, source)
		kept := []string{"frame.time_epoch", "frame.len", "infiniband.bth.psn", "infiniband.invariant.crc"}
		if !slices.Equal(fields(source, kept...), fields(annotated, kept...)) || len(results[0].Findings) == 0 {
			t.Errorf("%s: the frames differ, or there is no finding", source)
		}
		comments := fields(annotated, "frame.comment")
		for _, f := range results[0].Findings {
			if !strings.Contains(comments[f.Frame-1], f.Rule+": "+f.Message) {
				t.Errorf("frame %d has the comment %q", f.Frame, comments[f.Frame-1])
			}
			for _, frame := range f.Related {
				if !strings.Contains(comments[frame-1], fmt.Sprintf("see %s in frame %d", f.Rule, f.Frame)) {
					t.Errorf("frame %d has the comment %q", frame, comments[frame-1])
				}
			}
		}
	}
}
