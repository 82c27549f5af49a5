package runtime

import "github.com/ibscript/ibscript/runtime/internal/event"

type (
	// Tracker describes Go code that remembers earlier packets: the extern headers that it
	// Supplies, the headers that it Reads, and how to Start it. It runs only if a header of its is needed.
	Tracker = event.Tracker
	// Tracking is a tracker at work on one trace. Bind chooses what it does with the packets of
	// a shape, before any rule sees them, and Finish emits what is open at the end.
	Tracking = event.Tracking
	// Feed is what a tracker may use of its run: the Program and Decoder, the clock (Now, After,
	// Set, Cancel), and Later and Emit for the events that it completes.
	Feed = event.Feed
	// Alarm calls Ring at a time of the trace.
	Alarm = event.Alarm
)
