package lint

import (
	"github.com/ibscript/ibscript/internal/dec/check"
	"github.com/ibscript/ibscript/internal/dec/diag"
	"github.com/ibscript/ibscript/internal/dec/syntax"
)

// defaults reports a default that another in the same file replaces.
func (l *linter) defaults(file check.File) {
	type field struct{ header, name string }
	earlier := map[field]*syntax.Expr{}
	var noteInline func(header string, members []*syntax.Member)
	noteInline = func(header string, members []*syntax.Member) {
		for _, m := range members {
			switch {
			case m.If != nil:
				noteInline(header, m.If.Then)
				noteInline(header, m.If.Else)
			case m.Field != nil && m.Field.Default != nil:
				earlier[field{header, m.Field.Name.Text}] = m.Field.Default
			}
		}
	}
	for _, h := range file.Syntax.Headers {
		noteInline(h.Name.Text, h.Members)
	}
	for _, block := range file.Syntax.Builds {
		for _, line := range block.Defaults {
			f := field{block.Header.Text, line.Name.Text}
			if old := earlier[f]; old != nil {
				l.warn(diag.Overlap, diag.Pos{Source: file.Source, Span: line.Name.Span}, "keep one of the two",
					"%s already has a default, at %s", f.name, diag.Pos{Source: file.Source, Span: old.Span})
			}
			earlier[f] = line.Value
		}
	}
}
