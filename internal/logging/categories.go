package logging

import (
	"cmp"
	_ "embed"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"slices"
	"strings"

	"github.com/ibscript/ibscript/internal/dec"
	"github.com/ibscript/ibscript/internal/problem"
	"github.com/ibscript/ibscript/internal/textfile"
)

// Category is a part of the program whose verbosity can be set alone.
type Category string

// The categories. The libraries cannot import them, and spell them out.
const (
	CLI     Category = "cli"
	Script  Category = "script"
	Capture Category = "capture"
	Live    Category = "live"
	USB     Category = "usb"
	Record  Category = "record"
	State   Category = "state"
	Slurm   Category = "slurm"
)

// CategoryNames lists every category.
var CategoryNames = []string{string(CLI), string(Script), string(Capture), string(Live), string(USB), string(Record), string(State), string(Slurm)}

const (
	categoryKey = "category"
	// mainLevel stands in a categories file where a category would.
	mainLevel = "main"
)

// Template is a categories file with every line commented out.
//
//go:embed log-categories.cfg
var Template string

// For returns the default logger, with a category.
func For(category Category) *slog.Logger { return slog.With(categoryKey, string(category)) }

// Overrides holds the levels of single categories.
type Overrides map[Category]Level

// Set adds settings such as "usb=debug,live=4", as the value of a flag.
func (o *Overrides) Set(text string) error {
	if *o == nil {
		*o = Overrides{}
	}
	for setting := range strings.SplitSeq(text, ",") {
		if err := o.add(setting, CategoryNames); err != nil {
			return err
		}
	}
	return nil
}

// Type names the value in a flag's help.
func (*Overrides) Type() string { return "levels" }

func (o Overrides) String() string {
	var settings []string
	for category, level := range o {
		settings = append(settings, string(category)+"="+level.String())
	}
	slices.Sort(settings)
	return strings.Join(settings, ",")
}

func (o Overrides) add(setting string, names []string) error {
	name, value, ok := strings.Cut(setting, "=")
	if !ok {
		return errors.New("write CATEGORY=LEVEL, as in usb=debug")
	}
	name = strings.ToLower(strings.TrimSpace(name))
	if !slices.Contains(names, name) {
		return fmt.Errorf("there is no log category %q; %s", name, cmp.Or(dec.Suggest(name, names), "use one of "+strings.Join(names, ", ")))
	}
	level, err := ParseLevel(strings.TrimSpace(value))
	if err == nil {
		o[Category(name)] = level
	}
	return err
}

// readCategories reads a categories file. Its main level is under mainLevel.
func readCategories(path string) (Overrides, error) {
	place := dec.Printable(path)
	text, err := readSmallText(path)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", place, problem.Cause(err))
	}
	levels, names := Overrides{}, append([]string{mainLevel}, CategoryNames...)
	var problems []error
	for i, line := range strings.Split(text, "\n") {
		line, _, _ = strings.Cut(line, "#")
		if strings.TrimSpace(line) == "" {
			continue
		}
		if err := levels.add(line, names); err != nil {
			problems = append(problems, fmt.Errorf("%s:%d: %w", place, i+1, err))
		}
	}
	const mostProblems = 10
	return levels, errors.Join(problems[:min(len(problems), mostProblems)]...)
}

func readSmallText(path string) (string, error) {
	const limit = 64 << 10
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	text, err := io.ReadAll(io.LimitReader(textfile.NewReader(file), limit+1))
	if len(text) > limit || slices.Contains(text, 0) {
		return "", errors.New("this is not a categories file, which is text of at most 64 KiB")
	}
	return string(text), err
}
