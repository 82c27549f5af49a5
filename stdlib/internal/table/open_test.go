package table_test

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/ibscript/ibscript/internal/event"
	"github.com/ibscript/ibscript/stdlib/internal/table"
)

type (
	request = table.Request[int, int]
	open    = table.Open[int, int]
)

// host is a run whose clock the test moves.
type host struct {
	now    int64
	alarms map[*event.Alarm]int64
	later  []func()
	notes  []string
}

func newHost() *host { return &host{alarms: map[*event.Alarm]int64{}} }

func (h *host) Now() int64                   { return h.now }
func (h *host) After(delay int64) int64      { return h.now + delay }
func (h *host) Set(a *event.Alarm, at int64) { h.alarms[a] = at }
func (h *host) Later(do func())              { h.later = append(h.later, do) }
func (h *host) Note(text string)             { h.notes = append(h.notes, text) }

func (h *host) Cancel(a *event.Alarm) bool {
	_, set := h.alarms[a]
	delete(h.alarms, a)
	return set
}

// tick ends a packet, and moves the clock by one.
func (h *host) tick() {
	for _, do := range h.later {
		do()
	}
	h.later = nil
	h.now++
	for a, at := range h.alarms {
		if at <= h.now {
			a.Ring()
		}
	}
}

func walk(from *request, next func(*request) *request) (all []*request) {
	for r := from; r != nil; r = next(r) {
		all = append(all, r)
	}
	return all
}

func TestOpenAgreesWithAList(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for _, keys := range []int{1, 5, 200} {
		var groups [3]table.Group[int, int]
		var all []*request
		where := func(meets func(*request) bool) []*request {
			return slices.DeleteFunc(slices.Clone(all), func(r *request) bool { return !meets(r) })
		}
		o := open{Host: newHost(), Limits: table.Limits{Total: 50, PerKey: 4, PerGroup: 20}}
		var evicted *request
		o.Ended = func(r *request) {
			all = where(func(other *request) bool { return other != r })
			if r.Cause == table.Evicted {
				evicted = r
			}
			o.Recycle(r)
		}
		for step := range 5000 {
			key, group := random.IntN(keys), random.IntN(len(groups))
			siblings := where(func(r *request) bool { return r.Key == key })
			members := where(func(r *request) bool { return r.Value == group })
			backwards := walk(o.Last(key), (*request).OlderSibling)
			slices.Reverse(backwards)
			if !slices.Equal(walk(o.First(key), (*request).NewerSibling), siblings) || !slices.Equal(backwards, siblings) ||
				!slices.Equal(walk(groups[group].First(), (*request).NextInGroup), members) || o.Len() != len(all) || o.Held() != 3*len(all) {
				t.Fatalf("with %d keys, the table is wrong at step %d", keys, step)
			}
			if len(all) > 0 && random.IntN(3) == 0 {
				o.End(all[random.IntN(len(all))])
				continue
			}
			var victim *request
			switch {
			case len(siblings) == o.Limits.PerKey:
				victim = siblings[0]
			case len(members) == o.Limits.PerGroup:
				victim = members[0]
			case len(all) == o.Limits.Total:
				victim = all[0]
			}
			evicted = nil
			r := o.Begin(key, &groups[group])
			if evicted != victim {
				t.Fatalf("with %d keys, step %d evicted the wrong request", keys, step)
			}
			r.Value, all = group, append(all, r)
			o.Charge(r, 3)
		}
	}
}

func TestEachRequestIsEmittedOnceAndInTime(t *testing.T) {
	type leaving struct {
		key   int
		cause table.Cause
		at    int64
	}
	var got []leaving
	h := newHost()
	o := open{Host: h, Skew: 2, Limits: table.Limits{PerKey: 1, Note: "full"}}
	o.Emit = func(r *request) { got = append(got, leaving{r.Key, r.Cause, h.now}) }
	answered, early, slow, endless := o.Begin(1, nil), o.Begin(2, nil), o.Begin(3, nil), o.Begin(4, nil)
	o.WaitOutSkew(early)
	for _, r := range []*request{answered, slow, endless} {
		o.Wait(r, 5)
	}
	o.StopWait(endless)
	o.Drop(o.Begin(5, nil))
	o.Begin(6, nil)
	o.Begin(6, nil)
	o.End(answered)
	if len(got) > 0 {
		t.Errorf("%v came before the packet's end", got)
	}
	for h.now < 10 {
		if within := o.WithinSkew(slow); within != (h.now <= 2) {
			t.Errorf("at %d, within the skew: %t", h.now, within)
		}
		h.tick()
	}
	o.Finish()
	want := []leaving{
		{6, table.Evicted, 0}, {1, table.Closed, 0}, {2, table.Expired, 3}, {3, table.Expired, 5},
		{4, table.Unfinished, 10}, {6, table.Unfinished, 10},
	}
	if !slices.Equal(got, want) || !slices.Equal(h.notes, []string{"full"}) {
		t.Errorf("got %v with the notes %q, want %v", got, h.notes, want)
	}
}

func TestARetryWaitsBehindTheRestOfItsGroup(t *testing.T) {
	var group table.Group[int, int]
	h := newHost()
	o := open{Host: h}
	first, second := o.Begin(1, &group), o.Begin(2, &group)
	h.tick()
	o.Retry(first)
	if group.First() != second || o.Oldest() != first || first.Retries != 1 || first.Opened != 0 || first.Tried != 1 {
		t.Errorf("after a retry, the request is %+v", first)
	}
}

func TestARecycledRequestAllocatesNothing(t *testing.T) {
	o := open{Host: newHost()}
	o.Ended = o.Recycle
	allocations := testing.AllocsPerRun(100, func() {
		r := o.Begin(1, nil)
		o.Wait(r, 1)
		o.End(r)
	})
	if allocations != 0 {
		t.Errorf("%v allocations", allocations)
	}
}
