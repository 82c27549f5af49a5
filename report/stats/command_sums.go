package stats

import (
	"cmp"
	"math"
	"slices"

	"github.com/ibscript/ibscript/internal/histogram"
)

// commandSums gathers [CommandFigures].
type commandSums struct {
	count, failed, unanswered, bytes int
	depths, depthSum, deepest        int
	latency                          histogram.Distribution
	splits                           int
	host, fabric, target             float64
}

func (s *commandSums) add(c *command) {
	s.count++
	s.bytes += c.bytes
	if c.failed {
		s.failed++
	}
	if c.unanswered {
		s.unanswered++
	}
	if c.depth.known {
		depth := int(c.depth.value) + 1
		s.depths, s.depthSum, s.deepest = s.depths+1, s.depthSum+depth, max(s.deepest, depth)
	}
	if c.latency.known {
		s.latency.Add(int64(c.latency.value))
	}
	if c.hasSplit {
		s.splits++
		s.host += float64(c.split.Host)
		s.fabric += float64(c.split.Fabric)
		s.target += float64(c.split.Target)
	}
}

func (s *commandSums) figures(duration int64) CommandFigures {
	f := CommandFigures{Count: s.count, Failed: s.failed, Unanswered: s.unanswered, Bytes: s.bytes}
	if seconds := float64(duration) / 1e9; seconds > 0 {
		f.PerSecond, f.BitsPerSecond = float64(s.count)/seconds, 8*float64(s.bytes)/seconds
	}
	if s.depths > 0 {
		f.Depth = &Depth{Mean: float64(s.depthSum) / float64(s.depths), Max: s.deepest}
	}
	if l := &s.latency; l.Count > 0 {
		f.Latency = &CommandLatency{
			Count: l.Count, Min: l.Min, Mean: int64(math.Round(l.Mean())), P50: l.Percentile(50), P99: l.Percentile(99), Max: l.Max,
		}
	}
	if s.splits > 0 {
		mean := func(sum float64) int64 { return int64(math.Round(sum / float64(s.splits))) }
		f.Split = &Split{mean(s.host), mean(s.fabric), mean(s.target)}
	}
	return f
}

// maxCommandRows bounds the queues of a protocol, and its operations. Each row's latencies take some 30 KB.
const maxCommandRows = 1024

// commandRows has the sums for each key.
type commandRows[K comparable] struct {
	rows     map[K]*commandSums
	overflow int
}

// addRow starts the row of a new key with a command, if there is room.
func (r *commandRows[K]) addRow(key K, c *command) {
	if len(r.rows) == maxCommandRows {
		r.overflow++
		return
	}
	if r.rows == nil {
		r.rows = map[K]*commandSums{}
	}
	r.rows[key] = &commandSums{}
	r.rows[key].add(c)
}

func (r *commandRows[K]) table(top int, duration int64, name func(K) string) CommandTable {
	rows := []CommandRow{}
	for key, sums := range r.rows {
		rows = append(rows, CommandRow{name(key), sums.figures(duration)})
	}
	slices.SortFunc(rows, func(a, b CommandRow) int {
		return cmp.Or(b.Count-a.Count, len(a.Name)-len(b.Name), cmp.Compare(a.Name, b.Name)) // numbers in their order
	})
	n := listed(top, len(rows))
	omitted := OmittedCommands{Rows: len(rows) - n, Overflow: r.overflow > 0, Count: r.overflow}
	for _, row := range rows[n:] {
		omitted.Count += row.Count
	}
	return CommandTable{Rows: rows[:n], Omitted: omitted}
}
