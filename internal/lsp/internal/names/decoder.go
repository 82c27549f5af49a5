package names

import (
	"slices"
	"strings"

	"github.com/alecthomas/participle/v2/lexer"

	"github.com/ibscript/ibscript/internal/builtins"
	"github.com/ibscript/ibscript/internal/dec"
	"github.com/ibscript/ibscript/internal/dec/schema"
	"github.com/ibscript/ibscript/internal/dec/syntax"
)

// decoderContext is what precedes a place in a decoder file.
type decoderContext struct {
	declaration []string // the words that open the outermost block, if the place is in one
	statement   []string // the words of its statement so far
	start       int      // of that statement
	within      lexer.Token
}

func scanDecoder(source *dec.Source, offset int) decoderContext {
	c := decoderContext{start: offset}
	var last lexer.Token
	blocks, brackets, lineEnded := 0, 0, false
	for _, token := range syntax.Scan(source) {
		start, end := token.Pos.Offset, token.Pos.Offset+len(token.Value)
		if start >= offset {
			break
		}
		if token.Type == syntax.CommentToken || token.Type == syntax.NewlineToken {
			lineEnded = true
		} else {
			if lineEnded && brackets <= 0 && !syntax.RunsOn(last, token) && token.Type != syntax.OpenToken {
				c.statement = nil
			}
			if c.statement == nil {
				c.start = start
			}
			lineEnded = false
		}
		isOpenEnded := token.Type == syntax.NameToken || token.Type == syntax.CommentToken || token.Type == syntax.BadToken
		if offset < end || offset == end && isOpenEnded {
			c.within = token
			return c
		}
		switch token.Type {
		case syntax.CommentToken, syntax.NewlineToken:
			continue
		case syntax.OpenToken:
			if blocks == 0 {
				c.declaration = c.statement
			}
			blocks, brackets, c.statement = blocks+1, 0, nil
		case syntax.CloseToken:
			blocks, brackets, c.statement = max(0, blocks-1), 0, nil
			if blocks == 0 {
				c.declaration = nil
			}
		default:
			brackets += syntax.BracketStep(token)
			c.statement = append(c.statement, token.Value)
		}
		last = token
	}
	if lineEnded && brackets <= 0 && (!syntax.RunsOn(last, lexer.Token{}) || last.Value == ".") {
		c.statement, c.start = nil, offset
	}
	return c
}

// wordOf returns one of some words, or "".
func wordOf(words []string, i int) string {
	if i < 0 || i >= len(words) {
		return ""
	}
	return words[i]
}

func (d Document) decoderPlace(offset int) place {
	text, word := d.Source.Text, wordAt(d.Source.Text, offset)
	c := scanDecoder(d.Source, offset)
	if wordOf(c.declaration, 0) == "extern" {
		c.declaration = c.declaration[1:]
	}
	all := declared{d.Program(*d.Source)}
	block, owner := wordOf(c.declaration, 0), wordOf(c.declaration, 1)
	expression := condition{declared: all, Pos: dec.Within(d.Source, c.start, offset+len(lineAfter(text, offset)))}
	if block != "transaction" {
		expression.local = all.fields(all.program.Header(owner))
	}
	offer := func(symbols ...[]Symbol) place { return place{word: word, offered: slices.Concat(symbols...)} }
	// A name that is being declared is the user's to choose, but has a meaning once it is there.
	declares := func(symbols []Symbol) place { return place{word: word, others: func() []Symbol { return symbols }} }

	first, previous := wordOf(c.statement, 0), wordOf(c.statement, len(c.statement)-1)
	switch isString := strings.HasPrefix(c.within.Value, `"`) || strings.HasPrefix(c.within.Value, "'"); {
	case isString && previous == "summary":
		expression.Start = c.within.Pos.Offset + 1
		return expression.templatePlaceAt(offset)
	case isString, c.within.Type == syntax.CommentToken:
		return offer()
	case strings.HasSuffix(text[:word.Start], "."):
		return expression.placeAt(offset)
	case block == "" && first == "", block == "" && previous == "extern":
		return offer(builtinSymbols(Keyword, builtins.Declaration))
	case block == "" && (previous == "display" || previous == "build"):
		return offer(all.headers())
	case block == "" && previous == "header":
		return declares(all.headers())
	case block == "" && (previous == "enum" || previous == "flags"):
		return offer(all.enums())
	case block == "" && !slices.Contains(c.statement, "="):
		return declares(all.bindings())
	case block == "enum", block == "flags":
		return declares(partsOf(named(all.enums(), owner)))
	case block == "display" && previous == "color":
		return offer(keywords(schema.Colors...))
	case block == "display" && !slices.Contains(c.statement, "when"):
		return offer(expression.local, builtinSymbols(Keyword, builtins.Display), formats())
	case block == "build" && first == "":
		return offer(expression.local)
	case block == "build" && previous == "=":
		p := expression.placeAt(offset)
		p.offered = append(expression.valuesOf(expression.local, first), p.offered...)
		return p
	case block == "transaction" && first == "":
		return offer(builtinSymbols(Keyword, builtins.Clause))
	case block == "transaction" && previous == "protocol":
		return offer(partsOf(named(all.enums(), "conn_protocol")))
	case block != "header":
		return expression.placeAt(offset)
	case first == "":
		p := declares(expression.local)
		p.offered = builtinSymbols(Keyword, builtins.Member)
		return p
	case previous == "let":
		return declares(expression.local)
	case previous == "as":
		return offer(all.enums())
	case len(c.statement) == 1 && named(builtinSymbols(Keyword, builtins.Member), first) == nil:
		return offer(builtinSymbols(Keyword, builtins.Type), all.headers())
	}
	expression.local = append(expression.local, builtinSymbols(Keyword, builtins.Modifier)...)
	return expression.placeAt(offset)
}

func lineAfter(text string, offset int) string {
	line, _, _ := strings.Cut(text[offset:], "\n")
	return line
}
