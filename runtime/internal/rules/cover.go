package rules

import (
	"cmp"
	"encoding/json"
	"fmt"

	"go.starlark.net/starlark"

	"github.com/ibscript/ibscript/internal/dec"
	"github.com/ibscript/ibscript/internal/event"
	"github.com/ibscript/ibscript/runtime/internal/judge"
	"github.com/ibscript/ibscript/runtime/internal/pattern"
	"github.com/ibscript/ibscript/runtime/internal/starval"
)

func (v *ruleValue) cover(c starval.Call) (starlark.Value, error) {
	r := v.run
	cond, message := r.NewArg(), r.Text("")
	coverage := &judge.Coverage{Rule: v.Rule, Goal: 1}
	if err := c.Unpack("cond", &cond, "at_least?", &coverage.Goal, "msg??", &message.Value); err != nil {
		return nil, err
	}
	if coverage.Goal < 1 {
		return nil, fmt.Errorf("at_least is %d, so the rule could never fail", coverage.Goal)
	}
	v.clauses++
	bin := v.addCoverBin(cond, coverage.Goal)
	r.Links = append(r.Links, func() {
		w := r.Watch(cond)
		if w == nil {
			return
		}
		for _, level := range w.Levels() {
			r.Bus.Judge(level, func(*dec.Shape) event.Action { return event.Action{Tally: &v.Exercised} })
		}
		r.formatterAt(w.Levels(), message)
		w.Subscribe(coverage.Count)
		v.covers.Plan = judge.Digest(v.covers.Plan + r.Vocabulary.Spell(cond.Text))
		r.Closers = append(r.Closers, func(end judge.Ending) {
			bin.Hits = coverage.Seen
			whole := end.Complete && !r.Partial && !r.Bus.Filtered && end.Dropped+end.Gaps == 0
			v.noteEvictions(w.Evicted())
			shortfall := fmt.Sprintf("expected at least %s with %s; got %d", event.Plural(coverage.Goal, "event"), cond, coverage.Seen)
			coverage.Conclude(end.Last, whole && w.Evicted() == 0, cond.String(), judge.Details{
				Message: cmp.Or(r.Interpolate(message.Value, nil), shortfall),
				Values:  map[string]json.RawMessage{"at_least": jsonInt(coverage.Goal), "seen": jsonInt(coverage.Seen)},
			})
		})
	})
	return v, nil
}

// judges counts events as exercised, for a rule whose findings come from handlers.
func (v *ruleValue) judges(c starval.Call) (starlark.Value, error) {
	r := v.run
	var value string
	if err := c.Unpack("cond", &value); err != nil {
		return nil, err
	}
	t := r.Text(value)
	r.Links = append(r.Links, func() {
		cond := r.Condition(t)
		if cond == nil {
			return
		}
		count := func(_ *dec.Packet, truth dec.Truth) {
			if truth == dec.True {
				v.Exercised++
			}
		}
		r.Bus.Need(cond.Level, cond.Headers)
		r.Bus.Judge(cond.Level, func(s *dec.Shape) event.Action {
			if test := cond.Bind(s); !test.Is(dec.True) {
				return event.Action{Test: test, Do: count}
			}
			return event.Action{Tally: &v.Exercised}
		})
	})
	return v, nil
}

// addCoverBin gives a call of cover its place in the coverage, which adds up over traces.
func (v *ruleValue) addCoverBin(cond pattern.Arg, atLeast int) *judge.Bin {
	if v.covers == nil {
		v.covers = &judge.CoverGroup{Rule: v.Rule, OfRule: true}
		v.run.Scoreboard.Groups = append(v.run.Scoreboard.Groups, v.covers)
	}
	point := &judge.CoverPoint{Name: cond.String(), AtLeast: atLeast, Bins: []judge.Bin{{Name: cond.String()}}}
	v.covers.Points = append(v.covers.Points, point)
	return &point.Bins[0]
}
