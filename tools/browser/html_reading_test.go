package browser_test

import (
	"bytes"
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/ibscript/ibscript/internal/testenv"
)

func TestHTMLReadsATraceAsTheScriptDoes(t *testing.T) {
	t.Parallel()
	// The three connections start at one PSN, so only the script can pair them.
	trace := testenv.Captures(t, "lab/roce/rc-multi-qp-same-psn.pcap")
	decoder := reportInput(t, "greeting.dec", []byte(`
header greeting {
    at msg.data when msg.op == SEND
    opener u16
}
`))
	script := reportInput(t, "s.star", fmt.Appendf(nil, `
decoder(%q)
connect("10.7.0.1:0x2b", "10.7.0.2:0x37")
rule("a.b", "Marks a frame").never("frame.number == 4")
`, decoder))
	b := newBrowser(t)
	b.open(writeReport(t, 1, "verify", "-s", script, trace), "")
	b.mentions(".finding .rung.leftward .label", "QP 0x00002b")
	b.mentions(".plot-card h3", "10.7.0.1 QP 0x2b > 10.7.0.2 QP 0x37")
	b.mentions("#traffic td", "TOLD")
	b.mentions(".finding .tree", "greeting")

	// What the frame has already, such as its pad, is not added again from its message.
	first := reportInput(t, "first.star", []byte(`rule("a.b", "Marks a frame").never("frame.number == 1")`))
	b.open(writeReport(t, 1, "verify", "-s", first, testenv.Captures(t, "lab/roce/uc-loss.pcap")), "")
	b.mentions(".finding .tree", "bth")
	if pads := evaluate[int](b, `document.querySelectorAll('.finding .field[title^="Fills the payload"]').length`); pads != 1 {
		t.Errorf("the pad is shown %d times", pads)
	}
}

func TestHTMLPlotsUtilisation(t *testing.T) {
	t.Parallel()
	trace := testenv.Captures(t, "lab/roce/rc-multi-qp-same-psn.pcap")
	b := newBrowser(t)
	b.open(writeReport(t, 0, "stats", trace), "")
	b.mentions(".plot-card h3", "Throughput")
	if strings.Contains(b.text(".plot-card h3"), "Utilisation") {
		t.Error("utilisation is plotted without a link rate")
	}
	b.open(writeReport(t, 0, "stats", "--link-rate", "10G", "-Y", "frame.number == 1 || frame.number == 102", trace), "")
	const plot = `.plot[aria-label^="Utilisation"]`
	b.centre(plot)
	b.mentions(".plot-card:has("+plot+") .range", "shown")
	b.mentions(".legend", "in steps of 100 us, of a link of 10 Gbit/s")
	evaluate[bool](b, fmt.Sprintf(`document.querySelector(%q).focus(), true`, plot))
	b.press(".")
	b.mentions(".readout", "utilisation 0.0784 %") // 74 bytes and 24 of Ethernet's framing, of 10^6 bits
}

func TestHTMLOfAPipeThatBreaksOff(t *testing.T) {
	t.Parallel()
	path := filepath.Join(t.TempDir(), "report.html")
	cmd, stderr := command(t, "verify", "--html", path, "-")
	cmd.Stdin = bytes.NewReader(read(t, testenv.Captures(t, "lab/roce/loss-busy.pcap"))[:9000])
	if got := exitCode(cmd.Run()); got != 3 {
		t.Fatalf("exit code %d, want 3: %s", got, stderr)
	}
	b := newBrowser(t)
	b.open(path, "")
	b.shows("h1", "standard input")
	b.mentions(".headline p", "not read to its end")
	b.await(".notice", "the cause alone", func(got string) bool { return strings.HasPrefix(got, "Incomplete: the file is cut off") })
}
