package lint

import (
	"slices"

	"github.com/ibscript/ibscript/internal/dec/diag"
	"github.com/ibscript/ibscript/internal/dec/schema"
)

// opposites are the effects that undo another.
var opposites = map[schema.Effect]schema.Effect{
	schema.Hide: schema.Show, schema.Show: schema.Hide, schema.Collapse: schema.Expand, schema.Expand: schema.Collapse,
}

func overrides(later, earlier *schema.Rule) bool {
	opposite, has := opposites[earlier.Effect]
	return later.Effect == earlier.Effect || has && later.Effect == opposite
}

// display reports the rules of a header that apply to nothing, for any of the fields that they name.
func (l *linter) display(h *schema.Header) {
	lists := [][]*schema.Rule{h.Display.Rules}
	for _, f := range h.Fields {
		lists = append(lists, f.Rules)
	}
	in, context := logic{l.layouts, h}, l.context(h)
	var rules []*schema.Rule
	alive, winners := map[*schema.Rule]bool{}, map[*schema.Rule]*schema.Rule{}
	for _, list := range lists {
		for i, rule := range list {
			if !l.chosen[rule.Pos.Source] || rule.When != nil && switchedOff(rule.When) {
				continue
			}
			left := in.assume(context, rule.When, true)
			for _, later := range list[i+1:] {
				// Overriding another file's rule is what a display block is for.
				if len(left) > 0 && later != rule && later.Pos.Source == rule.Pos.Source && overrides(later, rule) {
					left, winners[rule] = in.assume(left, later.When, false), later
				}
			}
			alive[rule] = alive[rule] || len(left) > 0
			if !slices.Contains(rules, rule) {
				rules = append(rules, rule)
			}
		}
	}
	for _, rule := range rules {
		switch winner := winners[rule]; {
		case alive[rule]:
		case winner != nil:
			l.warn(diag.Overlap, rule.Pos, "the last rule that applies wins, so put the general one first", "this rule never applies: the one at %s overrides it", winner.Pos)
		default:
			l.warn(diag.NeverHolds, rule.When.Pos, Contradiction, "this condition never holds for %s, so its rule never applies", h.Name)
		}
	}
}
