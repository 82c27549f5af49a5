package browser_test

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/ibscript/ibscript/internal/testenv"
)

func TestHTMLExplainsALoss(t *testing.T) {
	t.Parallel()
	path := writeReport(t, 1, "verify", "--fail-on", "warning", testenv.Captures(t, "lab/roce/loss-middle.pcap"))
	b := newBrowser(t)
	b.open(path, "")
	b.shows(".word", "FAIL")
	b.mentions(".advice", "discard and error counters")
	b.mentions(".chips", "srp.login")
	b.shows(".finding .ends b", "10.7.0.1|10.7.0.2")
	b.shows(".is-finding .when b", "6")
	b.shows(".rung.bad .when b", "10")
	b.shows(".rung.resent .when b", "11|12|13|14|15")
	b.shows(".missing .label", "1 PSN skipped here")

	// The NAK names PSN 8120958, which is 0x7bea7e.
	b.click(`.rung[data-frame="10"]`)
	b.mentions(".inspector h4", "Frame 10 0.142837000 s")
	b.click(`.field[title*="equence number"]`)
	b.shows(".hex .lit", "7b|ea|7e")
	b.press(kb.ArrowUp + kb.ArrowUp)
	b.shows(".doc b", "dest_qp")
	b.shows(".hex .lit", "00|00|3c")
	b.click(`.rung[data-frame="10"]`)
	b.press(kb.ArrowDown)
	b.mentions(".inspector h4", "Frame 11")
	b.press(kb.Tab + kb.Home + kb.ArrowRight + kb.ArrowDown)
	b.shows(".field:focus", "number11")

	const span = ".plot-card:first-child .range"
	x, y := b.centre(".plot")
	b.mentions(span, "ms shown")
	whole := b.text(span)
	b.shows(".plot-card:first-child .key", "request|response|resend|after a gap|NAK|finding")
	b.do(chromedp.DragAndDropXY(x-200, y, x, y, 4))
	b.await(span, "a shorter time", func(got string) bool { return got != whole })
	b.press("0+")
	b.shows(span, "181 ms shown")
	b.press("f")
	b.mentions(".readout", "Frame 6 at 141.786 ms · rc.psn-gap")
	b.press("0" + strings.Repeat(",", 18) + ".")
	b.mentions(".readout", "Frame 2 at 1.25 ms · response PSN 8120954")

	before := b.text("#theme")
	b.click("#theme")
	b.await("#theme", "the other theme", func(got string) bool { return got != before })
	b.do(chromedp.EmulateViewport(380, 800))
	if width := evaluate[int](b, "document.documentElement.scrollWidth"); width > 380 {
		t.Errorf("the page is %d pixels wide in a window of 380", width)
	}
}

func TestHTMLFollowsExchangesAndFilters(t *testing.T) {
	t.Parallel()
	path := writeReport(t, 2, "verify", testenv.Captures(t, "lab/mad/lossy-sweep.pcap"),
		testenv.Captures(t, "lab/roce/srp-check-condition.pcap"), "absent.pcap", "--waive", "srp.abnormal=probing on purpose")
	b := newBrowser(t)
	b.open(path, "finding-1-1")
	b.mentions(".notice", "Not judged: ")
	b.mentions(".remark", "Waived: probing on purpose")
	// The four tries of one transaction lie far apart among the other frames of the sweep.
	labels := strings.Split(b.text("#finding-1-1 .rung .label"), "|")
	if len(labels) != 4 || slices.ContainsFunc(labels, func(l string) bool { return !strings.Contains(l, "TID 0x000000000000125f") }) {
		t.Errorf("the ladder has %q", labels)
	}
	b.mentions("#finding-1-1 .gap", "other frames not shown")

	b.search("invalid_opcode")
	b.shows(".finding .place b", "Frame 132")
	b.click(".finding summary")
	b.mentions(".is-related .label", "SRP CMD tag 0x1400000000000000")
	evaluate[bool](b, `[...document.querySelectorAll(".field")].find((f) => f.textContent === "typeRSP (193)").focus(), true`)
	b.shows(".hex .lit", "c1") // a field of the message, in the bytes of its frame
	b.search("no such thing")
	b.mentions("#findings", "Nothing here matches")
	evaluate[string](b, `location.hash = "finding-2-3"`)
	b.shows("#finding-2-3 .is-finding .when b", "136")
	b.click("#finding-2-3 .links a + a")
	b.mentions("#of-trace :checked", "srp-check-condition.pcap") // the link has been followed
	b.mentions("#traffic h2", "srp-check-condition.pcap")
	b.focus("#of-trace")
	b.press(kb.Home)
	b.focus("#kind")
	b.press(kb.ArrowDown)
	b.shows(".rule h3 code", "fabric.slow-link|mad.unanswered|mad.retry")
}

