package check

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/ibscript/ibscript/internal/dec/diag"
	"github.com/ibscript/ibscript/internal/dec/schema"
	"github.com/ibscript/ibscript/internal/dec/syntax"
	"github.com/ibscript/ibscript/internal/wallclock"
)

var secondsType = schema.Type{Kind: schema.Duration, Bits: 64, Signed: true, Seconds: true}

// seconds checks seconds(t), which is the same time under Wireshark's conventions.
func (s scope) seconds(e *syntax.Expr) *schema.Expr {
	t := s.integer(e.Args[0], nil)
	if t.Type.Kind != schema.Duration && t.Type.Kind != schema.Invalid {
		return s.fail(t.Pos.Span, "", "%s is %s, not a time", t.Pos.Text(), t.Type)
	}
	// A sum, because a bare field would be printed by its own type.
	return s.node(schema.Add, secondsType, e.Span, t, constant(t.Pos, 0, false))
}

// secondsHint keeps a hint only if it lets a number be a fraction.
func secondsHint(hint *schema.Type) *schema.Type {
	if hint != nil && hint.Seconds {
		return hint
	}
	return nil
}

// isFraction reports whether e is a number with a point, which has a meaning only beside seconds.
func isFraction(e *syntax.Expr) bool {
	if e.Kind == syntax.Prefix || e.Kind == syntax.Grouping {
		return isFraction(e.Args[0])
	}
	return e.Kind == syntax.Number && strings.Contains(e.Text, ".") && strings.Trim(e.Text, "0123456789._") == ""
}

// beside returns what x means where it is compared with other, or added to it, in the expression at span.
// Beside a time, a plain number is nanoseconds or seconds.
func (s scope) beside(span diag.Span, x, other *schema.Expr) *schema.Expr {
	switch {
	case other.Type.Kind != schema.Duration || x.Type.Kind != schema.Int, x.Op == schema.Const && x.Num == 0:
		return x
	case other.Type.Seconds:
		return s.scaled(x)
	case x.Op == schema.Const && s.wasTyped(span):
		return s.lacksUnit(x.Pos.Span)
	}
	return x
}

// scaled turns a count of seconds into a time.
func (s scope) scaled(x *schema.Expr) *schema.Expr {
	const most = (1<<63 - 1) / 1_000_000_000
	if n := int64(x.Num); x.Op == schema.Const && (n > most || n < -most || n < 0 && !x.Type.Signed) {
		return s.fail(x.Pos.Span, "Wireshark's times are in seconds", "%s seconds do not fit a time", x.Pos.Text())
	}
	second := Time(1e9).expr
	return s.arithmetic(schema.Mul, x.Pos.Span, x, second)
}

func (s scope) lacksUnit(span diag.Span) *schema.Expr {
	text, hint := s.pos(span).Text(), "write it as in 200us, 2ms or 1.5s"
	if strings.Trim(text, "-0123456789._") == "" {
		hint = fmt.Sprintf("write %[1]sus, %[1]sms or %[1]ss", text)
	}
	return s.fail(span, hint, "%s stands for a time, so it needs a unit", text)
}

// wasTyped reports whether an expression comes from the command line, and not from a script that quotes one.
func (s scope) wasTyped(span diag.Span) bool {
	if len(s.typed) == 0 {
		return false
	}
	whole, err := regexp.Compile(regexp.QuoteMeta(s.pos(span).Text()) + `($|[^\pL\d_.])`)
	return err == nil && slices.ContainsFunc(s.typed, whole.MatchString)
}

// literal checks a number. Hint is the type of what it is compared with, if any.
func (s scope) literal(e *syntax.Expr, hint *schema.Type) *schema.Expr {
	if hint == nil || hint.Kind != schema.Duration || !isFraction(e) {
		return s.number(e.Text, e.Span)
	}
	if !hint.Seconds && strings.Trim(e.Text, "0._") != "" {
		return s.lacksUnit(e.Span)
	}
	t, _, ok := ParseNumber(e.Text + "s")
	if !ok {
		return s.fail(e.Span, "give at most nine decimals", "%s seconds do not fit a time", e.Text)
	}
	x := Time(int64(t)).expr
	x.Pos = s.pos(e.Span)
	return x
}

// isClock reports whether x is one of the frame's times that can be compared with a date.
func (s scope) isClock(x *schema.Expr) bool {
	if x.Type.Seconds && x.Op == schema.Add && x.Args[1].Op == schema.Const && x.Args[1].Num == 0 {
		return s.isFrameField(x.Args[0], "epoch")
	}
	return s.isFrameField(x, "epoch") || s.isFrameField(x, "time")
}

func (s scope) isFrameField(x *schema.Expr, name string) bool {
	return x.Op == schema.Load && x.Ref.Header == s.Frame && x.Ref.Leaf().Name == name
}

// date turns a text constant into the time since 1970.
func (s scope) date(text *schema.Expr) *schema.Expr {
	moment, err := wallclock.Parse(string(text.Bytes), time.Local)
	if err != nil {
		return s.fail(text.Pos.Span, err.Error(), "%s is not a date and time", text.Pos.Text())
	}
	if !moment.Dated() {
		return s.fail(text.Pos.Span, "write it as in 2026-06-17 08:20:12", "in a condition, a time by the clock needs its whole date")
	}
	x := Time(moment.Near(0)).expr
	x.Pos = text.Pos
	return x
}
