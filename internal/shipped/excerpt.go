package shipped

import (
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/ibscript/ibscript/internal/bridge"
	"github.com/ibscript/ibscript/internal/dec"
	"github.com/ibscript/ibscript/internal/dec/diag"
	"github.com/ibscript/ibscript/internal/dec/syntax"
	"github.com/ibscript/ibscript/internal/handle"
	"github.com/ibscript/ibscript/internal/problem"
	"github.com/ibscript/ibscript/stdlib"
)

// declaration is a piece of a built-in file, with the comments above it.
type declaration struct {
	file, keyword, name string
	comments, text      string
	start               int // of its first line
}

// Decoders are the built-in decoders, compiled and as text.
type Decoders struct {
	program      *dec.Program
	declarations []*declaration
}

// ReadDecoders compiles and parses them.
func ReadDecoders() (*Decoders, error) {
	program, err := stdlib.Program(stdlib.Options{})
	if err != nil {
		return nil, err
	}
	b := &Decoders{program: handle.Of(program)}
	for _, source := range slices.Insert(bridge.Sources(stdlib.Decoders()), 0, *b.program.Header("frame").Pos.Source) {
		b.split(source)
	}
	return b, nil
}

// split cuts a file at the lines on which its declarations begin.
func (b *Decoders) split(source dec.Source) {
	file := syntax.ParseFile(&source, new(diag.List)) // it has just compiled
	var found []*declaration
	add := func(keyword string, name syntax.Word) {
		start := strings.LastIndexByte(source.Text[:name.Start], '\n') + 1
		found = append(found, &declaration{file: path.Base(source.Name), keyword: keyword, name: name.Text, start: start})
	}
	for _, h := range file.Headers {
		if h.Extern {
			add("extern header", h.Name)
		} else {
			add("header", h.Name)
		}
	}
	for _, enum := range file.Enums {
		add("enum", enum.Name)
	}
	for _, display := range file.Displays {
		add("display", display.Header)
	}
	for _, build := range file.Builds {
		add("build", build.Header)
	}
	for _, binding := range slices.Concat(file.Aliases, file.Consts) {
		add("binding", binding.Name)
	}
	slices.SortFunc(found, func(a, b *declaration) int { return a.start - b.start })
	rest := source.Text[:codeEnd(source.Text)]
	for _, d := range slices.Backward(found) {
		above := codeEnd(rest[:d.start])
		d.comments, d.text, rest = rest[above:d.start], rest[d.start:], rest[:above]
	}
	b.declarations = append(b.declarations, found...)
}

// codeEnd returns where the blank lines and the comments at the end of some lines begin.
func codeEnd(lines string) int {
	for lines != "" {
		last := strings.LastIndexByte(lines[:len(lines)-1], '\n') + 1
		if lines[last] != '#' && lines[last] != '\n' {
			break
		}
		lines = lines[:last]
	}
	return len(lines)
}

func (d *declaration) isEnum() bool { return d.keyword == "enum" }

// excerpt is a choice of declarations that changes nothing when it is loaded after the built-in ones.
type excerpt struct {
	*Decoders
	chosen  map[*declaration]bool
	headers dec.HeaderSet
}

func (e *excerpt) add(wanted func(*declaration) bool) {
	for _, d := range e.declarations {
		// A tracker's fields are not the user's to change.
		if wanted(d) && d.keyword != "extern header" {
			e.chosen[d] = true
		}
	}
}

// addHeader adds a header with its display rules and defaults, which a replacement would otherwise lose.
// It also adds the special cases that override it: the copy is declared last, and would win over them.
func (e *excerpt) addHeader(h *dec.Header) {
	if e.headers.Has(h) {
		return
	}
	e.headers.Add(h)
	e.add(func(d *declaration) bool {
		return d.name == h.Name && (d.keyword == "header" || d.keyword == "display" || d.keyword == "build")
	})
	for _, own := range h.Attachments {
		rivals := own.Target.Site.All // the last declared first
		for _, later := range rivals[:max(0, slices.Index(rivals, own))] {
			if own.When == nil || later.When != nil && narrows(later.When.Pos, own.When.Pos) {
				e.addHeader(later.Header)
			}
		}
	}
}

