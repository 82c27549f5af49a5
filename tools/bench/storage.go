package main

import (
	"bytes"

	"github.com/ibscript/ibscript/tools/internal/tracegen"
)

func storageRows(frames int) []row {
	trace := tracegen.NVMe(max(frames/2, 1))
	completed := func(f tracegen.Facts) int { return f.Completed }
	ourList := []string{"show", "-Y", "io.answered", "-e", "io.tag", "-e", "io.latency"}
	peerList := append(tsharkTuning("nvme-rdma"), "-Y", "nvme.cqe.cid", "-T", "fields", "-e", "nvme.cqe.cid", "-e", "nvme.cmd_latency")
	return []row{
		{"nvme", speedup{
			ours:    job{verifyAnswering(commandsJudged), trace, completed},
			peer:    job{command{tshark, tsharkTuning("nvme-rdma"), completionsListed}, trace, completed},
			atLeast: 20, slowPeer: true, byWall: true,
		}},
		{"nvme-list", speedup{
			ours:    job{command{ibscript, ourList, lineCount}, trace, completed},
			peer:    job{command{tshark, peerList, lineCount}, trace, completed},
			atLeast: 20, slowPeer: true, byWall: true,
		}},
	}
}

// commandsJudged counts the commands whose data was checked against their completion.
func commandsJudged(stdout []byte) (int, error) {
	report, err := parseExpecting(stdout)
	return report.exercised("io.residual"), err
}

func completionsListed(stdout []byte) (int, error) { return bytes.Count(stdout, []byte(" CQE")), nil }
