package main

import (
	"encoding/json"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/ibscript/ibscript/internal/testenv"
	"github.com/ibscript/ibscript/runtime"
)

// slurmOddName has what a shell, sbatch or a flag parser could take for something else.
const slurmOddName = "-a b'\"%j%%\\x $(touch made) `touch made`\r\n#SBATCH -H\xff"

// slurmSlowTests has a test that lasts until it is stopped. Its steps are few, so only the timeout would end it.
const slurmSlowTests = `
def test_quick():
    pass

def test_slow():
    t = trace([packet(bth = {"opcode": "RC_SEND_ONLY"})] * 1000)
    for _ in range(1000000):
        verify("checks", t)
`

// slurmGatedTests has a test for each of three shards, which lasts until gate.pcap has frames.
const slurmGatedTests = `
def wait():
    while not len(open_trace("gate.pcap")):
        pass

def test_a(): wait()
def test_b(): wait()
def test_c(): wait()
`

var (
	slurmDurations = regexp.MustCompile(`"duration_ns": \d+| time="[\d.]+"`)
	slurmNews      = regexp.MustCompile(`(?m)^slurm: .*\n`)
)

func TestSlurm(t *testing.T) {
	t.Parallel()
	c := startSlurm(t)
	for _, scenario := range []struct {
		name string
		run  func(*testing.T)
	}{
		{"shipped tests with a shard killed", c.shippedTests},
		{"lab captures", c.labCaptures},
		{"odd paths and every kind of flag", c.oddPaths},
		{"a shard that is lost", c.lostShard},
		{"Ctrl-C", c.interrupt},
		{"Ctrl-C during sbatch", c.interruptSbatch},
		{"resuming tests", c.resumeTests},
		{"resuming verify", c.resumeVerify},
		{"sbatch refuses", c.refusal},
	} {
		t.Run(scenario.name, scenario.run)
	}
}

func slurmFiles(t *testing.T, dir string, files map[string]string) string {
	for name, text := range files {
		path := filepath.Join(dir, name)
		check(t, os.MkdirAll(filepath.Dir(path), 0o755))
		check(t, os.WriteFile(path, []byte(text), 0o755))
	}
	return dir
}

// wantSame compares all that two runs wrote, but for durations and progress.
func (r *slurmRun) wantSame(t *testing.T, local *slurmRun) {
	t.Helper()
	if r.exit != local.exit || local.junit == "" {
		t.Fatalf("on the cluster: %s\nlocally: %s", r, local)
	}
	for name, pair := range map[string][2]string{
		"stdout": {r.stdout.String(), local.stdout.String()},
		"stderr": {slurmNews.ReplaceAllString(r.messages(), ""), local.messages()},
		"JUnit":  {r.junit, local.junit},
	} {
		if got, want := slurmDurations.ReplaceAllString(pair[0], ""), slurmDurations.ReplaceAllString(pair[1], ""); got != want {
			t.Errorf("%s on the cluster:\n%.3000s\nlocally:\n%.3000s", name, got, want)
		}
	}
}

func (r *slurmRun) want(t *testing.T, exit int, texts ...string) {
	t.Helper()
	for _, text := range texts {
		if r.exit != exit || !strings.Contains(r.stdout.String()+r.messages(), text) {
			t.Fatalf("want exit code %d and %q, got %s", exit, text, r)
		}
	}
}

// awaitShard returns the job of a shard's first try, once that has started.
func (r *slurmRun) awaitShard(t *testing.T, shard string) string {
	slurmAwait(t, "shard "+shard+" to start", func() bool {
		logs, _ := filepath.Glob(r.cmd.Dir + "/.ibscript-slurm/run-*/try-1.shard-" + shard + ".log")
		return len(logs) == 1 && strings.Contains(string(read(t, logs[0])), "starts on") && strings.Contains(r.messages(), "submitted job")
	})
	return regexp.MustCompile(`submitted job (\d+)`).FindStringSubmatch(r.messages())[1] + "_" + shard
}

