package taps_test

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
	"sync"
	"testing"

	"github.com/ibscript/ibscript/hw"
	"github.com/ibscript/ibscript/report/taps"
	"github.com/ibscript/ibscript/runtime"
	"github.com/ibscript/ibscript/stdlib"
)

var engine = sync.OnceValues(func() (*runtime.Engine, error) { return stdlib.NewEngine(stdlib.Options{}) })

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func readFrames(t testing.TB, path string) (frames []hw.Frame) {
	t.Helper()
	r, err := hw.Open(path)
	check(t, err)
	defer r.Close()
	for {
		var f hw.Frame
		err := r.Next(&f)
		if errors.Is(err, io.EOF) {
			return frames
		}
		check(t, err)
		frames = append(frames, f.Clone())
	}
}

func tryCompare(t testing.TB, options taps.Options, captures ...[]hw.Frame) (*taps.Report, error) {
	t.Helper()
	e, err := engine()
	check(t, err)
	var all []taps.Capture
	for i, frames := range captures {
		var file bytes.Buffer
		w := hw.NewWriter(&file, hw.WriterOptions{})
		for _, f := range frames {
			check(t, w.Write(&f))
		}
		check(t, w.Flush())
		all = append(all, taps.Capture{Name: taps.Label(i), Open: func() (hw.Capture, error) { return hw.NewReader(bytes.NewReader(file.Bytes())) }})
	}
	return taps.Compare(t.Context(), e, all, options)
}

func compare(t testing.TB, captures ...[]hw.Frame) *taps.Report {
	t.Helper()
	r, err := tryCompare(t, taps.Options{}, captures...)
	check(t, err)
	return r
}

// onClock returns the frames as a clock would stamp them that is ahead by offset at the first, gains ppm, and counts in ticks.
func onClock(frames []hw.Frame, offset int64, ppm float64, tick int64) []hw.Frame {
	stamped := slices.Clone(frames)
	for i, f := range frames {
		stamped[i].Time = (f.Time + offset + int64(float64(f.Time-frames[0].Time)*ppm/1e6)) / tick * tick
	}
	return stamped
}

// fault spells a packet of a report, with 0 for a frame that is absent.
func fault(kind taps.Kind, from, to int, frames ...int) string {
	return fmt.Sprintf("%s %d>%d %v", kind, from, to, frames)
}

func expectFaults(t testing.TB, r *taps.Report, want []string) {
	t.Helper()
	var got []string
	for _, p := range r.Packets {
		frames := make([]int, len(p.Frames))
		for i, frame := range p.Frames {
			if frame != nil {
				frames[i] = *frame
			}
		}
		got = append(got, fault(p.Kind, p.From, p.To, frames...))
	}
	slices.Sort(got)
	want = slices.Sorted(slices.Values(want))
	if !slices.Equal(got, want) {
		without := func(all, some []string) []string {
			all = slices.DeleteFunc(slices.Clone(all), func(s string) bool { return slices.Contains(some, s) })
			return all[:min(len(all), 8)]
		}
		t.Errorf("got %d faults, want %d; wrong: %q; lacking: %q", len(got), len(want), without(got, want), without(want, got))
	}
}

func distance(a, b int64) int64 { return max(a-b, b-a) }
