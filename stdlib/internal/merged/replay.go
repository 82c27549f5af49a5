package merged

import "slices"

// A capture that is played in a loop also shows each packet many times, and all of those count. In it, the
// repeats look the same, nothing new comes between them, and the rounds are evenly spaced. Two rounds cannot be
// told from two taps whose clocks are far apart.

// round is a frame that comes again after as many frames as there are packets. The zero value is none.
type round struct{ frame, length int }

// findRound returns none if new packets go on coming among the repeats, as they do at several taps.
func (w *window) findRound() round {
	var rounds []round
	packets := 0
	for frame := w.first(); frame <= w.last; frame++ {
		s := w.at(frame)
		if s.role == other || s.repeats {
			continue
		}
		if s.nextSame != 0 && w.at(frame+int(s.nextSame)).mark == s.mark {
			rounds = append(rounds, round{frame, int(s.nextSame)})
		}
		if rounds != nil {
			packets++
		}
	}
	if rounds == nil {
		return round{}
	}
	slices.SortStableFunc(rounds, func(a, b round) int { return a.length - b.length })
	usual := rounds[len(rounds)/2].length
	if packets > usual+usual/8 {
		return round{}
	}
	return rounds[slices.IndexFunc(rounds, func(r round) bool { return r.length == usual })]
}

// isReplay reads on until it can tell whether there are four rounds, or three that are evenly spaced.
func (s *sieve) isReplay() bool {
	r := s.findRound()
	if r.length == 0 {
		return false
	}
	first := *s.at(r.frame)
	times := []int64{first.time}
	for frame := r.frame + r.length; len(times) < 4; frame += r.length {
		s.readUpTo(frame)
		if frame > s.last || s.at(frame).key != first.key || s.at(frame).mark != first.mark {
			break
		}
		times = append(times, s.at(frame).time)
	}
	if len(times) == 3 {
		return abs(times[2]-2*times[1]+times[0]) <= abs(times[1]-times[0])/8
	}
	return len(times) == 4
}
