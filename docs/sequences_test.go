package docs_test

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/ibscript/ibscript/hw"
	"github.com/ibscript/ibscript/lang"
	"github.com/ibscript/ibscript/runtime"
)

const letters = `
header letters {
    at frame.data when frame.link_type == 147
    keyed  u8
    if keyed == 1 {
        key u8
    }
    names  rest
}`

var timelineEvent = regexp.MustCompile(`^([A-Z]+)(?:@(\d+))?(?::(.))?(!?)$`)

func timeline(t *testing.T, events string) (frames []hw.Frame, marked []int) {
	t.Helper()
	for _, word := range strings.Fields(events) {
		parts := timelineEvent.FindStringSubmatch(word)
		if parts == nil {
			t.Fatalf("%q is no event", word)
		}
		time, _ := strconv.ParseInt(parts[2], 10, 64)
		frames = append(frames, hw.Frame{LinkType: 147, Time: time, Data: append([]byte{byte(len(parts[3]))}, parts[3]+parts[1]...)})
		if parts[4] != "" {
			marked = append(marked, len(frames))
		}
	}
	return frames, marked
}

func TestTimelinesAreTrue(t *testing.T) {
	program, err := lang.Compile(lang.Options{}, lang.Source{Name: "letters.dec", Text: letters})
	if err != nil {
		t.Fatal(err)
	}
	engine, err := runtime.New(runtime.Config{Program: program})
	if err != nil {
		t.Fatal(err)
	}
	count := 0
	for _, block := range languageBlocks(t, "sequences.md", "timeline") {
		for line := range strings.Lines(strings.TrimSpace(block.Text)) {
			line, _, _ = strings.Cut(line, "#")
			pattern, events, _ := strings.Cut(line, "  ")
			if !strings.HasPrefix(pattern, "expect") {
				pattern = fmt.Sprintf("never(%s)", pattern)
			}
			script, err := engine.CompileSource(runtime.Options{}, lang.Source{Name: "timeline", Text: `KEY = "letters.key"
A, B, C, X = ["letters.names contains '%s'" % name for name in "ABCX".elems()]
rule("r").` + pattern})
			if err != nil {
				t.Fatal(err)
			}
			frames, want := timeline(t, events)
			result, err := script.Verify(t.Context(), hw.Frames(frames), runtime.RunOptions{})
			if err != nil {
				t.Fatal(err)
			}
			var got []int
			for _, f := range result.Findings {
				got = append(got, f.Frame)
			}
			count++
			if !slices.Equal(got, want) {
				t.Errorf("%s: matches at events %v", line, got)
			}
		}
	}
	if count == 0 {
		t.Error("found no timeline")
	}
}
