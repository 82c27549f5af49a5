package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"

	"github.com/ibscript/ibscript/tools/internal/tracegen"
)

func statsReport() command { return command{ibscript, []string{"stats", "--json"}, framesOverTime} }

func tsharkIOStat() command {
	return command{tshark, slices.Concat(tsharkTuning(), []string{"-q", "-z", "io,stat,1"}), framesInIntervals}
}

// framesOverTime adds up the intervals of a report, which must also have followed the connections.
func framesOverTime(stdout []byte) (frames int, err error) {
	var report struct {
		Complete    bool
		Connections struct{ Count int }
		Latency     []struct{ Count int }
		Rates       struct{ Rows []struct{ Frames int } }
	}
	if err := json.Unmarshal(stdout, &report); err != nil {
		return 0, fmt.Errorf("expected a JSON report: %w", err)
	}
	if !report.Complete || report.Connections.Count == 0 || len(report.Latency) == 0 {
		return 0, errors.New("expected a complete report, with connections and latencies")
	}
	for _, row := range report.Rates.Rows {
		frames += row.Frames
	}
	return frames, nil
}

// framesInTime is 0 for the single frame that measures start-up, since tshark lists no interval for a trace that takes no time.
func framesInTime(f tracegen.Facts) int {
	if f.Frames == 1 {
		return 0
	}
	return f.Frames
}

var ioStatRow = regexp.MustCompile(`<>[^|]*\| *(\d+) `)

func framesInIntervals(stdout []byte) (frames int, err error) {
	for _, row := range ioStatRow.FindAllSubmatch(stdout, -1) {
		n, err := strconv.Atoi(string(row[1]))
		if err != nil {
			return 0, err
		}
		frames += n
	}
	return frames, nil
}
