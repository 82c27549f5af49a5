package runtime

import "github.com/ibscript/ibscript/internal/event"

type (
	// Tracker describes Go code that remembers earlier packets: the extern headers that it
	// Supplies, the headers that it Reads, and how to Start it. It runs only if a header of its is needed.
	Tracker = event.Tracker
	// Tracking is a tracker at work on one trace. Bind chooses what it does with the packets of
	// a shape, before any rule sees them, and Finish emits what is open at the end.
	Tracking = event.Tracking
	// Keeper is a Tracking that can Store what a recorder's next run is to Restore, so
	// that the fields which its Tracker calls Lasting keep their meaning.
	Keeper = event.Keeper
	// Feed is what a tracker may use of its run: the Program and Decoder, the clock (Now, After,
	// Set, Cancel), and Later and Emit for the events that it completes.
	Feed = event.Feed
	// Alarm calls Ring at a time of the trace.
	Alarm = event.Alarm

	// Declarer names the Builtins with which scripts tell trackers what a trace cannot show, and
	// the Keywords with which tests do. New makes the state of one run, so runs share nothing.
	Declarer = event.Declarer
	// Declarations is that state. Declare takes each call, and Link follows the top level, when every
	// decoder is known. A tracker then gets it from its Feed. A scan has one that was told nothing.
	Declarations = event.Declarations
	// Constant is a value that a [Declarer] offers to conditions.
	Constant = event.Constant
	// Declaration is a call's Name, Args and Kwargs. It may be a Keyword, or Outer: made by a test or console.
	// Read places the problems of a string among its arguments in the script.
	Declaration = event.Declaration
)
