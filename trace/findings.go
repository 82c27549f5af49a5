package trace

import (
	"encoding/json"
	"fmt"
	"iter"

	"github.com/ibscript/ibscript/runtime"
)

func (x *Index) addFinding(f runtime.Finding) {
	s := &x.trace.findings
	text, err := json.Marshal(f)
	if err != nil {
		x.run.Fail(fmt.Errorf("cannot index a finding of %s: %w", f.Rule, err))
		return
	}
	s.data = x.numbers.append(appendInt(s.data, f.Frame-x.findingFrame), text)
	x.findingFrame = f.Frame
	if s.added(x.trace.store, f.Frame, f.Frame) {
		x.numbers, x.findingFrame = numberCoder{}, 0
	}
}

func (x *Index) withdraw(rule string) { x.trace.withdrawn[rule] = x.trace.findings.len() }

// Findings yields the findings at the frames from first to last, in the order in which the rules reported them.
// It has them all, also those that a result does not list, but none that was taken back. An error ends them.
func (t *Trace) Findings(first, last int) iter.Seq2[runtime.Finding, error] {
	return func(yield func(runtime.Finding, error) bool) {
		for _, c := range t.findings.chunks {
			if !c.overlaps(first, last) {
				continue
			}
			data, err := t.loadBytes(c)
			from, frame := parser(data), 0
			var numbers numberCoder
			for order := c.start; err == nil && len(from) > 0; order++ {
				frame += from.int()
				numbers.next(&from)
				if frame < first || frame > last {
					continue
				}
				var f runtime.Finding
				err = json.Unmarshal(numbers.text(), &f)
				if err == nil && order >= t.withdrawn[f.Rule] && !yield(f, nil) {
					return
				}
			}
			if err != nil {
				yield(runtime.Finding{}, err)
				return
			}
		}
	}
}
