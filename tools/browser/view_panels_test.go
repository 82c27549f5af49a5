package browser_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	cdpbrowser "github.com/chromedp/cdproto/browser"
	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/ibscript/ibscript/internal/testenv"
)

// busyLoss has 148 frames in 233.375 ms. By tshark, frames 24, 36 and 90 follow gaps, at 19.199, 22.694 and 221.234 ms.
// Frame 31 is the NAK of the first gap, and frame 49 its resend, of PSN 10671133.
const busyLoss = "roce/loss-busy.pcap"

func (b browser) selects(frame int) {
	b.t.Helper()
	b.shows(".current .frame-number", fmt.Sprint(frame))
}

// until waits for an expression to be true.
func (b browser) until(expression string) {
	b.t.Helper()
	b.await("title", expression, func(string) bool { return evaluate[bool](b, expression) })
}

func (b browser) choose(selector, value string) {
	b.t.Helper()
	evaluate[bool](b, fmt.Sprintf(`{ const e = document.querySelector(%q); e.value = %q; e.dispatchEvent(new Event("change")) }`, selector, value))
}

// onStrip returns the place of a time of busyLoss on the overview strip.
func (b browser) onStrip(milliseconds, down float64) (x, y float64) {
	b.t.Helper()
	box := evaluate[[]float64](b, `{ const r = document.querySelector("#panel-overview canvas").getBoundingClientRect(); [r.x, r.y, r.width] }`)
	const margin = 12
	return box[0] + margin + (box[2]-2*margin)*milliseconds/233.375, box[1] + down
}

// markRow types over the key, which chromedp types even though the page has taken it.
func (b browser) markRow(note string) {
	b.t.Helper()
	b.press("m" + kb.Backspace + note + kb.Enter)
	b.shows("dialog", "")
}

func TestViewerStepsThroughFindings(t *testing.T) {
	t.Parallel()
	b := newBrowser(t)
	address := startViewer(t, labCapture(t, "mad/lossy-sweep.pcap"))
	b.visit(address)
	b.shows(".outcome", "pass 718 frames, 14 warnings")
	b.shows(".rule-choice", "fabric.slow-link2|mad.retry10|mad.unanswered2")
	b.press("nnn")
	b.selects(152)
	b.mentions(".finding-detail", "Next step")
	b.click(".finding-frames .frame-link:last-of-type")
	b.selects(207)
	b.press("N") // goes on from the selected row
	b.selects(194)

	b.click(".rule-choice:last-child")
	b.shows(".finding-line b", "72|394")
	b.click(".finding-line:last-child")
	b.selects(394)
	b.press("n")
	b.shows(".toast", "There is no later finding of those chosen.")
	b.press(kb.ArrowUp)
	b.selects(72)

	b.until(`location.hash.includes("finding=mad.unanswered%4072")`)
	b.visit(evaluate[string](b, "location.href"))
	b.shows(".finding-line[aria-selected=true] b", "72")

	// A row's badge opens its finding, even if another rule is chosen.
	b.visit(address + "#frame=164&rule=mad.unanswered&lower=stats")
	b.click(".current .row-finding")
	b.shows(".finding-line[aria-selected=true] b", "164")
	b.mentions(".finding-detail h3", "mad.retry")
}

func TestViewerPagesThroughAFloodOfFindings(t *testing.T) {
	t.Parallel()
	script := reportInput(t, "all.star", []byte(`rule("acme.all", "<b>All</b>").never("frame.number > 0", msg = "<img src=x> {frame.number}")`))
	b := openViewer(t, labCapture(t, "mad/lossy-sweep.pcap"), "-s", script)
	b.shows(".finding-pager span", "1 to 100 of 718")
	b.click(`[aria-label="Last page"]`)
	b.shows(".finding-pager span", "701 to 718 of 718")
	b.click(".finding-line:first-child")
	b.selects(701)
	b.press(kb.ArrowUp)
	b.selects(700)
	b.shows(".finding-pager span", "601 to 700 of 718")
	b.mentions(".finding-detail h3", "<b>All</b>")
	b.mentions(".finding-detail > p", "<img src=x> 700")

	check(t, os.WriteFile(script, []byte(`rule("acme.one", "One").never("frame.number == 3")`), 0o644))
	b.shows(".rule-choice", "acme.one1")
	b.shows(".finding-line b", "3")
}

