package browser_test

import (
	"context"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/cdproto/log"
	"github.com/chromedp/cdproto/network"
	cdpruntime "github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/ibscript/ibscript/internal/testenv"
)

// browser is a window of headless Chromium. Anything on its console, and any request but for a report or to a viewer, fails the test.
type browser struct {
	t   *testing.T
	ctx context.Context
}

var ownAddress = regexp.MustCompile(`^(data:,$|file:.*/report\.html$|http://127\.0\.0\.1:\d+/)`)

// chromium is the one browser of all the tests. The first to want it starts it, and TestMain stops it.
var chromium struct {
	once sync.Once
	ctx  context.Context
	stop func()
	err  error
}

func startChromium(path string) {
	options := append(chromedp.DefaultExecAllocatorOptions[:], // these stop background networking and sync
		chromedp.ExecPath(path), chromedp.DisableGPU, chromedp.WindowSize(1360, 900),
		chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true), chromedp.Flag("no-sandbox", os.Geteuid() == 0))
	ctx, stop := chromedp.NewExecAllocator(context.Background(), options...)
	chromium.ctx, _ = chromedp.NewContext(ctx) // it ends with the allocator
	chromium.stop, chromium.err = stop, chromedp.Do(chromium.ctx)
}

func newBrowser(t *testing.T) browser {
	path := testenv.Program(t, "chromium")
	chromium.once.Do(func() { startChromium(path) })
	check(t, chromium.err)
	ctx, stop := chromedp.NewContext(chromium.ctx, chromedp.WithNewWindow(true))
	t.Cleanup(stop)
	ctx, stop = context.WithTimeout(ctx, 3*time.Minute)
	t.Cleanup(stop)
	var lock sync.Mutex
	var problems []string
	check(t, chromedp.Listen(ctx, func(event any) {
		lock.Lock()
		defer lock.Unlock()
		switch e := event.(type) {
		case *cdpruntime.EventExceptionThrown:
			problems = append(problems, "exception: "+e.ExceptionDetails.Exception.Description)
		case *cdpruntime.EventConsoleAPICalled:
			problems = append(problems, fmt.Sprint("console.", e.Type))
		case *log.EventEntryAdded:
			// A viewer refuses mistakes, and goes away before its page does. What the page makes of that is for a test to check.
			if e.Entry.Source != log.EntrySourceNetwork || !strings.Contains(e.Entry.URL, "/api/") || strings.Contains(e.Entry.Text, "500") {
				problems = append(problems, "log: "+e.Entry.Text)
			}
		case *network.EventRequestWillBeSent:
			if address := e.Request.URL; !ownAddress.MatchString(address) {
				problems = append(problems, "request: "+address)
			}
		}
	}))
	t.Cleanup(func() {
		lock.Lock()
		defer lock.Unlock()
		for _, problem := range problems {
			t.Error(problem)
		}
	})
	// Tests run side by side, and each window must believe that it has the keyboard.
	_, err := chromedp.Call(ctx, emulation.SetFocusEmulationEnabled, emulation.SetFocusEmulationEnabledParams{Enabled: true})
	check(t, err)
	return browser{t, ctx}
}

func (b browser) do(steps ...chromedp.Action[chromedp.Void]) {
	b.t.Helper()
	if err := chromedp.Do(b.ctx, steps...); err != nil {
		b.t.Fatal(err)
	}
}

func (b browser) open(path, fragment string) {
	b.t.Helper()
	address := url.URL{Scheme: "file", Path: filepath.ToSlash(path), Fragment: fragment}
	b.do(chromedp.Navigate("about:blank"), chromedp.Navigate(address.String()))
}

func evaluate[T any](b browser, expression string) T {
	b.t.Helper()
	value, err := chromedp.Run(b.ctx, chromedp.Evaluate[T](expression))
	if err != nil {
		b.t.Fatalf("%s: %v", expression, err)
	}
	return value
}

// text joins with "|" the text of the elements that a selector finds.
func (b browser) text(selector string) string {
	b.t.Helper()
	return evaluate[string](b, fmt.Sprintf(`[...document.querySelectorAll(%q)].map((e) => e.textContent).join("|")`, selector))
}

// await gives the page a while to show text that passes a test.
func (b browser) await(selector, want string, passes func(got string) bool) {
	b.t.Helper()
	for deadline := time.Now().Add(10 * time.Second); !passes(b.text(selector)); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			b.t.Fatalf("%s shows %.600q, want %q", selector, b.text(selector), want)
		}
	}
}

func (b browser) shows(selector, want string) {
	b.t.Helper()
	b.await(selector, want, func(got string) bool { return got == want })
}

func (b browser) mentions(selector, want string) {
	b.t.Helper()
	b.await(selector, want, func(got string) bool { return strings.Contains(got, want) })
}

// centre scrolls an element into view and returns its middle.
func (b browser) centre(selector string) (x, y float64) {
	b.t.Helper()
	// A view that has just been drawn scrolls at the next frame, which would move the element from under a click.
	_, err := chromedp.Run(b.ctx, chromedp.Evaluate[float64](`new Promise(requestAnimationFrame)`, chromedp.EvalAwaitPromise))
	check(b.t, err)
	at := evaluate[[]float64](b, fmt.Sprintf(`{ const e = document.querySelector(%q); e.scrollIntoView({block: "center"});
		const r = e.getBoundingClientRect(); [r.x + r.width / 2, r.y + r.height / 2] }`, selector))
	return at[0], at[1]
}

func (b browser) click(selector string) {
	b.t.Helper()
	b.do(chromedp.MouseClickXY(b.centre(selector)))
}

func (b browser) focus(selector string) {
	b.t.Helper()
	evaluate[bool](b, fmt.Sprintf(`document.querySelector(%q).focus(), true`, selector))
}

func (b browser) press(keys string) {
	b.t.Helper()
	b.do(chromedp.KeyEvent(keys))
}

// search goes to the search box by its key. chromedp types the slash even though the page has taken it.
func (b browser) search(words string) {
	b.t.Helper()
	b.press("/" + kb.Backspace + words)
}

// writeReport runs a command with --html, checks its exit code, and returns the report's path.
func writeReport(t *testing.T, exit int, args ...string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "report.html")
	cmd, stderr := command(t, append(args, "--html", path)...)
	if got := exitCode(cmd.Run()); got != exit {
		t.Fatalf("exit code %d, want %d: %.2000s", got, exit, stderr)
	}
	return path
}

func reportInput(t *testing.T, name string, data []byte) string {
	path := filepath.Join(t.TempDir(), name)
	check(t, os.WriteFile(path, data, 0o644))
	return path
}
