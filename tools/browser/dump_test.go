package browser_test

import (
	"strings"
	"testing"
)

// untimedDump has an unknown byte in frame 1, and no pad in frame 3.
const untimedDump = `tx 0400ffff0000001180000100dexxbeef
rx 1100ffff00000012000001001f000001
tx 0400ffff0000001180000101deadbeef01
rx 1100ffff00000012000001011f000002
`

func TestDumpWithNoTimes(t *testing.T) {
	t.Parallel()
	dump := reportInput(t, "run.hex", []byte(untimedDump))
	showsNoTime := func(b browser) {
		t.Helper()
		text := evaluate[string](b, "document.body.innerText")
		for _, time := range []string{"0.000000000", "0 ns", "1970", "time (s)"} {
			if strings.Contains(text, time) {
				t.Errorf("the page shows %q: %s", time, text)
			}
		}
	}
	b := openViewer(t, dump)
	b.mentions("#panel-fields", "xx")
	for _, panel := range [][2]string{{"findings", "rc.pad"}, {"plots", "nothing to plot"}, {"stats", "Connections"}, {"ladder", "bench"}} {
		b.click("#tab-" + panel[0])
		b.mentions("#panel-"+panel[0], panel[1])
		showsNoTime(b)
	}
	b.await("#panel-ladder", "no TX, which the arrows show", func(got string) bool { return !strings.Contains(got, "TX") })

	b.open(writeReport(t, 1, "verify", dump), "")
	b.mentions(".ladder .ends", "design")
	showsNoTime(b)
}
