package runtime

import (
	"encoding/json"
	"fmt"
	"slices"
)

// kind is what a result keeps of the findings that it does not list.
type kind struct {
	subject  string
	severity Severity
	waived   bool
}

func (f *Finding) kind() kind { return kind{f.Subject, f.Severity, f.Waived} }

func (u Unlisted) kind() kind { return kind{u.Subject, u.Severity, u.Waived} }

// waived ranks below every severity.
const waived = SeverityInfo + 1

// rank says how much a kind of finding counts in the verdict. Smaller is graver.
func (k kind) rank() Severity {
	if k.waived {
		return waived
	}
	return k.severity
}

// lot is one listed finding, or all the unlisted ones of a kind. Left counts those that have no partner yet.
type lot struct {
	subject string
	rank    Severity
	finding *Finding
	left    int
}

func (r ruleRecord) lots(rank func(kind) Severity) (lots []*lot) {
	for _, f := range r.listed {
		lots = append(lots, &lot{f.Subject, rank(f.kind()), f, 1})
	}
	for _, u := range r.Unlisted {
		lots = append(lots, &lot{u.Subject, rank(u.kind()), nil, u.Count})
	}
	return append(lots, &lot{"", rank(kind{"", r.Severity, r.Waived != ""}), nil, r.unexplained()})
}

// accepted returns a baseline's lots, each with the gravest rank that it excuses.
func (r ruleRecord) accepted(now ruleRecord, failOn Severity) []*lot {
	lots := r.lots(func(k kind) Severity {
		if r.lacksSubjects() {
			k.severity = min(k.severity, now.Severity)
		}
		if k.waived {
			return max(k.severity, min(failOn, SeverityInfo)+1)
		}
		return k.severity
	})
	if !r.lacksSubjects() {
		return lots
	}
	// Such a report gives a finding its rule's severity, so one that recurs at its frame has not become worse.
	gravest := map[int]Severity{}
	for _, f := range now.listed {
		if known, ok := gravest[f.Frame]; !ok || f.Severity < known {
			gravest[f.Frame] = f.Severity
		}
	}
	for _, l := range lots {
		if l.finding == nil || l.finding.Waived {
			continue
		}
		if severity, recurs := gravest[l.finding.Frame]; recurs {
			l.rank = min(l.rank, severity)
		}
	}
	return lots
}

// A likeness returns what a lot must share with its partner, and false if it cannot pair in that way.
type likeness func(*lot) (string, bool)

// likenesses come closest first. Only the last decides how many findings pair; the others choose which.
var likenesses = []likeness{
	func(l *lot) (string, bool) {
		if l.finding == nil {
			return "", false
		}
		return fmt.Sprintf("%s", l.finding.Values), len(l.finding.Values) > 0
	},
	func(l *lot) (string, bool) {
		if l.finding == nil {
			return "", false
		}
		return fmt.Sprint(l.finding.Frame), true
	},
	func(*lot) (string, bool) { return "", true },
}

// pairing is how a rule's findings stand to those of a baseline.
type pairing struct {
	Changes
	gone       []Finding
	gravestNew Severity
	// byCount says that some were paired with earlier ones whose subjects the baseline lacks.
	byCount bool
}

// pair labels a rule's findings. Each earlier one excuses at most one, which has its subject and is no graver.
func pair(now, old ruleRecord, failOn Severity) pairing {
	p := pairing{gravestNew: waived}
	fresh, earlier := now.lots(kind.rank), old.accepted(now, failOn)
	pairAll(fresh, earlier, func(l *lot) (string, bool) { return l.subject, l.subject != "" })
	unnamed := slices.DeleteFunc(slices.Clone(earlier), func(l *lot) bool { return l.subject != "" })
	p.byCount = pairAll(fresh, unnamed, func(*lot) (string, bool) { return "", true })

	for _, l := range fresh {
		standing := FindingUnchanged
		if l.left > 0 {
			standing, p.New, p.gravestNew = FindingNew, p.New+l.left, min(p.gravestNew, l.rank)
		}
		if l.finding != nil {
			l.finding.Baseline = standing
		}
	}
	p.Unchanged = now.Findings - p.New
	p.Fixed = old.Findings - p.Unchanged
	for _, l := range earlier {
		if l.left > 0 && l.finding != nil {
			gone := *l.finding
			gone.Baseline = ""
			if gone.Values == nil {
				gone.Values = map[string]json.RawMessage{}
			}
			p.gone = append(p.gone, gone)
		}
	}
	return p
}

// pairAll pairs lots that agree in about, those of equal rank first, and reports whether there were any.
func pairAll(fresh, earlier []*lot, about likeness) (paired bool) {
	type key struct {
		about, like string
		rank        Severity
	}
	for milder := range waived + 1 {
		for _, like := range likenesses {
			keyOf := func(l *lot, rank Severity) (key, bool) {
				if l.left == 0 {
					return key{}, false
				}
				subject, named := about(l)
				closeness, has := like(l)
				return key{subject, closeness, rank}, named && has
			}
			offered := map[key][]*lot{}
			for _, l := range earlier {
				if k, ok := keyOf(l, l.rank+milder); ok {
					offered[k] = append(offered[k], l)
				}
			}
			for _, l := range fresh {
				if k, ok := keyOf(l, l.rank); ok && len(offered[k]) > 0 {
					offered[k], paired = l.take(offered[k]), true
				}
			}
		}
	}
	return paired
}

// take pairs a lot with the first of its partners, and returns those that have findings left.
func (l *lot) take(partners []*lot) []*lot {
	for l.left > 0 && len(partners) > 0 {
		n := min(l.left, partners[0].left)
		l.left -= n
		partners[0].left -= n
		if partners[0].left == 0 {
			partners = partners[1:]
		}
	}
	return partners
}
