package transport

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/ibscript/ibscript/internal/event"
	"github.com/ibscript/ibscript/internal/prefetch"
	"github.com/ibscript/ibscript/stdlib/internal/table"
)

// Each flow has limits of its own, but a trace may have any number of flows. So what they hold is bounded in total too.
// At such a bound the flows that hold the most give way first. What that may hide is counted, and said when the trace ends.

// Limits on all flows together.
const (
	maxAllRecords  = 1 << 19  // room for requests, which is 36 MB
	maxAllEpisodes = 1 << 15  // that are open
	maxAllBytes    = 48 << 20 // of the messages that are not yet emitted, by an estimate
)

// Limits on the table of flows.
const (
	// Beyond manyFlows, idle ones give up their spare memory and closed ones are forgotten.
	manyFlows = 2048
	// Beyond usualFlows, idle connections with nothing outstanding are forgotten. If they, or many
	// other idle ones, come back, the trace really has that many, and the table is allowed to grow.
	usualFlows = 100 << 10
	// Beyond maxFlows, any idle connection is forgotten.
	maxFlows = 1 << 20
	// sampleEvery is how many connections are forgotten for each that is watched for its return.
	sampleEvery = 64
	// sweepEvery is how many packets pass between visits to one flow after another.
	sweepEvery = 32
)

// usage is what all flows hold, and what the limits have cost so far.
type usage struct {
	allRecords, allEpisodes, allBytes int

	extraFlows int // that are allowed beyond usualFlows
	woken      int // idle flows that have had a packet in this round of the sweep
	sampled    table.Recent[flowKey, bool]

	dropped struct{ idle, busy, requests, responses, episodes, messages, data int }
}

// share is one flow's equal part of a total.
func (t *tracking) share(total int) int { return total / max(1, len(t.all)) }

// tick does the upkeep after a packet.
func (t *tracking) tick() {
	t.packets++
	if t.packets%sweepEvery != 0 {
		return
	}
	t.sweep()
	if t.samples.skips > 0 {
		t.samples.estimate()
	}
	if t.allBytes > maxAllBytes {
		t.shed()
	}
}

// sweep visits the next flow, and frees what it can if there was no packet since the last visit.
func (t *tracking) sweep() {
	if len(t.all) <= manyFlows {
		return
	}
	t.swept = (t.swept + 1) % len(t.all)
	if t.swept == 0 {
		t.woken = 0
	}
	switch f := t.all[t.swept]; {
	case !f.idle:
		f.idle = true
	case f.conn.ended:
		t.forget(f.conn)
	case len(t.all) > usualFlows+t.extraFlows && t.atRest(f) && t.atRest(f.peer):
		if t.dropped.idle%sampleEvery == 0 {
			t.sampled.Put(f.key, true)
		}
		t.dropped.idle++
		t.forget(f.conn)
	case len(t.all) > maxFlows:
		t.dropped.busy++
		t.forget(f.conn)
	default:
		f.compact()
		t.countRecords(f)
	}
}

// atRest reports whether a flow, which may be nil, is idle and has nothing that a verdict could rest on.
func (t *tracking) atRest(f *flow) bool {
	if f == nil {
		return true
	}
	unsettled := f.episodes != nil || f.held != nil || cmp.Or(f.strayEpisode, f.undecided, f.misdirected) != nil
	return f.idle && !unsettled && f.conn.protocol == 0 && (f.acked >= f.next || !t.expectsAnswers(f))
}

func (t *tracking) expectsAnswers(f *flow) bool { return !f.unreliable && t.wouldSeeAnswers(f) }

// noteWaking makes the table larger before anything is forgotten, if idle flows keep coming back.
// Only some of those in use will have been seen idle, so each stands for several.
func (t *tracking) noteWaking() {
	const standsFor = 16
	t.woken++
	t.extraFlows = max(t.extraFlows, standsFor*t.woken-usualFlows)
}

// noteReturn makes the table larger if a new flow was forgotten for want of room.
// It stands for a whole sample of connections of two flows, and as many again are allowed for.
func (t *tracking) noteReturn(key flowKey) {
	if t.sampled.Get(key) {
		t.sampled.Delete(key)
		t.extraFlows += 4 * sampleEvery
	}
}

// newRecord adds an empty record to a flow's history.
func (t *tracking) newRecord(f *flow) *record {
	if len(f.records) == cap(f.records) {
		t.makeRoom(f)
	}
	f.records = append(f.records, record{})
	next := prefetch.At(f.records, len(f.records))
	prefetch.Lines(next, next+prefetch.Line, next+2*prefetch.Line, next+3*prefetch.Line)
	return &f.records[len(f.records)-1]
}

// reserveForFill keeps a long history from growing without end by the gaps that are filled in it.
func (t *tracking) reserveForFill(f *flow) {
	const long = 256
	if len(f.records) > long && len(f.records)+2 > cap(f.records) {
		t.makeRoom(f)
	}
}

