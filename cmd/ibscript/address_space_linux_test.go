package main

import (
	"os/exec"
	"strings"
	"testing"

	"github.com/ibscript/ibscript/internal/testenv"
)

func TestALimitOnAddressSpaceIsLeftToTheScript(t *testing.T) {
	testenv.Long(t)
	t.Parallel()
	for kilobytes, text := range map[string]string{
		"6000000": `kept = ["x" * (100 * MB) for _ in range(4)]`,
		"3500000": `kept = 1 << 20`,
	} {
		setup := writeSetup(t, text+"\nrule('r').never('bth.psn == 0x123456', msg = 'x')")
		cmd := exec.CommandContext(t.Context(), "sh", "-c", `ulimit -v "$1" && exec ibscript verify -s "$2" testdata/healthy.pcap`, "sh", kilobytes, setup)
		out, err := cmd.CombinedOutput()
		if err != nil || strings.Contains(string(out), "Starlark") {
			t.Errorf("under ulimit -v %s: %v\n%.500s", kilobytes, err, out)
		}
	}
}
