package judge

import (
	"fmt"
	"path"
	"slices"
	"strings"
)

// Waiver keeps the findings of the rules that match a pattern, such as "rc.*", out of the verdict.
// Words after an @, as in "rc.*@10.0.0.1 > 10.0.0.2", narrow it to the findings whose subject has them.
type Waiver struct{ Pattern, Reason string }

// rules returns the pattern of rule ids.
func (w Waiver) rules() string {
	rules, _, _ := strings.Cut(w.Pattern, "@")
	return strings.TrimSpace(rules)
}

func (w Waiver) bySubject() bool { return strings.Contains(w.Pattern, "@") }

// phrases returns the runs of words that a subject must have.
func (w Waiver) phrases() (phrases [][]string) {
	_, subject, _ := strings.Cut(w.Pattern, "@")
	for part := range strings.SplitSeq(subject, ", ") {
		if phrase := words(part); len(phrase) > 0 {
			phrases = append(phrases, phrase)
		}
	}
	return phrases
}

func (w Waiver) check() error {
	switch {
	case w.Reason == "":
		return fmt.Errorf("the waiver of %q needs a reason", w.Pattern)
	case w.bySubject() && (w.rules() == "" || w.phrases() == nil):
		return fmt.Errorf(`the waiver %q needs a rule before the @ and words of a subject after it, as in "rc.*@10.0.0.1"`, w.Pattern)
	}
	return checkPattern(w.rules())
}

// covers compares whole words, lest a waiver for 10.0.0.1 excuse 10.0.0.12.
func (w Waiver) covers(subject string) bool {
	all := words(subject)
	return !slices.ContainsFunc(w.phrases(), func(phrase []string) bool { return !hasPhrase(all, phrase) })
}

func hasPhrase(all, phrase []string) bool {
	same := func(word, pattern string) bool { return word == pattern || matches(pattern, word) }
	for start := range len(all) - len(phrase) + 1 {
		if slices.EqualFunc(all[start:start+len(phrase)], phrase, same) {
			return true
		}
	}
	return false
}

func words(text string) []string { return strings.Fields(strings.ReplaceAll(text+" ", ", ", " ")) }

func matches(pattern, text string) bool {
	ok, _ := path.Match(pattern, text) // a bad pattern matches nothing
	return ok
}

func checkPattern(pattern string) error {
	if _, err := path.Match(pattern, ""); err != nil {
		return fmt.Errorf(`%q is no pattern of rule ids: write one such as "rc.*"`, pattern)
	}
	return nil
}

// RuleWaiver returns why all of a rule is waived, or nothing.
func (p *Policy) RuleWaiver(id string) string {
	for _, w := range p.Waivers {
		if !w.bySubject() && matches(w.rules(), id) {
			return w.Reason
		}
	}
	return ""
}

// subjectWaiver returns why a rule's findings on a subject are waived, or nothing.
func (p *Policy) subjectWaiver(id, subject string) string {
	for _, w := range p.Waivers {
		if w.bySubject() && matches(w.rules(), id) && w.covers(subject) {
			return w.Reason
		}
	}
	return ""
}

// WaivedBySubject says whether a waiver covers some subjects of the rule.
func (r *Rule) WaivedBySubject() bool {
	return slices.ContainsFunc(r.board.Waivers, func(w Waiver) bool { return w.bySubject() && matches(w.rules(), r.ID) })
}

// Waives says whether a waiver names a subject of the rule.
func (r *Rule) Waives(subject string) bool { return r.board.subjectWaiver(r.ID, subject) != "" }

// WaiverNotes points out the waivers that may be misspelt.
func (b *Scoreboard) WaiverNotes(findings []Finding) (notes []string) {
	for _, w := range b.Waivers {
		if !b.anyMatches(w.rules()) {
			notes = append(notes, fmt.Sprintf("no rule matches the waiver %q; %s", w.Pattern, b.suggest(w.rules())))
			continue
		}
		missed := slices.IndexFunc(findings, func(f Finding) bool { return f.Waiver == "" && matches(w.rules(), f.Rule) })
		used := slices.ContainsFunc(findings, func(f Finding) bool { return matches(w.rules(), f.Rule) && w.covers(f.Subject) })
		if missed >= 0 && !used {
			f := findings[missed]
			notes = append(notes, fmt.Sprintf("the waiver %q covers no listed finding; the subject of %s in frame %d is %q", w.Pattern, f.Rule, f.Frame, f.Subject))
		}
	}
	return notes
}
