package runtime_test

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/ibscript/ibscript/lang"
	"github.com/ibscript/ibscript/runtime"
)

// runSuite runs the test files of a folder on an engine with no decoders, and clears the durations.
func runSuite(ctx context.Context, t *testing.T, dir string, options runtime.TestOptions) runtime.TestReport {
	t.Helper()
	program, err := lang.Compile(lang.Options{})
	if err != nil {
		t.Fatal(err)
	}
	engine, err := runtime.New(runtime.Config{Program: program})
	if err != nil {
		t.Fatal(err)
	}
	tests, err := engine.ListTests(ctx, options, dir)
	if err != nil {
		t.Fatal(err)
	}
	report := engine.RunTests(ctx, options, tests)
	for i := range report.Tests {
		report.Tests[i].Duration = 0
	}
	return report
}

func writeSuite(t *testing.T, files ...string) string {
	t.Helper()
	dir := t.TempDir()
	for i, text := range files {
		if err := os.WriteFile(filepath.Join(dir, fmt.Sprint(i, "_test.star")), []byte(text), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

func TestMergedShardsEqualOneRun(t *testing.T) {
	dir := writeSuite(t, "def test_b(): pass\ndef test_a(): assert.eq(1, 2)\ndef test_c(): print(1)", "def (", `skip("all")`,
		`def test_d(): assert.eq(verify(script('rule("r", "R").cover("false")'), []).frames, 1)`)
	whole := runSuite(t.Context(), t, dir, runtime.TestOptions{})
	if whole.Passed != 2 || whole.Failed != 2 || whole.Errors != 1 || whole.Skipped != 1 || whole.Tests[0].Name != "test_b" {
		t.Fatalf("got %+v", whole)
	}
	for _, count := range []int{1, 2, 4, 9} {
		shards := make([]runtime.TestReport, count)
		for i := range shards {
			text, err := json.Marshal(runSuite(t.Context(), t, dir, runtime.TestOptions{Shard: count - i, Shards: count}))
			if err != nil {
				t.Fatal(err)
			}
			if err := json.Unmarshal(text, &shards[i]); err != nil {
				t.Fatal(err)
			}
		}
		if merged := runtime.MergeTestReports(shards...); !reflect.DeepEqual(merged, whole) {
			t.Errorf("%d shards give\n%+v, want\n%+v", count, merged, whole)
		}
	}
}

func TestAnEndlessTestCannotCatchItsEnd(t *testing.T) {
	dir := writeSuite(t, "def spin():\n  while True: pass\ndef test_spin(): assert.fails(spin)\ndef test_other(): pass")
	report := runSuite(t.Context(), t, dir, runtime.TestOptions{})
	if report.Passed != 1 || report.Failed != 1 || !strings.Contains(report.Tests[0].Message, "endless loop") {
		t.Errorf("got %+v", report)
	}
}

func TestAnInterruptedSuiteDoesNotPass(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	dir := writeSuite(t, "def test_first(): pass\ndef test_spin():\n  while True: pass\ndef test_last(): pass")
	report := runSuite(ctx, t, dir, runtime.TestOptions{Jobs: 1, Done: func(runtime.TestResult) { cancel() }})
	if report.Verdict != runtime.Inconclusive || report.Passed != 1 || !report.Tests[2].Interrupted {
		t.Errorf("got %+v", report)
	}
}
