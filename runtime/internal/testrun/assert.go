package testrun

import (
	"errors"
	"fmt"
	"regexp"
	"strings"

	"go.starlark.net/starlark"
	"go.starlark.net/syntax"

	"github.com/ibscript/ibscript/runtime/internal/host"
)

// maxShown bounds the characters of a value in a failure.
const maxShown = 2000

// mismatch is an assertion that does not hold.
type mismatch struct{ message, expected, actual string }

func (m *mismatch) Error() string { return m.message }

// check fails the test unless ok.
func (c call) check(ok bool, msg, expected string, actual starlark.Value) (starlark.Value, error) {
	if ok {
		return starlark.None, nil
	}
	message := c.name + " failed"
	if msg != "" {
		message += ": " + msg
	}
	return nil, &mismatch{message, shorten(expected), shorten(actual.String())}
}

func shorten(text string) string {
	if short := fmt.Sprintf("%.*s", maxShown, text); short != text {
		return short + "…"
	}
	return text
}

func (s *session) assertions() *object {
	all := &object{kind: "assert", attributes: starlark.StringDict{}}
	for name, f := range map[string]function{
		"eq": comparison(syntax.EQL, ""), "ne": comparison(syntax.NEQ, "anything but "),
		"lt": comparison(syntax.LT, "less than "), "le": comparison(syntax.LE, "at most "),
		"gt": comparison(syntax.GT, "more than "), "ge": comparison(syntax.GE, "at least "),
		"true": truth(true, "a true value"), "false": truth(false, "a false value"),
		"contains": membership(true, "to contain "), "not_contains": membership(false, "not to contain "),
		"fails": s.fails,
	} {
		all.attributes[name] = f.builtin("assert." + name)
	}
	return all
}

func comparison(op syntax.Token, wording string) function {
	return func(c call) (starlark.Value, error) {
		var actual, expected starlark.Value
		var msg string
		if err := c.unpack("actual", &actual, "expected", &expected, "msg?", &msg); err != nil {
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
		return c.check(false, msg, wording+expected.String(), actual)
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

func truth(want starlark.Bool, wording string) function {
	return func(c call) (starlark.Value, error) {
		var actual starlark.Value
		var msg string
		if err := c.unpack("value", &actual, "msg?", &msg); err != nil {
			return nil, err
		}
		return c.check(actual.Truth() == want, msg, wording, actual)
	}
}

func membership(want starlark.Bool, wording string) function {
	return func(c call) (starlark.Value, error) {
		var container, item starlark.Value
		var msg string
		if err := c.unpack("container", &container, "item", &item, "msg?", &msg); err != nil {
			return nil, err
		}
		found, err := starlark.Binary(syntax.IN, item, container)
		if err != nil {
			return nil, err
		}
		return c.check(found.Truth() == want, msg, wording+item.String(), container)
	}
}

// fails calls a function that must give an error, and returns the error's message.
func (s *session) fails(c call) (starlark.Value, error) {
	var fn starlark.Callable
	var pattern, msg string
	if err := c.unpack("fn", &fn, "pattern?", &pattern, "msg?", &msg); err != nil {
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
	thread := s.driver.Thread()
	value, err := starlark.Call(thread, fn, nil, nil)
	switch {
	case err == nil:
		return c.check(false, msg, expected, value)
	case errors.As(err, new(skipError)), s.ctx.Err() != nil, thread.Steps >= host.MaxSteps:
		return nil, err // these end the test
	}
	message := starlark.String(err.Error())
	if _, err := c.check(matcher.MatchString(string(message)), msg, expected, message); err != nil {
		return nil, err
	}
	return message, nil
}
