package cli

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/ibscript/ibscript/internal/tracefile"
	"github.com/ibscript/ibscript/runtime"
)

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
	used[key]++
	if used[key] == 1 {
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
		stems = append(stems, used.unique(safeName(tracefile.Stem(path), "trace")))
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
