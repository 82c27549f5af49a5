package browser_test

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/ibscript/ibscript/tools/internal/tracegen"
)

// lossyWrite has 18 frames. A request is missing before frame 6, frame 10 is its NAK, and frames 2 and 16 to 18 end messages.
const lossyWrite = "roce/loss-middle.pcap"

const selectedFrame, listedFrames = ".current .frame-number", ".frame-number"

func cellOf(frame int, name string) string {
	return fmt.Sprintf(`.trace-row[data-frame="%d"] [data-name=%q]`, frame, name)
}

func (b browser) eventually(expression string) {
	b.t.Helper()
	b.await("h1", expression, func(string) bool { return evaluate[bool](b, "Boolean("+expression+")") })
}

func (b browser) pressWithShift(key string) {
	b.t.Helper()
	b.do(chromedp.KeyEvent(key, chromedp.KeyModifiers(chromedp.ModifierShift)))
}

// typeCondition replaces the text in the filter box.
func (b browser) typeCondition(text string) {
	b.t.Helper()
	evaluate[bool](b, `{ const box = document.querySelector("#filter"); box.focus(); box.select(); true }`)
	b.press(kb.Backspace + text)
}

// pick chooses an item of the open menu with the arrow keys.
func (b browser) pick(title string) {
	b.t.Helper()
	b.mentions(".menu", title)
	steps := slices.Index(strings.Split(b.text(".menu button > span"), "|"), title)
	b.press(strings.Repeat(kb.ArrowDown, steps) + kb.Enter)
}

// openFieldMenu presses Enter. chromedp would also type it, into the menu.
func (b browser) openFieldMenu() {
	b.t.Helper()
	evaluate[bool](b, `document.activeElement.dispatchEvent(new KeyboardEvent("keydown", {key: "Enter"}))`)
}

func (b browser) rightClick(selector string) {
	b.t.Helper()
	b.eventually(fmt.Sprintf("document.querySelector(%q)", selector))
	x, y := b.centre(selector)
	b.do(chromedp.MouseClickXY(x, y, chromedp.ButtonType(input.MouseButtonRight)))
}

// jump uses the Go to dialog. chromedp types the g even though the page has taken it.
func (b browser) jump(to string) {
	b.t.Helper()
	b.press("g" + kb.Backspace + to + kb.Enter)
}

// reopen loads the page's address afresh, as someone who is sent it would.
func (b browser) reopen(holding string) {
	b.t.Helper()
	b.eventually(fmt.Sprintf("decodeURIComponent(location.hash).includes(%q)", holding))
	b.visit(evaluate[string](b, "location.href"))
}

func TestViewDrawsRowsAndTheirFields(t *testing.T) {
	t.Parallel()
	b := openViewer(t, labCapture(t, lossyWrite))
	b.shows(cellOf(4, "bth.psn"), "PSN8120956")
	b.shows(".trace-row.back .frame-number", "2|10")
	b.shows(".trace-row:has(.group.paint-red) .frame-number", "10")
	b.shows(`[data-frame="6"] .row-finding`, "rc.psn-gap")
	b.eventually(`[".row-finding", ".group"].map((part) => document.querySelector('[data-frame="6"] ' + part).getBoundingClientRect())
		.reduce((pill, cells) => pill.right <= cells.left)`)
	b.eventually(fmt.Sprintf(`document.querySelector(%q).title.includes("Packet sequence number")`, cellOf(4, "bth.psn")))

	// A cell selects its field, a field its bytes, and a byte its field.
	b.click(cellOf(4, "bth.dest_qp"))
	b.mentions("#panel-fields h4", "Frame 4")
	b.shows("#panel-fields .hex .lit", "00|00|48")
	b.click("#panel-fields .bytes .row:nth-child(4) .hex span:nth-child(5)")
	b.shows(`.field[aria-selected="true"]`, "psn8120956")

	b.openFieldMenu()
	b.pick("Hexadecimal")
	b.shows(cellOf(4, "bth.psn"), "PSN0x7bea7c")
	b.shows(`.field[aria-selected="true"]`, "psn0x7bea7c")
	b.press(kb.ArrowUp)
	b.openFieldMenu()
	b.pick("As a column")
	b.shows(cellOf(9, "bth.ack_req"), "bth.ack_req1")
	b.rightClick(cellOf(4, "ip"))
	b.pick("Folded")
	b.shows(`[data-name="ip.src"]`, "")
	b.click(cellOf(4, "bth"))
	b.shows(cellOf(4, "bth.p_key"), "p_key0xffff")

	b.reopen("open=bth")
	b.shows(selectedFrame, "4")
	b.shows(cellOf(4, "bth.psn")+","+cellOf(4, "ip.src")+","+cellOf(4, "bth.p_key"), "p_key0xffff|psn0x7bea7c")
}

