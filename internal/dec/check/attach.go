package check

import (
	"strings"

	"github.com/ibscript/ibscript/internal/dec/schema"
	"github.com/ibscript/ibscript/internal/dec/syntax"
)

// attach records where the scope's header is laid.
func (s scope) attach(members []*syntax.Member) {
	for _, m := range members {
		if m.At == nil || s.problems.Full() {
			continue
		}
		target := s.attachTarget(m.At.Target)
		if target == nil {
			continue
		}
		a := &schema.Attachment{Header: s.header, Target: target, Pos: s.pos(m.At.Target.Span)}
		s.header.Attachments = append(s.header.Attachments, a)
		if target.Site == nil {
			target.Site = &schema.Site{}
		}
		target.Site.All = append(target.Site.All, a)
		s.later = append(s.later, func() {
			outer := scope{checker: s.checker, source: s.source, header: target.Header}
			a.When, a.Each, a.Mask = outer.condition(m.At.When), outer.integer(m.At.Each, nil), outer.integer(m.At.Mask, nil)
			for _, e := range []*schema.Expr{a.When, a.Each, a.Mask} {
				e.NoteHeaders(&a.Uses)
			}
		})
	}
}

func (s scope) attachTarget(word syntax.Word) *schema.Field {
	headerName, fieldName, dotted := strings.Cut(word.Text, ".")
	h := s.HeaderByName[headerName]
	if h == nil {
		s.undefined(part(word.Span, 0, headerName), s.suggestHeader(headerName), "there is no header %q", headerName)
		return nil
	}
	f := h.ByName[fieldName]
	if !dotted {
		f = h.Sole()
	}
	switch {
	case s.header.Extern:
		s.fail(word.Span, "", "an extern header is supplied by a tracker, not attached")
	case f == nil && !dotted:
		s.fail(word.Span, "write at HEADER.FIELD", "%s has several fields", h.Name)
	case f == nil:
		s.noField(h, fieldName, part(word.Span, len(headerName)+1, fieldName))
	case f.Type.Kind != schema.Bytes || f.Type.Array || f.Computed():
		s.fail(word.Span, "attach to a field declared as bytes[…] or rest", "%s is not a byte field", f.FullName())
	case h.Extern && f != s.Root && f != s.Faults && (h.Level == nil || h.Level.Header != h):
		s.fail(word.Span, "", "nothing can be attached to %s", f.FullName())
	default:
		return f
	}
	return nil
}

// buildJumpTable indexes a site's attachments by the field that tells most of them apart.
func buildJumpTable(site *schema.Site) {
	const worthwhile = 4
	if len(site.All) < worthwhile {
		return
	}
	tests := make([]map[*schema.Field]*schema.Expr, len(site.All))
	values := map[*schema.Field]map[uint64]bool{}
	var best *schema.Field
	for i, a := range site.All {
		tests[i] = map[*schema.Field]*schema.Expr{}
		for _, test := range keyTests(a.When) {
			f := test.Args[0].Ref.Leaf()
			tests[i][f] = test
			if values[f] == nil {
				values[f] = map[uint64]bool{}
			}
			for _, r := range test.Ranges {
				for n := range r.High - r.Low + 1 {
					values[f][r.Low+n] = true
				}
			}
			if len(values[f]) > len(values[best]) {
				best, site.Key = f, test.Args[0]
			}
		}
	}
	site.Table = map[uint64][]*schema.Attachment{}
	for i, a := range site.All {
		test := tests[i][best]
		if test == nil {
			site.Rest = append(site.Rest, a)
			for value := range values[best] {
				site.Table[value] = append(site.Table[value], a)
			}
			continue
		}
		// A bare name is read even where the field has no meaning, so it serves both spellings.
		if test.Args[0].Ref.Local {
			site.Key = test.Args[0]
		}
		for _, r := range test.Ranges {
			for n := range r.High - r.Low + 1 {
				site.Table[r.Low+n] = append(site.Table[r.Low+n], a)
			}
		}
	}
}

// keyTests returns the tests of a plain field against a few constants that cond cannot hold without.
func keyTests(cond *schema.Expr) []*schema.Expr {
	const widestRange = 64
	if cond == nil {
		return nil
	}
	if cond.Op == schema.And {
		return append(keyTests(cond.Args[0]), keyTests(cond.Args[1])...)
	}
	if cond.Op != schema.In || cond.Negate || cond.Args[0].Op != schema.Load || cond.Args[0].Type.Array {
		return nil
	}
	if ref := cond.Args[0].Ref; len(ref.Path) != 1 || ref.Side != schema.Either || ref.Index != schema.Every {
		return nil
	}
	for _, r := range cond.Ranges {
		if r.High-r.Low >= widestRange {
			return nil
		}
	}
	return []*schema.Expr{cond}
}
