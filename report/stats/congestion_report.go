package stats

import (
	"cmp"
	"fmt"
	"net"
	"slices"
)

// plottedSenders is how many senders one plot can tell apart.
const plottedSenders = 6

func (s *Signals) add(other Signals) { s.CEMarks, s.CNPs = s.CEMarks+other.CEMarks, s.CNPs+other.CNPs }

func (s Signals) sum() int { return s.CEMarks + s.CNPs }

// KeptRate reports whether the sender did not slow down for CNPs.
func (s SenderFlow) KeptRate() bool { return s.Reaction != nil && s.Reaction.Kind == keptRate }

// main returns the path that the pair's CNPs are put down to.
func (p *pair) main() *path {
	return slices.MaxFunc(p.paths, func(a, b *path) int { return cmp.Or(a.marks-b.marks, a.bytes-b.bytes) })
}

func (p *path) signals() Signals {
	if p != p.pair.main() {
		return Signals{CEMarks: p.marks}
	}
	return Signals{p.marks, p.pair.cnps}
}

func (c *congestion) report(r *Report) {
	c.endStep()
	out := &c.total
	c.pathList = slices.DeleteFunc(c.pathList, func(p *path) bool { return p.bytes+p.marks == 0 })
	paused := map[pauserKey]Paused{}
	if len(c.pathList)+len(c.pauserList) > 0 {
		out.LinkSpeed = new(boundSpeed(c.speeds, c.carried(), c.pauserList))
	}
	for _, p := range c.pauserList {
		paused[p.pauserKey] = p.until(r.File.Start+r.File.Duration, c.speeds, *out.LinkSpeed)
	}
	senders := c.rankSenders(paused)
	out.Priorities = c.priorityRows(senders, paused)
	out.Pausers, out.Incasts = c.pauserRows(paused), c.incastRows(paused)
	c.explain(r, senders)
	out.Senders = firstRows(c, senders)
	out.Pausers = firstRows(c, out.Pausers)
	out.Incasts = firstRows(c, out.Incasts)
	out.OddDSCP = firstRows(c, out.OddDSCP)
	r.Congestion = new(*out)
	if c.overflowed {
		r.Notes = append(r.Notes, fmt.Sprintf("the tables of congestion have only the first %d pairs of hosts and pausing ports", maxPaths))
	}
	if r.Plots != nil && out.CEMarks+out.CNPs+out.Pauses > 0 {
		r.Plots.Congestion = c.plots(senders)
	}
}

func firstRows[T any](c *congestion, rows []T) []T {
	n := listed(c.options.Top, len(rows))
	c.total.Omitted += len(rows) - n
	return append([]T{}, rows[:n]...)
}

// carried is the highest rate that one host has kept up.
func (c *congestion) carried() (rate float64) {
	for _, p := range c.pathList {
		rate = max(rate, p.sender.sustained(), p.receiver.sustained())
	}
	return rate
}

// pausedAt returns how long a path's next hop paused it.
func (p *path) pausedAt(paused map[pauserKey]Paused) Paused {
	return paused[pauserKey{p.nextHop, p.sender.priority}]
}

func (c *congestion) rankSenders(paused map[pauserKey]Paused) (rows []SenderFlow) {
	places := map[*sender]int{}
	for _, p := range c.pathList {
		if _, seen := places[p.sender]; !seen {
			places[p.sender] = len(rows)
			rows = append(rows, SenderFlow{Address: p.sender.String(), Priority: int(p.sender.priority), Flow: p.sender.flow()})
		}
		row := &rows[places[p.sender]]
		row.add(p.signals())
		row.Paused = row.longer(p.pausedAt(paused))
		if p.signals().CNPs == 0 {
			continue
		}
		reaction, found := c.reactions[[2]string{row.Address, p.pair.dst.String()}]
		if found && (row.Reaction == nil || reaction.outranks(*row.Reaction)) {
			row.Reaction = &reaction
		}
	}
	blame := func(s SenderFlow) int {
		if s.KeptRate() {
			return 1
		}
		return 0
	}
	slices.SortStableFunc(rows, func(a, b SenderFlow) int { return cmp.Or(blame(b)-blame(a), b.sum()-a.sum(), b.Bytes-a.Bytes) })
	return rows
}

