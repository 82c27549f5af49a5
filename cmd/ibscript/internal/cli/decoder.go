package cli

import (
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/ibscript/ibscript/internal/dec"
	"github.com/ibscript/ibscript/internal/problem"
	"github.com/ibscript/ibscript/stdlib"
)

func (a *app) decoderCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "decoder [HEADER | FILE.dec]...",
		Short:   "List the decoder files, or print a built-in decoder to start your own from",
		Example: "  ibscript decoder\n  ibscript decoder port_info > mine.dec\n  ibscript decoder mad.dec",
		ValidArgsFunction: func(_ *cobra.Command, _ []string, typed string) ([]string, cobra.ShellCompDirective) {
			built, err := readBuiltIns()
			if err != nil {
				return nil, cobra.ShellCompDirectiveError
			}
			return candidates("", typed, built.names())
		},
		RunE: func(_ *cobra.Command, names []string) error {
			built, err := readBuiltIns()
			if err != nil {
				return err
			}
			if len(names) == 0 {
				return a.listDecoders(built)
			}
			text, err := built.excerpt(names)
			fmt.Fprint(a.out, text)
			return err
		},
	}
}

// listDecoders lists the files in the order of loading. It works while one of the user's does not compile.
func (a *app) listDecoders(built *builtIns) error {
	var rows [][]string
	for _, source := range stdlib.Decoders() {
		rows = append(rows, []string{path.Base(source.Name), dec.Printable(fileSummary(source.Text))})
	}
	a.out.Line("Built in, with %d headers:", len(built.program.Headers()))
	a.out.Table("  ", rows)
	files, err := a.userDecoders()
	if len(files) > 0 {
		rows = nil
		for _, f := range files {
			if f.origin == "" {
				f.origin = "-d"
			}
			rows = append(rows, []string{dec.Printable(f.path), "from " + f.origin})
		}
		a.out.Line("\nYours, of which later ones override earlier ones:")
		a.out.Table("  ", rows)
	}
	return err
}

// fileSummary returns the first sentence of a decoder file's opening comment.
func fileSummary(text string) string {
	var words []string
	for line := range strings.Lines(text) {
		comment, ok := strings.CutPrefix(line, "#")
		if !ok || strings.TrimSpace(comment) == "" {
			break
		}
		words = append(words, strings.Fields(comment)...)
	}
	sentence, _, _ := strings.Cut(strings.Join(words, " "), ". ")
	return strings.TrimSuffix(sentence, ".")
}

// names describes all that can be printed.
func (b *builtIns) names() map[string]string {
	docs := map[string]string{}
	for _, source := range stdlib.Decoders() {
		docs[path.Base(source.Name)] = fileSummary(source.Text)
	}
	for _, h := range b.program.Headers() {
		docs[h.Name] = h.Doc
	}
	return docs
}

// excerpt returns one decoder file that holds the named headers and files.
func (b *builtIns) excerpt(names []string) (string, error) {
	e, known := excerpt{builtIns: b, chosen: map[*declaration]bool{}}, b.names()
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
