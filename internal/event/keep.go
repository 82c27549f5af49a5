package event

import (
	"fmt"
	"maps"
	"slices"
)

// Keeper is a [Tracking] that leaves something for a recorder's next run, so that its Lasting fields keep their meaning.
type Keeper interface {
	// Store may be called between frames and after Finish. Later releases must read what it gives.
	Store() []byte
	// Restore is given that before the first frame, and reports whether it is whole.
	Restore([]byte) bool
}

// Lasting lists the trackers' fields that mean the same after a restart.
func (p *Pump) Lasting() (fields []string) {
	for _, t := range p.trackers {
		fields = append(fields, t.Lasting...)
	}
	return fields
}

// Keep has the trackers go on from what they stored in an earlier run, by the first header that
// each supplies. It returns what gathers the same for the next. Call it before Run.
func (p *Pump) Keep(earlier map[string][]byte) (gather func() map[string][]byte) {
	keepers := map[string]Keeper{}
	p.trackers = slices.Clone(p.trackers)
	for i, t := range p.trackers {
		p.trackers[i].Start = func(feed *Feed) (Tracking, error) {
			tracking, err := t.Start(feed)
			keeper, keeps := tracking.(Keeper)
			if err != nil || !keeps {
				return tracking, err
			}
			name := t.Supplies[0]
			if stored, found := earlier[name]; found && !keeper.Restore(stored) {
				return nil, fmt.Errorf("cannot resume from the state: what it holds of %s is damaged", name)
			}
			keepers[name] = keeper
			return tracking, nil
		}
	}
	return func() map[string][]byte {
		stored := map[string][]byte{}
		maps.Copy(stored, earlier)
		for name, keeper := range keepers {
			stored[name] = keeper.Store()
		}
		return stored
	}
}