// makeRoom frees two places in a history whose array is full.
func (t *tracking) makeRoom(f *flow) {
	const leastShare = 16
	f.trim(len(t.all) > manyFlows)
	keep := max(leastShare, t.share(maxAllRecords)/2)
	if excess := len(f.records) - keep; excess >= keep && t.allRecords > maxAllRecords {
		if t.expectsAnswers(f) {
			t.dropped.requests += max(0, excess-f.indexOf(f.acked))
		}
		f.keepRecords(excess, 2*keep)
	}
	f.records = slices.Grow(f.records, 2)
	t.countRecords(f)
}

// countRecords brings the total up to date with the room that a flow has.
func (t *tracking) countRecords(f *flow) {
	t.allRecords += cap(f.records) - int(f.countedRecords)
	f.countedRecords = int32(cap(f.records))
}

// limitEpisodes closes a flow's oldest episode if it may not open another.
func (t *tracking) limitEpisodes(f *flow) {
	switch n := len(f.episodes); {
	case n == maxEpisodes:
	case t.allEpisodes < maxAllEpisodes || n <= t.share(maxAllEpisodes):
		return
	case f.episodes[0].recovered.frame == 0:
		t.dropped.episodes++
	}
	t.close(f.episodes[0])
}

// overhead is about what a message or a kept packet takes besides its bytes.
const overhead = 512

// charge counts bytes that a flow's messages have taken or freed.
func (t *tracking) charge(a *assembly, bytes int) {
	a.cost += bytes
	t.allBytes += bytes
}

// recharge counts what a message takes now.
func (t *tracking) recharge(m *Message) {
	cost := m.footprint()
	t.charge(m.flow.assembly, cost-m.cost)
	m.cost = cost
}

func (m *Message) footprint() int {
	return overhead + cap(m.First.Data) + cap(m.Data) + 8*cap(m.Frames)
}

func (w *waiter) cost() int { return overhead + len(w.packet.keptRaw) + len(w.packet.keptPayload) }

// shed frees a quarter of the room for messages. It lowers a ceiling on each flow's part until that is done.
func (t *tracking) shed() {
	const target = maxAllBytes / 4 * 3
	var flows []*flow
	ceiling := 0
	for _, f := range t.all {
		if f.assembly != nil && f.assembly.cost > 0 {
			flows, ceiling = append(flows, f), max(ceiling, f.assembly.cost)
		}
	}
	for t.allBytes > target && ceiling > 0 {
		ceiling = ceiling * 3 / 4
		for _, f := range flows {
			for t.allBytes > target && f.assembly.cost > ceiling {
				t.shedOne(f)
			}
		}
	}
}

// shedOne gives up what a flow's messages will miss the least.
func (t *tracking) shedOne(f *flow) {
	const keptData = 4096
	if f.conn.protocol == 0 && !t.assembles.unassigned {
		// Only a trial had it, so no verdict loses anything.
		before := t.dropped
		defer func() { t.dropped = before }()
	}
	switch a := f.assembly; {
	case len(a.pending) > 0 && !t.expectsAnswers(f):
		t.giveUp(a.pop(), statusUnanswered)
	case a.open != nil && len(a.open.Data) > keptData:
		a.open.Data, a.open.dataCut = slices.Clone(a.open.Data[:keptData]), true
		t.recharge(a.open)
		t.dropped.data++
	case len(a.fetches)+len(a.pending) > 0:
		m := a.oldest()
		a.remove(m)
		t.giveUp(m, statusUnanswered)
		t.dropped.messages++
		f.conn.gaps++
	case a.waiting.len() > 0:
		t.addWaiter(f)
		t.dropped.data++
	default:
		a.open.lose()
		t.sent(f)
		t.dropped.data++
	}
}

// reportLimits says what was dropped. What may have hidden a fault also qualifies a pass.
func (t *tracking) reportLimits() {
	for _, loss := range [...]struct {
		count      int
		noun, fate string
		qualifies  bool
	}{
		{t.dropped.idle, "idle connection", "forgotten, with nothing outstanding", t.extraFlows > 0},
		{t.dropped.busy, "idle connection", "forgotten, with work outstanding", true},
		{t.connects.Forgotten, "unfinished handshake", "forgotten", false},
		{t.dropped.requests, "unacknowledged request", "forgotten", true},
		{t.dropped.responses, "response", "given up before the skew had passed", true},
		{t.dropped.episodes, "episode", "ended early", true},
		{t.dropped.messages, "message", "ended before the answer", true},
		{t.dropped.data, "message", "cut short", true},
	} {
		if loss.count == 0 {
			continue
		}
		t.feed.Note(fmt.Sprintf("to bound memory, %s had to be %s", event.Plural(loss.count, loss.noun), loss.fate))
		if loss.qualifies {
			t.feed.Caveat("memory limit reached")
		}
	}
}
