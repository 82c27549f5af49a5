package trace

import (
	"cmp"
	"math"
	"slices"
	"sort"

	"github.com/ibscript/ibscript/runtime"
)

// Rules report their findings only roughly in the order of frames, and there may be too many to sort in memory.
// So a list counts them by page of frames, and sorts just the pages that are asked for.

const framesPerPage = 4096

// FindingList is some of a trace's findings, in the order of their frames. It is safe for concurrent use if its keep function is.
type FindingList struct {
	trace  *Trace
	keep   func(Brief) bool
	before []int // counts the findings before each page, and at last all
}

// ListFindings lists the findings for which keep returns true, or with nil all. It calls keep again as the list is read.
func (t *Trace) ListFindings(keep func(Brief) bool) (*FindingList, error) {
	if keep == nil {
		keep = func(Brief) bool { return true }
	}
	l := &FindingList{trace: t, keep: keep, before: make([]int, t.Len()/framesPerPage+2)}
	for f, err := range t.Briefs(math.MinInt, math.MaxInt) {
		if err != nil {
			return nil, err
		}
		if keep(f) {
			l.before[l.pageOf(f.Frame)+1]++
		}
	}
	for page := 1; page < len(l.before); page++ {
		l.before[page] += l.before[page-1]
	}
	return l, nil
}

func (l *FindingList) pageOf(frame int) int { return min(max(frame, 0), l.trace.Len()) / framesPerPage }

// Len counts the findings.
func (l *FindingList) Len() int { return l.before[len(l.before)-1] }

type listed struct{ frame, order int }

func (l *FindingList) readPage(page int) (found []listed, err error) {
	first, last := page*framesPerPage, (page+1)*framesPerPage-1
	// A script may name a frame that the trace lacks.
	if page == 0 {
		first = math.MinInt
	}
	if page == len(l.before)-2 {
		last = math.MaxInt
	}
	for f, err := range l.trace.Briefs(first, last) {
		if err != nil {
			return nil, err
		}
		if l.keep(f) {
			found = append(found, listed{f.Frame, f.order})
		}
	}
	slices.SortStableFunc(found, func(a, b listed) int { return cmp.Compare(a.frame, b.frame) })
	return found, nil
}

// Rank counts the findings that come before a frame. So it is the index of the first at that frame or after it.
func (l *FindingList) Rank(frame int) (int, error) {
	page := l.pageOf(frame)
	found, err := l.readPage(page)
	return l.before[page] + sort.Search(len(found), func(i int) bool { return found[i].frame >= frame }), err
}

// Range returns the findings from index i up to, but not including, j.
func (l *FindingList) Range(i, j int) (findings []runtime.Finding, err error) {
	r := findingReader{trace: l.trace}
	for i, j = max(i, 0), min(j, l.Len()); i < j; {
		page := sort.SearchInts(l.before, i+1) - 1
		found, err := l.readPage(page)
		if err != nil {
			return nil, err
		}
		start := l.before[page]
		for _, wanted := range found[min(i-start, len(found)):min(j-start, len(found))] {
			f, err := r.read(wanted.order)
			if err != nil {
				return nil, err
			}
			findings = append(findings, f)
		}
		i = l.before[page+1]
	}
	return findings, nil
}
