package event

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"sync/atomic"

	"github.com/ibscript/ibscript/hw"
	"github.com/ibscript/ibscript/internal/dec"
)

// Summary says how much of a trace was read.
type Summary struct {
	// Stopped says that the run was told to end before its source had.
	Stopped bool
	Frames  int
	// Complete is false when the trace breaks off or the run was interrupted.
	Complete bool
	// Offset is the byte at which the trace breaks off.
	Offset *int64
	// Problem says why the trace is not complete.
	Problem string
	// Dropped counts the frames that the source says it lost.
	Dropped int
	// Files are those of a series. Frames are missing at Gaps places between them, and MissingFiles are among the causes.
	Files              hw.Parts
	Gaps, MissingFiles int
	// Notes are what else a reader should know about the run.
	Notes []string
}

// Pump reads one source into a bus.
type Pump struct {
	// Bus carries the events.
	Bus *Bus
	// Source is what is read, once Run has begun.
	Source hw.Source
	// illegible counts the packets that no tracker saw. See [Tracker.Illegible].
	illegible int
	// TrackedUnknown says that a packet with unknown bytes has come to the trackers, whose events may lack values for that.
	TrackedUnknown bool
	// Packet is the frame at hand, decoded.
	Packet *dec.Packet
	// Provenance is what the source says about itself, if it is a recording.
	Provenance Provenance
	// Conversations and Payload are those of the engine's configuration, for consumers to read.
	Conversations []Conversation
	Payload       string
	// Caveats are what the trackers have found that limits a pass.
	Caveats []string
	// Mixup, if not empty, says why the trackers may have taken two senders for one.
	Mixup string
	// Summary says how much was read, once Run has returned.
	Summary Summary
	// Idle, if set, is called while a live source is silent, after the timers. If it
	// returns true and the source tells the time, a frame is made up to stand for that time.
	Idle func() bool
	// OnOrigin, if set, is told the timestamp from which the run counts time, before any event.
	OnOrigin func(int64)

	frame  hw.Frame
	batch  *hw.Batch
	record *hw.Record // if set, frame is yet to be filled from it
	// inBatch is the index of the frame at hand.
	inBatch int
	early   []earlyWork

	traffic    trafficCounts
	trackers   []Tracker
	sieve      Sieve                // or nil
	sifting    bool                 // the sieve is engaged
	tracked    map[int]dec.Supplies // by frame, for those that were overdue
	waiting    int                  // the frame at hand, while Packet is an overdue one
	isAhead    bool                 // it reads a fork, and Source stands elsewhere
	stages     []Tracking
	turns      []dec.PerShape[turn] // by stage
	later      []func()
	afterFrame []func()
	onRevision []func(Revision)
	notes      []string
	quiet      []string // trackers whose caveats are dropped, by their first header
	decoder    *dec.Decoder
	origin     int64   // the first frame's timestamp
	begun      bool    // the origin is set
	times      []int64 // grows to recentFrames, and then goes round

	declarations  Declarations
	declaredReads dec.HeaderSet

	interrupted atomic.Bool
	final       dec.HeaderSet // see WantFinal
	forks       []io.Closer
}

// recentFrames is how many of the latest frames have their times remembered.
const recentFrames = 1 << 16

// TimeOf returns the time of a recent frame, and for any other that of the latest.
func (p *Pump) TimeOf(frame int) int64 {
	if latest := cmp.Or(p.waiting, p.Packet.Frame.Number); frame > 0 && frame <= latest && latest-frame < recentFrames {
		return p.times[(frame-1)%recentFrames]
	}
	return p.Packet.Frame.Time
}

// NewPump prepares a run. Frames that meet the subject are those worth judging.
func NewPump(bus *Bus, subject Subject, trackers []Tracker) *Pump {
	p := &Pump{Bus: bus, trackers: trackers, traffic: trafficCounts{subject: subject}}
	p.traffic.listen(bus)
	return p
}

// Run reads the source to its end. Its error is that of [Bus.Fail], or a link type that nothing decodes.
func (p *Pump) Run(ctx context.Context, source hw.Source) (Summary, error) {
	runs.Add(1)
	defer runs.Add(-1)
	p.Source, p.Bus.tuning = source, tuningOf(ctx)
	p.Provenance = ProvenanceOfSource(source)
	p.Bus.Filtered = p.Provenance.Filtered
	if p.Provenance.Untimed() {
		p.tickByFrames()
	}
	defer p.closeForks()
	if err := p.prepare(); err != nil {
		return Summary{}, err
	}
	if file, ok := source.(described); ok {
		info := file.Info()
		p.Packet.Frame.PlainPcap = IsPlainPcap(info)
		if info.Files != nil {
			p.Packet.Frame.Files = &seriesSource{file}
		}
	}

	p.interrupted.Store(ctx.Err() != nil)
	defer context.AfterFunc(ctx, func() { p.interrupted.Store(true) })()
	var end error
	if ahead := p.readAhead(); ahead != nil {
		end = p.runBatches(ahead)
	} else {
		end = p.runFrames()
	}
	if end != nil && !errors.Is(end, io.EOF) && ctx.Err() != nil {
		end = errInterrupted
	}
	p.Bus.Stop()
	p.finishTrackers()
	p.Bus.Settle()
	p.Summary = p.summarize(source, end)
	p.Summary.Stopped = end == nil
	if p.Bus.err != nil {
		return p.Summary, p.Bus.err
	}
	err := p.traffic.checkLinkTypes(source, &p.Summary)
	return p.Summary, err
}

