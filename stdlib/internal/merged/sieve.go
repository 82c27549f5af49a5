// Package merged finds the copies in a file that holds several taps, so that each packet is judged once.
//
// It reads the file a second time, ahead of the run. At first it reads only the beginning. If that shows one tap, it
// goes on only when a sample of the later frames repeats one of those, or is from a new channel. A tap that begins later
// shows as a repeat or a leap that a tracker cannot explain. The frames after that are then examined by themselves.
//
// Once it has found several taps, it learns the route of each direction: which taps see it, and how long after the first.
// The first frame of a packet then claims, for each other tap, the equal frame that comes nearest to that lag.
// What is left unclaimed is another packet, so a resend stays a resend even if it is the same in every bit.
// If the first tap lacks it, the trackers are given it early, where that tap would have had it.
package merged

import (
	"fmt"
	"strings"

	"github.com/ibscript/ibscript/hw"
	"github.com/ibscript/ibscript/internal/dec"
	"github.com/ibscript/ibscript/internal/event"
	"github.com/ibscript/ibscript/stdlib/internal/fields"
	"github.com/ibscript/ibscript/stdlib/internal/transport"
)

const (
	// probeSize is how many frames of every file are read ahead.
	probeSize = 512
	// surveySize is how far beyond a suspect frame the evidence is sought, and maxSurveys how often.
	surveySize, maxSurveys = 1 << 14, 2
	// glanceSize is how far it is sought if nothing there looks like another tap.
	glanceSize = 1024
	// backOff is how much longer the pause grows after each suspicion that was only a resend.
	backOff = 4
	// sampleGap is the least distance of the samples that are kept.
	sampleGap = 128
)

// Tracker supplies stretch, and copy on any frame.
func Tracker(settings func(*event.Feed) (transport.Settings, error)) event.Tracker {
	return event.Tracker{Supplies: []string{"copy", "stretch"}, Sieve: func(feed *event.Feed) (event.Sieve, error) {
		stated, err := settings(feed)
		if err != nil {
			return nil, err
		}
		return start(feed, stated.Exact)
	}}
}

type sieve struct {
	matcher
	feed    *event.Feed
	ahead   *event.Preview
	fetcher fetcher
	finder  *fields.Finder
	readers dec.PerShape[reader]
	exact   bool

	engaged, ended     bool
	replayed           bool // the file is a loop of one capture, so that nothing in it is a copy
	surveys            int
	calm               [event.Skips + 1]calm
	channels           map[uint16]bool // that the frames read so far were on
	sampled            []sample        // goes round
	samples, sampledAt int
	decided            int // the latest frame

	copyFrame, otherChannel, lastSeen, missing, resend *dec.Field
}

// calm is a stretch in which one kind of suspicion is not examined.
type calm struct{ until, length int }

// sample is a frame that has passed.
type sample struct {
	key    uint64
	number int
}

func start(feed *event.Feed, exact bool) (event.Sieve, error) {
	finder := &fields.Finder{Program: feed.Program, For: "merged taps"}
	s := &sieve{
		feed: feed, finder: finder, exact: exact, channels: map[uint16]bool{},
		copyFrame: finder.Field("copy", "frame_number"), resend: finder.Field("stretch", "resend_frame"),
		otherChannel: finder.Field("copy", "other_channel"),
		lastSeen:     finder.Field("stretch", "last_tap"), missing: finder.Field("stretch", "next_tap"),
	}
	newReader(fields.Binding{Finder: finder})
	s.ahead = feed.Preview(reads)
	if s.ahead == nil || finder.Err != nil {
		return nil, finder.Err
	}
	s.window, s.flows, s.losses = newWindow(probeSize), map[uint32]*progress{}, map[int]loss{}
	s.survey(probeSize)
	if s.replayed || !s.engaged && s.ended {
		return nil, nil
	}
	s.sampled = make([]sample, reach/sampleGap)
	return s, nil
}

func (s *sieve) read(p *dec.Packet) sighting {
	r := s.readers.Get(p.Shape)
	if r == nil {
		s.readers.Put(p.Shape, newReader(fields.Binding{Finder: s.finder, Shape: p.Shape}))
		r = s.readers.Get(p.Shape)
	}
	return r.read(p)
}

func (s *sieve) readUpTo(frame int) {
	for !s.ended && s.last < frame {
		p := s.ahead.Next()
		if p == nil {
			s.ended = true
			return
		}
		seen := s.read(p)
		if s.last == 0 || seen.channel != s.at(s.last).channel {
			s.channels[seen.channel] = true
		}
		s.add(seen)
	}
}

// survey reads up to a frame, and looks for several taps.
func (s *sieve) survey(upTo int) {
	s.readUpTo(upTo)
	s.routes = s.learnRoutes()
	s.engaged = s.usual != nil && s.showsTaps(s.usual, s.exact)
	if s.engaged && s.isReplay() {
		s.engaged, s.replayed, s.window = false, true, window{}
	}
}

func (s *sieve) Engaged() bool { return s.engaged }