func TestHTMLShowsEachFindingsOwnSeverity(t *testing.T) {
	t.Parallel()
	script := filepath.Join(t.TempDir(), "mixed.star")
	check(t, os.WriteFile(script, []byte(`
mixed = rule("t.mixed", severity = "warning", spec = "C7-47", subject = "frame {frame.number}")
mixed.never("frame.number in {1, 2, 5}", error_if = "!icrc.ok")
on_finish(lambda: mixed.caveat("a made-up limit"))
`), 0o644))
	b := newBrowser(t)
	b.open(writeReport(t, 1, "verify", "-s", script, "--waive", "t.mixed@frame 1=provoked", faultyCapture), "finding-1-1")
	b.mentions("body", "a made-up limit")
	b.shows(".rule header .badge", "error")
	b.mentions(".advice", "C7-47")
	b.shows(".finding .place b", "Frame 5|Frame 2|Frame 1")
	b.shows(".finding .message .badge", "warning|waived")
	b.mentions("#finding-1-1", "Waived: provoked")
	b.mentions("#finding-1-1", "Subject: frame 1")
	b.mentions("#finding-1-1", "Values: frame.number = 1")
}

const hostileHTML = `</script><img src=x onerror="alert(1)">'&amp;`

func TestHTMLKeepsHostileTextAsText(t *testing.T) {
	t.Parallel()
	if runtime.GOOS == "windows" {
		t.Skip("Windows refuses the file's name")
	}
	const tail, shownTail = "\x1b[2J\u202e", `\x1b[2J\xe2\x80\xae`
	description := make([]byte, 64)
	copy(description, "leaf1")
	hostile := make([]byte, 64)
	copy(hostile, hostileHTML+tail)
	sweep := bytes.ReplaceAll(read(t, testenv.Captures(t, "lab/mad/lossy-sweep.pcap")), description, hostile)
	trace := reportInput(t, `<img src=x>"`+tail+".pcap", sweep)
	script := reportInput(t, "s.star", fmt.Appendf(nil, `
words = %q
rule("a.b", words).never("frame.number == 5", msg = words)
histogram(words).add(9007199254740993)
on("frame.number == 1", lambda p: mark(words))
`, hostileHTML+tail))
	b := newBrowser(t)
	b.open(writeReport(t, 1, "verify", "-s", script, trace), "")
	b.mentions("h1", `<img src=x>"`+shownTail)
	b.mentions("title", `<img src=x>"`+shownTail)
	for _, selector := range []string{".rule h3", ".message", "#traffic h3", "#traffic td"} {
		b.mentions(selector, hostileHTML+shownTail)
	}
	b.mentions(".is-finding .label", hostileHTML)
	b.mentions(".tree", hostileHTML)
	b.mentions("#traffic .card", "max 9007199254740993") // 2^53 + 1
	if strings.ContainsAny(b.text("main"), "\x1b\u202e") || evaluate[int](b, "document.images.length") > 0 {
		t.Error("text from the trace acts on the page")
	}
}

func TestHTMLOfTestsAndStats(t *testing.T) {
	t.Parallel()
	suite := reportInput(t, "a_test.star", fmt.Appendf(nil, `
def test_good():
    assert.eq(1, 1)

def test_bad():
    print(%q)
    assert.eq(41, 42)
`, hostileHTML))
	b := newBrowser(t)
	b.open(writeReport(t, 1, "test", suite), "")
	b.shows(".test b", "test_bad|test_good")
	b.shows(".sides pre", "42|41")
	b.mentions(".test pre", hostileHTML)
	b.search("good")
	b.shows(".test b", "test_good")

	b.open(writeReport(t, 0, "stats", testenv.Captures(t, "lab/roce/srp-loss.pcap")), "")
	b.mentions(".headline p", "199 frames")
	b.mentions("td", "RC_SEND_ONLY")
	b.mentions(".range", "shown")
	b.click("footer summary")
	b.mentions("footer pre", "Leon Sorokin")

	b.open(writeReport(t, 0, "demo"), "")
	b.shows(".is-finding.bad .when b", "5")
	b.mentions(".finding .when b", "3|4|5|6|7") // the damaged frame stands in its connection
}

