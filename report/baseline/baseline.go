// Package baseline sets a verification against an earlier one, so that only new findings fail.
package baseline

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/ibscript/ibscript/internal/problem"
	"github.com/ibscript/ibscript/internal/textfile"
	"github.com/ibscript/ibscript/runtime"
)

// Open reads the JSON of a [runtime.Report] from a file. The error does not name the file.
func Open(path string) (runtime.Report, error) {
	file, err := os.Open(path)
	if err != nil {
		return runtime.Report{}, problem.Cause(err)
	}
	defer file.Close()
	if info, err := file.Stat(); err == nil && info.Mode().IsRegular() && info.Size() == 0 {
		return runtime.Report{}, errors.New("it is empty; if this run's output is redirected to it, use another name")
	}
	return Read(file)
}

// Read reads the JSON of a [runtime.Report], and refuses one whose counts do not add up.
func Read(r io.Reader) (runtime.Report, error) {
	const advice = "write one with verify --json"
	var report, none runtime.Report
	decoder := json.NewDecoder(textfile.NewReader(r))
	err := decoder.Decode(&report)
	switch {
	case report.Format > runtime.ReportFormat:
		return none, fmt.Errorf("it has format %d, from a later ibscript; this one reads format %d", report.Format, runtime.ReportFormat)
	case err != nil:
		return none, fmt.Errorf("it is no JSON report (%w); %s", problem.Cause(err), advice)
	case report.Format < 1 || len(report.Traces) == 0 || slices.Contains(report.Traces, nil):
		return none, errors.New("it is no report on traces; " + advice)
	case decoder.More():
		return none, errors.New("something follows the report; " + advice)
	}
	for _, result := range report.Traces {
		if err := result.CheckCounts(); err != nil {
			return none, fmt.Errorf("%w; %s", err, advice)
		}
	}
	return report, nil
}

// Pairing knows the earlier result of each trace of a run. A nil Pairing stands for no baseline.
type Pairing struct {
	earlier []*runtime.Result
	pairs   map[string]*runtime.Result // by the path of this run's trace
}

// Pair finds the traces at some paths in an earlier report. A trace may have moved to another
// folder since, and a single trace pairs with a single one whatever their names.
func Pair(earlier runtime.Report, paths []string) *Pairing {
	return &Pairing{earlier.Traces, pairTraces(paths, earlier.Traces)}
}

// Compare marks a result's findings as new or unchanged, and judges it by the new ones.
// All are new in a trace that the baseline lacks.
func (p *Pairing) Compare(result *runtime.Result) {
	if p != nil {
		result.Compare(p.pairs[result.Path])
	}
}

// Report sums up the compared results. It cannot pass if the run lacks a trace of the baseline.
func (p *Pairing) Report(results ...*runtime.Result) runtime.Report {
	report := runtime.NewReport(results...)
	if p != nil {
		report.SetMissing(p.missing())
	}
	return report
}

// missing lists the baseline's traces that this run lacks.
func (p *Pairing) missing() (paths []string) {
	accounted := map[string]bool{}
	for _, old := range p.pairs {
		accounted[old.Path] = true
	}
	for _, old := range p.earlier {
		if !accounted[old.Path] {
			paths, accounted[old.Path] = append(paths, old.Path), true
		}
	}
	return paths
}

// pairTraces goes by the whole path, then by ever shorter ends of it that are unique on both sides.
func pairTraces(traces []string, earlier []*runtime.Result) map[string]*runtime.Result {
	if len(traces) == 1 && len(earlier) == 1 {
		return map[string]*runtime.Result{traces[0]: earlier[0]}
	}
	parts := func(name string) []string { return strings.Split(path.Clean(strings.ReplaceAll(name, `\`, "/")), "/") }
	now, then, deepest := map[string][]string{}, map[*runtime.Result][]string{}, 0
	for _, trace := range traces {
		now[trace] = parts(trace)
		deepest = max(deepest, len(now[trace]))
	}
	seen := map[string]bool{}
	for _, old := range earlier {
		if !seen[old.Path] {
			then[old], seen[old.Path] = parts(old.Path), true
		}
	}
	pairs := map[string]*runtime.Result{}
	for depth := deepest + 1; depth > 0; depth-- {
		olds := byEnding(then, depth)
		for ending, news := range byEnding(now, depth) {
			if old := olds[ending]; len(news) == 1 && len(old) == 1 {
				pairs[news[0]] = old[0]
				delete(now, news[0])
				delete(then, old[0])
			}
		}
	}
	return pairs
}

func byEnding[T comparable](paths map[T][]string, depth int) map[string][]T {
	groups := map[string][]T{}
	for owner, parts := range paths {
		ending := strings.Join(parts[max(0, len(parts)-depth):], "/")
		groups[ending] = append(groups[ending], owner)
	}
	return groups
}
