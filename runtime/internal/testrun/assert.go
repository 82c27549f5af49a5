package testrun

import (
	"errors"
	"fmt"
	"regexp"
	"strings"

	"go.starlark.net/starlark"
	"go.starlark.net/syntax"

	"github.com/ibscript/ibscript/runtime/internal/starval"
	"github.com/ibscript/ibscript/runtime/internal/supervise"
)

// maxShown bounds the characters of a value in a failure.
const maxShown = 2000

// MismatchError is an assertion that does not hold.
type MismatchError struct{ message, Expected, Actual string }

func (m *MismatchError) Error() string { return m.message }

// check fails the test unless ok.
func check(c starval.Call, ok bool, msg, expected string, actual starlark.Value) (starlark.Value, error) {
	if ok {
		return starlark.None, nil
	}
	message := c.Name + " failed"
	if msg != "" {
		message += ": " + msg
	}
	return nil, &MismatchError{message, shorten(expected), shorten(actual.String())}
}

func shorten(text string) string {
	if short := fmt.Sprintf("%.*s", maxShown, text); short != text {
		return short + "…"
	}
	return text
}

func (s *Session) assertions() *starval.Attrs {
	all := &starval.Attrs{Kind: "assert", Values: starlark.StringDict{}}
	for name, f := range map[string]Function{
		"eq": comparison(syntax.EQL, ""), "ne": comparison(syntax.NEQ, "anything but "),
		"lt": comparison(syntax.LT, "less than "), "le": comparison(syntax.LE, "at most "),
		"gt": comparison(syntax.GT, "more than "), "ge": comparison(syntax.GE, "at least "),
		"true": truth(true, "a true value"), "false": truth(false, "a false value"),
		"contains": membership(true, "to contain "), "not_contains": membership(false, "not to contain "),
		"fails": s.fails, "alike": s.alike,
	} {
		all.Values[name] = f.Builtin("assert." + name)
	}
	return all
}

func comparison(op syntax.Token, wording string) Function {
	return func(c starval.Call) (starlark.Value, error) {
		var actual, expected starlark.Value
		var msg string
		if err := c.Unpack("actual", &actual, "expected", &expected, "msg?", &msg); err != nil {
			return nil, err
		}
		ok, err := starlark.Compare(op, actual, expected)
		if ok && err == nil {
			return starlark.None, nil
		}
		if err != nil {
			msg = strings.TrimPrefix(msg+": "+err.Error(), ": ")
		} else if op == syntax.EQL && msg == "" {
			msg = firstDifference(actual, expected)
		}
		return check(c, false, msg, wording+expected.String(), actual)
	}
}

// firstDifference points into two long sequences that are not equal.
func firstDifference(actual, expected starlark.Value) string {
	const obvious = 16
	a, aOK := actual.(starlark.Indexable)
	b, bOK := expected.(starlark.Indexable)
	if !aOK || !bOK || a.Type() != b.Type() || max(a.Len(), b.Len()) <= obvious && a.Type() != "trace" {
		return ""
	}
	for i := range min(a.Len(), b.Len()) {
		if same, _ := starlark.Equal(a.Index(i), b.Index(i)); !same {
			return fmt.Sprintf("they first differ at index %d", i)
		}
	}
	if a.Len() == b.Len() {
		return "their times differ"
	}
	return fmt.Sprintf("the length is %d, expected %d", a.Len(), b.Len())
}

func truth(want starlark.Bool, wording string) Function {
	return func(c starval.Call) (starlark.Value, error) {
		var actual starlark.Value
		var msg string
		if err := c.Unpack("value", &actual, "msg?", &msg); err != nil {
			return nil, err
		}
		return check(c, actual.Truth() == want, msg, wording, actual)
	}
}

func membership(want starlark.Bool, wording string) Function {
	return func(c starval.Call) (starlark.Value, error) {
		var container, item starlark.Value
		var msg string
		if err := c.Unpack("container", &container, "item", &item, "msg?", &msg); err != nil {
			return nil, err
		}
		found, err := starlark.Binary(syntax.IN, item, container)
		if err != nil {
			return nil, err
		}
		return check(c, found.Truth() == want, msg, wording+item.String(), container)
	}
}

// fails calls a function that must give an error, and returns the error's message.
func (s *Session) fails(c starval.Call) (starlark.Value, error) {
	var fn starlark.Callable
	var pattern, msg string
	if err := c.Unpack("fn", &fn, "pattern?", &pattern, "msg?", &msg); err != nil {
		return nil, err
	}
	matcher, err := regexp.Compile(pattern)
	if err != nil {
		return nil, err
	}
	expected := "an error"
	if pattern != "" {
		expected += " that matches " + pattern
	}
	thread := s.Driver.Thread()
	value, err := starlark.Call(thread, fn, nil, nil)
	switch {
	case err == nil:
		return check(c, false, msg, expected, value)
	case errors.As(err, new(SkipError)), s.Context.Err() != nil, thread.Steps >= supervise.MaxSteps:
		return nil, err // these end the test
	}
	message := starlark.String(err.Error())
	if _, err := check(c, matcher.MatchString(string(message)), msg, expected, message); err != nil {
		return nil, err
	}
	return message, nil
}
