package view

import (
	"cmp"
	"errors"
	"regexp"
	"slices"
	"strings"
	"unicode/utf16"

	"github.com/ibscript/ibscript/internal/dec"
	"github.com/ibscript/ibscript/report/reference"
)

const mostOffers = 50

// checkAnswer says what is wrong with a condition, or else on which level it is to run.
type checkAnswer struct {
	Problem string `json:"problem,omitempty"`
	// Start and End are the problem's range, as JavaScript counts.
	Start int    `json:"start"`
	End   int    `json:"end"`
	Level string `json:"level,omitempty"`
}

func checkCondition(c *call) (checkAnswer, error) {
	level, err := c.level()
	if err != nil {
		return checkAnswer{}, err
	}
	text := c.text("text")
	condition, err := c.condition(text)
	if problems, ok := errors.AsType[dec.Diagnostics](err); ok {
		first := problems[0]
		units := func(offset int) int { return len(utf16.Encode([]rune(text[:min(offset, len(text))]))) }
		words := strings.TrimSuffix(first.Message+"; "+first.Hint, "; ")
		return checkAnswer{Problem: dec.Printable(words), Start: units(first.Start), End: units(first.End)}, nil
	} else if err != nil {
		return checkAnswer{}, err
	}
	if !offers(level, condition.Usage) {
		level = condition.Level
	}
	return checkAnswer{Level: level.Name}, nil
}

// completion offers names in place of the Word that the text ends in.
type completion struct {
	Word   string  `json:"word"`
	Offers []offer `json:"offers"`
}

type offer struct {
	Name string `json:"name"`
	Doc  string `json:"doc"`
}

var (
	lastWord = regexp.MustCompile(`[\w.]*$`)
	// comparison is a field, and then all that comes before a value that it is compared with.
	comparison = regexp.MustCompile(`([\w.]+)\s*(?:[=!]=|\s(?:not\s+)?in\s*\{(?:[^{}]*,)?)\s*$`)
)

// completeCondition completes the text before the caret: with a field's named values after a comparison, and otherwise with names.
func completeCondition(c *call) (completion, error) {
	text := c.text("text")
	word := lastWord.FindString(text)
	docs := map[string]string{}
	if compared := comparison.FindStringSubmatch(strings.TrimSuffix(text, word)); compared != nil {
		docs = namedValues(c.program(), compared[1])
	}
	if len(docs) == 0 && word != "" && (word[0] < '0' || word[0] > '9') {
		docs = reference.Names(c.trace.Program())
	}
	return completion{word, bestOffers(docs, strings.ToLower(word))}, nil
}

func namedValues(program *dec.Program, field string) map[string]string {
	docs := map[string]string{}
	e, err := program.Expr(dec.Plain("field", field))
	if err != nil {
		return docs
	}
	for _, enum := range e.Type().Enums {
		for _, member := range enum.Members {
			docs[member.Name] = member.Doc
		}
	}
	return docs
}

// bestOffers puts first the names that begin with the word, then those of which a later part does, and then those that hold it.
func bestOffers(docs map[string]string, word string) []offer {
	rank := func(name string) int {
		name = strings.ToLower(name)
		return slices.Index([]bool{
			strings.HasPrefix(name, word) && !strings.Contains(name[len(word):], "."),
			strings.HasSuffix(name, "."+word),
			strings.HasPrefix(name, word),
			strings.Contains(name, "."+word),
			strings.Contains(name, word),
		}, true)
	}
	offers := []offer{}
	for name, doc := range docs {
		if rank(name) >= 0 {
			offers = append(offers, offer{dec.Printable(name), dec.Printable(doc)})
		}
	}
	slices.SortFunc(offers, func(a, b offer) int {
		return cmp.Or(rank(a.Name)-rank(b.Name), strings.Count(a.Name, ".")-strings.Count(b.Name, "."), cmp.Compare(a.Name, b.Name))
	})
	return offers[:min(len(offers), mostOffers)]
}
