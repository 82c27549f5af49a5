package syntax

import (
	"fmt"
	"slices"

	"github.com/ibscript/ibscript/internal/dec/diag"
)

// ParseExpr parses a condition or a value. It returns nil after recording a problem.
func ParseExpr(pos diag.Pos, problems *diag.List) *Expr {
	p := parser{source: pos.Source, problems: problems}
	tokens := slices.DeleteFunc(Scan(pos, problems), isBlank)
	if len(tokens) == 0 {
		p.fail(pos.Span, "the expression is empty", "")
		return nil
	}
	if len(tokens) == 1 && isAtom(&tokens[0]) && !isPrefix(&tokens[0]) {
		return (&termRule{Atom: true, Tokens: tokens}).primary()
	}
	r := parse(&p, parseRule[wholeRule], tokens, "values joined by operators, as in a == 1 && b in {2, 3}")
	if r == nil {
		return nil
	}
	return r.Expr.tree()
}

// ParseFile parses a decoder file. Statements with errors are reported and left out.
func ParseFile(source *diag.Source, problems *diag.List) *File {
	p := parser{source: source, problems: problems}
	p.tokens = Scan(diag.Pos{Source: source, Span: diag.Span{End: len(source.Text)}}, problems)
	file := &File{}
	for _, s := range p.statements(nil, 0) {
		p.declaration(file, s)
	}
	return file
}

var declarations = []string{"header", "extern", "enum", "flags", "display", "alias", "const"}

func (p *parser) declaration(file *File, s statement) {
	switch keyword := s.keyword(); keyword {
	case "header", "extern":
		r := parse(p, parseRule[headerRule], s.tokens, `header NAME "description" { … }`)
		if countStatements(s.block) > MaxHeaderStatements {
			p.fail(spanOf(s.tokens...), fmt.Sprintf("more than %d statements in one header", MaxHeaderStatements), "split it")
			return
		}
		members := p.members(s.block)
		if r != nil && p.wantBlock(s, true) {
			h := &Header{Name: wordOf(r.Name), Doc: unquoted(r.Doc), Extern: r.Extern, Level: wordOf(r.Level), Paired: r.Paired, Members: members}
			for _, inner := range r.Contains {
				h.Contains = append(h.Contains, wordOf(inner.Name))
			}
			file.Headers = append(file.Headers, h)
		}
	case "enum", "flags":
		if r := parse(p, parseRule[titleRule], s.tokens, keyword+" NAME { … }"); r != nil && p.wantBlock(s, true) {
			file.Enums = append(file.Enums, &Enum{wordOf(r.Name), unquoted(r.Doc), keyword == "flags", p.enumMembers(s.block)})
		}
	case "display":
		if r := parse(p, parseRule[titleRule], s.tokens, "display HEADER { … }"); r != nil && p.wantBlock(s, true) {
			file.Displays = append(file.Displays, &Display{wordOf(r.Name), p.displayRules(s.block)})
		}
	case "alias", "const":
		r := parse(p, parseRule[bindingRule], s.tokens, keyword+" NAME = EXPR")
		if r == nil || !p.wantBlock(s, false) {
			return
		}
		if r.Enum.Value != "" {
			p.fail(spanOf(r.Enum), `only fields and "let" take an enum`, "")
		}
		if binding := (&Binding{wordOf(r.Name), r.Value.tree(), unquoted(r.Doc)}); keyword == "alias" {
			file.Aliases = append(file.Aliases, binding)
		} else {
			file.Consts = append(file.Consts, binding)
		}
	default:
		if s.tokens[0].Type != BadToken {
			hint := diag.Suggest(keyword, declarations)
			if hint == "" {
				hint = "expected header, enum, flags, display, alias or const"
			}
			at := diag.Pos{Source: p.source, Span: spanOf(s.tokens[0])}
			p.problems.AddCoded(diag.NotADeclaration, at, fmt.Sprintf("%q does not start a declaration", keyword), hint)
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
		p.fail(spanOf(s.tokens...), "a block must follow", `add "{ … }"`)
	case !want && s.hasBlock:
		p.fail(spanOf(s.tokens...), "this statement takes no block", `is a "}" missing above?`)
	}
	return want == s.hasBlock
}

func (p *parser) enumMembers(block []statement) (members []*EnumMember) {
	for _, s := range block {
		if r := parse(p, parseRule[enumMemberRule], s.tokens, `NUMBER NAME "description", one to a line`); r != nil && p.wantBlock(s, false) {
			members = append(members, &EnumMember{wordOf(r.Value), wordOf(r.Name), unquoted(r.Doc)})
		}
	}
	return members
}

func (p *parser) displayRules(block []statement) (rules []*DisplayRule) {
	for _, s := range block {
		r := parse(p, parseRule[displayRule], s.tokens, "FIELD RULE… when COND")
		if r == nil || !p.wantBlock(s, false) {
			continue
		}
		rule := &DisplayRule{When: r.When.tree()}
		for _, token := range r.Items {
			rule.Items = append(rule.Items, DisplayItem{wordOf(token), token.Type == StringToken})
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
			p.fail(spanOf(s.tokens[0]), `this "else" follows no "if"`, "")
		case len(s.tokens) > 1:
			s.tokens = s.tokens[1:]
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
	branch := &If{Cond: &Expr{Kind: Name, Text: "true", Span: spanOf(s.tokens[0])}}
	if r := parse(p, parseRule[ifRule], s.tokens, "if COND { … }"); r != nil && p.wantBlock(s, true) {
		branch.Cond = r.Cond.tree()
	}
	branch.Then = p.members(s.block)
	return branch
}

func (b *If) member() []*Member { return []*Member{{If: b}} }

func (p *parser) member(s statement) *Member {
	switch s.keyword() {
	case "at":
		if r := parse(p, parseRule[atRule], s.tokens, "at HEADER.FIELD when COND"); r != nil {
			return &Member{At: &At{wordOf(r.Target), r.When.tree(), r.Each.tree(), r.Mask.tree()}}
		}
	case "require":
		if r := parse(p, parseRule[requireRule], s.tokens, `require COND "reason"`); r != nil {
			return &Member{Require: &Require{r.Cond.tree(), unquoted(r.Reason)}}
		}
	case "let":
		if r := parse(p, parseRule[bindingRule], s.tokens, `let NAME = EXPR "description"`); r != nil {
			return &Member{Field: &Field{Name: wordOf(r.Name), Let: r.Value.tree(), Enum: wordOf(r.Enum), Doc: unquoted(r.Doc)}}
		}
	default:
		if r := parse(p, parseRule[fieldRule], s.tokens, `NAME TYPE "description", one field to a line`); r != nil {
			return &Member{Field: &Field{
				Name: wordOf(r.Name), Type: wordOf(r.Type), Array: r.Array, Count: r.Count.tree(),
				Enum: wordOf(r.Enum), Bit: wordOf(r.Bit), Size: r.Size.tree(), Blank: r.Blank.tree(),
				Default: r.Default.tree(), Doc: unquoted(r.Doc),
			}}
		}
	}
	return nil
}
