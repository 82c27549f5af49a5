package trace

import (
	"cmp"
	"maps"
	"slices"
)

// Excerpt is a run of frames of one conversation.
type Excerpt struct {
	Conversation Conversation
	Frames       []int
	// Earlier and Later count the conversation's frames before the first and after the last.
	Earlier, Later int
}

// Around returns an excerpt for each of some frames: the frame, with up to so many of its conversation before and
// after it. It goes through the index once, however many frames there are and however far their neighbours lie.
func (t *Trace) Around(frames []int, before, after int) ([]Excerpt, error) {
	if len(frames) == 0 {
		return nil, nil
	}
	excerpts, order := make([]Excerpt, len(frames)), make([]int, len(frames))
	for i := range order {
		order[i] = i
	}
	slices.SortFunc(order, func(a, b int) int { return cmp.Compare(frames[a], frames[b]) })
	threads := map[key]*thread{}
	for _, i := range order {
		c, err := t.Conversation(frames[i])
		if err != nil {
			return nil, err
		}
		if threads[c.key] == nil {
			threads[c.key] = &thread{recent: make([]int, max(before, 0)+1), after: max(after, 0)}
		}
		excerpts[i].Conversation = c
		threads[c.key].waiting = append(threads[c.key].waiting, pendingExcerpt{&excerpts[i], frames[i]})
	}
	err := t.follow(threads)
	if err != nil {
		return nil, err
	}
	for i := range excerpts {
		e := &excerpts[i]
		e.Later = threads[e.Conversation.key].count - e.Earlier - len(e.Frames)
	}
	return excerpts, nil
}

// follow gives each thread all the frames that have its key.
func (t *Trace) follow(threads map[key]*thread) error {
	wanted := slices.Collect(maps.Keys(threads))
	type lookup struct {
		key    key
		thread *thread
		valid  bool
	}
	var recent [contexts]lookup // spares most frames the map
	for i, c := range t.keys.chunks {
		if !slices.ContainsFunc(wanted, func(k key) bool { return t.mayHold(i, k) }) {
			continue
		}
		keys, err := t.loadKeys(i)
		if err != nil {
			return err
		}
		for at, k := range keys {
			found := &recent[k.id()%contexts]
			if !found.valid || found.key != k {
				*found = lookup{k, threads[k], true}
			}
			if found.thread != nil {
				found.thread.add(c.start + at + 1)
			}
		}
	}
	return nil
}

// thread cuts the excerpts of one conversation as its frames go by.
type thread struct {
	count  int
	recent []int // goes round
	after  int
	// The excerpts whose frame is still to come, and those that lack frames after it. Both are in order.
	waiting, open []pendingExcerpt
}

type pendingExcerpt struct {
	*Excerpt
	frame int
}

func (th *thread) add(frame int) {
	if len(th.waiting) == 0 && len(th.open) == 0 {
		th.count++
		return
	}
	th.recent[th.count%len(th.recent)] = frame
	th.count++
	for len(th.open) > 0 && len(th.open[0].Frames)-slices.Index(th.open[0].Frames, th.open[0].frame) > th.after {
		th.open = th.open[1:]
	}
	for _, e := range th.open {
		e.Frames = append(e.Frames, frame)
	}
	for len(th.waiting) > 0 && th.waiting[0].frame == frame {
		e := th.waiting[0]
		e.Earlier = max(0, th.count-len(th.recent))
		for i := e.Earlier; i < th.count; i++ {
			e.Frames = append(e.Frames, th.recent[i%len(th.recent)])
		}
		th.waiting, th.open = th.waiting[1:], append(th.open, e)
	}
}
