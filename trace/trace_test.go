package trace_test

import (
	"bytes"
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"testing"

	"github.com/ibscript/ibscript/hw"
	"github.com/ibscript/ibscript/internal/dec"
	"github.com/ibscript/ibscript/internal/event"
	"github.com/ibscript/ibscript/internal/handle"
	"github.com/ibscript/ibscript/internal/testenv"
	"github.com/ibscript/ibscript/runtime"
	"github.com/ibscript/ibscript/stdlib"
	"github.com/ibscript/ibscript/trace"
)

var engine = must(stdlib.NewEngine(stdlib.Options{}))

func indexed(t testing.TB, source hw.Source, options trace.Options, others ...runtime.Consumer) *trace.Trace {
	t.Helper()
	index := trace.NewIndex(source, options)
	t.Cleanup(index.Close)
	_, err := engine.Run(context.Background(), source, append(others, index)...)
	if err != nil {
		t.Fatal(err)
	}
	read, err := index.Trace()
	if err != nil {
		t.Fatal(err)
	}
	return read
}

func open(t testing.TB, path string) *hw.Reader {
	t.Helper()
	capture, err := hw.Open(path)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = capture.Close() })
	return capture
}

// scan is a consumer that keeps every frame and event whole, and applies each revision to all that it has.
type scan struct {
	frames []hw.Frame
	events map[string][]*dec.Packet
}

func (s *scan) Start(run *runtime.Run) error {
	pump := handle.Of(run)
	s.events = map[string][]*dec.Packet{}
	pump.AfterFrame(func() { s.frames = append(s.frames, pump.Frame().Clone()) })
	sides := event.SidesOf(pump.Bus.Program)
	pump.OnRevision(func(r event.Revision) {
		for _, events := range s.events {
			for _, p := range events {
				if side, ok := sides.Of(p); ok && side == r.Old {
					sides.Set(p, r.New)
				}
			}
		}
	})
	for _, level := range pump.Bus.Program.Levels() {
		keep := func(p *dec.Packet) { s.events[level.Name] = append(s.events[level.Name], p.Clone()) }
		err := pump.Bus.Tap(event.Tap{Level: level, Everything: true, Bind: func(*dec.Shape) func(*dec.Packet) { return keep }})
		if err != nil {
			return err
		}
	}
	return nil
}

func (s *scan) Finish(runtime.Summary) error { return nil }

// contents is all that can be read from an event.
func contents(program *dec.Program, p *dec.Packet) []any {
	all := []any{p.Frame, fmt.Sprint(p.Frames), string(p.Data), dec.Describe(p.Shape), len(p.Shape.Nodes), p.Shape.Problem, p.Shape.Supplied}
	for _, h := range program.Headers() {
		for _, f := range h.Fields {
			if !h.Extern || !p.Has(h) || f.Computed() {
				continue
			}
			all = append(all, p.States[f.Slot])
			if p.States[f.Slot] == dec.Known {
				all = append(all, f.Name, p.Nums[f.Slot], string(p.Blobs[f.Blob]))
			}
		}
	}
	return all
}

func compare(t *testing.T, read *trace.Trace, want *scan) {
	t.Helper()
	program := handle.Of(read.Program())
	for _, level := range program.Levels() {
		left := want.events[level.Name]
		for p, err := range read.Events(level.Name, 0, math.MaxInt) {
			if err != nil || len(left) == 0 {
				t.Fatalf("%s: %v, with %d events to come", level.Name, err, len(left))
			}
			got, want := contents(program, handle.Of(p)), contents(program, left[0])
			if !reflect.DeepEqual(got, want) {
				t.Fatalf("%s at frame %d:\n got %.200q\nwant %.200q", level.Name, p.Frame.Number, got, want)
			}
			left = left[1:]
		}
		if len(left) > 0 {
			t.Fatalf("%s: %d events are missing", level.Name, len(left))
		}
	}
	if read.Len() != len(want.frames) {
		t.Fatalf("%d frames, want %d", read.Len(), len(want.frames))
	}
	order := rand.New(rand.NewPCG(1, 2)).Perm(read.Len())
	for _, i := range order[:min(len(order), 50)] {
		if got := must(read.Frame(i + 1)); !reflect.DeepEqual(got, want.frames[i]) {
			t.Fatalf("frame %d:\n got %+v\nwant %+v", i+1, got, want.frames[i])
		}
		if !reflect.DeepEqual(contents(program, handle.Of(must(read.Packet(i+1)))), contents(program, want.events["packet"][i])) {
			t.Fatalf("packet %d differs when it is read alone", i+1)
		}
	}
}

// The scan is a run of its own, so that the index gets only what it asks for itself.
func TestTheIndexGivesWhatAScanShows(t *testing.T) {
	root := testenv.Captures(t)
	var paths []string
	for _, pattern := range []string{"*/*", "*/*/*", "*/*/*/*"} {
		paths = append(paths, must(filepath.Glob(filepath.Join(root, pattern)))...)
	}
	paths = slices.DeleteFunc(paths, func(path string) bool { return must(os.Stat(path)).Size() > 8<<20 })
	compared := 0
	for i, path := range paths {
		if testing.Short() && i%20 != 0 {
			continue
		}
		capture, err := hw.Open(path)
		if err != nil {
			continue // it is no capture
		}
		var want scan
		_, err = engine.Run(context.Background(), capture, &want)
		_ = capture.Close()
		if err != nil {
			continue
		}
		compared++
		t.Run(path[len(root)+1:], func(t *testing.T) {
			compare(t, indexed(t, open(t, path), trace.Options{}), &want)
			if compared%4 == 0 {
				compare(t, indexed(t, must(hw.NewReader(bytes.NewReader(must(os.ReadFile(path))))), trace.Options{}), &want)
			}
		})
	}
	if compared < 3 {
		t.Errorf("only %d captures were compared", compared)
	}
}
