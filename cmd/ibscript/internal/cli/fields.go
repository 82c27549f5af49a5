package cli

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/ibscript/ibscript/internal/dec"
	"github.com/ibscript/ibscript/internal/handle"
	"github.com/ibscript/ibscript/internal/problem"
)

// fieldLister holds the flags of fields.
type fieldLister struct {
	*app
	search, json bool
	markdown     string
}

func (a *app) fieldsCommand() *cobra.Command {
	l := &fieldLister{app: a}
	cmd := &cobra.Command{
		Use:   "fields [flags] [HEADER | FIELD | WORDS]...",
		Short: "List or search the fields that conditions and scripts can name",
		Example: `  ibscript fields bth
  ibscript fields aeth.kind
  ibscript fields 'sequence number'
  ibscript fields -d acme.dec --markdown reference`,
		ValidArgsFunction: a.completeFields,
		RunE: func(cmd *cobra.Command, names []string) error {
			pages := cmd.Flags().Changed("markdown")
			switch {
			case pages && (l.markdown == "" || l.json || l.search || len(names) > 0):
				return usagef("--markdown writes every field into a folder; name the folder, and nothing else")
			case l.search && len(names) == 0:
				return usagef("--search needs words to look for")
			}
			engine, err := a.engine()
			if err != nil {
				return err
			}
			return l.run(newCatalog(handle.Of(engine.Program())), names)
		},
	}
	flags := cmd.Flags()
	flags.BoolVar(&l.search, "search", false, "search even for a word that names a header or a field")
	flags.BoolVar(&l.json, "json", false, "write the result as JSON")
	flags.StringVar(&l.markdown, "markdown", "", "write reference pages into `FOLDER`")
	completeFlag(cmd, "markdown", cobra.FixedCompletions(nil, cobra.ShellCompDirectiveFilterDirs))
	return cmd
}

func (l *fieldLister) run(c *catalog, names []string) error {
	if len(names) == 0 {
		c.addAll()
	}
	hits := map[string][]hit{}
	for _, name := range names {
		if !l.search && c.addName(name) {
			continue
		}
		if hits[name] = c.search(name); hits[name] == nil {
			return problem.NoSuch("header or field that matches", name, slices.Collect(maps.Keys(fieldDocs(c.program))), `"ibscript fields" lists them`)
		}
	}
	switch {
	case l.markdown != "":
		return writePages(l.markdown, c.pages())
	case l.json:
		encoder := json.NewEncoder(l.out)
		encoder.SetIndent("", "  ")
		encoder.SetEscapeHTML(false)
		return encoder.Encode(c)
	case len(names) == 0:
		for _, h := range c.Headers {
			names = append(names, h.Name)
		}
	}
	for i, name := range names {
		if i > 0 {
			l.out.Line("")
		}
		if hits[name] != nil {
			l.listHits(hits[name])
		} else {
			l.describe(c, name)
		}
	}
	return nil
}

func (a *app) describe(c *catalog, name string) {
	if h := c.program.Header(name); h != nil {
		a.describeHeader(h)
	} else if f := findField(c.program, name); f != nil {
		a.describeField(f, c.byField[f.FullName()])
	} else if target, ok := c.aliases[name]; ok {
		a.out.Line("%s stands for %s", name, dec.Printable(oneLine(target)))
		a.describe(c, target)
	} else if enum := c.program.Enum(name); enum != nil {
		a.title(enum.Name, enum.Doc)
		if users := fieldsOf(c.program, enum); users != nil {
			a.out.Line("  used by: %s", strings.Join(users, ", "))
		}
		a.describeValues(enum)
	}
}

// fieldsOf names the fields whose values an enum names.
func fieldsOf(program *dec.Program, enum *dec.Enum) (names []string) {
	for _, h := range program.Headers() {
		for _, f := range h.Fields {
			if slices.Contains(f.Type.Enums, enum) {
				names = append(names, f.FullName())
			}
		}
	}
	return names
}

// findField follows a path such as bth.psn through embedded headers.
func findField(program *dec.Program, path string) (f *dec.Field) {
	names := strings.Split(path, ".")
	h := program.Header(names[0])
	for _, name := range names[1:] {
		if h == nil || h.ByName[name] == nil {
			return nil
		}
		f = h.ByName[name]
		h = f.Type.Header
	}
	return f
}

// fieldDocs gives the description of every header, field and alias.
func fieldDocs(program *dec.Program) map[string]string {
	docs := program.Aliases()
	for _, h := range program.Headers() {
		docs[h.Name] = h.Doc
		for _, f := range h.Fields {
			docs[f.FullName()] = f.Doc
		}
	}
	return docs
}

func (a *app) title(name, doc string) {
	if doc != "" {
		doc = ": " + dec.Printable(doc)
	}
	a.out.Line("%s%s", a.out.Paint("bold", dec.Printable(name)), doc)
}

func (a *app) describeHeader(h *dec.Header) {
	a.title(h.Name, h.Doc)
	for _, place := range attachments(h) {
		a.out.Line("  %s", a.out.Paint("gray", "at "+dec.Printable(place)))
	}
	var rows [][]string
	for _, f := range h.Fields {
		rows = append(rows, []string{f.FullName(), a.out.Paint("cyan", typeName(f)), dec.Printable(f.Doc)})
	}
	a.out.Table("  ", rows)
}

func typeName(f *dec.Field) string {
	var enums []string
	for _, enum := range f.Type.Enums {
		enums = append(enums, enum.Name)
	}
	if enums == nil {
		return f.Type.String()
	}
	return f.Type.String() + " as " + strings.Join(enums, ", ")
}

func (a *app) describeField(f *dec.Field, aliases []string) {
	a.title(f.FullName(), f.Doc)
	a.out.Line("  type: %s", a.out.Paint("cyan", typeName(f)))
	for _, def := range f.Defs {
		if def.Computed {
			a.out.Line("  computed: %s", dec.Printable(oneLine(def.Let.Pos.Text())))
		}
	}
	if aliases != nil {
		a.out.Line("  aliases: %s", strings.Join(aliases, ", "))
	}
	a.out.Line("  defined at: %s", dec.Printable(f.Defs[0].Pos.String()))
	for _, enum := range f.Type.Enums {
		a.describeValues(enum)
	}
}

func (a *app) describeValues(enum *dec.Enum) {
	var rows [][]string
	for _, m := range enum.Members {
		row := []string{fmt.Sprint(m.Value), fmt.Sprintf("%#02x", m.Value), m.Name, dec.Printable(m.Doc)}
		if enum.Flags {
			row[0], row[1] = fmt.Sprint("bit ", m.Value), fmt.Sprintf("%#02x", uint64(1)<<m.Value)
		}
		rows = append(rows, row)
	}
	a.out.Line("  values:")
	a.out.Table("    ", rows)
}
