package reference

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/ibscript/ibscript/internal/dec"
	"github.com/ibscript/ibscript/internal/term"
	"github.com/ibscript/ibscript/report/text"
	"github.com/ibscript/ibscript/runtime"
)

// Writer writes parts of the reference as plain text. Nothing reaches its destination for sure before Flush.
type Writer struct{ out *term.Output }

// NewWriter returns a Writer that writes to w. Color adds the escape sequences of a terminal.
func NewWriter(w io.Writer, color bool) *Writer {
	out := term.NewOutput(w)
	out.Enabled = color
	return &Writer{out}
}

// Flush writes what is buffered, and returns the first error of any write.
func (w *Writer) Flush() error { return w.out.Flush() }

// Describe writes all about a header, a field, an alias or an enum of the catalog's program.
func (w *Writer) Describe(c *Catalog, name string) {
	if h := c.program.Header(name); h != nil {
		w.describeHeader(h)
	} else if f := findField(c.program, name); f != nil {
		w.describeField(f, c.byField[f.FullName()])
	} else if target, ok := c.aliases[name]; ok {
		w.out.Line("%s stands for %s", name, dec.Printable(oneLine(target)))
		w.Describe(c, target)
	} else if enum := c.program.Enum(name); enum != nil {
		w.title(enum.Name, enum.Doc)
		if users := fieldsOf(c.program, enum); users != nil {
			w.out.Line("  used by: %s", strings.Join(users, ", "))
		}
		w.describeValues(enum)
	}
}

// fieldsOf names the fields whose values an enum names.
func fieldsOf(program *dec.Program, enum *dec.Enum) (names []string) {
	for _, h := range program.Headers() {
		for _, f := range h.Fields {
			if slices.Contains(f.Type.Enums, enum) {
				names = append(names, f.FullName())
			}
		}
	}
	return names
}

func (w *Writer) title(name, doc string) {
	if doc != "" {
		doc = ": " + dec.Printable(doc)
	}
	w.out.Line("%s%s", w.out.Paint("bold", dec.Printable(name)), doc)
}

func (w *Writer) describeHeader(h *dec.Header) {
	w.title(h.Name, h.Doc)
	for _, place := range attachments(h) {
		w.out.Line("  %s", w.out.Paint("gray", "at "+dec.Printable(place)))
	}
	var rows [][]string
	for _, f := range h.Fields {
		rows = append(rows, []string{f.FullName(), w.out.Paint("cyan", typeName(f)), dec.Printable(f.Doc)})
	}
	w.out.Table("  ", rows)
}

func typeName(f *dec.Field) string {
	var enums []string
	for _, enum := range f.Type.Enums {
		enums = append(enums, enum.Name)
	}
	if enums == nil {
		return f.Type.String()
	}
	return f.Type.String() + " as " + strings.Join(enums, ", ")
}

func (w *Writer) describeField(f *dec.Field, aliases []string) {
	w.title(f.FullName(), f.Doc)
	w.out.Line("  type: %s", w.out.Paint("cyan", typeName(f)))
	for _, def := range f.Defs {
		if def.Computed {
			w.out.Line("  computed: %s", dec.Printable(oneLine(def.Let.Pos.Text())))
		}
	}
	if aliases != nil {
		w.out.Line("  aliases: %s", strings.Join(aliases, ", "))
	}
	w.out.Line("  defined at: %s", dec.Printable(f.Defs[0].Pos.String()))
	for _, enum := range f.Type.Enums {
		w.describeValues(enum)
	}
}

func (w *Writer) describeValues(enum *dec.Enum) {
	var rows [][]string
	for _, m := range enum.Members {
		row := []string{fmt.Sprint(m.Value), fmt.Sprintf("%#02x", m.Value), m.Name, dec.Printable(m.Doc)}
		if enum.Flags {
			row[0], row[1] = fmt.Sprint("bit ", m.Value), fmt.Sprintf("%#02x", uint64(1)<<m.Value)
		}
		rows = append(rows, row)
	}
	w.out.Line("  values:")
	w.out.Table("    ", rows)
}

// Hits writes a line for each hit of a search.
func (w *Writer) Hits(hits []Hit) {
	var rows [][]string
	for _, h := range hits {
		doc := dec.Printable(h.Doc)
		if more := len(h.Reasons) - maxReasons; more > 0 {
			h.Reasons = append(h.Reasons[:maxReasons:maxReasons], fmt.Sprintf("and %d more", more))
		}
		if h.Reasons != nil {
			doc = strings.TrimSpace(doc + " " + w.out.Paint("gray", "("+strings.Join(h.Reasons, ", ")+")"))
		}
		rows = append(rows, []string{h.Name, w.out.Paint("cyan", h.Kind), doc})
	}
	w.out.Table("", rows)
}

// Rules writes a line for each of a script's rules and parameters.
func (w *Writer) Rules(script *runtime.Script) {
	var rules, params [][]string
	for _, rule := range script.Rules() {
		rules = append(rules, []string{dec.Printable(rule.ID), severityRange(rule, text.Severity(w.out.Enabled, rule.Severity)), dec.Printable(rule.Doc)})
	}
	w.out.Table("", rules)
	for _, param := range script.Params() {
		params = append(params, []string{dec.Printable(param.Name + "=" + param.Default), dec.Printable(param.Doc)})
	}
	if params != nil {
		w.out.Line("\nParameters (-p), with their defaults:")
		w.out.Table("  ", params)
	}
}

// Rule writes all that a rule says of itself.
func (w *Writer) Rule(rule runtime.RuleInfo) {
	w.title(rule.ID, rule.Doc)
	rows := [][]string{{"Severity", severityRange(rule, text.Severity(w.out.Enabled, rule.Severity))}}
	for _, f := range append(advice(rule), fact{"Defined at", []string{rule.Source}}) {
		label := f.label
		for _, text := range f.texts {
			rows = append(rows, []string{label, dec.Printable(text)})
			label = ""
		}
	}
	w.out.Table("  ", rows)
}
