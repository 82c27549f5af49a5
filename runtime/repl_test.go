package runtime_test

import (
	"context"
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/ibscript/ibscript/internal/console"
	"github.com/ibscript/ibscript/internal/handle"
	"github.com/ibscript/ibscript/lang"
	"github.com/ibscript/ibscript/runtime"
)

// printHook lets a test act when a statement prints.
type printHook func(text string)

func (f printHook) Write(text []byte) (int, error) {
	f(string(text))
	return len(text), nil
}

func newConsole(t *testing.T, printed printHook) console.Console {
	program, err := lang.Compile(lang.Options{}, lang.Source{Name: "lamp.dec", Text: `
enum shade {
    1 RED
}
header lamp {
    at frame.data when frame.link_type == 147
    shade  u8 as shade
    watts  u8
}
alias old.lamp.power = lamp.watts
`})
	if err != nil {
		t.Fatal(err)
	}
	engine, err := runtime.New(runtime.Config{Program: program})
	if err != nil {
		t.Fatal(err)
	}
	return handle.Of(engine).Console(console.Options{Output: printed})
}

func TestConsoleCompletes(t *testing.T) {
	session := newConsole(t, func(string) {})
	if err := session.Feed(t.Context(), `bulb = packet(lamp = {"watts": 60}); bulbs = trace([bulb])`); err != nil {
		t.Fatal(err)
	}
	for line, want := range map[string][]string{
		"x = open_t":          {"x = open_trace"},
		"len(bul":             {"len(bulb", "len(bulbs"},
		"bulbs.sel":           {"bulbs.select"},
		"bulb.lamp.":          {"bulb.lamp.shade", "bulb.lamp.watts"},
		"frame(1).lamp.w":     {"frame(1).lamp.watts"},
		"    each.lamp.w":     {"    each.lamp.watts"},
		"packet(la":           {"packet(lamp"},
		`count("lamp.s`:       {`count("lamp.shade`},
		`count("shade == RE`:  {`count("shade == RECEIVE`, `count("shade == RED`},
		`count('old.lamp.p`:   {`count('old.lamp.power`},
		`count("lamp") + sel`: {`count("lamp") + select`},
		"bulb.nothing.here.":  nil,
		"..":                  nil,
	} {
		head, got := session.Complete(line)
		for i := range got {
			got[i] = head + got[i]
		}
		if !slices.Equal(got, want) {
			t.Errorf("%s: got %q, want %q", line, got, want)
		}
	}
}

func TestConsoleOutlivesAnInterruptedLoop(t *testing.T) {
	ctx, interrupt := context.WithCancel(t.Context())
	defer interrupt()
	var output strings.Builder
	session := newConsole(t, func(text string) {
		output.WriteString(text)
		interrupt()
	})
	var err error
	for _, line := range []string{"n = 0", "while True:", "    n += 1", "    if n == 5: print('running')", ""} {
		err = errors.Join(err, session.Feed(ctx, line))
	}
	if !errors.Is(err, context.Canceled) {
		t.Fatalf("the loop ended with %v", err)
	}
	if err := session.Feed(t.Context(), "n >= 5, len(trace([packet(lamp = {})]).select('lamp'))"); err != nil || output.String() != "running\n(True, 1)\n" {
		t.Errorf("got %q and %v", output.String(), err)
	}
}
