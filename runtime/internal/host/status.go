package host

import (
	"slices"
	"time"

	"github.com/ibscript/ibscript/internal/dec"
	"github.com/ibscript/ibscript/internal/event"
	"github.com/ibscript/ibscript/runtime/internal/match"
	"github.com/ibscript/ibscript/runtime/internal/record"
)

const choreInterval = 250 * time.Millisecond

// startChores has the recorder do the run's chores from time to time, until stop is called.
func (r *Run) startChores() (stop func()) {
	recorder, done := r.record.recorder, make(chan struct{})
	if len(r.record.chores) == 0 {
		return func() {}
	}
	recorder.Between = func() {
		for _, chore := range r.record.chores {
			chore()
		}
	}
	recorder.Due.Store(true)
	go func() {
		for ticks := time.Tick(choreInterval); ; {
			select {
			case <-ticks:
				recorder.Due.Store(true)
			case <-done:
				return
			}
		}
	}()
	return func() { close(done) }
}

func (d *recordingDecl) progress() (parts []match.Progress) {
	for _, progress := range d.triggers {
		parts = append(parts, progress()...)
	}
	return parts
}

// showStatus counts what the gauges name, and hands the run's status to show.
func (r *Run) showStatus(show func(record.Status), gauges []string) error {
	var bytes int64
	counts := make([]int, len(gauges))
	for i, gauge := range gauges {
		cond, err := r.script.Program.Condition(dec.Plain("gauge", gauge))
		if err != nil {
			return err
		}
		(&watch{bus: r.bus, cond: cond}).subscribe(func(_ *dec.Packet, truth dec.Truth) {
			if truth == dec.True {
				counts[i]++
			}
		})
	}
	r.bus.Listen(nil, func(*dec.Shape) event.Action {
		return event.Action{Test: dec.Fixed(dec.True), Do: func(p *dec.Packet, _ dec.Truth) { bytes += int64(p.Frame.Length) }}
	})
	recorder := r.record.recorder
	status := func() record.Status {
		s := recorder.Status()
		s.Bytes, s.Gauges, s.Progress = bytes, slices.Clone(counts), r.record.progress()
		return s
	}
	save := recorder.Save
	recorder.Save = func(recording *record.Recording) (string, error) {
		s := status()
		s.Phase = record.Saving
		show(s)
		return save(recording)
	}
	r.record.chores = append(r.record.chores, func() { show(status()) })
	return nil
}