func TestHTMLOfALogAgainstABaseline(t *testing.T) {
	t.Parallel()
	var lines strings.Builder
	for i := range 30 {
		fmt.Fprintf(&lines, "[Apr  7 06:30:45 1000%02d][4821][0x02 0x10] -> (walk.cpp,97,VisitNode): step %d\n", i, i+1)
	}
	trace := reportInput(t, "ibdiagnet2.debug", []byte(lines.String()))
	script := reportInput(t, "s.star", []byte(`
bad = param("bad", 1, "")
rule("a.stays", "Stays").never("log && frame.number == 10")
rule("a.comes", "Comes").never("log && frame.number == 20 && %d == 2" % bad)
rule("a.goes", "Goes").never("log.pid > 0 && frame.number == 25 && %d == 1" % bad)
metric("level", bad)
`))
	earlier, _ := command(t, "verify", "-s", script, "--json", trace)
	old, _ := earlier.Output() // it fails, as it should
	b := newBrowser(t)
	b.open(writeReport(t, 1, "verify", "-s", script, "-p", "bad=2", "--baseline", reportInput(t, "old.json", old), trace), "")
	b.shows(".message .badge", "new|unchanged")
	b.shows(".finding .when b", "15|16|17|18|19|20|21|22|23|24|25|26|27|28")
	b.mentions(".is-finding .label", "step 20")
	b.mentions("#traffic h3", "Fixed since the baseline")
	b.mentions("#traffic td", "level|1|2")
}

func TestHTMLOfAHugeRunIsSmall(t *testing.T) {
	t.Parallel()
	const pcapHeader = 24
	short := read(t, testenv.Captures(t, "lab/roce/srp-loss.pcap"))
	long := reportInput(t, "long.pcap", append(slices.Clone(short), bytes.Repeat(short[pcapHeader:], 300)...))
	folder := t.TempDir()
	for i := range 300 {
		check(t, os.WriteFile(filepath.Join(folder, fmt.Sprint(i, ".pcap")), short, 0o644))
	}
	script := reportInput(t, "s.star", []byte(`rule("all.frames", "Nothing is sent").never("bth", msg = "PSN {bth.psn} " + "<" * 40)`))
	path := writeReport(t, 1, "verify", "-s", script, "--max-findings", "0", long, folder)
	if size := len(read(t, path)); size >= 10_000_000 {
		t.Errorf("the report has %d bytes, want under 10 MB", size)
	}
	b := newBrowser(t)
	b.open(path, "")
	b.mentions(".rule header", "119,599 findings") // 601 times 199 frames
	b.mentions("#left-out", "Findings that are counted but not listed")
	b.mentions(".finding .rung", "PSN")
}

func TestHTMLIsDeterministicAndSparesOtherFiles(t *testing.T) {
	t.Parallel()
	path := writeReport(t, 1, "verify", faultyCapture)
	first := read(t, path)
	again, _ := command(t, "verify", "--html", path, faultyCapture)
	if exitCode(again.Run()) != 1 || !bytes.Equal(first, read(t, path)) {
		t.Error("a second run gave another report")
	}
	piped, _ := command(t, "verify", "--html", path, "-")
	piped.Stdin = bytes.NewReader(read(t, faultyCapture))
	if exitCode(piped.Run()) != 1 || !bytes.Contains(read(t, path), []byte(`"ladder":`)) {
		t.Error("a trace from a pipe has no ladder")
	}
	trace, notes := reportInput(t, "t.pcap", read(t, faultyCapture)), reportInput(t, "notes.xml", []byte("<notes/>"))
	for _, c := range []struct{ output, script, want string }{
		{trace, "checks", "is an input"}, {notes, "checks", "is not HTML"}, {path, "absent.star", "absent.star"},
	} {
		before := read(t, c.output)
		cmd, stderr := command(t, "verify", "-s", c.script, "--html", c.output, trace)
		if exitCode(cmd.Run()) != 2 || !strings.Contains(stderr.String(), c.want) || !bytes.Equal(before, read(t, c.output)) {
			t.Errorf("--html %s: want it untouched and %q, got %s", c.output, c.want, stderr)
		}
	}
}