func (c *slurmCluster) shippedTests(t *testing.T) {
	capture := string(read(t, faultyCapture))
	dir := slurmFiles(t, t.TempDir(), map[string]string{"gate_test.star": slurmGatedTests, "gate.pcap": capture[:24], "open.pcap": capture})
	paths := []string{"gate_test.star", "builtin:triggers", "builtin:coverage"}
	r := c.start(t, dir, append([]string{"test", "--json", "--slurm", "3"}, paths...)...)
	c.output(t, "scancel", "--batch", "--signal=KILL", r.awaitShard(t, "2"))
	slurmAwait(t, "the shard's death", func() bool { return strings.Contains(r.messages(), "trying again") })
	check(t, os.Rename(dir+"/open.pcap", dir+"/gate.pcap"))
	local := c.start(t, dir, append([]string{"test", "--json"}, paths...)...).wait()
	r.wait().want(t, 0, "slurm: shard 2 (job", "3 of 3 shards finished")
	r.wantSame(t, local)
}

func (c *slurmCluster) labCaptures(t *testing.T) {
	dir, captures := t.TempDir(), testenv.Captures(t, "lab", "roce")
	// The two runs share a work folder.
	asText := c.start(t, dir, "verify", "-v", "--slurm", "2", captures)
	withPlan := []string{"verify", "--json", "-s", "checks", "-s", "coverage/rc.star", "--cover-goal", "100", captures}
	asJSON := c.start(t, dir, append(withPlan, "--slurm", "2")...)
	asText.wait().wantSame(t, c.start(t, dir, "verify", "-v", captures).wait())
	asJSON.wait().wantSame(t, c.start(t, dir, withPlan...).wait())
	asJSON.want(t, 1, "coverage is below the goal")
	asText.want(t, 1, "2 of 2 shards finished", "PASS ", "FAIL ")
}

func (c *slurmCluster) oddPaths(t *testing.T) {
	faulty := string(read(t, faultyCapture))
	dir := slurmFiles(t, filepath.Join(t.TempDir(), slurmOddName), map[string]string{
		slurmOddName + ".pcap": faulty, "cut.pcap": faulty[:len(faulty)-7], "text.pcap": "no capture at all, whatever its name says", "empty/x": "",
		"more/" + slurmOddName + "/a.pcap": faulty,
		slurmOddName + ".dec":              "enum first {\n    1 A\n}\n", "path/second.dec": "enum second {\n    2 B\n}\n",
		slurmOddName + ".star": `
word = param("word", "none")
on("frame.number == 3", lambda p: print(word, enum("first").A, enum("second").B))
rule("t.idle", "Never exercised").cover("lrh")
`,
		slurmOddName + "_test.star": "def test_fails():\n    print('said')\n    assert.eq(verify('checks', 'cut.pcap').verdict, 'pass')\n\ndef test_left_out():\n    fail()\n",
		"skipped_test.star":         "skip('not here')\n",
	})
	// The nodes get no environment, so the decoder path must reach them another way.
	cluster := []string{"--slurm", "9", "--slurm-dir", slurmOddName, "--sbatch=--export=SLURM_CONF"}
	compare := func(command string, args ...string) *slurmRun {
		head := []string{"IBSCRIPT_NO_DECODER_PATH=", "IBSCRIPT_DECODERS=path", command}
		r := c.start(t, dir, slices.Concat(head, cluster, args)...)
		local := c.start(t, dir, slices.Concat(head, args)...).wait()
		r.wait().wantSame(t, local)
		return r
	}
	compare("verify", "-d", slurmOddName+".dec", "-s", slurmOddName+".star", "-s", "checks", "-pword=it's $HOME", "--waive", "link.*=a \"reason\"",
		"--require", "t.*", "--connect", "0x11,0x12", "--lossless", "--color=always",
		"--", slurmOddName+".pcap", "cut.pcap", "text.pcap", "missing.pcap", "empty", "cut.pcap", "more").
		want(t, 2, "it's $HOME 1 2\n", `a "reason"`, "5 of 5 shards finished", "/a.pcap: 16 frames")
	compare("test", "-v", "--run", "fails").want(t, 1, "said", "not here", "1 of 1 shard finished")
	logs, _ := os.ReadDir(filepath.Join(dir, slurmOddName))
	if _, err := os.Stat(filepath.Join(dir, slurmOddName, logs[len(logs)-1].Name(), "try-1.shard-1.log")); err != nil {
		t.Error(err)
	}
	if _, err := os.Stat(filepath.Join(dir, "made")); err == nil {
		t.Error("a shell ran part of a name")
	}
}

