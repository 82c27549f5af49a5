package view

import (
	"cmp"
	"maps"
	"slices"

	"github.com/ibscript/ibscript/report/internal/web"
	"github.com/ibscript/ibscript/runtime"
	"github.com/ibscript/ibscript/trace"
)

const (
	findingsOfPage = 100
	relatedFrames  = 100
)

// A weight is a finding's severity, or else that it is waived. Smaller is graver.
type weight uint8

const waivedWeight = weight(runtime.SeverityInfo) + 1

func (w weight) String() string {
	if w == waivedWeight {
		return "waived"
	}
	return runtime.Severity(w).String()
}

func (w weight) MarshalText() ([]byte, error) { return []byte(w.String()), nil }

// waivers are the reasons of the rules that are waived whole. The index has findings from before a script did that.
type waivers map[string]string

func (r reading) waivers() waivers {
	all := waivers{}
	if r.result == nil {
		return all
	}
	for _, rule := range r.result.Rules {
		if rule.Waived != "" {
			all[rule.ID] = rule.Waived
		}
	}
	return all
}

func (w waivers) weigh(rule string, severity runtime.Severity, waived bool) weight {
	if waived || w[rule] != "" {
		return waivedWeight
	}
	return weight(severity)
}

// A findingChoice narrows the findings of a reading. An empty rule or weight means any.
type findingChoice struct {
	reading      readingKey
	rule, weight string
}

// findings returns those of a rule and a weight, in the order of their frames.
func (c *call) findings(rule, wanted string) (*trace.FindingList, error) {
	return c.session.findingLists.get(findingChoice{c.key(), rule, wanted}, func() (*trace.FindingList, error) {
		waivers := c.waivers()
		return c.judged().ListFindings(func(b trace.Brief) bool {
			return (rule == "" || b.Rule == rule) && (wanted == "" || waivers.weigh(b.Rule, b.Severity, b.Waived).String() == wanted)
		})
	})
}

type findingPage struct {
	Total int `json:"total"`
	From  int `json:"from"`
	// At is the place that was asked for, which is Total if no finding is at or after the frame.
	At       int             `json:"at"`
	Findings []listedFinding `json:"findings"`
}

type listedFinding struct {
	File      web.Text `json:"file,omitempty"`
	FileFrame int      `json:"fileFrame,omitempty"`
	Rule      web.Text `json:"rule"`
	Weight    weight   `json:"weight"`
	Frame     int      `json:"frame"`
	Time      string   `json:"time"`
	Message   web.Text `json:"message"`
	Subject   web.Text `json:"subject"`
	Waiver    web.Text `json:"waiver"`
	// Values are names with their JSON, as text, since JavaScript would round a large number.
	Values      [][2]web.Text `json:"values"`
	Related     []int         `json:"related"`
	MoreRelated int           `json:"moreRelated"`
}

// listFindings gives the page that has a place in the list, or else the first finding at or after a frame.
// Among the findings of that frame it prefers one of the rule that "of" names.
func listFindings(c *call) (findingPage, error) {
	at, atErr := c.number("at", -1)
	frame, frameErr := c.number("frame", 0)
	list, err := c.findings(c.text("rule"), c.text("severity"))
	if err := cmp.Or(atErr, frameErr, err); err != nil {
		return findingPage{}, err
	}
	if at < 0 {
		at, err = placeOfFinding(list, frame, c.text("of"))
	}
	if err != nil {
		return findingPage{}, err
	}
	page := findingPage{Total: list.Len(), At: min(at, list.Len()), Findings: []listedFinding{}}
	page.From = max(min(at, page.Total-1), 0) / findingsOfPage * findingsOfPage
	found, err := list.Range(page.From, min(page.From+findingsOfPage, page.Total))
	waivers := c.waivers()
	for _, f := range found {
		page.Findings = append(page.Findings, describeFinding(f, waivers))
	}
	return page, err
}

func placeOfFinding(list *trace.FindingList, frame int, rule string) (int, error) {
	first, err := list.Rank(frame)
	if err != nil || rule == "" {
		return first, err
	}
	next, err := list.Range(first, min(first+findingsOfPage, list.Len()))
	offset := slices.IndexFunc(next, func(f runtime.Finding) bool { return f.Frame == frame && web.Text(f.Rule).Shown() == rule })
	return first + max(offset, 0), err
}

func describeFinding(f runtime.Finding, waivers waivers) listedFinding {
	related := f.Related[:min(len(f.Related), relatedFrames)]
	listed := listedFinding{
		Rule: web.Text(f.Rule), Weight: waivers.weigh(f.Rule, f.Severity, f.Waived), Frame: f.Frame, Time: web.SecondsIf(f.Clock != runtime.NoClock, f.Time),
		Message: web.Text(f.Message), Subject: web.Text(f.Subject), Waiver: web.Text(cmp.Or(f.Waiver, waivers[f.Rule])),
		File: web.Text(f.File), FileFrame: f.FileFrame,
		Values: [][2]web.Text{}, Related: append([]int{}, related...), MoreRelated: len(f.Related) - len(related),
	}
	for _, name := range slices.Sorted(maps.Keys(f.Values)) {
		listed.Values = append(listed.Values, [2]web.Text{web.Text(name), web.Text(f.Values[name])})
	}
	return listed
}
