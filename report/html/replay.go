package html

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/ibscript/ibscript/hw"
	"github.com/ibscript/ibscript/internal/dec"
	"github.com/ibscript/ibscript/internal/handle"
	"github.com/ibscript/ibscript/internal/scan"
	"github.com/ibscript/ibscript/runtime"
)

const (
	maxLadders  = 250
	maxOpenings = 20 // traces whose first frames are shown
)

var errChanged = errors.New("it no longer holds the frames that were judged")

// replay reads traces again for the frames of their ladders.
type replay struct {
	Run
	sharer
	room budget
	bare int // frames whose fields did not fit
}

// addLadders gives ladders to the first findings, and to the start of the first traces.
func (r *replay) addLadders(ctx context.Context) {
	byTrace, total := map[int][]*finding{}, 0
	for _, f := range r.page.Findings {
		if f.Frame > 0 && total < maxLadders {
			byTrace[f.Trace] = append(byTrace[f.Trace], f)
			total++
		}
	}
	total += min(len(r.page.Traces), maxOpenings)
	for i, t := range r.page.Traces {
		var ladders []*ladder
		for _, f := range byTrace[i] {
			ladders = append(ladders, newLadder(f))
		}
		if i < maxOpenings {
			ladders = append(ladders, openingLadder(t.Frames))
		}
		if len(ladders) == 0 {
			continue
		}
		share := r.room * budget(len(ladders)) / budget(total)
		r.room, total = r.room-share, total-len(ladders)
		frames, err := r.read(ctx, t, ladders)
		if err != nil {
			t.Warnings = append(t.Warnings, text(fmt.Sprintf("Its frames are not shown, because it could not be read again: %s", clip(err.Error(), 100))))
			ladders = nil
		}
		for j, l := range r.keep(t, ladders, frames, &share) {
			if j < len(byTrace[i]) {
				byTrace[i][j].Ladder = l
			} else {
				t.Opening = l
			}
		}
		r.room += share
	}
	without := 0
	for _, f := range r.page.Findings {
		if f.Frame > 0 && f.Ladder == nil {
			without++
		}
	}
	r.page.leaveOut(without, "Findings that are listed without a ladder")
	r.page.leaveOut(r.bare, "Frames that are drawn without their fields and bytes")
}

func (r *replay) scan(ctx context.Context, t *trace, q scan.Query, visit func(*dec.Packet) error) error {
	source, err := r.Open(t.result.Path)
	if err != nil {
		return err
	}
	defer source.Close()
	_, err = scan.Events(ctx, r.Engine, source, q, visit)
	return errors.Join(err, ctx.Err())
}

// read picks the ladders' frames, and then describes them. Only the second reading decodes every header.
func (r *replay) read(ctx context.Context, t *trace, ladders []*ladder) (map[int]*frame, error) {
	if t.Frames == 0 {
		return nil, nil
	}
	d, err := newDescriber(handle.Of(r.Engine.Program()))
	if err != nil {
		return nil, err
	}
	p := newPicker(d.fields, ladders, t.Frames)
	if len(p.waiting) > 0 {
		if err := r.scan(ctx, t, scan.Query{Uses: d.uses, AfterFrame: stopAfter(t.Frames)}, p.visit); err != nil {
			return nil, err
		}
	}
	frames, last := map[int]*frame{}, 0
	for _, l := range ladders {
		if l.anchors != nil {
			l.settle()
		}
		for _, s := range l.Steps {
			frames[s.Frame], last = nil, max(last, s.Frame)
		}
	}
	read := 0
	err = r.scan(ctx, t, scan.Query{Everything: true, AfterFrame: stopAfter(last)}, func(packet *dec.Packet) error {
		read = packet.Frame.Number
		if _, wanted := frames[read]; wanted {
			frames[read] = d.describe(packet, p.waiting[read] != nil)
		}
		return nil
	})
	switch {
	case err == nil && read == 0:
		return nil, errChanged
	case err != nil || !d.sawConnection:
		return frames, err
	}
	query := scan.Query{Filter: d.isMessage, Everything: true, AfterFrame: stopAfter(last + reach)}
	return frames, r.scan(ctx, t, query, func(message *dec.Packet) error {
		if len(message.Frames) > 0 && frames[message.Frames[0]] != nil {
			d.addMessage(frames[message.Frames[0]], message)
		}
		return nil
	})
}

func stopAfter(last int) func(*hw.Frame, *dec.Frame) error {
	return func(_ *hw.Frame, f *dec.Frame) error {
		if f.Number >= last {
			return runtime.ErrStop
		}
		return nil
	}
}

// keep pays for the ladders' rungs, then for the fields of their anchors, and then for the other fields.
// It returns the ladders, with nil for those that do not fit.
func (r *replay) keep(t *trace, ladders []*ladder, frames map[int]*frame, room *budget) []*ladder {
	t.Shown = map[int]*frame{}
	var anchors, others []int
	for i, l := range ladders {
		l.Steps = slices.DeleteFunc(l.Steps, func(s step) bool { return frames[s.Frame] == nil })
		rungs := map[int]frame{}
		for _, s := range l.Steps {
			if t.Shown[s.Frame] == nil {
				rung := *frames[s.Frame]
				rung.Head, rung.Tail = nil, nil
				rungs[s.Frame] = rung
			}
		}
		if len(l.Steps) == 0 || !room.take(l) || !room.take(rungs) {
			ladders[i] = nil
			continue
		}
		anchors = append(anchors, l.anchors...)
		for _, s := range l.Steps {
			t.Shown[s.Frame], others = frames[s.Frame], append(others, s.Frame)
		}
	}
	for _, n := range append(anchors, others...) {
		if f := t.Shown[n]; f != nil && f.fields != nil {
			r.share(f, room)
		}
	}
	for _, f := range t.Shown {
		if f.Tree == nil {
			r.bare++
		}
	}
	return ladders
}
