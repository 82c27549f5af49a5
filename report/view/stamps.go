package view

import (
	"os"
	"sync"
)

// stamps notice that files have changed, appeared or gone.
type stamps struct {
	mu     sync.Mutex
	byPath map[string]stamp
	moved  bool // one has changed since it was added
}

// A stamp is zero for a file that is not there.
type stamp struct{ size, modified int64 }

func stampOf(path string) stamp {
	info, err := os.Stat(path)
	if err != nil {
		return stamp{}
	}
	return stamp{info.Size(), info.ModTime().UnixNano()}
}

func (s *stamps) clear() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.byPath, s.moved = map[string]stamp{}, false
}

func (s *stamps) add(path string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if _, known := s.byPath[path]; !known {
		s.byPath[path] = stampOf(path)
	}
}

// settled reports whether a file has changed, but none since the last call. An editor saves in several steps.
func (s *stamps) settled() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	still := true
	for path, before := range s.byPath {
		if now := stampOf(path); now != before {
			s.byPath[path], s.moved, still = now, true, false
		}
	}
	return s.moved && still
}
