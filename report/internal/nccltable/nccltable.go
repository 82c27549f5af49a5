// Package nccltable words the statistics of NCCL, so that the terminal and the pages show the same cells.
package nccltable

import (
	"fmt"
	"strconv"

	"github.com/ibscript/ibscript/internal/term"
	"github.com/ibscript/ibscript/report/stats"
)

// Titles are those of the cells of [Row]. Those over numbers begin with ">".
func Titles() []string {
	return []string{"data", ">channels", ">transfers", ">bytes", ">grant wait", ">data wait", ">wire", "at the end"}
}

// Row gives each wait as the mean of a transfer, and as a share of the three.
func Row(r stats.NCCLRow) []string {
	cells := []string{r.Sender + " > " + r.Receiver, strconv.Itoa(r.Channels), strconv.Itoa(r.Transfers), strconv.Itoa(r.Bytes)}
	total := r.GrantWait + r.DataWait + r.Wire
	for _, wait := range []int64{r.GrantWait, r.DataWait, r.Wire} {
		cell := ""
		if total > 0 && r.Transfers > 0 {
			cell = fmt.Sprintf("%s (%.0f%%)", term.Roughly(wait/int64(r.Transfers)), 100*float64(wait)/float64(total))
		}
		cells = append(cells, cell)
	}
	return append(cells, debt(r.Debt))
}

func debt(d *stats.NCCLDebt) string {
	if d == nil {
		return ""
	}
	what := "data"
	if d.What == "ack" {
		what = "an ACK"
	}
	return fmt.Sprintf("%s owes %s for %s, %s so far", d.Host, what, term.Count(d.Grants, "grant"), term.Roughly(d.Silence))
}
