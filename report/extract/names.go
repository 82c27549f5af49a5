package extract

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/ibscript/ibscript/internal/tracefile"
	"github.com/ibscript/ibscript/runtime"
)

var (
	unsafeInName = regexp.MustCompile(`[^A-Za-z0-9._-]+`)
	nameEnding   = regexp.MustCompile(`-frame\d+(-\d+)*\.pcapng$`)
)

// Stems gives each trace a name of its own for the files made from it. The path "-" is standard input.
func Stems(paths ...string) (stems []string) {
	var used names
	for _, path := range paths {
		if path == tracefile.Stdin {
			path = "stdin"
		}
		stems = append(stems, used.unique(safeName(tracefile.Stem(path), "trace")))
	}
	return stems
}

func (f *Folder) name(stem string, finding runtime.Finding) string {
	return f.used.unique(fmt.Sprintf("%s-%s-frame%d", stem, safeName(finding.Rule, "rule"), finding.Frame)) + ".pcapng"
}

func isExtractOf(stem, name string) bool {
	return strings.HasPrefix(name, stem+"-") && nameEnding.MatchString(name)
}

// safeName makes text a part of a file name that any system and shell takes as it is.
func safeName(text, otherwise string) string {
	const maxLength = 80
	name := strings.TrimLeft(unsafeInName.ReplaceAllString(text, "_"), "._-")
	if name == "" {
		return otherwise
	}
	return name[:min(len(name), maxLength)]
}

// names counts the uses of each in lower case, since some file systems know no other.
type names map[string]int

// unique numbers a name from its second use.
func (used *names) unique(name string) string {
	if *used == nil {
		*used = names{}
	}
	key := strings.ToLower(name)
	(*used)[key]++
	if (*used)[key] == 1 {
		return name
	}
	return used.unique(fmt.Sprint(name, "-", (*used)[key]))
}
