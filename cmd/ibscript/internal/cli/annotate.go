package cli

import (
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/ibscript/ibscript/hw"
	"github.com/ibscript/ibscript/internal/dec"
	"github.com/ibscript/ibscript/internal/term"
	"github.com/ibscript/ibscript/report/extract"
	"github.com/ibscript/ibscript/runtime"
)

// annotatedFiles is the output of --annotate: a file for each trace.
type annotatedFiles struct {
	path    string
	outputs dataFiles
	names   []string
	first   *hw.File // stays open, since a pipe can be opened only once
}

func (a *annotatedFiles) register(cmd *cobra.Command) {
	cmd.Flags().StringVar(&a.path, "annotate", "", "also write the trace to `FILE` as pcapng, with the findings as packet comments")
}

func (a *annotatedFiles) wanted() bool { return a.path != "" }

func (a *annotatedFiles) prepare(v *verifier, traces []string) error {
	if isStandardOutput(a.path) {
		return usagef("--annotate %s: the report goes to standard output; name a file", dec.Printable(a.path))
	}
	a.outputs = dataFiles{&v.guard, "--annotate", v.force}
	for i, stem := range traceStems(traces) {
		name := a.path
		if len(traces) > 1 {
			name = withSuffix(a.path, "-"+stem)
		}
		file, err := a.outputs.create(name)
		if err != nil {
			return err
		}
		a.names = append(a.names, name)
		if i == 0 {
			a.first = file
		} else {
			file.Abort()
		}
	}
	return nil
}

func (a *annotatedFiles) abort() {
	if a.first != nil {
		a.first.Abort()
	}
}

func (a *annotatedFiles) write(_ context.Context, run judged) (failures error) {
	for i, result := range run.report.Traces {
		if result.Frames == 0 && !result.Complete {
			continue // it was not judged
		}
		if err := a.save(run, i); err != nil {
			failures = errors.Join(failures, fmt.Errorf("cannot annotate %s: %w", dec.Printable(result.Path), err))
		}
	}
	return failures
}

func (a *annotatedFiles) save(run judged, index int) error {
	result, file := run.report.Traces[index], a.first
	source, err := run.replays.open(result.Path)
	if err != nil {
		return err
	}
	defer source.Close()
	if index > 0 {
		if file, err = a.outputs.create(a.names[index]); err != nil {
			return err
		}
	}
	defer file.Abort()
	frames, err := annotate(file, source, result)
	if err == nil {
		err = file.Commit()
	}
	if err != nil {
		return err
	}
	run.tell("saved:", fmt.Sprintf("%s: %s, %s", dec.Printable(a.names[index]), term.Count(frames, "frame"), term.Count(len(result.Findings), "finding")))
	if n := unlisted(result); n > 0 {
		run.tell("note:", lacksComments(n))
	}
	return nil
}

func lacksComments(findings int) string {
	return "there is no comment for " + term.Count(findings, "further finding") + "; --max-findings 0 gives all"
}

// annotate copies a trace: all of it, unless it was judged only in part for a reason other than a script's stop().
func annotate(to io.Writer, source hw.Capture, result *runtime.Result) (frames int, err error) {
	comments := extract.Comments(result.Findings...)
	about := []string{fmt.Sprintf("%sthe verdict on %s is %s", extract.CommentPrefix, dec.Printable(result.Path), result.Verdict)}
	for _, caveat := range result.Caveats {
		about = append(about, extract.CommentPrefix+"caveat: "+dec.Printable(caveat))
	}
	if !result.Complete {
		about = append(about, extract.CommentPrefix+"incomplete: "+dec.Printable(result.Problem))
	}
	if n := unlisted(result); n > 0 {
		about = append(about, extract.CommentPrefix+lacksComments(n))
	}
	writer := hw.NewWriter(to, hw.WriterOptions{Comments: extract.Replace(source.Info().Comments, append(about, comments[0]...)...), Application: "ibscript"})
	var f hw.Frame
	for result.Complete || frames < result.Frames {
		if err := source.Next(&f); errors.Is(err, io.EOF) && frames >= result.Frames {
			break
		} else if err != nil {
			return frames, fmt.Errorf("cannot read frame %d again: %w", frames+1, err)
		}
		frames++
		f.Comments = extract.Replace(f.Comments, comments[frames]...)
		if err := writer.Write(&f); err != nil {
			return frames, err
		}
	}
	return frames, writer.Flush()
}
