package slurm

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"
)

// DefaultDir is the work folder unless another is named. It is hidden, so no search for tests or traces enters it.
const DefaultDir = ".ibscript-slurm"

const (
	keptRuns    = 20
	logEndLines = 10
	logEndBytes = 4096
)

// batchScript gets the log's prefix, the folder and the command as its arguments, so no shell ever parses them.
const batchScript = `#!/bin/sh
exec >>"$1$SLURM_ARRAY_TASK_ID.log" 2>&1
cd "$2" && shift 2 && exec "$@"
`

var runName = regexp.MustCompile(`^run-\d{8}-\d{6}\.\d{3}-[A-Z2-7]{8}$`)

// runFolder holds one run's files. No other run writes there, so runs need no lock, which NFS may lack.
type runFolder string

func (r runFolder) file(name string) string { return filepath.Join(string(r), name) }
func (r runFolder) plan() string            { return r.file("plan") }
func (r runFolder) script() string          { return r.file("shard.sh") }
func (r runFolder) endMark() string         { return r.file("ended") }
func (r runFolder) result(shard int) string { return r.file(fmt.Sprintf("shard-%d.result", shard)) }

// jobName is the run's own, and finds its jobs even if sbatch never told their number.
func (r runFolder) jobName() string { return "ibscript-" + string(r[len(r)-8:]) }

func (r runFolder) logPrefix(try int) string  { return r.file(fmt.Sprintf("try-%d.shard-", try)) }
func (r runFolder) log(try, shard int) string { return fmt.Sprint(r.logPrefix(try), shard, ".log") }

// logPattern lets Slurm add its own remarks, such as on a time limit, to a shard's log.
// It cannot for a path with a backslash, in which it expands nothing.
func (r runFolder) logPattern(try int) string {
	if strings.Contains(string(r), `\`) {
		return os.DevNull
	}
	return strings.ReplaceAll(r.logPrefix(try), "%", "%%") + "%a.log"
}

func newRunFolder(dir string) (runFolder, error) {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return "", err
	}
	_, err = os.Stat(dir)
	isNew := errors.Is(err, fs.ErrNotExist)
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return "", err
	}
	if isNew {
		_ = os.WriteFile(filepath.Join(dir, ".gitignore"), []byte("*\n"), 0o666) // a courtesy
	}
	run := runFolder(filepath.Join(dir, "run-"+time.Now().UTC().Format("20060102-150405.000-")+rand.Text()[:8]))
	if err := os.Mkdir(string(run), 0o777); err != nil {
		return "", err
	}
	return run, os.WriteFile(run.script(), []byte(batchScript), 0o666)
}

// earlierRuns lists the runs of a work folder, the newest first.
func earlierRuns(dir string) (runs []runFolder) {
	entries, _ := os.ReadDir(dir) // there may be none yet
	for _, entry := range slices.Backward(entries) {
		if entry.IsDir() && runName.MatchString(entry.Name()) {
			runs = append(runs, runFolder(filepath.Join(dir, entry.Name())))
		}
	}
	return runs
}

// end marks the run as over, and removes old runs that are. A failure only leaves files behind.
func (r runFolder) end() {
	_ = os.WriteFile(r.endMark(), nil, 0o666)
	runs := earlierRuns(filepath.Dir(string(r)))
	for _, old := range runs[min(keptRuns, len(runs)):] {
		if _, err := os.Stat(old.endMark()); err == nil && old != r {
			_ = os.RemoveAll(string(old))
		}
	}
}

// present lists the folder's files. Asking NFS for a name too early would make it remember that there is none.
func (r runFolder) present() map[string]bool {
	entries, _ := os.ReadDir(string(r)) // the next look may work
	paths := map[string]bool{}
	for _, entry := range entries {
		paths[r.file(entry.Name())] = true
	}
	return paths
}

// logEnd quotes the last lines of a log.
func logEnd(path string) string {
	file, err := os.Open(path)
	if err != nil {
		return "it left no log; it never started, or the node cannot write to " + filepath.Dir(path)
	}
	defer file.Close()
	_, _ = file.Seek(-logEndBytes, io.SeekEnd) // fails for a shorter log, which is read whole
	text, _ := io.ReadAll(io.LimitReader(file, logEndBytes))
	if len(text) == 0 {
		return path + " is empty"
	}
	lines := strings.Split(strings.TrimSpace(string(text)), "\n")
	return "the end of " + path + ":\n  " + strings.Join(lines[max(len(lines)-logEndLines, 0):], "\n  ")
}

type timing struct {
	Name string
	Took time.Duration
}

// Durations returns how long the named things took in earlier runs.
func Durations(dir string) map[string]time.Duration {
	timings, _ := load[[]timing](filepath.Join(dir, "durations")) // without them the shards are only less even
	durations := map[string]time.Duration{}
	for _, t := range timings {
		durations[t.Name] = t.Took
	}
	return durations
}

// SaveDurations adds to what Durations returns.
func SaveDurations(dir string, latest map[string]time.Duration) error {
	durations := Durations(dir)
	maps.Copy(durations, latest)
	var timings []timing
	for _, name := range slices.Sorted(maps.Keys(durations)) {
		timings = append(timings, timing{name, durations[name]})
	}
	return save(filepath.Join(dir, "durations"), timings)
}
