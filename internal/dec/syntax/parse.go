package syntax

import (
	"fmt"
	"slices"
	"sync"

	"github.com/alecthomas/participle/v2/lexer"

	"github.com/ibscript/ibscript/internal/dec/diag"
)

// tokenBuffers spares start-up most of its garbage: tokens take ten times the room of their text.
var tokenBuffers = sync.Pool{New: func() any { return new([]lexer.Token) }}

// ParseExpr parses a condition or a value. It returns nil after recording a problem.
func ParseExpr(pos diag.Pos, problems *diag.List) *Expr {
	p := parser{source: pos.Source, problems: problems}
	buffer := tokenBuffers.Get().(*[]lexer.Token)
	defer tokenBuffers.Put(buffer)
	*buffer = appendTokens((*buffer)[:0], pos, problems)
	tokens := phrase(slices.DeleteFunc(*buffer, isBlank))
	if len(tokens) == 0 {
		p.fail(pos.Span, "the expression is empty", "")
		return nil
	}
	if !p.admits(tokens) {
		return nil
	}
	in := exprReader{tokens: tokens}
	e := in.expr()
	if in.failed || in.at < len(tokens) {
		p.failAt(tokens, in.at, "values joined by operators, as in a == 1 && b in {2, 3}")
		return nil
	}
	return e
}

// ParseFile parses a decoder file. Statements with errors are reported and left out.
func ParseFile(source *diag.Source, problems *diag.List) *File {
	p := parser{source: source, problems: problems}
	buffer := tokenBuffers.Get().(*[]lexer.Token)
	defer tokenBuffers.Put(buffer)
	*buffer = appendTokens((*buffer)[:0], source.Whole(), problems)
	p.tokens = *buffer
	file := &File{}
	for _, s := range p.statements(nil, 0) {
		p.declaration(file, s)
	}
	return file
}

var declarations = []string{"header", "extern", "enum", "flags", "display", "build", "transaction", "alias", "const"}

func (p *parser) declaration(file *File, s statement) {
	switch keyword := s.keyword(); keyword {
	case "header", "extern":
		r := parse(p, &headerRules, s.phrase, `header NAME "description" { … }`)
		if countStatements(s.block) > MaxHeaderStatements {
			p.fail(spanOf(s.phrase...), fmt.Sprintf("more than %d statements in one header", MaxHeaderStatements), "split it")
			return
		}
		members := p.members(s.block)
		if r != nil && p.wantBlock(s, true) {
			h := &Header{Name: s.word(r.Name), Doc: s.text(r.Doc), Extern: r.Extern, Level: s.word(r.Level), Paired: r.Paired, Members: members}
			for _, inner := range r.Contains {
				h.Contains = append(h.Contains, s.word(inner.Name))
			}
			file.Headers = append(file.Headers, h)
		}
	case "enum", "flags":
		if r := parse(p, &titleRules, s.phrase, keyword+" NAME { … }"); r != nil && p.wantBlock(s, true) {
			file.Enums = append(file.Enums, &Enum{s.word(r.Name), s.text(r.Doc), keyword == "flags", p.enumMembers(s.block)})
		}
	case "display":
		if r := parse(p, &titleRules, s.phrase, "display HEADER { … }"); r != nil && p.wantBlock(s, true) {
			file.Displays = append(file.Displays, &Display{s.word(r.Name), p.displayLines(s.block)})
		}
	case "build":
		if r := parse(p, &titleRules, s.phrase, "build HEADER { … }"); r != nil && p.wantBlock(s, true) {
			file.Builds = append(file.Builds, &Build{s.word(r.Name), p.defaults(s.block)})
		}
	case "transaction":
		if r := parse(p, &titleRules, s.phrase, `transaction NAME "description" { … }`); r != nil && p.wantBlock(s, true) {
			file.Transactions = append(file.Transactions, &Transaction{s.word(r.Name), s.text(r.Doc), p.clauses(s.block)})
		}
	case "alias", "const":
		r := parse(p, &bindingRules, s.phrase, keyword+" NAME = EXPR")
		if r == nil || !p.wantBlock(s, false) {
			return
		}
		if !omitted(r.Enum) {
			p.fail(s.word(r.Enum).Span, `only fields and "let" take an enum`, "")
		}
		binding := &Binding{s.word(r.Name), s.tree(&r.Value), s.text(r.Doc)}
		if keyword == "alias" {
			file.Aliases = append(file.Aliases, binding)
		} else {
			file.Consts = append(file.Consts, binding)
		}
	default:
		if s.phrase[0].Type != BadToken {
			advice := diag.Spelling(keyword, declarations).Or("expected header, enum, flags, display, build, transaction, alias or const")
			at := diag.Pos{Source: p.source, Span: spanOf(s.phrase[0])}
			p.problems.Advise(diag.NotADeclaration, at, fmt.Sprintf("%q does not start a declaration", keyword), advice)
		}
	}
}

func countStatements(block []statement) int {
	n := len(block)
	for _, s := range block {
		n += countStatements(s.block)
	}
	return n
}

