package logging

import (
	"cmp"
	"fmt"
	"log/slog"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/ibscript/ibscript/internal/dec"
)

// Level is a verbosity from Error to Trace. The zero value is unset, and lets nothing through.
type Level int

// The levels, with the numbers that users give.
const (
	Error Level = iota + 1
	Warning
	Info
	Debug
	Trace
)

// SlogTrace is Trace as log/slog numbers it.
const SlogTrace = slog.LevelDebug - 4

// LevelNames is in the order of the levels.
var LevelNames = []string{"error", "warning", "info", "debug", "trace"}

var thresholds = [...]slog.Level{math.MaxInt, slog.LevelError, slog.LevelWarn, slog.LevelInfo, slog.LevelDebug, SlogTrace}

// ParseLevel reads a level's number or name.
func ParseLevel(text string) (Level, error) {
	for i, name := range LevelNames {
		if strings.EqualFold(text, name) || text == strconv.Itoa(i+1) {
			return Level(i + 1), nil
		}
	}
	advice := "use 1 to 5, or error, warning, info, debug or trace"
	return 0, fmt.Errorf("there is no log level %q; %s", text, cmp.Or(dec.Suggest(text, LevelNames), advice))
}

// levelOf rounds one of slog's levels down to one of ours.
func levelOf(level slog.Level) Level {
	if at := slices.IndexFunc(thresholds[Error:], func(threshold slog.Level) bool { return level >= threshold }); at >= 0 {
		return Error + Level(at)
	}
	return Trace
}

func (l Level) String() string {
	if l == 0 {
		return ""
	}
	return LevelNames[l-1]
}

// Set makes a Level the value of a flag.
func (l *Level) Set(text string) (err error) {
	*l, err = ParseLevel(text)
	return err
}

// Type names the value in a flag's help.
func (*Level) Type() string { return "level" }
