package taps

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"

	"github.com/ibscript/ibscript/hw"
	"github.com/ibscript/ibscript/internal/dec"
	"github.com/ibscript/ibscript/internal/event"
	"github.com/ibscript/ibscript/internal/term"
)

// Report is the result of [Compare]. Taps are named by their place among the captures, from 0. Times are in nanoseconds.
type Report struct {
	Taps []Tap `json:"taps"`
	// Offsets has each clock minus the first, at the first packet that the first capture shares.
	Offsets []int64 `json:"offsets_ns"`
	// Untimed says that one of them is a dump with no times. There are no delays then, and the offsets mean nothing.
	Untimed bool `json:"untimed,omitempty"`
	// Shared counts the packets that two or more taps saw.
	Shared int `json:"shared"`
	// Counts covers every packet, listed or not.
	Counts    Counts    `json:"counts"`
	Stretches []Stretch `json:"stretches"`
	Routes    []Route   `json:"routes"`
	// Packets are those that did not pass every tap unchanged, in order of time. One with two faults is listed twice.
	Packets []Packet `json:"packets"`
	// Omitted counts those beyond [Options.MaxPackets].
	Omitted int `json:"packets_omitted"`
	// Notes say what the captures cannot show.
	Notes []string `json:"notes"`

	comparison *comparison
}

// Tap describes one capture and its clock.
type Tap struct {
	Path   string `json:"path"`
	Frames int    `json:"frames"`
	// Files are those of a capture that was rotated.
	Files hw.Parts `json:"files,omitempty"`
	// Other counts the frames without a whole BTH, which are not compared.
	Other int `json:"other_frames"`
	// Missed counts the packets that passed the tap and are not in its capture.
	Missed int `json:"missed"`
	// Doubtful counts those that it lacks and that left no sign of loss, if it has missed as many.
	Doubtful int `json:"doubtful"`
	// Outside counts those that passed before the capture began or after it ended.
	Outside int `json:"outside"`
	// Drift is how much faster its clock runs than the first, in parts per million. It is 0 if too small to tell.
	Drift float64 `json:"drift_ppm"`
	// OffsetError is the most that its offset can be wrong by, or nil if packets went only one way.
	OffsetError *int64 `json:"offset_error_ns"`
	// Problem says why the capture was read only in part.
	Problem string `json:"problem,omitempty"`
}

// Kind is what happened to a packet.
type Kind string

// The kinds.
const (
	Lost       Kind = "lost"
	Changed    Kind = "changed"
	Duplicated Kind = "duplicated"
	Reordered  Kind = "reordered"
)

// Kinds returns every kind, in the order of [Counts].
func Kinds() []Kind { return []Kind{Lost, Changed, Duplicated, Reordered} }

// Counts has the number of packets of each kind.
type Counts struct {
	Lost       int `json:"lost"`
	Changed    int `json:"changed"`
	Duplicated int `json:"duplicated"`
	Reordered  int `json:"reordered"`
}

// Of returns the count of one of [Kinds].
func (c Counts) Of(kind Kind) int { return *c.of(kind) }

func (c *Counts) of(kind Kind) *int {
	switch kind {
	case Lost:
		return &c.Lost
	case Changed:
		return &c.Changed
	case Duplicated:
		return &c.Duplicated
	}
	return &c.Reordered
}

// Packet is one fault of one packet.
type Packet struct {
	Kind Kind `json:"kind"`
	// Frames has its number in each capture, or nil. For a duplicate they are those of the first copy.
	Frames []*int `json:"frames"`
	// From and To are the taps between which it happened.
	From int `json:"from"`
	To   int `json:"to"`
	// Time is when it passed From, since the start of the earliest capture.
	Time        int64  `json:"time_ns"`
	Source      string `json:"src"`
	Destination string `json:"dst"`
	Opcode      string `json:"opcode"`
	QP          uint32 `json:"dest_qp"`
	PSN         uint32 `json:"psn"`
	// Resent says of a lost packet that it, or the request that it answers, was sent again.
	Resent bool `json:"resent,omitempty"`
	// Copy is the frame of a duplicate's extra copy at To.
	Copy int `json:"copy,omitempty"`
	// Changes are the fields that differ between From and To.
	Changes []Change `json:"changes,omitempty"`

	route    *route
	unproven bool // a loss that left no sign
	altered  bool // bytes under the ICRC differ, and are yet to be named
}

// Change is a field with its two values, as they are displayed.
type Change struct {
	Field  string `json:"field"`
	Before string `json:"before"`
	After  string `json:"after"`
}

// Stretch is the way from one tap to the next, in one direction.
type Stretch struct {
	From int `json:"from"`
	To   int `json:"to"`
	// Passed counts the packets that both taps saw.
	Passed int `json:"passed"`
	Counts
	// Delay is nil if none passed, or a dump has no times.
	Delay *Delay `json:"delay"`
	// Timeline has the delays of up to some hundred intervals, for a plot.
	Timeline []Interval `json:"-"`
}

