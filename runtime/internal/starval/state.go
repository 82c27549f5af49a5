package starval

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"go.starlark.net/starlark"
)

// stateValue has a fixed set of attributes that handlers may assign, so that a misspelt one is an error.
type stateValue struct {
	Object
	FixedAttrs
	names    []string
	values   []starlark.Value
	printing bool // it may hold itself
}

// State is the built-in state.
func State(c Call) (starlark.Value, error) {
	if len(c.Args) > 0 {
		return nil, errors.New("name each value, as in state(count = 0)")
	}
	s := &stateValue{names: make([]string, len(c.Kwargs)), values: make([]starlark.Value, len(c.Kwargs))}
	for i, pair := range c.Kwargs {
		s.names[i], s.values[i] = string(pair[0].(starlark.String)), pair[1]
	}
	return s, nil
}

func (*stateValue) Type() string          { return "state" }
func (s *stateValue) AttrNames() []string { return slices.Clone(s.names) }

func (s *stateValue) String() string {
	if s.printing {
		return "state(...)"
	}
	s.printing = true
	defer func() { s.printing = false }()
	pairs := make([]string, len(s.names))
	for i, name := range s.names {
		pairs[i] = name + " = " + s.values[i].String()
	}
	return "state(" + strings.Join(pairs, ", ") + ")"
}

func (s *stateValue) Attr(name string) (starlark.Value, error) {
	if i := slices.Index(s.names, name); i >= 0 {
		return s.values[i], nil
	}
	return nil, nil
}

func (s *stateValue) SetField(name string, value starlark.Value) error {
	i := slices.Index(s.names, name)
	if i < 0 {
		return starlark.NoSuchAttrError(fmt.Sprintf("the state was not made with %q", name))
	}
	s.values[i] = value
	return nil
}
