package text

import (
	"fmt"
	"strconv"

	"github.com/ibscript/ibscript/internal/dec"
	"github.com/ibscript/ibscript/internal/term"
	"github.com/ibscript/ibscript/runtime"
)

// writeProfile writes where the time of some traces went, the dearest part first.
func writeProfile(o *term.Output, results []*runtime.Result) {
	var costs []runtime.Cost
	frames := 0
	for _, result := range results {
		costs, frames = append(costs, result.Profile...), frames+result.Frames
	}
	var total int64
	for _, c := range costs {
		total += c.Time
	}
	if total == 0 {
		return
	}
	table, idle := newGrid(">ms", ">share", ">calls", ">ns/call", "kind", "name", "source"), 0
	for _, c := range runtime.SumCosts(costs) {
		each := ""
		if c.Calls > 0 {
			each = strconv.FormatInt(c.Time/int64(c.Calls), 10)
		} else if c.Time == 0 {
			idle++
			continue
		}
		table.add(fmt.Sprintf("%.2f", float64(c.Time)/1e6), percent(float64(c.Time)/float64(total)),
			strconv.Itoa(c.Calls), each, c.Kind, dec.Printable(c.Name), dec.Printable(c.Source))
	}
	o.Line("profile: %.2f ms for %s", float64(total)/1e6, term.Count(frames, "frame"))
	table.write(o)
	if idle > 0 {
		o.Line("  %d more had no call and took no time", idle)
	}
}
