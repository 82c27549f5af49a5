package runtime_test

import (
	"errors"
	"fmt"
	"io"
	"strings"
	"testing"
	"time"

	"github.com/ibscript/ibscript/hw"
	"github.com/ibscript/ibscript/runtime"
)

// wire is a live source: a frame without data stands for silence up to its time. It logs what is driven.
type wire struct {
	rest   frames
	log    []string
	broken error
}

func silence(until int64) hw.Frame { return at(until, hw.Frame{}) }

func (w *wire) Next(f *hw.Frame) error {
	if len(w.rest) == 0 {
		return io.EOF
	}
	*f, w.rest = w.rest[0], w.rest[1:]
	if f.Data == nil {
		w.log = append(w.log, "idle")
		return hw.ErrIdle
	}
	*f = f.Clone()
	w.log = append(w.log, "frame")
	return nil
}

func (w *wire) Prepare(line hw.Output, shape hw.OutputShape) error {
	w.log = append(w.log, fmt.Sprint("prepare ", line, " ", shape))
	return nil
}

func (w *wire) Drive(line hw.Output, _ hw.OutputShape) error {
	w.log = append(w.log, string(line))
	return w.broken
}

func TestTimersFireInSilence(t *testing.T) {
	const late = "late = rule('r').expect('toy.psn == 2', 'item', within = 3 * ms)\nrecording(before = 1)\ntrigger(late)\noutput('gp_out', late)"
	source := &wire{rest: frames{silence(0), at(ms, ack(1, 1)), at(2*ms, ack(1, 2)), silence(5 * ms), silence(6 * ms), at(9*ms, ack(1, 3))}}
	result, files, err := recordFrom(t, late, source)
	equal(t, err, nil)
	equal(t, strings.Join(source.log, ", "), "prepare gp_out pulse_high, idle, frame, frame, idle, idle, gp_out")
	equal(t, files.String(), "2 3*")
	equal(t, files.frames[0][1].Time, epoch+6*ms)

	// The made-up trigger frame lets the recording replay.
	again, _, err := recordFrom(t, late, hw.Frames(files.frames[0]))
	equal(t, err, nil)
	equal(t, again.Recordings[0].Trigger, result.Recordings[0].Trigger)
}

func TestATimerFiresBeforeAnyFrame(t *testing.T) {
	_, files, err := recordFrom(t, "recording(before = 1)\ntimer(2 * ms, lambda: trigger())", &wire{rest: frames{silence(ms), silence(2 * ms), silence(4 * ms)}})
	equal(t, err, nil)
	equal(t, files.String(), "1*")
	equal(t, files.frames[0][0].Time, epoch+4*ms)
}

func TestDropsBeforeSilenceMakeAMissUnknown(t *testing.T) {
	lossy := silence(9 * ms)
	lossy.Lost = 2
	script := compile(t, runtime.Options{}, "rule('r').expect('toy', 'item', within = ms)")
	result, err := script.Verify(t.Context(), &wire{rest: frames{at(0, ack(1, 1)), lossy}}, runtime.RunOptions{})
	equal(t, err, nil)
	equal(t, [3]int{result.Dropped, result.Rules[0].Findings, result.Rules[0].Unknown}, [3]int{2, 0, 1})
}

func TestAFailedOutputEndsTheRunAndSaves(t *testing.T) {
	source := &wire{rest: frames{ack(1, 1), ack(1, 2), ack(1, 3)}, broken: errors.New("unplugged")}
	_, files, err := recordFrom(t, "trigger('item')\noutput('trig_out', 'toy.psn == 2')", source)
	equal(t, errors.Is(err, source.broken), true)
	equal(t, files.String(), "1 2")
}

// lingering is silent at its end until it is told to stop.
type lingering struct {
	hw.Source
	stop bool
}

func (l *lingering) Next(f *hw.Frame) error {
	if err := l.Source.Next(f); err == nil || l.stop {
		return err
	}
	time.Sleep(time.Millisecond)
	*f = hw.Frame{}
	return hw.ErrIdle
}

func TestStatusTellsWhereARunStands(t *testing.T) {
	const setup = "recording(buffer = 80)\ntrigger(sequence(counter('toy.qp == 0', 2), step(counter('toy', 5, per = 'toy.qp', within = 3 * ms))))"
	source := &lingering{Source: trace(numbered(10)...)}
	var seen []runtime.RecordStatus
	_, err := compile(t, runtime.Options{}, setup).Record(t.Context(), source, runtime.RecordOptions{
		Save: new(saved).save, Gauges: []string{"toy.psn > 7"},
		Watch: func(s runtime.RecordStatus) { seen, source.stop = append(seen, s), s.Frames == 10 },
	})
	equal(t, err, nil)
	s := seen[len(seen)-2]
	equal(t, fmt.Sprint(s.Phase, " ", s.Filled, s.Held, s.Bytes, s.Gauges), "armed 0.5 40 40 [3]")
	var standing []string
	for _, part := range s.Progress {
		if part.Goal > 0 {
			standing = append(standing, fmt.Sprintf("%d/%d x%d", part.Now, part.Goal, part.Attempts))
		}
	}
	equal(t, strings.Join(standing, ", "), "1/2 x1, 1/2 x1, 2/5 x2")
	equal(t, seen[len(seen)-1].Phase, "saving")
}
