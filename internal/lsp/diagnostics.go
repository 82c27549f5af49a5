package lsp

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"go.lsp.dev/protocol"
	"go.lsp.dev/uri"

	"github.com/ibscript/ibscript/internal/dec"
	"github.com/ibscript/ibscript/internal/sourcename"
)

func newDiagnostic(at protocol.Range, message string) protocol.Diagnostic {
	return protocol.Diagnostic{
		Range: at, Severity: protocol.DiagnosticSeverityError, Source: protocol.NewOptional("ibscript"), Message: protocol.String(valid(message)),
	}
}

// valid returns text that JSON can hold. A message may quote any bytes.
func valid(text string) string { return strings.ToValidUTF8(text, "\uFFFD") }

func wording(problem dec.Diagnostic) string {
	if problem.Hint == "" {
		return problem.Message
	}
	return problem.Message + "; " + problem.Hint
}

func (c *check) diagnostic(problem dec.Diagnostic) protocol.Diagnostic {
	d := newDiagnostic(c.text.span(problem.Start, problem.End), wording(problem))
	if problem.Warning {
		d.Severity = protocol.DiagnosticSeverityWarning
	}
	if problem.Code != "" {
		d.Code = protocol.String(problem.Code)
	}
	return d
}

// diagnostics returns the document's own problems, and the first error of each file that it depends on.
func (s *server) diagnostics(c *check) []protocol.Diagnostic {
	list, reported := []protocol.Diagnostic{}, map[string]bool{}
	// A decoder with errors is left out, which may be why a script lacks a name.
	lacksName := sourcename.IsScript(c.document.path) && slices.ContainsFunc(c.problems, func(d dec.Diagnostic) bool {
		return d.File == c.document.path && (d.Code == dec.UndefinedName || d.Code == dec.UnknownField)
	})
	for _, problem := range c.problems {
		if problem.File == c.document.path {
			list = append(list, c.diagnostic(problem))
			continue
		}
		if problem.Warning || reported[problem.File] {
			continue
		}
		reported[problem.File] = true
		link, isLinked := s.names(c).LinkTo(problem.File)
		if !isLinked && !lacksName && c.isBystander(problem.File) {
			continue
		}
		d := newDiagnostic(c.text.span(link.Start, link.End), fmt.Sprintf("%s:%d: %s", filepath.Base(problem.File), problem.Line, wording(problem)))
		// A shipped file is put on disk only when the user asks to go there.
		if source := s.open(c.request, problem.File); source != nil && !isShipped(source.Name) {
			cause, err := s.locate(dec.Within(source, problem.Start, problem.End))
			if err == nil {
				d.RelatedInformation = []protocol.DiagnosticRelatedInformation{{Location: cause, Message: valid(problem.Message)}}
			}
		}
		list = append(list, d)
	}
	return list
}

// codeActions offers the fixes of the problems on the lines asked about.
func (s *server) codeActions(ctx context.Context, params *protocol.CodeActionParams) ([]protocol.CodeAction, error) {
	actions := []protocol.CodeAction{}
	c := s.begin(ctx, params.TextDocument.URI)
	isWanted := len(params.Context.Only) == 0 || slices.Contains(params.Context.Only, protocol.CodeActionKindQuickFix)
	if c == nil || !isWanted || !c.await(ctx) {
		return actions, nil
	}
	for _, problem := range c.problems {
		d := c.diagnostic(problem)
		if problem.File != c.document.path || d.Range.End.Line < params.Range.Start.Line || d.Range.Start.Line > params.Range.End.Line {
			continue
		}
		for _, fix := range problem.Fixes {
			edit := protocol.TextEdit{Range: c.text.span(fix.Start, fix.End), NewText: fix.Text}
			actions = append(actions, protocol.CodeAction{
				Title: fmt.Sprintf("Change %q to %q", c.text.content[fix.Start:fix.End], fix.Text), Kind: new(protocol.CodeActionKindQuickFix),
				Diagnostics: []protocol.Diagnostic{d}, IsPreferred: new(len(problem.Fixes) == 1),
				Edit: &protocol.WorkspaceEdit{Changes: map[uri.URI][]protocol.TextEdit{c.document.spelling: {edit}}},
			})
		}
	}
	return actions, nil
}
