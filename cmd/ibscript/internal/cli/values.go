package cli

import (
	"errors"
	"slices"
	"strconv"
	"time"

	"github.com/ibscript/ibscript/internal/dec"
	"github.com/ibscript/ibscript/internal/term"
	"github.com/ibscript/ibscript/report/show"
)

// timeLimit is a flag's length of time, or 0 for none.
type timeLimit time.Duration

func (t *timeLimit) Type() string { return "duration" }

func (t *timeLimit) String() string {
	if *t == 0 {
		return "0"
	}
	return time.Duration(*t).String()
}

func (t *timeLimit) Set(text string) error {
	limit, err := dec.ParseTime(text)
	if err != nil {
		return err
	}
	if limit < 0 {
		return errors.New("the time is negative")
	}
	*t = timeLimit(limit)
	return nil
}

// positive is a flag's count, or 0 if it was not given.
type positive int

func (p *positive) Type() string { return "int" }

func (p *positive) String() string { return strconv.Itoa(int(*p)) }

func (p *positive) Set(text string) error {
	n, err := strconv.Atoi(text)
	if err != nil || n < 1 {
		return errors.New("give a number from 1 up")
	}
	*p = positive(n)
	return nil
}

// flagFunc is a flag that is only ever set.
type flagFunc struct {
	kind string
	set  func(string) error
}

func (flagFunc) String() string { return "" }

func (f flagFunc) Type() string { return f.kind }

func (f flagFunc) Set(text string) error { return f.set(text) }

// framesFlag adds to a list of frames.
func framesFlag(target *show.FrameRanges) flagFunc {
	return flagFunc{"frames", func(list string) error {
		ranges, err := show.ParseFrames(list)
		*target = append(*target, ranges...)
		return err
	}}
}

// colorMode is the value of --color.
type colorMode string

var colorModes = []string{"auto", "always", "never"}

func (m *colorMode) Type() string { return "string" }

func (m *colorMode) String() string { return string(*m) }

func (m *colorMode) Set(text string) error {
	if !slices.Contains(colorModes, text) {
		return errors.New("use auto, always or never")
	}
	*m = colorMode(text)
	return nil
}

func (m *colorMode) apply(streams ...*term.Output) {
	for _, stream := range streams {
		if *m != "auto" {
			stream.Enabled = *m == "always"
		}
	}
}
