package cli

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/ibscript/ibscript/internal/bridge"
	"github.com/ibscript/ibscript/internal/dec"
	"github.com/ibscript/ibscript/internal/handle"
	"github.com/ibscript/ibscript/stdlib"
)

// The built-in files are formatted, so only a declaration starts with a keyword in the first column.
var declarationStart = regexp.MustCompile(`^(extern header|header|enum|flags|display|build|alias|const) ([\w.]+)`)

// declaration is a piece of a built-in file, with the comments above it.
type declaration struct {
	file, keyword, name string
	comments, text      string
}

// builtIns are the built-in decoders, compiled and as text.
type builtIns struct {
	program      *dec.Program
	declarations []*declaration
}

func readBuiltIns() (*builtIns, error) {
	program, err := stdlib.Program(stdlib.Options{})
	if err != nil {
		return nil, err
	}
	b := &builtIns{program: handle.Of(program)}
	for _, source := range slices.Insert(bridge.Sources(stdlib.Decoders()), 0, *b.program.Header("frame").Pos.Source) {
		b.split(source)
	}
	return b, nil
}

func (b *builtIns) split(source dec.Source) {
	current, gap := &declaration{}, ""
	for line := range strings.Lines(source.Text) {
		if m := declarationStart.FindStringSubmatch(line); m != nil {
			current = &declaration{file: path.Base(source.Name), keyword: m[1], name: m[2], comments: gap, text: line}
			b.declarations, gap = append(b.declarations, current), ""
		} else if line[0] == '#' || strings.TrimSpace(line) == "" {
			gap += line
		} else {
			current.text, gap = current.text+gap+line, ""
		}
	}
}

func (d *declaration) isEnum() bool { return d.keyword == "enum" || d.keyword == "flags" }

// excerpt is a choice of declarations that changes nothing when it is loaded after the built-in ones.
type excerpt struct {
	*builtIns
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
			if own.When == nil || later.When != nil && narrows(later.When.Pos.Text(), own.When.Pos.Text()) {
				e.addHeader(later.Header)
			}
		}
	}
}

// narrows reports whether a condition repeats every term of a general one.
func narrows(condition, general string) bool {
	terms := strings.Split(oneLine(condition), " && ")
	return !slices.ContainsFunc(strings.Split(oneLine(general), " && "), func(term string) bool { return !slices.Contains(terms, term) })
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
