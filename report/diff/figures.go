package diff

import (
	"math"
	"slices"

	"github.com/ibscript/ibscript/hw"
	"github.com/ibscript/ibscript/internal/term"
	"github.com/ibscript/ibscript/report/stats"
)

// The units of a [Figure].
const (
	Nanoseconds   = "ns"
	BitsPerSecond = "bit/s"
)

// Figure is a latency or a rate that both traces have.
type Figure struct {
	// ID is "duration", "rate", or a latency's kind and percentile, as in "ack_p99".
	ID     string     `json:"id"`
	Label  string     `json:"label"`
	Unit   string     `json:"unit"`
	Values [2]float64 `json:"values"`
	// Change is by how much the new value exceeds the old, as a share of that.
	Change float64 `json:"change"`
}

// Moved reports whether the change is 5% or more.
func (f Figure) Moved() bool { return math.Abs(f.Change) >= 0.05 }

// Text prints the old value, for 0, or the new one.
func (f Figure) Text(side int) string {
	if f.Unit == BitsPerSecond {
		return term.BitRate(f.Values[side])
	}
	return term.Roughly(int64(f.Values[side]))
}

// Figures sets the statistics of two traces side by side.
func Figures(older, newer *stats.Report) []Figure {
	figures := []Figure{}
	add := func(id, label, unit string, a, b float64) {
		if a > 0 {
			figures = append(figures, Figure{id, label, unit, [2]float64{a, b}, b/a - 1})
		}
	}
	for _, r := range []*stats.Report{older, newer} {
		if simulation := (hw.Info{Comments: r.File.Comments}).Simulation(); simulation != nil && simulation.Untimed {
			return figures
		}
	}
	add("duration", "duration", Nanoseconds, float64(older.File.Duration), float64(newer.File.Duration))
	if older.File.Duration > 0 && newer.File.Duration > 0 {
		add("rate", "mean rate", BitsPerSecond, rate(&older.File), rate(&newer.File))
	}
	for _, a := range older.Latency {
		at := slices.IndexFunc(newer.Latency, func(b stats.Latency) bool { return b.Kind == a.Kind })
		if at >= 0 {
			add(a.Kind+"_p50", a.Label+", median", Nanoseconds, float64(a.P50), float64(newer.Latency[at].P50))
			add(a.Kind+"_p99", a.Label+", 99%", Nanoseconds, float64(a.P99), float64(newer.Latency[at].P99))
		}
	}
	return figures
}

func rate(f *stats.File) float64 { return 8e9 * float64(f.Bytes) / float64(f.Duration) }
