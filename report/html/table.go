package html

import "github.com/ibscript/ibscript/report/internal/web"

// addTables gives the trace the tables that fit, and returns how many did not.
func (t *traceEntry) addTables(room *budget, tables ...*web.Table) (omitted int) {
	kept, omitted := fitTables(room, tables...)
	t.Tables = append(t.Tables, kept...)
	return omitted
}

// fitTables keeps the tables that have rows, halving those that are too large. It counts those that did not fit at all.
func fitTables(room *budget, tables ...*web.Table) (kept []web.Table, omitted int) {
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
			kept = append(kept, *tb)
		}
	}
	return kept, omitted
}