// Delay sums up the time that packets took.
type Delay struct {
	Min  int64 `json:"min_ns"`
	P50  int64 `json:"p50_ns"`
	P90  int64 `json:"p90_ns"`
	P99  int64 `json:"p99_ns"`
	Max  int64 `json:"max_ns"`
	Mean int64 `json:"mean_ns"`
}

// Interval has the delays of a short time. Time is that of its slowest packet.
type Interval struct{ Time, Min, Mean, Max int64 }

// Route is the packets from one address to another.
type Route struct {
	Source      string `json:"src"`
	Destination string `json:"dst"`
	// Taps are those that they pass, in order.
	Taps []int `json:"taps"`
	// Evidence is what shows that order: "ttl", "timing", "faults", or "none" if it is assumed.
	Evidence string `json:"evidence"`
}

// Complete reports whether every capture was read to its end.
func (r *Report) Complete() bool {
	return !slices.ContainsFunc(r.Taps, func(t Tap) bool { return t.Problem != "" })
}

// Label returns the letter that stands for a tap in text: A for the first.
func Label(tap int) string { return string(rune('A' + tap)) }

func (j *judge) report() *Report {
	r := &Report{Shared: j.shared, Counts: j.counts, Packets: j.packets, Stretches: []Stretch{}, Notes: []string{}, comparison: j.comparison}
	for i, t := range j.taps {
		tap := j.tallies[i]
		tap.Path, tap.Frames, tap.Other, tap.Problem = t.Name, t.frames, t.frames-t.packets, t.problem
		tap.Files, r.Untimed = t.files, r.Untimed || t.untimed
		tap.Drift = math.Round(t.clock.drift*1e9) / 1e3
		if !t.clock.oneWay {
			tap.OffsetError = new(t.clock.doubt)
		}
		r.Taps, r.Offsets = append(r.Taps, tap), append(r.Offsets, t.clock.offset)
	}
	slices.SortStableFunc(r.Packets, func(a, b Packet) int { return cmp.Compare(a.Time, b.Time) })
	r.Omitted = r.Counts.Lost + r.Counts.Changed + r.Counts.Duplicated + r.Counts.Reordered - len(r.Packets)
	for _, s := range j.stretches {
		if s == nil {
			continue
		}
		stretch := s.summary()
		if r.Untimed {
			stretch.Delay, stretch.Timeline = nil, nil
		}
		r.Stretches = append(r.Stretches, stretch)
	}
	for _, route := range j.routes {
		r.Routes = append(r.Routes, Route{route.src.String(), route.dst.String(), route.order, route.evidence})
	}
	j.addNotes(r)
	return r
}

func (j *judge) addNotes(r *Report) {
	note := func(format string, args ...any) { r.Notes = append(r.Notes, fmt.Sprintf(format, args...)) }
	if r.Untimed {
		note("A dump has no times, so there are no delays.")
	}
	for i, t := range r.Taps {
		r.Notes = append(r.Notes, event.GapNotes(t.Files)...)
		if t.OffsetError == nil && !r.Untimed {
			note("Packets were seen to go only one way past %s, so its clock's offset cannot be told from the least delay. "+
				"The offset includes that delay, and the delays shown are those above it.", Label(i))
		}
		if t.Doubtful > 0 {
			note("%s misses frames. So for %s that it lacks, nothing tells a loss from a miss.", Label(i), term.Count(t.Doubtful, "packet"))
		}
	}
	alone, assumed := map[int][]*route{}, map[*route]bool{}
	for _, route := range j.routes {
		if len(route.order) == 1 {
			alone[route.order[0]] = append(alone[route.order[0]], route)
		}
	}
	for _, tap := range slices.Sorted(maps.Keys(alone)) {
		note("Only %s saw the packets %s. They take another way, or were all lost.", Label(tap), someOf(alone[tap]))
	}
	var unsure []*route
	for _, p := range r.Packets {
		if p.route.evidence == byNothing && !assumed[p.route] {
			assumed[p.route], unsure = true, append(unsure, p.route)
		}
	}
	if unsure != nil {
		note("Nothing shows which way the packets %s pass the taps. If it is the other way, so are their faults.", someOf(unsure))
	}
	if j.common < whole {
		note("Frames are cut. Of those, only the first %d bytes after the BTH are compared.", j.common)
	}
	if j.early > j.shared/100 && !r.Untimed {
		note("%s seem to arrive up to %s before they left, and count as taking no time. A clock has jumped, or its rate has changed.",
			term.Count(j.early, "packet"), dec.FormatDuration(j.earliest))
	}
}

func someOf(routes []*route) string {
	text := fmt.Sprintf("from %s to %s", routes[0].src, routes[0].dst)
	if len(routes) > 1 {
		text += " (and " + term.Count(len(routes)-1, "more pair") + " of addresses)"
	}
	return text
}
