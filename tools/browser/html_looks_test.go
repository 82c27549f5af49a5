package browser_test

import (
	"testing"

	"github.com/chromedp/chromedp"

	"github.com/ibscript/ibscript/internal/testenv"
)

func TestHTMLFitsAPhone(t *testing.T) {
	t.Parallel()
	trace := testenv.Captures(t, "lab/roce/srp-loss.pcap")
	b := newBrowser(t)
	b.do(chromedp.EmulateViewport(390, 800))
	for _, path := range []string{writeReport(t, 0, "stats", trace), writeReport(t, 1, "verify", trace, faultyCapture)} {
		b.open(path, "")
		b.mentions("td", "10.7.0.1")
		cut := evaluate[[]string](b, `[...document.querySelectorAll("html, .scroll, .rungs")]
			.filter((e) => e.scrollWidth > e.clientWidth || e.matches(".rungs") && e.scrollHeight > e.clientHeight).map((e) => e.textContent.slice(0, 60))`)
		if len(cut) > 0 {
			t.Errorf("parts of these are out of sight: %q", cut)
		}
	}
}

// leastContrast gives the lowest contrast ratio, as WCAG 2 defines it, of each kind of badge on a card.
const leastContrast = `{
	const paint = document.createElement("canvas").getContext("2d", {willReadFrequently: true});
	const luminance = (...layers) => {
		for (paint.fillStyle of layers) paint.fillRect(0, 0, 1, 1);
		const [r, g, b] = [...paint.getImageData(0, 0, 1, 1).data].map((v) => v / 255).map((v) => v <= 0.04045 ? v / 12.92 : ((v + 0.055) / 1.055) ** 2.4);
		return 0.2126 * r + 0.7152 * g + 0.0722 * b + 0.05;
	};
	const badge = document.querySelector(".badge"), card = getComputedStyle(badge.closest(".card")).backgroundColor;
	Math.min(...["error", "warning", "info", "pass", "waived"].map((tone) => {
		badge.className = "badge " + tone;
		const {color, backgroundColor} = getComputedStyle(badge), ratio = luminance(color) / luminance(card, backgroundColor);
		return Math.max(ratio, 1 / ratio);
	}));
}`

func TestHTMLBadgesCanBeRead(t *testing.T) {
	t.Parallel()
	b := newBrowser(t)
	b.open(writeReport(t, 0, "demo"), "")
	for range 2 {
		if ratio := evaluate[float64](b, leastContrast); ratio < 4.5 {
			t.Errorf("a badge has a contrast of %.2f beside the button %q, want 4.5", ratio, b.text("#theme"))
		}
		b.click("#theme")
	}
}
