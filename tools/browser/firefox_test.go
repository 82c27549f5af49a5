package browser_test

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/ibscript/ibscript/internal/testenv"
)

// firefox is headless Firefox, driven by Marionette. Each message of that is its length, a colon, and JSON.
type firefox struct {
	t    *testing.T
	conn net.Conn
	from *bufio.Reader
}

// firefoxSettings let the system choose Marionette's port, and keep Firefox from finding any host by its name.
const firefoxSettings = `
user_pref("marionette.port", 0);
user_pref("network.dns.disabled", true);
user_pref("network.trr.mode", 5);
user_pref("network.proxy.type", 0);
user_pref("network.captive-portal-service.enabled", false);
user_pref("network.connectivity-service.enabled", false);
`

func newFirefox(t *testing.T) firefox {
	profile := t.TempDir()
	check(t, os.WriteFile(filepath.Join(profile, "user.js"), []byte(firefoxSettings), 0o644))
	cmd := exec.Command(testenv.Program(t, "firefox-esr"), "--headless", "--marionette", "--no-remote", "--profile", profile)
	cmd.Env = append(os.Environ(), "HOME="+profile, "MOZ_HEADLESS_WIDTH=1360", "MOZ_HEADLESS_HEIGHT=900")
	cmd.Stderr, cmd.WaitDelay = io.Discard, 10*time.Second // so that Wait also waits for its children
	check(t, cmd.Start())
	t.Cleanup(func() {
		_ = cmd.Process.Kill() // it may have ended already
		_ = cmd.Wait()
	})
	var port []byte
	for deadline := time.Now().Add(2 * time.Minute); len(port) == 0; time.Sleep(50 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("Firefox did not start")
		}
		port, _ = os.ReadFile(filepath.Join(profile, "MarionetteActivePort")) // it is written once Firefox listens
	}
	conn, err := net.Dial("tcp", "127.0.0.1:"+strings.TrimSpace(string(port)))
	check(t, err)
	t.Cleanup(func() { _ = conn.Close() })
	check(t, conn.SetDeadline(time.Now().Add(3*time.Minute)))
	f := firefox{t, conn, bufio.NewReader(conn)}
	f.receive() // its greeting
	f.call("NewSession", parameters{})
	f.call("SetTimeouts", parameters{"implicit": 20_000})
	return f
}

func (f firefox) receive() []byte {
	f.t.Helper()
	var size int
	_, err := fmt.Fscanf(f.from, "%d:", &size)
	check(f.t, err)
	message := make([]byte, size)
	_, err = io.ReadFull(f.from, message)
	check(f.t, err)
	return message
}

type parameters map[string]any

// call sends a command of WebDriver, and returns the value of its result.
func (f firefox) call(name string, with parameters) json.RawMessage {
	f.t.Helper()
	request, err := json.Marshal([]any{0, 1, "WebDriver:" + name, with})
	check(f.t, err)
	_, err = fmt.Fprintf(f.conn, "%d:%s", len(request), request)
	check(f.t, err)
	var failure *struct{ Message string }
	var result struct{ Value json.RawMessage }
	check(f.t, json.Unmarshal(f.receive(), &[]any{new(int), new(int), &failure, &result}))
	if failure != nil {
		f.t.Fatalf("%s %v: %s", name, with, failure.Message)
	}
	return result.Value
}

func (f firefox) open(address string) {
	f.t.Helper()
	f.call("Navigate", parameters{"url": address})
}

// find waits for an element, and returns its id.
func (f firefox) find(selector string) string {
	f.t.Helper()
	var element map[string]string
	check(f.t, json.Unmarshal(f.call("FindElement", parameters{"using": "css selector", "value": selector}), &element))
	return element["element-6066-11e4-a52e-4f735466cecf"] // the key that WebDriver fixes
}

func (f firefox) click(selector string) {
	f.t.Helper()
	f.call("ElementClick", parameters{"id": f.find(selector)})
}

func (f firefox) press(selector, keys string) {
	f.t.Helper()
	f.call("ElementSendKeys", parameters{"id": f.find(selector), "text": keys})
}

// mentions waits for some words in the text, joined with "|", of the elements that a selector finds.
func (f firefox) mentions(selector, want string) {
	f.t.Helper()
	const script = `return [...document.querySelectorAll(arguments[0])].map((e) => e.textContent).join("|")`
	for deadline := time.Now().Add(20 * time.Second); ; time.Sleep(50 * time.Millisecond) {
		var got string
		check(f.t, json.Unmarshal(f.call("ExecuteScript", parameters{"script": script, "args": []string{selector}}), &got))
		if strings.Contains(got, want) {
			return
		}
		if time.Now().After(deadline) {
			f.t.Fatalf("%s shows %.600q, want %q", selector, got, want)
		}
	}
}

func TestFirefox(t *testing.T) {
	t.Parallel()
	f := newFirefox(t)
	trace := testenv.Captures(t, "lab/roce/loss-middle.pcap")
	t.Run("report", func(t *testing.T) { tryReport(firefox{t, f.conn, f.from}, trace) })
	t.Run("viewer", func(t *testing.T) { tryViewer(firefox{t, f.conn, f.from}, trace) })
}

func tryReport(f firefox, trace string) {
	report := url.URL{Scheme: "file", Path: filepath.ToSlash(writeReport(f.t, 0, "verify", trace))}
	f.open(report.String())
	f.mentions(".word", "PASS")
	f.click(`.rung[data-frame="10"]`)
	f.click(`.field[title*="equence number"]`)
	f.mentions(".hex .lit", "7b|ea|7e")
	f.click(`nav a[href="#traffic"]`)
	f.mentions(".range", "shown")
	f.press(".plot", "f")
	f.mentions(".readout", "Frame 6 at 141.786 ms · rc.psn-gap")
	f.click(`table:has([data-title="Of"]) th:last-child button`)
	f.mentions(`[aria-sort="descending"]`, "At frame")
	f.press("#search", "no such thing")
	f.mentions("#findings", "Nothing here matches")
}

func tryViewer(f firefox, trace string) {
	const enter = "\ue007" // as WebDriver spells the key
	f.open(startViewer(f.t, trace))
	f.mentions("#verdict", "pass")
	f.click(`.trace-row[data-frame="4"] [data-name="bth.psn"]`)
	f.mentions("#panel-fields .hex .lit", "7b|ea|7c")
	f.press("#filter", "aeth.kind == NAK "+enter)
	f.mentions("#matches", "1 match")
	f.mentions(".current .frame-number", "10")
	f.click("#clear")
	f.click("#verdict")
	f.mentions("#panel-findings", "rc.psn-gap")
	f.click("#tab-plots")
	f.mentions("#panel-plots .range", "shown")
}
