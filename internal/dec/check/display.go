package check

import (
	"maps"
	"slices"
	"strings"

	"github.com/ibscript/ibscript/internal/dec/diag"
	"github.com/ibscript/ibscript/internal/dec/schema"
	"github.com/ibscript/ibscript/internal/dec/syntax"
)

var effects = map[string]schema.Effect{
	"label": schema.SetLabel, "unit": schema.SetUnit, "color": schema.SetColor, "summary": schema.SetSummary,
	"hide": schema.Hide, "show": schema.Show, "collapse": schema.Collapse, "expand": schema.Expand, "inline": schema.Inline,
	"varies": schema.Varies,
}

// display adds a block's rules after those of earlier files, so that they win.
func (s scope) display(decl *syntax.Display, declared []declaration, file int) {
	if s.problems.Full() {
		return
	}
	h := s.HeaderByName[decl.Header.Text]
	if h == nil {
		s.undefined(decl.Header.Span, s.suggestHeader(decl.Header.Text), "there is no header %q", decl.Header.Text)
		return
	}
	if declared[h.ID].file > file {
		// A later file may have replaced the header, and with it the fields that these rules name.
		s.checker = &checker{Schema: s.Schema, problems: &diag.List{}}
	}
	s.header = h
	for _, line := range decl.Rules {
		if s.problems.Full() {
			return
		}
		before := len(*s.problems)
		fields, items := s.displayTargets(line.Items)
		rules := s.displayRules(items, s.condition(line.When))
		if len(*s.problems) > before {
			continue
		}
		if fields == nil {
			h.Display.Rules = append(h.Display.Rules, rules...)
		}
		for _, f := range fields {
			f.Rules = append(f.Rules, rules...)
		}
	}
}

// displayTargets splits a line into the fields that it is about, if any, and its rules.
func (s scope) displayTargets(items []syntax.DisplayItem) ([]*schema.Field, []syntax.DisplayItem) {
	if _, isEffect := effects[items[0].Text]; isEffect && (s.header.ByName[items[0].Text] == nil || len(items) == 1 || items[1].Quoted) {
		return nil, items
	}
	var fields []*schema.Field
	for {
		name := items[0]
		if f := s.header.ByName[name.Text]; f != nil {
			fields = append(fields, f)
		} else {
			s.noField(s.header, name.Text, name.Span)
		}
		if len(items) == 1 {
			s.fail(name.Span, "add hex, label, hide or another rule", "this line has no rule")
		}
		if len(items) < 3 || items[1].Text != "," {
			return fields, items[1:]
		}
		items = items[2:]
	}
}

func (s scope) displayRules(items []syntax.DisplayItem, when *schema.Expr) (rules []*schema.Rule) {
	for ; len(items) > 0; items = items[1:] {
		word := items[0]
		rule := &schema.Rule{Pos: s.pos(word.Span), When: when}
		effect, isEffect := effects[word.Text]
		format, isFormat := schema.Formats[word.Text]
		switch {
		case isFormat:
			rule.Effect, rule.Format = schema.SetFormat, format
		case !isEffect:
			names := slices.AppendSeq(slices.Collect(maps.Keys(effects)), maps.Keys(schema.Formats))
			s.undefined(word.Span, diag.Spelling(word.Text, names), "there is no display rule %s", word.Text)
			return nil
		case effect == schema.Varies && when != nil:
			s.fail(word.Span, "give it a line of its own", "varies takes no condition")
			return nil
		case effect >= schema.Hide:
			rule.Effect = effect
		case len(items) == 1 || items[1].Quoted == (effect == schema.SetColor):
			s.fail(word.Span, `as in label "S/N", unit "ms", summary "{count} fans" or color red`, "%s needs an argument", word.Text)
			return nil
		default:
			items = items[1:]
			rule.Effect = effect
			s.ruleArgument(rule, items[0])
		}
		rules = append(rules, rule)
	}
	return rules
}

func (s scope) ruleArgument(rule *schema.Rule, arg syntax.DisplayItem) {
	if rule.Effect == schema.SetColor {
		rule.Text = arg.Text
		if !slices.Contains(schema.Colors, arg.Text) {
			s.fail(arg.Span, listed("the colours are", schema.Colors), "there is no colour %q", arg.Text)
		}
		return
	}
	rule.Text, _ = syntax.Unquote(arg.Text)
	switch {
	case rule.Effect != schema.SetSummary:
	case strings.Contains(arg.Text, `\`):
		// Escapes move the text, so it is checked as a source of its own.
		s.source = &diag.Source{Name: s.pos(arg.Span).String(), Text: rule.Text}
		rule.Template = s.template(diag.Span{End: len(rule.Text)})
	default:
		rule.Template = s.template(diag.Span{Start: arg.Start + 1, End: arg.End - 1})
	}
}
