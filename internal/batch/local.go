package batch

import (
	"cmp"
	"context"
	"io"
	"os"
	"path/filepath"
	goruntime "runtime"
	"slices"
	"sync"

	"github.com/ibscript/ibscript/hw"
	"github.com/ibscript/ibscript/internal/term"
	"github.com/ibscript/ibscript/internal/tracefile"
	"github.com/ibscript/ibscript/runtime"
)

// maxHeldPrints is how many bytes a trace may print ahead of its turn. Then it waits.
const maxHeldPrints = 1 << 20

// Local is the [Runner] of this machine.
type Local struct{}

// Reads implements [Runner].
func (Local) Reads(context.Context, string) {}

// Test implements [Runner].
func (Local) Test(ctx context.Context, engine *runtime.Engine, options runtime.TestOptions, tests []runtime.Test) (*runtime.TestReport, error) {
	report := engine.RunTests(ctx, options, tests)
	return &report, nil
}

// Verify implements [Runner]. With a stream among the traces, it takes them one at a time.
func (Local) Verify(ctx context.Context, v Verification) error {
	paths := v.Traces.Paths
	judge := func(job *Job) Outcome {
		if err := v.Traces.Refused[job.Path]; err != nil {
			return NotJudged(job.Path, err)
		}
		return v.Judge(ctx, job)
	}
	width := min(cmp.Or(v.Jobs, goruntime.GOMAXPROCS(0)), len(paths))
	if width <= 1 || slices.ContainsFunc(paths, tracefile.IsStream) {
		for _, path := range paths {
			v.Done(RunJob(v.Traces.Files(path), v.Prints, judge))
		}
		return nil
	}
	// The queue lets short traces overtake a long one, and bounds the prints that are held.
	queue := make(chan *Job, 4*width)
	cores := make(chan struct{}, width)
	go func() {
		defer close(queue)
		for _, path := range paths {
			job := newJob(v.Traces.Files(path))
			queue <- job
			cores <- struct{}{}
			go func() {
				job.outcome <- judge(job)
				<-cores
			}()
		}
	}()
	for job := range queue {
		job.takeTurn(v.Prints)
		outcome := <-job.outcome
		job.bar.Stop()
		v.Done(outcome)
	}
	return nil
}

// RunJob judges one trace, which has the output to itself.
func RunJob(files hw.Series, prints io.Writer, judge func(*Job) Outcome) Outcome {
	job := newJob(files)
	job.takeTurn(prints)
	outcome := judge(job)
	job.bar.Stop()
	return outcome
}

// Job is one trace of a run. It holds back its prints and its progress bar until those before it have been reported.
type Job struct {
	Path    string
	Files   hw.Series
	turn    chan struct{} // closed once out is set
	outcome chan Outcome

	lock     sync.Mutex
	held     []byte
	out      io.Writer
	position func() (done, total int64)
	bar      *term.Progress
}

func newJob(files hw.Series) *Job {
	return &Job{Path: files.Name, Files: files, turn: make(chan struct{}), outcome: make(chan Outcome, 1)}
}

// Write takes what the scripts print.
func (j *Job) Write(printed []byte) (int, error) {
	j.lock.Lock()
	if j.out == nil && len(j.held)+len(printed) <= maxHeldPrints {
		j.held = append(j.held, printed...)
		j.lock.Unlock()
		return len(printed), nil
	}
	j.lock.Unlock()
	<-j.turn
	return j.bar.Beside(j.out).Write(printed)
}

// Watch gives the job a progress bar, which polls position.
func (j *Job) Watch(position func() (done, total int64)) {
	j.lock.Lock()
	defer j.lock.Unlock()
	j.position = position
	j.startBar()
}

func (j *Job) takeTurn(prints io.Writer) {
	j.lock.Lock()
	defer j.lock.Unlock()
	if len(j.held) > 0 {
		_, _ = prints.Write(j.held) // the owner of the stream reports its failure
	}
	j.held, j.out = nil, prints
	j.startBar()
	close(j.turn)
}

func (j *Job) startBar() {
	if j.out != nil && j.position != nil {
		j.bar = term.StartProgress(os.Stderr, filepath.Base(j.Path), j.position)
	}
}
