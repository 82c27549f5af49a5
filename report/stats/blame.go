package stats

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/ibscript/ibscript/internal/term"
)

// leastShare is how much of the trace's time something must take to count as a cause.
const leastShare = 0.05

// blame words the causes that the directions show.
type blame struct {
	report     *Report
	directions []*direction // in their order
	duration   int64        // from the first request to the last progress or stall
}

func (b blame) addCauses() {
	if b.duration <= 0 {
		return
	}
	b.outliers()
	for _, why := range []reason{loss, paused, throttled, overtaken, notReady, noAnswer, lateACK, slowRead} {
		b.waits(why)
	}
	b.resends()
	b.trimming()
	b.silentHosts(idle, "%s sent nothing for %s, with no answer to wait for: its program was busy, or was waiting for something else.")
	b.silentHosts(stopped, "%s stopped in the middle of its messages for %s: look at its adapter, PCIe and memory, or for pauses that the tap does not see.")
}

func (b blame) share(time int64) float64 { return float64(time) / float64(b.duration) }

func (b blame) span(time int64) string {
	return fmt.Sprintf("%s (%s of the time with traffic)", term.Roughly(time), wholePercent(b.share(time)))
}

// outliers names the worst, and counts the rest.
func (b blame) outliers() {
	const named = 2
	count := b.report.Directions.Outliers
	for i, d := range b.directions[:min(count, named)] {
		c := b.outlier(d)
		if more := count - named; more > 0 && i == named-1 {
			c.Text += fmt.Sprintf(" Stragglers lists %d more.", more)
		}
		b.report.addCause(c)
	}
}

// outlier goes by the direction's first lag, since late ACKs make slow messages, and those a low rate.
func (b blame) outlier(d *direction) Cause {
	lag := d.lags[0]
	c := Cause{Kind: "straggler", Host: d.own.from.String(), Share: (1 - 1/lag.Factor) * b.share(d.duration), Frame: d.own.firstFrame}
	own, typical := term.Roughly(int64(lag.Value)), term.Roughly(int64(lag.Typical))
	switch lag.Measure {
	case latencyMeasures[ackLatency]:
		c.Text = fmt.Sprintf("%s straggles: on %s its ACKs take %s, where its fellows' take %s.", c.Host, d, own, typical)
		c.Text += fmt.Sprintf(" The delay is at the receiver, %s, or between it and the tap.", d.own.to.address)
		c.Whose, c.Frame = d.party(atResponder), d.latency[ackLatency].slowest.frame
		if d.stalledFor > 0 && b.share(d.own.pace.stalled[lateACK].time) >= leastShare {
			waited := d.own.pace.stalled[lateACK].time
			c.Text += fmt.Sprintf(" Waiting for them stopped it for %s.", b.span(waited))
			c.Share, d.waitIsTold = max(c.Share, b.share(waited)), true
		}
		return c
	case latencyMeasures[messageLatency]:
		c.Text = fmt.Sprintf("%s straggles: on %s its messages take %s, where its fellows' take %s.", c.Host, d, own, typical)
		c.Frame = d.latency[messageLatency].slowestFrom
	default:
		c.Text = fmt.Sprintf("%s straggles: %s moves %s, where its fellows move %s.", c.Host, d, term.BitRate(lag.Value), term.BitRate(lag.Typical))
	}
	if why, found := d.chiefReason(); found {
		c.Whose = d.party(reasonTable[why].place)
		c.Text += fmt.Sprintf(" Its stalls are mostly the %s's: %s.", c.Whose, reasonTable[why].label)
	}
	return c
}

// chiefReason returns one that is known, and that stalled the direction for a third of its time.
func (d *direction) chiefReason() (chief reason, found bool) {
	sums := d.own.pace.stalled
	if sums == nil {
		return chief, false
	}
	for why := range reasons {
		if sums[why].time > sums[chief].time {
			chief = why
		}
	}
	return chief, chief != unexplained && sums[chief].time >= d.duration/3
}

// The sentence for each wait takes the direction, the time, the responder and the number of the connection.
// A sender that obeys the fabric is not named, lest it be taken for the culprit.
var waitSentences = map[reason]string{
	loss:      "Packets were lost in the fabric: %[1]s waited %[2]s to send them again.",
	paused:    "The fabric paused connection %[4]d for %[2]s.",
	throttled: "Congestion control held connection %[4]d still for %[2]s.",
	overtaken: "The fabric delayed packets: %[1]s waited %[2]s for some that had been overtaken.",
	notReady:  "%[3]s had no receive posted: %[1]s waited %[2]s after its RNR NAKs.",
	noAnswer:  "%[3]s, or the path to it, stopped answering: %[1]s waited %[2]s, until the trace ends.",
	lateACK:   "Waiting for the ACKs of %[3]s stopped %[1]s for %[2]s.",
	slowRead:  "Waiting for the data that it reads from %[3]s stopped %[1]s for %[2]s.",
}

