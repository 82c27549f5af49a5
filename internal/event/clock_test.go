package event

import (
	"cmp"
	"math/rand/v2"
	"slices"
	"testing"
)

func TestAlarmsRingByTimeAndThenByOrderOfSetting(t *testing.T) {
	type setting struct {
		alarm int
		at    int64
	}
	var bus Bus
	var got, want []setting
	alarms := make([]Alarm, 500)
	for i := range alarms {
		alarms[i].Ring = func() { got = append(got, setting{i, bus.Now()}) }
	}
	random := rand.New(rand.NewPCG(1, 2))
	for range 3000 {
		next := setting{random.IntN(len(alarms)), random.Int64N(100)}
		want = slices.DeleteFunc(want, func(s setting) bool { return s.alarm == next.alarm })
		if random.IntN(4) == 0 {
			bus.Cancel(&alarms[next.alarm])
			continue
		}
		bus.Set(&alarms[next.alarm], next.at)
		want = append(want, next)
	}
	slices.SortStableFunc(want, func(a, b setting) int { return cmp.Compare(a.at, b.at) })
	bus.advance(100)
	if !slices.Equal(got, want) {
		t.Errorf("rang %v\nwant %v", got, want)
	}
}