func (c *slurmCluster) lostShard(t *testing.T) {
	dir := slurmFiles(t, filepath.Join(t.TempDir(), "100% %j %%"), map[string]string{"a_test.star": slurmSlowTests})
	r := c.start(t, dir, "test", "--json", "--slurm", "2", "--slurm-retries", "0")
	c.output(t, "scancel", r.awaitShard(t, "2")) // sends SIGTERM
	r.wait().want(t, 2, "ended without a result on try 1", "stopped by a signal", "CANCELLED AT")
	var report runtime.TestReport
	check(t, json.Unmarshal(r.stdout.Bytes(), &report))
	if report.Verdict != runtime.Inconclusive || report.Passed != 1 || !strings.Contains(r.junit, `<error message="its shard gave no result"`) {
		t.Errorf("%s\n%s", r, r.junit)
	}
	if results, _ := filepath.Glob(dir + "/.ibscript-slurm/*/shard-2.result"); results != nil {
		t.Errorf("the stopped shard left %v", results)
	}
}

func (c *slurmCluster) wantCancelled(t *testing.T, r *slurmRun) {
	r.pressCtrlC(t)
	r.wait().want(t, 3, "cancelled the job array", "INCONCLUSIVE")
	slurmAwait(t, "an empty queue", func() bool { return c.output(t, "squeue", "--noheader") == "" })
}

func (c *slurmCluster) interrupt(t *testing.T) {
	dir := slurmFiles(t, t.TempDir(), map[string]string{"a_test.star": slurmSlowTests, "a.pcap": string(read(t, faultyCapture))})
	running := c.start(t, dir, "test", "--slurm", "2")
	slurmAwait(t, "the quick shard", func() bool { return strings.Contains(running.messages(), "1 of 2 shards finished, 1 running") })
	c.wantCancelled(t, running)
	running.want(t, 3, "1 passed, 1 skipped")

	pending := c.start(t, dir, "SQUEUE_PARTITION=lab", "verify", "--slurm", "2", "--sbatch=--partition=closed", "a.pcap")
	slurmAwait(t, "Slurm's reason", func() bool { return strings.Contains(pending.messages(), "1 pending (PartitionDown)") })
	c.wantCancelled(t, pending)
}

func (c *slurmCluster) interruptSbatch(t *testing.T) {
	dir := slurmFiles(t, t.TempDir(), map[string]string{
		"a_test.star": slurmSlowTests,
		"bin/sbatch":  "#!/bin/sh\ntouch called\nsleep 1\nexec " + testenv.Program(t, "sbatch") + ` "$@"`,
	})
	r := c.start(t, dir, "PATH="+dir+"/bin:"+os.Getenv("PATH"), "test", "--slurm", "2", "--sbatch=--partition=closed")
	slurmAwait(t, "sbatch", func() bool { _, err := os.Stat(dir + "/called"); return err == nil })
	c.wantCancelled(t, r)
	r.want(t, 3, "submitted job")
}

func (c *slurmCluster) refusal(t *testing.T) {
	dir := slurmFiles(t, t.TempDir(), map[string]string{"a_test.star": slurmSlowTests})
	r := c.start(t, dir, "test", "--slurm", "2", "--sbatch=--partition=absent").wait()
	r.want(t, 2, "sbatch failed", "invalid partition")
	if r.stdout.Len() > 0 || r.junit != "" {
		t.Errorf("a report without a run: %s", r)
	}
}
