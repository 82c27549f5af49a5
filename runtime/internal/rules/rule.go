// Package rules is the built-in rule: what its methods declare, and how its findings are worded.
// Package judge counts them.
package rules

import (
	"fmt"
	"strings"
	"unicode"

	"go.starlark.net/starlark"

	"github.com/ibscript/ibscript/internal/dec"
	"github.com/ibscript/ibscript/internal/event"
	"github.com/ibscript/ibscript/runtime/internal/core"
	"github.com/ibscript/ibscript/runtime/internal/eventval"
	"github.com/ibscript/ibscript/runtime/internal/judge"
	"github.com/ibscript/ibscript/runtime/internal/match"
	"github.com/ibscript/ibscript/runtime/internal/module"
	"github.com/ibscript/ibscript/runtime/internal/pattern"
	"github.com/ibscript/ibscript/runtime/internal/starval"
)

func isRuleID(id string) bool {
	for i, c := range id {
		if !unicode.In(c, unicode.L, unicode.N) && c != '_' && (i == 0 || !strings.ContainsRune(".:+-", c)) {
			return false
		}
	}
	return id != ""
}

// Run is a run with the rules that its script has declared.
type Run struct {
	*pattern.Run
	Events   *eventval.Views
	subjects subjects
}

// ruleValue is a rule as a script sees it.
type ruleValue struct {
	starval.Object
	starval.FixedAttrs
	*judge.Rule
	run    *Run
	bound  starval.BoundMethods[*ruleValue]
	signal match.Signal // fires at each finding

	subject, context ruleText
	detail           starlark.Callable // or nil
	covers           *judge.CoverGroup // nil until cover is called
	clauses          int               // conditions declared by never, always, expect and cover
}

// ruleText is a template that serves all of a rule's findings.
type ruleText struct {
	module.Text
	formatter *dec.Formatter // for handlers; nil if the text is empty
}

var ruleMethods = starval.Methods[*ruleValue]{
	"never":    declaring((*ruleValue).never),
	"always":   declaring((*ruleValue).always),
	"cover":    declaring((*ruleValue).cover),
	"budget":   declaring((*ruleValue).budget),
	"expect":   declaring((*ruleValue).expect),
	"judges":   declaring((*ruleValue).judges),
	"check":    (*ruleValue).check,
	"report":   (*ruleValue).report,
	"unknown":  (*ruleValue).unknown,
	"withdraw": (*ruleValue).withdraw,

	"inconclusive": (*ruleValue).inconclusive,
	"caveat":       (*ruleValue).caveat,
}

// declaring restricts a rule's method to the top level.
func declaring(method func(*ruleValue, starval.Call) (starlark.Value, error)) func(*ruleValue, starval.Call) (starlark.Value, error) {
	return func(v *ruleValue, c starval.Call) (starlark.Value, error) {
		if v.run.Flowing {
			return nil, core.ErrNotTopLevel
		}
		earlier := len(v.run.Links)
		result, err := method(v, c)
		if p := v.run.Profile; p != nil {
			p.Charge(p.Account(event.CostOfRule, v.ID, v.Source), v.run.Links[earlier:])
		}
		return result, err
	}
}

// Rule is the built-in rule.
func (r *Run) Rule(c starval.Call) (starlark.Value, error) {
	var info judge.RuleInfo
	var subject, context string
	var detail starlark.Callable
	severity := judge.Error.String()
	err := c.Unpack("id", &info.ID, "doc?", &info.Doc, "severity?", &severity,
		"why?", &info.Why, "causes?", (*starval.StringList)(&info.Causes), "next?", &info.Next,
		"spec??", &info.Spec, "subject??", &subject, "context??", &context, "detail??", &detail)
	if err != nil {
		return nil, err
	}
	if err := info.Severity.UnmarshalText([]byte(severity)); err != nil {
		return nil, err
	}
	rule, err := Declare(r.Run.Run, info)
	if err != nil {
		return nil, err
	}
	v := &ruleValue{Rule: rule, run: r, subject: r.ruleText(subject), context: r.ruleText(context), detail: detail}
	r.Links = append(r.Links, func() {
		defer r.RecallingAll()()
		v.subject.link(r)
		v.context.link(r)
	})
	rule.OnFinding = func() {
		if r.Flowing {
			v.signal.Fire(r.Bus.Occasion())
		}
	}
	return v, nil
}

