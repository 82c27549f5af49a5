package cli

import (
	"fmt"
	"maps"
	"os"
	"slices"

	"github.com/spf13/cobra"

	"github.com/ibscript/ibscript/hw"
	"github.com/ibscript/ibscript/internal/dec"
	"github.com/ibscript/ibscript/internal/problem"
	"github.com/ibscript/ibscript/internal/tracefile"
)

// seriesFlags decide which files are one trace, and remember those that are.
type seriesFlags struct {
	join, noJoin bool
	joined       map[string]hw.Series // by name
	dump         hw.DumpOptions
}

func (a *app) addJoinFlags(cmd *cobra.Command) {
	cmd.Flags().BoolVar(&a.series.join, "join", false, "read the files as one trace, whatever their names and times")
	cmd.Flags().BoolVar(&a.series.noJoin, "no-join", false, "read each file by itself, even if it was rotated")
	dumpFlags{&a.series.dump}.register(cmd)
}

// traces turns files, folders and patterns into traces, which [app.openInput] then opens by their names.
func (a *app) traces(args ...string) (tracefile.List, error) {
	if a.ports.given() {
		return tracefile.List{Paths: []string{a.ports.name()}}, nil
	}
	found, joining := tracefile.Find(args), hw.JoinRotated
	switch s := &a.series; {
	case s.join && s.noJoin:
		return found, problem.Usagef("--join and --no-join contradict each other; give one of them")
	case s.join && len(found.Paths) > 1 && slices.ContainsFunc(found.Paths, tracefile.IsStream):
		return found, problem.Usagef("--join joins files, not pipes or standard input; save them first")
	case s.join:
		joining = hw.JoinAll
	case s.noJoin:
		joining = hw.JoinNone
	}
	for _, path := range found.Paths {
		a.guard.Reads("trace", path)
	}
	found.Dump = a.series.dump
	traces := found.Join(joining)
	a.series.remember(traces.Joined)
	return traces, nil
}

func (s *seriesFlags) remember(joined map[string]hw.Series) {
	if s.joined == nil {
		s.joined = map[string]hw.Series{}
	}
	maps.Copy(s.joined, joined)
}

// oneTrace returns the name of the trace that the arguments make up.
func (a *app) oneTrace(args ...string) (string, error) {
	traces, err := a.traces(args...)
	if err != nil {
		return "", err
	}
	for _, path := range traces.Paths {
		if err := traces.Refused[path]; err != nil {
			return "", problem.InFile(path, err)
		}
	}
	if len(traces.Paths) == 1 {
		return traces.Paths[0], nil
	}
	advice := "name one, or give --join to read them as one"
	if slices.ContainsFunc(traces.Paths, func(name string) bool { return !exists(traces.Files(name).Files[0].Path) }) {
		advice = "a condition with spaces needs quotes"
	}
	const listed = 3
	names := dec.Printable(fmt.Sprintf("%q", traces.Paths[:min(len(traces.Paths), listed)]))
	if len(traces.Paths) > listed {
		names += fmt.Sprintf(" and %d more", len(traces.Paths)-listed)
	}
	return "", problem.Usagef("this command reads one trace, but got %s; %s", names, advice)
}

// eachTrace returns the names of traces that a command compares. Each argument is one, unless a shell has listed the files of a series.
func (a *app) eachTrace(args []string) (names []string, err error) {
	if len(args) > 2 {
		all, err := a.traces(args...)
		if err == nil && len(all.Refused) == 0 && len(all.Paths) > 1 && len(all.Paths) < len(args) {
			return all.Paths, nil
		}
	}
	names = make([]string, len(args))
	for i := 0; i < len(args) && err == nil; i++ {
		names[i], err = a.oneTrace(args[i])
	}
	return names, err
}

// filesOf returns the files of a trace that [app.traces] has named.
func (a *app) filesOf(name string) hw.Series {
	return tracefile.List{Joined: a.series.joined, Dump: a.series.dump}.Files(name)
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}
