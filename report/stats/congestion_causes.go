package stats

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/ibscript/ibscript/internal/term"
)

const (
	// unansweredMarks is how many marks with no CNP at all show a receiver that sends none.
	unansweredMarks = 20
	// packetsInPause is how many show a sender that ignores pauses.
	packetsInPause = 16
	// leastCost is the share of the trace that a pause or a throttle must cost to be worth a sentence.
	leastCost = 0.01
	// culprit is the share of a host that breaks the loop of congestion control, so that it comes before what it causes.
	culprit = 1
)

// cost is the share of the trace that a sender lost by slowing down, as far as its longest spell shows.
func (r *Reaction) cost(duration int64) float64 {
	if r == nil || r.RateBefore <= r.RateAfter || r.RateAfter == 0 {
		return 0
	}
	return (1 - r.RateAfter/r.RateBefore) * min(1, float64(r.Duration)/float64(max(duration, 1)))
}

// explain adds a sentence for each way in which congestion held the traffic back. It takes the tables before they are cut.
func (c *congestion) explain(r *Report, senders []SenderFlow) {
	if len(senders) > 0 {
		c.explainRates(r, senders)
	}
	c.explainSilence(r)
	c.explainIgnoredPause(r)
	if pausers := c.total.Pausers; len(pausers) > 0 {
		explainPause(r, pausers[0])
	}
	if odd := c.total.OddDSCP; len(odd) > 0 {
		text := fmt.Sprintf("%s sends to %s with DSCP %d, where its fellows use %d, so that data may go without PFC and ECN.", odd[0].Sender, odd[0].To, odd[0].DSCP, odd[0].Usual)
		r.addCause(Cause{Kind: "odd_dscp", Whose: Sender, Host: odd[0].Sender, Text: text, Frame: odd[0].FirstFrame})
	}
}

func (c *congestion) explainRates(r *Report, senders []SenderFlow) {
	c.explainThrottle(r, senders)
	if first := senders[0]; first.KeptRate() {
		text := fmt.Sprintf("%s does not slow down: it kept %s through %d CNPs.",
			first.Address, term.BitRate(first.Reaction.RateAfter), first.Reaction.CNPs)
		if slices.ContainsFunc(senders, func(s SenderFlow) bool { return s.Reaction.cost(r.File.Duration) > 0 && !s.KeptRate() }) {
			text += " It takes the share of the senders that slow down."
		}
		r.addCause(Cause{Kind: "cnp_ignored", Whose: Sender, Host: first.Address, Text: text, Share: culprit, Frame: first.Reaction.FirstFrame})
	}
}

// explainThrottle says what slowing down has cost. Its words join those on the stalls that CNPs caused, if there are such.
func (c *congestion) explainThrottle(r *Report, senders []SenderFlow) {
	cost := func(s SenderFlow) float64 { return s.Reaction.cost(r.File.Duration) }
	worst := slices.MaxFunc(senders, func(a, b SenderFlow) int { return cmp.Compare(cost(a), cost(b)) })
	if cost(worst) < leastCost {
		return
	}
	spell := worst.Reaction
	text := fmt.Sprintf("%s slowed a queue pair of %s from %s to %s for %s.", term.Count(spell.CNPs, "CNP"), worst.Address,
		term.BitRate(spell.RateBefore), term.BitRate(spell.RateAfter), term.Roughly(spell.Duration))
	if incasts := c.total.Incasts; len(incasts) > 0 {
		text = fmt.Sprintf("%d hosts sent to %s at once, and %s", incasts[0].AtOnce, incasts[0].Receiver, text)
	}
	kind := reasonTable[throttled].id
	if at := slices.IndexFunc(r.Causes, func(c Cause) bool { return c.Kind == kind }); at >= 0 {
		r.Causes[at].Text = text + " " + r.Causes[at].Text
		return
	}
	r.addCause(Cause{Kind: kind, Whose: Fabric, Host: worst.Address, Text: text, Share: cost(worst), Frame: spell.FirstFrame})
}

// explainSilence names the receiver with the most marks among those that are heard from, but never with a CNP.
func (c *congestion) explainSilence(r *Report) {
	marks, answered := map[address]int{}, map[address]bool{}
	for _, p := range c.pathList {
		marks[p.pair.dst] += p.marks
		answered[p.pair.dst] = answered[p.pair.dst] || p.pair.cnps > 0
	}
	var worst *path
	for _, p := range c.pathList {
		heard := c.pairs[hostPair{p.pair.dst, p.pair.src}] != nil
		if p.marks > 0 && p.bytes > 0 && heard && !answered[p.pair.dst] && (worst == nil || marks[p.pair.dst] > marks[worst.pair.dst]) {
			worst = p
		}
	}
	if worst == nil || marks[worst.pair.dst] < unansweredMarks || c.options.Filter != "" || r.File.Sampling > 0 {
		return
	}
	host := worst.pair.dst.String()
	text := fmt.Sprintf("%s got %d CE marks, and the capture shows no CNP from it, so its senders are not told to slow down.", host, marks[worst.pair.dst])
	r.addCause(Cause{Kind: "cnp_missing", Whose: Receiver, Host: host, Text: text, Share: culprit, Frame: worst.firstMark})
}

// explainIgnoredPause names the sender with the most packets in pauses, at the speed at which those are shortest.
func (c *congestion) explainIgnoredPause(r *Report) {
	var worst *path
	var most sightings
	for _, p := range c.pathList {
		if p.inPause == nil {
			continue
		}
		if seen := p.inPause[slices.Index(c.speeds, c.total.LinkSpeed.AtMost)]; seen.count > most.count {
			worst, most = p, seen
		}
	}
	// Samples may lack the frame that ended a pause, and so may a filter's choice.
	if most.count < packetsInPause || c.options.Filter != "" || r.File.Sampling > 0 {
		return
	}
	host := worst.pair.src.String()
	text := fmt.Sprintf("%s ignores pauses: it sent %d packets while its priority, %d, was paused.", host, most.count, worst.sender.priority)
	r.addCause(Cause{Kind: "pause_ignored", Whose: Sender, Host: host, Text: text, Share: culprit, Frame: most.first})
}

func explainPause(r *Report, p Pauser) {
	share := float64(p.Least) / float64(max(r.File.Duration, 1))
	told := slices.ContainsFunc(r.Causes, func(c Cause) bool { return c.Kind == reasonTable[paused].id })
	if told || float64(p.Most) < leastCost*float64(r.File.Duration) || p.Most == 0 {
		return
	}
	text := fmt.Sprintf("%s paused priority %d for %s, %s of the trace.", p.Address, p.Priority, term.Roughly(p.Least), wholePercent(share))
	if p.Most > p.Least+p.Least/4 {
		text += fmt.Sprintf(" On a slow link it was up to %s; --link-rate settles that.", term.Roughly(p.Most))
	}
	r.addCause(Cause{Kind: reasonTable[paused].id, Whose: Fabric, Host: p.Address, Text: text, Share: share, Frame: p.FirstFrame})
}
