package cli

import (
	"cmp"
	"fmt"
	"path"

	"github.com/spf13/cobra"

	"github.com/ibscript/ibscript/internal/dec"
	"github.com/ibscript/ibscript/internal/shipped"
	"github.com/ibscript/ibscript/stdlib"
)

func (a *app) decoderCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "decoder [HEADER | FILE.dec]...",
		Short:   "List the decoder files, or print a built-in decoder to start your own from",
		Example: "  ibscript decoder\n  ibscript decoder port_info > mine.dec\n  ibscript decoder mad.dec",
		ValidArgsFunction: func(_ *cobra.Command, _ []string, typed string) ([]string, cobra.ShellCompDirective) {
			built, err := shipped.ReadDecoders()
			if err != nil {
				return nil, cobra.ShellCompDirectiveError
			}
			return candidates("", typed, built.Names())
		},
		RunE: func(_ *cobra.Command, names []string) error {
			built, err := shipped.ReadDecoders()
			if err != nil {
				return err
			}
			if len(names) == 0 {
				return a.listDecoders(built)
			}
			text, err := built.Excerpt(names)
			fmt.Fprint(a.out, text)
			return err
		},
	}
}

// listDecoders lists the files in the order of loading. It works while one of the user's does not compile.
func (a *app) listDecoders(built *shipped.Decoders) error {
	var rows [][]string
	for _, source := range stdlib.Decoders() {
		rows = append(rows, []string{path.Base(source.Name), dec.Printable(shipped.Summary(source.Text))})
	}
	a.out.Line("Built in, with %d headers:", built.Headers())
	a.out.Table("  ", rows)
	files, err := a.userDecoders()
	if len(files) > 0 {
		rows = nil
		for _, f := range files {
			rows = append(rows, []string{dec.Printable(f.Path), "from " + cmp.Or(f.Origin, "-d")})
		}
		a.out.Line("\nYours, of which later ones override earlier ones:")
		a.out.Table("  ", rows)
	}
	return err
}
