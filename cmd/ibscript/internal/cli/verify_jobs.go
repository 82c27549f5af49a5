package cli

import (
	"cmp"
	"context"
	"io"
	"os"
	"path/filepath"
	goruntime "runtime"
	"slices"
	"sync"

	"github.com/ibscript/ibscript/internal/term"
	"github.com/ibscript/ibscript/runtime"
)

// maxHeldPrints is how many bytes a trace may print ahead of its turn. Then it waits.
const maxHeldPrints = 1 << 20

// width says how many traces are judged at once.
func (v *verifier) width(paths []string) int {
	// Streams and the breakout cannot be shared, and a profile would count the time spent waiting for a core.
	if v.profile || v.ports.given() || v.breakout.module != "" || slices.ContainsFunc(paths, isStream) {
		return 1
	}
	return cmp.Or(v.jobs, goruntime.GOMAXPROCS(0))
}

// isStream reports whether a trace may be one that can be read only once.
func isStream(path string) bool {
	info, err := os.Stat(path)
	return path == stdinPath || err == nil && !info.Mode().IsRegular() && !info.IsDir()
}

// judgeHere hands done a judgement for each trace. Judgements and prints come in the order of the traces.
func (v *verifier) judgeHere(ctx context.Context, script *runtime.Script, traces traceList, done func(judgement)) {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	output := v.prints()
	if !v.json {
		output = stopOnFailure{output, stop}
	}
	judge := func(path string, prints io.Writer, watch watcher) judgement {
		if err := traces.refused[path]; err != nil {
			return notJudged(path, err)
		}
		return v.judgeWatched(ctx, script, path, prints, watch)
	}
	width := min(v.width(traces.paths), len(traces.paths))
	if width == 1 {
		for _, path := range traces.paths {
			done(judge(path, output, showBar))
		}
		return
	}
	// The queue lets short traces overtake a long one, and bounds the prints that are held.
	queue, cores := make(chan *queuedTrace, 4*width), make(chan struct{}, width)
	go func() {
		defer close(queue)
		for _, path := range traces.paths {
			q := &queuedTrace{path: path, turn: make(chan struct{}), judged: make(chan judgement, 1)}
			queue <- q
			cores <- struct{}{}
			go func() {
				q.judged <- judge(path, q, q.watch)
				<-cores
			}()
		}
	}()
	for q := range queue {
		done(q.await(output))
	}
}

// stopOnFailure ends the run as Ctrl-C does once standard output fails, as it does behind head.
// That is no fault of the script or the trace, and Main knows whether to speak of it.
type stopOnFailure struct {
	out  io.Writer
	stop func()
}

func (s stopOnFailure) Write(text []byte) (int, error) {
	if _, err := s.out.Write(text); err != nil {
		s.stop()
	}
	return len(text), nil
}

// A watcher is told how far a trace has been read. It returns where prints go meanwhile, and what ends the watch.
type watcher func(path string, position func() (done, total int64), prints io.Writer) (io.Writer, func())

func showBar(path string, position func() (done, total int64), prints io.Writer) (io.Writer, func()) {
	bar := term.StartProgress(os.Stderr, filepath.Base(path), position)
	return bar.Beside(prints), bar.Stop
}

// queuedTrace holds back what a trace prints until those before it have been reported.
type queuedTrace struct {
	path   string
	turn   chan struct{} // closed once out is set
	judged chan judgement

	lock     sync.Mutex
	held     []byte
	out      io.Writer
	position func() (done, total int64)
}

func (q *queuedTrace) Write(text []byte) (int, error) {
	q.lock.Lock()
	if q.out == nil && len(q.held)+len(text) <= maxHeldPrints {
		q.held = append(q.held, text...)
		q.lock.Unlock()
		return len(text), nil
	}
	q.lock.Unlock()
	<-q.turn
	return q.out.Write(text)
}

func (q *queuedTrace) watch(_ string, position func() (done, total int64), prints io.Writer) (io.Writer, func()) {
	q.lock.Lock()
	defer q.lock.Unlock()
	q.position = position
	return prints, func() {}
}

func (q *queuedTrace) progress() (done, total int64) {
	q.lock.Lock()
	defer q.lock.Unlock()
	if q.position == nil {
		return 0, 0
	}
	return q.position()
}

// await gives the trace its turn at the output and the progress bar, until it is judged.
func (q *queuedTrace) await(prints io.Writer) judgement {
	prints, stop := showBar(q.path, q.progress, prints)
	defer stop()
	q.lock.Lock()
	held := q.held
	q.held, q.out = nil, prints
	q.lock.Unlock()
	_, _ = prints.Write(held) // Main reports the error, which sticks
	close(q.turn)
	return <-q.judged
}
