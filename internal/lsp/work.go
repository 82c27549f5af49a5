package lsp

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"runtime/debug"
	"runtime/metrics"
	"strings"
	"time"

	"github.com/ibscript/ibscript/hw"
	"github.com/ibscript/ibscript/internal/dec"
	"github.com/ibscript/ibscript/internal/handle"
	"github.com/ibscript/ibscript/internal/inspect"
	"github.com/ibscript/ibscript/internal/problem"
	"github.com/ibscript/ibscript/runtime"
)

// The limits on a job. A script that passes one is stopped at its next step, so that the error has a place.
// If it reaches twice the memory before that step, the process exits.
const (
	checkTime  = 3 * time.Second
	mostMemory = 512 << 20
	mostStack  = 128 << 20
)

const exitOutOfMemory = 12

var (
	errTime   = inspect.LimitError(fmt.Sprintf("the editor stops a script after %v: is there an endless loop?", checkTime))
	errMemory = inspect.LimitError(fmt.Sprintf("the editor stops a script that takes more than %d MB of memory", mostMemory>>20))
)

// job asks for the problems of a file or, if it names a sample, for the counts of its rules.
type job struct {
	inspect.Request
	Sample string
}

type answer struct {
	Problems dec.Diagnostics
	Tallies  []inspect.Tally
	Failure  string
	// Spent says that the process is not fit for another job.
	Spent bool
}

// Work is the process in which a server has scripts run. It returns when its input ends, even during a job.
func Work(ctx context.Context, in io.Reader, out io.Writer, options Options) error {
	debug.SetMaxStack(mostStack)
	jobs, answers := json.NewDecoder(in), json.NewEncoder(out)
	for {
		var j job
		err := jobs.Decode(&j)
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return err
		}
		go func() { _ = answers.Encode(j.do(ctx, options)) }() // if the server has gone, the input ends too
	}
}

func (j job) do(ctx context.Context, options Options) (a answer) {
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	done := make(chan struct{})
	defer close(done)
	go j.watch(done, stop)

	inspector := handle.Of(options.Engine).Inspector
	err := recovering(func() (err error) {
		if j.Sample != "" {
			a.Tallies, err = j.tally(ctx, inspector, options.Dump)
			return err
		}
		a.Problems, err = inspector.Check(ctx, j.Request)
		return err
	})
	if err != nil {
		a.Failure = briefly(err)
	}
	a.Spent = ctx.Err() != nil || heapSize() > mostMemory/4
	return a
}

func (j job) tally(ctx context.Context, inspector inspect.Inspector, dump hw.DumpOptions) ([]inspect.Tally, error) {
	info, err := os.Stat(j.Sample)
	if err != nil {
		return nil, problem.Cause(err)
	}
	if !info.Mode().IsRegular() {
		return nil, errors.New("a sample must be a plain file")
	}
	reader, err := dump.Open(j.Sample)
	if err != nil {
		return nil, problem.Cause(err)
	}
	defer reader.Close()
	return inspector.Tally(ctx, j.Request, reader)
}

// watch holds a job to its limits.
func (j job) watch(done <-chan struct{}, stop context.CancelCauseFunc) {
	clock := startStopwatch(os.Getpid())
	ticker := time.NewTicker(5 * time.Millisecond)
	defer ticker.Stop()
	for {
		select {
		case <-done:
			return
		case <-ticker.C:
		}
		size := heapSize()
		if size > 2*mostMemory {
			os.Exit(exitOutOfMemory)
		}
		if size > mostMemory {
			stop(errMemory)
		}
		if j.Sample == "" && clock.exceeds(checkTime) {
			stop(errTime)
		}
	}
}

func heapSize() uint64 {
	heap := []metrics.Sample{{Name: "/memory/classes/heap/objects:bytes"}}
	metrics.Read(heap)
	return heap[0].Value.Uint64()
}

// briefly gives an error on one line.
func briefly(err error) string {
	failure, failed := errors.AsType[*runtime.ScriptError](err)
	switch {
	case failed && failure.Frame > 0:
		return fmt.Sprintf("the script fails at frame %d: %s", failure.Frame, failure.Message)
	case failed:
		return "the script fails: " + failure.Message
	}
	line, _, _ := strings.Cut(err.Error(), "\n")
	return line
}