func TestViewFiltersFindsAndHides(t *testing.T) {
	t.Parallel()
	b := openViewer(t, labCapture(t, lossyWrite))
	b.search("aeth.knd")
	b.mentions("#filter-problem", `did you mean "kind"?`)
	b.shows(".filter-marks u", "knd")
	b.typeCondition("aeth.ki")
	b.shows(".offer code", "aeth.kind")
	b.press(kb.Tab + " == ")
	b.shows(".offer code", "ACK|NAK|RNR_NAK")
	b.press(kb.ArrowDown + kb.ArrowDown + kb.Enter + kb.Enter)
	b.shows(listedFrames, "10")
	b.shows("#matches", "1 match")

	// Going to a frame lifts the filter, and Back restores it.
	b.jump("141.168ms")
	b.shows(selectedFrame, "4")
	b.shows("#matches", "")
	evaluate[bool](b, "history.back(), true")
	b.shows(listedFrames, "10")
	b.click("#clear")
	b.shows("#matches", "")
	b.jump("19")
	b.mentions("dialog", "no frame 19")
	b.press(kb.Backspace + kb.Enter)
	b.shows(selectedFrame, "1")

	b.typeCondition("aeth")
	b.pressWithShift(kb.Enter)
	b.shows(selectedFrame, "2")
	b.click("#next")
	b.shows(selectedFrame, "10")
	b.press("F")
	b.shows(selectedFrame, "2")
	b.press("F")
	b.mentions(".toast", "No earlier packet")

	b.press("h")
	b.pick("RC_RDMA_WRITE_MIDDLE")
	b.shows(listedFrames, "1|2|3|9|10|15|16|17|18")
	b.rightClick(cellOf(2, "ip.src"))
	b.pick("Filter on this")
	b.shows(listedFrames, "2|10|16|18")
	b.reopen("filter=ip.src")
	b.shows(listedFrames, "2|10|16|18")
}

func TestViewFoldsACommandOpen(t *testing.T) {
	t.Parallel()
	b := openViewer(t, labCapture(t, "roce/srp-check-condition.pcap"))
	b.typeCondition("io && frame.number > 20" + kb.Enter)
	b.shows(`.levels [aria-pressed="true"]`, "io23")
	b.shows(selectedFrame, "21")
	b.mentions(".current", "INQUIRY")
	b.mentions("#panel-fields", "response.srp")
	b.press(kb.ArrowRight)
	b.shows(".member .frame-number", "18|20|21")
	b.press(kb.ArrowDown + kb.ArrowDown)
	b.mentions("#panel-fields h4", "Frame 20")
	b.reopen("frame=20")
	b.shows(".member.current .frame-number", "20")
	b.press(kb.ArrowLeft)
	b.shows(".member", "")
	b.click(`[data-level="packet"]`)
	b.shows(`.levels [aria-pressed="true"]`, "packet148")
	b.shows(selectedFrame, "21")
}

func TestViewFollowsAConversation(t *testing.T) {
	t.Parallel()
	b := openViewer(t, labCapture(t, "mad/small-smpquery.pcap"))
	b.press(kb.ArrowDown + kb.ArrowDown + kb.ArrowDown)
	b.shows(selectedFrame, "4")
	b.press("c")
	b.shows(listedFrames, "3|4")
	b.shows("#panel-ladder .rung .when b", "3|4")
	b.click(`#panel-ladder .rung[data-frame="3"]`)
	b.shows(selectedFrame, "3")
	b.click(".chip")
	b.mentions(listedFrames, "1|2|3|4|5")
}

func TestViewGoesToTheTrigger(t *testing.T) {
	t.Parallel()
	recording := filepath.Join(t.TempDir(), "nak.pcapng")
	cmd, stderr := command(t, "record", "-s", "triggers/first_nak.star", "-r", labCapture(t, lossyWrite), "-w", recording)
	if err := cmd.Run(); err != nil {
		t.Fatal(err, stderr)
	}
	b := openViewer(t, recording)
	b.press("t")
	b.shows(selectedFrame, "10")
	b.mentions(".current", "trigger")
}