// runFrames takes one frame at a time. It returns why the source has ended, or nil if the run was stopped.
func (p *Pump) runFrames() error {
	frames := p.Source
	if p.Bus.profile != nil {
		frames = profiledSource{frames, p.Bus.profile}
	}
	draining := false
	for !p.Bus.halted {
		if !draining && p.interrupted.Load() {
			port, isPort := p.Source.(drainer)
			draining = isPort && port.Drain()
			if !draining {
				return errInterrupted
			}
		}
		switch end := frames.Next(&p.frame); {
		case end == nil:
			p.handle()
		case errors.Is(end, hw.ErrIdle):
			p.idle()
		case draining:
			return errInterrupted
		default:
			return end
		}
	}
	return nil
}

// idle lets time pass on a silent source.
func (p *Pump) idle() {
	now := p.frame.Time
	p.Bus.Lost += p.frame.Lost
	// Time starts at the first frame, unless a timer already waits.
	if now != 0 && (p.begun || len(p.Bus.alarms) > 0) {
		p.begin(now)
		p.Bus.advance(now - p.origin)
		p.emitLater()
	}
	if p.Idle != nil && p.Idle() && now != 0 && !p.Bus.halted {
		p.frame = hw.ClockReport(now)
		p.handle()
	}
}

func (p *Pump) begin(at int64) {
	if !p.begun {
		p.origin, p.begun = p.Provenance.Origin(at), true
		if p.OnOrigin != nil {
			p.OnOrigin(p.origin)
		}
	}
}

// Frame returns the frame at hand, as the source gave it. It is borrowed.
func (p *Pump) Frame() *hw.Frame {
	if p.record != nil {
		p.batch.Frame(p.record, &p.frame)
		p.record = nil
	}
	return &p.frame
}

// Origin returns the timestamp from which the run counts time, and whether there is one yet.
func (p *Pump) Origin() (int64, bool) { return p.origin, p.begun }

func (p *Pump) handle() {
	p.describe()
	if p.Bus.profile == nil {
		p.decoder.Decode(p.Packet, p.frame.Data)
	} else {
		p.Bus.profile.decode(p.decoder, p.Packet, p.frame.Data)
	}
	if p.sieve != nil && !p.sifting {
		p.sample(p.Packet.Frame.Number, &p.frame)
	}
	if p.sifting {
		p.sift()
	} else {
		p.dispatch(0)
	}
}

// describe gives the packet the number, time and lengths of the frame at hand.
func (p *Pump) describe() {
	record, f := &p.frame, &p.Packet.Frame
	f.Number++
	if f.Number == 1 {
		p.begin(record.Time)
	}
	Describe(f, record, p.origin, &p.Provenance)
	p.Bus.Lost += record.Lost
	p.rememberTime()
}

func (p *Pump) rememberTime() {
	f := &p.Packet.Frame
	if at := int(uint(f.Number-1) % recentFrames); at < len(p.times) {
		p.times[at] = f.Time
	} else {
		p.times = append(p.times, f.Time)
	}
}

// dispatch shows the decoded packet to the trackers and the listeners. If it was found early to fit a prediction, fitted says which.
func (p *Pump) dispatch(fitted predictionID) {
	p.Bus.advance(p.Packet.Frame.Time)
	if p.stages != nil {
		p.track(fitted)
	} else {
		p.Bus.Emit(p.Bus.Packets, p.Packet)
	}
	for _, done := range p.afterFrame {
		done()
	}
}

// AfterFrame has a function called when all events of a frame have been handled.
func (p *Pump) AfterFrame(done func()) { p.afterFrame = append(p.afterFrame, done) }

// A drainer holds frames that would be lost with it. If Drain returns true, it ends after those that have arrived.
type drainer interface{ Drain() bool }

// described is a source that knows its file.
type described interface{ Info() hw.Info }

func (p *Pump) summarize(source hw.Source, end error) Summary {
	s := Summary{Frames: p.Packet.Frame.Number, Complete: end == nil || errors.Is(end, io.EOF)}
	if !s.Complete {
		s.Problem = end.Error()
	}
	if damage, ok := errors.AsType[*hw.FormatError](end); ok {
		s.Offset = &damage.Offset
	}
	lost := uint64(p.Bus.Lost)
	if file, ok := source.(described); ok {
		info := file.Info()
		s.addSeries(info.Files)
		// Each gap was counted as one lost frame.
		lost = max(lost-min(lost, uint64(s.Gaps)), info.Dropped)
	}
	s.Notes, s.Dropped = slices.Concat(s.Notes, p.Provenance.notes(), p.notes), int(lost)
	if lost > 0 {
		s.Notes = append(s.Notes, fmt.Sprintf("the capture says that it dropped %s", Plural(int(lost), "frame")))
	}
	return s
}

// Plural returns a count with its noun: "1 frame", "2 frames".
func Plural(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

// Blank returns an event with no headers, at the latest frame.
func (p *Pump) Blank() *dec.Packet {
	blank := p.decoder.NewPacket()
	blank.Frame = p.Packet.Frame
	return blank
}
