package html

import (
	"maps"
	"slices"

	"github.com/ibscript/ibscript/internal/handle"
	"github.com/ibscript/ibscript/trace"
)

// The levels of frames, and of the headers of whole messages.
const packetLevel, messageLevel = "packet", "message"

// IndexOptions returns the least that an index must keep for [Verification.Add].
func IndexOptions() trace.Options {
	return trace.Options{Levels: []string{packetLevel}, Decoded: []string{messageLevel}, NoFindings: true}
}

// readRungs describes the frames of the ladders' steps. It reads them in their order, which suits the index.
func readRungs(index *trace.Trace, ladders []*ladder) error {
	d, err := newDescriber(handle.Of(index.Program()))
	if err != nil {
		return err
	}
	rungs, isAnchor := map[int]*frame{}, map[int]bool{}
	for _, l := range ladders {
		for _, s := range l.Steps {
			rungs[s.Frame] = nil
		}
		for _, n := range l.anchors {
			isAnchor[n] = true
		}
	}
	numbers := slices.Sorted(maps.Keys(rungs))
	for _, n := range numbers {
		for p, err := range index.Events(packetLevel, n, n) {
			if err != nil {
				return err
			}
			rungs[n] = d.describe(handle.Of(p), isAnchor[n])
		}
	}
	for _, l := range ladders {
		for i := range l.Steps {
			l.Steps[i].rung = rungs[l.Steps[i].Frame]
		}
	}
	return d.addMessages(index, numbers, rungs)
}

// addMessages finds the messages that begin at the rungs. It asks the index once for each cluster of frames.
func (d *describer) addMessages(index *trace.Trace, numbers []int, rungs map[int]*frame) error {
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
			if len(message.Frames) > 0 && message.Frames[0] >= first && rungs[message.Frames[0]] != nil {
				d.addMessage(rungs[message.Frames[0]], message)
			}
		}
		numbers = numbers[n:]
	}
	return nil
}
