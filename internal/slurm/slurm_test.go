package slurm

import (
	"context"
	"errors"
	"math"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/ibscript/ibscript/runtime"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// fill gives every part of a value a content that is easily lost.
func fill(v reflect.Value) {
	switch {
	case v.Kind() == reflect.Struct:
		for i := range v.NumField() {
			fill(v.Field(i))
		}
	case v.Kind() == reflect.Pointer:
		v.Set(reflect.New(v.Type().Elem()))
	case v.Kind() == reflect.Slice:
		v.Set(reflect.MakeSlice(v.Type(), 2, 2))
		fill(v.Index(1))
	case v.Kind() == reflect.Map:
		key, value := reflect.New(v.Type().Key()).Elem(), reflect.New(v.Type().Elem()).Elem()
		fill(key)
		fill(value)
		v.Set(reflect.MakeMap(v.Type()))
		v.SetMapIndex(key, value)
	case v.Kind() == reflect.String:
		v.SetString("none\n\xff\x00\"")
	case v.Kind() == reflect.Bool:
		v.SetBool(true)
	case v.CanInt():
		v.SetInt(-100)
	case v.CanUint():
		v.SetUint(200)
	case v.CanFloat():
		v.SetFloat(math.Inf(-1))
	}
}

func TestResultsSurviveTheirFile(t *testing.T) {
	type all struct {
		Trace  runtime.Result
		Test   runtime.TestResult
		Empty  []int
		Hidden float64 `json:"-"`
	}
	var want all
	fill(reflect.ValueOf(&want).Elem())
	want.Empty, want.Hidden = []int{}, 0.1+0.2e-15
	path := filepath.Join(t.TempDir(), "result")
	check(t, save(path, want))
	if got, err := load[all](path); err != nil || !reflect.DeepEqual(got, want) {
		t.Fatalf("got %+v, %v\nwant %+v", got, err, want)
	}
	text, err := os.ReadFile(path)
	check(t, err)
	damaged := []string{strings.Replace(string(text), firstLine, "ibscript-slurm 2", 1)}
	for n := 0; n < len(text); n += 13 {
		damaged = append(damaged, string(text[:n]))
	}
	for _, text := range damaged {
		check(t, os.WriteFile(path, []byte(text), 0o644))
		if _, err := load[all](path); err == nil {
			t.Fatalf("accepted %q", text)
		}
	}
	if save(path, struct{ hidden int }{1}) == nil || save(path, make(chan int)) == nil {
		t.Error("a value that would be lost was stored")
	}
}

func TestBalance(t *testing.T) {
	weight := func(n int) int64 { return int64(n) }
	for _, c := range []struct {
		items  []int
		shards int
		want   [][]int
	}{
		{[]int{2, 3, 10, 4}, 2, [][]int{{10}, {4, 3, 2}}},
		{[]int{0, -1, -2}, 1000, [][]int{{0}, {-1}, {-2}}},
	} {
		if got := balance(c.items, weight, c.shards); !reflect.DeepEqual(got, c.want) {
			t.Errorf("%v: got %v, want %v", c.items, got, c.want)
		}
	}
}

func TestRanges(t *testing.T) {
	numbers := []int{1, 2, 3, 7, 9, 10}
	if text := ranges(numbers); text != "1-3,7,9-10" || !slices.Equal(numbersIn(text), numbers) {
		t.Errorf("got %s, read as %v", text, numbersIn(text))
	}
}

func TestInputsThatChange(t *testing.T) {
	write := func(path, text string) {
		check(t, os.WriteFile(path, []byte(text), 0o644))
		check(t, os.Chtimes(path, time.Unix(1, 0), time.Unix(1, 0)))
	}
	for want, change := range map[string]func(){
		"":        func() { write("file", "old"); write("folder/notes.txt", "") },
		"file":    func() { write("file", "new") },
		"missing": func() { write("missing", "") },
		"folder":  func() { write("folder/more.star", "") },
	} {
		t.Chdir(t.TempDir())
		check(t, os.Mkdir("folder", 0o755))
		write("file", "old")
		var before, after Inputs
		for _, path := range []string{"file", "missing", "folder"} {
			before.Note(t.Context(), path)
		}
		earlier := before.list()
		change()
		if got, _ := after.changed(t.Context(), earlier); got != want {
			t.Errorf("%q counts as changed, want %q", got, want)
		}
	}
	var during Inputs
	during.Note(t.Context(), "file")
	write("file", "written while the shard ran")
	if got := during.list(); !got[0].isInDoubt() {
		t.Errorf("got %v", got)
	}
}

func TestOldRunsAreRemovedOnceEnded(t *testing.T) {
	dir := t.TempDir()
	going, err := newRunFolder(dir)
	check(t, err)
	time.Sleep(2 * time.Millisecond)
	for range keptRuns + 3 {
		run, err := newRunFolder(dir)
		check(t, err)
		time.Sleep(time.Millisecond)
		run.end()
	}
	if runs := earlierRuns(dir); len(runs) != keptRuns+1 || runs[keptRuns] != going {
		t.Errorf("left %v", runs)
	}
}

// scripted is a scheduler with one shard, which answers squeue from a list whose last entry stays.
// "error" is no answer, and "result" lets the result file appear.
type scripted struct {
	run            runFolder
	answers        []string
	tries, cancels int
}

func (s *scripted) Tell(string)                  {}
func (s *scripted) Progress(Status)              {}
func (s *scripted) cancel(context.Context) error { s.cancels++; return nil }

func (s *scripted) submit(_ context.Context, _ []int, try int) (string, error) {
	s.tries++
	return "7", os.WriteFile(s.run.log(try, 1), []byte(strings.Repeat("chatter\n", 999)+"last words\n"), 0o644)
}

func (s *scripted) queue(context.Context) (map[task]standing, error) {
	answer := s.answers[0]
	if len(s.answers) > 1 {
		s.answers = s.answers[1:]
	}
	switch answer {
	case "error":
		return nil, errors.New("no controller")
	case "result":
		return nil, os.WriteFile(s.run.result(1), nil, 0o644)
	}
	return map[task]standing{{"7", 1}: {state: answer}}, nil
}

func TestWatch(t *testing.T) {
	for _, c := range []struct {
		answers string
		tries   int
		failure string
	}{
		{"RUNNING COMPLETED COMPLETED COMPLETED result", 1, ""},
		{"error error error RUNNING error result", 1, ""},
		{"PENDING SUSPENDED COMPLETING result", 1, ""},
		{"NODE_FAIL RUNNING result", 2, ""},
		{"OUT_OF_MEMORY", 2, "last words"},
		{"COMPLETED", 2, "COMPLETED) ended without a result on try 2"},
		{"RUNNING error", 1, "no controller"},
	} {
		t.Run(c.answers, func(t *testing.T) {
			t.Parallel()
			s := &scripted{run: runFolder(t.TempDir()), answers: strings.Fields(c.answers)}
			w := watcher{
				scheduler: s, Listener: s, run: s.run, retries: 1, collect: func(int) error { return nil },
				patience: patience{look: time.Millisecond, result: 400 * time.Millisecond, silence: 400 * time.Millisecond},
			}
			err := w.watch(t.Context(), 1)
			if passes := c.failure == ""; s.tries != c.tries || w.shards[0].finished != passes || (err == nil) != passes ||
				!passes && (s.cancels != 1 || !strings.Contains(err.Error(), c.failure)) {
				t.Errorf("%d tries, %d cancels, finished %t: %v", s.tries, s.cancels, w.shards[0].finished, err)
			}
		})
	}
}