func (s *sieve) Sample(number int, frame *hw.Frame) {
	if s.replayed || s.surveys == maxSurveys || number <= s.last-surveySize/2 && s.surveys > 0 {
		return
	}
	seen := s.read(s.ahead.Decode(frame))
	if seen.role != other && abs(int64(number-s.sampledAt)) >= sampleGap {
		s.sampled[s.samples%len(s.sampled)] = sample{seen.key, number}
		s.samples, s.sampledAt = s.samples+1, number
	}
	earlier := s.byKey[seen.key]
	repeats := seen.role != other && earlier != 0 && (earlier < number || s.at(earlier).repeats)
	if repeats || !s.channels[seen.channel] {
		s.surveys++
		s.survey(number + surveySize)
	}
}

func (s *sieve) Suspect(number int, why event.Suspicion) {
	calm := &s.calm[why]
	if s.replayed || number < calm.until {
		return
	}
	calm.length = max(backOff*calm.length, probeSize)
	calm.until, s.underway = number+calm.length, number
	w := newWindow(probeSize)
	for p := range s.ahead.Following {
		w.add(s.read(p))
		if w.last == surveySize || w.last == glanceSize && !w.hasManyRepeats() && !w.hasManyStragglers() && s.samplesIn(&w, number) == 0 {
			break
		}
	}
	found, repeated := w.learnRoutes(), s.samplesIn(&w, number)
	showsTaps := found.usual != nil && w.showsTaps(found.usual, s.exact)
	switch {
	case showsTaps && w.findRound().length > 0:
		s.survey(number + w.last)
	case showsTaps:
		s.routes, s.engaged = found, true
	case w.hasManyStragglers():
		s.survey(number + reach)
	case repeated >= 2 && repeated*probeSize >= min(w.last, 2*glanceSize), number <= 4*glanceSize: // early on, it costs little
		s.survey(number + w.last)
	}
}

// samplesIn counts the samples from before a frame that a window repeats, as it does those of a tap that is far ahead.
func (s *sieve) samplesIn(w *window, before int) (repeated int) {
	for _, earlier := range s.sampled {
		if earlier.number != 0 && earlier.number < before && w.byKey[earlier.key] != 0 {
			repeated++
		}
	}
	return repeated
}

func (s *sieve) Sift(p *dec.Packet) event.Fate {
	frame := p.Frame.Number
	s.decideAhead(frame)
	if frame > s.last {
		return event.InTurn // the file has grown
	}
	seen := s.at(frame)
	if seen.original != 0 {
		p.Supply(s.copyFrame.Header)
		p.Set(s.copyFrame, uint64(frame-int(seen.original)))
		p.SetBool(s.otherChannel, seen.otherChannel)
		return event.Copy
	}
	if lost, ok := s.losses[frame]; ok {
		delete(s.losses, frame)
		s.supplyStretch(p, lost)
	}
	if seen.turn == taken {
		s.fetcher.held--
	}
	if seen.turn >= taken {
		return event.OutOfTurn
	}
	return event.InTurn
}

// decideAhead keeps the decisions a reach ahead of the run, since a packet may belong that far before its frame.
func (s *sieve) decideAhead(frame int) {
	s.atHand = frame
	if s.decided == 0 {
		s.moveOn(frame)
		s.feed.Note(s.describe())
		// The frames that passed before the taps were found have copies to claim too.
		s.decided = s.first() - 1
	}
	for s.decided < min(frame+reach-1, s.last) {
		s.decided++
		if !s.ended && s.last < s.decided+reach {
			s.moveOn(s.decided)
		}
		s.decide(s.decided)
	}
}

// moveOn reads further ahead and learns the routes again, since clocks drift and hosts come and go.
func (s *sieve) moveOn(frame int) {
	s.readUpTo(frame + 2*reach)
	if learnt := s.learnRoutes(); learnt.usual != nil {
		s.routes = learnt
	}
}

func (s *sieve) describe() string {
	text := fmt.Sprintf("the file holds %d taps", len(s.usual.taps))
	if s.usual.hasChannels() {
		var names []string
		for place := range s.usual.taps {
			names = append(names, s.name(s.usual, place))
		}
		text += " (" + strings.Join(names, ", ") + ")"
	}
	return text + "; each packet counts once, where it was first seen"
}

func (r *tapRoute) hasChannels() bool { return r.taps[0].channel != r.taps[1].channel }

func (s *sieve) name(r *tapRoute, place int) string {
	if !r.hasChannels() {
		return fmt.Sprintf("tap %d", place+1)
	}
	channel := int(r.taps[place].channel)
	name := s.ahead.ChannelName(channel)
	for _, t := range r.taps {
		if int(t.channel) != channel && s.ahead.ChannelName(int(t.channel)) == name {
			name = "" // as eth0 on two hosts
		}
	}
	if name == "" {
		return fmt.Sprintf("channel %d", channel)
	}
	return name
}

func (s *sieve) supplyStretch(p *dec.Packet, v loss) {
	p.Supply(s.lastSeen.Header)
	lastSeen, missing := s.name(v.route, v.lastSeen), s.name(v.route, v.missing)
	p.SetBytes(s.lastSeen, []byte(lastSeen), len(lastSeen))
	p.SetBytes(s.missing, []byte(missing), len(missing))
	if v.resend != 0 {
		p.Set(s.resend, uint64(v.resend))
	}
}
