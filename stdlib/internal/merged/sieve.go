// Package merged finds the copies in a file that holds several taps, so that each packet is judged once.
//
// It reads the file a second time, ahead of the run. At first it reads only the beginning. If that shows one tap, it
// goes on only when a sample of the later frames repeats one of those, or is from a new channel. A tap that begins later
// shows as a repeat that a tracker cannot explain. The frames after that are then examined by themselves.
//
// Once it has found several taps, it learns the route of each direction: which taps see it, and how long after the first.
// The first frame of a packet then claims, for each other tap, the equal frame that comes nearest to that lag.
// What is left unclaimed is another packet, so a resend stays a resend even if it is the same in every bit.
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
	// backOff is how much longer the pause grows after each suspicion that was only a resend.
	backOff = 4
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
	finder  *fields.Finder
	readers dec.PerShape[reader]
	exact   bool

	engaged, ended   bool
	surveys          int
	calmUntil, pause int             // no suspicion is examined before that frame
	channels         map[uint16]bool // that the frames read so far were on
	decided          int             // the latest frame

	copyFrame, otherChannel, lastSeen, missing, resend *dec.Field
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
	s.window, s.flows = newWindow(probeSize), map[uint32]*progress{}
	s.survey(probeSize)
	if !s.engaged && s.ended {
		return nil, nil
	}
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
}

func (s *sieve) Engaged() bool { return s.engaged }

func (s *sieve) Sample(number int, frame *hw.Frame) {
	if s.surveys == maxSurveys || number <= s.last-surveySize/2 && s.surveys > 0 {
		return
	}
	seen := s.read(s.ahead.Decode(frame))
	earlier := s.byKey[seen.key]
	repeats := seen.role != other && earlier != 0 && (earlier < number || s.at(earlier).repeats)
	if repeats || !s.channels[seen.channel] {
		s.surveys++
		s.survey(number + surveySize)
	}
}

func (s *sieve) Suspect(number int) {
	if number < s.calmUntil {
		return
	}
	s.pause = max(backOff*s.pause, surveySize/2)
	s.calmUntil = number + s.pause
	rest := s.ahead.FromHere()
	if rest == nil {
		return
	}
	w := newWindow(probeSize)
	for p := rest.Next(); p != nil && w.last < surveySize; p = rest.Next() {
		w.add(s.read(p))
	}
	if found := w.learnRoutes(); found.usual != nil && w.showsTaps(found.usual, s.exact) {
		s.routes, s.engaged = found, true
	} else if w.hasManyStragglers() {
		s.survey(number + surveySize)
	}
}

func (s *sieve) Sift(p *dec.Packet) event.Fate {
	frame := p.Frame.Number
	if s.decided == 0 || !s.ended && s.last < frame+reach {
		s.moveOn(frame)
	}
	if frame > s.last {
		return event.InTurn // the file has grown
	}
	// The frames that passed before the taps were found have copies to claim too.
	for s.decided = max(s.decided+1, s.first()); s.decided < frame; s.decided++ {
		s.decide(s.decided)
	}
	v := s.decide(frame)
	if v.original != 0 {
		p.Supply(s.copyFrame.Header)
		p.Set(s.copyFrame, uint64(v.original))
		p.SetBool(s.otherChannel, v.original >= s.first() && s.at(v.original).channel != s.at(frame).channel)
		return event.Copy
	}
	if v.lastSeen != v.missing {
		s.supplyStretch(p, v)
	}
	if v.outOfTurn {
		return event.OutOfTurn
	}
	return event.InTurn
}

// moveOn reads further ahead and learns the routes again, since clocks drift and hosts come and go.
func (s *sieve) moveOn(frame int) {
	s.readUpTo(frame + 2*reach)
	if learnt := s.learnRoutes(); learnt.usual != nil {
		s.routes = learnt
	}
	if s.decided == 0 {
		s.feed.Note(s.describe())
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

func (s *sieve) supplyStretch(p *dec.Packet, v verdict) {
	p.Supply(s.lastSeen.Header)
	lastSeen, missing := s.name(v.route, v.lastSeen), s.name(v.route, v.missing)
	p.SetBytes(s.lastSeen, []byte(lastSeen), len(lastSeen))
	p.SetBytes(s.missing, []byte(missing), len(missing))
	if v.resend != 0 {
		p.Set(s.resend, uint64(v.resend))
	}
}
