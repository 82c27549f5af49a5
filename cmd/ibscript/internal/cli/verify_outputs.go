package cli

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/ibscript/ibscript/hw"
	"github.com/ibscript/ibscript/lang"
	"github.com/ibscript/ibscript/runtime"
)

// captureOutputs creates the captures that verify writes.
type captureOutputs struct {
	force  bool
	inputs []fs.FileInfo
}

func (v *verifier) captureOutputs(traces []string) captureOutputs {
	outputs := captureOutputs{force: v.force}
	for _, path := range slices.Concat(traces, v.scripts.paths, v.decoders, []string{v.baseline.path}) {
		if info := statInput(path); info != nil {
			outputs.inputs = append(outputs.inputs, info)
		}
	}
	return outputs
}

func (o captureOutputs) create(name string) (*hw.File, error) {
	if info, err := os.Stat(name); err == nil && slices.ContainsFunc(o.inputs, func(input fs.FileInfo) bool { return os.SameFile(info, input) }) {
		return nil, fmt.Errorf("%s is being read; write to another file", lang.Printable(name))
	}
	return (&destination{force: o.force}).create(name)
}

var unsafeInName = regexp.MustCompile(`[^A-Za-z0-9._-]+`)

// safeName makes text a part of a file name that any system and shell takes as it is.
func safeName(text, otherwise string) string {
	const maxLength = 80
	name := strings.TrimLeft(unsafeInName.ReplaceAllString(text, "_"), "._-")
	if name == "" {
		return otherwise
	}
	return name[:min(len(name), maxLength)]
}

// usedNames are in lower case, since some file systems know no other.
type usedNames map[string]int

// unique numbers a name from its second use.
func (used usedNames) unique(name string) string {
	key := strings.ToLower(name)
	if used[key]++; used[key] == 1 {
		return name
	}
	return used.unique(fmt.Sprint(name, "-", used[key]))
}

// traceStems gives each trace a name of its own for the files made from it.
func traceStems(traces []string) (stems []string) {
	used := usedNames{}
	for _, path := range traces {
		if path == stdinPath {
			path = "stdin"
		}
		stems = append(stems, used.unique(safeName(captureName.ReplaceAllString(filepath.Base(path), ""), "trace")))
	}
	return stems
}

// unlisted counts the findings that --max-findings left out.
func unlisted(result *runtime.Result) (n int) {
	for _, rule := range result.Rules {
		n += rule.Findings
	}
	return n - len(result.Findings)
}
