// Bench times ibscript beside tcpdump and tshark on generated traces, after
// checking that each gives the right answer. docs/dev/benchmark.md has the method.
//
// It exits 1 if a target is missed, and 2 if a row could not be measured.
package main

import (
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"regexp"
	"slices"
	"time"
)

type options struct {
	ibscript     string
	cache        string
	frames       int
	prefixFrames int // how much of a trace a slow peer reads
	runs         int
	only         *regexp.Regexp
}

func main() {
	opts := options{only: regexp.MustCompile("")}
	flag.StringVar(&opts.ibscript, "ibscript", "bin/ibscript", "the `program` to measure")
	flag.StringVar(&opts.cache, "cache", ".cache/bench", "`folder` for generated traces")
	flag.IntVar(&opts.frames, "frames", 5_000_000, "frames in the trace")
	flag.IntVar(&opts.prefixFrames, "prefix", 200_000, "frames of the trace that tshark reads")
	flag.IntVar(&opts.runs, "runs", 3, "timed runs of each command; the median counts")
	flag.TextVar(opts.only, "only", regexp.MustCompile(""), "measure only the rows whose name matches this `regexp`")
	full := flag.Bool("full", false, "have tshark read the whole trace")
	flag.Parse()
	if *full {
		opts.prefixFrames = opts.frames
	}

	met, err := false, fmt.Errorf("unexpected argument %q; see -h", flag.Arg(0))
	if flag.NArg() == 0 {
		met, err = run(os.Stdout, opts)
	}
	switch {
	case err != nil:
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(2)
	case !met:
		os.Exit(1)
	}
}

// run measures the chosen rows and reports whether all met their targets.
// A row that cannot be measured does not stop the others.
func run(out io.Writer, opts options) (bool, error) {
	if min(opts.frames, opts.prefixFrames, opts.runs) < 1 {
		return false, errors.New("-frames, -prefix and -runs must be at least 1")
	}
	chosen := slices.DeleteFunc(rows(opts.frames), func(r row) bool { return !opts.only.MatchString(r.name) })
	if len(chosen) == 0 {
		return false, fmt.Errorf("no row matches %q; docs/dev/benchmark.md lists them", opts.only)
	}
	b, err := newBench(opts)
	if err != nil {
		return false, err
	}
	if _, err := b.find(ibscript); err != nil {
		return false, errors.Join(err, b.close())
	}

	var results []result
	var failures []error
	met := true
	for _, r := range chosen {
		began := time.Now()
		res, err := r.method.measure(b)
		fmt.Fprintf(os.Stderr, "%s took %.0f s\n", r.name, time.Since(began).Seconds())
		if reason, ok := errors.AsType[skipped](err); ok {
			results = append(results, result{name: r.name, skipped: true, note: "skipped, because it " + string(reason)})
			continue
		} else if err != nil {
			failures = append(failures, fmt.Errorf("%s: %w", r.name, err))
			continue
		}
		res.name = r.name
		results = append(results, res)
		met = met && res.met
	}
	return met, errors.Join(errors.Join(failures...), b.report(out, results), b.close())
}
