package record

import (
	"fmt"
	"log/slog"
	"math"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/ibscript/ibscript/hw"
	"github.com/ibscript/ibscript/internal/dec"
	"github.com/ibscript/ibscript/internal/event"
)

// maxMarks bounds the marks that wait for one stored frame.
const maxMarks = 100

type mark struct {
	frame int
	text  string
}

// Recorder stores the frames of one run.
type Recorder struct {
	Setup
	// Source names what is recorded, and Comments go into each file.
	Source   string
	Comments []string
	// Log is told of each step.
	Log *slog.Logger
	// Manual is set from outside to trigger by hand.
	Manual *atomic.Bool
	// Payload finds the bytes that Truncate cuts.
	Payload *dec.Getter
	// Save takes each finished recording, and returns its name. Rearm is called before the next.
	Save  func(*Recording) (string, error)
	Rearm func()
	// AfterSave, if set, is called when a recording is saved and the next is armed.
	AfterSave func()
	// Tally counts the recordings so far, with those of the runs that this one resumes.
	Tally Tally
	// Saved describes those of this run, and Limit says why Save wants no more.
	Saved SavedList
	Limit string
	// Due is set from outside to have Between called once, when no frame is being handled.
	Due     atomic.Bool
	Between func()

	bus  *event.Bus
	pump *event.Pump
	ring ring

	spent    bool
	declined string // why it did not keep the last

	waiting, history, after window
	room                    window // what may still be stored after the trigger
	plain                   bool   // the next frame only needs adding to the history
	closed                  bool
	filling, done           bool
	current                 Info
	triggerTime             int64
	fired                   string // what has triggered during this frame
	marks                   []mark
	lost                    int // dropped before frames that were filtered out

	filtered, selective bool
	undecided           int // events of which a filter could not tell
	wanted, unwanted    int // the last frames that a filter took in, and left out
	cut                 bool
}

// Filter returns what a filter's matches are given to. Filters are subscribed before Start.
func (r *Recorder) Filter(in bool) func(*dec.Packet, dec.Truth) {
	r.filtered, r.selective = true, r.selective || in
	last := &r.unwanted
	if in {
		last = &r.wanted
	}
	return func(p *dec.Packet, truth dec.Truth) {
		if truth == dec.True {
			*last = p.Frame.Number
		} else {
			r.undecided++
		}
	}
}

// Start puts the recorder on a bus, ahead of every trigger.
func (r *Recorder) Start(bus *event.Bus, pump *event.Pump) {
	r.bus, r.pump, pump.Idle = bus, pump, r.idle
	pump.AfterFrame(r.afterFrame)
	r.waiting, r.history, r.after = r.windows()
	r.arm()
	if r.Repeat == 1 {
		return
	}
	// A frame that overflows one recording belongs to the next, whose triggers must see it afresh.
	bus.Listen(nil, func(*dec.Shape) event.Action {
		return event.Action{Test: dec.Fixed(dec.True), Do: func(*dec.Packet, dec.Truth) {
			if r.filling && r.passes() && r.overflows(r.kept()) {
				r.finish()
			}
		}}
	})
}

func (r *Recorder) arm() {
	r.ring.clear()
	r.current, r.cut, r.spent = Info{}, false, false
	r.filling, r.room = r.Mode == Snapshot, r.after
}

// Triggered reports whether the recording at hand has its trigger.
func (r *Recorder) Triggered() bool { return r.filling || r.fired != "" }

// Trigger fires at the current frame, unless the recorder has triggered already.
func (r *Recorder) Trigger(what string) {
	if !r.Triggered() {
		r.fired, r.plain = what, false
	}
}

// Mark puts a comment on the current frame, or if that is not stored on the next that is.
func (r *Recorder) Mark(text string) {
	r.plain = false
	if len(r.marks) < maxMarks {
		r.marks = append(r.marks, mark{r.pump.Packet.Frame.Number, text})
	}
}

func (r *Recorder) passes() bool {
	number := r.pump.Packet.Frame.Number
	// Without its reports, a recording would not replay the same.
	return r.unwanted != number && (!r.selective || r.wanted == number) || r.pump.Frame().LinkType == hw.LinkReport
}

func (r *Recorder) overflows(data []byte) bool {
	return int64(len(data)) > r.room.bytes && r.ring.frames > 0
}

