package check

import (
	"fmt"
	"slices"
	"strings"

	"github.com/ibscript/ibscript/internal/dec/diag"
	"github.com/ibscript/ibscript/internal/dec/schema"
	"github.com/ibscript/ibscript/internal/dec/syntax"
)

// Meaning is the checked expression that a name stands for.
type Meaning struct{ expr *schema.Expr }

// Names are those that a text may use besides the decoders' own.
type Names interface {
	// Lookup returns nil for a name that is not among them, and an error for one that cannot be used.
	Lookup(name string) (*Meaning, error)
	// All lists the names, for spelling hints.
	All() []string
}

// Outside is what a text is checked with, besides the decoders.
type Outside struct {
	Names Names
	// Typed is what a user typed. In what comes from there, a time needs its unit.
	Typed []string
}

// Define checks an expression that is to have a name. With a mistake, or a nil e,
// the meaning is invalid, so that its uses add no errors of their own.
func Define(sch *schema.Schema, outside Outside, source *diag.Source, e *syntax.Expr, problems *diag.List) *Meaning {
	if e == nil {
		return &Meaning{&schema.Expr{}}
	}
	x := finished(sch, outside, source, problems).expr(e, nil)
	LevelOf(sch, nil, problems, x)
	if len(*problems) > 0 {
		return &Meaning{&schema.Expr{}}
	}
	return &Meaning{x}
}

// Number means an integer. If signed, the value is in two's complement.
func Number(value uint64, signed bool) *Meaning { return &Meaning{constant(diag.Pos{}, value, signed)} }

// Time means so many nanoseconds.
func Time(nanoseconds int64) *Meaning {
	return &Meaning{&schema.Expr{Op: schema.Const, Type: durationType, Num: uint64(nanoseconds), Weight: 1}}
}

// Bool means true or false.
func Bool(value bool) *Meaning {
	e := &schema.Expr{Op: schema.Const, Type: boolType, Weight: 1}
	if value {
		e.Num = 1
	}
	return &Meaning{e}
}

// Text means a string.
func Text(value string) *Meaning {
	return &Meaning{scope{}.bytesLiteral(diag.Span{}, schema.Text, schema.Pattern{Bytes: []byte(value)})}
}

// Absent means a number that no event has.
func Absent() *Meaning {
	args := []*schema.Expr{Bool(false).expr, Number(0, false).expr}
	return &Meaning{&schema.Expr{Op: schema.Choose, Type: signedType, Args: args, Weight: 3}}
}

// given returns a copy of what a name from outside the decoders stands for, placed at its use, or nil.
func (s scope) given(name string, span diag.Span) *schema.Expr {
	if s.names == nil {
		return nil
	}
	meaning, err := s.names.Lookup(name)
	if err != nil {
		return s.fail(span, "", "%v", err)
	}
	if meaning == nil {
		return nil
	}
	value := *meaning.expr
	value.Pos = s.pos(span)
	return &value
}

// givenPath resolves a dotted name that is given whole, or that selects a field or a flag of a given name.
func (s scope) givenPath(e *syntax.Expr) *schema.Expr {
	first, rest, dotted := strings.Cut(e.Text, ".")
	if !dotted {
		return nil
	}
	if value := s.given(e.Text, e.Span); value != nil {
		return value
	}
	if sides[first] != schema.Either {
		return nil
	}
	if base := s.given(first, part(e.Span, 0, first)); base != nil {
		return s.selectPath(base, rest, e.Span)
	}
	siblings := slices.DeleteFunc(s.givenNames(), func(name string) bool { return !strings.HasPrefix(name, first+".") })
	if len(siblings) == 0 && first == "param" && s.names != nil {
		return s.undefined(e.Span, diag.Advice{Hint: fmt.Sprintf("declare it with param(%q, DEFAULT)", rest)}, "there is no %s", e.Text)
	}
	if len(siblings) == 0 {
		return nil
	}
	return s.undefined(e.Span, diag.Spelling(e.Text, siblings).Or(listed("there are", siblings)), "there is no %s", e.Text)
}

func (s scope) isGiven(name string) bool {
	if s.names == nil {
		return false
	}
	meaning, _ := s.names.Lookup(name) // its use reports any error
	return meaning != nil
}

// Declares says what a bare name already means in a condition, or returns "".
func Declares(sch *schema.Schema, name string) string {
	switch {
	case sch.HeaderByName[name] != nil:
		return "the header of that name"
	case sch.Consts[name] != nil, sch.Aliases[name] != nil:
		return "a decoder's name"
	case slices.Contains(conditionWords, name):
		return "a word of the condition language"
	}
	return ""
}

var conditionWords = strings.Fields("true True false False remaining and or not in contains matches eq ne lt le gt ge")

func (s scope) givenNames() []string {
	if s.names == nil {
		return nil
	}
	return s.names.All()
}
