package host

import (
	"cmp"
	"encoding/json"
	"fmt"

	"go.starlark.net/starlark"

	"github.com/ibscript/ibscript/internal/dec"
	"github.com/ibscript/ibscript/internal/event"
	"github.com/ibscript/ibscript/runtime/internal/judge"
)

func (v *ruleValue) cover(c call) (starlark.Value, error) {
	r := v.run
	cond, message := watchArg{run: r}, r.text("")
	coverage := &judge.Coverage{Rule: v.Rule, Goal: 1}
	if err := c.unpack("cond", &cond, "at_least?", &coverage.Goal, "msg??", &message.value); err != nil {
		return nil, err
	}
	if coverage.Goal < 1 {
		return nil, fmt.Errorf("at_least is %d, so the rule could never fail", coverage.Goal)
	}
	v.clauses++
	r.links = append(r.links, func() {
		w := r.watch(cond)
		if w == nil {
			return
		}
		for _, level := range w.levels() {
			r.bus.Listen(level, func(*dec.Shape) event.Action { return event.Action{Tally: &v.Exercised} })
		}
		r.formatterAt(w.levels(), message)
		w.subscribe(coverage.Count)
		r.closers = append(r.closers, func(end judge.Ending) {
			whole := end.Complete && !r.stopped && !r.bus.Filtered && end.Dropped == 0 && r.record.recorder == nil
			v.noteEvictions(w.evicted())
			shortfall := fmt.Sprintf("expected at least %s with %s; got %d", event.Plural(coverage.Goal, "event"), cond, coverage.Seen)
			coverage.Conclude(end.Last, whole && w.evicted() == 0, cond.String(), judge.Details{
				Message: cmp.Or(r.interpolate(message.value, nil), shortfall),
				Values:  map[string]json.RawMessage{"at_least": jsonInt(coverage.Goal), "seen": jsonInt(coverage.Seen)},
			})
		})
	})
	return v, nil
}
