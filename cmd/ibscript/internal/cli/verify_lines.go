package cli

import (
	"bytes"
	"context"
	"encoding/json"

	"github.com/ibscript/ibscript/hw"
	"github.com/ibscript/ibscript/internal/problem"
	"github.com/ibscript/ibscript/internal/tracefile"
	"github.com/ibscript/ibscript/runtime"
)

// verifyLine is a line of verify --jsonl.
type verifyLine struct {
	Finding   *runtime.Finding `json:"finding,omitempty"`
	Fails     bool             `json:"fails,omitempty"`
	Withdrawn string           `json:"withdrawn,omitempty"`
	Waiting   *int64           `json:"waiting,omitempty"`
	Report    *runtime.Report  `json:"report,omitempty"`
}

// verifyLines is the consumer that writes those lines while the run goes on.
type verifyLines struct{ *verifier }

func (l verifyLines) begin(traces []string) error {
	if l.json || l.baseline != "" || l.slurm.Shards > 0 || len(traces) != 1 {
		return problem.Usagef("--jsonl follows one trace, and does not go with --json, --baseline or --slurm")
	}
	if !l.ports.given() && l.breakout.module == "" {
		l.open = l.openTrace
	}
	return nil
}

// openTrace tells the writer of a pipe how much has been judged, so that a simulation can keep in step.
func (l verifyLines) openTrace(ctx context.Context, path string) (hw.Capture, error) {
	if err := l.releaseLog(); err != nil {
		return nil, err
	}
	return tracefile.OpenCounting(ctx, l.filesOf(path), func(read int64) { l.write(verifyLine{Waiting: &read}) })
}

func (l verifyLines) Start(run *runtime.Run) error {
	failOn, _ := runtime.ParseSeverity(l.failOn) // checked with the other options
	run.OnFinding(func(f runtime.Finding) { l.write(verifyLine{Finding: &f, Fails: f.Severity <= failOn && !f.Waived}) })
	run.OnWithdrawal(func(rule string) { l.write(verifyLine{Withdrawn: rule}) })
	return nil
}

func (verifyLines) Finish(runtime.Summary) error { return nil }

// write leaves an error of the output to Main.
func (l verifyLines) write(line verifyLine) {
	var indented, compact bytes.Buffer
	if writeJSON(&indented, line) == nil && json.Compact(&compact, indented.Bytes()) == nil {
		l.out.Line("%s", &compact)
	}
	l.flush()
}
