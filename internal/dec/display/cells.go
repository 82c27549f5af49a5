package display

import (
	"cmp"
	"slices"
	"strings"
	"unicode"

	"github.com/ibscript/ibscript/internal/dec/expr"
	"github.com/ibscript/ibscript/internal/dec/layout"
	"github.com/ibscript/ibscript/internal/dec/schema"
)

// Cell is one labelled value of a summary. Words that stand by themselves have only Text.
type Cell struct {
	Label, Text string
	// Unit is the words that follow the value.
	Unit string
	// Field and Value are set if the cell shows one field as it is.
	Field *schema.Field
	Value expr.Value
}

// Cells cuts the text of a summary's line into labelled values. p must be the packet that the line is of.
func (l *Line) Cells(p *layout.Packet) []Cell {
	if l.head != nil {
		for i, summary := range slices.Backward(l.head.summaries) {
			if summary.when.Eval(p) == expr.True {
				return fillPhrases(l.head.phrases[i](), p)
			}
		}
	}
	return []Cell{{Text: string(l.Text)}}
}

// A phrase is a cell that lacks its value.
type phrase struct {
	cell   Cell
	reader *expr.Reader // nil for words alone
	print  Printer
}

func fillPhrases(phrases []phrase, p *layout.Packet) []Cell {
	cells := make([]Cell, len(phrases))
	for i, ph := range phrases {
		cells[i] = ph.cell
		if ph.reader != nil {
			cells[i].Text = string(ph.print(nil, p))
		}
		if ph.cell.Field != nil {
			cells[i].Value = ph.reader.First(p)
		}
	}
	return cells
}

// bindPhrases reads a summary as a person does, so that a decoder needs no second set of rules for cells.
// The words before a value are its label, and a value with none goes by its field's name. Words that follow a value and
// end a clause are its unit, and any other clause without a value is a cell of its own. So
// "{op} of {length} bytes, no response, retries {n}" gives the cells op, length in bytes, "no response" and retries.
func bindPhrases(t *schema.Template, b expr.ShapeBinder) (phrases []phrase) {
	for _, part := range t.Parts {
		clauses := strings.Split(strings.NewReplacer(": ", ", ", "; ", ", ").Replace(part.Text), ", ")
		label := ""
		if part.Value != nil {
			clauses, label = clauses[:len(clauses)-1], wordsOf(clauses[len(clauses)-1])
		}
		followsValue := len(phrases) > 0
		if unit, joins := cutJoiningWord(label); joins && followsValue && len(clauses) == 0 {
			clauses, label = []string{unit}, ""
		}
		for i, clause := range clauses {
			switch words := wordsOf(clause); {
			case i == 0 && followsValue:
				phrases[len(phrases)-1].cell.Unit = words
			case words != "":
				phrases = append(phrases, phrase{cell: Cell{Text: words}})
			}
		}
		if part.Value != nil {
			phrases = append(phrases, bindPhrase(label, part, b))
		}
	}
	return phrases
}

func bindPhrase(label string, part schema.TemplatePart, b expr.ShapeBinder) phrase {
	reader := expr.NewReader(part.Value, b)
	ph := phrase{reader: reader, print: partValues(reader, b.Shape, part)}
	name := string(AppendText(nil, []byte(part.Written)))
	if e := part.Value; e.Op == schema.Load && e.Ref.Leaf() != nil {
		field := e.Ref.Leaf()
		name = field.Name
		if !reader.Repeated {
			ph.cell.Field = field
		}
	}
	if strings.HasPrefix(name, "len(") {
		name = "length"
	}
	ph.cell.Label = cmp.Or(label, name)
	return ph
}

// wordsOf drops text that is only signs, as between two addresses.
func wordsOf(text string) string {
	if !strings.ContainsFunc(text, func(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) || r == '%' }) {
		return ""
	}
	return strings.TrimSpace(text)
}

// cutJoiningWord takes off a last word that only leads from one value to the next.
func cutJoiningWord(words string) (before string, found bool) {
	at := strings.LastIndexByte(words, ' ') + 1
	return words[:at], slices.Contains([]string{"of", "in", "at", "to", "for", "by"}, words[at:])
}
