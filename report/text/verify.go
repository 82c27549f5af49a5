package text

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/ibscript/ibscript/internal/dec"
	"github.com/ibscript/ibscript/internal/term"
	"github.com/ibscript/ibscript/runtime"
)

var (
	severityColors = map[runtime.Severity]string{runtime.SeverityError: "red", runtime.SeverityWarning: "yellow", runtime.SeverityInfo: "cyan"}
	verdictColors  = map[runtime.Verdict]string{runtime.Pass: "green", runtime.Fail: "red", runtime.Inconclusive: "yellow"}
)

// Severity returns a severity's name, in its colour if that is wanted.
func Severity(color bool, s runtime.Severity) string {
	return term.Palette{Enabled: color}.Paint(severityColors[s], s.String())
}

type resultWriter struct {
	*term.Output
	Options
}

// trace writes one trace's findings, figures and notes, and last its verdict.
func (r resultWriter) trace(result *runtime.Result) {
	r.marks(result.Marks)
	rules := slices.Clone(result.Rules)
	slices.SortStableFunc(rules, func(a, b runtime.RuleResult) int { return cmp.Compare(a.Gravest(), b.Gravest()) })
	for _, rule := range rules {
		if rule.Findings > 0 {
			r.findings(rule, result.Findings)
		}
	}
	r.figures(result)
	r.comparison(result.Baseline)
	if r.Verbose {
		r.everyRule(result.Rules)
	}
	for _, rule := range result.Rules {
		r.doubts(rule)
	}
	for _, note := range result.Notes {
		r.Line("%s %s", r.Paint("cyan", "note:"), dec.Printable(note))
	}
	if result.Problem != "" {
		r.Line("%s %s", r.Paint("yellow", "incomplete:"), dec.Printable(result.Problem))
	}
	r.tally(result.Rules)
	r.verdict(result.Verdict, dec.Printable(result.Path)+": "+Outcome(result))
}

// Outcome is what follows a trace's name on the verdict's line: the counts, and what prevents or limits a pass.
func Outcome(result *runtime.Result) string {
	details := term.Count(result.Frames, "frame") + ", " + countFindings(result.Rules)
	if result.Baseline != nil {
		details += "; " + Changes(result.Baseline.Changes)
	}
	if result.Reason != "" {
		details += "; " + dec.Printable(result.Reason)
	}
	if len(result.Caveats) > 0 {
		details += "; " + dec.Printable(strings.Join(result.Caveats, ", "))
	}
	return details
}

// namedCaveats is how many caveats the verdict on several traces names.
const namedCaveats = 6

// Limits says what prevents or limits the pass of a whole run, as in "; payloads cut (2 traces)".
func Limits(report runtime.Report) (text string) {
	if report.Reason != "" {
		text = "; " + report.Reason
	}
	var caveats []string
	for _, caveat := range report.Caveats[:min(len(report.Caveats), namedCaveats)] {
		traces := 0
		for _, trace := range report.Traces {
			if slices.Contains(trace.Caveats, caveat) {
				traces++
			}
		}
		if len(report.Traces) > 1 {
			caveat += " (" + term.Count(traces, "trace") + ")"
		}
		caveats = append(caveats, caveat)
	}
	if caveats != nil {
		text += "; " + join(append(caveats, some(len(report.Caveats)-len(caveats), "more"))...)
	}
	return text
}

func (r resultWriter) verdict(verdict runtime.Verdict, details string) {
	r.Line("%s %s", r.Paint("bold", r.Paint(verdictColors[verdict], strings.ToUpper(string(verdict)))), details)
}

// total writes the verdict on several traces, of which some could not be judged.
func (r resultWriter) total(report runtime.Report, unjudged int) {
	r.totals(report.Sums(), "trace")
	counts := map[runtime.Verdict]int{runtime.Inconclusive: -unjudged}
	for _, trace := range report.Traces {
		counts[trace.Verdict]++
	}
	details := term.Count(len(report.Traces), "trace") + ": " + join(
		some(counts[runtime.Pass], "passed"), some(counts[runtime.Fail], "failed"),
		some(counts[runtime.Inconclusive], "inconclusive"), some(unjudged, "not judged")) + dec.Printable(Limits(report))
	if unjudged > 0 {
		r.Line("%s %s", r.Paint("bold", r.Paint("red", "ERROR")), details)
	} else {
		r.verdict(report.Verdict, details)
	}
}

func (r resultWriter) findings(rule runtime.RuleResult, all []runtime.Finding) {
	listed := slices.DeleteFunc(slices.Clone(all), func(f runtime.Finding) bool { return f.Rule != rule.ID })
	heading := Severity(r.Enabled, rule.Gravest())
	if rule.Waived != "" {
		heading = r.Paint("gray", "waived "+rule.Gravest().String())
	}
	r.Line("%s %s: %s", heading, r.Paint("bold", dec.Printable(rule.ID)), dec.Printable(rule.Doc))
	var waivers []string
	for _, finding := range listed {
		r.Line("  %s%s%s%s%s", r.standing(finding), r.severityLabel(rule, finding), r.place(finding), dec.Printable(finding.Message), related(finding.Related))
		if r.Verbose {
			r.Line("    %s %s", r.Paint("gray", "subject:"), dec.Printable(finding.Subject))
		}
		if finding.Waived && !slices.Contains(waivers, finding.Waiver) {
			waivers = append(waivers, finding.Waiver)
		}
	}
	if more := rule.Findings - len(listed); more > 0 {
		r.Line("  and %d more; --max-findings 0 lists all", more)
	}
	for _, reason := range waivers {
		r.Line("  %s %s", r.Paint("gray", "waived:"), dec.Printable(reason))
	}
	at := slices.IndexFunc(r.Rules, func(info runtime.RuleInfo) bool { return info.ID == rule.ID })
	if rule.Waived == "" && at >= 0 && r.Rules[at].Next != "" {
		r.Line("  %s %s", r.Paint("gray", "try:"), dec.Printable(r.Rules[at].Next))
	}
	r.Line("")
}

