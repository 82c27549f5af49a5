// Package diag describes problems in source text and renders them with a caret.
package diag

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Source is a named text.
type Source struct {
	Name string
	Text string
	// Builtin marks a decoder file that ships with the program. The headers of any other are custom.
	Builtin bool
}

// Whole returns the range of all the text.
func (s *Source) Whole() Pos { return Pos{s, Span{End: len(s.Text)}} }

// Span is a range of bytes in a source.
type Span struct{ Start, End int }

// To returns the range from the start of s to the end of last.
func (s Span) To(last Span) Span { return Span{s.Start, last.End} }

// Pos is a range in a particular source.
type Pos struct {
	Source *Source
	Span
}

// Text returns the source text of the range.
func (p Pos) Text() string { return p.Source.Text[p.Start:p.End] }

// String returns file:line.
func (p Pos) String() string {
	return fmt.Sprintf("%s:%d", p.Source.Name, 1+strings.Count(p.Source.Text[:p.Start], "\n"))
}

// Diagnostic is one problem and its place.
type Diagnostic struct {
	File         string
	Start, End   int // bytes of the source's text, which may span lines
	Line, Column int // from 1; columns count characters
	Width        int // characters to underline
	SourceLine   string
	Message      string
	Hint         string // what to do, such as `did you mean "psn"?`
	Warning      bool
	Code         Code
	Fixes        []Fix // of which any one may be applied
}

// Fix replaces a range of bytes in the file of its diagnostic. It is an alias so that lang can have the same type.
type Fix = struct {
	Start, End int
	Text       string
}

// Same reports whether two diagnostics say the same about one place.
func (d Diagnostic) Same(other Diagnostic) bool {
	return d.Start == other.Start && d.End == other.End && d.File == other.File && d.Message == other.Message
}

// At describes a problem at pos.
func At(code Code, pos Pos, message, hint string) Diagnostic {
	text := pos.Source.Text
	start := min(pos.Start, len(text))
	lineStart := strings.LastIndexByte(text[:start], '\n') + 1
	line, _, _ := strings.Cut(text[lineStart:], "\n")
	end := max(start, min(pos.End, lineStart+len(line)))
	return Diagnostic{
		File:       pos.Source.Name,
		Start:      start,
		End:        max(start, min(pos.End, len(text))),
		Line:       1 + strings.Count(text[:lineStart], "\n"),
		Column:     1 + utf8.RuneCountInString(text[lineStart:start]),
		Width:      utf8.RuneCountInString(text[start:end]),
		SourceLine: strings.TrimSuffix(line, "\r"),
		Message:    message,
		Hint:       hint,
		Code:       code,
	}
}

// WarningAt is At for what is legal, but surely not meant.
func WarningAt(code Code, pos Pos, message, hint string) Diagnostic {
	d := At(code, pos, message, hint)
	d.Warning = true
	return d
}

// Advised is At with advice, whose replacements are for all of pos.
func Advised(code Code, pos Pos, message string, advice Advice) Diagnostic {
	d := At(code, pos, message, advice.Hint)
	for _, text := range advice.Replacements {
		d.Fixes = append(d.Fixes, Fix{d.Start, d.End, text})
	}
	return d
}

// shownColumns bounds the quoted line, so that a generated file cannot flood a terminal.
const shownColumns = 160

// Error renders the problem, its source line and a caret.
func (d Diagnostic) Error() string {
	severity := "error"
	if d.Warning {
		severity = "warning"
	}
	line, column := []rune(d.SourceLine), d.Column-1
	if skip := column - shownColumns/2; len(line) > shownColumns && skip > 0 && skip < len(line) {
		line, column = line[skip:], column-skip
	}
	line = line[:min(len(line), shownColumns)]
	var indent strings.Builder
	for _, r := range line[:max(0, min(column, len(line)))] {
		if r != '\t' {
			r = ' '
		}
		indent.WriteRune(r)
	}
	underline := "^" + strings.Repeat("~", max(0, min(d.Width, len(line)-column)-1))
	caret := strings.TrimRight(indent.String()+underline+" "+printable(d.Hint), " ")
	return fmt.Sprintf("%s:%d:%d: %s: %s\n%5d | %s\n      | %s",
		printable(d.File), d.Line, d.Column, severity, printable(d.Message), d.Line, printable(string(line)), caret)
}

func printable(s string) string {
	return strings.Map(func(r rune) rune {
		if r != '\t' && !unicode.IsGraphic(r) {
			return utf8.RuneError
		}
		return r
	}, s)
}

// List is every problem found in one pass.
type List []Diagnostic

// MaxProblems is where a list stops growing.
const MaxProblems = 100

// Full reports whether the list has stopped growing, so that looking for more problems is wasted.
func (l List) Full() bool { return len(l) >= MaxProblems }

// Add records a problem, unless the list is full or holds it already.
func (l *List) Add(code Code, pos Pos, message, hint string) {
	l.Advise(code, pos, message, Advice{Hint: hint})
}

// Advise is Add with advice that may hold a fix.
func (l *List) Advise(code Code, pos Pos, message string, advice Advice) {
	if l.Full() {
		return
	}
	d := Advised(code, pos, message, advice)
	if !slices.ContainsFunc(*l, d.Same) {
		*l = append(*l, d)
	}
}

// Err returns the list in source order, or nil when it is empty.
func (l List) Err() error {
	if len(l) == 0 {
		return nil
	}
	slices.SortStableFunc(l, func(a, b Diagnostic) int {
		return cmp.Or(cmp.Compare(a.File, b.File), cmp.Compare(a.Line, b.Line), cmp.Compare(a.Column, b.Column))
	})
	return l
}

// Error renders every problem.
func (l List) Error() string {
	lines := make([]string, len(l))
	for i, d := range l {
		lines[i] = d.Error()
	}
	if l.Full() {
		lines = append(lines, "too many errors: fix these and run again")
	}
	return strings.Join(lines, "\n")
}
