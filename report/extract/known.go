package extract

import "github.com/ibscript/ibscript/runtime"

type place struct {
	rule  string
	frame int
}

// grade is the findings of a rule that share one allowance in a result's list.
type grade struct {
	rule     string
	severity runtime.Severity
	waived   bool
}

// knownFindings are those of the whole trace.
type knownFindings struct {
	gravest map[place]runtime.Severity
	// cutAfter is the last listed frame of each grade that has more findings.
	cutAfter map[grade]int
}

func newKnownFindings(result *runtime.Result) knownFindings {
	known := knownFindings{map[place]runtime.Severity{}, map[grade]int{}}
	last := map[grade]int{}
	for _, f := range result.Findings {
		at := place{f.Rule, f.Frame}
		if !known.lists(at, f.Severity) {
			known.gravest[at] = f.Severity
		}
		last[grade{f.Rule, f.Severity, f.Waived}] = f.Frame
	}
	for _, rule := range result.Rules {
		for _, u := range rule.Unlisted {
			g := grade{rule.ID, u.Severity, u.Waived}
			known.cutAfter[g] = last[g]
		}
	}
	return known
}

func (k knownFindings) lists(at place, severity runtime.Severity) bool {
	gravest, ok := k.gravest[at]
	return ok && gravest <= severity
}

// mayHave says whether the trace may have, at a frame, a finding as grave as one of a selection.
func (k knownFindings) mayHave(f runtime.Finding, frame int) bool {
	last, cut := k.cutAfter[grade{f.Rule, f.Severity, f.Waived}]
	return k.lists(place{f.Rule, frame}, f.Severity) || cut && frame > last
}
