// Package lint finds what is legal in a decoder file but surely not meant. Where it cannot tell, it is silent.
package lint

import (
	"fmt"
	"maps"
	"slices"

	"github.com/ibscript/ibscript/internal/dec/check"
	"github.com/ibscript/ibscript/internal/dec/diag"
	"github.com/ibscript/ibscript/internal/dec/schema"
)

// Contradiction is the advice for a condition that cannot hold.
const Contradiction = `check its values, and whether "&&" should be "||"`

type linter struct {
	*layouts
	chosen   map[*diag.Source]bool
	claims   map[*schema.Attachment]cases
	warnings diag.List
}

// Files returns the warnings about the last count files of a schema. Scripts may use the names that they declare.
func Files(sch *schema.Schema, files []check.File, count int, scripts []diag.Source) diag.List {
	l := &linter{layouts: newLayouts(sch), chosen: map[*diag.Source]bool{}, claims: map[*schema.Attachment]cases{}}
	used := usedNames(sch, files, scripts)
	for _, file := range files[len(files)-count:] {
		l.chosen[file.Source] = true
		l.names(file, used)
		l.defaults(file)
	}
	for _, h := range sch.Headers {
		l.display(h)
		if l.chosen[h.Pos.Source] && !h.Extern {
			l.header(h, used)
		}
	}
	return l.warnings
}

func (l *linter) warn(code diag.Code, pos diag.Pos, hint, format string, args ...any) {
	if l.chosen[pos.Source] {
		l.warnings = append(l.warnings, diag.WarningAt(code, pos, fmt.Sprintf(format, args...), hint))
	}
}

func (l *linter) header(h *schema.Header, used usage) {
	if len(h.Attachments) == 0 && !l.embedded.Has(h) && !used.enums[h.Name] {
		l.warn(diag.Unused, h.Pos, `add a line "at HEADER.FIELD when COND", or use it as a field's type`, "nothing attaches or embeds %s, so it is never decoded", h.Name)
	}
	for _, a := range h.Attachments {
		l.attachment(a)
	}
	l.branches(logic{l.layouts, h}, l.context(h), h.Body)
	if numbersItsFields(h) {
		l.componentBits(h.Body, map[int]*schema.Def{})
	}
	if bits := endPhase(h.Body, 0); bits != 0 && (h.PackedBits == 0 || l.padded.Has(h)) {
		l.warn(diag.Misfit, h.Pos, fmt.Sprintf("check the widths, or end it with _ u%d", 8-bits), "%s does not end on a byte: it uses %d of the last byte's 8 bits", h.Name, bits)
	}
}

// switchedOff reports whether a condition tests a constant, which an option or a later file may change.
func switchedOff(cond *schema.Expr) bool {
	switch cond.Op {
	case schema.And, schema.Or, schema.Not:
		return slices.ContainsFunc(cond.Args, switchedOff)
	}
	reads := false
	cond.Visit(func(e *schema.Expr) { reads = reads || e.Ref != nil || e.Op == schema.Remaining })
	return !reads
}

func (l *linter) branches(in logic, c cases, steps []*schema.Step) {
	const hint = `check its values against the branches before it and the header's "at" lines`
	for _, s := range steps {
		if s.Cond == nil || len(c) == 0 {
			continue
		}
		then, otherwise := in.assume(c, s.Cond, true), in.assume(c, s.Cond, false)
		switch {
		case switchedOff(s.Cond):
		case len(then) == 0 && s.Kind == schema.Require:
			l.warn(diag.NeverHolds, s.Pos, "state what a good frame has", "this condition never holds, so every frame here is malformed")
		case len(then) == 0:
			l.warn(diag.NeverHolds, s.Pos, hint, "this condition never holds here, so its branch is never taken")
		case len(otherwise) == 0 && len(s.Else) > 0:
			l.warn(diag.NeverHolds, s.Pos, hint, `this condition always holds here, so its "else" is never taken`)
		}
		l.branches(in, then, s.Then)
		l.branches(in, otherwise, s.Else)
	}
}

// endPhase returns how many bits into a byte the steps end.
func endPhase(steps []*schema.Step, phase int) int {
	for _, s := range steps {
		switch {
		case s.Kind == schema.Branch:
			phase = endPhase(s.Then, phase)
		case s.Kind == schema.Run && s.Size == nil:
			phase = (s.Phase + s.Bits) % 8
		}
	}
	return phase
}

// numbersItsFields reports whether a third of the marked fields have a bit to themselves. Otherwise the bits stand for groups.
func numbersItsFields(h *schema.Header) bool {
	users, marked, alone := map[int]int{}, 0, 0
	for _, f := range h.Fields {
		if bit := f.Defs[0].MaskBit; bit >= 0 {
			users[bit]++
			marked++
		}
	}
	for _, count := range users {
		if count == 1 {
			alone++
		}
	}
	return 3*alone >= marked
}

// componentBits reports fields that can occur together and answer to the same bit of a mask.
func (l *linter) componentBits(steps []*schema.Step, taken map[int]*schema.Def) {
	for _, s := range steps {
		if s.Kind == schema.Branch {
			then := maps.Clone(taken)
			l.componentBits(s.Then, then)
			l.componentBits(s.Else, taken)
			maps.Copy(taken, then)
		}
		for _, def := range s.Defs {
			clashed := false
			for _, bit := range maskBits(def, 0, 0) {
				if other := taken[bit]; other != nil && other != def && !clashed {
					clashed = true
					l.warn(diag.Overlap, def.Pos, "give each field its own bit",
						"%s and %s (%s) both have component bit %d", def.Pos.Text(), other.Pos.Text(), other.Pos, bit)
				}
				taken[bit] = def
			}
		}
	}
}

func maskBits(def *schema.Def, base, depth int) (bits []int) {
	inner := def.Type.Header
	switch {
	case def.MaskBit < 0, depth > maxHosts:
		return nil
	case inner == nil || !inner.Masked:
		return []int{base + def.MaskBit}
	}
	for _, f := range inner.Fields {
		for _, d := range f.Defs {
			bits = append(bits, maskBits(d, base+def.MaskBit, depth+1)...)
		}
	}
	return bits
}
