package cli

import (
	"errors"
	"fmt"
	"io"
	"os"
	"slices"

	"github.com/rogpeppe/go-internal/diff"
	"github.com/spf13/cobra"

	"github.com/ibscript/ibscript/internal/dec"
	"github.com/ibscript/ibscript/internal/problem"
	"github.com/ibscript/ibscript/internal/sourcefile"
	"github.com/ibscript/ibscript/internal/sourcename"
	"github.com/ibscript/ibscript/lang"
	"github.com/ibscript/ibscript/runtime"
)

const stdinName = "<stdin>"

// formatter holds the flags of fmt.
type formatter struct {
	*app
	check, diff bool
}

func (a *app) fmtCommand() *cobra.Command {
	f := &formatter{app: a}
	cmd := &cobra.Command{
		Use:   "fmt [flags] [PATH]...",
		Short: "Lay out decoders and scripts in the standard way",
		Long: `Rewrite .dec and .star files in the standard layout, by default those in and below the current folder.
Only white space changes. The path - filters standard input.`,
		Example: `  ibscript fmt acme.dec
  ibscript fmt --check .
  ibscript fmt - < acme.star`,
		ValidArgsFunction: sourceFiles,
		RunE:              func(_ *cobra.Command, paths []string) error { return f.run(paths) },
	}
	cmd.Flags().BoolVar(&f.check, "check", false, "write nothing; list the files that would change, and exit 1 if there are any")
	cmd.Flags().BoolVar(&f.diff, "diff", false, "write nothing; show what would change")
	return cmd
}

func (f *formatter) run(paths []string) error {
	if slices.Contains(paths, stdinPath) {
		if len(paths) > 1 {
			return problem.Usagef("standard input (-) must be the only path")
		}
		text, err := io.ReadAll(io.LimitReader(os.Stdin, dec.MaxSourceBytes+1))
		if err != nil {
			return problem.InFile(stdinName, err)
		}
		return f.format(lang.Source{Name: stdinName, Text: string(text)})
	}
	for _, source := range sourcefile.ReadAll(paths, f.fail) {
		if err := f.format(source); err != nil {
			f.fail(err)
		}
	}
	return nil
}

func (f *formatter) format(source lang.Source) error {
	text, err := formatted(source)
	switch {
	case err != nil:
		return err
	case source.Name == stdinName && !f.check && !f.diff:
		fmt.Fprint(f.out, text)
		return nil
	case text == source.Text:
		return nil
	case f.diff:
		changes := string(diff.Diff(source.Name+".orig", []byte(source.Text), source.Name, []byte(text)))
		if f.out.Terminal {
			changes = dec.PrintableLines(changes)
		}
		fmt.Fprint(f.out, changes)
	case f.check:
		f.out.Line("%s", dec.Printable(source.Name))
	default:
		return sourcefile.Rewrite(source.Name, text)
	}
	if f.check {
		f.exit = max(f.exit, exitFail)
	}
	return nil
}

// formatted tells the language of standard input by which of the two reads further.
func formatted(source lang.Source) (string, error) {
	if source.Name != stdinName && !sourcename.IsDecoder(source.Name) {
		return runtime.FormatScript(source)
	}
	text, err := lang.FormatSource(source)
	if err == nil || source.Name != stdinName {
		return text, err
	}
	text, scriptErr := runtime.FormatScript(source)
	asDecoder, _ := errors.AsType[dec.Diagnostics](err)
	asScript, _ := errors.AsType[dec.Diagnostics](scriptErr)
	if len(asDecoder) > 0 && len(asScript) > 0 && asDecoder[0].Code != dec.NotADeclaration && asDecoder[0].Line >= asScript[0].Line {
		return "", err
	}
	return text, scriptErr
}
