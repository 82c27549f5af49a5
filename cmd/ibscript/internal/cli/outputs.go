package cli

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/ibscript/ibscript/hw"
	"github.com/ibscript/ibscript/internal/dec"
	"github.com/ibscript/ibscript/internal/overwrite"
	"github.com/ibscript/ibscript/internal/problem"
	"github.com/ibscript/ibscript/internal/sourcename"
	"github.com/ibscript/ibscript/internal/tracefile"
)

const logFileFlag = "--log-file"

// inputFlags give the role of the file that a flag names, on whichever command has it.
var inputFlags = map[string]string{
	"read": "trace", "script": "script", "decoder": "decoder", "baseline": "baseline", "log-categories": "categories file",
}

// outputFlags name a file or a folder that is written. They are spelt as in messages.
var outputFlags = []struct{ name, spelt string }{
	{"write", "-w"}, {"raw", "--raw"}, {"annotate", "--annotate"}, {"extract", "--extract"}, {"html", "--html"},
	{"junit", "--junit"}, {"state", "--state"}, {"markdown", "--markdown"}, {"log-file", logFileFlag},
}

// declareFiles tells the guard of the files on a command line, and refuses outputs that collide.
// Commands add what they find in folders, and what scripts load, before they create an output.
func (a *app) declareFiles(cmd *cobra.Command) error {
	flags := cmd.Flags()
	for _, path := range flags.Args() {
		role := "trace"
		if sourcename.IsSource(path) {
			role = "file"
		}
		a.guard.Reads(role, path)
	}
	for name, role := range inputFlags {
		for _, path := range pathsOf(flags.Lookup(name)) {
			a.guard.Reads(role, path)
		}
	}
	var outputs []overwrite.Output
	for _, flag := range outputFlags {
		for _, path := range pathsOf(flags.Lookup(flag.name)) {
			outputs = append(outputs, overwrite.Output{Flag: flag.spelt, Path: path})
		}
	}
	for _, folder := range pathsOf(flags.Lookup("state")) {
		for _, name := range []string{"state.json", "lock"} {
			outputs = append(outputs, overwrite.Output{Flag: "--state", Path: filepath.Join(folder, name)})
		}
	}
	for _, output := range outputs {
		if err := a.guard.Reserve(output); err != nil {
			return err
		}
	}
	return a.checkLogFile()
}

func pathsOf(flag *pflag.Flag) []string {
	if flag == nil || !flag.Changed || flag.Value.String() == "" {
		return nil
	}
	if list, ok := flag.Value.(pflag.SliceValue); ok {
		return list.GetSlice()
	}
	return []string{flag.Value.String()}
}

// checkLogFile runs before folders are searched, so it also refuses what a search would take for a trace.
func (a *app) checkLogFile() error {
	path := a.logOptions.File
	if path == "" || !overwrite.Text.Accepts(path) {
		return nil // the log leaves such a file alone, and says so
	}
	if err := a.guard.Check(overwrite.Output{Flag: logFileFlag, Path: path}); err != nil {
		return err
	}
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return nil
	}
	reader, err := hw.Open(path)
	if err != nil {
		return nil
	}
	defer reader.Close()
	if tracefile.IsTrace(reader) {
		return fmt.Errorf("%s is a trace; give %s another file", dec.Printable(path), logFileFlag)
	}
	return nil
}

// createReport starts an output that is written beside the result on standard output.
func (a *app) createReport(flag, path string, kind overwrite.Kind) (*hw.File, error) {
	if path == stdinPath {
		return nil, errors.New(flag + " needs the name of a file")
	}
	// With "--junit out > out", the report would take the place of the result.
	if isRegular(os.Stdout) && isStandardOutput(path) && !overwrite.IsDescriptor(path) {
		return nil, fmt.Errorf("%s and standard output both name %s; give each its own file", flag, dec.Printable(path))
	}
	return a.guard.Create(overwrite.Output{Flag: flag, Path: path, Kind: kind})
}

// dataFiles creates the captures, or the files of raw bytes, that one flag writes.
type dataFiles struct {
	guard *overwrite.Guard
	flag  string
	force bool
}

func (d dataFiles) output(path string) overwrite.Output {
	return overwrite.Output{Flag: d.flag, Path: path, Kind: overwrite.Data(d.force)}
}

func (d dataFiles) check(path string) error { return d.guard.Check(d.output(path)) }

func (d dataFiles) create(path string) (*hw.File, error) {
	return d.guard.Create(d.output(path))
}

// reportFile is the output of a flag such as --junit. Without the flag its methods do nothing.
type reportFile struct {
	flag, path string
	kind       overwrite.Kind
	file       *hw.File
}

func (r *reportFile) registerJUnit(cmd *cobra.Command) {
	r.flag, r.kind = "--junit", overwrite.XML
	cmd.Flags().StringVar(&r.path, "junit", "", "also write the result as JUnit XML to `FILE`")
}

// create refuses, before the run, a path that cannot be written.
func (r *reportFile) create(a *app) (err error) {
	if r.path != "" {
		r.file, err = a.createReport(r.flag, r.path, r.kind)
	}
	return err
}

func (r *reportFile) abort() {
	if r.file != nil {
		r.file.Abort()
	}
}

func (r *reportFile) save(write func(io.Writer) error) error {
	if r.file == nil {
		return nil
	}
	err := write(r.file)
	if err == nil {
		err = r.file.Commit()
	}
	if err != nil {
		return problem.InFile(r.path, err)
	}
	return nil
}

func withSuffix(path, suffix string) string {
	extension := filepath.Ext(path)
	return strings.TrimSuffix(path, extension) + suffix + extension
}

func (a *app) printJSON(report any) error { return writeJSON(a.out, report) }

func writeJSON(to io.Writer, report any) error {
	text, err := json.MarshalIndent(report, "", "  ")
	if err != nil {
		return err
	}
	// encoding/json leaves C1 controls and direction overrides from the wire as they are.
	safe := make([]byte, 0, len(text)+1)
	for _, r := range string(text) {
		if r == '\n' || unicode.IsGraphic(r) {
			safe = utf8.AppendRune(safe, r)
		} else {
			safe = append(safe, bytes.Trim(dec.AppendJSONString(nil, string(r)), `"`)...)
		}
	}
	_, err = to.Write(append(safe, '\n'))
	return err
}
