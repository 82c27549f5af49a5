package nccl

import (
	"slices"

	"github.com/ibscript/ibscript/stdlib/internal/route"
)

// Flow is the requests from one host to a queue pair of another.
type Flow struct {
	path    route.Path
	qp      uint32
	channel *channel // of its grants

	marks   []mark    // in the order of their PSNs
	current *transfer // that the last mark to be read began
	serves  *channel  // whose data it carried last
	key     uint32    // of that data

	// resumes is the PSN after the last part that was read to its end.
	resumes    int64
	hasResumes bool

	first, next, seen int64 // the range of its PSNs, and how many of them the capture holds
}

// mark is a PSN at which a part of a transfer begins, or else an immediate.
type mark struct {
	psn    int64
	begins *transfer
}

// NewFlow takes the queue pair to which it goes, and its first PSN.
func NewFlow(path route.Path, qp uint32, psn int64) *Flow {
	return &Flow{path: path, qp: qp, first: psn, next: psn}
}

// Count takes each PSN once.
func (f *Flow) Count(psn int64) {
	f.first, f.next = min(f.first, psn), max(f.next, psn+1)
	f.seen++
}

func (f *Flow) lacksPackets() bool { return f.seen < f.next-f.first }

// thin reports whether the capture lacks so much of the flow that a write may be matched to any earlier grant of its buffer.
func (f *Flow) thin() bool { return 6*f.seen < 5*(f.next-f.first) }

// follows reports whether a part comes right after the one before. If not, a whole transfer may be missing in between.
func (f *Flow) follows(psn int64) bool {
	if f.hasResumes {
		return psn == f.resumes
	}
	return psn == f.first
}

// after returns the index of the first mark beyond a PSN.
func (f *Flow) after(psn int64) int {
	i := len(f.marks)
	for i > 0 && f.marks[i-1].psn > psn {
		i--
	}
	return i
}

// transferAt returns the transfer whose part holds a PSN, as far as is known, or nil.
func (f *Flow) transferAt(psn int64) *transfer {
	if i := f.after(psn); i > 0 {
		return f.marks[i-1].begins
	}
	return f.current
}

// mark keeps one mark for a run of writes of the same transfer.
func (f *Flow) mark(m mark) {
	i := f.after(m.psn)
	switch {
	case m.begins != nil && f.transferAt(m.psn) == m.begins:
	case m.begins != nil && i < len(f.marks) && f.marks[i].begins == m.begins:
		f.marks[i] = m
	default:
		f.marks = slices.Insert(f.marks, i, m)
	}
}

// hasEnded reports whether the flow's latest requests come after its part of a transfer.
func (f *Flow) hasEnded(x *transfer) bool {
	return slices.Contains(x.flows, f) && f.transferAt(f.next) != x
}
