// Package testrun finds and runs the regression tests of *_test.star files.
package testrun

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/ibscript/ibscript/internal/sourcename"
	"github.com/ibscript/ibscript/runtime/internal/host"
)

// DefaultTimeout is how long a test may run unless the options say otherwise.
const DefaultTimeout = 2 * time.Minute

// Options choose tests and say how they run.
type Options struct {
	// Run, if set, keeps the tests whose names it matches.
	Run *regexp.Regexp
	// Shard, from 1 to Shards, keeps one of that many parts of the list. No Shards keeps all.
	Shard, Shards int
	// Jobs is how many tests run at once. 0 means one for each processor.
	Jobs int
	// Timeout stops a test. 0 means DefaultTimeout.
	Timeout time.Duration
	// Done, if set, is given each result in the order of the list, one at a time.
	Done func(Result)
}

// List finds the tests of files and folders, in a fixed order.
func List(ctx context.Context, env host.Env, options Options, paths ...string) ([]Test, error) {
	if options.Shards != 0 && (options.Shard < 1 || options.Shard > options.Shards) {
		return nil, fmt.Errorf("there is no shard %d of %d; they count from 1", options.Shard, options.Shards)
	}
	files, err := findFiles(env.Shipped, paths)
	if err != nil {
		return nil, err
	}
	var tests []Test
	inOrder(files, options.Jobs, func(file string) []Test {
		s := newSession(ctx, env, file, options.Timeout)
		defer s.close()
		found, err := host.Await(s.ctx, s.load)
		if err != nil {
			return []Test{{File: file}}
		}
		return slices.DeleteFunc(found, func(t Test) bool { return options.Run != nil && !options.Run.MatchString(t.Name) })
	}, func(found []Test) { tests = append(tests, found...) })
	if options.Shards == 0 {
		return tests, nil
	}
	var shard []Test
	for i, test := range tests {
		if i%options.Shards == options.Shard-1 {
			shard = append(shard, test)
		}
	}
	return shard, nil
}

// Run runs tests, each with a top level of its own.
func Run(ctx context.Context, env host.Env, options Options, tests []Test) Report {
	var results []Result
	inOrder(tests, options.Jobs, func(test Test) Result {
		s := newSession(ctx, env, test.File, options.Timeout)
		defer s.close()
		return s.run(test)
	}, func(result Result) {
		if results = append(results, result); options.Done != nil {
			options.Done(result)
		}
	})
	return newReport(results)
}

// inOrder works on several inputs at once, and hands over the outputs in the inputs' order.
func inOrder[In, Out any](inputs []In, jobs int, work func(In) Out, done func(Out)) {
	outputs := make([]chan Out, len(inputs))
	for i := range outputs {
		outputs[i] = make(chan Out, 1)
	}
	var next atomic.Int64
	var workers sync.WaitGroup
	for range min(len(inputs), cmp.Or(max(jobs, 0), runtime.GOMAXPROCS(0))) {
		workers.Go(func() {
			for i := next.Add(1) - 1; i < int64(len(inputs)); i = next.Add(1) - 1 {
				outputs[i] <- work(inputs[i])
			}
		})
	}
	for _, output := range outputs {
		done(<-output)
	}
	workers.Wait()
}

// findFiles returns the files that are named, and the test files under the folders, sorted and each once.
func findFiles(shipped fs.FS, paths []string) ([]string, error) {
	var files []string
	for _, given := range paths {
		var found []string
		var err error
		if inner, ok := strings.CutPrefix(given, host.ShippedPrefix); !ok {
			found, err = filesOnDisk(filepath.Clean(given))
		} else if shipped == nil {
			err = fs.ErrNotExist
		} else {
			found, err = walk(shipped, path.Clean(inner), func(name string) string { return host.ShippedPrefix + name })
		}
		if bad, ok := errors.AsType[*fs.PathError](err); ok && strings.HasSuffix(path.Clean(given), bad.Path) {
			err = bad.Err
		}
		if err != nil {
			return nil, fmt.Errorf("%s: %w", given, err)
		}
		files = append(files, found...)
	}
	slices.Sort(files)
	return slices.Compact(files), nil
}

func filesOnDisk(root string) ([]string, error) {
	if info, err := os.Stat(root); err != nil || !info.IsDir() {
		return []string{root}, err
	}
	return walk(diskFolder(root), ".", func(name string) string { return filepath.Join(root, name) })
}

// diskFolder is os.DirFS without its refusal of names that are not UTF-8.
type diskFolder string

func (d diskFolder) Open(name string) (fs.File, error) {
	return os.Open(filepath.Join(string(d), name))
}

func walk(files fs.FS, root string, fullName func(string) string) (found []string, err error) {
	err = fs.WalkDir(files, root, func(name string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		hidden := name != root && entry.Name()[0] == '.'
		if hidden && entry.IsDir() {
			return fs.SkipDir
		}
		if !hidden && !entry.IsDir() && (name == root || sourcename.IsTest(name)) {
			found = append(found, fullName(name))
		}
		return nil
	})
	return found, err
}
