package main

import (
	"fmt"
	"os"
	"slices"

	"github.com/ibscript/ibscript/tools/internal/tracegen"
)

// A row is one line of the report.
type row struct {
	name   string
	method method
}

// A method is a kind of measurement, with its target.
type method interface {
	measure(*bench) (result, error)
}

func rows(frames int) []row {
	mixed := tracegen.Mixed(frames)
	tiny := tracegen.Mixed(10)

	writes := func(f tracegen.Facts) int { return f.Opcodes[tracegen.WriteOnly] }
	unaligned := func(f tracegen.Facts) int { return f.Unaligned }
	skips := func(f tracegen.Facts) int { return f.PSNSkips }
	busiest := func(f tracegen.Facts) int { return f.Busiest }

	keyed := func(connections int) job {
		trace := mixed
		trace.Connections = connections
		return job{record("keys.star", highestCount), trace, busiest}
	}
	// Frames of 62 to 102 bytes, enough to go round the large buffer.
	smallest := tracegen.Spec{Frames: 4 * frames, Connections: 64, MTU: 256, MessageSize: 1}
	largeBuffer := 200 * frames

	return slices.Concat([]row{
		{"filter", speedup{
			ours:    job{showCount("bth.opcode == RC_RDMA_WRITE_ONLY"), mixed, writes},
			peer:    job{tcpdumpCount(opcodeBPF(tracegen.WriteOnly)), mixed, writes},
			atLeast: 2.5, byWall: true,
		}},
		{"rule", speedup{
			ours:    job{verifyScript("aligned.star"), mixed, unaligned},
			peer:    job{tsharkLua("aligned.lua"), mixed, unaligned},
			atLeast: 150, slowPeer: true, byWall: true,
		}},
		{"handler", speedup{
			ours:    job{verifyScript("psn.star"), mixed, skips},
			peer:    job{tsharkLua("psn.lua"), mixed, skips},
			atLeast: 20, slowPeer: true, byWall: true,
		}},
		{"start-up", speedup{
			ours:    job{verifyDefault(), tiny, allFrames},
			peer:    job{tsharkSummary(), tiny, allFrames},
			atLeast: 5,
		}},
		{"memory-checks", flatMemory{job{verifyDefault(), mixed, allFrames}, 100 * megabyte}},
		{"memory-handler", flatMemory{job{verifyScript("psn.star"), tracegen.Mixed(max(frames/5, 1)), skips}, 100 * megabyte}},
		{"sequence", speedup{
			ours:    job{recordArmed(min(16*megabyte, 50*frames)), mixed, allFrames},
			peer:    job{showCount("bth.opcode == RC_RDMA_WRITE_ONLY"), mixed, writes},
			atLeast: 0.5,
		}},
		{"keys", speedup{ours: keyed(manyConnections), peer: keyed(fewConnections), atLeast: 1.0 / 3}},
		{"memory-buffer", bufferMemory{job{recordArmed(largeBuffer), smallest, allFrames}, largeBuffer}},
	}, suiteRows(frames), storageRows(frames), pairRows(frames), showRows(frames), htmlRows(frames), viewRows(frames), editorRows(), liveRows(frames))
}

// record ends in -r, which the trace follows.
func record(setup string, answer func([]byte) (int, error), args ...string) command {
	return command{ibscript, slices.Concat([]string{"record", "--json", "-s", setup, "-w", os.DevNull}, args, []string{"-r"}), answer}
}

func recordArmed(buffer int) command {
	return record("armed.star", framesSeenArmed(buffer), "-p", fmt.Sprint("buffer=", buffer))
}

func showCount(condition string) command {
	return command{ibscript, []string{"show", "--count", "-Y", condition}, leadingNumber}
}

func verifyScript(script string) command {
	return command{ibscript, []string{"verify", "--json", "-s", script}, reportedFindings}
}

func verifyDefault() command { return verifyAnswering(reportedFrames) }

func verifyAnswering(answer func([]byte) (int, error)) command {
	return command{ibscript, []string{"verify", "--json"}, answer}
}

func tcpdumpCount(filter string) command {
	return command{tcpdump, []string{"-n", "--count", filter}, leadingNumber}
}

// opcodeBPF matches a BTH opcode over IPv4 and IPv6, with or without a VLAN tag.
// libpcap's udp[] does not reach into IPv6, hence the offsets.
func opcodeBPF(opcode int) string {
	untagged := fmt.Sprintf("(ip and udp dst port 4791 and udp[8] = %[1]d)"+
		" or (ip6 and ip6[6] = 17 and ip6[42:2] = 4791 and ip6[48] = %[1]d)", opcode)
	return fmt.Sprintf("%[1]s or (vlan and (%[1]s))", untagged)
}

func tsharkLua(script string) command {
	return command{tshark, slices.Concat(tsharkTuning(), []string{"-q", "-X", "lua_script:" + script}), leadingNumber}
}

func tsharkSummary() command {
	return command{tshark, tsharkTuning(), lineCount}
}

// These spare Wireshark the work that no row asks for: UDP timing, complaints of zero checksums, and guessing what each payload carries.
var (
	peerPreferences   = []string{"udp.calculate_timestamps:FALSE", "udp.ignore_ipv6_zero_checksum:TRUE"}
	unwantedProtocols = []string{"fcoib", "infiniband.eoib", "infiniband_sdp", "iser", "lnet", "nvme-rdma", "rpcordma", "smb_direct", "smc"}
)

const unwantedHeuristic = "eth_over_ib"

// tsharkTuning also turns name lookups off. It leaves on the protocols that a row wants.
func tsharkTuning(wanted ...string) []string {
	args := []string{"-n", "--disable-heuristic", unwantedHeuristic}
	for _, preference := range peerPreferences {
		args = append(args, "-o", preference)
	}
	for _, protocol := range unwantedProtocols {
		if !slices.Contains(wanted, protocol) {
			args = append(args, "--disable-protocol", protocol)
		}
	}
	return args
}

func allFrames(f tracegen.Facts) int { return f.Frames }
