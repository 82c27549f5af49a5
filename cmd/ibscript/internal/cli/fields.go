package cli

import (
	"encoding/json"
	"maps"
	"slices"

	"github.com/spf13/cobra"

	"github.com/ibscript/ibscript/internal/problem"
	"github.com/ibscript/ibscript/lang"
	"github.com/ibscript/ibscript/report/reference"
)

//go:generate go run ../.. fields --no-decoder-path --markdown ../../../../docs/fields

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
				return problem.Usagef("--markdown writes every field into a folder; name the folder, and nothing else")
			case l.search && len(names) == 0:
				return problem.Usagef("--search needs words to look for")
			}
			engine, err := a.engine()
			if err != nil {
				return err
			}
			return l.run(engine.Program(), names)
		},
	}
	flags := cmd.Flags()
	flags.BoolVar(&l.search, "search", false, "search even for a word that names a header or a field")
	flags.BoolVar(&l.json, "json", false, "write the result as JSON")
	flags.StringVar(&l.markdown, "markdown", "", "write reference pages into `FOLDER`")
	completeFlag(cmd, "markdown", cobra.FixedCompletions(nil, cobra.ShellCompDirectiveFilterDirs))
	return cmd
}

func (l *fieldLister) run(program *lang.Program, names []string) error {
	if l.markdown != "" {
		return reference.WritePages(l.markdown, reference.Pages(program))
	}
	c := reference.NewCatalog(program)
	hits := map[string][]reference.Hit{}
	for _, name := range names {
		if !l.search && c.Add(name) {
			continue
		}
		hits[name] = c.Search(name)
		if hits[name] == nil {
			return problem.NoSuch("header or field that matches", name, slices.Collect(maps.Keys(reference.Names(program))), `"ibscript fields" lists them`)
		}
	}
	if len(names) == 0 {
		c.AddAll()
		for _, h := range c.Headers {
			names = append(names, h.Name)
		}
	}
	if l.json {
		encoder := json.NewEncoder(l.out)
		encoder.SetIndent("", "  ")
		encoder.SetEscapeHTML(false)
		return encoder.Encode(c)
	}
	l.describeEach(len(names), func(w *reference.Writer, i int) {
		if found := hits[names[i]]; found != nil {
			w.Hits(found)
		} else {
			w.Describe(c, names[i])
		}
	})
	return nil
}

// describeEach prints entries of the reference, with empty lines between them.
func (a *app) describeEach(entries int, write func(w *reference.Writer, i int)) {
	w := reference.NewWriter(a.out, a.out.Enabled)
	for i := range entries {
		if i > 0 {
			a.out.Line("")
		}
		write(w, i)
		_ = w.Flush() // Main reports the error, which sticks
	}
}
