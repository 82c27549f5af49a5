// Package commandtable words the statistics of commands, so that the terminal and the pages show the same cells.
package commandtable

import (
	"fmt"
	"math"
	"slices"
	"strconv"

	"github.com/ibscript/ibscript/internal/dec"
	"github.com/ibscript/ibscript/internal/term"
	"github.com/ibscript/ibscript/report/stats"
)

// FigureTitles are the titles of the cells of [Figures].
func FigureTitles() []string {
	return []string{"count", "failed", "unanswered", "per second", "MB/s", "depth", "deepest", "mean", "p50", "p99", "max", "host", "fabric", "target"}
}

// Figures returns the cells of some commands. Those that say nothing are empty.
func Figures(f stats.CommandFigures) []string {
	cells := []string{strconv.Itoa(f.Count), term.UnlessZero(f.Failed), term.UnlessZero(f.Unanswered), rate(f.PerSecond), rate(f.BitsPerSecond / 8e6)}
	depth, latency := make([]string, 2), make([]string, 4)
	if d := f.Depth; d != nil {
		depth = []string{fmt.Sprintf("%.1f", d.Mean), strconv.Itoa(d.Max)}
	}
	if l := f.Latency; l != nil {
		latency = durations(l.Mean, l.P50, l.P99, l.Max)
	}
	return slices.Concat(cells, depth, latency, split(f.Split))
}

// SlowTitles are the titles of the cells of [Slow]. The first SlowWords of them are over words, and the others over numbers.
func SlowTitles() []string {
	return []string{"command", "on", "outcome", "tag", "offset", "bytes", "waited", "host", "fabric", "target", "frame"}
}

// SlowWords counts the cells of [Slow] that hold words.
const SlowWords = 3

// Slow returns the cells of one command. Its name and outcome are as the trace has them.
func Slow(c stats.SlowCommand) []string {
	outcome, tag, offset := c.Outcome, "", ""
	if !c.Answered {
		outcome = "no response"
	}
	if c.Tag != nil {
		tag = fmt.Sprintf("%#x", *c.Tag)
	}
	if c.Offset != nil {
		offset = strconv.FormatUint(*c.Offset, 10)
	}
	cells := []string{c.Name, c.Queue, outcome, tag, offset, term.UnlessZero(c.Bytes), dec.FormatDuration(c.Waited)}
	return slices.Concat(cells, split(c.Split), []string{strconv.Itoa(c.FirstFrame)})
}

func split(s *stats.Split) []string {
	if s == nil {
		return make([]string, 3)
	}
	return durations(s.Host, s.Fabric, s.Target)
}

// durations are rounded to three digits, which keeps a table narrow.
func durations(values ...int64) (cells []string) {
	for _, value := range values {
		cells = append(cells, term.Roughly(value))
	}
	return cells
}

// rate has at least three digits, down to a thousandth.
func rate(value float64) string {
	switch {
	case value == 0:
		return ""
	case value < 0.001:
		return "<0.001"
	}
	decimals := min(max(2-int(math.Floor(math.Log10(value))), 0), 3)
	return strconv.FormatFloat(value, 'f', decimals, 64)
}
