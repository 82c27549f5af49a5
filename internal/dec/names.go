package dec

import (
	"github.com/ibscript/ibscript/internal/dec/check"
	"github.com/ibscript/ibscript/internal/dec/diag"
	"github.com/ibscript/ibscript/internal/dec/syntax"
)

type (
	// Meaning is the compiled expression or the constant that a name stands for.
	Meaning = check.Meaning
	// Names are those that a text may use besides the decoders' own.
	Names = check.Names
)

// With returns the program with more names for its conditions, expressions and templates.
// What it compiles can be used with p.
func (p *Program) With(names Names) *Program {
	named := *p
	named.outside.Names = names
	return &named
}

// Typed returns the program for texts that are, or quote, what a user typed. Within that, a plain
// number other than 0 cannot stand for a time. What it compiles can be used with p.
func (p *Program) Typed(input ...string) *Program {
	strict := *p
	strict.outside.Typed = input
	return &strict
}

// Define compiles an expression that is to have a name. Its error is a [Diagnostics], and comes with
// a meaning whose uses add no errors of their own. What is compiled from such a meaning must not be run.
func (p *Program) Define(text Text) (*Meaning, error) {
	var problems diag.List
	meaning := check.Define(p.schema, p.outside, text.Source, syntax.ParseExpr(text, &problems), &problems)
	return meaning, problems.Err()
}

// Declares says what a bare name already means in a condition, such as a header, or returns "".
func (p *Program) Declares(name string) string { return check.Declares(p.schema, name) }

// IntConstant means an integer. If signed, the value is in two's complement.
func IntConstant(value uint64, signed bool) *Meaning { return check.Number(value, signed) }

// TimeConstant means so many nanoseconds.
func TimeConstant(nanoseconds int64) *Meaning { return check.Time(nanoseconds) }

// BoolConstant means true or false.
func BoolConstant(value bool) *Meaning { return check.Bool(value) }

// TextConstant means a string.
func TextConstant(value string) *Meaning { return check.Text(value) }

// AbsentConstant means a number that no event has.
func AbsentConstant() *Meaning { return check.Absent() }
