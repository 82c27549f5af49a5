package extract

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"slices"

	"github.com/ibscript/ibscript/hw"
	"github.com/ibscript/ibscript/internal/dec"
	"github.com/ibscript/ibscript/internal/event"
)

// handshakeRadius is how many frames may follow a connection request, retries included.
const handshakeRadius = 16

// selection is a candidate for an extract.
type selection struct {
	frames []int // sorted
	// filtered has the file say that a missing frame proves nothing.
	filtered bool
	// clock ends the file with the trace's last time, so that deadlines pass.
	clock bool
}

func (s selection) id() [sha256.Size]byte {
	spelt := fmt.Append(nil, s.filtered, s.clock)
	for _, frame := range s.frames {
		spelt = binary.AppendUvarint(spelt, uint64(frame))
	}
	return sha256.Sum256(spelt)
}

// near returns the frames of conversations that are within radius of an anchor.
func near(talks []*conversation, anchors []int, radius int) (frames []int) {
	for _, talk := range talks {
		done := 0
		for _, anchor := range anchors {
			if at, found := slices.BinarySearch(talk.frames, anchor); found {
				end := min(at+radius+1, len(talk.frames))
				frames, done = append(frames, talk.frames[max(done, at-radius):end]...), end
			}
		}
	}
	return frames
}

// around returns all frames within radius of an anchor.
func (c *cutter) around(j *job, radius int) (frames []int) {
	next := 1
	for _, anchor := range j.anchors {
		for next = max(next, anchor-radius); next <= min(anchor+radius, c.Result.Frames); next++ {
			frames = append(frames, next)
		}
	}
	return frames
}

func (j *job) handshakeFrames() []int { return near(j.handshake, j.requests, handshakeRadius) }

func (c *cutter) exchangeFor(j *job) []int {
	if j.aboutMAD {
		return c.exchange.frames
	}
	return nil
}

// reach returns the frames of every selection up to a radius.
func (c *cutter) reach(j *job, radius int) []int {
	return union(c.around(j, radius), near(j.talks, j.anchors, radius), j.handshakeFrames(), c.exchangeFor(j))
}

// selections lists the candidates of one radius, the most wanted first.
func (c *cutter) selections(j *job, radius int, clock bool) (all []selection) {
	own, everyone := union(c.around(j, 0), near(j.talks, j.anchors, radius)), c.around(j, radius)
	scopes := [][]int{own, union(own, c.exchangeFor(j)), everyone}
	if j.talks == nil {
		scopes = [][]int{everyone}
	}
	for _, extra := range [][]int{j.handshakeFrames(), nil} {
		for _, scope := range scopes {
			frames := union(scope, extra)
			holes := frames[len(frames)-1]-frames[0] >= len(frames)
			all = append(all, selection{frames, holes, clock}, selection{frames, !holes, clock})
		}
	}
	return all
}

// trimmed returns a selection with less context after the anchors, or else before them.
func (j *job) trimmed(s selection, radius int, after bool) selection {
	first, _ := slices.BinarySearch(s.frames, j.anchors[0])
	last, _ := slices.BinarySearch(s.frames, slices.Max(j.anchors))
	if after {
		s.frames = s.frames[:min(last+radius+1, len(s.frames))]
		return s
	}
	handshake := slices.DeleteFunc(j.handshakeFrames(), func(frame int) bool { return !slices.Contains(s.frames, frame) })
	s.frames = union(handshake, s.frames[max(0, first-radius):])
	return s
}

// settleFor returns the best selection, or else the surroundings of a finding that would not recur.
func (c *cutter) settleFor(j *job) selection {
	if j.best.frames != nil {
		return j.best
	}
	return selection{frames: c.reach(j, slices.Max(rounds[0])), filtered: true}
}

// render writes a selection as pcapng. It gives nil if the frames are not all held, or are too large.
func (c *cutter) render(j *job, s selection, reproduces bool) ([]byte, error) {
	var file bytes.Buffer
	origin := event.ProvenanceOf(c.info.Comments)
	writer := hw.NewWriter(&file, hw.WriterOptions{Comments: c.fileComments(j, s, reproduces), Application: "ibscript"})
	comments, held := Comments(j.Finding), j.got
	for _, number := range s.frames {
		at, found := slices.BinarySearchFunc(held, number, func(f *heldFrame, n int) int { return f.number - n })
		if !found || file.Len() > maxSize {
			return nil, nil
		}
		f := held[at].Frame
		if origin.Format == 0 || f.ID == 0 { // a recording's numbers lead further back
			f.ID = uint64(number)
		}
		f.Comments = Replace(f.Comments, comments[number]...)
		if err := writer.Write(&f); err != nil {
			return nil, err
		}
	}
	if s.clock {
		end := hw.ClockReport(c.lastTime)
		end.Comments = []string{CommentPrefix + "no packet: the trace went on until this time"}
		if err := writer.Write(&end); err != nil {
			return nil, err
		}
	}
	if err := writer.Flush(); err != nil || file.Len() > maxSize {
		return nil, err
	}
	return file.Bytes(), nil
}

func (c *cutter) fileComments(j *job, s selection, reproduces bool) []string {
	origin := event.ProvenanceOf(c.info.Comments)
	origin.Format, origin.Source = max(origin.Format, event.RecordingFormat), cmp.Or(origin.Source, c.Result.Path)
	origin.Filtered = origin.Filtered || s.filtered
	how := "to reproduce: " + c.Command(j.index)
	if !reproduces {
		how = "the rule does not fire on these frames alone"
	}
	at, _ := slices.BinarySearch(s.frames, j.Frame)
	kept := slices.DeleteFunc(slices.Clone(c.info.Comments), func(comment string) bool {
		return event.ProvenanceOf([]string{comment}).Format != 0
	})
	return Replace(kept, Describe(j.Finding),
		fmt.Sprintf("%sframe %d here is frame %d of %s, whose numbers the comments use", CommentPrefix, at+1, j.Frame, dec.Printable(c.Result.Path)),
		CommentPrefix+dec.Printable(how), origin.Comment())
}
