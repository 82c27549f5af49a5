package cli

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/ibscript/ibscript/internal/textfile"
	"github.com/ibscript/ibscript/runtime"
)

// baselineFile is the input of --baseline. Without the flag its methods do nothing.
type baselineFile struct {
	path    string
	given   bool
	earlier []*runtime.Result
	pairs   map[string]*runtime.Result // by the path of this run's trace
}

func (b *baselineFile) register(cmd *cobra.Command) {
	cmd.Flags().StringVar(&b.path, "baseline", "", "compare with the --json report in `FILE`, and fail only on new findings")
	completeFlag(cmd, "baseline", filesEnding("json"))
	beforeRun(cmd, func() error {
		if b.given = cmd.Flags().Changed("baseline"); b.given && b.path == "" {
			return usagef("--baseline: name a report that verify --json wrote")
		}
		return nil
	})
}

func (b *baselineFile) load(traces []string) (err error) {
	if !b.given {
		return nil
	}
	if b.earlier, err = readBaseline(b.path); err != nil {
		return fmt.Errorf("cannot use the baseline %w", fileError(b.path, err))
	}
	b.pairs = pairTraces(traces, b.earlier)
	return nil
}

func readBaseline(name string) ([]*runtime.Result, error) {
	file, err := os.Open(name)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	const advice = "write one with verify --json"
	var report runtime.Report
	decoder := json.NewDecoder(textfile.NewReader(file))
	err = decoder.Decode(&report)
	info, _ := file.Stat() // only for a better message
	switch {
	case report.Format > runtime.ReportFormat:
		return nil, fmt.Errorf("it has format %d, from a later ibscript; this one reads format %d", report.Format, runtime.ReportFormat)
	case err != nil && info != nil && info.Mode().IsRegular() && info.Size() == 0:
		return nil, errors.New("it is empty; if this run's output is redirected to it, use another name")
	case err != nil:
		return nil, fmt.Errorf("it is no JSON report (%w); %s", cause(err), advice)
	case report.Format < 1 || len(report.Traces) == 0 || slices.Contains(report.Traces, nil):
		return nil, errors.New("it is no report on traces; " + advice)
	case decoder.More():
		return nil, errors.New("something follows the report; " + advice)
	}
	for _, trace := range report.Traces {
		if err := trace.CheckCounts(); err != nil {
			return nil, fmt.Errorf("%w; %s", err, advice)
		}
	}
	return report.Traces, nil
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

func (b *baselineFile) apply(result *runtime.Result) {
	if b.given {
		result.Compare(b.pairs[result.Path])
	}
}

// missing lists the baseline's traces that this run lacks.
func (b *baselineFile) missing() (paths []string) {
	accounted := map[string]bool{}
	for _, old := range b.pairs {
		accounted[old.Path] = true
	}
	for _, old := range b.earlier {
		if !accounted[old.Path] {
			paths, accounted[old.Path] = append(paths, old.Path), true
		}
	}
	return paths
}
