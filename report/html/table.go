package html

import "github.com/ibscript/ibscript/report/internal/web"

// addTables keeps the tables that have rows, halving those that are too large. It returns how many did not fit at all.
func (t *traceEntry) addTables(room *budget, tables ...*web.Table) (omitted int) {
	for _, tb := range tables {
		if len(tb.Rows) == 0 {
			continue
		}
		for len(tb.Rows) > 0 && !room.take(tb) {
			tb.Omit(len(tb.Rows) - len(tb.Rows)/2)
			tb.Rows = tb.Rows[:len(tb.Rows)/2]
		}
		if len(tb.Rows) == 0 {
			omitted++
		} else {
			t.Tables = append(t.Tables, *tb)
		}
	}
	return omitted
}
