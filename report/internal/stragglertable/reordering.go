package stragglertable

import (
	"strconv"

	"github.com/ibscript/ibscript/internal/term"
	"github.com/ibscript/ibscript/report/stats"
)

// ReorderedTitles are the titles of the cells of [Reordered]. Those over numbers begin with ">".
func ReorderedTitles() []string {
	return []string{">id", "requests", ">packets", ">overtaken", ">depth", ">mean delay", ">longest", ">selective repeats", ">first frame"}
}

// Reordered returns the cells of a direction whose packets came out of order.
func Reordered(r stats.Reordered) []string {
	return []string{
		strconv.Itoa(r.Connection), r.Ends, strconv.Itoa(r.Packets), strconv.Itoa(r.Late), strconv.Itoa(r.Depth),
		term.Roughly(r.MeanDelay), term.Roughly(r.MaxDelay), unlessZero(r.Selective, strconv.Itoa), strconv.Itoa(r.FirstFrame),
	}
}
