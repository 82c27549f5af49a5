package html

import (
	"cmp"
	"slices"

	"github.com/ibscript/ibscript/report/internal/web"
	"github.com/ibscript/ibscript/runtime"
)

// A rule's counts are summed over all traces, whether or not the page lists those.
type rule struct {
	ID  text `json:"id"`
	Doc text `json:"doc,omitempty"`
	// Severity is that of its gravest finding that is not waived, or with none its own.
	Severity  runtime.Severity `json:"severity"`
	Spec      text             `json:"spec,omitempty"`
	Why       text             `json:"why,omitempty"`
	Causes    []text           `json:"causes,omitempty"`
	Next      text             `json:"next,omitempty"`
	Source    text             `json:"source,omitempty"`
	Exercised int              `json:"exercised"`
	Findings  int              `json:"findings"`
	Unknown   int              `json:"unknown"`
	Pending   int              `json:"pending"`
	Failed    bool             `json:"failed,omitempty"`
	// Unmet counts the traces in which the rule was required but not exercised.
	Unmet   int    `json:"unmet,omitempty"`
	Waived  text   `json:"waived,omitempty"`
	Reasons []text `json:"reasons,omitempty"`

	counted int // findings that are not waived
}

// rank puts first the rules that explain the verdict.
func (r *rule) rank() int {
	switch {
	case r.Failed:
		return 0
	case r.counted > 0:
		return 1
	case r.Findings > 0:
		return 2
	}
	return 3
}

func sumRules(infos []runtime.RuleInfo, results []*runtime.Result) (rules []*rule) {
	byID := map[string]*rule{}
	find := func(info runtime.RuleInfo) *rule {
		if byID[info.ID] == nil {
			r := &rule{ID: text(info.ID), Doc: text(info.Doc), Severity: info.Severity, Spec: text(info.Spec),
				Why: text(info.Why), Causes: web.Texts(info.Causes), Next: text(info.Next), Source: text(info.Source)}
			byID[info.ID], rules = r, append(rules, r)
		}
		return byID[info.ID]
	}
	for _, info := range infos {
		find(info)
	}
	for _, result := range results {
		for _, counts := range result.Rules {
			find(runtime.RuleInfo{ID: counts.ID, Doc: counts.Doc, Severity: counts.Severity}).add(counts)
		}
	}
	for _, r := range rules {
		if r.counted > 0 {
			r.Waived = "" // in some traces only
		}
		if r.rank() == 3 {
			r.Why, r.Causes, r.Next, r.Spec = "", nil, "", "" // advice is for what went wrong
		}
	}
	slices.SortStableFunc(rules, func(a, b *rule) int { return cmp.Or(a.rank()-b.rank(), cmp.Compare(a.Severity, b.Severity)) })
	return rules
}

func (r *rule) add(counts runtime.RuleResult) {
	if n := counts.Findings - counts.WaivedFindings; n > 0 {
		if r.counted == 0 || counts.Gravest() < r.Severity {
			r.Severity = counts.Gravest()
		}
		r.counted += n
	}
	r.Exercised += counts.Exercised
	r.Findings += counts.Findings
	r.Unknown += counts.Unknown
	r.Pending += counts.Pending
	r.Failed = r.Failed || counts.Failed
	r.Waived = cmp.Or(r.Waived, text(counts.Waived))
	if counts.Failed && counts.Findings == 0 {
		r.Unmet++
	}
	for _, reason := range web.Texts(counts.UnknownReasons) {
		if len(r.Reasons) < web.MaxListed && !slices.Contains(r.Reasons, reason) {
			r.Reasons = append(r.Reasons, reason)
		}
	}
}