// Declare adds the rule that the call in progress describes.
func Declare(r *core.Run, info judge.RuleInfo) (*judge.Rule, error) {
	if !isRuleID(info.ID) {
		return nil, fmt.Errorf(`%q is no rule id: use letters, digits and . - _ : +, as in "acme.no-nak"`, info.ID)
	}
	pos := r.Thread.CallFrame(1).Pos
	info.Source = fmt.Sprintf("%s:%d", pos.Filename(), pos.Line)
	return r.Scoreboard.Add(info)
}

func (r *Run) ruleText(value string) ruleText {
	if value == "" {
		return ruleText{}
	}
	return ruleText{Text: r.Text(value)}
}

func (t *ruleText) link(r *Run) {
	if t.Value == "" {
		return
	}
	if template := r.Template(t.Text); template != nil {
		t.formatter = template.Formatter()
	}
}

func (v *ruleValue) Counts() *judge.Rule   { return v.Rule }
func (v *ruleValue) Signal() *match.Signal { return &v.signal }
func (v *ruleValue) String() string        { return "<rule " + v.ID + ">" }
func (*ruleValue) Type() string            { return "rule" }
func (v *ruleValue) Hash() (uint32, error) { return starlark.String(v.ID).Hash() }
func (*ruleValue) AttrNames() []string {
	return ruleMethods.Names("id", "exercised", "findings", "unknowns")
}

func (v *ruleValue) Attr(name string) (starlark.Value, error) {
	var count *int
	switch name {
	case "id":
		return starlark.String(v.ID), nil
	case "findings":
		return starlark.MakeInt(v.Found()), nil
	case "exercised":
		count = &v.Exercised
	case "unknowns":
		count = &v.Unknown
	default:
		return v.bound.Get(ruleMethods, v, name), nil
	}
	v.run.settle()
	return starlark.MakeInt(*count), nil
}

func (r *Run) settle() {
	if r.Flowing {
		r.Bus.Settle()
	}
}

func frameNumbers(v starlark.Value) (frames []int, err error) {
	var frame int
	items := starval.Items(v)
	frames = make([]int, 0, len(items))
	for _, item := range items {
		if e, ok := item.(*eventval.Event); ok {
			frame = e.Packet().Frame.Number
		} else if item == starlark.None {
			continue
		} else if starlark.AsInt(item, &frame) != nil {
			return nil, fmt.Errorf("got %s, want events or frame numbers", item.Type())
		}
		frames = append(frames, frame)
	}
	return frames, nil
}

func (v *ruleValue) unknown(c starval.Call) (starlark.Value, error) {
	reason, count := "", 1
	if err := c.Unpack("reason?", &reason, "count?", &count); err != nil {
		return nil, err
	}
	v.CannotTell(v.run.Interpolate(reason, v.run.Current), max(count, 0))
	return starlark.None, nil
}

func (v *ruleValue) withdraw(c starval.Call) (starlark.Value, error) {
	var reason string
	if err := c.Unpack("reason", &reason); err != nil {
		return nil, err
	}
	v.run.settle()
	v.Withdraw(reason)
	return starlark.None, nil
}

func (v *ruleValue) inconclusive(c starval.Call) (starlark.Value, error) {
	return v.remark(c, "reason", v.Inconclusive)
}

func (v *ruleValue) caveat(c starval.Call) (starlark.Value, error) {
	return v.remark(c, "text", v.Caveat)
}

// remark hands on the only argument of a call, filled in as a message is.
func (v *ruleValue) remark(c starval.Call, name string, note func(string)) (starlark.Value, error) {
	words, err := c.OneString(name)
	if err != nil {
		return nil, err
	}
	if strings.TrimSpace(words) == "" {
		return nil, fmt.Errorf("the %s is empty; give a few words for the verdict's line", name)
	}
	note(v.run.Interpolate(words, v.run.Current))
	return starlark.None, nil
}

// timeOf returns the time of a frame. An event, which may be nil, knows that of its first, however long ago that was.
func (r *Run) timeOf(frame int, p *dec.Packet) int64 {
	for _, level := range r.Files.Program.Levels() {
		if h := level.Header; p != nil && h != nil && p.Has(h) {
			if first, start := h.ByName["first_frame"], h.ByName["start"]; first != nil && start != nil && p.Nums[first.Slot] == uint64(frame) {
				return int64(p.Nums[start.Slot])
			}
		}
	}
	return r.Pump.TimeOf(frame)
}
