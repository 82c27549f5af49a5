package text

import (
	"fmt"

	"github.com/ibscript/ibscript/internal/term"
	"github.com/ibscript/ibscript/report/internal/nccltable"
)

func (w statsWriter) nccl() {
	n := w.NCCL
	if n == nil {
		return
	}
	w.heading("NCCL", fmt.Sprintf(": %s, %s", term.Count(n.Grants, "grant"), term.Count(n.Transfers, "transfer")))
	table := &grid{titles: nccltable.Titles()}
	for _, row := range n.Rows {
		table.add(nccltable.Row(row)...)
	}
	if more := n.Count - len(n.Rows); more > 0 {
		table.add(fmt.Sprintf("%d more (see --all)", more))
	}
	table.write(w.Output)
}
