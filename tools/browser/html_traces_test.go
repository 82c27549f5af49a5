package browser_test

import (
	"bytes"
	"encoding/binary"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/ibscript/ibscript/hw"
	"github.com/ibscript/ibscript/internal/testenv"
)

// baselineOf writes the JSON of a run, whatever its verdict.
func baselineOf(t *testing.T, args ...string) string {
	cmd, _ := command(t, append([]string{"verify", "--json"}, args...)...)
	result, _ := cmd.Output()
	return reportInput(t, "old.json", result)
}

func TestHTMLTellsOfMissingAndUnreadableTraces(t *testing.T) {
	t.Parallel()
	healthy, gone := testenv.Captures(t, "lab/roce/rc-ops.pcap"), testenv.Captures(t, "lab/roce/ud-send.pcap")
	b := newBrowser(t)
	b.open(writeReport(t, 3, "verify", "--baseline", baselineOf(t, healthy, gone), healthy), "")
	b.shows(".word", "INCONCLUSIVE")
	b.shows(".notice.warning .path", gone)
	b.shows("#traces .badge", "missing|pass")

	b.open(writeReport(t, 2, "verify", healthy, reportInput(t, "junk.pcap", []byte("no capture at all"))), "")
	b.shows(".word", "ERROR")
	b.mentions("title", "ERROR 2 traces")
	b.mentions(".headline p", "1 passed, 1 not judged")
	b.shows("#traces .badge", "error|pass")
}

func TestHTMLListsEveryConnectionAndSorts(t *testing.T) {
	t.Parallel()
	// Queue pairs 2 to 41 each skip a PSN. Queue pair 99 skips none, and is the busiest.
	var file bytes.Buffer
	w := hw.NewWriter(&file, hw.WriterOptions{})
	send := func(qp, psn uint64) {
		data := binary.BigEndian.AppendUint64([]byte{0, 2, 0, 2, 0, 6, 0, 1, 4, 0, 0xff, 0xff}, qp<<32|psn)
		check(t, w.Write(&hw.Frame{LinkType: hw.LinkInfiniBand, Data: data, Length: len(data) + 6}))
	}
	for qp := range uint64(40) {
		send(qp+2, 1)
		send(qp+2, 3)
	}
	for psn := range uint64(100) {
		send(99, psn)
	}
	check(t, w.Flush())
	trace := reportInput(t, "many.pcapng", file.Bytes())

	const table, frames = `table:has([data-title="Ends"]) `, `td[data-title="Frames"]`
	b := newBrowser(t)
	for _, path := range []string{writeReport(t, 0, "stats", trace), writeReport(t, 1, "verify", "-s", marking(t, 1), trace)} {
		b.open(path, "")
		b.shows(table+frames, "2|2|2|2|2|100"+strings.Repeat("|2", 9))
		b.click(table + "th:nth-child(5) button")
		b.shows(table+`[aria-sort="descending"]`, "Frames")
		b.shows(table+"tr:first-child "+frames, "100")
		b.press(kb.Enter)
		b.click(`.card:has([data-title="Ends"]) .more`)
		b.shows(table+frames, strings.Repeat("2|", 40)+"100")
	}
}

func TestHTMLLinksLeadWhereTheySay(t *testing.T) {
	t.Parallel()
	first, second := testenv.Captures(t, "lab/roce/rc-ops.pcap"), testenv.Captures(t, "lab/roce/ud-send.pcap")
	script := reportInput(t, "s.star", []byte(`
rule("a.stays", "Stays").never("frame.number == 1")
rule("a.goes", "Goes").never("frame.number == 2 && bth.opcode >= 0x60 && %d == 1" % param("old", 0, ""))
`))
	old := baselineOf(t, "-s", script, "-p", "old=1", first, second)
	path := writeReport(t, 0, "verify", "-s", script, "--baseline", old, first, second)
	b := newBrowser(t)
	b.open(path, "finding-1-7")
	b.shows("#dead-link", "The link names finding 7 of trace 1, which this report does not list.")
	b.shows(".finding[open]", "")

	agreeOn := func(trace string) {
		t.Helper()
		b.shows("#traffic h2 .muted", trace)
		b.shows(".finding .path", trace)
		b.shows(".filters [id^=of-] :checked", trace+"|"+trace)
	}
	b.click(`.tile[href^="#fixed"]`)
	agreeOn(second)
	b.mentions(".card:focus", "a.goes")
	b.shows("#dead-link", "")

	b.focus("#of-trace")
	b.press(kb.ArrowUp)
	agreeOn(first)
	b.focus("#of-traffic")
	b.press(kb.ArrowDown)
	agreeOn(second)
	b.click(`nav a[href="#coverage"]`)
	b.eventually(`location.hash === "#coverage" && history.state`) // the page has heard of the click
	b.do(chromedp.Reload())
	agreeOn(second)
}

func TestHTMLLinkToALateFindingDrawsNoOthers(t *testing.T) {
	t.Parallel()
	script := reportInput(t, "s.star", []byte(`
r = rule("a.b", "Floods")
on("frame.number == 1", lambda p: [r.report("number %d" % (i + 1)) for i in range(9050)])
`))
	b := newBrowser(t)
	b.open(writeReport(t, 1, "verify", "-s", script, "--max-findings", "0", faultyCapture), "finding-1-9000")
	b.shows(".finding .message", "number 9000")
	b.mentions(".finding[open] summary", "number 9000")
	b.shows(".rule .more", "Show earlier (8,999 to go)|Show more (50 to go)")
	b.click(".earlier")
	b.shows(".finding:first-child .message", "number 8950")
}

func TestHTMLSearchFindsSeveritiesAndTraces(t *testing.T) {
	t.Parallel()
	lossy := testenv.Captures(t, "lab/roce/loss-middle.pcap")
	b := newBrowser(t)
	b.open(writeReport(t, 1, "verify", testenv.Captures(t, "lab/roce/rc-ops.pcap"), lossy, faultyCapture), "finding-2-1")
	b.click(`#finding-2-1 .rung[data-frame="10"]`)
	b.search("warning")
	b.shows(".rule h3 code", "rc.psn-gap")
	b.mentions("#finding-2-1[open] .inspector h4", "Frame 10")
	for _, c := range []struct{ words, trace string }{{"link.icrc", faultyCapture}, {"rc.psn-gap", lossy}} {
		evaluate[bool](b, `document.getElementById("search").select(), true`)
		b.press(c.words)
		b.shows(`#traces td[data-title="Trace"]`, c.trace)
	}
	b.mentions("#finding-2-1[open] .inspector h4", "Frame 10")
}