func (c *congestion) priorityRows(senders []SenderFlow, paused map[pauserKey]Paused) []PriorityFlow {
	rows := make([]PriorityFlow, priorities)
	for i := range rows {
		rows[i] = PriorityFlow{Priority: i, Flow: c.byPriority[i].flow()}
	}
	for _, s := range senders {
		rows[s.Priority].add(s.Signals)
	}
	for _, p := range c.pauserList {
		row := &rows[p.priority]
		row.Pauses, row.Paused = row.Pauses+p.frames, row.longer(paused[p.pauserKey])
	}
	return slices.DeleteFunc(rows, func(p PriorityFlow) bool { return p.Bytes+p.sum()+p.Pauses == 0 })
}

func (c *congestion) pauserRows(paused map[pauserKey]Paused) (rows []Pauser) {
	for _, p := range c.pauserList {
		mac := net.HardwareAddr(p.mac[:])
		rows = append(rows, Pauser{mac.String(), int(p.priority), p.frames, paused[p.pauserKey], p.firstFrame})
	}
	slices.SortStableFunc(rows, func(a, b Pauser) int { return cmp.Compare(b.Least, a.Least) })
	return rows
}

func (c *congestion) incastRows(paused map[pauserKey]Paused) (rows []Incast) {
	var receivers []*meter
	paths := map[*meter][]*path{}
	for _, p := range c.pathList {
		if paths[p.receiver] == nil {
			receivers = append(receivers, p.receiver)
		}
		paths[p.receiver] = append(paths[p.receiver], p)
	}
	for _, receiver := range receivers {
		held := func(p *path) bool { return p.signals().sum() > 0 || p.pausedAt(paused).Most > 0 }
		if receiver.mostParts < 2 || !slices.ContainsFunc(paths[receiver], held) {
			continue
		}
		if row := c.incastRow(receiver, paths[receiver]); row.AtOnce > 1 {
			rows = append(rows, row)
		}
	}
	slices.SortStableFunc(rows, func(a, b Incast) int { return b.sum() - a.sum() })
	return rows
}

func (c *congestion) incastRow(receiver *meter, paths []*path) Incast {
	row := Incast{Receiver: paths[0].pair.dst.String(), PeakRate: receiver.flow().PeakRate}
	places := map[*pair]int{}
	for _, p := range paths {
		if _, seen := places[p.pair]; !seen {
			places[p.pair] = len(row.Senders)
			row.Senders = append(row.Senders, Share{Address: p.pair.src.String()})
		}
		row.Senders[places[p.pair]].Share += float64(p.bytes) / float64(receiver.bytes)
		row.add(p.signals())
	}
	slices.SortStableFunc(row.Senders, func(a, b Share) int { return cmp.Compare(b.Share, a.Share) })
	n := listed(c.options.Top, len(row.Senders))
	row.AtOnce = min(receiver.mostParts, len(row.Senders)) // a sender is a part for each of its priorities
	row.Senders, row.OmittedSenders = row.Senders[:n], len(row.Senders)-n
	return row
}

func (c *congestion) plots(ranked []SenderFlow) *CongestionPlots {
	plots, counters := &CongestionPlots{Senders: []Counts{}}, map[string]*counter{}
	name := func(address string, priority int) string { return fmt.Sprintf("%s, priority %d", address, priority) }
	for _, s := range c.senders {
		if s.plotted != nil {
			counters[name(s.String(), int(s.priority))] = s.plotted
		}
	}
	for _, s := range ranked {
		if bytes := counters[name(s.Address, s.Priority)]; bytes != nil && s.Bytes > 0 && len(plots.Senders) < plottedSenders {
			plots.Senders = append(plots.Senders, bytes.counts(name(s.Address, s.Priority)))
		}
	}
	for i, name := range []string{markSignal: "CE marks", cnpSignal: "CNPs", pauseSignal: "pause frames"} {
		if counts := c.signals[i].counts(name); len(counts.Time) > 0 {
			plots.Signals = append(plots.Signals, counts)
		}
	}
	return plots
}
