package cli

import (
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/ibscript/ibscript/hw"
	"github.com/ibscript/ibscript/internal/event"
	"github.com/ibscript/ibscript/internal/term"
)

// maxHeld bounds the memory for what a pipe gives before the origin of time.
const maxHeld, heldOverhead = 256 << 20, 200

// timeOrigin is the value of --relative-to.
type timeOrigin struct {
	text   string
	frame  int   // if it names one
	offset int64 // from the first frame, once it is found
}

func (o *timeOrigin) Type() string   { return "origin" }
func (o *timeOrigin) String() string { return o.text }

func (o *timeOrigin) Set(text string) error {
	frame, _ := strconv.Atoi(text)
	if frame < 1 && text != "trigger" && text != "mark" && !strings.HasPrefix(text, "mark:") {
		return errors.New("use trigger, mark, mark:TEXT or a frame's number")
	}
	*o = timeOrigin{text: text, frame: frame}
	return nil
}

// isMark reports whether a frame's comment is one: all are, except the trigger's.
func isMark(comment string) bool { return !strings.HasPrefix(comment, event.TriggerPrefix) }

// timeAt returns the origin's time, if a frame tells it.
func (o *timeOrigin) timeAt(number int, f *hw.Frame, trigger *int64) (int64, bool) {
	switch {
	case o.text == "trigger":
		return *trigger, true
	case o.frame > 0:
		return f.Time, number == o.frame
	}
	_, wanted, _ := strings.Cut(o.text, ":")
	return f.Time, slices.ContainsFunc(f.Comments, func(comment string) bool {
		return isMark(comment) && strings.Contains(strings.TrimPrefix(comment, event.MarkPrefix), wanted)
	})
}

// canReread reports whether the trace is a file, which may be opened again.
func (v *viewer) canReread() bool {
	info, err := os.Stat(v.path)
	return v.path != stdinPath && !v.ports.given() && err == nil && info.Mode().IsRegular()
}

// findOrigin reads ahead to the origin of time, and returns the trace from its start.
func (v *viewer) findOrigin(reader hw.Capture) (hw.Source, error) {
	o, trigger := &v.origin, v.provenance.TriggerTime
	switch {
	case o.text == "":
		return reader, nil
	case o.text == "trigger" && trigger == nil:
		return nil, errors.New("it is no recording with a trigger; give --relative-to a mark or a frame's number")
	}
	ahead, replay := reader, &heldFrames{Capture: reader}
	if v.canReread() {
		var err error
		if ahead, err = hw.Open(v.path); err != nil {
			return nil, err
		}
		defer ahead.Close()
	}
	var f hw.Frame
	var start int64
	for number, held := 1, 0; held < maxHeld; number++ {
		if err := ahead.Next(&f); errors.Is(err, io.EOF) {
			return nil, fmt.Errorf("--relative-to %q is not among its %s", o.text, term.Count(number-1, "frame"))
		} else if err != nil {
			return nil, err
		}
		if number == 1 {
			start = f.Time
		}
		if ahead == reader {
			replay.held, held = append(replay.held, f.Clone()), held+len(f.Data)+heldOverhead
		}
		if at, found := o.timeAt(number, &f, trigger); found {
			o.offset = at - start
			return replay, nil
		}
	}
	return nil, fmt.Errorf("--relative-to %q is not within its first %d MB; save the stream to a file", o.text, maxHeld>>20)
}

// heldFrames yields the frames that were read ahead, and then the rest.
type heldFrames struct {
	hw.Capture
	held []hw.Frame
}

func (h *heldFrames) Next(f *hw.Frame) error {
	if len(h.held) == 0 {
		return h.Capture.Next(f)
	}
	*f, h.held = h.held[0], h.held[1:]
	return nil
}
