package stats

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/ibscript/ibscript/internal/dec"
	"github.com/ibscript/ibscript/internal/event"
	"github.com/ibscript/ibscript/internal/term"
)

// NCCL sums up NCCL's transfers.
type NCCL struct {
	Grants    int `json:"grants"`
	Transfers int `json:"transfers"`
	// Rows has those that owe data or an ACK first, and then the longest waits. Count includes those that it leaves out.
	Rows  []NCCLRow `json:"rows"`
	Count int       `json:"count"`
}

// NCCLRow is the channels from one host to another.
type NCCLRow struct {
	Sender    string `json:"sender"`
	Receiver  string `json:"receiver"`
	Channels  int    `json:"channels"`
	Grants    int    `json:"grants"`
	Transfers int    `json:"transfers"`
	Bytes     int    `json:"bytes"`
	// These are sums over the transfers.
	GrantWait int64 `json:"grant_wait_ns"`
	DataWait  int64 `json:"data_wait_ns"`
	Wire      int64 `json:"wire_ns"`
	// Debt is nil if all that was granted has arrived, or if the capture cannot tell.
	Debt *NCCLDebt `json:"debt,omitempty"`
}

// NCCLDebt is what a host owed when the trace ended.
type NCCLDebt struct {
	Host string `json:"host"`
	// What is "data" or "ack".
	What    string `json:"what"`
	Grants  int    `json:"grants"`
	Silence int64  `json:"silence_ns"`
	// Frame holds the oldest of the grants.
	Frame int `json:"frame"`
}

const (
	// ncclHang is the silence after which a debt is a cause.
	ncclHang = int64(time.Second)
	// ncclLeastShare is the part of the trace that a wait must take to be one.
	ncclLeastShare = 0.25
	maxNCCLRows    = 1 << 16
)

// The values of the enum nccl_debt.
const owesGrant, owesACK = 0, 2

var ncclLatencies = []latencyKind{
	{"nccl_grant", "NCCL grant", "nccl_transfer", "grant_wait", "first_frame", "nccl_transfer"},
	{"nccl_data", "NCCL data", "nccl_transfer", "data_wait", "first_frame", "nccl_transfer"},
	{"nccl_wire", "NCCL wire", "nccl_transfer", "wire_time", "first_frame", "nccl_transfer"},
}

// ncclSums gathers the channels, whose events hold their sums.
type ncclSums struct {
	fields            map[string]*dec.Field
	rows              map[[2]string]*NCCLRow
	grants, transfers int
}

func (c *Collector) listenToNCCL() {
	n := &c.nccl
	n.fields, n.rows = map[string]*dec.Field{}, map[[2]string]*NCCLRow{}
	for _, name := range []string{
		"sender", "receiver", "grants", "transfers", "bytes", "grant_wait", "data_wait", "wire_time", "owed", "open", "open_frame", "silence", "doubt",
	} {
		n.fields[name] = c.compiler.field("nccl_channel", name)
	}
	bind := func(*dec.Shape) func(*dec.Packet) { return n.add }
	c.listen(event.Tap{Level: c.compiler.level("nccl_channel"), Uses: c.compiler.takeUses(), Bind: bind})
}

func (n *ncclSums) add(p *dec.Packet) {
	count := func(name string) int { return int(numberOf(p, n.fields[name]).value) }
	span := func(name string) int64 { return int64(numberOf(p, n.fields[name]).value) }
	n.grants += count("grants")
	n.transfers += count("transfers")

	hosts := [2]string{string(textOf(p, n.fields["sender"])), string(textOf(p, n.fields["receiver"]))}
	row := n.rows[hosts]
	if row == nil {
		if len(n.rows) == maxNCCLRows {
			return
		}
		row = &NCCLRow{Sender: hosts[0], Receiver: hosts[1]}
		n.rows[hosts] = row
	}
	row.Channels++
	row.Grants += count("grants")
	row.Transfers += count("transfers")
	row.Bytes += count("bytes")
	row.GrantWait += span("grant_wait")
	row.DataWait += span("data_wait")
	row.Wire += span("wire_time")
	if count("owed") == owesGrant || count("doubt") != 0 {
		return
	}
	debt := NCCLDebt{Host: row.Sender, What: "data", Grants: count("open"), Silence: span("silence"), Frame: count("open_frame")}
	if count("owed") == owesACK {
		debt.Host, debt.What = row.Receiver, "ack"
	}
	row.addDebt(debt)
}

