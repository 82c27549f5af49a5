package runtime

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/ibscript/ibscript/internal/event"
	"github.com/ibscript/ibscript/runtime/internal/judge"
)

// conclude reaches the verdict on what the rules of a run have counted.
func conclude(board *judge.Scoreboard, end judge.Ending) *Result {
	result := &Result{
		Frames: end.Frames, Complete: end.Complete, Offset: end.Offset, Problem: end.Problem, Dropped: end.Dropped, Evicted: end.Evicted,
		Files: end.Files, Notes: end.Notes, Caveats: addNew(nil, end.Caveats), Rules: []RuleResult{}, FailOn: Severity(board.FailOn),
		Metrics:    convertAll(board.Metrics, func(m judge.Metric) Metric { return Metric(m) }),
		Marks:      convertAll(board.Marks, func(m judge.Mark) Mark { return Mark{m.Frame, m.Time, m.Text, clockOf(&end.Trace)} }),
		Histograms: convertAll(board.Histograms, newHistogram),
		Coverage:   convertAll(board.Groups, newCoverGroup),
	}
	var findings []judge.Finding
	var doubts []string
	for _, rule := range board.Rules {
		counts, listed := concludeRule(board, rule, end.Last)
		result.Rules, findings = append(result.Rules, counts), append(findings, listed...)
		result.Caveats = addNew(result.Caveats, rule.Caveats)
		if board.RuleWaiver(rule.ID) == "" {
			doubts = addNew(doubts, rule.Doubts)
		}
	}
	slices.SortStableFunc(findings, func(a, b judge.Finding) int { return a.Frame - b.Frame })
	result.Findings = append([]Finding{}, convertAll(findings, newFinding)...)
	for i := range result.Findings {
		f := &result.Findings[i]
		f.File, f.FileFrame = end.Files.Locate(f.Frame)
		f.Clock = clockOf(&end.Trace)
	}

	if board.Marked > len(board.Marks) {
		result.Notes = append(result.Notes, fmt.Sprintf("only the first %d of %d marks are listed", len(board.Marks), board.Marked))
	}
	result.Notes = append(result.Notes, board.WaiverNotes(findings)...)
	if end.Evicted > 0 {
		result.Notes = append(result.Notes, fmt.Sprintf("%s had to be evicted at the limit of %d, so a match may have been missed; raise --max-keys",
			event.Plural(end.Evicted, "key"), end.MaxKeys))
	}
	result.Doubt = result.doubt(cmp.Or(end.Doubt, strings.Join(doubts, "; ")))
	result.decide()
	return result
}

// doubt says why the trace cannot pass, given what the source and the rules have stated.
func (r *Result) doubt(stated string) string {
	switch {
	case r.Offset != nil && r.Files != nil:
		return "a file of the trace is cut or damaged"
	case !r.Complete:
		return "the trace was not read to its end"
	case stated != "":
		return stated
	case len(r.Rules) == 0:
		return "the script declares no rule"
	case !slices.ContainsFunc(r.Rules, func(rule RuleResult) bool { return rule.Exercised > 0 }):
		return "no rule was exercised"
	}
	return ""
}

func (r *Result) decide() {
	switch {
	case slices.ContainsFunc(r.Rules, func(rule RuleResult) bool { return rule.Failed }):
		r.Verdict = Fail
	case r.Doubt != "":
		r.Verdict, r.Reason = Inconclusive, r.Doubt
	default:
		r.Verdict = Pass
	}
}

func concludeRule(board *judge.Scoreboard, r *judge.Rule, last judge.Place) (RuleResult, []judge.Finding) {
	findings, unlisted := r.List()
	counts := RuleResult{
		ID: r.ID, Doc: r.Doc, Severity: Severity(r.Severity), Exercised: r.Exercised, Unknown: r.Unknown, Pending: r.Pending,
		Findings: r.Found(), Errors: r.Count(judge.Error), Warnings: r.Count(judge.Warning), Infos: r.Count(judge.Info), WaivedFindings: r.Waived(),
		UnknownReasons: r.Reasons,
		Unlisted:       convertAll(unlisted, func(u judge.Unlisted) Unlisted { return Unlisted{u.Subject, Severity(u.Severity), u.Waived, u.Count} }),
	}
	counts.Failed = counts.Findings > counts.WaivedFindings && counts.Gravest() <= Severity(board.FailOn)
	if r.Exercised == 0 && !counts.Failed && board.Requires(r.ID) {
		counts.Failed = true
		counts.Findings++
		counts.Errors++
		missing := judge.Finding{
			Rule:     r.ID,
			Incident: judge.Incident{Place: last, Severity: judge.Error, Subject: "required"},
			Details:  judge.Details{Message: "the rule is required, but nothing in the trace exercised it"},
		}
		findings = append(findings, missing)
		board.Announce(missing)
	}
	if reason := board.RuleWaiver(r.ID); reason != "" {
		counts.waive(reason)
		for i := range findings {
			findings[i].Waiver = cmp.Or(findings[i].Waiver, reason)
		}
	} else if counts.Findings > 0 && counts.Findings == counts.WaivedFindings {
		counts.Waived = findings[0].Waiver
	}
	return counts, findings
}

// newFinding leaves no member that JSON would give as null.
func newFinding(f judge.Finding) Finding {
	if f.Values == nil {
		f.Values = map[string]json.RawMessage{}
	}
	if f.Related == nil {
		f.Related = []int{}
	}
	return Finding{
		Rule: f.Rule, Severity: Severity(f.Severity), Frame: f.Frame, Time: f.Time, Message: f.Message, Subject: f.Subject,
		Values: f.Values, Related: f.Related, Waived: f.Waiver != "", Waiver: f.Waiver,
	}
}

// addNew appends the texts that a list lacks.
func addNew(list, texts []string) []string {
	for _, text := range texts {
		if !slices.Contains(list, text) {
			list = append(list, text)
		}
	}
	return list
}

// convertAll returns nil for an empty list.
func convertAll[From, To any](list []From, convert func(From) To) []To {
	converted := slices.Grow([]To(nil), len(list))
	for _, item := range list {
		converted = append(converted, convert(item))
	}
	return converted
}
