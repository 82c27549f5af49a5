package view

import (
	"context"
	"errors"
	"slices"
	"sync"

	"github.com/ibscript/ibscript/trace"
)

// keptSearches is how many a session remembers, so that going back to a filter costs nothing.
const keptSearches = 8

// A search looks for the rows of a choice in the background, and keeps up with the trace as that grows.
type search struct {
	choice choice
	found  *trace.Matches
	stop   context.CancelFunc
	ended  chan struct{}
	err    error // once it has ended
}

func (c *call) startSearch(chosen choice) (*search, error) {
	query, err := c.queryOf(chosen)
	if err != nil {
		return nil, err
	}
	found, err := c.trace.Matches(query)
	if err != nil {
		return nil, err
	}
	s := &search{choice: chosen, found: found, ended: make(chan struct{})}
	session := c.session
	ctx, stop := context.WithCancel(session.ctx)
	s.stop = stop
	session.users.Go(func() {
		defer close(s.ended)
		s.err = s.run(ctx, session)
	})
	return s, nil
}

func (s *search) run(ctx context.Context, session *session) error {
	for {
		now, changed := session.reading.get()
		if err := s.found.Search(ctx, now.trace); err != nil || now.done {
			return err
		}
		select {
		case <-changed:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

// state says whether the search has ended, and whether that was because it was stopped.
func (s *search) state() (ended, stopped bool, err error) {
	select {
	case <-s.ended:
	default:
		return false, false, nil
	}
	if errors.Is(s.err, context.Canceled) {
		return true, true, nil
	}
	return true, false, s.err
}

// wait returns nil once the search has been through the whole trace.
func (s *search) wait(ctx context.Context) error {
	select {
	case <-s.ended:
	case <-ctx.Done():
		return ctx.Err()
	}
	_, stopped, err := s.state()
	if stopped {
		return refuse("the filter was stopped before the end of the trace; apply it again")
	}
	return err
}

// searches are those of a session, the one that was used last at the end.
type searches struct {
	mu   sync.Mutex
	list []*search
}

func (all *searches) get(chosen choice, start func(choice) (*search, error)) (s *search, err error) {
	all.mu.Lock()
	defer all.mu.Unlock()
	s = all.take(chosen)
	if s == nil {
		s, err = start(chosen)
	}
	if err != nil {
		return nil, err
	}
	all.list = append(all.list, s)
	if len(all.list) > keptSearches {
		all.take(all.list[0].choice).stop()
	}
	return s, nil
}

// take removes a search from the list. It returns nil if there is none.
func (all *searches) take(chosen choice) *search {
	at := slices.IndexFunc(all.list, func(s *search) bool { return s.choice == chosen })
	if at < 0 {
		return nil
	}
	s := all.list[at]
	all.list = slices.Delete(all.list, at, at+1)
	return s
}

// stopSearch ends a search, whose rows so far stay.
func stopSearch(c *call) (struct{}, error) {
	l, err := c.listing()
	if err == nil && l.search != nil {
		l.search.stop()
		<-l.search.ended
	}
	return struct{}{}, err
}

// forgetSearch ends a search that nobody waits for. If it is asked for again, it starts anew.
func forgetSearch(c *call) (struct{}, error) {
	_, chosen, err := c.choice()
	all := &c.session.searches
	all.mu.Lock()
	defer all.mu.Unlock()
	if s := all.take(chosen); s != nil {
		s.stop()
	}
	return struct{}{}, err
}
