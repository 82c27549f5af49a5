// Package extract cuts from a trace, for each finding, a small capture on which its rule fires again.
//
// It knows nothing of the rules. It takes ever wider selections of frames from the index, and has
// the script itself judge each of them.
package extract

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/ibscript/ibscript/hw"
	"github.com/ibscript/ibscript/internal/event"
	"github.com/ibscript/ibscript/report/internal/comment"
	"github.com/ibscript/ibscript/runtime"
	"github.com/ibscript/ibscript/trace"
)

// large is the size above which an extract is remarked on.
const large = 1 << 20

// IndexOptions returns the least that an index must keep for [Folder.Write].
func IndexOptions() trace.Options {
	return trace.Options{Levels: []string{transactionLevel}, NoFindings: true}
}

// Judged is a trace with the result that a script gave for it.
type Judged struct {
	Script *runtime.Script
	Trace  *trace.Trace
	Result *runtime.Result
	// Stem begins the names of its extracts.
	Stem string
}

// Folder is where extracts are written, each as STEM-RULE-frameN.pcapng.
type Folder struct {
	// Path is made if it is not there.
	Path string
	// Command is the command line, up to the file's name, that an extract's comment gives to reproduce it.
	// Empty means "ibscript verify".
	Command string
	// Create starts each file. If it is nil, no file is replaced.
	Create func(path string) (*hw.File, error)

	used names
}

// Extract describes the capture for one finding.
type Extract struct {
	Finding runtime.Finding
	Path    string
	// Frames is 0 for a finding that has no frame. Size, in bytes, is 0 if no file was written.
	Frames, Size int
	// Reproduces says that the rule fires at the finding's frame.
	Reproduces bool
	// Invented counts the findings in it that the trace does not have, but for remarks on what it admits to leaving out.
	Invented int
}

// Remark says what is amiss with an extract, in words that follow its name. It is empty if nothing is.
func (x Extract) Remark() string {
	switch {
	case x.Frames == 0:
		return "was not written: the finding has no frame"
	case x.Size == 0:
		return fmt.Sprintf("was not written: its frames take more than %d MB", maxSize>>20)
	case !x.Reproduces:
		return "does not reproduce its finding; the rule needs more of the trace"
	case x.Invented > 0:
		return "also gives " + event.Plural(x.Invented, "finding") + " that the whole trace does not"
	case x.Size > large:
		return fmt.Sprintf("is large: the rule needs %s, %d MB", event.Plural(x.Frames, "frame"), x.Size>>20)
	}
	return ""
}

// Omission says how many findings get no extract because the result does not list them. It is empty if there are none.
func Omission(result *runtime.Result) string {
	n := comment.Unlisted(result)
	if n <= 0 {
		return ""
	}
	return "there is no extract for " + event.Plural(n, "further finding") + "; --max-findings 0 gives all"
}

// Write saves an extract for each finding that the result lists, and describes them in that order.
// After an error, or when ctx ends, it returns those that it has done. A file is there whole or not at all.
func (f *Folder) Write(ctx context.Context, judged Judged) (extracts []Extract, err error) {
	err = os.MkdirAll(f.Path, 0o777)
	if err != nil {
		return nil, err
	}
	command := f.Command
	if command == "" {
		command = "ibscript verify"
	}
	c := newCutter(judged)
	defer c.guessing.Wait()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	var jobs []*job
	for unbegun := judged.Result.Findings; len(jobs)+len(unbegun) > 0; jobs = slices.Delete(jobs, 0, 1) {
		for ; len(unbegun) > 0 && len(jobs) <= jobsAhead(); unbegun = unbegun[1:] {
			name := f.name(judged.Stem, unbegun[0])
			jobs = append(jobs, &job{Finding: unbegun[0], name: name, command: command + " " + name, fired: map[recipe]*trial{}})
		}
		for _, later := range jobs[1:] {
			c.guessFor(ctx, later)
		}
		x, content, err := c.cut(ctx, jobs[0])
		if err != nil {
			return extracts, err
		}
		x.Path, x.Size = filepath.Join(f.Path, jobs[0].name), len(content)
		if content != nil {
			err = f.save(x.Path, content)
		}
		if err != nil {
			return extracts, err
		}
		extracts = append(extracts, x)
	}
	return extracts, nil
}

func (f *Folder) save(path string, content []byte) error {
	create := f.Create
	if create == nil {
		create = func(path string) (*hw.File, error) { return hw.CreateFile(path, false) }
	}
	file, err := create(path)
	if err != nil {
		return err
	}
	_, _ = file.Write(content) // Commit repeats the error
	return file.Commit()
}

// Existing returns the paths of the extracts that the folder already holds of traces with these stems.
func (f *Folder) Existing(stems ...string) (paths []string) {
	entries, _ := os.ReadDir(f.Path) // then creating each file finds what is in its way
	for _, entry := range entries {
		if slices.ContainsFunc(stems, func(stem string) bool { return isExtractOf(stem, entry.Name()) }) {
			paths = append(paths, filepath.Join(f.Path, entry.Name()))
		}
	}
	return paths
}
