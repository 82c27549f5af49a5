package lsp

import (
	"context"
	"fmt"
	"strings"

	"go.lsp.dev/protocol"

	"github.com/ibscript/ibscript/internal/dec"
	"github.com/ibscript/ibscript/internal/lsp/internal/names"
	"github.com/ibscript/ibscript/internal/sourcename"
)

// mostValues bounds the named values that a hover lists.
const mostValues = 40

// question is a request about one place.
type question struct {
	names.Document
	text   *text
	offset int
}

// ask returns nil if the document is not open.
func (s *server) ask(ctx context.Context, params protocol.TextDocumentPositionParams) *question {
	c := s.begin(ctx, params.TextDocument.URI)
	if c == nil {
		return nil
	}
	return &question{Document: s.names(c), text: c.text, offset: c.text.offset(params.Position)}
}

func (s *server) completion(ctx context.Context, params *protocol.CompletionParams) (*protocol.CompletionList, error) {
	list := &protocol.CompletionList{Items: []protocol.CompletionItem{}}
	q := s.ask(ctx, params.TextDocumentPositionParams)
	if q == nil {
		return list, nil
	}
	symbols, start := q.Complete(q.offset)
	typed := q.text.span(start, q.offset)
	for i, symbol := range symbols {
		list.Items = append(list.Items, protocol.CompletionItem{
			Label: valid(symbol.Name), Kind: itemKind(symbol.Kind), SortText: protocol.NewOptional(fmt.Sprintf("%05d", i)),
			Detail: protocol.NewOptional(valid(symbol.Signature)), Documentation: markdown(prose(symbol.Doc)),
			TextEdit: &protocol.TextEdit{Range: typed, NewText: valid(symbol.Name)},
		})
	}
	return list, nil
}

func itemKind(kind names.Kind) protocol.CompletionItemKind {
	return [...]protocol.CompletionItemKind{
		names.Variable: protocol.CompletionItemKindVariable, names.Function: protocol.CompletionItemKindFunction,
		names.Parameter: protocol.CompletionItemKindProperty, names.Keyword: protocol.CompletionItemKindKeyword,
		names.Header: protocol.CompletionItemKindStruct, names.Field: protocol.CompletionItemKindField,
		names.Enum: protocol.CompletionItemKindEnum, names.Member: protocol.CompletionItemKindEnumMember,
		names.Constant: protocol.CompletionItemKindConstant, names.File: protocol.CompletionItemKindFile,
	}[kind]
}

func (s *server) hover(ctx context.Context, params *protocol.HoverParams) (*protocol.Hover, error) {
	q := s.ask(ctx, params.TextDocumentPositionParams)
	if q == nil {
		return nil, nil
	}
	symbol, word, ok := q.Find(q.offset)
	if !ok || symbol.Signature == "" {
		return nil, nil
	}
	language := ""
	if symbol.Pos.Source != nil && sourcename.IsDecoder(symbol.Pos.Source.Name) {
		language = "ibscriptdec"
	}
	parts := []string{codeBlock(language, symbol.Signature), prose(symbol.Doc)}
	for _, enum := range symbol.Enums {
		parts = append(parts, codeBlock(language, values(enum)))
	}
	return &protocol.Hover{Contents: markdown(strings.Join(parts, "\n\n")), Range: new(q.text.span(word.Start, word.End))}, nil
}

func values(enum *dec.Enum) string {
	var lines []string
	for _, member := range enum.Members[:min(len(enum.Members), mostValues)] {
		lines = append(lines, fmt.Sprintf("%d %s", member.Value, member.Name))
	}
	if more := len(enum.Members) - mostValues; more > 0 {
		lines = append(lines, fmt.Sprintf("# and %d more", more))
	}
	return strings.Join(lines, "\n")
}

func markdown(value string) *protocol.MarkupContent {
	return &protocol.MarkupContent{Kind: protocol.MarkupKindMarkdown, Value: valid(strings.TrimSpace(value))}
}

func codeBlock(language, code string) string {
	fence := "```"
	for strings.Contains(code, fence) {
		fence += "`"
	}
	return fence + language + "\n" + code + "\n" + fence
}

// prose keeps a description from becoming a link, an image or HTML. What is between backticks is code already.
func prose(doc string) string {
	pieces := strings.Split(doc, "`")
	for i, piece := range pieces {
		if i%2 == 1 && i < len(pieces)-1 && piece != "" {
			continue
		}
		for _, special := range []string{`\`, "[", "<", "*"} {
			pieces[i] = strings.ReplaceAll(pieces[i], special, `\`+special)
		}
	}
	return strings.Join(pieces, "`")
}

func (s *server) definition(ctx context.Context, params *protocol.DefinitionParams) ([]protocol.Location, error) {
	q := s.ask(ctx, params.TextDocumentPositionParams)
	if q == nil {
		return []protocol.Location{}, nil
	}
	symbol, _, ok := q.Find(q.offset)
	if !ok || symbol.Pos.Source == nil {
		return []protocol.Location{}, nil
	}
	location, err := s.locate(symbol.Pos)
	return []protocol.Location{location}, err
}

func (s *server) signatureHelp(ctx context.Context, params *protocol.SignatureHelpParams) (*protocol.SignatureHelp, error) {
	q := s.ask(ctx, params.TextDocumentPositionParams)
	if q == nil {
		return nil, nil
	}
	function, parameters, active := q.Call(q.offset)
	if function.Name == "" {
		return nil, nil
	}
	signature := protocol.SignatureInformation{Label: valid(function.Signature), Documentation: markdown(prose(function.Doc))}
	for _, p := range parameters {
		signature.Parameters = append(signature.Parameters, protocol.ParameterInformation{Label: protocol.String(valid(p.String()))})
	}
	help := &protocol.SignatureHelp{Signatures: []protocol.SignatureInformation{signature}}
	if active >= 0 {
		help.ActiveParameter = protocol.NewNullable(uint32(active))
	}
	return help, nil
}
