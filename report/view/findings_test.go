package view

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/ibscript/ibscript/report/internal/web"
)

// floodScript finds something in every frame. It reports the rule acme.late out of order, and waives it only afterwards.
const floodScript = `
rule("acme.all", "All", severity = "info", next = "Look").never("frame.number > 0", error_if = "frame.number == 700")
rule("acme.tens", "Tens", severity = "warning").never("frame.number % 10 == 0")
late = rule("acme.late", "Late")
def finish():
    late.report("late", at = 5)
    late.report("whole trace")
on_finish(finish)
waive("acme.late", "known")
`

func serveFlood(t *testing.T) served {
	options, _ := scripted(t, madeOfLoss(t, 1000, unchanged), floodScript)
	return serve(t, options)
}

func TestAllFindingsAreListedAndCounted(t *testing.T) {
	s := serveFlood(t)
	type rule struct {
		ID, Weight, Next string
		Counts           []int
	}
	verdict := ask[struct {
		Verdict string
		Rules   []rule
	}](s, "verdict")
	if got, want := fmt.Sprint(verdict), "{fail [{acme.all error Look [1 0 999 0]} {acme.tens warning  [0 100 0 0]} {acme.late waived  [0 0 0 2]}]}"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
	type finding struct {
		Rule, Weight, Waiver string
		Frame                int
	}
	for params, want := range map[string]string{
		"rule acme.all at 999":             "1000 900 999 {acme.all info  1000}",
		"rule acme.all at 5000":            "1000 900 1000 none",
		"rule acme.tens frame 11":          "100 0 1 {acme.tens warning  20}",
		"severity error at 0":              "1 0 0 {acme.all error  700}",
		"severity waived frame 5":          "2 0 0 {acme.late waived known 5}",
		"frame 500 of acme.tens":           "1102 500 550 {acme.tens warning  500}",
		"rule acme.tens severity info":     "0 0 0 none",
		"rule acme.gone frame 3 of acme.x": "0 0 0 none",
	} {
		page := ask[struct {
			Total, From, At int
			Findings        []finding
		}](s, "findings", strings.Fields(params)...)
		found := "none"
		if at := page.At - page.From; at < len(page.Findings) {
			found = fmt.Sprint(page.Findings[at])
		}
		if got := fmt.Sprint(page.Total, page.From, page.At, " ", found); got != want {
			t.Errorf("%s: got %s, want %s", params, got, want)
		}
	}
}

func TestTheOverviewCountsEveryFindingAndNamesTheGravest(t *testing.T) {
	type cluster struct {
		Count, Frame int
		At           int64
		Weight       string
	}
	o := ask[struct {
		To       int64
		Findings []cluster
	}](serveFlood(t), "overview")
	count, errors := 0, []cluster{}
	for _, c := range o.Findings {
		count += c.Count
		if c.Weight == "error" {
			errors = append(errors, c)
		}
	}
	if count != 1102 || o.To != 999_000 || fmt.Sprint(errors) != "[{2 700 699000 error}]" {
		t.Errorf("%d findings up to %d ns, with the errors %v", count, o.To, errors)
	}
}

func TestAPlotMarksFindingsOnceTheyAreFew(t *testing.T) {
	s := serveFlood(t)
	if whole := ask[drawing](s, "plot", "plot", "rate:1"); len(whole.Marks) > 0 || !strings.Contains(whole.Note, "1102 findings") {
		t.Errorf("the whole has %d marks and the note %q", len(whole.Marks), whole.Note)
	}
	near := ask[drawing](s, "plot", "plot", "rate:1", "from", "100000", "to", "104500")
	if len(near.Marks) != 5 || near.Marks[0].Frame != 101 || near.Plots[0].Title != web.Text("Packet rate") {
		t.Errorf("the zoom has the marks %v", near.Marks)
	}
}

func TestEveryPlotTakesAnyTime(t *testing.T) {
	s := serve(t, Options{Path: lossCapture})
	offers := ask[plotMenu](s, "plots").Offers
	if len(offers) != 6 {
		t.Errorf("the plots are %v, want two rates, the stalls, two latencies and a connection", offers)
	}
	for _, offer := range offers {
		if len(ask[drawing](s, "plot", "plot", offer.ID).Plots) == 0 {
			t.Errorf("%s is empty", offer.ID)
		}
		for times, want := range map[string]int{
			"-9223372036854775808 9223372036854775807": http.StatusOK, "-50 -10": http.StatusOK, "7 7": http.StatusOK,
			"9000000000000000000 9000000000000000001": http.StatusOK, "9 8": http.StatusBadRequest, "1ms 2ms": http.StatusBadRequest,
		} {
			from, to, _ := strings.Cut(times, " ")
			if answer := s.request(http.MethodGet, "plot", "plot", offer.ID, "from", from, "to", to); answer.Code != want {
				t.Errorf("%s from %s: %d %.200s", offer.ID, times, answer.Code, answer.Body)
			}
		}
	}
}
