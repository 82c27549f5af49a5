package show_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/ibscript/ibscript/report/show"
	"github.com/ibscript/ibscript/runtime"
)

func TestAWindowChoosesEventsAndEndsTheReading(t *testing.T) {
	for name, c := range map[string]struct {
		options show.Options
		origin  time.Duration
		ids     string
		read    int
	}{
		"whole":   {ids: "\x01\x02\x03\x04\x05", read: 5},
		"frames":  {options: show.Options{Window: show.Window{Frames: show.FrameRanges{{First: 2, Last: 3}}}}, ids: "\x02\x03", read: 3},
		"limit":   {options: show.Options{Filters: []string{"sensor.celsius > 10"}, Window: show.Window{Limit: 2}}, ids: "\x02\x03", read: 3},
		"filters": {options: show.Options{Filters: []string{"sensor.id == 1 || sensor.id == 4", "sensor.celsius > 10"}}, ids: "\x04", read: 5},
		"times": {
			options: show.Options{Window: show.Window{From: new(-time.Second), To: new(time.Duration(0))}},
			origin:  2 * time.Second, ids: "\x02\x03", read: 4,
		},
	} {
		engine := sensors()
		c.options.Fields = []string{"sensor.id"}
		selection, err := show.Select(engine.Program(), c.options)
		if err != nil {
			t.Fatal(err)
		}
		selection.Origin = c.origin
		var ids strings.Builder
		summary, err := engine.Run(t.Context(), readings(10, 20, 30, 40, 50), selection.RawWriter(&ids))
		if err != nil || ids.String() != c.ids || summary.Frames != c.read {
			t.Errorf("%s: got %q from %d frames: %v", name, ids.String(), summary.Frames, err)
		}
	}
}

func TestJSONIsWholeAfterAFailure(t *testing.T) {
	selection, err := show.Select(sensors().Program(), show.Options{})
	if err != nil {
		t.Fatal(err)
	}
	var out bytes.Buffer
	selection.Printer(&out, show.Style{Format: show.JSON}).Abort(runtime.Summary{}, errors.New("no decoder"))
	var document struct{ Problem string }
	if err := json.Unmarshal(out.Bytes(), &document); err != nil || document.Problem != "no decoder" {
		t.Errorf("%v in %s", err, &out)
	}
}
