package lsp

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os/exec"
	"sync"
	"time"
)

// grace is how long a job that is no longer wanted may go on. Most end sooner, which saves starting a process.
const grace = 50 * time.Millisecond

// errOverdue ends a job that the worker itself should have ended.
var errOverdue = fmt.Errorf("a single operation did not end within %v, as on a huge number or list", checkTime)

// worker has jobs done by [Work] in another process, one at a time. It replaces a process that is stuck or has died.
type worker struct {
	command []string
	// idle holds the process, or nil if there is none, while it has no job.
	idle   chan *process
	living sync.WaitGroup
}

func newWorker(command []string) *worker {
	w := &worker{command: command, idle: make(chan *process, 1)}
	w.idle <- nil
	return w
}

// close waits for a job whose context has ended, and then for the end of every process.
func (w *worker) close() {
	if p := <-w.idle; p != nil {
		p.kill()
	}
	w.living.Wait()
}

// process ends by itself if the server is killed, since its input then closes.
type process struct {
	cmd     *exec.Cmd
	jobs    *json.Encoder
	answers chan answer // closed when it has ended
}

func (w *worker) start() (*process, error) {
	cmd := exec.Command(w.command[0], w.command[1:]...)
	in, inErr := cmd.StdinPipe()
	out, outErr := cmd.StdoutPipe()
	err := errors.Join(inErr, outErr, cmd.Start())
	if err != nil {
		return nil, fmt.Errorf("%w; restart the language server", err)
	}
	p := &process{cmd: cmd, jobs: json.NewEncoder(in), answers: make(chan answer, 1)}
	w.living.Go(func() {
		defer close(p.answers)
		for decoder := json.NewDecoder(out); ; {
			var a answer
			err := decoder.Decode(&a)
			if err != nil {
				break
			}
			p.answers <- a
		}
		p.kill()
		_ = cmd.Wait() // its state says how it ended
	})
	return p, nil
}

func (p *process) kill() { _ = p.cmd.Process.Kill() } // it may have ended already

// hasEnded is for a process that has no job.
func (p *process) hasEnded() bool {
	select {
	case <-p.answers:
		return true
	default:
		return false
	}
}

func (w *worker) do(ctx context.Context, j job) (a answer, err error) {
	var p *process
	select {
	case p = <-w.idle:
	case <-ctx.Done():
		return a, ctx.Err()
	}
	defer func() { w.idle <- p }()
	if ctx.Err() != nil {
		return a, ctx.Err()
	}
	if p == nil || p.hasEnded() {
		p, err = w.start()
	}
	if err != nil {
		return a, err
	}
	a, err = p.do(ctx, j)
	if err != nil || a.Spent {
		p.kill()
		p = nil
	}
	if err == nil && a.Failure != "" {
		err = errors.New(a.Failure)
	}
	return a, err
}

func (p *process) do(ctx context.Context, j job) (answer, error) {
	go func() { _ = p.jobs.Encode(j) }() // if it cannot be written, the process has ended
	ticker := time.NewTicker(grace / 2)
	defer ticker.Stop()
	unwanted, clock := ctx.Done(), startStopwatch(p.cmd.Process.Pid)
	var overdue <-chan time.Time
	for {
		select {
		case a, alive := <-p.answers:
			if !alive {
				return a, p.ending()
			}
			return a, nil
		case <-unwanted:
			unwanted, overdue = nil, time.After(grace)
		case <-overdue:
			return answer{}, context.Cause(ctx)
		case <-ticker.C:
		}
		if j.Sample == "" && clock.exceeds(checkTime+time.Second) {
			return answer{}, errOverdue
		}
		// The worker watches its memory itself, but one huge copy can hold up all its goroutines.
		if privateMemory(p.cmd.Process.Pid) > 2*mostMemory {
			return answer{}, errMemory
		}
	}
}

// ending says why the process has ended.
func (p *process) ending() error {
	if p.cmd.ProcessState.ExitCode() == exitOutOfMemory {
		return errMemory
	}
	return fmt.Errorf(`the process that ran it ended (%v); "ibscript lint" may say why`, p.cmd.ProcessState)
}
