package browser_test

import (
	"os"
	"path/filepath"
	"strconv"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/ibscript/ibscript/tools/internal/tracegen"
)

func TestViewShowsTwoRunsSideBySide(t *testing.T) {
	t.Parallel()
	var paths, frames [2]string
	for side, name := range []string{"old.pcap", "new.pcap"} {
		// The new run has one bit changed, and goes on for one frame more.
		spec := tracegen.Rerun(400+side, side+1)
		spec.Connections, spec.Solicit = 2, side == 1
		paths[side] = filepath.Join(t.TempDir(), name)
		file, err := os.Create(paths[side])
		check(t, err)
		facts, err := tracegen.Write(file, spec)
		check(t, err)
		check(t, file.Close())
		frames[side] = strconv.Itoa(facts.LateSend)
	}
	const chosen = `.pair[aria-selected="true"]`
	both := frames[0] + "|" + frames[1]
	b := newBrowser(t)
	address := startServer(t, "diff", "--view", "--no-open", paths[0], paths[1])
	b.do(chromedp.Navigate(address))
	b.shows(chosen+".is-changed .frame-number", both)
	b.shows("#facts", "2 of 401 rows differ")
	b.shows(".field.differs .name", "se|se")
	b.mentions(".inspector.new .field.ignored .name", "dest_qp")

	b.press("n")
	b.shows(chosen+".is-extra .vacant", "not in the old run")
	b.mentions(".inspector.old", "has no such packet")
	b.press("c")
	b.shows("#facts", "2 of 201 rows differ")
	b.click("#previous")
	b.shows(chosen+" .frame-number", both)
	b.press(kb.ArrowUp)
	b.eventually(`document.querySelector('` + chosen + `.is-alike') && !document.querySelector(".differs")`)
	b.press("1")
	b.mentions(".inspector.new h4", "Frame "+frames[1])

	b.visit(evaluate[string](b, `document.querySelector("#open-new").href`))
	b.shows("h1", "new.pcap")
	b.shows(selectedFrame, frames[1])

	// A level that neither run has is explained, and another can still be chosen.
	b.do(chromedp.Navigate(address + "#level=io"))
	b.mentions("#problem", "io")
	evaluate[bool](b, `{ const box = document.querySelector("#level"); box.value = "message"; box.dispatchEvent(new Event("change")) }`)
	b.shows(chosen+` .group:nth-child(3) .group-tab`, "msg|msg")
}
