package cli

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/ibscript/ibscript/lang"
)

func (a *app) fieldsCommand() *cobra.Command {
	return &cobra.Command{
		Use:               "fields [HEADER | FIELD]...",
		Short:             "List the fields that conditions and scripts can name",
		Example:           "  ibscript fields\n  ibscript fields bth\n  ibscript fields aeth.kind",
		ValidArgsFunction: a.completeFields,
		RunE: func(_ *cobra.Command, names []string) error {
			engine, err := a.engine()
			if err != nil {
				return err
			}
			program := engine.Program()
			if len(names) == 0 {
				for _, h := range program.Headers() {
					names = append(names, h.Name)
				}
			}
			for i, name := range names {
				if i > 0 {
					a.out.Line("")
				}
				if err := a.describe(program, name); err != nil {
					return err
				}
			}
			return nil
		},
	}
}

func (a *app) describe(program *lang.Program, name string) error {
	if h := program.Header(name); h != nil {
		a.describeHeader(h)
	} else if f := findField(program, name); f != nil {
		a.describeField(f)
	} else if target, ok := program.Aliases()[name]; ok {
		a.out.Line("%s stands for %s", name, lang.Printable(target))
		if f := findField(program, target); f != nil {
			a.describeField(f)
		}
	} else if enum := program.Enum(name); enum != nil {
		a.title(enum.Name, enum.Doc)
		a.describeValues(enum)
	} else {
		return noSuch("header or field", name, slices.Collect(maps.Keys(fieldDocs(program))), `"ibscript fields" lists them`)
	}
	return nil
}

// findField follows a path such as bth.psn through embedded headers.
func findField(program *lang.Program, path string) (f *lang.Field) {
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
func fieldDocs(program *lang.Program) map[string]string {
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
		doc = ": " + lang.Printable(doc)
	}
	a.out.Line("%s%s", a.out.Paint("bold", lang.Printable(name)), doc)
}

func (a *app) describeHeader(h *lang.Header) {
	a.title(h.Name, h.Doc)
	var rows [][]string
	for _, f := range h.Fields {
		rows = append(rows, []string{f.FullName(), a.out.Paint("cyan", typeName(f)), lang.Printable(f.Doc)})
	}
	a.out.Table("  ", rows)
}

func typeName(f *lang.Field) string {
	var enums []string
	for _, enum := range f.Type.Enums {
		enums = append(enums, enum.Name)
	}
	if enums == nil {
		return f.Type.String()
	}
	return f.Type.String() + " as " + strings.Join(enums, ", ")
}

func (a *app) describeField(f *lang.Field) {
	a.title(f.FullName(), f.Doc)
	a.out.Line("  type: %s", a.out.Paint("cyan", typeName(f)))
	for _, def := range f.Defs {
		if def.Computed {
			a.out.Line("  computed: %s", lang.Printable(strings.Join(strings.Fields(def.Let.Pos.Text()), " ")))
		}
	}
	a.out.Line("  defined at: %s", lang.Printable(f.Defs[0].Pos.String()))
	for _, enum := range f.Type.Enums {
		a.describeValues(enum)
	}
}

func (a *app) describeValues(enum *lang.Enum) {
	var rows [][]string
	for _, m := range enum.Members {
		row := []string{fmt.Sprint(m.Value), fmt.Sprintf("%#02x", m.Value), m.Name, lang.Printable(m.Doc)}
		if enum.Flags {
			row[0], row[1] = fmt.Sprint("bit ", m.Value), fmt.Sprintf("%#02x", uint64(1)<<m.Value)
		}
		rows = append(rows, row)
	}
	a.out.Line("  values:")
	a.out.Table("    ", rows)
}
