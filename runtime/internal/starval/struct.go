package starval

import (
	"go.starlark.net/starlark"
	"go.starlark.net/starlarkstruct"
	"go.starlark.net/syntax"
)

// structValue is starlarkstruct's, but for printing one that holds itself, which there overflows the stack.
type structValue struct {
	*starlarkstruct.Struct
	FixedAttrs
	printing bool
}

// StructOf returns a struct that prints under a name.
func StructOf(name string, values starlark.StringDict) starlark.Value {
	return &structValue{Struct: starlarkstruct.FromStringDict(starlark.String(name), values)}
}

// Struct is the built-in struct.
func Struct(c Call) (starlark.Value, error) {
	made, err := starlarkstruct.Make(nil, nil, c.Args, c.Kwargs)
	if err != nil {
		return nil, namedError{err}
	}
	return &structValue{Struct: made.(*starlarkstruct.Struct)}, nil
}

func (s *structValue) String() string {
	if s.printing {
		return "struct(...)"
	}
	s.printing = true
	defer func() { s.printing = false }()
	return s.Struct.String()
}

func (s *structValue) CompareSameType(op syntax.Token, other starlark.Value, depth int) (bool, error) {
	return s.Struct.CompareSameType(op, other.(*structValue).Struct, depth)
}
