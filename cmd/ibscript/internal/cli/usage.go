package cli

import (
	"errors"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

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

func needTraces(_ *cobra.Command, args []string) error {
	if len(args) == 0 {
		return errors.New("name a capture file, or - for standard input")
	}
	if at := slices.Index(args, stdinPath); at >= 0 && slices.Contains(args[at+1:], stdinPath) {
		return errors.New("standard input (-) can be read only once")
	}
	return nil
}
