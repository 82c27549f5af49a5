package main

import (
	"slices"
	"testing"
)

// slurmStep changes files or flags, after which --resume must reuse so much and still give the local report.
type slurmStep struct {
	files  map[string]string
	flags  []string
	reused string
	exit   int
}

func (c *slurmCluster) resume(t *testing.T, command []string, steps []slurmStep) {
	dir := t.TempDir()
	for _, step := range steps {
		slurmFiles(t, dir, step.files)
		args := slices.Concat(command, step.flags)
		r := c.start(t, dir, slices.Concat(args, []string{"--slurm", "4", "--resume"})...).wait()
		r.want(t, step.exit, "reusing "+step.reused+" results")
		r.wantSame(t, c.start(t, dir, args...).wait())
	}
}

func (c *slurmCluster) resumeTests(t *testing.T) {
	healthy, faulty := string(read(t, "testdata/healthy.pcap")), string(read(t, faultyCapture))
	passes := func(script, trace string) string {
		return "def test_it():\n    assert.eq(verify('" + script + "', '" + trace + "').verdict, 'pass')\n"
	}
	c.resume(t, []string{"test", "-v"}, []slurmStep{
		{reused: "0 of 3", files: map[string]string{
			"a.pcap": healthy, "b.pcap": healthy, "_lib.star": "WHEN = 'bth'\n",
			"mine.star":   "load('_lib.star', 'WHEN')\nrule('t.any', 'Any').cover(WHEN)\n",
			"a_test.star": passes("checks", "a.pcap"), "b_test.star": passes("mine.star", "b.pcap"), "c_test.star": passes("checks/crc.star", "b.pcap"),
		}},
		{reused: "3 of 3", files: map[string]string{"a.pcap": healthy, "unrelated.txt": ""}},
		{reused: "2 of 3", exit: 1, files: map[string]string{"a.pcap": faulty}},
		{reused: "2 of 3", exit: 1, files: map[string]string{"_lib.star": "WHEN = 'lrh'\n"}},
		// A new file hides the shipped script that a and c have used.
		{reused: "1 of 3", exit: 1, files: map[string]string{"checks/crc.star": "fail('hidden')\n"}},
	})
}

func (c *slurmCluster) resumeVerify(t *testing.T) {
	healthy, faulty := string(read(t, "testdata/healthy.pcap")), string(read(t, faultyCapture))
	c.resume(t, []string{"verify", "-d", "my.dec", "-s", "checks", "-s", "mine.star", "a.pcap", "b.pcap"}, []slurmStep{
		{reused: "0 of 2", files: map[string]string{
			"a.pcap": healthy, "b.pcap": healthy, "my.dec": "enum mine {\n    1 A\n}\n", "_lib.star": "WORD = 'old'\n",
			"mine.star": "load('_lib.star', 'WORD')\non('frame.number == 1', lambda p: print(WORD, enum('mine').A))\n",
		}},
		{reused: "2 of 2", flags: []string{"--json"}},
		{reused: "1 of 2", exit: 1, files: map[string]string{"b.pcap": faulty}},
		{reused: "0 of 2", exit: 1, flags: []string{"--lossless"}},
		{reused: "0 of 2", exit: 1, files: map[string]string{"_lib.star": "WORD = 'new'\n"}},
		{reused: "0 of 2", exit: 1, files: map[string]string{"my.dec": "enum mine {\n    2 A\n}\n"}},
	})
}
