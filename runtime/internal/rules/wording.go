package rules

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/ibscript/ibscript/internal/dec"
	"github.com/ibscript/ibscript/runtime/internal/module"
	"github.com/ibscript/ibscript/runtime/internal/pattern"
	"github.com/ibscript/ibscript/runtime/internal/starval"
)

// shownFields is how many fields a default message gives the values of.
const shownFields = 6

// wordingArgs are the arguments of a declaration that describe its findings, beside the message.
type wordingArgs struct {
	related                       starval.StringList
	at, errorIf, subject, context string
}

// wording is how a declared rule describes its findings.
type wording struct {
	message, at, errorIf, subject, context module.Text
	related                                []module.Text
	// shared says that the subject serves several clauses.
	shared bool
}

func (r *Run) wording(message string, args wordingArgs) wording {
	w := wording{message: r.Text(message)}
	r.ExpectTemplate(w.message)
	beside := func(value string) module.Text {
		t := w.message
		t.Value = value
		return t
	}
	w.at, w.errorIf, w.subject, w.context = beside(args.at), beside(args.errorIf), beside(args.subject), beside(args.context)
	for _, value := range args.related {
		w.related = append(w.related, beside(value))
	}
	return w
}

// readAt has the headers of a text decoded in the events of those levels that can hold them, if there is one.
func (r *Run) readAt(levels []*dec.Level, t module.Text, usage dec.Usage) (offered bool) {
	for _, level := range levels {
		if usage.Level == nil || level.Encloses(usage.Level) {
			offered = true
			r.Bus.Need(level, usage.Headers)
		}
	}
	if !offered && usage.Level.Header != nil {
		r.Complain(t, fmt.Sprintf("this reads %s events, but is used on %s events", usage.Level.Name, levels[0].Name),
			fmt.Sprintf("name %s in the condition", usage.Level.Header.Name))
	} else if !offered {
		r.Complain(t, fmt.Sprintf("this reads packets, but is used on %s events", levels[0].Name), "")
	}
	return offered
}

// numberAt compiles a numeric expression that is read from the events of some levels, or notes its problems and returns nil.
func (r *Run) numberAt(levels []*dec.Level, t module.Text, what string) *dec.Expr {
	e := r.Expr(t)
	if e == nil || !r.readAt(levels, t, e.Usage) {
		return nil
	}
	if !e.Type().Numeric() {
		r.Complain(t, fmt.Sprintf("%s is a number, but this is %s", what, e.Type()), "")
		return nil
	}
	return e
}

// formatterAt compiles a message about the events of some levels. It is nil if the message is empty or wrong.
func (r *Run) formatterAt(levels []*dec.Level, t module.Text) *dec.Formatter {
	if t.Value == "" {
		return nil
	}
	template := r.Template(t)
	if template == nil || !r.readAt(levels, t, template.Usage) {
		return nil
	}
	return template.Formatter()
}

// expectation words a finding as what was expected, beside the values of the fields that a condition, if any, reads.
func expectation(arg pattern.Arg, holds bool, cond *dec.Condition) func(*dec.Packet) string {
	return func(p *dec.Packet) string {
		expected := "expected " + arg.String()
		switch {
		case !holds && cond != nil:
			expected = "expected no event with " + arg.String()
		case !holds:
			expected = "expected no match of " + arg.String()
		}
		var actual []string
		for _, field := range fieldsOf(cond) {
			actual = append(actual, field.String()+" = "+cmp.Or(field.Formatter().String(p), "(absent)"))
		}
		if actual == nil {
			return expected
		}
		return expected + "; got " + strings.Join(actual[:min(len(actual), shownFields)], ", ")
	}
}
