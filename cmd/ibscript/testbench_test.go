package main

import (
	"encoding/xml"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/ibscript/ibscript/internal/testenv"
)

// testbench runs outside programs on the files of sim/, in a folder of its own.
type testbench struct {
	*testing.T
	sim, dir string
}

func newTestbench(t *testing.T) testbench {
	t.Parallel()
	testenv.Program(t, "iverilog")
	return testbench{t, filepath.Join(testenv.Root(t), "sim"), t.TempDir()}
}

func (b testbench) file(name string) string { return filepath.Join(b.sim, name) }

func (b testbench) run(wantCode int, program string, args ...string) string {
	b.Helper()
	cmd := exec.Command(program, args...)
	cmd.Dir = b.dir
	cmd.Env = append(os.Environ(), "IBSCRIPT=", "PYTHONDONTWRITEBYTECODE=1", "PYTHONPATH="+b.sim+string(os.PathListSeparator)+b.file("tests"))
	out, err := cmd.CombinedOutput()
	var exit *exec.ExitError
	if err != nil && !errors.As(err, &exit) || cmd.ProcessState.ExitCode() != wantCode {
		b.Fatalf("%s: %v, want the code %d\n%s", cmd, err, wantCode, out)
	}
	return string(out)
}

// python runs the one that has cocotb.
func (b testbench) python(wantCode int, args ...string) string {
	b.Helper()
	return b.run(wantCode, strings.TrimSpace(b.run(0, testenv.Program(b, "cocotb-config"), "--python-bin")), args...)
}

func (b testbench) simulate(args ...string) {
	b.Helper()
	b.run(0, "iverilog", append([]string{"-g2001", "-o", "tb.vvp", b.file("ibscript_monitor.v")}, args...)...)
	b.run(0, "vvp", "tb.vvp")
}

func (b testbench) wants(text, pattern string) {
	b.Helper()
	if !regexp.MustCompile(pattern).MatchString(text) {
		b.Errorf("no match for %s in:\n%s", pattern, text)
	}
}

func TestMonitorInIcarus(t *testing.T) {
	b := newTestbench(t)
	for code, want := range []string{`PASS \S+: 13 frames, no findings`, `rc.opcode-sequence.*\n +frame 10 at 1.058 us: a message starts inside a SEND`} {
		b.simulate("-Ptb.BUG="+"01"[code:code+1], b.file("example/sender.v"), b.file("example/tb.v"))
		b.wants(b.run(code, "ibscript", "verify", "sender.hex"), want)
		// This has every signal of the bench, and so each port under four names.
		b.wants(b.run(code, "ibscript", "verify", "sender.vcd"), want)
	}
	if text, waves := b.run(0, "ibscript", "show", "-x", "sender.hex"), b.run(0, "ibscript", "show", "-x", "sender.vcd"); text != waves {
		t.Errorf("the monitor saw:\n%s\nand the VCD file has:\n%s", text, waves)
	}

	b.simulate(b.file("tests/monitor_tb.v"))
	dump, err := os.ReadFile(filepath.Join(b.dir, "odd.hex"))
	check(t, err)
	b.wants(string(dump), `monitor\n8500.000 tx 0400ffff0000001180000100xxadbeef\ntlast_is_unknown tx at 9500.000 ns\nframe_exceeds_MAX_BYTES tx at 14500.000 ns\n$`)
	b.wants(b.run(3, "ibscript", "verify", "odd.hex"), `line 4: "tlast_is_unknown"`)
}

func TestCocotbExample(t *testing.T) {
	b := newTestbench(t)
	b.wants(b.python(0, b.file("example/test_sender.py")), `TESTS=1 PASS=1`)
	b.wants(b.run(0, "ibscript", "verify", "sim_build/sender.hex"), `13 frames`)
	// The test ends at the very time of the frame.
	b.wants(b.python(1, b.file("example/test_sender.py"), "--bug"), `(?s)CheckFailed: error rc.msn: frame 9 at 1016 ns: the MSN moves.* FAIL +1016.00 `)
}

func TestCocotbEndings(t *testing.T) {
	b := newTestbench(t)
	log := b.python(0, "-c", `import sys, cocotb_tools.runner as r
icarus = r.get_runner("icarus")
icarus.build(sources=[sys.argv[1]], hdl_toplevel="sender")
icarus.test(test_module="endings", hdl_toplevel="sender")`, b.file("example/sender.v"))
	text, err := os.ReadFile(filepath.Join(b.dir, "sim_build", "results.xml"))
	check(t, err)
	var results struct {
		Cases []struct {
			Name    string    `xml:"name,attr"`
			Failure *struct{} `xml:"failure"`
		} `xml:"testsuite>testcase"`
	}
	check(t, xml.Unmarshal(text, &results))
	b.wants(log, `(?s)CheckFailed: error cm.reject.*ends inside a frame on m_axis.*cannot run ./absent.*TESTS=7 `)
	for _, c := range results.Cases {
		if strings.HasPrefix(c.Name, "fails_") != (c.Failure != nil) {
			t.Errorf("%s had the other outcome:\n%s", c.Name, log)
		}
	}
}

func TestPythonModule(t *testing.T) {
	b := newTestbench(t)
	// -S leaves out every package but the standard library.
	b.wants(b.python(0, "-S", b.file("tests/test_checker.py")), `Ran [1-9]\d* tests`)
}