// narrows reports whether a condition repeats every term of a general one.
func narrows(condition, general diag.Pos) bool {
	own := terms(condition)
	return !slices.ContainsFunc(terms(general), func(term string) bool { return !slices.Contains(own, term) })
}

// terms spells the operands of a condition's && operators, each on one line.
func terms(condition diag.Pos) (found []string) {
	var visit func(e *syntax.Expr)
	visit = func(e *syntax.Expr) {
		if e.Kind == syntax.Infix && e.Text == "&&" {
			visit(e.Args[0])
			visit(e.Args[1])
			return
		}
		found = append(found, strings.Join(strings.Fields(condition.Source.Text[e.Start:e.End]), " "))
	}
	visit(syntax.ParseExpr(condition, new(diag.List)))
	return found
}

func (e *excerpt) addEnums(h *dec.Header) {
	for _, f := range h.Fields {
		for _, enum := range f.Type.Enums {
			e.addEnum(enum.Name)
		}
	}
}

func (e *excerpt) addEnum(name string) {
	e.add(func(d *declaration) bool { return d.isEnum() && d.name == name })
}

func (e *excerpt) addFile(name string) {
	e.add(func(d *declaration) bool { return d.file == name })
	for _, d := range e.declarations {
		if d.file == name && d.keyword == "header" {
			e.addHeader(e.program.Header(d.name))
		}
	}
}

func (e *excerpt) text() string {
	var pieces []string
	enums := map[string]int{}
	for _, d := range e.declarations {
		if !e.chosen[d] {
			continue
		}
		// One file may declare an enum once, so its extensions join it.
		if at, again := enums[d.name]; again && d.isEnum() {
			_, members, _ := strings.Cut(d.text, "\n")
			if members != "" {
				pieces[at] = strings.TrimRight(pieces[at][:strings.LastIndexByte(pieces[at], '}')], " \n") + "\n" + members
			}
			continue
		}
		if d.isEnum() {
			enums[d.name] = len(pieces)
		}
		if strings.Count(d.text, "\n") > 1 && !strings.HasPrefix(d.comments, "\n") {
			pieces = append(pieces, "\n"+d.comments+d.text)
		} else {
			pieces = append(pieces, d.comments+d.text)
		}
	}
	return strings.TrimLeft(strings.Join(pieces, ""), "\n")
}

// Names describes all that can be printed.
func (b *Decoders) Names() map[string]string {
	docs := map[string]string{}
	for _, source := range stdlib.Decoders() {
		docs[path.Base(source.Name)] = Summary(source.Text)
	}
	for _, h := range b.program.Headers() {
		docs[h.Name] = h.Doc
	}
	return docs
}

// Excerpt returns one decoder file that holds the named headers and files.
func (b *Decoders) Excerpt(names []string) (string, error) {
	e, known := excerpt{Decoders: b, chosen: map[*declaration]bool{}}, b.Names()
	for _, name := range names {
		file := strings.TrimSuffix(name, ".dec") + ".dec"
		if h := b.program.Header(name); h != nil {
			e.addHeader(h)
			e.addEnums(h)
		} else if _, ok := known[file]; ok {
			e.addFile(file)
		} else {
			return "", problem.NoSuch("built-in header or decoder file", name, slices.Collect(maps.Keys(known)), `"ibscript decoder" lists the files`)
		}
	}
	return fmt.Sprintf("# From ibscript's built-in decoders: %s.\n# Edit it and load it with -d: a header replaces the built-in one of its name.\n\n%s",
		strings.Join(names, ", "), e.text()), nil
}

// Headers counts the built-in headers.
func (b *Decoders) Headers() int { return len(b.program.Headers()) }
