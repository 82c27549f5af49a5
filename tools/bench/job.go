package main

import (
	"bytes"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"time"

	"github.com/ibscript/ibscript/tools/internal/tracegen"
)

//go:embed scripts
var scripts embed.FS

// A command asks a program a question whose answer is a number.
type command struct {
	program program
	args    []string
	answer  func(stdout []byte) (int, error) // nil sends the output to the null device
}

// A job is a command, its input and the answer that it must give.
type job struct {
	command
	trace tracegen.Spec
	want  func(tracegen.Facts) int
}

func (j job) withFrames(frames int) job {
	j.trace.Frames = frames
	return j
}

func (j job) onOneCore() job {
	j.program.cores = 1
	return j
}

// A sample is the cost and the answer of one run.
type sample struct {
	cpu, wall time.Duration
	answer    int
}

// A bench runs jobs in a scratch folder that holds the scripts.
type bench struct {
	options
	scratch   string
	installed map[string]installation
	traces    map[tracegen.Spec]cachedTrace
}

type cachedTrace struct {
	path  string
	facts tracegen.Facts
}

func newBench(opts options) (*bench, error) {
	var err error
	opts.cache, err = filepath.Abs(opts.cache)
	if err != nil {
		return nil, err
	}
	files, err := fs.Sub(scripts, "scripts")
	if err != nil {
		return nil, err
	}
	b := &bench{options: opts, installed: map[string]installation{}, traces: map[tracegen.Spec]cachedTrace{}}
	b.scratch, err = os.MkdirTemp("", "ibscript-bench-")
	if err != nil {
		return nil, err
	}
	if err := os.CopyFS(b.scratch, files); err != nil {
		return nil, errors.Join(err, b.close())
	}
	return b, nil
}

func (b *bench) close() error { return os.RemoveAll(b.scratch) }

// trace asks the cache only once, since that generates the start of the trace to see whether it is stale.
func (b *bench) trace(spec tracegen.Spec) (string, tracegen.Facts, error) {
	t, known := b.traces[spec]
	if !known {
		var err error
		t.path, t.facts, err = tracegen.Cached(b.cache, spec)
		if err != nil {
			return "", t.facts, err
		}
		b.traces[spec] = t
	}
	return t.path, t.facts, nil
}

// run times a job on its cached trace. A wrong answer is an error.
func (b *bench) run(j job) (sample, error) {
	trace, facts, err := b.trace(j.trace)
	if err != nil {
		return sample{}, err
	}
	return b.runOn(j, trace, facts)
}

func (b *bench) runner(j job) func() (sample, error) {
	return func() (sample, error) { return b.run(j) }
}

func (b *bench) runOn(j job, trace string, facts tracegen.Facts) (sample, error) {
	argv, err := b.argv(j.command, trace)
	if err != nil {
		return sample{}, err
	}
	s, err := b.execute(j.command, argv, nil)
	if err != nil {
		return sample{}, err
	}
	return s, j.check(s, facts)
}

func (j job) check(s sample, facts tracegen.Facts) error {
	if want := j.want(facts); s.answer != want {
		return fmt.Errorf("%s answers %d on %d frames, but the trace holds %d", j.program.name, s.answer, facts.Frames, want)
	}
	return nil
}

func (b *bench) argv(c command, trace string) ([]string, error) {
	path, err := b.find(c.program)
	if err != nil {
		return nil, err
	}
	if c.program.traceFlag != "" {
		return slices.Concat([]string{path, c.program.traceFlag, trace}, c.args), nil
	}
	return slices.Concat([]string{path}, c.args, []string{trace}), nil
}

// execute runs argv, which is c's command line or a wrapper around it.
func (b *bench) execute(c command, argv []string, stdin *os.File) (sample, error) {
	var stdout, stderr bytes.Buffer
	cmd := exec.Command(argv[0], argv[1:]...)
	cmd.Dir, cmd.Stdout, cmd.Stderr = b.scratch, &stdout, &stderr
	if c.answer == nil {
		cmd.Stdout = nil
	}
	if stdin != nil {
		cmd.Stdin = stdin
	}
	// The user's own Wireshark preferences would change its speed.
	cmd.Env = append(os.Environ(), "WIRESHARK_CONFIG_DIR="+b.scratch)
	if c.program.cores > 0 {
		cmd.Env = append(cmd.Env, fmt.Sprint("GOMAXPROCS=", min(c.program.cores, runtime.NumCPU())))
	}

	start := time.Now()
	err := cmd.Run()
	s := sample{wall: time.Since(start)}
	if code := cmd.ProcessState.ExitCode(); code >= 0 && code <= c.program.maxExitCode {
		s.cpu = cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()
		if c.answer != nil {
			s.answer, err = c.answer(stdout.Bytes())
		}
	}
	if err != nil {
		return sample{}, fmt.Errorf("%s: %w\n%.2000s", cmd, err, stderr.Bytes())
	}
	return s, nil
}
