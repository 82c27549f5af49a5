// Package format lays decoder files out. It works on tokens, so that comments and the line breaks within a statement stay.
package format

import (
	"fmt"
	"slices"
	"strings"

	"github.com/alecthomas/participle/v2/lexer"

	"github.com/ibscript/ibscript/internal/dec/diag"
	"github.com/ibscript/ibscript/internal/dec/syntax"
)

// line is one line of output. With neither tokens nor a comment it is blank.
type line struct {
	depth     int
	block     string // the keyword of the declaration that it stands in
	continued bool   // it goes on with the statement above
	tokens    []lexer.Token
	comment   string
}

func (l *line) blank() bool  { return len(l.tokens) == 0 && l.comment == "" }
func (l *line) opens() bool  { return len(l.tokens) > 0 && l.last().Type == syntax.OpenToken }
func (l *line) closes() bool { return len(l.tokens) > 0 && l.tokens[0].Type == syntax.CloseToken }

func (l *line) last() lexer.Token { return l.tokens[len(l.tokens)-1] }

// File formats a decoder file, or returns its syntax errors.
func File(source *diag.Source) (string, error) {
	var problems diag.List
	file := syntax.ParseFile(source, &problems)
	if err := problems.Err(); err != nil {
		return "", err
	}
	tokens := syntax.Scan(source)
	result := &diag.Source{Name: source.Name, Text: newSpacer(file).render(tidyBlanks(split(tokens)))}
	if len(result.Text) > syntax.MaxSourceBytes {
		return "", fmt.Errorf("%s: in the standard layout it would pass the limit of %d MB, so it is left as it is; split it", source.Name, syntax.MaxSourceBytes>>20)
	}
	syntax.ParseFile(result, &problems)
	if len(problems) > 0 || !slices.Equal(spelling(tokens), spelling(syntax.Scan(result))) {
		return "", fmt.Errorf("%s: the standard layout would change what the file says, so it is left as it is", source.Name)
	}
	return result.Text, nil
}

func spelling(tokens []lexer.Token) (words []string) {
	for _, t := range tokens {
		if t.Type != syntax.NewlineToken {
			words = append(words, strings.TrimRight(t.Value, " \t"))
		}
	}
	return words
}

// splitter cuts tokens into lines, with each brace of a block where it belongs.
type splitter struct {
	lines    []*line
	open     *line // the line that a token would join
	depth    int
	block    string
	brackets int
	previous lexer.Token // of the statement in progress, or the brace before it
}

func split(tokens []lexer.Token) []*line {
	s := splitter{previous: lexer.Token{Type: syntax.CloseToken}}
	for _, t := range tokens {
		switch t.Type {
		case syntax.NewlineToken:
			if s.open == nil {
				s.start()
			}
			s.open = nil
		case syntax.CommentToken:
			if s.open == nil {
				s.start()
			}
			s.open.comment = strings.TrimRight(t.Value, " \t")
		default:
			s.place(t)
			s.open.tokens, s.previous = append(s.open.tokens, t), t
		}
	}
	return s.lines
}

func (s *splitter) start() {
	s.open = &line{depth: s.depth, block: s.block, continued: s.brackets > 0}
	s.lines = append(s.lines, s.open)
}

// rejoin reopens the last line of code, unless a comment has come since.
func (s *splitter) rejoin() {
	end := len(s.lines)
	for end > 0 && s.lines[end-1].blank() {
		end--
	}
	if end > 0 && s.lines[end-1].comment == "" {
		s.lines, s.open = s.lines[:end], s.lines[end-1]
	} else {
		s.start()
	}
}

// place chooses the line for a token.
func (s *splitter) place(t lexer.Token) {
	afterOpen, afterClose := s.previous.Type == syntax.OpenToken, s.previous.Type == syntax.CloseToken
	switch {
	case t.Type == syntax.OpenToken:
		s.rejoin()
		s.depth, s.brackets = s.depth+1, 0
	case t.Type == syntax.CloseToken:
		s.depth, s.brackets = s.depth-1, 0
		s.start()
	case afterClose && t.Value == "else":
		s.rejoin()
	case afterOpen, afterClose:
		s.begin(t)
	case s.open != nil:
	case s.brackets > 0 || syntax.RunsOn(s.previous, t):
		s.start()
		s.open.continued = s.brackets+syntax.BracketStep(t) > 0 || s.brackets == 0
	default:
		s.begin(t)
	}
	s.brackets += syntax.BracketStep(t)
}

func (s *splitter) begin(first lexer.Token) {
	s.brackets = 0
	if s.depth == 0 {
		s.block = first.Value
	}
	s.start()
}

// tidyBlanks leaves single blank lines, none at the edges of a block, and one after each declaration's block.
func tidyBlanks(lines []*line) (out []*line) {
	gap := false
	for _, l := range lines {
		if l.blank() {
			gap = true
			continue
		}
		if len(out) > 0 {
			above := out[len(out)-1]
			if !above.opens() && !l.closes() && (gap || above.closes() && above.depth == 0) {
				out = append(out, &line{})
			}
		}
		out, gap = append(out, l), false
	}
	return out
}
