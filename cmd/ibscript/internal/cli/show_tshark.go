package cli

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/ibscript/ibscript/report/show"
)

// addTsharkFlags adds those that a user of tshark types by habit.
func (v *viewer) addTsharkFlags(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringArrayVarP(&v.read, "read-file", "r", nil, "read `TRACE`, as if it were the argument")
	flags.BoolP("no-names", "n", false, "change nothing, since addresses are never looked up")
	flags.VarP(flagFunc{"form", v.setForm}, "output-format", "T", "print in the `FORM` text or fields, which needs -e")
	flags.VarP(flagFunc{"option", v.setColumnOption}, "field-option", "E",
		"lay out the columns of -e by `NAME=VALUE`: header, separator, quote, occurrence, aggregator or bom (repeatable)")
	flags.VarP(flagFunc{"format", v.setTimeFormat}, "time-format", "t",
		"print times in `FORMAT`: a (time of day), ad (with the date), u and ud (the same in UTC), e (since 1970), d, dd or r")
	completeFlag(cmd, "output-format", oneOf("fields", "text"))
	completeFlag(cmd, "time-format", oneOf(slices.Sorted(maps.Keys(timeFormats))...))
	completeFlag(cmd, "field-option", oneOf("header=y", "separator=", "quote=d", "occurrence=f", "aggregator=", "bom=y"))
	cmd.SetFlagErrorFunc(pointFromTshark)
}

func (v *viewer) setForm(form string) error {
	v.needsFields = form == "fields"
	switch form {
	case "fields", "text":
		return nil
	case "json", "jsonraw", "pdml":
		return errors.New("use --json, which has ibscript's names for the fields")
	case "ek":
		return errors.New("use --jsonl, which has ibscript's names for the fields")
	case "psml", "tabs":
		return errors.New("use --csv")
	}
	return errors.New("use fields or text")
}

var timeFormats = map[string]show.TimeFormat{
	"r": show.Relative, "d": show.Delta, "dd": show.DeltaShown, "e": show.Epoch,
	"a": show.TimeOfDay, "ad": show.DateAndTime, "u": show.TimeOfDay, "ud": show.DateAndTime,
}

func (v *viewer) setTimeFormat(name string) error {
	format, known := timeFormats[name]
	if !known {
		return errors.New("use a, ad, u, ud, e, d, dd or r")
	}
	v.style.Time, v.style.Zone = format, time.Local
	if name[0] == 'u' {
		v.style.Zone = time.UTC
	}
	return nil
}

func (v *viewer) setColumnOption(option string) (err error) {
	columns, truths := &v.style.Columns, map[string]bool{"y": true, "n": false}
	switch name, value, _ := strings.Cut(option, "="); name {
	case "header":
		columns.Heading, err = chooseByLetter(value, truths)
	case "bom":
		columns.BOM, err = chooseByLetter(value, truths)
	case "quote":
		columns.Quote, err = chooseByLetter(value, map[string]string{"d": `"`, "s": "'", "n": ""})
	case "occurrence":
		columns.Occurrence, err = chooseByLetter(value, map[string]show.Occurrence{"f": show.First, "l": show.Last, "a": show.All})
	case "separator":
		columns.Separator, err = delimiter(value)
	case "aggregator":
		columns.Aggregator, err = delimiter(value)
	default:
		err = errors.New("write NAME=VALUE, where NAME is header, separator, quote, occurrence, aggregator or bom")
	}
	return err
}

// chooseByLetter goes by the first letter, as tshark does, so that "yes" is "y".
func chooseByLetter[T any](value string, choices map[string]T) (T, error) {
	choice, known := choices[value[:min(1, len(value))]]
	if !known {
		return choice, errors.New("the value is one of " + strings.Join(slices.Sorted(maps.Keys(choices)), ", "))
	}
	return choice, nil
}

func delimiter(value string) (string, error) {
	switch {
	case value == "/t":
		return "\t", nil
	case value == "/s":
		return " ", nil
	case utf8.RuneCountInString(value) != 1:
		return "", errors.New("give one character, /t for a tab or /s for a space")
	}
	return value, nil
}

// oursForTsharks says what to do in place of those of tshark's flags that show lacks.
var oursForTsharks = map[string]string{
	"z": "for statistics, run `ibscript stats TRACE`; for expert information, `ibscript verify TRACE`",
	"q": "for statistics, run `ibscript stats TRACE`; to print only the number of matches, use --count",
	"R": "filter with -Y", "display-filter": "filter with -Y", "read-filter": "filter with -Y",
	"f": "filter with -Y, which works on a port too",
	"2": "leave it out; a file is read ahead where that is needed",
	"l": "leave it out; the lines of a live capture are printed as they come",
	"N": "addresses are never looked up",
	"O": "use -V for all headers, or -e for some fields",
	"j": "choose fields with -e", "J": "choose fields with -e",
	"P": "beside -w, text is printed if -V, -e or --csv asks for it",
	"F": "-w always writes pcapng",
	"a": "stop with --timeout, -c or --limit",
	"b": "for a ring buffer, run `ibscript record`",
	"s": "to cut what is stored, run `ibscript record`",
	"p": "use --no-promiscuous",
	"D": "to list the ports, run `ibscript devices`",
	"G": "to list the fields, run `ibscript fields`",
	"X": "add a decoder with -d, or run a script with `ibscript verify -s`",
	"o": "for another UDP port use --roce-port, and for a connection's protocol --decode-as",
	"u": "choose the format of times with -t",
}

func pointFromTshark(cmd *cobra.Command, err error) error {
	if unknown, ok := errors.AsType[*pflag.NotExistError](err); ok {
		if advice := oursForTsharks[unknown.GetSpecifiedName()]; advice != "" {
			return fmt.Errorf("%w; %s", err, advice)
		}
	}
	return plainFlagError(cmd, err)
}

// pointToShow helps a user who types tshark's flags with no command.
func pointToShow(cmd *cobra.Command, err error) error {
	unknown, ok := errors.AsType[*pflag.NotExistError](err)
	if ok && !cmd.HasParent() && slices.Contains([]string{"r", "n", "Y", "T", "V", "i"}, unknown.GetSpecifiedName()) {
		return fmt.Errorf("%w; `ibscript show` takes tshark's flags", err)
	}
	return plainFlagError(cmd, err)
}