// waits names the direction that one reason held up for longest.
func (b blame) waits(why reason) {
	var worst *direction
	var longest int64
	hit := map[int]bool{}
	for _, d := range b.directions {
		if d.stalledFor == 0 || b.share(d.own.pace.stalled[why].time) < leastShare || why == lateACK && d.waitIsTold {
			continue
		}
		hit[d.own.ID] = true
		if time := d.own.pace.stalled[why].time; time > longest {
			worst, longest = d, time
		}
	}
	if worst == nil {
		return
	}
	at := reasonTable[why].place
	text := fmt.Sprintf(waitSentences[why], worst, b.span(longest), worst.own.to.address, worst.own.ID)
	if len(hit) > 1 {
		text += fmt.Sprintf(" It also hit %s.", term.Count(len(hit)-1, "other connection"))
	}
	b.report.addCause(Cause{
		Kind: reasonTable[why].id, Whose: worst.party(at), Host: worst.hostAt(at), Text: text,
		Share: b.share(longest), Frame: worst.own.pace.stalled[why].longestFrame,
	})
}

// resends cost time even where they follow at once, with no stall.
func (b blame) resends() {
	var worst Cause
	for _, d := range b.directions {
		refused := d.peer != nil && d.peer.rnrNAKs > 0
		part := float64(d.own.resends) / float64(d.packets)
		if share := part * b.share(d.duration-d.stalledFor); share > worst.Share && !refused {
			text := fmt.Sprintf("Loss made %s send packets again: %d of the %d that it sent were resends.", d, d.own.resends, d.own.pace.beats[request].packets)
			worst = Cause{Kind: "resends", Whose: Fabric, Text: text, Share: share}
		}
	}
	if worst.Share >= leastShare {
		b.report.addCause(worst)
	}
}

// trimming comes before the waits and resends that it causes.
func (b blame) trimming() {
	trimmed := b.report.fault("trimmed")
	if trimmed.Count == 0 {
		return
	}
	c := Cause{Kind: "trimmed", Whose: Fabric, Frame: trimmed.FirstFrame}
	c.Text = fmt.Sprintf("A congested switch trimmed %s, dropping the data.", term.Count(trimmed.Count, "packet"))
	at := slices.IndexFunc(b.report.Causes, func(c Cause) bool { return c.Kind == reasonTable[loss].id || c.Kind == "resends" })
	if at < 0 {
		b.report.addCause(c)
		return
	}
	c.Share = b.report.Causes[at].Share
	b.report.Causes = slices.Insert(b.report.Causes, at, c)
}

// silentHosts names the host that was silent on all its connections for longest. One that is busy on another holds nothing back.
// The sentence takes the host and the time.
func (b blame) silentHosts(why reason, sentence string) {
	type silence struct {
		time  int64
		worst *direction
	}
	// A connection that carries little, as for control, is expected to be idle.
	const little = 10
	busiest := 0
	for _, d := range b.directions {
		busiest = max(busiest, d.connectionPayload())
	}
	var silences []*silence
	byHost := map[address]*silence{}
	for _, d := range b.directions {
		if d.stalledFor == 0 || little*d.connectionPayload() < busiest {
			continue
		}
		s := byHost[d.own.from]
		if s == nil {
			s = &silence{worst: d}
			byHost[d.own.from], silences = s, append(silences, s)
		}
		sum := d.own.pace.stalled[why]
		s.time = min(s.time+sum.hostWide, farthest)
		if sum.hostWide > s.worst.own.pace.stalled[why].hostWide {
			s.worst = d
		}
	}
	silences = slices.DeleteFunc(silences, func(s *silence) bool { return b.share(s.time) < leastShare })
	if len(silences) == 0 {
		return
	}
	most := slices.MaxFunc(silences, func(a, b *silence) int { return cmp.Compare(a.time, b.time) })
	c := Cause{
		Kind: reasonTable[why].id, Whose: most.worst.party(atRequester), Host: most.worst.hostAt(atRequester),
		Share: b.share(most.time), Frame: most.worst.own.pace.stalled[why].longestFrame,
	}
	c.Text = fmt.Sprintf(sentence, c.Host, b.span(most.time))
	if like := len(slices.DeleteFunc(silences, func(s *silence) bool { return s.time < most.time/2 })) - 1; like > 0 {
		c.Text += fmt.Sprintf(" %s did likewise.", term.Count(like, "other host"))
	}
	b.report.addCause(c)
}

func (d *direction) connectionPayload() int {
	if d.peer == nil {
		return d.own.Payload
	}
	return d.own.Payload + d.peer.Payload
}

// blameLink says so if the link was full for much of the time.
func (r *Report) blameLink() {
	const full = 0.9
	if r.Rates == nil || r.File.Duration <= 0 {
		return
	}
	var time int64
	for _, row := range r.Rates.Rows {
		if row.Utilisation != nil && *row.Utilisation >= full {
			time += r.Rates.Interval
		}
	}
	if share := float64(time) / float64(r.File.Duration); share >= leastShare {
		text := fmt.Sprintf("The link was full: for %s of the trace, one direction took at least %s of its %s.",
			wholePercent(share), wholePercent(full), term.BitRate(r.Rates.LinkRate))
		r.addCause(Cause{Kind: "link_full", Whose: Fabric, Text: text, Share: share})
	}
}
