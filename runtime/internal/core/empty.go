package core

import (
	"errors"
	"fmt"
	"strings"
)

// A figure of an empty histogram is None, and Starlark lets no value stand in a comparison with a number.
// So a budget such as h.max < 5 * us is an error there. That is the trace's lack and no fault of the script,
// so in on_finish it ends only the function, and the run is inconclusive.

// DuringFinish names the calls of the functions given to on_finish.
const DuringFinish = "on_finish"

// excuse reports whether a call's error came from using an empty histogram's figure, and then notes the doubt.
func (r *Run) excuse(err error, during string) bool {
	failure, ok := errors.AsType[*ScriptError](err)
	if !ok || during != DuringFinish || r.EmptyHistogram == nil || len(failure.Calls) == 0 {
		return false
	}
	// Starlark's errors have no types. A missing attribute is another mistake, since a number has none either.
	if !strings.Contains(failure.Message, "NoneType") || strings.HasPrefix(failure.Message, "NoneType has no .") {
		return false
	}
	r.Doubt = fmt.Sprintf("the histogram %q has no values", *r.EmptyHistogram)
	r.Notes = append(r.Notes, fmt.Sprintf("%s: %s, so this line and the rest of its function could not be judged; a rule's budget(…) judges each figure by itself",
		failure.Calls[len(failure.Calls)-1], r.Doubt))
	return true
}
