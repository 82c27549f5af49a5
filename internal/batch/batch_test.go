package batch

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/ibscript/ibscript/internal/tracefile"
	"github.com/ibscript/ibscript/runtime"
)

func TestPrintsAndOutcomesKeepTheOrderOfTheTraces(t *testing.T) {
	var out strings.Builder
	secondEnded := make(chan struct{})
	err := Local{}.Verify(t.Context(), Verification{
		Traces: tracefile.List{Paths: []string{"a", "b", "c"}, Refused: map[string]error{"c": errors.New("refused")}},
		Jobs:   2, Prints: &out,
		Judge: func(_ context.Context, job *Job) Outcome {
			if job.Path == "a" {
				<-secondEnded
			} else {
				defer close(secondEnded)
			}
			fmt.Fprint(job, "print ", job.Path, ";")
			return Outcome{Result: &runtime.Result{Path: job.Path}}
		},
		Done: func(o Outcome) { fmt.Fprint(&out, o.Result.Path, o.Result.Problem, ";") },
	})
	if want := "print a;a;print b;b;crefused;"; err != nil || out.String() != want {
		t.Errorf("got %q, want %q: %v", out.String(), want, err)
	}
}
