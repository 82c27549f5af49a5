package view

import (
	"cmp"
	"maps"
	"slices"

	"github.com/ibscript/ibscript/report/internal/web"
	"github.com/ibscript/ibscript/report/text"
	"github.com/ibscript/ibscript/runtime"
)

// A judgement is the verdict so far, with the rules that have something to say.
type judgement struct {
	Verdict runtime.Verdict `json:"verdict"` // empty until the run ends, and if the script failed
	Outcome web.Text        `json:"outcome"`
	Notes   []web.Text      `json:"notes"`
	Rules   []*brokenRule   `json:"rules"` // the gravest first
}

type brokenRule struct {
	ID     web.Text `json:"id"`
	Weight weight   `json:"weight"` // of its gravest finding
	// Counts are its findings by weight. A rule that was required, but not exercised, fails with none.
	Counts [waivedWeight + 1]int `json:"counts"`
	Failed bool                  `json:"failed"`
	Doc    web.Text              `json:"doc"`
	Why    web.Prose             `json:"why"`
	Causes []web.Text            `json:"causes"`
	Next   web.Prose             `json:"next"`
	Spec   web.Text              `json:"spec"`
}

func describeVerdict(c *call) (judgement, error) { return c.session.judgements.get(c.key(), c.judge) }

func (c *call) judge() (judgement, error) {
	rules, err := c.countFindings()
	if err != nil {
		return judgement{}, err
	}
	j := judgement{Notes: []web.Text{}, Rules: []*brokenRule{}}
	if c.result != nil {
		j.Verdict, j.Outcome = c.result.Verdict, web.Text(text.Outcome(c.result))
		j.Notes = append(j.Notes, web.Texts(c.result.Notes)...)
		for _, rule := range c.result.Rules {
			if rule.Failed {
				rules[rule.ID] = cmp.Or(rules[rule.ID], &brokenRule{ID: web.Text(rule.ID), Weight: weight(rule.Severity)})
				rules[rule.ID].Failed = true
			}
		}
	}
	for _, info := range c.session.script.Rules() {
		if rule := rules[info.ID]; rule != nil {
			rule.Doc, rule.Why, rule.Causes = web.Text(info.Doc), web.Prose(info.Why), web.Texts(info.Causes)
			rule.Next, rule.Spec = web.Prose(info.Next), web.Text(info.Spec)
		}
	}
	j.Rules = slices.AppendSeq(j.Rules, maps.Values(rules))
	slices.SortFunc(j.Rules, func(a, b *brokenRule) int { return cmp.Or(cmp.Compare(a.Weight, b.Weight), cmp.Compare(a.ID, b.ID)) })
	return j, nil
}

// countFindings counts from the index, which has them while the run goes on.
func (c *call) countFindings() (map[string]*brokenRule, error) {
	rules, waivers := map[string]*brokenRule{}, c.waivers()
	for b, err := range c.judged().Briefs(0, c.trace.Len()) {
		if err != nil {
			return nil, err
		}
		rule := rules[b.Rule]
		if rule == nil {
			rule = &brokenRule{ID: web.Text(b.Rule), Weight: waivedWeight}
			rules[b.Rule] = rule
		}
		w := waivers.weigh(b.Rule, b.Severity, b.Waived)
		rule.Counts[w]++
		rule.Weight = min(rule.Weight, w)
	}
	return rules, nil
}
