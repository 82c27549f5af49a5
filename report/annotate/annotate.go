// Package annotate copies a trace to pcapng with its findings as packet comments, which Wireshark shows.
package annotate

import (
	"errors"
	"fmt"
	"io"

	"github.com/ibscript/ibscript/hw"
	"github.com/ibscript/ibscript/internal/dec"
	"github.com/ibscript/ibscript/internal/event"
	"github.com/ibscript/ibscript/report/internal/comment"
	"github.com/ibscript/ibscript/runtime"
	"github.com/ibscript/ibscript/trace"
)

// IndexOptions returns the least that an index must keep for [Write].
func IndexOptions() trace.Options { return trace.Options{FramesOnly: true, WholeFile: true} }

// Write copies a trace with the findings that its result lists, and returns the number of frames.
// It replaces the comments of an earlier annotation.
//
// The copy ends where the trace broke off or the run was interrupted. If a script stopped the run, it goes on to the end of a file.
func Write(w io.Writer, t *trace.Trace, result *runtime.Result) (frames int, err error) {
	source := t.Replay(nil)
	defer source.Close()

	comments := comment.ByFrame(result.Findings...)
	about := comment.Replace(t.Info().Comments, append(verdictComments(result), comments[0]...)...)
	writer := hw.NewWriter(w, hw.WriterOptions{Comments: about, Application: "ibscript"})
	var f hw.Frame
	for {
		err := source.Next(&f)
		if errors.Is(err, io.EOF) {
			return frames, writer.Flush()
		}
		if err != nil {
			return frames, err
		}
		frames++
		f.Comments = comment.Replace(f.Comments, comments[frames]...)
		err = writer.Write(&f)
		if err != nil {
			return frames, err
		}
	}
}

func verdictComments(result *runtime.Result) []string {
	about := []string{fmt.Sprintf("%sthe verdict on %s is %s", comment.Prefix, dec.Printable(result.Path), result.Verdict)}
	for _, caveat := range result.Caveats {
		about = append(about, comment.Prefix+"caveat: "+dec.Printable(caveat))
	}
	if !result.Complete {
		about = append(about, comment.Prefix+"incomplete: "+dec.Printable(result.Problem))
	}
	if omission := Omission(result); omission != "" {
		about = append(about, comment.Prefix+omission)
	}
	return about
}

// Omission says how many findings get no comment because the result does not list them. It is empty if there are none.
func Omission(result *runtime.Result) string {
	n := comment.Unlisted(result)
	if n <= 0 {
		return ""
	}
	return "there is no comment for " + event.Plural(n, "further finding") + "; --max-findings 0 gives all"
}
