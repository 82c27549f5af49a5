package cli

import (
	"errors"
	"time"

	"github.com/ibscript/ibscript/internal/dec"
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
