package stdlib_test

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/ibscript/ibscript/hw"
	"github.com/ibscript/ibscript/internal/testenv"
	"github.com/ibscript/ibscript/lang"
	"github.com/ibscript/ibscript/runtime"
	"github.com/ibscript/ibscript/stdlib"
)

func scanLog(t *testing.T, log, condition string) runtime.Summary {
	t.Helper()
	engine := must(stdlib.NewEngine(stdlib.Options{}))
	query := runtime.Query{Filter: must(engine.Program().Condition(lang.Plain("test", condition)))}
	return must(engine.Scan(t.Context(), must(hw.NewReader(strings.NewReader(log))), query, nil))
}

func TestTheLogInTheManual(t *testing.T) {
	page := must(os.ReadFile(testenv.Shared(t, "reference", "sources", "ibdiagnet-debug.txt")))
	for condition, want := range map[string]int{
		"log": 9,
		"log.module == IBDIAG && log.level == DEBUG": 3,
		"txn":                                    2,
		"txn.latency == 92us && txn.status == 0": 1,
		"txn.no_response && !known(txn.answered)": 1,
	} {
		if got := scanLog(t, string(page), condition).Matched; got != want {
			t.Errorf("%s: %d events, want %d", condition, got, want)
		}
	}
}

func TestOpenMADsOfALogAreBounded(t *testing.T) {
	var log strings.Builder
	for i := range 1<<15 + 5 {
		fmt.Fprintf(&log, "[May 02 01:00:00 000000][%d][0x01 0x10] -> (a.cpp,1,f): Send MAD with TID=%d\n", i%3, i)
	}
	s := scanLog(t, log.String(), "txn.doubt == EVICTED && !known(txn.answered)")
	if s.Matched != 5 || !slices.ContainsFunc(s.Notes, func(note string) bool { return strings.Contains(note, "ended early") }) {
		t.Errorf("%d were ended early, want 5; notes: %q", s.Matched, s.Notes)
	}
}
