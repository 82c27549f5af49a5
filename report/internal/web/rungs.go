package web

import (
	"slices"

	"github.com/ibscript/ibscript/internal/handle"
	"github.com/ibscript/ibscript/trace"
)

// The levels of frames, of the headers of whole messages, and of what explains a gap.
const packetLevel, messageLevel, episodeLevel = "packet", "message", "episode"

// IndexOptions returns the least that an index must keep for [Ladders] and [ReadFrames].
func IndexOptions() trace.Options {
	return trace.Options{Levels: []string{packetLevel, episodeLevel}, Decoded: []string{messageLevel}, NoFindings: true}
}

// ReadFrames describes some frames, by their numbers.
//
// keep says how many of a frame's first bytes to keep, given the fields that are held so far. For 0, or if keep is nil,
// the frame has neither bytes nor fields, and is only a rung.
func ReadFrames(index *trace.Trace, numbers []int, keep func(frame, fieldsHeld int) int) (map[int]*Frame, error) {
	d, err := newDescriber(index)
	if err != nil {
		return nil, err
	}
	numbers = slices.Compact(slices.Sorted(slices.Values(numbers))) // which suits the index
	frames, fieldsHeld := map[int]*Frame{}, 0
	for _, n := range numbers {
		kept := 0
		if keep != nil {
			kept = keep(n, fieldsHeld)
		}
		for p, err := range index.Events(packetLevel, n, n) {
			if err != nil {
				return nil, err
			}
			frames[n], err = d.describe(handle.Of(p), kept)
			if err != nil {
				return nil, err
			}
			fieldsHeld += len(frames[n].Fields)
		}
	}
	return frames, d.addMessages(index, numbers, frames)
}

// addMessages finds the messages that begin at the frames. It asks the index once for each cluster of them.
func (d *describer) addMessages(index *trace.Trace, numbers []int, frames map[int]*Frame) error {
	const clusterGap = 256
	for len(numbers) > 0 {
		n := 1
		for n < len(numbers) && numbers[n]-numbers[n-1] < clusterGap {
			n++
		}
		first, last := numbers[0], numbers[n-1]
		for event, err := range index.Events(messageLevel, first, last) {
			if err != nil {
				return err
			}
			message := handle.Of(event)
			if len(message.Frames) > 0 && message.Frames[0] >= first && frames[message.Frames[0]] != nil {
				d.addMessage(frames[message.Frames[0]], message)
			}
		}
		numbers = numbers[n:]
	}
	return nil
}
