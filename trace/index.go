package trace

import (
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/ibscript/ibscript/hw"
	"github.com/ibscript/ibscript/internal/dec"
	"github.com/ibscript/ibscript/internal/event"
	"github.com/ibscript/ibscript/internal/handle"
	"github.com/ibscript/ibscript/runtime"
)

// Options says what an index may leave out, which makes it cheaper. The zero value keeps everything.
type Options struct {
	// Levels, if not nil, names the only levels whose events are kept, such as "packet" and "transaction".
	Levels []string
	// Decoded names further levels, of which an event is kept only if a decoder reads its data, as SRP's does that of a message.
	Decoded []string
	// NoFindings leaves out the findings, so that those which a result does not list are only counted.
	NoFindings bool
	// FramesOnly keeps nothing but the frames, so that the index sets no tracker to work.
	FramesOnly bool
	// WholeFile has the index read on to the end of a file if the run is stopped before it. Only [Trace.Replay] gives those frames.
	WholeFile bool
	// Passive lets the run end as soon as its other consumers have left.
	Passive bool
	// Browse makes the index fit for a viewer: [Index.Snapshot] follows the run, a search skips the events
	// whose headers rule them out, and a [Cache] can keep it. The run then decodes every header.
	Browse bool

	// These come from [CompareOptions.IndexOptions].
	outlining *outlining
	fleeting  bool // the index is read once at most, so compressing it would cost more than it saves
}

// Index is the [runtime.Consumer] that makes a [Trace]. It serves one run, and must be closed.
//
// An index that cannot be written does not spoil the run for the other consumers. [Index.Trace] gives the error.
type Index struct {
	options Options
	trace   *Trace // what is the same in every snapshot
	*writer        // nil before and after the run
	source  hw.Source

	mu      sync.Mutex
	latest  *Trace
	changed chan struct{} // closed when latest is replaced
}

// writer is what an index needs only while the run lasts.
type writer struct {
	run          *runtime.Run
	pump         *event.Pump
	frames       frameWriter
	events       []*eventWriter // by level; nil for one that is not kept
	keys         stream
	revisions    stream
	lastRevision int
	findings     findingWriter
	packets      int
	failed       bool
	classifier   *classifier
	refers       bool      // events above the packet are kept, which refer to frames
	payload      *dec.Expr // may be nil
	recent       fingerprints
	early        *earlyOutliner // may be nil

	snapshotDue  atomic.Bool
	snapshotWait time.Duration
}

// NewIndex returns an index for a run that is to read source.
func NewIndex(source hw.Source, options Options) *Index {
	return &Index{options: options, source: source, changed: make(chan struct{}), trace: &Trace{store: newStore(), readers: new(sync.Pool)}}
}

// Start implements [runtime.Consumer].
func (x *Index) Start(run *runtime.Run) error {
	t, pump := x.trace, handle.Of(run)
	if t.program != nil {
		return errors.New("an index serves one run; make another")
	}
	t.program, t.levels = pump.Bus.Program, pump.Bus.Program.Levels()
	x.writer = &writer{run: run, pump: pump, frames: frameWriter{source: x.source}, events: make([]*eventWriter, len(t.levels))}
	x.findings = newFindingWriter()
	x.frames.open = block{first: 1, position: x.frames.position()}
	if at := x.frames.open.position; at != nil {
		t.stamps = stampsOf(at.Paths())
		t.store.plain = x.options.fleeting // a copy of the frames would be too large
	}
	if x.options.Passive {
		run.Leave()
	}
	if x.options.FramesOnly {
		pump.AfterFrame(func() {
			if !x.failed {
				x.addFrame()
			}
		})
		return nil
	}
	if !x.options.NoFindings {
		run.OnFinding(x.addFinding)
		run.OnWithdrawal(x.withdraw)
	}
	pump.OnRevision(x.addRevision)
	err := x.prepareConversations()
	if err != nil {
		return err
	}
	if x.options.outlining != nil {
		err = x.prepareOutlines(x.options.outlining)
		if err != nil {
			return err
		}
	}
	err = x.listen()
	if err == nil && x.options.Browse {
		t.browsable = true
		pump.Bus.DecodeAll()
		x.followRun()
	}
	return err
}

func (x *Index) prepareConversations() error {
	t := x.trace
	t.rules, t.sides = x.pump.Conversations, event.SidesOf(t.program)
	t.revisedRule = -1
	for i, rule := range t.rules {
		if len(rule.Keys) == 1 && slices.Equal(rule.Keys[0], []string{event.SideID}) {
			t.revisedRule = i + 1
		}
	}
	classifier, uses, err := newClassifier(t.program, t.rules)
	x.classifier = classifier
	for _, use := range uses {
		x.pump.Bus.Need(nil, use.Headers)
	}
	return err
}

