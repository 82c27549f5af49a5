package cli

import (
	"errors"
	"slices"
	"strconv"
	"time"

	"github.com/ibscript/ibscript/internal/dec"
	"github.com/ibscript/ibscript/internal/term"
	"github.com/ibscript/ibscript/report/show"
	"github.com/ibscript/ibscript/stdlib"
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

// timeFlag sets a time that may be negative.
func timeFlag(target **time.Duration) flagFunc {
	return flagFunc{"time", func(typed string) error {
		at, err := dec.ParseTime(typed)
		*target = &at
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

// portNumber is a UDP port, or 0 for the default.
type portNumber uint16

func (p *portNumber) Type() string { return "port" }

func (p *portNumber) String() string { return strconv.Itoa(int(*p)) }

func (p *portNumber) Set(text string) error {
	n, ok := dec.ParseNumber(text)
	if !ok || n == 0 || n > 65535 {
		return errors.New("a port is a number from 1 to 65535")
	}
	*p = portNumber(n)
	return nil
}

// specRelease is the value of --spec.
type specRelease string

var specReleases = map[specRelease]stdlib.Spec{"1.0": stdlib.Spec10, "1.1": stdlib.Spec11}

func (r *specRelease) String() string { return string(*r) }

func (*specRelease) Type() string { return "release" }

func (r *specRelease) Set(text string) error {
	if _, ok := specReleases[specRelease(text)]; !ok {
		return errors.New("use 1.0, or 1.1 for any later release")
	}
	*r = specRelease(text)
	return nil
}
