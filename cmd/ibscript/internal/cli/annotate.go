package cli

import (
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/ibscript/ibscript/hw"
	"github.com/ibscript/ibscript/internal/dec"
	"github.com/ibscript/ibscript/internal/problem"
	"github.com/ibscript/ibscript/internal/term"
	"github.com/ibscript/ibscript/report/annotate"
	"github.com/ibscript/ibscript/report/extract"
)

// annotatedFiles is the output of --annotate: a file for each trace.
type annotatedFiles struct {
	path    string
	outputs dataFiles
	names   []string
	first   *hw.File // stays open, since a pipe can be opened only once
}

func (a *annotatedFiles) register(cmd *cobra.Command) {
	cmd.Flags().StringVar(&a.path, "annotate", "", "also write the trace to `FILE` as pcapng, with the findings as packet comments")
}

func (a *annotatedFiles) wanted() bool { return a.path != "" }

func (a *annotatedFiles) prepare(v *verifier, traces []string) error {
	if isStandardOutput(a.path) {
		return problem.Usagef("--annotate %s: the report goes to standard output; name a file", dec.Printable(a.path))
	}
	v.readings.need(annotate.IndexOptions())
	a.outputs = dataFiles{&v.guard, "--annotate", v.force}
	for i, stem := range extract.Stems(traces...) {
		name := a.path
		if len(traces) > 1 {
			name = withSuffix(a.path, "-"+stem)
		}
		file, err := a.outputs.create(name)
		if err != nil {
			return err
		}
		a.names = append(a.names, name)
		if i == 0 {
			a.first = file
		} else {
			file.Abort()
		}
	}
	return nil
}

func (a *annotatedFiles) abort() {
	if a.first != nil {
		a.first.Abort()
	}
}

func (a *annotatedFiles) write(_ context.Context, run judged) (failures error) {
	for i, result := range run.report.Traces {
		if result.Frames == 0 && !result.Complete {
			continue // it was not judged
		}
		if err := a.save(run, i); err != nil {
			failures = errors.Join(failures, fmt.Errorf("cannot annotate %s: %w", dec.Printable(result.Path), err))
		}
	}
	return failures
}

func (a *annotatedFiles) save(run judged, index int) error {
	result, file := run.report.Traces[index], a.first
	t, err := run.traceOf(result)
	if err == nil && index > 0 {
		file, err = a.outputs.create(a.names[index])
	}
	if err != nil {
		return err
	}
	defer file.Abort()
	frames, err := annotate.Write(file, t, result)
	if err == nil {
		err = file.Commit()
	}
	if err != nil {
		return err
	}
	run.tell("saved:", fmt.Sprintf("%s: %s, %s", dec.Printable(a.names[index]), term.Count(frames, "frame"), term.Count(len(result.Findings), "finding")))
	if omission := annotate.Omission(result); omission != "" {
		run.tell("note:", omission)
	}
	return nil
}