func (p *parser) wantBlock(s statement, want bool) bool {
	switch {
	case want && !s.hasBlock:
		p.fail(spanOf(s.phrase...), "a block must follow", `add "{ … }"`)
	case !want && s.hasBlock:
		p.fail(spanOf(s.phrase...), "this statement takes no block", `is a "}" missing above?`)
	}
	return want == s.hasBlock
}

func (p *parser) enumMembers(block []statement) (members []*EnumMember) {
	for _, s := range block {
		if r := parse(p, &enumMemberRules, s.phrase, `NUMBER NAME "description", one to a line`); r != nil && p.wantBlock(s, false) {
			members = append(members, &EnumMember{s.word(r.Value), s.word(r.Name), s.text(r.Doc)})
		}
	}
	return members
}

func (p *parser) defaults(block []statement) (defaults []*Binding) {
	for _, s := range block {
		if r := parse(p, &defaultRules, s.phrase, "FIELD = EXPR, one to a line"); r != nil && p.wantBlock(s, false) {
			defaults = append(defaults, &Binding{Name: s.word(r.Field), Value: s.tree(&r.Value)})
		}
	}
	return defaults
}

func (p *parser) clauses(block []statement) (clauses []*Clause) {
	for _, s := range block {
		r := parse(p, &clauseRules, s.phrase, "WORD NAME = EXPR, EXPR when COND, one to a line")
		if r == nil || !p.wantBlock(s, false) {
			continue
		}
		clause := &Clause{Word: s.word(r.Word), Target: s.word(r.Target), When: s.tree(r.When)}
		for i := range r.Values {
			clause.Values = append(clause.Values, s.tree(&r.Values[i]))
		}
		clauses = append(clauses, clause)
	}
	return clauses
}

func (p *parser) displayLines(block []statement) (rules []*DisplayRule) {
	for _, s := range block {
		r := parse(p, &displayRules, s.phrase, "FIELD RULE… when COND")
		if r == nil || !p.wantBlock(s, false) {
			continue
		}
		rule := &DisplayRule{Items: make([]DisplayItem, 0, len(r.Items)), When: s.tree(r.When)}
		for _, token := range r.Items {
			rule.Items = append(rule.Items, DisplayItem{s.word(token), token.Type == StringToken})
		}
		rules = append(rules, rule)
	}
	return rules
}

func (p *parser) members(block []statement) (members []*Member) {
	var open *If // the branch that an "else" would continue
	for _, s := range block {
		switch {
		case s.keyword() == "if":
			open = p.branch(s)
			members = append(members, open.member()...)
		case s.keyword() != "else":
			open = nil
			if m := p.member(s); m != nil && p.wantBlock(s, false) {
				members = append(members, m)
			}
		case open == nil:
			p.fail(spanOf(s.phrase[0]), `this "else" follows no "if"`, "")
		case len(s.phrase) > 1:
			s.phrase = s.phrase[1:]
			next := p.branch(s)
			open.Else, open = next.member(), next
		default:
			p.wantBlock(s, true)
			open.Else, open = p.members(s.block), nil
		}
	}
	return members
}

// branch keeps the block of a bad "if", so that its fields are still checked and known.
func (p *parser) branch(s statement) *If {
	branch := &If{Cond: &Expr{Kind: Name, Text: "true", Span: spanOf(s.phrase[0])}}
	if r := parse(p, &ifRules, s.phrase, "if COND { … }"); r != nil && p.wantBlock(s, true) {
		branch.Cond = s.tree(&r.Cond)
	}
	branch.Then = p.members(s.block)
	return branch
}

func (b *If) member() []*Member { return []*Member{{If: b}} }

func (p *parser) member(s statement) *Member {
	switch s.keyword() {
	case "at":
		if r := parse(p, &atRules, s.phrase, "at HEADER.FIELD when COND"); r != nil {
			return &Member{At: &At{s.word(r.Target), s.tree(r.When), s.tree(r.Each), s.tree(r.Mask)}}
		}
	case "require":
		if r := parse(p, &requireRules, s.phrase, `require COND "reason"`); r != nil {
			return &Member{Require: &Require{s.tree(&r.Cond), s.text(r.Reason)}}
		}
	case "let":
		if r := parse(p, &bindingRules, s.phrase, `let NAME = EXPR "description"`); r != nil {
			return &Member{Field: &Field{Name: s.word(r.Name), Let: s.tree(&r.Value), Enum: s.word(r.Enum), Doc: s.text(r.Doc)}}
		}
	default:
		if r := parse(p, &fieldRules, s.phrase, `NAME TYPE "description", one field to a line`); r != nil {
			return &Member{Field: &Field{
				Name: s.word(r.Name), Type: s.word(r.Type), Array: r.Array, Count: s.tree(r.Count),
				Enum: s.word(r.Enum), Bit: s.word(r.Bit), Size: s.tree(r.Size), Blank: s.tree(r.Blank),
				Until: s.tree(r.Until), Pad: s.tree(r.Pad), Default: s.tree(r.Default), Doc: s.text(r.Doc),
			}}
		}
	}
	return nil
}
