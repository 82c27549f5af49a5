// Package saved reads the JSON results of verify and test, so that [runtime.Merge] can add them up.
package saved

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"

	"github.com/ibscript/ibscript/internal/problem"
	"github.com/ibscript/ibscript/internal/textfile"
	"github.com/ibscript/ibscript/runtime"
)

// Open reads files. It refuses one that is given twice, since its hits would count twice.
func Open(paths ...string) (runs []runtime.SavedRun, err error) {
	var seen []os.FileInfo
	for _, path := range paths {
		info, err := os.Stat(path)
		if err != nil {
			return nil, problem.InFile(path, err)
		}
		twin := slices.IndexFunc(seen, func(other os.FileInfo) bool { return os.SameFile(info, other) })
		if twin >= 0 {
			return nil, problem.InFile(path, fmt.Errorf("it is the same file as %s, and would count twice", paths[twin]))
		}
		run, err := open(path)
		if err != nil {
			return nil, problem.InFile(path, err)
		}
		runs, seen = append(runs, run), append(seen, info)
	}
	return runs, nil
}

func open(path string) (runtime.SavedRun, error) {
	file, err := os.Open(path)
	if err != nil {
		return runtime.SavedRun{}, err
	}
	defer file.Close()
	return Read(path, file)
}

// Read reads the JSON of a [runtime.Report] or a [runtime.TestReport]. The error does not give the name.
func Read(name string, r io.Reader) (runtime.SavedRun, error) {
	const advice = "write one with verify --json or test --json"
	var report struct {
		Format  int                  `json:"format"`
		Traces  []*runtime.Result    `json:"traces"`
		Tests   []runtime.TestResult `json:"tests"`
		Missing []string             `json:"missing_traces"`
	}
	var none runtime.SavedRun
	decoder := json.NewDecoder(textfile.NewReader(r))
	err := decoder.Decode(&report)
	switch {
	case report.Format > runtime.ReportFormat:
		return none, fmt.Errorf("it has format %d, from a later ibscript; this one reads format %d", report.Format, runtime.ReportFormat)
	case errors.Is(err, io.EOF):
		return none, errors.New("it is empty; " + advice)
	case err != nil:
		return none, fmt.Errorf("it is no JSON report (%w); %s", problem.Cause(err), advice)
	case report.Format < 1 || report.Traces == nil && report.Tests == nil || slices.Contains(report.Traces, nil):
		return none, errors.New("it is no report on traces or tests; " + advice)
	case decoder.More():
		return none, errors.New("something follows the report; give each report a file of its own")
	}
	// A trace that only the run's baseline had kept that run from passing.
	for _, path := range report.Missing {
		report.Traces = append(report.Traces, &runtime.Result{Path: path, Verdict: runtime.Inconclusive})
	}
	return runtime.SavedRun{Name: name, Traces: report.Traces, Tests: report.Tests}, nil
}
