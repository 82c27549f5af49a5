// Package comment spells findings as pcapng comments.
package comment

import (
	"fmt"
	"slices"
	"strings"

	"github.com/ibscript/ibscript/internal/dec"
	"github.com/ibscript/ibscript/report/text"
	"github.com/ibscript/ibscript/runtime"
)

// Prefix begins each comment about findings, on a frame or a file.
const Prefix = "ibscript: "

// ByFrame gives what to say of findings, by frame. A frame's own findings come first.
func ByFrame(findings ...runtime.Finding) map[int][]string {
	comments := map[int][]string{}
	for _, f := range findings {
		comments[f.Frame] = append(comments[f.Frame], Describe(f))
	}
	for _, f := range findings {
		see := fmt.Sprintf("%ssee %s in frame %d", Prefix, dec.Printable(f.Rule), f.Frame)
		for _, frame := range f.Related {
			if !slices.Contains(comments[frame], see) {
				comments[frame] = append(comments[frame], see)
			}
		}
	}
	return comments
}

// Describe spells a finding as a comment.
func Describe(f runtime.Finding) string {
	return fmt.Sprintf("%s%s %s: %s", Prefix, text.Label(f), dec.Printable(f.Rule), dec.Printable(f.Message)) + text.InFile(f)
}

// Replace returns comments with those of an earlier run exchanged for fresh ones.
func Replace(comments []string, fresh ...string) []string {
	earlier := func(comment string) bool { return strings.HasPrefix(comment, Prefix) }
	return append(slices.DeleteFunc(slices.Clone(comments), earlier), fresh...)
}

// Unlisted counts the findings that a result leaves out.
func Unlisted(result *runtime.Result) (n int) {
	for _, rule := range result.Rules {
		n += rule.Findings
	}
	return n - len(result.Findings)
}
