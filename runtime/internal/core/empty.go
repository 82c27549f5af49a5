package core

import (
	"errors"
	"fmt"
	"slices"
	"strings"
)

// A figure of an empty histogram is None, and Starlark lets no other value stand in a comparison with a number.
// So a budget such as h.max < 5 * us is an error there. That is the trace's lack and no fault of the script,
// so it ends only the call, and the run is inconclusive. The same goes for the times and the bytes that a dump lacks.

// NeededUnknownBytes is why a handler could not judge an event of a dump.
const NeededUnknownBytes = "a handler needed bytes that are x or z"

// excuse reports whether a call's error came from using a value that the trace lacks, and then notes the doubt.
func (r *Run) excuse(err error) bool {
	failure, ok := errors.AsType[*ScriptError](err)
	if !ok || len(failure.Calls) == 0 {
		return false
	}
	// Starlark's errors have no types. A missing attribute is another mistake, since a number has none either.
	// But unknown bytes may hide a whole header, or keep the trackers from adding theirs.
	obscured := r.Current != nil && r.Current.Shape.HasUnknown
	if !strings.Contains(failure.Message, "NoneType") || strings.HasPrefix(failure.Message, "NoneType has no .") && !obscured {
		return false
	}
	var advice string
	switch {
	case r.EmptyHistogram != nil:
		r.Doubt, advice = fmt.Sprintf("the histogram %q had no values", *r.EmptyHistogram), "a rule's budget(…) judges each figure by itself"
	case obscured, r.Pump != nil && r.Pump.TrackedUnknown:
		r.Doubt, advice = NeededUnknownBytes, "ask for known(…) in its condition"
	case r.Bus.Untimed:
		r.Doubt, advice = "a handler needed a time, and the dump has none", "test capture().timed first"
	default:
		return false
	}
	place := fmt.Sprint(failure.Calls[len(failure.Calls)-1])
	if !slices.Contains(r.excused, place) {
		r.excused = append(r.excused, place)
		r.Notes = append(r.Notes, fmt.Sprintf("%s: %s, so the function ended here (%s); %s", place, r.Doubt, failure.Message, advice))
	}
	return true
}