// addDebt keeps the kind of debt that has stood longest.
func (row *NCCLRow) addDebt(debt NCCLDebt) {
	switch old := row.Debt; {
	case old != nil && old.What == debt.What:
		old.Grants, old.Silence, old.Frame = old.Grants+debt.Grants, max(old.Silence, debt.Silence), min(old.Frame, debt.Frame)
	case old == nil || debt.Silence > old.Silence:
		row.Debt = &debt
	}
}

func (row *NCCLRow) silence() int64 {
	if row.Debt == nil {
		return -1
	}
	return row.Debt.Silence
}

func (row *NCCLRow) total() int64 { return row.GrantWait + row.DataWait + row.Wire }

func (n *ncclSums) report(r *Report, top int) {
	if len(n.rows) == 0 {
		return
	}
	var rows []NCCLRow
	for _, row := range n.rows {
		rows = append(rows, *row)
	}
	slices.SortFunc(rows, func(a, b NCCLRow) int {
		return cmp.Or(cmp.Compare(b.silence(), a.silence()), cmp.Compare(b.total(), a.total()),
			cmp.Compare(a.Sender, b.Sender), cmp.Compare(a.Receiver, b.Receiver))
	})
	r.NCCL = &NCCL{Grants: n.grants, Transfers: n.transfers, Count: len(rows), Rows: rows[:min(len(rows), top)]}
	if !blameNCCLHang(r, rows) {
		blameNCCLWait(r, rows)
	}
}

// blameNCCLHang names a host that owes something, and if there is one, a host that is not itself kept waiting.
func blameNCCLHang(r *Report, rows []NCCLRow) (found bool) {
	hung := slices.DeleteFunc(slices.Clone(rows), func(row NCCLRow) bool { return row.silence() < ncclHang })
	if len(hung) == 0 {
		return false
	}
	waiting := map[string]bool{}
	for _, row := range hung {
		waiting[row.Receiver] = true
	}
	row := hung[max(0, slices.IndexFunc(hung, func(row NCCLRow) bool { return row.Debt.What == "ack" || !waiting[row.Sender] }))]
	debt := row.Debt
	cause := Cause{Kind: "nccl_hang", Whose: Sender, Host: debt.Host, Share: 1, Frame: debt.Frame}
	creditor, what := row.Receiver, "data"
	if debt.What == "ack" {
		cause.Whose, creditor, what = "", row.Sender, "an ACK"
	}
	cause.Text = fmt.Sprintf("NCCL hangs: %s has owed %s %s for %s, on %s.", debt.Host, creditor, what, term.Roughly(debt.Silence), term.Count(debt.Grants, "grant"))
	r.addCause(cause)
	return true
}

// blameNCCLWait names the longest wait for a host, if that is most of its transfers' time.
func blameNCCLWait(r *Report, rows []NCCLRow) {
	var worst Cause
	for _, row := range rows {
		wait := max(row.GrantWait, row.DataWait)
		share := float64(wait) / float64(row.Channels) / float64(max(1, r.File.Duration))
		if share < ncclLeastShare || share <= worst.Share || 2*wait < row.total() {
			continue
		}
		span := fmt.Sprintf("%s (%s of the trace)", term.Roughly(wait/int64(row.Channels)), wholePercent(share))
		worst = Cause{Kind: "nccl_data_wait", Whose: Sender, Host: row.Sender, Share: share}
		worst.Text = fmt.Sprintf("NCCL's channels from %s to %s waited for the sender's data, with a grant in hand, for %s.",
			row.Sender, row.Receiver, span)
		if row.GrantWait > row.DataWait {
			worst.Kind, worst.Whose, worst.Host = "nccl_grant_wait", Receiver, row.Receiver
			worst.Text = fmt.Sprintf("NCCL's channels from %s to %s had no grant for %s: the receiver was late, or the job was between collectives.",
				row.Sender, row.Receiver, span)
		}
	}
	if worst.Kind != "" {
		r.addCause(worst)
	}
}
