package cli

import (
	"strings"
	"testing"

	"github.com/ibscript/ibscript/hw"
	"github.com/ibscript/ibscript/report/extract"
)

func TestAnExtractIsRemarkedOnBeyondTheLimit(t *testing.T) {
	for extra := range 2 {
		remark := remarkOn(extract.Extract{Pcapng: make([]byte, 1<<20+extra), Frames: 1, Reproduces: true})
		if strings.HasPrefix(remark, "is large") != (extra > 0) {
			t.Errorf("%d bytes past 1 MB: %q", extra, remark)
		}
	}
}

// endlessPipe repeats a frame.
type endlessPipe struct {
	hw.Capture
	data []byte
}

func (p *endlessPipe) Next(f *hw.Frame) error {
	*f = hw.Frame{Data: p.data}
	return nil
}

func TestAPipeIsHeldForItsOriginUpToTheLimit(t *testing.T) {
	const most = 256 // frames of 1 MB
	for _, frame := range []int{most, most + 1} {
		v := viewer{origin: timeOrigin{text: "far", frame: frame}}
		v.path = stdinPath
		_, err := v.findOrigin(&endlessPipe{data: make([]byte, 1<<20-heldOverhead)})
		if (err != nil) != (frame > most) || err != nil && !strings.Contains(err.Error(), "first 256 MB") {
			t.Errorf("frame %d: %v", frame, err)
		}
	}
}