func TestViewerStripAndPlotsLeadToFrames(t *testing.T) {
	t.Parallel()
	b := openViewer(t, labCapture(t, busyLoss))
	b.until(`document.querySelector("#panel-overview canvas").ariaValueNow === "0"`)
	b.do(chromedp.MouseClickXY(b.onStrip(221.2, 6)))
	b.selects(90)
	b.shows(".finding-line[aria-selected=true] b", "90")
	b.focus("#panel-overview canvas")
	b.press(kb.End)
	b.selects(148)
	b.press(kb.Home)
	b.selects(1)

	fromX, y := b.onStrip(19, 36)
	toX, _ := b.onStrip(29, 36)
	left := chromedp.ButtonType(input.MouseButtonLeft)
	b.do(chromedp.MouseEvent(chromedp.MousePressed, fromX, y, left), chromedp.MouseEvent(chromedp.MouseMoved, toX, y, left),
		chromedp.MouseEvent(chromedp.MouseReleased, toX, y, left))
	b.selects(24)
	b.shows(".plot-card h3", "Requests of 10.7.0.1 QP 0x12|Requests of 10.7.0.2 QP 0x1e")
	b.mentions(".plot-card:first-child .range", "10 ms shown")
	b.focus(".plot")
	b.press("....")
	b.shows(".plot-card:first-child .readout", "Frame 31 at 20.892 ms · NAK PSN 10671133")
	b.press(kb.Enter)
	b.selects(31)

	// The resends stand above each other, and the lowest is the first.
	corner := evaluate[[]float64](b, `{ const r = document.querySelector(".u-over").getBoundingClientRect(); [r.x + r.width * 0.892, r.bottom - 5] }`)
	b.do(chromedp.MouseEvent(chromedp.MouseMoved, corner[0], corner[1]))
	b.mentions(".plot-card:first-child .readout", "resend PSN 10671133")
	b.do(chromedp.MouseClickXY(corner[0], corner[1]))
	b.selects(49)

	b.choose("#plot-choice", "rate:0")
	b.mentions(".legend", "in steps of 50 us")
	b.focus(".plot")
	b.press("0")
	b.mentions(".legend", "in steps of 500 us")
	b.choose("#plot-choice", "latency:ack")
	b.shows(".plot-card h3", "Latency: ACK")
	b.focus(".plot")
	b.press(".")
	var frame int
	_, err := fmt.Sscanf(b.text(".readout"), "Frame %d", &frame)
	check(t, err)
	b.press(kb.Enter)
	b.selects(frame)
	b.mentions(".current", "ACKNOWLEDGE")

	b.click("#tab-stats")
	b.mentions("#panel-stats", "resent requests")
	b.click("#panel-stats .frame-link")
	b.selects(31)
	b.press("n")
	b.selects(36)
	b.press("p") // it is in the other connection
	b.mentions(".plot-card h3", "Requests of 10.7.0.2 QP 0x1d")
}

func TestViewerKeepsMarkersAndExportsThem(t *testing.T) {
	t.Setenv("XDG_STATE_HOME", t.TempDir())
	capture, b := labCapture(t, busyLoss), newBrowser(t)
	b.visit(startViewer(t, capture) + "#frame=36")
	b.markRow("<i>gap</i>")
	b.shows(".current .row-marker", "<i>gap</i>")
	b.press("nn")
	b.selects(90)
	b.markRow("")

	b.visit(startViewer(t, capture) + "#side=fields")
	b.press("]")
	b.selects(36)
	b.press("]")
	b.selects(90)
	b.press("b")
	b.shows(".marker-note", "<i>gap</i>|marker")
	tshark := testenv.Program(t, "tshark")
	lengths, err := exec.Command(tshark, "-r", capture, "-Y", "frame.number in {37..90}", "-T", "fields", "-e", "frame.len").Output()
	check(t, err)
	bytes := 0
	for field := range strings.FieldsSeq(string(lengths)) {
		var n int
		_, err := fmt.Sscan(field, &n)
		check(t, err)
		bytes += n
	}
	b.mentions(".measure-figures dd", fmt.Sprintf("198.54 ms|54|272 /s|%d,%03d|%.3f Mbit/s", bytes/1000, bytes%1000, float64(bytes)*8/0.19854/1e6))
	b.choose("#measure-0", "1")
	b.mentions(".measure-figures dd", "221.234 ms|89|")

	b.click(".marker-line:last-child > :last-child")
	b.click("#remove-marker")
	b.shows(".marker-note", "<i>gap</i>")

	folder := t.TempDir()
	_, err = chromedp.Call(b.ctx, cdpbrowser.SetDownloadBehavior, cdpbrowser.SetDownloadBehaviorParams{Behavior: "allow", DownloadPath: folder})
	check(t, err)
	b.press(kb.Escape + "[")
	b.selects(36)
	b.do(chromedp.KeyEvent(kb.ArrowDown, chromedp.KeyModifiers(chromedp.ModifierShift)))
	b.selects(37)
	b.press("s")
	b.shows(".toast", "Saving 2 frames as loss-busy-selection.pcapng")
	b.press("S")
	b.shows(".toast", "Saving 148 frames as loss-busy-rows.pcapng")
	saved := filepath.Join(folder, "loss-busy-selection.pcapng")
	for deadline := time.Now().Add(10 * time.Second); time.Now().Before(deadline); time.Sleep(20 * time.Millisecond) {
		if info, err := os.Stat(saved); err == nil && info.Size() > 0 {
			break
		}
	}
	got, err := exec.Command(tshark, "-r", saved, "-T", "fields", "-e", "frame.packet_id", "-e", "frame.comment").Output()
	check(t, err)
	if want := "36\tmark: <i>gap</i>\n37\t\n"; string(got) != want {
		t.Errorf("the export has %q, want %q", got, want)
	}
}
