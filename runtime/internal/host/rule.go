package host

import (
	"fmt"
	"regexp"
	"strings"

	"go.starlark.net/starlark"

	"github.com/ibscript/ibscript/internal/dec"
	"github.com/ibscript/ibscript/internal/event"
	"github.com/ibscript/ibscript/runtime/internal/judge"
	"github.com/ibscript/ibscript/runtime/internal/match"
)

var ruleID = regexp.MustCompile(`^[\pL\pN_][\pL\pN_.:+-]*$`)

// ruleValue is a rule as a script sees it.
type ruleValue struct {
	object
	*judge.Rule
	run    *Run
	bound  boundMethods[*ruleValue]
	signal match.Signal // fires at each finding

	subject, context ruleText
	clauses          int // conditions declared by never, always, expect and cover
}

// ruleText is a template that serves all of a rule's findings.
type ruleText struct {
	text
	formatter *dec.Formatter // for handlers; nil if the text is empty
}

var ruleMethods = methods[*ruleValue]{
	"never":    declaring((*ruleValue).never),
	"always":   declaring((*ruleValue).always),
	"cover":    declaring((*ruleValue).cover),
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
func declaring(method func(*ruleValue, call) (starlark.Value, error)) func(*ruleValue, call) (starlark.Value, error) {
	return func(v *ruleValue, c call) (starlark.Value, error) {
		if v.run.flowing {
			return nil, errNotTopLevel
		}
		earlier := len(v.run.links)
		result, err := method(v, c)
		if p := v.run.profile; p != nil {
			p.charge(p.Account(event.CostOfRule, v.ID, v.Source), v.run.links[earlier:])
		}
		return result, err
	}
}

func (r *Run) rule(c call) (starlark.Value, error) {
	var info judge.RuleInfo
	var subject, context string
	severity := judge.Error.String()
	err := c.unpack("id", &info.ID, "doc?", &info.Doc, "severity?", &severity,
		"why?", &info.Why, "causes?", (*stringList)(&info.Causes), "next?", &info.Next,
		"spec??", &info.Spec, "subject??", &subject, "context??", &context)
	if err != nil {
		return nil, err
	}
	if !ruleID.MatchString(info.ID) {
		return nil, fmt.Errorf(`%q is no rule id: use letters, digits and . - _ : +, as in "acme.no-nak"`, info.ID)
	}
	if err := info.Severity.UnmarshalText([]byte(severity)); err != nil {
		return nil, err
	}
	pos := r.thread.CallFrame(1).Pos
	info.Source = fmt.Sprintf("%s:%d", pos.Filename(), pos.Line)
	rule, err := r.board.Add(info)
	if err != nil {
		return nil, err
	}
	v := &ruleValue{Rule: rule, run: r, subject: r.ruleText(subject), context: r.ruleText(context)}
	r.links = append(r.links, func() {
		defer r.recalling(r.patterns...)()
		v.subject.link(r)
		v.context.link(r)
	})
	rule.OnFinding = func() {
		if r.flowing {
			v.signal.Fire(r.bus.Occasion())
		}
	}
	return v, nil
}

func (r *Run) ruleText(value string) ruleText {
	if value == "" {
		return ruleText{}
	}
	return ruleText{text: r.text(value)}
}

func (t *ruleText) link(r *Run) {
	if t.value == "" {
		return
	}
	if template := r.template(t.text); template != nil {
		t.formatter = template.Formatter()
	}
}

func (v *ruleValue) String() string        { return "<rule " + v.ID + ">" }
func (*ruleValue) Type() string            { return "rule" }
func (v *ruleValue) Hash() (uint32, error) { return starlark.String(v.ID).Hash() }
func (*ruleValue) AttrNames() []string {
	return ruleMethods.names("id", "exercised", "findings", "unknowns")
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
		return v.bound.get(ruleMethods, v, name), nil
	}
	v.run.settle()
	return starlark.MakeInt(*count), nil
}

func (r *Run) settle() {
	if r.flowing {
		r.bus.Settle()
	}
}

func frameNumbers(v starlark.Value) (frames []int, err error) {
	for _, item := range items(v) {
		var frame int
		if e, ok := item.(*eventValue); ok {
			frame = e.packet.Frame.Number
		} else if item == starlark.None {
			continue
		} else if starlark.AsInt(item, &frame) != nil {
			return nil, fmt.Errorf("got %s, want events or frame numbers", item.Type())
		}
		frames = append(frames, frame)
	}
	return frames, nil
}

// interpolate fills in a handler's text about an event, which may be nil.
func (r *Run) interpolate(message string, about *dec.Packet) string {
	formatter := r.handlerFormatter(message)
	if formatter == nil {
		return message
	}
	return formatter.String(r.orBlank(about))
}

// handlerFormatter returns nil for a text that stands as it is. Literal ones were checked at load;
// a computed one may be no template, perhaps because it quotes text from the wire.
func (r *Run) handlerFormatter(message string) *dec.Formatter {
	if !strings.ContainsAny(message, "{}") || !r.flowing || r.pump.Packet == nil {
		return nil
	}
	formatter, err := r.lateFormatter(message)
	if err != nil {
		return nil
	}
	return formatter
}

func (r *Run) orBlank(event *dec.Packet) *dec.Packet {
	if event == nil {
		return r.pump.Blank()
	}
	return event
}

func (v *ruleValue) unknown(c call) (starlark.Value, error) {
	reason, count := "", 1
	if err := c.unpack("reason?", &reason, "count?", &count); err != nil {
		return nil, err
	}
	v.CannotTell(v.run.interpolate(reason, v.run.current), max(count, 0))
	return starlark.None, nil
}

func (v *ruleValue) withdraw(c call) (starlark.Value, error) {
	var reason string
	if err := c.unpack("reason", &reason); err != nil {
		return nil, err
	}
	v.run.settle()
	v.Withdraw(reason)
	return starlark.None, nil
}

func (v *ruleValue) inconclusive(c call) (starlark.Value, error) {
	return v.remark(c, "reason", v.Inconclusive)
}

func (v *ruleValue) caveat(c call) (starlark.Value, error) { return v.remark(c, "text", v.Caveat) }

// remark hands on the only argument of a call, filled in as a message is.
func (v *ruleValue) remark(c call, name string, note func(string)) (starlark.Value, error) {
	words, err := c.oneString(name)
	if err != nil {
		return nil, err
	}
	if strings.TrimSpace(words) == "" {
		return nil, fmt.Errorf("the %s is empty; give a few words for the verdict's line", name)
	}
	note(v.run.interpolate(words, v.run.current))
	return starlark.None, nil
}

// timeOf returns the time of a frame. An event, which may be nil, knows that of its first, however long ago that was.
func (r *Run) timeOf(frame int, p *dec.Packet) int64 {
	for _, level := range r.script.Program.Levels() {
		if h := level.Header; p != nil && h != nil && p.Has(h) {
			if first, start := h.ByName["first_frame"], h.ByName["start"]; first != nil && start != nil && p.Nums[first.Slot] == uint64(frame) {
				return int64(p.Nums[start.Slot])
			}
		}
	}
	return r.pump.TimeOf(frame)
}
