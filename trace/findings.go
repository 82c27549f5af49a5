package trace

import (
	"encoding/json"
	"fmt"
	"iter"

	"github.com/ibscript/ibscript/runtime"
)

// A finding's record is its JSON. Its brief is its frame and its time, as differences, and then a
// number that holds its rule, its severity and whether it is waived.

const severityBits = 2

// Brief is what can be had of a finding without the cost of reading it.
type Brief struct {
	// These are as in a [runtime.Finding].
	Frame    int
	Time     int64
	Rule     string
	Severity runtime.Severity
	Waived   bool

	order int // among all that were reported
}

type findingWriter struct {
	stream
	ruleIDs   []string
	ruleIndex map[string]int
	withdrawn map[string]int
	// Of the latest finding in the open chunk.
	numbers numberCoder
	frame   int
	time    int64
}

func newFindingWriter() findingWriter {
	return findingWriter{ruleIndex: map[string]int{}, withdrawn: map[string]int{}}
}

func (x *Index) addFinding(f runtime.Finding) {
	w := &x.findings
	text, err := json.Marshal(f)
	if err != nil {
		x.run.Fail(fmt.Errorf("cannot index a finding of %s: %w", f.Rule, err))
		return
	}
	if w.open.count == 0 {
		w.numbers, w.frame, w.time = numberCoder{}, 0, 0
	}
	rule, known := w.ruleIndex[f.Rule]
	if !known {
		rule = len(w.ruleIDs)
		w.ruleIndex[f.Rule], w.ruleIDs = rule, append(w.ruleIDs, f.Rule)
	}
	code := (uint64(rule)<<severityBits | uint64(f.Severity)) << 1
	if f.Waived {
		code |= 1
	}
	w.brief = appendUint(appendInt(appendInt(w.brief, f.Frame-w.frame), f.Time-w.time), code)
	w.data, w.frame, w.time = w.numbers.append(w.data, text), f.Frame, f.Time
	w.added(x.trace.store, f.Frame, f.Frame)
}

func (x *Index) withdraw(rule string) { x.findings.withdrawn[rule] = x.findings.len() }

// eachBrief goes through those of a chunk that were not taken back, until yield returns false.
func (t *Trace) eachBrief(c *chunk, b *buffers, yield func(Brief) bool) (more bool, err error) {
	data, err := t.store.getInto(b, c.brief)
	if err != nil {
		return false, err
	}
	var f Brief
	for from, order := parser(data), c.start; len(from) > 0; order++ {
		f.Frame += from.int()
		f.Time += from.int64()
		code := from.uint()
		f.Rule, f.Severity, f.Waived = t.ruleIDs[code>>(severityBits+1)], runtime.Severity(code>>1%(1<<severityBits)), code&1 != 0
		f.order = order
		if order >= t.withdrawn[f.Rule] && !yield(f) {
			return false, nil
		}
	}
	return true, nil
}

// Briefs is [Trace.Findings] in brief, and some hundred times as fast.
func (t *Trace) Briefs(first, last int) iter.Seq2[Brief, error] {
	return func(yield func(Brief, error) bool) {
		var b buffers
		for _, c := range t.findings.chunks {
			if !c.overlaps(first, last) {
				continue
			}
			more, err := t.eachBrief(c, &b, func(f Brief) bool { return f.Frame < first || f.Frame > last || yield(f, nil) })
			if err != nil {
				yield(Brief{}, err)
			}
			if !more {
				return
			}
		}
	}
}

// Findings yields the findings at the frames from first to last, in the order in which the rules reported them.
// It has them all, also those that a result does not list, but none that was taken back. An error ends them.
func (t *Trace) Findings(first, last int) iter.Seq2[runtime.Finding, error] {
	return func(yield func(runtime.Finding, error) bool) {
		r := findingReader{trace: t}
		for brief, err := range t.Briefs(first, last) {
			var f runtime.Finding
			if err == nil {
				f, err = r.read(brief.order)
			}
			if !yield(f, err) || err != nil {
				return
			}
		}
	}
}

// findingReader is quickest at a later finding of the same chunk.
type findingReader struct {
	trace   *Trace
	chunk   *chunk
	order   int // of the next record
	unread  parser
	numbers numberCoder
}

func (r *findingReader) read(order int) (f runtime.Finding, err error) {
	findings := &r.trace.findings
	if c := findings.chunks[findings.find(order)]; c != r.chunk || order < r.order {
		data, err := r.trace.loadBytes(c)
		if err != nil {
			return f, err
		}
		*r = findingReader{trace: r.trace, chunk: c, order: c.start, unread: data}
	}
	for ; r.order <= order; r.order++ {
		r.numbers.next(&r.unread)
	}
	err = json.Unmarshal(r.numbers.text(), &f)
	return f, err
}
