package browser_test

import (
	"bufio"
	"os"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"

	"github.com/ibscript/ibscript/internal/testenv"
)

// labCapture returns the path of a real capture, such as "roce/loss-middle.pcap".
func labCapture(t *testing.T, name string) string {
	return testenv.Captures(t, "lab", name)
}

// startViewer runs ibscript view until the test ends, and returns its address.
// Its cache and its markers are in a home of its own, unless the test has set XDG_STATE_HOME or XDG_CACHE_HOME.
func startViewer(t *testing.T, capture string, flags ...string) string {
	t.Helper()
	return startServer(t, append([]string{"view", "--no-open", capture}, flags...)...)
}

func startServer(t *testing.T, args ...string) string {
	t.Helper()
	cmd, stderr := command(t, args...)
	cmd.Env = append(cmd.Env, "HOME="+t.TempDir())
	cmd.Cancel = func() error { return cmd.Process.Signal(os.Interrupt) }
	stdout, err := cmd.StdoutPipe()
	check(t, err)
	check(t, cmd.Start())
	t.Cleanup(func() {
		_ = cmd.Wait() // its error is that of the context
		if code := cmd.ProcessState.ExitCode(); code != 0 {
			t.Errorf("ibscript view exited with %d: %.2000s", code, stderr)
		}
	})
	address, err := bufio.NewReader(stdout).ReadString('\n')
	check(t, err)
	return strings.TrimSpace(address)
}

// openViewer shows a capture, and returns once it has been judged and its first row is selected.
func openViewer(t *testing.T, capture string, flags ...string) browser {
	t.Helper()
	b := newBrowser(t)
	b.visit(startViewer(t, capture, flags...))
	return b
}

// visit loads a viewer's address afresh.
func (b browser) visit(address string) {
	b.t.Helper()
	b.do(chromedp.Navigate("about:blank"), chromedp.Navigate(address))
	for _, selector := range []string{"#verdict", ".current .frame-number", "#panel-fields .field"} {
		b.await(selector, "anything", func(got string) bool { return got != "" })
	}
}
