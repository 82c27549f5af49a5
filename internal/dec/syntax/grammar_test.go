package syntax

import (
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/alecthomas/participle/v2/ebnf"
	"github.com/alecthomas/participle/v2/lexer"

	"github.com/ibscript/ibscript/internal/dec/diag"
)

// documented is the grammar in docs/grammar.md, by production.
type documented map[string]*ebnf.Expression

func readDocumented(t *testing.T) (g documented, text string) {
	t.Helper()
	page, err := os.ReadFile("../../../docs/grammar.md")
	if err != nil {
		t.Fatal(err)
	}
	for _, block := range regexp.MustCompile("(?s)```ebnf(.*?)```").FindAllSubmatch(page, -1) {
		text += string(block[1])
	}
	parsed, err := ebnf.ParseString(text)
	if err != nil {
		t.Fatal(err)
	}
	g = documented{}
	for _, p := range parsed.Productions {
		g[p.Production] = p.Expression
	}
	return g, text
}

var sampleTokens = map[string]lexer.Token{
	"name": {Type: NameToken, Value: "field"}, "number": {Type: NumberToken, Value: "42"},
	"string": {Type: StringToken, Value: `"text"`}, "hex": {Type: HexToken, Value: `x"00"`},
	"address": {Type: AddressToken, Value: "10.0.0.1"}, "end": {Type: NewlineToken, Value: "\n"},
}

func literalOf(term *ebnf.Term) string {
	text, _ := strconv.Unquote(term.Literal)
	return text
}

func (g documented) body(term *ebnf.Term) *ebnf.Expression {
	if term.Group != nil {
		return term.Group.Expr
	}
	return g[term.Name]
}

// generate appends a random sentence. The deeper it is, the less it repeats.
func (g documented) generate(words []string, e *ebnf.Expression, random *rand.Rand, depth int) []string {
	choices := e.Alternatives
	if depth > 40 && e == g["Primary"] {
		choices = choices[:1]
	}
	for _, term := range choices[random.IntN(len(choices))].Terms {
		count := 0
		if term.Repetition == "" || term.Repetition == "+" {
			count++
		}
		for term.Repetition != "" && (count == 0 || term.Repetition != "?") && random.IntN(2+depth*depth/20) == 0 {
			count++
		}
		for range count {
			if body := g.body(term); body != nil {
				words = g.generate(words, body, random, depth+1)
			} else {
				words = append(words, literalOf(term)+sampleTokens[term.Token].Value)
			}
		}
	}
	return words
}

// ends returns every index at which a sentence can end that starts at one of starts.
func (g documented) ends(e *ebnf.Expression, tokens []lexer.Token, starts []int) (ends []int) {
	for _, sequence := range e.Alternatives {
		at := starts
		for _, term := range sequence.Terms {
			next := g.termEnds(term, tokens, at)
			for more := next; len(more) > 0 && (term.Repetition == "*" || term.Repetition == "+"); {
				more = g.termEnds(term, tokens, more)
				next = append(next, more...)
			}
			if term.Repetition == "*" || term.Repetition == "?" {
				next = append(next, at...)
			}
			at = next
		}
		ends = append(ends, at...)
	}
	slices.Sort(ends)
	return slices.Compact(ends)
}

func (g documented) termEnds(term *ebnf.Term, tokens []lexer.Token, starts []int) (ends []int) {
	if body := g.body(term); body != nil && len(starts) > 0 {
		return g.ends(body, tokens, starts)
	}
	for _, at := range starts {
		if at < len(tokens) && (tokens[at].Type == sampleTokens[term.Token].Type || tokens[at].Value == literalOf(term)) {
			ends = append(ends, at+1)
		}
	}
	return ends
}

func (g documented) describes(production string, tokens []lexer.Token) bool {
	return slices.Contains(g.ends(g[production], tokens, []int{0}), len(tokens))
}

// flattened gives statements as the page's tokens.
func flattened(statements ...statement) (tokens []lexer.Token) {
	for _, s := range statements {
		tokens = append(tokens, s.phrase...)
		if s.hasBlock {
			tokens = slices.Concat(tokens, []lexer.Token{{Type: OpenToken, Value: "{"}}, flattened(s.block...), []lexer.Token{{Type: CloseToken, Value: "}"}})
		} else {
			tokens = append(tokens, sampleTokens["end"])
		}
	}
	return tokens
}

func TestThePageHasEveryKeywordAndOperator(t *testing.T) {
	_, text := readDocumented(t)
	for word := range keywords() {
		if word != "not in" && !strings.Contains(text, strconv.Quote(word)) {
			t.Errorf("docs/grammar.md lacks %q", word)
		}
	}
}

func TestTheParserAcceptsWhatThePageDescribes(t *testing.T) {
	g, _ := readDocumented(t)
	random := rand.New(rand.NewPCG(1, 2))
	for range 3000 {
		words := g.generate(nil, g["Declaration"], random, 0)
		if slices.Contains(words, "[") && slices.Contains(words, sampleTokens["address"].Value) {
			continue // as the page says, no address stands within [ ]
		}
		var problems diag.List
		ParseFile(&diag.Source{Text: strings.Join(words, " ")}, &problems)
		if err := problems.Err(); err != nil {
			t.Fatal(err)
		}
	}
}

func TestThePageDescribesTheShippedDecoders(t *testing.T) {
	g, _ := readDocumented(t)
	paths, _ := filepath.Glob("../../../stdlib/decoders/*.dec")
	for _, path := range append(paths, "../frame.dec") {
		text, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		source := &diag.Source{Name: path, Text: string(text)}
		p := parser{source: source, tokens: Scan(source), problems: &diag.List{}}
		for _, s := range p.statements(nil, 0) {
			if !g.describes("Declaration", flattened(s)) {
				t.Errorf("%s is not as docs/grammar.md says", diag.Pos{Source: source, Span: spanOf(s.phrase...)})
			}
		}
	}
}

// TestThePageBindsOperatorsAsTheParserDoes parses `a X b Y c` for every two operators.
func TestThePageBindsOperatorsAsTheParserDoes(t *testing.T) {
	g, _ := readDocumented(t)
	levels := []string{"Product", "Sum", "Shift", "BitAnd", "BitXor", "BitOr", "Comparison", "And", "Expr"}
	level := func(op string) int {
		text := "a " + op + " b"
		if strings.HasSuffix(op, "in") {
			text = "a " + op + " {b}"
		}
		tokens := Scan(&diag.Source{Text: text})
		return slices.IndexFunc(levels, func(name string) bool { return g.describes(name, tokens) })
	}
	for first := range precedence {
		for second := range precedence {
			if first == ".." || second == ".." {
				continue
			}
			want := second
			if level(second) < level(first) {
				want = first
			}
			source := &diag.Source{Text: "a " + first + " b " + second + " c"}
			if got := ParseExpr(source.Whole(), &diag.List{}).Text; got != want {
				t.Errorf("in %s the outermost operator is %s, but the page makes it %s", source.Text, got, want)
			}
		}
	}
}

func TestABraceStartsASetOnlyAfterIn(t *testing.T) {
	for _, text := range []string{"{1}", "a == {1}", "a in ({1})", "f({1})"} {
		var problems diag.List
		source := &diag.Source{Text: text}
		if ParseExpr(source.Whole(), &problems) != nil || !strings.Contains(problems.Err().Error(), `unexpected "{"`) {
			t.Errorf("%s: got %v, want an unexpected brace", text, problems.Err())
		}
	}
}
