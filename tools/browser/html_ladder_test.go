package browser_test

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"testing"

	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/chromedp"

	"github.com/ibscript/ibscript/hw"
	"github.com/ibscript/ibscript/internal/testenv"
)

// marking is a script whose one finding is at a frame.
func marking(t *testing.T, frame int) string {
	return reportInput(t, "s.star", fmt.Appendf(nil, `rule("a.b", "Marks a frame").never("frame.number == %d")`, frame))
}

// without copies a capture but for one frame.
func without(t *testing.T, path string, frame int) string {
	source, err := hw.Open(path)
	check(t, err)
	defer source.Close()
	var file bytes.Buffer
	w := hw.NewWriter(&file, hw.WriterOptions{})
	for n := 1; ; n++ {
		var f hw.Frame
		err := source.Next(&f)
		if errors.Is(err, io.EOF) {
			break
		}
		check(t, err)
		if n != frame {
			check(t, w.Write(&f))
		}
	}
	check(t, w.Flush())
	return reportInput(t, "thinned.pcapng", file.Bytes())
}

func TestHTMLLadderOfATrapHoldsOneSwitch(t *testing.T) {
	t.Parallel()
	// By tshark, frames 1 to 6 are the traps of six switches, all with TID 0. Frame 8 represses that of LID 40.
	b := newBrowser(t)
	b.open(writeReport(t, 1, "verify", "-s", marking(t, 2), testenv.Captures(t, "lab/mad/big-switchloss.pcap")), "")
	b.shows(".finding .when b", "2|8")
	b.shows(".finding .ends b", "LID 40|LID 1")
}

func TestHTMLLadderCallsOnlyALostPacketSkipped(t *testing.T) {
	t.Parallel()
	b := newBrowser(t)
	for _, c := range []struct{ trace, skipped, remarks string }{
		{testenv.Captures(t, "lab/roce/loss-middle.pcap"), "1 PSN skipped here", ""},
		{testenv.Captures(t, "lab/roce/loss-read-response.pcap"), "1 PSN skipped here", ""},
		{testenv.Captures(t, "lab/roce/corrupt-icrc.pcap"), "", ""},
		{testenv.Captures(t, "lab/roce/reorder.pcap"), "", ""},
		// Ahead of the fault every packet is there, and an ACK covers the one that is taken out.
		{without(t, testenv.Captures(t, "lab/roce/loss-ack-covered.prefault.pcap"), 3), "", "1 PSN not in the capture"},
	} {
		b.open(writeReport(t, 1, "verify", "-s", marking(t, 1), c.trace), "")
		b.click(".opening summary")
		b.mentions(".opening .rung", "PSN")
		b.shows(".opening .missing", c.skipped)
		b.shows(".opening .gap span", c.remarks)
	}
}

func TestHTMLNamesAndOpensTheSlowest(t *testing.T) {
	t.Parallel()
	// By tshark, the slowest is a Get of attribute 0x10, tried in frames 229, 237, 240 and 244, and answered in 246.
	b := newBrowser(t)
	trace := testenv.Captures(t, "lab/mad/lossy-sweep.pcap")
	for _, path := range []string{writeReport(t, 0, "stats", trace), writeReport(t, 1, "verify", "-s", marking(t, 1), trace)} {
		b.open(path, "")
		b.mentions(".slowest summary", "307.275 msSUBN_DIRECTED_ROUTE GET NODE_DESCRIPTION TID 0x00000000000012a9")
		b.click(`td[data-title="At frame"] a`)
		b.shows(".slowest[open] .when b", "229|237|240|244|246")
		b.mentions(".slowest[open] .inspector", "tid")
	}
}

func TestHTMLKeepsAFieldsBytesLitOnTheWayToThem(t *testing.T) {
	t.Parallel()
	b := newBrowser(t)
	b.open(writeReport(t, 1, "verify", "--fail-on", "warning", testenv.Captures(t, "lab/roce/loss-middle.pcap")), "")
	b.click(`.rung[data-frame="10"]`)
	evaluate[bool](b, `requestAnimationFrame(() => { window.painted = true }), true`) // the tree scrolls once it has a size
	b.eventually("window.painted")
	b.click(`.field[title*="equence number"]`)
	moveTo := func(selector string) {
		x, y := b.centre(selector)
		b.do(chromedp.MouseEvent(input.DispatchMouseEventTypeMouseMoved, x, y))
	}
	moveTo(`.field[title*="Message sequence" i]`)
	b.shows(".doc b", "msn")
	b.shows(".hex .lit", "7b|ea|7e")
	moveTo(".bytes")
	b.shows(".doc b", "psn")
	b.shows(".hex .lit", "7b|ea|7e")

	// Byte 37 ends the UDP destination port, 4791, whose header is folded.
	b.click(".bytes .row:nth-child(3) .hex span:nth-child(6)")
	b.shows(".hex .lit", "12|b7")
	b.mentions(".field:focus", "4791")
}
