package extract

import (
	"fmt"
	"slices"
	"strings"

	"github.com/ibscript/ibscript/internal/dec"
	"github.com/ibscript/ibscript/report/text"
	"github.com/ibscript/ibscript/runtime"
)

// CommentPrefix begins each comment about findings, on a frame or a file.
const CommentPrefix = "ibscript: "

// Comments gives what to say of findings, by frame. A frame's own findings come first.
func Comments(findings ...runtime.Finding) map[int][]string {
	comments := map[int][]string{}
	for _, f := range findings {
		comments[f.Frame] = append(comments[f.Frame], Describe(f))
	}
	for _, f := range findings {
		text := fmt.Sprintf("%ssee %s in frame %d", CommentPrefix, dec.Printable(f.Rule), f.Frame)
		for _, frame := range f.Related {
			if !slices.Contains(comments[frame], text) {
				comments[frame] = append(comments[frame], text)
			}
		}
	}
	return comments
}

// Describe spells a finding as a comment.
func Describe(f runtime.Finding) string {
	return fmt.Sprintf("%s%s %s: %s", CommentPrefix, text.Label(f), dec.Printable(f.Rule), dec.Printable(f.Message))
}

// Replace returns comments with those of an earlier run exchanged for fresh ones.
func Replace(comments []string, fresh ...string) []string {
	earlier := func(comment string) bool { return strings.HasPrefix(comment, CommentPrefix) }
	return append(slices.DeleteFunc(slices.Clone(comments), earlier), fresh...)
}
