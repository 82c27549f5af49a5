// Package syntax parses decoder files and conditions.
//
// A lexer cuts the text into statements, and participle parses each statement
// alone. One bad line therefore hides no error in the lines after it.
package syntax

import "github.com/ibscript/ibscript/internal/dec/diag"

// Word is a token's text and place. An omitted word has empty text.
type Word struct {
	Text string
	diag.Span
}

// File is a parsed decoder file.
type File struct {
	Enums    []*Enum
	Headers  []*Header
	Displays []*Display
	Builds   []*Build
	Aliases  []*Binding
	Consts   []*Binding

	Transactions []*Transaction
}

// Enum declares names for values, or for bits when Flags is set.
type Enum struct {
	Name    Word
	Doc     string
	Flags   bool
	Members []*EnumMember
}

// EnumMember is one line of an enum.
type EnumMember struct {
	Value, Name Word
	Doc         string
}

// Binding is an alias, a constant, or a field's default.
type Binding struct {
	Name  Word
	Value *Expr
	Doc   string
}

// Header declares a layout, or the fields of a tracker when Extern is set.
type Header struct {
	Name     Word
	Doc      string
	Extern   bool
	Level    Word   // the level whose events carry this extern header
	Contains []Word // the levels whose headers those events offer
	Paired   bool   // the events have a request and a response
	Members  []*Member
}

// Member is one statement of a header. Exactly one pointer is set.
type Member struct {
	Field   *Field
	At      *At
	If      *If
	Require *Require
}

// Field is a field on the wire, or a computed one when Let is set.
type Field struct {
	Name, Type Word
	Array      bool  // brackets follow the type
	Count      *Expr // nil in T[]
	Enum, Bit  Word
	Size       *Expr
	Until, Pad *Expr
	Blank      *Expr
	Default    *Expr
	Let        *Expr
	Doc        string
}

// At lays a header over a byte field.
type At struct {
	Target           Word
	When, Each, Mask *Expr
}

// If chooses between two lists of members.
type If struct {
	Cond       *Expr
	Then, Else []*Member
}

// Require marks the frame malformed unless Cond holds.
type Require struct {
	Cond   *Expr
	Reason string
}

// Build holds the packet builder's defaults for the fields of one header.
type Build struct {
	Header   Word
	Defaults []*Binding
}

// Transaction declares how a protocol's requests and responses belong together.
type Transaction struct {
	Name    Word
	Doc     string
	Clauses []*Clause
}

// Clause is one line of a transaction, which the checker interprets: WORD TARGET = VALUES when COND.
type Clause struct {
	Word, Target Word
	Values       []*Expr
	When         *Expr
}

// Display holds the display rules of one header.
type Display struct {
	Header Word
	Rules  []*DisplayRule
}

// DisplayRule is a line of names and strings, which the checker interprets.
type DisplayRule struct {
	Items []DisplayItem
	When  *Expr
}

// DisplayItem is a name, a comma, or a string with its quotes.
type DisplayItem struct {
	Word
	Quoted bool
}

// Kind tells the forms of expression apart.
type Kind uint8

// The forms of expression. Text holds the literal, name or operator.
const (
	Name     Kind = iota // a dotted name
	Number               // with any unit
	String               // already unquoted
	Hex                  // the digits of x"…"
	Address              // IP, prefix, MAC or GUID
	Prefix               // Text Args[0]
	Infix                // Args[0] Text Args[1]
	Set                  // {Args…}
	Select               // Args[0].Text
	Index                // Args[0][Args[1]]
	Slice                // Args[0][Args[1]:Args[2]], where Args[2] may be missing
	Call                 // Text(Args…)
	Grouping             // (Args[0])
)

// Expr is an expression.
type Expr struct {
	Kind Kind
	Text string
	Args []*Expr
	diag.Span
}
