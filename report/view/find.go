package view

import (
	"cmp"
	"strconv"
	"strings"

	"github.com/ibscript/ibscript/internal/dec"
	"github.com/ibscript/ibscript/internal/handle"
	"github.com/ibscript/ibscript/internal/term"
)

// A place is where the page is to go. Its Frame is 0 if there is no such place.
type place struct {
	Frame int `json:"frame"`
	Event int `json:"event"`
}

// findRow finds the first row that meets a condition, from an event on, forward or back.
func findRow(c *call) (place, error) {
	level, chosen, err := c.choice()
	if err != nil {
		return place{}, err
	}
	text, backward := c.text("find"), c.text("back") != ""
	conditionErr := c.checkOn(level, text)
	from, fromErr := c.number("event", 0)
	if err := cmp.Or(conditionErr, fromErr); err != nil {
		return place{}, err
	}
	chosen.condition = strings.TrimSuffix(enclose(text)+" && "+chosen.condition, " && ")
	query, err := c.queryOf(chosen)
	if err != nil {
		return place{}, err
	}
	for now := c.reading; ; {
		ordinal, err := now.trace.Find(c.ctx, query, from, backward)
		switch {
		case err != nil:
			return place{}, err
		case ordinal >= 0:
			p, err := now.trace.Event(level.Name, ordinal)
			if err != nil {
				return place{}, err
			}
			return place{p.Frame.Number, ordinal}, nil
		case backward || now.done:
			return place{}, nil
		}
		// The match may be among what is still to be read.
		seen := now.trace
		from = max(from, seen.Count(level.Name))
		now, err = c.session.await(c.ctx, func(r reading) bool { return r.trace != seen })
		if err != nil {
			return place{}, err
		}
	}
}

// findPlace reads what a user wants to go to: a frame's number, a time since the first frame, or "trigger".
func findPlace(c *call) (place, error) {
	text := strings.ToLower(strings.TrimSpace(c.text("to")))
	if text == "trigger" {
		final, err := c.session.await(c.ctx, func(r reading) bool { return r.trigger() > 0 })
		if err == nil && final.trigger() == 0 {
			err = refuse("this capture has no trigger; a recording by ibscript record has one")
		}
		return place{Frame: final.trigger()}, err
	}
	if frame, err := strconv.Atoi(strings.NewReplacer(",", "", "_", "").Replace(text)); err == nil {
		if frame < 1 || c.done && frame > c.trace.Len() {
			return place{}, c.noSuchFrame(frame)
		}
		return place{Frame: frame}, nil
	}
	if c.untimed() {
		return place{}, refuse("this dump has no times; give a frame's number")
	}
	moment, err := dec.ParseTime(text)
	if err != nil {
		return place{}, refuse("give a frame's number, a time with its unit such as 1.5ms, or the word trigger")
	}
	return c.placeAt(moment.Nanoseconds())
}

// placeAt finds the first frame at or after a time, and waits for it if need be.
func (c *call) placeAt(moment int64) (place, error) {
	now, err := c.session.await(c.ctx, func(r reading) bool { return r.trace.Duration() >= moment })
	if err != nil {
		return place{}, err
	}
	frame, err := now.frameAt(moment)
	if err == nil && frame == 0 {
		err = refuse("the capture ends at %s", dec.FormatDuration(now.trace.Duration()))
	}
	return place{Frame: frame}, err
}

func (c *call) noSuchFrame(frame int) error {
	return refuse("there is no frame %d among the capture's %s", frame, term.Count(c.trace.Len(), "frame"))
}

// frame reads the number of a frame that the trace has.
func (c *call) frame() (int, error) {
	frame, err := c.number("frame", 0)
	if err == nil && (frame < 1 || frame > c.trace.Len()) {
		err = c.noSuchFrame(frame)
	}
	return frame, err
}

// event reads an event by its level and ordinal, or else a packet by its frame.
func (c *call) event() (*dec.Packet, error) {
	level, levelErr := c.level()
	ordinal, err := c.number("event", -1)
	if err := cmp.Or(levelErr, err); err != nil {
		return nil, err
	}
	if ordinal < 0 {
		frame, err := c.frame()
		if err != nil {
			return nil, err
		}
		level, ordinal = c.program().Levels()[0], frame-1
	}
	if ordinal >= c.trace.Count(level.Name) {
		return nil, refuse("the level %s has no event %d", level.Name, ordinal)
	}
	p, err := c.trace.Event(level.Name, ordinal)
	if err != nil {
		return nil, err
	}
	return handle.Of(p), nil
}
