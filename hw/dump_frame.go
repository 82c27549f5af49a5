package hw

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// What a dump says beyond bytes and times travels in comments, so that a pcapng file made from it is judged as the dump is.

// Simulation is what holds for all frames of a simulation's dump.
type Simulation struct {
	// Untimed says that the dump gives no times. Each frame then has the Time 0.
	// Otherwise that counts from the start of the simulation.
	Untimed bool
	// Directed says that Channel 0 is what the design sent, and Channel 1 what it received.
	Directed bool
	// LacksICRC says that packets end before their ICRC, whether or not their lengths count it.
	LacksICRC bool
}

const (
	simulationComment = "From a simulation"
	clauseStart       = "; "
	untimedClause     = "no times"
	directedClause    = "channel 0 is tx and 1 is rx"
	noICRCClause      = "no ICRC"
	unknownPrefix     = "Unknown bytes, stored as 00:"
)

// Comment spells s for the Comments of a file.
func (s Simulation) Comment() string {
	clauses := []string{simulationComment}
	if s.Untimed {
		clauses = append(clauses, untimedClause)
	}
	if s.Directed {
		clauses = append(clauses, directedClause)
	}
	if s.LacksICRC {
		clauses = append(clauses, noICRCClause)
	}
	return strings.Join(clauses, clauseStart)
}

// Simulation returns nil unless the capture is a dump, or a file that was made from one.
func (i Info) Simulation() *Simulation {
	for _, comment := range i.Comments {
		if !strings.HasPrefix(comment, simulationComment) {
			continue
		}
		clauses := strings.Split(comment, clauseStart)
		s := Simulation{slices.Contains(clauses, untimedClause), slices.Contains(clauses, directedClause), slices.Contains(clauses, noICRCClause)}
		if s.Comment() == comment {
			return &s
		}
	}
	return nil
}

// ByteRange is the bytes of a frame from Start up to, and without, End.
type ByteRange struct{ Start, End int }

// Unknown lists, in order, the bytes that had an x or a z in a dump. Data has zeros there, which mean nothing.
func (f *Frame) Unknown() (ranges []ByteRange) {
	for _, comment := range f.Comments {
		spans, found := strings.CutPrefix(comment, unknownPrefix)
		if !found {
			continue
		}
		done := 0
		for span := range strings.FieldsSeq(spans) {
			first, last, _ := strings.Cut(span, "-")
			start, startErr := strconv.Atoi(first)
			end, endErr := strconv.Atoi(last)
			if startErr == nil && endErr == nil && done <= start && start <= end && start < len(f.Data) {
				done = min(end, len(f.Data)-1) + 1
				ranges = append(ranges, ByteRange{start, done})
			}
		}
		break
	}
	return ranges
}

// maxUnknownRanges keeps the comment within one pcapng option. The last range then runs on to the last unknown byte.
const maxUnknownRanges = 4000

// unknownComments returns what [Frame.Unknown] reads.
func unknownComments(unknown []bool) []string {
	var ranges []ByteRange
	for at, isUnknown := range unknown {
		last := len(ranges) - 1
		switch {
		case !isUnknown:
		case last >= 0 && ranges[last].End == at, len(ranges) == maxUnknownRanges:
			ranges[last].End = at + 1
		default:
			ranges = append(ranges, ByteRange{at, at + 1})
		}
	}
	if ranges == nil {
		return nil
	}
	text := []byte(unknownPrefix)
	for _, r := range ranges {
		text = fmt.Appendf(text, " %d-%d", r.Start, r.End-1)
	}
	return []string{string(text)}
}
