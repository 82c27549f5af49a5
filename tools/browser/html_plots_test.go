package browser_test

import (
	"fmt"
	"testing"

	"github.com/chromedp/chromedp"

	"github.com/ibscript/ibscript/internal/testenv"
)

func TestHTMLPlotsADamagedPacket(t *testing.T) {
	t.Parallel()
	b := newBrowser(t)
	b.open(writeReport(t, 0, "demo"), "")
	b.shows(".plot-card:first-child .key", "request|response|resend|after a gap|NAK|damaged|finding")
	b.centre(".plot")
	b.mentions(".plot-card:first-child .range", "shown")
	b.focus(".plot")
	b.press(".....")
	b.mentions(".readout", "damaged PSN 6327578 · link.icrc")
}

func TestHTMLZoomsInOnTraffic(t *testing.T) {
	t.Parallel()
	// The trace lasts 348 ms, and is silent from 146 to 346.
	b := newBrowser(t)
	b.open(writeReport(t, 0, "stats", testenv.Captures(t, "lab/roce/loss-middle.pcap")), "")
	for n := 1; n <= 2; n++ {
		card := fmt.Sprintf(".plot-card:nth-child(%d) ", n)
		b.centre(card + ".plot")
		b.mentions(card+".range", "shown")
		b.focus(card + ".plot")
		b.press("++++++")
		// The first step goes to a point in view, and would move the view if there were none.
		picture := fmt.Sprintf(`document.querySelector(%q).toDataURL()`, card+"canvas")
		zoomed := evaluate[string](b, picture)
		b.press(".")
		b.mentions(card+".readout", " · ")
		if evaluate[string](b, picture) != zoomed {
			t.Errorf("%s has zoomed in on nothing", b.text(card+"h3"))
		}
	}
}

func TestHTMLPrintsEveryPlot(t *testing.T) {
	t.Parallel()
	b := newBrowser(t)
	b.open(writeReport(t, 0, "stats", testenv.Captures(t, "lab/roce/rc-multi-qp.pcap")), "")
	plots := evaluate[int](b, `document.querySelectorAll(".plot").length`)
	if evaluate[int](b, `document.querySelectorAll("canvas").length`) == plots {
		t.Fatal("no plot is left to be drawn for printing")
	}
	_, err := chromedp.Run(b.ctx, chromedp.PrintToPDF())
	check(t, err)
	drawn := evaluate[int](b, `[...document.querySelectorAll("canvas")]
		.filter((c) => c.getContext("2d").getImageData(0, 0, c.width, c.height).data.some(Boolean)).length`)
	if drawn != plots {
		t.Errorf("%d of %d plots were drawn for printing", drawn, plots)
	}
}
