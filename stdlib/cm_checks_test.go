package stdlib_test

import (
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/ibscript/ibscript/hw"
	"github.com/ibscript/ibscript/internal/testenv"
	"github.com/ibscript/ibscript/runtime"
)

// The frames are tshark's: the REJ, the message that is sent again, or the resend that alone got through.
func TestCMFaultsAreFoundAtTheirFrames(t *testing.T) {
	for name, want := range map[string]struct{ finding, says string }{
		"cm-reject-no-listener": {"cm.reject@2", "INVALID_SERVICE_ID"},
		"cm-reject-consumer":    {"cm.reject@2", "CONSUMER_REJECT, with private data"},
		"srp-login-rejected":    {"cm.reject@2", "CHANNEL_LIMIT_REACHED"},
		"cm-retry-req":          {}, // after the loss, nothing shows that there was an earlier REQ
		"cm-retry-req.prefault": {"cm.timeout@2", "the REQ from 10.7.0.1 to 10.7.0.2 is sent again"},
		"cm-retry-rep":          {"cm.timeout@2", "comes after 4.2 s"},
		"cm-retry-rep.prefault": {"cm.timeout@3", "the REP from 10.7.0.2 to 10.7.0.1 is sent again"},
	} {
		result := verify(t, checks(), read(t, testenv.Captures(t, "lab", "roce", name+".pcap"))...)
		result.Findings = slices.DeleteFunc(result.Findings, func(f runtime.Finding) bool { return f.Severity == runtime.SeverityInfo })
		if got := fired(result); got != want.finding || got != "" && !strings.Contains(result.Findings[0].Message, want.says) {
			t.Errorf("%s: got %+v, want %v", name, result.Findings, want)
		}
	}
}

func TestPartsOfHealthyHandshakesRaiseNothing(t *testing.T) {
	testenv.Long(t)
	t.Parallel()
	script := must(engine().Compile(runtime.Options{}, "checks/cm.star", "checks/ud.star"))
	random := rand.New(rand.NewPCG(12, 7))
	for _, path := range testenv.Glob(t, "public/*_cm_*.pcap", "public/*qpn_reuse.pcapng", "public/*discover*.pcap",
		"lab/roce/rc-ops-cm.pcap", "lab/roce/rc-ops-ipv6.pcap", "lab/roce/perftest-send.pcap", "lab/roce/ud-sidr.pcap") {
		frames := read(t, path)
		parts := map[string][]hw.Frame{}
		sender := newFields(program(), "ip.src", "lrh.slid")
		for _, f := range frames {
			from := fmt.Sprint("from ", sender.of(f))
			parts[from] = append(parts[from], f)
			parts["snapped"] = append(parts["snapped"], f.Clone())
			parts["snapped"][len(parts["snapped"])-1].Data = f.Data[:min(len(f.Data), 128)]
			parts["mirrored twice"] = append(parts["mirrored twice"], f, f)
		}
		for round := range 20 {
			at := random.IntN(len(frames))
			parts[fmt.Sprint("prefix ", at)], parts[fmt.Sprint("suffix ", at)] = frames[:at], frames[at:]
			parts[fmt.Sprint("drops ", round)] = slices.DeleteFunc(slices.Clone(frames), func(hw.Frame) bool { return random.IntN(3) == 0 })
		}
		for part, frames := range parts {
			if result := verify(t, script, frames...); len(result.Findings) > 0 {
				t.Errorf("%s, %s: %+v", filepath.Base(path), part, result.Findings)
			}
		}
	}
}
