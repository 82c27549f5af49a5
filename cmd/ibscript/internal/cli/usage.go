package cli

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/ibscript/ibscript/internal/dec"
	"github.com/ibscript/ibscript/internal/term"
)

// usageError is a mistake on the command line that only a command's own code can see.
type usageError struct{ error }

func usagef(format string, args ...any) error { return usageError{fmt.Errorf(format, args...)} }

// flagAdvice says how to write a value of pflag's own types, whose errors are those of Go's parsers.
var flagAdvice = map[string]string{
	"int":      "give a whole number",
	"bool":     "give true or false, or no value",
	"duration": "give a time with its unit, such as 90s or 8h",
}

func plainFlagError(_ *cobra.Command, err error) error {
	if bad, ok := errors.AsType[*pflag.InvalidValueError](err); ok {
		if advice := flagAdvice[bad.GetFlag().Value.Type()]; advice != "" && fromGoParser(bad.Unwrap()) {
			return errors.New(strings.TrimSuffix(err.Error(), bad.Unwrap().Error()) + advice)
		}
	}
	return err
}

// fromGoParser tells those errors from the advice of our own flags. Package time has no type for them.
func fromGoParser(err error) bool {
	return errors.As(err, new(*strconv.NumError)) || strings.HasPrefix(err.Error(), "time: ")
}

// noSuch says that a name is unknown, with the nearest candidate or else some advice.
func noSuch(kind, name string, candidates []string, advice string) error {
	return fmt.Errorf("there is no %s %q; %s", kind, name, cmp.Or(dec.Suggest(name, candidates), advice))
}

// cause drops the operation and the path from a file system error.
func cause(err error) error {
	if pathErr, ok := err.(*fs.PathError); ok { //nolint:errorlint // a wrapped one has its context already
		return pathErr.Err
	}
	return err
}

// fileError names the file that err is about.
func fileError(path string, err error) error {
	return fmt.Errorf("%s: %w", dec.Printable(path), cause(err))
}

func needTraces(_ *cobra.Command, args []string) error {
	if len(args) == 0 {
		return errors.New("name a capture file, or - for standard input")
	}
	if at := slices.Index(args, stdinPath); at >= 0 && slices.Contains(args[at+1:], stdinPath) {
		return errors.New("standard input (-) can be read only once")
	}
	return nil
}

func needOneTrace(cmd *cobra.Command, args []string) error {
	if len(args) > 1 {
		return fmt.Errorf("%s reads one trace, but got %q; a condition with spaces needs quotes", cmd.Name(), args)
	}
	return needTraces(cmd, args)
}

// colorMode is the value of --color.
type colorMode string

var colorModes = []string{"auto", "always", "never"}

func (m *colorMode) Type() string   { return "string" }
func (m *colorMode) String() string { return string(*m) }

func (m *colorMode) Set(text string) error {
	if !slices.Contains(colorModes, text) {
		return errors.New("use auto, always or never")
	}
	*m = colorMode(text)
	return nil
}

func (m *colorMode) apply(streams ...*term.Output) {
	for _, stream := range streams {
		if *m != "auto" {
			stream.Enabled = *m == "always"
		}
	}
}

// portNumber is a UDP port, or 0 for the default.
type portNumber uint16

func (p *portNumber) Type() string   { return "port" }
func (p *portNumber) String() string { return strconv.Itoa(int(*p)) }

func (p *portNumber) Set(text string) error {
	n, ok := dec.ParseNumber(text)
	if !ok || n == 0 || n > 65535 {
		return errors.New("a port is a number from 1 to 65535")
	}
	*p = portNumber(n)
	return nil
}
