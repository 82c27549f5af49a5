package judge

import (
	"encoding/json"
	"fmt"
	"slices"
)

// lot is one listed finding, or all the unlisted ones of a kind. Left counts those that have no partner yet.
type lot struct {
	kind
	finding *Finding
	left    int
}

func (r ruleRecord) lots() (lots []*lot) {
	for _, f := range r.listed {
		lots = append(lots, &lot{kind{f.Subject, f.Severity}, f, 1})
	}
	for _, u := range r.Unlisted {
		lots = append(lots, &lot{kind{u.Subject, u.Severity}, nil, u.Count})
	}
	return append(lots, &lot{kind{"", r.Severity}, nil, r.unexplained()})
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
func pair(now, old ruleRecord) pairing {
	p := pairing{gravestNew: Info}
	fresh, earlier := now.lots(), old.lots()
	pairAll(fresh, earlier, func(l *lot) (string, bool) { return l.subject, l.subject != "" })
	unnamed := slices.DeleteFunc(slices.Clone(earlier), func(l *lot) bool { return l.subject != "" })
	p.byCount = pairAll(fresh, unnamed, func(*lot) (string, bool) { return "", true })

	for _, l := range fresh {
		standing := FindingUnchanged
		if l.left > 0 {
			standing, p.New, p.gravestNew = FindingNew, p.New+l.left, min(p.gravestNew, l.severity)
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

// pairAll pairs lots that agree in about, those of equal severity first, and reports whether there were any.
func pairAll(fresh, earlier []*lot, about likeness) (paired bool) {
	type key struct {
		about, like string
		severity    Severity
	}
	for milder := range Info + 1 {
		for _, like := range likenesses {
			keyOf := func(l *lot, severity Severity) (key, bool) {
				if l.left == 0 {
					return key{}, false
				}
				subject, named := about(l)
				closeness, has := like(l)
				return key{subject, closeness, severity}, named && has
			}
			offered := map[key][]*lot{}
			for _, l := range earlier {
				if k, ok := keyOf(l, l.severity+milder); ok {
					offered[k] = append(offered[k], l)
				}
			}
			for _, l := range fresh {
				if k, ok := keyOf(l, l.severity); ok && len(offered[k]) > 0 {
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
