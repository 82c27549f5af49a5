package main

import (
	"fmt"
	"io"
	"maps"
	"os"
	"runtime"
	"slices"
	"strings"
	"text/tabwriter"
)

// A result is a measured row, ready to print.
type result struct {
	name             string
	answer           int
	ours, peer       string
	measured, target string
	met, skipped     bool
	note             string
}

// skipped says what a row needs that this machine does not offer.
type skipped string

func (s skipped) Error() string { return string(s) }

func (b *bench) report(out io.Writer, results []result) error {
	fmt.Fprintf(out, "%s, %d cores, %s/%s\n", cpuModel(), runtime.NumCPU(), runtime.GOOS, runtime.GOARCH)
	for _, name := range slices.Sorted(maps.Keys(b.installed)) {
		fmt.Fprintln(out, b.installed[name].version)
	}
	fmt.Fprintf(out, "%d frames, median of %d runs. Times are CPU / wall, then CPU per frame.\n\n", b.frames, b.runs)

	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "row\tanswer\tibscript\tbeside\tmeasured\ttarget\tresult")
	for _, r := range results {
		if r.skipped {
			continue
		}
		verdict := "MISSED"
		if r.met {
			verdict = "met"
		}
		fmt.Fprintf(table, "%s\t%d\t%s\t%s\t%s\t%s\t%s\n", r.name, r.answer, r.ours, r.peer, r.measured, r.target, verdict)
	}
	fmt.Fprintln(table)
	for _, r := range results {
		if r.note != "" {
			fmt.Fprintf(table, "%s: %s.\n", r.name, r.note)
		}
	}
	return table.Flush()
}

func cpuModel() string {
	info, _ := os.ReadFile("/proc/cpuinfo") // absent outside Linux
	for line := range strings.Lines(string(info)) {
		if key, value, _ := strings.Cut(line, ":"); strings.TrimSpace(key) == "model name" {
			return strings.TrimSpace(value)
		}
	}
	return "unknown CPU"
}
