package runtime_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/ibscript/ibscript/internal/testenv"
	"github.com/ibscript/ibscript/lang"
	"github.com/ibscript/ibscript/runtime"
)

func TestAScriptRunsAtEachLimitAndNotBeyond(t *testing.T) {
	testenv.Long(t)
	engine := toyEngine(t)
	with := func(format string) func(int) string { return func(n int) string { return fmt.Sprintf(format, n) } }
	for _, limit := range []struct {
		name, message string
		most          int
		text          func(n int) string
	}{
		{"size", "4194304 bytes", 4 << 20, func(n int) string { return strings.Repeat("#", n) }},
		{"digits", "limit of 10000 digits", 10_000, func(n int) string { return "x = " + strings.Repeat("9", n) }},
		{"range", "at most 100000000", 100_000_000, with("range(%d)")},
		{"histograms", "at most 10000", 10_000, with("for i in range(%d): histogram(str(i))")},
		{"metrics", "at most 10000", 10_000, with("for i in range(%d): metric(str(i), i)\nmetric('0', 1)")},
		{"parts of a pattern", "more than 1000000 parts", 1_000_000, with(
			"n = %d - 1\nthousand = sequence(*['toy'] * 999)\nsequence(*([thousand] * (n // 1000) + ['toy'] * (n %% 1000)))")},
		{"timers", "1000000 more timers", 1_000_000, with(
			"left = [%d]\ndef ring():\n  if left[0]:\n    left[0] -= 1\n    timer(1, ring)\non('toy.psn == 1', lambda p: timer(1, ring))")},
	} {
		t.Run(limit.name, func(t *testing.T) {
			run := func(n int) error {
				script, err := engine.CompileSource(runtime.Options{}, lang.Source{Name: "big.star", Text: limit.text(n)})
				if err == nil {
					_, err = script.Verify(t.Context(), trace(ack(1, 1), at(10*ms, ack(1, 2))), runtime.RunOptions{})
				}
				return err
			}
			if err := run(limit.most); err != nil {
				t.Errorf("at the limit: %.300v", err)
			}
			if err := run(limit.most + 1); err == nil || !strings.Contains(err.Error(), limit.message) {
				t.Errorf("one past the limit: %.300v", err)
			}
		})
	}
}

func TestAResultListsUpToEachLimit(t *testing.T) {
	testenv.Long(t)
	for _, limit := range []struct {
		most   int
		text   string
		listed func(*runtime.Result) int
	}{
		{64, "r.report('x', at = 99, related = list(range(1, %d + 1)))", func(r *runtime.Result) int { return len(r.Findings[0].Related) }},
		{100, "[r.report(str(i)) for i in range(%d)]", func(r *runtime.Result) int { return len(r.Findings) }},
		{1000, "[mark(str(i)) for i in range(%d)]", func(r *runtime.Result) int { return len(r.Marks) }},
	} {
		for n := limit.most - 1; n <= limit.most+1; n++ {
			text := "r = rule('r')\non('toy.psn == 99', lambda p: " + fmt.Sprintf(limit.text, n) + ")"
			result, _ := verify(t, compile(t, runtime.Options{}, text), numbered(99)...)
			equal(t, limit.listed(result), min(n, limit.most))
		}
	}
}

func TestAPatternKeepsKeysUpToTheLimit(t *testing.T) {
	testenv.Long(t)
	const most = 250_000
	script := compile(t, runtime.Options{}, "rule('r').never(counter('toy', 2, per = 'frame.number'), msg = 'x')")
	list := slices.Repeat(frames{ack(1, 1)}, most+1)
	for n, evicted := range map[int]int{most: 0, most + 1: most / 8} {
		result, _ := verify(t, script, list[:n]...)
		equal(t, result.Evicted, evicted)
		equal(t, result.Rules[0].Unknown, evicted)
	}
}
