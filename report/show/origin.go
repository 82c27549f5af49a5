package show

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/ibscript/ibscript/hw"
	"github.com/ibscript/ibscript/internal/event"
	"github.com/ibscript/ibscript/lang"
	"github.com/ibscript/ibscript/runtime"
	"github.com/ibscript/ibscript/trace"
)

// Origin names a moment of a trace, from which to count time.
type Origin struct {
	text  string
	frame int // if it names one
}

// ParseOrigin reads "trigger", "mark", "mark:TEXT" or a frame's number.
func ParseOrigin(text string) (*Origin, error) {
	frame, _ := strconv.Atoi(text)
	if frame < 1 && text != "trigger" && text != "mark" && !strings.HasPrefix(text, "mark:") {
		return nil, errors.New("use trigger, mark, mark:TEXT or a frame's number")
	}
	return &Origin{text, frame}, nil
}

// at returns the origin's time, if a frame tells it.
func (o *Origin) at(raw *hw.Frame, f *lang.Frame) (time int64, found bool) {
	switch {
	case o.text == "trigger":
		return f.Time - f.SinceTrigger, true
	case o.frame > 0:
		return f.Time, f.Number == o.frame
	}
	_, wanted, _ := strings.Cut(o.text, ":")
	return f.Time, slices.ContainsFunc(raw.Comments, func(comment string) bool {
		return isMark(comment) && strings.Contains(strings.TrimPrefix(comment, event.MarkPrefix), wanted)
	})
}

// FindOrigin reads ahead to an origin, and sets [Selection.Origin]. It returns what to read in place
// of the capture, from its first frame. Closing that closes the capture.
func (s *Selection) FindOrigin(ctx context.Context, engine *runtime.Engine, source hw.Capture, origin *Origin) (hw.Capture, error) {
	if origin.text == "trigger" && event.ProvenanceOf(source.Info().Comments).TriggerTime == nil {
		return nil, errors.New("it is no recording with a trigger; give --relative-to a mark or a frame's number")
	}
	if fork := forkOf(source); fork != nil {
		defer fork.Close()
		return source, s.seek(ctx, engine, fork, origin)
	}
	index := trace.NewIndex(source, trace.Options{FramesOnly: true, Passive: true})
	err := s.seek(ctx, engine, source, origin, index)
	var t *trace.Trace
	if err == nil {
		t, err = index.Trace()
	}
	if err != nil {
		index.Close()
		return nil, err
	}
	return rewound{t.Replay(source), index}, nil
}

// forkOf returns a second reader of a file, or nil for a stream.
func forkOf(source hw.Capture) hw.Capture {
	file, ok := source.(interface{ Fork() hw.Source })
	if !ok {
		return nil
	}
	fork, _ := file.Fork().(hw.Capture)
	return fork
}

func (s *Selection) seek(ctx context.Context, engine *runtime.Engine, source hw.Source, origin *Origin, others ...runtime.Consumer) error {
	found := false
	query := runtime.Query{AfterFrame: func(raw *hw.Frame, f *lang.Frame) error {
		at, isOrigin := origin.at(raw, f)
		if !isOrigin {
			return nil
		}
		s.Origin, found = time.Duration(at), true
		return runtime.ErrStop
	}}
	summary, err := engine.Run(ctx, source, append(others, query.Visitor(nil))...)
	switch {
	case found || err != nil:
		return err
	case !summary.Complete:
		return errors.New(summary.Problem)
	}
	return fmt.Errorf("--relative-to %q is not among its %s", origin.text, event.Plural(summary.Frames, "frame"))
}

type rewound struct {
	hw.Capture
	index *trace.Index
}

func (r rewound) Close() error {
	r.index.Close()
	return r.Capture.Close()
}
