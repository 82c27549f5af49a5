package web

import (
	"github.com/ibscript/ibscript/report/internal/nccltable"
	"github.com/ibscript/ibscript/report/stats"
)

func ncclTables(r *stats.Report) []*Table {
	if r.NCCL == nil {
		return nil
	}
	titles := pageTitles(nccltable.Titles())
	titles[0] = "Data"
	t := NewTable("NCCL: what a transfer waits for", titles...)
	for _, row := range r.NCCL.Rows {
		t.AddTexts(nccltable.Row(row))
	}
	t.Omit(r.NCCL.Count - len(r.NCCL.Rows))
	return []*Table{t}
}
