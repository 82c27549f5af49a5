package view

import (
	"context"
	"net/http"
	"net/http/httptest"
	"slices"
	"testing"

	"github.com/ibscript/ibscript/runtime"
	"github.com/ibscript/ibscript/trace"
)

func TestExtraEventsStayInTheirConversation(t *testing.T) {
	// The old run is a0 a1 b0 b1 b2. The new one is b0 +b a0 +c b2 +a a1, with b1 missing.
	a := &alignment{
		Comparison: &trace.Comparison{
			Partners: [2][]int32{{2, 6, 0, -1, 4}, {2, -1, 0, -1, 4, -1, 1}}, Unlike: []bool{false, false, false, false, true},
		},
		conversations:  []pairConversation{{}, {}, {side: 1}},
		conversationOf: [2][]int32{{0, 0, 1, 1, 1}, {1, 1, 0, 2, 1, 0, 0}},
	}
	a.arrange()
	if want := []pair{{0, 2}, {-1, 3}, {-1, 5}, {1, 6}, {2, 0}, {-1, 1}, {3, -1}, {4, 4}}; !slices.Equal(a.all, want) {
		t.Errorf("got the rows %v, want %v", a.all, want)
	}
	all, second := a.list(0), a.list(2)
	if got, want := []int{all.first, all.seek(2, 1), all.seek(4, -1), all.seek(8, 1), second.differences, len(second.rows)}, []int{1, 5, 1, -1, 3, 4}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestBothRunsNeedTheOneToken(t *testing.T) {
	options := Options{Path: lossCapture, NoCache: true, Compile: func(context.Context, func(string)) (*runtime.Script, error) { return shippedChecks() }}
	s := must(NewSideBySide(t.Context(), options, options, trace.CompareOptions{}))
	defer s.Close()
	for _, path := range []string{"/", "/api/comparison", "/old/", "/new/api/status"} {
		for address, want := range map[string]int{
			"http://127.0.0.1" + path + "?token=" + s.token:       http.StatusOK,
			"http://127.0.0.1" + path:                             http.StatusForbidden,
			"http://example.invalid" + path + "?token=" + s.token: http.StatusForbidden,
		} {
			answer := httptest.NewRecorder()
			s.ServeHTTP(answer, localRequest("GET", address))
			if answer.Code != want {
				t.Errorf("%s: got %d, want %d", address, answer.Code, want)
			}
		}
	}
}