func TestViewReloadsADecoderAndKeepsTextAsText(t *testing.T) {
	t.Parallel()
	const markup = `<img src=x onerror=alert(1)>`
	capture := read(t, labCapture(t, lossyWrite))
	copy(capture[24+16+54:], markup) // the payload of frame 1
	decoder := func(summary string) []byte {
		return fmt.Appendf(nil, "header acme %q {\n at payload.data when bth.opcode == RC_SEND_ONLY\n note text[%d] %[1]q\n}\ndisplay acme {\n summary %[3]q\n}\n",
			markup, len(markup), summary)
	}
	path := reportInput(t, "acme.dec", decoder("<b>says</b> {note}"))
	b := openViewer(t, reportInput(t, "<i>.pcap", capture), "-d", path)
	b.shows("h1", "<i>.pcap")
	b.shows(cellOf(1, "acme.note"), "<b>says</b>"+markup)
	b.mentions("#panel-fields", markup)
	b.jump("7")
	b.shows(selectedFrame, "7")

	check(t, os.WriteFile(path, decoder("{nose}"), 0o644))
	b.mentions("#problem", `did you mean "note"?`)
	b.shows(cellOf(1, "acme.note"), "<b>says</b>"+markup)
	check(t, os.WriteFile(path, decoder("now {note}"), 0o644))
	b.shows(cellOf(1, "acme.note"), "now"+markup)
	b.shows("#problem", "")
	b.shows(selectedFrame, "7")
	b.eventually(`!document.querySelector("img, h1 i")`)
}

// longCapture has more rows than the scroller's track has room for.
func longCapture(t *testing.T) string {
	path, _, err := tracegen.Cached(t.TempDir(), tracegen.Mixed(250_000))
	check(t, err)
	return path
}

func TestViewOfALongCapture(t *testing.T) {
	t.Parallel()
	capture := longCapture(t)
	t.Run("scrolls", func(t *testing.T) {
		b := openViewer(t, capture, "-s", reportInput(t, "none.star", nil))
		b.eventually(`document.querySelector("#rows").ariaRowCount === "250000"`)
		b.press(kb.End)
		b.shows(selectedFrame, "250000")
		b.jump("123,456")
		b.shows(selectedFrame, "123456")
		const topFrame = `Number(document.querySelector(".trace-row").dataset.frame)`
		top := evaluate[int](b, topFrame)
		evaluate[bool](b, `document.querySelector("#rows").dispatchEvent(new WheelEvent("wheel", {deltaY: 3 * 36}))`)
		b.eventually(fmt.Sprintf("%s === %d", topFrame, top+3))
		evaluate[bool](b, `{ const rows = document.querySelector("#rows"); rows.scrollTop = rows.scrollHeight / 4; true }`)
		b.eventually(fmt.Sprintf(`Math.abs(%s - 62500) < 20 && document.querySelectorAll(".trace-row").length < 30`, topFrame))
	})
	t.Run("searches while it reads", func(t *testing.T) {
		slow := reportInput(t, "slow.star", []byte("def dawdle(p):\n    for i in range(20000):\n        pass\non('frame.number > 1000', dawdle)\n"))
		b := newBrowser(t)
		b.do(chromedp.Navigate(startViewer(t, capture, "-s", slow)))
		b.shows(selectedFrame, "1")
		b.mentions("#facts", "reading")
		b.typeCondition("frame.number % 500 == 0" + kb.Enter)
		b.mentions(listedFrames, "500|1000")
		b.mentions("#matches", "in the first")
		b.press(kb.Escape)
		b.mentions("#matches", "stopped at")
		b.click("#apply")
		b.mentions("#matches", "in the first")
	})
}

func TestViewInvitesTheBrowserWithoutItsToken(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("the stand-in for the browser is an xdg-open")
	}
	folder := t.TempDir()
	check(t, os.WriteFile(filepath.Join(folder, "xdg-open"), []byte("#!/bin/sh\necho \"$1\" > \"$0.asked\"\n"), 0o755))
	b := newBrowser(t)
	t.Setenv("PATH", folder)
	printed := startViewer(t, labCapture(t, lossyWrite), "--no-open=false")
	var asked []byte
	b.await("body", "the browser to be started", func(string) bool {
		asked, _ = os.ReadFile(filepath.Join(folder, "xdg-open.asked")) // until it is there
		return len(asked) > 0
	})
	invitation := strings.TrimSpace(string(asked))
	b.visit(invitation)
	if landed := evaluate[string](b, "location.href"); invitation == printed || !strings.HasPrefix(landed, printed) {
		t.Errorf("%s led to %s, and %s was printed", invitation, landed, printed)
	}
}

func TestViewHelpAndThemes(t *testing.T) {
	t.Parallel()
	b := openViewer(t, labCapture(t, lossyWrite))
	b.press("?")
	b.mentions("dialog", "Follow the conversation")
	b.press(kb.Escape + kb.ArrowDown)
	b.shows(selectedFrame, "2")
	const colour = `getComputedStyle(document.querySelector(".cell-text")).backgroundColor`
	light := evaluate[string](b, colour)
	b.click("#theme")
	b.eventually(fmt.Sprintf("%s !== %q", colour, light))
}
