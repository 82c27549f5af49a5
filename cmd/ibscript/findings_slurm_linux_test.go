package main

import "testing"

func TestSlurmAppliesTheBaselineWhenMerging(t *testing.T) {
	t.Parallel()
	c := startSlurm(t)
	faulty := string(read(t, faultyCapture))
	dir := slurmFiles(t, t.TempDir(), map[string]string{"whole.pcap": faulty, "cut.pcap": faulty[:len(faulty)-7]})
	earlier := c.start(t, dir, "verify", "--json", "whole.pcap", "cut.pcap").wait()
	slurmFiles(t, dir, map[string]string{"old.json": earlier.stdout.String()})
	r := c.start(t, dir, "verify", "--slurm", "2", "--baseline", "old.json", "--extract", "x", "whole.pcap", "cut.pcap").wait()
	r.want(t, 3, "PASS whole.pcap", "INCONCLUSIVE cut.pcap", "0 new, 1 unchanged", "1 extract from whole.pcap, 1 reproduced")
}