// listen asks for the events of each level that is kept, with all that the trackers can say of them.
func (x *Index) listen() error {
	t, bus := x.trace, x.pump.Bus
	for _, name := range slices.Concat(x.options.Levels, x.options.Decoded) {
		if !slices.ContainsFunc(t.levels, func(l *dec.Level) bool { return l.Name == name }) {
			return fmt.Errorf("cannot index the level %q, which no decoder declares", name)
		}
	}
	for _, level := range t.levels {
		bind := x.binder(level)
		if bind == nil {
			continue
		}
		err := bus.Tap(event.Tap{Level: level, Bind: bind})
		if err != nil {
			return err
		}
	}
	payload, err := t.program.Expr(dec.Plain("payload", x.pump.Payload))
	if x.refers && err == nil { // without a payload, the data of events is kept as it is
		x.payload = payload
		bus.Need(nil, payload.Headers)
	}
	return nil
}

// binder returns what chooses the work for each shape of a level's events, or nil if there is none.
func (x *Index) binder(level *dec.Level) func(*dec.Shape) func(*dec.Packet) {
	t, bus := x.trace, x.pump.Bus
	all := x.options.Levels == nil || slices.Contains(x.options.Levels, level.Name)
	var w *eventWriter
	if all || slices.Contains(x.options.Decoded, level.Name) {
		w = newEventWriter(t.store, &x.recent, level != bus.Packets, x.options.Browse)
		x.events[level.Index] = w
		bus.Need(level, x.pump.Tracked(level))
	}
	if level == bus.Packets {
		return func(s *dec.Shape) func(*dec.Packet) { return x.bindPacket(w, s) }
	}
	if w == nil {
		return nil
	}
	x.refers = true
	if x.options.Levels == nil {
		x.recent.begin(1)
	}
	if !all {
		bus.Need(level, level.Header.Reach) // so that the tracker keeps the data that a decoder may yet read
	}
	return func(s *dec.Shape) func(*dec.Packet) {
		if !all && !s.HasContents() {
			return nil
		}
		return x.bindEvent(w, s, s.HasContents() || slices.ContainsFunc(level.Header.Fields, holdsBytes))
	}
}

// addFrame notes the frame at hand, and returns the checksum of its data.
func (x *Index) addFrame() uint32 {
	frame := x.pump.Frame()
	sum := checksum(frame.Data)
	x.frames.add(x.trace.store, frame, sum)
	x.packets++
	if x.frames.open.count == 0 && x.trace.store.failure() != nil {
		x.failed = true
		x.run.Leave()
	}
	return sum
}

// bindPacket takes a nil writer if packets are not kept.
func (x *Index) bindPacket(w *eventWriter, s *dec.Shape) func(*dec.Packet) {
	t := x.trace
	keys := x.classifier.bind(s)
	var slots form
	if w != nil {
		slots = w.formOf(t.program, s)
	}
	var payload *dec.Reader
	if x.payload != nil {
		payload = x.payload.Bind(s)
	}
	outline := x.early.bind(s)
	return func(p *dec.Packet) {
		if x.failed {
			return
		}
		sum := x.addFrame()
		if x.recent.first != 0 {
			var data []byte
			if payload != nil && payload.Bytes != nil {
				data, _, _ = payload.Bytes(p)
			}
			x.recent.add(x.packets, fingerprintOf(p.Data, sum, data))
		}
		k := x.classifier.classify(keys, p)
		x.keys.data = appendUint(x.keys.data, uint64(k))
		x.keys.added(t.store, x.packets, x.packets)
		if w != nil {
			w.addPacket(p, slots, k.context())
		}
		if outline != nil {
			outline(p)
		}
	}
}

func holdsBytes(f *dec.Field) bool { return f.Type.Kind == dec.KindBytes }

// bindEvent has fingerprints kept from the first event on that may quote frames.
func (x *Index) bindEvent(w *eventWriter, s *dec.Shape, quotes bool) func(*dec.Packet) {
	slots, keys := w.formOf(x.trace.program, s), x.classifier.bind(s)
	return func(p *dec.Packet) {
		if x.failed {
			return
		}
		x.early.giveUp()
		if quotes {
			x.recent.begin(x.packets + 1)
		}
		k, _ := x.classifier.first(keys, p)
		w.addEvent(p, slots, k.context(), x.packets)
	}
}

// Finish implements [runtime.Consumer].
func (x *Index) Finish(summary runtime.Summary) error {
	latest := x.frames.open.latest
	if x.options.WholeFile && summary.Complete && !x.failed {
		x.trace.ending = x.frames.addRest(x.trace.store)
	}
	x.trace.outlines = x.early.finish()
	t := x.cut(summary, latest)
	t.store.spare = nil
	x.writer, x.source = nil, nil
	x.publish(t)
	return nil
}

// Trace returns what the run has read, once it has ended. After a run that broke off, that is the frames up to there.
func (x *Index) Trace() (*Trace, error) {
	t, _ := x.Snapshot()
	if t == nil || t.growing {
		return nil, errors.New("the trace was not indexed, since its run failed or has not ended")
	}
	err := t.store.failure()
	if err != nil {
		return nil, err
	}
	return t, nil
}

// Close removes the index from the disk. Its run must have returned.
func (x *Index) Close() {
	if x.writer != nil {
		for _, level := range x.events {
			if level != nil {
				level.relay.Drain()
			}
		}
	}
	x.trace.store.close()
}
