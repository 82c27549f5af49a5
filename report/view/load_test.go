package view

import (
	"bytes"
	"context"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/ibscript/ibscript/runtime"
)

// scripted returns options for a script in a file, and that file.
func scripted(t *testing.T, capture, text string) (Options, string) {
	path := filepath.Join(t.TempDir(), "acme.star")
	save(t, path, []byte(text))
	return Options{Path: capture, Compile: func(ctx context.Context, uses func(string)) (*runtime.Script, error) {
		return plainEngine().WatchingFiles(uses).CompileContext(ctx, runtime.Options{}, path)
	}}, path
}

const (
	passingScript = `rule("acme.a", "A").never("bth.psn == 1")`
	failingScript = `rule("acme.b", "B").never("aeth.kind == NAK")`
)

func TestSavingAScriptReloadsIt(t *testing.T) {
	t.Parallel()
	options, script := scripted(t, lossCapture, passingScript)
	s := serve(t, options)
	var asking sync.WaitGroup
	ctx, stop := context.WithCancel(t.Context())
	defer asking.Wait()
	defer stop()
	asking.Go(func() { // while the sessions change
		for ctx.Err() == nil {
			if answer := s.request("GET", "rows", "filter", "aeth"); answer.Code != 200 && answer.Code != 503 {
				t.Errorf("during a reload: %d %s", answer.Code, answer.Body)
			}
			time.Sleep(time.Millisecond)
		}
	})

	save(t, script, []byte(failingScript))
	good := s.until("the new verdict", func(now status) bool { return now.Verdict == runtime.Fail })

	save(t, script, []byte(`rule("acme.b", "B").never("aeth.knd == NAK")`))
	now := s.until("the mistake", func(now status) bool {
		return strings.Contains(now.Problem, `acme.star:1:33: error: aeth has no field "knd"`)
	})
	if now.Session != good.Session || now.Verdict != runtime.Fail {
		t.Errorf("a mistake replaced the session: %+v", now)
	}

	save(t, script, []byte("def f(p):\n    fail('no NAKs')\non('aeth.kind == NAK', f)"))
	now = s.until("the failure", func(now status) bool { return strings.Contains(now.Problem, "no NAKs") && now.Frames == 18 && now.Done })
	if now.Verdict != "" {
		t.Errorf("a script that failed gave the verdict %s", now.Verdict)
	}

	save(t, script, []byte(passingScript))
	s.until("the cure", func(now status) bool { return now.Problem == "" && now.Verdict == runtime.Pass })
}

func TestTheCacheServesOnlyTheSameRun(t *testing.T) {
	t.Parallel()
	capture, whole := filepath.Join(t.TempDir(), "run.pcap"), must(os.ReadFile(lossCapture))
	save(t, capture, whole)
	options, script := scripted(t, capture, failingScript+"\nprint('ran')")
	options.CacheDir = t.TempDir()
	opens := func(wantRun bool, frames int) {
		t.Helper()
		var printed bytes.Buffer
		options.Output = &printed
		s := serve(t, options)
		now, rows := ask[status](s, "status"), s.rows("filter", "aeth.kind == NAK")
		s.Close()
		if ran := printed.Len() > 0; ran != wantRun || now.Frames != frames || now.Verdict != runtime.Fail || len(rows[0].Findings) != 1 {
			t.Errorf("the script ran: %t, want %t; %+v; %+v", ran, wantRun, now, rows)
		}
	}
	opens(true, 18)
	opens(false, 18)
	save(t, script, []byte(failingScript+"\nprint('ran again')"))
	opens(true, 18)
	save(t, capture, whole[:len(whole)-1])
	opens(true, 17)
	opens(false, 17)
}

func TestAChangedCaptureIsReadAgain(t *testing.T) {
	t.Parallel()
	capture, whole := filepath.Join(t.TempDir(), "run.pcap"), must(os.ReadFile(lossCapture))
	save(t, capture, whole[:24])
	s := serve(t, Options{Path: capture})
	if rows := s.rows(); len(rows) != 0 {
		t.Errorf("an empty capture has %d rows", len(rows))
	}
	save(t, capture, whole[:len(whole)-1])
	s.until("the cut capture", func(now status) bool { return now.Frames == 17 && now.Warning != "" })
	save(t, capture, whole)
	s.until("the whole capture", func(now status) bool { return now.Frames == 18 && now.Done && now.Warning == "" })
}

func TestTheRowsGoOnAfterAScriptStops(t *testing.T) {
	t.Parallel()
	options, script := scripted(t, lossCapture, failingScript+"\non('frame.number == 12', lambda p: stop())")
	options.CacheDir = t.TempDir()
	for range 2 { // the second time from the cache
		s := serve(t, options)
		now := s.until("all the rows", func(now status) bool { return now.Done && now.Frames == 18 })
		found := ask[map[string]any](s, "findings")["total"]
		if now.JudgedTo != 12 || now.Verdict != runtime.Fail || found != 1.0 || len(s.rows()[9].Findings) != 1 {
			t.Errorf("%+v, with %v findings", now, found)
		}
		s.Close()
	}
	s := serve(t, options)
	save(t, script, []byte(passingScript))
	s.until("a whole run", func(now status) bool { return now.Verdict == runtime.Pass && now.JudgedTo == 0 })
}
