package merged

const (
	// reach is how many frames after its original a copy is surely found.
	reach = 1 << 18
	// windowSize leaves room for a reach before the frame at hand, and two after it.
	windowSize = 3 * reach
	// maxLinks is how many frames of one key or topic are compared.
	maxLinks = 256
)

// window holds the latest frames that have been read ahead, linked by key and by topic.
type window struct {
	frames         []sighting // grows to windowSize, and then goes round
	last           int        // the number of the latest
	byKey, byTopic map[uint64]int
}

func newWindow(room int) window {
	return window{frames: make([]sighting, 0, room), byKey: make(map[uint64]int, room), byTopic: make(map[uint64]int, room)}
}

func (w *window) first() int { return w.last - len(w.frames) + 1 }

func (w *window) at(frame int) *sighting { return &w.frames[(frame-1)%windowSize] }

func (w *window) add(s sighting) {
	if len(w.frames) == windowSize {
		w.forget(w.first())
	} else {
		w.frames = append(w.frames, sighting{})
	}
	w.last++
	if earlier := w.byKey[s.key]; earlier != 0 {
		w.at(earlier).nextSame, s.repeats = int32(w.last-earlier), true
	}
	w.byKey[s.key] = w.last
	if s.role != other {
		if earlier := w.byTopic[s.topic]; earlier != 0 {
			s.lastOnTopic = int32(w.last - earlier)
			w.at(earlier).nextOnTopic = s.lastOnTopic
		}
		w.byTopic[s.topic] = w.last
	}
	*w.at(w.last) = s
}

func (w *window) forget(frame int) {
	s := w.at(frame)
	if s.nextSame == 0 {
		delete(w.byKey, s.key)
	}
	if s.nextOnTopic == 0 {
		delete(w.byTopic, s.topic)
	}
}

// link returns the distance from a frame to the next of some chain.
type link func(*sighting) int32

func sameKey(s *sighting) int32        { return s.nextSame }
func laterOnTopic(s *sighting) int32   { return s.nextOnTopic }
func earlierOnTopic(s *sighting) int32 { return -s.lastOnTopic }

// follow yields the frames of a chain that come after the given one.
func (w *window) follow(frame int, next link) func(func(int, *sighting) bool) {
	return func(yield func(int, *sighting) bool) {
		at := frame
		for range maxLinks {
			step := int(next(w.at(at)))
			at += step
			if step == 0 || at < w.first() || !yield(at, w.at(at)) {
				return
			}
		}
	}
}
