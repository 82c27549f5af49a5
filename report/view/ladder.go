package view

import (
	"github.com/ibscript/ibscript/internal/handle"
	"github.com/ibscript/ibscript/report/internal/web"
)

const rungsAround = 40 // on each side of a ladder's frame

type ladderAnswer struct {
	Ladder *web.Ladder        `json:"ladder"`
	Frames map[int]*web.Frame `json:"frames"`
}

// drawLadder gives the part of a conversation that lies around a frame.
func drawLadder(c *call) (ladderAnswer, error) {
	frame, err := c.frame()
	if err != nil {
		return ladderAnswer{}, err
	}
	ladders, err := web.Ladders(c.trace, [][]int{{frame}}, rungsAround, rungsAround)
	if err != nil {
		return ladderAnswer{}, err
	}
	frames, err := web.ReadFrames(c.trace, ladders[0].Frames(), nil)
	if err != nil {
		return ladderAnswer{}, err
	}
	compass := web.NewCompass(c.program()) // so that each arrow points as its row's does
	for number, rung := range frames {
		p, err := c.trace.Packet(number)
		if err != nil {
			return ladderAnswer{}, err
		}
		rung.Back = compass.Of(handle.Of(p)).Back
	}
	return ladderAnswer{ladders[0], frames}, nil
}