// severityLabel labels a finding that differs from the heading of its rule.
func (r resultWriter) severityLabel(rule runtime.RuleResult, f runtime.Finding) string {
	switch {
	case f.Waived && rule.Waived == "":
		return r.Paint("gray", "waived "+f.Severity.String()) + ": "
	case f.Severity != rule.Gravest():
		return Severity(r.Enabled, f.Severity) + ": "
	}
	return ""
}

func (r resultWriter) place(finding runtime.Finding) string {
	if finding.Frame == 0 {
		return ""
	}
	if finding.Clock == runtime.NoClock {
		return fmt.Sprintf("frame %d%s: ", finding.Frame, InFile(finding))
	}
	return fmt.Sprintf("frame %d%s %s: ", finding.Frame, InFile(finding), r.Paint("gray", "at "+finding.Clock.Format(finding.Time)))
}

// InFile says where a finding is among rotated files, as in " (run.pcap2 frame 17)". It is empty for a trace of one file.
func InFile(f runtime.Finding) string {
	if f.File == "" {
		return ""
	}
	return fmt.Sprintf(" (%s frame %d)", dec.Printable(f.File), f.FileFrame)
}

func related(frames []int) string {
	numbers := make([]string, len(frames))
	for i, frame := range frames {
		numbers[i] = strconv.Itoa(frame)
	}
	switch len(numbers) {
	case 0:
		return ""
	case 1:
		return " (see frame " + numbers[0] + ")"
	}
	return " (see frames " + strings.Join(numbers, ", ") + ")"
}

// doubts says what the capture kept a rule from judging.
func (r resultWriter) doubts(rule runtime.RuleResult) {
	id := dec.Printable(rule.ID)
	if rule.Unknown > 0 {
		reasons := ""
		if len(rule.UnknownReasons) > 0 {
			reasons = ": " + dec.Printable(strings.Join(rule.UnknownReasons, "; "))
		}
		r.Line("%s %s could not judge %s%s", r.Paint("yellow", "unknown:"), id, term.Count(rule.Unknown, "event"), reasons)
	}
	if rule.Pending > 0 {
		r.Line("%s %s had %s open when the trace ended", r.Paint("yellow", "pending:"), id, term.Count(rule.Pending, "obligation"))
	}
}

func (r resultWriter) everyRule(rules []runtime.RuleResult) {
	rows := [][]string{{"RULE", "RESULT", "EXERCISED", "FINDINGS", "UNKNOWN"}}
	for _, rule := range rules {
		outcome := r.Paint("green", "held")
		switch {
		case rule.Findings > 0 && rule.Waived != "":
			outcome = r.Paint("gray", "waived")
		case rule.Findings > 0:
			outcome = Severity(r.Enabled, rule.Gravest())
		case rule.Exercised == 0:
			outcome = r.Paint("gray", "not exercised")
		}
		rows = append(rows, []string{dec.Printable(rule.ID), outcome, strconv.Itoa(rule.Exercised), strconv.Itoa(rule.Findings), strconv.Itoa(rule.Unknown)})
	}
	r.Table("", rows)
	r.Line("")
}

// namedIdle is how many rules that were not exercised are named without being asked for.
const namedIdle = 3

func (r resultWriter) tally(rules []runtime.RuleResult) {
	var held, broken int
	var idle []string
	for _, rule := range rules {
		switch {
		case rule.Findings > 0:
			broken++
		case rule.Exercised > 0:
			held++
		default:
			idle = append(idle, dec.Printable(rule.ID))
		}
	}
	if len(rules) == 0 {
		return
	}
	text := join(some(held, "held"), some(broken, "with findings"), some(len(idle), "not exercised"))
	switch {
	case len(idle) == 0 || r.Verbose:
	case len(idle) <= namedIdle:
		text += " (" + strings.Join(idle, ", ") + ")"
	default:
		text += " (-v lists them)"
	}
	r.Line("%s: %s", term.Count(len(rules), "rule"), text)
}

func countFindings(rules []runtime.RuleResult) string {
	counts, waived := map[runtime.Severity]int{}, 0
	for _, rule := range rules {
		waived += rule.WaivedFindings
		for severity := range runtime.SeverityInfo + 1 {
			counts[severity] += rule.Count(severity)
		}
	}
	var parts []string
	for _, severity := range []runtime.Severity{runtime.SeverityError, runtime.SeverityWarning} {
		if counts[severity] > 0 {
			parts = append(parts, term.Count(counts[severity], severity.String()))
		}
	}
	return cmp.Or(join(append(parts, some(counts[runtime.SeverityInfo], "info"), some(waived, "waived"))...), "no findings")
}

// some gives "3 held", or nothing for none.
func some(n int, what string) string {
	if n == 0 {
		return ""
	}
	return strconv.Itoa(n) + " " + what
}

func join(parts ...string) string {
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), ", ")
}
