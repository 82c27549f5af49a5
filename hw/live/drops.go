package live

// A gap is a run of dropped frames, after so many accepted ones.
type gap struct{ after, lost uint64 }

// dropLedger works out where drops lie among a port's frames, which the kernel does not say.
// It drops only while the ring is full, so only at the limit that the reader has set by handing slots back.
type dropLedger struct {
	accepted, dropped uint64 // as the kernel last told
	gaps              []gap
}

// add takes the kernel's counts since the last call, read just after the limit moved from one place to another.
func (l *dropLedger) add(accepted, dropped, from, to uint64) {
	l.accepted, l.dropped = l.accepted+accepted, l.dropped+dropped
	switch {
	case dropped == 0:
	case l.accepted < to || from == to:
		l.note(min(from, l.accepted), dropped)
	default:
		// The ring is full again already, so both places are suspect, even if one drop then counts twice.
		l.note(from, max(1, dropped-1))
		l.note(to, 1)
	}
}

func (l *dropLedger) note(after, lost uint64) {
	if last := len(l.gaps) - 1; last >= 0 && l.gaps[last].after == after {
		l.gaps[last].lost += lost
	} else {
		l.gaps = append(l.gaps, gap{after, lost})
	}
}

// within reports whether a reader that has had so many frames stands in a gap.
func (l *dropLedger) within(read uint64) bool { return len(l.gaps) > 0 && l.gaps[0].after <= read }

// leave ends the gap in which the reader stands, and returns the drops not yet reported.
func (l *dropLedger) leave(read uint64) (lost int) {
	for ; l.within(read); l.gaps = l.gaps[1:] {
		lost += int(l.gaps[0].lost)
	}
	return lost
}

// share gives one drop to another port's frame that falls in the gap, since
// what that frame asks for or answers may be lost. The last is kept for the gap's end.
func (l *dropLedger) share(read uint64) int {
	if !l.within(read) || l.gaps[0].lost == 1 {
		return 0
	}
	l.gaps[0].lost--
	return 1
}