// kept returns the bytes of the current frame that are to be stored.
func (r *Recorder) kept() []byte {
	data, p := r.pump.Frame().Data, r.pump.Packet
	if r.Payload == nil {
		return data
	}
	payload := r.Payload.First(p).Bytes
	if len(payload) <= r.Truncate {
		return data
	}
	// Slices of one buffer end at the same place, so capacities give the offset.
	return data[:cap(p.Data)-cap(payload)+r.Truncate]
}

func (r *Recorder) pollManual() {
	if r.Manual != nil && r.Manual.Load() {
		r.Manual.Store(false)
		r.Trigger("by hand")
	}
}

func (r *Recorder) pollDue() {
	if r.Due.Load() {
		r.Due.Store(false)
		r.Between()
	}
}

// idle reports whether a trigger has fired in silence, and so needs a frame.
func (r *Recorder) idle() bool {
	if lost := r.pump.Frame().Lost; lost > 0 {
		r.lost, r.plain = r.lost+lost, false
	}
	r.pollManual()
	r.pollDue()
	return r.fired != ""
}

func (r *Recorder) afterFrame() {
	r.pollManual()
	if f := r.pump.Frame(); !r.plain || !r.ring.addShort(f, uint64(r.pump.Packet.Frame.Number)) {
		r.store(f)
	}
	r.pollDue()
}

func (r *Recorder) store(f *hw.Frame) {
	r.lost += f.Lost
	if r.done || r.filtered && r.fired == "" && !r.passes() {
		return
	}
	data := f.Data
	if r.Payload != nil {
		data = r.kept()
	}
	if r.filling && r.overflows(data) {
		r.finish()
		return
	}
	r.cut = r.cut || len(data) < len(f.Data)
	// The pump has no more use for its frame.
	f.Data, f.ID, f.Lost, r.lost = data, uint64(r.pump.Packet.Frame.Number), r.lost, 0
	if len(r.marks) > 0 || f.Comments != nil {
		r.attachMarks(f)
	}
	if r.filling {
		r.ring.add(f, window{math.MaxInt, math.MaxInt64})
		r.room.frames, r.room.bytes = r.room.frames-1, r.room.bytes-int64(len(data))
	} else {
		r.ring.add(f, r.waiting)
		if r.fired != "" {
			r.fire()
		}
	}
	if r.filling && (r.room.frames <= 0 || r.room.bytes <= 0) {
		r.finish()
	}
	r.plain = !r.filling && !r.done && !r.filtered && r.Payload == nil
}

func (r *Recorder) attachMarks(f *hw.Frame) {
	f.Comments = slices.Clone(f.Comments)
	for i, comment := range f.Comments {
		if strings.HasPrefix(comment, event.TriggerPrefix) {
			f.Comments[i] = event.MarkPrefix + "earlier " + comment
		}
	}
	for _, m := range r.marks {
		if uint64(m.frame) != f.ID && m.frame > 0 {
			m.text += fmt.Sprintf(" (at source frame %d, which is not stored)", m.frame)
		}
		f.Comments = append(f.Comments, event.MarkPrefix+m.text)
	}
	r.marks = r.marks[:0]
}

// fire makes the last stored frame the trigger frame.
func (r *Recorder) fire() {
	r.ring.cut(r.history)
	r.current.Trigger, r.current.TriggerFrame, r.triggerTime = r.fired, new(int(r.ring.last.number)), r.ring.last.time
	r.log().Info("triggered", "frame", *r.current.TriggerFrame, "by", r.fired)
	r.current.Early = !r.ring.forgot && r.ring.frames < r.history.frames && r.ring.bytes < r.history.bytes
	r.fired, r.filling = "", true
	if r.Buffer > 0 && r.history.bytes == r.Buffer {
		r.room.bytes = min(r.room.bytes, r.Buffer-r.ring.bytes)
	}
}

// Fill returns the bytes in the buffer, and its used share from 0 to 1; once triggered, that of the part after the trigger.
func (r *Recorder) Fill() (held int64, share float64) {
	if r.Triggered() {
		return r.ring.bytes, r.after.share(r.after.frames-r.room.frames, r.after.bytes-r.room.bytes)
	}
	return min(r.ring.bytes, r.waiting.bytes), r.waiting.share(r.ring.frames, r.ring.bytes)
}

func (w window) share(frames int, bytes int64) float64 {
	if w.frames == 0 || w.bytes == 0 {
		return 1
	}
	return min(1, max(float64(frames)/float64(w.frames), float64(bytes)/float64(w.bytes)))
}
